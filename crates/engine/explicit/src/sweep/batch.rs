//! One thread's share of a batch of states: their successors, and what the store already knows of those.

use std::ops::Range;

use folkmoot_model::{Halt, Model};

use super::watch::Watch;
use crate::Compile;
use crate::layout::Layout;
use crate::program::{self, Program, Runner, flag};
use crate::store::{self, PREFETCH_DISTANCE, Store};

/// The most joint moves that are listed for one state.
const MOST_MOVES: usize = 1 << 24;
const UNKNOWN: u32 = u32::MAX;
/// Joins a state's [`flag`]s if its moves are not listed.
pub const SKIPPED: u64 = 1 << 7;

pub struct Programs {
    pub layout: Layout,
    pub conditions: Program,
    pub successors: Program,
    /// Gives the one state that stands for all those that differ only by a symmetry.
    pub canonical: Option<Program>,
    pub compile: Compile,
}

impl Programs {
    pub fn new(model: &Model, watch: &Watch, compile: Compile) -> Result<Self, Halt> {
        let layout = Layout::new(model);
        Ok(Self {
            conditions: program::conditions(&watch.exprs, &layout, &watch.conditions, &watch.hazards),
            successors: program::successors(model, &layout, &watch.divisions)?,
            canonical: program::canonical(model, &layout, &watch.symmetries),
            layout,
            compile,
        })
    }

    /// Compiles what the batches have spent long on.
    pub fn warm(&self, batches: &[Batch]) {
        let effort = |of: fn(&Batch) -> usize| batches.iter().map(of).sum();
        self.conditions.warm(self.compile, effort(|batch| batch.conditions.effort));
        self.successors.warm(self.compile, effort(|batch| batch.successors.effort));
        self.canonical.iter().for_each(|it| it.warm(self.compile, effort(|batch| batch.canonical.effort)));
    }
}

pub struct Batch {
    /// In a breadth-first search, the numbers of its states.
    pub states: Range<u32>,
    pub conditions: Runner,
    pub successors: Runner,
    canonical: Runner,
    /// For each state, its flags and the number of records up to and including its own.
    pub outcomes: Vec<(u64, u32)>,
    /// For each record, the number of its state.
    pub targets: Vec<u32>,
    hashes: Vec<u64>,
    /// The records whose states were not found.
    missing: Vec<u32>,
    /// Missing records, each with an earlier one that is the same.
    repeats: Vec<[u32; 2]>,
    /// By hash, the last missing record that had it.
    recent: Vec<u32>,
    packed: Vec<u64>,
}

impl Batch {
    pub fn new(programs: &Programs) -> Self {
        Self {
            states: 0..0,
            conditions: programs.conditions.runner(),
            successors: programs.successors.runner(),
            canonical: programs.canonical.as_ref().map(Program::runner).unwrap_or_default(),
            outcomes: Vec::new(),
            targets: Vec::new(),
            hashes: Vec::new(),
            missing: Vec::new(),
            repeats: Vec::new(),
            recent: Vec::new(),
            packed: Vec::new(),
        }
    }

    pub fn bytes(&self) -> usize {
        self.successors.bytes() + 4 * size_of_val(&self.targets[..])
    }

    /// What a state is stored as.
    pub fn key(&mut self, programs: &Programs, state: &[i32]) -> &[u64] {
        programs.layout.pack(state, &mut self.packed);
        programs.canonical.iter().for_each(|it| it.rewrite(&mut self.packed, &mut self.canonical));
        &self.packed
    }

