//! Verified models inside a run: protocols that are enforced, and games that are played.

mod protocol;

pub use protocol::*;
