//! One entry of an evidence file, read and replayed.

#![no_main]

// Its crate would bring in the solvers, which take minutes to instrument.
#[allow(dead_code)]
#[path = "../../crates/check/src/replay.rs"]
mod replay;

use std::sync::LazyLock;

use folkmoot_fuzz::{read_into, standoff};
use folkmoot_model::Model;
use folkmoot_report::evidence_file;

static MODEL: LazyLock<Model> = LazyLock::new(|| {
    let (mut sources, mut game) = standoff();
    for formula in ["<<ann>> G ann.standing", "E F all_down", "<<ann, bob>> X A F !cyd.standing"] {
        read_into(&mut sources, "formula.atl", formula, |sources, file, found| {
            game.add_formula(sources, file, found)
        });
    }
    game.model
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(entry) = serde_json::from_slice(bytes) else { return };
    for property in &MODEL.properties {
        if let Ok(evidence) = evidence_file::read(&MODEL, property, &entry) {
            let _ = replay::replay(&MODEL, property, &evidence, 1000);
        }
    }
});
