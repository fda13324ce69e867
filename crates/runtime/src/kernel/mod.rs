//! Runs state machines with mailboxes on a pool of threads. It knows nothing of conversations or plans.
//!
//! Locks are taken in this order: the audience, regions or directory, names, routes, one mailbox or a
//! transport's own, the scheduler's roster.

mod clock;
mod config;
mod context;
mod directory;
mod gateway;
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
mod transport;
mod turn;

pub use config::Config;
pub use context::{Context, Peer};
pub use directory::Offer;
pub(crate) use gateway::ReceiptSlip;
pub use gateway::{Gateway, Receipt, Rejection};
pub use handle::{Handle, Hold, NameTaken, UnknownAgent};
pub use machine::{Event, Exit, Machine, Step, Wait};
pub use observe::{Console, Loss, TraceEvent, Tracer, Transcript};
pub use regions::{Heard, Speech};
pub(crate) use registry::Address;
pub use system::{Crash, Ending, Outcome, System};
pub use timers::TimerId;
pub use transport::{Change, Parcel, Transport};
