/** Plays a recorded round back, move by move. */

import { Board } from "./board.js";
import { byId } from "./dom.js";
import { keyOf } from "./spans.js";

/** @import { Mark, Span } from "./spans.js" */

const PAUSE_MS = [350, 2000];

/** @type {{tokens: string[], labels: string[], names: string[], moves: {side: number, action: string, span: Span | null, at: number}[]}} */
const { tokens, labels, names, moves } = JSON.parse(byId("record").textContent ?? "");
const board = new Board(byId("board"), tokens, { labels });
const slider = /** @type {HTMLInputElement} */ (byId("move"));
/** @type {Record<string, string>} */
const VERBS = { mark: "marks", withdraw: "takes back", done: "is done", skip: "skips" };
let timer = 0;

/** @param {number} count */
function show(count) {
  /** @type {Map<string, {span: Span, sides: number[]}>} */ const markedBy = new Map();
  for (const { side, action, span } of moves.slice(0, count)) {
    if (!span) continue;
    const others = markedBy.get(keyOf(span))?.sides.filter((other) => other !== side) ?? [];
    markedBy.set(keyOf(span), { span, sides: action === "mark" ? [...others, side] : others });
  }
  const made = [...markedBy.values()].filter(({ sides }) => sides.length);
  board.showMarks(made.map(({ span, sides }) => /** @type {Mark} */ ({ span, by: sides[0] ? "opponent" : "you", matched: sides.length > 1 })));
  const last = moves[count - 1];
  const words = last?.span ? ` “${tokens.slice(last.span[0], last.span[1]).join(" ")}”` : "";
  byId("caption").textContent = last ? `${last.at.toFixed(1)} s: ${names[last.side]} ${VERBS[last.action]}${words}.` : "The round begins.";
  slider.valueAsNumber = count;
}

/** @param {number} count */
function playFrom(count) {
  clearTimeout(timer);
  show(count);
  if (count === moves.length) return;
  const pause = 1000 * (moves[count].at - (moves[count - 1]?.at ?? 0));
  timer = setTimeout(() => playFrom(count + 1), Math.min(Math.max(pause, PAUSE_MS[0]), PAUSE_MS[1]));
}

slider.max = String(moves.length);
slider.addEventListener("input", () => {
  clearTimeout(timer);
  show(slider.valueAsNumber);
});
byId("play").addEventListener("click", () => playFrom(0));
show(moves.length);
