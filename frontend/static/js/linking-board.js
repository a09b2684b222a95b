/** Asks about a passage's mentions one at a time, and draws their chains. The game, tutorial and editor share it. */

import { Board, colourOf } from "./board.js";
import { announce, byId, element, toast } from "./dom.js";
import { Chains, isLink } from "./linking-chains.js";
import { openFinder } from "./linking-finder.js";
import { fill, gettext } from "./strings.js";

/** @import { Mention } from "./linking-chains.js" */
/** @import { Mark } from "./spans.js" */
/**
 * @typedef {object} Listener
 * @property {(mention: Mention, reply: string) => boolean | void} replied It may return false to refuse the reply.
 * @property {(mention: Mention | null) => void} [asked]
 */

/** @type {Record<string, string>} */ const SIGNS = { nothing: "∅", "not-a-phrase": "✕" };
/** @type {Record<string, string>} */ const KEYS = { n: '[data-reply="new"]', r: '[data-reply="nothing"]', x: '[data-reply="not-a-phrase"]', f: "#find", b: "#back", k: "#keep" };
const DOUBLE_TAP_MS = 400;

export const chainsOnPage = () => new Chains(JSON.parse(byId("passage").textContent ?? ""));

export class ChainBoard {
  /** @type {Mention | null} It is null when every question has a reply. */ current = null;
  /** @type {string[]} */ #matches = [];
  #lastTap = { id: "", at: 0 };
  #chains;
  #listener;
  #board;

