//! LAbS swarms, with the value 2 for every extern.

#![no_main]

use folkmoot_fuzz::{read, step};
use folkmoot_labs::{Options, Questions, load};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let externs = text.lines().find_map(|line| line.trim_start().strip_prefix("extern")).unwrap_or_default();
    let names = externs
        .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter_map(|word| word.strip_prefix('_'));
    let options = Options { values: names.map(|name| (name.into(), 2)).collect(), ..Options::default() };
    let questions = Questions { own_by_default: true, ..Questions::default() };
    read("swarm.labs", text, |sources, file, found| load(sources, file, &options, &questions, found))
        .inspect(|swarm| step(&swarm.model));
});
