// Variables over time: a small plot for each name, with a line for each agent that has it.

import { button, card, fill, grouped, html, svg, tint } from "./dom.js";
import { ticks } from "./grid.js";
import { ownerTag } from "./variables.js";

/** @import {Course} from "./course.js" */

const PLOT = { width: 300, height: 70, mostLines: 32 };
const PLOTS_AT_A_TIME = 12;

/**
 * @param {Course} course
 * @param {(time: number) => void} seek
 */
export function plotsPanel(course, seek) {
  const body = html("div", { class: "body" });
  const legend = [...course.colours.keys()].map((owner) => ownerTag(course, owner));
  const element = card(
    "plots",
    "Over time",
    [legend.length <= 8 && html("span", { class: "legend" }, legend)],
    body,
  );
  let [edition, most] = [-1, PLOTS_AT_A_TIME];

  function draw() {
    const varying = [...course.fields].filter(([, columns]) =>
      columns.some((at) => course.series[at].times.length > 1),
    );
    const more = button(`Show more of the ${grouped(varying.length)} that change`, () => {
      most += 4 * PLOTS_AT_A_TIME;
      draw();
    });
    const figures = varying.slice(0, most).map(([field, columns]) => plot(course, field, columns, seek));
    fill(body, [...figures, varying.length > most && more]);
    element.hidden = varying.length === 0;
    edition = course.edition;
  }
  return {
    element,
    /** @param {number} time */
    show(time) {
      if (edition !== course.edition) draw();
      body.style.setProperty("--cursor", `${time * stepWidth(course)}px`);
    },
  };
}

/** The last value is given some width too. @param {Course} course */
function stepWidth(course) {
  return PLOT.width / (course.steps.length + 0.5);
}

/**
 * @param {Course} course
 * @param {string} field
 * @param {number[]} all
 * @param {(time: number) => void} seek
 */
function plot(course, field, all, seek) {
  const { width, height } = PLOT;
  const changing = all.filter((column) => course.series[column].times.length > 1);
  const columns = all.length > PLOT.mostLines ? changing.slice(0, PLOT.mostLines) : all;
  const [[low, high], unit] = [course.range(columns), stepWidth(course)];
  /** @param {number} value */
  const level = (value) => height - 8 - (high > low ? (value - low) / (high - low) : 0.5) * (height - 16);
  const lines = columns.map((column, at) => {
    // Lines with the same value lie side by side, so that none hides another.
    const shift = (at - (columns.length - 1) / 2) * Math.min(2, 6 / columns.length);
    const d = staircase(course.series[column], unit, (value) => level(value) + shift);
    const { owner } = course.columns[column];
    return svg(
      "path",
      { class: "line", d, style: owner ? tint(course.colour(owner)) : "" },
      svg("title", {}, owner),
    );
  });
  /** @param {number} value */
  const name = (value) => (course.columns[all[0]].isLabel ? String(value === 1) : `${value}`);
  const floor = svg("rect", { class: "floor", width, height });
  const picture = svg(
    "svg",
    {
      class: columns.length > 8 && "crowded",
      viewBox: `-42 0 ${width + 54} ${height + 20}`,
      role: "img",
      "aria-label": `${field}, from ${low} to ${high}`,
    },
    floor,
    [...new Set([low, high])].map((value) =>
      svg("text", { class: "beside-axis", x: -6, y: level(value) }, name(value)),
    ),
    ticks(0, course.steps.length, unit / 2).map((at) =>
      svg("text", { x: at * unit, y: height + 12 }, `${at}`),
    ),
    lines,
    svg("path", { class: "cursor", d: `M0 0v${height}` }),
  );
  /** @param {PointerEvent} event */
  const point = (event) => {
    const frame = floor.getBoundingClientRect();
    if (event.buttons === 1) seek(Math.round((((event.clientX - frame.left) / frame.width) * width) / unit));
  };
  picture.addEventListener("pointerdown", point);
  picture.addEventListener("pointermove", point);
  const share =
    columns.length < all.length &&
    html("span", { class: "aside" }, ` ${columns.length} of ${grouped(all.length)}`);
  return html("figure", {}, html("figcaption", {}, field, share), picture);
}

/**
 * The path of a value that holds until it changes. Changes within one pixel make one upright stroke, which
 * covers them all. An undefined value leaves a gap.
 * @param {Course["series"][number]} series
 * @param {number} unit The width of a step.
 * @param {(value: number) => number} level
 */
function staircase({ times, values }, unit, level) {
  let [path, isDown] = ["", false];
  for (let at = 0; at < times.length; ) {
    const x = Math.round(times[at] * unit);
    let [top, bottom] = [Infinity, -Infinity];
    for (; at < times.length && Math.round(times[at] * unit) === x; at++) {
      const value = values[at];
      if (value !== null) [top, bottom] = [Math.min(top, level(value)), Math.max(bottom, level(value))];
    }
    const last = values[at - 1];
    if (isDown) path += `H${x}`;
    if (top <= bottom) path += `${isDown ? "V" : `M${x} `}${top}V${bottom}`;
    if (last !== null) path += `V${level(last)}`;
    isDown = last !== null;
  }
  return isDown ? `${path}H${PLOT.width}` : path;
}
