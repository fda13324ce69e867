//! k-induction (Sheeran, Singh and Stålmarck, FMCAD 2000): if no k good states in a row are followed by a bad
//! one, and the first k states of every run are good, then all are.

use folkmoot_circuit::Gates;
use folkmoot_model::Halt;

use crate::quest::Quest;
use crate::solver::Budget;
use crate::unrolling::Unrolling;
use crate::{Advance, Method};

/// Deeper inductions seldom succeed without a condition that the states differ, and IC3 does better.
const DEEPEST: usize = 12;

pub struct Induction<'a> {
    path: Unrolling<'a>,
    budget: &'a Budget<'a>,
}

impl<'a> Induction<'a> {
    pub fn new(quest: &'a Quest<'a>, budget: &'a Budget<'a>) -> Self {
        Self { path: Unrolling::free(quest, budget, false), budget }
    }

    /// Checks both halves of the proof with a fresh solver.
    fn is_proof(&self, k: usize) -> Result<bool, Halt> {
        let mut path = Unrolling::free(self.path.quest, self.budget, false);
        (0..=k).try_for_each(|_| path.extend())?;
        let early = path.solver.any((0..k).map(|depth| path.bad_at(depth)));
        Ok(!path.solver.is_satisfiable(&[path.bad_at(k)])?
            && !path.solver.is_satisfiable(&[path.initial, early])?)
    }
}

impl Method for Induction<'_> {
    fn advance(&mut self) -> Result<Advance, Halt> {
        let k = self.path.steps.len();
        self.path.extend()?;
        Ok(match self.path.solver.is_satisfiable(&[self.path.bad_at(k)])? {
            true if k < DEEPEST => Advance::Undecided,
            false if self.is_proof(k)? => Advance::NoPath,
            _ => Advance::Exhausted,
        })
    }
}
