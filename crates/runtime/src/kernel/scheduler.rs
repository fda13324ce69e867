//! The work-stealing pool.
//!
//! An agent that is woken joins the queue of the thread that woke it, and no other thread is told:
//! waking a thread costs as much as fifty messages. Instead, while any thread works, one idle thread
//! dozes and looks for work to steal every [`DOZE`]. The others sleep, as all do when the system is idle.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, Scope};
use std::time::Duration;

use crossbeam_deque::{Injector, Stealer, Worker};
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::clock::{MILLISECOND, NEVER, Nanos, nanos};
use super::mailbox::Mailbox;
use super::{Ending, Handle, Step, turn};

const DOZE: Duration = Duration::from_micros(250);
/// As large as the main thread's, so that what works there works on any thread.
const STACK: usize = 8 << 20;
/// Work is counted in turns; one that used its whole budget counts as this many.
const BUSY_TURN: u32 = 64;
/// The work after which virtual time moves on by a millisecond, so that a busy agent cannot stop the clock.
const TICK: u32 = 1024;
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
    stealers: boxcar::Vec<Stealer<u32>>,
    roster: Mutex<Roster>,
    bell: Condvar,
    is_ending: AtomicBool,
    ending: OnceLock<Ending>,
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
    pub fn wake(&self, queue: Queue, index: u32, mut mailbox: MutexGuard<Mailbox>) {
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
    let deadline = shared.config.timeout.map_or(NEVER, |timeout| shared.clock.real() + nanos(timeout));
    let pool = Pool { handle, thread_limit: shared.config.thread_limit(), deadline };
    {
        let mut roster = shared.scheduler.roster.lock();
        (roster.threads, roster.working) = (1, 1);
    }
    thread::scope(|scope| pool.work(scope, true));
    *shared.scheduler.ending.wait()
}

struct Pool<'a> {
    handle: &'a Handle,
    thread_limit: usize,
    /// The real time at which the run is ended.
    deadline: Nanos,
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
        scheduler.stealers.push(queue.stealer());
        if is_first {
            self.collect(&queue);
            self.recruit(scope, &mut scheduler.roster.lock());
            self.drain(&queue);
        }
        while self.rest(scope) {
            self.drain(&queue);
        }
    }

    /// Gives turns to agents until none is ready.
    fn drain(&self, queue: &Worker<u32>) {
        let shared = &self.handle.0;
        let mut work = 0;
        let mut flushed = shared.clock.real();
        while !shared.scheduler.is_ending() {
            self.collect(queue);
            let Some(index) = queue.pop().or_else(|| self.steal(queue)) else { return };
            work += if turn::take(self.handle, queue, index) == Step::Busy { BUSY_TURN } else { 1 };
            if work >= TICK {
                work = 0;
                if shared.clock.is_virtual() {
                    shared.clock.jump_to(shared.clock.after(MILLISECOND));
                }
                let now = shared.clock.real();
                if now >= flushed + FLUSH_INTERVAL {
                    flushed = now;
                    shared.config.console.flush();
                }
            }
            if self.deadline != NEVER && shared.clock.real() >= self.deadline {
                shared.scheduler.end(Ending::TimedOut);
            }
        }
    }

    /// Queues the agents that were woken from outside or by their alarms.
    #[inline]
    fn collect(&self, queue: &Worker<u32>) {
        let shared = &self.handle.0;
        while !shared.scheduler.injector.is_empty() {
            let _ = shared.scheduler.injector.steal_batch(queue);
        }
        if shared.alarms.earliest() == NEVER {
            return;
        }
        let now = shared.clock.now();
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

    fn steal(&self, queue: &Worker<u32>) -> Option<u32> {
        let stealers = &self.handle.0.scheduler.stealers;
        stealers.iter().find_map(|(_, victim)| victim.steal_batch_with_limit_and_pop(queue, 256).success())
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
            if shared.clock.real() >= self.deadline {
                scheduler.end_locked(&roster, Ending::TimedOut);
            }
            if scheduler.is_ending() {
                return false;
            }
            let alarm = shared.alarms.earliest();
            let can_steal = || scheduler.stealers.iter().any(|(_, victim)| !victim.is_empty());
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
                let left = alarm.min(self.deadline).saturating_sub(shared.clock.real());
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
