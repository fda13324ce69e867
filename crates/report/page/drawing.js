// The part of a sequence chart that is in sight, drawn afresh whenever it scrolls.

import { clamp, lastUpTo, svg, tint } from "./dom.js";

/** @import {Child} from "./dom.js" */
/** @import {Excerpt} from "./selection.js" */

export const CHART = { row: 36, head: 58, leastLane: 132, mostLane: 420 };
/** The width of a letter of the labels. */
const LETTER = 7.25;
const WIDE_LETTERS = /[\u2e80-\ud7a3\uff01-\uff60]/g;

export class Sketch {
  /**
   * @param {Excerpt} excerpt
   * @param {HTMLElement} scroller
   */
  constructor(excerpt, scroller) {
    this.excerpt = excerpt;
    this.texts = excerpt.sheet.texts;
    this.width = scroller.clientWidth;
    this.height = scroller.clientHeight;
    this.left = scroller.scrollLeft;
    this.top = scroller.scrollTop;
    this.hasTimes = typeof excerpt.sheet.rows[0]?.[1] === "number";
    this.gutter = this.hasTimes ? 84 : 44;
    const share = (this.width - this.gutter) / Math.max(1, excerpt.lanes.length);
    this.lane = Math.floor(clamp(share, CHART.leastLane, CHART.mostLane));
    this.margin = this.gutter + Math.max(0, (share - this.lane) * excerpt.lanes.length) / 2;
  }

  /** The size of the whole chart. */
  get extent() {
    const { lanes, rows, arrivals } = this.excerpt;
    const spare = [...arrivals.values()].includes(Infinity) ? 3.5 : 0.5;
    return [this.gutter + lanes.length * this.lane, CHART.head + (rows.length + spare) * CHART.row];
  }

  /** @param {number} agent */
  x(agent) {
    return this.margin + ((this.excerpt.laneOf.get(agent) ?? 0) + 0.5) * this.lane - this.left;
  }

  /** The top of a row. @param {number} index Among the rows that are shown. */
  y(index) {
    return CHART.head + index * CHART.row - this.top;
  }

  /**
   * The agent whose name is at a point, or else the index of the row there.
   * @param {number} x
   * @param {number} y
   */
  hit(x, y) {
    const agent = this.excerpt.lanes[Math.floor((x + this.left - this.margin) / this.lane)];
    return y < CHART.head ? { agent } : { index: Math.floor((y + this.top - CHART.head) / CHART.row) };
  }

