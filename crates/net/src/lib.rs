//! Network connections for Folkmoot's agents. This is the only asynchronous code; its callers see none of that.

mod network;
mod websocket;

pub use network::Network;
pub use websocket::WebSocket;
