//! Smaller models with the same verdicts, shared by all engines.
//!
//! A simplified model keeps the numbers of all variables, groups, commands, choices and claims, so a move
//! in it is a move in the original. What it has no need of becomes constant.

mod abstraction;
mod bounds;
mod moves;
mod ranges;
mod slice;
mod tables;

pub use abstraction::{Abstraction, Tests, abstraction, inevitability};
pub use moves::merge_moves;
pub use ranges::{narrow, narrow_for_properties};
pub use slice::{Slice, slice};

use crate::{Claim, Command, Expr, Exprs, Group, Hazard, Initial, Model, Node};

/// What must hold for the command to be made with given choices.
fn conditions(exprs: &mut Exprs, group: &Group, command: &Command) -> Vec<Vec<Expr>> {
    let mut conditions = vec![vec![group.guard, command.guard]];
    for (index, choice) in command.choices.iter().enumerate() {
        let value = exprs.choice(index, choice.range(exprs));
        conditions.push(vec![
            exprs.at_most(choice.low, value),
            exprs.at_most(value, choice.high),
            choice.legal,
        ]);
    }
    conditions
}

fn hazard_exprs(hazards: &mut [Hazard]) -> impl Iterator<Item = &mut Expr> {
    hazards.iter_mut().flat_map(|hazard| std::iter::once(&mut hazard.condition).chain(&mut hazard.value))
}

fn command_exprs(command: &mut Command) -> impl Iterator<Item = &mut Expr> {
    let choices =
        command.choices.iter_mut().flat_map(|choice| [&mut choice.low, &mut choice.high, &mut choice.legal]);
    let updates = command.updates.iter_mut().map(|update| &mut update.value);
    std::iter::once(&mut command.guard)
        .chain(choices)
        .chain(updates)
        .chain(hazard_exprs(&mut command.hazards))
}

fn replace_in(
    exprs: &mut Exprs,
    places: Vec<&mut Expr>,
    replace: impl FnMut(&mut Exprs, &Node) -> Option<Expr>,
) {
    let old: Vec<Expr> = places.iter().map(|place| **place).collect();
    places.into_iter().zip(exprs.substitute(&old, replace)).for_each(|(place, new)| *place = new);
}

impl Model {
    /// Rebuilds every expression from the variables' present ranges, and drops what can no longer happen.
    fn refold(&mut self) {
        let Model {
            exprs, variables, groups, hazards, initial_constraints, labels, properties, claims, ..
        } = self;
        let ranges: Vec<_> = variables.iter().map(|variable| variable.range).collect();
        let mut places: Vec<&mut Expr> = hazard_exprs(hazards).chain(initial_constraints).collect();
        places.extend(labels.iter_mut().map(|(_, condition)| condition));
        places.extend(properties.iter_mut().flat_map(|property| hazard_exprs(&mut property.hazards)));
        places.extend(
            claims
                .iter_mut()
                .filter_map(|claim| if let Claim::Atom(atom) = claim { Some(atom) } else { None }),
        );
        for variable in variables {
            if let Initial::Computed(value) = &mut variable.initial {
                places.push(value);
            }
        }
        for Group { guard, commands, .. } in groups.iter_mut() {
            places.extend(commands.iter_mut().flat_map(command_exprs).chain([guard]));
        }
        replace_in(exprs, places, |exprs, node| match *node {
            Node::Variable(id, _) => Some(exprs.variable(id, ranges[id.index()])),
            _ => None,
        });
        let can_happen = |hazard: &Hazard| hazard.condition != Expr::FALSE;
        for command in groups.iter_mut().flat_map(|group| &mut group.commands) {
            let choices: Vec<_> = command.choices.iter().map(|choice| choice.range(exprs)).collect();
            if !choices.is_empty() {
                replace_in(exprs, command_exprs(command).collect(), |exprs, node| match *node {
                    Node::Choice(index, _) => Some(exprs.choice(index, choices[index])),
                    _ => None,
                });
            }
            command.hazards.retain(can_happen);
        }
        hazards.retain(can_happen);
        properties.iter_mut().for_each(|property| property.hazards.retain(can_happen));
    }
}
