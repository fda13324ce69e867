//! JSON games and JSON formulas.

#![no_main]

use folkmoot_fuzz::{read, read_into, standoff, step};
use folkmoot_lcgs::Game;

libfuzzer_sys::fuzz_target!(|text: &str| {
    read("game.json", text, Game::from_json).inspect(|game| step(&game.model));
    let (mut sources, mut game) = standoff();
    read_into(&mut sources, "formula.json", text, |sources, file, found| {
        game.add_json_formula(sources, file, found)
    });
});
