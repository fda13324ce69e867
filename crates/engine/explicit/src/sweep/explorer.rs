//! The breadth-first exploration itself, a batch of states at a time.
//!
//! Threads expand their shares and look the successors up without locks. One thread then stores the new
//! ones, in order, so states get the same numbers on any number of threads.

use std::ops::ControlFlow;

use fixedbitset::FixedBitSet;
use folkmoot_model::{Gravity, Halt, InitialStates, Interpreter, Model, Next, Referee, Route, State};
use rayon::prelude::*;

use super::batch::{Batch, Programs, SKIPPED, is_set};
use super::graph::Graph;
use super::parents::Parents;
use super::watch::Watch;
use crate::program::flag;
use crate::store::Store;

/// How many records a thread should list in one batch: alone, few enough to stay in its cache; with
/// others, enough to pay for waking it.
const RECORDS_ALONE: usize = 1 << 11;
const RECORDS_SHARED: usize = 1 << 15;

pub struct Explorer<'a> {
    model: &'a Model,
    referee: &'a dyn Referee,
    pub programs: &'a Programs,
    batches: Vec<Batch>,
    pool: Option<rayon::ThreadPool>,
    pub store: Store<u64>,
    parents: Parents,
    /// Under a symmetry, the true initial state that each of the first states stands for.
    starts: Vec<u64>,
    pub initial_count: u32,
    /// The states below this number have been looked at.
    pub visited: u32,
    /// Where each depth that has been begun ends.
    pub depth_ends: Vec<u32>,
    /// A running guess, from which batches are sized.
    records_per_state: usize,
    work_since_poll: usize,
    has_warned: bool,
    /// Whether a hazard has kept some state's moves unknown.
    pub is_partial: bool,
    /// Invariants just found violated, each with its first bad state.
    pub violations: Vec<(usize, u32)>,
    /// Kept only for the solver. The plain graph comes last, after one for each division of the players.
    pub graphs: Vec<Graph>,
    pub atoms: Vec<FixedBitSet>,
    pub skipped: FixedBitSet,
    pub dead_ends: FixedBitSet,
}

impl<'a> Explorer<'a> {
    pub fn new(model: &'a Model, watch: &Watch, programs: &'a Programs, referee: &'a dyn Referee) -> Self {
        let leads = (0..watch.divisions.len()).map(|division| Some(programs.layout.words + division));
        Self {
            model,
            referee,
            batches: vec![Batch::new(programs)],
            pool: None,
            store: Store::new(programs.layout.words),
            parents: Parents::default(),
            starts: Vec::new(),
            initial_count: 0,
            visited: 0,
            depth_ends: Vec::new(),
            records_per_state: RECORDS_SHARED,
            work_since_poll: 0,
            has_warned: false,
            is_partial: false,
            violations: Vec::new(),
            graphs: leads.chain(watch.needs_plain_edges.then_some(None)).map(Graph::new).collect(),
            atoms: vec![FixedBitSet::new(); watch.atoms.len()],
            skipped: FixedBitSet::new(),
            dead_ends: FixedBitSet::new(),
            programs,
        }
    }

    pub fn add_initial(&mut self, state: &[i32]) {
        if self.store.insert(self.batches[0].key(self.programs, state)).1 {
            self.initial_count += 1;
            if self.programs.canonical.is_some() {
                let mut packed = Vec::new();
                self.programs.layout.pack(state, &mut packed);
                self.starts.extend(packed);
            }
        }
    }

    /// Where the number of initial states is known, a hopeless start fails at once.
    pub fn expect_initial(&self) -> Result<(), Halt> {
        if !self.model.initial_constraints.is_empty() {
            return Ok(());
        }
        let count = usize::try_from(InitialStates::new(self.model).upper_bound()).unwrap_or(usize::MAX);
        // Under a symmetry all are listed, but few may be stored.
        let stored =
            if self.programs.canonical.is_some() && count < 1 << 31 { 0 } else { count.min(1 << 31) };
        self.referee.poll(self.bytes(stored)?)
    }

    pub fn add_all_initial(&mut self) -> Result<(), Halt> {
        const BETWEEN_POLLS: usize = 4096;
        self.expect_initial()?;
        let mut initial = InitialStates::new(self.model);
        loop {
            self.poll(BETWEEN_POLLS)?;
            self.programs.warm(&self.batches);
            for _ in 0..BETWEEN_POLLS {
                match initial.advance() {
                    Next::State(state) => self.add_initial(state),
                    Next::Searching => break,
                    Next::Done => return Ok(()),
                }
            }
        }
    }

    /// The depth of the states that are next.
    pub fn depth(&self) -> u32 {
        self.depth_ends.len() as u32
            - u32::from(self.depth_ends.last().is_some_and(|&end| self.visited < end))
    }

