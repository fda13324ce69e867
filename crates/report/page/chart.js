// A sequence chart with its filters, and the details of the selected row.

import { report } from "./data.js";
import { button, card, clamp, closing, fill, grouped, html, lastUpTo, menu, searchBox, svg } from "./dom.js";
import { CHART, Sketch } from "./drawing.js";
import { Excerpt, FAMILIES } from "./selection.js";
import { sourcePanel } from "./source.js";

/** @import {Sheet} from "./data.js" */
/** @import {Child, View} from "./dom.js" */
/** @typedef {"agent" | "conversation" | "room"} Facet */
/** @typedef {(facet: Facet, value: number) => void} Narrow */

/** A menu lists so many. The others are found by searching, and chosen from the details of a row. */
const MOST_OPTIONS = 500;

/**
 * @param {Sheet} sheet
 * @param {string[]} ending
 * @returns {View}
 */
export function chartView(sheet, ending) {
  const excerpt = new Excerpt(sheet);
  const picture = svg("svg", { "aria-hidden": true });
  const paper = html("div", {}, picture);
  const label = "Sequence chart. The up and down keys select an event.";
  const scroller = html("div", { class: "sheet", tabindex: 0, role: "group", "aria-label": label }, paper);
  const details = html("div", { class: "body", "aria-live": "polite" });
  const [menus, count] = [html("span", { class: "menus" }), html("span", { class: "aside count" })];
  const source = sheet.places.length > 0 && report.files.length > 0 ? sourcePanel() : undefined;
  /** An index among the rows that are shown. */
  let selected = -1;

  function draw() {
    const sketch = new Sketch(excerpt, scroller);
    picture.setAttribute("width", `${sketch.width}`);
    picture.setAttribute("height", `${sketch.height}`);
    paper.style.width = `${sketch.extent[0]}px`;
    fill(picture, sketch.draw(selected));
  }

  /** @param {number} index */
  function select(index) {
    selected = Math.min(Math.max(index, 0), excerpt.rows.length - 1);
    const [row, sketch] = [excerpt.rows[selected], new Sketch(excerpt, scroller)];
    if (selected >= 0 && sketch.height > 0) {
      const [x, y] = [sketch.x(sheet.rows[row][2][0]), sketch.y(selected)];
      scroller.scrollTop += y - clamp(y, CHART.head, sketch.height - 1.5 * CHART.row);
      if (x < sketch.gutter || x > sketch.width) scroller.scrollLeft += x - sketch.width / 2;
    }
    fill(
      details,
      selected < 0 ? [html("p", { class: "aside" }, "No event to show.")] : describe(excerpt, row, narrow),
    );
    source?.show(sheet.places[row] ?? []);
    draw();
  }

  /** Applies the filters, and stays near the selected row. */
  function update() {
    const row = excerpt.rows[selected] ?? 0;
    excerpt.update();
    paper.style.height = `${new Sketch(excerpt, scroller).extent[1]}px`;
    count.textContent = `${grouped(excerpt.rows.length)} of ${grouped(sheet.rows.length)} events`;
    select(lastUpTo(excerpt.rows, row));
  }

  /** @type {Narrow} */
  function narrow(facet, value) {
    excerpt.filter[facet] = excerpt.filter[facet] === value ? 0 : value;
    fill(menus, facetMenus(excerpt, update));
    update();
    scroller.focus({ preventScroll: true });
  }

  scroller.addEventListener("scroll", draw);
  new ResizeObserver(draw).observe(scroller);
  picture.addEventListener("click", (event) => {
    const frame = picture.getBoundingClientRect();
    const { agent, index } = new Sketch(excerpt, scroller).hit(
      event.clientX - frame.left,
      event.clientY - frame.top,
    );
    if (agent !== undefined) narrow("agent", agent);
    else if (index !== undefined) select(index);
  });
  const search = searchBox("Search", (text) => {
    excerpt.filter.search = text;
    update();
  });
  fill(menus, facetMenus(excerpt, update));
  const element = html(
    "div",
    { class: source ? "chart with-source" : "chart" },
    html(
      "section",
      { class: "card" },
      html("header", {}, menus, search, count),
      excerpt.counts.size > 1 && html("div", { class: "switches" }, switches(excerpt, update)),
      scroller,
      html("footer", { class: "aside" }, sheet.caption),
    ),
    html(
      "div",
      { class: "side" },
      closing(ending),
      card("details", "Selected event", [], details),
      source?.element,
    ),
  );
  update();
  /** @param {string} key */
  function onKey(key) {
    const page = Math.max(1, Math.floor((scroller.clientHeight - CHART.head) / CHART.row) - 1);
    const by = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity }[
      key
    ];
    if (by !== undefined) select(selected + by);
    return by !== undefined;
  }
  return { element, onKey };
}

