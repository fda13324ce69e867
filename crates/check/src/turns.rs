//! Sharing a few threads among more engines: the one that has run least goes next.
//!
//! One engine may be the favourite, because it can use many threads. As long as it has met more states than
//! any other, the others rest for most of the time, though less and less as the race goes on. The clock decides
//! only who works when, never a result.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// How far an engine may get ahead of one that waits, at first. Turns then grow, since each change of engine
/// costs a core its caches.
const QUANTUM: Duration = Duration::from_millis(2);
/// What an engine behind the favourite may use: a start, a share of the time, and one that grows with it.
const GRACE: Duration = Duration::from_millis(15);
const SHARE_BEHIND: f64 = 0.03;
const SECONDS_TO_FULL_SHARE: f64 = 30.0;
const TIME_PER_MIB: Duration = Duration::from_millis(4);
const FREE_MIB: usize = 32;

#[derive(Clone, Copy, PartialEq)]
enum Activity {
    Waiting,
    Running { since: Instant },
    Resting,
    Left,
}

#[derive(Clone)]
struct Engine {
    activity: Activity,
    /// The time that it has run, divided by its weight.
    used: Duration,
    weight: f64,
    states: u64,
}

pub struct Turns {
    threads: usize,
    favourite: Option<usize>,
    start: Instant,
    engines: Mutex<Vec<Engine>>,
    changed: Condvar,
}

impl Turns {
    pub fn new(weights: impl Iterator<Item = f64>, favourite: Option<usize>, threads: usize) -> Self {
        let engine = |weight| Engine { activity: Activity::Waiting, used: Duration::ZERO, weight, states: 0 };
        let engines = Mutex::new(weights.map(engine).collect());
        Self { threads: threads.max(1), favourite, start: Instant::now(), engines, changed: Condvar::new() }
    }

    /// Returns when it is the engine's turn, which it may be already. It is about to take so many `new_bytes`.
    pub fn take(&self, engine: usize, new_bytes: usize) {
        // Clearing a large table cannot be broken off, so the engine's share must cover it beforehand.
        let ahead = TIME_PER_MIB * (new_bytes >> 20).saturating_sub(FREE_MIB).min(1 << 10) as u32;
        let mut engines = self.engines();
        if let Activity::Running { since } = engines[engine].activity {
            let (before, used) = (
                engines[engine].used,
                engines[engine].used + since.elapsed().div_f64(engines[engine].weight),
            );
            let waiting = engines
                .iter()
                .filter(|other| other.activity == Activity::Waiting)
                .map(|other| other.used)
                .min();
            let gives_way = waiting.is_some_and(|least| used >= least + QUANTUM.max(least / 4));
            if used + ahead < before + QUANTUM
                || !gives_way && !self.must_rest(&engines, engine, used + ahead)
            {
                return;
            }
            (engines[engine].activity, engines[engine].used) = (Activity::Resting, used);
            self.changed.notify_all();
        }
        while self.must_rest(&engines, engine, engines[engine].used + ahead) {
            engines =
                self.changed.wait_timeout(engines, 2 * QUANTUM).unwrap_or_else(PoisonError::into_inner).0;
        }
        if engines[engine].activity == Activity::Resting {
            engines[engine].activity = Activity::Waiting;
        }
        let must_wait = |engines: &mut Vec<Engine>| {
            let is_ahead = |&(at, other): &(usize, &Engine)| match other.activity {
                Activity::Running { .. } => true,
                Activity::Waiting => (other.used, at) < (engines[engine].used, engine),
                Activity::Resting | Activity::Left => false,
            };
            engines[engine].activity == Activity::Waiting
                && engines.iter().enumerate().filter(is_ahead).count() >= self.threads
        };
        let mut engines = self.changed.wait_while(engines, must_wait).unwrap_or_else(PoisonError::into_inner);
        engines[engine].activity = Activity::Running { since: Instant::now() };
    }

    fn must_rest(&self, engines: &[Engine], engine: usize, used: Duration) -> bool {
        let leads = |favourite: usize| {
            engines[favourite].activity != Activity::Left
                && engines.iter().all(|other| {
                    other.activity == Activity::Left || other.states <= engines[favourite].states
                })
        };
        let elapsed = self.start.elapsed();
        let share =
            SHARE_BEHIND.max(1.0 - 2.0 / self.threads as f64) + elapsed.as_secs_f64() / SECONDS_TO_FULL_SHARE;
        self.favourite.is_some_and(|favourite| favourite != engine && leads(favourite))
            && used > GRACE + elapsed.mul_f64(share)
    }

    pub fn note_progress(&self, engine: usize, states: u64) {
        self.engines()[engine].states = states;
    }

    pub fn leave(&self, engine: usize) {
        self.engines()[engine].activity = Activity::Left;
        self.changed.notify_all();
    }

    /// How many threads are left for one engine when each other that wants one has one.
    pub fn share(&self) -> usize {
        let busy = self
            .engines()
            .iter()
            .filter(|engine| !matches!(engine.activity, Activity::Left | Activity::Resting))
            .count();
        (self.threads + 1).saturating_sub(busy).clamp(1, self.threads)
    }

    fn engines(&self) -> MutexGuard<'_, Vec<Engine>> {
        self.engines.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
