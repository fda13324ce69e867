//! AgentSpeak for Folkmoot: the language as Jason 3.3 runs it, its project files, KQML-S and VEsNA bodies.
//!
//! A [`Project`] gathers agents and the Rust code that they may call, and starts them in a
//! [`System`](folkmoot_runtime::System), beside any Rust agents.
//!
//! ```
//! use folkmoot_agentspeak::Project;
//! use folkmoot_runtime::System;
//!
//! let mut system = System::default();
//! Project::new()
//!     .agent("ada", r#"!greet. +!greet <- text.shout("hello", Loud); .print(Loud)."#)
//!     .action("text.shout", |call| call.unify(1, folkmoot_agentspeak::Term::string(call.string(0)?.to_uppercase())))
//!     .start(&system)?;
//! system.run();
//! # Ok::<(), folkmoot_agentspeak::StartError>(())
//! ```

mod actions;
mod body;
mod code;
mod environment;
mod faculty;
mod fault;
mod logic;
mod mind;
mod packing;
mod platform;
mod program;
mod project;
mod syntax;
mod term;

pub use actions::Call;
pub use body::{Bodies, Link};
pub use environment::{Environment, Percepts, Scene};
pub use faculty::{Awareness, Faculty};
pub use fault::Fault;
pub use packing::Terms;
pub use project::{Block, Extension, MAIN_NODE, Project, Setting, Setup, StartError, Started, Word};
pub use syntax::SyntaxError;
pub use term::{Symbol, Term};
