//! What SLiVER 5.1 gets wrong, numbered as in the manual.

use crate::{Case, evaluate, solo, swarm};

#[test]
fn d1_quantifiers_nest_as_written() {
    let case = swarm("system { spawn = A: 2 } agent A { Behavior = Nil }");
    assert!(case.holds("always forall A b, exists A a, a = b"));
    assert!(!case.holds("always exists A b, forall A a, a = b"));
}

#[test]
fn d2_negation_is_never_dropped() {
    assert_eq!([evaluate("!two = 1"), evaluate("!two"), evaluate("!two - 2")], ["1", "0", "1"]);
}

#[test]
fn d3_no_guard_is_dropped() {
    assert_eq!(solo("x: 0", "x <- x + 1; (x < 3 -> Behavior)").outcomes(&["A 0.x"]), ["3"]);
    for behavior in ["false -> true => x <- 1", "false -> false => Skip; x <- 1", "true => false -> x <- 1"] {
        assert_eq!(solo("x: 0", behavior).size(), [1, 1, 0], "{behavior}");
    }
}

#[test]
fn d4_nil_stops_and_no_continuation_is_lost() {
    assert_eq!(solo("x: 0", "Nil; x <- 1").size(), [1, 1, 0]);
    assert_eq!(solo("x: 0", "Up; x <- 9 Up = x < 2 => x <- x + 1; Up").outcomes(&["A 0.x"]), ["9"]);
    assert_eq!(solo("x: 0", "Skip; Behavior; x <- 1").complaints(), ["recursion: Behavior"]);
}

#[test]
fn d5_modulo_and_rounding_are_the_same_everywhere() {
    assert_eq!([evaluate("-5 % 5"), evaluate("-4 % two")], ["0", "0"]);
    let case = swarm("system { environment = a[-1 % 3]: 0..2 spawn = A: 7 : 3 } agent A { Behavior = Nil }");
    assert!(case.size()[0] == 4 && case.holds("always (count A n, true) = 2"));
}

#[test]
fn d6_each_index_is_a_whole_expression() {
    let case = solo("e[3, 4]: 0; a: 0; b: 1", "e[a + 1, b] <- 7");
    assert_eq!(case.outcomes(&["A 0.e[1,1]", "A 0.e[0,2]"]), ["7 0"]);
    assert_eq!(solo("e[3, 4]: 0", "e[0, 4] <- 7").fault().diagnostic.code, "bad-index");
}

#[test]
fn d7_array_elements_vary_and_tuples_do_not_overlap() {
    assert_eq!(solo("a[3]: [0, 1]", "Nil").size()[0], 8);
    let case = swarm(
        "system { spawn = A: 2 } stigmergy S { link = true v[2]: 0; next: id }
         agent A { stigmergies = S Behavior = id = 0 -> v[1] <~ 5 }",
    );
    assert_eq!(case.outcomes(&["A 1.v[1]", "A 0.next", "A 1.next"]), ["5 0 1"]);
}

#[test]
fn d8_parallel_and_precedes_work() {
    let case = solo("x: 1", "(x <- x + 1 || x <- x * 3); x <- x + 10");
    assert_eq!(case.outcomes(&["A 0.x"]), ["14", "16"]);
    assert!(case.holds("from (true) until (false), x of 0 = 2 precedes x of 0 = 6"));
    assert!(!case.holds("from (true) until (false), x of 0 = 2 precedes x of 0 = 4"));
}

/// The first of two agents does something, while the second holds a newer `v`.
fn first_does(behavior: &str) -> Case {
    swarm("system { spawn = A: 2 } stigmergy S { link = true v: id }").and(&format!(
        "agent A {{ interface = x: 0; a[2]: 0 stigmergies = S Behavior = id = 0 -> {behavior} }}"
    ))
}

#[test]
fn d9_every_branch_waits_for_messages_and_every_read_is_confirmed() {
    let waiting = first_does("v <~ 7; (false => Skip); x <- 1");
    assert!(waiting.holds("after 2 v of 1 = 7"));
    for behavior in ["v = 5 => Skip", "x <- if v = 5 then 1 else 2", "a[v] <- 1"] {
        assert_eq!(first_does(behavior).outcomes(&["A 0.v"]), ["1"], "{behavior}");
    }
}

#[test]
fn d10_each_scope_and_each_property_is_judged_afresh() {
    let twice = solo("x: 0", "x <- 1; x <- 2; x <- 0; x <- 1; x <- 0; x <- 3");
    assert!(!twice.holds("between (x of 0 = 1) and (x of 0 = 0), thereIs x of 0 = 2"));
    assert!(twice.holds("between (x of 0 = 3) and (x of 0 = 0), always false"));
    assert!(!twice.holds("from (x of 0 = 3) until (x of 0 = 0), always false"));
    let model = twice.model(&["eventually x of 0 = 2", "eventually x of 0 = 7"]);
    let graph = crate::explore(&model);
    assert!(model.properties.iter().map(|property| graph.holds(property).unwrap()).eq([true, false]));
}

#[test]
fn d11_trailing_text_is_read_and_an_empty_type_is_fine() {
    assert_eq!(solo("x: 0", "Nil").and("check { } stray").complaints(), ["syntax: stray"]);
    let case = swarm("system { spawn = A: 1, B: 0 Behavior = Nil } agent A { } agent B { interface = y: 0 }");
    assert!(case.holds("always (forall B b, y of b = 1) and !(exists B b, true) and (count B b, true) = 0"));
    assert_eq!(case.complaints(), ["no-agents: 0"]);
}
