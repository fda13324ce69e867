//! Which searches take part in a race. The choice looks only at the model's structure.

use folkmoot_explicit::{lazy, sweep};
use folkmoot_model::{Counts, Halt, InitialStates, Interpreter, Model, Referee};

use crate::Options;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// Whichever suit the model, racing.
    #[default]
    Auto,
    /// Both explicit searches.
    Explicit,
    /// Only the breadth-first one.
    Sweep,
    /// Only the one that takes players one at a time, if the model is concurrent.
    Lazy,
    Bdd,
    Sat,
}

/// What a search does: it decides properties through the referee, or it gives counts.
type Work = fn(&Model, &Options, &dyn Referee) -> Result<Option<Counts>, Halt>;

pub struct Entrant {
    pub engine: &'static str,
    pub work: Work,
}

/// With more joint moves than this in the initial state, listing them cannot win.
const MOST_LISTED_MOVES: f64 = 20_000.0;

pub fn checkers(model: &Model, options: &Options) -> Vec<Entrant> {
    let lazy: Work = |model, _, referee| lazy::check(model, referee).map(|()| None);
    let sweep: Work = |model, options, referee| sweep::check(model, options.compile, referee).map(|()| None);
    let bdd: Work =
        |model, options, referee| folkmoot_bdd::check(model, options.sift, referee).map(|()| None);
    let sat: Work =
        |model, options, referee| folkmoot_sat::check(model, options.proofs, referee).map(|()| None);
    // In a concurrent game the lazy search finds paths sooner than a solver.
    let suits_sat = || {
        model.scheduler.is_some()
            && (0..model.properties.len()).any(|property| folkmoot_sat::suits(model, property))
    };
    let uses_sat = options.engine == Engine::Sat || options.engine == Engine::Auto && suits_sat();
    choose(model, options, [lazy, sweep, bdd])
        .into_iter()
        .chain(uses_sat.then_some(Entrant { engine: "sat", work: sat }))
        .collect()
}

pub fn counters(model: &Model, options: &Options) -> Vec<Entrant> {
    let lazy: Work = |model, _, referee| lazy::count(model, referee).map(Some);
    let sweep: Work = |model, options, referee| sweep::count(model, options.compile, referee).map(Some);
    let bdd: Work = |model, options, referee| folkmoot_bdd::count(model, options.sift, referee).map(Some);
    match options.engine {
        Engine::Sat => vec![Entrant {
            engine: "sat",
            work: |_, _, _| Err(Halt::Beyond("the SAT engine does not count states".into())),
        }],
        _ => choose(model, options, [lazy, sweep, bdd]),
    }
}

fn choose(model: &Model, options: &Options, [lazy, sweep, bdd]: [Work; 3]) -> Vec<Entrant> {
    let searches = match options.engine {
        Engine::Bdd | Engine::Sat => vec![],
        _ if !lazy::suits(model) => vec![sweep],
        Engine::Sweep => vec![sweep],
        Engine::Lazy => vec![lazy],
        Engine::Auto | Engine::Explicit if initial_joint_moves(model) > MOST_LISTED_MOVES => vec![lazy],
        Engine::Auto | Engine::Explicit => vec![lazy, sweep],
    };
    let symbolic =
        matches!(options.engine, Engine::Auto | Engine::Bdd).then_some(Entrant { engine: "bdd", work: bdd });
    searches.into_iter().map(|work| Entrant { engine: "explicit", work }).chain(symbolic).collect()
}

fn initial_joint_moves(model: &Model) -> f64 {
    let (interpreter, state) =
        (Interpreter::new(model), InitialStates::new(model).next().unwrap_or_default());
    let choices = model.joint_command().map_or(&[][..], |command| &command.choices);
    let counts = choices
        .iter()
        .enumerate()
        .map(|(index, choice)| interpreter.legal_values(choice, &state, &vec![0; index]).len());
    counts.map(|count| count as f64).product()
}
