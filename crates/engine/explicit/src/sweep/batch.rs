//! One thread's share of a batch of states: their successors, and what the store already knows of those.

use std::ops::Range;

use folkmoot_model::Halt;

use crate::program::{Program, Runner, flag};
use crate::store::Store;

/// The most joint moves that are listed for one state.
const MOST_MOVES: usize = 1 << 24;
/// How many lookups ahead a slot is fetched.
const PREFETCH_DISTANCE: usize = 12;
const UNKNOWN: u32 = u32::MAX;
/// Joins a state's [`flag`]s if its moves are not listed.
pub const SKIPPED: u64 = 1 << 7;

pub struct Programs {
    pub conditions: Program,
    pub successors: Program,
}

pub struct Batch {
    pub states: Range<u32>,
    pub conditions: Runner,
    pub successors: Runner,
    /// For each state, its flags and the number of records up to and including its own.
    pub outcomes: Vec<(u64, u32)>,
    /// For each record, the number of its state.
    pub targets: Vec<u32>,
    hashes: Vec<u32>,
}

impl Batch {
    pub fn new(programs: &Programs) -> Self {
        let (conditions, successors) = (programs.conditions.runner(), programs.successors.runner());
        Self { states: 0..0, conditions, successors, outcomes: vec![], targets: vec![], hashes: vec![] }
    }

    pub fn bytes(&self) -> usize {
        self.successors.bytes() + 2 * size_of_val(&self.targets[..])
    }

    /// Lists the successors of each state that meets one of the `wanted` conditions. `poll` is told of the
    /// memory that is needed.
    pub fn expand(
        &mut self,
        programs: &Programs,
        store: &Store<u64>,
        wanted: &[u64],
        poll: &(dyn Fn(usize) -> Result<(), Halt> + Sync),
    ) -> Result<(), Halt> {
        self.conditions.truncate(0);
        self.successors.truncate(0);
        self.outcomes.clear();
        let width = programs.successors.record_words;
        let mut records = 0;
        for state in self.states.clone().map(|state| store.key(state)) {
            let (conditions, before) = (self.conditions.words().len(), self.successors.words().len());
            let mut flags = run(&programs.conditions, state, &mut self.conditions, poll)?;
            if flags == 0
                && self.conditions.words()[conditions..]
                    .iter()
                    .zip(wanted)
                    .any(|(met, wanted)| met & wanted != 0)
            {
                flags = run(&programs.successors, state, &mut self.successors, poll)?;
            } else {
                flags |= SKIPPED;
            }
            if flags & (flag::ERROR | flag::LIMIT) != 0 {
                flags |= SKIPPED;
                self.successors.truncate(before);
            }
            records += (self.successors.words().len() - before) as u32 / width as u32;
            self.outcomes.push((flags, records));
        }
        let words = store.key(self.states.start).len();
        self.hashes.clear();
        self.hashes
            .extend(self.successors.words().chunks_exact(width).map(|record| store.hash(&record[..words])));
        self.targets.clear();
        self.targets.resize(self.hashes.len(), UNKNOWN);
        Ok(())
    }

    /// Finds the successors that are stored already. Threads can do this side by side.
    pub fn look_up(&mut self, store: &Store<u64>, width: usize, words: usize) {
        for (at, record) in self.successors.words().chunks_exact(width).enumerate() {
            if let Some(&hash) = self.hashes.get(at + PREFETCH_DISTANCE) {
                store.prefetch(hash);
            }
            self.targets[at] = store.find_hashed(&record[..words], self.hashes[at]).unwrap_or(UNKNOWN);
        }
    }

    /// Stores the other successors, and notes for each new one the state that led to it.
    pub fn insert(&mut self, store: &mut Store<u64>, parents: &mut Vec<u32>, width: usize, words: usize) {
        let mut at = 0;
        for (state, &(_, end)) in self.states.clone().zip(&self.outcomes) {
            while at < end as usize {
                if self.targets.get(at + PREFETCH_DISTANCE) == Some(&UNKNOWN) {
                    store.prefetch(self.hashes[at + PREFETCH_DISTANCE]);
                }
                if self.targets[at] == UNKNOWN {
                    let (target, is_new) =
                        store.insert_hashed(&self.successors.words()[at * width..][..words], self.hashes[at]);
                    self.targets[at] = target;
                    if is_new {
                        parents.push(state);
                    }
                }
                at += 1;
            }
        }
    }

    /// The records of each state in turn.
    pub fn records(&self) -> impl Iterator<Item = Range<usize>> {
        self.outcomes
            .iter()
            .scan(0, |start, &(_, end)| Some(std::mem::replace(start, end as usize)..end as usize))
    }
}

/// Runs the program, with more room each time until its records fit.
#[inline]
fn run(
    program: &Program,
    state: &[u64],
    runner: &mut Runner,
    poll: &dyn Fn(usize) -> Result<(), Halt>,
) -> Result<u64, Halt> {
    let before = runner.words().len();
    loop {
        let flags = program.run(state, runner);
        if flags & flag::FULL == 0 {
            return Ok(flags);
        }
        if runner.words().len() - before >= MOST_MOVES / 4 * program.record_words {
            return Err(Halt::Beyond("a state has too many moves to list".into()));
        }
        poll(5 * runner.bytes())?;
        runner.truncate(before);
        runner.grow();
    }
}
