//! The proposals of the LAbS tracker, S1 to S20 in the manual. S8 and S15 are tested on the command line.

use folkmoot_labs::Clock;
use folkmoot_model::Gravity;

use crate::{Case, evaluate, solo, swarm};

#[test]
fn s1_processes_take_parameters_by_name() {
    let with = |shared: &str, foo: &str, bar: &str| {
        swarm(&format!(
            "system {{ spawn = Foo: 1, Bar: 1 {shared} }} stigmergy S {{ link = true s: 0 }}
             agent Foo {{ interface = x: 0 Behavior = {foo}; Behavior }}
             agent Bar {{ interface = y: 0 stigmergies = S Behavior = {bar}; Behavior }}"
        ))
    };
    let incr = "Incr(a) = a <- (a + 1) % 3";
    assert_eq!(
        with(incr, "Incr(x)", "Incr(y)").graph(),
        with("", "x <- (x + 1) % 3", "y <- (y + 1) % 3").graph()
    );
    assert_eq!(with(incr, "Incr(x)", "Incr(s)").complaints(), ["argument: s"]);
    assert_eq!(with(incr, "Incr(x + 1)", "Incr(y)").complaints(), ["argument: x + 1"]);

    let by_name =
        solo("x: 1; a[2]: 0", "Twice(a[1], x * 2); Fill(a) Twice(t, e) = x <- e; t <- e Fill(v) = v[0] <- 3");
    assert_eq!(by_name.outcomes(&["A 0.x", "A 0.a[0]", "A 0.a[1]"]), ["2 3 4"]);
    assert_eq!(solo("x: 0; y: 0", "Swap(x, y) Swap(a, b) = a <- 1; Swap(b, a)").size(), [1, 4, 4]);
    assert_eq!(solo("x: 0", "Up(0) Up(n) = x <- n; Up(n + 1)").complaints(), ["recursion: n + 1"]);
}

#[test]
fn s2_a_multiple_assignment_is_atomic() {
    let case = swarm(
        "system { spawn = A: 2 } stigmergy S { link = true a, b: 1, 2 } agent A { stigmergies = S Behavior = a, b <~ b, a }",
    );
    assert!(case.holds("after 1 exists A n, a of n = 2 and b of n = 1"));
    assert!(case.holds("always forall A n, a of n + b of n = 3"));
    assert_eq!(solo("x: 0; y: 0", "x, y <- 1").complaints(), ["arity: x, y <- 1"]);
}

#[test]
fn s3_an_array_has_one_time_stamp() {
    let case = swarm(
        "system { environment = phase: 0 spawn = A: 2 } stigmergy S { link = phase = 2 v[3]: 0; w: id }
         agent A { stigmergies = S Behavior = phase = id -> { v[2 * id] <~ 1; phase <-- phase + 1 } }",
    );
    assert_eq!(
        case.outcomes(&["A 0.v[0]", "A 0.v[1]", "A 0.v[2]", "A 1.v[0]", "A 1.v[2]", "A 0.w"]),
        ["0 0 1 0 1 0"]
    );
}

#[test]
fn s4_array_sizes_are_expressions() {
    for declaration in ["x[_size * 2]: 0", "x: [_size * 2]"] {
        let writing = |index| {
            swarm(&format!("system {{ extern = _size environment = {declaration}; bar: [7] spawn = A: 1 }}"))
                .and(&format!("agent A {{ Set(v) = v[{index}] <-- bar Behavior = Set(x) }}"))
                .value("size", 2)
        };
        assert_eq!(writing(3).outcomes(&["x[0]", "x[3]", "bar"]), ["0 7 7"]);
        assert_eq!(writing(4).fault().diagnostic.code, "bad-index");
    }
    let case = swarm(
        "system { spawn = A: 1, B: 1 Behavior = Nil } agent A { interface = x: [2] } agent B { interface = x: [2] }
         check { P = always forall A a, x[1] of a = 0 }",
    );
    assert_eq!(case.outcomes(&["A 0.x[1]", "B 1.x"]), ["0 2"]);
}

#[test]
fn s5_an_optional_process_is_skipped() {
    let outcome = |behavior| solo("b: undef; x: 0; y: 0", behavior).outcomes(&["A 0.x", "A 0.y"]);
    assert_eq!(outcome("(b > 0 ?> y <- 1); x <- 1"), ["1 0"]);
    assert_eq!(outcome("(x = 0 => y <- 1); x <- 1"), ["1 1"]);
    assert_eq!(outcome("((b > 0 -> Skip) ++ (!(b > 0) -> Skip)); x <- 1"), ["0 0"]);
}

