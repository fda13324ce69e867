use std::collections::BTreeMap;

use folkmoot_check::{Compile, Run, Runs, Simulator};
use folkmoot_labs::{Options, Questions};
use folkmoot_model::simplify::narrow;
use folkmoot_model::{Gravity, InitialStates, Interpreter, Model};

use crate::random::Generator;
use crate::{model, plain, seeds};

fn runs(count: u64, steps: usize) -> Runs {
    Runs { seed: 1, numbers: 0..count, steps, are_traced: true, threads: 1 }
}

fn replay(model: &Model, run: &Run, steps: usize, context: &str) {
    let (interpreter, trace) = (Interpreter::new(model), &run.trace);
    assert!(interpreter.is_initial(&trace.initial), "{context}");
    for (taken, step) in trace.steps.iter().enumerate() {
        let from = trace.state(taken);
        assert!(interpreter.check_state(from).is_ok() && interpreter.is_legal(from, &step.by), "{context}");
        assert_eq!(interpreter.apply(from, &step.by).as_ref(), Ok(&step.to), "{context}");
    }
    let is_faulty = run.faults.iter().any(|fault| fault.gravity != Gravity::Warning);
    assert_eq!(trace.ends_in_dead_end, trace.steps.len() < steps && !is_faulty, "{context}");
    assert!(!trace.ends_in_dead_end || interpreter.is_dead_end(trace.last()), "{context}");
    if let Some((_, bad)) = model.invariant(&model.properties[0]).filter(|_| !is_faulty) {
        let mut exprs = model.exprs.clone();
        let bad = model.surely(&mut exprs, bad, None);
        let value = |taken| folkmoot_model::Evaluator::default().value(&exprs, bad, trace.state(taken), &[]);
        let violation = run.settlements.iter().find(|it| !it.satisfied).map(|it| it.after_steps);
        assert_eq!(violation, (0..=trace.steps.len()).find(|&taken| value(taken) != 0), "{context}");
    }
}

#[test]
fn runs_are_real_and_depend_on_neither_threads_nor_compiling() {
    for seed in seeds() {
        let mut random = Generator::new(seed);
        let (text, property) = match seed % 2 {
            0 => (random.anonymous(), random.anonymous_property()),
            _ => (random.steered(), random.steered_property()),
        };
        let options = Options { fair: random.chance(0.3), sync: random.chance(0.3), ..Options::default() };
        let model = model(&text, &property, &options, Questions::default());
        if InitialStates::new(&model).next().is_none() {
            continue;
        }
        let (narrowed, context) = (narrow(&model), format!("seed {seed}: {property}\n{text}"));
        let interpreted = Simulator::compiling(&narrowed, Compile::Never).runs(&runs(6, 25));
        interpreted.iter().for_each(|run| replay(&model, run, 25, &context));
        let compile = if seed % 8 < 2 { Compile::Always } else { Compile::WhenHot };
        let shared = Simulator::compiling(&narrowed, compile).runs(&Runs { threads: 3, ..runs(6, 25) });
        assert_eq!(interpreted, shared, "{context}");
    }
}

/// Each of the outcomes must come up about equally often.
fn assert_even<T: Ord + std::fmt::Debug>(outcomes: impl Iterator<Item = T>, expected: usize) {
    let mut counts = BTreeMap::<T, usize>::new();
    outcomes.for_each(|outcome| *counts.entry(outcome).or_default() += 1);
    let mean = counts.values().sum::<usize>() as f64 / expected as f64;
    assert_eq!(counts.len(), expected, "{counts:?}");
    assert!(counts.values().all(|&count| (count as f64 - mean).abs() < 5.0 * mean.sqrt()), "{counts:?}");
}

#[test]
fn initial_states_are_equally_likely() {
    let text = "system { spawn = A: 2 } agent A { interface = x: 0..900; y: 0..2; z: x + y Behavior = Skip }
        assume { Low = forall A a, x of a < 4  Ordered = z of 0 < x of 1 }";
    let model = plain(text, "always true");
    let made = Simulator::new(&model).runs(&runs(9000, 0));
    assert!(
        made.iter()
            .all(|run| run.starts_uniformly && Interpreter::new(&model).is_initial(&run.trace.initial))
    );
    assert_even(made.iter().map(|run| &run.trace.initial), 18);
}

#[test]
fn a_start_that_is_too_rare_to_draw_is_searched_for() {
    let text = "system { spawn = A: 6 } agent A { interface = x: 0..500 Behavior = Skip }
        assume { Together = forall A a, x of a = x of 0 }";
    let model = plain(text, "always true");
    let run = Simulator::new(&model).run(1, 0, 1);
    assert!(!run.starts_uniformly && Interpreter::new(&model).is_initial(&run.trace.initial));
}

#[test]
fn a_known_start_is_shuffled_where_a_search_would_not_end() {
    let text = "system { spawn = A: 14 } agent A { interface = x: 0..14 Behavior = Skip }
        assume { Apart = forall A a, forall A b, a = b or x of a != x of b  Last = x of 13 * 2 < 1 + x of 12 / 20 }";
    let model = plain(text, "always true");
    let known = folkmoot_check::some_initial_state(&model, &Default::default()).unwrap();
    let made = Simulator::new(&model).knowing(known).runs(&runs(3, 0));
    assert!(made.iter().all(|run| Interpreter::new(&model).is_initial(&run.trace.initial)));
    assert!(made[0].trace != made[1].trace && made[1].trace != made[2].trace);
}

#[test]
fn a_choice_is_even_among_the_values_that_lead_to_a_move() {
    let text = "system { spawn = A: 1 } agent A { interface = x: 0 Behavior = { x <- [0..9]; y := [4..x] } }";
    let model = plain(text, "always true");
    assert_even(Simulator::new(&model).runs(&runs(2000, 1)).iter().map(|run| run.trace.last()), 4);
}
