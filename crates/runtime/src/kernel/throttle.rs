//! Slows an agent that floods a mailbox. Its sends never block and nothing is dropped: its next turn
//! is put off until the receiver has caught up, or for a time that grows with the backlog.

use super::clock::{MILLISECOND, Nanos};
use super::handle::Shared;
use super::registry::Address;

/// A mailbox with more events than this is crowded.
const CROWDED: usize = 1024;
/// An agent may send this many messages to crowded mailboxes before it is slowed.
const TOLERATED: u32 = 64;
const RECHECK: Nanos = MILLISECOND / 5;
const LONGEST_PAUSE: Nanos = 1000 * MILLISECOND;

#[derive(Default)]
pub(super) struct Throttle(Option<Box<Flood>>);

struct Flood {
    receiver: Address,
    messages: u32,
    paused_at: Option<Nanos>,
}

impl Throttle {
    #[inline]
    pub fn note_send(&mut self, receiver: Address, backlog: usize) {
        if backlog > CROWDED {
            let flood =
                self.0.get_or_insert_with(|| Box::new(Flood { receiver, messages: 0, paused_at: None }));
            flood.receiver = receiver;
            flood.messages = flood.messages.saturating_add(1);
        }
    }

    #[inline]
    pub fn is_flooding(&self) -> bool {
        self.0.as_ref().is_some_and(|flood| flood.messages > TOLERATED)
    }

    /// When to look again, if the agent must skip this turn.
    #[inline]
    pub fn pause(&mut self, shared: &Shared, own_backlog: usize) -> Option<Nanos> {
        let flood = self.0.as_mut().filter(|flood| flood.messages > TOLERATED)?;
        let now = shared.clock.now();
        let paused = now - *flood.paused_at.get_or_insert(now);
        let backlog = match shared.registry.route(flood.receiver) {
            Some(route) => route.transport.backlog(),
            None => shared.registry.mailbox(flood.receiver.index).events.len(),
        };
        let excess = (backlog / CROWDED) as Nanos;
        // An agent that is flooded itself must run, or two could wait for each other.
        if own_backlog <= CROWDED
            && paused < (excess.saturating_pow(2).saturating_mul(MILLISECOND)).min(LONGEST_PAUSE)
        {
            return Some(now + RECHECK.max(paused / 8));
        }
        self.0 = None;
        None
    }
}
