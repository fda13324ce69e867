//! What `simulate` says of many runs.

use crate::{folder, typed};

/// One throw of a die, and a counter that a long run overflows.
const DIE: &str = "system { environment = cell[3]: 0 spawn = A: 1 }
agent A { interface = face: 0; n: 0
    Behavior = face <- [1..7]; Count
    Count = n <- n + 1; cell[n] <-- 1; Count }
check { Six = finally face of 0 = 6  Thrown = eventually face of 0 > 0 }";

fn simulate(options: &str) -> (i32, String) {
    let answer = typed(folder(&[("die.labs", DIE)]).path(), &format!("simulate die.labs --seed 7 {options}"));
    (answer.status, answer.out)
}

#[test]
fn many_runs_give_frequencies_whatever_the_threads() {
    let (status, output) = simulate("--steps 2 --runs 3000 --json --threads 1");
    assert_eq!((status, &output), (0, &simulate("--steps 2 --runs 3000 --json --threads 3").1));
    let answer: serde_json::Value = serde_json::from_str(&output).unwrap();
    let [six, thrown] = [0, 1].map(|at| &answer["summary"]["properties"][at]);
    let [low, high] = [0, 1].map(|end| six["interval"][end].as_f64().unwrap());
    assert!(low < 1.0 / 6.0 && 1.0 / 6.0 < high && high - low < 0.03, "{six}");
    assert_eq!((&thrown["satisfied"], &answer["runs"]), (&3000.into(), &serde_json::json!([])));
}

#[test]
fn traces_are_printed_only_for_few_runs_or_on_request() {
    for (options, traces) in [("--runs 3", 3), ("--runs 200", 0), ("--runs 200 --traces 2", 2)] {
        let (_, output) = simulate(&format!("--steps 2 {options}"));
        assert_eq!(output.matches("====== Trace").count(), traces, "{output}");
        assert!(output.contains("Six: held in ") && output.contains("drawn uniformly"), "{output}");
    }
    let summary = |options| simulate(options).1.lines().rev().take(3).collect::<String>();
    assert_eq!(summary("--steps 2 --runs 50"), summary("--steps 2 --runs 50 --traces 50"));
}

#[test]
fn a_fault_in_a_run_that_is_only_counted_comes_with_its_trace() {
    let (status, output) = simulate("--steps 20 --runs 100");
    assert!(status == 6 && output.contains("n <- 3"), "{output}");
}
