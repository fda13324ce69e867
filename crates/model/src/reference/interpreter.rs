//! What one step of a model is.

use std::cell::RefCell;
use std::ops::ControlFlow;

use folkmoot_source::Diagnostic;

use crate::{Choice, Evaluator, Expr, Fault, Gravity, Hazard, InitialStates, Model, Move, State, Temporal};

pub struct Interpreter<'m> {
    pub model: &'m Model,
    evaluator: RefCell<Evaluator>,
}

impl<'m> Interpreter<'m> {
    pub fn new(model: &'m Model) -> Self {
        Self { model, evaluator: RefCell::default() }
    }

    pub fn value(&self, expr: Expr, state: &[i32], choices: &[i32]) -> i32 {
        self.evaluator.borrow_mut().value(&self.model.exprs, expr, state, choices)
    }

    pub fn holds(&self, condition: Expr, state: &[i32]) -> bool {
        self.value(condition, state, &[]) != 0
    }

    pub fn is_initial(&self, state: &[i32]) -> bool {
        InitialStates::extending(self.model, |id| Some(state[id.index()]))
            .next()
            .is_some_and(|found| found == state)
    }

    /// The legal values of the choice that follows those `made`.
    pub fn legal_values(&self, choice: &Choice, state: &[i32], made: &[i32]) -> Vec<i32> {
        let candidates = self.value(choice.low, state, made)..=self.value(choice.high, state, made);
        candidates.filter(|&value| self.value(choice.legal, state, &[made, &[value]].concat()) != 0).collect()
    }

    /// Visits the moves of a state in ascending order. There can be billions, so `visit` may stop it.
    pub fn each_move<B>(
        &self,
        state: &[i32],
        mut visit: impl FnMut(&Move) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        for (group, members) in self.model.groups.iter().enumerate() {
            if !self.holds(members.guard, state) {
                continue;
            }
            for (command, definition) in members.commands.iter().enumerate() {
                if self.holds(definition.guard, state) {
                    self.complete(state, &mut Move { group, command, choices: Vec::new() }, &mut visit)?;
                }
            }
        }
        ControlFlow::Continue(())
    }

    fn complete<B>(
        &self,
        state: &[i32],
        partial: &mut Move,
        visit: &mut impl FnMut(&Move) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let Some(choice) = partial.command(self.model).choices.get(partial.choices.len()) else {
            return visit(partial);
        };
        for value in self.legal_values(choice, state, &partial.choices) {
            partial.choices.push(value);
            self.complete(state, partial, visit)?;
            partial.choices.pop();
        }
        ControlFlow::Continue(())
    }

    pub fn moves(&self, state: &[i32]) -> Vec<Move> {
        let mut moves = Vec::new();
        let _ = self.each_move::<()>(state, |found| {
            moves.push(found.clone());
            ControlFlow::Continue(())
        });
        moves
    }

    pub fn find_move(&self, state: &[i32], is_wanted: impl Fn(&Move) -> bool) -> Option<Move> {
        let visit = |by: &Move| {
            if is_wanted(by) { ControlFlow::Break(by.clone()) } else { ControlFlow::Continue(()) }
        };
        self.each_move(state, visit).break_value()
    }

    pub fn is_dead_end(&self, state: &[i32]) -> bool {
        self.find_move(state, |_| true).is_none()
    }

    pub fn is_legal(&self, state: &[i32], by: &Move) -> bool {
        let Some(group) = self.model.groups.get(by.group) else { return false };
        let Some(command) = group.commands.get(by.command) else { return false };
        let is_legal = |(choice, value): (&Choice, &i32)| {
            let of = |expr| self.value(expr, state, &by.choices);
            (of(choice.low)..=of(choice.high)).contains(value) && of(choice.legal) != 0
        };
        self.holds(group.guard, state)
            && self.holds(command.guard, state)
            && command.choices.len() == by.choices.len()
            && command.choices.iter().zip(&by.choices).all(is_legal)
    }

    /// The state that a legal move leads to, from a state that passes [`Interpreter::check_state`].
    pub fn apply(&self, state: &[i32], by: &Move) -> Result<State, Fault> {
        let command = by.command(self.model);
        self.check(&command.hazards, state, &by.choices)?;
        let values = command.updates.iter().map(|update| update.value);
        let values = self.evaluator.borrow_mut().values(&self.model.exprs, values, state, &by.choices);
        let mut next = state.to_vec();
        for (update, value) in command.updates.iter().zip(values) {
            next[update.variable.index()] = value;
        }
        for order in &self.model.orders {
            let mut stamps: Vec<i32> = order.iter().map(|stamp| next[stamp.index()]).collect();
            stamps.sort_unstable();
            stamps.dedup();
            for stamp in order {
                next[stamp.index()] = stamps.partition_point(|&other| other < next[stamp.index()]) as i32;
            }
        }
        for update in &command.updates {
            let variable = self.model.variable(update.variable);
            let value = next[update.variable.index()];
            assert!(variable.range.contains(value), "no hazard guards `{}` against {value}", variable.name);
        }
        Ok(next)
    }

    /// Whether steps may be taken from this state at all.
    pub fn check_state(&self, state: &[i32]) -> Result<(), Fault> {
        self.check(&self.model.hazards, state, &[])
    }

    /// The first of the hazards that holds and is more than a warning.
    pub fn check(&self, hazards: &[Hazard], state: &[i32], choices: &[i32]) -> Result<(), Fault> {
        let mut faults =
            hazards.iter().filter(|hazard| hazard.stops()).filter_map(|h| self.fault(h, state, choices));
        faults.next().map_or(Ok(()), Err)
    }

    pub fn warnings(&self, state: &[i32], by: &Move) -> Vec<Diagnostic> {
        let warnings = by.command(self.model).hazards.iter().filter(|hazard| !hazard.stops());
        warnings
            .filter_map(|hazard| self.fault(hazard, state, &by.choices))
            .map(|fault| fault.diagnostic)
            .collect()
    }

    fn fault(&self, hazard: &Hazard, state: &[i32], choices: &[i32]) -> Option<Fault> {
        if self.value(hazard.condition, state, choices) == 0 {
            return None;
        }
        let message = match hazard.value {
            Some(value) => format!("{} {}", hazard.message, self.value(value, state, choices)),
            None => hazard.message.clone(),
        };
        let diagnostic = match hazard.gravity {
            Gravity::Error => Diagnostic::error(hazard.code, message),
            Gravity::Limit | Gravity::Warning => Diagnostic::warning(hazard.code, message),
        };
        Some(Fault { gravity: hazard.gravity, diagnostic: diagnostic.at(hazard.span) })
    }

    /// The part of a move that is decided in the first of a step's two turns.
    pub fn lead(&self, temporal: &Temporal, by: &Move) -> Vec<i32> {
        let (model, group) = (self.model, &self.model.groups[by.group]);
        let command = temporal.is_led(model, group, None).then_some(by.command as i32);
        let choices = by.command(model).choices.iter().zip(&by.choices);
        let led = choices
            .filter(|(choice, _)| temporal.is_led(model, group, Some(choice)))
            .map(|(_, &value)| value);
        [by.group as i32].into_iter().chain(command).chain(led).collect()
    }
}
