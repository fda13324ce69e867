//! Rust code that lives inside one agent, and turns some of its messages into beliefs and events.

use std::any::Any;

use folkmoot_runtime::{Context, Message, Wait};

use crate::logic::Bindings;
use crate::mind::Mind;
use crate::term::{Symbol, Term, TriggerKind};

/// A part of an agent that an [`Extension`](crate::Extension) gives it. Actions reach it through
/// [`Call::with_faculty`](crate::Call::with_faculty).
pub trait Faculty: Any + Send {
    /// Runs once the agent has its initial beliefs and goals.
    fn start(&mut self, mind: &mut Awareness);

    /// Sees each message first, but for the answers to blocking asks. Returns whether it has dealt with it.
    fn take(&mut self, message: &Message, mind: &mut Awareness) -> bool;

    /// What it still waits for when the run ends.
    fn waits(&self) -> Vec<Wait>;
}

/// What a [`Faculty`] can do to its agent.
pub struct Awareness<'a>(Mind<'a>);

impl<'a> Awareness<'a> {
    pub fn context(&mut self) -> &mut Context<'a> {
        &mut self.0.context
    }

    /// Adds a ground belief, with its event. With no `source`, it is the agent's own.
    pub fn believe(&mut self, literal: &Term, source: Option<&str>) {
        let source = source.map(Symbol::new).filter(|&source| source != self.0.me.name);
        if let Some(news) = self.0.me.beliefs.add(literal.heard_from(source.unwrap_or(Symbol::SELF)), true) {
            self.raise(TriggerKind::Added, news);
        }
    }

    /// Removes a ground belief, whatever its sources, with no event.
    pub fn forget(&mut self, literal: &Term) {
        match literal.is_plain_literal() {
            true => self.0.me.beliefs.forget(literal),
            false => _ = self.0.me.beliefs.abolish(literal, &mut Bindings::default()),
        }
    }

    /// Raises `+literal`, and believes nothing.
    pub fn announce(&mut self, literal: Term) {
        self.raise(TriggerKind::Added, literal);
    }

    /// Raises `-literal`.
    pub fn retract(&mut self, literal: Term) {
        self.raise(TriggerKind::Removed, literal);
    }

    /// Whether `-literal` could have any effect.
    pub fn heeds_retraction(&self, literal: &Term) -> bool {
        self.0.heeds(TriggerKind::Removed, literal)
    }

    /// The literal of each plan for `+literal` or `-literal`, with the plan's file and line.
    pub fn belief_triggers(&self) -> Vec<(Term, Symbol)> {
        let plans = self.0.me.library.plans.iter().filter(|plan| plan.kind.is_belief());
        plans.map(|plan| (plan.trigger.clone(), plan.term.origin())).collect()
    }

    fn raise(&mut self, kind: TriggerKind, literal: Term) {
        if self.0.heeds(kind, &literal) {
            self.0.raise_external(kind, literal);
        }
    }
}

impl Mind<'_> {
    pub(crate) fn with_faculty<T>(
        &mut self,
        work: impl FnOnce(&mut dyn Faculty, &mut Awareness) -> T,
    ) -> Option<T> {
        let mut faculty = self.me.faculty.take()?;
        let result =
            work(&mut *faculty, &mut Awareness(Mind { me: self.me, context: self.context.reborrow() }));
        self.me.faculty = Some(faculty);
        Some(result)
    }

    #[inline]
    pub(crate) fn offer_to_faculty(&mut self, message: &Message) -> bool {
        self.me.faculty.is_some()
            && message.in_reply_to().is_none_or(|id| Symbol::blocking_ask_id(id).is_none())
            && self.with_faculty(|faculty, mind| faculty.take(message, mind)) == Some(true)
    }
}
