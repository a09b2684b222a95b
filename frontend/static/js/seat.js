/** The round as this player should see it now: the server's last view, plus moves not yet acknowledged. */

import { keyOf } from "./spans.js";

/** @import { Mark, Span } from "./spans.js" */

/**
 * @typedef {object} View
 * @property {number} id
 * @property {"playing" | "waiting" | "finished"} phase
 * @property {boolean} votes
 * @property {boolean} glints
 * @property {boolean} friendly
 * @property {boolean} preview
 * @property {string[]} set
 * @property {{qualifying: number, qualified: number, size: number, done: number, skips_left: number} | null} batch
 * @property {string[]} tokens
 * @property {boolean[]} spaces
 * @property {string[]} labels
 * @property {Record<string, string>} former_labels
 * @property {Mark[]} marks
 * @property {{name: string, points: number, withdrawn: number, streak: number}} you
 * @property {{kind: string, name: string, points: number, done: boolean, skipped: boolean, gone: boolean}} opponent
 * @property {{outcome: "won" | "lost" | "draw" | "skipped", needed: number, detector_stood_in: boolean} | null} result
 */
/** @typedef {{type: "mark" | "withdraw" | "done" | "skip", id: string, round: number, span?: Span}} Move */

export class Seat {
  /** @type {View | null} */ #confirmed = null;
  /** @type {Move[]} */ unanswered = [];

  /** @param {View} view */
  confirm(view) {
    this.#confirmed = view;
    this.unanswered = this.unanswered.filter((move) => move.round === view.id);
  }

  /**
   * @param {Move["type"]} type
   * @param {Span} [span]
   * @returns {Move}
   */
  move(type, span) {
    // randomUUID needs HTTPS, which a server on the local network lacks.
    const id = crypto.getRandomValues(new Uint32Array(2)).join("-");
    const move = { type, id, round: this.#confirmed?.id ?? 0, span };
    this.unanswered.push(move);
    return move;
  }

  /** @param {string | undefined} id */
  answered(id) {
    this.unanswered = this.unanswered.filter((move) => move.id !== id);
  }

  /** @returns {View | null} */
  get view() {
    if (this.#confirmed?.phase !== "playing") return this.#confirmed;
    const view = { ...this.#confirmed };
    for (const { type, span } of this.unanswered) {
      if (!span) view.phase = "waiting";
      else if (type === "withdraw") view.marks = view.marks.filter((mark) => keyOf(mark.span) !== keyOf(span));
      else if (!view.marks.some((mark) => keyOf(mark.span) === keyOf(span))) {
        view.marks = [...view.marks, { span, by: "you", matched: false, pending: true }];
      }
    }
    return view;
  }
}
