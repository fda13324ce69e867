// The values at one step, with a row for each agent and the changes marked.

import { card, fill, grouped, html, searchBox, tint } from "./dom.js";

/** @import {Course} from "./course.js" */

const MOST_CELLS = 1000;
/** With fewer variables there is nothing to search for. */
const SEARCHED_FROM = 40;

/** @param {Course} course */
export function variablesPanel(course) {
  const [body, count] = [html("div", { class: "body", tabindex: 0 }), html("span", { class: "aside" })];
  let [time, wanted] = [0, ""];
  const search = searchBox("Find a variable", (text) => {
    wanted = text;
    show(time);
  });
  const names = course.columns.map(({ owner, field }) => `${owner}.${field}`.toLowerCase());

  /** @param {number} now */
  function show(now) {
    time = now;
    const changed = course.changed(time);
    const found = [...names.keys()].filter((column) => names[column].includes(wanted));
    const shown = found.length > MOST_CELLS ? nearChanges(course, found, changed) : found;
    count.textContent = [
      time > 0 && `${grouped(changed.size)} changed`,
      shown.length < found.length && `${grouped(shown.length)} of ${grouped(found.length)} shown`,
    ]
      .filter(Boolean)
      .join(" · ");
    /** @param {number} column */
    const cell = (column) => valueCell(course, column, time, changed.has(column));
    fill(
      body,
      alike(course, shown).map((rows) => (rows.length > 1 ? table : chips)(course, rows, cell)),
    );
    const first = body.querySelector(".changed")?.getBoundingClientRect();
    const frame = body.getBoundingClientRect();
    if (first && (first.top < frame.top + 30 || first.bottom > frame.bottom)) {
      body.scrollTop += first.top - frame.top - frame.height / 2;
    }
  }
  return { element: card("variables", "State", [count, names.length > SEARCHED_FROM && search], body), show };
}

/**
 * As many columns as are shown at once: the changed ones, then the others of their owners, then the first.
 * @param {Course} course
 * @param {number[]} columns
 * @param {Set<number>} changed
 */
function nearChanges(course, columns, changed) {
  const owners = new Set([...changed].map((column) => course.columns[column].owner));
  /** @param {number} column */
  const rank = (column) => (changed.has(column) ? 0 : owners.has(course.columns[column].owner) ? 1 : 2);
  const nearest = columns.toSorted((a, b) => rank(a) - rank(b)).slice(0, MOST_CELLS);
  return nearest.sort((a, b) => a - b);
}

/**
 * The columns by owner, and the owners by the fields that they have.
 * @param {Course} course
 * @param {number[]} columns
 */
function alike(course, columns) {
  const rows = Map.groupBy(columns, (column) => course.columns[column].owner);
  const kinds = Map.groupBy(rows.values(), (row) => {
    return JSON.stringify([!course.columns[row[0]].owner, row.map((column) => course.columns[column].field)]);
  });
  return [...kinds.values()];
}

/**
 * @param {Course} course
 * @param {number} column
 * @param {number} time
 * @param {boolean} isChanged
 */
function valueCell(course, column, time, isChanged) {
  const { owner, field, isLabel } = course.columns[column];
  /** @param {number} at */
  const text = (at) => {
    const value = course.value(column, at);
    return isLabel ? String(value === 1) : String(value ?? "undef");
  };
  const kind = isChanged ? "changed" : ["false", "undef"].includes(text(time)) ? "faint" : "";
  const attributes = { class: `value ${kind}`, title: owner ? `${owner}.${field}` : field };
  return html(
    "span",
    attributes,
    isChanged && !isLabel && html("span", { class: "before" }, `${text(time - 1)} → `),
    text(time),
  );
}

/**
 * @param {Course} course
 * @param {string} owner
 */
export function ownerTag(course, owner) {
  return html(
    "span",
    { class: owner ? "owner" : "aside", style: tint(course.colour(owner)) },
    owner || "shared",
  );
}

/**
 * @param {Course} course
 * @param {number[][]} rows
 * @param {(column: number) => HTMLElement} cell
 */
function table(course, rows, cell) {
  // Columns with set widths do not shift as values come and go.
  const style = `min-width: 72px; width: ${100 / (rows[0].length + 1)}%`;
  const heads = rows[0].map((column) => html("th", { scope: "col", style }, course.columns[column].field));
  const lines = rows.map((row) => {
    const head = html("th", { scope: "row" }, ownerTag(course, course.columns[row[0]].owner));
    return html(
      "tr",
      {},
      head,
      row.map((column) => html("td", {}, cell(column))),
    );
  });
  return html("table", {}, html("thead", {}, html("tr", {}, html("td"), heads)), html("tbody", {}, lines));
}

/**
 * @param {Course} course
 * @param {number[][]} rows
 * @param {(column: number) => HTMLElement} cell
 */
function chips(course, [row], cell) {
  const items = row.map((column) =>
    html("span", { class: "chip" }, course.columns[column].field, cell(column)),
  );
  return html(
    "div",
    { class: "chips" },
    ownerTag(course, course.columns[row[0]].owner),
    html("div", {}, items),
  );
}
