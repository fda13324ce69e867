//! Modalities, scopes, assumptions and ATL.

use crate::{Case, solo, swarm};

/// One run in which `x` takes these values, and then does `ending`.
fn run(values: &[i32], ending: &str) -> Case {
    let steps: String = values[1..].iter().map(|value| format!("x <-- {value}; ")).collect();
    swarm(&format!(
        "system {{ environment = x: {} spawn = A: 1 }} agent A {{ Idle = Skip; Idle Behavior = {steps}{ending} }}",
        values[0]
    ))
}

fn excusing(case: Case) -> Case {
    case.with(|case| case.excuse_dead_ends = true)
}

#[test]
fn a_bound_counts_steps_from_the_initial_state() {
    let verdicts = |property| [1, 2, 3].map(|steps| run(&[0, 0, 1, 0], "Idle").steps(steps).holds(property));
    assert_eq!(verdicts("always x = 0"), [true, false, false]);
    assert_eq!(verdicts("eventually x = 1"), [false, true, true]);
    assert_eq!(verdicts("finally x = 1"), [false, true, false]);
    let case = run(&[0, 0, 1, 0], "Idle");
    assert!(case.holds("finally x = 1") && case.holds("after 2 x = 1") && !case.holds("after 3 x = 1"));
    assert!(case.holds("after 0 x = 0") && case.steps(9).holds("after 2 x = 1"));
}

#[test]
fn a_run_that_gets_stuck_is_a_violation_unless_excused() {
    for case in [run(&[0, 1], "Nil"), run(&[0, 1], "Nil").steps(4)] {
        assert!(
            case.holds("finally x = 1") && !case.holds("finally x = 2") && !case.holds("eventually x = 2")
        );
        assert!(excusing(case).holds("finally x = 2"));
    }
    assert!(!excusing(run(&[0, 1], "Nil").steps(1)).holds("finally x = 2"));
    assert!(!excusing(run(&[0, 1], "Nil")).holds("fairly x = 2"));
}

#[test]
fn fairly_asks_only_that_the_goal_stays_within_reach() {
    let case = solo("x: 0", "(Skip; Behavior) ++ (x <- 1; x <- 2)");
    assert!(!case.holds("eventually x of 0 = 1") && case.holds("fairly x of 0 = 1"));
    assert!(!case.holds("fairly_inf x of 0 = 1") && case.holds("fairly_inf x of 0 = 2"));
}

#[test]
fn bounds_that_do_not_fit_are_refused() {
    for property in ["fairly x = 1", "after 3 x = 1"] {
        assert_eq!(
            run(&[0], "Idle").steps(2).and(&format!("check {{ P = {property} }}")).complaints(),
            [format!("bound: {property}")]
        );
    }
}

#[test]
fn a_scope_covers_its_opening_state_but_not_its_closing_one() {
    let holds =
        |pattern| run(&[0, 1, 2, 3], "Idle").holds(&format!("between (x = 1) and (x = 3), {pattern}"));
    assert!(holds("thereIs x = 1") && !holds("thereIs x = 3") && !holds("thereIs x = 0"));
    assert!(holds("always x != 3") && !holds("always x != 1"));
    assert!(holds("x = 1 precedes x = 2") && holds("x = 2 precedes x = 2") && !holds("x = 0 precedes x = 2"));
    assert!(run(&[0, 1, 2], "Idle").holds("from (x = 1) until (x = 1), always false"));
}

#[test]
fn an_unclosed_scope_owes_its_state_for_ever() {
    let property = "from (x = 1) until (x = 9), thereIs x = 5";
    assert!(!run(&[0, 1, 2], "Idle").holds(property) && run(&[0, 1, 5], "Idle").holds(property));
    assert!(!run(&[0, 1], "Nil").holds(property) && excusing(run(&[0, 1], "Nil")).holds(property));
    assert!(run(&[0, 1], "Idle").steps(5).holds(property) && !run(&[0, 1], "Nil").steps(5).holds(property));
}

#[test]
fn a_run_cut_by_an_assumption_is_no_counterexample() {
    let assuming = |behavior| solo("x: 0", behavior).and("assume { Low = always x of 0 < 2 }");
    for cut in ["x <- x + 1; Behavior", "x <- [2..4]", "{ d := [0..3]; x <- [2..d + 1] }"] {
        for property in
            ["always x of 0 < 2", "eventually x of 0 = 9", "after 5 x of 0 = 9", "fairly x of 0 = 9"]
        {
            assert!(assuming(cut).holds(property), "{cut}: {property}");
        }
    }
    for stuck in ["x <- 1", "x <- [0..x]", "{ d := [0..2]; x <- [2..d + 1] }", "x <- 2 ++ (Skip; Behavior)"] {
        for property in ["eventually x of 0 = 9", "fairly x of 0 = 9"] {
            assert!(!assuming(stuck).holds(property), "{stuck}: {property}");
        }
    }
}

#[test]
fn agents_own_their_choices_and_the_scheduler_their_order() {
    let case = swarm(
        "system { environment = last: -1 spawn = A: 2, B: 1 }
         agent A { interface = x: 0 Behavior = { x <- [1..3]; last <-- id } }
         agent B { interface = x: 0 Behavior = x <- 1 ++ x <- 2 }",
    );
    assert!(case.holds("<<A>> F forall A a, x of a = 2") && !case.holds("<<A[0]>> F forall A a, x of a = 2"));
    assert!(
        case.holds("<<A[1], B[0]>> F x of 1 = 2 && x of 2 = 1") && !case.holds("<<scheduler>> F x of 2 = 1")
    );
    let ends_with_first = "F (forall A a, x of a > 0) and last = 0";
    assert!(
        case.holds(&format!("<<scheduler>> {ends_with_first}"))
            && !case.holds(&format!("<<A, B>> {ends_with_first}"))
    );
}

#[test]
fn atl_connectives_join_predicates_that_each_hold_or_not() {
    let case = solo("u: undef; x: 1", "Nil");
    assert!(
        case.holds("A G (u of 0 = 1 || (x of 0) + 1 = 2)") && !case.holds("A G (u of 0 = 1 or x of 0 = 1)")
    );
    assert!(case.holds("A G (u of 0 = 1 -> false)") && !case.holds("A G !(u of 0 = 1)"));
}

#[test]
fn a_property_given_apart_may_have_a_name() {
    let model = solo("x: 0", "Nil").model(&["Safe = always true"]);
    assert_eq!([&model.properties[0].name, &model.properties[0].text], ["Safe", "always true"]);
}

#[test]
fn a_property_is_echoed_fully_bracketed() {
    let model = solo("x: 0", "Nil").model(&["always forall A a, !x of a = 1 + 2 * 3 and -min(a, 1) < 0"]);
    assert_eq!(
        model.properties[0].text,
        "always (forall A a, ((!(x of a = (1 + (2 * 3)))) and (-min(a, 1) < 0)))"
    );
}
