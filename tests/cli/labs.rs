//! LAbS on the command line: the examples, traces, and the options of SLiVER's users.

use crate::{example, folder, typed};

/// Runs in the folder of the examples, and gives the exit status and all that was printed.
fn folkmoot(words: &str, formula: Option<&str>) -> (i32, String) {
    let formula = formula.map(|formula| format!("-e '{formula}'")).unwrap_or_default();
    typed(&example("swarms"), &format!("{words} {formula}")).merged()
}

/// Runs a command on a swarm in a file of its own, which the output calls `swarm.labs`.
fn on(swarm: &str, command: &str, options: &str) -> (i32, String) {
    typed(folder(&[("swarm.labs", swarm)]).path(), &format!("{command} swarm.labs {options}")).merged()
}

fn trace(output: &str) -> &str {
    &output[output.find("<initialization>").expect(output)..]
}

#[test]
fn the_examples_do_what_their_comments_say() {
    for (words, formula, status) in [
        ("check gossip.labs n=3", None, 0),
        ("check bridge.labs careful=2 hasty=0", None, 0),
        ("check bridge.labs careful=1 hasty=1 --property OneAtATime", None, 10),
        ("check tag.labs chasers=2 size=6 --fair", Some("<<Chaser>> F caught = 1"), 0),
        ("check tag.labs chasers=1 size=6 --fair", Some("<<Runner>> G caught = 0"), 0),
        ("check shoal.labs fish=2 size=4 sight=2 --fair --steps 12", None, 0),
        ("simulate shoal.labs fish=8 size=20 sight=4 --fair --steps 200 --seed 1", None, 0),
    ] {
        let (found, output) = folkmoot(words, formula);
        assert_eq!(found, status, "{words}\n{output}");
    }
}

const RELAY: &str = "system { environment = sent[2]: 0 spawn = Node: 2 }
stigmergy News { link = true  word: undef }
agent Node {
    stigmergies = News
    Behavior = id = 0 ->
        sent[1] <-- 1;
        word <~ 7
}
check {
    Quiet = between (true) and (word of 1 = 7), always false
    Answered = eventually sent[0] = 1
}";

#[test]
fn a_counterexample_is_shortest_and_in_slivers_layout() {
    let (status, output) = on(RELAY, "check", "--property Quiet");
    assert_eq!(status, 10);
    assert_eq!(
        trace(&output),
        "<initialization>
\tsent[0] <-- 0
\tsent[1] <-- 0
Node 0:\tword <~ undef
Node 1:\tword <~ undef
<end initialization>
<step 0>
# swarm.labs:6: Node 0 does sent[1] <-- 1
Node 0:\tsent[1] <-- 1
<step 1>
# swarm.labs:7: Node 0 does word <~ 7
Node 0:\tword <~ 7
<step 2>
# swarm.labs:2: Node 0 sends, with link = true
<Node 0: propagate 'word'>
Node 1:\tword <~ 7
<end propagate>
<property violated: 'Quiet'>
"
    );
    let (_, output) = on(RELAY, "check", "--property Quiet --sync");
    assert!(output.contains(
        "Node 0:\tword <~ 7\n<Node 0: propagate 'word'>\nNode 1:\tword <~ 7\n<end propagate>\n<prop"
    ));
}

#[test]
fn a_dead_end_says_who_is_blocked_on_what() {
    let (status, output) = on(RELAY, "check", "--property Answered");
    assert!(status == 10 && output.contains("--excuse-dead-ends"), "{output}");
    assert!(
        output
            .contains("<deadlock>\n# Node 0 has no step left\n# swarm.labs:5: Node 1 is blocked on id = 0\n")
    );
    assert!(
        on(RELAY, "check", "--property Answered --fair")
            .1
            .contains("# Node 0 waits for Node 1, whose turn it is")
    );
    assert_eq!(on(RELAY, "check", "--property Answered --excuse-dead-ends").0, 0);
}

#[test]
fn a_lasso_marks_its_loop() {
    let (status, output) = folkmoot("check tag.labs chasers=1 size=4", Some("eventually caught = 1"));
    assert!(status == 10 && output.contains("<loop>\n<step ") && output.contains("<end loop: "), "{output}");
}

#[test]
fn s8_a_bounded_counterexample_names_its_property_with_any_backend() {
    for backend in ["", "--backend=cseq"] {
        let (status, output) =
            folkmoot(&format!("check --steps 2 --fair shoal.labs fish=3 size=16 sight=22 {backend}"), None);
        assert_eq!(status, 10);
        assert!(output.contains("<step 1>") && output.contains("<property violated: 'Aligned'>"), "{output}");
    }
}

#[test]
fn starving_the_coalition_is_pointed_out() {
    let chase = |options: &str| {
        folkmoot(&format!("check tag.labs size=6 {options}"), Some("<<Chaser>> F caught = 1"))
    };
    let (status, output) = chase("chasers=2");
    assert!(status == 10 && output.contains("starves") && output.contains("`--fair`"), "{output}");
    let (status, output) = chase("chasers=1 --fair");
    assert!(status == 10 && !output.contains("starves"), "{output}");
}

#[test]
fn a_simulation_repeats_and_watches_properties() {
    let (status, output) = folkmoot("check gossip.labs n=3 --simulate 2 --steps 90 --rnd-seed 5", None);
    assert_eq!(status, 0);
    assert!(
        output.contains("====== Trace #2 ======\n") && output.contains("<(SIMULATION) Satisfied: Agreement>")
    );
    assert_eq!(folkmoot("simulate gossip.labs n=3 --runs 2 --steps 90 --seed 5", None).1, output);
}

#[test]
fn a_simulation_passes_over_what_one_run_cannot_settle() {
    assert_eq!(folkmoot("simulate bridge.labs careful=2 hasty=0 --steps 9 --seed 1", None).0, 0);
}

#[test]
fn the_last_of_two_opposite_flags_wins() {
    let states = |options: &str| folkmoot(&format!("stats gossip.labs n=2 --json {options}"), None).1;
    assert_eq!(states("--fair --no-fair --no-sync"), states(""));
    assert_eq!(states("--no-fair --fair"), states("--fair"));
    assert_ne!(states("--fair"), states(""));
}

#[test]
fn bad_input_is_exit_6_and_says_what_to_write() {
    let (status, output) = folkmoot("check tag.labs", None);
    assert!(status == 6 && output.contains("tag.labs:") && output.contains("`chasers=3 size=3`"), "{output}");
    let agent = "system { spawn = A: 1 } agent A { interface = x: 0; a[2]: 0 Behavior =";
    for (rest, wanted) in [
        ("x <- x + 1; a[x] <- 1; Behavior } check { P = always x of 0 < 9 }", "A 0:\tx <- 2"),
        ("Skip } assume { Never = x of 0 = 1 } check { P = always true }", "initial state"),
        ("x <- $f(x) } check { P = always true }", "--include"),
    ] {
        let (status, output) = on(&format!("{agent} {rest}"), "check", "");
        assert!(status == 6 && output.contains(wanted), "{output}");
    }
}

#[test]
fn clocks_that_drift_apart_leave_the_verdict_open_unless_steps_are_bounded() {
    let swarm = "system { spawn = A: 2 } stigmergy S { link = true  v: 0; idle: 0 }
        agent A { stigmergies = S  Behavior = id = 0 -> v <~ 1 - v; Behavior }
        check { P = always v of 1 * (1 - v of 1) = 0 }";
    assert_eq!(on(swarm, "stats", "--clock lamport-id").0, 5);
    assert_eq!(on(swarm, "check", "--clock lamport-id --steps 300").0, 0);
}
