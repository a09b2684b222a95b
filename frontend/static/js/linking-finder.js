/** The dialog that lists every earlier phrase: those of this passage, and then the server's from earlier ones. */

import { byId, dialog, element } from "./dom.js";
import { getJson } from "./requests.js";
import { gettext } from "./strings.js";

/** @import { Chains, Earlier, Mention } from "./linking-chains.js" */

const CONTEXT_TOKENS = 4;
const TYPING_MS = 200;

/**
 * @param {Chains} chains
 * @param {Mention} mention
 * @param {(id: string) => void} choose
 */
export function openFinder(chains, mention, choose) {
  const [finder, query, status] = [dialog("finder"), /** @type {HTMLInputElement} */ (byId("finder-query")), byId("finder-status")];
  const { passage } = chains;

  /** @param {{id: string, words: string, around: string[]}} found */
  function row({ id, words, around }) {
    const button = element("button", "", around[0], element("mark", "", words), around[1]);
    button.dir = "auto";
    button.addEventListener("click", () => {
      finder.close();
      choose(id);
    });
    return element("li", "", button);
  }

  async function search() {
    const wanted = query.value.trim();
    const here = chains.candidatesFor(mention).filter(({ words }) => words.toLowerCase().includes(wanted.toLowerCase()));
    const rows = here.reverse().map(({ id, start, end, words }) => {
      const [left, right] = [passage.tokens.slice(Math.max(start - CONTEXT_TOKENS, 0), start), passage.tokens.slice(end, end + CONTEXT_TOKENS)];
      return row({ id, words, around: [`${left.join(" ")} `, ` ${right.join(" ")}`] });
    });
    const address = new URL(passage.search, location.href);
    address.searchParams.set("q", wanted);
    /** @type {{found: (Earlier & {id: string, around: string[]})[]} | null} */
    const before = passage.search ? await getJson(address.href) : { found: [] };
    if (query.value.trim() !== wanted) return;
    for (const found of before?.found ?? []) passage.earlier[found.id] ??= found;
    const all = [...rows, ...(before?.found ?? []).map(row)];
    byId("finder-results").replaceChildren(...all);
    status.textContent = !before ? gettext("The earlier passages could not be searched.") : all.length ? "" : gettext("No earlier phrase has those words.");
  }

  let timer = 0;
  query.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(search, TYPING_MS);
  };
  query.onkeydown = async (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    clearTimeout(timer);
    await search();
    if (finder.open) byId("finder-results").querySelector("button")?.click();
  };
  query.value = status.textContent = "";
  byId("finder-results").replaceChildren();
  finder.showModal();
  search();
}
