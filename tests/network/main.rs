//! Agents over real servers, on loopback. These tests are ignored unless asked for, since they need `nats-server`,
//! `prosody`, `openssl` and SPADE: see docs/networking.md.
#![cfg(feature = "net")]

mod faults;
mod nodes;
mod process;
mod safety;
mod servers;
mod spade;
mod xmpp;

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use folkmoot::agents::{Config, System, Transcript};
use tempfile::TempDir;

use self::process::{PATIENCE, Process};

/// `folkmoot run`, with arguments parted by spaces.
fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_folkmoot"));
    command.arg("run").args(arguments.split_whitespace()).current_dir(folder);
    command.env_remove("FOLKMOOT_NATS_SECRET").env("FOLKMOOT_XMPP_SECRET", servers::SECRET);
    command
}

fn run(folder: impl AsRef<Path>, arguments: &str) -> Process {
    Process::start(&mut command(folder.as_ref(), arguments))
}

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    folder
}

/// A system that keeps what its agents print, and that cannot hang a test.
fn system() -> (System, Arc<Transcript>) {
    let transcript = Arc::new(Transcript::default());
    (
        System::new(Config { console: transcript.clone(), timeout: Some(PATIENCE), ..Config::default() }),
        transcript,
    )
}
