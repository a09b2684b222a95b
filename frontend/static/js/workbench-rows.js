/** The workbench's document: one row for each sentence, with its marks and how far it has got. */

import { Board } from "./board.js";
import { element } from "./dom.js";
import { keyOf } from "./spans.js";
import { fill, gettext } from "./strings.js";

/** @import { Mark, Span } from "./spans.js" */
/** @typedef {{spans: Span[], signed: string}} Suggestion */
/**
 * What the server has for this annotator. A `closed` sentence takes no answer, and an `answered` one has the adjudicator's marks.
 * @typedef {{state: "open" | "saved" | "asked" | "answered" | "closed", isDone: boolean, marks: Span[]}} Stored
 */
/** @typedef {Stored & {id: number, tokens: string[], spaces: boolean[], suggestion: Suggestion | null}} SentenceData */
/**
 * Work that has not been sent. It began from the marks in `base`, and `signed` is empty unless those were suggested.
 * @typedef {{marks: Span[], base: Span[], signed: string, milliseconds: number}} Draft
 */

/** @type {(spans: Span[]) => Mark[]} */
export const asMarks = (spans) => spans.map((span) => ({ span, by: "you", matched: false }));

/** @param {Draft} draft */
export const isChanged = ({ marks, base }) => String(marks.map(keyOf).sort()) !== String(base.map(keyOf).sort());

export class Row {
  /** @type {Draft | null} */ draft = null;
  problem = "";
  #text = element("div", "plain");
  #note = element("p", "note");
  #board;

  /**
   * @param {SentenceData} data
   * @param {number} number Its place in the document, from 1.
   * @param {string[]} labels
   */
  constructor({ id, tokens, spaces, suggestion, ...stored }, number, labels) {
    this.id = id;
    this.number = number;
    this.tokens = tokens;
    this.spaces = spaces;
    this.suggestion = suggestion;
    /** @type {Stored} */ this.stored = stored;
    this.#board = new Board(this.#text, tokens, { labels });
    this.#note.lang = document.documentElement.lang;
    this.body = element("div", "", this.#text, this.#note);
    this.element = element("li", "", element("span", "number", String(number)), this.body);
  }

  get isEditable() {
    return !["closed", "answered"].includes(this.stored.state);
  }

  get isUnsaved() {
    return Boolean(this.draft && isChanged(this.draft));
  }

  /** Whether the annotator still has something to do here. */
  get isWaiting() {
    return this.isEditable && (this.stored.state === "open" || this.isUnsaved);
  }

  get marks() {
    return this.draft?.marks ?? this.stored.marks;
  }

  /** The sentence's draft. A new one begins from the saved marks, or else from the suggestion. */
  begin() {
    const suggestion = this.stored.state === "open" ? this.suggestion : null;
    const base = suggestion?.spans ?? this.stored.marks;
    return (this.draft ??= { marks: base, base, signed: suggestion?.signed ?? "", milliseconds: 0 });
  }

  /**
   * @param {string[]} labels
   * @param {(spans: Span[]) => Span[]} renamed
   */
  relabel(labels, renamed) {
    this.#board.setLabels(labels);
    this.stored.marks = renamed(this.stored.marks);
    if (this.suggestion) this.suggestion.spans = renamed(this.suggestion.spans);
    if (this.draft) this.draft = { ...this.draft, marks: renamed(this.draft.marks), base: renamed(this.draft.base) };
  }

  /** @param {boolean} isCurrent The page's one editable board then takes the place of this row's. */
  draw(isCurrent) {
    const isSuggested = Boolean(isCurrent && this.draft?.signed && !this.isUnsaved);
    const look = this.problem ? "problem" : this.isUnsaved ? "unsaved" : isSuggested ? "suggested" : this.stored.state;
    this.element.dataset.state = look;
    this.element.ariaCurrent = isCurrent ? "true" : null;
    this.#text.hidden = isCurrent;
    const marks = this.isUnsaved ? this.marks : this.stored.marks;
    // Most rows have no marks, and drawing them makes the browser lay out the whole page.
    if (!isCurrent && (marks.length || this.#text.querySelector(".piece"))) this.#board.showMarks(asMarks(marks));
    const lost = this.problem && this.isUnsaved ? `${noteFor("unsaved", 0)} ` : "";
    this.#note.textContent = lost + (this.problem || noteFor(look, this.marks.length));
    this.#note.classList.toggle("unseen", !isCurrent && ["saved", "closed"].includes(look));
  }

  /** What a screen reader says on arriving here. */
  get summary() {
    return `${fill(gettext("Sentence %(number)s."), { number: this.number })} ${this.#note.textContent}`;
  }
}

/**
 * @param {string} look
 * @param {number} marks
 */
function noteFor(look, marks) {
  /** @type {Record<string, string>} */
  const notes = {
    unsaved: gettext("Not saved."),
    suggested: marks ? gettext("A detector suggests these marks. Done accepts them.") : gettext("A detector suggests no marks."),
    saved: gettext("Saved."),
    asked: gettext("You have asked the adjudicator."),
    answered: gettext("These marks are the adjudicator’s answer."),
    closed: gettext("This sentence takes no more answers."),
  };
  return notes[look] ?? "";
}
