//! The work-stealing pool.
//!
//! An agent that is woken joins the queue of the thread that woke it, and no other thread is told:
//! waking a thread costs as much as fifty messages. Instead, while any thread works, one idle thread
//! dozes and looks for work to steal every [`DOZE`]. The others sleep, as all do when the system is idle.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, Scope};
use std::time::Duration;

use crossbeam_deque::{Injector, Stealer, Worker};
use parking_lot::{Condvar, Mutex};

use super::clock::{MILLISECOND, NEVER, Nanos};
use super::mailbox::MailboxGuard;
use super::timers::Alarms;
use super::{Ending, Handle, Step, turn};

const DOZE: Duration = Duration::from_micros(250);
/// Turns are quick if at least this many fit in a doze.
const QUICK_TURNS: u64 = 32;
/// The clock is read after each turn, or after up to `MAX_STRIDE` if so many take less than `SHORT`.
const MAX_STRIDE: u64 = 16;
const SHORT: Nanos = 20_000;
/// As large as the main thread's, so that what works there works on any thread.
const STACK: usize = 8 << 20;
/// Work is counted in turns; one that used its whole budget counts as this many.
const BUSY_TURN: u32 = 64;
/// The work after which virtual time moves on by a millisecond, so that a busy agent cannot stop the clock.
const TICK: u32 = 1024;
const BALANCE_INTERVAL: Nanos = MILLISECOND;
const FLUSH_INTERVAL: Nanos = 50 * MILLISECOND;

/// Where to put an agent that has become ready.
#[derive(Clone, Copy)]
pub(super) enum Queue<'a> {
    Local(&'a Worker<u32>),
    Shared,
}

#[derive(Default)]
pub(super) struct Scheduler {
    injector: Injector<u32>,
    threads: boxcar::Vec<Thread>,
    roster: Mutex<Roster>,
    bell: Condvar,
    is_ending: AtomicBool,
    ending: OnceLock<Ending>,
}

/// What other threads see of one.
#[repr(align(128))]
struct Thread {
    stealer: Stealer<u32>,
    turns: AtomicU64,
    /// The count of turns when a thief last looked.
    turns_seen: AtomicU64,
}

impl Thread {
    /// The turns that it has begun since a thief last looked.
    fn progress(&self) -> u64 {
        let turns = self.turns.load(Relaxed);
        turns.saturating_sub(self.turns_seen.swap(turns, Relaxed))
    }

    /// A lone agent that waits behind quick turns is better left where it is: that is two agents talking.
    fn is_worth_robbing(&self) -> bool {
        self.stealer.len() > usize::from(self.progress() >= QUICK_TURNS)
    }
}

#[derive(Default)]
struct Roster {
    threads: usize,
    working: usize,
    someone_dozes: bool,
    holds: usize,
}

impl Scheduler {
    /// Unlocks a mailbox and makes sure that its agent gets a turn.
    #[inline]
    pub fn wake(&self, queue: Queue, index: u32, mut mailbox: MailboxGuard) {
        let was_scheduled = std::mem::replace(&mut mailbox.scheduled, true);
        drop(mailbox);
        if !was_scheduled {
            self.enqueue(queue, index);
        }
    }

    #[inline]
    pub fn enqueue(&self, queue: Queue, index: u32) {
        match queue {
            Queue::Local(queue) => queue.push(index),
            Queue::Shared => {
                self.injector.push(index);
                if self.roster.lock().working == 0 {
                    self.bell.notify_one();
                }
            }
        }
    }

    pub fn hold(&self) {
        self.roster.lock().holds += 1;
    }

    pub fn release(&self) {
        self.roster.lock().holds -= 1;
        self.bell.notify_one();
    }

    /// Whether the run has begun, and nothing keeps it going but this many holds.
    pub fn is_quiet(&self, alarms: &Alarms, holds: usize) -> bool {
        let roster = self.roster.lock();
        let is_idle = roster.threads > 0 && roster.working == 0 && self.injector.is_empty();
        is_idle && roster.holds == holds && alarms.earliest() == NEVER
    }

