//! Folkmoot's explicit-state engine.
//!
//! It has two searches, and neither wins everywhere. The [`sweep`] visits states breadth first with a
//! compiled step, on all threads: it suits many states with few moves each. The [`lazy`] search takes the
//! players of a concurrent game one at a time and heads for the goal: it suits many joint moves, and short
//! witnesses. [`explain`] turns what any engine found into evidence.

mod explain;
mod layout;
pub mod lazy;
mod program;
mod simulate;
mod store;
pub mod sweep;

pub use explain::{Extent, explain};
pub use program::Compile;
pub use simulate::{Run, Runs, Settlement, Simulator};
