//! Finding the enabled commands of a group without testing each.
//!
//! Most commands of a process wait at one control point, and neighbours in the list wait at neighbouring
//! points. So one test of the range of that variable skips a whole run of them.

use folkmoot_model::{Binary, Command, Expr, Group, Interval, VarId};

use super::Operation::Lt;
use super::Statement;
use super::builder::Builder;

const WAYS: usize = 4;
const LONGEST_TESTED: usize = 8;
/// A routine can end only between runs of this length.
const LONGEST_RUN: usize = 256;

/// Writes a block for each command that is not ruled out, in order. `write` gets the command's number, and has
/// yet to test its guard.
pub(super) fn each_command(
    builder: &mut Builder,
    group: &Group,
    write: &dyn Fn(&mut Builder, usize, &Command),
) {
    let possible = group.commands.iter().enumerate().filter(|(_, command)| command.guard != Expr::FALSE);
    let commands: Vec<_> = possible.filter(|_| group.guard != Expr::FALSE).collect();
    for run in commands.chunks(LONGEST_RUN) {
        block(builder, |builder| {
            builder.require(group.guard);
            split(builder, run, run.len() < commands.len(), write);
        });
        builder.may_split();
    }
}

fn split(
    builder: &mut Builder,
    run: &[(usize, &Command)],
    is_part: bool,
    write: &dyn Fn(&mut Builder, usize, &Command),
) {
    if is_part && let Some((variable, range)) = awaited(builder, run) {
        let value = builder.variable(variable);
        let (below, above) =
            (builder.constant(i64::from(range.low) - 1), builder.constant(i64::from(range.high) + 1));
        for (less, greater) in [(below, value), (value, above)] {
            let holds = builder.compute(Lt, less, greater);
            builder.push(Statement::Require(holds));
        }
    }
    match run.len() {
        ..=LONGEST_TESTED => run
            .iter()
            .for_each(|&(number, command)| block(builder, |builder| write(builder, number, command))),
        length => run
            .chunks(length.div_ceil(WAYS))
            .for_each(|part| block(builder, |builder| split(builder, part, true, write))),
    }
}

/// A variable that each of the guards compares with a constant, and the range of those constants.
fn awaited(builder: &Builder, run: &[(usize, &Command)]) -> Option<(VarId, Interval)> {
    let tests = |command: &Command| {
        let conjuncts = builder.exprs.flatten(Binary::And, command.guard);
        conjuncts.into_iter().filter_map(|conjunct| builder.field_test(conjunct))
    };
    tests(run[0].1).find_map(|(variable, first)| {
        let widen = |range: Interval, (_, command): &(usize, &Command)| {
            let (_, value) = tests(command).find(|test| test.0 == variable)?;
            Some(range.hull(Interval::point(value)))
        };
        Some((variable, run.iter().try_fold(Interval::point(first), widen)?))
    })
}

fn block(builder: &mut Builder, fill: impl FnOnce(&mut Builder)) {
    let body = builder.body(fill);
    builder.push(Statement::Block(body));
}
