//! Loading LAbS swarms.

use folkmoot_source::{Diagnostic, Diagnostics};

use super::{Input, Subject};

#[derive(clap::Args, Clone, Debug, Default, PartialEq, Eq)]
#[group(id = "labs")]
pub struct Options {}

pub(super) fn load(input: &Input, diagnostics: &mut Diagnostics) -> Option<Vec<Subject>> {
    let Input { file, settings: _settings, questions: _questions, formulas: _formulas, sources, .. } = input;
    diagnostics.push(Diagnostic::error("unknown-format", format!("cannot read {} yet", sources.name(*file))));
    None
}
