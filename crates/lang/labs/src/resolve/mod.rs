//! From the syntax tree to the checked program: names, shapes and the static rules.

mod declarations;
mod process;
mod recursion;
mod reference;
mod statement;
mod term;

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use folkmoot_source::{Diagnostic, Diagnostics, Span};
use indexmap::{IndexMap, IndexSet};

use crate::program::{Assumption, NamedProperty, Program, Term};
use crate::syntax::{Expr, File, Name, Property};
use term::{Context, Scope};

/// What resolving finds out, besides the program.
#[derive(Default)]
pub(crate) struct Findings {
    pub diagnostics: Diagnostics,
    /// The raw functions that are called, and the first call of each.
    pub functions: IndexMap<String, Span>,
    /// Variables declared as `x: [n]` that something subscripts.
    arrays: BTreeSet<usize>,
    /// The uses that make an agent type a member of a stigmergy that it does not list.
    joined: BTreeMap<(usize, usize), Span>,
}

impl Findings {
    fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    /// The items by name. Each repeated name is reported.
    fn by_name<'a, T>(&mut self, items: &'a [T], name: impl Fn(&T) -> &Name) -> IndexMap<&'a str, &'a T> {
        let mut found = IndexMap::<&str, &T>::new();
        for item in items {
            match found.get(name(item).text.as_str()) {
                Some(first) => self.duplicate(name(item), name(first).span),
                None => _ = found.insert(&name(item).text, item),
            }
        }
        found
    }

    fn duplicate(&mut self, name: &Name, first: Span) {
        let error = Diagnostic::error("duplicate", format!("`{}` is defined twice", name.text));
        self.report(error.at(name.span).label(first, "the other definition").hint("rename one of them"));
    }
}

/// The program is sound only if the findings hold no error.
pub(crate) fn resolve(file: &File, values: &[(String, i32)]) -> (Program, Findings) {
    let mut findings = Findings::default();
    let externs = externs(file, values, &mut findings);
    if findings.diagnostics.has_errors() {
        return (Program::default(), findings);
    }
    // A use can change a declaration, and then everything is read again in that light.
    loop {
        let (arrays, joined) = (findings.arrays.clone(), findings.joined.clone());
        let mut next =
            Findings { diagnostics: findings.diagnostics.clone(), arrays, joined, ..Findings::default() };
        let program = program(file, externs.clone(), &mut next);
        if (next.arrays.len(), next.joined.len()) == (findings.arrays.len(), findings.joined.len()) {
            next.diagnostics.sort();
            return (program, next);
        }
        (findings.arrays, findings.joined) = (next.arrays, next.joined);
    }
}

fn externs(file: &File, values: &[(String, i32)], findings: &mut Findings) -> HashMap<String, i32> {
    let declared = findings.by_name(&file.system.externs, |name| name);
    let mut used = IndexMap::new();
    for name in &file.extern_uses {
        used.entry(name.text.as_str()).or_insert(name.span);
    }
    let known: IndexSet<&str> = declared.keys().chain(used.keys()).copied().collect();
    let externs: HashMap<_, _> = values.iter().cloned().collect();
    for (name, _) in values.iter().filter(|(name, _)| !known.contains(name.as_str())) {
        let error = Diagnostic::error("unknown-name", format!("this model has no extern `{name}`"));
        findings.report(match name.strip_prefix('_').filter(|bare| known.contains(bare)) {
            Some(bare) => error.hint(format!("leave out the underscore: `{bare}=...`")),
            None => error.at(file.system.span).suggest(name, &known),
        });
    }
    let missing: Vec<_> =
        known.iter().filter(|name| used.contains_key(*name) && !externs.contains_key(**name)).collect();
    let example: Vec<_> = missing.iter().map(|name| format!("{name}=3")).collect();
    for name in missing {
        findings.report(missing_extern(name, &example.join(" ")).at(used[name]));
    }
    for (name, &span) in used.iter().filter(|(name, _)| !declared.contains_key(*name)) {
        let warning =
            Diagnostic::warning("undeclared-extern", format!("`_{name}` is not listed in `extern`"));
        findings.report(warning.at(span).suggest(name, declared.keys()));
    }
    externs
}

fn missing_extern(name: &str, example: &str) -> Diagnostic {
    Diagnostic::error("missing-extern", format!("`_{name}` has no value"))
        .hint(format!("give it one after the file's name, as in `{example}`"))
}

fn program(file: &File, externs: HashMap<String, i32>, findings: &mut Findings) -> Program {
    let mut program = Program { externs, ..Program::default() };
    let declared = declarations::declare(file, &mut program, findings);

    let shared = findings.by_name(&file.system.definitions, |definition| &definition.name);
    let mut automata = IndexSet::new();
    for (index, agent) in declared.agents.iter().enumerate() {
        if let Some((automaton, places)) = process::compile(&program, findings, index, agent, &shared) {
            program.types[index].automaton = automata.insert_full(automaton).0;
            program.types[index].places = places;
        }
    }
    program.automata = automata.into_iter().collect();
    declarations::resolve_links(file, &mut program, findings);
    declarations::resolve_initialisers(&declared, &mut program, findings);

    findings.by_name(&file.assumptions, |assumption| &assumption.name);
    for assumption in &file.assumptions {
        let predicate = predicate(&program, findings, &assumption.predicate);
        program.assumptions.push(Assumption { always: assumption.always, predicate });
    }
    findings.by_name(&file.properties, |(name, _)| name);
    for (name, written) in &file.properties {
        let resolved = NamedProperty { name: Some(name.clone()), ..property(&program, findings, written) };
        program.properties.push(resolved);
    }
    program
}

/// A condition on the whole system.
pub(crate) fn predicate(program: &Program, findings: &mut Findings, expr: &Expr) -> Term {
    Scope::new(program, findings, Context::Property).term(expr)
}

pub(crate) fn property(
    program: &Program,
    findings: &mut Findings,
    written: &Property<Expr>,
) -> NamedProperty {
    let property = written.map(
        findings,
        |findings, steps| Term::Number(term::constant(program, findings, steps, "the number of steps", 0)),
        |findings, expr| predicate(program, findings, expr),
    );
    NamedProperty { name: None, text: written.to_string(), property }
}
