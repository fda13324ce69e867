//! Random runs, with the properties watched along the way.
//!
//! The scheduler, then a group's owner, then each choice pick evenly among what can still become a move.

use folkmoot_model::{
    Evaluator, Expr, Exprs, Fault, InitialStates, Interpreter, Model, Move, State, Step, Trace,
};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub struct Run {
    pub trace: Trace,
    /// The properties whose path formula this run makes true or false, in the order in which it does.
    pub settlements: Vec<Settlement>,
    /// The hazards met. Any but a warning ends the run.
    pub faults: Vec<Fault>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settlement {
    pub property: usize,
    pub satisfied: bool,
    pub after_steps: usize,
}

/// The conditions that make a property true and false: while steps are left and when none is, each for a
/// state that has a move and for a dead end.
struct Monitor {
    conditions: [[[Expr; 2]; 2]; 2],
    steps: Option<u32>,
    /// Its truth if a run stops short, for ever, with no condition met.
    at_dead_end: Option<bool>,
}

pub struct Simulator<'m> {
    model: &'m Model,
    interpreter: Interpreter<'m>,
    initial: InitialStates<'m>,
    exprs: Exprs,
    evaluator: Evaluator,
    monitors: Vec<Monitor>,
}

impl<'m> Simulator<'m> {
    /// After so many draws that fail the constraints, the start is found by search, and is no longer uniform.
    const MOST_DRAWS: usize = 2000;

    /// The model must have an initial state.
    pub fn new(model: &'m Model) -> Self {
        let mut exprs = model.exprs.clone();
        let monitor = |property: &folkmoot_model::Property| {
            let (formula, temporal) = (property.formula, model.temporal_claim(property.formula.claim));
            let mut conditions = |at_end, dead_end| match temporal
                .map(|temporal| model.settled(&mut exprs, temporal, at_end, Some(dead_end)))
            {
                Some([won, lost]) if formula.negated => [lost, won],
                Some(conditions) => conditions,
                None => [formula, !formula].map(|formula| model.surely(&mut exprs, formula, Some(dead_end))),
            };
            let is_flat = |temporal: &&folkmoot_model::Temporal| {
                model.claims_of(temporal.parts()).iter().all(|&part| model.temporal_claim(part).is_none())
            };
            Monitor {
                conditions: [false, true]
                    .map(|at_end| [false, true].map(|dead_end| conditions(at_end, dead_end))),
                steps: temporal.map_or(Some(0), |temporal| temporal.steps()),
                at_dead_end: temporal.filter(is_flat).map(|_| formula.negated),
            }
        };
        let monitors = model.properties.iter().map(monitor).collect();
        Self {
            model,
            interpreter: Interpreter::new(model),
            initial: InitialStates::new(model),
            exprs,
            evaluator: Evaluator::default(),
            monitors,
        }
    }

    /// Run number `number` of a seed. It depends on nothing else.
    pub fn run(&mut self, seed: u64, number: u64, steps: usize) -> Run {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(
            Xoshiro256PlusPlus::seed_from_u64(seed).random::<u64>() ^ number,
        );
        let trace = Trace { initial: self.start(&mut random), ..Trace::default() };
        let mut run = Run { trace, settlements: Vec::new(), faults: Vec::new() };
        let mut open: Vec<_> = (0..self.monitors.len()).collect();
        while let Some(step) = self.step(&mut run, &mut open, steps, &mut random).unwrap_or_else(|fault| {
            run.faults.push(fault);
            None
        }) {
            run.trace.steps.push(step);
        }
        run
    }

    fn start(&mut self, random: &mut impl Rng) -> State {
        (0..Self::MOST_DRAWS).find_map(|_| self.initial.draw(random).map(<[i32]>::to_vec)).unwrap_or_else(
            || {
                self.initial.restart_at_random(random);
                self.initial.next().expect("the model has an initial state")
            },
        )
    }

    fn step(
        &mut self,
        run: &mut Run,
        open: &mut Vec<usize>,
        most: usize,
        random: &mut impl Rng,
    ) -> Result<Option<Step>, Fault> {
        let (state, taken) = (run.trace.last(), run.trace.steps.len());
        open.iter().try_for_each(|&property| {
            self.interpreter.check(&self.model.properties[property].hazards, state, &[])
        })?;
        let can_step = self.interpreter.check_state(state);
        let by = if can_step.is_ok() { self.pick(state, random) } else { None };
        let is_dead_end = can_step.is_ok() && by.is_none();
        open.retain(|&property| {
            let satisfied = self.settle(property, state, taken, is_dead_end);
            run.settlements.extend(satisfied.map(|satisfied| Settlement {
                property,
                satisfied,
                after_steps: taken,
            }));
            satisfied.is_none()
        });
        if taken == most {
            return Ok(None);
        }
        can_step?;
        let Some(by) = by else {
            run.trace.ends_in_dead_end = true;
            return Ok(None);
        };
        let to = self.interpreter.apply(state, &by)?;
        for diagnostic in self.interpreter.warnings(state, &by) {
            if run.faults.iter().all(|earlier| earlier.diagnostic.span != diagnostic.span) {
                run.faults.push(Fault { gravity: folkmoot_model::Gravity::Warning, diagnostic });
            }
        }
        Ok(Some(Step { by, to }))
    }

    fn settle(&mut self, property: usize, state: &[i32], taken: usize, is_dead_end: bool) -> Option<bool> {
        let Monitor { conditions, steps, at_dead_end } = self.monitors[property];
        let mut judge = |at_end: bool| {
            let conditions = conditions[usize::from(at_end)][usize::from(is_dead_end)];
            conditions
                .iter()
                .position(|&condition| self.evaluator.value(&self.exprs, condition, state, &[]) != 0)
                .map(|at| at == 0)
        };
        match steps.map(|steps| taken.cmp(&(steps as usize))) {
            Some(std::cmp::Ordering::Greater) => None,
            Some(std::cmp::Ordering::Equal) => judge(true),
            Some(std::cmp::Ordering::Less) => {
                judge(false).or_else(|| judge(true).filter(|_| is_dead_end && at_dead_end.is_some()))
            }
            None => judge(false).or(at_dead_end.filter(|_| is_dead_end)),
        }
    }

    fn pick(&self, state: &[i32], random: &mut impl Rng) -> Option<Move> {
        let holds = |guard| self.interpreter.holds(guard, state);
        let mut groups: Vec<_> =
            (0..self.model.groups.len()).filter(|&group| holds(self.model.groups[group].guard)).collect();
        groups.shuffle(random);
        groups.into_iter().find_map(|group| {
            let members = &self.model.groups[group].commands;
            let mut commands: Vec<_> =
                (0..members.len()).filter(|&command| holds(members[command].guard)).collect();
            commands.shuffle(random);
            commands.into_iter().find_map(|command| {
                self.complete(state, Move { group, command, choices: Vec::new() }, random)
            })
        })
    }

    fn complete(&self, state: &[i32], partial: Move, random: &mut impl Rng) -> Option<Move> {
        let Some(choice) = partial.command(self.model).choices.get(partial.choices.len()) else {
            return Some(partial);
        };
        let mut values = self.interpreter.legal_values(choice, state, &partial.choices);
        values.shuffle(random);
        values.into_iter().find_map(|value| {
            self.complete(
                state,
                Move { choices: [&partial.choices[..], &[value]].concat(), ..partial },
                random,
            )
        })
    }
}
