use folkmoot_check::{Compile, Control, Engine, Extent, Options, check, replay};
use folkmoot_labs::Questions;
use folkmoot_model::simplify::{Tests, abstraction, narrow, slice};
use folkmoot_model::{Model, Reference, ReferenceError, Verdict};
use folkmoot_source::Diagnostics;

use crate::random::Generator;
use crate::{model, plain, seeds};

const MOST_STATES: usize = 4000;

/// Compiling at once also tries the abstraction and the dive at once.
fn sweep(compile: Compile) -> Options {
    Options { engine: Engine::Sweep, compile, evidence: Extent::Whole, threads: 2, ..Options::default() }
}

/// Checks the verdict and its evidence. Gives whether the property holds, if the reference can tell.
fn agree(model: &Model, options: &Options, context: &str) -> Option<bool> {
    let reference = Reference::explore(model, MOST_STATES);
    if matches!(reference, Err(ReferenceError::TooLarge)) {
        return None;
    }
    let (property, checked) =
        (&model.properties[0], check(model, options, &Control::default(), &mut Diagnostics::new(), drop));
    if let Ok(outcomes) = &checked {
        let evidence = outcomes[0].evidence.as_ref().unwrap_or_else(|| panic!("{context}: {outcomes:?}"));
        assert_eq!(replay(model, property, evidence, usize::MAX), Ok(()), "{context}");
    }
    let reference = reference.ok().filter(|reference| reference.initial_count > 0)?;
    let (holds, outcome) = (reference.holds(property).ok()?, &checked.expect(context)[0]);
    assert_eq!(outcome.verdict, if holds { Verdict::Holds } else { Verdict::Violated }, "{context}");
    if let Some((_, bad)) = model.invariant(property).filter(|_| !holds) {
        let nearest = reference.truth(bad).iter().position(|&is_bad| is_bad).map(|at| reference.depths[at]);
        let trace = outcome.evidence.as_ref().and_then(|evidence| evidence.trace.as_ref());
        assert_eq!(trace.map(|trace| trace.steps.len()), nearest, "{context}");
    }
    Some(holds)
}

fn random_model(random: &mut Generator, text: &str, property: &str, fair: bool) -> Model {
    let steps = random.pick(&[None, None, Some(3), Some(7)]).filter(|_| !property.starts_with("fairly"));
    let excuse_dead_ends = random.chance(0.6) && !property.starts_with('<');
    let options = folkmoot_labs::Options { fair, sync: random.chance(0.2), ..Default::default() };
    model(text, property, &options, Questions { steps, excuse_dead_ends, ..Questions::default() })
}

#[test]
fn symmetry_keeps_verdicts_and_shortest_traces() {
    let mut reduced = 0;
    for seed in seeds() {
        let mut random = Generator::new(seed);
        let (text, property) = (random.anonymous(), random.anonymous_property());
        let model = random_model(&mut random, &text, &property, false);
        let compile = if seed % 4 == 0 { Compile::Always } else { Compile::Never };
        let options = Options { simplify: seed % 3 != 0, ..sweep(compile) };
        let is_decided = agree(&model, &options, &format!("seed {seed}: {property}\n{text}")).is_some();
        reduced += u64::from(is_decided && !slice(narrow(&model)).model.proved_symmetries().is_empty());
    }
    assert!(reduced > seeds().end / 4, "only {reduced} swarms had a symmetry");
}

#[test]
fn the_abstraction_and_the_dive_prove_only_what_holds() {
    let mut proved = [0; 2];
    for seed in seeds() {
        let mut random = Generator::new(seed);
        let (text, property, fair) = (random.steered(), random.steered_property(), random.chance(0.5));
        let model = random_model(&mut random, &text, &property, fair);
        let context = format!("seed {seed}: {property}\n{text}");
        let Some(holds) = agree(&model, &sweep(Compile::Always), &context) else { continue };
        for (tests, proved) in [Tests::Free, Tests::Remembered].into_iter().zip(&mut proved) {
            let Some(blurred) = abstraction(&narrow(&model), &[0], tests).map(|it| it.model) else {
                continue;
            };
            let Ok(reference) = Reference::explore(&blurred, MOST_STATES) else { continue };
            let holds_there = reference.holds(&blurred.properties[0]).unwrap();
            assert!(holds || !holds_there, "{context}");
            *proved += u64::from(holds_there);
        }
    }
    assert!(proved.iter().all(|&count| count > seeds().end / 40), "only {proved:?} were proved");
}

