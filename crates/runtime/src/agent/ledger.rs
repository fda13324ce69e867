//! An agent's open conversations. Both sides follow a protocol; the receiver of a message judges it,
//! since only there is it known what crossed on the way.

use std::collections::VecDeque;

use folkmoot_acl::{Conversation, Illegal, Message, Performative, Protocol, Side, Text};
use hashbrown::HashMap;

use crate::Context;
use crate::kernel::Address;

/// At least this many of the latest conversations that nothing waits for are kept, to judge late replies.
const KEPT_UNAWAITED: usize = 1024;
/// The finished protocol conversations that are kept, to show what an extra message follows.
const KEPT_FINISHED: usize = 4;
/// The most open conversations with one partner that are searched for a reply that quotes nothing.
const SEARCHED: usize = 64;

#[derive(Default)]
pub(super) struct Ledger(Option<Box<Books>>);

#[derive(Default)]
struct Books {
    partners: HashMap<Text, Partner>,
    finished: VecDeque<(Text, Text, Entry)>,
    size: usize,
    size_after_sweep: usize,
}

#[derive(Default)]
struct Partner {
    watched: Option<Address>,
    entries: HashMap<Text, Entry>,
}

struct Entry {
    conversation: Conversation,
    /// This agent's side.
    side: Side,
    incarnation: Option<Address>,
    wait: Option<Waiting>,
    conversation_id: Option<Text>,
    topic: Option<Text>,
    has_expired: bool,
    /// The agent wrote to itself, and has yet to read that message.
    echoes: bool,
    /// There was no such partner, so the platform's `failure` is on its way.
    bounces: bool,
    /// It has outlived one sweep.
    is_old: bool,
}

/// For how long an asking takes a conversation's messages.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Until {
    FirstReply,
    /// The first reply that is not a protocol's `agree`.
    Answer,
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Waiting {
    pub token: u64,
    pub until: Until,
    pub has_heard: bool,
}

/// A reply that an asking waits for.
pub(super) struct Awaited {
    pub token: u64,
    /// It meets the asking's deadline.
    pub is_first: bool,
    pub is_last: bool,
    /// It is the consent to a `cancel`.
    pub is_cancelled: bool,
}

pub(super) enum Verdict {
    /// It belongs to no conversation that was open.
    Unrelated,
    Legal(Option<Awaited>),
    /// The deadline has passed, or the question has had its answer.
    Late,
    /// A `cancel`, or its answer, that crossed the end of the conversation; or an `agree` that changes nothing.
    Moot,
    Illegal(String, Option<Awaited>),
}

/// The key under which both sides file the conversation that `message` starts or continues.
pub(super) fn key_of(message: &Message) -> Option<&Text> {
    if Protocol::of(message).is_some() { message.conversation_id() } else { message.reply_with() }
}

impl Entry {
    #[inline]
    fn new(conversation: Conversation, side: Side, message: &Message) -> Self {
        Self {
            conversation,
            side,
            incarnation: None,
            wait: None,
            conversation_id: message.conversation_id().cloned(),
            topic: message.topic().cloned(),
            has_expired: false,
            echoes: false,
            bounces: false,
            is_old: false,
        }
    }

    fn is_open_protocol(&self) -> bool {
        self.conversation.protocol().is_some() && !self.conversation.is_over()
    }

    /// Whether a message that shares only the conversation's id, and quotes nothing, belongs here.
    fn claims(&self, message: &Message) -> bool {
        self.echoes
            || self.conversation.protocol().is_some()
            || (message.in_reply_to().is_none()
                && self.conversation.allows(Side::Participant, message.performative()))
    }

