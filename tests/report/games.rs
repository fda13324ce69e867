//! The games on a page, against the reference interpreter.

use std::collections::{BTreeSet, HashMap};

use folkmoot::check::{Control, Engine, Extent, Options, check};
use folkmoot::languages::{Questions, Settings, Subject, load};
use folkmoot::model::{InitialStates, Interpreter, Move, State};
use folkmoot::report::html::{Page, RULES_PLAYED};
use folkmoot::source::{Diagnostics, Sources};
use serde_json::{Value, json};

use crate::{data_of, index, items};

struct Game {
    subject: Subject,
    data: Value,
}

impl Game {
    fn new(example: &str, settings: &Settings, formula: &str, engine: Engine, rules: usize) -> Self {
        let questions = Questions { formula_texts: vec![formula.into()], ..Questions::default() };
        let (mut sources, mut diagnostics) = (Sources::new(), Diagnostics::new());
        let path = format!("{}/examples/{example}", env!("CARGO_MANIFEST_DIR"));
        let subject =
            load(path.as_ref(), settings, &questions, &mut sources, &mut diagnostics).unwrap().remove(0);
        let options = Options { engine, evidence: Extent::Preview(rules), ..Options::default() };
        let outcomes = check(&subject.model, &options, &Control::default(), &mut diagnostics, drop).unwrap();
        let (mut page, mut text) = (Page::new(example), Vec::new());
        page.add_outcome(subject.topic(&sources), &subject.model.properties[0], &outcomes[0]);
        page.write(&mut text).unwrap();
        Self { subject, data: data_of(str::from_utf8(&text).unwrap())["sections"][0]["game"].take() }
    }

    fn positions(&self) -> &[Value] {
        items(&self.data["positions"])
    }

    fn claim(&self, position: &Value) -> &Value {
        &self.data["claims"][index(&position["claim"])]
    }

    fn label(&self, position: &Value, name: &str) -> bool {
        let labels = &self.subject.model.labels;
        let from_end = labels.len() - labels.iter().position(|(label, _)| label == name).unwrap();
        items(&position["values"]).iter().nth_back(from_end - 1) == Some(&json!(1))
    }

    fn endings(&self) -> BTreeSet<&str> {
        self.positions().iter().filter_map(|position| position["ending"].as_str()).collect()
    }

    /// The length of the longest play. It fails if a play can be longer than there are positions.
    fn longest_play(&self) -> usize {
        let mut reached = BTreeSet::from([index(&self.data["starts"][0][1])]);
        let is_over = |_: &usize| {
            let moves = reached.iter().flat_map(|&at| items(&self.positions()[at]["moves"]));
            reached = moves.map(|edge| index(&edge["to"])).collect();
            reached.is_empty()
        };
        (0..self.positions().len()).find(is_over).expect("every play ends")
    }

    /// In a concurrent game: the reader has every legal move and no other, each leads where the model says, and a
    /// strategy does not peek.
    fn assert_is_the_game(&self) {
        let model = &self.subject.model;
        let (interpreter, choices) = (Interpreter::new(model), &model.joint_command().unwrap().choices);
        let state = |position: &Value| -> State {
            let values = items(&position["values"]).iter().take(model.variables.len());
            values.map(|value| value.as_i64().unwrap() as i32).collect()
        };
        for position in self.positions().iter().filter(|position| position["ending"].is_null()) {
            let claim = self.claim(position);
            let refuters: Vec<_> = claim["refuters"].as_str().unwrap().split(", ").collect();
            let part = |by: &Move, is_readers: bool| -> Vec<Value> {
                let all = choices.iter().zip(&by.choices);
                let own = all.filter(|(choice, _)| refuters.contains(&choice.name.as_str()) == is_readers);
                own.map(|(choice, &value)| json!([choice.name, choice.describe(value), value])).collect()
            };
            let legal = interpreter.moves(&state(position));
            let mut blind: Vec<_> = legal.iter().map(|by| part(by, false)).collect();
            let mut offered = Vec::new();
            for edge in items(&position["moves"]) {
                let picks: Vec<_> =
                    items(&edge["picks"]).iter().map(|at| self.data["picks"][index(at)].clone()).collect();
                let after = Ok(state(&self.positions()[index(&edge["to"])]));
                let fits =
                    |by: &&Move| part(by, true) == picks && interpreter.apply(&state(position), by) == after;
                let answers: Vec<_> = legal.iter().filter(fits).map(|by| part(by, false)).collect();
                assert!(!answers.is_empty(), "no move does {edge}");
                blind.retain(|answer| answers.contains(answer));
                offered.push(picks);
            }
            assert!(
                legal.iter().all(|by| offered.contains(&part(by, true))),
                "a move is missing in {position}"
            );
            assert!(claim["isResponse"] == true || !blind.is_empty(), "the strategy peeks in {position}");
        }
    }
}

