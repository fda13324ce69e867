//! What the evidence plays in a position, and which moves that leaves to the other side.

use std::ops::ControlFlow;

use foldhash::HashMap;
use folkmoot_model::{
    Claim, Evidence, Formula, Interpreter, Model, Move, Plan, Purpose, Slot, Step, Strategy,
};
use serde::Serialize;

use crate::html::tables::Set;

/// A position with more moves is left out.
const MOST_MOVES_OF_A_POSITION: usize = 4_096;

/// Why a position has no moves on the page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Ending {
    /// The play has gone the prover's way, whatever follows.
    Decided,
    NoStepLeft,
    DeadEnd,
    /// Whether the play is decided depends on a claim for which there are no rules.
    Unruled,
    /// The page, or the preview of the strategy, holds no more.
    Beyond,
}

pub struct Prover<'a> {
    interpreter: Interpreter<'a>,
    evidence: &'a Evidence,
    strategy: &'a Strategy,
    rules: HashMap<(Purpose, Vec<i32>), usize>,
}

/// A move that is decided up to some slot.
#[derive(Clone)]
struct Partial {
    by: Move,
    plan: Option<usize>,
    /// The slots that the refuter has decided.
    open: Vec<Slot>,
}

impl<'a> Prover<'a> {
    pub fn new(model: &'a Model, evidence: &'a Evidence) -> Option<Self> {
        let strategy = evidence.strategy.as_ref().filter(|strategy| !strategy.rules.is_empty())?;
        let rules =
            strategy.rules.iter().map(|rule| ((rule.purpose, rule.state.clone()), rule.plan)).collect();
        Some(Self { interpreter: Interpreter::new(model), evidence, strategy, rules })
    }

    fn rule(&self, purpose: Purpose, state: &[i32]) -> Option<usize> {
        let view = self.evidence.variables.iter().map(|id| state[id.index()]).collect();
        self.rules.get(&(purpose, view)).copied()
    }

    fn needs_no_rules(&self, purpose: Purpose) -> bool {
        let model = self.interpreter.model;
        purpose.temporal(model).is_controlled_by(model, !purpose.truth)
    }

    /// Whether a position that the prover wins makes a game: it has a rule, or leads to games that have.
    pub fn can_play(&self, purpose: Purpose, state: &[i32]) -> bool {
        let model = self.interpreter.model;
        let has_rules = |claim: &usize| self.strategy.rules.iter().any(|rule| rule.purpose.claim == *claim);
        self.rule(purpose, state).is_some()
            || self.needs_no_rules(purpose)
                && model.claims_of(purpose.temporal(model).parts()).iter().any(has_rules)
    }

    /// The games by which the formula is shown here. Unless it `is_known` to be true, only a rule vouches for one.
    pub fn games(&self, formula: Formula, state: &[i32], is_known: bool) -> Vec<Purpose> {
        let truth = !formula.negated;
        match self.interpreter.model.claim(formula.claim) {
            Claim::Atom(_) | Claim::DeadEnd => Vec::new(),
            Claim::All(parts) => parts
                .iter()
                .flat_map(|part| self.games(part.being(truth), state, is_known && truth))
                .collect(),
            Claim::Temporal(temporal) => {
                let purpose = Purpose::start(formula.claim, truth, temporal);
                let is_game = if is_known {
                    self.can_play(purpose, state)
                } else {
                    self.rule(purpose, state).is_some()
                };
                Vec::from_iter(is_game.then_some(purpose))
            }
        }
    }

    /// The games about the parts of a claim that can start in this position.
    pub fn challenges(&self, purpose: Purpose, state: &[i32]) -> Vec<Purpose> {
        let parts = purpose.temporal(self.interpreter.model).parts();
        let games = parts.flat_map(|part| self.games(part.being(purpose.truth), state, false));
        games.collect::<Set<_>>().into_iter().collect()
    }

