//! The semantics, written to be read. Engines are tested against this, and evidence is replayed on it.

mod checker;
mod interpreter;

pub use checker::{Reference, ReferenceError};
pub use interpreter::Interpreter;
