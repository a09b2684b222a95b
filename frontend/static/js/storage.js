/** Values that the browser keeps. Where storage is blocked or full, as in some frames, nothing is kept. */

/** @typedef {"localStorage" | "sessionStorage"} Place */

/**
 * @param {Place} place
 * @param {string} key
 * @param {unknown} value `null` removes it.
 */
export function keep(place, key, value) {
  try {
    if (value === null) window[place].removeItem(key);
    else window[place].setItem(key, JSON.stringify(value));
  } catch {
    // The page works without it.
  }
}

/**
 * @param {Place} place
 * @param {string} key
 * @returns {any}
 */
export function recall(place, key) {
  try {
    return JSON.parse(window[place].getItem(key) ?? "null");
  } catch {
    return null;
  }
}
