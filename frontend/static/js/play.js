/** The play page: which screen shows, and what is said to the server. */

import { Connection } from "./connection.js";
import { byId } from "./dom.js";
import { RoundScreen } from "./round.js";
import { showScores } from "./scores.js";
import { Seat } from "./seat.js";
import { keyOf, textOf } from "./spans.js";
import { fill, gettext } from "./strings.js";
import { showSummary } from "./summary.js";

/** @import { View } from "./seat.js" */

const { socket: path = "", standings = "", language = "", allowsCrossing } = byId("game").dataset;
const seat = new Seat();
let screen = "searching";
// A reload comes back to the same round, even a finished one. Any other visit asks for a round to play.
const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
/** @type {number | null} */
let roundId = navigation?.type === "reload" ? (history.state?.round ?? null) : null;

const round = new RoundScreen(allowsCrossing !== undefined, (type, span) => {
  connection.send(seat.move(type, span));
  draw();
});

const connection = new Connection(path, {
  opened() {
    byId("offline").hidden = true;
    if (screen === "leaderboard") return;
    connection.send(roundId ? { type: "look", round: roundId } : { type: "play" });
    for (const move of seat.unanswered) connection.send(move);
  },
  received(message) {
    if (message.type === "round") receiveView(message);
    else if (message.type === "error") receiveError(message);
    else if (message.type === "exhausted") show("exhausted");
    else if (message.type === "searching") byId("searching-text").textContent = gettext("Looking for a partner…");
  },
  lost: () => (byId("offline").hidden = false),
  refused: () => show("refused"),
});

/** @param {View & {ack?: string}} view */
function receiveView(view) {
  const before = seat.view;
  seat.answered(view.ack);
  seat.confirm(view);
  if (screen === "leaderboard") return;
  if (roundId !== view.id) remember(view.id);
  draw();
  announce(before?.id === view.id ? before : null, view);
}

/** @param {{code: string, message: string, id?: string}} error */
function receiveError({ code, message, id }) {
  seat.answered(id);
  if (code === "unknown-round") return nextGame();
  if (screen !== "round") return;
  draw();
  round.refuse(message);
  byId("announcer").textContent = message;
  if (code === "late") connection.send({ type: "look", round: roundId });
}

function draw() {
  const view = seat.view;
  if (!view) return;
  showScores(view);
  if (!view.result) {
    round.show(view);
    if (show("round") && document.activeElement === document.body) round.focus();
  } else if (show("summary")) {
    showSummary(view);
    byId("continue").focus({ preventScroll: true });
  }
}

/**
 * @param {string} name
 * @returns {boolean} Whether the screen changed.
 */
function show(name) {
  if (name === screen) return false;
  screen = name;
  /** @type {HTMLElement | null} */ (document.activeElement)?.closest("[data-screen] button")?.blur();
  for (const section of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-screen]"))) {
    section.hidden = section.dataset.screen !== name;
  }
  byId("scores").hidden = name !== "round" && name !== "summary";
  if (name !== "round") round.clear();
  scrollTo(0, 0);
  return true;
}

/**
 * Tell a screen reader what the eye would notice.
 * @param {View | null} before
 * @param {View} view
 */
function announce(before, view) {
  const { name } = view.opponent;
  const known = new Map(before?.marks.filter((mark) => !mark.pending).map((mark) => [keyOf(mark.span), mark.matched]));
  const news = [];
  if (view.result) news.push(byId("verdict").textContent, byId("reckoning").textContent);
  else if (!before) news.push(fill(gettext("Against %(name)s:"), { name }), textOf(view, [0, view.tokens.length, ""]));
  else {
    for (const { span, by, matched } of view.marks) {
      if (known.get(keyOf(span)) === matched || (by !== "you" && !matched)) continue;
      news.push(fill(matched ? gettext("Match: %(words)s.") : gettext("Marked: %(words)s."), { words: textOf(view, span) }));
    }
    if (view.opponent.done && !before.opponent.done) news.push(byId("prompt").textContent);
  }
  if (news.length) byId("announcer").textContent = news.join(" ");
}

/** @param {number | null} id */
function remember(id) {
  roundId = id;
  history.replaceState({ round: id }, "");
}

function nextGame() {
  remember(null);
  byId("searching-text").textContent = gettext("Setting out the tiles…");
  show("searching");
  connection.send({ type: "play" });
}

async function showLeaderboard() {
  remember(null);
  byId("standings").replaceChildren();
  show("leaderboard");
  byId("next-game").focus({ preventScroll: true });
  const response = await fetch(standings).catch(() => null);
  // The server's template has escaped the names.
  if (response?.ok) byId("standings").innerHTML = await response.text();
  else byId("standings").textContent = gettext("The leaderboard could not be loaded.");
}

for (const id of ["board", "summary-board", "preview"]) byId(id).lang = language;
byId("continue").addEventListener("click", showLeaderboard);
byId("next-game").addEventListener("click", nextGame);
byId("show-guidelines").addEventListener("click", () => /** @type {HTMLDialogElement} */ (byId("guidelines")).showModal());
