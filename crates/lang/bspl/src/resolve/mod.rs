//! From syntax to checked protocols: the names first, then the expansion, then the flow of information.

mod expand;
mod flow;
mod names;

use foldhash::HashMap;
use folkmoot_source::{Diagnostic, Diagnostics, MAX_NESTING};

use crate::syntax::{self, File};
use crate::{Dialect, Protocol};

/// The protocols of a file, by name.
type Catalogue<'s> = HashMap<&'s str, &'s syntax::Protocol>;

pub fn resolve(file: &File, diagnostics: &mut Diagnostics) -> Option<Vec<Protocol>> {
    let mut catalogue = Catalogue::default();
    for protocol in &file.protocols {
        if let Some(earlier) = catalogue.insert(&protocol.name.text, protocol) {
            diagnostics.push(names::duplicate("protocol", &protocol.name, &earlier.name));
        }
    }
    file.protocols.iter().for_each(|protocol| names::check(protocol, &catalogue, diagnostics));
    let mut depths = HashMap::default();
    for protocol in &file.protocols {
        if let Err(error) = depth(protocol, &catalogue, &mut Vec::new(), &mut depths) {
            diagnostics.push(error);
            break;
        }
    }
    if diagnostics.has_errors() {
        return None;
    }
    let mut protocols = Vec::new();
    for written in &file.protocols {
        let protocol =
            expand::expand(file, written, &catalogue).map_err(|error| diagnostics.push(error)).ok()?;
        flow::check(written, &protocol, &catalogue, diagnostics);
        protocols.push(protocol);
    }
    if let (None, Some(first)) =
        (&file.package, protocols.iter().find(|found| found.dialect == Dialect::Sarl))
    {
        diagnostics.push(Diagnostic::warning("no-package", "the file declares no package").at(first.span));
    }
    (!diagnostics.has_errors()).then_some(protocols)
}

/// How deep a protocol's references nest. `open` holds those that lead to it.
fn depth<'s>(
    protocol: &'s syntax::Protocol,
    catalogue: &Catalogue<'s>,
    open: &mut Vec<&'s str>,
    depths: &mut HashMap<&'s str, usize>,
) -> Result<usize, Diagnostic> {
    let name = protocol.name.text.as_str();
    if open.len() + depths.get(name).unwrap_or(&0) > MAX_NESTING {
        let message = format!("references nest more than {MAX_NESTING} levels deep");
        return Err(Diagnostic::error("limit", message).at(protocol.name.span));
    }
    if let Some(&known) = depths.get(name) {
        return Ok(known);
    }
    open.push(name);
    let mut deepest = 0;
    for reference in protocol.references() {
        let callee = reference.name.text.as_str();
        if let Some(start) = open.iter().position(|&caller| caller == callee) {
            let message = format!("`{callee}` refers to itself: {} -> {callee}", open[start..].join(" -> "));
            return Err(Diagnostic::error("recursion", message).at(reference.name.span));
        }
        if let Some(callee) = catalogue.get(callee) {
            deepest = deepest.max(1 + depth(callee, catalogue, open, depths)?);
        }
    }
    open.pop();
    depths.insert(name, deepest);
    Ok(deepest)
}
