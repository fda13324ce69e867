//! Planning one step by listing its moves, as suits a scheduled model.

use std::ops::ControlFlow;

use foldhash::HashMap;
use folkmoot_model::{Halt, Interpreter, Move, Plan, Purpose, Slot, State};

use super::{Judge, Plans};

/// Where any one winning move will do, so many more are looked at for a better one.
const MOVES_AFTER_A_WIN: usize = 1000;
const BYTES_PER_OUTCOME: usize = 400;

struct Outcome {
    by: Move,
    /// The next state and its cost, if the prover wins there.
    won: Option<(State, u32)>,
}

struct Candidate {
    plan: usize,
    worst_cost: u32,
    successors: Vec<State>,
}

/// Among winning moves it takes the cheapest, and then one into a `preferred` state.
pub(super) fn plan(
    judge: &mut Judge,
    plans: &mut Plans,
    purpose: Purpose,
    state: &[i32],
    preferred: &HashMap<State, usize>,
) -> Result<Option<(usize, Vec<State>)>, Halt> {
    let (model, ceiling) = (judge.model, judge.ceiling(purpose, state));
    let is_one_path = purpose.temporal(model).is_controlled_by(model, purpose.truth);
    let (mut outcomes, mut since_first_win) = (Vec::new(), 0);
    let listing = Interpreter::new(model).each_move(state, |by| {
        let won = judge.interpreter.apply(state, by).ok().and_then(|next| {
            let cost = judge.cost(purpose.after_step(), &next).filter(|&cost| cost < ceiling)?;
            let cost = if preferred.contains_key(&next) { 0 } else { cost };
            Some((next, cost))
        });
        if won.is_some() || !is_one_path {
            outcomes.push(Outcome { by: by.clone(), won });
        }
        since_first_win += usize::from(is_one_path && !outcomes.is_empty());
        match judge.spend_holding(outcomes.len() * (size_of_val(state) + BYTES_PER_OUTCOME)) {
            Ok(()) if since_first_win < MOVES_AFTER_A_WIN => ControlFlow::Continue(()),
            ending => ControlFlow::Break(ending),
        }
    });
    listing.break_value().transpose()?;
    let slots: Vec<Slot> = match model.scheduler {
        Some(_) => (0..2 + outcomes.iter().map(|outcome| outcome.by.choices.len()).max().unwrap_or(0))
            .map(Slot::at_depth)
            .collect(),
        None => Slot::of_concurrent(model, purpose.temporal(model)).into_iter().map(Slot::Choice).collect(),
    };
    outcomes
        .sort_by_cached_key(|outcome| slots.iter().map(|slot| slot.read(&outcome.by)).collect::<Vec<_>>());
    let is_provers = |group, slot| purpose.is_provers(model, group, slot);
    Ok(decide(&outcomes, &slots, &is_provers, plans).map(|found| (found.plan, found.successors)))
}

/// Plans the remaining slots, for moves that agree on all earlier ones.
fn decide(
    outcomes: &[Outcome],
    slots: &[Slot],
    is_provers: &dyn Fn(usize, Slot) -> bool,
    plans: &mut Plans,
) -> Option<Candidate> {
    let first = outcomes.first()?;
    let Some((&slot, rest)) = slots.split_first().filter(|(slot, _)| slot.read(&first.by).is_some()) else {
        let (next, worst_cost) = first.won.clone()?;
        return Some(Candidate { plan: plans.add(Plan::Done), worst_cost, successors: vec![next] });
    };
    let options = outcomes.chunk_by(|a, b| slot.read(&a.by) == slot.read(&b.by));
    let options = options.map(|same| slot.read(&same[0].by).zip(decide(same, rest, is_provers, plans)));
    if is_provers(first.by.group, slot) {
        let (value, best) = options.flatten().min_by_key(|(value, candidate)| {
            let gives_up_the_move = slot == Slot::Group && !is_provers(*value as usize, Slot::Command);
            (gives_up_the_move, candidate.worst_cost)
        })?;
        return Some(Candidate { plan: plans.add(Plan::Pick { slot, value, then: best.plan }), ..best });
    }
    let all: Vec<_> = options.collect::<Option<_>>()?;
    Some(Candidate {
        plan: plans.add(Plan::Respond {
            slot,
            arms: all.iter().map(|(value, candidate)| (*value, candidate.plan)).collect(),
        }),
        worst_cost: all.iter().map(|(_, candidate)| candidate.worst_cost).max()?,
        successors: all.into_iter().flat_map(|(_, candidate)| candidate.successors).collect(),
    })
}
