/** The tutorial: a few sentences on the real board, with a coach instead of an opponent. */

import { announce, byId, element, showScreen } from "./dom.js";
import { onLabelsLoaded, reloadLabels } from "./label-guide.js";
import { getJson, post } from "./requests.js";
import { RoundScreen } from "./round.js";
import { describe, keyOf, sameBounds, textOf } from "./spans.js";
import { fill, gettext, ngettext } from "./strings.js";

/** @import { Mark, Span } from "./spans.js" */
/** @typedef {{id: number, tokens: string[], spaces: boolean[], gold: Span[], hint: string}} Step */

/** @type {Step[]} */
const steps = JSON.parse(byId("steps").textContent ?? "[]");
const screen = new RoundScreen((_, span) => (span ? mark(span) : done()), { scored: false });
// The history holds the player's progress, so a reload or Back returns to it.
/** @type {{current: number, found: Span[]}} */
let { current, found } = history.state?.tutorial ?? { current: 0, found: [] };
let hinted = false;
// Counts the coach's messages, so that a slow response cannot replace a newer message.
let latestMessage = 0;

const step = () => steps[current];
const missing = () => step().gold.filter((span) => !found.some((other) => keyOf(other) === keyOf(span)));
const remember = () => history.replaceState({ tutorial: { current, found } }, "");

function begin() {
  if (current >= steps.length) return end();
  // The tutorial may have been changed since the page was last open.
  [found, hinted] = [step().gold.filter((span) => found.some((other) => sameBounds(other, span))), false];
  byId("set").replaceChildren(...steps.map((_, index) => element("i", index < current ? "won" : index === current ? "now" : "")));
  byId("set").ariaLabel = fill(gettext("Step %(step)s of %(steps)s"), { step: current + 1, steps: steps.length });
  draw();
  const count = step().gold.length;
  const usual = fill(ngettext("There is %(count)s phrase to find.", "There are %(count)s phrases to find.", count), { count });
  coach("hint", step().hint || (count ? usual : gettext("Some sentences have nothing to mark. Then just press Done.")));
  announce(`${textOf(step(), [0, step().tokens.length, ""])} ${byId("coach").textContent}`);
  screen.focus();
}

/** @param {boolean} [revealed] */
function draw(revealed = false) {
  /** @type {Mark[]} */
  const marks = found.map((span) => ({ span, by: "you", matched: true }));
  if (revealed) for (const span of missing()) marks.push({ span, by: "opponent", matched: false });
  screen.show({ ...step(), marks, phase: revealed ? "finished" : "playing" });
  byId("controls").hidden = revealed;
  byId("onward").hidden = !revealed;
  byId("done").classList.toggle("primary", !missing().length);
}

/**
 * @param {"hint" | "right" | "wrong"} mood
 * @param {string} text
 * @param {Span | null} [about]
 */
function coach(mood, text, about = null) {
  latestMessage += 1;
  const bubble = element("p", `bubble ${mood}`, text);
  bubble.dir = "auto";
  byId("coach").replaceChildren(bubble);
  screen.highlight(about);
  announce(text);
}

/** @param {Span} span */
async function mark(span) {
  if (missing().some((other) => keyOf(other) === keyOf(span))) {
    found.push(span);
    remember();
    draw();
    const count = missing().length;
    const more = fill(ngettext("Yes! There is %(count)s more.", "Yes! There are %(count)s more.", count), { count });
    return coach("right", count ? more : gettext("That is everything. Press Done."));
  }
  const [asked, query] = [++latestMessage, new URLSearchParams({ start: `${span[0]}`, end: `${span[1]}`, label: span[2] })];
  const [advice] = await Promise.all([getJson(`${byId("game").dataset.tutorial}${step().id}/?${query}`), reloadLabels()]);
  if (asked === latestMessage) coach("wrong", advice?.message || gettext("Not quite. Try again."), advice?.meant ?? null);
}

function done() {
  const [next, ...others] = missing();
  if (!next) return advance();
  if (!hinted) {
    hinted = true;
    const word = step().tokens[next[0]];
    return coach("hint", fill(gettext("Not yet. Look for a phrase that starts at “%(word)s”."), { word }), [next[0], next[0] + 1, ""]);
  }
  draw(true);
  const phrases = [next, ...others].map((span) => `“${describe(step(), span)}”`).join(", ");
  coach("hint", fill(gettext("Still to be marked: %(phrases)s."), { phrases }));
  byId("next-step").focus();
}

function advance() {
  [current, found] = [current + 1, []];
  remember();
  begin();
}

function end() {
  screen.clear();
  showScreen("ready");
  byId("ready-title").focus();
}

onLabelsLoaded((fresh) => {
  if (current >= steps.length || !screen.offerLabels(fresh)) return;
  for (const each of steps) each.gold = fresh.steps.find(({ id }) => id === each.id)?.gold ?? each.gold;
  found = step().gold.filter((span) => found.some((other) => sameBounds(other, span)));
  draw(!byId("onward").hidden);
  coach("hint", gettext("The labels have changed."));
});
byId("next-step").addEventListener("click", advance);
begin();
post(byId("game").dataset.tutorial ?? "", { begun: "" });
