//! BSPL protocols, in all three notations.

#![no_main]

use folkmoot_bspl::{Lowered, Quality, Search};
use folkmoot_fuzz::{read, step};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for protocol in read("protocol.bspl", text, folkmoot_bspl::read).unwrap_or_default() {
        step(&Lowered::qualities(&protocol, &Quality::USUAL, Search::Reduced).model);
    }
});
