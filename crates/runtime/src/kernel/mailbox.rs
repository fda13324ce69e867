//! The two halves of an agent: the mailbox that anyone may lock, and the body that one thread holds
//! for a turn.

use std::collections::VecDeque;
use std::hint::black_box;

use folkmoot_acl::Text;
use rand_xoshiro::Xoshiro256PlusPlus;
use spin::Yield;
use spin::mutex::{SpinMutex, SpinMutexGuard};

use super::clock::Nanos;
use super::registry::{Address, Recent};
use super::throttle::Throttle;
use super::timers::Timers;
use super::{Event, Machine};

#[inline]
fn prefetch<T>(_pointer: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing and cannot fault, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_pointer.cast())
    }
}

/// Tries before a thread that waits for a mailbox starts to yield its processor.
const SPINS: u32 = 256;

/// A mailbox is held for nanoseconds, three times for each message. A spin lock is released by a plain
/// store, which halves the atomic operations.
#[derive(Default)]
pub(super) struct MailboxLock(SpinMutex<Mailbox, Yield>);

pub(super) type MailboxGuard<'a> = SpinMutexGuard<'a, Mailbox>;

impl MailboxLock {
    #[inline]
    pub fn lock(&self) -> MailboxGuard<'_> {
        self.0.try_lock().unwrap_or_else(|| self.wait())
    }

    #[inline]
    pub fn warm(&self) {
        black_box(self.0.is_locked());
    }

    /// Starts to load the place where the next event will go.
    #[inline]
    pub fn warm_queue(&self) {
        if let Some(mailbox) = self.0.try_lock() {
            let (front, back) = mailbox.events.as_slices();
            prefetch(if back.is_empty() { front } else { back }.as_ptr_range().end);
        }
    }

    #[cold]
    fn wait(&self) -> MailboxGuard<'_> {
        (0..SPINS).take_while(|_| self.0.is_locked()).for_each(|_| std::hint::spin_loop());
        self.0.lock()
    }
}

/// With its lock it fills one cache line.
#[derive(Default)]
pub(super) struct Mailbox {
    /// Counts the agents that have used this mailbox, so that a stale address reaches nobody.
    pub generation: u32,
    /// Whether mail is accepted.
    pub alive: bool,
    /// Whether the agent is in a run queue or in a turn.
    pub scheduled: bool,
    pub alarm_rang: bool,
    pub events: VecDeque<Event>,
    /// Absent during a turn.
    pub body: Option<Box<Body>>,
}

impl Mailbox {
    #[inline]
    pub fn accepts(&self, address: Address) -> bool {
        self.alive && self.generation == address.generation
    }
}

pub(super) struct Body {
    pub machine: Box<dyn Machine>,
    pub own: Own,
}

/// What the kernel keeps for an agent and touches only in its turn.
pub(super) struct Own {
    pub address: Address,
    pub name: Text,
    /// Events are taken from the mailbox in batches, to lock it less.
    pub batch: VecDeque<Event>,
    /// Timers up to this time follow the batch: an answer that came in time precedes its timeout.
    pub due: Option<Nanos>,
    pub timers: Timers,
    pub throttle: Throttle,
    pub random: Option<Box<Xoshiro256PlusPlus>>,
    pub ids_made: u64,
    pub recent: Recent,
}

impl Own {
    pub fn new(address: Address, name: Text) -> Self {
        Self {
            address,
            name,
            batch: VecDeque::new(),
            due: None,
            timers: Timers::default(),
            throttle: Throttle::default(),
            random: None,
            ids_made: 0,
            recent: Recent::default(),
        }
    }

    /// Loads the batch's messages into the cache all at once, since they may have waited long.
    #[inline]
    pub fn warm(&self) {
        if self.batch.len() < 3 {
            return;
        }
        for event in self.batch.iter().take(64) {
            match event {
                Event::Message(message) => _ = black_box(message.performative()),
                Event::Overheard(message) => _ = black_box(message.performative()),
                _ => {}
            }
        }
    }

    #[inline]
    pub fn has_events(&self) -> bool {
        !self.batch.is_empty() || self.due.is_some()
    }
}
