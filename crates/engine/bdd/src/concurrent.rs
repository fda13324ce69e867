//! The steps of a concurrent game, as next-state functions of the state and the players' moves.

use std::collections::BTreeSet;

use folkmoot_circuit::{Gates, Transition};
use folkmoot_model::{Command, Gravity, Halt, Interpreter, Model, Move, Node, Route, Slot, Temporal, VarId};
use oxidd::Subst;

use crate::diagrams::Bdd;
use crate::encoding::Encoding;
use crate::fixpoint::{Arena, Solver};

pub struct Concurrent<'a> {
    encoding: &'a Encoding<'a>,
    command: &'a Command,
    step: Transition<Bdd>,
    next_state: Subst<Bdd>,
    /// The bits of each player's move.
    cubes: Vec<Bdd>,
}

impl<'a> Concurrent<'a> {
    pub fn new(encoding: &'a Encoding<'a>) -> Result<Self, Halt> {
        let command = &encoding.model.groups[0].commands[0];
        let mut step = encoding.transition(command);
        respect_turns(encoding, command, &mut step);
        let written: Vec<_> = step.updates.iter().map(|(id, _)| *id).collect();
        let next_state = Subst::new(
            encoding.bits(&written, false),
            step.updates.iter().flat_map(|(_, word)| word.bits.clone()).collect(),
        );
        let cube = |(index, choice)| encoding.diagrams.cube(encoding.choice_bits(index, choice));
        let cubes = command.choices.iter().enumerate().map(cube).collect();
        encoding.diagrams.checkpoint().map(|()| Self { encoding, command, step, next_state, cubes })
    }

    pub fn check(&self) -> Result<(), Halt> {
        let Encoding { model, diagrams, .. } = self.encoding;
        let open = || (0..model.properties.len()).filter(|&property| diagrams.referee.is_open(property));
        let horizon = model.horizon(open());
        self.rule_out_faults(
            &diagrams.any(open().map(|property| self.encoding.needs_moves(property))),
            horizon,
        )?;
        Solver::new(self.encoding, self).decide_all(open().collect())
    }

    /// The states that have a legal joint move for which a condition on state and move holds.
    fn with_some_move(&self, condition: &Bdd) -> Bdd {
        let players = self.step.legal.iter().zip(&self.cubes).rev();
        players.fold(condition.clone(), |set, (legal, cube)| self.encoding.diagrams.exists(legal, &set, cube))
    }

    /// Reports a fault if one can be reached within `horizon` steps through states in `through`. Mostly no state
    /// at all has one, and then this takes one round.
    fn rule_out_faults(&self, through: &Bdd, horizon: Option<u32>) -> Result<(), Halt> {
        let Encoding { diagrams, initial, .. } = self.encoding;
        let [cannot_step, cannot_judge] = self.encoding.faulty_states(Gravity::Error);
        let can_step = diagrams.without(through, &cannot_step);
        let faulty =
            diagrams.and(through, &diagrams.or(&cannot_step, &self.with_some_move(&self.step.error)));
        // Ring k holds the states where a fault shows within k steps.
        let mut rings = vec![cannot_judge.clone()];
        let start = loop {
            let latest = &rings[rings.len() - 1];
            if let Some(start) = self.encoding.some_state(&diagrams.and(initial, latest))? {
                break start;
            }
            let onward =
                diagrams.and(&can_step, &self.with_some_move(&diagrams.substitute(latest, &self.next_state)));
            let next = diagrams.any([cannot_judge.clone(), faulty.clone(), onward]);
            if next == *latest || horizon.is_some_and(|steps| rings.len() > steps as usize) {
                return diagrams.checkpoint();
            }
            rings.push(next);
        };
        let (interpreter, mut state) = (Interpreter::new(self.encoding.model), start.clone());
        let mut route = Route { initial: start, ..Route::default() };
        for ring in rings.iter().rev().skip(1) {
            if self.encoding.contains(&faulty, &state) {
                route.last = self
                    .some_move(&state, &self.step.error)?
                    .filter(|_| !self.encoding.contains(&cannot_step, &state));
                break;
            }
            let by =
                self.some_move(&state, &diagrams.substitute(ring, &self.next_state))?.ok_or(Halt::Stopped)?;
            state = interpreter.apply(&state, &by).map_err(|_| Halt::Stopped)?;
            route.moves.push(by);
        }
        diagrams.referee.met(route);
        Err(Halt::Stopped)
    }

