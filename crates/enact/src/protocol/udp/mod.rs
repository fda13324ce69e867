//! Enactment over UDP, in the format of the Python `bspl` package.
//!
//! A peer appears in the system as an agent of its name, so its messages are traced like any others.

mod inbound;
mod json;
mod stand_in;
mod wire;

use std::net::SocketAddr;
use std::sync::Arc;

use folkmoot_runtime::{Handle, Text};

use self::inbound::{Door, Listener};
use self::stand_in::StandIn;
use self::wire::Format;
pub use self::wire::read_datagram;
use super::{Cast, SetupError};

/// Connects casts to agents in other processes.
pub struct Udp {
    casts: Vec<Cast>,
    locals: Vec<(Text, SocketAddr)>,
    peers: Vec<(Text, SocketAddr)>,
}

impl Udp {
    pub fn new<'c>(casts: impl IntoIterator<Item = &'c Cast>) -> Self {
        Self { casts: casts.into_iter().cloned().collect(), locals: Vec::new(), peers: Vec::new() }
    }

    /// Receives the messages for an agent of this system at an address.
    pub fn listen(mut self, agent: &str, address: SocketAddr) -> Self {
        self.locals.push((agent.into(), address));
        self
    }

    /// Names an agent in another process, and the address at which it listens.
    pub fn peer(mut self, agent: &str, address: SocketAddr) -> Self {
        self.peers.push((agent.into(), address));
        self
    }

    /// Opens the sockets. While one listens, the system runs until it is stopped.
    pub fn start(self, system: &Handle) -> Result<(), SetupError> {
        if self.peers.is_empty() {
            return Ok(());
        }
        if system.is_virtual_time() {
            return Err(SetupError(
                "UDP cannot be used with virtual time, since peers take real time".into(),
            ));
        }
        let format = Arc::new(Format::new(&self.casts));
        let peers: Vec<_> = self.peers.iter().map(|(name, _)| name.clone()).collect();
        let mut listeners = Vec::new();
        for (at, (first, address)) in self.locals.iter().enumerate() {
            if self.locals[..at].iter().all(|(_, earlier)| earlier != address) {
                let agents =
                    self.locals.iter().filter(|(_, own)| own == address).map(|(name, _)| name.clone());
                let door = Door {
                    address: *address,
                    agents: agents.collect(),
                    peers: peers.clone(),
                    format: Arc::clone(&format),
                };
                let listener = Listener::open(door, system);
                listeners.push(
                    listener.map_err(|error| {
                        SetupError(format!("`{first}` cannot listen at {address}: {error}"))
                    })?,
                );
            }
        }
        for (name, address) in self.peers {
            // The first also reads what comes in.
            let stand_in = StandIn::new(address, Arc::clone(&format), std::mem::take(&mut listeners))
                .map_err(|error| SetupError(format!("cannot reach `{name}` at {address}: {error}")))?;
            system.spawn(name, stand_in).map_err(|taken| SetupError(taken.to_string()))?;
        }
        Ok(())
    }
}
