//! What the fuzz targets share.

use folkmoot_agentspeak::Project;
use folkmoot_lcgs::Game;
use folkmoot_model::{InitialStates, Interpreter, Model, Next};
use folkmoot_runtime::System;
use folkmoot_source::{Diagnostics, FileId, Sources};

/// Runs a reader, and renders what it reports.
pub fn read<T>(name: &str, text: &str, reader: impl FnOnce(&Sources, FileId, &mut Diagnostics) -> T) -> T {
    read_into(&mut Sources::new(), name, text, reader)
}

pub fn read_into<T>(
    sources: &mut Sources,
    name: &str,
    text: &str,
    reader: impl FnOnce(&Sources, FileId, &mut Diagnostics) -> T,
) -> T {
    let (file, mut found) = (sources.add(name, text), Diagnostics::new());
    let read = reader(sources, file, &mut found);
    for diagnostic in found.iter().take(3) {
        diagnostic.render(sources, false);
        diagnostic.to_json(sources);
    }
    read
}

pub fn standoff() -> (Sources, Game) {
    let (mut sources, text) = (Sources::new(), include_str!("../../examples/games/standoff.lcgs"));
    let game = read_into(&mut sources, "standoff.lcgs", text, |sources, file, found| {
        Game::from_lcgs(sources, file, &[], found)
    });
    (sources, game.expect("the example is a game"))
}

/// Makes a few steps. The interpreter panics if an update leaves its range and no hazard says so.
pub fn step(model: &Model) {
    let (interpreter, mut initial) = (Interpreter::new(model), InitialStates::new(model));
    let Next::State(state) = initial.advance() else { return };
    let mut state = state.to_vec();
    for _ in 0..4 {
        let by = interpreter.check_state(&state).ok().and_then(|()| interpreter.find_move(&state, |_| true));
        let Some(Ok(next)) = by.map(|by| interpreter.apply(&state, &by)) else { return };
        state = next;
    }
}

pub fn start(project: Project) {
    project
        .start(&System::default())
        .map_or_else(|error| error.to_string(), |started| started.warnings(false));
}
