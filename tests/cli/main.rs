//! The command, as users run it.
#![cfg(all(feature = "check", feature = "net"))]

mod bspl;
mod games;
mod labs;
mod labs_c;
mod limits;
mod manual;
mod output;
mod run;
mod run_godot;
mod saved_files;
mod simulate;
mod starters;
mod strategies;
mod wide;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

const FOLKMOOT: &str = env!("CARGO_BIN_EXE_folkmoot");

#[derive(Debug, PartialEq)]
struct Answer {
    status: i32,
    out: String,
    err: String,
}

impl Answer {
    /// The exit status and all that was printed.
    fn merged(self) -> (i32, String) {
        (self.status, self.out + &self.err)
    }
}

impl From<Output> for Answer {
    fn from(output: Output) -> Self {
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap_or_else(|| panic!("{}: {err}", output.status)), out, err }
    }
}

fn folkmoot(folder: &Path, args: &[&str]) -> Answer {
    Command::new(FOLKMOOT).current_dir(folder).args(args).output().unwrap().into()
}

/// Runs a line as a shell would split it.
fn typed(folder: &Path, line: &str) -> Answer {
    let words = shlex::split(line).unwrap();
    folkmoot(folder, &words.iter().map(String::as_str).collect::<Vec<_>>())
}

/// Runs a shell script, in which `"$0"` is the command.
#[cfg(unix)]
fn script(folder: &Path, text: &str) -> Answer {
    Command::new("sh").current_dir(folder).args(["-c", text, FOLKMOOT]).output().unwrap().into()
}

fn folder(files: &[(&str, impl AsRef<[u8]>)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    folder
}

fn example(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(path)
}
