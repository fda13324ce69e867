//! `folkmoot gen`: programs written from a model.

use super::Status;
use super::operands::Operands;

#[derive(clap::Subcommand)]
pub enum Target {
    /// One sequential C program, for checkers such as CBMC
    C(Operands),
}

pub fn run(Target::C(operands): Target) -> Status {
    operands.settings();
    Status::Failed
}
