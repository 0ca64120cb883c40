// The result of a run in the playground, or of a quick test.

import { h } from "../lib/dom.js";
import { duration } from "../lib/format.js";
import { card } from "./states.js";
import { marked, nothing, said, withPlaceholders, withRestored } from "./text.js";
import { banner, stepTable } from "./verdicts.js";

/** @import { Outcome } from "../lib/types.js" */

/**
 * @param {Outcome} outcome
 * @param {boolean} withModel Whether a model was there to be asked.
 */
export function outcomeView(outcome, withModel) {
  const { trace, texts, skipped } = outcome;
  const written = texts.map(({ role, text, marks = [] }) =>
    said(texts.length > 1 ? role : "", marked(text, marks)));
  return h("div", { class: "stack outcome" },
    banner(trace, duration(trace.duration_ns)),
    card("What the rails read", "", h("div", { class: "body", id: "written" }, written)),
    withModel ? bothSides(outcome) : trace.status !== "passed" && card("What they left", "", result(outcome)),
    (trace.steps || skipped) && h("div", { class: "card" }, stepTable(trace, { skipped })));
}

/** @param {Outcome} outcome */
function bothSides(outcome) {
  const saw = outcome.forwarded?.map(({ role, text }, _, all) => said(all.length > 1 ? role : "", withPlaceholders(text)));
  return h("div", { class: "pair" },
    card("The model saw", "", h("div", { class: "body", id: "saw" }, saw ?? nothing("Nothing: it was never asked."))),
    card("The user got", "", result(outcome)));
}

/** @param {Outcome} outcome */
function result({ texts, result, failure }) {
  const masked = texts.flatMap(({ text, marks = [] }) => {
    const points = [...text];
    return marks.filter(({ action }) => action === "mask").map(({ start, end }) => points.slice(start, end).join(""));
  });
  return h("div", { class: "body", id: "got" }, failure ? nothing(`An error: ${failure}`) : said("", withRestored(result, masked)));
}
