//! A path of the model as a circuit, one step at a time.
//!
//! Nothing is asserted. Each state's bits are functions of the first state and the moves, and each step has
//! a literal that says that it is a legal move, so a query picks what it needs through its assumptions.

use folkmoot_circuit::{Circuit, Gates, Input, Word};
use folkmoot_model::{Gravity, Halt, Initial, Interpreter, Model, Move, Route, State, Variable};

use crate::quest::Quest;
use crate::solver::{Budget, FALSE, Literal, Solver, TRUE};

/// One state, and what the quest asks of it.
pub struct Frame {
    pub words: Vec<Word<Literal>>,
    /// That the path up to here is legal, has no fault, and was allowed to go on at each state.
    pub reached: Literal,
    pub ends: Literal,
    /// That the property cannot be evaluated here.
    pub unjudged: Literal,
}

pub struct Step {
    selectors: Vec<(Literal, Move)>,
    /// By their number within a command.
    choices: Vec<Vec<Literal>>,
    /// That the path is to go on from the frame before, but that state is at fault; or the move is.
    pub faulty_state: Literal,
    pub faulty_move: Literal,
}

impl Step {
    pub fn inputs(&self) -> impl Iterator<Item = Literal> {
        self.selectors
            .iter()
            .map(|selector| selector.0)
            .chain(self.choices.iter().flatten().copied())
            .filter(|literal| literal.abs() != TRUE)
    }
}

/// A state within the variables' ranges, and that it is an initial one. If it `is_anchored` there, what is the
/// same in all initial states is constant.
pub fn first_state(model: &Model, solver: &Solver, is_anchored: bool) -> (Vec<Word<Literal>>, Literal) {
    let word = |variable: &Variable| match &variable.initial {
        Initial::AnyOf(values) if is_anchored && values.len() == 1 && values[0].value().is_some() => {
            Word::constant(values[0].low).within(solver, variable.range)
        }
        _ => {
            let word = Word {
                low: variable.range.low.into(),
                bits: (0..variable.range.bits()).map(|_| solver.input()).collect(),
            };
            solver.clause(&[-Word::constant(variable.range.high).less(solver, &word)]);
            word
        }
    };
    let words: Vec<_> = model.variables.iter().map(word).collect();
    let initial = solver.all(Circuit::new(solver, model, words.clone()).initial());
    (words, initial)
}

pub struct Unrolling<'a> {
    pub quest: &'a Quest<'a>,
    pub solver: Solver<'a>,
    /// That the first state is an initial one.
    pub initial: Literal,
    pub frames: Vec<Frame>,
    pub steps: Vec<Step>,
    /// Whether frames count the steps that the quest has left.
    is_anchored: bool,
}

impl<'a> Unrolling<'a> {
    /// From the initial states.
    pub fn anchored(quest: &'a Quest<'a>, budget: &'a Budget<'a>) -> Self {
        let this = Self::new(quest, Solver::new(budget, false), true);
        this.solver.clause(&[this.initial]);
        this
    }

    /// From any state within the variables' ranges.
    pub fn free(quest: &'a Quest<'a>, budget: &'a Budget<'a>, is_light: bool) -> Self {
        Self::new(quest, Solver::new(budget, is_light), false)
    }

    fn new(quest: &'a Quest<'a>, solver: Solver<'a>, is_anchored: bool) -> Self {
        let (words, initial) = first_state(quest.model, &solver, is_anchored);
        let mut this = Self { quest, solver, initial, frames: Vec::new(), steps: Vec::new(), is_anchored };
        this.add_frame(words, TRUE);
        this
    }

    fn circuit(&self, words: &[Word<Literal>]) -> Circuit<'_, Solver<'a>> {
        let mut circuit = Circuit::new(&self.solver, self.quest.model, words.to_vec());
        circuit.exprs = self.quest.exprs.clone();
        circuit
    }

    fn add_frame(&mut self, words: Vec<Word<Literal>>, reached: Literal) {
        let mut circuit = self.circuit(&words);
        let is_last = self.is_anchored && self.quest.steps == Some(self.frames.len() as u32);
        let hazards = &self.quest.model.properties[self.quest.property].hazards;
        let unjudged =
            self.solver.any([Gravity::Error, Gravity::Limit].map(|gravity| circuit.hazard(hazards, gravity)));
        let ends = self.solver.and(&circuit.bit(self.quest.ends[usize::from(is_last)]), &-unjudged);
        self.frames.push(Frame { words, reached, ends, unjudged });
    }

    pub fn last(&self) -> &Frame {
        &self.frames[self.steps.len()]
    }

