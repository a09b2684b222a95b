/** An upload's first sentences, as players will see them, with the spans that came with them. */

import { Board } from "./board.js";
import { element } from "./dom.js";

/** @type {{tokens: string[], spans: import("./spans.js").Span[]}[]} */
const sentences = JSON.parse(document.getElementById("sentences")?.textContent ?? "[]");
const labels = [...new Set(sentences.flatMap(({ spans }) => spans.map((span) => span[2])))].filter(Boolean);

for (const { tokens, spans } of sentences) {
  const root = element("div", "example");
  document.getElementById("boards")?.append(root);
  new Board(root, tokens, { labels }).showMarks(spans.map((span) => ({ span, by: "you", matched: false })));
}
