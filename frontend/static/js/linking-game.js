/** A round of the linking game. Each reply is kept in the browser until the server has it. */

import { announce, byId, toast } from "./dom.js";
import { ChainBoard, chainsOnPage } from "./linking-board.js";
import { send } from "./requests.js";
import { keep, recall } from "./storage.js";
import { fill, gettext } from "./strings.js";

/** @typedef {{isOver: boolean, opponent: {kind: string, name: string}, points: number | null, matches: string[]}} State */

const POLL_MS = 2500;

const { replies = "", round } = byId("game").dataset;
const key = `linking-round-${round}`;
const chains = chainsOnPage();
const unsent = chains.restore(recall("localStorage", key));
const board = new ChainBoard(chains, {
  replied({ id }, reply) {
    unsent[id] = reply;
    remember();
    flush();
  },
});
let isSending = false;
let isLeaving = false;
let timer = 0;

function remember() {
  keep("localStorage", key, Object.keys(unsent).length ? { answers: unsent, earlier: chains.passage.earlier } : null);
  /** @type {HTMLInputElement} */ (byId("answer")).value = JSON.stringify(unsent);
}

/** @param {State} state */
function show({ opponent, points, matches }) {
  byId("board").dataset.opponent = opponent.kind;
  byId("opponent-name").textContent = opponent.kind === "none" ? opponent.name : fill(gettext("With %(name)s"), opponent);
  byId("your-points").textContent = String(points ?? "?");
  if (board.showMatches(matches)) announce(`${gettext("A match!")} ${byId("question").textContent}`);
  // A partner's replies may match at any moment.
  if (opponent.kind === "person") timer = setTimeout(flush, POLL_MS);
}

async function flush() {
  if (isSending) return;
  clearTimeout(timer);
  isSending = true;
  const sent = { ...unsent };
  const response = await send(replies, { answer: JSON.stringify(sent) });
  const heard = response?.ok || response?.status === 409 ? await response.json().catch(() => null) : null;
  isSending = false;
  if (isLeaving) return;
  if (heard?.isOver) return location.reload();
  if (response?.status === 404) {
    toast(gettext("This round is gone, perhaps with its text. Here is another."));
    return void setTimeout(() => location.reload(), POLL_MS);
  }
  byId("offline").hidden = Boolean(heard);
  if (!heard) return void (timer = setTimeout(flush, POLL_MS));
  for (const id of Object.keys(sent).filter((each) => unsent[each] === sent[each])) {
    delete unsent[id];
    if (heard.problem) delete chains.passage.answers[id];
  }
  remember();
  if (heard.problem) {
    toast(heard.problem);
    board.ask(chains.unanswered()[0]);
  } else show(heard);
  if (Object.keys(unsent).length) flush();
}

// Done carries the unsent replies itself. A reload in answer to a later poll would cancel it.
for (const form of document.querySelectorAll("#game form")) form.addEventListener("submit", () => (isLeaving = true));
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
remember();
show(JSON.parse(byId("state").textContent ?? ""));
if (Object.keys(unsent).length) flush();
