//! Folkmoot's agents, mailboxes, scheduler, clock and regions.
//!
//! Write an agent with [`Agent`], and run it in a [`System`]. An interpreter for an agent language
//! implements [`Machine`] instead.
//!
//! ```
//! use std::time::Duration;
//! use folkmoot_runtime::{Agent, Message, Performative::*, System};
//!
//! let shop = Agent::new(()).on(QueryRef, |me, query| me.reply(&query, Inform, 3));
//! let buyer = Agent::new(()).on_start(|me| {
//!     let query = Message::new(QueryRef).to("shop").with_content("price");
//!     me.ask(query, Duration::from_secs(1), |me, answer| me.print(answer.unwrap().text()));
//! });
//!
//! let mut system = System::default();
//! system.spawn("shop", shop)?;
//! system.spawn("buyer", buyer)?;
//! assert!(system.run().crashes.is_empty());
//! # Ok::<(), folkmoot_runtime::NameTaken>(())
//! ```

mod agent;
mod console;
mod jsonl;
mod kernel;

pub use agent::{Agent, Answer, Behaviour, Following, Gathered, Me, NoAnswer, Template};
pub use console::BufferedConsole;
pub use folkmoot_acl as acl;
pub use folkmoot_acl::{Content, Force, Forward, Message, Performative, Protocol, Targets, Text};
pub use jsonl::JsonlTracer;
pub use kernel::*;
