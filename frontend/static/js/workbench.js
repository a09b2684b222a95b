/** The workbench: an annotator goes through a document's sentences, on the game's board. Unsent work survives a reload. */

import { announce, byId, toast } from "./dom.js";
import { RoundScreen } from "./round.js";
import { describe, withMark, withoutMark } from "./spans.js";
import { keep, recall } from "./storage.js";
import { fill, gettext } from "./strings.js";
import { Outbox } from "./workbench-outbox.js";
import { Row, asMarks } from "./workbench-rows.js";

/** @import { Span } from "./spans.js" */
/** @import { Reply, Save } from "./workbench-outbox.js" */
/** @import { Draft, SentenceData } from "./workbench-rows.js" */
/**
 * One page of a document. `before` and `after` are the ids of the sentences just outside it.
 * @typedef {{user: number, document: number, rows: SentenceData[], firstNumber: number, current: number,
 *   before: number | null, after: number | null, elsewhere: {done: number, left: number}}} Work
 */

// A longer pause between two keys or taps is a break, and counts only this much.
const LONGEST_PAUSE_MS = 60_000;

/** @type {Work} */
const work = JSON.parse(byId("work").textContent ?? "");
const [board, start] = [byId("board"), byId("game").dataset.start ?? ""];
const storageKey = `workbench ${start} ${work.user} ${work.document}`;
const screen = new RoundScreen((type, span) => (span ? edit(type === "mark", span) : save("save")), { scored: false, canWithdraw: true, replaces: true });
const rows = work.rows.map((data, index) => new Row(data, work.firstNumber + index, screen.labels));
const rowWith = (/** @type {number | string} */ id) => rows.find((row) => row.id === Number(id));
const outbox = new Outbox(start, work.user, { answered, failed });
/** @type {{drafts: Record<string, Draft>, saves: Save[]}} */
const kept = recall("localStorage", storageKey) ?? { drafts: {}, saves: [] };
/** @type {{row: Row, marks?: Span[]}[]} Each change with the marks before it, and each save. */
const history = [];
/** @type {Row | null} It is `null` once the page is finished. */
let current = null;
let lastInput = performance.now();

/** @param {Row | null} row */
function go(row) {
  const left = current;
  current = row;
  if (left && !left.isUnsaved && left.stored.state !== "open") left.draft = null;
  left?.draw(false);
  board.hidden = byId("controls").hidden = !row;
  byId("finished").hidden = Boolean(row);
  if (!row) return finish();
  if (row.isEditable) row.begin();
  if (row.stored.state === "open") outbox.open(row.id);
  row.body.prepend(board);
  draw();
  window.history.replaceState(null, "", `?sentence=${row.id}`);
  row.element.style.scrollMarginBottom = `${byId("controls").offsetHeight + 48}px`;
  row.element.scrollIntoView({ block: "nearest" });
  board.focus({ preventScroll: true });
  announce(row.summary);
}

function finish() {
  draw();
  screen.clear();
  const hasMore = work.elsewhere.left > 0;
  byId("finished-text").textContent = hasMore ? gettext("This page is finished.") : gettext("This document is finished.");
  byId("onward").textContent = hasMore ? gettext("Next page") : gettext("Next document");
  byId("onward").focus();
}

function draw() {
  if (current) {
    const { id, tokens, spaces, marks, isEditable } = current;
    screen.show({ id, tokens, spaces, marks: asMarks(marks), phase: isEditable ? "playing" : "closed" });
    current.draw(true);
  }
  const done = work.elsewhere.done + rows.filter(({ stored }) => stored.isDone).length;
  const total = done + work.elsewhere.left + rows.filter(({ stored }) => stored.state === "open").length;
  byId("done-so-far").textContent = fill(gettext("%(done)s of %(total)s done"), { done, total });
  byId("undo").toggleAttribute("disabled", !history.length);
  byId("unsure").toggleAttribute("disabled", !current?.isEditable);
  keepUnsent();
}

/** The drafts of the document's other pages stay as they are. */
function keepUnsent() {
  for (const { id, draft, isUnsaved } of rows) {
    if (draft && isUnsaved) kept.drafts[id] = draft;
    else delete kept.drafts[id];
  }
  kept.saves = outbox.saves;
  keep("localStorage", storageKey, kept.saves.length || Object.keys(kept.drafts).length ? kept : null);
}

/**
 * @param {boolean} isMarked
 * @param {Span} span
 */
function edit(isMarked, span) {
  if (!current?.isEditable) return;
  const draft = current.begin();
  history.push({ row: current, marks: draft.marks });
  draft.marks = isMarked ? withMark(draft.marks, span, board.dataset.overlap ?? "nested") : withoutMark(draft.marks, span);
  current.problem = "";
  announce(fill(isMarked ? gettext("Marked: %(words)s.") : gettext("Deleted: %(words)s."), { words: describe(current, span) }));
  draw();
}

/** @param {Save["action"]} action */
function save(action) {
  const row = current;
  if (!row) return;
  if (row.isEditable) {
    history.push({ row });
    send({ id: row.id, action, draft: row.begin(), before: row.stored });
  }
  const later = rows.slice(rows.indexOf(row) + 1).find((each) => each.isWaiting);
  go(later ?? rows.find((each) => each.isWaiting) ?? null);
}

/**
 * The row shows the save at once. If the server refuses it, `answered` puts the draft back.
 * @param {Save} sent
 */
function send(sent) {
  const [row, isUnsure] = [rowWith(sent.id), sent.action === "unsure"];
  outbox.add(sent);
  if (!row) return;
  const marks = isUnsure && !sent.draft.marks.length ? sent.before.marks : sent.draft.marks;
  [row.stored, row.draft, row.problem] = [{ state: isUnsure ? "asked" : "saved", isDone: true, marks }, null, ""];
}

