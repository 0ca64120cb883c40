// A form made from a JSON Schema. Each editor reads as undefined while it holds only the default,
// so that the YAML says no more than it must.

import { h } from "../lib/dom.js";
import { button, field, select, textBox } from "./controls.js";
import { inline } from "./prose.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Condition, Schema } from "../lib/types.js" */
/**
 * @typedef {object} Editor
 * @property {HTMLElement} node
 * @property {() => unknown} read Throws if what was typed is not a value.
 * @property {string} [help] How to type a value.
 */

/**
 * @param {Schema} schema Of a mapping.
 * @param {unknown} [initial]
 * @param {string} [path] The keys that lead to it, each with a dot after it.
 * @returns {Editor}
 */
export function mappingEditor(schema, initial, path = "") {
  const given = new Map(Object.entries(initial ?? {}));
  const members = Object.entries(schema.properties ?? {}).map(([key, property]) => {
    const required = schema.required?.includes(key) ?? false;
    const editor = editorFor(property, given.get(key), path + key);
    const read = () => {
      const value = editor.read();
      if (required) return value ?? property.default;
      return JSON.stringify(value) === JSON.stringify(property.default) ? undefined : value;
    };
    return { key, read, property, node: labelled(key, property, required, editor) };
  });
  /** @param {string} key */
  function valueOf(key) {
    const member = members.find((each) => each.key === key);
    try {
      return member?.read() ?? member?.property.default;
    } catch {
      return undefined; // reading the whole form reports it
    }
  }
  function hideSome() {
    for (const { property: { "x-visible": condition }, node } of members) node.hidden = !!condition && !holds(condition, valueOf);
  }
  hideSome();
  return {
    node: h("div", { class: "fields", oninput: hideSome }, members.map(({ node }) => node)),
    read() {
      const entries = members.filter(({ node }) => !node.hidden).map(({ key, read }) => [key, read()]).filter(([, value]) => value !== undefined);
      return entries.length ? Object.fromEntries(entries) : undefined;
    },
  };
}

/**
 * @param {Condition} condition
 * @param {(key: string) => unknown} valueOf
 * @returns {boolean}
 */
function holds({ key = "", equals, not, all, any }, valueOf) {
  if (not) return !holds(not, valueOf);
  if (all) return all.every((each) => holds(each, valueOf));
  if (any) return any.some((each) => holds(each, valueOf));
  const text = String(valueOf(key) ?? "");
  return equals === undefined ? !["", "0", "false"].includes(text) : text === equals;
}

/**
 * @param {string} key
 * @param {Schema} schema
 * @param {boolean} required
 * @param {Editor} editor
 */
function labelled(key, schema, required, { node, help }) {
  /** @type {Child} */
  const label = [h("code", {}, key), schema.title && ` ${schema.title}`, required && h("em", {}, "required"), help && h("small", {}, help)];
  const hint = schema.description && inline(schema.description);
  if (!node.matches("input, select, textarea")) {
    return h("fieldset", { class: "field" }, h("legend", {}, label), hint && h("p", { class: "hint" }, hint), node);
  }
  if (required) node.ariaRequired = "true";
  return field(label, node, hint);
}

/** @param {Schema | undefined} schema */
function typeOf(schema) {
  const types = [schema?.type ?? []].flat().filter((type) => type !== "null");
  return types.length === 1 ? types[0] : "any";
}

/**
 * @param {Schema} schema
 * @param {unknown} initial
 * @param {string} name
 * @returns {Editor}
 */
function editorFor(schema, initial, name) {
  const type = typeOf(schema);
  const { items = {} } = schema;
  const shown = initial ?? schema.default;
  if (schema.enum) return choiceEditor(schema, schema.enum, shown, name);
  // A tick cannot tell false from unset, which matters where the check has no default to show.
  if (type === "boolean" && schema.type !== type && schema.default === undefined) return choiceEditor(schema, [true, false], shown, name);
  if (type === "boolean") return switchEditor(schema, shown, name);
  if (type === "string") return textEditor(schema, initial, name);
  if (type === "number" || type === "integer") return numberEditor(schema, initial, name);
  if (type === "object" && schema.properties) return mappingEditor(schema, shown, `${name}.`);
  if (type !== "array" || typeOf(items) === "any") return jsonEditor(type, shown, name);

  const list = Array.isArray(shown) ? shown : [];
  const editor = items.enum ? ticksEditor(items.enum, list, name)
    : typeOf(items) === "string" ? linesEditor(list, name) : rowsEditor(items, list, name);
  // An empty list is worth writing only where it replaces a default.
  return { ...editor, read: () => (editor.read().length > 0 || schema.default ? editor.read() : undefined) };
}

