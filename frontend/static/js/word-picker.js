/** Lets the user select one range of words by clicking its first and last tiles, or by dragging between them. */

import { Board } from "./board.js";
import { byId } from "./dom.js";

export class WordPicker {
  /** @type {Record<string, string[]>} */ #sentences = JSON.parse(byId("sentences").textContent ?? "{}");
  /** @type {Board | null} */ #board = null;
  /** @type {number | null} */ #first = null;
  /** @type {[number, number] | null} */ range = null;
  #offset = "";
  #changed;

  /** @param {() => void} changed */
  constructor(changed) {
    this.#changed = changed;
  }

  /**
   * Show the tiles of the sentence at this offset, or hide the picker if there is no such sentence.
   * @param {string} offset
   * @returns {boolean} Whether the tiles are shown.
   */
  open(offset) {
    const tokens = Object.hasOwn(this.#sentences, offset) ? this.#sentences[offset] : null;
    if (tokens && offset !== this.#offset) {
      [this.#offset, this.#first, this.range] = [offset, null, null];
      const handlers = { pick: this.#pick.bind(this), point: this.#draw.bind(this), drag: this.#drag.bind(this), choose() {}, drop() {} };
      this.#board = new Board(byId("tiles"), tokens, { handlers });
    }
    byId("free").hidden = !tokens;
    return Boolean(tokens);
  }

  reveal() {
    byId("free").scrollIntoView({ block: "nearest" });
  }

  /**
   * @param {number} token
   * @param {boolean} byKeyboard
   */
  #pick(token, byKeyboard) {
    const from = this.#first ?? token;
    const [start, end] = (this.range = [Math.min(from, token), Math.max(from, token) + 1]);
    this.#first = this.#first === null ? token : null;
    /** @type {HTMLInputElement} */ (byId("start")).value = String(start);
    /** @type {HTMLInputElement} */ (byId("end")).value = String(end);
    byId("picked").textContent = this.#sentences[this.#offset].slice(start, end).join(" ");
    this.#draw(null);
    this.#changed();
    if (byKeyboard && this.#first === null) byId("send").focus();
  }

  /**
   * @param {number} first
   * @param {number | null} last
   */
  #drag(first, last) {
    if (last === null) return;
    this.#first = first;
    this.#pick(last, false);
  }

  /** @param {number | null} pointed */
  #draw(pointed) {
    const first = this.#first;
    this.#board?.showSelection(
      this.range && [...this.range, ""],
      first === null || pointed === null ? null : [Math.min(first, pointed), Math.max(first, pointed) + 1, ""],
    );
  }
}
