//! Looking at terms and their annotations; and random numbers.

use super::{Builtin, Call, pure, stateful};
use crate::fault::Fallible;
use crate::logic::Candidates;
use crate::term::{Kind, Term};

pub const ACTIONS: &[Builtin] = &[
    pure(".number", 1..=1, |call| Ok(call.arguments[0].as_number().is_some())),
    pure(".atom", 1..=1, |call| Ok(call.arguments[0].as_atom().is_some())),
    pure(".string", 1..=1, |call| Ok(call.arguments[0].as_str().is_some())),
    pure(".list", 1..=1, |call| Ok(call.arguments[0].is_list())),
    pure(".ground", 1..=1, |call| Ok(call.arguments[0].is_ground())),
    pure(".literal", 1..=1, |call| Ok(is_literal(&call.arguments[0]))),
    pure(".structure", 1..=1, |call| Ok(is_literal(&call.arguments[0]) || call.arguments[0].is_list())),
    pure(".internal_action", 1..=1, |call| Ok(only_step(&call.arguments[0]).kind() == Some(Kind::Action))),
    pure(".type", 2..=2, |call| call.solutions(1, types(&call.arguments[0]))),
    pure(".copy_term", 2..=2, copy_term),
    pure(".rename_apart", 2..=2, copy_term),
    pure(".add_annot", 3..=3, |call| {
        let annotation = &call.arguments[1];
        call.result(each_literal(&call.arguments[0], &|literal| {
            literal.with_annotations([annotation.clone()])
        }))
    }),
    pure(".add_nested_source", 3..=3, |call| call.result(call.arguments[0].heard_from(call.atom(1)?))),
    pure(".remove_source_annot", 2..=2, |call| call.result(without_sources(&call.arguments[0]))),
    pure(".get_src_info", 2..=2, |call| {
        let code = &call.arguments[0];
        let origin =
            code.arguments().first().filter(|_| code.kind() == Some(Kind::Body)).unwrap_or(code).origin();
        call.result(only_step(code).with_annotations(origin.code_annotations()))
    }),
    stateful(".random", 1..=3, random),
    stateful(".set_random_seed", 1..=1, |call| {
        call.mind.seed_random(call.number(0)? as i64);
        Ok(true)
    }),
];

/// Formulas and quoted terms count too, as in Jason.
fn is_literal(term: &Term) -> bool {
    !term.is_variable() && term.kind().is_some_and(|kind| !matches!(kind, Kind::Function(_)))
}

/// What the first step of a body holds; any other term as it is.
fn only_step(term: &Term) -> &Term {
    let step = term.arguments().first().and_then(Term::as_step);
    step.map_or(term, |(_, inner)| inner)
}

fn types(term: &Term) -> Vec<Term> {
    let collection = if let Term::Collection(collection) = term { collection.lock().name() } else { "" };
    let is_atom = term.as_atom().is_some();
    let kinds = [
        ("number", term.as_number().is_some()),
        ("atom", is_atom),
        ("literal", is_literal(term)),
        ("string", term.as_str().is_some()),
        ("list", term.is_list()),
        (collection, !collection.is_empty()),
        ("structure", is_literal(term) && !is_atom || term.is_list()),
        ("rule", term.kind() == Some(Kind::Rule)),
        ("plan", term.kind() == Some(Kind::Body)),
        ("ground", term.is_ground()),
        ("free", term.is_variable()),
    ];
    kinds.into_iter().filter(|(_, applies)| *applies).map(|(name, _)| Term::atom(name)).collect()
}

fn copy_term(call: &mut Call) -> Fallible<bool> {
    let copy = call.solver.bindings.attach_anonymous(&call.arguments[0])?;
    call.result(copy)
}

fn each_literal(term: &Term, change: &impl Fn(&Term) -> Term) -> Term {
    match term {
        Term::List(_) => term.items().map(|item| each_literal(item, change)).collect(),
        _ if term.is_variable() => term.clone(),
        _ => change(term),
    }
}

pub(super) fn without_sources(term: &Term) -> Term {
    each_literal(term, &|literal| {
        literal.reannotated(|own| own.filtered(|annotation| !annotation.is_source()))
    })
}

fn random(call: &mut Call) -> Fallible<bool> {
    let (among, target) = match &call.arguments[0] {
        Term::EmptyList => return Ok(false),
        list @ Term::List(_) => (list.clone(), 1),
        _ => (Term::EmptyList, 0),
    };
    if !call.argument(target)?.is_variable() {
        return Err(call.expected(target, "a variable"));
    }
    let count = if call.arguments.len() > target + 1 { call.number(target + 1)? as u64 } else { 1 };
    call.choose(
        call.arguments[target].clone(),
        Candidates::Random(if count == 0 { u64::MAX } else { count }, among),
    )
}
