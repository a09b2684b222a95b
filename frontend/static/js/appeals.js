/** The "I think I'm right" buttons on the summary, and the news of earlier appeals. */

import { announce, byId, element } from "./dom.js";
import { post } from "./requests.js";
import { gettext } from "./strings.js";

/** @import { Span } from "./spans.js" */
/** @typedef {{appeals: {tokens: number[], open: boolean, outcome: string}[], problem: string, news: string}} Answer */

/** The appeals of one round. Create it, ask for each mark's `control`, and then call `load`. */
export class Appeals {
  /** @type {{span: Span, button: HTMLElement, note: HTMLElement}[]} */ #controls = [];
  #address;

  /** @param {number} round */
  constructor(round) {
    this.#address = `rounds/${round}/appeals/`;
    // The news is sent only once, so it stays if the player opens the leaderboard and comes back.
    const news = byId("appeal-news");
    if (news.dataset.round !== String(round)) news.replaceChildren();
    news.dataset.round = String(round);
  }

  /**
   * @param {Span} span
   * @param {HTMLElement} phrase The element that shows the mark's words.
   */
  control(span, phrase) {
    const [button, note] = [element("button", "link", gettext("I think I'm right")), element("span", "")];
    phrase.id = `phrase-${span[0]}-${span[1]}`;
    button.setAttribute("aria-describedby", phrase.id);
    button.addEventListener("click", async () => {
      const answer = await this.load({ action: button.dataset.action ?? "appeal", start: `${span[0]}`, end: `${span[1]}` });
      const problem = answer ? answer.problem : gettext("That could not be sent. Please try again.");
      if (problem) Object.assign(note, { textContent: problem, className: "refusal" });
      announce(note.textContent || gettext("Appeal withdrawn."));
    });
    this.#controls.push({ span, button, note });
    return element("div", "appeal", note, button);
  }

  /** @param {Record<string, string>} [change] */
  async load(change) {
    const text = await post(this.#address, change);
    if (text === null) return null;
    /** @type {Answer} */
    const answer = JSON.parse(text);
    for (const { span, button, note } of this.#controls) {
      const appeal = answer.appeals.find(({ tokens }) => tokens[0] === span[0] && tokens[1] === span[1]);
      Object.assign(note, { textContent: appeal ? `${appeal.outcome}.` : "", className: "" });
      button.textContent = appeal ? gettext("Withdraw") : gettext("I think I'm right");
      button.dataset.action = appeal ? "withdraw" : "appeal";
      button.hidden = appeal?.open === false;
    }
    // The server's template has escaped the phrases.
    if (answer.news) byId("appeal-news").append(document.createRange().createContextualFragment(answer.news));
    return answer;
  }
}
