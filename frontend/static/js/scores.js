/** The header above the board: both scores, progress through the set or batch, and the prompt. */

import { byId, element } from "./dom.js";
import { fill, gettext, ngettext } from "./strings.js";

/** @import { View } from "./seat.js" */

export const SET_SIZE = 5;

/** @param {View} view */
export function opponentName({ opponent: { kind, name } }) {
  /** @type {Record<string, string>} */
  const bots = {
    silver: gettext("Silver AI"),
    replay: gettext("Replay AI"),
    pipeline: gettext("Pipeline AI"),
    none: gettext("Solo round"),
  };
  return bots[kind] ?? (name || gettext("A player"));
}

/** @param {View} view */
export function showScores(view) {
  const open = view.marks.filter((mark) => mark.by === "you" && !mark.matched).length;
  const isSolo = view.opponent.kind === "none";
  const atStake = view.glints && !isSolo
    ? fill(ngettext("%(open)s unmatched", "%(open)s unmatched", open), { open })
    : fill(ngettext("%(open)s marked", "%(open)s marked", open), { open });
  setPoints(byId("your-points"), view.you.points);
  setPoints(byId("opponent-points"), view.opponent.points);
  byId("your-state").textContent = open && !view.result ? atStake : view.you.name;
  byId("opponent-name").textContent = opponentName(view);
  byId("opponent-state").textContent = opponentState(view);
  byId("opponent").classList.toggle("finished", view.opponent.done && !view.result);
  byId("opponent-points").hidden = isSolo;
  if (view.batch) showBatch(view.batch, Boolean(view.result));
  else showSet(view);
}

/**
 * @param {View} view
 * @param {boolean} hasLabels
 */
export function promptFor(view, hasLabels) {
  const { opponent, phase } = view;
  const name = opponentName(view);
  if (phase !== "playing") return opponent.kind === "human" ? fill(gettext("Waiting for %(name)s…"), { name }) : "…";
  if (opponent.skipped) return fill(gettext("%(name)s has skipped this one. Finish in your own time."), { name });
  if (opponent.done) return fill(gettext("%(name)s has finished. Press Done when you have too."), { name });
  const parts = [hasLabels ? gettext("Mark each phrase that fits a label.") : gettext("Mark every noun phrase, and those inside it too.")];
  if (!view.glints && opponent.kind !== "none") parts.push(gettext("Matches show after Done."));
  if (!view.votes && !view.preview) parts.push(gettext("This sentence has all its votes, so this one is for fun."));
  return parts.join(" ");
}

/**
 * @param {NonNullable<View["batch"]>} batch
 * @param {boolean} isCounted Whether the batch's numbers include this round.
 */
function showBatch({ qualifying, qualified, size, done }, isCounted) {
  const isExam = isCounted ? !done : qualified < qualifying;
  const [before, of] = isExam ? [qualified, qualifying] : [done, size];
  const wording = isExam ? gettext("Qualification %(round)s of %(of)s") : gettext("Sentence %(round)s of %(of)s");
  byId("set").hidden = true;
  byId("progress").textContent = fill(wording, { round: before + (isCounted ? 0 : 1), of });
}

/** @param {View} view */
function showSet({ set, result, you: { streak } }) {
  const round = set.length + (result ? 0 : 1);
  const pips = Array.from({ length: SET_SIZE }, (_, index) => element("i", set[index] ?? (index === round - 1 ? "now" : "")));
  byId("set").replaceChildren(...pips);
  byId("set").ariaLabel = fill(gettext("Round %(round)s of %(size)s"), { round, size: SET_SIZE });
  byId("streak").textContent = streak > 1 ? fill(ngettext("%(streak)s win in a row", "%(streak)s wins in a row", streak), { streak }) : "";
}

/** @param {View} view */
function opponentState({ opponent, result, batch }) {
  if (opponent.kind === "silver") return gettext("Bot: the crowd");
  if (opponent.kind === "replay") return gettext("Bot: a past game");
  if (opponent.kind === "pipeline") return gettext("Bot: a program");
  if (opponent.kind === "none") return batch ? gettext("No opponent") : gettext("Points come later");
  if (opponent.skipped) return gettext("Skipped");
  if (opponent.done) return gettext("Finished");
  if (result) return gettext("Did not finish");
  return opponent.gone ? gettext("Away") : gettext("Playing now");
}

/**
 * @param {HTMLElement} output
 * @param {number} points
 */
function setPoints(output, points) {
  const rose = output.textContent !== "" && points > Number(output.dataset.points);
  output.dataset.points = String(points);
  output.textContent = String(points).replace("-", "−");
  if (rose && !matchMedia("(prefers-reduced-motion: reduce)").matches) {
    output.animate({ scale: [1, 1.3, 1] }, { duration: 380, easing: "ease-out" });
  }
}
