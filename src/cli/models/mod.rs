//! The commands that work on a model, and what they share.

mod check;
mod generate;
mod graph;
mod index;
mod limits;
mod operands;
mod replay;
mod report;
mod session;
mod simulate;
mod stats;

use super::{Status, console};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Decide properties of a model, and show why
    Check(Box<check::Args>),
    /// Count a model's reachable states, and find every faulty step
    #[command(after_help = "Example:
  folkmoot stats flock.labs birds=3")]
    Stats(stats::Args),
    /// List a model's players and labels, with the numbers that JSON formulas use
    #[command(after_help = "Example:
  folkmoot index game.lcgs")]
    Index(operands::Operands),
    /// Draw the states of a small model, or a protocol
    #[command(after_help = "Examples:
  folkmoot graph game.lcgs -o states.svg
  folkmoot graph purchase.bspl -o purchase.dot")]
    Graph(graph::Args),
    /// Make random runs of a model
    #[command(after_help = "Examples:
  folkmoot simulate flock.labs birds=20 --steps 200 --report flock.html
  folkmoot simulate game.lcgs --steps 50 --runs 1000 --seed 1 --csv")]
    Simulate(simulate::Args),
    /// Re-check evidence that `check` has saved
    Replay(replay::Args),
    /// Write a program from a model
    #[command(subcommand)]
    #[command(after_help = "Examples:
  folkmoot gen asl purchase.bspl -o purchase
  folkmoot gen asl game.lcgs survive.atl -o players
  folkmoot gen c flock.labs birds=3 -o flock.c")]
    Gen(generate::Target),
}

impl Command {
    pub fn run(self) -> Status {
        match self {
            Self::Check(args) => check::run(*args),
            Self::Stats(args) => stats::run(args),
            Self::Index(operands) => index::run(operands),
            Self::Graph(args) => graph::run(args),
            Self::Simulate(args) => simulate::run(args),
            Self::Replay(args) => replay::run(args),
            Self::Gen(target) => generate::run(target),
        }
    }
}
