//! Each agent keeps its own timers, and the system keeps one alarm for each agent that has any.
//! Setting and cancelling a timer thus takes no lock.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::clock::{NEVER, Nanos};
use super::registry::Address;

/// Names a timer, so that it can be cancelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TimerId {
    due: Nanos,
    serial: u64,
}

#[derive(Default)]
pub(super) struct Timers {
    tokens: BTreeMap<TimerId, u64>,
    serial: u64,
    /// When the agent's alarm is set for.
    alarm: Option<Nanos>,
}

impl Timers {
    pub fn set(&mut self, due: Nanos, token: u64) -> TimerId {
        self.serial += 1;
        let id = TimerId { due, serial: self.serial };
        self.tokens.insert(id, token);
        id
    }

    pub fn cancel(&mut self, id: TimerId) -> bool {
        self.tokens.remove(&id).is_some()
    }

    pub fn earliest(&self) -> Option<Nanos> {
        self.tokens.first_key_value().map(|(id, _)| id.due)
    }

    pub fn pop_due(&mut self, now: Nanos) -> Option<u64> {
        self.tokens.first_entry().filter(|first| first.key().due <= now).map(|first| first.remove())
    }

    pub fn alarm_is_due(&self, now: Nanos) -> bool {
        self.alarm.is_some_and(|alarm| alarm <= now)
    }

    /// Makes sure that the agent is woken by `wanted`, and that it has no alarm if it wants none.
    /// An alarm that is too early stays: a needless step costs less than moving it for every ask.
    #[inline]
    pub fn set_alarm(&mut self, alarms: &Alarms, agent: Address, wanted: Option<Nanos>) {
        match (self.alarm, wanted) {
            (None, None) => {}
            (Some(set), Some(wanted)) if set <= wanted => {}
            _ => alarms.change(agent, std::mem::replace(&mut self.alarm, wanted), wanted),
        }
    }
}

pub(super) struct Alarms {
    queue: Mutex<BTreeSet<(Nanos, Address)>>,
    earliest: AtomicU64,
}

impl Alarms {
    pub fn new() -> Self {
        Self { queue: Mutex::default(), earliest: NEVER.into() }
    }

    #[inline]
    pub fn earliest(&self) -> Nanos {
        self.earliest.load(Relaxed)
    }

    pub fn pop_due(&self, now: Nanos) -> Option<Address> {
        let mut queue = self.queue.lock();
        queue.first().filter(|(due, _)| *due <= now)?;
        let (_, agent) = queue.pop_first()?;
        self.publish(&queue);
        Some(agent)
    }

    fn change(&self, agent: Address, old: Option<Nanos>, new: Option<Nanos>) {
        let mut queue = self.queue.lock();
        if let Some(old) = old {
            queue.remove(&(old, agent));
        }
        queue.extend(new.map(|due| (due, agent)));
        self.publish(&queue);
    }

    fn publish(&self, queue: &BTreeSet<(Nanos, Address)>) {
        self.earliest.store(queue.first().map_or(NEVER, |(due, _)| *due), Relaxed);
    }
}
