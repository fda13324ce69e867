//! The reductions of the explicit search, and the simulator, against the reference interpreter.
//!
//! `FOLKMOOT_SEEDS=20000 cargo test --release -p folkmoot-labs --test engines` tries more random swarms.

mod random;
mod reductions;
mod simulation;

use folkmoot_labs::{Options, Questions, load};
use folkmoot_model::Model;
use folkmoot_source::{Diagnostics, Sources};

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("FOLKMOOT_SEEDS").map_or(120, |count| count.parse().expect("a number of seeds"))
}

fn model(text: &str, property: &str, options: &Options, questions: Questions) -> Model {
    let (mut sources, mut diagnostics) = (Sources::new(), Diagnostics::new());
    let (file, formula) = (sources.add("test.labs", text), sources.add("formula", property));
    let swarm =
        load(&sources, file, options, &Questions { formulas: &[formula], ..questions }, &mut diagnostics);
    swarm.unwrap_or_else(|| panic!("{text}\n{property}\n{diagnostics:?}")).model
}

fn plain(text: &str, property: &str) -> Model {
    model(text, property, &Options::default(), Questions::default())
}
