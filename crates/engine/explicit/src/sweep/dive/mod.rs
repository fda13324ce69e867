//! Proving that every run reaches a goal, depth first and without keeping edges.
//!
//! A state is done once all its successors are, so a cycle or a dead end short of the goal leaves some state
//! undone. Many depth-first searches, the lanes, take a step in turn: that makes batches, whose lookups
//! overlap in memory, and whose successors a second thread can compute meanwhile. A lane that needs a state
//! on another's stack waits for it.
//!
//! It only ever proves. Whatever else it meets, a hazard included, it leaves to the breadth-first search,
//! whose traces are short.

mod lanes;

use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};

use folkmoot_model::{Halt, InitialStates, Model, Next, Referee};

use super::batch::{Batch, Programs, SKIPPED, is_set};
use super::watch::Inevitability;
use crate::store::{self, Store};
use lanes::{Lane, Lanes};

const LANES_IN_JOB: usize = 96;
const JOBS_BETWEEN_POLLS: usize = 64;
/// How many jobs the helper may have before the first thread expands one itself.
const MOST_JOBS_AWAY: usize = 3;
const INITIAL_STATES_AT_ONCE: usize = 32;
const MOST_BYTES_IN_JOB: usize = 1 << 26;

/// Some states to expand. That needs no store, so any thread can do it.
struct Job {
    lanes: Vec<Lane>,
    keys: Vec<u64>,
    batch: Batch,
    /// While it is positive, goals are frequent enough to be sifted out before they are looked up.
    credit: i64,
    /// Whether it was free of hazards, and of dead ends that miss the goal.
    is_clean: bool,
}

/// What all threads read.
#[derive(Clone, Copy)]
struct Task<'a> {
    programs: &'a Programs,
    goal: &'a Inevitability,
    wanted: &'a [u64],
}

struct Dive<'a> {
    task: Task<'a>,
    /// `None` once all have been stored.
    initial: Option<InitialStates<'a>>,
    store: Store<u64>,
    lanes: Lanes,
    spare: Vec<Job>,
}

/// Whether the property was proved. `held` is the memory that the caller uses meanwhile.
pub fn prove(
    model: &Model,
    programs: &Programs,
    (property, goal): (usize, &Inevitability),
    referee: &dyn Referee,
    held: usize,
) -> Result<bool, Halt> {
    let mut wanted = vec![0; programs.conditions.record_words];
    wanted[goal.unmet / 64] = 1 << (goal.unmet % 64);
    let task = Task { programs, goal, wanted: &wanted };
    let (initial, store) = (Some(InitialStates::new(model)), Store::new(programs.layout.words));
    let mut dive = Dive { task, initial, store, lanes: Lanes::default(), spare: Vec::new() };
    std::thread::scope(|scope| {
        let ((to_helper, jobs), (to_diver, results)) = (channel(), channel());
        let spawn =
            || std::thread::Builder::new().spawn_scoped(scope, move || task.help(&jobs, &to_diver)).is_ok();
        let (mut spawn, mut has_helper, mut may_share, mut away) = (Some(spawn), false, false, 0);
        for round in 0usize.. {
            if round % JOBS_BETWEEN_POLLS == 0 {
                referee.progress(dive.store.len().into(), None);
                referee.poll(held + dive.bytes()?)?;
                if !referee.is_open(property) {
                    return Ok(false);
                }
                may_share = referee.threads() > 1;
                has_helper |= spawn.take_if(|_| may_share).is_some_and(|spawn| spawn());
            }
            let mut job = dive.gather();
            let mut finished = None;
            if job.lanes.is_empty() {
                dive.spare.push(job);
                if away == 0 && (dive.initial.is_none() || !dive.lanes.has_room()) {
                    break;
                }
                finished = if away > 0 { Some(receive(&results).ok_or(Halt::Stopped)?) } else { None };
                away -= usize::from(finished.is_some());
            } else if has_helper && may_share && away < MOST_JOBS_AWAY && job.lanes.len() > LANES_IN_JOB / 4 {
                to_helper.send(job).map_err(|_| Halt::Stopped)?;
                away += 1;
            } else {
                task.expand(&mut job);
                finished = Some(job);
            }
            // The helper must not run dry while results are being stored, so it gets a job between two.
            let returned = results.try_recv().ok().inspect(|_| away -= 1);
            if !finished.into_iter().chain(returned).all(|job| dive.absorb(job)) {
                return Ok(false);
            }
        }
        Ok(dive.initial.is_none() && dive.lanes.are_all_done())
    })
}

/// Jobs take microseconds, which is less than waking a thread does. So a wait begins by spinning.
fn receive(jobs: &Receiver<Job>) -> Option<Job> {
    for _ in 0..1 << 11 {
        match jobs.try_recv() {
            Err(TryRecvError::Empty) => std::hint::spin_loop(),
            received => return received.ok(),
        }
    }
    jobs.recv().ok()
}