    pub fn initial_state(&self, number: u32) -> State {
        let layout = &self.programs.layout;
        let start = self.starts.chunks_exact(layout.words).nth(number as usize);
        layout.unpack(start.unwrap_or_else(|| self.store.key(number)))
    }

    /// The memory in use once there are `more` states, with room for the largest array to move.
    pub fn bytes(&self, more: usize) -> Result<usize, Halt> {
        let graphs: usize = self.graphs.iter().map(Graph::bytes).sum::<Result<_, _>>()?;
        let batches: usize = self.batches.iter().map(Batch::bytes).sum();
        Ok(self.store.bytes_with(more)?
            + 2 * (self.parents.bytes() + size_of_val(&self.starts[..]) + graphs)
            + batches)
    }

    fn poll(&mut self, more: usize) -> Result<(), Halt> {
        self.work_since_poll = 0;
        self.referee.progress(self.store.len().into(), Some(self.depth()));
        self.referee.poll(self.bytes(more)?)
    }

    /// Looks at the next batch of states on behalf of the given interests. Says whether there is another.
    pub fn advance(&mut self, watch: &Watch, interests: &[usize]) -> Result<bool, Halt> {
        if self.visited == self.store.len() {
            return Ok(false);
        }
        let depth = self.depth();
        if depth as usize == self.depth_ends.len() {
            self.depth_ends.push(self.store.len());
        }
        let mut wanted = smallvec::SmallVec::<[u64; 2]>::from_elem(0, self.programs.conditions.record_words);
        for interest in
            interests.iter().map(|&at| &watch.interests[at]).filter(|interest| depth < interest.horizon)
        {
            wanted[interest.needs_moves / 64] |= 1 << (interest.needs_moves % 64);
        }
        let shares = self.share_out(self.depth_ends[depth as usize]);
        self.expand(shares, &wanted)?;
        let records: usize = self.batches[..shares].iter().map(|batch| batch.targets.len()).sum();
        let states = self.batches[shares - 1].states.end - self.visited;
        self.records_per_state = (records / states as usize + 1).max(self.records_per_state / 4);
        self.work_since_poll += records + states as usize;
        if self.work_since_poll >= RECORDS_ALONE {
            self.poll(records)?;
        }
        for share in 0..shares {
            self.insert(share);
            self.inspect(share, watch, interests, depth);
            if watch.needs_solver {
                self.record(share, watch);
            }
            self.report_hazards(share)?;
        }
        self.visited += states;
        Ok(self.visited < self.store.len())
    }

    /// Gives each thread that is worth waking some states below `end`. Says how many got any.
    fn share_out(&mut self, end: u32) -> usize {
        let waiting = (end - self.visited) as usize;
        let worthwhile = waiting * self.records_per_state / (RECORDS_SHARED / 8);
        let is_warm = self.visited as usize * self.records_per_state >= RECORDS_SHARED;
        let shares = if worthwhile > 1 && is_warm {
            self.referee.threads().min(worthwhile).min(waiting).max(1)
        } else {
            1
        };
        let records = if shares == 1 { RECORDS_ALONE } else { RECORDS_SHARED };
        let size = (records / self.records_per_state).clamp(1, waiting / shares) as u32;
        self.batches.resize_with(self.batches.len().max(shares), || Batch::new(self.programs));
        for (batch, share) in self.batches.iter_mut().zip(0..shares as u32) {
            batch.states = self.visited + share * size..self.visited + (share + 1) * size;
        }
        shares
    }

    fn expand(&mut self, shares: usize, wanted: &[u64]) -> Result<(), Halt> {
        self.programs.warm(&self.batches);
        if shares > 1 + self.pool.as_ref().map_or(0, rayon::ThreadPool::current_num_threads) {
            self.pool = rayon::ThreadPoolBuilder::new()
                .num_threads(self.referee.threads().max(shares) - 1)
                .stack_size(16 << 20)
                .build()
                .ok();
        }
        let (programs, store, referee) = (self.programs, &self.store, self.referee);
        let poll = |more| referee.poll(store.bytes_with(0)? + more);
        let work = |batch: &mut Batch| {
            batch.expand(programs, batch.states.clone().map(|state| store.key(state)), wanted, &poll)?;
            batch.hash(programs);
            batch.look_up(programs, store);
            if shares > 1 {
                batch.set_repeats_aside(programs);
            }
            Ok(())
        };
        match (&self.pool, &mut self.batches[..shares]) {
            // This thread takes a share too: it is awake already, and will store what the share finds.
            (Some(pool), [own, others @ ..]) if !others.is_empty() => {
                let mut theirs = Ok(());
                let ours = pool.in_place_scope(|scope| {
                    scope.spawn(|_| theirs = others.par_iter_mut().try_for_each(work));
                    work(own)
                });
                ours.and(theirs)
            }
            (_, batches) => batches.iter_mut().try_for_each(work),
        }
    }