    pub fn end(&self, ending: Ending) {
        self.end_locked(&self.roster.lock(), ending);
    }

    fn end_locked(&self, _roster: &Roster, ending: Ending) {
        self.ending.get_or_init(|| ending);
        self.is_ending.store(true, Relaxed);
        self.bell.notify_all();
    }

    #[inline]
    pub fn is_ending(&self) -> bool {
        self.is_ending.load(Relaxed)
    }
}

/// Runs the system on this thread, and on others as they are needed, until it ends.
pub(super) fn run(handle: &Handle) -> Ending {
    let shared = &handle.0;
    let pool = Pool { handle, thread_limit: shared.config.thread_limit() };
    {
        let mut roster = shared.scheduler.roster.lock();
        (roster.threads, roster.working) = (1, 1);
    }
    thread::scope(|scope| {
        let (_running, over) = mpsc::channel::<()>();
        // The timeout has a thread of its own, since every other may be deep in one long turn.
        if let Some(timeout) = shared.config.timeout {
            scope.spawn(move || {
                if over.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) {
                    shared.scheduler.end(Ending::TimedOut);
                }
            });
        }
        pool.work(scope, true);
    });
    *shared.scheduler.ending.wait()
}

struct Pool<'a> {
    handle: &'a Handle,
    thread_limit: usize,
}

/// Ends the run if the kernel, a console or a tracer panics, so that the other threads do not wait for ever.
struct EndOnPanic<'a>(&'a Scheduler);

impl Drop for EndOnPanic<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.end(Ending::Interrupted);
        }
    }
}

