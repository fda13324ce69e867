//! AgentSpeak sources, which are loaded but not run, and the terms that messages carry.

#![no_main]

use folkmoot_agentspeak::{Project, Term};
use folkmoot_fuzz::start;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(term) = text.parse::<Term>() {
        let _ = term.to_string();
    }
    start(Project::new().agent("ada", text));
});
