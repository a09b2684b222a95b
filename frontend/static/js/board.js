/** Draws a sentence as tiles, with marks in rows beneath them. It knows nothing of the rules. */

import { element } from "./dom.js";
import { directionOf, isMine, keyOf, rowsOf } from "./spans.js";

/** @import { Mark, Span } from "./spans.js" */

/**
 * @typedef {object} Handlers
 * @property {(token: number, byKeyboard: boolean) => void} pick
 * @property {(token: number | null) => void} point
 * @property {(mark: Mark) => void} choose
 */

export class Board {
  /** @type {HTMLElement[]} */ #cells;
  /** @type {Map<string, {look: string, matched: boolean, pieces: HTMLElement[]}>} */ #drawn = new Map();
  #tokens;
  #handlers;

  /**
   * @param {HTMLElement} root
   * @param {string[]} tokens
   * @param {Handlers} [handlers] Without them the board is only a picture.
   */
  constructor(root, tokens, handlers) {
    this.#tokens = tokens;
    this.#handlers = handlers;
    this.tiles = tokens.map((token, index) => this.#tile(token, index));
    this.#cells = this.tiles.map((tile) => element("div", "cell", tile));
    this.direction = root.dir = directionOf(tokens);
    root.classList.add("board");
    root.replaceChildren(...this.#cells);
  }

  /**
   * Redraw only the marks that changed, so that the others' glints run on undisturbed.
   * @param {Mark[]} marks
   * @param {number} [stagger] Milliseconds between one new mark's arrival and the next.
   */
  showMarks(marks, stagger = 0) {
    const rows = rowsOf(marks, this.#tokens.length);
    const before = this.#drawn;
    this.#drawn = new Map();
    marks.forEach((mark, order) => {
      const key = keyOf(mark.span);
      const row = rows.get(mark) ?? 0;
      const look = JSON.stringify([row, mark.by, mark.matched, Boolean(mark.pending)]);
      const old = before.get(key);
      if (old?.look === look) {
        this.#drawn.set(key, old);
        before.delete(key);
        return;
      }
      const pieces = this.#draw(mark, row, !old, order * stagger);
      this.#drawn.set(key, { look, matched: mark.matched, pieces });
      if (mark.matched && !old?.matched && !stagger) this.#cheer(mark.span);
    });
    for (const { pieces } of before.values()) pieces.forEach((piece) => piece.remove());
  }

  /**
   * @param {Span | null} picked
   * @param {Span | null} lit What a click would pick.
   */
  showSelection(picked, lit) {
    /** @type {(span: Span | null, index: number) => boolean} */
    const holds = (span, index) => span !== null && span[0] <= index && index < span[1];
    this.tiles.forEach((tile, index) => {
      tile.classList.toggle("picked", holds(picked, index));
      tile.classList.toggle("lit", holds(lit, index) && !holds(picked, index));
      tile.setAttribute("aria-pressed", String(holds(picked, index)));
    });
  }

  /** @param {boolean} enabled */
  setEnabled(enabled) {
    for (const tile of this.tiles) tile.toggleAttribute("disabled", !enabled);
  }

  /**
   * @param {string} token
   * @param {number} index
   * @returns {HTMLElement}
   */
  #tile(token, index) {
    const handlers = this.#handlers;
    const tile = element(handlers ? "button" : "span", "tile", token.trim() ? token : "␣");
    tile.dir = "auto";
    if (!handlers) return tile;
    tile.dataset.token = String(index);
    tile.addEventListener("click", (event) => handlers.pick(index, /** @type {MouseEvent} */ (event).detail === 0));
    for (const type of ["pointerenter", "focus"]) tile.addEventListener(type, () => handlers.point(index));
    tile.addEventListener("pointerleave", () => handlers.point(null));
    tile.addEventListener("keydown", (event) => this.#moveFocus(/** @type {KeyboardEvent} */ (event), index));
    return tile;
  }

  /**
   * @param {KeyboardEvent} event
   * @param {number} index
   */
  #moveFocus(event, index) {
    const forward = this.direction === "rtl" ? -1 : 1;
    /** @type {Record<string, number>} */
    const targets = { ArrowRight: index + forward, ArrowLeft: index - forward, Home: 0, End: this.tiles.length - 1 };
    if (!(event.key in targets) || event.altKey || event.metaKey) return;
    event.preventDefault();
    this.tiles[targets[event.key]]?.focus();
  }

  /**
   * @param {Mark} mark
   * @param {number} row
   * @param {boolean} fresh
   * @param {number} delay
   */
  #draw(mark, row, fresh, delay) {
    const [start, end, label] = mark.span;
    const handlers = this.#handlers;
    return this.#cells.slice(start, end).map((cell, step) => {
      const words = label ? (step === 0 ? label : "") : this.#tokens[start + step];
      const piece = element("span", `piece by-${mark.by}`, element("bdi", "", words));
      const own = Boolean(handlers) && isMine(mark);
      const { matched, pending } = mark;
      const states = { first: step === 0, last: start + step === end - 1, matched, pending, fresh, own };
      for (const [name, on] of Object.entries(states)) piece.classList.toggle(name, Boolean(on));
      piece.dataset.span = `${start}-${end}`;
      piece.ariaHidden = "true"; // The page describes the marks in words.
      piece.style.gridRow = String(row + 2);
      piece.style.setProperty("--step", String(step));
      piece.style.setProperty("--delay", String(delay));
      if (own) piece.addEventListener("click", () => handlers?.choose(mark));
      cell.append(piece);
      return piece;
    });
  }

  /** @param {Span} span */
  #cheer([start, end]) {
    this.tiles.slice(start, end).forEach((tile, step) => {
      tile.style.setProperty("--step", String(step));
      tile.classList.add("cheering");
      tile.addEventListener("animationend", () => tile.classList.remove("cheering"), { once: true });
    });
  }
}
