//! What a single run can show of a property.

use std::cmp::Ordering;

use folkmoot_model::{Expr, Exprs, Model, Property, Temporal};

pub struct Monitor {
    /// The conditions that make it true and false: while steps are left and when none is, each for a state
    /// that has a move and for a dead end.
    pub conditions: [[[Expr; 2]; 2]; 2],
    steps: Option<u32>,
    /// Its truth if a run stops short, for ever, with no condition met.
    at_dead_end: Option<bool>,
}

impl Monitor {
    pub fn new(model: &Model, exprs: &mut Exprs, property: &Property) -> Self {
        let (formula, temporal) = (property.formula, model.temporal_claim(property.formula.claim));
        let mut conditions = |at_end, dead_end| match temporal
            .map(|temporal| model.settled(exprs, temporal, at_end, Some(dead_end)))
        {
            Some([won, lost]) if formula.negated => [lost, won],
            Some(conditions) => conditions,
            None => [formula, !formula].map(|formula| model.surely(exprs, formula, Some(dead_end))),
        };
        let is_flat = |temporal: &&Temporal| {
            model.claims_of(temporal.parts()).iter().all(|&part| model.temporal_claim(part).is_none())
        };
        Self {
            conditions: [false, true]
                .map(|at_end| [false, true].map(|dead_end| conditions(at_end, dead_end))),
            steps: temporal.map_or(Some(0), |temporal| temporal.steps()),
            at_dead_end: temporal.filter(is_flat).map(|_| formula.negated),
        }
    }

    /// The truth after so many steps, if they settle it. `judge` says what the conditions for the end, or
    /// for before it, make of the state.
    pub fn settle(
        &self,
        taken: usize,
        is_dead_end: bool,
        mut judge: impl FnMut(bool) -> Option<bool>,
    ) -> Option<bool> {
        match self.steps.map(|steps| taken.cmp(&(steps as usize))) {
            Some(Ordering::Greater) => None,
            Some(Ordering::Equal) => judge(true),
            Some(Ordering::Less) if is_dead_end && self.at_dead_end.is_some() => {
                judge(false).or_else(|| judge(true))
            }
            Some(Ordering::Less) => judge(false),
            None => judge(false).or(self.at_dead_end.filter(|_| is_dead_end)),
        }
    }
}
