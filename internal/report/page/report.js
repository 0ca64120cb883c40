// @ts-check
// Filters the findings of a report. The page is complete without it.
"use strict";

const findings = [...document.querySelectorAll("details")];
const filters = document.getElementById("filters");

/** @param {Element} finding */
const tagsOf = (finding) => [...finding.querySelectorAll(".tag")].map((tag) => tag.textContent ?? "");

if (filters) {
  const group = /** @type {HTMLSelectElement} */ (document.getElementById("group"));
  const search = /** @type {HTMLInputElement} */ (document.getElementById("search"));
  const showing = /** @type {HTMLElement} */ (document.getElementById("showing"));
  for (const name of [...new Set(findings.flatMap(tagsOf))].sort()) {
    group.add(new Option(name));
  }
  filters.hidden = false;
  filters.addEventListener("input", () => {
    const statuses = [...filters.querySelectorAll("input")].filter((box) => box.checked).map((box) => box.value);
    const words = search.value.trim().toLowerCase();
    for (const finding of findings) {
      finding.hidden =
        !statuses.includes(finding.dataset.status ?? "") ||
        (group.value !== "" && !tagsOf(finding).includes(group.value)) ||
        !(finding.textContent ?? "").toLowerCase().includes(words);
    }
    const shown = findings.filter((finding) => !finding.hidden).length;
    showing.textContent = shown === findings.length ? "" : `${shown} of ${findings.length} shown`;
  });
}

// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
  const closed = findings.filter((finding) => !finding.open);
  closed.forEach((finding) => (finding.open = true));
  addEventListener("afterprint", () => closed.forEach((finding) => (finding.open = false)), { once: true });
});
