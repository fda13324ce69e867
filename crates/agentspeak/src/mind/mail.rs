//! Sensing: turning what arrives into beliefs, events and answers; and sending.

use std::collections::BTreeMap;
use std::fmt;

use foldhash::HashMap;
use folkmoot_runtime::{Content, Event as Arrival, Force, Message, Peer, Performative};

use super::{Event, Mind, Slot, Trigger};
use crate::fault::{Fallible, Fault};
use crate::logic::{Cells, Copier, Renaming, Solver, renumber};
use crate::term::{Symbol, Term, TriggerKind};

/// How many unanswered messages from Rust agents are kept, to be answered in their conversation.
const OPEN_REQUESTS: usize = 1 << 16;

const FORCES: [(Symbol, Force); 10] = [
    (Symbol::TELL, Force::Tell),
    (Symbol::ACHIEVE, Force::Achieve),
    (Symbol::ASK_ONE, Force::AskOne),
    (Symbol::UNTELL, Force::Untell),
    (Symbol::UNACHIEVE, Force::Unachieve),
    (Symbol::ASK_ALL, Force::AskAll),
    (Symbol::TELL_HOW, Force::TellHow),
    (Symbol::UNTELL_HOW, Force::UntellHow),
    (Symbol::ASK_HOW, Force::AskHow),
    (Symbol::SIGNAL, Force::Signal),
];

#[inline(always)]
pub fn force_named(name: Symbol) -> Force {
    match name {
        Symbol::TELL => Force::Tell,
        Symbol::ACHIEVE => Force::Achieve,
        _ => FORCES
            .into_iter()
            .find(|(known, _)| *known == name)
            .map_or_else(|| Force::Other((*name.text()).into()), |(_, force)| force),
    }
}

#[inline]
pub(super) fn name_of(force: &Force) -> Symbol {
    match force {
        Force::Tell => Symbol::TELL,
        Force::Achieve => Symbol::ACHIEVE,
        _ => FORCES
            .iter()
            .find(|(_, known)| known == force)
            .map_or_else(|| force.name().into(), |(name, _)| *name),
    }
}

/// A detached term on its way, with what saves the receiver from looking names up.
pub struct Utterance {
    pub content: Term,
    pub speaker: Symbol,
    /// The receiver as the speaker wrote it, for bystanders.
    pub addressee: Option<Term>,
}

impl fmt::Display for Utterance {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.content.fmt(out)
    }
}

impl From<Term> for Content {
    fn from(term: Term) -> Self {
        Content::native(term)
    }
}

impl From<&Content> for Term {
    /// The term that a message carries. Text that is not a term becomes a string.
    fn from(content: &Content) -> Self {
        let native = content.downcast::<Utterance>().map(|said| &said.content).or_else(|| content.downcast());
        native.cloned().unwrap_or_else(|| {
            let text = content.text();
            let is_data = |term: &Term| {
                !term.is_variable() && term.kind().is_none_or(|kind| kind != crate::term::Kind::Action)
            };
            text.parse().ok().filter(is_data).unwrap_or_else(|| Term::string(&*text))
        })
    }
}

#[derive(Default)]
pub struct Mail {
    peers: HashMap<Symbol, Peer>,
    /// The last message read, emptied and shared with nobody: the next one sent needs no allocation.
    spare: Option<Message>,
    pub(super) asks: HashMap<Symbol, Slot>,
    /// By the number of the id that plans know them by.
    requests: BTreeMap<u32, Message>,
}

