/**
 * Draws each `data-example`, given in bracket notation. After a closing bracket, `*` is a match that you made first
 * and `+` one that the opponent made first. With `data-loop` the marks arrive one by one.
 */

import { Board } from "./board.js";

/** @import { Mark } from "./spans.js" */

const STEP_MS = 900;

/** @param {string} notation */
function read(notation) {
  /** @type {string[]} */ const tokens = [];
  /** @type {Mark[]} */ const marks = [];
  /** @type {number[]} */ const open = [];
  for (const [piece] of notation.matchAll(/\[|\][*+]?|[^\s[\]]+/g)) {
    if (piece === "[") open.push(tokens.length);
    else if (piece[0] !== "]") tokens.push(piece);
    else {
      const by = piece === "]+" ? "opponent" : "you";
      marks.push({ span: [open.pop() ?? 0, tokens.length, ""], by, matched: piece !== "]" });
    }
  }
  return { tokens, marks };
}

/**
 * @param {HTMLElement} root
 * @param {Board} board
 * @param {Mark[]} marks
 */
function loop(root, board, marks) {
  /** @type {Mark[][]} */
  const frames = marks.flatMap((mark, index) => [
    [...marks.slice(0, index), { ...mark, by: "you", matched: false }],
    marks.slice(0, index + 1),
  ]);
  frames.unshift(marks, marks, []);
  // Each column keeps the height of the full picture, so that nothing on the page jumps.
  for (const cell of /** @type {NodeListOf<HTMLElement>} */ (root.querySelectorAll(".cell"))) {
    cell.style.minHeight = `${cell.offsetHeight}px`;
    cell.style.alignContent = "start";
  }
  let frame = 0;
  const timer = setInterval(() => {
    for (const { span } of board.showMarks(frames[frame++ % frames.length])) board.cheer(span, "+2");
    if (frame === 2 * frames.length) clearInterval(timer);
  }, STEP_MS);
}

for (const root of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-example]"))) {
  const notation = root.dataset.example ?? "";
  const { tokens, marks } = read(notation);
  const board = new Board(root, tokens);
  root.classList.add("example");
  root.role = "img";
  root.ariaLabel = notation.replace(/[*+]/g, "");
  board.showMarks(marks);
  if ("loop" in root.dataset && !matchMedia("(prefers-reduced-motion: reduce)").matches) loop(root, board, marks);
}
