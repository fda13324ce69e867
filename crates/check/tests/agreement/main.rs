//! Every engine, in every mode, against the reference interpreter on seeded random models.
//!
//! `FOLKMOOT_SEEDS=20000 cargo test --release -p folkmoot-check` tries more of them.

mod random;

use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use folkmoot_check::{
    Compile, Control, Engine, Extent, Options, Proofs, Sift, Unanswered, check, count, replay,
};
use folkmoot_model::{Evidence, Model, Property, Reference, ReferenceError, Verdict};
use folkmoot_source::Diagnostics;
use random::Generator;

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("FOLKMOOT_SEEDS").map_or(200, |count| count.parse().expect("a number of seeds"))
}

fn modes(seed: u64) -> Vec<Options> {
    let base = Options { evidence: Extent::Whole, threads: 1 + seed as usize % 3, ..Options::default() };
    let mut modes = vec![Options { engine: Engine::Auto, ..base.clone() }];
    for simplify in [false, true] {
        modes.push(Options { engine: Engine::Lazy, simplify, ..base.clone() });
        let sift = if seed.is_multiple_of(4) { Sift::Always } else { Sift::WhenStuck };
        modes.push(Options { engine: Engine::Bdd, simplify, sift, ..base.clone() });
        let compile = if simplify == seed.is_multiple_of(2) { Compile::Always } else { Compile::Never };
        modes.push(Options { engine: Engine::Sweep, simplify, compile, ..base.clone() });
    }
    modes
}

fn agree(model: &Model, seed: u64) {
    let reference = Reference::explore(model, 100_000);
    for options in modes(seed) {
        let context = format!("seed {seed}, {options:?}");
        let counted = count(model, &options, &Control::default(), &mut Diagnostics::new());
        let checked = check(model, &options, &Control::default(), &mut Diagnostics::new(), drop);
        match &reference {
            Ok(reference) if reference.initial_count > 0 => {
                let counts = counted.unwrap_or_else(|error| panic!("{context}: {error:?}"));
                let expected = [reference.states.len(), reference.initial_count, reference.data_states()];
                assert_eq!(
                    [counts.states, counts.initial_states, counts.data_states],
                    expected.map(Into::into),
                    "{context}"
                );
                for (property, outcome) in model.properties.iter().zip(checked.as_ref().expect(&context)) {
                    let expected =
                        if reference.holds(property).unwrap() { Verdict::Holds } else { Verdict::Violated };
                    assert_eq!(outcome.verdict, expected, "{context}, {}", property.name);
                    assert_shortest(
                        model,
                        reference,
                        property,
                        outcome.evidence.as_ref().expect(&context),
                        &context,
                    );
                }
            }
            Ok(_) | Err(ReferenceError::Fault(_)) => {
                assert!(matches!(counted, Err(Unanswered::Faulty(_))), "{context}: {counted:?}")
            }
            Err(ReferenceError::TooLarge) => unreachable!("random models are small"),
        }
        // In a faulty model too, a verdict must come with evidence that passes through no faulty step.
        for (property, outcome) in model.properties.iter().zip(checked.iter().flatten()) {
            let evidence = outcome.evidence.as_ref().unwrap_or_else(|| panic!("{context}: {outcome:?}"));
            assert_eq!(replay(model, property, evidence, usize::MAX), Ok(()), "{context}, {}", property.name);
        }
    }
}

/// In a scheduled model, no path to a bad state is shorter than the counterexample to an invariant.
fn assert_shortest(
    model: &Model,
    reference: &Reference,
    property: &Property,
    evidence: &Evidence,
    context: &str,
) {
    if let Some((_, bad)) = model.invariant(property).filter(|_| model.scheduler.is_some() && !evidence.holds)
    {
        let nearest =
            reference.truth(bad).iter().position(|&is_bad| is_bad).map(|state| reference.depths[state]);
        assert_eq!(evidence.trace.as_ref().map(|trace| trace.steps.len()), nearest, "{context}");
    }
}

#[test]
fn concurrent_games_agree_with_the_reference() {
    seeds().for_each(|seed| agree(&Generator::concurrent(seed), seed));
}

#[test]
fn scheduled_models_agree_with_the_reference() {
    seeds().for_each(|seed| agree(&Generator::scheduled(seed), seed));
}

#[test]
fn the_sat_engine_agrees_wherever_it_answers() {
    let mut answers = 0;
    for (seed, model) in
        seeds().flat_map(|seed| [(seed, Generator::concurrent(seed)), (seed, Generator::scheduled(seed))])
    {
        let proofs = [Proofs::Both, Proofs::Induction, Proofs::Ic3][seed as usize % 3];
        let options = Options {
            engine: Engine::Sat,
            proofs,
            simplify: seed % 2 == 0,
            evidence: Extent::Whole,
            ..Options::default()
        };
        // Without a proof method that fits, the search for a path never ends.
        let (control, (working, finished)) = (Control::default(), std::sync::mpsc::channel::<()>());
        let checked = std::thread::scope(|scope| {
            let (watcher, _working) = (control.clone(), working);
            scope.spawn(move || {
                while finished.recv_timeout(Duration::from_millis(5)) == Err(RecvTimeoutError::Timeout) {
                    if watcher.progress().depth > Some(30) {
                        watcher.stop("too deep");
                    }
                }
            });
            check(&model, &options, &control, &mut Diagnostics::new(), drop)
        });
        let (reference, context) = (Reference::explore(&model, 100_000), format!("seed {seed}, {options:?}"));
        let reference = reference.as_ref().ok().filter(|reference| reference.initial_count > 0);
        assert!(checked.is_ok() || reference.is_none(), "{context}: {checked:?}");
        for (property, outcome) in model.properties.iter().zip(checked.iter().flatten()) {
            assert!(
                !matches!(&outcome.verdict, Verdict::Unknown(reason) if reason.contains("bug")),
                "{context}: {outcome:?}"
            );
            let Some(evidence) = &outcome.evidence else { continue };
            answers += 1;
            assert_eq!(
                replay(&model, property, evidence, usize::MAX),
                Ok(()),
                "{context}, {}",
                property.name
            );
            if let Some(reference) = reference {
                assert_eq!(evidence.holds, reference.holds(property).unwrap(), "{context}");
                assert_shortest(&model, reference, property, evidence, &context);
            }
        }
    }
    assert!(answers > seeds().end, "only {answers} answers");
}

#[test]
fn no_evidence_passes_for_the_opposite_verdict() {
    let options = Options { evidence: Extent::Whole, ..Options::default() };
    for (seed, model) in
        seeds().flat_map(|seed| [(seed, Generator::concurrent(seed)), (seed, Generator::scheduled(seed))])
    {
        let Ok(outcomes) = check(&model, &options, &Control::default(), &mut Diagnostics::new(), drop) else {
            continue;
        };
        let initial = folkmoot_model::InitialStates::new(&model).next().unwrap();
        for (property, outcome) in model.properties.iter().zip(outcomes) {
            let mut forged = outcome.evidence.unwrap();
            forged.holds = !forged.holds;
            forged
                .trace
                .get_or_insert(folkmoot_model::Trace { initial: initial.clone(), ..Default::default() });
            forged
                .strategy
                .iter_mut()
                .flat_map(|strategy| &mut strategy.rules)
                .for_each(|rule| rule.purpose.truth = !rule.purpose.truth);
            assert!(replay(&model, property, &forged, usize::MAX).is_err(), "seed {seed}, {}", property.name);
        }
    }
}