    #[inline]
    fn judge(&mut self, message: &Message, me: &str, partner: &str) -> Verdict {
        let sender = self.side.other();
        if std::mem::take(&mut self.echoes) {
            return Verdict::Unrelated;
        }
        if self.has_expired {
            return Verdict::Late;
        }
        let act = message.performative();
        let is_aside = matches!(act, Performative::Cancel | Performative::NotUnderstood);
        if self.conversation.is_over() && (is_aside || self.conversation.answers_cancel(sender, message)) {
            return if act == Performative::NotUnderstood { Verdict::Unrelated } else { Verdict::Moot };
        }
        let is_cancelled = self.conversation.answers_cancel(sender, message) && act == Performative::Inform;
        if let Err(illegal) = self.conversation.advance(sender, message) {
            self.conversation.end();
            return Verdict::Illegal(report(&illegal, self.side, me, partner), self.take_wait());
        }
        let Some(wait) = &mut self.wait else { return Verdict::Legal(None) };
        if self.conversation.is_over() {
            return Verdict::Legal(self.take_wait().map(|awaited| Awaited { is_cancelled, ..awaited }));
        }
        match wait.until {
            Until::Answer if act == Performative::Agree => Verdict::Moot,
            Until::FirstReply | Until::Answer => Verdict::Legal(self.take_wait()),
            Until::End => {
                let is_first = !std::mem::replace(&mut wait.has_heard, true);
                Verdict::Legal(Some(Awaited {
                    token: wait.token,
                    is_first,
                    is_last: false,
                    is_cancelled: false,
                }))
            }
        }
    }

    #[inline]
    fn take_wait(&mut self) -> Option<Awaited> {
        self.wait.take().map(|wait| Awaited {
            token: wait.token,
            is_first: !wait.has_heard,
            is_last: true,
            is_cancelled: false,
        })
    }

    /// The `failure` by which the platform says that the partner has ended.
    fn obituary(&self, key: &Text, me: &Text, partner: &Text) -> Message {
        let mut failure = Message::new(Performative::Failure)
            .with_sender(Message::PLATFORM)
            .to(me.clone())
            .with_content(format!("`{partner}` has ended"))
            .with_in_reply_to(key.clone())
            .with_parameter(Message::UNDELIVERED_TO, partner.clone());
        if let Some(id) = &self.conversation_id {
            failure = failure.with_conversation_id(id.clone());
        }
        if let Some(topic) = &self.topic {
            failure = failure.with_topic(topic.clone());
        }
        failure
    }
}

fn report(illegal: &Illegal, my_side: Side, me: &str, partner: &str) -> String {
    if my_side == Side::Initiator { illegal.report(me, partner) } else { illegal.report(partner, me) }
}

impl Ledger {
    /// Files a message that is about to be sent to `partner`. Returns whether `wait` is new there.
    #[inline]
    pub fn record(
        &mut self,
        context: &mut Context,
        partner: &Text,
        message: &Message,
        wait: Option<Waiting>,
    ) -> bool {
        let Some(key) = key_of(message) else { return false };
        let books = self.0.get_or_insert_default();
        if Protocol::of(message).is_some()
            && let Some(entry) = books.entry(partner, key).filter(|entry| entry.is_open_protocol())
        {
            // An illegal message changes nothing here: its receiver reports it.
            let _ = entry.conversation.advance(entry.side, message);
            let is_new =
                wait.is_some_and(|wait| entry.wait.replace(wait).is_none_or(|old| old.token != wait.token));
            if entry.conversation.is_over() && entry.wait.is_none() {
                books.close(partner, key);
            }
            return is_new;
        }
        let echoes = partner == context.name();
        let opened = Conversation::open(message).ok().filter(|opened| !echoes || opened.protocol().is_none());
        if wait.is_none() && (opened.is_none() || !message.reply_to().is_empty()) {
            return false;
        }
        let conversation = opened.unwrap_or_else(|| Conversation::unchecked(message));
        let entry = Entry { wait, echoes, ..Entry::new(conversation, Side::Initiator, message) };
        books.file(context, partner, key, entry, message.is_kqml()) != wait.map(|wait| wait.token)
    }

    /// Takes a message that has arrived.
    #[inline]
    pub fn judge(&mut self, context: &mut Context, message: &Message) -> Verdict {
        let (Some(sender), true) =
            (message.sender(), message.in_reply_to().or(message.conversation_id()).is_some())
        else {
            return Verdict::Unrelated;
        };
        let partner = message.undelivered_to().unwrap_or(&sender.name);
        let is_governed =
            Protocol::of(message).is_some() && partner != context.name() && message.reply_to().is_empty();
        let opened = is_governed.then(|| Conversation::open(message));
        if let Some(books) = &mut self.0
            && let Some((key, entry)) = books.find(partner, message)
            && (!entry.conversation.is_over() || !matches!(opened, Some(Ok(_))))
        {
            let verdict = entry.judge(message, context.name(), partner);
            if entry.conversation.is_over() {
                books.close(partner, &key);
            }
            return verdict;
        }
        match (opened, message.conversation_id()) {
            (Some(Ok(conversation)), Some(key)) => {
                let entry = Entry::new(conversation, Side::Participant, message);
                self.0.get_or_insert_default().file(context, partner, key, entry, true);
                Verdict::Legal(None)
            }
            (Some(Err(illegal)), Some(key)) => self.judge_stray(context, partner, key, message, &illegal),
            _ => Verdict::Unrelated,
        }
    }

