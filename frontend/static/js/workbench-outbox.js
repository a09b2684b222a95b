/** Sends the workbench's saves in order, and tries again until each is answered. So the annotator never waits. */

import { send } from "./requests.js";

/** @import { LabelNames } from "./label-picker.js" */
/** @import { Draft, Stored, Suggestion } from "./workbench-rows.js" */
/** @typedef {{id: number, action: "save" | "unsure", draft: Draft, before: Stored}} Save */
/** @typedef {LabelNames & {problem?: string, isClosed?: boolean, suggestions?: Record<string, Suggestion>}} Reply */
/**
 * @typedef {object} Listener
 * @property {(id: number, reply: Reply, save?: Save) => void} answered Without `save`, the sentence was only opened.
 * @property {(cause: "offline" | "logged-out") => void} failed
 */

const RETRY_MS = 2000;

export class Outbox {
  /** @type {Save[]} */ saves = [];
  /** @type {number | null} */ #toOpen = null;
  /** @type {Promise<void> | null} */ #sending = null;
  #address;
  #user;
  #listener;

  /**
   * @param {string} address
   * @param {number} user
   * @param {Listener} listener
   */
  constructor(address, user, listener) {
    this.#address = address;
    this.#user = user;
    this.#listener = listener;
  }

  /** @param {Save} save */
  add(save) {
    this.saves.push(save);
    if (this.#toOpen === save.id) this.#toOpen = null;
    this.flush();
  }

  /**
   * Hold a place in this sentence's quota. That frees the last one's, so it waits for the saves.
   * @param {number} id
   */
  open(id) {
    this.#toOpen = id;
    this.flush();
  }

  /** Resolves once everything has been answered. */
  flush() {
    return (this.#sending ??= this.#sendAll());
  }

  async #sendAll() {
    await null; // So that `#sending` is set first, even if there is nothing to send.
    while (this.saves.length || this.#toOpen !== null) {
      const save = this.saves.at(0);
      const id = save?.id ?? Number(this.#toOpen);
      const response = await send(`${this.#address}sentences/${id}/`, { user: String(this.#user), ...fieldsOf(save) });
      /** @type {Reply | null} */
      const reply = response && [200, 409].includes(response.status) ? await response.json().catch(() => null) : null;
      if (reply) {
        if (save) this.saves.shift();
        else if (this.#toOpen === id) this.#toOpen = null;
        this.#listener.answered(id, reply, save);
      } else {
        this.#listener.failed(response && response.status < 500 ? "logged-out" : "offline");
        await new Promise((resume) => setTimeout(resume, RETRY_MS));
      }
    }
    this.#sending = null;
  }
}

/**
 * @param {Save} [save]
 * @returns {Record<string, string>}
 */
function fieldsOf(save) {
  if (!save) return { action: "open" };
  const { marks, signed, milliseconds } = save.draft;
  return { action: save.action, spans: JSON.stringify(marks), suggestion: signed, milliseconds: String(Math.round(milliseconds)) };
}
