//! Breadth-first search of all states, with a compiled step.
//!
//! Invariants are decided as states are met, and need no edges. For other properties the game graph is kept
//! and solved backward: at the end, and each time it has grown eightfold, with the unexplored part unknown.
//! What survives the first states is tried on an abstraction, and an inevitability also depth first.
//!
//! Of the states that differ only by a symmetry, one is stored. All that leaves the search is a true state.

mod batch;
mod blurred;
mod dive;
mod explorer;
mod graph;
mod parents;
mod probe;
mod solver;
mod watch;

use folkmoot_model::simplify::Tests;
use folkmoot_model::{Counts, Halt, InitialStates, Model, OnePath, Referee, Role};

use crate::Compile;
use crate::store::Store;
use batch::Programs;

use explorer::Explorer;
use probe::Prober;
use solver::Solver;
use watch::Watch;

/// With more initial states than this, a few are tried first: one of them may well violate a property.
const MANY_INITIAL_STATES: u64 = 1 << 16;

/// After so many states, a proof is more likely than a short counterexample.
const STATES_BEFORE_SHORTCUTS: u32 = 1 << 14;

/// Decides the open properties, in one exploration.
pub fn check(model: &Model, compile: Compile, referee: &dyn Referee) -> Result<(), Halt> {
    search(model, compile, referee, true)
}

fn search(model: &Model, compile: Compile, referee: &dyn Referee, may_abstract: bool) -> Result<(), Halt> {
    let watch = Watch::properties(model);
    let programs = programs(model, &watch, compile, referee)?;
    let start = |is_probe| {
        let explorer = Explorer::new(model, &watch, &programs, referee);
        // Whoever asks for compiled code at once expects a long search.
        let after = if compile == Compile::Always { 0 } else { STATES_BEFORE_SHORTCUTS };
        Search {
            model,
            referee,
            watch: &watch,
            explorer,
            is_probe,
            shortcuts_after: Some(after),
            may_abstract,
            most_states: u32::MAX,
        }
    };
    let mut search = start(false);
    let initial_states = u64::try_from(InitialStates::new(model).upper_bound()).unwrap_or(u64::MAX);
    if initial_states > MANY_INITIAL_STATES {
        let mut prober = Prober::new(model, initial_states);
        prober.probe(start(true))?;
        search.take_shortcuts()?;
        while prober.has_budget() && search.open().next().is_some() {
            prober.probe(start(true))?;
        }
    }
    if search.open().next().is_some() {
        search.explorer.add_all_initial()?;
    }
    search.run()
}

/// Counts the reachable states.
pub fn count(model: &Model, compile: Compile, referee: &dyn Referee) -> Result<Counts, Halt> {
    let watch = Watch::everything(model);
    let programs = programs(model, &watch, compile, referee)?;
    let mut explorer = Explorer::new(model, &watch, &programs, referee);
    explorer.add_all_initial()?;
    while explorer.advance(&watch, &[0])? {}
    if explorer.is_partial {
        return Err(Halt::Stopped);
    }
    let (layout, Explorer { store, initial_count, .. }) = (&programs.layout, &explorer);
    let mut data_mask = vec![u64::MAX; layout.words];
    for id in model.variable_ids().filter(|&id| model.variable(id).role == Role::Control) {
        data_mask[layout.field(id).word] &= !layout.field(id).mask();
    }
    let mut data_states = store.len();
    if data_mask.iter().any(|&mask| mask != u64::MAX) {
        let (mut data, mut key) = (Store::new(layout.words), Vec::new());
        for state in 0..store.len() {
            if state % 4096 == 0 {
                referee.poll(explorer.bytes(0)? + data.bytes_with(4096)?)?;
            }
            key.clear();
            key.extend(store.key(state).iter().zip(&data_mask).map(|(word, mask)| word & mask));
            data.insert(&key);
        }
        data_states = data.len();
    }
    Ok(Counts {
        states: store.len().into(),
        initial_states: (*initial_count).into(),
        data_states: data_states.into(),
    })
}

/// Each command has code for each word of the state, so that of a huge swarm may not fit.
fn programs(model: &Model, watch: &Watch, compile: Compile, referee: &dyn Referee) -> Result<Programs, Halt> {
    const BYTES_PER_WORD: usize = 100;
    let words = model.variables.iter().map(|variable| variable.range.bits() as usize).sum::<usize>() / 64;
    referee.poll(model.commands().count().saturating_mul(words * BYTES_PER_WORD))?;
    Programs::new(model, watch, compile)
}

