/** The end of a round: the verdict, and both players' marks. */

import { Board } from "./board.js";
import { byId, element } from "./dom.js";
import { opponentName } from "./scores.js";
import { describe } from "./spans.js";
import { fill, gettext, ngettext } from "./strings.js";

/** @import { Mark } from "./spans.js" */
/** @import { View } from "./seat.js" */

const REVEAL_MS = 1500;

/**
 * @param {View} view
 * @param {string[]} labels
 */
export function showSummary(view, labels) {
  const { result, marks } = view;
  if (!result) return;
  const perfect = result.outcome === "won" && marks.every((mark) => mark.matched) && !view.you.withdrawn;
  /** @type {Record<string, string>} */
  const verdicts = { won: gettext("You won!"), lost: gettext("You lost this one"), draw: gettext("A draw") };
  byId("verdict").textContent = verdicts[result.outcome];
  byId("verdict").dataset.outcome = result.outcome;
  byId("perfect").hidden = !perfect;
  byId("reckoning").textContent = explainScore(view, result);
  new Board(byId("summary-board"), view.tokens, { labels }).showMarks(marks, Math.min(220, REVEAL_MS / marks.length));

  const scored = result.outcome !== "draw";
  const alone = marks.filter((mark) => !mark.matched);
  const theirs = result.detector_stood_in ? gettext("You did not mark") : gettext("Only %(name)s");
  byId("tallies").replaceChildren(
    ...tally(view, "agreed", `★ ${gettext("Agreed")}`, marks.filter((mark) => mark.matched), 2),
    ...tally(view, "yours", gettext("Only you"), alone.filter((mark) => mark.by === "you"), scored ? -1 : 0),
    ...tally(view, "theirs", fill(theirs, { name: opponentName(view) }), alone.filter((mark) => mark.by !== "you"), 0),
  );
}

/**
 * @param {View} view
 * @param {NonNullable<View["result"]>} result
 */
function explainScore({ you: { points, withdrawn }, marks, friendly, batch }, { outcome, needed, detector_stood_in }) {
  if (outcome === "draw" && batch) return gettext("Your marks are stored. There was no opponent to compare them with.");
  if (outcome === "draw") return gettext("There were no marks to match. Yours will be scored when others have played.");
  const parts = [fill(gettext("You scored %(points)s and needed %(needed)s."), { points, needed })];
  if (withdrawn) {
    const cost = ngettext("Taking back a mark cost 1.", "Taking back marks cost %(withdrawn)s.", withdrawn);
    parts.push(fill(cost, { withdrawn }));
  }
  if (detector_stood_in) parts.push(gettext("The Pipeline AI filled in for your opponent."));
  if (batch) parts.push(gettext("Points are only feedback. They do not change your pay."));
  else if (friendly) parts.push(gettext("Rounds with a friend are not on the leaderboard."));
  else if (marks.some((mark) => mark.by === "you" && !mark.matched)) {
    parts.push(gettext("An unmatched mark still pays if others confirm it."));
  }
  return parts.join(" ");
}

/**
 * @param {View} view
 * @param {string} kind
 * @param {string} title
 * @param {Mark[]} marks
 * @param {number} pointsEach
 * @returns {HTMLElement[]}
 */
function tally(view, kind, title, marks, pointsEach) {
  if (!marks.length) return [];
  const total = pointsEach * marks.length;
  const sum = element("bdi", "", total ? `${total > 0 ? "+" : "−"}${Math.abs(total)}` : "");
  const phrases = marks.map(({ span }) => {
    const phrase = element("li", "", describe(view, span));
    phrase.dir = "auto";
    return phrase;
  });
  const heading = element("h3", "", element("span", "", title), sum);
  return [element("section", `tally ${kind}`, heading, element("ul", "", ...phrases))];
}
