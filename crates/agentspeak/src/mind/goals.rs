//! Changing intentions from outside: dropping, ending, suspending and resuming their goals.

use std::sync::Arc;

use super::intention::{Fork, Frame, Ties};
use super::{Event, Mind, Place, Slot, Trigger, Until};
use crate::fault::Fault;
use crate::logic::Solver;
use crate::term::{Term, TriggerKind};

/// Which goals an action means.
pub type Wanted<'a> = &'a mut dyn FnMut(&Trigger) -> bool;

impl Mind<'_> {
    /// Takes an intention out of whatever queue or wait it is in.
    pub(super) fn release(&mut self, slot: Slot) {
        match self.me.intentions[slot].place {
            Place::Ready if self.me.atomic != Some(slot) => self.me.ready.retain(|other| *other != slot),
            Place::Deliberating => {
                self.me.events.selected.take_if(|event| event.intention == Some(slot));
                for event in self.me.events.extract(|event| event.intention == Some(slot)) {
                    self.cancel_alarm(event.ties.and_then(|ties| ties.deadline));
                }
            }
            Place::Waiting | Place::Woken => drop(self.end_wait(slot)),
            _ => {}
        }
        self.me.atomic.take_if(|atomic| *atomic == slot);
        self.me.intentions[slot].place = Place::InHand;
    }

    /// Pops the frames from `depth` up. Other branches of a fork among them go too.
    pub(super) fn truncate(&mut self, slot: Slot, depth: usize) {
        while let Some(fork) = self.me.intentions[slot].forks.pop_if(|fork| fork.shared_frames > depth) {
            self.drop_branches(&fork);
        }
        let is_original = self.me.intentions[slot].copy_of.is_none();
        while self.me.intentions[slot].frames.len() > depth {
            let frame = self.me.intentions[slot].frames.pop();
            self.cancel_alarm(frame.and_then(|frame| frame.ties?.deadline).filter(|_| is_original));
        }
    }

    /// Ends one intention, and leaves any other branches of its forks alone.
    pub(super) fn discard(&mut self, slot: Slot) {
        if self.me.intentions[slot].place == Place::Vacant {
            return;
        }
        self.release(slot);
        let shared = self.me.intentions[slot].forks.last().map_or(0, |fork| fork.shared_frames);
        self.truncate(slot, shared);
        self.me.intentions.vacate(slot);
    }

    pub(super) fn drop_branches(&mut self, fork: &Arc<Fork>) {
        for branch in self.me.intentions.select(|intention| intention.is_in(fork)) {
            self.discard(branch);
        }
    }

    /// Reports that the goals of an intention, but for the top `skipped`, have ended.
    pub(super) fn report_all(&mut self, slot: Slot, skipped: usize, state: &str) {
        if self.me.library.has_state_plans {
            let goals =
                self.me.intentions[slot].frames.iter().rev().skip(skipped).map(|frame| frame.trigger.clone());
            for goal in goals.filter(|goal| goal.kind.is_goal()).collect::<Vec<_>>() {
                self.report_end(&goal, state);
            }
        }
    }

    pub fn drop_intention(&mut self, slot: Slot) {
        self.report_all(slot, 0, "dropped");
        self.discard(slot);
    }

    /// Drops events, and the intentions that wait for them.
    pub fn drop_events(&mut self, wanted: Wanted) {
        for event in self.me.events.extract(|event| wanted(&event.trigger)) {
            self.cancel_alarm(event.ties.and_then(|ties| ties.deadline));
            event.intention.into_iter().for_each(|slot| self.discard(slot));
        }
    }

    /// The depth of the lowest frame whose goal is wanted.
    pub fn depth_of(&self, slot: Slot, wanted: Wanted) -> Option<usize> {
        self.me.intentions[slot].frames.iter().position(|frame| wanted(&frame.trigger))
    }

    /// Ends each wanted goal, whether it has a plan yet or not: as achieved, or else with a fault.
    pub fn end_goals(&mut self, solver: &mut Solver, wanted: Wanted, fault: Option<&Fault>) {
        for slot in self.intentions_in_order() {
            if let Some(depth) = self.depth_of(slot, wanted) {
                self.end_goal(solver, slot, depth, fault);
            }
        }
        for event in self.me.events.extract(|event| wanted(&event.trigger)) {
            self.end_event(solver, event, fault);
        }
    }

    /// Cuts an intention's stack at the goal at `depth`.
    pub fn end_goal(&mut self, solver: &mut Solver, slot: Slot, depth: usize, fault: Option<&Fault>) {
        let intention = &self.me.intentions[slot];
        let is_own = |frame: &Frame| frame.unwind_to() != Some(0);
        if intention.copy_of.is_some() && !intention.frames[..depth].iter().any(|frame| !is_own(frame)) {
            return self.discard(slot);
        }
        let (id, frame) = (intention.id, &intention.frames[depth]);
        let (trigger, results) =
            (frame.trigger.clone(), frame.ties.as_ref().and_then(|ties| ties.results.clone()));
        let depth = frame.unwind_to().unwrap_or(depth);
        self.release(slot);
        self.truncate(slot, depth);
        let is_within = |(original, scope): (u32, u32)| original == id && scope as usize >= depth;
        for copy in self.me.intentions.select(|other| other.copy_of.is_some_and(is_within)) {
            self.discard(copy);
        }
        let intention = Some(slot).filter(|_| depth > 0);
        if intention.is_none() {
            self.me.intentions.vacate(slot);
        }
        let ties = Some(Box::new(Ties { results, ..Ties::default() }));
        self.end_event(solver, Event { trigger, intention, ties }, fault);
    }

    fn end_event(&mut self, solver: &mut Solver, event: Event, fault: Option<&Fault>) {
        if let Some(slot) = event.intention {
            if self.me.intentions[slot].place == Place::Vacant {
                return;
            }
            (self.me.intentions[slot].place, self.me.intentions[slot].is_suspended) = (Place::InHand, false);
        }
        if let Some(fault) = fault {
            return self.fail_event(event, fault.clone());
        }
        self.report_end(&event.trigger, "achieved");
        self.cancel_alarm(event.ties.and_then(|ties| ties.deadline));
        if let Some(slot) = event.intention {
            self.me.intentions[slot].top().advance();
            self.proceed(solver, slot);
        }
    }

    /// `.done`: ends the goal that encloses the running sub-plan, or else the goal of the running plan.
    pub fn end_enclosing_goal(&mut self, solver: &mut Solver, slot: Slot) {
        let intention = &self.me.intentions[slot];
        let Some((id, depth)) = intention.copy_of else {
            return self.end_goal(solver, slot, intention.frames.len() - 1, None);
        };
        let plan = intention.frames[depth as usize].plan.clone();
        self.discard(slot);
        let still_pursues =
            |frames: &[Frame]| frames.get(depth as usize).is_some_and(|frame| frame.plan.is(&plan));
        for original in self.me.intentions.select(|other| other.id == id && still_pursues(&other.frames)) {
            self.end_goal(solver, original, depth as usize, None);
        }
    }

    /// Fails the goal whose `hard_deadline` has this alarm.
    pub(super) fn miss_deadline(&mut self, solver: &mut Solver, alarm: u64) {
        let fault = Fault::new("deadline_reached", "");
        let is_late =
            |ties: &Option<Box<Ties>>| ties.as_ref().is_some_and(|ties| ties.deadline == Some(alarm));
        for slot in self.intentions_in_order() {
            if let Some(depth) = self.me.intentions[slot].frames.iter().position(|frame| is_late(&frame.ties))
            {
                self.end_goal(solver, slot, depth, Some(&fault));
            }
        }
        for event in self.me.events.extract(|event| is_late(&event.ties)) {
            self.end_event(solver, event, Some(&fault));
        }
    }

    /// Ends the goals whose `<:` condition holds. Returns whether there were any.
    #[inline(never)]
    pub(super) fn end_satisfied_goals(&mut self, solver: &mut Solver) -> bool {
        let has_condition = |frame: &Frame| frame.plan.goal_condition.is_some();
        let watched = self.me.intentions.select(|intention| intention.frames.iter().any(has_condition));
        self.me.has_goal_conditions = !watched.is_empty();
        let mut ended = false;
        for slot in watched {
            let mut depth = 0;
            while let Some(frame) = self.me.intentions[slot].frames.get(depth) {
                let plan = frame.plan.clone();
                if let Some(condition) = &plan.goal_condition {
                    solver.bindings.restart(&frame.cells, frame.cells.len() as u32);
                    let verdict = self.holds(solver, condition);
                    if !matches!(verdict, Ok(false)) && depth < self.me.intentions[slot].frames.len() {
                        self.end_goal(solver, slot, depth, verdict.err().as_ref());
                        ended = true;
                        break;
                    }
                }
                depth += 1;
            }
        }
        ended
    }

    pub fn suspend(&mut self, slot: Slot) {
        let reason = Some(Term::atom("suspend_ia"));
        let intention = &mut self.me.intentions[slot];
        intention.is_suspended = true;
        match intention.place {
            Place::InHand => return self.wait(slot, Until::Resumed, None, None),
            Place::Ready => {
                self.release(slot);
                self.me.intentions[slot].place = Place::Held;
            }
            Place::Deliberating => {
                let events = self.me.events.extract(|event| event.intention == Some(slot));
                self.me.events.held.extend(events);
            }
            _ => {}
        }
        self.report_top(slot, "suspended", reason);
    }

    pub fn suspend_goals(&mut self, wanted: Wanted) {
        for slot in self.intentions_in_order() {
            if self.depth_of(slot, wanted).is_some() {
                self.suspend(slot);
            }
        }
        for event in self.me.events.extract(|event| wanted(&event.trigger)) {
            self.report(&event.trigger, "suspended", Some(Term::atom("suspend_ia")));
            event.intention.into_iter().for_each(|slot| self.me.intentions[slot].is_suspended = true);
            self.me.events.held.push(event);
        }
    }

    pub fn resume_goals(&mut self, wanted: Wanted) {
        let reason = || Some(Term::atom("resume_ia"));
        for slot in self.me.intentions.select(|intention| intention.is_suspended) {
            if self.depth_of(slot, wanted).is_none() {
                continue;
            }
            self.me.intentions[slot].is_suspended = false;
            self.report_top(slot, "resumed", reason());
            let intention = &self.me.intentions[slot];
            match (intention.place, intention.wait.as_ref().map(|wait| &wait.until)) {
                (Place::Held, _) | (_, Some(Until::Resumed)) => {
                    if self.end_wait(slot).is_some() {
                        self.me.intentions[slot].top().advance();
                    }
                    self.report_top(slot, "executing", None);
                    self.enqueue(slot, false);
                }
                (Place::Waiting, _) => self.report_top(slot, "waiting", self.wait_reason(slot)),
                _ => {}
            }
        }
        let intentions = &self.me.intentions;
        let is_free = |event: &mut Event| {
            wanted(&event.trigger) || event.intention.is_some_and(|slot| !intentions[slot].is_suspended)
        };
        for event in self.me.events.held.extract_if(.., is_free).collect::<Vec<_>>() {
            event.intention.into_iter().for_each(|slot| self.me.intentions[slot].is_suspended = false);
            if event.trigger.kind == TriggerKind::Achieve {
                self.report(&event.trigger, "resumed", reason());
            }
            self.raise(event);
        }
    }
}
