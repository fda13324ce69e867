// Agents at their coordinates. With one coordinate, each agent has a row of its own.

import { card, clamp, fill, html, menu, svg, tint } from "./dom.js";

/** @import {Course} from "./course.js" */
/** @typedef {(columns: number[]) => number[]} Bounds The least and the greatest value to make room for. */
/** @typedef {{owner: string, x: number, y: number | undefined}} Walker The columns of its coordinates. */

/** The usual names of coordinates, in lower case and without underscores: across, and then up. */
const COORDINATES = [
  ["x", "y"],
  ["posx", "posy"],
  ["xpos", "ypos"],
  ["px", "py"],
  ["col", "row"],
  ["column", "row"],
  ["pos[0]", "pos[1]"],
  ["position[0]", "position[1]"],
  ...["x", "pos", "position", "at", "place", "loc", "location"].map((name) => [name]),
];
const BOARD = { width: 480, height: 340, mostLines: 64 };
const TRAIL = 6;

/**
 * It gives nothing unless agents have variables.
 * @param {Course} course
 * @param {Bounds} bounds
 */
export function gridPanel(course, bounds) {
  const owned = course.columns.filter(({ owner, isLabel }) => owner && !isLabel);
  const fields = [...new Set(owned.map(({ field }) => field))];
  if (fields.length === 0) return undefined;
  const plain = fields.map((field) => field.toLowerCase().replaceAll("_", ""));
  const guess = COORDINATES.find((names) => names.every((name) => plain.includes(name))) ?? [];
  const axes = [0, 1].map((axis) => plain.indexOf(guess[axis]));
  const body = html("div", { class: "body" });
  let time = 0;
  let draw = board(course, fields[axes[0]], fields[axes[1]], bounds);

  /** @param {number} now */
  function show(now) {
    time = now;
    body.hidden = !draw;
    fill(body, [draw?.(time)]);
  }
  /** @type {[number, string][]} */
  const options = [[-1, "none"], ...fields.entries()];
  const menus = ["across", "up"].map((label, axis) =>
    menu(label, options, axes[axis], (field) => {
      axes[axis] = field;
      draw = board(course, fields[axes[0]], fields[axes[1]], bounds);
      show(time);
    }),
  );
  return { element: card("grid", "Positions", menus, body), show, hasCoordinates: draw !== undefined };
}

/**
 * Lays the board out, and gives the function that draws it at a time.
 * @param {Course} course
 * @param {string | undefined} across
 * @param {string | undefined} up
 * @param {Bounds} bounds
 */
