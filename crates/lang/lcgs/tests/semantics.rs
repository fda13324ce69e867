//! ATL's textbook definition, on random tables, against the parser, the normal form and its rewriting.

use folkmoot_lcgs::Game;
use folkmoot_model::Reference;
use folkmoot_source::{Diagnostics, Sources};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const STATES: usize = 5;

/// A set of states, one bit each.
type Set = u8;
const ALL: Set = (1 << STATES) - 1;

/// Two players with two moves each.
struct Table {
    next: [[[usize; 2]; 2]; STATES],
    labels: [Set; 2],
}

impl Table {
    /// The states from which a coalition, one bit for each player, can enforce or cannot avoid `set`.
    fn pre(&self, enforces: bool, coalition: usize, set: Set) -> Set {
        let outcomes = |state: usize, own: usize| {
            (0..4)
                .filter(move |joint| joint & coalition == own & coalition)
                .map(move |joint| set >> self.next[state][joint & 1][joint >> 1] & 1 != 0)
        };
        let holds = |state| match enforces {
            true => (0..4).any(|own| outcomes(state, own).all(|inside| inside)),
            false => (0..4).all(|own| outcomes(state, own).any(|inside| inside)),
        };
        (0..STATES).map(|state| Set::from(holds(state)) << state).sum()
    }

    /// A formula's text, and where it is true.
    fn formula(&self, random: &mut impl Rng, depth: u32) -> (String, Set) {
        if depth == 0 {
            return [
                ("prop0", self.labels[0]),
                ("prop1", self.labels[1]),
                ("!prop0", !self.labels[0] & ALL),
                ("true", ALL),
                ("false", 0),
            ]
            .map(|(text, set)| (text.into(), set))[random.random_range(0..5)]
            .clone();
        }
        let [(a, left), (b, right)] =
            [depth - 1, random.random_range(0..depth)].map(|depth| self.formula(random, depth));
        let (enforces, coalition) = (random.random_bool(0.6), [0, 0, 1, 2, 3][random.random_range(0..5)]);
        let names = ["", "p0", "p1", "p0, p1"][coalition];
        let quantifier = if enforces { format!("<<{names}>>") } else { format!("[[{names}]]") };
        let pre = |set| self.pre(enforces, coalition, set);
        let limit = |start: Set, step: &dyn Fn(Set) -> Set| (0..=STATES).fold(start, |set, _| step(set));
        match random.random_range(0..10) {
            0 => (format!("!{a}"), !left & ALL),
            1 | 2 => (format!("({a} && {b})"), left & right),
            3 => (format!("({a} || {b})"), left | right),
            4 => (format!("({a} -> {b})"), (!left | right) & ALL),
            5 => (format!("({quantifier} X {a})"), pre(left)),
            6 => (format!("({quantifier} F {a})"), limit(0, &|set| left | pre(set))),
            7 => (format!("({quantifier} ({a} U {b}))"), limit(0, &|set| right | left & pre(set))),
            _ => (format!("({quantifier} G {a})"), limit(ALL, &|set| left & pre(set))),
        }
    }
}

#[test]
fn formulas_mean_what_the_textbook_says() {
    for seed in 0..300 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let next = [(); STATES].map(|()| [(); 2].map(|()| [(); 2].map(|()| random.random_range(0..STATES))));
        let table = Table { next, labels: [random.random::<Set>() & ALL, random.random::<Set>() & ALL | 1] };
        let labeling: Vec<Vec<_>> = (0..STATES)
            .map(|state| (0..2).filter(|&label| table.labels[label] >> state & 1 != 0).collect())
            .collect();
        let text = format!(
            r#"{{"player_count": 2, "labeling": {labeling:?}, "moves": {:?}, "transitions": {next:?}}}"#,
            [[2; 2]; STATES]
        );
        let (mut sources, mut diagnostics) = (Sources::new(), Diagnostics::new());
        let file = sources.add("game", text);
        let mut game = Game::from_json(&sources, file, &mut diagnostics).unwrap();
        let formulas: Vec<_> = (0..12).map(|number| table.formula(&mut random, 1 + number % 3)).collect();
        for (text, _) in &formulas {
            let file = sources.add("formula", text);
            game.add_formula(&sources, file, &mut diagnostics);
        }
        assert!(!diagnostics.has_errors(), "{}", diagnostics.render(&sources, false));
        let reference = Reference::explore(&game.model, STATES).unwrap();
        for (property, (text, expected)) in game.model.properties.iter().zip(&formulas) {
            for (state, holds) in reference.states.iter().zip(reference.truth(property.formula)) {
                assert_eq!(holds, expected >> state[0] & 1 != 0, "seed {seed}, {text} in {state:?}");
            }
        }
    }
}
