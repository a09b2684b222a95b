/** The end of a round: the verdict, and both players' marks. */

import { Appeals } from "./appeals.js";
import { Board } from "./board.js";
import { byId, element } from "./dom.js";
import { opponentName } from "./scores.js";
import { describe, sameBounds } from "./spans.js";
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
  // A "draw" is a round with no marks to play against.
  const isSolo = result.outcome === "draw";
  /** @type {Record<string, string>} */
  const verdicts = { won: gettext("You won!"), lost: gettext("You lost this one"), draw: gettext("Thank you!") };
  byId("verdict").textContent = verdicts[result.outcome];
  byId("verdict").dataset.outcome = result.outcome;
  byId("perfect").hidden = !perfect;
  byId("new-ground").hidden = !(isSolo && view.votes && marks.length);
  byId("reckoning").textContent = isSolo ? explainContribution(view) : explainScore(view, result);
  new Board(byId("summary-board"), view.tokens, { labels }).showMarks(marks, Math.min(220, REVEAL_MS / marks.length));

  const appeals = view.batch || view.preview ? null : new Appeals(view.id);
  const alone = marks.filter((mark) => !mark.matched);
  const forgiven = alone.filter(({ by, span }) => by === "you" && view.you.forgiven.some((other) => sameBounds(other, span)));
  const yours = alone.filter((mark) => mark.by === "you" && !forgiven.includes(mark));
  const theirs = result.detector_stood_in ? gettext("You did not mark") : gettext("Only %(name)s");
  byId("tallies").replaceChildren(
    ...tally(view, "agreed", `★ ${gettext("Agreed")}`, marks.filter((mark) => mark.matched), 2),
    ...tally(view, "forgiven", gettext("Plausible, so no cost"), forgiven, 0, appeals),
    ...(isSolo ? tally(view, "yours", gettext("Your marks"), yours, 0) : tally(view, "yours", gettext("Only you"), yours, -1, appeals)),
    ...tally(view, "theirs", fill(theirs, { name: opponentName(view) }), alone.filter((mark) => mark.by !== "you"), 0),
  );
  appeals?.load();
}

/** @param {View} view */
function explainContribution({ marks: { length: count }, votes, friendly, preview, batch }) {
  if (batch) return gettext("Your marks are stored. There was no opponent to compare them with.");
  if (!count) return gettext("You found nothing to mark here, and knowing that helps too.");
  const added = ngettext("You added %(count)s phrase to the corpus.", "You added %(count)s phrases to the corpus.", count);
  const parts = [votes ? fill(added, { count }) : gettext("There were no marks to play against.")];
  if (!friendly && !preview) parts.push(gettext("Your points arrive once other players have marked this sentence too."));
  return parts.join(" ");
}

/**
 * @param {View} view
 * @param {NonNullable<View["result"]>} result
 */
function explainScore({ you: { points, withdrawn }, marks, friendly, batch }, { needed, detector_stood_in }) {
  const parts = [fill(gettext("You scored %(points)s and needed %(needed)s."), { points: String(points).replace("-", "−"), needed })];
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
 * @param {Appeals | null} [appeals] Given if these marks can be appealed.
 * @returns {HTMLElement[]}
 */
function tally(view, kind, title, marks, pointsEach, appeals) {
  if (!marks.length) return [];
  const total = pointsEach * marks.length;
  const sum = element("bdi", "", total ? `${total > 0 ? "+" : "−"}${Math.abs(total)}` : "");
  const phrases = marks.map(({ span }) => {
    const phrase = element("div", "", describe(view, span));
    phrase.dir = "auto";
    return element("li", "", phrase, appeals?.control(span, phrase) ?? "");
  });
  const heading = element("h3", "", element("span", "", title), sum);
  return [element("section", `tally ${kind}`, heading, element("ul", "", ...phrases))];
}
