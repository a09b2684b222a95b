/** The play page: switches between screens, and exchanges messages with the server. */

import { showBetweenRounds } from "./between.js";
import { Connection } from "./connection.js";
import { announce, byId, showScreen, toast } from "./dom.js";
import { offerInvitation, waitForFriend } from "./invitation.js";
import { reloadLabels } from "./label-guide.js";
import { describeMark, RoundScreen } from "./round.js";
import { opponentName, promptFor, SET_SIZE, showScores } from "./scores.js";
import { Seat } from "./seat.js";
import { offerSentenceTools } from "./sentence-tools.js";
import { keyOf, textOf } from "./spans.js";
import { showStory } from "./story.js";
import { fill, gettext } from "./strings.js";
import { showSummary } from "./summary.js";

/** @import { Move, View } from "./seat.js" */
/** @import { Span } from "./spans.js" */

const { socket: path = "", room } = byId("game").dataset;
const seat = new Seat((move) => connection.send(move), () => screen === "round" && draw());
let screen = "searching";

/**
 * The history holds the player's place, so a reload or Back returns to it: the round, even a finished one, and
 * whether they went on to the leaderboard. With no round, the page asks for one to play.
 * @returns {{round?: number, leaderboard?: boolean}}
 */
const place = () => history.state ?? {};
const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
if (navigation?.type === "navigate") history.replaceState(null, "");

const round = new RoundScreen(move, { scored: true });

const connection = new Connection(path, {
  opened() {
    byId("offline").hidden = true;
    askForRound();
    seat.resend();
  },
  received(message) {
    if (message.type === "round") receiveView(message);
    else if (message.type === "error") receiveError(message);
    else if (message.type === "exhausted" || message.type === "closed") show(message.type);
    else if (message.type === "detour") location.reload(); // The server has a page that explains.
    else if (message.type === "searching" && room) {
      waitForFriend(message.friend);
      show("invitation");
    } else if (message.type === "searching") byId("searching-text").textContent = gettext("Looking for a partner…");
    if (message.type !== "busy" && !seat.hasUnacknowledged) byId("no-storage").hidden = true;
  },
  lost: () => (byId("offline").hidden = !byId("no-storage").hidden),
  outOfSpace: () => (byId("no-storage").hidden = false),
  refused: () => show("refused"),
});

/**
 * @param {Move["type"]} type
 * @param {Span} [span]
 * @param {boolean} [dragged]
 */
function move(type, span, dragged) {
  seat.move(type, span, dragged);
  draw();
}

/** @param {View & {ack?: string}} view */
function receiveView(view) {
  const before = seat.view;
  seat.answered(view.ack);
  seat.confirm(view);
  if (view.result?.outcome === "skipped") return nextGame();
  if (place().round !== view.id) history.replaceState({ round: view.id }, "");
  const hasNewLabels = round.offerLabels(view);
  draw();
  announceChanges(before?.id === view.id ? before : null, view);
  if (hasNewLabels) {
    toast(gettext("The labels have changed."));
    reloadLabels();
  }
}

/** @param {{code: string, message: string, id?: string}} error */
function receiveError({ code, message, id }) {
  if (code === "no-place") return location.reload(); // The move is kept, in case the worker gets a place again.
  seat.answered(id);
  if (code === "unknown-round") {
    if (screen === "round") toast(gettext("That sentence has been removed."));
    return nextGame();
  }
  if (code === "late") return askForRound();
  if (screen !== "round") return;
  // The page prevents the other refusals, unless the task's rules changed while it was open.
  const reason = code === "too-many" ? gettext("That is too many moves for one round.") : message;
  draw();
  round.showRefusal(reason);
  announce(reason);
}

function draw() {
  const view = seat.view;
  if (!view) return;
  showScores(view);
  if (!view.result) {
    round.show(view);
    byId("board").dataset.opponent = view.opponent.kind;
    byId("prompt").textContent = promptFor(view, round.labels.length > 0);
    byId("prompt").classList.toggle("urgent", view.phase === "playing" && view.opponent.done);
    byId("show-skip").toggleAttribute("disabled", view.phase !== "playing");
    if (show("round")) round.focus();
    showStory(view);
    if (view.batch) byId("show-skip").hidden = !view.batch.skips_left || view.batch.qualified < view.batch.qualifying;
  } else if (show(place().leaderboard ? "leaderboard" : "summary")) showResult(view);
}

/**
 * The summary, or the leaderboard behind its Continue. The last summary of a set includes the leaderboard.
 * @param {View} view
 */
function showResult(view) {
  const hasLeaderboard = screen === "leaderboard" || (view.set.length === SET_SIZE && !view.batch);
  if (view.set.length === SET_SIZE) document.getElementById("tutorial-offer")?.remove();
  byId("between").hidden = !hasLeaderboard;
  byId("next-game").hidden = Boolean(view.batch); // A paid worker has no leaderboard, so Continue deals at once.
  byId("continue").classList.toggle("primary", Boolean(view.batch));
  if (hasLeaderboard) showBetweenRounds();
  if (screen === "summary") showSummary(view, round.labels);
  byId(screen === "summary" ? "verdict" : "next-game").focus({ preventScroll: true });
}

/**
 * @param {string} name
 * @returns {boolean} Whether the screen changed.
 */
function show(name) {
  if (name === screen) return false;
  showScreen((screen = name));
  byId("scores").hidden = name !== "round" && name !== "summary";
  if (name !== "round") {
    round.clear();
    delete byId("board").dataset.opponent;
  }
  /** @type {HTMLElement | null} */ (document.querySelector(`[data-screen="${name}"] h2[tabindex]`))?.focus();
  return true;
}

/**
 * Announce the visible changes to screen readers.
 * @param {View | null} before
 * @param {View} view
 */
function announceChanges(before, view) {
  const known = new Map(before?.marks.filter((mark) => !mark.pending).map((mark) => [keyOf(mark.span), mark.matched]));
  const news = [];
  if (view.result) news.push(byId("verdict").textContent, byId("reckoning").textContent);
  else if (!before) {
    news.push(fill(gettext("Against %(name)s:"), { name: opponentName(view) }), textOf(view, [0, view.tokens.length, ""]));
  } else {
    news.push(...view.marks.filter((mark) => known.get(keyOf(mark.span)) !== mark.matched).map((mark) => describeMark(view, mark)));
    if (view.opponent.done && !before.opponent.done) news.push(byId("prompt").textContent);
  }
  if (news.length) announce(news.join(" "));
}

function askForRound() {
  const { round } = place();
  connection.send(round ? { type: "look", round } : { type: "play", room });
}

function goToPlace() {
  if (seat.view?.result && seat.view.id === place().round && !["searching", "invitation"].includes(screen)) return draw();
  byId("searching-text").textContent = gettext("Setting out the tiles…");
  show("searching");
  askForRound();
}

function nextGame() {
  history.replaceState(null, "");
  goToPlace();
}

byId("continue").addEventListener("click", () => {
  if (seat.view?.batch) return nextGame();
  history.pushState({ ...place(), leaderboard: true }, "");
  goToPlace();
});
addEventListener("popstate", goToPlace);
byId("next-game").addEventListener("click", nextGame);
offerSentenceTools(() => seat.view, () => move("skip"));
if (room) offerInvitation();
