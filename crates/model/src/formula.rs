//! Properties: ATL over the model, in a normal form with one temporal operator.
//!
//! Every temporal formula is, or is the negation of, `Z = goal or (hold and pre(Z))`, taken as a least
//! fixpoint or unrolled a fixed number of times. So each engine needs one fixpoint. At a dead end `pre(Z)`
//! is `Z` itself: the state repeats for ever, and nothing is won vacuously.

use std::collections::BTreeSet;
use std::ops::Not;

use folkmoot_source::Span;

use crate::{Choice, Expr, Group, Hazard, Model, PlayerId};

/// A [`Claim`] or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Formula {
    /// The claim's number. Claims come after those that they are made of.
    pub claim: usize,
    pub negated: bool,
}

impl Not for Formula {
    type Output = Self;

    fn not(self) -> Self {
        Self { negated: !self.negated, ..self }
    }
}

impl Formula {
    /// The formula if `truth` is true, else its negation.
    pub fn being(self, truth: bool) -> Self {
        if truth { self } else { !self }
    }
}

#[derive(Clone, Debug)]
pub enum Claim {
    /// A condition on the state that is 0 or 1. Logic over atoms is folded into one atom.
    Atom(Expr),
    /// The state has no move. Only for scheduled models: in a concurrent one that is a fault.
    DeadEnd,
    All(Vec<Formula>),
    Temporal(Temporal),
}

