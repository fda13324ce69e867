//! Running a program without compiling it.

use std::ops::ControlFlow;

use super::{Operation, Runner, Statement, flag};

pub(super) fn run(routines: &[Vec<Statement>], state: &[u64], runner: &mut Runner) -> u64 {
    let mut flags = 0;
    match routines.iter().try_for_each(|routine| block(routine, state, runner, &mut flags)) {
        ControlFlow::Continue(()) => flags,
        ControlFlow::Break(()) => flags | flag::FULL,
    }
}

/// Breaks when the buffer is full.
fn block(statements: &[Statement], state: &[u64], runner: &mut Runner, flags: &mut u64) -> ControlFlow<()> {
    for statement in statements {
        runner.effort += 1;
        let of = |register: u32| runner.registers[register as usize];
        match *statement {
            Statement::Load { to, word } => runner.registers[to as usize] = state[word] as i64,
            Statement::Compute { to, operation, a, b } => {
                runner.registers[to as usize] = operation.apply(of(a), of(b))
            }
            Statement::Pick { to, condition, then, otherwise } => {
                runner.registers[to as usize] = of(if of(condition) != 0 { then } else { otherwise });
            }
            Statement::Lookup { to, ref table, index } => {
                runner.registers[to as usize] =
                    table.get(of(index) as usize).map_or(0, |&value| value.into());
            }
            Statement::Gather { to, ref words, index } => {
                let word = words.get(of(index) as usize).map_or(0, |&word| word as usize);
                runner.registers[to as usize] = state[word] as i64;
            }
            Statement::Require(condition) if of(condition) == 0 => break,
            Statement::Require(_) => {}
            Statement::Block(ref body) => block(body, state, runner, flags)?,
            Statement::Each { to, low, high, ref body } => {
                for value in of(low)..=of(high) {
                    runner.registers[to as usize] = value;
                    block(body, state, runner, flags)?;
                }
            }
            Statement::EachBit { to, mask, ref body } => {
                let mut rest = of(mask) as u64;
                while rest != 0 {
                    runner.registers[to as usize] = rest.trailing_zeros().into();
                    block(body, state, runner, flags)?;
                    rest &= rest - 1;
                }
            }
            Statement::Emit(ref words) => {
                let Some(record) = runner.buffer.get_mut(runner.used..runner.used + words.len()) else {
                    return ControlFlow::Break(());
                };
                record
                    .iter_mut()
                    .zip(words)
                    .for_each(|(slot, &word)| *slot = runner.registers[word as usize] as u64);
                runner.used += words.len();
            }
            Statement::Raise(bits) => *flags |= of(bits) as u64,
        }
    }
    ControlFlow::Continue(())
}

impl Operation {
    #[inline]
    pub(super) fn apply(self, a: i64, b: i64) -> i64 {
        match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::Div => a / b,
            Self::Rem => a % b,
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::Eq => (a == b).into(),
            Self::Lt => (a < b).into(),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::ShiftLeft => a.wrapping_shl(b as u32),
            Self::ShiftRight => (a as u64).wrapping_shr(b as u32) as i64,
            Self::CountOnes => a.count_ones().into(),
            Self::Wrap32 => (a as i32).into(),
            Self::Wrap16 => (a as i16).into(),
        }
    }
}
