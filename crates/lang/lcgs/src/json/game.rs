//! A game given as tables, lowered to one variable whose update looks its successor up.

use std::collections::BTreeMap;

use folkmoot_model::{Binary, Choice, Expr, Exprs, Initial, Interval, Model, Role, Update, Variable};
use folkmoot_source::{Diagnostics, FileId, Span, closest};
use serde::Deserialize;
use serde::de::{IgnoredAny, SeqAccess, Visitor};

use super::Located;
use crate::resolve::{Label, Symbol, Symbols};
use crate::syntax::Name;
use crate::{Game, MAX_PLAYERS, lower};

/// The most moves that a player may have in one state.
const MAX_MOVES: usize = 1 << 20;
const MAX_PROPOSITIONS: usize = 1 << 20;

#[derive(Deserialize)]
#[serde(expecting = "a game: an object with player_count, labeling, moves and transitions")]
struct Tables {
    player_count: usize,
    #[serde(default)]
    initial_state: usize,
    /// Ignored, unless one is a slip for the optional field.
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
    labeling: Vec<Vec<usize>>,
    moves: Vec<Vec<usize>>,
    transitions: Vec<Outcome>,
}

/// A successor, or one outcome for each move of the next player.
enum Outcome {
    State(u64),
    ByMove(Vec<Outcome>),
}

pub fn read_game(file: FileId, source: &str, diagnostics: &mut Diagnostics) -> Option<Game> {
    let json = Located::whole(file, source);
    let tables: Tables = json.read().map_err(|error| diagnostics.push(error)).ok()?;
    let squeezed = |name: &str| name.replace(['_', '-', ' '], "");
    let is_slip = |name: &&String| {
        closest(&squeezed(name), ["initialstate", "initial", "init", "start", "startstate"]).is_some()
    };
    if let Some(name) = tables.others.keys().find(is_slip) {
        let error = json.field(name).unwrap_or(json).error(format!("\"{name}\" is not a field of a game"));
        diagnostics.push(error.hint("did you mean \"initial_state\"?"));
        return None;
    }
    let mut problems = Problems::new();
    tables.check(&mut problems);
    for (field, indices, message) in problems.iter().take(MOST_PROBLEMS) {
        // Places are looked up only now, so that reading a sound file takes a single pass.
        let place = json.field(field).ok().and_then(|start| {
            indices.iter().try_fold(start, |list, &at| list.items().ok()?.get(at).copied())
        });
        let path: String = indices.iter().map(|at| format!("[{at}]")).collect();
        diagnostics.push(place.unwrap_or(json).error(format!("{field}{path} {message}")));
    }
    problems.is_empty().then(|| tables.lower())
}

