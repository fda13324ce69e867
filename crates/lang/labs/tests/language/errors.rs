//! Bad input gets a located message, and never a crash.

use crate::{solo, swarm};

#[test]
fn mistakes_in_a_behaviour_are_located() {
    for (behavior, complaint) in [
        ("y <- 1", "unknown-name: y"),
        ("{ x <- d; d := 1 }", "unknown-name: d"),
        ("{ d := 1 }; x <- d", "unknown-name: d"),
        ("Go", "unknown-name: Go"),
        ("Go(1) Go = Skip", "arity: Go"),
        ("x > 0 -> Behavior", "unguarded-recursion: Behavior"),
        ("Skip || (Skip; Behavior)", "recursion: Behavior"),
        ("x <- a", "shape: a"),
        ("x[0] <- 1", "shape: x[0]"),
        ("[0..2] = 1 -> Skip", "misplaced: [0..2]"),
        ("Go([0..2]) Go(e) = e = 1 -> Skip", "misplaced: [0..2]"),
        ("{ p[] := pick x }", "not-constant: x"),
        ("{ p[] := pick 1 where x > 0 }", "no-owner: x"),
        ("x <- _n", "missing-extern: _n"),
        ("x <- 99999999999", "limit: 99999999999"),
        ("x<-1 -> Skip", "syntax: x<-1"),
        ("x == 1 -> Skip", "syntax: ="),
        ("x > 0 && x < 2 -> Skip", "syntax: &&"),
        ("0 < x < 2 -> Skip", "syntax: <"),
        ("x of 0 <- 1", "syntax: x of 0"),
        ("d := 1", "syntax: d := 1"),
        ("x <- 1;", "syntax: }"),
        ("Skip Behavior = Nil", "duplicate: Behavior"),
    ] {
        let case = solo("x: 0; a[2]: 0", behavior);
        assert_eq!(case.complaints()[0], complaint, "{behavior}");
        assert!(case.load(&[]).0.is_none(), "{behavior}");
    }
}

#[test]
fn mistakes_in_declarations_are_located() {
    for (interface, complaint) in [
        ("x: 0; x: 1", "duplicate: x"),
        ("a[0]: 0", "range: 0"),
        ("a[1 / 0]: 0", "zero-divisor: 0"),
        ("x: 3..3", "empty-range: 3..3"),
        ("x: 40000", "range: 40000"),
        ("x: 1; y: 0..x", "not-constant: x"),
        ("x: 1; y: x of 0", "misplaced: x of 0"),
        ("count: 0", "syntax: count"),
        ("a[2000, 2000]: 0", "limit: system"),
    ] {
        assert_eq!(solo(interface, "Nil").complaints(), [complaint], "{interface}");
    }
    let spawning =
        |spawn| swarm(&format!("system {{ spawn = {spawn} }} agent A {{ Behavior = Nil }}")).complaints();
    assert_eq!(
        [spawning("A: -1"), spawning("B: 1"), spawning("A: 40000")],
        [["range: -1"], ["unknown-name: B"], ["limit: 40000"]]
    );
    assert_eq!(solo("x: 0", "Nil").value("n", 1).complaints(), ["unknown-name: system"]);
    assert_eq!(
        solo("x: 0", "Nil").and("check { P = always x = 0 Q = always x of 1 = 0 }").complaints(),
        ["no-owner: x", "bad-agent: 1"]
    );
}

#[test]
fn doubtful_input_loads_with_a_warning() {
    let with = |behavior: &str| {
        swarm("system { spawn = A: 1 } stigmergy S { link = true v: 0 }")
            .and(&format!("agent A {{ interface = x: 0 Behavior = {behavior} }}"))
    };
    for (behavior, warning) in [
        ("x <~ 1", "arrow: x"),
        ("x <- v + 1", "unlisted-stigmergy: v"),
        ("x <- 1 or 0 and 0", "precedence: 0 and 0"),
        ("x <- x of id + 1", "precedence: x of id"),
    ] {
        assert_eq!(
            (with(behavior).complaints(), with(behavior).outcomes(&["A 0.x"])),
            (vec![warning.into()], vec!["1".into()])
        );
    }
    assert!(with("x <- 1 or (0 and 0); x <- 0 and 0 or 1; x <- (x of id) + 1").complaints().is_empty());
}

#[test]
fn parsing_goes_on_at_the_next_definition() {
    assert_eq!(
        solo("x: 0", "x <- * P = (Skip Q = x <- 1 +").complaints(),
        ["syntax: *", "syntax: Q", "syntax: }"]
    );
}

#[test]
fn what_would_explode_is_refused() {
    let nested = format!("{}Skip{}", "(".repeat(100_000), ")".repeat(100_000));
    let parallel = (0..40).map(|n| format!("x <- {n}")).collect::<Vec<_>>().join(" || ");
    let doubling: String = (0..40).map(|n| format!(" P{n}(e) = P{}(e + e)", n + 1)).collect();
    let chained: String = (0..5_000).map(|n| format!(" P{n} = P{}", n + 1)).collect();
    let deep = format!("x <- {}1", "-".repeat(500).replace("--", "- - "));
    for behavior in [
        nested,
        deep,
        parallel,
        format!("P0(x){doubling} P40(e) = x <- e"),
        format!("P0{chained} P5000 = Skip"),
    ] {
        assert!(solo("x: 0", &behavior).complaints()[0].starts_with("limit"));
    }
    let crowd =
        swarm("system { spawn = A: 1000 } agent A { Behavior = (forall A a, forall A b, a != b) -> Skip }");
    assert_eq!(crowd.complaints(), ["limit: system"]);
}

#[test]
fn no_damaged_file_crashes_the_loader() {
    let text = include_str!("../../../../../examples/swarms/shoal.labs");
    let words: Vec<_> = text.split_inclusive(|letter: char| !letter.is_alphanumeric()).collect();
    for (index, word) in words.iter().enumerate().filter(|(_, word)| !word.trim().is_empty()) {
        for replacement in ["", &word.repeat(2), words[index * 7 % words.len()]] {
            let damaged = [&words[..index], &[replacement], &words[index + 1..]].concat().concat();
            let (swarm, diagnostics, _) =
                swarm(&damaged).value("fish", 2).value("size", 3).value("sight", 1).load(&[]);
            assert_eq!(swarm.is_none(), diagnostics.has_errors());
        }
    }
}
