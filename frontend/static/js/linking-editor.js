/** A passage in the workbench or in adjudication. The browser keeps a draft until the server has stored it. */

import { byId } from "./dom.js";
import { ChainBoard, chainsOnPage } from "./linking-board.js";
import { keep, recall } from "./storage.js";

const form = byId("linking");
const key = `linking-${form.dataset.draft}`;
const chains = chainsOnPage();
const { answers } = chains.passage;
const opened = Date.now();

// A draft that was sent is over, unless the page has come back with a problem.
const kept = recall("localStorage", key);
const isStored = kept?.wasSent && !document.querySelector('[role="alert"]');
const draft = chains.restore(isStored ? null : kept);

/** @param {boolean} wasSent */
function remember(wasSent) {
  keep("localStorage", key, Object.keys(draft).length ? { answers: draft, earlier: chains.passage.earlier, wasSent } : null);
}

const board = new ChainBoard(chains, {
  replied({ id }, reply) {
    draft[id] = reply;
    remember(false);
  },
});
remember(false);

for (const button of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-mention]"))) {
  button.addEventListener("click", () => board.ask(chains.byId.get(button.dataset.mention ?? "")));
}
form.addEventListener("submit", ({ submitter }) => {
  // Unsure stores only a question about the present mention, so the draft stays.
  if (submitter?.id === "unsure") return submitter.setAttribute("value", board.current?.id ?? "");
  /** @type {HTMLInputElement} */ (byId("answer")).value = JSON.stringify(answers);
  document.getElementById("milliseconds")?.setAttribute("value", String(Date.now() - opened));
  remember(true);
});
