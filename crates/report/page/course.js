// The values of a trace or a play at each step. Only changes are kept, so a long one stays small.

import { report } from "./data.js";
import { lastUpTo } from "./dom.js";

/** @import {Stride, Value} from "./data.js" */

export class Course {
  /** @type {Stride[]} */
  steps = [];
  /** Rises whenever the steps change. */
  edition = 0;

  /**
   * @param {number} columns
   * @param {Value[]} initial
   */
  constructor(columns, initial) {
    this.columns = report.columns[columns];
    /** For each column: after how many steps it took each of its values. */
    this.series = initial.map((value) => ({ times: [0], values: [value] }));
    /** The column of each field of each owner. @type {Map<string, Map<string, number>>} */
    this.owners = new Map();
    /** The columns with each field name. @type {Map<string, number[]>} */
    this.fields = new Map();
    const agents = new Set(this.columns.map(({ owner }) => owner).filter(Boolean));
    this.colours = new Map([...agents].map((owner, index) => [owner, index]));
    this.columns.forEach(({ owner, field }, column) => {
      this.owners.set(owner, (this.owners.get(owner) ?? new Map()).set(field, column));
      if (!this.fields.get(field)?.push(column)) this.fields.set(field, [column]);
    });
  }

  /** @param {Stride} step */
  push(step) {
    const time = this.steps.push(step);
    for (const [column, value] of step.changes) {
      this.series[column].times.push(time);
      this.series[column].values.push(value);
    }
    this.edition++;
  }

  /** @param {number} length */
  truncate(length) {
    for (const [column] of this.steps.splice(length).flatMap((step) => step.changes)) {
      this.series[column].times.pop();
      this.series[column].values.pop();
    }
    this.edition++;
  }

  /**
   * @param {number} column
   * @param {number} time
   */
  value(column, time) {
    const { times, values } = this.series[column];
    return values[lastUpTo(times, time)];
  }

  /**
   * The last few times, up to `time`, at which the column changed.
   * @param {number} column
   * @param {number} time
   * @param {number} count
   */
  lastChanges(column, time, count) {
    const { times } = this.series[column];
    const end = lastUpTo(times, time) + 1;
    return times.slice(Math.max(1, end - count), end);
  }

  /** The columns that the step into `time` changed. @param {number} time */
  changed(time) {
    return new Set(this.steps[time - 1]?.changes.map(([column]) => column));
  }

  /** The least and the greatest value that the columns ever have. @param {number[]} columns */
  range(columns) {
    return extremes(columns.flatMap((column) => this.series[column].values));
  }

  /** @param {string} owner */
  colour(owner) {
    return this.colours.get(owner) ?? -1;
  }
}

/** @param {Value[]} values */
export function extremes(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value !== null) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  return low > high ? [0, 0] : [low, high];
}
