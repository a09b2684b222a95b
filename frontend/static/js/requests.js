/** HTTP requests from the play pages. A failure returns `null`, and the caller shows its own message. */

// A paid worker is identified by `pass`, because browsers drop cookies inside a crowd platform's iframe.
const pass = new URLSearchParams(location.search).get("pass");

/** @param {string} address */
function withPass(address) {
  const url = new URL(address, location.href);
  if (pass) url.searchParams.set("pass", pass);
  return url;
}

/**
 * @param {string} address
 * @returns {Promise<any>}
 */
export async function getJson(address) {
  const response = await fetch(withPass(address)).catch(() => null);
  return response?.ok ? response.json() : null;
}

/**
 * @param {string} address
 * @param {Record<string, string>} [fields]
 * @returns {Promise<string | null>}
 */
export async function post(address, fields = {}) {
  const response = await send(address, fields);
  return response?.ok ? response.text() : null;
}

/**
 * A POST, for a caller that reads refusals too.
 * @param {string} address
 * @param {Record<string, string>} fields
 */
export function send(address, fields) {
  // Read the CSRF token from the cookie, not from the page, because logging in on another tab changes it.
  const headers = { "X-CSRFToken": (pass ? null : document.cookie.match(/(?:^|; )csrftoken=(\w+)/))?.[1] ?? "" };
  return fetch(withPass(address), { method: "POST", headers, body: new URLSearchParams(fields) }).catch(() => null);
}
