//! What a handler is given.

use std::ops::Deref;

use foldhash::HashMap;
use folkmoot_acl::{Content, Message, Performative};
use rand::Rng;

use super::asking::Asking;
use super::behaviours::Behaviours;
use super::forwarding::Forwarder;
use super::ledger::Ledger;
use super::standing::Standing;
use crate::Context;

/// The agent that a handler runs in. All that a [`Handle`](crate::Handle) can do is available too, as are
/// [`name`](Context::name), [`print`](Context::print) and [`warn`](Context::warn).
pub struct Me<'a, S> {
    pub state: &'a mut S,
    pub(super) context: Context<'a>,
    pub(super) work: &'a mut Work<S>,
}

/// All that an agent has under way. Its parts allocate only when they are used.
pub(super) struct Work<S> {
    pub ledger: Ledger,
    /// By the token of their timers, as are the behaviours.
    pub askings: HashMap<u64, Asking<S>>,
    pub behaviours: Behaviours<S>,
    pub standing: Vec<Standing>,
    pub forwarder: Option<Box<Forwarder>>,
    pub is_done: bool,
    tokens: u64,
}

impl<S> Default for Work<S> {
    fn default() -> Self {
        Self {
            ledger: Ledger::default(),
            askings: HashMap::default(),
            behaviours: Behaviours::default(),
            standing: Vec::new(),
            forwarder: None,
            is_done: false,
            tokens: 0,
        }
    }
}

impl<S> Work<S> {
    pub fn token(&mut self) -> u64 {
        self.tokens += 1;
        self.tokens
    }

    pub fn forwarder(&mut self) -> &mut Forwarder {
        self.forwarder.get_or_insert_default()
    }
}

impl<'a, S> Deref for Me<'a, S> {
    type Target = Context<'a>;

    fn deref(&self) -> &Context<'a> {
        &self.context
    }
}

impl<S: Send + 'static> Me<'_, S> {
    /// Answers `message`. For more parameters, `send` a [`Message::reply`].
    pub fn reply(&mut self, message: &Message, performative: Performative, content: impl Into<Content>) {
        self.send(message.reply(performative).with_content(content));
    }

    /// Sends a copy to every other agent.
    pub fn broadcast(&mut self, mut message: Message) {
        message.take_receivers();
        let mut others = self.agents();
        others.retain(|name| name != self.name());
        if !others.is_empty() {
            self.send(message.to_each(others));
        }
    }

    /// Ends this agent when the handler returns.
    pub fn stop(&mut self) {
        self.work.is_done = true;
    }

    /// Puts this agent in `region`.
    pub fn move_to(&mut self, region: &str) {
        self.place(self.name(), region);
    }

    /// See [`Context::register`].
    pub fn register(&mut self, service: &str, kind: Option<&str>) {
        self.context.register(service, kind);
    }

    /// See [`Context::deregister`].
    pub fn deregister(&mut self, service: &str, kind: Option<&str>) {
        self.context.deregister(service, kind);
    }

    /// See [`Context::random`].
    pub fn random(&mut self) -> &mut impl Rng {
        self.context.random()
    }
}
