//! Simplifies Folkmoot models, races the engines on them and replays their evidence.

mod control;
mod entrants;
mod lift;
mod race;
mod replay;
mod turns;

use std::sync::Arc;

pub use control::{Control, Progress};
pub use entrants::Engine;
pub use folkmoot_bdd::Sift;
pub use folkmoot_explicit::{Compile, Extent, Run, Runs, Settlement, Simulator};
use folkmoot_model::simplify::{Slice, narrow, narrow_for_properties, slice};
use folkmoot_model::{
    Counts, Failure, Gravity, Halt, InitialStates, Model, Next, Outcome, Route, State, Verdict,
};
pub use folkmoot_sat::Proofs;
use folkmoot_source::{Diagnostic, Diagnostics};
use lift::Lifter;
use race::{Event, Race};
pub use replay::{MOST_REPLAYED_MOVES, Objection, replay};

#[derive(Clone, Debug)]
pub struct Options {
    pub engine: Engine,
    pub threads: usize,
    /// In bytes, for all engines together.
    pub memory: usize,
    pub evidence: Extent,
    pub simplify: bool,
    pub compile: Compile,
    pub sift: Sift,
    pub proofs: Proofs,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            engine: Engine::Auto,
            threads: std::thread::available_parallelism().map_or(1, usize::from),
            memory: 4 << 30,
            evidence: Extent::Trace,
            simplify: true,
            compile: Compile::WhenHot,
            sift: Sift::WhenStuck,
            proofs: Proofs::Both,
        }
    }
}

/// Why there is no answer.
#[derive(Clone, Debug)]
pub enum Unanswered {
    /// The reason, and how far the search got.
    Unknown(String),
    Faulty(Box<Failure>),
}

/// Decides all the model's properties, and gives an outcome for each. `on_verdict` is told of each as soon
/// as it is decided. Engines that lost the race may outlive the call, until they next look up from their work.
pub fn check(
    model: &Model,
    options: &Options,
    control: &Control,
    warnings: &mut Diagnostics,
    mut on_verdict: impl FnMut(usize),
) -> Result<Vec<Outcome>, Box<Failure>> {
    let mut outcomes: Vec<Option<Outcome>> = vec![None; model.properties.len()];
    let undecided = some_initial_state(model, control).and_then(|initial| {
        let slice = Arc::new(if options.simplify {
            slice(narrow_for_properties(model))
        } else {
            Slice::whole(model.clone())
        });
        let lifter = Lifter::new(model, &slice.kept, initial);
        let race = Race::start(&slice, entrants::checkers(&slice.model, options), options, control);
        let mut unexplained = outcomes.len();
        let mut steward = Steward { race, lifter, control, warnings, reasons: Vec::new() };
        while unexplained > 0 {
            match steward.next()? {
                Event::Decided { property, verdict, engine } => {
                    outcomes[property] = Some(Outcome { verdict, engine: Some(engine), evidence: None });
                    on_verdict(property);
                }
                Event::Explained { property, evidence } => {
                    unexplained -= 1;
                    let outcome = outcomes[property].as_mut().expect("a verdict precedes its evidence");
                    match evidence
                        .map(|evidence| steward.lifter.evidence(property, evidence, steward.warnings))
                    {
                        Ok(Ok(evidence)) => outcome.evidence = Some(evidence),
                        Ok(Err(flaw)) | Err(Halt::Beyond(flaw)) => {
                            outcome.verdict = Verdict::Unknown(bug(&flaw))
                        }
                        Err(Halt::Stopped | Halt::OutOfMemory) => {}
                    }
                }
                _ => {}
            }
        }
        Ok(())
    });
    let reason = match undecided {
        Err(Unanswered::Faulty(failure)) => return Err(failure),
        Err(Unanswered::Unknown(reason)) => reason,
        Ok(()) => String::new(),
    };
    let unknown = || Outcome { verdict: Verdict::Unknown(reason.clone()), engine: None, evidence: None };
    Ok(outcomes.into_iter().map(|outcome| outcome.unwrap_or_else(unknown)).collect())
}

