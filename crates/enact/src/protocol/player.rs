//! All the roles that one agent plays. AgentSpeak agents and Rust agents are both built on this.

use std::collections::VecDeque;

use folkmoot_agentspeak::Term;
use folkmoot_bspl::Demand;
use folkmoot_runtime::{Context, Message, Text, Wait};

use super::instance::cast_of;
use super::seat::{Refusal, Seat, Viable};
use super::{Cast, Instance, courier};

/// What an agent is told about its enactments.
#[derive(Clone, Debug)]
pub enum Notice {
    Sent(Instance),
    /// A message that was not known yet, and its sender.
    Received(Instance, Text),
    /// A message may now be sent. Its `out`s lack values.
    Enabled(Instance),
    /// It may be sent no longer.
    Disabled(Instance),
    /// The agent knows all the protocol's outputs, which this carries along with the keys.
    Complete(Instance),
    /// Something arrived that breaks the protocol, and was dropped. The text says why.
    Rejected(Term, String),
    /// The enactment that this was part of has been freed.
    Forgotten(Instance),
}

/// Why a message was not emitted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot emit {message}: {reason}")]
pub struct NotViable {
    pub message: String,
    pub reason: String,
    /// Whether the sender already knows an `out` or a `nil`, as when a rival message came first.
    pub is_too_late: bool,
}

/// An instance that has been recorded as sent, and what its agent must now send for that.
pub struct Emission {
    pub instance: Instance,
    pub message: Option<Message>,
}

/// One agent's histories, one for each role that it plays in each cast.
pub struct Player {
    name: Text,
    seats: Vec<Seat>,
    notices: VecDeque<Notice>,
    /// What the keys that this agent makes up begin with, and how many it has made.
    fresh_keys: Option<(String, u64)>,
}

