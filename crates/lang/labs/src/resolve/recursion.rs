//! The rules that keep an agent's control finite.

use folkmoot_source::{Diagnostic, Diagnostics};
use indexmap::{IndexMap, IndexSet};
use petgraph::graphmap::DiGraphMap;

use super::Findings;
use crate::syntax::{Definition, Expr, ExprKind, Name, Process};

pub(super) type Definitions<'f> = IndexMap<&'f str, &'f Definition>;

struct Call<'f> {
    caller: usize,
    callee: usize,
    name: &'f Name,
    arguments: &'f [Expr],
    position: Position,
}

#[derive(Clone, Copy)]
struct Position {
    /// No step comes before it.
    first: bool,
    /// Nothing follows it.
    last: bool,
    in_parallel: bool,
}

/// Checks the calls that can be reached from `start`, and says whether all are sound.
pub(super) fn check(definitions: &Definitions, start: usize, findings: &mut Findings) -> bool {
    let (mut reached, mut calls, mut errors) = (IndexSet::from([start]), Vec::new(), Diagnostics::new());
    let mut next = 0;
    while let Some(&caller) = reached.get_index(next) {
        let whole = Position { first: true, last: true, in_parallel: false };
        each_call(
            &definitions[caller].body,
            whole,
            &mut |name, arguments, position| match (!errors.is_full())
                .then(|| callee(definitions, name, arguments))
            {
                Some(Ok(callee)) => {
                    reached.insert(callee);
                    calls.push(Call { caller, callee, name, arguments, position });
                }
                Some(Err(error)) => errors.push(error),
                None => {}
            },
        );
        next += 1;
    }
    for call in on_cycles(calls.iter().filter(|call| call.position.first)) {
        let message = format!("`{}` can call itself here without taking a step", call.name.text);
        let hint =
            format!("put a step before the call, as in `Skip; {}`; a guard is not a step", call.name.text);
        errors.push(Diagnostic::error("unguarded-recursion", message).at(call.name.span).hint(hint));
    }
    for call in on_cycles(calls.iter()) {
        errors.extend(misplaced(call));
        let parameters = &definitions[call.caller].parameters;
        for argument in call.arguments.iter().filter(|argument| !may_recur(argument, parameters)) {
            let message = "a recursive call can pass only parameters, variables and constants";
            let error = Diagnostic::error("recursion", message).at(argument.span);
            errors.push(error.hint("keep the value in an attribute, and update that before the call"));
        }
    }
    let sound = errors.is_empty();
    findings.diagnostics.extend(errors);
    sound
}

fn callee(definitions: &Definitions, name: &Name, arguments: &[Expr]) -> Result<usize, Diagnostic> {
    let Some((index, _, definition)) = definitions.get_full(name.text.as_str()) else {
        let error =
            Diagnostic::error("unknown-name", format!("there is no process `{}`", name.text)).at(name.span);
        return Err(error
            .hint("define it in this agent or in `system`")
            .suggest(&name.text, definitions.keys()));
    };
    if definition.parameters.len() == arguments.len() {
        return Ok(index);
    }
    let parameters: Vec<_> = definition.parameters.iter().map(|parameter| parameter.text.as_str()).collect();
    let list = if parameters.is_empty() { String::new() } else { format!("({})", parameters.join(", ")) };
    Err(Diagnostic::error("arity", format!("`{}` is called with the wrong number of arguments", name.text))
        .at(name.span)
        .label(definition.name.span, "defined here")
        .hint(format!("call it as `{}{list}`", name.text)))
}

fn each_call<'f>(
    process: &'f Process,
    position: Position,
    visit: &mut impl FnMut(&'f Name, &'f [Expr], Position),
) {
    match process {
        Process::Nil | Process::Action(..) => {}
        Process::Call(name, arguments) => visit(name, arguments, position),
        Process::Guarded { body, .. } => each_call(body, position, visit),
        Process::Choice(branches) => branches.iter().for_each(|branch| each_call(branch, position, visit)),
        Process::Parallel(sides) => {
            sides.iter().for_each(|side| each_call(side, Position { in_parallel: true, ..position }, visit));
        }
        Process::Sequence(parts) => {
            for (index, part) in parts.iter().enumerate() {
                let (first, last) = (position.first && index == 0, position.last && index + 1 == parts.len());
                each_call(part, Position { first, last, ..position }, visit);
            }
        }
    }
}

/// Those of the calls that can lead back to their callers.
fn on_cycles<'c, 'f>(calls: impl Iterator<Item = &'c Call<'f>> + Clone) -> Vec<&'c Call<'f>> {
    let graph = DiGraphMap::<usize, ()>::from_edges(calls.clone().map(|call| (call.caller, call.callee)));
    let mut component_of = foldhash::HashMap::default();
    for (component, members) in petgraph::algo::kosaraju_scc(&graph).into_iter().enumerate() {
        component_of.extend(members.into_iter().map(|member| (member, component)));
    }
    calls.filter(|call| component_of[&call.caller] == component_of[&call.callee]).collect()
}

fn misplaced(call: &Call) -> Option<Diagnostic> {
    let name = &call.name.text;
    let (problem, hint) = match call.position {
        Position { in_parallel: true, .. } => {
            ("is under `||`", format!("recur after both sides: `(P || Q); {name}`"))
        }
        Position { last: false, .. } => {
            ("has more after it", format!("make the call the last thing: `P; Q; {name}`"))
        }
        _ => return None,
    };
    let message = format!("this recursive call of `{name}` {problem}, so control could grow without end");
    Some(Diagnostic::error("recursion", message).at(call.name.span).hint(hint))
}

fn may_recur(argument: &Expr, parameters: &[Name]) -> bool {
    match &argument.kind {
        ExprKind::Reference(place, None) => {
            let is_parameter = parameters.iter().any(|parameter| parameter.text == place.name.text);
            place.subscripts.is_empty() || !is_parameter && place.subscripts.iter().all(is_constant)
        }
        _ => is_constant(argument),
    }
}

fn is_constant(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Number(_) | ExprKind::Truth(_) | ExprKind::Extern(_) => true,
        ExprKind::Reference(place, None) => place.name.text == "id" && place.subscripts.is_empty(),
        ExprKind::Unary(_, operand) => is_constant(operand),
        ExprKind::Chain(first, rest) => {
            is_constant(first) && rest.iter().all(|(_, right)| is_constant(right))
        }
        ExprKind::If(parts) => parts.iter().all(is_constant),
        _ => false,
    }
}
