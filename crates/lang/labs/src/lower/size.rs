//! An estimate of how large the model will be, so that a hopeless one is refused before it is built.

use folkmoot_source::{Diagnostic, Span};

use super::action::due_messages;
use crate::program::{Access, Program, Statement, Step, Target, Term};
use crate::{Clock, Options};

const MOST_CELLS: f64 = 1e6;
const MOST_TERMS: f64 = 2e7;

pub(crate) fn check_size(program: &Program, term: &Term, span: Span) -> Result<(), Diagnostic> {
    within_limit(cost(program, term), span)
}

pub(super) fn check_program(program: &Program, options: &Options, system: Span) -> Result<(), Diagnostic> {
    let size = |index: &usize| program.variables[*index].size() as f64;
    let own =
        program.types.iter().map(|of| of.ids.len() as f64 * of.variables.values().map(size).sum::<f64>());
    if program.environment.values().map(size).chain(own).sum::<f64>() > MOST_CELLS {
        let error =
            Diagnostic::error("limit", format!("a state of this swarm holds more than {MOST_CELLS} numbers"));
        return Err(error.at(system).hint("use fewer agents or smaller arrays"));
    }

    let holders: Vec<f64> =
        (0..program.tuples.len()).map(|tuple| program.holders(tuple).len() as f64).collect();
    let rebasing = if options.clock == Clock::Global { 0.0 } else { 8.0 * holders.iter().sum::<f64>() };
    let assumed = |always| {
        program.assumptions.iter().filter(move |a| a.always >= always).map(|a| cost(program, &a.predicate))
    };
    let each_command = assumed(true).sum::<f64>() + rebasing;
    let message = |index: usize| {
        let tuple = &program.tuples[index];
        holders[index] * (cost(program, &tuple.link) + 8.0 + tuple.variables.iter().map(size).sum::<f64>())
    };
    let mut total: f64 = assumed(false).sum();
    total +=
        (0..holders.len()).map(|tuple| 2.0 * holders[tuple] * (message(tuple) + each_command)).sum::<f64>();
    for agent_type in program.types.iter().filter(|agent_type| !agent_type.ids.is_empty()) {
        for transition in &program.automata[agent_type.automaton].transitions {
            let sent = due_messages(program, agent_type.ids.start, &transition.step)
                .into_iter()
                .filter(|_| options.sync);
            let sending: f64 = sent.map(|sending| message(sending.tuple)).sum();
            let guarding = transition.from.len() as f64;
            total += agent_type.ids.len() as f64
                * (guarding + step_cost(program, &transition.step) + sending + each_command);
        }
    }
    within_limit(total, system)
}

fn within_limit(terms: f64, span: Span) -> Result<(), Diagnostic> {
    if terms <= MOST_TERMS {
        return Ok(());
    }
    let message = format!("this expands to about {terms:.1e} terms, and the limit is {MOST_TERMS:.0e}");
    let hint = "use fewer agents: quantifiers and links are spelt out for each of them";
    Err(Diagnostic::error("limit", message).at(span).hint(hint))
}

fn step_cost(program: &Program, step: &Step) -> f64 {
    let statement_cost = |statement: &Statement| match statement {
        Statement::Pick { count, agent_type, filter, .. } => {
            let candidates = program.ids(*agent_type).len() as f64;
            candidates * cost(program, filter) + f64::from(*count).min(candidates) * candidates
        }
        Statement::Assign(pairs) => {
            pairs.iter().map(|(target, value)| target_cost(program, target) + cost(program, value)).sum()
        }
    };
    let guards = step.guards.iter().map(|guard| cost(program, &guard.condition));
    guards.chain(step.statements.iter().map(statement_cost)).sum()
}

fn target_cost(program: &Program, target: &Target) -> f64 {
    let cells =
        if let Target::Variable(access) = target { 2.0 * cells_reached(program, access) } else { 1.0 };
    cells + target.indices().iter().map(|index| cost(program, index)).sum::<f64>()
}

fn cost(program: &Program, term: &Term) -> f64 {
    let operands: f64 = term.operands().into_iter().map(|operand| cost(program, operand)).sum();
    match term {
        Term::Quantified { agent_type, .. } => 1.0 + program.types[*agent_type].ids.len() as f64 * operands,
        Term::Environment(access) => operands + cells_reached(program, access),
        Term::Owned(access, owner) => {
            // A bound name is most often an agent of a quantifier, which is known in each instance.
            let known = matches!(**owner, Term::Actor | Term::Peer | Term::Number(_) | Term::Bound(_));
            operands + cells_reached(program, access) * if known { 1.0 } else { program.agent_count().into() }
        }
        _ => operands + 1.0,
    }
}

fn cells_reached(program: &Program, access: &Access) -> f64 {
    if access.indices.iter().all(|index| {
        index.is_constant() && !index.subterms().any(|term| matches!(term, Term::Picked(_) | Term::Bound(_)))
    }) {
        return 1.0;
    }
    let named = program.variables.iter().filter(|variable| variable.name == access.name);
    named.map(|variable| variable.size()).max().unwrap_or(1) as f64
}
