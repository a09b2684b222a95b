/** The board and its controls: picking or dragging over tiles, the preview and the buttons. The tutorial, adjudication and the workbench use it too. */

import { Board } from "./board.js";
import { announce, byId, element } from "./dom.js";
import { LabelPicker } from "./label-picker.js";
import { clash, describe, isMine, sameBounds, textOf } from "./spans.js";
import { fill, gettext } from "./strings.js";

/** @import { LabelNames } from "./label-picker.js" */
/** @import { Mark, Span } from "./spans.js" */
/** @typedef {{id: number, phase: string, tokens: string[], spaces: boolean[], marks: Mark[]}} Position */
/** @typedef {"mark" | "withdraw" | "done"} Action */

const LONGEST_PREVIEW = 14;

export class RoundScreen {
  /** @type {Position | null} */ #view = null;
  /** @type {Board | null} */ #board = null;
  /** @type {number | null} */ #first = null;
  /** @type {number | null} */ #last = null;
  /** @type {number | null} */ #pointed = null;
  #refusal = "";
  #usesKeyboard = false;
  #root = byId("board");
  #overlap = this.#root.dataset.overlap ?? "nested";
  #picker = new LabelPicker(() => this.#draw());
  #send;
  #scored;
  #canWithdraw;
  #replaces;

