// Numbers, times and names as people read them.

const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const short = new Intl.NumberFormat("en", { notation: "compact" });

/** @param {number} ns */
export function duration(ns) {
  if (ns === 0) return "0";
  if (ns < 999.5e3) return `${threeDigits.format(Math.max(1, Math.round(ns / 1e3)))} µs`;
  if (ns < 999.5e6) return `${threeDigits.format(ns / 1e6)} ms`;
  return `${threeDigits.format(ns / 1e9)} s`;
}

/** @param {number} n */
export const count = (n) => n.toLocaleString("en");

/** @param {number} n */
export const shortCount = (n) => short.format(n);

/**
 * @param {number} n
 * @param {string} noun
 */
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} share */
export const percent = (share) => (share > 0 && share < 0.0005 ? "<0.1%" : `${(share * 100).toFixed(1)}%`);

/** @param {Date} date */
export const day = (date) => date.toLocaleDateString(undefined, { month: "short", day: "numeric" });

/** @param {Date} date */
export const clock = (date) => date.toLocaleTimeString(undefined, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });

/** @param {string} time RFC 3339. */
export function moment(time) {
  const date = new Date(time);
  return `${day(date)}, ${date.toLocaleTimeString(undefined, { timeStyle: "medium", hourCycle: "h23" })}`;
}

/**
 * @param {Date} from
 * @param {Date} to
 */
export function stretch(from, to) {
  return `${day(from)}, ${clock(from)} – ${day(from) === day(to) ? "" : `${day(to)}, `}${clock(to)}`;
}

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} name Such as "tool_call". */
export const words = (name) => capital(name.replaceAll("_", " "));

/** @param {number[]} numbers */
export const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