struct Search<'a> {
    model: &'a Model,
    referee: &'a dyn Referee,
    watch: &'a Watch<'a>,
    explorer: Explorer<'a>,
    /// Whether only some initial states are explored. That can show no property to hold, and no trace
    /// with a step to be the shortest.
    is_probe: bool,
    /// The number of states after which it tries them. `None` once it has tried all.
    shortcuts_after: Option<u32>,
    may_abstract: bool,
    /// Where a probe ends.
    most_states: u32,
}

impl<'a> Search<'a> {
    const FIRST_CHECKPOINT: u32 = 1 << 11;

    fn open(&self) -> impl Iterator<Item = usize> {
        let is_worth_it = |&property: &usize| {
            let formula = self.model.properties[property].formula;
            let wants_shortest = formula.negated && self.model.temporal_claim(formula.claim).is_some();
            !(self.is_probe
                && wants_shortest
                && (self.explorer.depth() > 0 || !self.watch.is_invariant(property)))
        };
        (0..self.model.properties.len())
            .filter(|&property| self.referee.is_open(property))
            .filter(is_worth_it)
    }

    fn run(&mut self) -> Result<(), Halt> {
        let (mut checkpoint, mut open) = (Self::FIRST_CHECKPOINT, Vec::new());
        loop {
            if !self.is_probe && self.shortcuts_after.is_some_and(|states| self.explorer.visited >= states) {
                self.take_shortcuts()?;
            }
            open.clear();
            open.extend(self.open());
            if open.is_empty() {
                return Ok(());
            }
            let has_more = self.explorer.advance(self.watch, &open)?;
            for (property, state) in std::mem::take(&mut self.explorer.violations) {
                let path = self.explorer.path_to(state);
                self.referee.violated(property, &path[0], &mut OnePath::new(self.model, true, &path));
            }
            let is_last = !has_more || self.explorer.store.len() > self.most_states;
            if is_last || self.explorer.visited >= checkpoint {
                self.conclude(!has_more)?;
                checkpoint = self.explorer.visited.saturating_mul(8);
            }
            if is_last {
                return Ok(());
            }
        }
    }

    /// Tries, once each, the searches that can only prove: the abstractions', and the dive if all that is
    /// left are inevitabilities.
    fn take_shortcuts(&mut self) -> Result<(), Halt> {
        let (model, referee, programs) = (self.model, self.referee, self.explorer.programs);
        if std::mem::take(&mut self.may_abstract) {
            for tests in [Tests::Free, Tests::Remembered] {
                let open: Vec<_> = self.open().collect();
                if !open.is_empty() {
                    blurred::prove(model, &open, tests, programs.compile, referee, self.explorer.bytes(0)?)?;
                }
            }
        }
        let goal = |property: usize| Some((property, self.watch.interests[property].inevitability.as_ref()?));
        let Some(goals) = self.open().map(goal).collect::<Option<Vec<_>>>() else { return Ok(()) };
        self.shortcuts_after = None;
        for (property, goal) in goals {
            let held = self.explorer.expect_initial().and_then(|()| self.explorer.bytes(0));
            match held.and_then(|held| dive::prove(model, programs, (property, goal), referee, held)) {
                Ok(true) => referee.holds(property, &mut OnePath::new(model, true, &[])),
                // A counterexample may yet lie near.
                Ok(false) | Err(Halt::OutOfMemory | Halt::Beyond(_)) => {}
                Err(halt) => return Err(halt),
            }
        }
        Ok(())
    }

    fn conclude(&self, is_finished: bool) -> Result<(), Halt> {
        let is_complete = is_finished && !self.explorer.is_partial;
        let mut solver = Solver::new(self.model, self.watch, &self.explorer, self.referee, is_complete);
        for property in self.open() {
            if self.watch.is_invariant(property) {
                if is_complete && !self.is_probe {
                    self.referee.holds(property, &mut OnePath::new(self.model, true, &[]));
                }
                continue;
            }
            let formula = self.model.properties[property].formula;
            if let Some(state) = solver.refuting_initial_state(formula, is_finished)? {
                self.referee.violated(property, &self.explorer.initial_state(state), &mut solver);
            } else if !self.is_probe && solver.is_true_initially(formula)? {
                self.referee.holds(property, &mut solver);
            }
        }
        Ok(())
    }
}
