import { get, latestOnly, post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { go, link } from "../lib/route.js";
import { stageNamed, stages } from "../lib/stages.js";
import { copyButton, field, form, named, select, textBox } from "../ui/controls.js";
import { outcomeView } from "../ui/outcome.js";
import { prose } from "../ui/prose.js";
import { mappingEditor } from "../ui/schemaform.js";
import { actionFailure, card, empty, heading, notice } from "../ui/states.js";
import { starters } from "./starters.js";

/** @import { Check, Draft, Overview, Visit } from "../lib/types.js" */
/** @import { Starter } from "./starters.js" */

/** @param {Visit} visit */
export async function cataloguePage({ item, overview, signal }) {
  /** @type {Check[]} */
  const checks = await get("checks", {}, signal);
  const chosen = item ? checks.find(({ name }) => name === item) : checks[0];
  const picker = select(named(checks.map(({ name }) => name)), chosen?.name ?? item, { id: "check", onchange: () => go(link("catalogue", {}, picker.value)) });
  return h("div", { class: "catalogue" },
    h("nav", { "aria-label": "Checks" }, h("h2", {}, "Checks"), checks.map((check) =>
      h("a", { href: link("catalogue", {}, check.name), "aria-current": check === chosen && "page", title: check.doc.split("\n")[0] }, check.name))),
    h("div", { class: "picker" }, field("Check", picker)),
    chosen ? checkView(chosen, overview, signal) : empty("There is no such check", "Choose one from the list."));
}

/**
 * @param {Check} check
 * @param {Overview} overview
 * @param {AbortSignal} leaving
 */
function checkView(check, overview, leaving) {
  const configs = overview.configs.filter(({ id }) => check.configs?.includes(id) ?? true);
  const served = configs.flatMap(({ rails }) => rails).find((rail) => rail.check === check.name);
  const starter = starters.get(check.name) ?? { stage: served?.stage };
  const [summary, ...details] = prose(check.doc);
  const params = mappingEditor(check.params ?? {}, starter.params);
  const rail = railFields(starter);
  const config = select(named(configs.map(({ id }) => id)), (configs.find(({ id }) => id === overview.default) ?? configs[0]).id, { id: "config" });
  const readRail = () => ({ config: config.value, check: check.name, params: params.read(), ...rail.read() });
  const test = quickTest(starter, readRail, leaving, configs.length > 1 && field("With the models of", config));

  const yaml = h("pre", { id: "yaml" });
  const problem = h("div", { id: "problem" });
  const nextSignal = latestOnly(leaving);
  async function redraft() {
    const signal = nextSignal();
    test.fitStage(rail.read().stage);
    try {
      /** @type {Draft} */
      const draft = await post("rail", readRail(), signal);
      fill(yaml, draft.yaml).classList.remove("stale");
      fill(problem, draft.problem && notice("error", draft.problem));
      test.fitDraft(draft);
    } catch (error) {
      if (signal.aborted) return;
      yaml.classList.add("stale");
      fill(problem, actionFailure(error));
    }
  }
  let timer = 0;
  const edited = () => {
    clearTimeout(timer);
    test.outdate();
    timer = setTimeout(redraft, 200);
  };
  config.addEventListener("input", edited);
  redraft();

  return h("article", {},
    heading(h("code", {}, check.name), [...summary.childNodes]),
    details.length > 0 && h("details", { class: "prose" }, h("summary", {}, "How it works"), details),
    h("div", { class: "split even" },
      form(test.submit, { class: "stack", oninput: edited, novalidate: true },
        card("Rail", "", rail.node),
        card("Parameters", "", h("div", { class: "body" }, params.node.children.length ? params.node : h("p", { class: "nothing" }, "This check has none.")))),
      h("div", { class: "stack bench" }, card("YAML for your config", copyButton(yaml), yaml, problem), test.node)));
}

/** @param {Starter} starter */
function railFields(starter) {
  const stage = select(stages.map(({ name }) => [name, words(name)]), starter.stage ?? "input", { id: "stage", oninput: () => offerActions(action.value) });
  const action = h("select", { id: "action", oninput: ({ target }) => offerActions(target.value) });
  const message = textBox("", { id: "message" });
  const messageField = field("Message", message, "What stands in for the text. Leave it empty for the default.");
  /** @param {string | undefined} wanted */
  function offerActions(wanted) {
    fill(action, stageNamed(stage.value).actions.map((name) => h("option", { value: name, selected: name === wanted }, words(name))));
    messageField.hidden = !["block", "drop", "retry"].includes(action.value);
  }
  offerActions(starter.action);
  return {
    node: h("div", { class: "body fields" }, h("div", { class: "two" }, field("Stage", stage), field("Action on a hit", action)), messageField),
    read: () => ({ stage: stage.value, action: action.value, message: messageField.hidden ? "" : message.value }),
  };
}

/**
 * @param {Starter} starter
 * @param {() => object} readRail
 * @param {AbortSignal} leaving
 * @param {HTMLElement | false} configField
 */
function quickTest(starter, readRail, leaving, configField) {
  const text = textBox(starter.text ?? "", { id: "text", required: true, dir: "auto" });
  const system = textBox(starter.system ?? "", { id: "system" });
  const question = textBox(starter.question ?? "", { id: "question" });
  const tool = h("input", { id: "tool", value: starter.tool });
  const toolField = field("Tool", tool);
  const questionField = field("The user’s question", question);
  const start = h("button", { class: "primary", id: "run" }, "Test");
  const refusal = h("div", { id: "refusal" });
  const loadHint = h("p", { class: "hint", id: "loads", hidden: true }, "This runs a local model. The first test downloads it if need be, which can take minutes.");
  const results = h("div", { id: "results", "aria-live": "polite" });
  const nextSignal = latestOnly(leaving);

  async function run() {
    const signal = nextSignal();
    const turns = question.value && !questionField.hidden ? [{ role: "user", text: question.value }] : [];
    const sample = { text: text.value, system: system.value, tool: toolField.hidden ? "" : tool.value, turns };
    results.ariaBusy = "true";
    let view;
    try {
      view = outcomeView(await post("rail/test", { rail: readRail(), sample }, signal), false);
    } catch (error) {
      view = actionFailure(error);
    }
    if (signal.aborted) return;
    fill(results, view).ariaBusy = null;
    results.classList.remove("stale");
    view.scrollIntoView({ block: "nearest" });
  }

  const inputs = form(run, { class: "body fields" }, toolField, field("Text", text),
    h("details", { open: Boolean(starter.system ?? starter.question) }, h("summary", {}, "More of the conversation"),
      h("div", { class: "fields" }, field("System message", system), questionField)),
    configField, refusal, loadHint, h("div", { class: "row" }, start));
  return {
    node: [card("Quick test", "", inputs), results],
    submit: () => start.click(),
    outdate: () => results.classList.add("stale"),
    /** @param {string} stage */
    fitStage(stage) {
      toolField.hidden = !stageNamed(stage).hasTool;
      questionField.hidden = stage === "input";
    },
    /** @param {Draft} draft */
    fitDraft({ refusal: why, loads }) {
      start.disabled = Boolean(why);
      loadHint.hidden = !loads;
      fill(refusal, why && notice("modified", `${why}.`)).hidden = !why;
    },
  };
}