  /** @param {number} selected An index among the rows that are shown. */
  draw(selected) {
    const { excerpt, width, height } = this;
    const first = Math.floor(this.top / CHART.row);
    const rows = excerpt.rows.slice(first, first + Math.ceil(height / CHART.row));
    const firstLane = Math.floor(this.left / this.lane);
    const lanes = excerpt.lanes.slice(firstLane, firstLane + Math.ceil(width / this.lane) + 1);
    const flights = [...excerpt.arrivals].filter(
      ([from, to]) => from <= (rows.at(-1) ?? -1) && to >= rows[0],
    );
    return [
      selected >= 0 && svg("rect", { class: "selected", y: this.y(selected), width, height: CHART.row }),
      ...lanes.map((agent) => this.#lifeline(agent, rows, first)),
      ...flights.map(([from, to]) => this.#flight(from, to)),
      ...rows.map((row, at) =>
        svg("g", { class: first + at === selected && "current" }, this.#row(row, this.y(first + at))),
      ),
      svg("rect", { class: "margin", width: this.gutter, height }),
      selected >= 0 &&
        svg("rect", { class: "selected", y: this.y(selected), width: this.gutter, height: CHART.row }),
      ...rows.map((row, at) => {
        const text = this.#time(row);
        const kind = first + at === selected ? "time current" : "time";
        const isNews =
          first + at === selected ||
          this.y(first + at) < CHART.head + CHART.row - 12 ||
          text !== this.#time(rows[at - 1]);
        return (
          isNews &&
          svg("text", { class: kind, x: this.gutter - 12, y: this.y(first + at) + CHART.row / 2 }, text)
        );
      }),
      svg("rect", { class: "margin", width, height: CHART.head }),
      svg("path", { class: "rule", d: `M0 ${CHART.head - 0.5}h${width}` }),
      ...lanes.map((agent) => this.#head(agent, excerpt.rows[selected] ?? rows[0] ?? 0)),
      svg("rect", { class: "margin", width: this.gutter, height: CHART.head - 1 }),
      this.hasTimes && svg("text", { class: "time", x: this.gutter - 12, y: CHART.head - 16 }, "seconds"),
    ];
  }

  /** @param {number} agent @param {number} row */
  #head(agent, row) {
    const [x, name] = [this.x(agent), abridged(this.texts[agent], (this.lane - 34) / 8)];
    const [width, room] = [Math.max(64, name.length * 8 + 26), this.excerpt.roomOf(agent, row)];
    const y = this.excerpt.rooms.size > 0 ? 8 : 15;
    return svg(
      "g",
      { class: agent === this.excerpt.filter.agent ? "head chosen" : "head" },
      svg("title", {}, this.texts[agent]),
      svg("rect", { x: x - width / 2, y, width, height: 28, rx: 8 }),
      svg("text", { x, y: y + 14 }, name),
      svg(
        "text",
        { class: "room", x, y: 47, style: this.#tint(room) },
        abridged(this.texts[room], this.lane / 8),
      ),
    );
  }

  /** @param {number} row */
  #time(row) {
    return this.excerpt.sheet.rows[row][1]?.toFixed(4) ?? `${row + 1}`;
  }

  /** @param {number} room */
  #tint(room) {
    return tint(this.excerpt.rooms.get(room) ?? -1);
  }

  /** A line, on a band in the colour of the agent's room. */
  #lifeline(/** @type {number} */ agent, /** @type {number[]} */ rows, /** @type {number} */ first) {
    const x = this.x(agent);
    const bands = rows.map((row, at) => {
      const room = this.excerpt.roomOf(agent, row);
      const box = { x: x - 7, y: this.y(first + at), width: 14, height: CHART.row };
      return room !== 0 && svg("rect", { class: "band", ...box, style: this.#tint(room) });
    });
    return svg("g", {}, bands, svg("path", { class: "lifeline", d: `M${x} 0v${this.height}` }));
  }

  /** @param {number} row */
  #kind(row) {
    const { rows, culprits } = this.excerpt.sheet;
    return `event ${rows[row][0]}${culprits.includes(row) ? " culprit" : ""}`;
  }

  /** The arrow from a departure to its arrival. One that has none runs past the last row, and stops short. */
  #flight(/** @type {number} */ from, /** @type {number} */ to) {
    const { rows, sheet } = this.excerpt;
    const [start, end] = [from, to].map((row) => lastUpTo(rows, row));
    const [x, endX] = sheet.rows[from][2].slice(0, 2).map((agent) => this.x(agent));
    const [y, endY] = [start, to === Infinity ? end + 2 : end].map((index) => this.y(index) + 26);
    if (rows[start] !== from || (to !== Infinity && rows[end] !== to)) return undefined;
    if (to !== Infinity) return svg("g", { class: this.#kind(from) }, arrow(x, y, endX, endY));
    const short = endX - Math.sign(endX - x) * 24;
    const remark = this.#label(short + Math.sign(endX - x) * 24, x, endY + 20, "", "", "still on its way");
    return svg("g", { class: this.#kind(from) }, arrow(x, y, short, endY), remark);
  }

  /** @param {number} row @param {number} top */
  #row(row, top) {
    const [happening, , [agent, other, act, text, , room, detail]] = this.excerpt.sheet.rows[row];
    const { texts } = this;
    const [x, y] = [this.x(agent), top + 26];
    const end = other === 0 ? x + this.lane * 0.6 : this.x(other);
    const short = end - Math.sign(end - x) * Math.min(this.lane * 0.3, 40);
    // Whoever is out of sight is named.
    const isAway = [x, other === 0 ? x : end].some((at) => at < this.gutter || at > this.width);
    const route = isAway
      ? [agent, other]
          .filter(Boolean)
          .map((name) => texts[name])
          .join(" → ")
      : "";
    /** @param {string} remark */
    const label = (remark = "") =>
      this.#label(x, end, y - 13, texts[act], texts[text], `${route} ${remark}`.trim());
    /** @type {Child[]} */
    let parts;
    if (happening === "message") parts = [...arrow(x, y, end, y), label()];
    else if (happening === "overheard") parts = [shaft(x, y, end, y), ring(end, y), label("overheard")];
    else if (happening === "lost")
      parts = [shaft(x, y, short, y), cross(short, y), label(`lost: ${texts[detail]}`)];
    else if (happening === "arrival")
      parts = [this.#label(end, 2 * end - x, y, "", "", `gets ${texts[act]}`)];
    else if (happening === "moved")
      parts = this.#pill(x, top, "", room ? `enters ${texts[room]}` : "leaves its room", route);
    else if (happening === "departure") parts = [label()];
    else parts = this.#pill(x, top, texts[act], texts[text], route);
    return svg("g", { class: this.#kind(row), style: happening === "moved" && this.#tint(room) }, parts);
  }

  /** Text that starts at `x` and runs towards `end`, but stays in sight. */
  #label(
    /** @type {number} */ x,
    /** @type {number} */ end,
    /** @type {number} */ y,
    /** @type {string[]} */ ...words
  ) {
    const { spans, width } = phrase(words, this.width - this.gutter - 24);
    const start = end < x ? x - 14 - width : x + 14;
    return svg("text", { x: clamp(start, this.gutter + 8, this.width - width - 8), y }, spans);
  }

  /** A box beside a lifeline, on the side that has room for it. */
  #pill(/** @type {number} */ x, /** @type {number} */ top, /** @type {string[]} */ ...words) {
    const [leftRoom, rightRoom] = [x - this.gutter - 36, this.width - x - 36];
    const { spans, width } = phrase(
      words,
      Math.min(this.width - this.gutter - 36, Math.max(leftRoom, rightRoom)),
    );
    const start = clamp(
      width <= rightRoom ? x + 12 : x - 28 - width,
      this.gutter + 4,
      this.width - width - 20,
    );
    const y = top + CHART.row / 2;
    return [
      svg("circle", { class: "tip", cx: x, cy: y, r: 3.5 }),
      svg("rect", { x: start, y: y - 12, width: width + 16, height: 24, rx: 6 }),
      svg("text", { x: start + 8, y }, spans),
    ];
  }
}

/**
 * An act, a text and a remark, cut to a width.
 * @param {string[]} words
 * @param {number} room
 */
function phrase([act, text, remark = ""], room) {
  const most = Math.min(110, room / LETTER);
  const head = abridged(act, most / 2);
  const tail = remark && `${act || text ? "  " : ""}${abridged(remark, most / 2)}`;
  const body = abridged(
    `${head && text && !text.startsWith("[") ? " " : ""}${text}`,
    most - head.length - tail.length,
  );
  const spans = [svg("tspan", { class: "act" }, head), body, svg("tspan", { class: "remark" }, tail)];
  const whole = head + body + tail;
  return { spans, width: (whole.length + 0.7 * (whole.match(WIDE_LETTERS)?.length ?? 0)) * LETTER };
}

/** @param {string} text @param {number} most */
function abridged(text, most) {
  return text.length <= most ? text : `${text.slice(0, Math.max(0, most - 1)).toWellFormed()}…`;
}

/** A line from a dot. One that ends where it starts is a loop. @param {number[]} ends */
function shaft(...[x, y, endX, endY]) {
  const d = x === endX && y === endY ? `M${x} ${y - 4}h26v10h-26` : `M${x} ${y}L${endX} ${endY}`;
  return svg(
    "g",
    {},
    svg("path", { class: "shaft", d }),
    svg("circle", { class: "tip", cx: x, cy: y, r: 2.5 }),
  );
}

/** @param {number[]} ends */
function arrow(...[x, y, endX, endY]) {
  const isLoop = x === endX && y === endY;
  const angle = isLoop ? 180 : (Math.atan2(endY - y, endX - x) * 180) / Math.PI;
  const transform = `translate(${endX} ${isLoop ? y + 6 : endY}) rotate(${angle})`;
  return [shaft(x, y, endX, endY), svg("path", { class: "tip", d: "M1 0l-11-4.5v9z", transform })];
}

/** @param {number} x @param {number} y */
function ring(x, y) {
  return svg("circle", { class: "ring", cx: x, cy: y, r: 4.5 });
}

/** @param {number} x @param {number} y */
function cross(x, y) {
  return svg("path", { class: "cross", d: `M${x - 5} ${y - 5}l10 10m0-10l-10 10` });
}