const ENGINES: [Engine; 2] = [Engine::Explicit, Engine::Bdd];

fn with(values: &[(&str, i32)]) -> Settings {
    Settings {
        values: values.iter().map(|&(name, value)| (name.into(), value)).collect(),
        ..Settings::default()
    }
}

fn standoff(formula: &str, engine: Engine, rules: usize) -> Game {
    let game = Game::new("games/standoff.lcgs", &with(&[("lives", 3)]), formula, engine, rules);
    game.assert_is_the_game();
    game
}

#[test]
fn no_play_breaks_an_invariant_that_a_strategy_keeps() {
    for engine in ENGINES {
        let game = standoff("<<ann, bob>> G ann.standing || <<ann, bob>> G !all_down", engine, RULES_PLAYED);
        assert!(game.positions().len() > 1 && game.endings().is_empty() && game.data["isWhole"] == true);
        assert!(game.positions().iter().all(|position| !game.label(position, "all_down")));
    }
}

#[test]
fn a_response_ends_every_play_in_its_goal() {
    for engine in ENGINES {
        let game = standoff("<<ann>> G ann.standing", engine, RULES_PLAYED);
        let claim = &game.data["claims"][0];
        assert_eq!((&claim["isResponse"], &claim["truth"]), (&json!(true), &json!(false)));
        assert!(game.longest_play() >= 2);
        for position in game.positions() {
            assert_eq!(position["ending"] == "decided", !game.label(position, "ann.standing"));
        }
    }
}

#[test]
fn a_play_never_ends_as_lost_where_the_rules_ran_out() {
    let game = standoff("<<ann>> G ann.standing", Engine::Explicit, 1);
    assert_eq!((game.endings(), &game.data["isWhole"]), (BTreeSet::from(["beyond"]), &json!(false)));
}

#[test]
fn a_nested_claim_can_be_disputed_wherever_it_is_not_yet_met() {
    let formula = "A G <<signals, east>> F east.crossing";
    for engine in ENGINES {
        let game = Game::new("games/crossing.lcgs", &with(&[]), formula, engine, RULES_PLAYED);
        game.assert_is_the_game();
        let (outer, inner): (Vec<_>, Vec<_>) =
            game.positions().iter().partition(|at| game.claim(at)["provers"] == "");
        assert_eq!(outer.len(), 9);
        for position in outer {
            assert_eq!(items(&position["challenges"]).is_empty(), game.label(position, "east.crossing"));
        }
        assert!(inner.iter().all(|at| (at["ending"] == "decided") == game.label(at, "east.crossing")));
    }
}

#[test]
fn in_a_swarm_the_reader_has_all_moves_of_the_runner_and_none_of_a_chaser() {
    let mut settings = with(&[("chasers", 2), ("size", 6)]);
    settings.labs.fair = true;
    for engine in ENGINES {
        let game = Game::new("swarms/tag.labs", &settings, "<<Chaser>> F caught = 1", engine, RULES_PLAYED);
        assert!(game.longest_play() > 3 && game.endings() == BTreeSet::from(["decided"]));
        let (model, shown) = (&game.subject.model, game.subject.narrator.variables(&game.subject.model));
        let interpreter = Interpreter::new(model);
        let mut states = HashMap::from([(0, InitialStates::new(model).next().unwrap())]);
        for (at, position) in game.positions().iter().enumerate().filter(|(_, at)| at["ending"].is_null()) {
            let (state, edges) = (states[&at].clone(), items(&position["moves"]));
            let legal = interpreter.moves(&state);
            let is_runners = model.groups[legal[0].group].name.starts_with("Runner");
            assert_eq!(edges.len(), if is_runners { legal.len() } else { 1 });
            for to in edges.iter().map(|edge| index(&edge["to"])) {
                let values = |next: &State| Value::from_iter(shown.iter().map(|(id, _)| next[id.index()]));
                let mut successors = legal.iter().map(|by| interpreter.apply(&state, by).unwrap());
                states.insert(
                    to,
                    successors.find(|next| values(next) == game.positions()[to]["values"]).unwrap(),
                );
            }
        }
    }
}