    /// A legal joint move from the state for which the condition holds.
    fn some_move(&self, state: &[i32], condition: &Bdd) -> Result<Option<Move>, Halt> {
        let diagrams = self.encoding.diagrams;
        let here = self.encoding.singleton(state);
        let mut moves = diagrams.and(&here, condition);
        let mut choices = Vec::new();
        // One player at a time, since the product of all players' legality can be huge.
        for (index, choice) in self.command.choices.iter().enumerate() {
            let later = self.step.legal.iter().zip(&self.cubes).skip(index + 1).rev();
            let possible = later.fold(moves.clone(), |set, (legal, cube)| diagrams.exists(legal, &set, cube));
            let options = diagrams.and(&possible, &self.step.legal[index]);
            diagrams.checkpoint()?;
            let Some(values) = diagrams.pick(&options) else { return Ok(None) };
            choices.push(self.encoding.chosen(index, choice, &values));
            let literal =
                |bit: u32| diagrams.xor(&diagrams.variable(bit), &diagrams.constant(!values[bit as usize]));
            moves = diagrams.and(
                &moves,
                &diagrams.all(self.encoding.choice_bits(index, choice).into_iter().map(literal)),
            );
        }
        diagrams
            .checkpoint()
            .map(|()| (!diagrams.is_empty(&moves)).then(|| Move { choices, ..Move::default() }))
    }

    /// Forward, through one conjunct for each player and each variable. Each bit is quantified away as soon as
    /// no later conjunct reads it.
    pub fn reachable(&self) -> Result<Bdd, Halt> {
        let Encoding { model, diagrams, initial, .. } = self.encoding;
        let (exprs, choices) = (&model.exprs, &self.command.choices);
        let mut updates: Vec<_> = self.command.updates.iter().zip(&self.step.updates).collect();
        updates.sort_by_key(|(update, _)| self.encoding.bits(&[update.variable], false).into_iter().min());
        let (mut parts, mut is_placed) = (Vec::new(), vec![false; choices.len()]);
        let mut place = |parts: &mut Vec<_>, players: Vec<usize>| {
            for index in players.into_iter().filter(|&index| !std::mem::replace(&mut is_placed[index], true))
            {
                let choice = &choices[index];
                parts.push((
                    self.step.legal[index].clone(),
                    exprs.reads([choice.low, choice.high, choice.legal]),
                    vec![index],
                ));
            }
        };
        for (update, (id, word)) in updates {
            place(&mut parts, exprs.choices_read([update.value]));
            parts.push((
                self.encoding.becomes(*id, Some(word)),
                exprs.reads([update.value]),
                exprs.choices_read([update.value]),
            ));
        }
        let written: Vec<VarId> = self.command.updates.iter().map(|update| update.variable).collect();
        let (mut variables, mut players): (Vec<_>, Vec<_>) = (written.clone(), (0..choices.len()).collect());
        let mut schedule = Vec::new();
        for (relation, reads, chooses) in parts.into_iter().rev() {
            let done: Vec<_> = variables.extract_if(.., |id| reads.contains(id)).collect();
            let cubes = players
                .extract_if(.., |index| chooses.contains(index))
                .map(|index| self.cubes[index].clone());
            schedule.push((relation, diagrams.and(&diagrams.all(cubes), &self.encoding.cube(&done, false))));
        }
        schedule.push((diagrams.constant(true), self.encoding.cube(&variables, false)));
        let back = self.encoding.renaming(&written, false);
        let [cannot_step, _] = self.encoding.faulty_states(Gravity::Error);
        let (mut reached, mut frontier) = (initial.clone(), initial.clone());
        while !diagrams.is_empty(&frontier) {
            let faulty = diagrams.or(
                &diagrams.and(&frontier, &cannot_step),
                &self.with_some_move(&diagrams.and(&frontier, &self.step.error)),
            );
            if !diagrams.is_empty(&faulty) {
                self.rule_out_faults(&reached, None)?;
            }
            let image = schedule
                .iter()
                .rev()
                .fold(frontier, |set, (relation, cube)| diagrams.exists(&set, relation, cube));
            frontier = diagrams.without(&diagrams.substitute(&image, &back), &reached);
            reached = diagrams.or(&reached, &frontier);
        }
        diagrams.checkpoint().map(|()| reached)
    }
}

