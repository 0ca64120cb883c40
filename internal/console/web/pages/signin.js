import { h } from "../lib/dom.js";
import { capital } from "../lib/format.js";
import { field, form } from "../ui/controls.js";
import { notice } from "../ui/states.js";

/**
 * @param {string} refusal Why the last key was not taken, if one was tried.
 * @param {(key: string) => void} useKey
 */
export function signInPage(refusal, useKey) {
  // The pattern is what a header can carry.
  const key = h("input", { type: "password", id: "admin-key", required: true, autofocus: true, autocomplete: "off", pattern: "\\s*[!-~]+\\s*" });
  return form(() => useKey(key.value.trim()), { class: "card sign-in" },
    h("h1", {}, "Sign in"),
    h("p", { class: "hint" }, "This console needs an admin key. To make one:", h("br"), h("code", {}, "handrail keys create ops --scope admin")),
    field("Admin key", key, "It is forgotten when you close this tab."),
    refusal && notice("error", capital(refusal)),
    h("button", { class: "primary" }, "Sign in"));
}
