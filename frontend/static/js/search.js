/** The server searches one window of the corpus per request. This requests further windows until the page is full. */

import { byId } from "./dom.js";

const found = byId("found");
const more = /** @type {HTMLAnchorElement | null} */ (document.getElementById("more"));

/** @param {HTMLAnchorElement} link */
async function fill(link, wanted = Number(found.dataset.wanted)) {
  let hasMore = true;
  link.hidden = true;
  while (hasMore && found.children.length < wanted) {
    byId("search-state").textContent = "Searching…";
    const response = await fetch(link.href).catch(() => null);
    if (!response?.ok) break;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    found.append(...(page.getElementById("found")?.children ?? []));
    const next = page.getElementById("more")?.getAttribute("href");
    if (next) link.href = next;
    hasMore = Boolean(next);
  }
  link.hidden = !hasMore;
  byId("search-state").textContent = found.children.length || hasMore ? "" : "No sentence fits.";
}

if (more) {
  fill(more);
  more.addEventListener("click", (event) => {
    event.preventDefault();
    fill(more, found.children.length + Number(found.dataset.wanted));
  });
}
