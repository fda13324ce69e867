//! The command line: one file for each command.

#[cfg(feature = "check")]
mod check;
mod console;
#[cfg(feature = "check")]
mod generate;
#[cfg(feature = "check")]
mod graph;
#[cfg(feature = "check")]
mod index;
#[cfg(feature = "check")]
mod limits;
#[cfg(feature = "check")]
mod operands;
#[cfg(feature = "check")]
mod replay;
#[cfg(feature = "agents")]
mod run;
#[cfg(feature = "check")]
mod session;
#[cfg(feature = "check")]
mod simulate;
#[cfg(feature = "check")]
mod stats;

use std::process::ExitCode;

use clap::Parser;
use folkmoot_source::{Diagnostic, Sources};

/// Specify, verify and run multi-agent systems.
#[derive(Parser)]
#[command(name = "folkmoot", version)]
enum Command {
    /// Decide properties of a model, and show why
    #[cfg(feature = "check")]
    Check(check::Args),
    /// Count a model's reachable states, and find every faulty step
    #[cfg(feature = "check")]
    Stats(stats::Args),
    /// List a model's players and labels, with the numbers that JSON formulas use
    #[cfg(feature = "check")]
    Index(operands::Operands),
    /// Draw the states of a small model
    #[cfg(feature = "check")]
    Graph(graph::Args),
    /// Make random runs of a model
    #[cfg(feature = "check")]
    Simulate(simulate::Args),
    /// Re-check evidence that `check` has saved
    #[cfg(feature = "check")]
    Replay(replay::Args),
    /// Write a program from a model
    #[cfg(feature = "check")]
    #[command(subcommand)]
    Gen(generate::Target),
    /// Run AgentSpeak agents
    #[cfg(feature = "agents")]
    Run(run::Args),
}

/// Exit statuses, as in SLiVER and CBMC. Wrong usage is 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "check"), expect(dead_code))]
pub enum Status {
    Done = 0,
    /// A failure outside the input, such as a full disk.
    Failed = 1,
    Undecided = 5,
    BadInput = 6,
    Violated = 10,
}

/// Ends on wrong usage, or after the help that was asked for.
fn refuse(error: &clap::Error) -> ! {
    if error.use_stderr() && std::env::args_os().any(|argument| argument == "--json") {
        let message = error.to_string();
        let message = message.lines().next().unwrap_or_default().trim_start_matches("error: ");
        let diagnostic = Diagnostic::error("usage", message).to_json(&Sources::new());
        console::print(&format!("{}\n", serde_json::json!({"format": 1, "diagnostics": [diagnostic]})));
    }
    error.exit()
}

pub fn main() -> ExitCode {
    let status = match Command::try_parse().unwrap_or_else(|error| refuse(&error)) {
        #[cfg(feature = "check")]
        Command::Check(args) => check::run(args),
        #[cfg(feature = "check")]
        Command::Stats(args) => stats::run(args),
        #[cfg(feature = "check")]
        Command::Index(operands) => index::run(operands),
        #[cfg(feature = "check")]
        Command::Graph(args) => graph::run(args),
        #[cfg(feature = "check")]
        Command::Simulate(args) => simulate::run(args),
        #[cfg(feature = "check")]
        Command::Replay(args) => replay::run(args),
        #[cfg(feature = "check")]
        Command::Gen(target) => generate::run(target),
        #[cfg(feature = "agents")]
        Command::Run(args) => run::run(args),
    };
    ExitCode::from(status as u8)
}
