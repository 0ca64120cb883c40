// What the rails decided, for a trace and for a run alike.

import { h, styled } from "../lib/dom.js";
import { capital, duration, plural, words } from "../lib/format.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Rail, Step, Trace } from "../lib/types.js" */

/** What each action is called once taken, and the status whose colour it shares. */
const actions = new Map([
  ["block", ["Blocked", "blocked"]], ["drop", ["Dropped", "blocked"]], ["leave_out", ["Left out", "blocked"]],
  ["mask", ["Masked", "modified"]], ["redact", ["Redacted", "modified"]], ["rewrite", ["Rewritten", "modified"]],
  ["answer", ["Answered", "modified"]], ["retry", ["Retried", "modified"]], ["flag", ["Flagged", "flagged"]],
]);

/** @param {string | undefined} action */
export const toneOf = (action) => actions.get(action ?? "")?.[1] ?? "flagged";

/**
 * @param {string} tone
 * @param {string} [label]
 */
export function badge(tone, label = capital(tone)) {
  return h("span", { class: "badge", "data-tone": tone }, label);
}

/** @param {Step} step */
function verdictOf({ kind, error, action, hit }) {
  if (error) return { tone: "error", label: "Failed" };
  if (kind !== "rail") return { tone: "neutral", label: kind === "model" ? "Answered" : "Done" };
  if (action) return { tone: toneOf(action), label: actions.get(action)?.[0] ?? words(action) };
  return hit ? { tone: "flagged", label: "Hit" } : { tone: "passed", label: "Passed" };
}

/**
 * The outcome in a sentence, with the deciding rail's reason.
 * @param {Trace} trace
 * @param {Child} [aside]
 */
export function banner(trace, aside) {
  const steps = (trace.steps ?? []).filter(({ kind }) => kind === "rail");
  const own = steps.filter(({ name }) => name === trace.rail);
  const decider = own.findLast((step) => toneOf(step.action) === trace.status) ?? own.findLast((step) => step.error || step.hit);
  const rail = trace.rail && h("code", {}, trace.rail);
  const where = decider?.stage && ` at the ${decider.stage.replace("_", " ")} stage`;
  const hits = steps.filter(({ hit }) => hit).length;
  const failed = steps.filter(({ error }) => error).length;
  const quiet = steps.length ? `${plural(steps.length, "rail")} found nothing.` : "No rail read this text.";

  /** @type {Child} */
  let title = [trace.shadow ? `Would have been ${trace.status}` : capital(trace.status), rail && [" by ", rail, where]];
  let reason = decider?.reason;
  let tone = trace.status;
  if (trace.status === "error") {
    title = rail ? ["The rail ", rail, " failed", where] : "The request failed";
    reason = trace.error ?? decider?.error;
  } else if (trace.status === "passed") {
    title = "Passed";
    // Green is kept for a text that was read, and found clean.
    if (failed) tone = "error";
    else if (hits) tone = "flagged";
    else if (steps.length === 0) tone = "neutral";
    reason = [hits && `${plural(hits, "rail")} hit, and changed nothing.`, failed && `${plural(failed, "rail")} failed, and let it through.`]
      .filter(Boolean).join(" ") || quiet;
  }
  return h("div", { class: "banner", "data-tone": tone },
    h("div", {}, h("h2", {}, title), reason && h("p", {}, capital(reason)),
      trace.shadow && h("p", {}, "Shadow mode: the traffic went through untouched.")),
    h("div", { class: "aside" }, aside));
}

/**
 * Each step with its verdict, score and time, and optionally its place in a waterfall.
 * @param {Trace} trace
 * @param {{ skipped?: Rail[], waterfall?: boolean }} options
 */
export function stepTable(trace, { skipped = [], waterfall = false }) {
  const steps = (trace.steps ?? []).toSorted((a, b) => a.offset_ns - b.offset_ns);
  const span = Math.max(1, trace.duration_ns, ...steps.map((step) => step.offset_ns + step.duration_ns));
  /** @type {(name: string, ...children: Child[]) => HTMLElement} */
  const cell = (name, ...children) => h("div", { class: name, role: "cell" }, children);
  /** @type {(name: string, ...children: Child[]) => HTMLElement} */
  const head = (name, ...children) => h("div", { class: name, role: "columnheader" }, children);

  const rows = steps.map((step) => {
    const { tone, label } = verdictOf(step);
    const bar = styled(h("i", { title: `From ${duration(step.offset_ns)}, for ${duration(step.duration_ns)}` }), {
      "--from": `${(100 * step.offset_ns) / span}%`, width: `${(100 * step.duration_ns) / span}%`,
    });
    const detail = detailOf(step);
    return h("div", { class: "step", role: "row", "data-tone": tone },
      cell("name", h("code", {}, step.name), h("small", {}, step.stage?.replace("_", " ") ?? [step.kind, step.model && ` · ${step.model}`])),
      cell("verdict", badge(tone, label)),
      cell("score", step.kind === "rail" && !step.error && meter(step.score)),
      cell("time", duration(step.duration_ns)),
      waterfall && cell("track", bar),
      detail.length > 0 && cell("detail", detail));
  });
  return h("div", { class: waterfall ? "steps waterfall" : "steps", role: "table", "aria-label": "Steps" },
    h("div", { class: "step head", role: "row" },
      head("name", "Step"), head("verdict", "Verdict"), head("score", "Score"), head("time", "Time"),
      waterfall && head("track", [0, span / 2, span].map((at) => h("span", {}, duration(at))))),
    rows,
    skipped.map((rail) => h("div", { class: "step skipped", role: "row" },
      cell("name", h("code", {}, rail.name), h("small", {}, rail.stage.replace("_", " "))), cell("verdict", badge("neutral", "Not run")))));
}

/** @param {number} score */
function meter(score) {
  return [h("span", { class: "meter" }, styled(h("i"), { width: `${100 * score}%` })), score.toFixed(2)];
}

/** @param {Step} step */
function detailOf({ label, error, reason, hit, usage, runs = 0, cached = 0, async, attributes }) {
  const notes = [
    hit && label && !reason?.includes(label) && h("code", {}, label),
    error ?? (hit && reason),
    usage && `${plural(usage.input_tokens, "token")} in, ${usage.output_tokens} out`,
    (runs > 1 || cached > 0) && `${plural(runs + cached, "text")}${cached ? `, ${cached} cached` : ""}`,
    async && "Ran after the answer had gone",
    attributes && JSON.stringify(attributes),
  ];
  return notes.filter(Boolean).map((note) => h("span", {}, note));
}