/** @param {Excerpt} excerpt @param {() => void} update */
function facetMenus({ sheet, filter, conversations, rooms }, update) {
  /** @type {[Facet, number[]][]} */
  const facets = [
    ["agent", sheet.lanes],
    ["conversation", [...conversations]],
    ["room", [...rooms.keys()]],
  ];
  return facets.map(([facet, values]) => {
    const listed = new Set([0, ...values.slice(0, MOST_OPTIONS), filter[facet]]);
    const all = values.length > MOST_OPTIONS ? `all ${grouped(values.length)} (search for others)` : "all";
    const choose = (/** @type {number} */ value) => {
      filter[facet] = value;
      update();
    };
    return (
      values.length > 0 &&
      menu(
        facet,
        [...listed].map((value) => [value, sheet.texts[value] || all]),
        filter[facet],
        choose,
      )
    );
  });
}

/** They are the legend too. @param {Excerpt} excerpt @param {() => void} update */
function switches({ counts, hidden }, update) {
  const families = [...new Set(Object.values(FAMILIES))].filter((family) => counts.has(family));
  return families.map((family) => {
    const input = html("input", { type: "checkbox", name: family, checked: !hidden.has(family) });
    input.addEventListener("change", () => {
      if (!hidden.delete(family)) hidden.add(family);
      update();
    });
    return html(
      "label",
      { class: family },
      input,
      family,
      html("span", { class: "aside" }, grouped(counts.get(family) ?? 0)),
    );
  });
}

/**
 * @param {Excerpt} excerpt
 * @param {number} row
 * @param {Narrow} narrow
 * @returns {Child[]}
 */
function describe({ sheet, arrivals }, row, narrow) {
  const [happening, seconds, [agent, other, act, text, conversation, room, detail]] = sheet.rows[row];
  const { texts } = sheet;
  /** @param {Facet} facet @param {number} value */
  const link = (facet, value) =>
    value !== 0 &&
    button(texts[value], () => narrow(facet, value), { class: "link", title: `Show only this ${facet}` });
  const kind =
    happening === "departure" ? (arrivals.get(row) === Infinity ? "still on its way" : "sent") : happening;
  /** @type {[string, Child][]} */
  const fields = [
    [other ? "from" : "agent", link("agent", agent)],
    [happening === "overheard" ? "heard by" : "to", link("agent", other)],
    ["room", link("room", room)],
    ["conversation", link("conversation", conversation)],
    ["time", seconds !== null && `${seconds.toFixed(6)} s`],
  ];
  const entries = fields.flatMap(([name, value]) =>
    value ? [html("dt", {}, name), html("dd", {}, value)] : [],
  );
  return [
    html(
      "p",
      {},
      html("span", { class: `tag ${FAMILIES[happening]}` }, kind === "local" ? "event" : kind),
      " ",
      html("strong", {}, texts[act]),
    ),
    text !== 0 && html("pre", {}, texts[text]),
    html("dl", {}, entries),
    detail !== 0 && html("p", { class: "detail" }, texts[detail]),
  ];
}
