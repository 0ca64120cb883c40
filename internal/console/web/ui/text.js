// Users' and models' text, with what the rails found marked in it.

import { h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { toneOf } from "./verdicts.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Mark } from "../lib/types.js" */

/**
 * Marks spans, which count code points and may overlap. Each is labelled where it ends.
 * @param {string} text
 * @param {Mark[]} marks
 * @returns {Child[]}
 */
export function marked(text, marks) {
  const points = [...text];
  const waiting = marks.toSorted((a, b) => b.start - a.start);
  const cuts = [...new Set([0, points.length, ...marks.flatMap(({ start, end }) => [start, end])])].sort((a, b) => a - b);
  /** @type {Mark[]} */
  let open = [];
  return cuts.slice(1).map((end, i) => {
    const start = cuts[i];
    while (waiting.at(-1)?.start === start) open.push(...waiting.splice(-1));
    open = open.filter((mark) => mark.end > start);
    const piece = points.slice(start, end).join("");
    if (open.length === 0) return withPlaceholders(piece);
    const tones = open.map(({ action }) => toneOf(action));
    const tone = tones.includes("blocked") ? "blocked" : tones[0];
    const labels = new Set(open.filter((mark) => mark.end === end).map(({ label, rail }) => label || rail));
    const title = open.map(({ rail, action }) => (action ? `${rail}: ${action}` : rail)).join(", ");
    return h("mark", { "data-tone": tone, title }, h("span", {}, piece), [...labels].map((label) => h("small", {}, label)));
  });
}

/**
 * Sets apart what stands in for hidden values, such as <EMAIL_ADDRESS_7f3a>, or [US_SSN] in a trace.
 * @param {string} text
 */
export function withPlaceholders(text) {
  return text.split(/(<[A-Z][A-Z0-9_]{1,80}(?:_[0-9a-f]{4,32})?>|\[[A-Z][A-Z_]{3,80}\])/)
    .map((piece, i) => (i % 2 ? h("code", { class: "placeholder" }, piece) : piece));
}

/**
 * Underlines the masked values that are back in an answer.
 * @param {string} text
 * @param {string[]} values
 */
export function withRestored(text, values) {
  const literals = [...new Set(values)].filter(Boolean).sort((a, b) => b.length - a.length)
    .map((value) => value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  if (literals.length === 0) return withPlaceholders(text);
  return text.split(new RegExp(`(${literals.join("|")})`))
    .map((piece, i) => (i % 2 ? h("ins", { title: "Put back after the model answered" }, piece) : withPlaceholders(piece)));
}

/**
 * One message of a conversation.
 * @param {string} role Empty for a text that stands alone.
 * @param {Child[]} content
 */
export function said(role, ...content) {
  return h("div", { class: "said" }, role && h("span", { class: "role" }, words(role)), h("div", { class: "text", dir: "auto" }, content));
}

/** @param {string} why */
export const nothing = (why) => h("p", { class: "nothing" }, why);
