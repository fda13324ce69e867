//! The reasoning cycle, failure, waiting, and control over goals.

use crate::{output, run_agents};

#[test]
fn intentions_interleave_step_by_step() {
    let source =
        "!a. !b. +!a <- .print(a1); !sub; .print(a2). +!b <- .print(b1); .print(b2); .print(b3); .print(b4).
        +!sub <- .print(s).";
    assert_eq!(output(source), "a1 b1 s b2 a2 b3 b4");
}

#[test]
fn an_atomic_plan_excludes_others_even_while_it_waits() {
    assert_eq!(
        output("!a. !b. @[atomic] +!a <- .print(1); !w; .print(2). +!w <- .wait(50). +!b <- .print(3)."),
        "1 2 3"
    );
}

#[test]
fn a_belief_plan_runs_inside_the_intention_unless_told_not_to() {
    assert_eq!(
        output("!a. +!a <- +b(1); .print(x); ++b(2); .print(y). +b(N) <- .wait(5); .print(N)."),
        "1 x y 2"
    );
}

#[test]
fn a_failure_plan_stands_in_for_its_goal() {
    let source = "!a. +!a <- !g(X); .print(X).\n+!g(_) <- !h; .print(never).\n+!h <- ?missing.
        -!g(rescued)[error(E), code(C), code_line(L), code_src(S)] <- .print([E,C,L,S]).";
    assert_eq!(output(source), r#"[test_goal_failed,missing,3,"file:a.asl"] rescued"#);
}

#[test]
fn each_kind_of_failure_has_its_id() {
    let cases = [
        ("!unknown", "no_relevant"),
        ("!only(2)", "no_applicable"),
        ("1 > 2", "constraint_failed"),
        (".fail", "ia_failed"),
        ("jump", "action_failed"),
        ("X = 1 div 0", "wrong_arguments"),
        ("!only(1 div 0)", "wrong_arguments"),
        (".wait({+never}, 10)", "wait_timeout"),
        (".send(nobody, tell, x)", "receiver_not_found"),
        ("X", "body_var_without_value"),
        ("X = 1; !X", "body_var_not_literal"),
    ];
    for (step, id) in cases {
        assert_eq!(
            output(&format!("!a. +!a <- {step}. +!only(1). -!a[error(E), code(_)] <- .print(E).")),
            id
        );
    }
}

#[test]
fn a_failing_failure_plan_passes_the_failure_down() {
    assert_eq!(
        output("!a. +!a <- !b. +!b <- .fail. -!b <- .print(b); !c. +!c <- .fail. -!a <- .print(a)."),
        "b a"
    );
}

#[test]
fn a_lost_intention_shows_its_stack() {
    let run = run_agents(&[("a", "!top.\n+!top <- !middle(1).\n+!middle(N) <-\n N > 2.")]);
    let lines: Vec<_> = run.warnings[0].lines().map(str::trim).collect();
    assert!(lines[0].contains("+!middle(1) failed") && lines[0].contains("constraint_failed"), "{lines:?}");
    assert_eq!(lines[1..], ["a.asl:4: (1 > 2), in +!middle(1)", "a.asl:2: !middle(1), in +!top"]);
}

#[test]
fn tail_calls_do_not_stack_and_still_return_values() {
    let source = "!a. +!a <- !sum(1000, 0, S); .print(S); !app([1,2], [3], L); .print(L).
        +!sum(0, S, R) <- .intention(_, _, Stack, current); R = [S, .length(Stack)].
        +!sum(N, S, R) <- !sum(N - 1, S + N, R).
        +!app([], L, L). +!app([H|T], L, [H|R]) <- !app(T, L, R).";
    assert_eq!(output(source), "[500500,2] [1,2,3]");
}

#[test]
fn forks_join_when_all_or_any_branch_ends() {
    let source = "!a. +!a <- !t(30) |&| !t(10); .print(and); !t(50) ||| !t(20); .print(or); !bad |&| !t(40).
        +!t(N) <- .wait(N); .print(N). +!bad <- .fail. -!a <- .wait(100); .print(failed).";
    assert_eq!(output(source), "10 30 and 20 or failed");
}

#[test]
fn waits_end_at_events_formulas_and_timeouts() {
    let source = r#"!a. +!a <- .at("now +1 s", {+ring(1)}); .wait({+ring(X)}); .print(X);
        .at("now +2 minutes", {+!set}); .wait(b(Y) & Y > 1, 500000, T); .print(Y, " ", T);
        .wait(never, 30, U); .print(U).
        +!set <- +b(1); +b(2)."#;
    assert_eq!(output(source), "1 2 120000 30");
}

#[test]
fn goals_can_be_suspended_ended_and_dropped() {
    let source = "!a. +!a <- !!g(1); !!g(2); !!g(3); !!g(4); .wait(10);
        .suspend(g(1)); .succeed_goal(h(2)); .fail_goal(h(3)); .drop_desire(g(4));
        .wait(200); .findall(N, .desire(g(N)), L); not .intend(g(_)); .print(L); .resume(g(_)).
        +!g(N) <- !h(N); .print(N). +!h(_) <- .wait(100). -!h(_) <- .wait(5); .print(failed).";
    assert_eq!(output(source), "2 failed 3 [1] 1");
}

#[test]
fn meta_events_follow_a_goal() {
    let source = "!a. +!a <- !g. +!g <- .wait(10). @[atomic] ^!g[state(S)] <- .print(S).";
    assert_eq!(output(source), "pending executing waiting executing achieved finished");
}

#[test]
fn a_deadline_fails_only_a_late_goal_and_does_not_prolong_the_run() {
    let source = "!a. +!a <- !g(50)[hard_deadline(20)]; !g(5)[hard_deadline(9000)].
        +!g(N) <- .wait(N); .print(N). -!g(_)[error(E)] <- .print(E).";
    let run = run_agents(&[("a", source)]);
    assert_eq!(run.of("a"), ["deadline_reached", "5"]);
    assert!(run.outcome.elapsed.as_millis() < 100);
}

#[test]
fn sub_plans_live_as_long_as_their_goal() {
    let source = r#"!a. +!a <- .at("now +10", {+tick(1)}); .at("now +20", {+tick(2)}); .at("now +30", {+tick(1)});
                              !watch(2); .print(over); !until; .print(end).
        +!watch(Last) <: false <- !hello. { +!hello <- .print(last, Last). +tick(Last) <- .done. +tick(N) <- .print(N). }
        +!until <: ready <- .at("now +50", {+!prepare}); .wait(9000); .print(never).
        +!prepare <- +ready."#;
    assert_eq!(output(source), "last2 1 over end");
}

#[test]
fn an_agent_notices_that_it_sleeps_and_wakes() {
    let sleeper = "+jag_sleeping <- .print(z); .print(zz). +jag_awaking <- .print(up). +jag_shutting_down(T) <- .print(T).";
    let run = run_agents(&[("a", sleeper), ("b", "!a. +!a <- .wait(10); .stopMAS(20, 3).")]);
    assert_eq!(run.of("a"), ["z", "zz", "20", "up", "z", "zz"]);
    assert_eq!(run.outcome.ending, folkmoot_runtime::Ending::Stopped(3));
}

#[test]
fn a_quiet_system_says_who_waits_for_what() {
    let run = run_agents(&[
        ("a", "!x. !y. +!x <- .wait({+bell}).\n+!y <- .send(b, askOne, q, _)."),
        ("b", "+?q <- .wait(known)."),
    ]);
    let waits: Vec<_> = run
        .outcome
        .waiting
        .iter()
        .map(|(agent, wait)| (format!("{agent}: {}", wait.what), wait.on_ask))
        .collect();
    assert!(waits[0].0.starts_with("a: the event +bell (a.asl:1") && !waits[0].1, "{waits:?}");
    assert!(waits[1].0.starts_with("a: an answer from b (a.asl:2") && waits[1].1, "{waits:?}");
    assert!(waits[2].0.starts_with("b: known to hold"), "{waits:?}");
}
