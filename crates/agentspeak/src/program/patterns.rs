//! Directives that wrap plans in a goal pattern (Hübner, Bordini and Wooldridge, DALT 2006).

use super::loader::Clauses;
use crate::logic::Bindings;
use crate::syntax::{Item, parse_text};
use crate::term::{Head, Kind, PlanParts, StepKind, Symbol, Term, TriggerKind};

pub const NAMES: [&str; 9] = ["dg", "bdg", "ebdg", "bc", "smc", "rc", "omc", "mg", "sga"];

/// Rewrites the plans of a block. Nothing is returned if `pattern` is none, or has the wrong arguments.
pub fn apply(pattern: &Term, block: &mut Clauses) -> Option<()> {
    let inner = |given: &[Term], default: &str, block: &mut Clauses| match given {
        [] => apply(&Term::structure(default, [pattern.arguments()[0].clone()]), block),
        [pattern] => apply(pattern, block),
        _ => None,
    };
    let (before, after) = match (&*pattern.functor()?.text(), pattern.arguments()) {
        ("dg", [goal]) => {
            rewrite_plans(block, goal, |_, _| {});
            (
                format!("+!{goal} : {goal}. +!{goal} : .intend({goal})."),
                format!("+{goal} <- .succeed_goal({goal})."),
            )
        }
        ("bdg", [goal]) => {
            inner(&[], "dg", block)?;
            (String::new(), format!("-!{goal} <- !{goal}."))
        }
        ("ebdg", [goal]) => {
            rewrite_plans(block, goal, try_once);
            let forget = format!(".abolish(p__f(_,{goal}))");
            let after = format!(
                "-!{goal} <- !{goal}. +{goal} <- {forget}; .succeed_goal({goal}). -{goal} <- {forget}."
            );
            (format!("+!{goal} : {goal}."), after)
        }
        ("bc", [goal, rest @ ..]) => {
            inner(rest, "bdg", block)?;
            (String::new(), format!("+!{goal} <- !{goal}."))
        }
        ("smc", [goal, hopeless, rest @ ..]) => {
            inner(rest, "bc", block)?;
            (String::new(), format!("+{hopeless} <- .fail_goal({goal})."))
        }
        ("rc", [goal, motive, rest @ ..]) => {
            inner(rest, "bc", block)?;
            (String::new(), format!("-{motive} <- .succeed_goal({goal})."))
        }
        ("omc", [goal, hopeless, motive, rest @ ..]) => {
            inner(rest, "bc", block)?;
            (
                String::new(),
                format!("+{hopeless} <- .drop_intention({goal}). -{motive} <- .succeed_goal({goal})."),
            )
        }
        ("mg", [goal, rest @ ..]) => {
            inner(rest, "bc", block)?;
            block.add_belief(Some(goal.clone()).filter(Term::is_literal)?);
            (String::new(), format!("-{goal} <- !{goal}."))
        }
        ("sga", [Term::String(trigger), Term::String(context), goal]) => {
            let plans = format!(
                "{trigger} : not f__l(_) & ({context}) <- !f__g({goal}).
                 {trigger} : f__l(_) & ({context}) <- +f__l({goal}).
                 +!f__g({goal}) <- +f__l({goal}); !{goal}; -f__l({goal}).
                 -!f__g({goal}) <- -f__l({goal}).
                 -f__l({goal}) : f__l({goal}) <- !f__g({goal})."
            );
            (plans, String::new())
        }
        _ => return None,
    };
    block.plans.splice(..0, parse_plans(&before)?.into_iter().map(|plan| (plan, None)));
    block.plans.extend(parse_plans(&after)?.into_iter().map(|plan| (plan, None)));
    Some(())
}

pub fn parse_plans(text: &str) -> Option<Vec<Term>> {
    let plan = |(item, _)| if let Item::Plan(plan) = item { Some(plan) } else { None };
    parse_text(text, |parser| Ok(std::iter::from_fn(|| parser.next_item()).map(plan).collect())).ok()?
}

/// Makes each plan for `goal` end by testing it, after `change`, which also gets the plan's number.
fn rewrite_plans(block: &mut Clauses, goal: &Term, change: fn(&mut PlanParts, usize)) {
    let mut number = 0;
    for (term, _) in &mut block.plans {
        let Some(mut plan) = PlanParts::of(term) else { continue };
        let Some((TriggerKind::Achieve, pursued)) = plan.trigger.as_trigger() else { continue };
        let mut bindings = Bindings::default();
        bindings.allocate(term.slots());
        if bindings.could_match(&pursued.bare(), goal) {
            let test = Term::step(StepKind::Test, pursued.clone(), plan.origin);
            number += 1;
            change(&mut plan, number);
            plan.body = Term::body([plan.body.arguments(), &[test]].concat());
            *term = plan.into_term();
        }
    }
}

fn try_once(plan: &mut PlanParts, number: usize) {
    let tried = Term::structure("p__f", [number.into(), plan.trigger.arguments()[0].bare()]);
    plan.context =
        Head::new(Kind::And).apply([Head::new(Kind::Not).apply([tried.clone()]), plan.context.clone()]);
    plan.body =
        Term::body([&[Term::step(StepKind::Add, tried, Symbol::NONE)], plan.body.arguments()].concat());
}
