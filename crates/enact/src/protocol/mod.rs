//! BSPL protocols, enforced while agents run.
//!
//! A [`Cast`] binds agents to roles. Each agent has a [`Player`], which keeps a history for each of its roles.
//! [`Part`] puts one in a Rust agent, and [`Protocols`] in the AgentSpeak agents of a project.

mod agentspeak;
mod cast;
mod courier;
mod declaration;
mod history;
mod instance;
mod knowledge;
mod layout;
mod outlook;
mod part;
mod player;
mod seat;
mod signatures;
mod udp;
mod value;

pub use cast::{Cast, SetupError};
pub use courier::COURIER;
pub use declaration::Protocols;
pub use instance::Instance;
pub use part::{Enacting, Part, Playing};
pub use player::{Emission, NotViable, Notice, Player};
pub use udp::{Udp, read_datagram};