  /**
   * @param {Chains} chains
   * @param {Listener} listener
   */
  constructor(chains, listener) {
    this.#chains = chains;
    this.#listener = listener;
    const { tokens, mentions } = chains.passage;
    /** @type {number | null} */ let dragged = null;
    const handlers = {
      pick: (/** @type {number} */ token) => this.#tap(this.#smallestAt(token)),
      choose: (/** @type {Mark} */ { span }) => this.#tap(mentions.find(({ start, end }) => start === span[0] && end === span[1])),
      point: () => {},
      // A tap that slides within its tile is still a tap.
      drag: (/** @type {number} */ first, /** @type {number | null} */ last) => (dragged = first === last ? first : null),
      drop: () => dragged !== null && this.#tap(this.#smallestAt(dragged)),
    };
    this.#board = new Board(byId("board"), tokens, { labels: ["1"], handlers });
    for (const { start, end } of mentions) this.#board.tiles.slice(start, end).forEach((tile) => tile.classList.add("mentioned"));
    for (const button of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-reply]"))) {
      button.addEventListener("click", () => this.reply(button.dataset.reply ?? ""));
    }
    byId("find").addEventListener("click", () => this.current && openFinder(chains, this.current, (id) => this.reply(id)));
    byId("back").addEventListener("click", () => this.ask(mentions[this.#place() - 1]));
    byId("keep").addEventListener("click", () => this.ask(mentions[this.#place() + 1] ?? chains.unanswered()[0]));
    document.addEventListener("keydown", (event) => this.#press(event));
    this.ask(chains.unanswered()[0], false);
  }

  /**
   * @param {Mention | undefined} mention Without one, the board offers Done.
   * @param {boolean} [takesFocus]
   */
  ask(mention, takesFocus = true) {
    this.current = mention ?? null;
    this.#draw();
    this.#listener.asked?.(this.current);
    const tile = mention && this.#board.tiles[mention.start];
    if (takesFocus) (tile ?? byId("done")).focus({ preventScroll: true });
    tile?.scrollIntoView({ block: "nearest" });
    announce(byId("question").textContent ?? "");
  }

  /** @param {string} reply */
  reply(reply) {
    const mention = this.current;
    if (!mention || this.#listener.replied(mention, reply) === false) return;
    this.#chains.passage.answers[mention.id] = reply;
    this.ask(this.#chains.unanswered()[0]);
  }

  /** @param {string[]} ids The mentions that glint. */
  showMatches(ids) {
    this.#matches = ids;
    const fresh = this.#drawMarks();
    for (const { span } of fresh) this.#board.cheer(span);
    return fresh.length;
  }

  /** @param {string} id A mention to point the player to. */
  advise(id) {
    const mention = this.#chains.byId.get(id);
    this.#board.highlight(mention ? [mention.start, mention.end, ""] : null);
  }

  #place() {
    const { mentions } = this.#chains.passage;
    return this.current ? mentions.indexOf(this.current) : mentions.length;
  }

  /** @param {number} token */
  #smallestAt(token) {
    const among = this.current ? this.#chains.candidatesFor(this.current) : this.#chains.passage.mentions;
    const covering = among.filter(({ start, end }) => start <= token && token < end);
    // The phrase in question may lie inside an earlier one. A tap on its own words does not mean that one.
    if (this.current && this.current.start <= token && token < this.current.end) return undefined;
    return covering.sort((a, b) => a.end - a.start - (b.end - b.start))[0];
  }

  /** @param {Mention | undefined} mention */
  #tap(mention) {
    if (mention?.id === this.#lastTap.id && Date.now() - this.#lastTap.at < DOUBLE_TAP_MS) return;
    this.#lastTap = { id: mention?.id ?? "", at: Date.now() };
    if (!this.current) return mention && this.ask(mention);
    if (mention && this.#chains.candidatesFor(this.current).includes(mention)) return this.reply(mention.id);
    toast(gettext("Tap an earlier phrase, or press New."));
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const isTyping = /** @type {Element} */ (event.target).closest("input:not([type=radio]), dialog");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || event.repeat || document.querySelector(":popover-open")) return;
    if (event.key.startsWith("Arrow") && event.target === document.body && this.current) {
      event.preventDefault();
      return this.ask(this.current); // That puts the focus on its first tile.
    }
    const selector = /^\d$/.test(event.key) ? `#chips [data-number="${event.key}"]` : KEYS[event.key.toLowerCase()];
    const button = /** @type {HTMLElement | null} */ (selector ? document.querySelector(selector) : null);
    if (!button || button.closest("[hidden]")) return;
    event.preventDefault();
    button.click();
  }

  #draw() {
    const [chains, mention] = [this.#chains, this.current];
    const { asked, answers, search } = chains.passage;
    this.#drawMarks();
    this.#board.showSelection(mention && [mention.start, mention.end, ""], null);
    const reply = mention ? (answers[mention.id] ?? (asked.includes(mention.id) ? undefined : "new")) : undefined;
    byId("asking").hidden = !mention;
    byId("done").hidden = Boolean(mention);
    byId("keep").hidden = reply === undefined;
    byId("back").toggleAttribute("disabled", this.#place() === 0);
    byId("left").textContent = mention && reply === undefined ? `${asked.length - chains.unanswered().length + 1}/${asked.length}` : "";
    if (!mention) return byId("question").replaceChildren(gettext("All done. Tap a phrase to change its reply."));
    const [before, after] = (reply === undefined ? gettext("Who or what is %(phrase)s?") : gettext("%(phrase)s is now: %(reply)s")).split("%(phrase)s");
    const slots = { reply: isLink(reply) ? `“${chains.wordsOf(reply ?? "")}”` : (document.querySelector(`[data-reply="${reply}"]`)?.textContent ?? "") };
    byId("question").replaceChildren(fill(before, slots), element("b", "", element("bdi", "", mention.words)), fill(after, slots));
    byId("find").toggleAttribute("disabled", !search && !chains.candidatesFor(mention).length);
    byId("chips").replaceChildren(...chains.offersFor(mention).map((offer) => this.#chip(offer)));
    byId("chips").parentElement?.scrollTo(0, 0);
  }

  /** @param {import("./linking-chains.js").Offer} offer */
  #chip({ id, words, number }) {
    const chip = element("button", "button small", ...(number ? [element("b", "", String(number)), " "] : []), element("bdi", "", words));
    Object.assign(chip, { type: "button", title: words });
    if (number) Object.assign(chip.dataset, { number, colour: colourOf(number - 1) });
    chip.addEventListener("click", () => this.reply(id));
    return chip;
  }

  #drawMarks() {
    const { mentions, answers } = this.#chains.passage;
    const [numbers, place] = [this.#chains.numbers(), this.#place()];
    this.#board.setLabels(Array.from({ length: numbers.size + 1 }, (_, index) => String(index + 1)));
    return this.#board.showMarks(
      mentions.map(({ id, start, end }, index) => ({
        span: [start, end, SIGNS[answers[id]] ?? String(numbers.get(this.#chains.rootOf(id)) ?? "")],
        // The board draws the opponent's marks faintly, which suits the mentions that are still to come.
        by: index < place || id in answers ? "you" : "opponent",
        matched: this.#matches.includes(id),
      })),
    );
  }
}
