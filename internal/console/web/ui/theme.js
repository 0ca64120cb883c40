import { svg } from "../lib/dom.js";
import { button } from "./controls.js";

const themeName = "handrail.theme";

/** A button that switches between light and dark. Switching back follows the system again. */
export function themeButton() {
  const { dataset } = document.documentElement;
  dataset.theme = localStorage.getItem(themeName) ?? "";
  const toggle = () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const next = (dataset.theme || system) === "dark" ? "light" : "dark";
    dataset.theme = next === system ? "" : next;
    localStorage.setItem(themeName, dataset.theme);
  };
  const icon = svg("svg", { viewBox: "0 0 16 16", width: 16, height: 16, "aria-hidden": "true" },
    svg("circle", { cx: 8, cy: 8, r: 6.25, fill: "none", stroke: "currentColor", "stroke-width": 1.5 }),
    svg("path", { d: "M8 2a6 6 0 0 1 0 12z", fill: "currentColor" }));
  const label = "Switch between light and dark";
  return button(icon, toggle, { class: "quiet", id: "theme", "aria-label": label, title: label });
}
