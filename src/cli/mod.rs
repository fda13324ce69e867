//! The command line: one file for each command.

mod console;
#[cfg(feature = "check")]
mod generate;
#[cfg(feature = "check")]
mod operands;
#[cfg(feature = "agents")]
mod run;

use std::process::ExitCode;

use clap::Parser;

/// Specify, verify and run multi-agent systems.
#[derive(Parser)]
#[command(name = "folkmoot", version)]
enum Command {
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

pub fn main() -> ExitCode {
    let status = match Command::parse() {
        #[cfg(feature = "check")]
        Command::Gen(target) => generate::run(target),
        #[cfg(feature = "agents")]
        Command::Run(args) => run::run(args),
    };
    ExitCode::from(status as u8)
}
