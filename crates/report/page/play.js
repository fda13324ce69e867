// Playing against a strategy. Every position and move comes from the page's data: nothing is computed here.

import { Course, extremes } from "./course.js";
import { button, card, fill, grouped, html, menu } from "./dom.js";
import { stepper } from "./stepper.js";

/** @import {Claim, Edge, Ending, Game, Position, Stride} from "./data.js" */
/** @import {Child, View} from "./dom.js" */

/** @type {Record<Ending, string>} */
const ENDINGS = {
  decided: "You have lost: this play is decided, whatever follows.",
  noStepLeft: "You have lost: no step is left of those that the claim speaks of.",
  deadEnd: "You have lost: nothing more can happen.",
  unruled: "Play stops here: the rest depends on a claim that needs no strategy.",
  beyond: "The page holds no more of this game. Step back to try another move.",
};

/**
 * @param {Game} game
 * @returns {View}
 */
export function playView(game) {
  const element = html("div");
  let board = begin(game.starts[0][1]);

  /** @param {number} start */
  function begin(start) {
    const course = new Course(game.columns, game.positions[start].values);
    /** The position after each step. */
    const path = [start];
    const [brief, body] = [html("div", { class: "brief" }), html("div", { class: "body" })];
    const lead = { element: card("move", "Your move", [], body), show };
    /** @param {number[]} columns */
    const bounds = (columns) =>
      extremes(game.positions.flatMap(({ values }) => columns.map((at) => values[at])));
    let time = 0;

    /** @param {number} to @param {Pick<Stride, "text" | "places">} told */
    function advance(to, told) {
      const [before, after] = [path[time], to].map((position) => game.positions[position].values);
      const changes = [...after.entries()].filter(([column, value]) => value !== before[column]);
      path.splice(time + 1, Infinity, to);
      course.truncate(time);
      course.push({ ...told, changes });
      view.go(time + 1);
      body.querySelector("button")?.focus({ preventScroll: true });
    }

    /** @param {number} now */
    function show(now) {
      time = now;
      const position = game.positions[path[time]];
      const challenges = position.challenges.map((to) => {
        const { text, truth } = game.claims[game.positions[to].claim];
        return button(`Dispute that ${text} is ${truth} here`, () => restart(to), { class: "challenge" });
      });
      const isStuck = position.ending !== null;
      fill(body, [
        position.stepsLeft !== null &&
          !isStuck &&
          html("p", { class: "aside" }, `Steps left: ${position.stepsLeft}`),
        position.ending
          ? html("p", { class: "outcome" }, ENDINGS[position.ending])
          : chooser(game, position, (edge) => advance(edge.to, edge)),
        ...challenges,
        isStuck &&
          button("Play again", () =>
            restart(game.starts.some(([, at]) => at === start) ? start : game.starts[0][1]),
          ),
      ]);
    }
    fill(brief, [
      html("p", {}, rules(game, game.claims[game.positions[start].claim])),
      startMenu(game, start, restart),
    ]);
    const view = stepper(course, { lead, bounds });
    fill(element, [brief, view.element]);
    return view;
  }

  /** @param {number} start */
  function restart(start) {
    board.leave();
    board = begin(start);
    /** @type {HTMLElement | null} */ (element.querySelector(".move button"))?.focus({ preventScroll: true });
  }
  return { element, onKey: (key) => board.onKey(key), leave: () => board.leave() };
}

/**
 * @param {Game} game
 * @param {number} current
 * @param {(start: number) => void} restart
 */
function startMenu(game, current, restart) {
  /** @type {[number, string][]} */
  const options = game.starts.map(([name, start]) => {
    return [
      start,
      game.claims.length > 1 ? `${name}: ${game.claims[game.positions[start].claim].text}` : name,
    ];
  });
  if (options.every(([start]) => start !== current)) options.push([current, "where you disputed"]);
  return (
    (options.length > 1 || options[0][1] !== "the start") && menu("Play from", options, current, restart)
  );
}

/**
 * Who plays whom, and who sees what.
 * @param {Game} game
 * @param {Claim} claim
 * @returns {Child[]}
 */
function rules(game, { text, truth, provers, refuters, isResponse, takesTurns }) {
  const order = takesTurns
    ? ""
    : isResponse
      ? " It answers after seeing your move, so it need not be a strategy that could be played blind."
      : " It does not see your move before it makes its own.";
  return [
    provers ? "The page plays " : "You make every move",
    provers && html("strong", {}, provers),
    provers ? ", to show that " : ". The claim is that ",
    html("code", {}, text),
    ` is ${truth}.`,
    ...(provers && refuters ? [" You play ", html("strong", {}, refuters), `.${order}`] : []),
    !game.isWhole &&
      ` The page holds only the ${grouped(game.positions.length)} positions nearest to the start.`,
  ];
}

/**
 * A row of options for each part of the move. Later rows depend on what is chosen in earlier ones.
 * @param {Game} game
 * @param {Position} position
 * @param {(edge: Edge) => void} make
 */
function chooser(game, position, make) {
  const rows = html("div");
  const label = position.moves.length > 1 ? "Make this move" : "Go on";
  const form = html("form", {}, rows, html("button", { class: "primary" }, label));
  /** @type {number[]} */
  const chosen = [];
  let moves = position.moves;
  function draw() {
    const groups = [];
    moves = position.moves;
    for (let depth = 0; depth < moves[0].picks.length; depth++) {
      const picks = [...new Set(moves.map((move) => move.picks[depth]))];
      if (!picks.includes(chosen[depth])) chosen[depth] = picks[0];
      moves = moves.filter((move) => move.picks[depth] === chosen[depth]);
      const options = picks.map((value) => {
        const input = html("input", { type: "radio", name: depth, value, checked: value === chosen[depth] });
        return html("label", {}, input, game.picks[value][1]);
      });
      groups.push(html("fieldset", {}, html("legend", {}, game.picks[picks[0]][0]), options));
    }
    fill(rows, groups);
  }
  form.addEventListener("change", (event) => {
    const { name, value } = /** @type {HTMLInputElement} */ (event.target);
    chosen[Number(name)] = Number(value);
    draw();
    /** @type {HTMLElement} */ (rows.children[Number(name)].querySelector(":checked")).focus();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    make(moves[0]);
  });
  draw();
  return form;
}
