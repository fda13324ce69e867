//! Players with many actions and agents with long behaviours take paths of their own through the engines.

use folkmoot::check::{Compile, Control, Engine, Extent, Options, check, count, replay};
use folkmoot::languages::{Questions, Settings, load};
use folkmoot::model::{Reference, Verdict};
use folkmoot::source::{Diagnostics, Sources};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

fn assert_engines_agree(name: &str, text: &str, formulas: &[String]) {
    let folder = crate::folder(&[(name, text)]);
    let questions = Questions { formula_texts: formulas.into(), ..Questions::default() };
    let (mut sources, mut found) = (Sources::new(), Diagnostics::new());
    let subjects =
        load(&folder.path().join(name), &Settings::default(), &questions, &mut sources, &mut found);
    let model = &subjects.unwrap_or_else(|| panic!("{}", found.render(&sources, false)))[0].model;
    let reference = Reference::explore(model, 100_000).unwrap();
    let modes = [
        (Engine::Sweep, Compile::Never),
        (Engine::Sweep, Compile::Always),
        (Engine::Lazy, Compile::Never),
        (Engine::Bdd, Compile::Never),
    ];
    for (engine, compile) in modes {
        let options = Options { engine, compile, evidence: Extent::Whole, ..Options::default() };
        let counts = count(model, &options, &Control::default(), &mut found).unwrap();
        assert_eq!(counts.states, reference.states.len().into(), "{engine:?} on {text}");
        let outcomes = check(model, &options, &Control::default(), &mut found, drop).unwrap();
        for (property, outcome) in model.properties.iter().zip(outcomes) {
            let expected =
                if reference.holds(property).unwrap() { Verdict::Holds } else { Verdict::Violated };
            assert_eq!(outcome.verdict, expected, "{engine:?}, {} on {text}", property.text);
            assert_eq!(replay(model, property, &outcome.evidence.unwrap(), 1_000_000), Ok(()));
        }
    }
}

#[test]
fn games_with_many_actions_agree_with_the_reference() {
    for seed in 0..3 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (mut actions, mut sum) = (String::new(), String::from("x"));
        for action in 0..random.random_range(66..72 + 40 * seed as usize) {
            actions += &format!("[a{action}] x == {};\n", random.random_range(0..30));
            let (sign, weight) = (["+", "-"][random.random_range(0..2)], random.random_range(1..9));
            sum += &match random.random_range(0..4) {
                0 => format!(" {sign} p.a{action}"),
                1 => format!(" {sign} (p.a{action} ? {weight} : 0)"),
                2 => format!(" {sign} ({weight} * p.a{action} - p.a{})", action / 2),
                _ => format!(" {sign} p.a{action} * {weight}"),
            };
        }
        let game = format!(
            "player p = many; player q = few; x : [0 .. 20] init 10; x' = min(max({sum} + q.push, 0), 20);
             template many [rest] true; {actions} endtemplate
             template few [rest] true; [push] x > 3; endtemplate"
        );
        let bound = random.random_range(0..20);
        let formulas = ["<<p>> F x ==", "<<p>> G x <", "<<q>> F x >", "[[p]] X x >", "<<p, q>> F x =="];
        assert_engines_agree("a.lcgs", &game, &formulas.map(|start| format!("{start} {bound}")));
    }
}

#[test]
fn long_behaviours_agree_with_the_reference() {
    for (seed, length) in (0..).zip([20, 45, 300]) {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let process = |at| {
            let [value, limit, jump] = [4, 4, length].map(|end| random.random_range(0..end));
            format!(
                "P{at} = (x <- ({value} + x) % 4; P{}) ++ (x > {limit} -> x <- {value}; P{jump})\n",
                (at + 1) % length
            )
        };
        let processes: String = (0..length).map(process).collect();
        let swarm =
            format!("system {{ spawn = A: 1 }} agent A {{ interface = x: 0\nBehavior = P0\n{processes} }}");
        assert_engines_agree("a.labs", &swarm, &["always x of 0 < 3".into(), "eventually x of 0 = 2".into()]);
    }
}

#[test]
fn hard_properties_do_not_keep_the_solver_from_a_later_one() {
    let folder = crate::folder(&[("a.lcgs", "x : [0 .. 1000000] init 0; x' = min(x + 1, 1000000);")]);
    let formula_texts = (900_000..900_024).chain([1]).map(|value| format!("A G x != {value}")).collect();
    let (questions, mut found) = (Questions { formula_texts, ..Questions::default() }, Diagnostics::new());
    let subjects = load(
        &folder.path().join("a.lcgs"),
        &Settings::default(),
        &questions,
        &mut Sources::new(),
        &mut found,
    );
    let (options, control) = (Options { engine: Engine::Sat, ..Options::default() }, Control::default());
    let outcomes =
        check(&subjects.unwrap()[0].model, &options, &control, &mut found, |_| control.stop("one is enough"));
    assert_eq!(outcomes.unwrap()[24].verdict, Verdict::Violated);
}
