// The frame of the page: its heading, the list of sections, and the views of the one that is open.

import { chartView } from "./chart.js";
import { report } from "./data.js";
import { button, fill, html, icon } from "./dom.js";
import { frequenciesView } from "./frequencies.js";
import { playView } from "./play.js";
import { traceView } from "./stepper.js";

/** @import {Section} from "./data.js" */
/** @import {View} from "./dom.js" */

const HALF_MOON = "M8 1a7 7 0 1 0 0 14A7 7 0 0 0 8 1zm0 1.5a5.5 5.5 0 0 1 0 11z";
const main = html("main");
/** @type {View | undefined} */
let openView;

/** @param {Section} section */
function verdict({ status, bound }) {
  return status && html("span", { class: `tag ${status}` }, status + bound);
}

/** Sets as code what a diagnostic has between backticks. @param {string} text */
function withCode(text) {
  return text.split(/`([^`]+)`/).map((part, at) => (at % 2 === 1 ? html("code", {}, part) : part));
}

/**
 * The views that a section has, each made when it is first opened.
 * @param {Section} section
 * @returns {[string, () => View][]}
 */
function viewsOf({ heading, ending, timeline, chart, game, frequencies }) {
  /** @type {[string, (() => View) | null][]} */
  const views = [
    [heading, timeline && (() => traceView(timeline, ending))],
    [heading, chart && (() => chartView(chart, ending))],
    [
      `Play against the ${game?.claims[0].isResponse ? "response" : "strategy"}`,
      game && (() => playView(game)),
    ],
    ["Frequencies", frequencies && (() => frequenciesView(frequencies))],
  ];
  return views.flatMap(([name, make]) => (make ? [[name, make]] : []));
}

/** @param {Section} section */
function showSection(section) {
  const [views, stage] = [viewsOf(section), html("div")];
  /** @type {View[]} */
  const made = [];
  /** @param {number} index */
  function choose(index) {
    openView?.leave?.();
    openView = made[index] ??= views[index]?.[1]();
    fill(stage, [openView?.element]);
    for (const [at, tab] of tabs.entries()) tab.setAttribute("aria-pressed", `${at === index}`);
  }
  const tabs = views.map(([name], index) => button(name, () => choose(index)));
  const { owner, title, status, formula, facts, notes } = section;
  const isBare = views.length === 0 && (status === "holds" || status === "violated");
  fill(main, [
    html(
      "header",
      {},
      html("h2", {}, owner && html("span", { class: "aside" }, `${owner}: `), withCode(title)),
      verdict(section),
      html("span", { class: "facts aside" }, facts.join(" · ")),
    ),
    formula && html("code", { class: "formula" }, formula),
    notes.length > 0 &&
      html(
        "ul",
        { class: "notes" },
        notes.map((note) => html("li", {}, withCode(note))),
      ),
    status !== "" && tabs.length > 0 && html("div", { class: "tabs" }, tabs),
    isBare &&
      html(
        "p",
        { class: "card bare aside" },
        "This verdict comes with no trace to step through and no strategy to play.",
      ),
    stage,
  ]);
  choose(0);
}

const links = report.sections.map((section, index) =>
  html(
    "a",
    { href: `#${index + 1}` },
    html("span", { class: "name" }, section.owner ? `${section.owner}: ${section.title}` : section.title),
    verdict(section) ||
      (section.heading === "Run" &&
        section.facts.length > 0 &&
        html("span", { class: "tag violated", title: section.facts.join(", ") }, "✕")),
  ),
);

/** Opens the section that the address names, or else the first that went wrong. */
function route() {
  const wrong = report.sections.findIndex(({ status }) => status === "violated" || status === "fault");
  const named = Number(location.hash.slice(1)) - 1;
  const index = named in report.sections ? named : Math.max(0, wrong);
  for (const [at, link] of links.entries()) link.setAttribute("aria-current", `${at === index}`);
  if (index in report.sections) showSection(report.sections[index]);
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

/** A control that has the focus keeps the keys that it uses. @param {KeyboardEvent} event */
function pressKey(event) {
  const owner = /** @type {Element} */ (event.target).closest(
    "input:not([type=checkbox]), select, .source .list",
  );
  if (owner || event.ctrlKey || event.metaKey || event.altKey) return;
  if (openView?.onKey?.(event.key)) event.preventDefault();
}

document.title = `${report.title} · Folkmoot`;
fill(document.body, [
  html(
    "header",
    { class: "masthead" },
    html("span", { class: "brand" }, "Folkmoot"),
    html("h1", {}, report.title),
    html(
      "span",
      { class: "settings" },
      report.settings.map((setting) => html("code", {}, setting)),
    ),
    button(icon(HALF_MOON), switchTheme, { title: "Light or dark", "aria-label": "Light or dark" }),
  ),
  links.length > 1 && html("nav", { "aria-label": "Results" }, links),
  report.warnings.length > 0 &&
    html(
      "ul",
      { class: "cautions" },
      report.warnings.map((text) => html("li", {}, withCode(text))),
    ),
  main,
]);
addEventListener("hashchange", route);
document.addEventListener("keydown", pressKey);
route();
