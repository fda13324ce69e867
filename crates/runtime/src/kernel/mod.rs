//! Runs state machines with mailboxes on a pool of threads. It knows nothing of conversations or plans.
//!
//! Locks are taken in this order: regions or directory, names, one mailbox, the scheduler's roster.

mod clock;
mod config;
mod context;
mod directory;
mod handle;
mod machine;
mod mailbox;
mod observe;
mod regions;
mod registry;
mod scheduler;
mod system;
mod throttle;
mod timers;
mod turn;

pub use config::Config;
pub use context::{Context, Peer};
pub use directory::Offer;
pub use handle::{Handle, Hold, NameTaken, UnknownAgent};
pub use machine::{Event, Exit, Machine, Step, Wait};
pub use observe::{Console, Loss, TraceEvent, Tracer, Transcript};
pub use regions::{Heard, Speech};
pub(crate) use registry::Address;
pub use system::{Crash, Ending, Outcome, System};
pub use timers::TimerId;
