/** Adds keyboard shortcuts, highlighting and the tile picker to the shell-noun forms. They still submit plain fields. */

import { byId } from "./dom.js";
import { WordPicker } from "./word-picker.js";

const form = /** @type {HTMLFormElement | null} */ (document.getElementById("question"));

/** @param {HTMLFormElement} form */
function enhance(form) {
  const picker = document.getElementById("free") ? new WordPicker(update) : null;
  const own = document.getElementById("own");
  const words = [...form.querySelectorAll("#words > *")];

  /** @param {string} name */
  const chosen = (name) => /** @type {RadioNodeList | null} */ (form.elements.namedItem(name))?.value ?? "";

  /** @param {string} range As "start-end". Any other value clears the highlight. */
  function highlight(range) {
    const [start, end] = range.split("-").map(Number);
    words.forEach((word, at) => word.classList.toggle("lit", start <= at && at < end));
  }

  function update() {
    const [choice, grade] = [chosen("choice"), chosen("grade")];
    if (own) own.hidden = !grade || grade === "perfectly";
    const offset = choice === "own" ? form.dataset.offset : choice;
    const isOpen = picker?.open(own?.hidden ? "" : (offset ?? ""));
    highlight(isOpen ? (picker?.range?.join("-") ?? "") : choice);
    const isAnswered = own?.hidden ? grade : choice && (!isOpen || picker?.range);
    byId("send").toggleAttribute("disabled", !isAnswered);
  }

  form.addEventListener("change", ({ target }) => {
    const wasHidden = own?.hidden;
    update();
    if (wasHidden && !own?.hidden) own?.scrollIntoView({ block: "nearest" });
    else if (/** @type {HTMLInputElement} */ (target).name === "choice") picker?.reveal();
  });
  for (const input of /** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll("[data-words]"))) {
    input.parentElement?.addEventListener("pointerenter", () => highlight(input.value));
    input.parentElement?.addEventListener("pointerleave", update);
  }
  document.addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey, target }) => {
    if (ctrlKey || metaKey || altKey || target instanceof HTMLSelectElement) return;
    const inputs = /** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll("[data-key]"));
    const input = [...inputs].find((each) => each.dataset.key === key.toLowerCase() && !each.closest("[hidden]"));
    input?.focus();
    input?.click();
  });
  addEventListener("pageshow", update);
  update();
}

if (form) enhance(form);
// Scroll to the anaphor: the reader needs it first, and on a phone the preceding paragraphs push it off screen.
const passage = document.querySelector(":is(#question, [data-show-anaphor]) > :not(details, h1) .anaphor");
if (!document.querySelector("details[open], [role=alert], [data-stays-put]")) passage?.scrollIntoView({ block: "nearest" });
