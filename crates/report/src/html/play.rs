//! A game against the evidence, worked out in advance with the reference interpreter.
//!
//! The evidence is the prover, and the reader the refuter. Positions are unfolded breadth first, so a page that
//! cannot hold them all holds those nearest to the start.

mod prover;

use folkmoot_model::{Evidence, InitialStates, Model, Property, Purpose, Slot, State, Step};
use prover::{Ending, Prover};
use serde::Serialize;

use super::Topic;
use super::tables::{Set, Tables, as_list};
use super::timeline::{Columns, Told};
use crate::names::slot_value;
use crate::text;

/// How many rules of a strategy a page has use for.
pub const RULES_PLAYED: usize = 5_000;
/// The unfolding stops at so many moves, or at so many values in all states.
const MOST_MOVES: usize = 50_000;
const MOST_VALUES: usize = 1_000_000;
const MOST_STARTS: usize = 50;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Game {
    columns: usize,
    /// What each start is called, and its position.
    starts: Vec<(String, usize)>,
    positions: Vec<Position>,
    #[serde(serialize_with = "as_list")]
    claims: Set<Claim>,
    /// Part of a move: what is decided, its value in words, and as a number.
    #[serde(serialize_with = "as_list")]
    picks: Set<(String, String, i32)>,
    is_whole: bool,
}

/// What the prover shows, and who is on which side.
#[derive(PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
struct Claim {
    text: String,
    truth: bool,
    provers: String,
    refuters: String,
    /// Whether the prover sees the refuter's move before it makes its own.
    is_response: bool,
    takes_turns: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Position {
    claim: usize,
    steps_left: Option<u32>,
    values: Vec<Option<i32>>,
    ending: Option<Ending>,
    moves: Vec<Edge>,
    /// The same state, as the start of a game about a part of the claim.
    challenges: Vec<usize>,
}

#[derive(Serialize)]
struct Edge {
    #[serde(flatten)]
    told: Told,
    /// The refuter's part.
    picks: Vec<usize>,
    to: usize,
}

struct Unfolding<'a> {
    topic: Topic<'a>,
    prover: Prover<'a>,
    tables: &'a mut Tables,
    found: Set<(Purpose, State)>,
    picks: Set<(String, String, i32)>,
}

impl Game {
    /// `None` if the evidence has no strategy, or if not even a first move fits the page.
    pub fn new(topic: Topic, property: &Property, evidence: &Evidence, tables: &mut Tables) -> Option<Self> {
        let prover = Prover::new(topic.model, evidence)?;
        let columns = Columns::new(topic, tables);
        let mut unfolding = Unfolding { topic, prover, tables, found: Set::default(), picks: Set::default() };
        let mut starts = unfolding.starts(property, evidence);
        let (mut positions, mut claims, mut moves) = (Vec::new(), Set::default(), 0);
        let mut claim_of = foldhash::HashMap::default();
        while let Some((purpose, state)) = unfolding.found.get_index(positions.len()).cloned() {
            let is_full = moves > MOST_MOVES || unfolding.found.len() * state.len() > MOST_VALUES;
            let edges = unfolding.edges(purpose, &state, is_full);
            let challenges = if is_full { Vec::new() } else { unfolding.prover.challenges(purpose, &state) };
            let challenges = challenges.into_iter().map(|part| unfolding.position(part, &state)).collect();
            moves += edges.as_ref().map_or(0, Vec::len);
            let claim = claim_of.entry((purpose.claim, purpose.truth));
            positions.push(Position {
                claim: *claim.or_insert_with(|| claims.insert_full(Claim::new(topic.model, purpose)).0),
                steps_left: purpose.temporal(topic.model).steps().map(|_| purpose.steps_left),
                values: columns.values(&state),
                ending: edges.as_ref().err().copied(),
                moves: edges.unwrap_or_default(),
                challenges,
            });
        }
        let is_held = |position: &Position| position.ending != Some(Ending::Beyond);
        starts.retain(|&(_, start)| is_held(&positions[start]));
        let (is_whole, picks) = (positions.iter().all(is_held), unfolding.picks);
        (!starts.is_empty()).then_some(Self {
            columns: columns.number,
            starts,
            positions,
            claims,
            picks,
            is_whole,
        })
    }
}

