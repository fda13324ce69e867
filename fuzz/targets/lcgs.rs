//! LCGS games.

#![no_main]

use folkmoot_fuzz::{read, step};
use folkmoot_lcgs::Game;

libfuzzer_sys::fuzz_target!(|text: &str| {
    read("game.lcgs", text, |sources, file, found| Game::from_lcgs(sources, file, &[], found))
        .inspect(|game| step(&game.model));
});
