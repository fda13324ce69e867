//! Network connections for Folkmoot's agents. This is the only asynchronous code; its callers see none of that.

mod error;
pub mod nats;
mod network;
mod security;
mod websocket;
pub mod xmpp;

pub use error::ConnectError;
pub use network::Network;
pub use security::{Secret, Security};
pub use websocket::WebSocket;
