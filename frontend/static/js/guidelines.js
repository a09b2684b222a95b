/** Opens the guidelines and the labels' definitions, and closes any dialog on a click outside it. */

import "./examples.js";
import { byId, dialog } from "./dom.js";
import { reloadLabels } from "./label-guide.js";

for (const name of ["guidelines", "definitions"]) {
  byId(`show-${name}`).addEventListener("click", () => {
    dialog(name).showModal();
    reloadLabels();
  });
}
document.addEventListener("keydown", ({ key }) => {
  const button = byId("show-definitions");
  if (key === "?" && !button.hidden && !document.querySelector("dialog[open]")) button.click();
});
for (const each of document.querySelectorAll("dialog")) {
  each.addEventListener("click", ({ target, clientX: x, clientY: y }) => {
    const box = each.getBoundingClientRect();
    if (target === each && (x < box.left || x > box.right || y < box.top || y > box.bottom)) each.close();
  });
}
