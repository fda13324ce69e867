//! Protocols that are enforced while agents run.

#![cfg(all(feature = "agents", feature = "check"))]

mod agentspeak;
mod conformance;
mod generated;
mod python;
mod rust;
mod udp;

use std::path::Path;
use std::process::{Command, Output};
use std::sync::Arc;
use std::time::Duration;

use folkmoot::agents::{Config, System, Transcript};

const SALE: &str = include_str!("protocols/sale.bspl");
const TRADERS: [(&str, &str); 2] = [("Buyer", "ada"), ("Seller", "bert")];

fn system(virtual_time: bool) -> (System, Arc<Transcript>) {
    let transcript = Arc::new(Transcript::default());
    let timeout = Some(Duration::from_secs(60));
    (
        System::new(Config { virtual_time, timeout, console: transcript.clone(), ..Config::default() }),
        transcript,
    )
}

fn folkmoot(folder: &Path, arguments: &str) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_folkmoot"));
    let Output { status, stdout, stderr } =
        command.current_dir(folder).args(arguments.split(' ')).output().unwrap();
    (status.code().unwrap(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    folder
}
