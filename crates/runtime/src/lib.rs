//! Folkmoot's agents, mailboxes, scheduler, clock and regions.

mod console;
mod jsonl;
mod kernel;

pub use console::BufferedConsole;
pub use folkmoot_acl as acl;
pub use folkmoot_acl::{Content, Force, Message, Performative, Text};
pub use jsonl::JsonlTracer;
pub use kernel::*;
