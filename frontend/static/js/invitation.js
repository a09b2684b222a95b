/** Lets a player share or copy the link to this room. */

import { announce, byId } from "./dom.js";
import { gettext } from "./strings.js";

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
