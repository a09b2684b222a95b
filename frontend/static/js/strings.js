/** Django's translation catalogue, which the page loads before its modules. */

const { django } = /** @type {any} */ (globalThis);

/** @type {(message: string) => string} */
export const gettext = django.gettext;

/** @type {(singular: string, plural: string, count: number) => string} */
export const ngettext = django.ngettext;

/**
 * Fill in a message's `%(name)s` slots.
 * @param {string} message
 * @param {Record<string, string | number>} values
 * @returns {string}
 */
export function fill(message, values) {
  return django.interpolate(message, values, true);
}
