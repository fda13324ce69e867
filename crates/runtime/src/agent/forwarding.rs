//! `propagate` and `proxy`, which every agent serves unless one of its handlers takes them.

use std::time::Duration;

use foldhash::HashSet;
use folkmoot_acl::{Forward, Message, Performative, Protocol, Targets, Text, usual_replies};

use super::{Gathered, Me};

/// A forwarder remembers at least this many messages. Beyond that, only the hop count ends a loop.
const REMEMBERED: usize = 4096;
/// How long a broker waits for answers if no `reply-by` says.
const BROKER_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Forwarder {
    pub neighbours: Vec<Text>,
    seen: HashSet<Text>,
    seen_earlier: HashSet<Text>,
}

impl Forwarder {
    fn sees_first(&mut self, id: &Text) -> bool {
        if self.seen.len() >= REMEMBERED {
            self.seen_earlier = std::mem::take(&mut self.seen);
        }
        !self.seen_earlier.contains(id) && self.seen.insert(id.clone())
    }
}

impl<S: Send + 'static> Me<'_, S> {
    /// Passes a `propagate` on. Returns the message inside, unless this agent has had it before.
    pub(super) fn propagate(&mut self, outer: &Message, mut forward: Forward) -> Option<Message> {
        let id = outer.reply_with().cloned().unwrap_or_else(|| self.context.fresh_id());
        if !self.work.forwarder().sees_first(&id) {
            return None;
        }
        let mut inner = forward.message.clone().with_sender(outer.sender_name());
        inner.take_receivers();
        let targets = self.targets(&mut forward, outer);
        if !targets.is_empty() {
            forward.visited.extend(targets.iter().cloned());
            let mut copy = outer.clone().with_content(forward).with_reply_with(id);
            copy.take_receivers();
            self.context.send(copy.to_each(targets));
        }
        Some(inner.to(self.name().clone()))
    }

    /// Delivers the message inside a `proxy`, in this agent's name.
    pub(super) fn proxy(&mut self, outer: Message, mut forward: Forward) {
        let protocol = Protocol::of(&outer);
        if protocol.is_some() {
            self.send(outer.reply(Performative::Agree));
        }
        let targets = self.targets(&mut forward, &outer);
        if targets.is_empty() {
            return self.reply(
                &outer,
                Performative::Failure,
                "there is no agent to forward to, or no hop is left",
            );
        }
        let mut inner = forward.message.clone();
        inner.take_receivers();
        if matches!(inner.performative(), Performative::Proxy | Performative::Propagate)
            && let Ok(nested) = Forward::read(inner.content(), self.date())
        {
            let hops = nested.hops.min(forward.hops);
            inner = inner.with_content(Forward { hops, ..nested });
        }
        let forwarded =
            outer.reply(Performative::Inform).with_content(format!("forwarded to {}", targets.len()));
        let inner = inner.to_each(targets);
        if protocol != Some(Protocol::Brokering) {
            self.recruit(&outer, inner);
            if protocol.is_some() {
                self.send(forwarded);
            }
        } else if usual_replies(inner.performative()).is_some() {
            self.send(forwarded);
            let patience = outer.reply_by().map_or(BROKER_PATIENCE, |deadline| deadline.since(self.date()));
            self.gather(inner, patience, move |me, gathered| me.relay(&outer, gathered));
        } else {
            self.send(inner);
            self.send(forwarded.with_parameter(Message::LAST, "true"));
        }
    }

    /// Sends `inner` so that the answers go straight to whoever wanted it sent.
    fn recruit(&mut self, outer: &Message, mut inner: Message) {
        if inner.reply_to().is_empty() {
            inner = outer
                .reply(Performative::Inform)
                .take_receivers()
                .into_iter()
                .fold(inner, Message::with_reply_to);
        }
        self.send(inner);
    }

    fn relay(&mut self, outer: &Message, gathered: Gathered) {
        let mut answers = gathered.answers;
        // A relayed `failure` would end the conversation before the other answers.
        answers.retain(|answer| answer.performative() != Performative::Failure);
        if answers.is_empty() {
            return self.reply(outer, Performative::Failure, "no agent gave an answer");
        }
        for (index, answer) in answers.iter().enumerate() {
            let relayed = outer.reply(answer.performative()).with_content(answer.content().clone());
            let relayed = relayed.with_parameter(Message::ANSWERED_BY, answer.sender_name());
            let is_last = index + 1 == answers.len();
            self.send(if is_last { relayed.with_parameter(Message::LAST, "true") } else { relayed });
        }
    }

    /// Uses up a hop, and picks the agents to forward to.
    fn targets(&mut self, forward: &mut Forward, outer: &Message) -> Vec<Text> {
        let Some(hops) = forward.hops.checked_sub(1) else { return Vec::new() };
        forward.hops = hops;
        for name in [outer.sender_name(), self.name()] {
            if !forward.visited.iter().any(|visited| visited == name) {
                forward.visited.push(name.into());
            }
        }
        let candidates = match &forward.targets {
            Targets::Agents(names) => names.clone(),
            Targets::Service(service) => self.search(service, None),
            Targets::Neighbours => self.work.forwarder().neighbours.clone(),
            Targets::All => self.agents(),
        };
        let mut taken: HashSet<&Text> = forward.visited.iter().collect();
        candidates.iter().filter(|name| taken.insert(name)).take(forward.limit as usize).cloned().collect()
    }
}
