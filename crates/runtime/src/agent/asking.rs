//! Sending, and waiting for the replies.

use std::time::Duration;

use folkmoot_acl::{AgentId, Message, Performative, Protocol, Text, usual_replies};
use smallvec::SmallVec;

use super::ledger::{Awaited, Until, Waiting, key_of};
use super::{Me, On};
use crate::{Heard, Speech, TimerId, UnknownAgent};

/// A reply, which may well be a `refuse` or a `failure`, or why there is none.
pub type Answer = Result<Message, NoAnswer>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoAnswer {
    #[error("the deadline has passed")]
    Timeout,
    /// There is no such agent, it is out of earshot, or it ended before it had answered.
    #[error("{0}")]
    Unreachable(String),
    #[error("not understood: {0}")]
    NotUnderstood(String),
    /// The other side has consented to a `cancel`.
    #[error("cancelled")]
    Cancelled,
    /// The reply broke the rules. The text lists the conversation.
    #[error("{0}")]
    Illegal(String),
}

/// What came of a question to several agents.
#[derive(Clone, Debug, Default)]
pub struct Gathered {
    /// In their order of arrival.
    pub answers: Vec<Message>,
    pub missing: Vec<(Text, NoAnswer)>,
}

impl Gathered {
    /// The answers of one kind.
    pub fn of(&self, performative: Performative) -> impl Iterator<Item = &Message> {
        self.answers.iter().filter(move |answer| answer.performative() == performative)
    }
}

/// A conversation that is being followed, and that can be cancelled.
#[derive(Clone, Debug)]
pub struct Following(Message);

pub(super) struct Asking<S> {
    key: Text,
    partners: SmallVec<[Text; 1]>,
    /// The partners whose conversations it still takes, and those that have yet to meet the deadline.
    open: usize,
    silent: usize,
    timer: Option<TimerId>,
    then: Then<S>,
}

type Finally<S, T> = Box<dyn FnOnce(&mut Me<S>, T) + Send>;

enum Then<S> {
    First(Finally<S, Answer>),
    All(Box<Gathered>, Finally<S, Gathered>),
    Each(On<S, Answer>),
    /// A plain send with a `reply-by`: the replies go to the handlers.
    Handlers(Message),
}

impl<S: Send + 'static> Me<'_, S> {
    /// Sends a copy to each receiver. Replies go to the handlers, and so does a `failure` for a copy that
    /// cannot be delivered.
    #[inline]
    pub fn send(&mut self, message: Message) {
        let message = self.prepare(message);
        self.context.send(message);
    }

    /// Says `message` to those of its receivers that are in this agent's region. See [`Context::say`](crate::Context::say).
    pub fn say(&mut self, speech: Speech, message: Message) -> Result<Heard, UnknownAgent> {
        self.speak(message, |me, message| me.context.say(speech, message))
    }

    /// Says `message` to everyone else in this agent's region.
    pub fn say_to_all(&mut self, message: Message) -> Heard {
        self.speak(message, |me, message| Ok(me.context.say_to_all(message))).unwrap_or_default()
    }

    /// Sends `message` and gives `then` the answer, or the reason why none came within `timeout`.
    /// Under a protocol, an `agree` is not yet the answer. Of several receivers, the first to answer counts.
    #[inline]
    pub fn ask(
        &mut self,
        message: Message,
        timeout: Duration,
        then: impl FnOnce(&mut Me<S>, Answer) + Send + 'static,
    ) {
        let (message, deadline) = self.limit(message, timeout);
        self.put(message, Some(deadline), Then::First(Box::new(then)));
    }

    /// Sends `message` and calls `then` once all its receivers have answered, or `timeout` has passed.
    pub fn gather(
        &mut self,
        message: Message,
        timeout: Duration,
        then: impl FnOnce(&mut Me<S>, Gathered) + Send + 'static,
    ) {
        let (message, deadline) = self.limit(message, timeout);
        self.put(message, Some(deadline), Then::All(Box::default(), Box::new(then)));
    }

    /// Like [`gather`](Self::gather), but said in this agent's region: to all there if `message` names no
    /// receiver. The answers come back wherever either agent is by then, and are not overheard.
    pub fn gather_here(
        &mut self,
        speech: Speech,
        message: Message,
        timeout: Duration,
        then: impl FnOnce(&mut Me<S>, Gathered) + Send + 'static,
    ) -> Result<(), UnknownAgent> {
        let (mut message, deadline) = self.limit(message, timeout);
        let heard = match message.receivers() {
            [] => self.context.say_to_all(message.clone()),
            _ => self.context.say(speech, message.clone())?,
        };
        let unheard =
            message.take_receivers().into_iter().filter(|agent| !heard.reached.contains(&agent.name));
        let out_of_earshot = |agent: AgentId| {
            let why = NoAnswer::Unreachable(format!("`{agent}` is out of earshot"));
            (agent.name, why)
        };
        let gathered = Gathered { answers: Vec::new(), missing: unheard.map(out_of_earshot).collect() };
        self.expect(
            &message.to_each(heard.reached),
            Some(deadline),
            Then::All(Box::new(gathered), Box::new(then)),
        );
        Ok(())
    }

