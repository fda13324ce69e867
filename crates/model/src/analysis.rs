//! What the shape of a formula tells an engine before any search.

use crate::{Claim, Expr, Exprs, Formula, Horizon, Model, Property, Temporal};

impl Model {
    /// Whether the formula is the constant false.
    pub fn is_never(&self, formula: Formula) -> bool {
        let never = if formula.negated { Expr::TRUE } else { Expr::FALSE };
        matches!(self.claims[formula.claim], Claim::Atom(atom) if atom == never)
    }

    /// A condition under which the formula is sure to hold, knowing of the moves from the state at most
    /// whether it is a dead end.
    pub fn surely(&self, exprs: &mut Exprs, formula: Formula, dead_end: Option<bool>) -> Expr {
        let truth = !formula.negated;
        match &self.claims[formula.claim] {
            Claim::Atom(atom) if truth => *atom,
            Claim::Atom(atom) => exprs.not(*atom),
            Claim::DeadEnd if dead_end == Some(truth) => Expr::TRUE,
            Claim::DeadEnd | Claim::Temporal(_) => Expr::FALSE,
            Claim::All(parts) => {
                let parts: Vec<_> =
                    parts.iter().map(|part| self.surely(exprs, part.being(truth), dead_end)).collect();
                if truth { exprs.all(parts) } else { exprs.any(parts) }
            }
        }
    }

    /// Conditions under which a temporal claim is sure to be true, and sure to be false, without a step.
    pub fn settled(
        &self,
        exprs: &mut Exprs,
        temporal: &Temporal,
        at_end: bool,
        dead_end: Option<bool>,
    ) -> [Expr; 2] {
        let mut surely = |formula| self.surely(exprs, formula, dead_end);
        match temporal.horizon {
            Horizon::Steps { last, .. } if at_end => [surely(last), surely(!last)],
            _ => {
                let (won, missed, broken) =
                    (surely(temporal.goal), surely(!temporal.goal), surely(!temporal.hold));
                [won, exprs.and(missed, broken)]
            }
        }
    }

    /// How many steps ahead these properties can look, if there is a limit.
    pub fn horizon(&self, properties: impl IntoIterator<Item = usize>) -> Option<u32> {
        let lookahead = |property: usize| self.lookahead(self.properties[property].formula);
        properties.into_iter().try_fold(0, |most, property| Some(most.max(lookahead(property)?)))
    }

    /// How many steps ahead the formula can look, if there is a limit.
    pub fn lookahead(&self, formula: Formula) -> Option<u32> {
        match &self.claims[formula.claim] {
            Claim::Atom(_) => Some(0),
            Claim::DeadEnd => Some(1),
            Claim::All(parts) => {
                parts.iter().try_fold(0, |most, &part| Some(most.max(self.lookahead(part)?)))
            }
            Claim::Temporal(Temporal { horizon: Horizon::Unbounded, .. }) => None,
            Claim::Temporal(Temporal { horizon: Horizon::Steps { count, last }, goal, hold, .. }) => {
                let on_the_way = self.lookahead(*goal)?.max(self.lookahead(*hold)?).saturating_sub(1);
                count.checked_add(self.lookahead(*last)?.max(on_the_way))
            }
        }
    }

    /// If the property fails exactly when some path reaches a bad state: the claim that says that one does,
    /// and what makes a state bad.
    pub fn invariant(&self, property: &Property) -> Option<(&Temporal, Formula)> {
        let temporal = self.temporal_claim(property.formula.claim).filter(|_| property.formula.negated)?;
        let is_plain = temporal.is_controlled_by(self, true)
            && self.is_never(!temporal.hold)
            && self.is_flat(temporal)
            && !matches!(temporal.horizon, Horizon::Steps { last, .. } if last != temporal.goal);
        is_plain.then_some((temporal, temporal.goal))
    }

    /// The condition under which a state's moves matter to the formula. They do not where its atoms settle
    /// every temporal claim, and the question whether it is a dead end.
    pub fn needs_moves(&self, exprs: &mut Exprs, formula: Formula) -> Expr {
        let mut read_anywhere = vec![formula];
        let mut open = Vec::new();
        for temporal in self.claims_of([formula]).into_iter().filter_map(|claim| self.temporal_claim(claim)) {
            let settled = self.settled(exprs, temporal, false, None);
            let settled = exprs.any(settled);
            open.push(exprs.not(settled));
            if let Horizon::Steps { last, .. } = temporal.horizon {
                read_anywhere.push(last);
            }
        }
        while let Some(part) = read_anywhere.pop() {
            match self.claim(part.claim) {
                Claim::DeadEnd => return Expr::TRUE,
                Claim::All(parts) => read_anywhere.extend(parts),
                Claim::Atom(_) | Claim::Temporal(_) => {}
            }
        }
        exprs.any(open)
    }

    /// Whether the claim has no temporal claim among its parts.
    pub fn is_flat(&self, temporal: &Temporal) -> bool {
        self.claims_of(temporal.parts()).into_iter().all(|part| self.temporal_claim(part).is_none())
    }

    /// Whether the claim is part of a temporal one, and so may be asked of any state, not just initial ones.
    pub fn is_nested(&self, claim: usize) -> bool {
        let parts =
            (0..self.claim_count()).filter_map(|outer| self.temporal_claim(outer)).flat_map(Temporal::parts);
        self.claims_of(parts).contains(&claim)
    }
}