#[test]
fn s6_equal_transitions_are_merged() {
    let case = solo("x: 0", "x <- 1; (x <- 2 ++ (x <- 3; x <- 2))");
    assert_eq!(case.model(&[]).commands().count(), 3);
    assert_eq!(case.size(), [1, 4, 4]);
    assert_eq!(solo("x: 0", "Skip; Skip; Skip; Behavior").size(), [1, 1, 1]);
}

#[test]
fn s7_assumptions_filter_states() {
    let robots = |size: i32, when: &str| {
        swarm(&format!(
            "system {{ spawn = R: 2 }} agent R {{ interface = x: 0..{size}, y: 0..{size} Behavior = x <- (x + 1) % {size}; Behavior }}
             assume {{ Apart = {when} forall R a, forall R b, a = b or x of a != x of b or y of a != y of b }}"
        ))
    };
    assert_eq!(robots(10, "").size()[0], 9900);
    let apart = "always x of 0 != x of 1 or y of 0 != y of 1";
    assert!(!robots(3, "initially").holds(apart) && robots(3, "always").holds(apart));
}

#[test]
fn s9_stigmergies_have_their_own_links_in_either_spelling() {
    let older = swarm(
        "system { spawn = Bird: 2; Rock: 1 }
         stigmergy S1 { link = (pos of c1 = pos of c2) <dirx: [-1, 1], diry: 1> }
         stigmergy S2 { link = kind of c1 = kind of c2 a: 0, b: 0..2 <c: Undef> }
         agent Bird { kind: 1, pos: self stigmergies = S1, S2 behavior = dirx <~ 5 + self | a <~ 5 }
         agent Rock { Behavior = Nil }",
    );
    let modern = swarm(
        "system { spawn = Bird: 2, Rock: 1 }
         stigmergy S1 { link = pos of 1 = pos of 2 dirx, diry: [-1, 1], 1 }
         stigmergy S2 { link = kind of 1 = kind of 2 a: 0; b: 0..2; c: undef }
         agent Bird { interface = kind: 1; pos: id stigmergies = S1; S2 Behavior = dirx <~ 5 + id || a <~ 5 }
         agent Rock { Behavior = Nil }",
    );
    assert_eq!(older.graph(), modern.graph());
    assert_eq!(older.outcomes(&["Bird 0.dirx", "Bird 1.dirx"]), ["5 6"]);
    assert!(older.reaches("a of 0 = 5 and a of 1 = 5 and dirx of 1 < 5"));
}

#[test]
fn s10_self_is_the_id_unless_it_is_a_variable() {
    let case = swarm("system { spawn = A: 3 } agent A { interface = x: 9 Behavior = x <- self }");
    assert!(case.holds("finally forall A a, x of a = id of a"));
    assert_eq!(solo("self: 7; x: 0", "x <- self").outcomes(&["A 0.x"]), ["7"]);
}

#[test]
fn s11_undefined_blocks_guards_and_links() {
    let passes =
        |start: &str| solo(&format!("x: {start}; r: 0"), "x > 3 or !(x > 3) -> r <- 1").reaches("r of 0 = 1");
    assert!(!passes("undef") && passes("-128"));
    let case = swarm(
        "system { spawn = A: 2 } stigmergy S { link = true or x of 2 = 0 v: 0 }
         agent A { interface = x: undef stigmergies = S Behavior = id = 0 -> v <~ 1 }",
    );
    assert!(case.holds("always v of 1 = 0") && !case.holds("always x of 0 != 1"));
}

#[test]
fn s12_let_names_a_value() {
    let linked = |link: &str| {
        swarm(&format!("system {{ spawn = A: 2 }} stigmergy S {{ link = {link} v: id }}"))
            .and("agent A { interface = pos: 0..4 stigmergies = S Behavior = v <~ pos }")
    };
    let named = linked("let distance = pos of c1 - pos of c2 in distance > 0 and distance <= 2");
    assert_eq!(named.graph(), linked("pos of 1 - pos of 2 > 0 and pos of 1 - pos of 2 <= 2").graph());
    assert_eq!(linked("let pos = 1 in true").complaints(), ["duplicate: pos"]);
    assert_eq!(linked("let d = 1 in let d = 2 in true").complaints(), ["duplicate: d"]);
    assert_eq!(evaluate("let d = [0..2] in d + d"), "0 or 2");
    assert_eq!(evaluate("if let d = u in true then 1 else 2"), "2");
}

