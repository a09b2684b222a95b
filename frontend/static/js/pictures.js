/** Draws read-only boards in the console: an upload's preview, or one sentence's gold and silver. */

import { Board } from "./board.js";
import { element } from "./dom.js";

/** @type {{title?: string, tokens: string[], spans: import("./spans.js").Span[]}[]} */
const pictures = JSON.parse(document.getElementById("pictures")?.textContent ?? "[]");
const labels = [...new Set(pictures.flatMap(({ spans }) => spans.map((span) => span[2])))].filter(Boolean);

for (const { title, tokens, spans } of pictures) {
  const root = element("div", "example");
  document.getElementById("boards")?.append(element("div", "", title ? element("h2", "", title) : "", root));
  new Board(root, tokens, { labels }).showMarks(spans.map((span) => ({ span, by: "you", matched: false })));
}
