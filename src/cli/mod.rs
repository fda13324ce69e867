//! The command line: one file for each command.

mod console;
#[cfg(feature = "check")]
mod files;
#[cfg(feature = "check")]
mod models;
#[cfg(feature = "agents")]
mod run;

use std::process::ExitCode;

use clap::Parser;
use folkmoot_source::{Diagnostic, Sources};

/// Specify, verify and run multi-agent systems.
#[derive(Parser)]
#[command(name = "folkmoot", version)]
enum Command {
    #[cfg(feature = "check")]
    #[command(flatten)]
    Model(Box<models::Command>),
    /// Run AgentSpeak agents
    #[cfg(feature = "agents")]
    Run(run::Args),
}

/// Exit statuses, as in SLiVER and CBMC. Wrong usage is 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
        Command::Model(command) => command.run(),
        #[cfg(feature = "agents")]
        Command::Run(args) => run::run(args),
    };
    ExitCode::from(status as u8)
}