  /**
   * @param {(type: Action, span?: Span, dragged?: boolean) => void} send
   * @param {{scored: boolean, canWithdraw?: boolean, replaces?: boolean}} options With `replaces`, a mark that conflicts is sent too.
   */
  constructor(send, { scored, canWithdraw = scored, replaces = false }) {
    this.#replaces = replaces;
    this.#canWithdraw = canWithdraw;
    this.#send = send;
    this.#scored = scored;
    for (const id of ["annotate", "preview"]) byId(id).addEventListener("click", () => this.#annotate());
    byId("withdraw").addEventListener("click", () => this.#commit("withdraw", this.#marked?.span));
    // After a quick flick, a phone's browser gives no click for the next tap. A click without a pointer is a key's.
    byId("undo-mark").addEventListener("pointerdown", () => this.#undo());
    byId("undo-mark").addEventListener("click", ({ detail }) => detail || this.#undo());
    byId("done").addEventListener("click", () => this.finish());
    byId("unpick").addEventListener("click", () => this.#unpick());
    document.addEventListener("keydown", (event) => this.#shortcut(event));
    document.addEventListener("pointerdown", () => (this.#usesKeyboard = false));
  }

  get labels() {
    return this.#picker.labels;
  }

  /**
   * Offer the task's present labels. Call `show` next.
   * @param {LabelNames} names
   * @returns {boolean} Whether they have changed.
   */
  offerLabels(names) {
    this.#board?.setLabels(names.labels);
    return this.#picker.offer(names);
  }

  /** @param {Position} view */
  show(view) {
    const isNew = view.id !== this.#view?.id;
    const board = !isNew && this.#board ? this.#board : this.#createBoard(view);
    this.#view = view;
    const matches = board.showMarks(view.marks);
    if (!isNew && matches.length) {
      for (const { span } of matches) board.cheer(span, this.#scored ? "+2" : "");
      if (navigator.userActivation?.hasBeenActive) navigator.vibrate?.(20);
    }
    board.setEnabled(this.#playing);
    byId("marks-in-words").replaceChildren(...view.marks.map((mark) => element("li", "", describeMark(view, mark))));
    this.#draw();
  }

  clear() {
    this.#view = this.#board = null;
    this.#root.replaceChildren();
  }

  /** A focus ring on the first tile would look like a selection to someone who taps. */
  focus() {
    (this.#usesKeyboard ? this.#board?.tiles[0] : this.#root)?.focus({ preventScroll: true });
  }

  /** @param {Span | null} span */
  highlight(span) {
    this.#board?.highlight(span);
  }

  /** @param {string} reason */
  showRefusal(reason) {
    this.#refusal = reason;
    this.#draw();
  }

  /** Done. A phrase that is picked counts as marked. A single tap may have been a slip, so the player is asked. */
  finish() {
    if (this.#isUsable && this.#last === null && !this.#refusal) {
      const question = gettext("Annotate this word? Or press Done again to leave it out.");
      announce(question);
      return this.showRefusal(question);
    }
    if (this.#last !== null) this.#annotate();
    this.#commit("done");
  }

  /**
   * Mark from the picked tile to this one, or this tile alone if none is picked.
   * @param {number} token
   */
  markTo(token) {
    this.#select(this.#first ?? token, token);
    this.#annotate();
  }

  /** @param {Position} view */
  #createBoard(view) {
    this.#first = this.#last = this.#pointed = null;
    this.#refusal = "";
    this.#board = new Board(this.#root, view.tokens, {
      labels: this.labels,
      handlers: {
        pick: (token, byKeyboard) => this.#pick(token, byKeyboard),
        point: (token) => {
          this.#pointed = token;
          this.#drawTiles();
        },
        choose: ({ span, held }) => (held ? this.#commit("withdraw", span) : this.#select(span[0], span[1] - 1)),
        drag: (first, last) => this.#select(last === null ? null : first, last),
        drop: () => this.#annotate(true),
      },
    });
    return this.#board;
  }

  get #playing() {
    return this.#view?.phase === "playing";
  }

  /** @returns {Span | null} */
  get #selection() {
    return this.#playing ? this.#spanBetween(this.#first, this.#last ?? this.#first) : null;
  }

  /** The player's own mark on the selected tiles, if there is one. */
  get #marked() {
    const selection = this.#selection;
    return selection && this.#view?.marks.find((mark) => isMine(mark) && sameBounds(mark.span, selection));
  }

  /** Whether the selected tiles can be marked. */
  get #isUsable() {
    const isRepeat = this.#marked && (!this.#replaces || this.#marked.span[2] === this.#picker.chosen);
    return this.#selection !== null && !isRepeat && !this.#clashes;
  }

  /** The latest mark that can still be undone for free. */
  get #held() {
    return this.#view?.marks.filter((mark) => mark.held).at(-1);
  }

  get #clashes() {
    const selection = this.#selection;
    if (!selection || this.#marked || this.#replaces) return false;
    return Boolean(this.#view?.marks.some((mark) => isMine(mark) && clash(mark.span, selection, this.#overlap)));
  }

  /**
   * @param {number | null} a
   * @param {number | null} b
   * @returns {Span | null}
   */
  #spanBetween(a, b) {
    return a === null || b === null ? null : [Math.min(a, b), Math.max(a, b) + 1, this.#picker.chosen];
  }

  /**
   * @param {number} token
   * @param {boolean} byKeyboard
   */
  #pick(token, byKeyboard) {
    if (this.#first === null || this.#last !== null) {
      this.#select(token, null);
      if (byKeyboard) announce(gettext("Now choose the last word."));
      return;
    }
    this.#select(this.#first, token);
    if (!byKeyboard) return;
    const usable = this.#isUsable;
    announce(usable ? (byId("preview").ariaLabel ?? "") : this.#hint());
    byId(usable ? "annotate" : "withdraw").focus();
  }

  #unpick() {
    this.#board?.tiles[this.#last ?? this.#first ?? -1]?.focus({ preventScroll: true });
    this.#select(null, null);
  }

  /**
   * @param {number | null} first
   * @param {number | null} last
   */
  #select(first, last) {
    [this.#first, this.#last, this.#refusal] = [first, last, ""];
    this.#draw();
  }

  #annotate(dragged = false) {
    if (this.#selection && this.#isUsable) this.#commit("mark", this.#selection, dragged);
  }

  #undo() {
    if (this.#held) this.#commit("withdraw", this.#held.span);
  }

  /**
   * @param {Action} type
   * @param {Span} [span]
   * @param {boolean} [dragged]
   */
  #commit(type, span, dragged) {
    if (!this.#playing) return;
    // The button is about to be disabled, which would lose the keyboard focus.
    if (span) this.#board?.tiles[span[1] - 1].focus({ preventScroll: true });
    this.#select(null, null);
    this.#send(type, span, dragged);
  }

  /** @param {KeyboardEvent} event */
  #shortcut(event) {
    this.#usesKeyboard = true;
    if (event.key === "z" && (event.ctrlKey || event.metaKey)) this.#undo();
    if (!this.#playing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (document.querySelector("dialog[open]")) return;
    // Match the physical key too: some layouts need Shift for digits, and others have non-Latin digits.
    const radio = this.#picker.radios[Number(event.code.match(/^Digit(\d)$/)?.[1] ?? event.key) - 1];
    if (event.key === "Escape" && !this.#selection) this.#undo();
    else if (event.key === "Escape") this.#unpick();
    else if (event.target === this.#root && event.key.startsWith("Arrow")) this.focus();
    else if (radio) {
      radio.click();
      announce(radio.value);
    }
  }

  #drawTiles() {
    const reach = this.#playing && this.#last === null ? this.#spanBetween(this.#first, this.#pointed) : null;
    this.#board?.showSelection(this.#selection, reach);
  }

  #draw() {
    const [view, selection] = [this.#view, this.#selection];
    if (!view) return;
    this.#drawTiles();
    const usable = selection !== null && this.#isUsable;
    const preview = byId("preview");
    preview.hidden = !usable;
    if (usable) {
      const [words, label] = [element("bdi", "", this.#shortened(view, selection)), selection[2]];
      words.dir = this.#root.dir;
      preview.replaceChildren(words, ...(label ? [element("bdi", "badge", label)] : []));
      preview.ariaLabel = fill(gettext("Mark “%(words)s”"), { words: words.textContent }) + (label ? ` (${label})` : "");
    }
    const hint = byId("tray-hint");
    hint.hidden = usable && !this.#refusal;
    hint.textContent = this.#hint();
    hint.classList.toggle("refusal", (this.#clashes && this.#last !== null) || Boolean(this.#refusal));
    byId("unpick").hidden = !selection;
    byId("undo-mark").hidden = Boolean(selection) || !this.#held;
    byId("annotate").toggleAttribute("disabled", !usable);
    byId("withdraw").hidden = !this.#marked || !this.#canWithdraw || this.#last === null;
    byId("done").toggleAttribute("disabled", !this.#playing);
  }

  /**
   * The preview text. A long span is shortened in the middle, because the player chose its ends.
   * @param {Position} view
   * @param {Span} span
   */
  #shortened(view, [start, end]) {
    if (end - start <= LONGEST_PREVIEW) return textOf(view, [start, end, ""]);
    return `${textOf(view, [start, start + 5, ""])} … ${textOf(view, [end - 5, end, ""])}`;
  }

  #hint() {
    if (this.#refusal) return this.#refusal;
    if (!this.#playing) return this.#view?.phase === "closed" ? "" : gettext("Your marks are in.");
    // After one tap the player may be on the way to a longer span, so nothing is wrong yet.
    if (this.#selection && this.#last === null) return gettext("Now tap the last tile.");
    if (this.#marked) {
      const costs = this.#scored && !this.#marked.held;
      return costs ? gettext("You have marked this. Taking it back still costs its point.") : gettext("You have marked this.");
    }
    if (this.#view && this.#held && !this.#selection) return `“${this.#shortened(this.#view, this.#held.span)}”`;
    if (!this.#clashes) return gettext("Drag across a phrase, or tap its first and last tiles.");
    if (this.#overlap === "flat") return gettext("In this task marks do not overlap.");
    return gettext("A mark may sit inside another, but not half in and half out.");
  }
}

/**
 * @param {Position} view
 * @param {Mark} mark
 */
export function describeMark(view, { span, by, matched }) {
  const alone = by === "you" ? gettext("Marked: %(words)s.") : gettext("Your opponent marked: %(words)s.");
  return fill(matched ? gettext("Match: %(words)s.") : alone, { words: describe(view, span) });
}
