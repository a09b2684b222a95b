/** One request searches a window of the corpus. This asks for the next ones until the page is full. */

import { byId } from "./dom.js";

const found = byId("found");
const more = /** @type {HTMLAnchorElement | null} */ (document.getElementById("more"));

/** @param {HTMLAnchorElement} link */
async function fill(link, wanted = Number(found.dataset.wanted)) {
  let goesOn = true;
  link.hidden = true;
  while (goesOn && found.children.length < wanted) {
    byId("search-state").textContent = "Searching…";
    const response = await fetch(link.href).catch(() => null);
    if (!response?.ok) break;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    found.append(...(page.getElementById("found")?.children ?? []));
    const onward = page.getElementById("more")?.getAttribute("href");
    if (onward) link.href = onward;
    goesOn = Boolean(onward);
  }
  link.hidden = !goesOn;
  byId("search-state").textContent = found.children.length || goesOn ? "" : "No sentence fits.";
}

if (more) {
  fill(more);
  more.addEventListener("click", (event) => {
    event.preventDefault();
    fill(more, found.children.length + Number(found.dataset.wanted));
  });
}
