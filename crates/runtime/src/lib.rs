//! Folkmoot's agents, mailboxes, scheduler, clock and regions.

mod kernel;

pub use folkmoot_acl as acl;
pub use folkmoot_acl::{Content, Force, Message, Performative, Text};
pub use kernel::*;