    /// Stores the new successors of a share, and notes for each the state that led to it.
    fn insert(&mut self, share: usize) {
        let batch = &mut self.batches[share];
        let (outcomes, first, mut parent) = (std::mem::take(&mut batch.outcomes), batch.states.start, 0);
        batch.insert(self.programs, &mut self.store, |record, state| {
            while outcomes[parent].1 <= record {
                parent += 1;
            }
            self.parents.add(state - self.initial_count, first + parent as u32);
        });
        batch.outcomes = outcomes;
    }

    /// Looks for the first bad state of each invariant.
    fn inspect(&mut self, share: usize, watch: &Watch, interests: &[usize], depth: u32) {
        let (batch, width) = (&self.batches[share], self.programs.conditions.record_words);
        for &property in interests {
            let Some(invariant) =
                watch.interests[property].invariant.as_ref().filter(|it| depth <= it.most_steps)
            else {
                continue;
            };
            let mut states =
                batch.conditions.words().chunks_exact(width).zip(&batch.outcomes).zip(batch.records());
            let found = states.position(|((met, &(flags, _)), records)| {
                let [if_moving, if_dead] = invariant.bad.map(|condition| is_set(met, condition));
                if flags & SKIPPED != 0 {
                    if_moving && if_dead
                } else if records.is_empty() {
                    if_dead
                } else {
                    if_moving
                }
            });
            let is_sound = |&at: &usize| batch.outcomes[at].0 & flag::ERROR == 0 || watch.hazards.is_empty();
            if let Some(at) =
                found.filter(is_sound).filter(|_| self.violations.iter().all(|&(other, _)| other != property))
            {
                self.violations.push((property, batch.states.start + at as u32));
            }
        }
    }

    fn record(&mut self, share: usize, watch: &Watch) {
        let (batch, width) = (&self.batches[share], self.programs.conditions.record_words);
        if self.skipped.len() < batch.states.end as usize {
            let size = (batch.states.end as usize).next_power_of_two();
            self.atoms
                .iter_mut()
                .chain([&mut self.skipped, &mut self.dead_ends])
                .for_each(|set| set.grow(size));
        }
        let states = || batch.states.start as usize..;
        for (truth, &(_, condition)) in self.atoms.iter_mut().zip(&watch.atoms) {
            states()
                .zip(batch.conditions.words().chunks_exact(width))
                .for_each(|(state, met)| truth.set(state, is_set(met, condition)));
        }
        for ((state, &(flags, _)), records) in states().zip(&batch.outcomes).zip(batch.records()) {
            self.skipped.set(state, flags & SKIPPED != 0);
            self.dead_ends.set(state, flags & SKIPPED == 0 && records.is_empty());
        }
        self.graphs.iter_mut().for_each(|graph| graph.extend(batch, self.programs.successors.record_words));
    }

    fn report_hazards(&mut self, share: usize) -> Result<(), Halt> {
        let batch = &self.batches[share];
        for (state, &(flags, _)) in
            batch.states.clone().zip(&batch.outcomes).filter(|(_, (flags, _))| flags & !SKIPPED != 0)
        {
            let stops = flags & (flag::ERROR | flag::LIMIT) != 0;
            let is_news = if stops { flags & flag::ERROR != 0 || !self.is_partial } else { !self.has_warned };
            if is_news {
                let gravity = if flags & flag::ERROR != 0 {
                    Gravity::Error
                } else if stops {
                    Gravity::Limit
                } else {
                    Gravity::Warning
                };
                self.referee.met(Route::along(self.model, &self.path_to(state), gravity));
            }
            (self.is_partial, self.has_warned) = (self.is_partial || stops, self.has_warned || !stops);
            if flags & flag::ERROR != 0 {
                return Err(Halt::Stopped);
            }
        }
        Ok(())
    }

    /// The states of a shortest path from an initial one, to the state or to one that it stands for.
    pub fn path_to(&self, state: u32) -> Vec<State> {
        let mut numbers: Vec<_> = self.parents.ancestors(state, self.initial_count).collect();
        let mut path = vec![self.initial_state(numbers.pop().expect("a state is its own ancestor"))];
        let (interpreter, mut batch) = (Interpreter::new(self.model), Batch::new(self.programs));
        for key in numbers.into_iter().rev().map(|number| self.store.key(number)) {
            if self.programs.canonical.is_none() {
                path.push(self.programs.layout.unpack(key));
                continue;
            }
            let from = &path[path.len() - 1];
            let next = interpreter.each_move(from, |by| match interpreter.apply(from, by) {
                Ok(next) if batch.key(self.programs, &next) == key => ControlFlow::Break(next),
                _ => ControlFlow::Continue(()),
            });
            path.push(next.break_value().expect("a symmetry maps steps to steps"));
        }
        path
    }
}