    /// Adds a step, and the frame that it leads to.
    pub fn extend(&mut self) -> Result<(), Halt> {
        let (model, solver, from) = (self.quest.model, &self.solver, self.last());
        let mut circuit = self.circuit(&from.words);
        let (mut words, mut selectors, mut choices) =
            (from.words.clone(), Vec::new(), Vec::<Vec<Literal>>::new());
        let (mut one, mut is_legal, mut faulty) = (FALSE, TRUE, FALSE);
        for (number, group) in model.groups.iter().enumerate() {
            for (index, command) in group.commands.iter().enumerate() {
                let guard = solver.and(&circuit.bit(group.guard), &circuit.bit(command.guard));
                if guard == FALSE {
                    continue;
                }
                choices.resize(choices.len().max(command.choices.len()), Vec::new());
                let inputs = command.choices.iter().zip(&mut choices).map(|(choice, bits)| {
                    let range = choice.range(&model.exprs);
                    bits.resize_with(bits.len().max(range.bits() as usize), || solver.input());
                    Input::Binary(Word {
                        low: range.low.into(),
                        bits: bits[..range.bits() as usize].to_vec(),
                    })
                });
                let transition = circuit.transition(command, inputs.collect());
                let selector = if model.scheduler.is_some() { solver.input() } else { TRUE };
                let is_allowed = solver.all(transition.legal.into_iter().chain([guard, -one]));
                is_legal = solver.and(&is_legal, &solver.or(&-selector, &is_allowed));
                one = solver.or(&one, &selector);
                faulty = solver
                    .or(&faulty, &solver.and(&selector, &solver.or(&transition.error, &transition.limit)));
                for (id, value) in transition.updates {
                    words[id.index()] =
                        Word::choose(solver, &selector, &value, &words[id.index()], model.variable(id).range);
                }
                selectors.push((selector, Move { group: number, command: index, choices: Vec::new() }));
                solver.account()?;
            }
        }
        let goes_on = solver.all([from.reached, -from.unjudged, -from.ends, circuit.bit(self.quest.goes_on)]);
        let cannot_step = solver
            .any([Gravity::Error, Gravity::Limit].map(|gravity| circuit.hazard(&model.hazards, gravity)));
        let moves = solver.all([goes_on, -cannot_step, one, is_legal]);
        let step = Step {
            selectors,
            choices,
            faulty_state: solver.and(&goes_on, &cannot_step),
            faulty_move: solver.and(&moves, &faulty),
        };
        let reached = solver.and(&moves, &-faulty);
        self.steps.push(step);
        self.add_frame(words, reached);
        Ok(())
    }

    /// That the path reaches this frame, and meets a fault there or in the step from it, if there is one.
    pub fn fault_at(&self, depth: usize) -> Literal {
        let frame = &self.frames[depth];
        let of_step =
            self.steps.get(depth).into_iter().flat_map(|step| [step.faulty_state, step.faulty_move]);
        self.solver.any(of_step.chain([self.solver.and(&frame.reached, &frame.unjudged)]))
    }

    /// That the path ends at this frame.
    pub fn end_at(&self, depth: usize) -> Literal {
        self.solver.and(&self.frames[depth].reached, &self.frames[depth].ends)
    }

    /// That the path ends at this frame, or meets a fault there. The step from it must have been added.
    pub fn bad_at(&self, depth: usize) -> Literal {
        self.solver.or(&self.end_at(depth), &self.fault_at(depth))
    }

    /// The move that the solver has chosen for a step.
    pub fn chosen(&self, depth: usize) -> Option<Move> {
        let (model, step) = (self.quest.model, &self.steps[depth]);
        let by = &step.selectors.iter().find(|selector| self.solver.value(selector.0))?.1;
        let ranges = by.command(model).choices.iter().map(|choice| choice.range(&model.exprs));
        let choices = ranges
            .zip(&step.choices)
            .map(|(range, bits)| self.solver.number(range.low.into(), &bits[..range.bits() as usize]));
        Some(Move { choices: choices.collect(), ..by.clone() })
    }

    /// The first so many steps that the solver has chosen.
    pub fn route(&self, depth: usize) -> Route {
        let initial =
            self.frames[0].words.iter().map(|word| self.solver.number(word.low, &word.bits)).collect();
        Route { initial, moves: (0..depth).map_while(|depth| self.chosen(depth)).collect(), last: None }
    }

    pub fn path(&self, depth: usize) -> Vec<State> {
        let (Route { initial, moves, .. }, interpreter) =
            (self.route(depth), Interpreter::new(self.quest.model));
        let mut moves = moves.iter();
        std::iter::successors(Some(initial), |state| interpreter.apply(state, moves.next()?).ok()).collect()
    }
}