#[test]
fn a_counterexample_of_the_abstraction_is_not_believed() {
    let text = "system { spawn = A: 1 }
        agent A { interface = s: 0; p: 0..3 Behavior = p <- 2 * p; (p = 3 -> s <- 1) }";
    let model = plain(text, "always s of 0 = 0");
    let blurred = abstraction(&narrow(&model), &[0], Tests::Free).unwrap().model;
    assert!(!Reference::explore(&blurred, MOST_STATES).unwrap().holds(&blurred.properties[0]).unwrap());
    assert_eq!(agree(&model, &sweep(Compile::Always), text), Some(true));
}

fn interchangeable(behavior: &str, property: &str) -> Vec<Vec<i32>> {
    let text = format!(
        "system {{ environment = who: -1; seat[4]: 0 spawn = A: 4 }}
        agent A {{ interface = s: 0; mate: -1 Behavior = {behavior}; Behavior }}"
    );
    let symmetries = slice(narrow(&plain(&text, property))).model.proved_symmetries();
    symmetries.iter().map(|symmetry| symmetry.agents.iter().map(|agent| agent.id).collect()).collect()
}

#[test]
fn a_symmetry_is_kept_only_as_far_as_it_is_proved() {
    let all = "always exists A a, s of a = 0";
    for behavior in [
        "who != id -> who <-- id; s <- 1 - s",
        "seat[id] <-- 1; who <-- id; seat[who] = 1 -> s <- 1",
        "{ o[] := pick 2 A; who <-- o[1]; s <- 1 - (s of o[0]) }; who = id -> Skip",
    ] {
        assert_eq!(interchangeable(behavior, all), [[0, 1, 2, 3]], "{behavior}");
    }
    assert_eq!(interchangeable("who <-- id; who = id -> s <- 1", "always who != 0"), [[1, 2, 3]]);
    for behavior in ["who < id -> who <-- id; s <- 1", "mate <- who; who <-- id; mate = id -> s <- 1"] {
        assert!(interchangeable(behavior, all).is_empty(), "{behavior}");
    }
}

#[test]
fn symmetry_decides_a_swarm_that_is_too_large_to_list() {
    let text = "system { environment = owner: -1 spawn = A: 30 }
        agent A { interface = s: 0 Behavior =
            s <- 1; (owner = -1 -> { owner <-- id; s <- 2 }); (owner = id -> { owner <-- -1; s <- 0 }); Behavior }";
    let verdict = |property| {
        let options = Options { memory: 64 << 20, ..sweep(Compile::Never) };
        let outcomes =
            check(&plain(text, property), &options, &Control::default(), &mut Diagnostics::new(), drop);
        let outcome = outcomes.unwrap().remove(0);
        (outcome.verdict, outcome.evidence.and_then(|evidence| evidence.trace).map(|trace| trace.steps.len()))
    };
    assert_eq!(
        verdict("always forall A a, forall A b, a = b or s of a + s of b < 4"),
        (Verdict::Holds, None)
    );
    assert_eq!(verdict("always exists A a, s of a = 0"), (Verdict::Violated, Some(30)));
}

/// Large enough for lanes to wait for one another, and for the second thread to help.
#[test]
fn a_dive_misses_no_cycle_or_dead_end_in_a_far_corner() {
    for (corner, verdict) in [
        ("", Verdict::Holds),
        (
            "++ (x of 0 = 29 and x of 1 = 17 and x of 2 = 30 and id = 1 -> x <- 16; Behavior)",
            Verdict::Violated,
        ),
        ("++ (x of 0 = 29 and x of 1 = 17 and x of 2 = 30 and id = 1 -> Skip)", Verdict::Violated),
    ] {
        let text = format!(
            "system {{ spawn = A: 3 }} agent A {{ interface = x: 0 Behavior = (x < 32 -> x <- x + 1; Behavior) {corner} }}"
        );
        let model = plain(&text, "eventually x of 0 + 2 * (x of 1) + 3 * (x of 2) = 192");
        for threads in [1, 2] {
            let options = Options { threads, ..sweep(Compile::Always) };
            let outcomes =
                check(&model, &options, &Control::default(), &mut Diagnostics::new(), drop).unwrap();
            assert_eq!(outcomes[0].verdict, verdict, "{corner}");
        }
    }
}
