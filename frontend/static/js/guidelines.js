/** Opens the guidelines dialog, and closes any dialog on a click outside it. */

import "./examples.js";
import { byId, dialog } from "./dom.js";

byId("show-guidelines").addEventListener("click", () => dialog("guidelines").showModal());
for (const each of document.querySelectorAll("dialog")) {
  each.addEventListener("click", ({ target, clientX: x, clientY: y }) => {
    const box = each.getBoundingClientRect();
    if (target === each && (x < box.left || x > box.right || y < box.top || y > box.bottom)) each.close();
  });
}
