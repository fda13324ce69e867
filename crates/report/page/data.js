// What `src/html` writes into the page. A plain number stands for an entry of the table that its name tells.

/** @typedef {number | null} Value `null` is undefined. */
/** @typedef {{owner: string, field: string, isLabel: boolean}} Column */
/** @typedef {[file: number, line: number, column: number, endLine: number, endColumn: number]} Place */
/** @typedef {{text: number, places: number[]}} Told */
/** @typedef {Told & {changes: [column: number, value: Value][]}} Stride */

/**
 * @typedef {object} Timeline
 * @property {number} columns
 * @property {Value[]} initial
 * @property {Stride[]} steps
 * @property {number} length The number of steps, with those that the page does not hold.
 * @property {number | null} loopsTo
 * @property {boolean} deadEnd
 * @property {[afterSteps: number, text: string, isGood: boolean][]} sightings
 * @property {number[]} fault
 */

/** @typedef {"decided" | "noStepLeft" | "deadEnd" | "unruled" | "beyond"} Ending */
/** @typedef {Told & {picks: number[], to: number}} Edge */

/**
 * @typedef {object} Position
 * @property {number} claim
 * @property {number | null} stepsLeft
 * @property {Value[]} values
 * @property {Ending | null} ending
 * @property {Edge[]} moves
 * @property {number[]} challenges
 */

/**
 * @typedef {object} Claim
 * @property {string} text
 * @property {boolean} truth
 * @property {string} provers
 * @property {string} refuters
 * @property {boolean} isResponse
 * @property {boolean} takesTurns
 */

/**
 * @typedef {object} Game
 * @property {number} columns
 * @property {[name: string, position: number][]} starts
 * @property {Position[]} positions
 * @property {Claim[]} claims
 * @property {[what: string, how: string, value: number][]} picks
 * @property {boolean} isWhole
 */

/**
 * @typedef {"message" | "departure" | "arrival" | "lost" | "overheard" | "moved" | "printed" | "warned"
 *   | "local" | "reasoning"} Happening
 */
/**
 * @typedef {[agent: number, other: number, act: number, text: number, conversation: number, room: number,
 *   detail: number]} RowTexts
 */

/**
 * @typedef {object} Sheet A sequence chart. It has its own texts, of which 0 is the empty one.
 * @property {string} caption
 * @property {string[]} texts
 * @property {number[]} lanes
 * @property {[happening: Happening, seconds: number | null, texts: RowTexts][]} rows
 * @property {number[][]} places
 * @property {number[]} culprits
 */

/**
 * @typedef {object} Frequencies
 * @property {number} runs
 * @property {number} steps
 * @property {number} dead_ends
 * @property {string} sampling
 * @property {{property: string, satisfied: number, violated: number, unsettled: number,
 *   interval: [number, number]}[]} properties
 */

/**
 * @typedef {object} Section
 * @property {string} title
 * @property {string | null} owner
 * @property {"holds" | "violated" | "unknown" | "fault" | ""} status
 * @property {string} bound
 * @property {string | null} formula
 * @property {string[]} facts
 * @property {string[]} notes
 * @property {string} heading
 * @property {string[]} ending
 * @property {Timeline | null} timeline
 * @property {Sheet | null} chart
 * @property {Game | null} game
 * @property {Frequencies | null} frequencies
 */

/**
 * @typedef {object} Report
 * @property {string} title
 * @property {string[]} settings
 * @property {string[]} warnings
 * @property {Section[]} sections
 * @property {string[]} texts
 * @property {{name: string, text: string}[]} files
 * @property {Place[]} places
 * @property {Column[][]} columns
 */

/** @type {Report} */
export const report = JSON.parse(document.getElementById("data")?.textContent ?? "");
