//! Source files as agents run them: compiled once, and shared by all agents that use them.

mod library;
mod loader;
mod patterns;
mod plan;

use std::sync::Arc;

pub use library::Library;
pub use loader::{Loader, needs_java};
pub use plan::{Body, END, Op, Plan, Step};

use crate::code::Code;
use crate::logic::Clause;
use crate::term::Term;

#[derive(Default)]
pub struct Program {
    /// In the order written, each with its source.
    pub beliefs: Vec<Clause>,
    pub goals: Vec<Term>,
    pub plans: Vec<Code<Plan>>,
    /// Those plans, and then the default ones that serve messages.
    pub library: Arc<Library>,
}
