/**
 * The round as this player should see it now: the server's last view, plus moves not yet acknowledged.
 * The browser keeps those moves, so they survive a reload or a closed tab, and are sent when the round is next opened.
 */

import { keyOf } from "./spans.js";
import { keep, recall } from "./storage.js";

/** @import { Mark, Span } from "./spans.js" */

/**
 * @typedef {object} View
 * @property {number} id
 * @property {"playing" | "waiting" | "finished"} phase
 * @property {boolean} votes
 * @property {boolean} glints
 * @property {boolean} friendly
 * @property {boolean} preview
 * @property {boolean} story
 * @property {string[]} set
 * @property {{qualifying: number, qualified: number, size: number, done: number, skips_left: number} | null} batch
 * @property {string[]} tokens
 * @property {boolean[]} spaces
 * @property {string[]} labels
 * @property {Record<string, string>} former_labels
 * @property {Mark[]} marks
 * @property {{name: string, points: number, withdrawn: number, forgiven: Span[], streak: number}} you
 * @property {{kind: string, name: string, points: number, done: boolean, skipped: boolean, gone: boolean}} opponent
 * @property {{outcome: "won" | "lost" | "draw" | "skipped", needed: number, detector_stood_in: boolean} | null} result
 */
/** @typedef {{type: "mark" | "withdraw" | "done" | "skip", id: string, round: number, span?: Span}} Move */

// How long a dragged mark waits before it is sent. Until then it can be undone for free.
const HOLD_MS = 1000;

export class Seat {
  /** @type {View | null} */ #confirmed = null;
  /** @type {Move[]} */ #unanswered = [];
  /** @type {Move[]} These follow the unanswered moves, and have not been sent. */ #held = [];
  #send;
  #changed;

  /**
   * @param {(move: Move) => void} send
   * @param {() => void} changed Called when a held mark has been sent.
   */
  constructor(send, changed) {
    this.#send = send;
    this.#changed = changed;
  }

  /** @param {View} view */
  confirm(view) {
    const isAnotherRound = view.id !== this.#confirmed?.id;
    this.#confirmed = view;
    if (view.phase !== "playing") [this.#unanswered, this.#held] = [[], []];
    else if (isAnotherRound) {
      const kept = recall("localStorage", this.#key);
      // A new site at the same address numbers its rounds from 1 again.
      [this.#unanswered, this.#held] = [kept?.sentence === view.tokens.join(" ") ? kept.moves : [], []];
      this.resend();
    }
    this.#store();
  }

  /**
   * @param {Move["type"]} type
   * @param {Span} [span]
   * @param {boolean} [hold] Wait a moment before sending it. Any move that is not held ends that wait.
   */
  move(type, span, hold = false) {
    // randomUUID needs HTTPS, which a server on the local network lacks.
    const id = crypto.getRandomValues(new Uint32Array(2)).join("-");
    const move = { type, id, round: this.#confirmed?.id ?? 0, span };
    const undone = type === "withdraw" && this.#held.find((each) => span && each.span && keyOf(each.span) === keyOf(span));
    this.#held = undone ? this.#held.filter((each) => each !== undone) : [...this.#held, move];
    this.#store();
    if (hold) {
      setTimeout(() => {
        this.#sendUpTo(move);
        this.#changed();
      }, HOLD_MS);
    } else this.#sendUpTo(move);
  }

  /** Send again what the server has not answered. It ignores any move that it already has. */
  resend() {
    for (const move of this.#unanswered) this.#send(move);
  }

  /** @param {string | undefined} id */
  answered(id) {
    this.#unanswered = this.#unanswered.filter((move) => move.id !== id);
    if (id) this.#store();
  }

  get hasUnacknowledged() {
    return this.#unanswered.length > 0;
  }

  /** @returns {View | null} */
  get view() {
    if (this.#confirmed?.phase !== "playing") return this.#confirmed;
    const view = { ...this.#confirmed };
    for (const move of [...this.#unanswered, ...this.#held]) {
      const { type, span } = move;
      if (!span) view.phase = "waiting";
      else if (type === "withdraw") view.marks = view.marks.filter((mark) => keyOf(mark.span) !== keyOf(span));
      else if (!view.marks.some((mark) => keyOf(mark.span) === keyOf(span))) {
        view.marks = [...view.marks, { span, by: "you", matched: false, pending: true, held: this.#held.includes(move) }];
      }
    }
    return view;
  }

  /** @param {Move} last If it is no longer held, nothing is sent. */
  #sendUpTo(last) {
    for (const move of this.#held.splice(0, this.#held.indexOf(last) + 1)) {
      this.#unanswered.push(move);
      this.#send(move);
    }
  }

  get #key() {
    return `moves:${location.pathname}${this.#confirmed?.id}`;
  }

  #store() {
    const moves = [...this.#unanswered, ...this.#held];
    keep("localStorage", this.#key, moves.length ? { sentence: this.#confirmed?.tokens.join(" "), moves } : null);
  }
}
