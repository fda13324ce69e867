//! Intentions that wait, and the alarms that end waits or raise events later.

use std::time::Duration;

use foldhash::HashMap;
use folkmoot_runtime::TimerId;

use super::failure::brief;
use super::{Agent, Ask, Event, Mind, Place, Slot, Trigger};
use crate::fault::Fault;
use crate::logic::{Copier, Formula, Solver, renumber};
use crate::term::{Predicate, Term, TriggerKind};

pub struct Wait {
    pub until: Until,
    timeout: Option<(Duration, u64)>,
    /// The term that gets the milliseconds waited, and when the wait began.
    elapsed: Option<(Term, Duration)>,
}

/// What an intention waits for. Terms are in the cells of its top frame.
pub enum Until {
    Time,
    Event(TriggerKind, Term),
    Formula(Watched),
    Answer(Ask),
    GoalCondition,
    Resumed,
}

pub struct Watched {
    term: Term,
    formula: std::sync::Arc<Formula>,
    /// The version of the beliefs at the last test, if that looked at nothing else.
    tested_at: Option<u64>,
}

impl Until {
    pub fn formula(term: Term, formula: Formula) -> Self {
        Self::Formula(Watched { term, formula: formula.into(), tested_at: None })
    }
}

pub enum Alarm {
    EndWait(Slot),
    Raise(Trigger),
    Deadline,
    /// A headless body gets where it was going.
    Arrive,
    Kill(String),
    Stop(i32),
}

#[derive(Default)]
pub struct Waits {
    listeners: Vec<Slot>,
    watchers: Vec<Slot>,
    woken: Vec<Slot>,
    alarms: HashMap<u64, (TimerId, Alarm)>,
    alarms_set: u64,
}

impl Waits {
    #[inline]
    pub fn has_listeners(&self) -> bool {
        !self.listeners.is_empty()
    }

    #[inline]
    pub fn has_woken(&self) -> bool {
        !self.woken.is_empty()
    }
}

