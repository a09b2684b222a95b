/** The requests that go beside the websocket. A failure gives `null`, and the caller says so in its own words. */

/**
 * @param {string} address
 * @returns {Promise<any>}
 */
export async function getJson(address) {
  const response = await fetch(address).catch(() => null);
  return response?.ok ? response.json() : null;
}

/**
 * @param {string} address
 * @param {Record<string, string>} [fields]
 * @returns {Promise<string | null>}
 */
export async function post(address, fields = {}) {
  // The cookie and not the page's copy, as logging in on another tab changes it.
  const headers = { "X-CSRFToken": document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1] ?? "" };
  const response = await fetch(address, { method: "POST", headers, body: new URLSearchParams(fields) }).catch(() => null);
  return response?.ok ? response.text() : null;
}
