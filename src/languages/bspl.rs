//! Loading BSPL protocols.

use folkmoot_source::{Diagnostic, Diagnostics};

use super::{Input, Subject};

#[derive(clap::Args, Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[group(id = "bspl")]
#[serde(default)]
pub struct Options {}

pub(super) fn load(input: &Input, diagnostics: &mut Diagnostics) -> Option<Vec<Subject>> {
    let message = format!("cannot read {} yet", input.sources.name(input.file));
    diagnostics.push(Diagnostic::error("unknown-format", message));
    None
}