#[derive(Clone, Debug)]
pub struct Temporal {
    pub quantifier: Quantifier,
    /// Ascending, without repeats.
    pub coalition: Vec<PlayerId>,
    pub goal: Formula,
    pub hold: Formula,
    pub horizon: Horizon,
    /// The formula as the user wrote it, and whether that is this claim's negation.
    pub text: String,
    pub text_is_negation: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quantifier {
    /// `<<A>>`: some choice of A works, whatever the others choose.
    Enforce,
    /// `[[A]]`: for every choice of A, some choice of the others works.
    Despite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Horizon {
    /// The least fixpoint.
    Unbounded,
    /// `Z` with no step left is `last`; with more, the equation applies to `Z` with one less.
    Steps { count: u32, last: Formula },
}

/// What a quantifier demands of a play.
#[derive(Clone, Copy, Debug)]
pub enum Path {
    Next(Formula),
    Eventually(Formula),
    Always(Formula),
    Until(Formula, Formula),
    /// The first holds until the second does, or for ever.
    WeakUntil(Formula, Formula),
    /// `goal` comes in fewer than `count` steps with `hold` before it, or `hold` lasts through those states
    /// and `last` is true after exactly `count` steps.
    Bounded {
        goal: Formula,
        hold: Formula,
        count: u32,
        last: Formula,
    },
}

#[derive(Clone, Debug)]
pub struct Property {
    /// Its name, or else its fully bracketed text.
    pub name: String,
    /// Its fully bracketed text.
    pub text: String,
    pub span: Option<Span>,
    /// It holds if this is true in every initial state.
    pub formula: Formula,
    /// Faults in evaluating its atoms: conditions on the state.
    pub hazards: Vec<Hazard>,
    /// The number of steps that the verdict speaks of, if it is limited.
    pub bound: Option<u32>,
    /// Sentences on what the verdict does and does not cover, shown with it.
    pub scope: Vec<String>,
}

impl Property {
    /// A property that goes by its text.
    pub fn new(text: String, formula: Formula) -> Self {
        Self { name: text.clone(), text, span: None, formula, hazards: vec![], bound: None, scope: vec![] }
    }
}

pub(crate) type Claims = Vec<Claim>;

impl Temporal {
    /// Whether the player is on the side that makes this claim true.
    pub fn is_seeker(&self, player: PlayerId) -> bool {
        self.is_member(player) == (self.quantifier == Quantifier::Enforce)
    }

    pub fn is_member(&self, player: PlayerId) -> bool {
        self.coalition.binary_search(&player).is_ok()
    }

    /// A step is decided in two turns. This says whether the first is the seekers': the coalition's in a
    /// concurrent model, the scheduler's side's in a scheduled one.
    pub fn seekers_lead(&self, model: &Model) -> bool {
        model.scheduler.map_or(self.quantifier == Quantifier::Enforce, |scheduler| self.is_seeker(scheduler))
    }

    /// Whether a choice is made in the first turn; with `None`, whether the command is. The group always is.
    pub fn is_led(&self, model: &Model, group: &Group, choice: Option<&Choice>) -> bool {
        match (model.scheduler, group.owner) {
            (None, _) => choice.and_then(|choice| choice.player).is_none_or(|player| self.is_member(player)),
            (Some(_), None) => true,
            (Some(scheduler), Some(owner)) => self.is_member(owner) == self.is_member(scheduler),
        }
    }

    /// Whether one side makes every choice: the seekers if `seekers`, else their opponents.
    pub fn is_controlled_by(&self, model: &Model, seekers: bool) -> bool {
        model.player_ids().all(|player| self.is_seeker(player) == seekers)
    }

    pub fn parts(&self) -> impl Iterator<Item = Formula> + use<> {
        let last = if let Horizon::Steps { last, .. } = self.horizon { Some(last) } else { None };
        [self.goal, self.hold].into_iter().chain(last)
    }

    pub fn steps(&self) -> Option<u32> {
        if let Horizon::Steps { count, .. } = self.horizon { Some(count) } else { None }
    }
}

impl Model {
    pub fn claim(&self, claim: usize) -> &Claim {
        &self.claims[claim]
    }

    pub fn claim_count(&self) -> usize {
        self.claims.len()
    }

    pub fn temporal_claim(&self, claim: usize) -> Option<&Temporal> {
        if let Claim::Temporal(temporal) = &self.claims[claim] { Some(temporal) } else { None }
    }

    /// The numbers of the claims that the formulas are made of, parts first.
    pub fn claims_of(&self, formulas: impl IntoIterator<Item = Formula>) -> Vec<usize> {
        // Parts come first, so the highest pending claim is met for the last time.
        let mut pending: BTreeSet<_> = formulas.into_iter().map(|formula| formula.claim).collect();
        let mut used = Vec::new();
        while let Some(claim) = pending.pop_last() {
            match &self.claims[claim] {
                Claim::All(parts) => pending.extend(parts.iter().map(|part| part.claim)),
                Claim::Temporal(temporal) => pending.extend(temporal.parts().map(|part| part.claim)),
                Claim::Atom(_) | Claim::DeadEnd => {}
            }
            used.push(claim);
        }
        used.reverse();
        used
    }

    /// Holds where the expression is not zero.
    pub fn atom(&mut self, condition: Expr) -> Formula {
        let condition = self.exprs.truth(condition);
        self.add_claim(Claim::Atom(condition))
    }

    pub fn dead_end(&mut self) -> Formula {
        self.add_claim(Claim::DeadEnd)
    }

    pub fn conjunction(&mut self, parts: impl IntoIterator<Item = Formula>) -> Formula {
        let (mut condition, mut others) = (Expr::TRUE, Vec::new());
        for part in parts {
            match self.claims[part.claim] {
                Claim::Atom(atom) => {
                    let atom = if part.negated { self.exprs.not(atom) } else { atom };
                    condition = self.exprs.and(condition, atom);
                }
                _ => self.conjoin(&mut others, part),
            }
        }
        // The atom goes first: it is the cheapest to test.
        if condition != Expr::TRUE || others.is_empty() {
            others.insert(0, self.atom(condition));
        }
        if others.len() == 1 || condition == Expr::FALSE {
            others[0]
        } else {
            self.add_claim(Claim::All(others))
        }
    }

    pub fn disjunction(&mut self, parts: impl IntoIterator<Item = Formula>) -> Formula {
        !self.conjunction(parts.into_iter().map(Not::not))
    }

    /// `path` on all plays. `text` is how evidence names the formula.
    pub fn on_all_paths(&mut self, path: Path, text: String) -> Formula {
        self.temporal(Quantifier::Enforce, Vec::new(), path, text)
    }

    pub fn on_some_path(&mut self, path: Path, text: String) -> Formula {
        self.temporal(Quantifier::Despite, Vec::new(), path, text)
    }

    pub fn temporal(
        &mut self,
        quantifier: Quantifier,
        mut coalition: Vec<PlayerId>,
        path: Path,
        text: String,
    ) -> Formula {
        coalition.sort_unstable();
        coalition.dedup();
        let always = self.atom(Expr::TRUE);
        let (goal, hold, horizon, negated) = match path {
            Path::Next(last) => (!always, always, Horizon::Steps { count: 1, last }, false),
            Path::Eventually(goal) => (goal, always, Horizon::Unbounded, false),
            Path::Always(kept) => (!kept, always, Horizon::Unbounded, true),
            Path::Until(hold, goal) => (goal, hold, Horizon::Unbounded, false),
            Path::WeakUntil(kept, end) => (self.conjunction([!kept, !end]), !end, Horizon::Unbounded, true),
            // A bounded invariant becomes a search for its violation, like an unbounded one.
            Path::Bounded { goal, hold, count, last } if hold == last && self.is_never(goal) => {
                (!hold, always, Horizon::Steps { count, last: !last }, true)
            }
            Path::Bounded { goal, hold, count, last } => (goal, hold, Horizon::Steps { count, last }, false),
        };
        let quantifier = match (quantifier, negated) {
            (Quantifier::Enforce, false) | (Quantifier::Despite, true) => Quantifier::Enforce,
            _ => Quantifier::Despite,
        };
        let temporal =
            Temporal { quantifier, coalition, goal, hold, horizon, text, text_is_negation: negated };
        self.rewritten(&temporal).unwrap_or_else(|| self.add_claim(Claim::Temporal(temporal))).being(!negated)
    }

    /// Makes each unbounded operator of a property look only so many steps ahead.
    pub fn limit_steps(&mut self, property: usize, count: u32) {
        for claim in self.claims_of([self.properties[property].formula]) {
            if let Claim::Temporal(temporal @ Temporal { horizon: Horizon::Unbounded, .. }) =
                &mut self.claims[claim]
            {
                temporal.horizon = Horizon::Steps { count, last: temporal.goal };
                self.properties[property].bound = Some(count);
            }
        }
    }

    pub(crate) fn add_claim(&mut self, claim: Claim) -> Formula {
        self.claims.push(claim);
        Formula { claim: self.claims.len() - 1, negated: false }
    }
}
