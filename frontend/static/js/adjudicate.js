/** The adjudication page: an expert accepts or rejects one sentence's proposed spans, and edits them on the tiles. */

import { announce, byId } from "./dom.js";
import { RoundScreen } from "./round.js";
import { clash, describe, keyOf, sameBounds } from "./spans.js";

/** @import { Span } from "./spans.js" */

/** @type {{tokens: string[], spaces: boolean[], accepted: Span[], proposals: Span[]}} */
const position = JSON.parse(byId("position").textContent ?? "");
const boxes = [...byId("proposals").querySelectorAll("input")];
const overlap = byId("board").dataset.overlap ?? "nested";
const screen = new RoundScreen((type, span) => (span ? decide(span, type === "mark") : save()), { scored: false, canWithdraw: true });
let { accepted } = position;
let current = 0;
let leaving = false;

function draw() {
  screen.show({ ...position, id: 0, phase: "playing", marks: accepted.map((span) => ({ span, by: "you", matched: false })) });
  screen.highlight(position.proposals[current] ?? null);
  boxes.forEach((box, index) => {
    box.checked = accepted.some((span) => keyOf(span) === keyOf(position.proposals[index]));
    box.closest("li")?.classList.toggle("current", index === current);
  });
}

/**
 * Accept or reject a span. An accepted span replaces any that it conflicts with.
 * @param {Span} span
 * @param {boolean} accept
 */
function decide(span, accept) {
  if (accept) accepted = [...accepted.filter((other) => !sameBounds(span, other) && !clash(span, other, overlap)), span];
  else accepted = accepted.filter((other) => keyOf(other) !== keyOf(span));
  announce(`${accept ? "Accepted" : "Rejected"}: ${describe(position, span)}`);
  draw();
}

/** @param {number} step */
function move(step) {
  boxes[Math.min(Math.max(current + step, 0), boxes.length - 1)]?.focus();
}

/** @param {boolean} accept */
function judge(accept) {
  if (!boxes.length) return;
  decide(position.proposals[current], accept);
  move(1);
}

function save() {
  if (leaving) return;
  leaving = true;
  /** @type {HTMLInputElement} */ (byId("spans")).value = JSON.stringify(accepted);
  /** @type {HTMLFormElement} */ (byId("decision")).submit();
}

/** @type {Record<string, () => void>} */
const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  a: () => judge(true),
  r: () => judge(false),
  s: save,
  n: () => document.getElementById("skip")?.click(),
  u: () => document.getElementById("undo")?.click(),
};

boxes.forEach((box, index) => {
  box.addEventListener("change", () => decide(position.proposals[index], box.checked));
  box.addEventListener("focus", () => {
    current = index;
    draw();
  });
});
document.addEventListener("keydown", (event) => {
  if (!event.ctrlKey && !event.metaKey && !event.altKey) KEYS[event.key.toLowerCase()]?.();
});
addEventListener("pageshow", () => (leaving = false));
draw();
