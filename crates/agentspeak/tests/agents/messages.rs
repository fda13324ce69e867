//! KQML performatives, the directory, and the birth and death of agents.

use folkmoot_agentspeak::Project;
use folkmoot_runtime::Config;

use crate::{run, run_agents, run_with};

/// What `a` and `b` print when `a` runs these steps. It must be the same on the long route through plans.
#[track_caller]
fn talk(steps: &str, b: &str) -> String {
    let [short, long] = ["", "+!kqml_received(_, unused, _, _)."].map(|extra| {
        let run = run_agents(&[("a", &format!("!a. +!a <- {steps}.")), ("b", &format!("{b} {extra}"))]);
        assert_eq!(run.warnings, [""; 0]);
        [run.of("a"), run.of("b")].concat().join(" ")
    });
    assert_eq!(short, long);
    short
}

#[test]
fn telling_adds_a_source_once_and_untelling_takes_it() {
    let steps = ".send(b, tell, [p(1), p(2)[source(c)]]); .send(b, tell, p(1)); .send(b, untell, p(1))";
    assert_eq!(
        talk(steps, "+p(X)[S] <- .print(X, S). -p(X) <- .print(gone, X)."),
        "1source(a) 2source(a)[source(c)] gone1"
    );
}

#[test]
fn goals_and_signals_can_be_sent_and_withdrawn() {
    let steps = ".send(\"b\", achieve, g); .send(b, signal, s); .send(b, signal, s); .wait(10); .send(b, unachieve, g)";
    assert_eq!(
        talk(steps, "+!g <- .wait(50); .print(never). +s[signal, source(W)] : not s <- .print(W)."),
        "a a"
    );
}

#[test]
fn asks_are_answered_from_beliefs_rules_and_plans() {
    let steps = ".send(b, askOne, v(_), A); .send(b, askAll, v(_), B); .send(b, askOne, w(_), w(C));
        .send(b, askOne, none, D); .send([b,b], askOne, v(2), F); .print([A,B,C,D,F])";
    let expected =
        "[v(1)[source(b)],[v(1)[source(b)],v(2)[source(b)]],7,false,[v(2)[source(b)],v(2)[source(b)]]]";
    assert_eq!(talk(steps, "v(1). v(X) :- X = 2. +?w(7)."), expected);
}

#[test]
fn an_ask_without_an_answer_variable_is_answered_by_a_tell() {
    assert_eq!(talk(".send(b, askOne, v(_)); .wait(v(X)[source(S)]); .print(X, S)", "v(1)."), "1b");
}

#[test]
fn a_reply_that_does_not_fit_fails_the_ask() {
    let run = run_agents(&[
        ("a", "!a. +!a <- .send(b, askOne, v(_), v(2)). -!a[error(E)] <- .print(E)."),
        ("b", "v(1)."),
    ]);
    assert_eq!(run.of("a"), ["ask_failed"]);
}

#[test]
fn know_how_travels() {
    let steps = r#".send(b, tellHow, "@p +!g <- .print(taught)."); .send(b, achieve, g); .wait(5);
        .send(b, untellHow, p); .send(b, achieve, g); .send(b, askHow, {+!h}, [Plan]); .add_plan(Plan); !h"#;
    assert_eq!(talk(steps, "+!h <- .print(h). -!g <- .print(forgot)."), "h taught forgot");
}

#[test]
fn a_plan_can_define_a_performative() {
    let b = "+!kqml_received(From, askOne, name, Id) <- .send(From, tell, \"Bea\", Id). +!kqml_received(_, shout, X, _) <- .print(X).";
    assert_eq!(talk(".send(b, askOne, name, N); .print(N); .send(b, shout, 1)", b), "Bea 1");
    assert!(talk(".send(b, whisper, 1)", "").starts_with("Communication error -- no_applicable"));
}

#[test]
fn agents_are_created_cloned_found_and_killed() {
    let main = r#"!a. +!a <- .df_subscribe(tea); .create_agent(kid, "kid.asl"); .create_agent(kid, "kid.asl"); .wait(10);
        .df_search(tea, L); .print(L); .kill_agent(kid); .df_search(tea, M); .print(M);
        +secret(7); .clone("twin"); .send(twin, askOne, secret(_), secret(S)); .all_names(All); .print(S, .length(All)).
        +provider(Who, "tea") : .my_name(a) <- .print(Who)."#;
    let run = run(Project::new().agent("a", main).source("kid.asl", "!r. +!r <- .df_register(tea)."));
    assert_eq!(run.of("a"), ["kid", "kid_1", "[kid,kid_1]", "[kid_1]", "73"]);
}

#[test]
fn no_message_is_lost_or_reordered_between_threads() {
    let sender = "!a. +!a <- for (.range(I, 1, 3000)) { .send(sink, achieve, take(I)) }.";
    let sink = "last(_, 0). @[atomic] +!take(I)[source(S)] : last(S, J) <- I = J + 1; -last(S, J); +last(S, I). +last(S, 3000) <- .print(S).";
    let project = Project::new().agents("s", 4, sender).agent("sink", sink);
    let run = run_with(Config { threads: 3, ..Config::default() }, project, |_| {});
    assert_eq!((run.lines.len(), run.warnings), (4, vec![]));
}

#[test]
fn what_the_receiver_drops_is_reported() {
    let asker = "!main. +!main <- .send(b, askOne, v(_), R, 10); .print(R). +ok <- .print(ok).";
    let run = run_agents(&[("a", asker), ("b", "+?v(7) <- .wait(50); .send(a, tell, [3, ok]).")]);
    assert_eq!(run.of("a"), ["timeout", "ok"]);
    assert_eq!(run.warnings.len(), 2);
    assert!(run.warnings.iter().any(|warning| warning.contains("3, told by `b`, is no ground literal")));
    assert!(run.warnings.iter().any(|warning| warning.contains("from `b` came too late")));
}

#[test]
fn rules_can_be_told_and_untold() {
    let steps = ".send(b, tell, { big(X) :- X > 1 }); .send(b, achieve, try); .wait(10);
        .send(b, untell, { big(X) :- X > 1 }); .send(b, achieve, try)";
    assert_eq!(talk(steps, "+!try : big(2)[source(S)] <- .print(S). +!try <- .print(none)."), "a none");
}
