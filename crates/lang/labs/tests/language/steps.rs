//! Control, scheduling and stigmergy messages.

use crate::{Case, solo, swarm};

/// Agents of one type that share the tuple `v`.
fn sharing(count: usize, link: &str, behavior: &str) -> Case {
    swarm(&format!(
        "system {{ spawn = A: {count} }} stigmergy S {{ link = {link} v: id }}
         agent A {{ interface = x: 9 stigmergies = S Behavior = {behavior} }}"
    ))
}

#[test]
fn ids_follow_the_order_of_type_names() {
    let case = swarm("system { spawn = Yes: 2, No: 3 Behavior = Nil } agent Yes {} agent No {}");
    assert!(case.holds("always (forall No n, n <= 2) and (forall Yes y, id of y >= 3)"));
}

#[test]
fn a_guard_swallows_what_follows_it() {
    assert_eq!(solo("x: 0", "x = 1 -> x <- 2 ++ x <- 3").outcomes(&["A 0.x"]), ["0"]);
    assert_eq!(solo("x: 0", "(x = 1 -> x <- 2) ++ x <- 3").outcomes(&["A 0.x"]), ["3"]);
}

#[test]
fn a_block_is_one_step_whose_statements_see_each_other() {
    let case = solo("x: 1; a[3]: 0", "{ d := x + 1; d := d * 1; a[d] <- 7; x <- a[2] + d }");
    assert_eq!((case.outcomes(&["A 0.x"]), case.size()), (vec!["9".into()], [1, 2, 1]));
    assert_eq!(
        solo("i: 0; a[2]: 0", "i, a[i], a[0] <- 1, 5, 6").outcomes(&["A 0.a[0]", "A 0.a[1]"]),
        ["6 0"]
    );
}

#[test]
fn an_agents_definition_shadows_the_systems() {
    let case =
        swarm("system { spawn = A: 1 Behavior = Go Go = x <- 1 } agent A { interface = x: 0 Go = x <- 2 }");
    assert_eq!(case.outcomes(&["A 0.x"]), ["2"]);
}

#[test]
fn pick_lists_distinct_others_in_every_order() {
    let picked = |pick: &str| {
        swarm("system { spawn = A: 3, B: 1 } agent B { interface = x: 0 Behavior = Nil }")
            .and(&format!("agent A {{ interface = x: 0 Behavior = id = 0 -> {{ p[] := {pick}; x <- 10 * p[0] + p[1] }} }}"))
            .outcomes(&["A 0.x"])
    };
    assert_eq!(picked("pick 2 A"), ["12", "21"]);
    assert_eq!(picked("pick 2 where id of 2 != (id of 1) + 2"), ["13", "31"]);
    assert_eq!(picked("pick 3 A"), ["0"]);
}

#[test]
fn round_robin_never_skips() {
    let case = swarm("system { spawn = A: 2 } agent A { interface = x: 0 Behavior = id = 1 -> x <- 1 }");
    assert!(case.reaches("x of 1 = 1"));
    assert_eq!(case.fair().size(), [1, 1, 0]);
}

#[test]
fn the_higher_id_starts_with_the_newer_copy() {
    assert_eq!(sharing(3, "true", "id = 0 -> x <- v").outcomes(&["A 0.x", "A 0.v", "A 1.v"]), ["0 2 2"]);
}

#[test]
fn links_are_directed() {
    let case = sharing(3, "id of 2 = id of 1 + 1", "id = 1 -> v <~ 7");
    assert_eq!(case.outcomes(&["A 0.v", "A 1.v", "A 2.v"]), ["0 7 7"]);
}

#[test]
fn a_variable_that_is_assigned_is_not_confirmed() {
    // The write and its propagation, which has no receiver.
    assert_eq!(sharing(1, "true", "v >= 0 -> v <~ v - 1").size(), [1, 3, 2]);
}

#[test]
fn agents_outside_a_stigmergy_do_not_relay() {
    let case = swarm(
        "system { spawn = A: 1, B: 1, C: 1 } stigmergy S { link = abs(id of 1 - id of 2) = 1 v: 0 }
         agent A { stigmergies = S Behavior = v <~ 1 } agent B { Behavior = Nil }
         agent C { stigmergies = S Behavior = Nil }",
    );
    assert!(case.holds("always v of 2 = 0"));
}

#[test]
fn sync_sends_with_the_action_and_leaves_replies_for_later() {
    let sync = |case: Case| case.with(|case| case.options.sync = true);
    let writer = sharing(2, "true", "id = 0 -> v <~ 7");
    assert!(!writer.holds("after 1 v of 1 = 7"));
    assert!(sync(writer).holds("after 1 v of 1 = 7"));
    let reader = sync(sharing(2, "true", "id = 0 -> x <- v"));
    assert!(reader.holds("after 1 v of 0 = 0") && reader.holds("after 2 v of 0 = 1"));
}
