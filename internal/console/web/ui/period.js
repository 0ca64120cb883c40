import { stretch } from "../lib/format.js";

/** The periods on offer. "last" is as the server reads it. */
export const periods = [
  { last: "1h", short: "1h", name: "hour" },
  { last: "6h", short: "6h", name: "6 hours" },
  { last: "24h", short: "24h", name: "24 hours" },
  { last: "168h", short: "7d", name: "7 days" },
  { last: "720h", short: "30d", name: "30 days" },
];

/**
 * Describes the fixed period that an address names, if it names one.
 * @param {URLSearchParams} query
 */
export function stretchOf(query) {
  const from = query.get("from");
  return from ? stretch(new Date(from), new Date(query.get("to") ?? Date.now())) : "";
}
