//! `folkmoot run`: running agents.

use super::Status;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Status {
    Status::Failed
}