impl Mind<'_> {
    pub fn set_alarm(&mut self, delay: Duration, alarm: Alarm) -> u64 {
        self.me.waits.alarms_set += 1;
        let token = self.me.waits.alarms_set;
        self.me.waits.alarms.insert(token, (self.context.set_timer(delay, token), alarm));
        token
    }

    pub fn cancel_alarm(&mut self, token: Option<u64>) {
        if let Some((timer, _)) = token.and_then(|token| self.me.waits.alarms.remove(&token)) {
            self.context.cancel_timer(timer);
        }
    }

    /// Cancels all that `.at` has scheduled.
    pub fn cancel_scheduled_events(&mut self) {
        for (_, (timer, _)) in
            self.me.waits.alarms.extract_if(|_, (_, alarm)| matches!(alarm, Alarm::Raise(_)))
        {
            self.context.cancel_timer(timer);
        }
    }

    pub(super) fn ring(&mut self, solver: &mut Solver, token: u64) {
        match self.me.waits.alarms.remove(&token).map(|(_, alarm)| alarm) {
            Some(Alarm::EndWait(slot)) => self.time_out(slot),
            Some(Alarm::Raise(trigger)) => self.post_goal(Event::external(trigger)),
            Some(Alarm::Deadline) => self.miss_deadline(solver, token),
            Some(Alarm::Arrive) => self.arrive(),
            Some(Alarm::Kill(name)) => _ = self.context.kill(&name),
            Some(Alarm::Stop(code)) => self.context.stop_system(code),
            None => {}
        }
    }

    pub fn wait(&mut self, slot: Slot, until: Until, timeout: Option<Duration>, elapsed: Option<Term>) {
        match &until {
            Until::Event(..) => self.me.waits.listeners.push(slot),
            Until::Formula(_) => self.me.waits.watchers.push(slot),
            Until::Answer(ask) => _ = self.me.mail.asks.insert(ask.id, slot),
            _ => {}
        }
        let state = if matches!(until, Until::Resumed) { "suspended" } else { "waiting" };
        let timeout = timeout.map(|delay| (delay, self.set_alarm(delay, Alarm::EndWait(slot))));
        let elapsed = elapsed.map(|term| (term, self.context.now()));
        let intention = &mut self.me.intentions[slot];
        (intention.place, intention.wait) =
            (Place::Waiting, Some(Box::new(Wait { until, timeout, elapsed })));
        if intention.is_atomic() {
            self.me.atomic.get_or_insert(slot);
        }
        if self.me.library.has_state_plans {
            self.report_top(slot, state, self.wait_reason(slot));
        }
    }

    /// Undoes all that a wait has registered.
    pub(super) fn end_wait(&mut self, slot: Slot) -> Option<Box<Wait>> {
        if self.me.intentions[slot].place == Place::Woken {
            self.me.waits.woken.retain(|other| *other != slot);
        }
        let wait = self.me.intentions[slot].wait.take()?;
        match &wait.until {
            Until::Event(..) => self.me.waits.listeners.retain(|other| *other != slot),
            Until::Formula(_) => self.me.waits.watchers.retain(|other| *other != slot),
            Until::Answer(ask) => _ = self.me.mail.asks.remove(&ask.id),
            _ => {}
        }
        self.cancel_alarm(wait.timeout.map(|(_, alarm)| alarm));
        Some(wait)
    }

    /// Ends the wait and its step. The intention joins the queue in the next cycle.
    pub(super) fn wake(&mut self, slot: Slot, reason: Option<Term>) {
        let elapsed = self.end_wait(slot).and_then(|wait| wait.elapsed);
        let intention = &mut self.me.intentions[slot];
        if let Some((term, began)) = elapsed {
            let milliseconds = Term::Number((self.context.now() - began).as_millis() as f64);
            let _ = intention.top().with_bindings(|bindings| bindings.matches(&term, &milliseconds));
        }
        intention.top().advance();
        intention.place = Place::Woken;
        if intention.is_atomic() {
            self.me.atomic.get_or_insert(slot);
        }
        self.me.waits.woken.push(slot);
        if !intention.is_suspended {
            self.report_top(slot, "executing", reason);
        }
    }

    #[inline]
    pub(super) fn resume_woken(&mut self) {
        for index in 0..self.me.waits.woken.len() {
            self.enqueue(self.me.waits.woken[index], false);
        }
        self.me.waits.woken.clear();
    }

    fn time_out(&mut self, slot: Slot) {
        let Some(wait) = &self.me.intentions[slot].wait else { return };
        match wait.until {
            Until::Answer(_) => self.conclude_ask(slot, None),
            Until::Event(..) | Until::Formula(_) if wait.elapsed.is_none() => {
                self.fail_step(slot, Fault::new("wait_timeout", "timeout in .wait"));
            }
            _ => self.wake(slot, None),
        }
    }

    /// Wakes those that wait for this event, which stays in its queue.
    #[inline]
    pub(super) fn wake_listeners(&mut self, trigger: &Trigger) {
        let mut index = 0;
        while let Some(&slot) = self.me.waits.listeners.get(index) {
            if !self.wake_listener(slot, trigger) {
                index += 1;
            }
        }
    }

    #[inline(never)]
    fn wake_listener(&mut self, slot: Slot, trigger: &Trigger) -> bool {
        let intention = &mut self.me.intentions[slot];
        let (Some(wait), Some(top)) = (&intention.wait, intention.frames.last_mut()) else { return false };
        let is_awaited = matches!(&wait.until, Until::Event(kind, pattern)
            if *kind == trigger.kind
                && Predicate::of(pattern).is_none_or(|own| Some(own) == Predicate::of(&trigger.literal))
                && top.with_bindings(|bindings| bindings.matches(pattern, &trigger.literal)).unwrap_or(false));
        if is_awaited {
            self.wake(slot, None);
        }
        is_awaited
    }

    /// Wakes those whose formula has come to hold.
    #[inline]
    pub(super) fn retest_waits(&mut self, solver: &mut Solver) {
        let mut index = 0;
        while let Some(&slot) = self.me.waits.watchers.get(index) {
            if !self.retest(solver, slot) {
                index += 1;
            }
        }
    }

    #[inline(never)]
    fn retest(&mut self, solver: &mut Solver, slot: Slot) -> bool {
        let version = self.me.beliefs.version;
        let intention = &self.me.intentions[slot];
        let (Some(Wait { until: Until::Formula(watched), .. }), Some(top)) =
            (intention.wait.as_deref(), intention.frames.last())
        else {
            return false;
        };
        if watched.tested_at == Some(version) {
            return false;
        }
        solver.bindings.restart(&top.cells, top.cells.len() as u32);
        solver.looked_outside = false;
        let verdict = self.holds(solver, &watched.formula.clone());
        let intention = &mut self.me.intentions[slot];
        let Some(Wait { until: Until::Formula(watched), .. }) = intention.wait.as_deref_mut() else {
            return true;
        };
        watched.tested_at = (!solver.looked_outside).then_some(version);
        match verdict {
            Ok(false) => return false,
            Ok(true) => {
                solver.bindings.swap_cells(&mut intention.top().cells);
                self.wake(slot, None);
            }
            Err(fault) => self.fail_step(slot, fault),
        }
        true
    }

    /// Why an intention does not run, as `.suspended` and meta-events give it.
    pub fn wait_reason(&self, slot: Slot) -> Option<Term> {
        let intention = &self.me.intentions[slot];
        let Some(wait) = &intention.wait else {
            return intention.is_suspended.then(|| Term::atom("suspend_ia"));
        };
        let awaited = match &wait.until {
            Until::Time => Term::structure("time", [(wait.timeout?.0.as_millis() as f64).into()]),
            Until::Event(_, term) | Until::Formula(Watched { term, .. }) => renumber(term, 0).ok()?.0,
            Until::Answer(_) => return Some(Term::atom("waiting_ask")),
            Until::GoalCondition => return Some(Term::atom("wait_goal_condition")),
            Until::Resumed => return Some(Term::atom("suspend_ia")),
        };
        Some(Term::structure("wait", [f64::from(intention.id).into()]).with_annotations([awaited]))
    }
}