#[test]
fn s13_names_may_be_in_any_script() {
    let case = solo(
        "vélocité: 1; iffy: 2; order: 3; idLeft: 4; 速度: 0",
        "Étape Étape = 速度 <- vélocité + iffy + order + idLeft",
    );
    assert_eq!(case.outcomes(&["A 0.速度"]), ["10"]);
    assert_eq!(solo("x: 0", "x <- 1x").complaints(), ["syntax: 1x"]);
}

#[test]
fn s14_undef_is_one_initial_state() {
    let case = solo("v: Undef; w: v", "Nil");
    assert_eq!((case.size()[0], case.outcomes(&["A 0.v", "A 0.w"])), (1, vec!["undef undef".into()]));
}

#[test]
fn s16_initialisers_read_variables() {
    for interface in ["foo: [1, 2], bar: foo", "bar: foo, foo: [1, 2]"] {
        assert_eq!(solo(interface, "Nil").outcomes(&["A 0.foo", "A 0.bar"]), ["1 1", "2 2"]);
    }
    let listed = solo("c: b + 1; b: [a, 2 * a, 0]; a: 0..2", "Nil");
    assert_eq!(listed.outcomes(&["A 0.a", "A 0.b", "A 0.c"]), ["0 0 1", "1 0 1", "1 1 2", "1 2 3"]);
    assert_eq!(listed.size()[0], 4);
    assert_eq!(solo("foo: bar, bar: foo", "Nil").complaints(), ["initialiser-cycle: bar"]);
}

#[test]
fn s17_an_initialiser_is_a_union_of_ranges() {
    let case = solo("x: [-10..0, 1..11]", "Nil");
    assert!(case.size()[0] == 20 && case.holds("always x of 0 != 0"));
    assert_eq!(solo("x: [0..5, 3..7, 6, 20, 9..9]", "Nil").size()[0], 8);
}

#[test]
fn s18_properties_keep_their_order() {
    let model = solo("x: 0", "Nil").and("check { Z = always false A = always false }").model(&[]);
    assert!(model.properties.iter().map(|property| &property.name).eq(["Z", "A"]));
}

/// Two agents write once each, `first` before the other, and only then are linked.
fn racing(clock: Clock, first: i32, values: [i32; 2]) -> Case {
    let [zero, one] = values;
    swarm(&format!(
        "system {{ environment = writes: 0 spawn = A: 2 }} stigmergy S {{ link = writes = 2 v: 0 }}
         agent A {{ stigmergies = S Behavior =
             (writes = 1 or id = {first} -> {{ v <~ if id = 0 then {zero} else {one}; writes <-- writes + 1 }});
             (writes = 2 and v > 0 -> Skip) }}"
    ))
    .with(|case| case.options.clock = clock)
}

#[test]
fn s19_lamport_clocks_break_ties_by_id_or_by_value() {
    for (first, values) in [(0, [3, 5]), (1, [3, 5]), (0, [5, 3]), (1, [5, 3])] {
        let later = values[1 - first as usize];
        for (clock, winner) in
            [(Clock::Global, later), (Clock::LamportId, values[0]), (Clock::LamportValue, 3)]
        {
            assert_eq!(
                racing(clock, first, values).outcomes(&["A 0.v", "A 1.v"]),
                [format!("{winner} {winner}")]
            );
        }
    }
}

#[test]
fn s19_a_received_stamp_raises_the_counter_and_drift_is_a_limit() {
    let with = |behavior: &str| {
        swarm(&format!("system {{ spawn = A: 2 }} stigmergy S {{ link = true {behavior} }}"))
            .with(|case| case.options.clock = Clock::LamportId)
    };
    let reply = with(
        "v: 0 } agent A { stigmergies = S Behavior = (id = 0 -> v <~ 1; v <~ 2) ++ (id = 1 and v = 2 -> v <~ 3)",
    );
    assert_eq!(reply.outcomes(&["A 0.v", "A 1.v"]), ["3 3"]);
    let drifting = with("v: 0; idle: 0 } agent A { stigmergies = S Behavior = id = 0 -> v <~ 1; Behavior");
    assert_eq!(drifting.fault().gravity, Gravity::Limit);
}

#[test]
fn s20_parentheses_open_processes_and_expressions() {
    let deep = |inner: &str| format!("{}{inner}{}", "(".repeat(50), ")".repeat(50));
    let (process, guard) = (deep("P"), format!("{} -> P", deep("true")));
    for behavior in [
        "(P); P",
        "(true -> P); P",
        "(true) -> P",
        "(1) = 1 -> P",
        "((1) = 1) -> P",
        "(x + 1) * 2 > 1 -> P",
        &process,
        &guard,
    ] {
        assert_eq!(solo("x: 0", &format!("{behavior} P = x <- 1")).outcomes(&["A 0.x"]), ["1"], "{behavior}");
    }
}
