//! Faulty sources are refused with their places, and runaway programs fail one goal.

use folkmoot_agentspeak::Project;

use crate::{output, refusal, run_agents};

fn errors(source: &str) -> String {
    refusal(Project::new().agent("a", source))
}

#[test]
fn several_syntax_errors_are_located_at_once() {
    let report =
        errors("ok.\nb(1,).\n+!g <- .print(\"x\") .print(y).\nX.\n+!h <- if (a) {b} else if (c) {d}.\n");
    for part in ["a.asl:2:5", "a.asl:3:20", "expected `;` or `.`", "a.asl:4:1", "a.asl:5:24", "write `elif`"]
    {
        assert!(report.contains(part), "{part} in {report}");
    }
}

#[test]
fn each_fault_of_a_source_is_named() {
    let cases = [
        ("b(\"open).", "a string is never closed"),
        ("/* open", "a comment is never closed"),
        ("b(“x”).", "type `\"`"),
        ("+!g : .wait(1) <- a.", "`.wait` cannot be used in a context"),
        ("@l +!g. @l +!h.", "already has the label `l`"),
        ("{ includ(\"x.asl\") }", "did you mean `include`?"),
        ("{ include(\"x.asl\") }", "cannot find `x.asl`"),
        ("{ include(\"a.asl\") }", "includes itself"),
        ("{ begin namespace(n) } b.", "has no `{ end }`"),
        ("+!g <- maps.route(a, b).", "`maps.route` is a Java class"),
        ("{ register_function(\"my.Sum\") }", "Project::function"),
        (&format!("b({}).", "[".repeat(5000)), "nests more than"),
        (&format!("b :- a{}.", " & a".repeat(5000)), "chains more than"),
    ];
    for (source, expected) in cases {
        assert!(errors(source).contains(expected), "{}", errors(source));
    }
}

#[test]
fn a_misspelt_standard_action_is_a_warning_with_a_hint() {
    let system = folkmoot_runtime::System::default();
    let started = Project::new().agent("a", "+!g <- .prnt(1); .length(a, b, c).").start(&system).unwrap();
    let warnings = started.warnings(false);
    assert!(
        warnings.contains("did you mean `.print`?") && warnings.contains("takes 2 arguments, not 3"),
        "{warnings}"
    );
}

#[test]
fn runaway_recursion_and_cyclic_terms_fail_their_goal() {
    let runaways = [
        "?endless(0)",
        "!deeper",
        "X = f(X)",
        "X = f(Y); Y = X; .print(X)",
        "X = [a|Y]; Y = X; Z = [a|Z1]; Z1 = Z; X = Z; .print(X)",
        "!wrap(x)",
        "?nested(1)",
        "?boxed(x)",
    ];
    let definitions = "endless(N) :- endless(N + 1) & true. nested(N) :- .count(nested(N + 1), _).
        boxed(T) :- .findall(T, true, L) & boxed(L).
        +!deeper <- !deeper; .print(never). +!wrap(T) <- !wrap(f(T)).";
    // The limits are set for the stack of the main thread and of the workers; a test's is smaller.
    let test = std::thread::Builder::new().stack_size(8 << 20).spawn(move || {
        for steps in runaways {
            let source = format!("{definitions} !a. +!a <- !try; .print(alive). +!try <- {steps}. -!try[error(E)] <- .print(E).");
            assert_eq!(output(&source), "limit_exceeded alive", "{steps}");
        }
    });
    test.unwrap().join().unwrap();
}

#[test]
fn a_faulty_goal_in_a_context_is_false_and_is_reported() {
    let run = run_agents(&[("a", "!g. +!g : .nth(5, [1], _) <- .print(no). +!g <- .print(yes).")]);
    assert_eq!(run.of("a"), ["yes"]);
    assert!(run.warnings[0].contains("out of bounds"));
}

#[test]
fn a_faulty_source_fails_only_the_step_that_loads_it() {
    let main = "!a. +!a <- .create_agent(b, \"bad.asl\"). -!a[error_msg(M)] <- .substring(\"bad.asl:1:3\", M); .print(told).";
    assert_eq!(crate::run(Project::new().agent("a", main).source("bad.asl", "b(.")).lines, ["[a] told"]);
}

#[test]
fn the_timeout_ends_a_search_that_holds_the_only_thread() {
    use folkmoot_runtime::{Config, Ending};
    let config = Config { timeout: Some(std::time::Duration::from_millis(50)), ..crate::virtual_time() };
    let project = Project::new().agent("a", "!main. +!main : .range(X, 1, 1e15) & X < 0.");
    let run = crate::run_with(config, project, |_| {});
    assert_eq!(run.outcome.ending, Ending::TimedOut);
}

#[test]
fn a_term_or_a_string_that_doubles_for_ever_fails_its_goal() {
    for (source, limit) in [
        ("!g(a). +!g(X) <- !g(f(X, X)).", "nests more than 2000 levels"),
        ("!g(\"aa\"). +!g(X) <- .concat(X, X, Y); !g(Y).", "a string is longer than 64 MiB"),
    ] {
        let warning = &run_agents(&[("a", source)]).warnings[0];
        assert!(warning.contains(limit) && warning.len() < 10_000, "{warning}");
    }
}
