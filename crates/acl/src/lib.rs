//! FIPA ACL messages, their encodings and conversation rules.

mod agent_id;
mod content;
mod conversation;
mod date;
mod encoding;
mod force;
mod forward;
mod message;
mod performative;
mod protocol;
mod text;

pub use agent_id::{AgentId, Contact};
pub use content::{Content, Native};
pub use conversation::{Conversation, Illegal, Side, usual_replies};
pub use date::{BadDate, Date};
pub use encoding::{DecodeError, MAX_BYTES, MAX_DEPTH, fipa, json, kqml, packed, spade};
pub use force::Force;
pub use forward::{Forward, Targets};
pub use message::Message;
pub use performative::{Performative, UnknownPerformative};
pub use protocol::Protocol;
pub use text::Text;
