/** Reloads each element that has `data-refresh` (an interval in milliseconds), until the server drops the attribute. */

/** @param {HTMLElement} region */
const withoutTokens = (region) => region.outerHTML.replace(/name="csrfmiddlewaretoken" value="\w+"/g, "");

/** @param {HTMLElement} region */
async function keepFresh(region) {
  let shown = /** @type {HTMLElement} */ (region.cloneNode(true));
  while (region.dataset.refresh) {
    await new Promise((resolve) => setTimeout(resolve, Number(region.dataset.refresh)));
    const response = await fetch(location.href).catch(() => null);
    if (!response?.ok) continue;
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById(region.id);
    if (!fresh) return location.reload();
    // The CSRF token differs in every response, so ignore it when checking for changes.
    if (withoutTokens(fresh) === withoutTokens(shown)) continue;
    shown = /** @type {HTMLElement} */ (fresh.cloneNode(true));
    region.replaceWith(fresh);
    region = fresh;
  }
}

/** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-refresh]")).forEach(keepFresh);