    /// Judges a protocol's message that neither starts a conversation nor belongs to an open one.
    fn judge_stray(
        &mut self,
        context: &Context,
        partner: &Text,
        key: &Text,
        message: &Message,
        illegal: &Illegal,
    ) -> Verdict {
        let mut finished = self.0.iter_mut().flat_map(|books| books.finished.iter_mut().rev());
        match (finished.find(|(name, id, _)| name == partner && id == key), message.performative()) {
            (_, Performative::NotUnderstood) => Verdict::Unrelated,
            _ if message.undelivered_to().is_some() => Verdict::Unrelated,
            (Some((.., entry)), _) => entry.judge(message, context.name(), partner),
            (None, Performative::Cancel) => Verdict::Moot,
            // A reply that was redirected here by `reply-to`, or whose conversation is long forgotten.
            (None, _) if message.in_reply_to().is_some() => Verdict::Unrelated,
            (None, _) => Verdict::Illegal(report(illegal, Side::Participant, context.name(), partner), None),
        }
    }

    /// Ends a conversation whose partner has let the deadline of the asking `token` pass. Returns whether it had.
    pub fn expire(&mut self, partner: &Text, key: &Text, token: u64) -> bool {
        let entry = self.0.as_mut().and_then(|books| books.entry(partner, key));
        let Some(entry) =
            entry.filter(|entry| entry.wait.is_some_and(|wait| wait.token == token && !wait.has_heard))
        else {
            return false;
        };
        entry.wait = None;
        entry.has_expired = true;
        entry.is_old = false;
        entry.conversation.end();
        true
    }

    /// Has the agent told when `partner` ends.
    pub fn watch(&mut self, context: &mut Context, partner: &Text) -> Option<Address> {
        self.0
            .get_or_insert_default()
            .partners
            .entry(partner.clone())
            .or_default()
            .watch(context, partner, true)
    }

    /// Takes the end of an agent, and returns a `failure` for each conversation that needs one.
    pub fn bury(&mut self, context: &mut Context, name: &Text) -> Vec<Message> {
        let Some(books) = &mut self.0 else { return Vec::new() };
        let Some(partner) = books.partners.get_mut(name) else { return Vec::new() };
        let successor = context.incarnation(name);
        let mut failures = Vec::new();
        partner.entries.retain(|key, entry| {
            if entry.bounces || (successor.is_some() && entry.incarnation == successor) {
                return true;
            }
            let is_missed =
                entry.wait.is_some() || (entry.is_open_protocol() && entry.side == Side::Initiator);
            if is_missed {
                failures.push(entry.obituary(key, context.name(), name));
            } else {
                books.size -= 1;
            }
            is_missed
        });
        // The order of a hash table must not reach the run.
        failures.sort_by(|a, b| a.in_reply_to().cmp(&b.in_reply_to()));
        failures
    }

    /// Drops all trace of a partner that has ended, once its conversations have had their failures.
    pub fn forget(&mut self, context: &mut Context, name: &Text) {
        let Some(books) = &mut self.0 else { return };
        let mut is_gone =
            |partner: &Partner| partner.watched.is_none() || partner.watched != context.incarnation(name);
        if books.partners.get(name).is_some_and(|partner| partner.entries.is_empty() && is_gone(partner)) {
            books.partners.remove(name);
        }
    }

