//! `--report`: what a page holds, and how it behaves in a browser.
//!
//! The tests in `pages` need `chromium` and `chromedriver`: `cargo test --test report -- --ignored`.

#![cfg(all(feature = "check", feature = "agents"))]

mod browser;
mod contents;
mod games;
mod pages;

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// What a command made of `--report`, in a folder of its own.
struct Report {
    folder: TempDir,
    status: i32,
}

impl Report {
    /// A word that starts with `examples/` names one of the project's.
    fn of(files: &[(&str, &str)], words: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
        let located = |word: &&str| match word.starts_with("examples/") {
            true => format!("{}/{word}", env!("CARGO_MANIFEST_DIR")),
            false => word.to_string(),
        };
        let mut command = Command::new(env!("CARGO_BIN_EXE_folkmoot"));
        command.current_dir(&folder).args(words.iter().map(located));
        command.args(["--report", "page.html"].iter().filter(|_| !words.contains(&"--report")));
        Self { status: command.output().unwrap().status.code().unwrap(), folder }
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join("page.html")
    }

    fn text(&self) -> String {
        std::fs::read_to_string(self.path()).unwrap()
    }

    fn data(&self) -> Value {
        data_of(&self.text())
    }
}

fn data_of(page: &str) -> Value {
    let (_, rest) = page.split_once(r#"id="data">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("{list} is no list"))
}

fn index(number: &Value) -> usize {
    number.as_u64().unwrap() as usize
}

/// Text that would run, or end the data, if a page took it for markup.
const MARKUP: &str = "</script><!--<script><img src=x onerror=document.title=1>&amp;";

/// A counter that leaves its range in the third step.
const OVERFLOW: &str = "x : [0 .. 2] init 0;\nx' = x + 1;\nlabel high = x > 5;";

const OFFICE: [&str; 3] = ["run", "examples/agents/office/office.jcm", "--virtual-time"];
const HERD: [&str; 7] =
    ["simulate", "examples/swarms/herd.labs", "sheep=3", "size=8", "--fair", "--seed", "1"];
