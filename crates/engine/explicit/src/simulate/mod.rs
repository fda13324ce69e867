//! Random runs, with the properties watched along the way.
//!
//! The scheduler, then a group's owner, then each choice pick evenly among what can still become a move.
//! A step runs only the programs of the command that it picks, and those that are run often get compiled.

mod monitor;
mod script;
mod walker;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use folkmoot_model::{Fault, Model, Sampler, State, Trace};

use crate::Compile;
use script::Script;
use walker::Walker;

#[derive(Debug, PartialEq, Eq)]
pub struct Run {
    /// It has steps only if the run was traced.
    pub trace: Trace,
    /// Whether the start was drawn evenly among all initial states, rather than found by a search.
    pub starts_uniformly: bool,
    /// The properties whose path formula this run makes true or false, in the order in which it does.
    pub settlements: Vec<Settlement>,
    /// The hazards met. Any but a warning ends the run.
    pub faults: Vec<Fault>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settlement {
    pub property: usize,
    pub satisfied: bool,
    pub after_steps: usize,
}

/// Some of the runs of a seed. Each depends on nothing but the seed and its number.
#[derive(Clone, Debug)]
pub struct Runs {
    pub seed: u64,
    pub numbers: Range<u64>,
    pub steps: usize,
    /// Whether to keep their steps.
    pub are_traced: bool,
    pub threads: usize,
}

pub struct Simulator<'m> {
    script: Script<'m>,
    sampler: Sampler<'m>,
    compile: Compile,
    walkers: Vec<Walker<'m>>,
}

impl<'m> Simulator<'m> {
    /// The model must have an initial state.
    pub fn new(model: &'m Model) -> Self {
        Self::compiling(model, Compile::WhenHot)
    }

    pub fn compiling(model: &'m Model, compile: Compile) -> Self {
        Self { script: Script::new(model), sampler: Sampler::new(model), compile, walkers: Vec::new() }
    }

    /// Gives it an initial state to fall back on, where assumptions defeat a plain search.
    pub fn knowing(mut self, initial: State) -> Self {
        self.script.known_initial = initial.into();
        self
    }

    /// One run, with its trace.
    pub fn run(&mut self, seed: u64, number: u64, steps: usize) -> Run {
        self.runs(&Runs { seed, numbers: number..number + 1, steps, are_traced: true, threads: 1 }).remove(0)
    }

    /// In the order of their numbers.
    pub fn runs(&mut self, runs: &Runs) -> Vec<Run> {
        let threads = runs.numbers.clone().take(runs.threads).count().max(1);
        let new_walker = || Walker::new(&self.script, self.sampler.clone(), self.compile);
        self.walkers.resize_with(self.walkers.len().max(threads), new_walker);
        let (next, script) = (AtomicU64::new(runs.numbers.start), &self.script);
        let work = |walker: &mut Walker| -> Vec<_> {
            std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                .take_while(|number| runs.numbers.contains(number))
                .map(|number| (number, walker.run(script, runs.seed, number, runs.steps, runs.are_traced)))
                .collect()
        };
        let (own, others) = self.walkers[..threads].split_at_mut(1);
        let mut done = std::thread::scope(|scope| {
            // A thread that cannot be had leaves its runs to the others.
            let spawn = |walker| std::thread::Builder::new().spawn_scoped(scope, || work(walker)).ok();
            let helpers: Vec<_> = others.iter_mut().filter_map(spawn).collect();
            let mut done = work(&mut own[0]);
            for helper in helpers {
                done.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            done
        });
        done.sort_unstable_by_key(|&(number, _)| number);
        done.into_iter().map(|(_, run)| run).collect()
    }
}
