//! Requests that stay: `request-when`, `request-whenever` and `subscribe`.

use folkmoot_acl::{Content, Message, Performative, Protocol, Text};

use super::{Handler, Me};
use crate::kernel::Address;

/// A request that this agent has agreed to.
pub(super) struct Standing {
    request: Message,
    requester: Option<Address>,
    /// The index of the handler that serves it.
    handler: usize,
    /// The value last published; for a condition, anything while it holds.
    last: Option<Content>,
}

pub(super) trait Service<S>: Send {
    fn serves(&self, act: Performative) -> bool;

    /// What to tell the requester now, if anything.
    fn poll(&mut self, me: &mut Me<S>, request: &Message, last: &mut Option<Content>) -> Option<Content>;
}

pub(super) struct Conditional<P, A> {
    pub condition: P,
    pub action: A,
}

impl<S, P, A, C> Service<S> for Conditional<P, A>
where
    P: Fn(&Me<S>, &Message) -> bool + Send,
    A: FnMut(&mut Me<S>, &Message) -> C + Send,
    C: Into<Content>,
{
    fn serves(&self, act: Performative) -> bool {
        matches!(act, Performative::RequestWhen | Performative::RequestWhenever)
    }

    fn poll(&mut self, me: &mut Me<S>, request: &Message, last: &mut Option<Content>) -> Option<Content> {
        let held = last.is_some();
        *last = (self.condition)(me, request).then_some(Content::Empty);
        (last.is_some() && !held).then(|| (self.action)(me, request).into())
    }
}

pub(super) struct Published<V>(pub V);

impl<S, V: Fn(&Me<S>, &Message) -> C + Send, C: Into<Content>> Service<S> for Published<V> {
    fn serves(&self, act: Performative) -> bool {
        act == Performative::Subscribe
    }

    fn poll(&mut self, me: &mut Me<S>, request: &Message, last: &mut Option<Content>) -> Option<Content> {
        let value = self.0(me, request).into();
        (last.as_ref() != Some(&value)).then(|| last.insert(value).clone())
    }
}

impl<S: Send + 'static> Me<'_, S> {
    pub(super) fn accept_standing(&mut self, handler: usize, request: Message) {
        let sender = request.sender().filter(|sender| sender.name != Message::PLATFORM);
        let requester = sender.and_then(|sender| self.work.ledger.watch(&mut self.context, &sender.name));
        self.send(request.reply(Performative::Agree));
        self.work.standing.push(Standing { request, requester, handler, last: None });
    }

    /// Tests every standing request once. Returns whether any fired, since that may have changed the state.
    pub(super) fn poll_standing(&mut self, handlers: &mut [Handler<S>]) -> bool {
        let mut standing = std::mem::take(&mut self.work.standing);
        let mut has_fired = false;
        standing.retain_mut(|Standing { request, handler, last, .. }| {
            let Handler::Standing(_, service) = &mut handlers[*handler] else { return false };
            let Some(content) = service.poll(self, request, last) else { return true };
            has_fired = true;
            self.reply(request, Performative::Inform, content);
            request.performative() != Performative::RequestWhen
        });
        self.work.standing = standing;
        has_fired
    }

    /// Drops the standing requests in the conversation of `message`. Returns whether there were any.
    pub(super) fn drop_standing(&mut self, message: &Message) -> bool {
        let before = self.work.standing.len();
        self.work.standing.retain(|Standing { request, .. }| {
            let is_same = match message.conversation_id() {
                None => request.topic() == message.topic() && Protocol::of(request).is_none(),
                id => request.conversation_id() == id,
            };
            !is_same || request.sender_name() != message.sender_name()
        });
        self.work.standing.len() < before
    }

    /// Drops the requests of an agent that has ended, but not those of a successor of the same name.
    pub(super) fn drop_standing_of(&mut self, name: &Text) {
        let successor = self.context.incarnation(name);
        self.work.standing.retain(|standing| {
            standing.request.sender_name() != name || (successor.is_some() && standing.requester == successor)
        });
    }
}