/// Each with its field and the indices below that.
type Problems = Vec<(&'static str, Vec<usize>, String)>;

const MOST_PROBLEMS: usize = 5;

impl Tables {
    fn check(&self, problems: &mut Problems) {
        let (states, players) = (self.transitions.len(), self.player_count);
        if players > MAX_PLAYERS {
            problems.push(("player_count", vec![], format!("is above the limit of {MAX_PLAYERS}")));
        }
        if self.initial_state >= states {
            problems.push((
                "initial_state",
                vec![],
                format!("is {}, but there are {states} states", self.initial_state),
            ));
        }
        for (field, length) in [("labeling", self.labeling.len()), ("moves", self.moves.len())] {
            if length != states {
                problems.push((field, vec![], format!("has {length} entries, but transitions has {states}")));
            }
        }
        if let Some(state) =
            self.labeling.iter().position(|labels| labels.iter().any(|&label| label >= MAX_PROPOSITIONS))
        {
            problems.push(("labeling", vec![state], format!("must hold numbers below {MAX_PROPOSITIONS}")));
        }
        for (state, (counts, outcome)) in self.moves.iter().zip(&self.transitions).enumerate() {
            if problems.len() >= MOST_PROBLEMS {
                break;
            } else if counts.len() != players {
                problems.push((
                    "moves",
                    vec![state],
                    format!("has {} entries, but there are {players} players", counts.len()),
                ));
            } else if let Some(player) = counts.iter().position(|count| !(1..=MAX_MOVES).contains(count)) {
                problems.push(("moves", vec![state, player], format!("must be between 1 and {MAX_MOVES}")));
            } else if let Err((mut indices, message)) = outcome.check(counts, states) {
                indices.push(state);
                indices.reverse();
                problems.push(("transitions", indices, message));
            }
        }
    }

    fn lower(self) -> Game {
        let (mut model, mut symbols) = (Model::default(), Symbols::default());
        let declare = |symbols: &mut Symbols, text: &str, symbol| {
            symbols
                .declare(None, Name { text, span: Span::default() }, symbol)
                .expect("made-up names differ");
        };
        let variable = model.add_variable(Variable {
            name: "state".into(),
            span: None,
            owner: None,
            role: Role::Data,
            range: Interval::new(0, self.transitions.len() as i32 - 1),
            initial: Initial::exactly(self.initial_state as i32),
            defined: None,
        });
        declare(&mut symbols, "state", Symbol::Variable(variable));
        let state = model.read(variable);
        let mut holders = vec![Vec::new(); self.labeling.iter().flatten().max().map_or(0, |last| last + 1)];
        for (state, labels) in self.labeling.iter().enumerate() {
            labels.iter().for_each(|&label| holders[label].push(state));
        }
        for (number, states) in holders.into_iter().enumerate() {
            let (name, condition) = (format!("prop{number}"), is_among(&mut model.exprs, state, &states));
            declare(&mut symbols, &name, Symbol::Label(number));
            symbols.labels.push(Label { name, condition, hazards: Vec::new() });
        }
        let mut choices = Vec::new();
        for index in 0..self.player_count {
            let name = format!("p{index}");
            let player = model.add_player(&name);
            declare(&mut symbols, &name, Symbol::Player(player));
            let last_moves =
                model.exprs.add_table(self.moves.iter().map(|counts| counts[index] as i32 - 1).collect());
            let high = model.exprs.lookup(last_moves, state);
            choices.push(Choice {
                name,
                player: Some(player),
                low: Expr::FALSE,
                high,
                legal: Expr::TRUE,
                move_names: vec![],
            });
        }
        let value = successor(&mut model.exprs, state, &choices, &self.transitions);
        lower::assemble(model, symbols, choices, vec![Update { variable, value }], Vec::new())
    }
}

/// Whether `state` is one of `members`, which are ascending. The size stays in proportion to their number.
fn is_among(exprs: &mut Exprs, state: Expr, members: &[usize]) -> Expr {
    const SPARSEST_TABLE: usize = 256;
    let length = members.last().map_or(0, |last| last + 1);
    if length >= members.len() * SPARSEST_TABLE {
        let tests: Vec<_> = members.iter().map(|&member| exprs.is(state, member as i32)).collect();
        return exprs.any(tests);
    }
    let mut table = vec![0; length];
    members.iter().for_each(|&member| table[member] = 1);
    let table = exprs.add_table(table);
    exprs.lookup(table, state)
}

/// The trees become one table. An entry is the place of its first child or, below zero, `-1 - successor`.
fn successor(exprs: &mut Exprs, state: Expr, choices: &[Choice], transitions: &[Outcome]) -> Expr {
    let mut order: Vec<&Outcome> = transitions.iter().collect();
    let mut entries = Vec::new();
    while let Some(&outcome) = order.get(entries.len()) {
        match outcome {
            Outcome::State(next) => entries.push(-1 - *next as i32),
            Outcome::ByMove(children) => {
                entries.push(order.len() as i32);
                order.extend(children);
            }
        }
    }
    let table = exprs.add_table(entries);
    let mut entry = exprs.lookup(table, state);
    for (index, choice) in choices.iter().enumerate() {
        let chosen = exprs.choice(index, choice.range(exprs));
        let place = exprs.binary(Binary::Add, entry, chosen);
        let (is_leaf, child) = (exprs.less(entry, Expr::FALSE), exprs.lookup(table, place));
        entry = exprs.if_else(is_leaf, entry, child);
    }
    let (minus_one, last) = (exprs.constant(-1), exprs.constant(transitions.len() as i32 - 1));
    let next = exprs.binary(Binary::Sub, minus_one, entry);
    // Legal moves end at a leaf; this tells the ranges so.
    let next = exprs.binary(Binary::Max, next, Expr::FALSE);
    exprs.binary(Binary::Min, next, last)
}

impl Outcome {
    /// On a problem: the indices that lead to it, innermost first, and what it is.
    fn check(&self, counts: &[usize], states: usize) -> Result<(), (Vec<usize>, String)> {
        let problem = |message| Err((Vec::new(), message));
        match (self, counts) {
            (Self::State(next), _) if *next < states as u64 => Ok(()),
            (Self::State(next), _) => problem(format!("is {next}, but there are {states} states")),
            (Self::ByMove(_), []) => problem("must be a state: every player has moved".into()),
            (Self::ByMove(children), [count, ..]) if children.len() != *count => {
                problem(format!("has {} entries, but the player has {count} moves", children.len()))
            }
            (Self::ByMove(children), [_, rest @ ..]) => {
                children.iter().enumerate().try_for_each(|(at, child)| {
                    child
                        .check(rest, states)
                        .map_err(|(indices, message)| ([indices, vec![at]].concat(), message))
                })
            }
        }
    }
}

impl<'s> Deserialize<'s> for Outcome {
    fn deserialize<D: serde::Deserializer<'s>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OutcomeVisitor)
    }
}

struct OutcomeVisitor;

impl<'s> Visitor<'s> for OutcomeVisitor {
    type Value = Outcome;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("a state's number, or a list with an entry for each move")
    }

    fn visit_u64<E>(self, state: u64) -> Result<Outcome, E> {
        Ok(Outcome::State(state))
    }

    fn visit_seq<A: SeqAccess<'s>>(self, mut items: A) -> Result<Outcome, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Outcome::ByMove)
    }
}