    /// Lists the successors of each state that meets one of the `wanted` conditions. `poll` is told of the
    /// memory that is needed.
    pub fn expand<'s>(
        &mut self,
        programs: &Programs,
        states: impl Iterator<Item = &'s [u64]>,
        wanted: &[u64],
        poll: &dyn Fn(usize) -> Result<(), Halt>,
    ) -> Result<(), Halt> {
        self.conditions.truncate(0);
        self.successors.truncate(0);
        self.outcomes.clear();
        let width = programs.successors.record_words as u32;
        for state in states {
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
            let earlier = self.outcomes.last().map_or(0, |&(_, records)| records);
            self.outcomes.push((flags, earlier + (self.successors.words().len() - before) as u32 / width));
        }
        Ok(())
    }

    /// Drops the successors that fail a condition and meet no hazard. Gives how many were kept, and dropped.
    /// The states' own conditions are lost.
    pub fn keep_successors(&mut self, programs: &Programs, condition: usize) -> (usize, usize) {
        let (width, words) = (programs.successors.record_words, programs.layout.words);
        let (records, mut kept, mut at) = (self.successors.words_mut(), 0, 0);
        self.missing.clear();
        for record in records.chunks_exact(width) {
            self.conditions.truncate(0);
            let flags = programs.conditions.run(&record[..words], &mut self.conditions);
            self.missing.push(kept as u32);
            kept += usize::from((flags != 0) | is_set(self.conditions.words(), condition));
        }
        self.missing.push(kept as u32);
        // A dropped record is overwritten by the next.
        for &place in &self.missing[..self.missing.len() - 1] {
            match width {
                1 => records[place as usize] = records[at],
                _ => records.copy_within(at * width..(at + 1) * width, place as usize * width),
            }
            at += 1;
        }
        self.outcomes.iter_mut().for_each(|(_, end)| *end = self.missing[*end as usize]);
        self.successors.truncate(kept * width);
        (kept, at - kept)
    }

    /// Turns the successors into keys, and hashes those.
    pub fn hash(&mut self, programs: &Programs) {
        let (width, words) = (programs.successors.record_words, programs.layout.words);
        if let Some(canonical) = &programs.canonical {
            let records = self.successors.words_mut().chunks_exact_mut(width);
            records.for_each(|record| canonical.rewrite(&mut record[..words], &mut self.canonical));
        }
        let records = self.successors.words();
        self.hashes.clear();
        self.hashes.extend(records.chunks_exact(width).map(|record| store::hash(&record[..words])));
    }

    /// Finds most of the successors that are stored already. Threads can do this side by side.
    pub fn look_up(&mut self, programs: &Programs, store: &Store<u64>) {
        let (width, words) = (programs.successors.record_words, programs.layout.words);
        let records = self.successors.words();
        self.hashes.iter().take(2 * PREFETCH_DISTANCE).for_each(|&hash| store.prefetch_slots(hash));
        self.targets.clear();
        self.targets.extend(self.hashes.iter().enumerate().map(|(at, &hash)| {
            self.hashes
                .get(at + 2 * PREFETCH_DISTANCE)
                .iter()
                .for_each(|&&ahead| store.prefetch_slots(ahead));
            store.guess(hash)
        }));
        self.missing.clear();
        self.missing.resize(self.targets.len(), 0);
        let mut count = 0;
        for (at, (record, &guess)) in (0..).zip(records.chunks_exact(width).zip(&self.targets)) {
            // Without a branch: where there is no guess, the first state stands in.
            let is_found =
                (guess != UNKNOWN) & store.has(if guess == UNKNOWN { 0 } else { guess }, &record[..words]);
            self.missing[count] = at;
            count += usize::from(!is_found);
        }
        self.missing.truncate(count);
    }

    /// Spares `insert`, which runs alone, most of the states that the batch has found more than once.
    pub fn set_repeats_aside(&mut self, programs: &Programs) {
        let (width, words) = (programs.successors.record_words, programs.layout.words);
        let key = |at: u32| &self.successors.words()[at as usize * width..][..words];
        let size = self.missing.len().next_power_of_two();
        self.recent.clear();
        self.recent.resize(size, UNKNOWN);
        self.missing.retain(|&at| {
            let hash = self.hashes[at as usize];
            let earlier = &mut self.recent[hash as usize & (size - 1)];
            let is_repeat =
                self.hashes.get(*earlier as usize) == Some(&hash) && key(*earlier).iter().eq(key(at));
            if is_repeat {
                self.repeats.push([at, *earlier]);
            } else {
                *earlier = at;
            }
            !is_repeat
        });
    }

    /// Stores the other successors. `on_new` is told of each new one's record and number.
    pub fn insert(&mut self, programs: &Programs, store: &mut Store<u64>, mut on_new: impl FnMut(u32, u32)) {
        let (width, words) = (programs.successors.record_words, programs.layout.words);
        for (done, &at) in self.missing.iter().enumerate() {
            if let Some(&ahead) = self.missing.get(done + PREFETCH_DISTANCE) {
                store.prefetch_slots(self.hashes[ahead as usize]);
            }
            let key = &self.successors.words()[at as usize * width..][..words];
            let (target, is_new) = store.insert_hashed(key, self.hashes[at as usize]);
            self.targets[at as usize] = target;
            if is_new {
                on_new(at, target);
            }
        }
        for [at, earlier] in self.repeats.drain(..) {
            self.targets[at as usize] = self.targets[earlier as usize];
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
#[inline(always)]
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

#[inline]
pub fn is_set(words: &[u64], bit: usize) -> bool {
    words[bit / 64] >> (bit % 64) & 1 != 0
}
