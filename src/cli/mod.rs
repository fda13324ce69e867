//! The command line: one file for each command.

mod console;
mod files;
#[cfg(feature = "check")]
mod models;
mod new;
#[cfg(feature = "agents")]
mod run;
mod signals;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use folkmoot_source::{Diagnostic, Sources};

/// Specify, verify and run multi-agent systems.
#[derive(Parser)]
#[command(
    name = "folkmoot",
    version,
    after_help = "Examples:
  folkmoot new protocol shop
  folkmoot check shop/order.bspl
  folkmoot gen asl shop/order.bspl -o shop/agents
  folkmoot run shop/agents/order.jcm --report run.html

Exit status: 0 holds or done, 10 violated, 5 undecided, 6 bad input, 2 wrong usage, 1 other failure"
)]
enum Command {
    #[cfg(feature = "check")]
    #[command(flatten)]
    Model(Box<models::Command>),
    /// Run AgentSpeak agents
    #[cfg(feature = "agents")]
    #[command(after_help = "Examples:
  folkmoot run auction.mas2j
  folkmoot run ping.asl pong.asl --virtual-time --seed 1 --report run.html
  folkmoot run office.jcm --nats nats://localhost --node annex --place nils=annex")]
    Run(Box<run::Args>),
    /// Write a small working example to start from
    New(new::Args),
    /// Print a script that makes a shell complete these commands
    #[command(after_help = "Examples:
  folkmoot completions bash > ~/.local/share/bash-completion/completions/folkmoot
  folkmoot completions fish > ~/.config/fish/completions/folkmoot.fish")]
    Completions { shell: clap_complete::Shell },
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
    match error.print() {
        Err(failure) if !error.use_stderr() && failure.kind() != std::io::ErrorKind::BrokenPipe => {
            std::process::exit(console::failure(&format!("cannot write the output: {failure}")) as i32)
        }
        _ => std::process::exit(error.exit_code()),
    }
}

fn complete(shell: clap_complete::Shell) -> Status {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "folkmoot", &mut script);
    console::print(&String::from_utf8_lossy(&script));
    Status::Done
}

pub fn main() -> ExitCode {
    let status = match Command::try_parse().unwrap_or_else(|error| refuse(&error)) {
        #[cfg(feature = "check")]
        Command::Model(command) => command.run(),
        #[cfg(feature = "agents")]
        Command::Run(args) => run::run(*args),
        Command::New(args) => new::run(args),
        Command::Completions { shell } => complete(shell),
    };
    ExitCode::from(status as u8)
}