    /// Sends `message` and gives `each` every reply until the conversation ends: for subscriptions and
    /// standing requests. A message that names no protocol gets the usual one for its performative.
    pub fn follow(
        &mut self,
        mut message: Message,
        each: impl FnMut(&mut Me<S>, Answer) + Send + 'static,
    ) -> Following {
        if let (None, Some(protocol)) = (message.protocol(), Protocol::opened_by(message.performative())) {
            message = message.with_protocol(protocol);
        }
        let message = self.tag(message);
        let mut cancel = message.reply(Performative::Cancel);
        cancel.take_receivers();
        let cancel = cancel.to_each(message.receivers().iter().cloned());
        let deadline = self.deadline(&message);
        self.put(message, deadline, Then::Each(Box::new(each)));
        Following(cancel)
    }

    /// Asks the other side to stop. If it does, the last that is followed is [`NoAnswer::Cancelled`].
    pub fn cancel(&mut self, following: &Following) {
        self.send(following.0.clone());
    }

    /// Readies a message that no callback waits for, and files it if a reply is due.
    #[inline]
    fn prepare(&mut self, message: Message) -> Message {
        if !needs_filing(&message) {
            return message;
        }
        let message = self.tag(message);
        self.file(&message);
        message
    }

    fn file(&mut self, message: &Message) {
        match self.deadline(message) {
            Some(deadline) if message.reply_to().is_empty() => {
                self.expect(message, Some(deadline), Then::Handlers(message.clone()));
            }
            _ => {
                for receiver in message.receivers() {
                    self.work.ledger.record(&mut self.context, &receiver.name, message, None);
                }
            }
        }
    }

    /// Files a spoken message for those who heard it; one with a deadline, for all who were meant to.
    fn speak(
        &mut self,
        message: Message,
        say: impl FnOnce(&mut Self, Message) -> Result<Heard, UnknownAgent>,
    ) -> Result<Heard, UnknownAgent> {
        if !needs_filing(&message) {
            return say(self, message);
        }
        let mut message = self.tag(message);
        let heard = say(self, message.clone())?;
        if message.reply_by().is_none() || message.receivers().is_empty() {
            message.take_receivers();
            message = message.to_each(heard.reached.iter().cloned());
        }
        self.file(&message);
        Ok(heard)
    }

    /// Adds the ids by which replies are recognised.
    #[inline]
    fn tag(&mut self, mut message: Message) -> Message {
        if message.reply_with().is_none() {
            // Quoting is all that a KQML agent can do, so a protocol's messages are tagged with their
            // conversation. A cancel needs a tag of its own.
            let is_plain = Protocol::of(&message).is_some() && message.performative() != Performative::Cancel;
            let shared = message.conversation_id().filter(|_| is_plain).cloned();
            message = message.with_reply_with(shared.unwrap_or_else(|| self.context.fresh_id()));
        }
        match (message.conversation_id(), message.reply_with().cloned()) {
            (None, Some(tag)) => message.with_conversation_id(tag),
            _ => message,
        }
    }

    /// The message's `reply-by`, as the system's clock counts.
    #[inline]
    fn deadline(&self, message: &Message) -> Option<Duration> {
        message.reply_by().map(|date| date.since(self.date_at(Duration::ZERO)))
    }

    /// Tags the message, and brings its `reply-by` forward to `timeout` from now. Returns that deadline too.
    #[inline]
    fn limit(&mut self, message: Message, timeout: Duration) -> (Message, Duration) {
        let deadline =
            self.now().saturating_add(timeout).min(self.deadline(&message).unwrap_or(Duration::MAX));
        (self.tag(message).with_reply_by(self.date_at(deadline)), deadline)
    }

    #[inline]
    fn put(&mut self, message: Message, deadline: Option<Duration>, then: Then<S>) {
        self.expect(&message, deadline, then);
        if !message.receivers().is_empty() {
            self.context.send(message);
        }
    }

    #[inline]
    fn expect(&mut self, message: &Message, deadline: Option<Duration>, then: Then<S>) {
        let token = self.work.token();
        let until = match then {
            Then::First(_) | Then::All(..) => Until::Answer,
            Then::Each(_) => Until::End,
            Then::Handlers(_) => Until::FirstReply,
        };
        let wait = Some(Waiting { token, until, has_heard: false });
        let mut partners = SmallVec::new();
        for receiver in message.receivers() {
            if self.work.ledger.record(&mut self.context, &receiver.name, message, wait) {
                partners.push(receiver.name.clone());
            }
        }
        // With nobody to wait for, the callback still runs later, never inside the call.
        let deadline = if partners.is_empty() { Some(Duration::ZERO) } else { deadline };
        let timer = deadline.map(|deadline| self.context.set_timer_at(deadline, token));
        let key = key_of(message).cloned().unwrap_or_default();
        let count = partners.len();
        self.work.askings.insert(token, Asking { key, partners, open: count, silent: count, timer, then });
    }

