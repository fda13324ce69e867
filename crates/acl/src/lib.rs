//! FIPA ACL messages, their encodings and conversation rules.

mod agent_id;
mod content;
mod date;
mod force;
mod message;
mod performative;

pub use agent_id::{AgentId, Contact};
pub use content::{Content, Native};
pub use date::Date;
pub use force::Force;
pub use message::Message;
pub use performative::{Performative, UnknownPerformative};

/// Immutable text that is cheap to clone: up to 23 bytes are stored in place, longer text is shared.
pub type Text = smol_str::SmolStr;
