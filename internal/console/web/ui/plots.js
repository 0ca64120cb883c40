// What goes inside a chart's frame.

import { svg } from "../lib/dom.js";
import { count, duration, percent, shortCount, sum } from "../lib/format.js";

/** @import { Line } from "../lib/types.js" */
/** @import { Plot } from "./chart.js" */
/** @typedef {Line<number> & { tone: string }} Series */

/**
 * Round whole numbers from zero to at least the given one.
 * @param {number} most
 */
function ticksTo(most) {
  const rough = Math.max(1, most / 4);
  const power = 10 ** Math.floor(Math.log10(rough));
  const gap = power * ([1, 2, 5].find((n) => n * power >= rough) ?? 10);
  return Array.from({ length: Math.max(1, Math.ceil(most / gap)) + 1 }, (_, i) => i * gap);
}

/**
 * Counts, stacked.
 * @param {Series[]} series
 * @returns {Plot}
 */
export function bars(series) {
  /** @type {(step: number, layers: number) => number} */
  const stacked = (step, layers) => sum(series.slice(0, layers).map(({ values }) => values[step]));
  return {
    ticks: ticksTo(Math.max(...series[0].values.map((_, step) => stacked(step, series.length)))),
    format: shortCount,
    read: (step) => series.map(({ name, tone, values }) => ({ name, tone, value: count(values[step]) })),
    draw: ({ x, y, band }) => series.map(({ tone, values }, layer) => {
      const gap = band > 3 ? Math.max(1, band / 5) : 0;
      const outlines = values.map((value, step) => {
        const base = stacked(step, layer);
        return value ? `M${x(step) + gap / 2} ${y(base)}V${y(base + value)}h${band - gap}V${y(base)}z` : "";
      });
      return svg("path", { class: "bars", "data-tone": tone, d: outlines.join("") });
    }),
  };
}

/**
 * Times. A line breaks where there were no requests.
 * @param {Series[]} series
 * @returns {Plot}
 */
export function lines(series) {
  return {
    ticks: ticksTo(Math.max(...series.flatMap(({ values }) => values))),
    format: duration,
    read: (step) => series.toReversed().map(({ name, tone, values }) => ({ name, tone, value: values[step] ? duration(values[step]) : "–" })),
    draw: ({ x, y }) => series.toReversed().map(({ tone, values }) => {
      const points = values.map((value, step) => value && `${values[step - 1] ? "L" : "M"}${x(step + 0.5)} ${y(value)}`);
      const alone = points.map((point, step) => (point && !values[step - 1] && !values[step + 1] ? `${point}h0` : ""));
      return [
        svg("path", { class: "line", "data-tone": tone, d: points.filter(Boolean).join("") }),
        svg("path", { class: "line dots", "data-tone": tone, d: alone.join("") }),
      ];
    }),
  };
}

/**
 * Scores from 0 to 1. The shade follows the count's logarithm, since the rare high scores are the
 * ones that matter.
 * @param {Line<number[]>} histograms
 * @returns {Plot}
 */
export function heatmap({ values, total }) {
  const most = Math.max(...values.flat());
  const bins = total.length;
  const quarter = bins / 4;
  return {
    ticks: [0, 0.25, 0.5, 0.75, 1],
    format: (score) => score.toFixed(2),
    read: (step) => [3, 2, 1, 0].map((i) => {
      const n = sum(values[step].slice(i * quarter, (i + 1) * quarter));
      return { name: `${(i / 4).toFixed(2)} to ${((i + 1) / 4).toFixed(2)}`, value: n ? `${count(n)} · ${percent(n / sum(values[step]))}` : "0" };
    }),
    draw: ({ x, y, band }) => values.map((counts, step) => counts.map((n, bin) => n > 0 && svg("rect", {
      class: "cell", x: x(step), y: y((bin + 1) / bins), width: band, height: y(0) - y(1 / bins),
      "fill-opacity": 0.18 + (0.82 * Math.log(n)) / Math.log(Math.max(most, 2)),
    }))),
  };
}
