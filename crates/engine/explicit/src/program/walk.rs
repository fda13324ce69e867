//! The programs of a simulation, which follows one move at a time over a spread state.

use folkmoot_model::{Expr, Exprs, Hazard, Model};

use super::builder::Builder;
use super::dispatch::each_command;
use super::step::raise;
use super::{Program, Statement};
use crate::layout::Layout;

/// Emits each value as a record of one word, and raises the flags of the hazards.
pub fn values(exprs: &Exprs, layout: &Layout, values: &[Expr], hazards: &[Hazard]) -> Program {
    const PER_STATEMENT: usize = 8;
    let mut builder = Builder::new(exprs, layout);
    raise(&mut builder, hazards);
    for some in values.chunks(PER_STATEMENT) {
        let registers = some.iter().map(|&value| builder.value(value)).collect();
        builder.push(Statement::Emit(registers));
        // A new routine computes again what it shares with the last, which only wide updates make up for.
        if values.len() > 16 * PER_STATEMENT {
            builder.may_split();
        }
    }
    builder.finish(1)
}

/// Emits `group << 32 | command` for each command whose guards hold, in ascending order, and raises the
/// flags of the model's hazards.
pub fn enabled_commands(model: &Model, layout: &Layout) -> Program {
    let mut builder = Builder::new(&model.exprs, layout);
    raise(&mut builder, &model.hazards);
    for (number, group) in (0i64..).zip(&model.groups) {
        each_command(&mut builder, group, &|builder, index, command| {
            builder.require(command.guard);
            let name = builder.constant(number << 32 | index as i64);
            builder.push(Statement::Emit(vec![name]));
        });
    }
    builder.finish(1)
}
