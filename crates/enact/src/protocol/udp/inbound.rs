//! A thread that turns datagrams into messages of the runtime.

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::Duration;

use folkmoot_runtime::{Handle, Text};
use socket2::SockRef;

use super::wire::Format;
use crate::protocol::{Cast, Instance};

/// Room for bursts, since what does not fit is lost. The operating system may grant less.
const BUFFER: usize = 8 << 20;
/// After this many warnings, only every time that their number doubles is there another.
const WARNINGS: u64 = 16;

/// Listens, and keeps the system running, until it is dropped.
pub struct Listener {
    socket: UdpSocket,
    is_closed: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

struct Door {
    agents: Vec<Text>,
    peers: Vec<Text>,
    format: Arc<Format>,
    system: Handle,
}

impl Listener {
    /// Only what one of `peers` may send to one of `agents` is let in.
    pub fn open(
        address: SocketAddr,
        agents: Vec<Text>,
        peers: Vec<Text>,
        format: &Arc<Format>,
        system: &Handle,
    ) -> io::Result<Self> {
        let socket = UdpSocket::bind(address)?;
        let _ = SockRef::from(&socket).set_recv_buffer_size(BUFFER);
        // Closing wakes the reader with a datagram. Should that be lost, this does.
        socket.set_read_timeout(Some(Duration::from_millis(200)))?;
        let door = Door { agents, peers, format: Arc::clone(format), system: system.clone() };
        let (reader, hold, is_closed) = (socket.try_clone()?, system.hold(), Arc::<AtomicBool>::default());
        let closed = Arc::clone(&is_closed);
        let thread = std::thread::Builder::new().name("udp".into()).spawn(move || {
            let (mut datagram, mut dropped) = (vec![0; 1 << 16], 0);
            loop {
                match reader.recv_from(&mut datagram) {
                    _ if closed.load(Relaxed) => return drop(hold),
                    Ok((length, source)) => door.admit(&datagram[..length], source, &mut dropped),
                    Err(_) => {}
                }
            }
        })?;
        Ok(Self { socket, is_closed, thread: Some(thread) })
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.is_closed.store(true, Relaxed);
        let _ = self.socket.local_addr().and_then(|own| self.socket.send_to(b"[]", own));
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

impl Door {
    fn receivers<'c>(&'c self, cast: &'c Cast, message: usize) -> impl Iterator<Item = &'c Text> {
        let recipients = &cast.layout().message(message).recipients;
        self.agents.iter().filter(move |&agent| recipients.iter().any(|&role| cast.0.agents[role] == *agent))
    }

    fn admit(&self, datagram: &[u8], source: SocketAddr, dropped: &mut u64) {
        let is_expected = |cast: &Cast, message| {
            self.peers.contains(sender(cast, message)) && self.receivers(cast, message).next().is_some()
        };
        self.format.read(datagram, is_expected, |read| match read {
            Ok(instance) => {
                let Instance { cast, message, .. } = &instance;
                let envelope = instance.envelope().with_sender(sender(cast, *message).clone());
                self.system.inject(envelope.to_each(self.receivers(cast, *message).cloned()));
            }
            Err(reason) => {
                *dropped += 1;
                if *dropped <= WARNINGS || dropped.is_power_of_two() {
                    let count =
                        if *dropped < WARNINGS { String::new() } else { format!(" ({dropped} so far)") };
                    let warning = format!("dropped input from {source}{count}: {reason:.200}");
                    self.system.console().warn(&self.agents[0], &warning);
                }
            }
        });
    }
}

fn sender(cast: &Cast, message: usize) -> &Text {
    &cast.0.agents[cast.layout().message(message).sender]
}
