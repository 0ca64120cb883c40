// The frames round content, and what stands in for content that is not there.

import { ApiError } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capital, messageOf } from "../lib/format.js";
import { link } from "../lib/route.js";
import { button } from "./controls.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * @param {Child} title
 * @param {Child} lede
 * @param {Child[]} tools
 */
export function heading(title, lede, ...tools) {
  return h("header", { class: "heading" }, h("div", {}, h("h1", {}, title), h("p", {}, lede)), h("div", { class: "row" }, tools));
}

/**
 * @param {string} title
 * @param {Child} aside
 * @param {Child[]} children
 */
export function card(title, aside, ...children) {
  return h("section", { class: "card" }, h("header", {}, h("h2", {}, title), h("div", { class: "aside" }, aside)), children);
}

/**
 * @param {string} title
 * @param {Child[]} advice A paragraph each.
 */
export function empty(title, ...advice) {
  return h("div", { class: "empty" }, h("h2", {}, title), advice.map((line) => line && h("div", {}, line)));
}

/**
 * @param {"error" | "modified"} tone
 * @param {Child} text
 */
export function notice(tone, text) {
  return h("p", { class: "notice", "data-tone": tone, role: tone === "error" ? "alert" : "status" }, text);
}

/**
 * Why an action failed, to be shown beside its form.
 * @param {unknown} error
 */
export function actionFailure(error) {
  const signedOut = error instanceof ApiError && error.needsKey;
  return notice("error", signedOut ? "The server no longer takes your admin key. Reload the page to sign in." : messageOf(error));
}

/**
 * Why a whole page cannot be shown.
 * @param {unknown} error
 * @param {() => void} retry
 */
export function failure(error, retry) {
  const again = button("Try again", retry, { id: "retry" });
  const cause = h("code", {}, messageOf(error));
  switch (error instanceof ApiError && error.code) {
    case "tracing_off":
      return empty("Tracing is off", "This server keeps no traces, so there is nothing to list or chart. The playground and the catalogue work without them.",
        ["To turn tracing on, start it without ", h("code", {}, "--no-traces"), "."]);
    case "store_down":
      return empty("The store is not answering", "Traces and charts will be back when the database is.", cause, again);
    case "unreachable":
      return empty("Handrail is not answering", "The server may be restarting, or the network may be down.", again);
    case "trace_unknown":
      return empty("There is no such trace", "It may have passed the retention limit. A new one takes a moment to be written.",
        h("div", { class: "row" }, again, h("a", { class: "button", href: link("traces") }, "All traces")));
    default:
      return empty("This page could not be shown", capital(messageOf(error)), again);
  }
}

/** What to do when the store holds no traffic at all. */
export function noTraffic() {
  const base = new URL("v1", location.href).href;
  return empty("No traffic yet", "Point an application at this gateway, and each of its requests will show here. Runs in the playground are not recorded.",
    h("pre", {}, `export OPENAI_BASE_URL=${base}`));
}
