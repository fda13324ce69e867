//! The state that all threads share, and what anyone may do with it.

use std::any::Any;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use folkmoot_acl::{Date, Message, Performative, Text};
use parking_lot::{Mutex, RwLock};

use super::clock::Clock;
use super::directory::Directory;
use super::regions::Regions;
use super::registry::{Address, Registry};
use super::scheduler::{Queue, Scheduler};
use super::timers::Alarms;
use super::transport::Audience;
use super::{Change, Config, Console, Crash, Ending, Event, Loss, Machine, Parcel, TraceEvent};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no agent named `{0}`")]
pub struct UnknownAgent(pub Text);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is already an agent named `{0}`")]
pub struct NameTaken(pub Text);

type Closer = Box<dyn FnOnce(Option<Ending>) + Send>;

pub(super) struct Shared {
    pub config: Config,
    pub clock: Clock,
    pub registry: Registry,
    pub scheduler: Scheduler,
    pub alarms: Alarms,
    pub directory: Mutex<Directory>,
    pub regions: RwLock<Regions>,
    pub crashes: Mutex<Vec<Crash>>,
    pub lost: AtomicU64,
    pub audience: RwLock<Audience>,
    pub closers: Mutex<Vec<Closer>>,
    pub outages: Mutex<Vec<String>>,
    pub node: OnceLock<Text>,
    /// Set before unread mail is dropped with the system.
    pub is_dismantled: AtomicBool,
}

impl Shared {
    #[inline]
    pub fn trace(&self, event: TraceEvent) {
        if let Some(tracer) = &self.config.tracer {
            tracer.record(Duration::from_nanos(self.clock.now()), &event);
        }
    }

    pub fn warn(&self, agent: &str, warning: &str) {
        self.trace(TraceEvent::Warned { agent, warning });
        self.config.console.warn(agent, warning);
    }

    /// Puts an event in a mailbox and returns the backlog there, or gives the event back.
    #[inline]
    pub fn post(&self, queue: Queue, address: Address, event: Event) -> Result<usize, Event> {
        let mut mailbox = self.registry.mailbox(address.index);
        if !mailbox.accepts(address) {
            drop(mailbox);
            return self.post_abroad(queue, address, event);
        }
        mailbox.events.push_back(event);
        let backlog = mailbox.events.len();
        self.scheduler.wake(queue, address.index, mailbox);
        Ok(backlog)
    }

    /// Delivers a message to its one receiver and returns the backlog there, or reports why not.
    #[inline]
    pub fn deliver(&self, queue: Queue, address: Option<Address>, message: Message) -> Option<usize> {
        let Some(address) = address else {
            self.bounce(queue, &message, Loss::UnknownAgent);
            return None;
        };
        self.trace(TraceEvent::Sent { message: &message });
        let posted = self.post(queue, address, Event::Message(message));
        if let Err(Event::Message(message)) = &posted {
            self.bounce(queue, message, Loss::ReceiverEnded);
        }
        posted.ok()
    }

    /// Calls `deliver` with a copy for each receiver, which names that receiver alone.
    pub fn route(&self, mut message: Message, mut deliver: impl FnMut(Option<Address>, Message)) {
        if message.receivers().is_empty() {
            self.bounce(Queue::Shared, &message, Loss::NoReceiver);
        }
        for receiver in message.take_receivers() {
            deliver(self.registry.find(&receiver.name), message.clone().to(receiver));
        }
    }

    pub fn lose(&self, message: &Message, why: Loss) {
        self.lost.fetch_add(1, Relaxed);
        self.trace(TraceEvent::Lost { message, why });
    }

    /// Tells the sender of a lost message by a `failure`, or else tells the user.
    #[cold]
    pub fn bounce(&self, queue: Queue, message: &Message, why: Loss) {
        self.lose(message, why);
        if let Some(route) = self.route_to(message.sender_name())
            && route.transport.carry(Parcel::Returned { message, why: &why.to_string() }).is_ok()
        {
            return;
        }
        let receiver = message.receivers().first().map_or("", |receiver| &receiver.name);
        let act = message.act_name();
        let report = format!("{act} to `{receiver}` was not delivered: {why}");
        let is_report = matches!(message.performative(), Performative::Failure | Performative::NotUnderstood);
        // In one process KQML has no reports, as in Jason. Over a network no sender can do without them.
        let is_remote = matches!(why, Loss::Network(_));
        let is_wanted = if is_remote { !self.scheduler.is_ending() } else { !message.is_kqml() };
        if is_wanted
            && !is_report
            && let Some(sender) = self.registry.find(message.sender_name())
        {
            let mut failure =
                message.reply(Performative::Failure).with_sender(Message::PLATFORM).with_content(&report);
            failure.take_receivers();
            failure = failure.to(message.sender_name()).with_parameter(Message::UNDELIVERED_TO, receiver);
            if is_remote {
                failure = (failure.with_parameter(Message::UNDELIVERED_ACT, act))
                    .with_parameter(Message::UNDELIVERED_CONTENT, message.content().source());
            }
            self.deliver(queue, Some(sender), failure);
        } else {
            self.warn(message.sender_name(), &report);
        }
    }

    /// Takes an agent out of everything through which it can be found.
    pub fn withdraw(&self, name: &str, address: Address) {
        self.registry.remove_name(name, address);
        self.regions.write().withdraw(name, address);
        self.directory.lock().withdraw(address);
    }

