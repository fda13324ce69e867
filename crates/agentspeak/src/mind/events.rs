//! Raising events, and the queues in which they and the intentions take turns.

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

use super::intention::Ties;
use super::{Alarm, Mind, Place, Slot};
use crate::term::{Symbol, Term, TriggerKind};

#[derive(Clone)]
pub struct Trigger {
    pub kind: TriggerKind,
    /// Detached.
    pub literal: Term,
    pub slots: u32,
}

impl Trigger {
    #[inline(always)]
    pub fn new(kind: TriggerKind, literal: Term) -> Self {
        Self { kind, slots: literal.slots(), literal }
    }
}

impl fmt::Display for Trigger {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", self.kind.prefix(), self.literal)
    }
}

pub struct Event {
    pub trigger: Trigger,
    /// The intention that waits for this event's plan.
    pub intention: Option<Slot>,
    pub(super) ties: Option<Box<Ties>>,
}

impl Event {
    #[inline]
    pub fn external(trigger: Trigger) -> Self {
        Self { trigger, intention: None, ties: None }
    }
}

#[derive(Default)]
pub struct Events {
    /// The event of an atomic intention goes first, then meta-events, then the rest.
    pub atomic: Option<Event>,
    pub meta: VecDeque<Event>,
    pub queue: VecDeque<Event>,
    /// Goals that were suspended before they had a plan.
    pub held: Vec<Event>,
    /// The event whose plans are being tried.
    pub selected: Option<Event>,
    /// Until that begins, `selected` may hold the head of `queue`, which saves moving a lone event twice.
    pub is_selecting: bool,
    /// The state in which an event was last requeued, and how often since that changed.
    pub requeued: ((u64, usize, usize), usize),
}

impl Events {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.selected.is_none() && self.queue.is_empty() && self.meta.is_empty() && self.atomic.is_none()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Event> {
        let head = self.selected.iter().filter(|_| !self.is_selecting);
        self.atomic.iter().chain(head).chain(&self.queue).chain(&self.held)
    }

    /// Puts the head of the queue back, if it was taken out ahead of time.
    pub fn unselect(&mut self) {
        if let Some(head) = self.selected.take_if(|_| !self.is_selecting) {
            self.queue.push_front(head);
        }
    }

    /// Selects the next event, and returns whether there is one.
    #[inline]
    pub fn select(&mut self) -> bool {
        if self.atomic.is_some() || !self.meta.is_empty() {
            self.unselect();
            self.selected = self.atomic.take().or_else(|| self.meta.pop_front());
        } else if self.selected.is_none() && !self.queue.is_empty() {
            self.selected = self.queue.pop_front();
        }
        self.is_selecting = self.selected.is_some();
        self.is_selecting
    }

    /// Removes the events that `wanted` accepts, and returns them.
    pub fn extract(&mut self, mut wanted: impl FnMut(&Event) -> bool) -> Vec<Event> {
        self.unselect();
        let mut taken = Vec::from_iter(self.atomic.take_if(|event| wanted(event)));
        for _ in 0..self.queue.len() {
            match self.queue.pop_front() {
                Some(event) if wanted(&event) => taken.push(event),
                event => self.queue.extend(event),
            }
        }
        taken.extend(self.held.extract_if(.., |event| wanted(event)));
        taken
    }
}

impl Mind<'_> {
    #[inline]
    pub fn raise_external(&mut self, kind: TriggerKind, literal: Term) {
        self.raise(Event::external(Trigger::new(kind, literal)));
    }

    /// Whether a belief event could have any effect.
    pub fn heeds(&self, kind: TriggerKind, literal: &Term) -> bool {
        let me = &*self.me;
        me.library.has_candidate(kind, literal)
            || me.has_scopes
            || me.waits.has_listeners()
            || me.settings.requeues_events
    }

    #[inline(always)]
    pub fn raise(&mut self, event: Event) {
        if self.context.is_tracing() || self.me.library.has_state_plans || self.me.waits.has_listeners() {
            self.announce(event.trigger.clone());
        }
        let events = &mut self.me.events;
        if let Some(slot) = event.intention {
            let intention = &mut self.me.intentions[slot];
            intention.place = Place::Deliberating;
            if intention.is_atomic() && events.atomic.is_none() {
                events.atomic = Some(event);
                return;
            }
        }
        match &mut events.selected {
            head @ None if events.queue.is_empty() && !events.is_selecting => {
                std::mem::forget(head.replace(event))
            }
            _ => events.queue.push_back(event),
        }
    }

    #[inline(never)]
    fn announce(&mut self, trigger: Trigger) {
        self.context.note("event", &trigger);
        if trigger.kind.is_goal() {
            self.report(&trigger, "pending", None);
        }
        self.wake_listeners(&trigger);
    }

    /// Raises a goal, with the alarm for its `hard_deadline` if it has one.
    #[inline(always)]
    pub fn post_goal(&mut self, mut event: Event) {
        if let Some(deadline) = event.trigger.literal.annotation_set().named(Symbol::HARD_DEADLINE)
            && let [Term::Number(milliseconds)] = deadline.arguments()
        {
            let alarm = self.set_alarm(duration(*milliseconds), Alarm::Deadline);
            event.ties.get_or_insert_default().deadline = Some(alarm);
        }
        self.raise(event);
    }

    /// Raises `^!goal[state(S)[reason(R)]]`, if there are plans for it.
    #[inline]
    pub(super) fn report(&mut self, goal: &Trigger, state: &str, reason: Option<Term>) {
        if self.me.library.has_state_plans {
            self.raise_meta_event(goal, state, reason);
        }
    }

    /// Reports on the goal at the top of an intention.
    pub(super) fn report_top(&mut self, slot: Slot, state: &str, reason: Option<Term>) {
        if self.me.library.has_state_plans
            && let Some(top) = self.me.intentions[slot].frames.last().filter(|top| top.trigger.kind.is_goal())
        {
            self.raise_meta_event(&top.trigger.clone(), state, reason);
        }
    }

    #[inline]
    pub(super) fn report_end(&mut self, goal: &Trigger, state: &str) {
        self.report(goal, state, None);
        self.report(goal, "finished", None);
    }

    #[inline(never)]
    fn raise_meta_event(&mut self, goal: &Trigger, state: &str, reason: Option<Term>) {
        let Some(kind) = goal.kind.state().filter(|kind| self.me.library.has_candidate(*kind, &goal.literal))
        else {
            return;
        };
        let reason = Term::structure("reason", [reason.unwrap_or_else(|| Term::string(""))]);
        let state = Term::structure("state", [Term::atom(state)]).with_annotations([reason]);
        let trigger = Trigger::new(kind, goal.literal.with_annotations([state]));
        self.context.note("event", &trigger);
        self.me.events.meta.push_back(Event::external(trigger));
    }

    /// Gives an intention its turn. One that has just left an atomic plan still runs one more step first.
    #[inline]
    pub(super) fn enqueue(&mut self, slot: Slot, was_atomic: bool) {
        let intention = &mut self.me.intentions[slot];
        if intention.is_suspended {
            intention.place = Place::Held;
            return;
        }
        intention.place = Place::Ready;
        match self.me.atomic {
            _ if !was_atomic && !intention.is_atomic() => self.me.ready.push_back(slot),
            Some(other) if other != slot => self.me.ready.push_front(slot),
            _ => self.me.atomic = Some(slot),
        }
    }
}

/// A time in milliseconds, as programs give it.
pub fn duration(milliseconds: f64) -> Duration {
    Duration::from_millis(milliseconds as u64)
}
