// The frame that every chart shares: axes, and a cursor that the pointer or the arrow keys move.

import { fill, h, styled, svg } from "../lib/dom.js";
import { clock, day, stretch } from "../lib/format.js";

/** @import { Child } from "../lib/dom.js" */
/** @typedef {{ starts: Date[], step: number }} Timeline The step is in milliseconds. */
/** @typedef {{ x: (step: number) => number, y: (value: number) => number, band: number }} Scale x is a step's left edge. */
/** @typedef {{ name: string, value: string, tone?: string }} Reading */
/**
 * @typedef {object} Plot
 * @property {number[]} ticks Of the vertical axis, from zero to its top.
 * @property {(value: number) => string} format
 * @property {(scale: Scale) => Child} draw
 * @property {(step: number) => Reading[]} read
 */

const height = 200;
const margin = { top: 10, right: 6, bottom: 24, left: 52 };

/**
 * @param {string} label
 * @param {Timeline} timeline
 * @param {Plot} plot
 * @param {(from: Date, to: Date) => void} open Called when a step is clicked or entered.
 */
export function chart(label, timeline, plot, open) {
  const last = timeline.starts.length - 1;
  const picture = svg("svg", { height, "aria-hidden": "true" });
  const cursor = h("div", { class: "cursor" });
  const readout = h("div", { class: "readout" });
  const element = h("div", { class: "chart", tabindex: 0, role: "slider", "aria-label": label, "aria-valuemin": 0, "aria-valuemax": last },
    cursor, picture, readout);
  let scale = scaleFor(0, timeline, plot);
  let at = last;
  /** @returns {[Date, Date]} */
  const bounds = () => [timeline.starts[at], new Date(timeline.starts[at].getTime() + timeline.step)];

  /** @param {number} step */
  function point(step) {
    at = Math.max(0, Math.min(last, step));
    const when = stretch(...bounds());
    const readings = plot.read(at);
    fill(readout, h("strong", {}, when), readings.map(({ name, value, tone }) =>
      h("div", {}, h("span", { class: tone && "key", "data-tone": tone }, name), h("b", {}, value))));
    element.ariaValueNow = String(at);
    element.ariaValueText = `${when}: ${readings.map(({ name, value }) => `${name} ${value}`).join(", ")}`;
    const left = scale.x(at);
    const beside = at > last / 2 ? left - readout.offsetWidth - 8 : left + scale.band + 8;
    styled(cursor, { left: `${left}px`, width: `${scale.band}px`, top: `${margin.top}px`, bottom: `${margin.bottom}px` });
    styled(readout, { left: `${Math.max(0, Math.min(beside, element.clientWidth - readout.offsetWidth))}px` });
  }

  /** @param {PointerEvent} event */
  const follow = (event) => point(Math.floor((event.clientX - element.getBoundingClientRect().left - margin.left) / scale.band));
  let touched = false;
  element.addEventListener("pointermove", follow);
  element.addEventListener("pointerdown", (event) => {
    touched = event.pointerType === "touch";
    follow(event);
  });
  element.addEventListener("click", () => touched || open(...bounds())); // a finger cannot hover, so a tap only reads
  element.addEventListener("keydown", (event) => {
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, PageDown: at - 10, PageUp: at + 10, Home: 0, End: last }[event.key];
    if (event.key === "Enter") open(...bounds());
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    point(to);
  });

  // Drawn at its real size, so that text and lines stay crisp at any width.
  const resized = new ResizeObserver(() => {
    if (!element.isConnected) return resized.disconnect();
    scale = scaleFor(element.clientWidth, timeline, plot);
    fill(picture, valueAxis(scale, plot, last + 1), timeAxis(scale, timeline), plot.draw(scale));
    point(at);
  });
  resized.observe(element);
  return element;
}

/**
 * @param {number} width
 * @param {Timeline} timeline
 * @param {Plot} plot
 * @returns {Scale}
 */
function scaleFor(width, { starts }, { ticks }) {
  const band = Math.max(1, width - margin.left - margin.right) / starts.length;
  const floor = height - margin.bottom;
  return { band, x: (step) => margin.left + step * band, y: (value) => floor - (value / Math.max(...ticks)) * (floor - margin.top) };
}

/**
 * @param {Scale} scale
 * @param {Plot} plot
 * @param {number} steps
 */
function valueAxis({ x, y }, { ticks, format }, steps) {
  return ticks.map((tick) => [
    svg("path", { class: "grid", d: `M${x(0)} ${Math.round(y(tick)) + 0.5}H${x(steps)}` }),
    svg("text", { x: x(0) - 8, y: y(tick) + 4, "text-anchor": "end" }, format(tick)),
  ]);
}

const minute = 60e3;
const wholeDay = 1440 * minute;
const tickGaps = [1, 5, 10, 15, 30, 60, 120, 180, 360, 720].map((n) => n * minute).concat([1, 2, 7, 14, 28, 91, 364].map((n) => n * wholeDay));

/**
 * Labels round times of the reader's own zone.
 * @param {Scale} scale
 * @param {Timeline} timeline
 */
function timeAxis({ x, band }, { starts, step }) {
  const room = 64;
  const gap = tickGaps.find((length) => (length / step) * band >= room) ?? (room / band) * step;
  const from = starts[0].getTime();
  const zone = starts[0].getTimezoneOffset() * minute;
  const labels = [];
  for (let time = Math.ceil((from - zone) / gap) * gap + zone; x((time - from) / step) < x(starts.length) - room / 4; time += gap) {
    const date = new Date(time);
    const midnight = (time - zone) % wholeDay === 0;
    // Noon names the day rightly on both sides of a change of the clocks.
    const label = midnight ? day(new Date(time + wholeDay / 2)) : clock(date);
    labels.push(svg("text", { x: x((time - from) / step), y: height - 6, "text-anchor": "middle" }, label));
  }
  return labels;
}
