// Stepping through a trace or a play: the controls, the list of steps, and the panels that follow them.

import { Course } from "./course.js";
import { report } from "./data.js";
import { button, card, clamp, closing, fill, grouped, html, icon } from "./dom.js";
import { gridPanel } from "./grid.js";
import { WindowedList } from "./list.js";
import { plotsPanel } from "./plots.js";
import { sourcePanel } from "./source.js";
import { variablesPanel } from "./variables.js";

/** @import {Timeline} from "./data.js" */
/** @import {Child, View} from "./dom.js" */

/**
 * @typedef {object} Plot What there is to a course beyond its values.
 * @property {number | null} [loopsTo]
 * @property {(time: number) => Child[]} [remarks] What to say in the list beside a step, and above the panels.
 * @property {number[]} [fault] The places to mark at the end.
 * @property {import("./grid.js").Bounds} [bounds]
 * @property {{element: HTMLElement, show: (time: number) => void}} [lead] A panel above the list.
 * @property {Child} [ending]
 */

const ICONS = {
  first: "M3 3h2v10H3zM13 3v10L6 8z",
  back: "M10.5 2.5 5 8l5.5 5.5 1.4-1.4L7.8 8l4.1-4.1z",
  run: "M4.5 2.5v11L13.5 8z",
  pause: "M4 3h3v10H4zM9 3h3v10H9z",
  forward: "M5.5 2.5 11 8l-5.5 5.5-1.4-1.4L8.2 8 4.1 3.9z",
  last: "M11 3h2v10h-2zM3 3v10l7-5z",
};

/**
 * @param {Timeline} timeline
 * @param {string[]} ending
 * @returns {View}
 */
export function traceView({ columns, initial, steps, length, loopsTo, deadEnd, sightings, fault }, ending) {
  const course = new Course(columns, initial);
  for (const step of steps) course.push(step);
  /** @param {string} kind @param {string} text */
  const tag = (kind, text) => html("span", { class: `tag ${kind}` }, text);
  /** @param {number} time */
  const remarks = (time) => [
    ...sightings
      .filter(([at]) => at === time)
      .map(([, text, isGood]) => tag(isGood ? "holds" : "violated", text)),
    time === length && loopsTo !== null && tag("loop", `↻ back to step ${loopsTo + 1}`),
    time === length && deadEnd && tag("unknown", "dead end"),
    time === length && fault.length > 0 && tag("violated", "the fault comes next"),
  ];
  const loop =
    loopsTo === null
      ? []
      : [loopsTo + 1 === length ? `step ${length} repeats` : `steps ${loopsTo + 1} to ${length} repeat`];
  const lines = [
    ...loop.map((text) => `${text} for ever`),
    ...(deadEnd ? ["nothing more can happen"] : []),
    ...ending,
  ];
  const isWhole = steps.length === length;
  return stepper(course, {
    loopsTo: isWhole ? loopsTo : null,
    fault: isWhole ? fault : [],
    remarks,
    ending: closing(lines),
  });
}

/**
 * @param {Course} course
 * @param {Plot} plot
 */
export function stepper(course, { loopsTo = null, remarks, fault = [], bounds, lead, ending }) {
  let time = 0;
  /** @param {number} at */
  const textOf = (at) => (at === 0 ? "start" : report.texts[course.steps[at - 1].text]);
  const list = new WindowedList("Steps", 30, (at) => {
    const kinds = [at === time && "current", loopsTo !== null && at > loopsTo && "looping"].filter(Boolean);
    const row = html(
      "div",
      { class: kinds.join(" "), title: textOf(at) },
      html("span", { class: "number" }, `${at}`),
      html("code", {}, textOf(at)),
      remarks?.(at),
    );
    row.addEventListener("click", () => go(at));
    return row;
  });
  const [source, grid] = [sourcePanel(), gridPanel(course, bounds ?? ((columns) => course.range(columns)))];
  const [variables, plots] = [variablesPanel(course), plotsPanel(course, go)];
  const controls = transport(
    course,
    go,
    () => (time < course.steps.length ? time + 1 : loopsTo === null ? null : loopsTo + 1),
    () => time,
  );
  const now = html("div", { class: "now", "aria-live": "polite" });

  /** @param {number} wanted */
  function go(wanted) {
    const { length } = course.steps;
    time = clamp(wanted, 0, length);
    const counter = html(
      "strong",
      {},
      `Step ${grouped(time)}`,
      html("span", { class: "aside" }, ` of ${grouped(length)}`),
    );
    fill(now, [counter, html("code", {}, textOf(time)), ...(remarks?.(time) ?? [])]);
    list.show(length + 1, time);
    source.show(time === length && fault.length > 0 ? fault : (course.steps[time - 1]?.places ?? []));
    for (const panel of [controls, variables, grid, plots, lead]) panel?.show(time);
  }
  const [near, far] = grid?.hasCoordinates ? [grid.element] : [undefined, grid?.element];
  const panels = [
    near,
    course.columns.length > 0 && variables.element,
    report.files.length > 0 && source.element,
    plots.element,
    far,
  ];
  const element = html(
    "div",
    { class: "stepper" },
    html("div", { class: "card transport" }, controls.element, now),
    html("div", { class: "side" }, lead?.element, card("steps", "Steps", [], list.element), ending),
    html("div", { class: near ? "panels beside" : "panels" }, panels),
  );
  go(fault.length > 0 ? Infinity : 0);
  return { element, go, onKey: controls.onKey, leave: controls.pause };
}

/**
 * The buttons, the slider and the keys.
 * @param {Course} course
 * @param {(time: number) => void} go
 * @param {() => number | null} next What follows the current step, if anything does.
 * @param {() => number} now
 */
function transport(course, go, next, now) {
  let timer = 0;
  const slider = html("input", { type: "range", "aria-label": "Step" });
  slider.addEventListener("input", () => go(Number(slider.value)));
  function pause() {
    clearInterval(timer);
    timer = 0;
    fill(runner, [icon(ICONS.run)]);
  }
  function forward() {
    go(next() ?? now());
    if (next() === null) pause();
  }
  function toggle() {
    if (timer !== 0) return pause();
    if (next() === null) go(0);
    timer = setInterval(forward, clamp(12_000 / course.steps.length, 40, 700));
    fill(runner, [icon(ICONS.pause)]);
  }
  /** @type {Record<string, () => void>} */
  const keys = {
    Home: () => go(0),
    ArrowLeft: () => go(now() - 1),
    p: toggle,
    ArrowRight: forward,
    End: () => go(Infinity),
  };
  const buttons = [
    ["Home", ICONS.first, "To the start (Home)"],
    ["ArrowLeft", ICONS.back, "One step back (←)"],
    ["p", ICONS.run, "Run or pause (P)"],
    ["ArrowRight", ICONS.forward, "One step on (→)"],
    ["End", ICONS.last, "To the end (End)"],
  ].map(([key, path, title]) => button(icon(path), keys[key], { title, "aria-label": title }));
  const runner = buttons[2];
  runner.className = "primary";
  return {
    element: html("div", { class: "controls" }, buttons, slider),
    pause,
    /** @param {number} time */
    show(time) {
      slider.max = `${course.steps.length}`;
      slider.value = `${time}`;
    },
    /** @param {string} key */
    onKey(key) {
      keys[key]?.();
      return key in keys;
    },
  };
}
