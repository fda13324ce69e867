// The rows of a sequence chart, and those of them that the filters let through.

import { lastUpTo } from "./dom.js";

/** @import {Happening, Sheet} from "./data.js" */

/** Which switch shows a row. @type {Record<Happening, string>} */
export const FAMILIES = {
  message: "messages",
  departure: "messages",
  arrival: "messages",
  overheard: "overheard",
  lost: "lost",
  moved: "moves",
  printed: "printed",
  warned: "warnings",
  local: "events",
  reasoning: "reasoning",
};

export class Excerpt {
  /** An agent, a conversation and a room, or 0 for any; and text to search for. */
  filter = { agent: 0, conversation: 0, room: 0, search: "" };
  hidden = new Set(["reasoning"]);
  /** The rows that pass, ascending. @type {number[]} */
  rows = [];
  /** The agents that they concern. @type {number[]} */
  lanes = [];
  /** @type {Map<number, number>} */
  laneOf = new Map();
  /** The arrival of each departure, or infinity if it has none. @type {Map<number, number>} */
  arrivals = new Map();
  /** A colour for each room. @type {Map<number, number>} */
  rooms = new Map();
  /** How many rows each switch shows. @type {Map<string, number>} */
  counts = new Map();
  /** @type {Set<number>} */
  conversations = new Set();
  /** For each agent: from which row on it is in each room. @type {Map<number, {rows: number[], rooms: number[]}>} */
  #stays = new Map();
  /** @type {string[] | undefined} */
  #lowerCase;

  /** @param {Sheet} sheet */
  constructor(sheet) {
    this.sheet = sheet;
    /** @type {Map<string, number>} */
    const departures = new Map();
    sheet.rows.forEach(([happening, , [agent, other, act, , conversation, room]], row) => {
      if (happening === "departure") {
        departures.set(`${agent} ${other} ${act}`, row);
        this.arrivals.set(row, Infinity);
      }
      if (happening === "arrival") this.arrivals.set(departures.get(`${agent} ${other} ${act}`) ?? row, row);
      else this.counts.set(FAMILIES[happening], (this.counts.get(FAMILIES[happening]) ?? 0) + 1);
      if (conversation !== 0) this.conversations.add(conversation);
      if (room !== 0 && !this.rooms.has(room)) this.rooms.set(room, this.rooms.size);
      if (room !== (this.#stays.get(agent)?.rooms.at(-1) ?? 0)) {
        const stays = this.#stays.get(agent) ?? { rows: [], rooms: [] };
        stays.rows.push(row);
        stays.rooms.push(room);
        this.#stays.set(agent, stays);
      }
    });
    this.update();
  }

  /**
   * @param {number} agent
   * @param {number} row
   */
  roomOf(agent, row) {
    const stays = this.#stays.get(agent);
    return stays?.rooms[lastUpTo(stays.rows, row)] ?? 0;
  }

  update() {
    const { sheet, filter, hidden } = this;
    if (filter.search) this.#lowerCase ??= sheet.texts.map((text) => text.toLowerCase());
    const matches = filter.search ? this.#lowerCase?.map((text) => text.includes(filter.search)) : undefined;
    const concerned = new Uint8Array(sheet.texts.length);
    this.rows = [];
    sheet.rows.forEach(([happening, , texts], row) => {
      const [agent, other, , , conversation, room] = texts;
      const passes =
        !hidden.has(FAMILIES[happening]) &&
        (filter.agent === 0 || filter.agent === agent || filter.agent === other) &&
        (filter.conversation === 0 || filter.conversation === conversation) &&
        (filter.room === 0 || filter.room === room) &&
        (!matches || texts.some((text) => matches[text]));
      if (!passes) return;
      this.rows.push(row);
      concerned[agent] = concerned[other] = 1;
    });
    const isFiltered = Object.values(filter).some(Boolean) || sheet.lanes.length > 12;
    this.lanes = sheet.lanes.filter((agent) => !isFiltered || concerned[agent]);
    this.laneOf = new Map(this.lanes.map((agent, lane) => [agent, lane]));
  }
}
