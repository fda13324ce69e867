//! Folkmoot's symbolic engine on a SAT solver.
//!
//! It takes the properties that turn on whether one path exists. Bounded model checking looks for that path
//! among any number of initial states; k-induction and IC3 prove that there is none of any length.

mod bounded;
mod ic3;
mod induction;
mod quest;
mod solver;
mod unrolling;

use folkmoot_model::{Halt, Model, Move, OnePath, Referee, State};

use bounded::Bounded;
use ic3::Ic3;
use induction::Induction;
use quest::Quest;
use solver::{Budget, Solver};

/// Which proofs to attempt besides bounded model checking.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Proofs {
    #[default]
    Both,
    Induction,
    Ic3,
}

/// What comes of one more round of a method.
enum Advance {
    Undecided,
    /// The method can do no more.
    Exhausted,
    Path(Vec<State>, Vec<Move>),
    /// There is no path, and no fault on the way to one.
    NoPath,
}

trait Method {
    fn advance(&mut self) -> Result<Advance, Halt>;
}

/// Whether the engine can take the property.
pub fn suits(model: &Model, property: usize) -> bool {
    Quest::of(model, property).is_some()
}

/// Some initial state, if there is one. Constraints that defeat a plain search are no trouble here.
pub fn initial_state(model: &Model, poll: &dyn Fn(usize) -> Result<(), Halt>) -> Result<Option<State>, Halt> {
    let budget = Budget::new(poll);
    let solver = Solver::new(&budget, false);
    let (words, initial) = unrolling::first_state(model, &solver, true);
    Ok(solver
        .is_satisfiable(&[initial])?
        .then(|| words.iter().map(|word| solver.number(word.low, &word.bits)).collect()))
}

/// Decides the open properties that it [`suits`].
pub fn check(model: &Model, proofs: Proofs, referee: &dyn Referee) -> Result<(), Halt> {
    /// Each property in hand has three solvers, and a copy of the expressions in each.
    const AT_ONCE: usize = 24;
    let mut pending: Vec<_> = (0..model.properties.len()).collect();
    let (mut suits_all, mut effort) = (true, 1 << 8);
    // While there are several groups, they take turns of growing length, so that a hard property holds up no other.
    while !pending.is_empty() {
        effort = if pending.len() <= AT_ONCE { u64::MAX } else { u64::saturating_mul(effort, 4) };
        for group in std::mem::take(&mut pending).chunks(AT_ONCE) {
            let open = group.iter().filter(|&&property| referee.is_open(property));
            let quests: Vec<_> = open.map(|&property| Quest::of(model, property)).collect();
            suits_all &= quests.iter().all(Option::is_some);
            pending.extend(pursue(
                model,
                &Vec::from_iter(quests.into_iter().flatten()),
                proofs,
                effort,
                referee,
            )?);
        }
    }
    match suits_all {
        true => Ok(()),
        false => Err(Halt::Beyond("the SAT engine takes only properties that one path can settle".into())),
    }
}

/// The method that has worked least goes next, until each has made `most_effort`. Gives the properties on which
/// more can be done.
fn pursue(
    model: &Model,
    quests: &[Quest],
    proofs: Proofs,
    most_effort: u64,
    referee: &dyn Referee,
) -> Result<Vec<usize>, Halt> {
    // Work stops when the property that it is for has been decided.
    let current = std::cell::Cell::new(0);
    let poll = |bytes| {
        referee.poll(bytes).and(if referee.is_open(current.get()) { Ok(()) } else { Err(Halt::Stopped) })
    };
    let budget = Budget::new(&poll);
    let mut methods: Vec<(u64, &Quest, Box<dyn Method>)> = Vec::new();
    for quest in quests {
        methods.push((0, quest, Box::new(Bounded::new(quest, &budget, referee))));
        if quest.is_reachability() && proofs != Proofs::Ic3 {
            methods.push((0, quest, Box::new(Induction::new(quest, &budget))));
        }
        if quest.is_reachability() && proofs != Proofs::Induction {
            methods.push((0, quest, Box::new(Ic3::new(quest, &budget))));
        }
    }
    loop {
        methods.retain(|(_, quest, _)| referee.is_open(quest.property));
        let least = (0..methods.len()).min_by_key(|&at| methods[at].0);
        let Some(next) = least.filter(|&at| methods[at].0 < most_effort) else {
            let mut unfinished: Vec<_> = methods.iter().map(|(_, quest, _)| quest.property).collect();
            unfinished.dedup();
            return Ok(unfinished);
        };
        let (effort, quest, method) = &mut methods[next];
        let before = budget.effort();
        current.set(quest.property);
        match method.advance() {
            Ok(Advance::Undecided) => *effort += budget.effort() - before + 1,
            Ok(Advance::Exhausted) => _ = methods.remove(next),
            Ok(Advance::Path(path, moves)) => {
                quest.conclude(Some(&path), &mut OnePath::new(model, quest.truth, &path).by(moves), referee)
            }
            Ok(Advance::NoPath) => quest.conclude(None, &mut OnePath::new(model, quest.truth, &[]), referee),
            Err(Halt::Stopped) if !referee.is_open(quest.property) => {}
            Err(halt) => return Err(halt),
        }
    }
}
