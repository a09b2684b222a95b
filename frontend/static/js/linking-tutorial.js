/** The linking tutorial. The page knows the right replies, and a coach explains a wrong one. */

import { byId } from "./dom.js";
import { ChainBoard, chainsOnPage } from "./linking-board.js";
import { isLink } from "./linking-chains.js";
import { keep, recall } from "./storage.js";
import { fill, gettext } from "./strings.js";

const chains = chainsOnPage();
/** @type {{right: Record<string, string[]>, hints: Record<string, string>}} */
const { right, hints } = /** @type {any} */ (chains.passage);
const key = `linking-tutorial-${location.pathname}${location.search}`;

/**
 * @param {string} text
 * @param {string} [tone]
 */
function coach(text, tone = "") {
  Object.assign(byId("coach"), { textContent: text, className: `bubble ${tone}`, hidden: !text });
}

chains.restore(recall("sessionStorage", key));
const board = new ChainBoard(chains, {
  asked: (mention) => (mention ? coach(hints[mention.id] ?? "") : coach(gettext("That is all there is to it."), "right")),
  replied({ id }, reply) {
    const [wanted, isRight] = [right[id][0], right[id].includes(reply)];
    board.advise(isRight ? "" : wanted);
    if (isRight) keep("sessionStorage", key, { answers: { ...chains.passage.answers, [id]: reply } });
    else if (isLink(wanted)) coach(fill(gettext("Not quite. It means the same as “%(words)s”."), { words: chains.wordsOf(wanted) }), "wrong");
    else coach(fill(gettext("Not quite. Press %(button)s."), { button: document.querySelector(`[data-reply="${wanted}"]`)?.textContent ?? "" }), "wrong");
    return isRight;
  },
});
byId("linking").addEventListener("submit", () => keep("sessionStorage", key, null));
