//! Long sums over one player's actions, as tables.
//!
//! `x - take1 - 2 * take2 - ...` has a term for each action, and every engine would work through all of them
//! for each action again. As `x + table[choice]` it is one step.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{command_exprs, replace_in};
use crate::{Binary, Expr, Exprs, Model, Node};

/// Shorter sums stay as they are, since engines make use of knowing which actions an update mentions.
const FEWEST_TERMS: usize = 64;

pub(super) fn tabulate_sums(model: &mut Model) {
    let Model { exprs, groups, .. } = model;
    for command in groups.iter_mut().flat_map(|group| &mut group.commands) {
        if command.choices.iter().all(|choice| choice.move_names.len() < FEWEST_TERMS) {
            continue;
        }
        let places: Vec<_> = command_exprs(command).collect();
        let roots: Vec<_> = places.iter().map(|place| **place).collect();
        // An inner sum has one user, and that is a sum.
        let mut is_inner: HashMap<_, _> = roots.iter().map(|&root| (root, false)).collect();
        let cone = exprs.cone(roots);
        for &user in &cone {
            for operand in exprs.node(user).operands() {
                is_inner.entry(operand).and_modify(|inner| *inner = false).or_insert(is_sum(exprs, user));
            }
        }
        let outer: Vec<_> =
            cone.into_iter().filter(|&expr| is_sum(exprs, expr) && !is_inner[&expr]).collect();
        let shorter: HashMap<_, _> = outer
            .into_iter()
            .filter_map(|sum| Some((exprs.node(sum).clone(), tabulated(exprs, sum, &is_inner)?)))
            .collect();
        replace_in(exprs, places, |_, node| shorter.get(node).copied());
    }
}

fn is_sum(exprs: &Exprs, expr: Expr) -> bool {
    matches!(exprs.node(expr), Node::Binary(Binary::Add | Binary::Sub, ..))
}

/// Numbers wrap, so the terms may be added in any order.
fn tabulated(exprs: &mut Exprs, sum: Expr, is_inner: &HashMap<Expr, bool>) -> Option<Expr> {
    let (mut by_choice, mut others) = (BTreeMap::<Expr, Vec<_>>::new(), Vec::new());
    let mut pending = vec![(sum, 1)];
    while let Some((expr, sign)) = pending.pop() {
        match (exprs.node(expr), weighted_action(exprs, expr)) {
            (&Node::Binary(operator, a, b), _) if is_sum(exprs, expr) && (expr == sum || is_inner[&expr]) => {
                pending.extend([(b, if operator == Binary::Sub { -sign } else { sign }), (a, sign)]);
            }
            (_, Some((choice, action, weight))) => {
                by_choice.entry(choice).or_default().push((action, weight.wrapping_mul(sign)));
            }
            _ => others.push((expr, sign)),
        }
    }
    by_choice.values().any(|terms| terms.len() >= FEWEST_TERMS).then_some(())?;
    for (choice, terms) in by_choice {
        let mut table = vec![0i32; terms.iter().map(|(action, _)| action + 1).max()?];
        terms.into_iter().for_each(|(action, weight)| table[action] = table[action].wrapping_add(weight));
        let table = exprs.add_table(table);
        others.push((exprs.lookup(table, choice), 1));
    }
    let add =
        |total, (term, sign)| exprs.binary(if sign < 0 { Binary::Sub } else { Binary::Add }, total, term);
    Some(others.into_iter().fold(Expr::FALSE, add))
}

/// The choice, the action and the constant of `action * constant`, or of `action ? constant : 0`.
fn weighted_action(exprs: &Exprs, term: Expr) -> Option<(Expr, usize, i32)> {
    let (test, weight) = match *exprs.node(term) {
        Node::Binary(Binary::Mul, test, weight) | Node::If(test, weight, Expr::FALSE) => (test, weight),
        _ => (term, Expr::TRUE),
    };
    let Node::Binary(Binary::Eq, choice, action) = *exprs.node(test) else { return None };
    let action = u16::try_from(exprs.value(action)?).ok()?;
    matches!(exprs.node(choice), Node::Choice(..)).then_some((choice, action.into(), exprs.value(weight)?))
}
