/** Draws a sentence as tiles, with marks in rows beneath them. It knows nothing of the rules. */

import { element } from "./dom.js";
import { followDrag } from "./dragging.js";
import { directionOf, isMine, keyOf, rowsOf, sameBounds } from "./spans.js";

/** @import { Mark, Span } from "./spans.js" */

/**
 * @typedef {object} Handlers
 * @property {(token: number, byKeyboard: boolean) => void} pick
 * @property {(token: number | null) => void} point
 * @property {(mark: Mark) => void} choose
 * @property {(first: number, last: number | null) => void} drag `last` is null when the drag has left the board.
 * @property {() => void} drop The end of a drag.
 */

// Past this many tokens, marks are drawn as slim bars, so that deep nesting still fits a phone.
const SLIM_ABOVE_TOKENS = 16;
const LABEL_COLOURS = 9;
const CLOSING_PUNCTUATION = /^[\p{Pe}\p{Pf}.,;:!?…。、，！？،؟]{1,3}$/u;

/** @param {number} index A label's position among the task's labels. */
export const colourOf = (index) => String((Math.max(index, 0) % LABEL_COLOURS) + 1);

export class Board {
  /** @type {HTMLElement[]} */ #cells;
  /** @type {Map<string, {look: string, mark: Mark, pieces: HTMLElement[]}>} */ #drawn = new Map();
  /** @type {string[]} */ #labels = [];
  #wasDragged = false;
  #root;
  #tokens;
  #handlers;

