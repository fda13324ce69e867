//! Rewriting formulas as they are built, so that engines have fewer fixpoints to compute.
//!
//! Each rule stays true if the operators are later given a bound on steps. None drops a search for a goal that
//! is nowhere: `A G true` still visits every state, and finds its faults.

use crate::{Claim, Formula, Horizon, Model, Temporal};

impl Model {
    /// A simpler formula that is true in just the same states, if there is one.
    pub(crate) fn rewritten(&self, claim: &Temporal) -> Option<Formula> {
        let takes_no_step = self.is_never(claim.hold) || self.is_never(!claim.goal);
        (takes_no_step && claim.horizon == Horizon::Unbounded).then_some(claim.goal)
    }

    /// Adds a part to a conjunction. `A G p && A G q` becomes the one invariant `A G (p && q)`.
    pub(crate) fn conjoin(&mut self, parts: &mut Vec<Formula>, part: Formula) {
        let invariant = |formula: &Formula| {
            let claim = self.temporal_claim(formula.claim).filter(|_| formula.negated)?;
            let is_plain =
                claim.horizon == Horizon::Unbounded && self.is_never(!claim.hold) && self.is_flat(claim);
            (is_plain && claim.is_controlled_by(self, true)).then_some(claim)
        };
        let earlier =
            || parts.iter().enumerate().find_map(|(at, other)| Some((at, invariant(other)?.clone())));
        let Some((second, (at, first))) =
            invariant(&part).and_then(|second| Some((second.clone(), earlier()?)))
        else {
            return parts.push(part);
        };
        let shown =
            |claim: &Temporal| format!("{}({})", if claim.text_is_negation { "" } else { "!" }, claim.text);
        let (goal, text) =
            (self.disjunction([first.goal, second.goal]), format!("{} && {}", shown(&first), shown(&second)));
        parts[at] =
            !self.add_claim(Claim::Temporal(Temporal { goal, text, text_is_negation: true, ..first }));
    }
}
