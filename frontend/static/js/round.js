/** The screen on which a round is played: picking tiles, the preview, and the buttons. */

import { Board } from "./board.js";
import { byId } from "./dom.js";
import { crosses, isMine, sameBounds, textOf } from "./spans.js";
import { fill, gettext } from "./strings.js";

/** @import { Span } from "./spans.js" */
/** @import { Move, View } from "./seat.js" */

const LONGEST_PREVIEW = 14;

export class RoundScreen {
  /** @type {View | null} */ #view = null;
  /** @type {Board | null} */ #board = null;
  /** @type {number | null} */ #first = null;
  /** @type {number | null} */ #last = null;
  /** @type {number | null} */ #pointed = null;
  #refusal = "";
  #root = byId("board");
  #labels = /** @type {HTMLInputElement[]} */ ([...document.querySelectorAll("#labels input")]);
  #allowsCrossing;
  #send;

  /**
   * @param {boolean} allowsCrossing
   * @param {(type: Move["type"], span?: Span) => void} send
   */
  constructor(allowsCrossing, send) {
    this.#allowsCrossing = allowsCrossing;
    this.#send = send;
    for (const id of ["annotate", "preview"]) byId(id).addEventListener("click", () => this.#annotate());
    byId("withdraw").addEventListener("click", () => this.#commit("withdraw", this.#marked?.span));
    byId("done").addEventListener("click", () => this.#commit("done"));
    document.addEventListener("keydown", (event) => this.#shortcut(event));
  }

  /** @param {View} view */
  show(view) {
    if (!this.#board || view.id !== this.#view?.id) {
      this.#first = this.#last = this.#pointed = null;
      this.#refusal = "";
      this.#board = new Board(this.#root, view.tokens, {
        pick: (token, byKeyboard) => this.#pick(token, byKeyboard),
        point: (token) => {
          this.#pointed = token;
          this.#drawTiles();
        },
        choose: ({ span }) => this.#select(span[0], span[1] - 1),
      });
    }
    this.#view = view;
    this.#root.dataset.opponent = view.opponent.kind;
    this.#board.showMarks(view.marks);
    this.#board.setEnabled(this.#playing);
    byId("prompt").textContent = this.#prompt(view);
    byId("prompt").classList.toggle("urgent", this.#playing && view.opponent.done);
    this.#draw();
  }

  clear() {
    this.#view = this.#board = null;
    this.#root.replaceChildren();
    delete this.#root.dataset.opponent;
  }

  focus() {
    this.#board?.tiles[0].focus({ preventScroll: true });
  }

  /** @param {string} reason */
  refuse(reason) {
    this.#refusal = reason;
    this.#draw();
  }

  get #playing() {
    return this.#view?.phase === "playing";
  }

  /** @returns {Span | null} */
  get #selection() {
    return this.#playing ? this.#between(this.#first, this.#last ?? this.#first) : null;
  }

  /** The player's own mark on the selected tiles, if there is one. */
  get #marked() {
    const selection = this.#selection;
    return selection && this.#view?.marks.find((mark) => isMine(mark) && sameBounds(mark.span, selection));
  }

  get #crossing() {
    const selection = this.#selection;
    if (!selection || this.#allowsCrossing) return false;
    return Boolean(this.#view?.marks.some((mark) => isMine(mark) && crosses(mark.span, selection)));
  }

  /**
   * @param {number | null} a
   * @param {number | null} b
   * @returns {Span | null}
   */
  #between(a, b) {
    const label = this.#labels.find((input) => input.checked)?.value ?? "";
    return a === null || b === null ? null : [Math.min(a, b), Math.max(a, b) + 1, label];
  }

  /**
   * @param {number} token
   * @param {boolean} byKeyboard
   */
  #pick(token, byKeyboard) {
    if (this.#first === null || this.#last !== null) return this.#select(token, null);
    this.#select(this.#first, token);
    if (byKeyboard) byId(this.#marked ? "withdraw" : "annotate").focus();
  }

  /**
   * @param {number | null} first
   * @param {number | null} last
   */
  #select(first, last) {
    [this.#first, this.#last, this.#refusal] = [first, last, ""];
    this.#draw();
  }

  #annotate() {
    if (this.#selection && !this.#marked && !this.#crossing) this.#commit("mark", this.#selection);
  }

  /**
   * @param {Move["type"]} type
   * @param {Span} [span]
   */
  #commit(type, span) {
    if (!this.#playing) return;
    // The button is about to be disabled, which would drop the keyboard's place.
    if (span) this.#board?.tiles[span[1] - 1].focus({ preventScroll: true });
    this.#select(null, null);
    this.#send(type, span);
  }

  /** @param {KeyboardEvent} event */
  #shortcut(event) {
    if (!this.#playing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (document.querySelector("dialog[open]")) return;
    if (event.key === "Escape") this.#select(null, null);
    else if (/^[1-9]$/.test(event.key)) this.#labels[Number(event.key) - 1]?.click();
  }

  #drawTiles() {
    const reach = this.#playing && this.#last === null ? this.#between(this.#first, this.#pointed) : null;
    this.#board?.showSelection(this.#selection, reach);
  }

  #draw() {
    const [view, selection] = [this.#view, this.#selection];
    if (!view) return;
    this.#drawTiles();
    const usable = selection !== null && !this.#marked && !this.#crossing;
    const preview = byId("preview");
    preview.hidden = !usable;
    if (usable) {
      preview.dir = this.#root.dir;
      preview.textContent = this.#shortened(view, selection);
      preview.ariaLabel = fill(gettext("Mark “%(words)s”"), { words: preview.textContent });
    }
    const hint = byId("tray-hint");
    hint.hidden = usable;
    hint.textContent = this.#hint();
    hint.classList.toggle("refusal", this.#crossing || Boolean(this.#refusal));
    byId("annotate").toggleAttribute("disabled", !usable);
    byId("withdraw").hidden = !this.#marked;
    byId("done").toggleAttribute("disabled", !this.#playing);
  }

  /**
   * The ends are what the player chose, so a long preview loses its middle.
   * @param {View} view
   * @param {Span} span
   */
  #shortened(view, [start, end]) {
    if (end - start <= LONGEST_PREVIEW) return textOf(view, [start, end, ""]);
    return `${textOf(view, [start, start + 5, ""])} … ${textOf(view, [end - 5, end, ""])}`;
  }

  #hint() {
    if (this.#refusal) return this.#refusal;
    if (!this.#playing) return gettext("Your marks are in.");
    if (this.#marked) return gettext("You have marked this. Taking it back still costs its point.");
    if (this.#crossing) return gettext("A mark may sit inside another, but not half in and half out.");
    return gettext("Tap the first tile of a phrase, then its last.");
  }

  /** @param {View} view */
  #prompt({ opponent, votes }) {
    const { name } = opponent;
    if (!this.#playing) return opponent.kind === "human" ? fill(gettext("Waiting for %(name)s…"), { name }) : "…";
    if (opponent.done) return fill(gettext("%(name)s has finished. Press Done when you have too."), { name });
    const task = this.#labels.length
      ? gettext("Mark each phrase that fits a label.")
      : gettext("Mark every noun phrase, and those inside it too.");
    return votes ? task : `${task} ${gettext("This sentence has all its votes, so this one is for fun.")}`;
  }
}
