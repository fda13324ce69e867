//! Sharing a few threads among more engines: the one that has run least goes next.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// How far an engine may get ahead of one that waits.
const QUANTUM: Duration = Duration::from_millis(4);

#[derive(Clone, Copy, PartialEq)]
enum Activity {
    Waiting,
    Running { since: Instant },
    Left,
}

pub struct Turns {
    threads: usize,
    /// For each engine, what it is doing and how long it has run.
    engines: Mutex<Vec<(Activity, Duration)>>,
    changed: Condvar,
}

impl Turns {
    pub fn new(engines: usize, threads: usize) -> Self {
        let engines = Mutex::new(vec![(Activity::Waiting, Duration::ZERO); engines]);
        Self { threads: threads.max(1), engines, changed: Condvar::new() }
    }

    /// Returns when it is the engine's turn, which it may be already.
    pub fn take(&self, engine: usize) {
        let mut engines = self.engines();
        if let (Activity::Running { since }, used) = engines[engine] {
            let Some(least) =
                engines.iter().filter(|other| other.0 == Activity::Waiting).map(|other| other.1).min()
            else {
                return;
            };
            if used + since.elapsed() < least.max(used) + QUANTUM {
                return;
            }
            engines[engine] = (Activity::Waiting, used + since.elapsed());
            self.changed.notify_all();
        }
        let must_wait = |engines: &mut Vec<(Activity, Duration)>| {
            let is_ahead = |&(at, other): &(usize, &(Activity, Duration))| match other.0 {
                Activity::Running { .. } => true,
                Activity::Waiting => (other.1, at) < (engines[engine].1, engine),
                Activity::Left => false,
            };
            engines[engine].0 == Activity::Waiting
                && engines.iter().enumerate().filter(is_ahead).count() >= self.threads
        };
        let mut engines = self.changed.wait_while(engines, must_wait).unwrap_or_else(PoisonError::into_inner);
        engines[engine].0 = Activity::Running { since: Instant::now() };
    }

    pub fn leave(&self, engine: usize) {
        self.engines()[engine].0 = Activity::Left;
        self.changed.notify_all();
    }

    /// How many threads are left for one engine when each other has one.
    pub fn share(&self) -> usize {
        (self.threads + 1)
            .saturating_sub(self.engines().iter().filter(|engine| engine.0 != Activity::Left).count())
            .max(1)
    }

    fn engines(&self) -> MutexGuard<'_, Vec<(Activity, Duration)>> {
        self.engines.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