/// In a game of turns, makes each variable stand still under the moves that whose turn it is rules out.
/// Those moves are quantified away in the end, but until then they would multiply every diagram.
fn respect_turns(encoding: &Encoding, command: &Command, step: &mut Transition<Bdd>) {
    let Encoding { model, diagrams, .. } = encoding;
    let turns = encoding.bits(&turn_variables(model, command), false);
    if turns.is_empty() {
        return;
    }
    let supports: Vec<_> = step.legal.iter().map(|legal| diagrams.support(legal)).collect();
    for (update, (id, word)) in command.updates.iter().zip(&mut step.updates) {
        let seen: BTreeSet<_> =
            word.bits.iter().flat_map(|bit| diagrams.support(bit)).chain(turns.iter().copied()).collect();
        let may_be_legal = diagrams.all(model.exprs.choices_read([update.value]).into_iter().map(|index| {
            diagrams.exists(
                &step.legal[index],
                &diagrams.constant(true),
                &diagrams.cube(supports[index].difference(&seen).copied()),
            )
        }));
        for (bit, old) in word.bits.iter_mut().zip(encoding.bits(&[*id], false)) {
            *bit = diagrams.ite(&may_be_legal, bit, &diagrams.variable(old));
        }
    }
}

/// The small variables that every guard of every move reads.
fn turn_variables(model: &Model, command: &Command) -> Vec<VarId> {
    let guards = command.choices.iter().flat_map(|choice| match model.exprs.node(choice.legal) {
        Node::Select(_, guards) => guards.to_vec(),
        _ => vec![choice.legal],
    });
    let read_by_all = guards
        .map(|guard| model.exprs.reads([guard]))
        .reduce(|all, read| all.into_iter().filter(|id| read.contains(id)).collect());
    read_by_all
        .into_iter()
        .flatten()
        .filter(|&id| model.variable(id).range.size() <= 2 * command.choices.len() as u64)
        .collect()
}

impl Arena for Concurrent<'_> {
    fn force(&self, temporal: &Temporal, set: &Bdd) -> Bdd {
        let diagrams = self.encoding.diagrams;
        let players = Slot::of_concurrent(self.encoding.model, temporal).into_iter().rev();
        players.fold(diagrams.substitute(set, &self.next_state), |set, index| {
            let (legal, cube) = (&self.step.legal[index], &self.cubes[index]);
            match self.command.choices[index].player.is_some_and(|player| temporal.is_seeker(player)) {
                true => diagrams.exists(legal, &set, cube),
                false => diagrams.for_all(legal, &set, cube),
            }
        })
    }

    fn move_into(&self, state: &[i32], set: &Bdd) -> Option<Move> {
        self.some_move(state, &self.encoding.diagrams.substitute(set, &self.next_state)).ok()?
    }

    fn dead_ends(&self) -> Bdd {
        self.encoding.diagrams.constant(false)
    }

    fn care(&self, _: Option<u32>) -> Bdd {
        self.encoding.diagrams.constant(true)
    }
}