    /// Gives an asking its reply. A message that is not for a callback comes back, for the handlers.
    #[inline]
    pub(super) fn answer(
        &mut self,
        awaited: Awaited,
        message: Message,
        broke: Option<String>,
    ) -> Option<Message> {
        let Some(mut asking) = self.work.askings.remove(&awaited.token) else { return Some(message) };
        asking.silent -= usize::from(awaited.is_first);
        asking.open -= usize::from(awaited.is_last);
        if let Then::Handlers(_) = asking.then {
            self.settle(awaited.token, asking, None);
            return Some(message);
        }
        let partner = message.undelivered_to().or(message.sender().map(|sender| &sender.name)).cloned();
        let answer = match (broke, message.performative()) {
            (Some(report), _) => Err(NoAnswer::Illegal(report)),
            _ if message.undelivered_to().is_some() => Err(NoAnswer::Unreachable(message.text().into())),
            _ if awaited.is_cancelled => Err(NoAnswer::Cancelled),
            (_, Performative::NotUnderstood) => Err(NoAnswer::NotUnderstood(message.text().into())),
            _ => Ok(message),
        };
        let last = self.take(&mut asking, partner.unwrap_or_default(), answer);
        self.settle(awaited.token, asking, last);
        None
    }

    /// Applies a deadline. Returns the messages of a plain send that went unanswered.
    pub(super) fn expire(&mut self, token: u64, mut asking: Asking<S>) -> Vec<Message> {
        let mut unanswered = Vec::new();
        let mut last = None;
        asking.timer = None;
        if asking.partners.is_empty() && !matches!(asking.then, Then::All(..) | Then::Handlers(_)) {
            let nobody = NoAnswer::Unreachable("the message names no receiver".into());
            last = self.take(&mut asking, Text::default(), Err(nobody));
        }
        let mut late = std::mem::take(&mut asking.partners);
        late.retain(|partner| self.work.ledger.expire(partner, &asking.key, token));
        // Whatever else was silent has been taken over by a later question in the same conversation.
        asking.open -= std::mem::take(&mut asking.silent);
        for partner in late {
            if let Then::Handlers(sent) = &mut asking.then {
                sent.take_receivers();
                unanswered.push(sent.clone().to(partner));
            } else {
                last = self.take(&mut asking, partner, Err(NoAnswer::Timeout));
            }
        }
        self.settle(token, asking, last);
        unanswered
    }

    /// Hands an answer on, or stores it. Returns one that may settle an `ask`.
    #[inline]
    fn take(&mut self, asking: &mut Asking<S>, partner: Text, answer: Answer) -> Option<Answer> {
        match (&mut asking.then, answer) {
            (Then::First(_), answer) => return Some(answer),
            (Then::All(gathered, _), Ok(message)) => gathered.answers.push(message),
            (Then::All(gathered, _), Err(why)) => gathered.missing.push((partner, why)),
            (Then::Each(each), answer) => each(self, answer),
            (Then::Handlers(_), _) => {}
        }
        None
    }

    /// Finishes the asking if it has what it needs, and otherwise puts it back.
    #[inline]
    fn settle(&mut self, token: u64, mut asking: Asking<S>, last: Option<Answer>) {
        let is_answered = matches!(last, Some(Ok(_)));
        if let Some(timer) = asking.timer.take_if(|_| is_answered || asking.silent == 0) {
            self.context.cancel_timer(timer);
        }
        if asking.open > 0 && !is_answered {
            self.work.askings.insert(token, asking);
            return;
        }
        if asking.open > 0 {
            for partner in &asking.partners {
                self.work.ledger.expire(partner, &asking.key, token);
            }
        }
        match asking.then {
            Then::First(then) => then(self, last.unwrap_or(Err(NoAnswer::Timeout))),
            Then::All(gathered, then) => then(self, *gathered),
            Then::Each(_) | Then::Handlers(_) => {}
        }
    }
}

/// Whether the message needs ids, because something will refer to it.
#[inline]
fn needs_filing(message: &Message) -> bool {
    use Performative::{Propagate, Proxy, Subscribe};
    let act = message.performative();
    let is_referred_to = usual_replies(act).is_some() || matches!(act, Propagate | Proxy | Subscribe);
    message.reply_by().is_some() || (!message.is_kqml() && is_referred_to) || Protocol::of(message).is_some()
}
