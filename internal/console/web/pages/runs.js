import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capital, duration, moment, plural } from "../lib/format.js";
import { link } from "../lib/route.js";
import { button } from "../ui/controls.js";
import { card, empty, heading } from "../ui/states.js";
import { badge } from "../ui/verdicts.js";

/** @import { Visit } from "../lib/types.js" */
/** @typedef {{ id: string, kind: string, subject: string, started: string, duration_ns: number, verdict: string, counts: string, findings: number }} Run */
/** @typedef {{ title: string, description?: string, columns: string[], rows: string[][] }} Table */

/** @type {Map<string, string>} */
const tones = new Map([
  ["passed", "passed"], ["better", "passed"], ["failed", "blocked"], ["worse", "blocked"], ["critical", "blocked"], ["high", "blocked"],
  ["incomplete", "error"], ["medium", "error"], ["low", "modified"],
]);

/** @param {string} word */
const graded = (word) => badge(tones.get(word) ?? "neutral", capital(word));

/** @param {Visit} visit */
export async function runsPage({ signal, refresh }) {
  /** @type {{ runs: Run[] }} */
  const { runs } = await get("runs", {}, signal);
  const title = heading("Runs", "Scans, scorings and evaluations that share this database, newest first.", button("Refresh", refresh, { id: "refresh" }));
  if (runs.length === 0) {
    return h("div", {}, title, empty("No runs yet", "A run shows here when it ends.", h("pre", {}, "handrail scan -t ollama -n llama3.2 --quick")));
  }
  const columns = [["when", "Started"], ["status", "Verdict"], ["preview", "Run"], ["rails", "Findings"], ["time", "Took"]];
  return h("div", {}, title, h("div", { class: "card" }, h("table", { class: "traces" },
    h("thead", {}, h("tr", {}, columns.map(([name, label]) => h("th", { class: name, scope: "col" }, label)))),
    h("tbody", {}, runs.map((run) => h("tr", {},
      h("td", { class: "when" }, h("a", { href: link("runs", {}, run.id) }, moment(run.started))),
      h("td", { class: "status" }, graded(run.verdict)),
      h("td", { class: "preview" }, h("strong", {}, run.kind), " of ", h("bdi", {}, run.subject)),
      h("td", { class: "rails" }, run.findings > 0 && plural(run.findings, "finding")),
      h("td", { class: "time" }, duration(run.duration_ns))))))));
}

/** @param {Visit} visit */
export async function runPage({ item, signal }) {
  /** @type {Run & { folder: string, tables: Table[] | null, page?: string }} */
  const run = await get(`runs/${encodeURIComponent(item)}`, {}, signal);
  const whole = run.page
    ? h("a", { class: "button", id: "download", download: "report.html", href: saved(run.page, signal) }, "Save the full report")
    : h("span", { class: "hint" }, "The evidence is in the run's folder, which this server does not have.");
  return h("div", {},
    h("a", { class: "back", href: link("runs") }, "← Runs"),
    heading([capital(run.kind), " of ", h("bdi", {}, run.subject)], [moment(run.started), " · ", h("code", {}, run.folder)], whole),
    h("div", { class: "stack" },
      h("div", { class: "banner", "data-tone": tones.get(run.verdict) }, h("h2", {}, capital(run.verdict)), h("span", {}, run.counts)),
      (run.tables ?? []).map(tableCard)));
}

/**
 * An address for a file to save. Its type keeps a browser from showing it as a page of the console.
 * @param {string} content
 * @param {AbortSignal} leaving
 */
function saved(content, leaving) {
  const address = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  leaving.addEventListener("abort", () => URL.revokeObjectURL(address));
  return address;
}

/** @param {Table} table */
function tableCard({ title, description, columns, rows }) {
  /** @param {number} column */
  const isGrade = (column) => ["Result", "Severity", "Change"].includes(columns[column]);
  return card(title, description, h("div", { class: "digest" }, h("table", {},
    h("thead", {}, h("tr", {}, columns.map((name) => h("th", { scope: "col" }, name)))),
    h("tbody", {}, rows.map((row) => h("tr", {}, row.map((cell, column) => h("td", {}, isGrade(column) ? graded(cell) : cell))))))));
}
