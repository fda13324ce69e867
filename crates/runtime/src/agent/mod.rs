//! Agents written in Rust: a state, and handlers that react to messages and time.

mod asking;
mod behaviours;
mod dispatch;
mod forwarding;
mod ledger;
mod me;
mod standing;
mod template;

use std::any::Any;
use std::time::Duration;

use folkmoot_acl::{Content, Message, Text};

pub use asking::{Answer, Following, Gathered, NoAnswer};
pub use behaviours::Behaviour;
pub use me::Me;
pub use template::Template;

use crate::{Exit, Offer};
use me::Work;
use standing::Service;

/// An agent with a state `S`. Build it from handlers, then give it to `spawn`.
///
/// A message goes to the first of these that takes it: the `ask`, `gather` or `follow` that it answers,
/// a pending `receive`, a handler in the order of adding. If none does, its sender gets `not-understood`.
pub struct Agent<S = ()> {
    state: S,
    handlers: Vec<Handler<S>>,
    work: Work<S>,
    has_started: bool,
}

type Once<S> = Box<dyn FnOnce(&mut Me<S>) + Send>;
type On<S, T> = Box<dyn FnMut(&mut Me<S>, T) + Send>;
type OnBorrowed<S, T> = Box<dyn FnMut(&mut Me<S>, &T) + Send>;
type Signal = Box<dyn Any + Send>;
/// Gives the signal back if it is of another type.
type OnSignal<S> = Box<dyn FnMut(&mut Me<S>, Signal) -> Result<(), Signal> + Send>;

enum Handler<S> {
    Start(Once<S>),
    Message(Template, On<S, Message>),
    Standing(Template, Box<dyn Service<S>>),
    Overheard(Template, OnBorrowed<S, Message>),
    Timeout(OnBorrowed<S, Message>),
    Offer(Text, OnBorrowed<S, Offer>),
    Signal(OnSignal<S>),
    Exit(On<S, Exit>),
}

impl<S: Send + 'static> Agent<S> {
    pub fn new(state: S) -> Self {
        Self { state, handlers: Vec::new(), work: Work::default(), has_started: false }
    }

    /// Runs once, before any message is read.
    pub fn on_start(self, handler: impl FnOnce(&mut Me<S>) + Send + 'static) -> Self {
        self.with(Handler::Start(Box::new(handler)))
    }

    /// Handles the messages that match `template`, which may be a bare performative.
    pub fn on(
        self,
        template: impl Into<Template>,
        handler: impl FnMut(&mut Me<S>, Message) + Send + 'static,
    ) -> Self {
        self.with(Handler::Message(template.into(), Box::new(handler)))
    }

    /// Handles what is said in public, to others, in this agent's region.
    pub fn on_overheard(
        self,
        template: impl Into<Template>,
        handler: impl FnMut(&mut Me<S>, &Message) + Send + 'static,
    ) -> Self {
        self.with(Handler::Overheard(template.into(), Box::new(handler)))
    }

    /// Runs for each receiver that lets the `reply-by` of a plain `send` pass. The handler is given the
    /// message, addressed to that receiver. Without one, the user gets a warning.
    pub fn on_timeout(self, handler: impl FnMut(&mut Me<S>, &Message) + Send + 'static) -> Self {
        self.with(Handler::Timeout(Box::new(handler)))
    }

    /// Runs for each agent that offers `service`, now or later.
    pub fn on_offer(self, service: &str, handler: impl FnMut(&mut Me<S>, &Offer) + Send + 'static) -> Self {
        self.with(Handler::Offer(service.into(), Box::new(handler)))
    }

    /// Handles the values of type `T` that are given to [`Handle::signal`](crate::Handle::signal).
    pub fn on_signal<T: Any>(self, mut handler: impl FnMut(&mut Me<S>, T) + Send + 'static) -> Self {
        self.with(Handler::Signal(Box::new(move |me, signal| {
            signal.downcast().map(|value| handler(me, *value))
        })))
    }

    /// Runs last, however the agent ends.
    pub fn on_exit(self, handler: impl FnMut(&mut Me<S>, Exit) + Send + 'static) -> Self {
        self.with(Handler::Exit(Box::new(handler)))
    }

    /// Offers `service` in the directory from the start.
    pub fn offering(self, service: &str) -> Self {
        let service = Text::from(service);
        self.on_start(move |me| me.register(&service, None))
    }

    /// Names the agents to which this one forwards a message for [`Targets::Neighbours`](crate::Targets).
    pub fn knowing(mut self, neighbours: impl IntoIterator<Item: Into<Text>>) -> Self {
        self.work.forwarder().neighbours.extend(neighbours.into_iter().map(Into::into));
        self
    }

    /// [`Me::after`], from the start.
    pub fn after(self, delay: Duration, action: impl FnOnce(&mut Me<S>) + Send + 'static) -> Self {
        self.on_start(move |me| _ = me.after(delay, action))
    }

    /// [`Me::every`], from the start.
    pub fn every(self, period: Duration, action: impl FnMut(&mut Me<S>) + Send + 'static) -> Self {
        self.on_start(move |me| _ = me.every(period, action))
    }

    /// [`Me::repeat`], from the start.
    pub fn repeat(self, action: impl FnMut(&mut Me<S>) -> bool + Send + 'static) -> Self {
        self.on_start(move |me| _ = me.repeat(action))
    }

    /// Serves the `request-when` and `request-whenever` that match `template`. The agent agrees, and tests
    /// `condition` on the request after each of its handlers. When that turns true it runs `action`, and
    /// sends the result in an `inform`.
    pub fn when<C: Into<Content>>(
        self,
        template: impl Into<Template>,
        condition: impl Fn(&Me<S>, &Message) -> bool + Send + 'static,
        action: impl FnMut(&mut Me<S>, &Message) -> C + Send + 'static,
    ) -> Self {
        self.with(Handler::Standing(template.into(), Box::new(standing::Conditional { condition, action })))
    }

    /// Serves the `subscribe`s that match `template`. The agent agrees, and sends `value` in an `inform`
    /// at once and whenever a handler has changed it.
    pub fn publish<C: Into<Content>>(
        self,
        template: impl Into<Template>,
        value: impl Fn(&Me<S>, &Message) -> C + Send + 'static,
    ) -> Self {
        self.with(Handler::Standing(template.into(), Box::new(standing::Published(value))))
    }

    fn with(mut self, handler: Handler<S>) -> Self {
        // There may be a million agents, each with a handler or two.
        self.handlers.reserve_exact(1);
        self.handlers.push(handler);
        self
    }
}
