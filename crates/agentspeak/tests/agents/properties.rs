//! Random programs against short, obvious models.

use std::collections::VecDeque;

use folkmoot_agentspeak::{Project, Term};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{body, output};

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn term_text(variables: &'static [&'static str]) -> impl Strategy<Value = String> {
    let constants = &["a", "b", "1", "-2.5", "\"s\"", "[]", "~n", "'Q r'"][..];
    let leaf = prop::sample::select([constants, variables, variables].concat()).prop_map(String::from);
    leaf.prop_recursive(3, 12, 3, |inner| {
        let shape = prop::sample::select(&[("f(", ")"), ("g(", ")"), ("[", "]")][..]);
        (shape, prop::collection::vec(inner, 1..3))
            .prop_map(|((open, close), parts)| format!("{open}{}{close}", parts.join(",")))
    })
}

/// A value for each argument of `p/2`, or `_`.
type Pattern = [Option<u8>; 2];

#[derive(Clone, Debug)]
enum Change {
    Add([u8; 2], bool),
    Remove(Pattern),
    Abolish(Pattern),
    Query(Pattern),
}

fn changes() -> impl Strategy<Value = Vec<Change>> {
    let pattern = || [prop::option::of(0..7u8), prop::option::of(0..7u8)];
    let change = prop_oneof![
        12 => ([0..7u8, 0..7u8], any::<bool>()).prop_map(|(fact, last)| Change::Add(fact, last)),
        4 => pattern().prop_map(Change::Remove),
        1 => (0..7u8).prop_map(|second| Change::Abolish([None, Some(second)])),
        4 => pattern().prop_map(Change::Query),
    ];
    prop::collection::vec(change, 1..200)
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn indexed_beliefs_behave_as_a_list(changes in changes()) {
        let (mut facts, mut steps, mut expected) = (VecDeque::<[u8; 2]>::new(), Vec::new(), Vec::new());
        let text = |pattern: &Pattern| [0, 1].map(|at| pattern[at].map_or(["X", "Y"][at].into(), |value| value.to_string())).join(",");
        let matches = |pattern: &Pattern, fact: &[u8; 2]| pattern.iter().zip(fact).all(|(wanted, value)| wanted.is_none_or(|wanted| wanted == *value));
        for change in &changes {
            steps.push(match change {
                Change::Add(fact, last) => {
                    if !facts.contains(fact) {
                        facts.insert(if *last { facts.len() } else { 0 }, *fact);
                    }
                    format!("{}p({})", if *last { "+>" } else { "+" }, text(&fact.map(Some)))
                }
                Change::Remove(pattern) => {
                    facts.iter().position(|fact| matches(pattern, fact)).and_then(|at| facts.remove(at));
                    format!("-p({})", text(pattern).replace(['X', 'Y'], "_"))
                }
                Change::Abolish(pattern) => {
                    facts.retain(|fact| !matches(pattern, fact));
                    format!(".abolish(p({}))", text(pattern))
                }
                Change::Query(pattern) => {
                    expected.push(format!("{:?}", Vec::from_iter(facts.iter().filter(|fact| matches(pattern, fact)))).replace(' ', ""));
                    format!(".findall([{0}], p({0}), L{1}); .print(L{1})", text(pattern), steps.len())
                }
            });
        }
        prop_assert_eq!(body(&steps.join("; ")), expected.join(" "));
    }

    /// The three ways go through different code, and must agree.
    #[test]
    fn equality_rules_and_plans_unify_alike(left in term_text(&["X", "Y"]), right in term_text(&["U", "V"])) {
        let show = format!("T = {left}; .copy_term(T, C); .term2string(C, S); .replace(S, \"_[0-9]+\", \"_\", R); .print(R)");
        let source = format!(
            "r({right}). +!p({right}). !a. +!a <- !by(eq); !by(rule); !by(plan).
             +!by(eq) <- ?({left} = {right}); {show}. +!by(rule) <- ?r({left}); {show}. +!by(plan) <- !p({left}); {show}.
             -!by(_) <- .print(no)."
        );
        let run = crate::run_agents(&[("a", &source)]);
        prop_assert!(matches!(run.of("a")[..], [a, b, c] if a == b && b == c), "{:?}", run.lines);
    }

    #[test]
    fn a_printed_term_reads_back(text in term_text(&["X"])) {
        let term: Term = text.parse().unwrap();
        prop_assert_eq!(term.to_string(), text.clone());
        prop_assert_eq!(output(&format!("!a. +!a <- .print([{text}]).")), format!("[{text}]"));
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    /// Whatever standard action gets whatever arguments, the agent lives.
    #[test]
    fn no_arguments_crash_an_action(
        calls in prop::collection::vec((prop::sample::select(Vec::from_iter(ACTIONS.split_whitespace())), prop::collection::vec(prop::sample::select(ARGUMENTS), 0..5)), 6)
    ) {
        let steps = calls.iter().map(|(name, arguments)| match arguments.is_empty() {
            true => format!(".{name}"),
            false => format!(".{name}({})", arguments.join(",")),
        });
        let plans = steps.enumerate().map(|(at, step)| format!("!g({at}). +!g({at}) <- !h({at}) |&| .wait(1). +!h({at}) <- {step}; +b(X); .wait(2). "));
        let source = format!("b(1). {} -!g(1) <- .wait(1). ^!g(_)[state(_)].", plans.collect::<String>());
        // Some of these programs never end.
        let config = folkmoot_runtime::Config { timeout: Some(std::time::Duration::from_millis(50)), ..crate::virtual_time() };
        crate::run_with(config, Project::new().agent("a", source), |_| {});
    }

    #[test]
    fn no_text_crashes_the_parser(tokens in prop::collection::vec(prop::sample::select(Vec::from_iter(TOKENS.split(' '))), 0..25)) {
        let outcome = Project::new().agent("a", format!("+!g <- {}", tokens.join(" "))).start(&folkmoot_runtime::System::default());
        prop_assert!(outcome.err().is_none_or(|error| error.to_string().contains("a.asl:1")));
    }
}

const TOKENS: &str = "a X _ 1 \"s\" .f ( ) [ ] { } . , ; : :: :- <- <: @ ! !! ? + - ^ ~ & | |&| ||| = =.. not if else for begin end";
const ARGUMENTS: &[&str] = &[
    "X",
    "Y",
    "_",
    "0",
    "-1",
    "2",
    "a",
    "g(_)",
    "h(_)",
    "\"é\"",
    "[]",
    "[X,1|Y]",
    "X[a|Y]",
    "N::X",
    "{+!g(1)}",
    "{+b}",
    "{a;X}",
    "{+!k <- a}",
    "{k :- X}",
    "b(X) & a",
    "X+1",
];
const ACTIONS: &str = "abolish add_annot add_nested_source add_plan asserta at belief concat copy_term count current_intention delete desire \
    difference done drop_all_desires drop_all_events drop_all_intentions drop_desire drop_event drop_future_intention drop_intention empty eval \
    fail fail_goal findall get_src_info intend intention length list_plans map.get map.put max member namespace_get_prop namespace_set_prop \
    nth plan_label prefix print print_unifier printf puts queue.add range relevant_plan relevant_plans relevant_rules remove_plan replace \
    resume reverse send set.add set.union setof shuffle signal sort sublist substring succeed_goal suffix suspend suspended term2string type wait \
    if_then_else fork";
