/** Loads the server-rendered screen between rounds: set progress, newly confirmed marks and the leaderboards. */

import { byId } from "./dom.js";
import { post } from "./requests.js";
import { gettext } from "./strings.js";

const region = byId("between");

/** @param {string} query */
async function load(query) {
  const markup = await post(`between-rounds/${query}`);
  // The server's template has escaped the names and the phrases.
  return markup === null ? null : document.createRange().createContextualFragment(markup);
}

export async function showBetweenRounds() {
  region.replaceChildren();
  region.replaceChildren((await load("?period=week")) ?? gettext("The leaderboard could not be loaded."));
}

region.addEventListener("click", async (event) => {
  const tab = /** @type {HTMLAnchorElement | null} */ (/** @type {Element} */ (event.target).closest(".tabs a"));
  if (!tab) return;
  event.preventDefault();
  const standings = (await load(tab.search))?.querySelector("#standings");
  if (!standings) return;
  byId("standings").replaceWith(standings);
  /** @type {HTMLElement} */ (standings.querySelector(".tabs [aria-current]")).focus();
});
