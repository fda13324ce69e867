//! LAbS swarms for Folkmoot: from text to the shared model, and from its traces back to SLiVER's layout.
//!
//! The passes are `lexer`, `parser` (to `syntax`), `resolve` (to `program`, with `control` for processes)
//! and `lower`. The language is described in `docs/labs.md`.

mod control;
mod lexer;
mod lower;
mod narrator;
mod parser;
mod print;
mod program;
mod questions;
mod resolve;
mod starvation;
mod syntax;

use folkmoot_model::Model;
use folkmoot_source::{Diagnostic, Diagnostics, FileId, Sources};

pub use narrator::SwarmNarrator;
pub use questions::Questions;

/// What shapes the model.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The externs, named without the underscore.
    pub values: Vec<(String, i32)>,
    /// Whether agents act in strict round robin.
    pub fair: bool,
    /// Whether an agent sends its messages in the same step as its action.
    pub sync: bool,
    pub clock: Clock,
    /// The raw functions that have definitions. Only generated code can call them.
    pub functions: Option<Vec<String>>,
}

/// Where time stamps come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Clock {
    /// One clock for all, so the later write always wins.
    #[default]
    Global,
    /// A counter for each agent. A tie goes to the writer with the lowest id.
    LamportId,
    /// A counter for each agent. A tie goes to the smaller value.
    LamportValue,
}

pub struct Swarm {
    pub model: Model,
    pub narrator: SwarmNarrator,
}

/// Reads a swarm and the properties that are asked of it. It gives `None` exactly when it reports an error.
pub fn load(
    sources: &Sources,
    file: FileId,
    options: &Options,
    questions: &Questions,
    diagnostics: &mut Diagnostics,
) -> Option<Swarm> {
    let (syntax, found) = parser::parse_file(file, sources.text(file));
    passed(found, diagnostics)?;
    let (program, mut findings) = resolve::resolve(&syntax, &options.values);
    passed(std::mem::take(&mut findings.diagnostics), diagnostics)?;

    let asked = questions::gather(&program, &mut findings, sources, questions);
    passed(std::mem::take(&mut findings.diagnostics), diagnostics)?;
    let horizon =
        asked.iter().map(|question| question.horizon(questions)).chain([questions.steps]).flatten().max();
    let mut lowering = lower::Lowering::new(&program, options, horizon, syntax.system.span)
        .map_err(|error| diagnostics.push(error))
        .ok()?;
    questions::pose(&asked, &mut lowering, &mut findings, sources, questions);
    for (name, &span) in &findings.functions {
        let hint = match &options.functions {
            Some(defined) if defined.contains(name) => continue,
            Some(_) => format!("define `int {name}(...)` in a C file, and pass that with `--include`"),
            None => "only `folkmoot gen c --include FILE` can call one; write it as a LAbS expression".into(),
        };
        let error =
            Diagnostic::error("raw-function", format!("the raw function `${name}` has no definition"));
        findings.diagnostics.push(error.at(span).hint(hint));
    }
    passed(findings.diagnostics, diagnostics)?;
    Some(lowering.finish(sources))
}

/// Hands on what a pass found, and gives `None` if that includes an error.
fn passed(found: Diagnostics, all: &mut Diagnostics) -> Option<()> {
    let failed = found.has_errors();
    all.extend(found);
    (!failed).then_some(())
}
