/** The two scores above the board. */

import { byId } from "./dom.js";
import { fill, gettext, ngettext } from "./strings.js";

/** @import { View } from "./seat.js" */

/** @param {View} view */
export function showScores(view) {
  const open = view.marks.filter((mark) => mark.by === "you" && !mark.matched).length;
  const atStake = fill(ngettext("%(open)s unmatched", "%(open)s unmatched", open), { open });
  setPoints(byId("your-points"), view.you.points);
  setPoints(byId("opponent-points"), view.opponent.points);
  byId("your-state").textContent = open && !view.result ? atStake : view.you.name;
  byId("opponent-name").textContent = view.opponent.name;
  byId("opponent-state").textContent = describe(view);
  byId("opponent").classList.toggle("finished", view.opponent.done && !view.result);
  byId("opponent-points").hidden = view.opponent.kind === "none";
}

/** @param {View} view */
function describe({ opponent, result }) {
  if (opponent.kind === "silver") return gettext("Bot: the crowd’s answer");
  if (opponent.kind === "replay") return gettext("Bot: a recorded game");
  if (opponent.kind === "pipeline") return gettext("Bot: a language program");
  if (opponent.kind === "none") return gettext("You are the first here");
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