impl Mind<'_> {
    /// Takes in percepts, alarms and at most one message. Returns whether anything came.
    #[inline]
    pub(super) fn sense(&mut self, solver: &mut Solver) -> bool {
        let mut sensed = self.me.senses.is_some() && self.perceive();
        sensed |= self.me.body.is_some() && self.pass_on_signals();
        while let Some(arrival) = self.context.next_event() {
            let is_last_call = |message: &Message| {
                message
                    .content()
                    .downcast::<Utterance>()
                    .is_some_and(|said| said.content.functor() == Some(Symbol::SHUTTING_DOWN))
            };
            // As in Jason, `jag_awaking` comes before a message, but after the last call.
            let wakes_late = self.me.library.has_sleep_plans
                && matches!(&arrival, Arrival::Message(message) if is_last_call(message));
            if !wakes_late {
                self.rouse();
            }
            sensed = true;
            match arrival {
                Arrival::Message(message) if self.offer_to_faculty(&message) => {}
                Arrival::Message(message) => self.read(solver, message),
                Arrival::Overheard(message) => self.overhear(solver, &message),
                Arrival::Offer(offer) => {
                    let provider = Term::structure(
                        "provider",
                        [Term::atom(&*offer.agent), Term::string(&*offer.service)],
                    );
                    self.hear("df".into(), Symbol::TELL, provider, None);
                }
                Arrival::Timer(token) => {
                    self.ring(solver, token);
                    continue;
                }
                Arrival::Ended(partner) => self.abandon_asks_to(partner.as_str().into()),
                // A signal only wakes the agent, to look at its percepts or its body.
                Arrival::Signal(_) => {}
            }
            if wakes_late {
                self.rouse();
            }
            break;
        }
        sensed
    }

    #[inline]
    fn read(&mut self, solver: &mut Solver, mut message: Message) {
        let force = name_of(&message.force());
        // A Rust agent may pass on what another said.
        let speaker = message.content().downcast::<Utterance>().map(|said| said.speaker);
        let is_sender = |speaker: &Symbol| speaker.text().bytes().eq(message.sender_name().bytes());
        let sender = speaker.filter(is_sender).unwrap_or_else(|| message.sender_name().into());
        let (content, is_own) = match message.content_mut().downcast_mut::<Utterance>() {
            Some(said) => (std::mem::replace(&mut said.content, Term::EmptyList), said.addressee.is_none()),
            None => {
                let Some(content) = self.screen(solver, &mut message) else { return };
                (content, false)
            }
        };
        match message.in_reply_to().and_then(|id| Symbol::blocking_ask_id(id)) {
            Some(id) => self.take_reply(id, sender, force, &content),
            None => self.hear(sender, force, content, Some(&message)),
        }
        if is_own {
            self.me.mail.spare = Some(message);
        }
    }

    /// Acts on a message at once where that is as good, and otherwise posts it to the `kqml_received` plans.
    #[inline(always)]
    fn hear(&mut self, sender: Symbol, force: Symbol, mut content: Term, message: Option<&Message>) {
        let sender = if sender == self.me.name { Symbol::SELF } else { sender };
        let is_plain =
            content.is_literal() && matches!(force, Symbol::TELL | Symbol::ACHIEVE | Symbol::SIGNAL);
        if is_plain && !self.me.library.intercepts_messages {
            let is_claimed =
                if let Term::Compound(literal) = &mut content { literal.claim_for(sender) } else { false };
            return self.accept(force, if is_claimed { content } else { content.heard_from(sender) });
        }
        let id = self.identify(message);
        let received =
            Term::structure(Symbol::KQML_RECEIVED, [sender.into(), force.into(), content, id.into()]);
        self.raise_external(TriggerKind::Achieve, received);
    }

    /// Believes, pursues or is signalled a detached literal that has its source.
    #[inline(always)]
    pub fn accept(&mut self, force: Symbol, literal: Term) {
        match force {
            Symbol::TELL => self.believe(literal, false),
            Symbol::ACHIEVE => self.post_goal(Event::external(Trigger::new(TriggerKind::Achieve, literal))),
            _ => self.raise_external(TriggerKind::Added, literal.with_annotations([Symbol::SIGNAL.into()])),
        }
    }

    /// The id by which a plan can answer `message`.
    fn identify(&mut self, message: Option<&Message>) -> Symbol {
        if let Some(id) = message.and_then(Message::reply_with).and_then(|id| Symbol::blocking_ask_id(id)) {
            return id;
        }
        let id = self.me.platform.message_id(false);
        let is_foreign = |message: &&Message| {
            !message.is_kqml() || message.reply_with().or(message.conversation_id()).is_some()
        };
        if let Some(request) = message.filter(is_foreign) {
            if self.me.mail.requests.len() == OPEN_REQUESTS {
                self.me.mail.requests.pop_first();
            }
            self.me.mail.requests.insert(id.number(), request.clone());
        }
        id
    }

    /// Whether the message with this id follows FIPA's rules, and so must not go unanswered.
    pub fn expects_reply(&self, id: Symbol) -> bool {
        self.me.mail.requests.get(&id.number()).is_some_and(|request| {
            !request.is_kqml()
                && !matches!(request.performative(), Performative::Failure | Performative::NotUnderstood)
        })
    }

    fn overhear(&mut self, solver: &mut Solver, message: &Message) {
        let written = message
            .content()
            .downcast::<Utterance>()
            .filter(|said| said.speaker.text() == message.sender_name());
        let sender = written.map_or_else(|| message.sender_name().into(), |said| said.speaker);
        let addressee =
            written.and_then(|said| said.addressee.clone()).unwrap_or_else(|| match message.receivers() {
                [only] => Term::atom(&*only.name),
                several => several.iter().map(|receiver| Term::atom(&*receiver.name)).collect(),
            });
        let (force, mut content) = (Term::Atom(name_of(&message.force())), Term::from(message.content()));
        if !content.is_ground() {
            content = renumber(&content, 0).map_or(content, |(content, _)| content);
        }
        if self.me.library.has_old_notify_plans {
            let old = Term::structure(
                Symbol::NOTIFY,
                [force.clone(), sender.into(), addressee.clone(), content.clone()],
            );
            let event = old.heard_from(sender).with_annotations([Symbol::SIGNAL.into()]);
            if self.has_applicable_plan(solver, Trigger::new(TriggerKind::Added, event)) {
                return self.hear(sender, Symbol::SIGNAL, old, None);
            }
        }
        self.hear(sender, Symbol::SIGNAL, Term::structure(Symbol::NOTIFY, [force, addressee, content]), None);
    }

    /// Sends `content` as `cells` instantiate it.
    #[inline]
    pub(super) fn send_copy(
        &mut self,
        to: &Term,
        force: Symbol,
        content: &Term,
        cells: &Cells,
    ) -> Fallible<()> {
        let mut message = self.me.mail.spare.take().unwrap_or_else(|| {
            let said = Utterance { content: Term::EmptyList, speaker: self.me.name, addressee: None };
            Message::kqml(Force::Tell).with_content(Content::native(said))
        });
        if let Some(said) = message.content_mut().downcast_mut::<Utterance>() {
            said.speaker = self.me.name;
            Copier::new(cells, Some(&mut Renaming::keeping_names())).copy_into(
                content,
                0,
                &mut said.content,
            )?;
        }
        message.readdress(force_named(force));
        self.send(self.receiver(to)?, message)
    }

    /// A message with no receiver yet. An answer to a Rust agent stays in that agent's conversation.
    #[inline(always)]
    pub fn compose(&mut self, force: Symbol, mut said: Utterance, in_reply_to: Option<Symbol>) -> Message {
        let kqml = || Message::kqml(force_named(force));
        let message = match in_reply_to {
            None => kqml(),
            Some(id) => self.reply_to(id, force).unwrap_or_else(|| kqml().with_in_reply_to(&*id.text())),
        };
        // FIPA has no `untell`, so the lack of an answer is `false`, as for a blocking ask.
        if force == Symbol::UNTELL && !message.is_kqml() {
            said.content = Term::FALSE;
        }
        message.with_content(Content::native(said))
    }

    fn reply_to(&mut self, id: Symbol, force: Symbol) -> Option<Message> {
        let request = self.me.mail.requests.get(&id.number())?;
        let mut reply = match force_named(force) {
            force if request.is_kqml() => request.reply(Performative::Inform).with_force(force),
            Force::Untell => request.reply(Performative::Inform),
            force => request.reply(force.performative()),
        };
        reply.take_receivers();
        if matches!(force, Symbol::TELL | Symbol::UNTELL | Symbol::TELL_HOW)
            && request.performative() != Performative::Subscribe
        {
            self.me.mail.requests.remove(&id.number());
        }
        Some(reply)
    }

    /// The agent that a term names.
    #[inline(always)]
    pub fn receiver(&self, name: &Term) -> Fallible<Symbol> {
        let name = match name {
            Term::Atom(name) => *name,
            Term::String(name) => Symbol::new(name),
            _ if name.is_literal() && name.arguments().is_empty() => name.functor().unwrap_or(Symbol::NONE),
            _ => {
                return Err(Fault::wrong_arguments(format!("a receiver is an atom or a string, not {name}")));
            }
        };
        Ok(if name == Symbol::SELF { self.me.name } else { name })
    }

    #[inline(always)]
    pub fn send(&mut self, receiver: Symbol, message: Message) -> Fallible<()> {
        let peer = self.me.mail.peers.entry(receiver).or_insert_with(|| Peer::new(&*receiver.text()));
        self.context
            .send_to(peer, message)
            .map_err(|unknown| Fault::new("receiver_not_found", unknown.to_string()))
    }
}
