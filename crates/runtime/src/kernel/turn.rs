//! One agent's turn on a thread, and its end.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crossbeam_deque::Worker;

use super::mailbox::Body;
use super::scheduler::Queue;
use super::{Change, Context, Crash, Event, Exit, Handle, Loss, Machine, Step, TraceEvent};

/// The units of work in a turn: enough to hide the cost of switching, few enough to be fair.
const BUDGET: u32 = 1024;
/// An idle agent keeps room for no more events than this.
const KEPT_CAPACITY: usize = 2048;

/// Steps the agent at `index`, which has just left a run queue.
pub(super) fn take(handle: &Handle, local: &Worker<u32>, index: u32) -> Step {
    let shared = &*handle.0;
    let queue = Queue::Local(local);
    let mut mailbox = shared.registry.mailbox(index);
    let mut body = mailbox.body.take().expect("a queued agent is in no other turn");
    if !mailbox.alive {
        drop(mailbox);
        return retire(handle, queue, body, Exit::Killed);
    }
    let own = &mut body.own;
    let backlog = own.batch.len() + mailbox.events.len();
    let mut alarm_rang = false;
    if !own.has_events() {
        std::mem::swap(&mut own.batch, &mut mailbox.events);
        alarm_rang = std::mem::take(&mut mailbox.alarm_rang);
    }
    if alarm_rang {
        own.due = Some(shared.clock.now());
    }
    drop(mailbox);
    own.warm();

    if let Some(until) = own.throttle.pause(shared, backlog) {
        // The alarm that ends the pause must get through, whatever is left unread.
        own.timers.set_alarm(&shared.alarms, own.address, None);
        own.timers.set_alarm(&shared.alarms, own.address, Some(until));
        return put_back(handle, queue, body, Step::Idle, true);
    }
    let Some(step) = guarded(handle, queue, &mut body, |machine, context| machine.step(context, BUDGET))
    else {
        return retire(handle, queue, body, Exit::Panicked);
    };
    if step == Step::Done {
        return retire(handle, queue, body, Exit::Done);
    }
    let own = &mut body.own;
    if alarm_rang {
        own.timers.set_alarm(&shared.alarms, own.address, None);
    }
    own.timers.set_alarm(&shared.alarms, own.address, own.timers.earliest());
    if own.batch.capacity() > KEPT_CAPACITY && own.batch.is_empty() {
        own.batch.shrink_to_fit();
    }
    put_back(handle, queue, body, step, false)
}

#[inline]
fn put_back(handle: &Handle, queue: Queue, body: Box<Body>, step: Step, is_paused: bool) -> Step {
    let shared = &*handle.0;
    let index = body.own.address.index;
    let mut mailbox = shared.registry.mailbox(index);
    let has_work = step == Step::Busy || body.own.has_events() || !mailbox.events.is_empty();
    let is_ready = !mailbox.alive
        || if is_paused {
            body.own.timers.alarm_is_due(shared.clock.now())
        } else {
            has_work || mailbox.alarm_rang
        };
    mailbox.scheduled = is_ready;
    mailbox.body = Some(body);
    drop(mailbox);
    if is_ready {
        shared.scheduler.enqueue(queue, index);
    }
    step
}

/// Runs an agent's own code. If that panics, the crash is reported and nothing is returned.
#[inline]
pub(super) fn guarded<T>(
    handle: &Handle,
    queue: Queue,
    body: &mut Body,
    code: impl FnOnce(&mut dyn Machine, &mut Context) -> T,
) -> Option<T> {
    let mut context = Context { handle, queue, own: &mut body.own };
    let result = catch_unwind(AssertUnwindSafe(|| code(&mut *body.machine, &mut context)));
    let report = |panic: Box<dyn std::any::Any + Send>| {
        let text =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let message = text.unwrap_or("no message").to_owned();
        handle.0.warn(&body.own.name, &format!("panicked: {message}"));
        handle.0.crashes.lock().push(Crash { agent: body.own.name.clone(), message });
    };
    result.map_err(report).ok()
}

#[cold]
fn retire(handle: &Handle, queue: Queue, mut body: Box<Body>, why: Exit) -> Step {
    let shared = &*handle.0;
    guarded(handle, queue, &mut body, |machine, context| machine.exit(context, why));
    let Body { machine, mut own } = *body;
    // The panic hook has already shown a panic in the agent's destructor.
    let _ = catch_unwind(AssertUnwindSafe(|| drop(machine)));
    shared.withdraw(&own.name, own.address);
    own.timers.set_alarm(&shared.alarms, own.address, None);
    let unread = {
        let mut mailbox = shared.registry.mailbox(own.address.index);
        mailbox.alive = false;
        std::mem::take(&mut mailbox.events)
    };
    shared.trace(TraceEvent::Ended { agent: &own.name, why });
    for event in own.batch.into_iter().chain(unread) {
        if let Event::Message(message) = event {
            shared.bounce(queue, &message, Loss::ReceiverEnded);
        }
    }
    shared.tell_watchers(queue, &own.name, own.address);
    shared.audience.read().announce(|| Change::Ended { agent: own.name.clone(), life: own.address.life() });
    shared.registry.recycle(own.address.index);
    Step::Done
}
