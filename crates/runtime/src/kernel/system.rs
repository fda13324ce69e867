//! A set of agents, and the run that they make.

use std::ops::Deref;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

use folkmoot_acl::Text;

use super::scheduler::{self, Queue};
use super::{Config, Exit, Handle, Wait, turn};

/// Owns agents and runs them. All that a [`Handle`] can do is available too.
pub struct System {
    handle: Handle,
    outcome: Option<Outcome>,
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Nothing could happen any more.
    Quiet,
    /// The system was stopped, with this exit code.
    Stopped(i32),
    TimedOut,
    Interrupted,
}

/// A panic in an agent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Crash {
    pub agent: Text,
    pub message: String,
}

/// How a run went.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub ending: Ending,
    /// Who still waited for what. Empty if the system was stopped, since that is deliberate.
    pub waiting: Vec<(Text, Wait)>,
    pub crashes: Vec<Crash>,
    /// The number of messages that could not be delivered or were not heard.
    pub lost: u64,
    /// The nodes and servers that were out of reach for too long, in words for the user.
    pub outages: Vec<String>,
    /// Real or virtual.
    pub elapsed: Duration,
}

impl System {
    pub fn new(config: Config) -> Self {
        Self { handle: Handle::new(config), outcome: None }
    }

    /// Runs the agents until the system is stopped or goes quiet. A system runs once: a second call
    /// returns the same outcome.
    pub fn run(&mut self) -> Outcome {
        self.outcome.get_or_insert_with(|| finish(&self.handle, scheduler::run(&self.handle))).clone()
    }
}

fn finish(handle: &Handle, ending: Ending) -> Outcome {
    let shared = &handle.0;
    let elapsed = handle.now();
    let mut waiting = Vec::new();
    for mailbox in shared.registry.mailboxes() {
        let (body, alive) = {
            let mut mailbox = mailbox.lock();
            let mut body = mailbox.body.take();
            // An agent that passes messages on may still do so as it exits.
            body.iter_mut().for_each(|body| body.own.batch.append(&mut mailbox.events));
            (body, mailbox.alive)
        };
        let Some(mut body) = body else { continue };
        turn::guarded(handle, Queue::Shared, &mut body, |machine, context| {
            if alive && !matches!(ending, Ending::Stopped(_)) {
                waiting.extend(machine.waits().into_iter().map(|wait| (context.name().clone(), wait)));
            }
            machine.exit(context, if alive { Exit::SystemEnded } else { Exit::Killed });
        });
        mailbox.lock().body = Some(body);
    }
    shared.config.console.flush();
    shared.close_transports(Some(ending));
    let outages = std::mem::take(&mut *shared.outages.lock());
    let crashes = std::mem::take(&mut *shared.crashes.lock());
    Outcome { ending, waiting, crashes, lost: shared.lost.load(Relaxed), outages, elapsed }
}

impl Default for System {
    fn default() -> Self {
        Self::new(Config::default())
    }
}

impl Deref for System {
    type Target = Handle;

    fn deref(&self) -> &Handle {
        &self.handle
    }
}

/// Agents and their mail may hold handles, which would keep the system alive in a cycle.
impl Drop for System {
    fn drop(&mut self) {
        self.handle.0.close_transports(None);
        self.handle.0.is_dismantled.store(true, SeqCst);
        *self.handle.0.registry.routes.write() = Default::default();
        for mailbox in self.handle.0.registry.mailboxes() {
            let contents = std::mem::take(&mut *mailbox.lock());
            drop(contents);
        }
    }
}
