//! Programs over packed states, such as "list the successors".
//!
//! A model is lowered once, to structured code over 64-bit registers. That code is interpreted at first,
//! and compiled once interpreting it has cost about as much as compiling would.

mod builder;
mod canonical;
mod dispatch;
mod interpret;
mod native;
mod step;
mod walk;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

pub use canonical::canonical;
pub use step::{ALONE, conditions, successors};
pub use walk::{enabled_commands, values};

/// When to compile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Compile {
    #[default]
    WhenHot,
    Always,
    Never,
}

/// What a run reports besides its records.
pub mod flag {
    /// The records did not fit, and the run was cut short.
    pub const FULL: u64 = 1;
    pub const ERROR: u64 = 2;
    pub const LIMIT: u64 = 4;
    pub const WARNING: u64 = 8;
}

/// Each register is assigned by one statement, or is a constant.
type Register = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operation {
    Add,
    Sub,
    Mul,
    /// Like `Rem`, never by zero.
    Div,
    Rem,
    Min,
    Max,
    Eq,
    Lt,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    /// These three take one operand.
    CountOnes,
    Wrap32,
    Wrap16,
}

#[derive(Clone, Debug)]
enum Statement {
    Load {
        to: Register,
        word: usize,
    },
    Compute {
        to: Register,
        operation: Operation,
        a: Register,
        b: Register,
    },
    Pick {
        to: Register,
        condition: Register,
        then: Register,
        otherwise: Register,
    },
    /// The element at `index`, or 0 if there is none.
    Lookup {
        to: Register,
        table: Arc<[i32]>,
        index: Register,
    },
    /// The word of the state that [`Statement::Lookup`] would name.
    Gather {
        to: Register,
        words: Arc<[i32]>,
        index: Register,
    },
    /// Leaves the enclosing block, or ends its round, if the condition is zero.
    Require(Register),
    Block(Vec<Statement>),
    /// One round for each value from `low` to `high`.
    Each {
        to: Register,
        low: Register,
        high: Register,
        body: Vec<Statement>,
    },
    /// One round for the position of each bit that is set.
    EachBit {
        to: Register,
        mask: Register,
        body: Vec<Statement>,
    },
    Emit(Vec<Register>),
    /// Adds the register's bits to the flags.
    Raise(Register),
}

pub struct Program {
    /// Run in order. Each is compiled on its own, since compile time grows faster than size.
    routines: Vec<Vec<Statement>>,
    /// For each register, its value if it is a constant.
    constants: Vec<Option<i64>>,
    statements: usize,
    state_words: usize,
    pub record_words: usize,
    native: OnceLock<native::Code>,
    /// Whether some thread has set about compiling it.
    is_claimed: AtomicBool,
}

/// One thread's space for running one program.
#[derive(Default)]
pub struct Runner {
    registers: Vec<i64>,
    buffer: Vec<u64>,
    used: usize,
    /// Statements interpreted so far.
    pub effort: usize,
}

impl Runner {
    /// The words of the records emitted so far.
    pub fn words(&self) -> &[u64] {
        &self.buffer[..self.used]
    }

    pub fn words_mut(&mut self) -> &mut [u64] {
        &mut self.buffer[..self.used]
    }

    pub fn truncate(&mut self, words: usize) {
        self.used = words;
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.buffer[..])
    }

    pub fn grow(&mut self) {
        self.buffer.resize(self.buffer.len() * 4, 0);
    }
}

impl Program {
    /// Compiling a statement takes about as long as interpreting it this many times.
    const COMPILE_COST: usize = 1500;

    pub fn runner(&self) -> Runner {
        let registers = self.constants.iter().map(|constant| constant.unwrap_or(0)).collect();
        Runner { registers, buffer: vec![0; 256 * self.record_words], used: 0, effort: 0 }
    }

    /// Appends the state's records to the runner's, and gives the [`flag`]s that were raised.
    #[inline]
    pub fn run(&self, state: &[u64], runner: &mut Runner) -> u64 {
        assert_eq!(state.len(), self.state_words);
        match self.native.get() {
            Some(code) => code.run(state, runner),
            None => interpret::run(&self.routines, state, runner),
        }
    }

    /// Replaces a state by the one record that the program gives for it.
    #[inline]
    pub fn rewrite(&self, state: &mut [u64], runner: &mut Runner) {
        runner.truncate(0);
        self.run(state, runner);
        match state {
            [word] => *word = runner.buffer[0],
            _ => state.copy_from_slice(runner.words()),
        }
    }

    /// Compiles the program if `effort` spent on interpreting it calls for that. Other threads go on
    /// interpreting meanwhile, and all do if Cranelift lacks the processor or may make no code at run time.
    #[inline]
    pub fn warm(&self, policy: Compile, effort: usize) {
        let is_due = match policy {
            Compile::WhenHot => effort > (self.statements + 100) * Self::COMPILE_COST,
            Compile::Always => true,
            Compile::Never => false,
        };
        if is_due
            && !self.is_claimed.load(Ordering::Relaxed)
            && !self.is_claimed.swap(true, Ordering::Relaxed)
            && let Some(code) = native::compile(self)
        {
            self.native.get_or_init(|| code);
        }
    }
}
