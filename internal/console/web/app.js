// The shell: it finds the page that the address names, and shows it or the reason it cannot.

import { ApiError, get, hasKey, setKey } from "./lib/api.js";
import { byId, fill, h } from "./lib/dom.js";
import { currentRoute, link } from "./lib/route.js";
import { cataloguePage } from "./pages/catalogue.js";
import { chartsPage } from "./pages/charts.js";
import { playgroundPage } from "./pages/playground.js";
import { runPage, runsPage } from "./pages/runs.js";
import { signInPage } from "./pages/signin.js";
import { tracePage } from "./pages/trace.js";
import { tracesPage } from "./pages/traces.js";
import { button } from "./ui/controls.js";
import { empty, failure } from "./ui/states.js";
import { themeButton } from "./ui/theme.js";

/** @import { Overview, Page } from "./lib/types.js" */

/** @type {{ path: string, title: string, render: Page }[]} */
const pages = [
  { path: "playground", title: "Playground", render: playgroundPage },
  { path: "catalogue", title: "Catalogue", render: cataloguePage },
  { path: "traces", title: "Traces", render: (visit) => (visit.item ? tracePage : tracesPage)(visit) },
  { path: "charts", title: "Charts", render: chartsPage },
  { path: "runs", title: "Runs", render: (visit) => (visit.item ? runPage : runsPage)(visit) },
];

const main = byId("main");
const signOut = button("Sign out", () => useKey(""), { class: "quiet", id: "sign-out", hidden: true });
let leaving = new AbortController();

/** @param {string} key */
function useKey(key) {
  setKey(key);
  if (key) show();
  else location.reload(); // so that nothing typed or fetched stays behind
}

async function show() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const route = currentRoute();
  const page = pages.find(({ path }) => path === (route.page || pages[0].path));
  document.title = `${page?.title ?? "Not found"} · Handrail`;
  for (const [i, tab] of [...byId("nav").children].entries()) tab.ariaCurrent = pages[i] === page ? "page" : null;

  main.ariaBusy = "true";
  let content;
  try {
    /** @type {Overview} */
    const overview = await get("overview", {}, signal);
    content = page
      ? await page.render({ ...route, overview, signal, refresh: show })
      : empty("There is no such page", h("a", { href: link("") }, "Go to the playground"));
  } catch (error) {
    if (signal.aborted) return;
    if (error instanceof ApiError && error.needsKey) {
      content = signInPage(hasKey() ? error.message : "", useKey);
      setKey("");
    } else {
      content = failure(error, show);
    }
  }
  if (!signal.aborted) present(content, `${route.page}/${route.item}`);
}

/**
 * Keeps the focus on the control that led here, if the new page has it too.
 * @param {Node} content
 * @param {string} place
 */
function present(content, place) {
  const focused = main.contains(document.activeElement) ? document.activeElement?.id : "";
  const first = main.dataset.place === undefined;
  if (main.dataset.place !== place) scrollTo(0, 0);
  main.dataset.place = place;
  fill(main, content);
  main.ariaBusy = null;
  signOut.hidden = !hasKey();
  const target = main.querySelector("[autofocus]") ?? document.getElementById(focused ?? "") ?? (first ? null : main);
  if (target instanceof HTMLElement) target.focus({ preventScroll: true });
  if (target === main) scrollTo(0, 0);
}

fill(byId("nav"), pages.map(({ path, title }) => h("a", { href: link(path) }, title)));
fill(byId("tools"), signOut, themeButton());
byId("skip").addEventListener("click", () => main.focus());
addEventListener("hashchange", show);
show();