impl Claim {
    fn new(model: &Model, purpose: Purpose) -> Self {
        let (text, truth) = text::as_written(model, purpose);
        Self {
            text: text.into(),
            truth,
            provers: text::side(model, purpose, true),
            refuters: text::side(model, purpose, false),
            is_response: text::is_response(model, purpose),
            takes_turns: model.scheduler.is_some(),
        }
    }
}

impl Unfolding<'_> {
    fn position(&mut self, purpose: Purpose, state: &[i32]) -> usize {
        self.found.insert_full((purpose, state.to_vec())).0
    }

    /// Where the evidence's trace hands over to its strategy, or else the initial states.
    fn starts(&mut self, property: &Property, evidence: &Evidence) -> Vec<(String, usize)> {
        let mut starts = Vec::new();
        let mut add = |name: String, purposes: Vec<Purpose>, state: &[i32]| {
            starts.extend(purposes.into_iter().map(|purpose| (name.clone(), purpose, state.to_vec())));
        };
        match &evidence.trace {
            Some(trace) => {
                let name = |taken| if taken == 0 { "the start".into() } else { format!("step {taken}") };
                let left = evidence.beyond_trace.iter().copied();
                let left = left.filter(|&purpose| self.prover.can_play(purpose, trace.last()));
                add(name(trace.steps.len()), left.collect(), trace.last());
                for (taken, &purpose) in evidence.purposes.iter().enumerate().take(MOST_STARTS) {
                    add(name(taken), self.prover.challenges(purpose, trace.state(taken)), trace.state(taken));
                }
                let formula = property.formula.being(evidence.holds);
                add(name(0), self.prover.games(formula, &trace.initial, true), &trace.initial);
            }
            None => {
                let initial: Vec<_> = InitialStates::new(self.topic.model).take(MOST_STARTS).collect();
                for (number, state) in (1..).zip(&initial) {
                    let name = if initial.len() == 1 {
                        "the start".into()
                    } else {
                        format!("initial state {number}")
                    };
                    add(name, self.prover.games(property.formula, state, true), state);
                }
            }
        }
        let is_new = |(name, purpose, state)| {
            let (position, is_new) = self.found.insert_full((purpose, state));
            is_new.then_some((name, position))
        };
        starts.into_iter().filter_map(is_new).take(MOST_STARTS).collect()
    }

    fn edges(&mut self, purpose: Purpose, state: &[i32], is_full: bool) -> Result<Vec<Edge>, Ending> {
        let plan = self.prover.plan(purpose, state)?;
        let steps = if is_full { None } else { self.prover.steps(purpose, state, plan) };
        Ok(steps
            .ok_or(Ending::Beyond)?
            .iter()
            .map(|(step, open)| self.edge(purpose, state, step, open))
            .collect())
    }

    /// The refuter has decided the slots that were `open`.
    fn edge(&mut self, purpose: Purpose, state: &[i32], step: &Step, open: &[Slot]) -> Edge {
        let Topic { model, narrator, sources, .. } = self.topic;
        let name = narrator.caption(model, sources, state, step).name;
        // Where a group is one command of the same name, choosing the group says it all.
        let group = &model.groups[step.by.group];
        let is_telling =
            |slot: &&Slot| **slot != Slot::Command || group.commands.len() > 1 || group.name != name;
        let pick = |&slot: &Slot| {
            let value = slot.read(&step.by).unwrap_or_default();
            let (what, how) = match slot {
                Slot::Command => ("step".into(), name.clone()),
                Slot::Choice(index) => {
                    let choice = &step.by.command(model).choices[index];
                    (choice.name.clone(), choice.describe(value))
                }
                Slot::Group => ("next".into(), slot_value(model, slot, value)),
            };
            self.picks.insert_full((what, how, value)).0
        };
        let picks = open.iter().filter(is_telling).map(pick).collect();
        let to = self.position(purpose.after_step(), &step.to);
        Edge { told: Told::new(self.topic, state, step, self.tables), picks, to }
    }
}
