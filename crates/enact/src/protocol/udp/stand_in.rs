//! The agent that stands for a peer: what it is sent, it packs into datagrams.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use folkmoot_runtime::{Context, Event, Exit, Machine, Step};

use super::inbound::{Knock, Listener};
use super::wire::Format;

/// Messages share a datagram up to this size, which fits an Ethernet frame. One alone may be larger.
const PACKED: usize = 1452;
/// A peer that does not listen yet is tried this often, for this long.
const RETRY: Duration = Duration::from_millis(50);
const PATIENCE: Duration = Duration::from_secs(10);

pub struct StandIn {
    socket: UdpSocket,
    address: SocketAddr,
    format: Arc<Format>,
    /// Datagrams that have not left, each with the number of its messages.
    queue: VecDeque<(Vec<u8>, usize)>,
    refused_since: Option<Duration>,
    is_waiting: bool,
    listeners: Vec<Listener>,
}

impl StandIn {
    pub fn new(address: SocketAddr, format: Arc<Format>, listeners: Vec<Listener>) -> io::Result<Self> {
        let own: IpAddr = match address.ip() {
            IpAddr::V4(ip) => {
                if ip.is_loopback() { Ipv4Addr::LOCALHOST } else { Ipv4Addr::UNSPECIFIED }.into()
            }
            IpAddr::V6(ip) => {
                if ip.is_loopback() { Ipv6Addr::LOCALHOST } else { Ipv6Addr::UNSPECIFIED }.into()
            }
        };
        let socket = UdpSocket::bind((own, 0))?;
        // Only a connected socket is told that nobody listens.
        socket.connect(address)?;
        Ok(Self {
            socket,
            address,
            format,
            queue: VecDeque::new(),
            refused_since: None,
            is_waiting: false,
            listeners,
        })
    }

    fn collect(&mut self, context: &mut Context) {
        let mut text = Vec::new();
        while let Some(event) = context.next_event() {
            let message = match event {
                Event::Message(message) => message,
                other => {
                    self.notice(other);
                    continue;
                }
            };
            text.clear();
            match (self.format.write(&message, &mut text), self.queue.back_mut()) {
                (Err(reason), _) => {
                    context.warn(format!(
                        "cannot pass on {} from {}: {reason}",
                        message.text(),
                        message.sender_name()
                    ));
                }
                _ if text.is_empty() => {}
                (_, Some((datagram, count))) if datagram.len() + text.len() < PACKED => {
                    datagram.pop();
                    [b",", &text[..], b"]"].iter().for_each(|part| datagram.extend_from_slice(part));
                    *count += 1;
                }
                _ => {
                    let mut datagram = Vec::with_capacity(PACKED);
                    [b"[", &text[..], b"]"].iter().for_each(|part| datagram.extend_from_slice(part));
                    self.queue.push_back((datagram, 1));
                }
            }
        }
    }

    fn notice(&mut self, event: Event) {
        match event {
            Event::Timer(_) => self.is_waiting = false,
            Event::Signal(signal) => {
                let knocked = signal.downcast_ref().map(|Knock(address)| *address);
                self.listeners.iter_mut().for_each(|own| own.is_reading |= Some(own.door.address) == knocked);
            }
            _ => {}
        }
    }

    fn flush(&mut self, context: &mut Context, may_wait: bool) {
        while let Some((datagram, count)) = self.queue.front() {
            let sent = self.socket.send(datagram).and_then(|_| self.socket.take_error()?.map_or(Ok(()), Err));
            match sent {
                Ok(()) => self.refused_since = None,
                Err(error) if error.kind() == ErrorKind::ConnectionRefused => {
                    let now = context.now();
                    if may_wait && now - *self.refused_since.get_or_insert(now) < PATIENCE {
                        context.set_timer(RETRY, 0);
                        self.is_waiting = true;
                        return;
                    }
                    let lost: usize = self.queue.drain(..).map(|(_, count)| count).sum();
                    self.refused_since = None;
                    return context
                        .warn(format!("nobody listens at {}; messages lost: {lost}", self.address));
                }
                Err(error) => {
                    context.warn(format!("cannot send to {}: {error}; messages lost: {count}", self.address))
                }
            }
            self.queue.pop_front();
        }
    }
}

impl Machine for StandIn {
    fn step(&mut self, context: &mut Context, _: u32) -> Step {
        self.collect(context);
        if !self.is_waiting {
            self.flush(context, true);
        }
        self.listeners.iter_mut().for_each(|listener| listener.read(context));
        if self.listeners.iter().any(|listener| listener.is_reading) { Step::Busy } else { Step::Idle }
    }

    fn exit(&mut self, context: &mut Context, _: Exit) {
        self.listeners.clear();
        self.collect(context);
        self.flush(context, false);
    }
}