    /// Whether the evidence shows the formula here. `None` if its rules do not tell.
    fn shows(&self, formula: Formula, state: &[i32]) -> Option<bool> {
        let truth = !formula.negated;
        match self.interpreter.model.claim(formula.claim) {
            Claim::Atom(atom) => Some(self.interpreter.holds(*atom, state) == truth),
            Claim::DeadEnd => Some(self.interpreter.is_dead_end(state) == truth),
            Claim::All(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.shows(part.being(truth), state)).collect();
                if parts.contains(&Some(!truth)) {
                    Some(!truth)
                } else {
                    (!parts.contains(&None)).then_some(truth)
                }
            }
            Claim::Temporal(temporal) => {
                let purpose = Purpose::start(formula.claim, truth, temporal);
                match self.rule(purpose, state) {
                    Some(_) => Some(true),
                    None if truth && self.shows(temporal.goal, state) == Some(true) => Some(true),
                    // Whole evidence has a rule for each claim that it relies on, unless that needs no step or no choice.
                    None => {
                        let is_ruled = self.strategy.is_complete && !self.needs_no_rules(purpose);
                        let way_out = if truth { temporal.goal } else { !temporal.hold };
                        (is_ruled && self.shows(way_out, state) == Some(false)).then_some(false)
                    }
                }
            }
        }
    }

    /// The plan for a position that the prover wins, if it has a choice there; or why play ends.
    pub fn plan(&self, purpose: Purpose, state: &[i32]) -> Result<Option<usize>, Ending> {
        let (model, temporal) = (self.interpreter.model, purpose.temporal(self.interpreter.model));
        if temporal.steps().is_some() && purpose.steps_left == 0 {
            return Err(Ending::NoStepLeft);
        }
        if let Some(plan) = self.rule(purpose, state) {
            return Ok(Some(plan));
        }
        match self.shows(if purpose.truth { temporal.goal } else { !temporal.hold }, state) {
            Some(true) => Err(Ending::Decided),
            _ if model.scheduler.is_some() && self.interpreter.is_dead_end(state) => Err(Ending::DeadEnd),
            Some(false) if self.needs_no_rules(purpose) => Ok(None),
            Some(false) => Err(Ending::Beyond),
            None if !self.strategy.is_complete => Err(Ending::Beyond),
            None if self.needs_no_rules(purpose) => Err(Ending::Unruled),
            None => Err(Ending::Decided),
        }
    }

    /// Every step that the plan allows, with the slots that the refuter decides. `None` if they are too many.
    pub fn steps(
        &self,
        purpose: Purpose,
        state: &[i32],
        plan: Option<usize>,
    ) -> Option<Vec<(Step, Vec<Slot>)>> {
        let (interpreter, model) = (&self.interpreter, self.interpreter.model);
        interpreter.check_state(state).ok()?;
        let (order, listed) = match model.scheduler {
            None => (Slot::of_concurrent(model, purpose.temporal(model)), Vec::new()),
            Some(_) => (Vec::new(), self.all_moves(state)?),
        };
        let by = Move { choices: vec![0; order.len()], ..Move::default() };
        let (mut partials, mut steps) = (vec![Partial { by, plan, open: Vec::new() }], Vec::new());
        for depth in 0.. {
            for partial in std::mem::take(&mut partials) {
                let by = &partial.by;
                let next = match model.joint_command() {
                    Some(command) => order.get(depth).map(|&at| {
                        (
                            Slot::Choice(at),
                            interpreter.legal_values(&command.choices[at], state, &by.choices[..at]),
                        )
                    }),
                    None => (depth < 2 || depth - 2 < by.command(model).choices.len())
                        .then(|| (Slot::at_depth(depth), continuations(&listed, by, depth))),
                };
                match next {
                    Some((slot, legal)) => partials.extend(self.decide(purpose, &partial, slot, legal)?),
                    None => steps.push((
                        Step { to: interpreter.apply(state, by).ok()?, by: partial.by },
                        partial.open,
                    )),
                }
                if partials.len() > MOST_MOVES_OF_A_POSITION {
                    return None;
                }
            }
            if partials.is_empty() {
                break;
            }
        }
        Some(steps)
    }

    fn all_moves(&self, state: &[i32]) -> Option<Vec<Move>> {
        let mut moves = Vec::new();
        let listing = self.interpreter.each_move(state, |by| {
            moves.push(by.clone());
            if moves.len() > MOST_MOVES_OF_A_POSITION {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        listing.is_continue().then_some(moves)
    }

    /// Gives the slot the prover's value, or else each of the refuter's.
    fn decide(
        &self,
        purpose: Purpose,
        partial: &Partial,
        slot: Slot,
        legal: Vec<i32>,
    ) -> Option<Vec<Partial>> {
        let is_provers = purpose.is_provers(self.interpreter.model, partial.by.group, slot);
        let options = Plan::follow(&self.strategy.plans, partial.plan, slot, is_provers, legal)?;
        let decided = |(value, plan): (i32, Option<usize>)| {
            let mut next = Partial { plan, ..partial.clone() };
            match slot {
                Slot::Group => next.by.group = value as usize,
                Slot::Command => next.by.command = value as usize,
                Slot::Choice(at) if at < next.by.choices.len() => next.by.choices[at] = value,
                Slot::Choice(_) => next.by.choices.push(value),
            }
            next.open.extend((!is_provers).then_some(slot));
            next
        };
        Some(options.into_iter().map(decided).collect())
    }
}

/// The values at `depth` of those among the ascending moves that agree with `by` above it.
fn continuations(moves: &[Move], by: &Move, depth: usize) -> Vec<i32> {
    let agrees = |other: &&Move| (0..depth).map(Slot::at_depth).all(|slot| slot.read(other) == slot.read(by));
    let mut values: Vec<_> =
        moves.iter().filter(agrees).filter_map(|by| Slot::at_depth(depth).read(by)).collect();
    values.dedup();
    values
}
