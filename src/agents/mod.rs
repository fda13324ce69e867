//! Running agents, written in Rust or in AgentSpeak, in one [`System`].
//!
//! A Rust agent is an [`Agent`]. AgentSpeak agents come in a [`Project`], which is also where internal actions
//! and an [`Environment`] are registered.
//!
//! ```
//! use folkmoot::agents::{Agent, Performative, Project, System};
//!
//! let mut system = System::default();
//! let oracle = Agent::new(()).on(Performative::QueryRef, |me, question| {
//!     me.reply(&question, Performative::Inform, "answer(42)");
//! });
//! system.spawn("oracle", oracle)?;
//! Project::new()
//!     .agent("pilgrim", "!ask. +!ask <- .send(oracle, askOne, answer(_), answer(N)); .print(N).")
//!     .start(&system)?;
//! system.run();
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "net")]
mod network;

pub use folkmoot_agentspeak::*;
pub use folkmoot_enact as enact;
pub use folkmoot_runtime::*;
#[cfg(feature = "net")]
pub use network::*;

/// An empty project that understands all that a project file can declare, as `folkmoot run` does.
pub fn project() -> Project {
    Project::new().extension(enact::Protocols::new()).extension(enact::game::Games)
}