impl Task<'_> {
    fn help(self, jobs: &Receiver<Job>, results: &Sender<Job>) {
        while let Some(mut job) = receive(jobs) {
            self.expand(&mut job);
            // The dive may be over.
            let _ = results.send(job);
        }
    }

    fn expand(self, job: &mut Job) {
        const CREDIT_PER_GOAL: i64 = 6;
        let (Self { programs, goal, wanted }, Job { batch, credit, keys, is_clean, .. }) = (self, job);
        programs.warm(std::slice::from_ref(batch));
        let poll = |bytes| if bytes > MOST_BYTES_IN_JOB { Err(Halt::OutOfMemory) } else { Ok(()) };
        *is_clean = batch.expand(programs, keys.chunks_exact(programs.layout.words), wanted, &poll).is_ok();
        let states =
            batch.conditions.words().chunks_exact(programs.conditions.record_words).zip(&batch.outcomes);
        for ((met, &(flags, _)), records) in states.zip(batch.records()) {
            let is_goal = !is_set(met, goal.unmet);
            let is_stuck = !is_goal & records.is_empty() & !is_set(met, goal.met_at_dead_end);
            *is_clean &= !is_stuck & (flags & !SKIPPED == 0);
            *credit += CREDIT_PER_GOAL * i64::from(is_goal);
        }
        if !*is_clean {
            return;
        } else if *credit > 0 {
            let (kept, dropped) = batch.keep_successors(programs, goal.unmet);
            *credit = (*credit + (CREDIT_PER_GOAL - 1) * dropped as i64 - kept as i64).min(1 << 16);
        }
        batch.hash(programs);
    }
}

impl Dive<'_> {
    fn bytes(&self) -> Result<usize, Halt> {
        let batches: usize = self.spare.iter().map(|job| job.batch.bytes()).sum();
        let records = self.spare.last().map_or(0, |job| job.batch.targets.len());
        Ok(self.store.bytes_with(2 * JOBS_BETWEEN_POLLS * records)? + self.lanes.bytes() + batches)
    }

    /// Collects the lanes that have a state to expand, and starts more if they are too few.
    fn gather(&mut self) -> Job {
        let mut job = self.spare.pop().unwrap_or_else(|| {
            let batch = Batch::new(self.task.programs);
            Job { lanes: Vec::new(), keys: Vec::new(), batch, credit: 0, is_clean: true }
        });
        let (mut states, mut may_add) = (smallvec::SmallVec::<[u32; 128]>::new(), LANES_IN_JOB);
        while states.len() < LANES_IN_JOB {
            if let Some((lane, state)) = self.lanes.next() {
                self.store.prefetch_key(state);
                job.lanes.push(lane);
                states.push(state);
            } else if !self.lanes.has_room() || may_add == 0 {
                break;
            } else if self.initial.is_some() {
                may_add = if self.add_initial(&mut job) { may_add - 1 } else { 0 };
            } else if !self.lanes.start() {
                break;
            }
        }
        job.keys.clear();
        states.iter().for_each(|&state| self.store.key(state).iter().for_each(|&word| job.keys.push(word)));
        job
    }

    /// Starts lanes at some more initial states. Says whether they came without a long search.
    fn add_initial(&mut self, job: &mut Job) -> bool {
        let (programs, mut is_quick) = (self.task.programs, true);
        job.keys.clear();
        for _ in 0..INITIAL_STATES_AT_ONCE {
            match self.initial.as_mut().map(InitialStates::advance) {
                Some(Next::State(state)) => {
                    let key = job.batch.key(programs, state);
                    self.store.prefetch_slots(store::hash(key));
                    job.keys.extend_from_slice(key);
                }
                Some(Next::Searching) => {
                    is_quick = false;
                    break;
                }
                Some(Next::Done) | None => self.initial = None,
            }
        }
        for key in job.keys.chunks_exact(programs.layout.words) {
            if let (state, true) = self.store.insert(key) {
                self.lanes.cover(self.store.len());
                self.lanes.start_at(state);
            }
        }
        is_quick
    }

    /// Stores the successors, and gives them to their lanes. Says whether the job was clean.
    fn absorb(&mut self, mut job: Job) -> bool {
        if !job.is_clean {
            return false;
        }
        job.batch.look_up(self.task.programs, &self.store);
        job.batch.insert(self.task.programs, &mut self.store, |_, _| {});
        self.lanes.cover(self.store.len());
        for (lane, records) in job.lanes.drain(..).zip(job.batch.records()) {
            self.lanes.resume(lane, &job.batch.targets[records]);
        }
        self.spare.push(job);
        true
    }
}
