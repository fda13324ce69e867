//! What is known of a position, and what it asks of the prover.

use folkmoot_model::{Claim, Findings, Formula, Halt, Horizon, Interpreter, Known, Model, Purpose};

/// The findings, completed by what a state shows by itself.
pub(super) struct Judge<'a> {
    pub model: &'a Model,
    pub interpreter: Interpreter<'a>,
    pub findings: &'a mut dyn Findings,
    pub poll: &'a dyn Fn(usize) -> Result<(), Halt>,
    pub work: usize,
    pub most_work: usize,
    pub bytes: usize,
}

/// What a position asks of the prover.
pub(super) struct Demand {
    /// To be shown in the same state.
    pub here: Vec<Formula>,
    pub needs_step: bool,
    pub is_dead_end: bool,
}

impl Judge<'_> {
    pub const WORK_FOR_PREVIEW: usize = 20_000;

    /// Notes one unit of work, which took so much memory.
    pub fn spend(&mut self, bytes: usize) -> Result<(), Halt> {
        self.bytes += 2 * bytes;
        self.spend_holding(0)
    }

    /// Notes one unit of work, during which so much memory is held for a while.
    pub fn spend_holding(&mut self, bytes: usize) -> Result<(), Halt> {
        self.work += 1;
        match self.work {
            work if work > self.most_work => Err(Halt::Stopped),
            work if work % 1024 == 0 => (self.poll)(self.bytes + bytes),
            _ => Ok(()),
        }
    }

    fn knows(&mut self, formula: Formula, state: &[i32]) -> bool {
        let truth = !formula.negated;
        match self.model.claim(formula.claim) {
            Claim::Atom(atom) => self.interpreter.holds(*atom, state) == truth,
            Claim::DeadEnd => {
                self.interpreter.check_state(state).is_ok() && self.interpreter.is_dead_end(state) == truth
            }
            Claim::All(parts) if truth => parts.iter().all(|&part| self.knows(part, state)),
            Claim::All(parts) => parts.iter().any(|&part| self.knows(!part, state)),
            Claim::Temporal(temporal) => {
                self.cost(Purpose::start(formula.claim, truth, temporal), state).is_some()
            }
        }
    }

    /// What is left to show if the position needs no step.
    fn ending(&mut self, purpose: Purpose, state: &[i32]) -> Option<Vec<Formula>> {
        let temporal = purpose.temporal(self.model);
        let parts = match temporal.horizon {
            Horizon::Steps { last, .. } if purpose.steps_left == 0 => vec![last.being(purpose.truth)],
            _ if purpose.truth => vec![temporal.goal],
            _ => vec![!temporal.hold, !temporal.goal],
        };
        parts.iter().all(|&part| self.knows(part, state)).then_some(parts)
    }

    /// `None` unless the prover is known to win the position. Zero if that takes no step.
    pub fn cost(&mut self, purpose: Purpose, state: &[i32]) -> Option<u32> {
        if self.ending(purpose, state).is_some() {
            return Some(0);
        }
        match (self.findings.lookup(purpose.claim, purpose.steps_left, state), purpose.truth) {
            (Known::True { rank }, true) => Some(rank + 1),
            (Known::False, false) => Some(1),
            _ => None,
        }
    }

    /// The cost that every successor must stay below. Only a least fixpoint has to make progress.
    pub fn ceiling(&mut self, purpose: Purpose, state: &[i32]) -> u32 {
        let must_progress = purpose.truth && purpose.temporal(self.model).steps().is_none();
        self.cost(purpose, state).filter(|_| must_progress).unwrap_or(u32::MAX)
    }

    pub fn demand(&mut self, purpose: Purpose, state: &[i32]) -> Demand {
        if let Some(here) = self.ending(purpose, state) {
            return Demand { here, needs_step: false, is_dead_end: false };
        }
        let temporal = purpose.temporal(self.model);
        let mut here = vec![if purpose.truth { temporal.hold } else { !temporal.goal }];
        let is_dead_end = self.model.scheduler.is_some() && self.interpreter.is_dead_end(state);
        if let (Horizon::Steps { last, .. }, true) = (temporal.horizon, is_dead_end) {
            here.push(last.being(purpose.truth));
        }
        Demand { here, needs_step: !is_dead_end, is_dead_end }
    }

    /// Breaks formulas that are known to be true down to the temporal claims that they rest on.
    pub fn purposes(
        &mut self,
        formulas: &[Formula],
        state: &[i32],
        rests_on_dead_end: &mut bool,
    ) -> Vec<Purpose> {
        let (mut found, mut pending) = (Vec::new(), formulas.iter().rev().copied().collect::<Vec<_>>());
        while let Some(formula) = pending.pop() {
            match self.model.claim(formula.claim) {
                Claim::Atom(_) => {}
                Claim::DeadEnd => *rests_on_dead_end |= !formula.negated,
                Claim::All(parts) if !formula.negated => pending.extend(parts.iter().rev()),
                Claim::All(parts) => {
                    pending.extend(parts.iter().map(|&part| !part).find(|&part| self.knows(part, state)))
                }
                Claim::Temporal(temporal) => {
                    found.push(Purpose::start(formula.claim, !formula.negated, temporal))
                }
            }
        }
        found
    }
}
