// How often simulated runs satisfied each property.

import { card, grouped, html } from "./dom.js";

/**
 * @param {import("./data.js").Frequencies} frequencies
 * @returns {import("./dom.js").View}
 */
export function frequenciesView({ runs, steps, dead_ends: deadEnds, sampling, properties }) {
  const rows = properties.map(({ property, satisfied, violated, unsettled, interval: [low, high] }) => {
    /** @type {[string, number][]} */
    const shares = [
      ["holds", satisfied],
      ["unknown", unsettled],
      ["violated", violated],
    ];
    const bar = shares.map(
      ([kind, count]) => count > 0 && html("span", { class: kind, style: `flex: ${count / runs}` }),
    );
    // Rounded outward, so that a rare violation never shows as none.
    const ends = [Math.floor(low * 1e4), Math.ceil(high * 1e4)].map((end) => `${(end / 100).toFixed(2)}%`);
    return html(
      "tr",
      {},
      html("th", { scope: "row" }, html("code", {}, property)),
      html("td", { class: "share" }, html("div", {}, bar)),
      [satisfied, unsettled, violated].map((count) => html("td", {}, grouped(count))),
      html("td", {}, ends.join(" to ")),
    );
  });
  const heads = ["Property", "", "Held", "Unsettled", "Violated", "Chance that it holds (95% confidence)"];
  const head = html(
    "tr",
    {},
    heads.map((text) => html("th", { scope: "col" }, text)),
  );
  const title = `${grouped(runs)} runs of up to ${grouped(steps)} steps`;
  const stopped = html("span", { class: "aside" }, `${grouped(deadEnds)} stopped at a dead end`);
  const table = rows.length > 0 && html("table", {}, html("thead", {}, head), html("tbody", {}, rows));
  const body = html("div", { class: "body" }, table, html("p", { class: "aside" }, sampling));
  return { element: card("frequencies", title, [stopped], body) };
}
