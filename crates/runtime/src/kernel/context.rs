//! What an agent can do in its turn.

use std::fmt::Display;
use std::ops::Deref;
use std::time::Duration;

use folkmoot_acl::{Message, Text};
use rand::{Rng, RngCore, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

use super::clock::nanos;
use super::mailbox::Own;
use super::registry::Address;
use super::scheduler::Queue;
use super::{Event, Handle, TimerId, TraceEvent, UnknownAgent};

/// An agent's view of the system during a step. All that a [`Handle`] can do is available too.
pub struct Context<'a> {
    pub(super) handle: &'a Handle,
    pub(super) queue: Queue<'a>,
    pub(super) own: &'a mut Own,
}

/// An agent's name that remembers where its mailbox is, which saves a look-up on each send.
#[derive(Clone, Debug)]
pub struct Peer {
    name: Text,
    address: Option<Address>,
}

impl Peer {
    pub fn new(name: impl Into<Text>) -> Self {
        Self { name: name.into(), address: None }
    }

    pub fn name(&self) -> &Text {
        &self.name
    }
}

impl Deref for Context<'_> {
    type Target = Handle;

    #[inline]
    fn deref(&self) -> &Handle {
        self.handle
    }
}

impl Context<'_> {
    /// The same context, for a shorter time.
    #[inline]
    pub fn reborrow(&mut self) -> Context<'_> {
        Context { handle: self.handle, queue: self.queue, own: self.own }
    }

    #[inline]
    pub fn name(&self) -> &Text {
        &self.own.name
    }

    /// The next event. Those that arrive during a step are seen in the next one.
    #[inline]
    pub fn next_event(&mut self) -> Option<Event> {
        if let Some(event) = self.own.batch.pop_front() {
            return Some(event);
        }
        let token = self.own.timers.pop_due(self.own.due?);
        match token {
            Some(_) => self.handle.0.trace(TraceEvent::Timer { agent: &self.own.name }),
            None => self.own.due = None,
        }
        token.map(Event::Timer)
    }

    /// Whether [`Self::next_event`] may have more to give in this step.
    #[inline]
    pub fn has_events(&self) -> bool {
        self.own.has_events()
    }

    /// Whether to end the step early: the run is ending, or this agent is flooding another.
    #[inline]
    pub fn should_yield(&self) -> bool {
        self.own.throttle.is_flooding() || self.is_stopping()
    }

    /// Sends a copy to each receiver, wherever it is. For a FIPA message that cannot be delivered this
    /// agent gets a `failure`; for a KQML message the user gets a warning.
    #[inline]
    pub fn send(&mut self, message: Message) {
        let message = message.with_sender(self.own.name.clone());
        if let [receiver] = message.receivers() {
            let address = self.incarnation(&receiver.name);
            self.deliver(address, message);
        } else {
            self.handle.0.route(message, |address, copy| _ = self.deliver(address, copy));
        }
    }

    /// Tells apart agents that bear one name after each other.
    #[inline]
    pub(crate) fn incarnation(&mut self, name: &Text) -> Option<Address> {
        self.handle.0.registry.find_again(name, &mut self.own.recent)
    }

    /// Sends a message that has no receiver yet to `peer`, or says at once that there is no such agent.
    #[inline]
    pub fn send_to(&mut self, peer: &mut Peer, message: Message) -> Result<(), UnknownAgent> {
        let shared = &*self.handle.0;
        let mut message = message.with_sender(self.own.name.clone()).to(peer.name.clone());
        // A trace must show the send before the delivery, so it cannot try an address that may be stale.
        if let Some(address) = peer.address.filter(|_| !self.is_tracing()) {
            match shared.post(self.queue, address, Event::Message(message)) {
                Ok(backlog) => {
                    self.own.throttle.note_send(address, backlog);
                    return Ok(());
                }
                Err(Event::Message(returned)) => message = returned,
                Err(_) => unreachable!("`post` returns the event that it was given"),
            }
        }
        peer.address = shared.registry.find(&peer.name);
        if peer.address.is_none() {
            return Err(UnknownAgent(peer.name.clone()));
        }
        self.deliver(peer.address, message);
        Ok(())
    }

    /// Sends a copy to every other agent, and returns their number.
    pub fn broadcast(&mut self, message: Message) -> usize {
        let mut message = message.with_sender(self.own.name.clone());
        message.take_receivers();
        let mut others = self.handle.0.registry.living();
        others.retain(|(_, address)| *address != self.own.address);
        for (name, address) in &others {
            self.deliver(Some(*address), message.clone().to(name.clone()));
        }
        others.len()
    }

    #[inline]
    pub(super) fn deliver(&mut self, address: Option<Address>, message: Message) -> bool {
        let backlog = self.handle.0.deliver(self.queue, address, message);
        if let Some((address, backlog)) = address.zip(backlog) {
            self.own.throttle.note_send(address, backlog);
        }
        backlog.is_some()
    }

    /// Asks for an [`Event::Timer`] with `token` after `delay`. A pending timer keeps the system running.
    pub fn set_timer(&mut self, delay: Duration, token: u64) -> TimerId {
        self.set_timer_at(self.now().saturating_add(delay), token)
    }

    /// Sets a timer for a time that [`Handle::now`] counts.
    #[inline]
    pub fn set_timer_at(&mut self, time: Duration, token: u64) -> TimerId {
        self.own.timers.set(nanos(time), token)
    }

    /// Returns whether the timer was still pending. Its event will not be seen.
    pub fn cancel_timer(&mut self, timer: TimerId) -> bool {
        self.own.timers.cancel(timer)
    }

    /// A tag for a conversation or a reply, which no other in this system has.
    pub fn fresh_id(&mut self) -> Text {
        self.own.ids_made += 1;
        let Address { index, generation } = self.own.address;
        // Written backwards, in place: this is on the path of every ask, and `format!` would double its cost.
        let mut id = [0; 48];
        let mut start = id.len();
        for (mut number, prefix) in
            [(self.own.ids_made, &b"_"[..]), (generation.into(), b"_"), (index.into(), b"mid")]
        {
            loop {
                start -= 1;
                id[start] = b'0' + (number % 10) as u8;
                number /= 10;
                if number == 0 {
                    break;
                }
            }
            start -= prefix.len();
            id[start..start + prefix.len()].copy_from_slice(prefix);
        }
        str::from_utf8(&id[start..]).expect("digits are ASCII").into()
    }

    /// This agent's random numbers. They depend only on the seed and on the agent's name.
    pub fn random(&mut self) -> &mut impl Rng {
        let Own { random, name, .. } = &mut *self.own;
        &mut **random.get_or_insert_with(|| {
            let mix = |state: u64| SplitMix64::seed_from_u64(state).next_u64();
            let seed =
                name.bytes().fold(mix(self.handle.0.config.seed), |state, byte| mix(state ^ u64::from(byte)));
            Box::new(Xoshiro256PlusPlus::seed_from_u64(seed))
        })
    }

    pub fn random_u64(&mut self) -> u64 {
        self.random().next_u64()
    }

    /// Prints a line in this agent's name.
    pub fn print(&self, line: impl AsRef<str>) {
        self.handle.0.trace(TraceEvent::Printed { agent: &self.own.name, line: line.as_ref() });
        self.console().print(&self.own.name, line.as_ref());
    }

    pub fn warn(&self, warning: impl AsRef<str>) {
        self.handle.0.warn(&self.own.name, warning.as_ref());
    }

    /// Adds something that happened inside this agent to the trace. With no tracer nothing is printed.
    #[inline]
    pub fn note(&self, kind: &str, detail: &dyn Display) {
        self.handle.0.trace(TraceEvent::Note { agent: &self.own.name, kind, detail });
    }
}