impl Player {
    /// Takes the roles that `agent` has in these casts. Its first notices are the messages that need nothing.
    pub fn new<'c>(agent: &str, casts: impl IntoIterator<Item = &'c Cast>) -> Self {
        let mut seats = Vec::new();
        for cast in casts {
            let roles = cast.0.agents.iter().enumerate().filter(|(_, name)| *name == agent);
            seats.extend(roles.map(|(role, _)| Seat::new(cast, role)));
        }
        let notices = seats.iter().flat_map(Seat::openings).map(Notice::Enabled).collect();
        Self { name: agent.into(), seats, notices, fresh_keys: None }
    }

    pub fn casts(&self) -> impl Iterator<Item = &Cast> {
        self.seats.chunk_by(|a, b| a.cast.name() == b.cast.name()).map(|seats| &seats[0].cast)
    }

    pub(super) fn seats(&self) -> &[Seat] {
        &self.seats
    }

    /// Whether to work out [`Notice::Disabled`], as it does by default.
    pub fn tell_disabled(&mut self, is_wanted: bool) {
        self.seats.iter_mut().for_each(|seat| seat.tells_disabled = is_wanted);
    }

    /// The oldest thing that the agent has not been told.
    pub fn next_notice(&mut self) -> Option<Notice> {
        self.notices.pop_front()
    }

    /// How many enactments are in memory, counted once for each role.
    pub fn enactments(&self) -> usize {
        self.seats.iter().map(|seat| seat.history.len()).sum()
    }

    /// Whether a message of the runtime is for [`Player::receive`].
    pub fn is_enacted(message: &Message) -> bool {
        cast_of(message).is_some()
    }

    /// Takes in a message. A duplicate is ignored; one that breaks the protocol is rejected, with a warning.
    pub fn receive(&mut self, message: &Message, context: &Context) {
        let (term, sender) = (Term::from(message.content()), message.sender_name());
        if let Err(reason) = self.admit(cast_of(message).unwrap_or_default(), &term, sender, context) {
            self.reject(term, sender, reason, context);
        }
    }

    pub(super) fn reject(&mut self, term: Term, sender: &str, reason: String, context: &Context) {
        // A peer's text must not steer the terminal.
        context
            .warn(format!("rejected {term:#} from {sender}: {reason}").replace(char::is_control, "\u{fffd}"));
        self.notices.push_back(Notice::Rejected(term, reason));
    }

    fn admit(&mut self, cast: &str, term: &Term, sender: &str, context: &Context) -> Result<(), String> {
        let (now, mut outcome) = (context.now(), None);
        for seat in self.seats.iter_mut().filter(|seat| seat.cast.name() == cast) {
            seat.sweep(now, context, &mut self.notices);
            let layout = seat.cast.layout();
            let message = term.functor().and_then(|atom| layout.with_atom(atom));
            let message = message.ok_or_else(|| format!("`{cast}` has no such message"))?;
            let (definition, agents) = (layout.message(message), &seat.cast.0.agents);
            if agents[definition.sender] != sender && Some(message) != layout.script.inputs {
                return Err(format!("only {} may send it", agents[definition.sender]));
            }
            if definition.recipients.contains(&seat.role) {
                let received = seat.receive(message, term, sender, now, &mut self.notices);
                if let Ok(is_new) = received {
                    let kind = if is_new { "received" } else { "duplicate" };
                    context.note(kind, &format_args!("{} {term:#}", seat.cast.layout().role(seat.role)));
                }
                outcome = Some(outcome.unwrap_or(Ok(())).and(received.map(drop)));
            }
        }
        outcome.unwrap_or_else(|| Err(format!("{} does not receive it in `{cast}`", self.name)))
    }

    /// The seats that send messages of this name, each with the message's index.
    fn senders(&self, term: &Term, cast: Option<&str>) -> impl Iterator<Item = (usize, usize)> {
        let seats = self.seats.iter().enumerate();
        seats.filter(move |(_, seat)| cast.is_none_or(|cast| cast == seat.cast.name())).filter_map(
            |(at, seat)| {
                let message = seat.cast.layout().with_atom(term.functor()?)?;
                // Any of the agent's roles could supply the inputs, so the first does.
                let is_first =
                    || self.seats[..at].last().is_none_or(|other| other.cast.name() != seat.cast.name());
                let is_inputs = Some(message) == seat.cast.layout().script.inputs;
                (seat.may_send(message) && (!is_inputs || is_first())).then_some((at, message))
            },
        )
    }

    /// The messages that may be sent now. A `pattern` narrows them to its name and, if it has keys, its enactment.
    pub fn enabled(&self, pattern: Option<&Term>) -> Vec<Instance> {
        let mut found = Vec::new();
        for seat in &self.seats {
            let layout = seat.cast.layout();
            for message in layout.script.sent_by(seat.role) {
                let schema = &layout.schemas[message];
                let fits = |term: &Term| {
                    term.functor() == Some(schema.atom) && term.arguments().len() == schema.carried.len()
                };
                if pattern.is_none_or(fits) {
                    let forms =
                        seat.forms(message, &pattern.cloned().unwrap_or_else(|| layout.blank(message)));
                    found.extend(forms.into_iter().map(|form| seat.instance(message, form)));
                }
            }
        }
        found
    }

    /// Whether a form that was enabled still is.
    pub fn is_enabled(&self, form: &Instance) -> bool {
        let is_sender = |seat: &&Seat| seat.cast.name() == form.cast.name() && seat.may_send(form.message);
        self.seats.iter().find(is_sender).is_some_and(|seat| seat.still_allows(form))
    }

    /// Records a draft as sent, if that is viable. An `out` key with no value gets a fresh one, and an `in`
    /// the one that is known. `cast` matters only if the draft is viable in several.
    pub fn emit(
        &mut self,
        draft: &Term,
        cast: Option<&str>,
        context: &Context,
    ) -> Result<Emission, NotViable> {
        let now = context.now();
        let (seat, viable) = self.choose(draft, cast, context).map_err(|reason| refusal(draft, reason))?;
        let seat = &mut self.seats[seat];
        let instance = seat.emit(viable, now, &mut self.notices);
        context.note("emitted", &format_args!("{} {instance}", seat.cast.layout().role(seat.role)));
        seat.sweep(now, context, &mut self.notices);
        Ok(Emission { message: post(seat, &instance, context), instance })
    }

    fn choose(
        &mut self,
        draft: &Term,
        cast: Option<&str>,
        context: &Context,
    ) -> Result<(usize, Viable), Refusal> {
        if !draft.is_plain_literal() && draft.text().starts_with('~') {
            return Err("a message cannot be negated".to_owned().into());
        }
        let (mut chosen, mut refusal) = (None, None);
        let senders: smallvec::SmallVec<[_; 2]> = self.senders(draft, cast).collect();
        for (seat, message) in senders {
            let keyed = self.with_fresh_keys(seat, message, draft, context);
            match (self.seats[seat].judge(message, &keyed), &chosen) {
                (Ok(viable), None) => chosen = Some((seat, viable)),
                (Ok(_), Some((first, _))) => {
                    let [a, b] = [*first, seat].map(|seat| self.seats[seat].cast.name());
                    return Err(format!(
                        "it fits both `{a}` and `{b}`; annotate it, as with [protocol({a})]"
                    )
                    .into());
                }
                (Err(reason), _) => refusal = refusal.or(Some(reason)),
            }
        }
        chosen.ok_or_else(|| {
            refusal.unwrap_or_else(|| format!("no role of {} sends such a message", self.name).into())
        })
    }

    /// The draft with no annotations, and with values for its `out` keys.
    fn with_fresh_keys(&mut self, seat: usize, message: usize, draft: &Term, context: &Context) -> Term {
        if draft.is_ground() && draft.is_plain_literal() {
            return draft.clone();
        }
        let layout = self.seats[seat].cast.layout();
        let schema = &layout.schemas[message];
        let is_fresh = |at: usize| {
            schema
                .carried
                .get(at)
                .is_some_and(|&key| layout.message(message).demands().any(|own| own == Demand::Fresh(key)))
        };
        let argument = |(at, given): (usize, &Term)| {
            if !(given.is_variable() && is_fresh(at)) {
                return given.clone();
            }
            let (prefix, count) = self.fresh_keys.get_or_insert_with(|| (key_prefix(context), 0));
            *count += 1;
            Term::string(format!("{prefix}-{count}"))
        };
        Term::literal(schema.atom, draft.arguments().iter().enumerate().map(argument))
    }

    /// A further copy of what the agent has sent, for a transport that may have lost the first.
    pub fn resend(&self, sent: &Term, cast: Option<&str>, context: &Context) -> Result<Emission, NotViable> {
        let mut senders = self.senders(sent, cast).map(|(seat, message)| (&self.seats[seat], message));
        let found = senders.find_map(|(seat, message)| {
            let term = Term::literal(sent.functor()?, sent.arguments().iter().cloned());
            seat.has_seen(message, &term).then(|| (seat, seat.instance(message, term)))
        });
        let (seat, instance) = found
            .ok_or_else(|| refusal(sent, "it was never sent, or has been forgotten".to_owned().into()))?;
        Ok(Emission { message: post(seat, &instance, context), instance })
    }

    /// The enactments in which a message may still come, though they are not known to be complete.
    pub fn waits(&self) -> Vec<Wait> {
        let mut waits = Vec::new();
        for seat in &self.seats {
            let layout = seat.cast.layout();
            for (first, awaited) in seat.history.awaited(layout, seat.role) {
                let names: Vec<_> =
                    awaited.iter().map(|&message| layout.script.atoms[message].as_str()).collect();
                let enactment = seat.instance(first.message, first.term.clone()).enactment();
                waits.push(Wait { what: format!("{} in {enactment}", names.join(" or ")), on_ask: false });
            }
        }
        waits
    }
}

fn refusal(draft: &Term, Refusal { reason, is_too_late }: Refusal) -> NotViable {
    NotViable { message: format!("{draft:#}"), reason, is_too_late }
}

/// A peer may outlive this run and remember its keys, so in real time they include the date.
fn key_prefix(context: &Context) -> String {
    match context.is_virtual_time() {
        true => context.name().to_string(),
        false => format!("{}-{:x}", context.name(), context.date().0),
    }
}

/// Addresses an instance to the agents of its recipients. If the cast shuffles, its courier takes it.
fn post(seat: &Seat, instance: &Instance, context: &Context) -> Option<Message> {
    let mut message = instance.envelope();
    for &role in &seat.cast.layout().message(instance.message).recipients {
        let agent = &seat.cast.0.agents[role];
        if role != seat.role && message.receivers().iter().all(|receiver| receiver.name != *agent) {
            message = message.to(agent.clone());
        }
    }
    match seat.cast.0.shuffle {
        _ if message.receivers().is_empty() => None,
        Some(longest) => {
            courier::hand_over(message, longest, context);
            None
        }
        None => Some(message),
    }
}
