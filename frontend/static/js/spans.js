/** Functions on spans and marks that do not touch the DOM. */

/** @typedef {[start: number, end: number, label: string]} Span */
/**
 * A `pending` mark is not yet acknowledged by the server. One that is also `held` has not been sent, and can be undone.
 * @typedef {{span: Span, by: "you" | "opponent", matched: boolean, pending?: boolean, held?: boolean}} Mark
 */
/** @typedef {{tokens: string[], spaces: boolean[]}} Sentence */

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;

/** @param {Span} span */
export const keyOf = (span) => JSON.stringify(span);

/** @param {Mark} mark */
export const isMine = (mark) => mark.by === "you" || mark.matched;

/** @type {(a: Span, b: Span) => boolean} */
export const sameBounds = (a, b) => a[0] === b[0] && a[1] === b[1];

/**
 * Whether two marks by one player conflict under the overlap rule. The server has the same rule.
 * @param {Span} a
 * @param {Span} b
 * @param {string} overlap "nested", "flat" or "crossing"
 */
export function clash(a, b, overlap) {
  if (overlap === "crossing" || a[1] <= b[0] || b[1] <= a[0]) return false;
  return overlap === "flat" || (a[0] - b[0]) * (a[1] - b[1]) > 0;
}

/**
 * An answer with one more span, which replaces any that it conflicts with.
 * @type {(spans: Span[], span: Span, overlap: string) => Span[]}
 */
export const withMark = (spans, span, overlap) => [...spans.filter((other) => !sameBounds(span, other) && !clash(span, other, overlap)), span];

/** @type {(spans: Span[], span: Span) => Span[]} */
export const withoutMark = (spans, span) => spans.filter((other) => keyOf(other) !== keyOf(span));

/**
 * The span's words with the text's own spacing.
 * @param {Sentence} sentence
 * @param {Span} span
 */
export function textOf({ tokens, spaces }, [start, end]) {
  return tokens
    .slice(start, end)
    .map((token, offset) => (spaces[start + offset] && start + offset < end - 1 ? `${token} ` : token))
    .join("");
}

/**
 * The span's words, and its label if it has one.
 * @param {Sentence} sentence
 * @param {Span} span
 */
export function describe(sentence, span) {
  return textOf(sentence, span) + (span[2] ? ` (${span[2]})` : "");
}

/**
 * The writing direction of most of the words. The first word is not enough, as it may be a foreign name.
 * @param {string[]} tokens
 */
export function directionOf(tokens) {
  const words = tokens.filter((token) => /\p{L}/u.test(token));
  const rightToLeft = words.filter((word) => RIGHT_TO_LEFT.test(word)).length;
  return rightToLeft > 0 && 2 * rightToLeft >= words.length ? "rtl" : "ltr";
}

/**
 * Each span's row, from 0, on the line of tokens `start` to `end`. A span goes below the shorter ones it overlaps.
 * @param {Span[]} spans
 * @param {number} start
 * @param {number} end
 * @returns {number[]}
 */
export function rowsOf(spans, start, end) {
  const used = new Array(end - start).fill(0);
  const rows = spans.map(() => 0);
  const widths = spans.map(([from, to]) => to - from);
  for (const index of [...spans.keys()].sort((a, b) => widths[a] - widths[b])) {
    const [from, to] = [Math.max(spans[index][0] - start, 0), Math.max(spans[index][1] - start, 0)];
    rows[index] = Math.max(0, ...used.slice(from, to));
    used.fill(rows[index] + 1, from, to);
  }
  return rows;
}
