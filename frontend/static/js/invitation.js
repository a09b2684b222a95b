/** Lets a player share or copy the link to this room. */

import { announce, byId } from "./dom.js";
import { fill, gettext } from "./strings.js";

/** @param {string} [name] The friend, if the two have played here before. They need no link then. */
export function waitForFriend(name) {
  byId("first-meeting").hidden = name !== undefined;
  byId("next-meeting").hidden = name === undefined;
  byId("next-meeting").textContent = fill(gettext("The round starts when %(name)s presses Next Game."), { name: name || gettext("A player") });
}

export function offerInvitation() {
  const field = /** @type {HTMLInputElement} */ (byId("invitation-link"));
  field.value = location.href;
  field.addEventListener("focus", () => field.select());
  byId("share").addEventListener("click", async () => {
    if (navigator.share) return navigator.share({ url: field.value }).catch(() => {});
    field.select();
    // The Clipboard API needs HTTPS, which a server on the local network lacks.
    if (navigator.clipboard) await navigator.clipboard.writeText(field.value).catch(() => document.execCommand("copy"));
    else document.execCommand("copy");
    announce((byId("share").textContent = gettext("Copied")));
  });
}
