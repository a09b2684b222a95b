/** Fetches again each element that has `data-refresh` (milliseconds), until the server drops the attribute. */

/** @param {HTMLElement} region */
async function keepFresh(region) {
  while (region.dataset.refresh) {
    await new Promise((resolve) => setTimeout(resolve, Number(region.dataset.refresh)));
    const response = await fetch(location.href).catch(() => null);
    if (!response?.ok) continue;
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById(region.id);
    if (!fresh) return location.reload();
    // Swapping it under an open menu would shut the menu.
    if (fresh.isEqualNode(region) || (region.contains(document.activeElement) && document.activeElement?.matches("select"))) continue;
    region.replaceWith(fresh);
    region = fresh;
  }
}

/** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-refresh]")).forEach(keepFresh);
