import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capital, count, duration, percent, plural, sum } from "../lib/format.js";
import { go, link, linkWith } from "../lib/route.js";
import { chart } from "../ui/chart.js";
import { button, named, segments, select } from "../ui/controls.js";
import { periods } from "../ui/period.js";
import { bars, heatmap, lines } from "../ui/plots.js";
import { card, empty, heading, noTraffic } from "../ui/states.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Charts, Choices, Line, Visit } from "../lib/types.js" */
/** @import { Plot } from "../ui/chart.js" */
/** @import { Series } from "../ui/plots.js" */

/** @param {Visit} visit */
export async function chartsPage({ query, signal, refresh }) {
  const last = query.get("last") ?? "24h";
  const config = query.get("config") ?? "";
  /** @type {[Charts, Choices]} */
  const [data, { configs }] = await Promise.all([get("charts", { last, config }, signal), get("choices", {}, signal)]);
  const title = heading("Charts", "Point at a chart, or focus it and use the arrow keys. Click or press Enter for the traces.",
    select([["", "All configs"], ...named(configs)], config, { id: "config", "aria-label": "Config", onchange: ({ target }) => go(linkWith({ config: target.value })) }),
    segments("last", "Period", periods.map((period) => [period.last, period.short]), last, (value) => go(linkWith({ last: value }))),
    button("Refresh", refresh, { id: "refresh" }));
  if (data.statuses.some(({ total }) => total > 0)) return h("div", {}, title, h("div", { class: "stack" }, figures(data), panels(data, query)));
  return h("div", {}, title, configs?.length ? empty("No traffic in this period", "Choose a longer one, or another config.") : noTraffic());
}

/** @param {Charts} data */
function figures({ statuses, latency, rail_time }) {
  const requests = sum(statuses.map(({ total }) => total));
  /** @type {(all: Line<number>[], name: string) => number} */
  const totalOf = (all, name) => all.find((line) => line.name === name)?.total ?? 0;
  /** @param {string} status */
  const share = (status) => [percent(totalOf(statuses, status) / requests), plural(totalOf(statuses, status), "request")];
  /** @param {Line<number>[]} times */
  const typical = (times) => [duration(totalOf(times, "p50")), `p99 ${duration(totalOf(times, "p99"))}`];
  const all = {
    Requests: [count(requests)], Blocked: share("blocked"), Modified: share("modified"), Errors: share("error"),
    "Request, p50": typical(latency), "In rails, p50": typical(rail_time),
  };
  return h("dl", { class: "card figures" }, Object.entries(all).map(([name, [value, note]]) =>
    h("div", {}, h("dt", {}, name), h("dd", {}, value, h("small", {}, note)))));
}

/**
 * @param {Charts} data
 * @param {URLSearchParams} query
 */
function panels(data, query) {
  const timeline = { starts: data.starts.map((start) => new Date(start)), step: data.step_ns / 1e6 };
  /** @type {(title: string, aside: Child, plot: Plot, filter?: Record<string, string>) => HTMLElement} */
  const panel = (title, aside, plot, filter) => card(title, aside, chart(title, timeline, plot, (from, to) =>
    go(link("traces", { from: from.toISOString(), to: to.toISOString(), config: query.get("config"), ...filter }))));
  /** @type {(title: string, percentiles: Line<number>[]) => HTMLElement} */
  const timePanel = (title, percentiles) => {
    const series = percentiles.map((line) => ({ ...line, tone: line.name }));
    return panel(title, legend(series, duration), lines(series));
  };
  /** @type {(title: string, why: string) => HTMLElement} */
  const lacking = (title, why) => card(title, "", h("p", { class: "nothing no-chart" }, why));

  const traffic = data.statuses.map((line) => ({ ...line, name: capital(line.name), tone: line.name }));
  const blocks = busiest(data.blocks);
  const scores = data.scores.find(({ name }) => name === (query.get("rail") ?? data.blocks.at(0)?.name)) ?? data.scores.at(0);
  const railPicker = scores && select(named(data.scores.map(({ name }) => name)), scores.name,
    { id: "rail", class: "small", "aria-label": "Rail", onchange: ({ target }) => go(linkWith({ rail: target.value })) });
  return [
    panel("Traffic", legend(traffic, count), bars(traffic)),
    h("div", { class: "pair wide" },
      blocks.length ? panel("Blocks by rail", legend(blocks, count), bars(blocks), { status: "blocked" }) : lacking("Blocks by rail", "Nothing was blocked."),
      scores ? panel("Scores", [h("span", { class: "ramp" }, "Few", h("i"), "Many"), railPicker], heatmap(scores)) : lacking("Scores", "No rail ran.")),
    h("div", { class: "pair wide" }, timePanel("Whole requests", data.latency), timePanel("Time in rails", data.rail_time)),
  ];
}

/**
 * Gives the first few rails a colour each, and adds up the rest.
 * @param {Line<number>[]} rails
 * @returns {Series[]}
 */
function busiest(rails) {
  const colours = 5;
  const series = rails.slice(0, colours).map((line, i) => ({ ...line, tone: `series-${i}` }));
  const rest = rails.slice(colours);
  if (rest.length === 0) return series;
  const values = rest[0].values.map((_, step) => sum(rest.map((line) => line.values[step])));
  return [...series, { name: `${rest.length} more`, tone: "neutral", total: sum(values), values }];
}

/**
 * @param {Series[]} series
 * @param {(total: number) => string} format
 */
function legend(series, format) {
  return series.map(({ name, tone, total }) => h("span", { class: "key", "data-tone": tone }, name, " ", h("b", {}, format(total))));
}
