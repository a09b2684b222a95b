/** The forms that correct a sentence. They work without this, which offers only what suits the chosen token. */

import { byId } from "./dom.js";

const section = /** @type {HTMLDetailsElement} */ (byId("correct"));
const form = /** @type {HTMLFormElement} */ (byId("token-form"));
const retyped = /** @type {HTMLInputElement} */ (byId("retyped"));
const tokens = /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll("[name=token]")]);

/** @param {string} text */
const squeezed = (text) => text.replace(/\s/g, "");

/** @param {string} action */
const button = (action) => /** @type {HTMLButtonElement} */ (form.querySelector(`button[value="${action}"]`));

function offerActions() {
  const index = tokens.findIndex((token) => token.checked);
  const [words, typed] = [tokens[index]?.dataset.words ?? "", retyped.value.trim()];
  const isCut = /\s/.test(typed) && squeezed(typed) === squeezed(words);
  button("fix").disabled = !typed || typed === words;
  button("split-token").disabled = !isCut;
  button("split").disabled = index === 0;
  button("join-tokens").disabled = index === tokens.length - 1;
  button("delete").disabled = tokens.length === 1;
}

function openIfLinkedTo() {
  if (location.hash !== "#correct") return;
  section.open = true;
  section.querySelector("summary")?.focus();
  section.scrollIntoView();
}

for (const token of tokens) {
  token.addEventListener("change", () => {
    retyped.value = token.dataset.words ?? "";
    offerActions();
  });
  token.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    token.click();
    retyped.focus();
  });
}
retyped.addEventListener("input", offerActions);
addEventListener("hashchange", openIfLinkedTo);
addEventListener("pageshow", () => {
  offerActions();
  openIfLinkedTo(); // Any earlier, and the browser's own jump to the fragment would take the focus away.
});
