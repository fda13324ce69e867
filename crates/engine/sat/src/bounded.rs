//! Incremental bounded model checking (Biere, Cimatti, Clarke and Zhu, TACAS 1999).
//!
//! Paths are sought without faulty steps. Only before it says that there is none, and now and then on the
//! way, does it spend the effort to show that no fault can be met.

use folkmoot_circuit::Gates;
use folkmoot_model::{Halt, Referee, Route};

use crate::quest::Quest;
use crate::solver::{Budget, Literal};
use crate::unrolling::Unrolling;
use crate::{Advance, Method};

pub struct Bounded<'a> {
    /// Each commits its solver to the steps that it has passed, which lets the solver simplify them.
    path: Unrolling<'a>,
    faults: Unrolling<'a>,
    referee: &'a dyn Referee,
}

impl<'a> Bounded<'a> {
    pub fn new(quest: &'a Quest<'a>, budget: &'a Budget<'a>, referee: &'a dyn Referee) -> Self {
        Self { path: Unrolling::anchored(quest, budget), faults: Unrolling::anchored(quest, budget), referee }
    }

    /// That the last frame repeats an earlier one.
    fn closes_loop(&self) -> Literal {
        let (solver, last) = (&self.path.solver, self.path.last());
        let earlier = &self.path.frames[..self.path.steps.len()];
        let repeats = earlier
            .iter()
            .map(|frame| solver.all(frame.words.iter().zip(&last.words).map(|(a, b)| a.equals(solver, b))));
        solver.and(&last.reached, &solver.any(repeats))
    }

    /// Reports the first fault at a depth up to `last`, which includes the step from there if `and_beyond`.
    fn rule_out_faults(&mut self, last: usize, and_beyond: bool) -> Result<(), Halt> {
        while self.faults.steps.len() <= last && self.faults.quest.has_hazards() {
            let depth = self.faults.steps.len();
            self.faults.solver.clause(&[self.faults.last().reached]);
            let takes_step = depth < last || and_beyond;
            if takes_step {
                self.faults.extend()?;
            }
            let (path, solver) = (&self.faults, &self.faults.solver);
            if solver.is_satisfiable(&[path.fault_at(depth)])? {
                let last = (takes_step && solver.value(path.steps[depth].faulty_move))
                    .then(|| path.chosen(depth))
                    .flatten();
                self.referee.met(Route { last, ..path.route(depth) });
                return Err(Halt::Stopped);
            }
            if !takes_step {
                break;
            }
        }
        Ok(())
    }

    /// For a path that must last B steps or be excused, one query does for all depths.
    fn whole(&mut self, steps: usize) -> Result<Option<usize>, Halt> {
        (0..steps).try_for_each(|_| self.path.extend())?;
        let (solver, ends) =
            (&self.path.solver, (0..=steps).map(|depth| self.path.end_at(depth)).collect::<Vec<_>>());
        solver.clause(&ends);
        Ok(if solver.is_satisfiable(&[])? { ends.iter().position(|&end| solver.value(end)) } else { None })
    }

    /// Whether a path ends at the last frame. If none does, every path goes on from there.
    fn ends_here(&self) -> Result<bool, Halt> {
        let (quest, solver) = (self.path.quest, &self.path.solver);
        let ends = self.path.end_at(self.path.steps.len());
        solver.is_satisfiable(&[if quest.truth { ends } else { solver.or(&ends, &self.closes_loop()) }])
    }
}

impl Method for Bounded<'_> {
    fn advance(&mut self) -> Result<Advance, Halt> {
        let quest = self.path.quest;
        let found = match quest.steps {
            Some(steps) if !quest.truth => self.whole(steps as usize)?,
            _ => self.ends_here()?.then_some(self.path.steps.len()),
        };
        if let Some(depth) = found {
            return Ok(Advance::Path(self.path.path(depth), self.path.route(depth).moves));
        }
        let depth = self.path.steps.len();
        self.referee.progress(0, Some(depth as u32));
        if quest.steps == Some(depth as u32) {
            // Whether the last state is a dead end is a question about the step from it.
            let looks_beyond =
                quest.model.lookahead(quest.model.properties[quest.property].formula) != quest.steps;
            return self.rule_out_faults(depth, looks_beyond).map(|()| Advance::NoPath);
        }
        self.path.extend()?;
        self.path.solver.clause(&[self.path.last().reached]);
        let is_over = quest.steps.is_none() && !self.path.solver.is_satisfiable(&[])?;
        if is_over || quest.steps.is_none() && depth.is_power_of_two() {
            self.rule_out_faults(depth, true)?;
        }
        Ok(if is_over { Advance::NoPath } else { Advance::Undecided })
    }
}