/// Counts the reachable states of the model as written. It meets every reachable fault of a step.
pub fn count(
    model: &Model,
    options: &Options,
    control: &Control,
    warnings: &mut Diagnostics,
) -> Result<Counts, Unanswered> {
    let initial = some_initial_state(model, control)?;
    let slice = Arc::new(Slice::whole(if options.simplify { narrow(model) } else { model.clone() }));
    let race = Race::start(&slice, entrants::counters(&slice.model, options), options, control);
    let mut steward = Steward {
        race,
        lifter: Lifter::new(model, &slice.kept, initial),
        control,
        warnings,
        reasons: Vec::new(),
    };
    loop {
        if let Event::Counted(counts) = steward.next()? {
            return Ok(counts);
        }
    }
}

/// A model without an initial state is at fault: every verdict on it would be vacuous.
pub fn some_initial_state(model: &Model, control: &Control) -> Result<State, Unanswered> {
    /// How long a plain search goes on before a solver takes over.
    const MOST_ADVANCES: usize = 4;
    let mut initial = InitialStates::new(model);
    let plain = (0..MOST_ADVANCES).find_map(|_| match initial.advance() {
        Next::State(state) => Some(Some(state.to_vec())),
        Next::Searching => None,
        Next::Done => Some(None),
    });
    let poll = |_| control.stopped().map_or(Ok(()), |_| Err(Halt::Stopped));
    match plain.map_or_else(|| folkmoot_sat::initial_state(&narrow(model), &poll), Ok) {
        Ok(Some(state)) => Ok(state),
        Ok(None) => {
            let diagnostic =
                Diagnostic::error("no-initial-state", "no initial state satisfies the assumptions")
                    .hint("weaken an assumption, or widen an initialiser");
            Err(Unanswered::Faulty(Box::new(Failure { diagnostic, trace: None, attempt: None })))
        }
        Err(_) => Err(Unanswered::Unknown(format!(
            "{} before an initial state was found",
            control.stopped().unwrap_or_default()
        ))),
    }
}

fn bug(flaw: &str) -> String {
    format!("an engine's answer failed its re-check ({flaw}); please report this bug")
}

/// Deals with the events that end a race, or that are no answers.
struct Steward<'a> {
    race: Race,
    lifter: Lifter<'a>,
    control: &'a Control,
    warnings: &'a mut Diagnostics,
    /// Why engines have given up.
    reasons: Vec<String>,
}

impl Steward<'_> {
    fn next(&mut self) -> Result<Event, Unanswered> {
        loop {
            match self.race.next_event() {
                Some(Event::Met(route)) => self.meet(&route)?,
                Some(Event::Ended(Err(Halt::OutOfMemory))) => {
                    self.reasons.insert(0, "the memory limit was reached".into())
                }
                Some(Event::Ended(Err(Halt::Beyond(reason)))) => self.reasons.push(reason),
                Some(event) => return Ok(event),
                None => {
                    let reason = self.control.stopped().or(self.reasons.first().cloned());
                    let reason = reason.unwrap_or_else(|| "no engine could decide it".into());
                    let progress =
                        Some(self.control.progress()).filter(|progress| *progress != Progress::default());
                    return Err(Unanswered::Unknown(progress.map_or(reason.clone(), |progress| {
                        format!("{reason}; the search had covered {progress}")
                    })));
                }
            }
        }
    }

    fn meet(&mut self, route: &Route) -> Result<(), Unanswered> {
        match self.lifter.hazard(route) {
            Ok((Gravity::Error, failure)) => return Err(Unanswered::Faulty(Box::new(failure))),
            Ok((Gravity::Limit, failure)) => self.reasons.push(failure.diagnostic.message),
            Ok((Gravity::Warning, failure)) => self.warnings.push(failure.diagnostic),
            Err(flaw) => return Err(Unanswered::Unknown(bug(&flaw))),
        }
        Ok(())
    }
}