impl Pool<'_> {
    fn work<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>, is_first: bool) {
        let scheduler = &self.handle.0.scheduler;
        let _guard = EndOnPanic(scheduler);
        let queue = Worker::new_fifo();
        let seat = scheduler.threads.push(Thread {
            stealer: queue.stealer(),
            turns: 0.into(),
            turns_seen: 0.into(),
        });
        let me = &scheduler.threads[seat];
        if is_first {
            // The first agents start in the order in which they were spawned.
            self.collect(&queue);
            self.recruit(scope, &mut scheduler.roster.lock());
            self.drain(me, &queue);
        }
        while self.rest(scope) {
            self.drain(me, &queue);
        }
    }

    /// Gives turns to agents until none is ready.
    fn drain(&self, me: &Thread, queue: &Worker<u32>) {
        let shared = &self.handle.0;
        let mut looked = shared.clock.real();
        let (mut balanced, mut flushed) = (looked, looked);
        let (mut work, mut stride, mut fewest) = (0, 1, 1);
        self.ring_alarms(queue, looked);
        while !shared.scheduler.is_ending() {
            self.collect(queue);
            let Some(index) = queue.pop().or_else(|| self.steal(queue, fewest)) else { return };
            fewest = 2;
            let turns = me.turns.load(Relaxed) + 1;
            me.turns.store(turns, Relaxed);
            let was_busy = turn::take(self.handle, queue, index) == Step::Busy;
            if shared.clock.is_virtual() {
                work += if was_busy { BUSY_TURN } else { 1 };
                if work >= TICK {
                    work = 0;
                    shared.clock.jump_to(shared.clock.after(MILLISECOND));
                }
                // The stride depends on real time, so it must not decide when a virtual alarm rings.
                self.ring_alarms(queue, looked);
            }
            if turns & (stride - 1) == 0 {
                let now = shared.clock.real();
                stride = if now - looked < SHORT { MAX_STRIDE.min(2 * stride) } else { 1 };
                looked = now;
                self.ring_alarms(queue, now);
                if now >= balanced + BALANCE_INTERVAL {
                    balanced = now;
                    self.balance(me, queue);
                }
                if now >= flushed + FLUSH_INTERVAL {
                    flushed = now;
                    shared.config.console.flush();
                }
            }
        }
    }

    /// Queues the agents that were woken from outside.
    #[inline]
    fn collect(&self, queue: &Worker<u32>) {
        let injector = &self.handle.0.scheduler.injector;
        while !injector.is_empty() {
            let _ = injector.steal_batch(queue);
        }
    }

    #[inline]
    fn ring_alarms(&self, queue: &Worker<u32>, real_time: Nanos) {
        let shared = &self.handle.0;
        let now = if shared.clock.is_virtual() { shared.clock.now() } else { real_time };
        while shared.alarms.earliest() <= now
            && let Some(agent) = shared.alarms.pop_due(now)
        {
            let mut mailbox = shared.registry.mailbox(agent.index);
            if mailbox.accepts(agent) {
                mailbox.alarm_rang = true;
                shared.scheduler.wake(Queue::Local(queue), agent.index, mailbox);
            }
        }
    }

    /// A thread whose agents stay busy never runs out and steals. This evens the queues out anyway, so that
    /// all agents get about as many turns, and none waits behind a thread that is stuck.
    fn balance(&self, me: &Thread, queue: &Worker<u32>) {
        for (_, other) in &self.handle.0.scheduler.threads {
            if std::ptr::eq(other, me) {
                continue;
            }
            let (mine, theirs) = (queue.len() + 1, other.stealer.len());
            let is_stuck = theirs > 0 && other.progress() == 0;
            // A small difference is not worth moving agents out of a cache.
            let share = (theirs.saturating_sub(mine + mine / 4) / 2).max(is_stuck.into());
            if share > 0 {
                let _ = other.stealer.steal_batch_with_limit(queue, share);
            }
        }
    }

    /// Takes agents from a thread that has at least `fewest` waiting.
    fn steal(&self, queue: &Worker<u32>, fewest: usize) -> Option<u32> {
        let threads = self.handle.0.scheduler.threads.iter().map(|(_, thread)| &thread.stealer);
        let mut victims = threads.filter(|victim| victim.len() >= fewest);
        victims.find_map(|victim| victim.steal_batch_with_limit_and_pop(queue, 256).success())
    }

    /// Waits until there may be work. Returns false when the run is over.
    fn rest<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) -> bool {
        let shared = &self.handle.0;
        let scheduler = &shared.scheduler;
        if !shared.clock.is_virtual() || shared.alarms.earliest() == NEVER {
            shared.config.console.flush();
        }
        let mut roster = scheduler.roster.lock();
        roster.working -= 1;
        let mut has_waited = false;
        loop {
            if scheduler.is_ending() {
                return false;
            }
            let alarm = shared.alarms.earliest();
            let can_steal = || scheduler.threads.iter().any(|(_, victim)| victim.is_worth_robbing());
            if !scheduler.injector.is_empty() || alarm <= shared.clock.now() || (has_waited && can_steal()) {
                roster.working += 1;
                self.recruit(scope, &mut roster);
                return true;
            }
            if roster.working > 0 && roster.someone_dozes {
                scheduler.bell.wait(&mut roster);
            } else if roster.working > 0 {
                roster.someone_dozes = true;
                scheduler.bell.wait_for(&mut roster, DOZE);
                roster.someone_dozes = false;
            } else if alarm == NEVER && roster.holds == 0 {
                scheduler.end_locked(&roster, Ending::Quiet);
            } else if alarm != NEVER && shared.clock.is_virtual() {
                shared.clock.jump_to(alarm);
            } else {
                let left = alarm.saturating_sub(shared.clock.real());
                scheduler.bell.wait_for(&mut roster, Duration::from_nanos(left));
            }
            has_waited = true;
        }
    }

    /// Sees to it that some idle thread dozes.
    fn recruit<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>, roster: &mut Roster) {
        if roster.someone_dozes {
            return;
        }
        if roster.working < roster.threads {
            self.handle.0.scheduler.bell.notify_one();
        } else if roster.threads < self.thread_limit {
            let thread = thread::Builder::new().name("folkmoot".into()).stack_size(STACK);
            // If the system has no thread to spare, the run goes on with those that it has.
            if thread.spawn_scoped(scope, || self.work(scope, false)).is_ok() {
                roster.threads += 1;
                roster.working += 1;
            }
        }
    }
}