  /**
   * @param {HTMLElement} root
   * @param {string[]} tokens
   * @param {{labels?: string[], handlers?: Handlers}} [options] Without handlers the board is read-only.
   */
  constructor(root, tokens, { labels = [], handlers } = {}) {
    this.#root = root;
    this.#tokens = tokens;
    this.#handlers = handlers;
    this.tiles = tokens.map((token, index) => this.#tile(token, index));
    this.#cells = this.tiles.map((tile) => element("div", "cell", tile));
    this.direction = root.dir = directionOf(tokens);
    root.classList.add("board");
    this.setLabels(labels);
    root.replaceChildren(...this.#unbreakableGroups());
    const observer = new ResizeObserver(() => {
      if (this.#cells[0].isConnected) requestAnimationFrame(() => this.#assignRows());
      else observer.disconnect();
    });
    observer.observe(root);
  }

  /** @param {string[]} labels They colour the marks, from the next `showMarks` on. */
  setLabels(labels) {
    this.#labels = labels;
    this.#root.classList.toggle("slim", this.#tokens.length > SLIM_ABOVE_TOKENS && !labels.length);
  }

  /**
   * Redraw only the marks that changed, so that the others' animations do not restart.
   * @param {Mark[]} marks
   * @param {number} [stagger] Milliseconds between one new mark's arrival and the next.
   * @returns {Mark[]} The marks that have just become matched.
   */
  showMarks(marks, stagger = 0) {
    const before = this.#drawn;
    this.#drawn = new Map();
    const wereMatched = [...before.values()].filter(({ mark }) => mark.matched);
    // Compare the tokens alone, because a match whose label was renamed is not a new match.
    const justMatched = marks.filter(({ span, matched }) => matched && !wereMatched.some(({ mark }) => sameBounds(mark.span, span)));
    marks.forEach((mark, order) => {
      const key = keyOf(mark.span);
      const look = JSON.stringify([mark.by, mark.matched, Boolean(mark.pending), Boolean(mark.held), this.#labels.indexOf(mark.span[2])]);
      const old = before.get(key);
      if (old?.look === look) {
        this.#drawn.set(key, old);
        before.delete(key);
      } else {
        this.#drawn.set(key, { look, mark, pieces: this.#draw(mark, !old, order * stagger) });
      }
    });
    for (const { pieces } of before.values()) pieces.forEach((piece) => piece.remove());
    if (before.size) for (const cell of this.#cells) cell.classList.remove("traced");
    this.#assignRows();
    return justMatched;
  }

  /**
   * @param {Span | null} picked
   * @param {Span | null} lit The span that a click would select.
   */
  showSelection(picked, lit) {
    this.tiles.forEach((tile, index) => {
      tile.classList.toggle("picked", contains(picked, index));
      tile.classList.toggle("lit", contains(lit, index) && !contains(picked, index));
      tile.ariaPressed = String(contains(picked, index));
    });
  }

  /** @param {Span | null} span The tiles that a hint or a proposal refers to. */
  highlight(span) {
    this.tiles.forEach((tile, index) => tile.classList.toggle("advised", contains(span, index)));
  }

  /** @param {boolean} enabled */
  setEnabled(enabled) {
    for (const tile of this.tiles) tile.toggleAttribute("disabled", !enabled);
  }

  /**
   * @param {Span} span
   * @param {string} [prize] Text, such as "+2", that floats up from the last tile.
   */
  cheer([start, end], prize) {
    this.tiles.slice(start, end).forEach((tile, step) => {
      tile.style.setProperty("--step", String(step));
      tile.classList.add("cheering");
      tile.addEventListener("animationend", () => tile.classList.remove("cheering"), { once: true });
    });
    if (!prize) return;
    const float = element("bdi", "prize", prize);
    float.ariaHidden = "true";
    this.#cells[end - 1].append(float);
    setTimeout(() => float.remove(), 1200);
  }

  /** Assign marks to rows separately on each line, so that a mark stays as close to its tiles as possible. */
  #assignRows() {
    const drawn = [...this.#drawn.values()];
    const spans = drawn.map(({ mark }) => mark.span);
    const tops = this.#cells.map((cell) => Math.round(cell.getBoundingClientRect().top));
    for (const top of new Set(tops)) {
      const [start, end] = [tops.indexOf(top), tops.lastIndexOf(top) + 1];
      rowsOf(spans, start, end).forEach((row, index) => {
        const [first] = spans[index];
        const onLine = drawn[index].pieces.slice(Math.max(start - first, 0), Math.max(end - first, 0));
        for (const piece of onLine) piece.style.gridRow = String(row + 2);
      });
    }
  }

  /** Group each word with its closing punctuation, so that a line never wraps between them. */
  #unbreakableGroups() {
    /** @type {HTMLElement[]} */ const groups = [];
    this.#cells.forEach((cell, index) => {
      const group = groups.at(-1);
      if (group && group.children.length < 3 && CLOSING_PUNCTUATION.test(this.#tokens[index])) group.append(cell);
      else groups.push(element("div", "unbroken", cell));
    });
    return groups;
  }

  /**
   * @param {string} token
   * @param {number} index
   * @returns {HTMLElement}
   */
  #tile(token, index) {
    const handlers = this.#handlers;
    const tile = element(handlers ? "button" : "span", "tile", token.trim() ? token : "␣");
    // A bracket takes the sentence's direction, or it would face the wrong way.
    if (/\p{L}/u.test(token)) tile.dir = "auto";
    if (!handlers) return tile;
    tile.setAttribute("type", "button");
    tile.dataset.token = String(index);
    // Roving tabindex: the sentence is one tab stop, and the arrow keys move within it.
    tile.tabIndex = index ? -1 : 0;
    tile.addEventListener("focus", () => this.tiles.forEach((other) => (other.tabIndex = other === tile ? 0 : -1)));
    tile.addEventListener("pointerdown", (event) => this.#press(/** @type {PointerEvent} */ (event), index, handlers));
    tile.addEventListener("click", (event) => {
      const byKeyboard = /** @type {MouseEvent} */ (event).detail === 0;
      // A drag that ends on its first tile is a click too.
      if (byKeyboard || !this.#wasDragged) handlers.pick(index, byKeyboard);
    });
    for (const type of ["pointerenter", "focus"]) tile.addEventListener(type, () => handlers.point(index));
    tile.addEventListener("pointerleave", () => handlers.point(null));
    tile.addEventListener("keydown", (event) => this.#moveFocus(/** @type {KeyboardEvent} */ (event), index));
    return tile;
  }

  /**
   * @param {PointerEvent} event
   * @param {number} index
   * @param {Handlers} handlers
   */
  #press(event, index, handlers) {
    this.#wasDragged = false;
    followDrag(event, this.#cells, index, {
      moved: (last) => {
        this.#wasDragged = true;
        handlers.drag(index, last);
      },
      released: handlers.drop,
    });
  }

  /**
   * @param {KeyboardEvent} event
   * @param {number} index
   */
  #moveFocus(event, index) {
    const forward = this.direction === "rtl" ? -1 : 1;
    /** @type {Record<string, () => HTMLElement | undefined>} */
    const targets = {
      ArrowRight: () => this.tiles[index + forward],
      ArrowLeft: () => this.tiles[index - forward],
      ArrowUp: () => this.#onNextLine(index, -1),
      ArrowDown: () => this.#onNextLine(index, 1),
      Home: () => this.tiles[0],
      End: () => this.tiles.at(-1),
    };
    if (!(event.key in targets) || event.altKey || event.metaKey) return;
    event.preventDefault();
    targets[event.key]()?.focus();
  }

  /**
   * @param {number} index
   * @param {1 | -1} downward
   */
  #onNextLine(index, downward) {
    const boxes = this.#cells.map((cell) => cell.getBoundingClientRect());
    const from = boxes[index];
    const distances = boxes.map((box) => {
      const drop = (box.top - from.top) * downward;
      return drop > 1 ? 1000 * drop + Math.abs(box.left + box.right - from.left - from.right) : Infinity;
    });
    const nearest = Math.min(...distances);
    return nearest < Infinity ? this.tiles[distances.indexOf(nearest)] : undefined;
  }

  /**
   * @param {Mark} mark
   * @param {boolean} fresh
   * @param {number} delay
   */
  #draw(mark, fresh, delay) {
    const [start, end, label] = mark.span;
    const [handlers, cells] = [this.#handlers, this.#cells.slice(start, end)];
    // The label goes where there is most room for it.
    const lengths = this.#tokens.slice(start, end).map((token) => Math.min(token.length, label.length + 2));
    const labelled = lengths.indexOf(Math.max(...lengths));
    return cells.map((cell, step) => {
      const words = label ? (step === labelled ? label : "") : this.#tokens[start + step];
      const piece = element("span", `piece by-${mark.by}`, element("bdi", "", words));
      const own = Boolean(handlers) && isMine(mark);
      const { matched, pending, held } = mark;
      const states = { first: step === 0, last: start + step === end - 1, matched, pending, held, fresh, own };
      for (const [name, on] of Object.entries(states)) piece.classList.toggle(name, Boolean(on));
      if (label) piece.dataset.colour = colourOf(this.#labels.indexOf(label));
      piece.title = label;
      piece.dataset.span = `${start}-${end}`;
      piece.ariaHidden = "true"; // The page describes the marks in words.
      piece.style.setProperty("--step", String(step));
      piece.style.setProperty("--delay", String(delay));
      // Hovering over a mark outlines its tiles, so that it can be followed across line breaks.
      piece.addEventListener("pointerenter", () => cells.forEach((each) => each.classList.add("traced")));
      piece.addEventListener("pointerleave", () => cells.forEach((each) => each.classList.remove("traced")));
      if (own) piece.addEventListener("click", () => handlers?.choose(mark));
      cell.append(piece);
      return piece;
    });
  }
}

/**
 * @param {Span | null} span
 * @param {number} index
 */
function contains(span, index) {
  return span !== null && span[0] <= index && index < span[1];
}
