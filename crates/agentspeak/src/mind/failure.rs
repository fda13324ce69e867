//! Failure: finding the `-!goal` plan that takes over, or else reporting the lost intention.

use std::fmt::Write;

use super::intention::{Frame, Ties};
use super::{Event, Mind, Slot, Trigger};
use crate::fault::Fault;
use crate::logic::{Copier, renumber};
use crate::term::{Symbol, Term};

const FRAMES_SHOWN: usize = 12;
const LONGEST_TERM_SHOWN: usize = 200;

impl Mind<'_> {
    /// The current step of an intention has failed.
    #[cold]
    pub(super) fn fail_step(&mut self, slot: Slot, fault: Fault) {
        self.release(slot);
        let top = self.me.intentions[slot].top();
        let written = top.current_step().map_or_else(|| Term::atom("no_code"), |step| step.written.clone());
        let code = written.as_step().map_or(&written, |(_, term)| term);
        let code = Copier::lenient(&top.cells).copy(code, 0).unwrap_or_else(|_| code.clone());
        let goal = top.trigger.clone();
        self.fail(Some(slot), None, &goal, fault, (code, written.origin()));
    }

    /// An event has failed before it had a plan, or after that was dropped.
    #[cold]
    pub(super) fn fail_event(&mut self, event: Event, fault: Fault) {
        let (slot, goal) = (event.intention, event.trigger.clone());
        let top = slot.and_then(|slot| self.me.intentions[slot].frames.last());
        let origin = top.and_then(Frame::current_step).map_or(Symbol::NONE, |step| step.written.origin());
        self.cancel_alarm(event.ties.as_ref().and_then(|ties| ties.deadline));
        self.fail(slot, Some(event), &goal, fault, (goal.literal.clone(), origin));
    }

    fn fail(
        &mut self,
        slot: Option<Slot>,
        event: Option<Event>,
        goal: &Trigger,
        fault: Fault,
        code: (Term, Symbol),
    ) {
        if self.context.is_stopping() {
            return slot.into_iter().for_each(|slot| self.discard(slot));
        }
        self.context.note("failure", &format_args!("{goal}: {fault}"));
        self.report(goal, "failed", Some(fault.id().into()));
        let handler = if goal.kind.is_failure() && event.is_some() {
            None
        } else {
            self.find_handler(slot, event.as_ref())
        };
        let depth = handler.as_ref().and_then(|(_, ties)| ties.unwind_to);
        let survives = slot.is_none_or(|slot| self.leave_forks(slot, depth));
        let Some((mut trigger, ties)) = handler.filter(|_| survives) else {
            return self.give_up(slot, goal, event.is_some(), &fault);
        };
        self.report(goal, "executing", Some(Symbol::HAS_FAILURE_PLAN.into()));
        let (mut code, origin) = code;
        // Arithmetic without a value would fail each plan that looks at it.
        if code.summary().has_arithmetic()
            && Copier::new(&vec![None; code.slots() as usize], None).copy(&code, 0).is_err()
        {
            code = Term::string(code.to_string());
        }
        let mut annotations = fault.annotations(
            origin.code_annotations().into_iter().chain([Term::structure(Symbol::CODE, [code])]),
        );
        for annotation in annotations.iter_mut().filter(|annotation| !annotation.is_ground()) {
            if let Ok(renumbered) = renumber(annotation, trigger.slots) {
                (*annotation, trigger.slots) = renumbered;
            }
        }
        trigger.literal = trigger.literal.with_annotations(annotations);
        self.raise(Event { trigger, intention: slot, ties: Some(Box::new(ties)) });
    }

    /// The nearest goal that has any failure plan, as its failure event.
    fn find_handler(&self, slot: Option<Slot>, event: Option<&Event>) -> Option<(Trigger, Ties)> {
        let handler = |goal: &Trigger, ties: &Option<Box<Ties>>, depth| {
            let kind = goal.kind.failure().filter(|kind| self.has_candidate(slot, *kind, &goal.literal))?;
            let results = ties.as_ref().and_then(|ties| ties.results.clone());
            Some((
                Trigger { kind, ..goal.clone() },
                Ties { unwind_to: Some(depth), results, ..Ties::default() },
            ))
        };
        let frames = slot.map_or(&[][..], |slot| &self.me.intentions[slot].frames);
        let mut found = event.and_then(|event| handler(&event.trigger, &event.ties, frames.len()));
        let mut depth = frames.len();
        while found.is_none() && depth > 0 {
            let frame = &frames[depth - 1];
            // A failure plan that fails passes the failure on, below the goal that it stood in for.
            depth = frame.unwind_to().unwrap_or(depth - 1);
            found = handler(&frame.trigger, &frame.ties, depth);
        }
        found
    }

    /// Settles the forks that a failure handled at `depth` breaks out of. Returns false if it stops at an
    /// or-branch, which just ends.
    fn leave_forks(&mut self, slot: Slot, depth: Option<usize>) -> bool {
        while let Some(fork) =
            self.me.intentions[slot].forks.pop_if(|fork| depth.is_none_or(|depth| depth < fork.shared_frames))
        {
            if !fork.waits_for_all {
                return false;
            }
            self.drop_branches(&fork);
        }
        true
    }

    fn give_up(&mut self, slot: Option<Slot>, goal: &Trigger, is_event: bool, fault: &Fault) {
        let mut warning = match goal.kind.is_failure() && is_event {
            true => {
                let cause = goal
                    .literal
                    .annotation_set()
                    .filtered(|term| term.functor().is_some_and(|name| name.text().starts_with("error")));
                format!("no failure plan applies to {}{}", brief(goal), cause.to_list())
            }
            false => format!("{} failed, and no failure plan took over: {fault}", brief(goal)),
        };
        self.report(goal, "finished", None);
        if let Some(slot) = slot {
            let frames = &self.me.intentions[slot].frames;
            for frame in frames.iter().rev().take(FRAMES_SHOWN) {
                let _ = write!(warning, "\n    {}", frame.describe());
            }
            if frames.len() > FRAMES_SHOWN {
                let _ = write!(warning, "\n    ... and {} plans more", frames.len() - FRAMES_SHOWN);
            }
            self.report_all(slot, usize::from(!is_event), "failed");
            self.discard(slot);
        }
        self.context.warn(warning);
    }
}

impl Frame {
    /// `file:line: step, in +!goal`
    pub(super) fn describe(&self) -> String {
        let step = self.current_step().map(|step| &step.written);
        let origin = step.map_or(self.plan.term.origin(), Term::origin);
        let place = if origin == Symbol::NONE { "(no file)".into() } else { origin.text() };
        let Some(step) = step else { return format!("{place}: at the end of {}", brief(&self.trigger)) };
        let step = Copier::lenient(&self.cells).copy(step, 0).unwrap_or_else(|_| step.clone());
        format!("{place}: {}, in {}", shortened(&step), brief(&self.trigger))
    }
}

pub(super) fn brief(trigger: &Trigger) -> String {
    shortened(format_args!("{}{}", trigger.kind.prefix(), trigger.literal.bare()))
}

/// Stops printing at the limit, since a term that shares its parts can be exponentially long.
fn shortened(term: impl std::fmt::Display) -> String {
    let mut buffer = [0; LONGEST_TERM_SHOWN];
    let mut room = &mut buffer[..];
    let is_whole = std::io::Write::write_fmt(&mut room, format_args!("{term}")).is_ok();
    let length = LONGEST_TERM_SHOWN - room.len();
    let text = buffer[..length].utf8_chunks().next().map_or("", |chunk| chunk.valid());
    if is_whole { text.into() } else { format!("{text}...") }
}
