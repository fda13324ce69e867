//! The generator of `java.util.Random`, as its documentation specifies it, so that `.set_random_seed` gives
//! the numbers that it gives on Jason.

use super::Mind;
use crate::term::Term;

const MULTIPLIER: u64 = 0x5_DEEC_E66D;
const STATE_BITS: u32 = 48;

pub struct JavaRandom(u64);

impl JavaRandom {
    fn new(seed: u64) -> Self {
        Self(seed ^ MULTIPLIER)
    }

    fn bits(&mut self, count: u32) -> u64 {
        self.0 = self.0.wrapping_mul(MULTIPLIER).wrapping_add(11) % (1 << STATE_BITS);
        self.0 >> (STATE_BITS - count)
    }

    /// From 0 up to, but not including, 1.
    pub fn fraction(&mut self) -> f64 {
        ((self.bits(26) << 27) + self.bits(27)) as f64 / (1u64 << 53) as f64
    }

    pub fn below(&mut self, bound: usize) -> usize {
        let bound = bound as u64;
        loop {
            let drawn = self.bits(31);
            if bound.is_power_of_two() {
                return ((bound * drawn) >> 31) as usize;
            }
            if drawn - drawn % bound + bound <= 1 << 31 {
                return (drawn % bound) as usize;
            }
        }
    }
}

impl Mind<'_> {
    pub fn random(&mut self) -> &mut JavaRandom {
        self.me.random.get_or_insert_with(|| JavaRandom::new(self.context.random_u64()))
    }

    pub fn seed_random(&mut self, seed: i64) {
        self.me.random = Some(JavaRandom::new(seed as u64));
    }

    /// One of the items of a list or, if it has none, a fraction.
    pub fn random_choice(&mut self, among: &Term) -> Term {
        match among.items().count() {
            0 => self.random().fraction().into(),
            count => among.items().nth(self.random().below(count)).cloned().unwrap_or(Term::EmptyList),
        }
    }
}
