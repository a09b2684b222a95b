/** The dialogs that let a player read a sentence's context, report it or skip it. */

import { byId, dialog, element, toast } from "./dom.js";
import { getJson, post } from "./requests.js";
import { isMine } from "./spans.js";
import { fill, gettext, ngettext } from "./strings.js";

/** @import { View } from "./seat.js" */

/**
 * @param {() => View | null} current
 * @param {() => void} skip
 */
export function offerSentenceTools(current, skip) {
  byId("show-neighbours").addEventListener("click", async () => {
    const passage = byId("passage");
    passage.replaceChildren("…");
    passage.dir = byId("board").dir;
    dialog("neighbours").showModal();
    const text = await getJson(`rounds/${current()?.id}/neighbours/`);
    if (text) passage.replaceChildren(text.before, element("mark", "", text.sentence), text.after);
    else passage.replaceChildren(gettext("The text could not be loaded."));
  });

  const form = /** @type {HTMLFormElement} */ (byId("skip-form"));
  byId("show-skip").addEventListener("click", () => {
    const view = current();
    const cost = view ? view.marks.filter(isMine).length + view.you.withdrawn : 0;
    const warning = ngettext("The mark that you made will cost 1 point.", "The marks that you made will cost %(cost)s points.", cost);
    byId("skip-cost").textContent = cost ? fill(warning, { cost }) : gettext("Skipping is free until you have made a mark.");
    form.reset();
    dialog("skipping").showModal();
  });
  form.addEventListener("submit", async (event) => {
    const [reason, id] = [String(new FormData(form).get("reason")), current()?.id];
    if (/** @type {HTMLButtonElement} */ (event.submitter).value !== "skip" || current()?.phase !== "playing") return;
    skip();
    if (!reason) return;
    const sent = (await post(`rounds/${id}/flag/`, { reason })) !== null;
    toast(sent ? gettext("Reported. Thank you!") : gettext("Your report could not be sent."));
  });
}
