//! What the kernel asks of an agent.

use std::any::Any;
use std::sync::Arc;

use folkmoot_acl::{Message, Text};

use super::{Context, Offer};

/// An agent as the kernel sees it: a state machine that is stepped by one thread at a time.
pub trait Machine: Send + 'static {
    /// Does about `budget` units of work, a unit being one event or one step of a plan.
    ///
    /// It is called once after spawning, whenever events are waiting, and again after [`Step::Busy`].
    /// It may also be called with nothing to do.
    fn step(&mut self, context: &mut Context, budget: u32) -> Step;

    /// What the agent still waits for. Asked when the run ends.
    fn waits(&self) -> Vec<Wait> {
        Vec::new()
    }

    /// The last call that the agent gets.
    fn exit(&mut self, _context: &mut Context, _why: Exit) {}
}

impl<M: Machine + ?Sized> Machine for Box<M> {
    fn step(&mut self, context: &mut Context, budget: u32) -> Step {
        (**self).step(context, budget)
    }

    fn waits(&self) -> Vec<Wait> {
        (**self).waits()
    }

    fn exit(&mut self, context: &mut Context, why: Exit) {
        (**self).exit(context, why);
    }
}

/// How a step ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// There is more to do, even if no event arrives.
    Busy,
    /// There is nothing to do but events. An agent that leaves some unread is stepped again.
    Idle,
    /// The agent has ended.
    Done,
}

/// Why an agent ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done,
    Killed,
    Panicked,
    /// The run is over: nothing sent now will be read.
    SystemEnded,
}

/// Something that an agent is still waiting for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wait {
    /// Who or what is awaited, in words for the user.
    pub what: String,
    /// Whether it is the answer to a question.
    pub on_ask: bool,
}

/// What an agent finds in its mailbox.
#[derive(Debug)]
pub enum Event {
    Message(Message),
    /// Said in public, in this agent's region, to the message's receivers.
    Overheard(Arc<Message>),
    /// A timer is due. The number is the token that it was set with.
    Timer(u64),
    /// An agent offers a service that this one subscribed to.
    Offer(Box<Offer>),
    /// A watched agent has ended.
    Ended(Box<Text>),
    /// A value from an environment, a body or another thread. One of an unknown type can be dropped.
    Signal(Box<dyn Any + Send>),
}