/**
 * @param {number} id
 * @param {Reply} reply
 * @param {Save} [sent]
 */
function answered(id, { problem, isClosed, suggestions = {}, ...names }, sent) {
  const row = rowWith(id);
  byId("outage").hidden = true;
  for (const [other, suggestion] of Object.entries(suggestions)) Object.assign(rowWith(other) ?? {}, { suggestion });
  if (problem) toast(problem);
  if (problem && sent) kept.drafts[id] = sent.draft;
  if (problem && row) {
    if (sent) [row.stored, row.draft] = [sent.before, row.isUnsaved ? row.draft : sent.draft];
    if (isClosed) row.stored.state = "closed";
    row.problem = problem;
    row.draw(row === current);
  }
  if (screen.offerLabels(names)) relabel(names.former_labels);
  if (problem && row && !current) go(row);
  else draw();
}

/** @param {"offline" | "logged-out"} cause */
function failed(cause) {
  const offline = gettext("The site cannot be reached. Your work is kept in this browser, and is sent when it can be.");
  const refused = gettext("You are logged out, or may no longer annotate here. Your work is kept in this browser. Reload the page to log in.");
  Object.assign(byId("outage"), { hidden: false, textContent: cause === "offline" ? offline : refused });
}

/** @param {Record<string, string>} former */
function relabel(former) {
  /** @type {(spans: Span[]) => Span[]} */
  const renamed = (spans) => spans.map(([from, to, label]) => [from, to, Object.hasOwn(former, label) ? former[label] : label]);
  for (const row of rows) {
    row.relabel(screen.labels, renamed);
    row.draw(row === current);
  }
}

function undo() {
  const { row, marks } = history.pop() ?? {};
  if (!row) return;
  if (marks) row.begin().marks = marks;
  if (row !== current) return go(row);
  draw();
  announce(gettext("Undone."));
}

/** @param {1 | -1} step */
function move(step) {
  const row = rows[(current ? rows.indexOf(current) : rows.length) + step];
  const beyond = step > 0 ? work.after : work.before;
  if (row) go(row);
  else if (beyond) leave(`?sentence=${beyond}`);
  else if (step > 0) go(rows.find((each) => each.isWaiting) ?? null);
}

/** @param {string} address */
async function leave(address) {
  const problems = () => rows.filter((row) => row.problem).length;
  const known = problems();
  await outbox.flush();
  if (problems() <= known) location.assign(address);
}

/** The token whose tile has the focus. */
function focusedToken() {
  const { token } = /** @type {HTMLElement} */ (document.activeElement).dataset;
  return token === undefined ? null : Number(token);
}

function markToFocus() {
  const token = focusedToken();
  if (token !== null) screen.markTo(token);
}

function deleteAtFocus() {
  const token = focusedToken() ?? -1;
  const covering = current?.marks.filter(([from, to]) => from <= token && token < to) ?? [];
  const [shortest] = covering.sort((a, b) => a[1] - a[0] - (b[1] - b[0]));
  if (shortest) edit(false, shortest);
}

function done() {
  if (current?.isEditable) screen.finish();
  else if (current) save("save");
  else byId("onward").click();
}

function countTime() {
  const now = performance.now();
  if (current?.draft) current.draft.milliseconds += Math.min(now - lastInput, LONGEST_PAUSE_MS);
  lastInput = now;
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
  if (event.altKey || document.querySelector("dialog[open]")) return;
  // On a layout without Latin letters, the key's place stands for its letter.
  const key = /^[^\0-\x7f]$/u.test(event.key) ? event.code.replace("Key", "").toLowerCase() : event.key.toLowerCase();
  const isOnSentence = event.target === board || event.target === document.body;
  /** @type {Record<string, (() => void) | false>} A key that is held down saves only once. */
  const keys =
    event.ctrlKey || event.metaKey
      ? { z: undo }
      : {
          ...{ n: () => move(1), p: () => move(-1), u: undo, m: markToFocus, x: deleteAtFocus, delete: deleteAtFocus },
          ...(event.repeat ? {} : { s: done, q: () => save("unsure"), enter: isOnSentence && done }),
        };
  const action = Object.hasOwn(keys, key) && keys[key];
  if (!action) return;
  event.preventDefault();
  action();
}

byId("sentences").append(...rows.map((row) => row.element));
byId("controls").append(byId("moves"));
for (const row of rows) row.element.addEventListener("click", () => row !== current && go(row));
for (const [id, sentence] of Object.entries({ "page-before": work.before, "page-after": work.after })) {
  byId(id).hidden = !sentence;
  byId(id).addEventListener("click", () => leave(`?sentence=${sentence}`));
}
byId("previous").addEventListener("click", () => move(-1));
byId("next").addEventListener("click", () => move(1));
byId("undo").addEventListener("click", undo);
byId("unsure").addEventListener("click", () => save("unsure"));
byId("onward").addEventListener("click", () => leave(work.elsewhere.left ? location.pathname : start));
for (const type of ["keydown", "pointerdown"]) addEventListener(type, countTime, true);
document.addEventListener("keydown", shortcut);
addEventListener("beforeunload", (event) => outbox.saves.length && event.preventDefault());
// Back may show the page as the browser kept it, without the work that was saved since.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

for (const sent of kept.saves) send(sent);
for (const row of rows) {
  row.draft = (row.isEditable && kept.drafts[row.id]) || null;
  row.draw(false);
}
go(rowWith(work.current) ?? rows[0]);