    pub fn tell_watchers(&self, queue: Queue, name: &Text, address: Address) {
        let watchers = self.directory.lock().take_watchers(address);
        for watcher in watchers {
            let _ = self.post(queue, watcher, Event::Ended(Box::new(name.clone())));
        }
    }
}

/// Reaches a system from any thread, before or during its run.
#[derive(Clone)]
pub struct Handle(pub(super) Arc<Shared>);

impl Handle {
    pub(super) fn new(config: Config) -> Self {
        Self(Arc::new(Shared {
            clock: Clock::new(&config),
            registry: Registry::default(),
            scheduler: Scheduler::default(),
            alarms: Alarms::new(),
            directory: Mutex::default(),
            regions: RwLock::default(),
            crashes: Mutex::default(),
            lost: AtomicU64::default(),
            audience: RwLock::default(),
            closers: Mutex::default(),
            outages: Mutex::default(),
            node: OnceLock::new(),
            is_dismantled: AtomicBool::default(),
            config,
        }))
    }

    pub fn handle(&self) -> Handle {
        self.clone()
    }

    /// Adds an agent. It can be sent to at once.
    pub fn spawn(&self, name: impl Into<Text>, machine: impl Machine) -> Result<(), NameTaken> {
        let name = name.into();
        let audience = self.0.audience.read();
        let Some(address) = self.0.registry.add(&name, Box::new(machine)) else {
            return Err(NameTaken(name));
        };
        audience.announce(|| Change::Spawned { agent: name.clone(), life: address.life() });
        drop(audience);
        self.0.trace(TraceEvent::Spawned { agent: &name });
        self.0.scheduler.enqueue(Queue::Shared, address.index);
        Ok(())
    }

    /// Ends an agent. Its name is free at once; a step that it is in runs to its end.
    pub fn kill(&self, name: &str) -> Result<(), UnknownAgent> {
        let address = self.address(name)?;
        if let Some(route) = self.0.registry.route(address) {
            route.transport.carry(Parcel::Kill { agent: name }).map_err(|_| UnknownAgent(name.into()))?;
            self.0.bury(name, address);
            return Ok(());
        }
        self.0.withdraw(name, address);
        let mut mailbox = self.0.registry.mailbox(address.index);
        if mailbox.accepts(address) {
            mailbox.alive = false;
            self.0.scheduler.wake(Queue::Shared, address.index, mailbox);
        }
        Ok(())
    }

    pub fn exists(&self, name: &str) -> bool {
        self.0.registry.find(name).is_some()
    }

    /// The names of all living agents, on all nodes.
    pub fn agents(&self) -> Vec<Text> {
        self.0.registry.living().into_iter().map(|(name, _)| name).collect()
    }

    /// Sends a message from outside, in the name of its sender or else of the platform.
    pub fn inject(&self, message: Message) {
        let message =
            if message.sender().is_some() { message } else { message.with_sender(Message::PLATFORM) };
        self.0.route(message, |address, copy| {
            self.0.deliver(Queue::Shared, address, copy);
        });
    }

    /// Gives an agent an [`Event::Signal`].
    pub fn signal(&self, name: &str, value: impl Any + Send) -> Result<(), UnknownAgent> {
        let posted = self.0.post(Queue::Shared, self.address(name)?, Event::Signal(Box::new(value)));
        posted.map(drop).map_err(|_| UnknownAgent(name.into()))
    }

    /// Ends the run once the current steps have ended. The first call decides the exit code.
    pub fn stop_system(&self, code: i32) {
        self.0.scheduler.end(Ending::Stopped(code));
    }

    /// Ends the run on behalf of the user.
    pub fn interrupt(&self) {
        self.0.scheduler.end(Ending::Interrupted);
    }

    #[inline]
    pub fn is_stopping(&self) -> bool {
        self.0.scheduler.is_ending()
    }

    /// Keeps a quiet system running for as long as the result lives, since more may come from outside.
    pub fn hold(&self) -> Hold {
        self.0.scheduler.hold();
        Hold(self.clone())
    }

    /// The time, real or virtual, since the system was made.
    #[inline]
    pub fn now(&self) -> Duration {
        Duration::from_nanos(self.0.clock.now())
    }

    /// The date, real or virtual.
    pub fn date(&self) -> Date {
        self.date_at(self.now())
    }

    #[inline]
    pub(crate) fn date_at(&self, time: Duration) -> Date {
        self.0.clock.epoch + time
    }

    pub fn is_virtual_time(&self) -> bool {
        self.0.clock.is_virtual()
    }

    #[inline]
    pub fn is_tracing(&self) -> bool {
        self.0.config.tracer.is_some()
    }

    pub fn console(&self) -> &dyn Console {
        &*self.0.config.console
    }

    fn address(&self, name: &str) -> Result<Address, UnknownAgent> {
        self.0.registry.find(name).ok_or_else(|| UnknownAgent(name.into()))
    }
}

/// Keeps a system from ending because it is quiet.
pub struct Hold(Handle);

impl Hold {
    /// Whether the run has begun, and only this hold keeps it from ending.
    pub fn is_all_that_is_left(&self) -> bool {
        let shared = &self.0.0;
        shared.scheduler.is_quiet(&shared.alarms, 1)
    }

    /// Ends the run as quiet, for a holder who knows that nothing more will come from anywhere.
    pub fn end_quietly(&self) {
        self.0.0.scheduler.end(Ending::Quiet);
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.0.scheduler.release();
    }
}
