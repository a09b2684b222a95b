/** Spans and marks, apart from the DOM. */

/** @typedef {[start: number, end: number, label: string]} Span */
/** @typedef {{span: Span, by: "you" | "opponent", matched: boolean, pending?: boolean}} Mark */
/** @typedef {{tokens: string[], spaces: boolean[]}} Sentence */

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;

/** @param {Span} span */
export const keyOf = (span) => JSON.stringify(span);

/** @param {Mark} mark */
export const isMine = (mark) => mark.by === "you" || mark.matched;

/** @type {(a: Span, b: Span) => boolean} */
export const sameBounds = (a, b) => a[0] === b[0] && a[1] === b[1];

/** @type {(a: Span, b: Span) => boolean} */
export const crosses = (a, b) =>
  (a[0] < b[0] && b[0] < a[1] && a[1] < b[1]) || (b[0] < a[0] && a[0] < b[1] && b[1] < a[1]);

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
 * The way that most of the words run. The first word alone may be a foreign name.
 * @param {string[]} tokens
 */
export function directionOf(tokens) {
  const words = tokens.filter((token) => /\p{L}/u.test(token));
  const rightToLeft = words.filter((word) => RIGHT_TO_LEFT.test(word)).length;
  return rightToLeft > 0 && 2 * rightToLeft >= words.length ? "rtl" : "ltr";
}

/**
 * Give each mark a row, counted from 0, below every shorter mark that it overlaps.
 * @param {Mark[]} marks
 * @param {number} length
 * @returns {Map<Mark, number>}
 */
export function rowsOf(marks, length) {
  const used = new Array(length).fill(0);
  const rows = new Map();
  for (const mark of [...marks].sort((a, b) => a.span[1] - a.span[0] - (b.span[1] - b.span[0]))) {
    const [start, end] = mark.span;
    const row = Math.max(...used.slice(start, end));
    used.fill(row + 1, start, end);
    rows.set(mark, row);
  }
  return rows;
}
