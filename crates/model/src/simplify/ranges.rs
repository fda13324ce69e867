//! The ranges that variables really keep to: abstract interpretation over intervals.
//!
//! Ranges grow from the initial values. One that keeps growing jumps to the next constant of the model,
//! and at last to its declared end (widening with thresholds); a few exact rounds then take back the excess.

use super::bounds::Bounds;
use super::conditions;
use super::tables::tabulate_sums;
use crate::{Expr, Initial, Interval, Model, Update};

const EXACT_ROUNDS: usize = 2;
/// After this many rounds every variable that is ever written takes its declared range. A large model gets
/// fewer: as many as visit so many expression nodes. The first half of them use thresholds.
const MOST_ROUNDS: usize = 96;
const EFFORT: usize = 1_500_000;
const NARROWING_ROUNDS: usize = 2;
const MOST_FOLLOWED_STEPS: u32 = 200;

struct Transfer {
    conditions: Vec<Expr>,
    updates: Vec<Update>,
    cone: Vec<Expr>,
}

/// A model with exactly the same states, steps and faults, but narrower variables and folded expressions.
pub fn narrow(model: &Model) -> Model {
    narrow_within(model, None)
}

/// Like [`narrow`], but faithful only as far as the properties look ahead. In so many steps even a counter
/// with no bound stays small.
pub fn narrow_for_properties(model: &Model) -> Model {
    narrow_within(
        model,
        model.horizon(0..model.properties.len()).filter(|&steps| steps <= MOST_FOLLOWED_STEPS),
    )
}

fn narrow_within(model: &Model, horizon: Option<u32>) -> Model {
    let mut model = model.clone();
    tabulate_sums(&mut model);
    model.refold();
    let transfers = transfers(&mut model);
    let (initial, thresholds) = (initial_ranges(&model), thresholds(&model, &transfers));
    let mut bounds = Bounds::default();
    let mut ranges = initial.clone();
    let size: usize = transfers.iter().map(|transfer| transfer.cone.len()).sum();
    let most_rounds = (EFFORT / (size + 1)).clamp(2 * EXACT_ROUNDS, MOST_ROUNDS);
    for round in 0.. {
        let mut grown = ranges.clone();
        step(&model, &transfers, &ranges, &mut grown, &mut bounds);
        if grown == ranges {
            break;
        }
        for ((range, new), variable) in ranges.iter_mut().zip(grown).zip(&model.variables) {
            *range = match round {
                ..EXACT_ROUNDS => new,
                _ if round <= most_rounds / 2 => widen(*range, new, &thresholds, variable.range),
                _ => widen(*range, new, &[], variable.range),
            };
        }
        for update in transfers.iter().flat_map(|transfer| &transfer.updates).filter(|_| round == most_rounds)
        {
            ranges[update.variable.index()] = model.variable(update.variable).range;
        }
    }
    for _ in 0..NARROWING_ROUNDS {
        let mut reached = initial.clone();
        step(&model, &transfers, &ranges, &mut reached, &mut bounds);
        ranges = ranges
            .iter()
            .zip(reached)
            .map(|(range, reached)| range.meet(reached).unwrap_or(*range))
            .collect();
    }
    if let Some(steps) = horizon.filter(|&steps| steps as usize * size <= 4 * EFFORT) {
        let limits = std::mem::replace(&mut ranges, initial);
        for _ in 0..steps {
            let before = ranges.clone();
            step(&model, &transfers, &before, &mut ranges, &mut bounds);
            ranges
                .iter_mut()
                .zip(&limits)
                .for_each(|(range, &limit)| *range = range.meet(limit).unwrap_or(limit));
            if ranges == before {
                break;
            }
        }
    }
    let commands = model.groups.iter_mut().flat_map(|group| &mut group.commands);
    for (command, transfer) in commands.zip(&transfers) {
        bounds.reset(&model.exprs, &transfer.cone, &ranges);
        if model.scheduler.is_some()
            && bounds.assume(&model.exprs, &transfer.cone, &transfer.conditions).is_none()
        {
            (command.guard, command.updates, command.hazards) = (Expr::FALSE, Vec::new(), Vec::new());
        }
        command.updates.retain(|update| ranges[update.variable.index()].value().is_none());
    }
    model.variables.iter_mut().zip(ranges).for_each(|(variable, range)| variable.range = range);
    model.refold();
    model
}

fn transfers(model: &mut Model) -> Vec<Transfer> {
    let mut transfers = Vec::new();
    for group in &model.groups {
        for command in &group.commands {
            let conditions = conditions(&mut model.exprs, group, command).concat();
            let values = command.updates.iter().map(|update| update.value);
            let cone = model.exprs.cone(conditions.iter().copied().chain(values));
            transfers.push(Transfer { conditions, updates: command.updates.clone(), cone });
        }
    }
    transfers
}

/// Extends `reached` by what one step from within `ranges` can store.
fn step(
    model: &Model,
    transfers: &[Transfer],
    ranges: &[Interval],
    reached: &mut [Interval],
    bounds: &mut Bounds,
) {
    for Transfer { conditions, updates, cone } in transfers {
        bounds.reset(&model.exprs, cone, ranges);
        if bounds.assume(&model.exprs, cone, conditions).is_none() {
            continue;
        }
        for update in updates {
            // A value outside the declared range is a fault, and is never stored.
            if let Some(stored) = bounds.of(update.value).meet(model.variable(update.variable).range) {
                reached[update.variable.index()] = reached[update.variable.index()].hull(stored);
            }
        }
    }
}

fn initial_ranges(model: &Model) -> Vec<Interval> {
    let listed = |variable: &crate::Variable| match &variable.initial {
        Initial::AnyOf(values) => values.iter().copied().reduce(Interval::hull).unwrap_or(variable.range),
        Initial::Computed(_) => variable.range,
    };
    let mut ranges: Vec<_> = model.variables.iter().map(listed).collect();
    let mut bounds = Bounds::default();
    for (index, variable) in model.variables.iter().enumerate() {
        if let Initial::Computed(value) = variable.initial {
            bounds.reset(&model.exprs, &model.exprs.cone([value]), &ranges);
            ranges[index] = bounds.of(value).meet(variable.range).unwrap_or(variable.range);
        }
    }
    // Renumbering can give a time stamp any rank.
    model.orders.iter().flatten().for_each(|&stamp| ranges[stamp.index()] = model.variable(stamp).range);
    ranges
}

fn thresholds(model: &Model, transfers: &[Transfer]) -> Vec<i32> {
    let constants =
        transfers.iter().flat_map(|transfer| &transfer.cone).filter_map(|&expr| model.exprs.value(expr));
    let mut thresholds: Vec<_> =
        constants.flat_map(|c| [c.saturating_sub(1), c, c.saturating_add(1)]).collect();
    thresholds.sort_unstable();
    thresholds.dedup();
    thresholds
}

fn widen(old: Interval, new: Interval, thresholds: &[i32], declared: Interval) -> Interval {
    let below = thresholds[..thresholds.partition_point(|&threshold| threshold <= new.low)].last();
    let above = thresholds[thresholds.partition_point(|&threshold| threshold < new.high)..].first();
    Interval::new(
        if new.low < old.low { below.map_or(declared.low, |&low| low.max(declared.low)) } else { old.low },
        if new.high > old.high {
            above.map_or(declared.high, |&high| high.min(declared.high))
        } else {
            old.high
        },
    )
}