/**
 * @param {Schema} schema
 * @param {unknown[]} values
 * @param {unknown} initial
 * @param {string} name
 */
function choiceEditor(schema, values, initial, name) {
  const choices = schema.default === undefined ? [undefined, ...values] : values;
  const node = select(choices.map((value, i) => [String(i), String(value ?? "Not set")]), String(Math.max(0, choices.indexOf(initial))), { name });
  return { node, read: () => choices[node.selectedIndex] };
}

/**
 * @param {Schema} schema
 * @param {unknown} initial
 * @param {string} name
 */
function switchEditor(schema, initial, name) {
  const node = h("input", { type: "checkbox", name, checked: initial === true });
  return { node, read: () => (node.checked || schema.default !== undefined ? node.checked : undefined) };
}

/**
 * @param {Schema} schema
 * @param {unknown} initial
 * @param {string} name
 */
function textEditor(schema, initial, name) {
  const value = String(initial ?? "");
  const node = schema.format === "password"
    ? h("input", { type: "password", name, value, autocomplete: "off" })
    : textBox(value, { name, placeholder: String(schema.default ?? "") });
  return { node, read: () => node.value || undefined };
}

/**
 * @param {Schema} schema
 * @param {unknown} initial
 * @param {string} name
 */
function numberEditor(schema, initial, name) {
  const { minimum: min, maximum: max } = schema;
  const step = typeOf(schema) === "integer" ? 1 : "any";
  const node = h("input", { type: "number", name, min, max, step, value: String(initial ?? ""), placeholder: String(schema.default ?? "") });
  const read = () => {
    if (node.validity.badInput) throw new Error(`${name} is not a number.`);
    return node.value ? node.valueAsNumber : undefined;
  };
  return { node, read, help: min === undefined ? "" : max === undefined ? `${min} or more` : `${min} to ${max}` };
}

/**
 * For what has no fixed keys, or may be of several types.
 * @param {string} type
 * @param {unknown} initial
 * @param {string} name
 */
function jsonEditor(type, initial, name) {
  const takesText = type === "any";
  const node = textBox(takesText && typeof initial === "string" ? initial : JSON.stringify(initial, null, 2) ?? "", { name, class: "mono" });
  const read = () => {
    const text = node.value.trim();
    try {
      return text ? JSON.parse(text) : undefined;
    } catch (cause) {
      if (takesText && !/^[[{]/.test(text)) return text;
      throw new Error(`${name} is not valid JSON.`, { cause });
    }
  };
  return { node, read, help: takesText ? "text or JSON" : "JSON" };
}

/**
 * @param {unknown[]} initial
 * @param {string} name
 */
function linesEditor(initial, name) {
  const node = textBox(initial.join("\n"), { name, class: "mono" });
  return { node, read: () => node.value.split("\n").filter((line) => line.trim()), help: "one on each line" };
}

/**
 * @param {unknown[]} values
 * @param {unknown[]} initial
 * @param {string} name
 */
function ticksEditor(values, initial, name) {
  const boxes = values.map((value) => h("input", { type: "checkbox", name, value: String(value), checked: initial.includes(value) }));
  return {
    node: h("div", { class: "ticks" }, boxes.map((box) => field(box.value, box))),
    read: () => values.filter((_, i) => boxes[i].checked),
  };
}

/**
 * A list with an editor for each entry, such as a list of mappings.
 * @param {Schema} schema Of an entry.
 * @param {unknown[]} initial
 * @param {string} name
 */
function rowsEditor(schema, initial, name) {
  /** @type {Set<Editor>} */
  const entries = new Set();
  const add = button("Add an entry", () => addRow(undefined).querySelector("input, select, textarea")?.focus(), { class: "small", name: `add ${name}` });
  const node = h("div", { class: "entries" }, add);

  /**
   * @param {unknown} value
   * @returns {{ querySelector(selector: string): HTMLElement | null }}
   */
  function addRow(value) {
    const editor = editorFor(schema, value, `${name}[]`);
    editor.node.ariaLabel = `An entry of ${name}`;
    const row = h("div", { class: "entry" }, editor.node, button("Remove", () => {
      entries.delete(editor);
      row.remove();
      add.focus();
      node.dispatchEvent(new Event("input", { bubbles: true }));
    }, { class: "small quiet" }));
    entries.add(editor);
    add.before(row);
    return row;
  }
  initial.forEach(addRow);
  return { node, read: () => [...entries].map(({ read }) => read()).filter((value) => value !== undefined) };
}
