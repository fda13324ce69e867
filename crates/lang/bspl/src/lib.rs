//! BSPL protocols: reading them, the rule for enacting them, and their lowering to the model.
//!
//! [`read`] takes any of the three surface forms to checked [`Protocol`]s with their references expanded.
//! A [`Lowered`] is one of them as a model, with the questions asked of it.

mod chart;
mod enactment;
mod lexer;
mod lower;
mod parser;
mod protocol;
mod resolve;
mod script;
mod story;
mod syntax;
mod viability;

use std::path::Path;

pub use chart::flow_chart;
pub use enactment::{Enactment, Event};
use folkmoot_source::{Diagnostic, Diagnostics, FileId, Sources};
pub use lower::{Lowered, Quality, Search, rarely_sent};
pub use protocol::{Argument, Duty, Message, Parameter, Part, Protocol, Role};
pub use script::{Script, unique};
pub use story::{Beat, Storyteller};
pub use syntax::{Adornment, Dialect};
pub use viability::Demand;

/// Every protocol of a file, in the order written. It gives `None` exactly when it reports an error.
pub fn read(sources: &Sources, file: FileId, diagnostics: &mut Diagnostics) -> Option<Vec<Protocol>> {
    let stem = Path::new(sources.name(file)).file_stem().unwrap_or_default().to_string_lossy();
    let (syntax, mut found) = parser::parse(file, sources.text(file), &stem);
    let protocols = if found.has_errors() { None } else { resolve::resolve(&syntax, &mut found) };
    found.sort();
    diagnostics.extend(found);
    protocols
}

/// The protocol of this name or, with none, the only one that no other refers to.
pub fn choose<'p>(protocols: &'p [Protocol], name: Option<&str>) -> Result<&'p Protocol, Diagnostic> {
    let is_meant = |protocol: &&Protocol| name.map_or(!protocol.is_referenced, |name| protocol.name == name);
    if let [only] = protocols.iter().filter(is_meant).collect::<Vec<_>>()[..] {
        return Ok(only);
    }
    let names = protocols.iter().map(|protocol| protocol.name.as_str()).collect::<Vec<_>>().join(", ");
    Err(match name {
        Some(name) => {
            Diagnostic::error("unknown-name", format!("there is no protocol `{name}`, only {names}"))
        }
        None => Diagnostic::error("option", format!("the file holds several protocols: {names}")),
    })
}
