//! Values, precedence, undefined and faults.

use folkmoot_model::{InitialStates, Interpreter};

use crate::{evaluate, solo, swarm};

#[track_caller]
fn assert_values(cases: &[(&str, &str)]) {
    cases.iter().for_each(|(expression, value)| assert_eq!(evaluate(expression), *value, "{expression}"));
}

#[test]
fn each_division_rounds_its_own_way() {
    assert_values(&[
        ("-7 / two", "-3"),
        ("-1 % 5", "4"),
        ("7 % -two", "-1"),
        ("3 : two", "2"),
        ("-3 : two", "-2"),
    ]);
    assert_values(&[("7 : 3", "2"), ("8 : 3", "3"), ("3 : -two", "-2"), ("-5 : -two", "3"), ("1 : 3", "0")]);
}

#[test]
fn operators_bind_as_the_manual_says() {
    assert_values(&[("1 + two * 3", "7"), ("9 - 3 - two", "4"), ("1 or 0 and 0", "1"), ("!0 and 0", "0")]);
    assert_values(&[
        ("3 * if 0 then 1 else two + 3", "15"),
        ("if 1 then 7 else 0 = 7", "1"),
        ("-two * -two", "4"),
    ]);
    assert_values(&[("(two > 1) + (two > 0)", "2"), ("min(two, abs(-9)) + max(0, 1)", "3")]);
}

#[test]
fn undefined_spreads_through_arithmetic_and_fails_a_condition() {
    assert_values(&[
        ("u", "undef"),
        ("u * 0", "undef"),
        ("u = 1", "undef"),
        ("1 / u", "undef"),
        ("u / 0", "undef"),
    ]);
    assert_values(&[("true or u", "1"), ("u or true", "undef"), ("if true or u = 1 then 1 else 2", "2")]);
    assert_values(&[("if two = 2 then 1 else u", "1"), ("if a[u] = 5 then 1 else 2", "2")]);
}

#[test]
fn an_indexed_read_mentions_only_its_element() {
    let case = solo("a[2]: undef; i: 0..3; r: 0", "a[0] <- 1; (i = 2 or a[i] = 1 -> r <- 1)");
    assert_eq!(case.outcomes(&["A 0.i", "A 0.r"]), ["0 1", "1 0", "2 1"]);
}

#[test]
fn what_is_not_needed_is_no_fault() {
    assert_values(&[("two < 2 and a[two + 5] = 0", "0"), ("two = 2 or 1 / (two - 2)", "1")]);
    assert_values(&[("if two = 2 then 1 else a[9]", "1"), ("if two = 2 then 1 else [0..0]", "1")]);
}

#[test]
fn a_range_is_chosen_anew_at_each_evaluation() {
    assert_values(&[
        ("[1..two + 2]", "1 or 2 or 3"),
        ("[0..2] + [0..2]", "0 or 1 or 2"),
        ("[two..two]", "99"),
    ]);
    assert_values(&[("[0..[1..3]]", "0 or 1"), ("[0..u]", "99")]);
}

#[test]
fn faults_name_their_cause() {
    for (behavior, message) in [
        ("x <- a[x + 2]", "an index of `a` must be from 0 to 1, but is 2"),
        ("a[x - 1] <- 0", "an index of `a` must be from 0 to 1, but is -1"),
        ("x <- a[u]", "an index of `a` must be from 0 to 1, but is undefined"),
        ("x <- x of (x + 1)", "an agent's id must be from 0 to 0, but is 1"),
        ("1 % x = 0 -> Skip", "this divisor is zero"),
        ("{ unused := 1 : x; x <- 1 }", "this divisor is zero"),
        ("x <- [0..1 / x]", "this divisor is zero"),
        ("{ p[] := pick 0; x <- p[0] }", "`p` is empty, so it has no element 0"),
    ] {
        assert_eq!(solo("x: 0; u: undef; a[2]: 0", behavior).fault().diagnostic.message, message);
    }
    assert_eq!(solo("x: 0..2; y: 1 / x", "Skip").fault().diagnostic.code, "zero-divisor");
    assert_eq!(
        solo("x: 0..2", "Skip").and("assume { P = 1 / x of 0 = 1 }").fault().diagnostic.code,
        "zero-divisor"
    );
}

#[test]
fn another_types_attribute_is_a_fault_only_where_it_is_read() {
    let with = |behavior: &str| {
        swarm("system { spawn = A: 1, B: 1 } agent B { Behavior = Nil }")
            .and(&format!("agent A {{ interface = x: 0 Behavior = {behavior} }}"))
    };
    assert_eq!(with("x <- (x of x) + 1").outcomes(&["A 0.x"]), ["1"]);
    assert_eq!(with("x <- 1; x <- x of x").fault().diagnostic.message, "there is no `x` in B 1");
}

#[test]
fn a_store_wraps_to_16_bits_with_a_warning() {
    assert_values(&[("32767 + two", "-32767"), ("30000 * 30000 / 30000", "30000")]);
    let model = solo("x: 32767", "x <- x + 1").model(&[]);
    let (interpreter, start) = (Interpreter::new(&model), InitialStates::new(&model).next().unwrap());
    assert_eq!(interpreter.warnings(&start, &interpreter.moves(&start)[0])[0].code, "wrap");
}

#[test]
fn a_long_sum_needs_no_deep_recursion() {
    assert_eq!(evaluate(&vec!["two"; 10_000].join(" + ")), "20000");
}
