//! Watching and stopping a check from another thread.

use std::fmt;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::race::Event;

/// Clones share one state. Once stopped, it stays so.
#[derive(Clone, Default)]
pub struct Control(Arc<Mutex<Inner>>);

#[derive(Default)]
struct Inner {
    stopped: Option<String>,
    progress: Progress,
    race: Option<Sender<Event>>,
}

/// The furthest that any engine has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub states: u64,
    pub depth: Option<u32>,
}

impl Control {
    /// Makes whatever is undecided unknown, for a reason such as "the time limit was reached".
    pub fn stop(&self, reason: impl Into<String>) {
        let mut inner = self.inner();
        inner.stopped.get_or_insert(reason.into());
        if let Some(race) = &inner.race {
            // The race may be over already.
            let _ = race.send(Event::Interrupted);
        }
    }

    pub fn stopped(&self) -> Option<String> {
        self.inner().stopped.clone()
    }

    pub fn progress(&self) -> Progress {
        self.inner().progress
    }

    pub(crate) fn attach(&self, race: Sender<Event>) {
        let mut inner = self.inner();
        (inner.race, inner.progress) = (Some(race), Progress::default());
    }

    pub(crate) fn advance(&self, states: u64, depth: Option<u32>) {
        let progress = &mut self.inner().progress;
        *progress = Progress { states: progress.states.max(states), depth: progress.depth.max(depth) };
    }

    fn inner(&self) -> MutexGuard<'_, Inner> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Display for Progress {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (self.states, self.depth) {
            (0, Some(depth)) => write!(out, "{depth} steps"),
            (u64::MAX, _) => write!(out, "more than 10^19 states"),
            (states, Some(depth)) => write!(out, "{states} states and {depth} steps"),
            (states, None) => write!(out, "{states} states"),
        }
    }
}