function board(course, across, up, bounds) {
  /** @type {Walker[]} */
  const walkers = [...course.owners].flatMap(([owner, fields]) => {
    const [x, y] = [fields.get(across ?? ""), fields.get(up ?? "")];
    return owner && x !== undefined && (y !== undefined || !up) ? [{ owner, x, y }] : [];
  });
  if (walkers.length === 0) return undefined;
  const [left, right] = bounds(walkers.map(({ x }) => x));
  const [bottom, top] = up ? bounds(walkers.map(({ y }) => y ?? 0)) : [0, walkers.length - 1];
  const [columns, rows] = [right - left + 1, top - bottom + 1];
  const hasNames = !up && rows <= 20;
  const margin = hasNames ? 84 : 34;
  const fit = [
    Math.min(up ? 56 : 96, (BOARD.width - margin) / columns),
    Math.min(up ? 56 : 34, BOARD.height / rows),
  ];
  const [cellX, cellY] = up ? [Math.min(...fit), Math.min(...fit)] : fit;
  const [width, height] = [columns * cellX, rows * cellY];
  const radius = clamp(Math.min(cellX, cellY) * 0.36, 3.5, 14);

  /**
   * @param {number} index
   * @param {number} time
   */
  function spot(index, time) {
    const { x, y } = walkers[index];
    const [a, b] = [course.value(x, time), y === undefined ? top - index : course.value(y, time)];
    return a === null || b === null
      ? undefined
      : { a, b, x: (a - left + 0.5) * cellX, y: (top - b + 0.5) * cellY };
  }

  /** The last few places of a walker. A leap over half the board is taken for a wrap, and ends it. */
  function trail(/** @type {number} */ index, /** @type {number} */ time) {
    const { x, y } = walkers[index];
    const moves = [x, y ?? x].flatMap((column) => course.lastChanges(column, time, TRAIL));
    const times = [time, ...[...new Set(moves)].sort((a, b) => b - a).map((at) => at - 1)].slice(
      0,
      TRAIL + 1,
    );
    const spots = times.map((at) => spot(index, at));
    const leap = spots.findIndex((here, at) => {
      const next = spots[at - 1] ?? here;
      if (!here || !next) return true;
      return (
        Math.abs(here.a - next.a) > Math.max(1, columns / 2) ||
        Math.abs(here.b - next.b) > Math.max(1, rows / 2)
      );
    });
    const points = spots.slice(0, leap < 0 ? undefined : leap).map((at) => `${at?.x},${at?.y}`);
    return svg("polyline", {
      class: "trail",
      points: points.join(" "),
      style: tint(course.colour(walkers[index].owner)),
    });
  }

  /** @param {number} count @param {(at: number) => string} line */
  const rules = (count, line) =>
    count > BOARD.mostLines ? [] : Array.from({ length: count - 1 }, (_, at) => line(at + 1));
  const lines = [
    ...rules(columns, (at) => `M${at * cellX} 0v${height}`),
    ...rules(rows, (at) => `M0 ${at * cellY}h${width}`),
  ];
  const sideLabels = up ? ticks(bottom, top, cellY) : hasNames ? [...walkers.keys()] : [];
  const scenery = svg(
    "g",
    {},
    svg("rect", { class: "floor", width, height, rx: 4 }),
    svg("path", { class: "rule", d: lines.join("") }),
    ticks(left, right, cellX).map((at) =>
      svg("text", { x: (at - left + 0.5) * cellX, y: height + 14 }, `${at}`),
    ),
    sideLabels.map((at) => {
      const text = up ? `${at}` : walkers[top - at].owner.slice(-12);
      return svg("text", { class: "beside-axis", x: -7, y: (top - at + 0.5) * cellY }, text);
    }),
  );

  return (/** @type {number} */ time) => {
    const changed = course.changed(time);
    const present = walkers.flatMap((walker, index) => {
      const here = spot(index, time);
      return here ? [{ walker, index, here }] : [];
    });
    const crowds = Map.groupBy(present, ({ here }) => `${here.a} ${here.b}`);
    const tokens = [...crowds.values()].flatMap((crowd) =>
      crowd.map(({ walker, here }, seat) => {
        const [angle, spread] = [(2 * Math.PI * seat) / crowd.length, crowd.length > 1 ? radius * 0.62 : 0];
        const [x, y, r] = [
          here.x - spread * Math.cos(angle),
          here.y - spread * Math.sin(angle),
          radius - spread * 0.4,
        ];
        const hasMoved = changed.has(walker.x) || changed.has(walker.y ?? -1);
        return svg(
          "g",
          { class: hasMoved ? "token moved" : "token", style: tint(course.colour(walker.owner)) },
          svg("title", {}, `${walker.owner}: ${across} = ${here.a}${up ? `, ${up} = ${here.b}` : ""}`),
          svg("circle", { cx: x, cy: y, r }),
          r >= 6.5 && svg("text", { x, y, style: `font-size: ${r * 1.1}px` }, initial(walker.owner)),
        );
      }),
    );
    const box = [-margin, -6, width + margin + 8, height + 28];
    const attributes = {
      viewBox: box.join(" "),
      width: box[2],
      role: "img",
      "aria-label": "The agents' positions",
    };
    return svg(
      "svg",
      attributes,
      scenery,
      present.slice(0, 100).map(({ index }) => trail(index, time)),
      tokens,
    );
  };
}

/** What fits on a token: the agent's number, or else its first letter. @param {string} name */
function initial(name) {
  return /\D(\d{1,2})$/.exec(name)?.[1] ?? Array.from(name)[0];
}

/**
 * Round values between two, that have room to be written.
 * @param {number} low
 * @param {number} high
 * @param {number} unit The size of a step of one.
 */
export function ticks(low, high, unit) {
  const room = (10 + 7 * `${high}`.length) / unit;
  const power = 10 ** Math.max(0, Math.floor(Math.log10(room)));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= room) ?? power;
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => (first + at) * step);
}