impl Agent {
    pub(super) fn describe_waits(&self) -> Vec<folkmoot_runtime::Wait> {
        let describe = |slot| {
            let intention = &self.intentions[slot];
            let top = intention.frames.last()?;
            let shown =
                |term: &Term| Copier::lenient(&top.cells).copy(term, 0).unwrap_or_else(|_| term.clone());
            let until = intention.wait.as_ref().map(|wait| &wait.until);
            let what = match until {
                Some(Until::Time) => "time to pass".into(),
                Some(Until::Event(kind, pattern)) => format!("the event {}{}", kind.prefix(), shown(pattern)),
                Some(Until::Formula(watched)) => format!("{} to hold", shown(&watched.term)),
                Some(Until::Answer(ask)) => format!("an answer from {}", ask.unanswered()),
                Some(Until::GoalCondition) => {
                    format!("the goal condition {}", shown(&top.plan.term.arguments()[4]))
                }
                _ if intention.is_suspended => ".resume".into(),
                _ if self.atomic.is_some_and(|atomic| atomic != slot) => "an atomic intention to end".into(),
                _ => return None,
            };
            let on_ask = matches!(until, Some(Until::Answer(_)));
            Some(folkmoot_runtime::Wait { what: format!("{what} ({})", top.describe()), on_ask })
        };
        let held = self.events.held.iter().filter(|event| event.intention.is_none());
        let held = held.map(|event| folkmoot_runtime::Wait {
            what: format!(".resume of {}", brief(&event.trigger)),
            on_ask: false,
        });
        self.intentions.select(|_| true).into_iter().filter_map(describe).chain(held).collect()
    }
}
