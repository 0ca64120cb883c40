// Checks describe themselves in a little Markdown: paragraphs, lists, tables and `code`.

import { h } from "../lib/dom.js";

/** @param {string} text */
export function inline(text) {
  return text.split(/`([^`]+)`/).map((piece, i) => (i % 2 ? h("code", {}, piece) : piece));
}

/** @param {string} text */
export function prose(text) {
  return text.trim().split(/\n\s*\n/).map((block) => {
    if (block.startsWith("|")) return table(block);
    if (block.startsWith("- ")) return h("ul", {}, block.slice(2).split("\n- ").map((item) => h("li", {}, inline(item))));
    return /^(\t| {2})/.test(block) ? h("pre", {}, block) : h("p", {}, inline(block));
  });
}

/** @param {string} block */
function table(block) {
  const [head, , ...rows] = block.split("\n").map((line) => line.split("|").slice(1, -1).map((cell) => inline(cell.trim())));
  return h("table", {},
    h("thead", {}, h("tr", {}, head.map((cell) => h("th", {}, cell)))),
    h("tbody", {}, rows.map((row) => h("tr", {}, row.map((cell) => h("td", {}, cell))))));
}
