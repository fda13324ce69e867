//! One command's dealings with a model: loading it, and reporting as text or as one JSON object.

use std::collections::BTreeMap;
use std::path::Path;

use folkmoot::languages::{self, Questions, Settings, Subject};
use folkmoot::model::Failure;
use folkmoot::report::{json, text};
use folkmoot_source::{Diagnostic, Diagnostics, Sources};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::{Status, console};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Voice {
    Text,
    Json,
    /// Only diagnostics.
    Quiet,
}

/// Kept as text, which takes a thirtieth of the memory of a tree.
#[derive(Serialize)]
#[serde(untagged)]
enum Field {
    One(Box<RawValue>),
    List(Vec<Box<RawValue>>),
}

pub struct Session {
    pub sources: Sources,
    pub diagnostics: Diagnostics,
    pub voice: Voice,
    /// The JSON object so far.
    fields: BTreeMap<String, Field>,
    /// The diagnostics that have been printed.
    pub shown: Diagnostics,
}

impl Session {
    /// Runs a command's work, which may end early with a status, and then finishes its report.
    pub fn run(voice: Voice, work: impl FnOnce(&mut Self) -> Result<Status, Status>) -> Status {
        let (sources, diagnostics, shown) = (Sources::new(), Diagnostics::new(), Diagnostics::new());
        let mut session = Self { sources, diagnostics, voice, fields: BTreeMap::new(), shown };
        let status = work(&mut session).unwrap_or_else(|status| status);
        session.show_diagnostics();
        if voice == Voice::Json {
            let diagnostics: Vec<_> =
                session.shown.iter().map(|shown| shown.to_json(&session.sources)).collect();
            session.set("diagnostics", diagnostics);
            session.set("format", json::FORMAT);
            console::print(&(serde_json::to_string(&session.fields).expect("its keys are text") + "\n"));
        }
        status
    }

    pub fn load(
        &mut self,
        path: &Path,
        settings: &Settings,
        questions: &Questions,
    ) -> Result<Vec<Subject>, Status> {
        let subjects = languages::load(path, settings, questions, &mut self.sources, &mut self.diagnostics);
        self.show_diagnostics();
        subjects.ok_or(Status::BadInput)
    }

    /// For a command that works on a single model.
    pub fn load_one(
        &mut self,
        path: &Path,
        settings: &Settings,
        questions: &Questions,
    ) -> Result<Subject, Status> {
        let mut subjects = self.load(path, settings, questions)?;
        if subjects.iter().all(|subject| subject.name == subjects[0].name) && !subjects.is_empty() {
            return Ok(subjects.swap_remove(0));
        }
        let names: Vec<_> = subjects.iter().filter_map(|subject| subject.name.as_deref()).collect();
        let error = Diagnostic::error(
            "option",
            format!("{} holds several protocols: {}", path.display(), names.join(", ")),
        );
        Err(self.refuse(error.hint("choose one with --protocol NAME")))
    }

    pub fn say(&self, text: impl FnOnce() -> String) {
        if self.voice == Voice::Text {
            console::print(&text());
        }
    }

    /// Sets an entry of the JSON object.
    pub fn set(&mut self, key: &str, value: impl Serialize) {
        if self.voice == Voice::Json {
            self.fields.insert(key.into(), Field::One(written(value)));
        }
    }

    /// Gives the JSON object an empty list.
    pub fn begin(&mut self, list: &str) {
        self.fields.insert(list.into(), Field::List(Vec::new()));
    }

    /// Adds to a list that has been begun.
    pub fn append<T: Serialize>(&mut self, list: &str, item: impl FnOnce() -> T) {
        if let (Voice::Json, Some(Field::List(items))) = (self.voice, self.fields.get_mut(list)) {
            items.push(written(item()));
        }
    }

    pub fn refuse(&mut self, error: Diagnostic) -> Status {
        self.diagnostics.push(error);
        Status::BadInput
    }

    /// Reports a fault of the model, with the path to it.
    pub fn fault(&mut self, subject: &Subject, failure: &Failure) -> Status {
        let status = self.refuse(failure.diagnostic.clone());
        self.show_diagnostics();
        self.say(|| text::failure(&subject.model, &*subject.narrator, &self.sources, failure));
        self.set("fault", json::failure(&subject.model, failure));
        status
    }

    pub fn write_file(
        &mut self,
        path: &Path,
        write: impl FnOnce(&mut dyn std::io::Write) -> std::io::Result<()>,
    ) -> Result<(), Status> {
        crate::cli::files::write_file(path, write).map_err(|error| {
            self.diagnostics.push(error);
            Status::Failed
        })
    }

    /// Writes a file that an option names, unless it would replace a source.
    pub fn write_output(
        &mut self,
        path: &Path,
        write: impl FnOnce(&mut dyn std::io::Write) -> std::io::Result<()>,
    ) -> Result<(), Status> {
        self.protect(path)?;
        self.write_file(path, write)
    }

    /// Refuses an output that would replace a source. The inputs must have been read.
    pub fn protect(&mut self, output: &Path) -> Result<(), Status> {
        crate::cli::files::protect(output, |path| self.sources.holds(path))
            .map_err(|error| self.refuse(error))
    }

    pub fn show_diagnostics(&mut self) {
        let mut fresh = std::mem::take(&mut self.diagnostics)
            .into_iter()
            .filter(|new| self.shown.iter().all(|old| old != new));
        let mut batch = Diagnostics::new();
        batch.extend(&mut fresh);
        console::show_diagnostics(&batch, &self.sources);
        self.shown.extend(batch);
    }
}

fn written(value: impl Serialize) -> Box<RawValue> {
    to_raw_value(&value).expect("its keys are text")
}
