//! Querying and changing beliefs, rules, namespaces and plans.

use std::sync::Arc;

use super::{Builtin, Call, pure, stateful};
use crate::code::{Code, Lifetime};
use crate::fault::{Fallible, Fault};
use crate::logic::{Clause, Formula, Rule};
use crate::program::Plan;
use crate::syntax::parse_text;
use crate::term::{Kind, Symbol, Term, TriggerKind};

pub const ACTIONS: &[Builtin] = &[
    pure(".findall", 3..=3, |call| call.collect().and_then(|found| call.result(Term::list(found))))
        .on_formulas(),
    pure(".setof", 3..=3, |call| {
        let mut found = call.collect()?;
        found.sort();
        found.dedup();
        call.result(Term::list(found))
    })
    .on_formulas(),
    pure(".count", 2..=2, |call| {
        call.mind.count(call.solver, &call.arguments[0]).and_then(|count| call.result(count))
    })
    .on_formulas(),
    pure(".eval", 2..=2, |call| {
        let mut holds = false;
        call.mind.each_solution(call.solver, &Formula::new(&call.arguments[1]), |_, _| {
            Ok(std::mem::replace(&mut holds, true))
        })?;
        call.unify(0, holds)
    })
    .on_formulas(),
    pure(".belief", 1..=1, |call| {
        let clauses = call.mind.me.beliefs.clauses_for(call.literal(0)?);
        let facts = clauses.filter(|clause| !matches!(clause, Clause::Rule(rule) if rule.body != Term::TRUE));
        call.solutions(0, facts.map(|fact| fact.head().clone()).collect::<Vec<_>>())
    }),
    stateful(".asserta", 1..=1, |call| assert(call, false)),
    stateful(".assertz", 1..=1, |call| assert(call, true)),
    stateful(".abolish", 1..=1, |call| {
        for fact in call.mind.me.beliefs.abolish(call.literal(0)?, &mut call.solver.bindings) {
            call.mind.raise_external(TriggerKind::Removed, fact.bare());
        }
        Ok(true)
    }),
    stateful(".perceive", 0..=0, |call| {
        call.mind.perceive();
        Ok(true)
    }),
    pure(".relevant_rules", 2..=2, relevant_rules),
    stateful(".list_rules", 0..=0, |call| {
        for clause in call.mind.me.beliefs.clauses() {
            if let Clause::Rule(rule) = clause {
                call.mind.context.print(rule.to_term().to_string());
            }
        }
        Ok(true)
    }),
    stateful(".namespace", 1..=1, |call| {
        let me = &call.mind.me;
        let mut names: Vec<_> = me
            .beliefs
            .namespaces()
            .chain(me.namespace_properties.iter().map(|property| property.0))
            .collect();
        names.push(Symbol::DEFAULT);
        names.sort();
        names.dedup();
        call.solutions(0, names.into_iter().map(Term::Atom))
    }),
    stateful(".namespace_set_prop", 3..=3, |call| {
        let property = (call.atom(0)?, call.atom(1)?, call.detach(&call.arguments[2])?);
        call.mind.me.namespace_properties.retain(|known| (known.0, known.1) != (property.0, property.1));
        call.mind.me.namespace_properties.push(property);
        Ok(true)
    }),
    stateful(".namespace_get_prop", 2..=4, namespace_property),
    stateful(".add_plan", 1..=3, |call| {
        let first = call.arguments.get(2).is_some_and(|place| place.text() == "begin");
        add_plans(call, &call.arguments[0], &source(call), first)
    }),
    stateful(".remove_plan", 1..=2, |call| remove_plans(call, &call.arguments[0], &source(call))),
    stateful(".relevant_plans", 2..=3, |call| {
        let plans = relevant_plans(call, &call.arguments[0])?;
        let labels = plans.iter().map(|plan| plan.arguments()[0].clone()).collect();
        Ok(call.give(1, &Term::list(plans))? && (call.arguments.len() == 2 || call.give(2, &labels)?))
    }),
    stateful(".relevant_plan", 2..=2, |call| match call.arguments {
        [trigger, plan] if trigger.is_variable() && plan.kind() == Some(Kind::Plan) => {
            call.give(0, &plan.arguments()[1].braced())
        }
        _ => {
            let plans = relevant_plans(call, &call.arguments[0])?;
            call.choose(call.arguments[1].clone(), crate::logic::Candidates::Items(Term::list(plans)))
        }
    }),
    stateful(".plan_label", 2..=2, plan_label),
    stateful(".list_plans", 0..=1, |call| {
        let plans = match call.arguments.first() {
            Some(trigger) => matching_plans(call, trigger)?,
            None => call.mind.me.library.plans.iter().filter(|plan| !plan.is_built_in()).cloned().collect(),
        };
        plans.iter().for_each(|plan| call.mind.context.print(plan.term.to_string()));
        Ok(true)
    }),
    stateful(".include", 1..=2, include),
];

fn assert(call: &mut Call, last: bool) -> Fallible<bool> {
    let clause = call.detach(&call.arguments[0])?;
    match Rule::from_term(&clause) {
        Some(rule) => call.mind.me.beliefs.add_rule(Code::new(rule, Lifetime::Added), last),
        None if clause.is_literal() => call.mind.believe(clause.sourced(), last),
        None => return Err(call.expected(0, "a literal or a rule")),
    }
    Ok(true)
}

fn relevant_rules(call: &mut Call) -> Fallible<bool> {
    let (pattern, mut rules) = (call.literal(0)?, Vec::new());
    for clause in call.mind.me.beliefs.clauses_for(pattern) {
        if let Clause::Rule(rule) = clause
            && call.solver.bindings.could_match(pattern, &rule.head)
        {
            rules.push(call.solver.bindings.attach(super::terms::without_sources(&rule.to_term()).braced())?);
        }
    }
    call.result(Term::list(rules))
}

