//! From a file in any of the modelling languages to the models and properties that it asks about.

pub mod bspl;
mod games;
pub mod labs;

use std::path::{Path, PathBuf};

use folkmoot_model::Model;
use folkmoot_report::Narrator;
use folkmoot_report::html::Topic;
pub use folkmoot_source::extension;
use folkmoot_source::{Diagnostic, Diagnostics, FileId, Sources};

/// A model, its properties, and how to speak of it.
pub struct Subject {
    /// Set where one file can hold several, as the protocols of a BSPL file.
    pub name: Option<String>,
    pub model: Model,
    pub narrator: Box<dyn Narrator>,
}

impl Subject {
    /// The subject as a [`Page`](folkmoot_report::html::Page) takes it.
    pub fn topic<'a>(&'a self, sources: &'a Sources) -> Topic<'a> {
        Topic { name: self.name.as_deref(), model: &self.model, narrator: &*self.narrator, sources }
    }
}

/// What shapes the model.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The `name=value` pairs, each name once.
    pub values: Vec<(String, i32)>,
    pub labs: labs::Options,
    pub bspl: bspl::Options,
}

/// Which properties to put in the model.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Questions {
    /// Whether to take the file's own properties when no other is asked for.
    pub own_by_default: bool,
    /// Own properties, by name.
    pub named: Vec<String>,
    #[serde(skip)]
    pub formula_files: Vec<PathBuf>,
    pub formula_texts: Vec<String>,
    /// Judge runs of this many steps. Never zero.
    pub steps: Option<u32>,
    pub excuse_dead_ends: bool,
    /// Whether the properties are only watched along runs. Those that no run can settle are then no error.
    pub simulated: bool,
    /// A file with the protocol that the model's is to refine.
    pub refines: Option<PathBuf>,
}

/// All that one language's `load` is given.
pub(crate) struct Input<'a> {
    pub file: FileId,
    pub settings: &'a Settings,
    pub questions: &'a Questions,
    /// The formula files and texts, in that order.
    pub formulas: &'a [FileId],
    pub refines: Option<FileId>,
    pub sources: &'a Sources,
}

/// Reads a model. It gives `None` exactly when it reports an error.
pub fn load(
    path: &Path,
    settings: &Settings,
    questions: &Questions,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Option<Vec<Subject>> {
    let load = match extension(path).as_str() {
        "lcgs" | "json" => games::load,
        "labs" => labs::load,
        "bspl" => bspl::load,
        _ => {
            let message = format!("cannot tell the language of {} from its extension", path.display());
            diagnostics.push(
                Diagnostic::error("unknown-format", message)
                    .hint("a model ends in .lcgs, .json, .labs or .bspl"),
            );
            return None;
        }
    };
    let foreign = [
        (
            "labs",
            "--fair, --sync, --clock and --excuse-dead-ends apply to LAbS only",
            settings.labs != Default::default() || questions.excuse_dead_ends,
        ),
        (
            "bspl",
            "--protocol and --refines apply to BSPL only",
            settings.bspl != Default::default() || questions.refines.is_some(),
        ),
    ];
    if let Some((_, message, _)) =
        foreign.into_iter().find(|&(language, _, is_used)| is_used && extension(path) != language)
    {
        diagnostics.push(Diagnostic::error("option", message));
        return None;
    }
    let mut read = |path: &Path| sources.load(path).map_err(|error| diagnostics.push(error)).ok();
    let file = read(path);
    let refines = questions.refines.as_deref().map(&mut read).map_or(Some(None), |file| file.map(Some));
    let formulas: Vec<_> = questions.formula_files.iter().map(|path| read(path)).collect();
    let mut formulas: Vec<_> = formulas.into_iter().collect::<Option<_>>()?;
    formulas.extend(questions.formula_texts.iter().map(|text| sources.add("<formula>", text)));
    load(
        &Input { file: file?, settings, questions, formulas: &formulas, refines: refines?, sources },
        diagnostics,
    )
}
