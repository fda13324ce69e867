//! Re-checking evidence with the reference interpreter alone.
//!
//! The prover plays as the evidence says, and the refuter in every possible way. The evidence is good if
//! the prover wins all those plays. Nothing in it is trusted: at worst it makes the prover play badly.

use std::ops::ControlFlow;

use foldhash::HashMap;
use folkmoot_model::{
    Claim, Evidence, Formula, Horizon, InitialStates, Interpreter, Model, Move, Plan, Property, Purpose,
    Slot, State, Trace,
};

/// The most moves that `folkmoot replay` makes before it answers "unknown".
pub const MOST_REPLAYED_MOVES: usize = 10_000_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Objection {
    /// What is wrong with the evidence.
    Flaw(String),
    TooLarge,
}

type Position = (Purpose, State);

#[derive(Clone)]
enum Standing {
    Entered,
    Won,
    Lost(Objection),
}

/// Checks that the evidence shows what it says of the property, making at most `most_moves` moves.
pub fn replay(
    model: &Model,
    property: &Property,
    evidence: &Evidence,
    most_moves: usize,
) -> Result<(), Objection> {
    let strategy = evidence.strategy.clone().unwrap_or_default();
    let mut game = Game {
        interpreter: Interpreter::new(model),
        property,
        evidence,
        rules: strategy.rules.into_iter().map(|rule| ((rule.purpose, rule.state), rule.plan)).collect(),
        plans: strategy.plans,
        standings: HashMap::default(),
        moves_left: most_moves,
    };
    if let Some(trace) = &evidence.trace {
        game.adopt(trace).map_err(Objection::Flaw)?;
    }
    match (&evidence.trace, evidence.holds) {
        (_, true) => InitialStates::new(model)
            .try_for_each(|state| game.spend().and_then(|()| game.show(property.formula, &state))),
        (Some(trace), false) => game.show(!property.formula, &trace.initial),
        (None, false) => Err(Objection::Flaw("it names no initial state".into())),
    }
}

/// The state that a move leads to, or what is wrong with the move.
pub(crate) fn step(interpreter: &Interpreter, state: &[i32], by: &Move) -> Result<State, String> {
    if !interpreter.is_legal(state, by) {
        return Err("a move is not legal".into());
    }
    let next = interpreter.check_state(state).and_then(|()| interpreter.apply(state, by));
    next.map_err(|fault| format!("a step is faulty: {}", fault.diagnostic.message))
}

struct Game<'a> {
    interpreter: Interpreter<'a>,
    property: &'a Property,
    evidence: &'a Evidence,
    /// By the values of the evidence's variables.
    rules: HashMap<Position, usize>,
    plans: Vec<Plan>,
    standings: HashMap<Position, Standing>,
    moves_left: usize,
}

