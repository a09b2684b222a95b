/**
 * Makes a double tap on any button count once. The first tap often puts another button, or another page, under the
 * finger. So an invisible shield covers that spot for a moment. The server ignores a form that still arrives twice.
 */

import { keep, recall } from "./storage.js";

const SHIELD_MS = 500;
const MOUSE_WOBBLE_PIXELS = 10;

/**
 * @param {{x: number, y: number, until: number}} tap
 * @param {Element} parent
 */
function shield({ x, y, until }, parent) {
  if (until <= Date.now()) return;
  const cover = Object.assign(document.createElement("div"), { className: "tap-shield" });
  Object.assign(cover.style, { left: `${x}px`, top: `${y}px` });
  cover.addEventListener("mousedown", (event) => event.preventDefault()); // The focus stays where it is.
  addEventListener("pointermove", function liftIfMoved({ pointerType, clientX, clientY }) {
    if (pointerType === "mouse" && Math.hypot(clientX - x, clientY - y) > MOUSE_WOBBLE_PIXELS) cover.remove();
    if (!cover.isConnected) removeEventListener("pointermove", liftIfMoved);
  });
  parent.append(cover);
  setTimeout(() => cover.remove(), Math.min(until - Date.now(), SHIELD_MS));
}

document.addEventListener("click", ({ target, detail, clientX: x, clientY: y }) => {
  const button = /** @type {Element} */ (target).closest(":is(.button, .link):not([data-may-repeat])");
  if (!button || detail === 0) return;
  const tap = { x, y, until: Date.now() + SHIELD_MS };
  keep("sessionStorage", "tap", tap);
  // A dialog that the tap has opened lies above everything else.
  shield(tap, (!button.closest("dialog") && document.querySelector("dialog[open]")) || document.body);
});
// Holding Enter down would press each button that gets the focus.
document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && event.target instanceof HTMLButtonElement) event.preventDefault();
});

const onLastPage = recall("sessionStorage", "tap");
if (onLastPage) shield(onLastPage, document.body);
