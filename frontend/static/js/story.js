/** In a story, the text so far. Its box has a fixed height, so the tiles do not move when the text arrives. */

import { byId } from "./dom.js";
import { getJson } from "./requests.js";
import { directionOf } from "./spans.js";
import { gettext } from "./strings.js";

/** @import { View } from "./seat.js" */

const [box, text, earlier] = [byId("story"), byId("story-text"), byId("story-earlier")];
let round = 0;
let sentences = 0; // How many the box holds.

/** @param {View} view */
export function showStory(view) {
  box.hidden = !view.story;
  if (!view.story || view.id === round) return;
  [round, sentences] = [view.id, 0];
  text.replaceChildren();
  text.dir = directionOf(view.tokens);
  earlier.hidden = byId("story-start").hidden = true;
  loadEarlier();
}

async function loadEarlier() {
  const asked = { round, sentences };
  const page = await getJson(`rounds/${round}/story/?skip=${sentences}`);
  if (asked.round !== round || asked.sentences !== sentences) return;
  const fromBottom = box.scrollHeight - box.scrollTop;
  earlier.hidden = Boolean(page) && !page.more; // After a failure, the button tries again.
  byId("story-start").hidden = !page || page.more;
  if (!page) return;
  text.prepend(sentences ? page.text : page.text.trimEnd());
  sentences += page.sentences;
  byId("story-start").textContent = sentences ? gettext("The beginning") : gettext("A new text begins with this sentence.");
  box.scrollTop = asked.sentences ? box.scrollHeight - fromBottom : box.scrollHeight;
}

earlier.addEventListener("click", loadEarlier);
