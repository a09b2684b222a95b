/** Keeps the labels' definitions up to date, because an owner may change them while the page is open. */

import { byId } from "./dom.js";
import { getJson } from "./requests.js";

/** @import { LabelNames } from "./label-picker.js" */
/** @import { Span } from "./spans.js" */
/** @typedef {LabelNames & {guide: string, steps: {id: number, gold: Span[]}[]}} Labels */

/** @type {((fresh: Labels) => void)[]} */
const listeners = [];

/** @param {(fresh: Labels) => void} listener */
export function onLabelsLoaded(listener) {
  listeners.push(listener);
}

/** If the request fails, the page keeps what it has. */
export async function reloadLabels() {
  /** @type {Labels | null} */
  const fresh = await getJson(byId("definitions").dataset.source ?? "");
  if (!fresh) return;
  for (const region of document.querySelectorAll("[data-label-guide]")) {
    // The server's template has escaped the owner's text.
    region.replaceChildren(document.createRange().createContextualFragment(fresh.guide));
  }
  offerDefinitions();
  for (const listener of listeners) listener(fresh);
}

function offerDefinitions() {
  byId("show-definitions").hidden = !document.querySelector(".label-guide");
}

offerDefinitions();
