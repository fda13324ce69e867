//! ATL formulas.

#![no_main]

use folkmoot_fuzz::{read_into, standoff};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (mut sources, mut game) = standoff();
    read_into(&mut sources, "formula.atl", text, |sources, file, found| {
        game.add_formula(sources, file, found)
    });
});
