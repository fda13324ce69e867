//! Turns datagrams into messages of the runtime.
//!
//! An agent reads the socket for as long as datagrams keep coming. Only when they stop does a thread take over
//! the watch. So a busy run wakes no thread for a message, and a flood waits in the socket, not in memory.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use folkmoot_runtime::{Context, Handle, Hold, Text};
use socket2::SockRef;

use super::wire::Format;
use crate::protocol::{Cast, Instance};

/// Room for bursts, since what does not fit is lost. The operating system may grant less.
const BUFFER: usize = 8 << 20;
const LARGEST_DATAGRAM: usize = 1 << 16;
/// Once this many bytes have been read in a turn, their receivers get theirs.
const BYTES_A_TURN: usize = 4096;
/// How long the agent goes on looking after a datagram. A prompt answer then needs no thread woken.
const LINGER: Duration = Duration::from_micros(100);
/// After this many warnings, only every time that their number doubles is there another.
const WARNINGS: u64 = 16;

/// The signal that a datagram waits at this address.
pub struct Knock(pub SocketAddr);

/// Who may speak to whom at one address.
pub struct Door {
    pub address: SocketAddr,
    pub agents: Vec<Text>,
    /// The first of these reads the socket.
    pub peers: Vec<Text>,
    pub format: Arc<Format>,
}

/// Listens, and keeps the system running, until it is dropped.
pub struct Listener {
    pub door: Door,
    /// Whether the socket is the agent's to read.
    pub is_reading: bool,
    socket: UdpSocket,
    datagram: Vec<u8>,
    dropped: u64,
    silent_since: Option<Duration>,
    /// The thread, and the way to hand it the watch.
    watcher: Option<(JoinHandle<()>, Sender<()>)>,
    _hold: Hold,
}

impl Listener {
    pub fn open(door: Door, system: &Handle) -> io::Result<Self> {
        let socket = UdpSocket::bind(door.address)?;
        let _ = SockRef::from(&socket).set_recv_buffer_size(BUFFER);
        // Closing wakes the thread with a datagram. Should that be lost, this does.
        socket.set_read_timeout(Some(Duration::from_secs(1)))?;
        socket.set_nonblocking(true)?;
        let (watched, (watch, turns)) = (socket.try_clone()?, mpsc::channel());
        let (handle, reader, address) = (system.clone(), door.peers[0].clone(), door.address);
        let thread = std::thread::Builder::new().name("udp".into()).spawn(move || {
            for () in turns {
                let _ = watched.set_nonblocking(false);
                let _ = watched.peek(&mut [0]);
                let _ = watched.set_nonblocking(true);
                let _ = handle.signal(&reader, Knock(address));
            }
        })?;
        let (datagram, watcher) = (vec![0; LARGEST_DATAGRAM], Some((thread, watch)));
        Ok(Self {
            door,
            is_reading: true,
            socket,
            datagram,
            dropped: 0,
            silent_since: None,
            watcher,
            _hold: system.hold(),
        })
    }

    /// Reads some of what has come. If nothing has for a while, the thread takes over.
    pub fn read(&mut self, context: &mut Context) {
        let mut bytes = 0;
        while self.is_reading && bytes < BYTES_A_TURN {
            match self.socket.recv_from(&mut self.datagram) {
                Ok((length, source)) => {
                    self.silent_since = None;
                    bytes += length.max(64);
                    self.door.admit(&self.datagram[..length], source, &mut self.dropped, context);
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock && bytes == 0 => {
                    let now = context.now();
                    if now - *self.silent_since.get_or_insert(now) < LINGER {
                        return std::thread::yield_now();
                    }
                    self.is_reading = false;
                    self.watcher.iter().for_each(|(_, watch)| _ = watch.send(()));
                }
                Err(_) => return,
            }
        }
    }
}

impl Drop for Listener {
    /// The port is free when this returns.
    fn drop(&mut self) {
        if let Some((thread, watch)) = self.watcher.take() {
            drop(watch);
            let _ = self.socket.send_to(b"[]", self.door.address);
            let _ = thread.join();
        }
    }
}

impl Door {
    fn receivers<'c>(&'c self, cast: &'c Cast, message: usize) -> impl Iterator<Item = &'c Text> {
        let recipients = &cast.layout().message(message).recipients;
        self.agents.iter().filter(move |&agent| recipients.iter().any(|&role| cast.0.agents[role] == *agent))
    }

    fn admit(&self, datagram: &[u8], source: SocketAddr, dropped: &mut u64, context: &mut Context) {
        let is_expected = |cast: &Cast, message| {
            self.peers.contains(sender(cast, message)) && self.receivers(cast, message).next().is_some()
        };
        self.format.read(datagram, is_expected, |read| match read {
            Ok(instance) => {
                let Instance { cast, message, .. } = &instance;
                let envelope = instance.envelope().to_each(self.receivers(cast, *message).cloned());
                match sender(cast, *message) {
                    own if own == context.name() => context.send(envelope),
                    other => context.inject(envelope.with_sender(other.clone())),
                }
            }
            Err(reason) => {
                *dropped += 1;
                if *dropped <= WARNINGS || dropped.is_power_of_two() {
                    let count =
                        if *dropped < WARNINGS { String::new() } else { format!(" ({dropped} so far)") };
                    context.warn(format!("dropped input from {source}{count}: {reason:.200}"));
                }
            }
        });
    }
}

fn sender(cast: &Cast, message: usize) -> &Text {
    &cast.0.agents[cast.layout().message(message).sender]
}