impl Game<'_> {
    /// Checks each step of the trace, and makes it a rule.
    fn adopt(&mut self, trace: &Trace) -> Result<(), String> {
        if !self.interpreter.is_initial(&trace.initial) {
            return Err("the trace does not start in an initial state".into());
        }
        for (taken, (next, &purpose)) in trace.steps.iter().zip(&self.evidence.purposes).enumerate() {
            let reached = step(&self.interpreter, trace.state(taken), &next.by)
                .map_err(|flaw| format!("at step {}, {flaw}", taken + 1))?;
            if reached != next.to {
                return Err(format!("step {} leads to another state than the trace says", taken + 1));
            }
            self.plans.push(Plan::Done);
            for slot in self.slots(purpose, &next.by).into_iter().rev() {
                self.plans.push(Plan::Pick {
                    slot,
                    value: slot.read(&next.by).unwrap_or(0),
                    then: self.plans.len() - 1,
                });
            }
            self.rules.insert((purpose, self.view(trace.state(taken))), self.plans.len() - 1);
        }
        match trace.loops_to {
            Some(start)
                if start >= trace.steps.len() || self.view(trace.state(start)) != self.view(trace.last()) =>
            {
                Err("the loop does not close".into())
            }
            _ if trace.ends_in_dead_end && !self.interpreter.is_dead_end(trace.last()) => {
                Err("the last state is no dead end".into())
            }
            _ => Ok(()),
        }
    }

    fn view(&self, state: &[i32]) -> Vec<i32> {
        self.evidence.variables.iter().map(|id| state[id.index()]).collect()
    }

    /// The parts of a move like `by`, in the order in which they are decided.
    fn slots(&self, purpose: Purpose, by: &Move) -> Vec<Slot> {
        let model = self.interpreter.model;
        match model.scheduler {
            Some(_) => (0..by.choices.len() + 2).map(Slot::at_depth).collect(),
            None => {
                Slot::of_concurrent(model, purpose.temporal(model)).into_iter().map(Slot::Choice).collect()
            }
        }
    }

    fn spend(&mut self) -> Result<(), Objection> {
        self.moves_left = self.moves_left.checked_sub(1).ok_or(Objection::TooLarge)?;
        Ok(())
    }

    fn flaw(&self, what: &str, state: &[i32]) -> Objection {
        let value = |&id| {
            format!(
                "{} = {}",
                self.interpreter.model.variable(id).name,
                state[folkmoot_model::VarId::index(id)]
            )
        };
        let values: Vec<_> = self.evidence.variables.iter().take(24).map(value).collect();
        Objection::Flaw(if values.is_empty() {
            what.into()
        } else {
            format!("{what} where {}", values.join(", "))
        })
    }

    fn show(&mut self, formula: Formula, state: &[i32]) -> Result<(), Objection> {
        let (model, truth) = (self.interpreter.model, !formula.negated);
        let is_shown = match model.claim(formula.claim) {
            Claim::Atom(atom) => {
                self.interpreter.check(&self.property.hazards, state, &[]).is_ok()
                    && self.interpreter.holds(*atom, state) == truth
            }
            Claim::DeadEnd => {
                self.interpreter.check_state(state).is_ok() && self.interpreter.is_dead_end(state) == truth
            }
            Claim::All(parts) if truth => return parts.iter().try_for_each(|&part| self.show(part, state)),
            Claim::All(parts) => {
                let mut worst = None;
                for &part in parts {
                    let Err(objection) = self.show(!part, state) else { return Ok(()) };
                    worst = worst.filter(|worst| *worst == Objection::TooLarge).or(Some(objection));
                }
                return worst.map_or(Ok(()), Err);
            }
            Claim::Temporal(temporal) => {
                return self.play((Purpose::start(formula.claim, truth, temporal), state.to_vec()));
            }
        };
        if is_shown { Ok(()) } else { Err(self.flaw("a play breaks a condition of the formula", state)) }
    }

    /// Follows every play from a position, depth first.
    fn play(&mut self, start: Position) -> Result<(), Objection> {
        let must_end = start.0.truth && start.0.temporal(self.interpreter.model).steps().is_none();
        let (mut path, mut entered) = (Vec::<(Position, Vec<State>)>::new(), Vec::new());
        let mut next = Some(start);
        let objection = loop {
            match next.take().map(|position| (self.standings.get(&position), position)) {
                Some((Some(Standing::Lost(objection)), _)) => break objection.clone(),
                Some((Some(Standing::Entered), (_, state))) if must_end => {
                    break self.flaw("a play can go round for ever without the goal", &state);
                }
                Some((None, position)) => match self.successors(position.0, &position.1) {
                    Ok(successors) => {
                        self.standings.insert(position.clone(), Standing::Entered);
                        entered.push(position.clone());
                        path.push((position, successors));
                    }
                    Err(objection) => break objection,
                },
                _ => {}
            }
            let Some((position, successors)) = path.last_mut() else { return Ok(()) };
            next = successors.pop().map(|state| (position.0.after_step(), state));
            if next.is_none() {
                self.standings.extend(path.pop().map(|(position, _)| (position, Standing::Won)));
            }
        };
        // What was won may have leant on a position of the path.
        entered.iter().for_each(|position| _ = self.standings.remove(position));
        self.standings
            .extend(path.into_iter().map(|(position, _)| (position, Standing::Lost(objection.clone()))));
        Err(objection)
    }

    /// Checks what the position asks of its own state, and gives the states where play goes on.
    fn successors(&mut self, purpose: Purpose, state: &[i32]) -> Result<Vec<State>, Objection> {
        let temporal = purpose.temporal(self.interpreter.model);
        let last = if let Horizon::Steps { last, .. } = temporal.horizon {
            Some(last.being(purpose.truth))
        } else {
            None
        };
        if let Some(last) = last.filter(|_| purpose.steps_left == 0) {
            return self.show(last, state).map(|()| Vec::new());
        }
        let (way_out, condition) =
            if purpose.truth { (temporal.goal, temporal.hold) } else { (!temporal.hold, !temporal.goal) };
        let plan = self.rules.get(&(purpose, self.view(state))).copied();
        let is_over = match plan.is_none().then(|| self.show(way_out, state)) {
            Some(Err(Objection::TooLarge)) => return Err(Objection::TooLarge),
            outcome => outcome == Some(Ok(())),
        };
        if !(is_over && purpose.truth) {
            self.show(condition, state)?;
        }
        if is_over {
            return Ok(Vec::new());
        }
        self.interpreter.check_state(state).map_err(|fault| self.flaw(&fault.diagnostic.message, state))?;
        let mut successors = Vec::new();
        if self.interpreter.model.scheduler.is_none() {
            let mut by = Move {
                choices: vec![0; Move::default().command(self.interpreter.model).choices.len()],
                ..Move::default()
            };
            let choices = by.command(self.interpreter.model).choices.iter().enumerate();
            let opposed = choices
                .filter(|&(index, _)| !purpose.is_provers(self.interpreter.model, 0, Slot::Choice(index)));
            let replies = opposed.map(|(index, choice)| {
                self.interpreter.legal_values(choice, state, &by.choices[..index]).len()
            });
            if replies.fold(1, usize::saturating_mul) > self.moves_left {
                return Err(Objection::TooLarge);
            }
            self.join(purpose, state, &self.slots(purpose, &by), plan, &mut by, &mut successors)?;
        } else {
            let moves = self
                .dictated(purpose, state, plan)
                .map_or_else(|| self.all_moves(state), |by| Ok(vec![by]))?;
            self.schedule(purpose, state, &moves, 0, plan, &mut successors)?;
        }
        match last {
            Some(last) if successors.is_empty() => self.show(last, state)?,
            None if successors.is_empty() && purpose.truth => {
                return Err(self.flaw("a play stops short of the goal", state));
            }
            _ => {}
        }
        successors.sort_unstable();
        successors.dedup();
        Ok(successors)
    }

    /// The legal move that the plan spells out, if the refuter has no say in it.
    fn dictated(&self, purpose: Purpose, state: &[i32], plan: Option<usize>) -> Option<Move> {
        let (mut values, mut plan) = (Vec::new(), plan?);
        while let Plan::Pick { slot, value, then } = self.plans[plan]
            && slot == Slot::at_depth(values.len())
        {
            values.push(value);
            plan = then;
        }
        let [group, command, choices @ ..] = &values[..] else { return None };
        let by = Move { group: *group as usize, command: *command as usize, choices: choices.to_vec() };
        let is_provers = |slot| purpose.is_provers(self.interpreter.model, by.group, slot);
        (self.interpreter.is_legal(state, &by) && is_provers(Slot::Group) && is_provers(Slot::Command))
            .then_some(by)
    }

    fn all_moves(&self, state: &[i32]) -> Result<Vec<Move>, Objection> {
        let mut moves = Vec::new();
        let listing = self.interpreter.each_move(state, |by| {
            moves.push(by.clone());
            if moves.len() > self.moves_left { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        listing.continue_value().map(|()| moves).ok_or(Objection::TooLarge)
    }

    /// The values that a slot is given, out of the legal ones, each with the plan that follows.
    fn options(
        &self,
        is_provers: bool,
        slot: Slot,
        legal: Vec<i32>,
        plan: Option<usize>,
        state: &[i32],
    ) -> Result<Vec<(i32, Option<usize>)>, Objection> {
        Plan::follow(&self.plans, plan, slot, is_provers, legal)
            .ok_or_else(|| self.flaw("the strategy makes a move that is not legal", state))
    }

    /// Completes a joint move in every way that the plan allows.
    fn join(
        &mut self,
        purpose: Purpose,
        state: &[i32],
        slots: &[Slot],
        plan: Option<usize>,
        by: &mut Move,
        successors: &mut Vec<State>,
    ) -> Result<(), Objection> {
        let model = self.interpreter.model;
        let Some((&slot @ Slot::Choice(index), rest)) = slots.split_first() else {
            return self.make(state, by, successors);
        };
        let legal =
            self.interpreter.legal_values(&by.command(model).choices[index], state, &by.choices[..index]);
        for (value, then) in self.options(purpose.is_provers(model, 0, slot), slot, legal, plan, state)? {
            by.choices[index] = value;
            self.join(purpose, state, rest, then, by, successors)?;
        }
        Ok(())
    }

    /// Makes those of the moves that the plan allows. They agree on the slots above `depth`.
    fn schedule(
        &mut self,
        purpose: Purpose,
        state: &[i32],
        moves: &[Move],
        depth: usize,
        plan: Option<usize>,
        successors: &mut Vec<State>,
    ) -> Result<(), Objection> {
        let slot = Slot::at_depth(depth);
        let Some(first) = moves.first() else { return Ok(()) };
        if slot.read(first).is_none() {
            return self.make(state, first, successors);
        }
        let mut legal: Vec<_> = moves.iter().filter_map(|by| slot.read(by)).collect();
        legal.dedup();
        for (value, then) in self.options(
            purpose.is_provers(self.interpreter.model, first.group, slot),
            slot,
            legal,
            plan,
            state,
        )? {
            let from = |value| moves.partition_point(|by| slot.read(by).map(i64::from) < Some(value));
            self.schedule(
                purpose,
                state,
                &moves[from(value.into())..from(i64::from(value) + 1)],
                depth + 1,
                then,
                successors,
            )?;
        }
        Ok(())
    }

    fn make(&mut self, state: &[i32], by: &Move, successors: &mut Vec<State>) -> Result<(), Objection> {
        self.spend()?;
        successors.push(
            self.interpreter.apply(state, by).map_err(|fault| self.flaw(&fault.diagnostic.message, state))?,
        );
        Ok(())
    }
}
