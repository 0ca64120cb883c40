// Native controls with their labels.

import { h, newId } from "../lib/dom.js";

/** @import { Attributes, Child } from "../lib/dom.js" */
/** @typedef {[value: string, label: string]} Option */

/**
 * @param {Child} label
 * @param {() => unknown} onclick
 * @param {Attributes} [attributes]
 */
export function button(label, onclick, attributes = {}) {
  return h("button", { type: "button", onclick, ...attributes }, label);
}

/**
 * @param {Child} label
 * @param {HTMLElement} control
 * @param {Child} [hint]
 */
export function field(label, control, hint) {
  control.id ||= newId();
  const note = hint && h("p", { class: "hint", id: `${control.id}-hint` }, hint);
  if (note) control.setAttribute("aria-describedby", note.id);
  const caption = h("label", { for: control.id }, label);
  return control.matches("[type=checkbox]")
    ? h("div", { class: "field tick" }, control, caption, note)
    : h("div", { class: "field" }, caption, control, note);
}

/**
 * @param {Option[]} options
 * @param {string} value It is offered even if it is not among the options, as when a link names it.
 * @param {Attributes} [attributes]
 */
export function select(options, value, attributes = {}) {
  const all = options.some(([known]) => known === value) ? options : [...options, [value, value]];
  return h("select", attributes, all.map(([option, label]) => h("option", { value: option, selected: option === value }, label)));
}

/**
 * @param {string[] | null} names
 * @returns {Option[]}
 */
export const named = (names) => (names ?? []).map((name) => [name, name]);

/**
 * A box that grows with its text.
 * @param {string} value
 * @param {Attributes} [attributes]
 */
export function textBox(value, attributes = {}) {
  return h("textarea", { rows: 1, spellcheck: "false", ...attributes }, value);
}

/**
 * Radio buttons in a row.
 * @param {string} name Also the start of each one's id.
 * @param {string} label
 * @param {Option[]} options
 * @param {string} value
 * @param {(value: string) => void} choose
 */
export function segments(name, label, options, value, choose) {
  return h("div", { class: "segments", role: "radiogroup", "aria-label": label },
    options.map(([option, caption]) => h("label", {},
      h("input", { type: "radio", name, id: `${name}-${option}`, checked: option === value, onchange: () => choose(option) }),
      h("span", {}, caption))));
}

/**
 * A form that Ctrl+Enter or ⌘+Enter submits too, since Enter alone starts a line in a text box.
 * @param {() => unknown} submit
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function form(submit, attributes, ...children) {
  const element = h("form", attributes, children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    element.requestSubmit();
  });
  return element;
}

/**
 * Copies an element's text. A page served without TLS has no clipboard, so there it selects it.
 * @param {HTMLElement} source
 */
export function copyButton(source) {
  const control = button("Copy", async () => {
    try {
      await navigator.clipboard.writeText(source.textContent ?? "");
      control.textContent = "Copied";
    } catch {
      getSelection()?.selectAllChildren(source);
      control.textContent = "Selected";
    }
    setTimeout(() => (control.textContent = "Copy"), 1500);
  }, { class: "small", "aria-live": "polite" });
  return control;
}
