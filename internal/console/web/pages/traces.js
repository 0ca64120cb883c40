import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capital, count, duration, moment, plural } from "../lib/format.js";
import { go, link, linkWith } from "../lib/route.js";
import { button, field, form, named, select } from "../ui/controls.js";
import { periods, stretchOf } from "../ui/period.js";
import { empty, heading, noTraffic } from "../ui/states.js";
import { withPlaceholders } from "../ui/text.js";
import { badge } from "../ui/verdicts.js";

/** @import { Choices, Summary, Visit } from "../lib/types.js" */
/** @import { Option } from "../ui/controls.js" */

/** @param {Visit} visit */
export async function tracesPage({ query, signal, refresh }) {
  /** @type {[{ traces: Summary[], next?: string }, Choices]} */
  const [{ traces, next }, choices] = await Promise.all([get("traces", query, signal), get("choices", {}, signal)]);
  const title = heading("Traces", "Every request, newest first, with what the rails did about it.", button("Refresh", refresh, { id: "refresh" }));
  if (traces.length === 0 && query.size === 0) return h("div", {}, title, noTraffic());
  const list = traces.length
    ? h("div", { class: "card" }, table(traces, query))
    : empty("No trace matches", "Widen the period, or drop a filter.", h("a", { class: "button", href: link("traces") }, "Clear the filters"));
  return h("div", {}, title, filters(query, choices), list,
    h("nav", { class: "row paging", "aria-label": "Paging" },
      h("span", { class: "hint", role: "status" }, traces.length > 0 && `${plural(traces.length, "trace")}${next ? " on this page" : ""}`),
      query.has("before") && h("a", { class: "button newest", href: linkWith({ before: "" }) }, "Newest"),
      next && h("a", { class: "button older", href: linkWith({ before: next }) }, "Older")));
}

/**
 * @param {URLSearchParams} query
 * @param {Choices} choices
 */
function filters(query, choices) {
  /** @param {Record<string, string>} changes */
  const apply = (changes) => go(linkWith({ ...changes, before: "" }));
  /**
   * @param {string} name
   * @param {Option[]} options
   */
  const filter = (name, options) => (options.length > 0 || query.has(name)) && field(capital(name),
    select([["", "Any"], ...options], query.get(name) ?? "", { id: `filter-${name}`, onchange: ({ target }) => apply({ [name]: target.value }) }));

  const stretch = stretchOf(query);
  /** @type {Option[]} */
  const times = [["", "Any"], ...periods.map(({ last, name }) => /** @type {Option} */ ([last, `Last ${name}`]))];
  const period = select(times, stretch || (query.get("last") ?? ""), { id: "filter-period", onchange: () => apply({ last: period.value, from: "", to: "" }) });
  const id = h("input", { type: "search", id: "filter-id", value: query.get("id") ?? "", placeholder: "Starts with", class: "mono", spellcheck: "false" });
  return form(() => apply({ id: id.value.trim() }), { class: "filters", role: "search" },
    field("Period", period),
    filter("status", ["passed", "modified", "blocked", "error"].map((status) => [status, capital(status)])),
    filter("rail", named(choices.rails)), filter("config", named(choices.configs)),
    filter("model", named(choices.models)), filter("key", named(choices.keys)),
    field("Trace id", id));
}

/**
 * @param {Summary[]} traces
 * @param {URLSearchParams} query It goes with each link, so that a trace can lead back to this list.
 */
function table(traces, query) {
  const columns = [["when", "Time"], ["status", "Status"], ["preview", "Message"], ["rails", "Rails that hit"], ["where", "Config and model"], ["tokens", "Tokens"], ["time", "Took"]];
  return h("table", { class: "traces" },
    h("thead", {}, h("tr", {}, columns.map(([name, label]) => h("th", { class: name, scope: "col" }, label)))),
    h("tbody", {}, traces.map((trace) => h("tr", {},
      h("td", { class: "when" }, h("a", { href: link("traces", Object.fromEntries(query), trace.id) }, moment(trace.start))),
      h("td", { class: "status" }, badge(trace.status), trace.shadow && h("small", {}, " shadow")),
      h("td", { class: "preview" }, trace.preview ? h("bdi", {}, withPlaceholders(trace.preview)) : h("span", { class: "nothing" }, "No text kept")),
      h("td", { class: "rails" }, (trace.hits ?? (trace.rail ? [trace.rail] : [])).map((rail) => h("code", { class: rail === trace.rail && "decider" }, rail))),
      h("td", { class: "where" }, [trace.config_id, trace.model].filter(Boolean).join(" · ")),
      h("td", { class: "tokens" }, trace.tokens > 0 && count(trace.tokens)),
      h("td", { class: "time" }, duration(trace.duration_ns))))));
}
