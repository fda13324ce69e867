//! A search of the model's abstraction, of which only the proofs count.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use folkmoot_model::simplify::{Tests, abstraction};
use folkmoot_model::{Findings, Halt, InitialStates, Model, OnePath, Referee, Route};

use crate::Compile;

/// An abstraction is given up once it has this many states, and more than the model has initial ones.
const MOST_STATES: u64 = 1 << 21;

/// `held` is the memory that the caller uses meanwhile.
pub fn prove(
    model: &Model,
    open: &[usize],
    tests: Tests,
    compile: Compile,
    referee: &dyn Referee,
    held: usize,
) -> Result<(), Halt> {
    let Some(abstraction) = abstraction(model, open, tests) else { return Ok(()) };
    let sceptic = Sceptic {
        model,
        referee,
        held,
        open: (0..model.properties.len()).map(|it| abstraction.properties.contains(&it).into()).collect(),
        states: 0.into(),
        most_states: u64::try_from(InitialStates::new(model).upper_bound())
            .unwrap_or(u64::MAX)
            .max(MOST_STATES),
    };
    // However it ends, the model itself is still to be searched.
    let _ = super::search(&abstraction.model, compile, &sceptic, false);
    referee.poll(held)
}

struct Sceptic<'a> {
    model: &'a Model,
    referee: &'a dyn Referee,
    held: usize,
    open: Vec<AtomicBool>,
    states: AtomicU64,
    most_states: u64,
}

impl Referee for Sceptic<'_> {
    fn poll(&self, bytes: usize) -> Result<(), Halt> {
        if self.states.load(Relaxed) > self.most_states {
            return Err(Halt::Stopped);
        }
        self.referee.poll(self.held + bytes)
    }

    fn threads(&self) -> usize {
        self.referee.threads()
    }

    fn memory(&self) -> usize {
        self.referee.memory()
    }

    fn progress(&self, states: u64, _: Option<u32>) {
        self.states.store(states, Relaxed);
        self.referee.progress(states, None);
    }

    fn is_open(&self, property: usize) -> bool {
        self.open[property].load(Relaxed) && self.referee.is_open(property)
    }

    fn holds(&self, property: usize, _: &mut dyn Findings) {
        self.referee.holds(property, &mut OnePath::new(self.model, true, &[]));
    }

    fn violated(&self, property: usize, _: &[i32], _: &mut dyn Findings) {
        self.open[property].store(false, Relaxed);
    }

    /// The hazard may be real, and then the true search must report it.
    fn met(&self, _: Route) {
        self.open.iter().for_each(|open| open.store(false, Relaxed));
    }
}
