//! Noticing that a coalition loses to a scheduler that simply never lets it move.

use std::ops::ControlFlow;

use foldhash::HashSet;
use folkmoot_model::{Claim, Interpreter, Model, Move, State, Temporal};

/// This only decides whether a hint is given, so it gives up early.
const MOST_MOVES: usize = 5_000;

/// Whether the others can go round a loop from `start` that avoids the goal, while a member has a move.
pub(crate) fn is_possible(model: &Model, temporal: &Temporal, start: &State) -> bool {
    let Claim::Atom(goal) = *model.claim(temporal.goal.claim) else { return false };
    let interpreter = Interpreter::new(model);
    let is_member = |by: &Move| model.groups[by.group].owner.is_some_and(|owner| temporal.is_member(owner));
    let mut budget = MOST_MOVES;
    let mut visit = |state: State| {
        let mut visit = Visit { state, member_could_move: false, successors: Vec::new() };
        let _ = interpreter.each_move(&visit.state, |by| {
            match is_member(by) {
                true => visit.member_could_move = true,
                false => visit.successors.extend(interpreter.apply(&visit.state, by)),
            }
            budget = budget.saturating_sub(1);
            if budget == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        visit.successors.retain(|next| budget > 0 && interpreter.holds(goal, next) == temporal.goal.negated);
        visit
    };
    let (mut seen, mut path) = (HashSet::from_iter([start.clone()]), vec![visit(start.clone())]);
    while let Some(last) = path.last_mut() {
        match last.successors.pop() {
            None => _ = path.pop(),
            Some(next) if seen.insert(next.clone()) => path.push(visit(next)),
            Some(next) => {
                if path.iter().skip_while(|visit| visit.state != next).any(|visit| visit.member_could_move) {
                    return true;
                }
            }
        }
    }
    false
}

struct Visit {
    state: State,
    member_could_move: bool,
    /// Those that the others can reach short of the goal, and that are yet to be tried.
    successors: Vec<State>,
}
