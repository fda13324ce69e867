//! Searches from a few random initial states, where there are very many: one may well violate a property.
//!
//! After the first probe, most start with variables at the ends of their ranges. What is rare among uniform
//! draws, such as two agents in opposite corners, is common there.

use folkmoot_model::{Halt, Model, Sampler};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::Search;

/// The initial states of a probe, and the states that it may meet.
const FIRST_PROBE: (usize, u32) = (24, 1 << 16);
const LATER_PROBE: (usize, u32) = (1, 1 << 18);
/// Probes may meet one state for so many initial states, which the full search would have to store.
const INITIAL_STATES_PER_PROBED: u64 = 8;
const MOST_PROBED_STATES: u64 = 1 << 26;
/// What setting a probe up costs, in states.
const OVERHEAD: u64 = 1 << 10;

pub struct Prober<'m> {
    sampler: Sampler<'m>,
    random: Xoshiro256PlusPlus,
    probes: usize,
    budget: u64,
}

impl<'m> Prober<'m> {
    pub fn new(model: &'m Model, initial_states: u64) -> Self {
        let budget = (initial_states / INITIAL_STATES_PER_PROBED).min(MOST_PROBED_STATES);
        Self { sampler: Sampler::new(model), random: Xoshiro256PlusPlus::seed_from_u64(0), probes: 0, budget }
    }

    pub fn has_budget(&self) -> bool {
        self.budget > 0
    }

    pub fn probe(&mut self, mut search: Search) -> Result<(), Halt> {
        let (starts, most_states) = if self.probes == 0 { FIRST_PROBE } else { LATER_PROBE };
        let draws = std::iter::from_fn(|| match self.probes % 4 {
            0 => self.sampler.draw(&mut self.random),
            _ => self.sampler.draw_extreme(&mut self.random).or_else(|| self.sampler.draw(&mut self.random)),
        });
        draws.take(starts).for_each(|state| search.explorer.add_initial(&state));
        search.most_states = most_states;
        search.referee.poll(0)?;
        search.run()?;
        self.probes += 1;
        // No more is to be had if nothing could be drawn, or if only shortest traces are still wanted.
        let states = search.explorer.store.len();
        let is_useful = states > 0 && search.open().next().is_some();
        self.budget = if is_useful { self.budget.saturating_sub(u64::from(states) + OVERHEAD) } else { 0 };
        Ok(())
    }
}
