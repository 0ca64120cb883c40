import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, duration, moment, plural, words } from "../lib/format.js";
import { link } from "../lib/route.js";
import { copyButton } from "../ui/controls.js";
import { card, heading, notice } from "../ui/states.js";
import { nothing, said, withPlaceholders } from "../ui/text.js";
import { banner, stepTable } from "../ui/verdicts.js";

/** @import { Message, StoredTrace, Visit } from "../lib/types.js" */

const howKept = new Map([
  ["clean", "Personal data and secrets were removed before this text was stored."],
  ["full", "The text was stored as it came."],
  ["none", "This server stores no text."],
]);

/** @param {Visit} visit */
export async function tracePage({ item, query, signal }) {
  /** @type {StoredTrace} */
  const trace = await get(`traces/${encodeURIComponent(item)}`, {}, signal);
  const id = h("code", {}, trace.id);
  return h("div", {},
    h("a", { class: "back", href: link("traces", Object.fromEntries(query)) }, "← Traces"),
    heading(moment(trace.start), h("span", { class: "row" }, id, copyButton(id))),
    h("div", { class: "stack" },
      banner(trace),
      trace.unread && notice("modified", `No check could read: ${trace.unread.join(", ")}.`),
      facts(trace),
      card("Timing", "", trace.steps?.length ? stepTable(trace, { waterfall: true }) : h("div", { class: "body" }, nothing("No rail ran, and no model was asked."))),
      exchange(trace)));
}

/** @param {StoredTrace} trace */
function facts({ config_id, model, key, protocol, duration_ns, usage, retries }) {
  /** @type {(name: string, value?: string) => HTMLElement | undefined} */
  const alike = (name, value) => (value ? h("a", { href: link("traces", { [name]: value }) }, value) : undefined);
  const all = {
    Config: alike("config", config_id), Model: alike("model", model), Key: alike("key", key), Protocol: protocol, Took: duration(duration_ns),
    Tokens: usage.input_tokens + usage.output_tokens > 0 && `${count(usage.input_tokens)} in, ${count(usage.output_tokens)} out`,
    Retries: retries !== undefined && count(retries),
  };
  return h("dl", { class: "facts" }, Object.entries(all).map(([name, value]) => value && h("div", {}, h("dt", {}, name), h("dd", {}, value))));
}

/** @param {StoredTrace} trace */
function exchange({ content = "", omitted, received, forwarded, answered, returned }) {
  const note = h("p", { class: "hint" }, howKept.get(content), omitted !== undefined && ` Left out for size: ${plural(omitted, "earlier message")}.`);
  if (!received && !returned) return note;
  /** @type {(title: string, messages: Message[] | undefined, lack: string) => HTMLElement} */
  const side = (title, messages, lack) => card(title, "", h("div", { class: "body" }, messages?.map(message) ?? nothing(lack)));
  return [
    h("div", { class: "pair" }, side("The user sent", received, "Nothing."), side("The model saw", forwarded, "Nothing: it was never asked.")),
    h("div", { class: "pair" }, side("The model said", answered, "Nothing."), side("The user got", returned, "No answer.")),
    note,
  ];
}

/** @param {Message} message */
function message({ role, parts = [] }) {
  return said(role, parts.map(({ kind, name, text = "", cut }) => h("div", {},
    kind !== "text" && h("span", { class: "kind" }, words(kind), name && ` · ${name}`),
    withPlaceholders(text), cut && h("span", { class: "nothing" }, " … cut for size"))));
}