fn namespace_property(call: &mut Call) -> Fallible<bool> {
    let namespace = call.atom(0)?;
    let own = call.mind.me.namespace_properties.iter().filter(|property| property.0 == namespace);
    let mut rows = Vec::new();
    for (_, key, value) in own {
        rows.push(vec![namespace.into(), Term::Atom(*key), call.solver.bindings.attach(value.clone())?]);
    }
    match call.arguments {
        [_, key, _, default] if !key.is_variable() && rows.iter().all(|row| row[1] != *key) => {
            call.give(2, default)
        }
        _ => call.choose_rows(call.arguments.len().min(3), rows),
    }
}

fn source(call: &Call) -> Term {
    call.arguments.get(1).cloned().unwrap_or(Symbol::SELF.into())
}

/// The items of a list, or else the term by itself.
pub(super) fn one_or_more(term: &Term) -> impl Iterator<Item = &Term> {
    term.items().chain((!term.is_list()).then_some(term))
}

pub(super) fn add_plans(call: &mut Call, plans: &Term, source: &Term, first: bool) -> Fallible<bool> {
    let source = call.detach(source)?;
    one_or_more(plans)
        .try_for_each(|plan| call.mind.add_plan(&call.detach(plan)?, &source, first))
        .map(|()| true)
}

pub(super) fn remove_plans(call: &mut Call, labels: &Term, source: &Term) -> Fallible<bool> {
    for label in one_or_more(labels) {
        call.mind.remove_plan(&call.detach(label)?, source);
    }
    Ok(true)
}

/// A trigger given in braces or as a string.
pub(super) fn trigger(call: &mut Call, term: &Term) -> Fallible<Option<(TriggerKind, Term)>> {
    let term = match term.as_str().map(|text| parse_text(text, |parser| parser.trigger())) {
        Some(parsed) => call.attach(
            &parsed.map_err(|error| call.unfit(&format!("cannot read the trigger {term}: {error}")))?,
        )?,
        None => term.clone(),
    };
    Ok(term.as_trigger().map(|(kind, literal)| (kind, literal.clone())))
}

pub(super) fn required_trigger(call: &mut Call, term: &Term) -> Fallible<(TriggerKind, Term)> {
    trigger(call, term)?.ok_or_else(|| call.unfit(&format!("needs a trigger such as {{+!goal}}, not {term}")))
}

/// The plans whose trigger matches, whatever source it asks for.
fn matching_plans(call: &mut Call, term: &Term) -> Fallible<Vec<Code<Plan>>> {
    let (kind, mut literal) = required_trigger(call, term)?;
    let bindings = &mut call.solver.bindings;
    if !literal.annotation_set().has_source() && !literal.is_variable() {
        literal = literal
            .with_annotations([Term::structure(Symbol::SOURCE, [Term::variable(bindings.allocate(1))])]);
    }
    let matches = |plan: &&Code<Plan>| {
        let mark = bindings.mark();
        let base = bindings.allocate(plan.slots);
        let matches = bindings.unifies((&plan.trigger, base), (&literal, 0)).unwrap_or(false);
        bindings.undo(mark);
        matches
    };
    Ok(call.mind.me.library.plans.iter().filter(|plan| plan.kind == kind).filter(matches).cloned().collect())
}

pub(super) fn relevant_plans(call: &mut Call, trigger: &Term) -> Fallible<Vec<Term>> {
    let plans = matching_plans(call, trigger)?;
    plans.iter().map(|plan| call.solver.bindings.attach_anonymous(&plan.term.braced())).collect()
}

fn plan_label(call: &mut Call) -> Fallible<bool> {
    let library = Arc::clone(&call.mind.me.library);
    let plans = match call.arguments {
        [plan, label] if label.is_variable() && plan.kind() == Some(Kind::Plan) => {
            return call.give(1, &plan.arguments()[0]);
        }
        [plan, label] if plan.is_variable() && !label.is_variable() => {
            let label = label.as_str().map_or_else(|| label.clone(), Term::atom);
            let Some(known) = library.labelled(&label) else { return Ok(false) };
            let known = call.solver.bindings.attach_anonymous(&known.term.braced())?;
            return call.give(0, &known);
        }
        _ => library.plans.iter().map(|plan| call.solver.bindings.attach_anonymous(&plan.term.braced())),
    };
    let rows = plans.map(|plan| plan.map(|plan| vec![plan.clone(), plan.arguments()[0].clone()]));
    let rows = rows.collect::<Fallible<Vec<_>>>()?;
    call.choose_rows(2, rows)
}

fn include(call: &mut Call) -> Fallible<bool> {
    let platform = Arc::clone(&call.mind.me.platform);
    let namespace = match call.arguments.get(1) {
        Some(name) if name.is_variable() => platform.loader().unique_namespace(""),
        Some(_) => call.atom(1)?,
        None => Symbol::DEFAULT,
    };
    let program = platform.load(Some(call.string(0)?), namespace, &call.mind.context)?;
    let library = Arc::make_mut(&mut call.mind.me.library);
    for plan in &program.plans {
        match library.labelled(&plan.label) {
            None => library.insert(plan.clone(), false),
            Some(known) if known.does_the_same(plan) => {}
            Some(_) => {
                return Err(Fault::new(
                    "duplicate_label",
                    format!("another plan has the label {}", plan.label.bare()),
                ));
            }
        }
    }
    call.mind.adopt(call.solver, &program, &[]);
    Ok(call.arguments.len() == 1 || call.unify(1, namespace)?)
}
