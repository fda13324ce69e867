// The source text, with the places of the current step marked.

import { report } from "./data.js";
import { card, html } from "./dom.js";
import { WindowedList } from "./list.js";

/** @import {Place} from "./data.js" */

const MOST_LETTERS_OF_A_LINE = 1000;

/** Marks that lie further apart are brought together, by folding the lines between them. */
const MOST_LINES_APART = 6;

export function sourcePanel() {
  let file = 0;
  let lines = linesOf(file);
  /** @type {Place[]} */
  let marked = [];
  /** The numbers of the lines that are shown, with 0 for a fold; or none, to show all. @type {number[]} */
  let folded = [];
  const [name, cited] = [html("span"), html("span", { class: "aside" })];
  const list = new WindowedList("Source", 20, (index) => {
    const line = folded[index] ?? index + 1;
    if (line > 0) return sourceLine(lines[line - 1] ?? "", line, marked);
    const fold = html(
      "div",
      { class: "fold", title: "Show all lines (Enter)" },
      html("span", { class: "number" }, "⋯"),
    );
    fold.addEventListener("click", unfold);
    return fold;
  });
  list.element.addEventListener("keydown", (event) => event.key === "Enter" && unfold());

  function unfold() {
    folded = [];
    list.show(lines.length, (marked[0]?.[1] ?? 0) - 1);
  }
  return {
    element: card("source", name, [cited], list.element),
    /** @param {number[]} numbers Places, the main one first. */
    show(numbers) {
      const places = numbers.map((number) => report.places[number]);
      if (places.length > 0 && places[0][0] !== file) [file, lines] = [places[0][0], linesOf(places[0][0])];
      marked = places.filter((place) => place[0] === file);
      const starts = [...new Set(marked.map((place) => place[1]))].sort((a, b) => a - b);
      name.textContent = report.files[file]?.name ?? "";
      cited.textContent =
        starts.length > 0 && starts.length <= 8
          ? `line${starts.length > 1 ? "s" : ""} ${starts.join(", ")}`
          : "";
      if (starts.every((line) => line - starts[0] <= MOST_LINES_APART)) return unfold();
      const kept = new Set(
        marked.flatMap(([, start, , end]) => Array.from({ length: end - start + 1 }, (_, at) => start + at)),
      );
      folded = [...kept]
        .sort((a, b) => a - b)
        .flatMap((line) => (kept.has(line - 1) || line === 1 ? [line] : [0, line]));
      list.show(folded.push(0), 0);
    },
  };
}

/** @param {number} file */
function linesOf(file) {
  return (report.files[file]?.text ?? "").replace(/\r?\n$/, "").split(/\r?\n/);
}

/**
 * @param {string} text
 * @param {number} line
 * @param {Place[]} places
 */
function sourceLine(text, line, places) {
  const letters = Array.from(text.slice(0, MOST_LETTERS_OF_A_LINE));
  const here = places.filter(([, start, , end]) => start <= line && line <= end);
  const ranges = here.map(([, start, from, end, to]) => [
    start < line ? text.search(/\S|$/) : from - 1,
    end > line ? Infinity : to - 1,
  ]);
  const code = html("code");
  let done = 0;
  for (const [from, to] of ranges.sort((a, b) => a[0] - b[0])) {
    const [start, end] = [Math.max(done, from), Math.max(done, to)];
    code.append(letters.slice(done, start).join(""), html("mark", {}, letters.slice(start, end).join("")));
    done = end;
  }
  code.append(letters.slice(done).join(""), text.length > MOST_LETTERS_OF_A_LINE ? "…" : "");
  return html(
    "div",
    { class: here.length > 0 && "marked" },
    html("span", { class: "number" }, `${line}`),
    code,
  );
}
