/** The adjudication page: an expert accepts or rejects one sentence's proposed spans, and edits them on the tiles. */

import { announce, byId } from "./dom.js";
import { RoundScreen } from "./round.js";
import { describe, keyOf, withMark, withoutMark } from "./spans.js";

/** @import { Span } from "./spans.js" */
/** @typedef {{tokens: string[], spaces: boolean[], accepted: Span[], proposals: Span[], unsaved: boolean}} Position */
/** @typedef {Record<string, () => void>} Keys */

let leaving = false;

/**
 * Show the sentence, and return the keys that edit it.
 * @param {Position} position
 * @returns {Keys}
 */
function edit(position) {
  const boxes = /** @type {HTMLInputElement[]} */ ([...document.querySelectorAll("#proposals input")]);
  const overlap = byId("board").dataset.overlap ?? "nested";
  const screen = new RoundScreen((type, span) => (span ? decide(span, type === "mark") : save()), { scored: false, canWithdraw: true });
  let { accepted } = position;
  let current = 0;

  function draw() {
    screen.show({ ...position, id: 0, phase: "playing", marks: accepted.map((span) => ({ span, by: "you", matched: false })) });
    screen.highlight(position.proposals[current] ?? null);
    boxes.forEach((box, index) => {
      box.checked = accepted.some((span) => keyOf(span) === keyOf(position.proposals[index]));
      box.closest("li")?.classList.toggle("current", index === current);
    });
    /** @type {HTMLInputElement} */ (byId("spans")).value = JSON.stringify(accepted);
  }

  /**
   * Accept or reject a span. An accepted span replaces any that it conflicts with.
   * @param {Span} span
   * @param {boolean} accept
   */
  function decide(span, accept) {
    accepted = accept ? withMark(accepted, span, overlap) : withoutMark(accepted, span);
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

  boxes.forEach((box, index) => {
    box.addEventListener("change", () => decide(position.proposals[index], box.checked));
    box.addEventListener("focus", () => {
      current = index;
      draw();
    });
  });
  // Typing a hint must trigger no shortcut. Enter leads on to the tiles, and saves nothing yet.
  byId("decision").addEventListener("keydown", (event) => {
    if (event.target === document.getElementById("hint")) event.stopPropagation();
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    screen.focus();
  });
  draw();
  warnBeforeLosingWork(position.unsaved);
  // On a phone the page's heading can push the tiles down, behind the bar of buttons.
  byId("board").style.scrollMarginBottom = `${byId("controls").offsetHeight + 16}px`;
  byId("board").scrollIntoView({ block: "nearest" });
  return { j: () => move(1), k: () => move(-1), a: () => judge(true), r: () => judge(false), s: () => screen.finish() };
}

/**
 * Make the browser ask before it leaves the page, if the marks or the hint have changed.
 * @param {boolean} unsaved Whether the page opened with work that is not stored.
 */
function warnBeforeLosingWork(unsaved) {
  const form = /** @type {HTMLFormElement} */ (byId("decision"));
  const work = () => JSON.stringify(["spans", "hint"].map((name) => new FormData(form).get(name)));
  const opened = work();
  let saving = false;
  form.addEventListener("submit", () => (saving = true));
  addEventListener("pageshow", () => (saving = false));
  addEventListener("beforeunload", (event) => {
    if (saving || (!unsaved && work() === opened)) return;
    event.preventDefault();
    leaving = false; // The expert may choose to stay.
  });
}

function save() {
  /** @type {HTMLFormElement} */ (byId("decision")).requestSubmit();
}

// At the end of a queue there is no sentence, but the last save can still be undone.
const stored = document.getElementById("position")?.textContent;
/** @type {Keys} */
const keys = {
  n: () => document.getElementById("skip")?.click(),
  u: () => document.getElementById("undo")?.click(),
  ...(stored ? edit(JSON.parse(stored)) : {}),
};
document.addEventListener("keydown", (event) => {
  if (!event.ctrlKey && !event.metaKey && !event.altKey) keys[event.key.toLowerCase()]?.();
});
document.addEventListener("submit", (event) => (leaving ? event.preventDefault() : (leaving = true)));
addEventListener("pageshow", () => (leaving = false));
