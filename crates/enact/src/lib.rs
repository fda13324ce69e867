//! Verified models inside a run: protocols that are enforced, and games that are played.

pub mod game;
mod protocol;

pub use protocol::*;