    /// The conversations in which it is the partner's turn, in words, and whether an asking is blocked there.
    pub fn waits(&self) -> Vec<(String, bool)> {
        let partners = self.0.iter().flat_map(|books| &books.partners);
        let entries = partners
            .flat_map(|(name, partner)| partner.entries.iter().map(move |(key, entry)| (name, key, entry)));
        let describe = |(name, key, entry): (&Text, &Text, &Entry)| {
            let expected: Vec<_> =
                entry.conversation.expected(entry.side.other()).map(Performative::name).collect();
            if expected.is_empty() || (entry.wait.is_none() && !entry.is_open_protocol()) {
                return None;
            }
            let what = if expected.len() > 6 { "a reply".to_owned() } else { expected.join(" or ") };
            let opener = entry.conversation.opener()?;
            Some((
                format!("{what} from {name}, after {opener} {key}"),
                entry.wait.is_some_and(|wait| !wait.has_heard),
            ))
        };
        let mut waits: Vec<_> = entries.filter_map(describe).collect();
        waits.sort();
        waits
    }
}

impl Partner {
    /// A FIPA message to nobody bounces, so that a missing partner needs no watching.
    #[inline]
    fn watch(&mut self, context: &mut Context, name: &Text, even_if_missing: bool) -> Option<Address> {
        let incarnation = context.incarnation(name);
        let is_news = if incarnation.is_some() { incarnation != self.watched } else { even_if_missing };
        if is_news {
            self.watched = incarnation;
            context.watch(name);
        }
        incarnation
    }
}

impl Books {
    #[inline]
    fn entry(&mut self, partner: &Text, key: &Text) -> Option<&mut Entry> {
        self.partners.get_mut(partner)?.entries.get_mut(key)
    }

    #[inline]
    fn find(&mut self, partner: &Text, message: &Message) -> Option<(Text, &mut Entry)> {
        let entries = &mut self.partners.get_mut(partner)?.entries;
        let id = message.conversation_id();
        if let Some(tag) = message.in_reply_to()
            && (Protocol::of(message).is_none() || entries.contains_key(tag))
        {
            return Some((tag.clone(), entries.get_mut(tag)?));
        }
        if entries.contains_key(id?) {
            return Some((id?.clone(), entries.get_mut(id?).filter(|entry| entry.claims(message))?));
        }
        // A peer such as SPADE keeps the conversation and quotes nothing. Questions are not filed that way, so
        // this searches, and only among a few.
        if entries.len() > SEARCHED || Protocol::of(message).is_some() {
            return None;
        }
        let candidates = entries
            .iter_mut()
            .filter(|(_, entry)| entry.conversation_id.as_ref() == id && entry.claims(message));
        let oldest = candidates.min_by(|(a, _), (b, _)| (a.len(), a).cmp(&(b.len(), b)));
        oldest.map(|(key, entry)| (key.clone(), entry))
    }

    /// Returns the token of the asking that waited under the same key before.
    #[inline]
    fn file(
        &mut self,
        context: &mut Context,
        name: &Text,
        key: &Text,
        mut entry: Entry,
        must_watch: bool,
    ) -> Option<u64> {
        if self.size > 2 * self.size_after_sweep + KEPT_UNAWAITED {
            self.sweep();
        }
        let partner = self.partners.entry_ref(name).or_default();
        entry.incarnation = partner.watch(context, name, must_watch);
        entry.bounces = entry.incarnation.is_none() && !must_watch;
        let replaced = partner.entries.insert(key.clone(), entry);
        self.size += usize::from(replaced.is_none());
        Some(replaced?.wait?.token)
    }

    #[inline]
    fn close(&mut self, name: &Text, key: &Text) {
        let Some(partner) = self.partners.get_mut(name) else { return };
        let Some(entry) = partner.entries.remove(key) else { return };
        self.size -= 1;
        if partner.watched.is_none() && partner.entries.is_empty() {
            self.partners.remove(name);
        }
        if entry.conversation.protocol().is_some() {
            if self.finished.len() == KEPT_FINISHED {
                self.finished.pop_front();
            }
            self.finished.push_back((name.clone(), key.clone(), entry));
        }
    }

    /// Forgets old conversations that nothing waits for, or unanswered requests would fill the memory.
    #[cold]
    fn sweep(&mut self) {
        let (mut size, mut needed) = (0, 0);
        for partner in self.partners.values_mut() {
            partner.entries.retain(|_, entry| {
                let is_needed = entry.wait.is_some() || entry.is_open_protocol();
                needed += usize::from(is_needed);
                is_needed || !std::mem::replace(&mut entry.is_old, true)
            });
            size += partner.entries.len();
        }
        self.size = size;
        // Sweeps must be far enough apart to pay for visiting all that stays.
        self.size_after_sweep = (size + needed.max(self.partners.len())) / 2;
    }
}
