//! Follows a conversation between two agents, and says what may come next.

use std::fmt;

use smallvec::SmallVec;

use crate::protocol::State;
use crate::{Content, Message, Performative, Protocol, Text};

/// A longer history keeps its first message and its latest ones.
const REMEMBERED: usize = 12;
/// The characters of a message's content that a report shows.
const SHOWN: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Initiator,
    Participant,
}

impl Side {
    pub fn other(self) -> Self {
        match self {
            Self::Initiator => Self::Participant,
            Self::Participant => Self::Initiator,
        }
    }
}

/// The replies to `act` in a conversation that names no protocol, besides `not-understood`.
/// `None` if no reply is expected, so that any may come.
#[inline]
pub fn usual_replies(act: Performative) -> Option<&'static [Performative]> {
    use Performative::*;
    match act {
        Request | RequestWhen | RequestWhenever => Some(&[Agree, Refuse]),
        Propose => Some(&[AcceptProposal, RejectProposal]),
        QueryIf => Some(&[Inform, InformIf]),
        QueryRef => Some(&[Inform, InformRef]),
        Cfp => Some(&[Propose, Refuse]),
        _ => None,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Rules {
    Protocol(Protocol),
    /// One reply, out of [`usual_replies`].
    Usual,
    /// Any one reply, after any number of `agree`s.
    Unchecked,
}

#[derive(Clone, Debug)]
struct Turn {
    side: Side,
    act: Performative,
    content: Content,
}

/// One side's view of a conversation.
#[derive(Clone, Debug)]
pub struct Conversation {
    rules: Rules,
    state: State,
    /// Present while a `cancel` is unanswered, with its `reply-with`. Other replies may cross it.
    cancel: Option<Box<Option<Text>>>,
    history: SmallVec<[Turn; 1]>,
    forgotten: u32,
}

/// A message that its conversation does not allow.
#[derive(Clone, Debug)]
pub struct Illegal {
    conversation: Box<Conversation>,
    turn: Turn,
}

impl Conversation {
    /// Starts a conversation under the protocol that `first` names, or else under the usual replies.
    #[inline]
    pub fn open(first: &Message) -> Result<Self, Illegal> {
        match Protocol::of(first) {
            Some(protocol) => {
                let rules = Rules::Protocol(protocol);
                let mut fresh =
                    Self { rules, state: State::Start, history: SmallVec::new(), ..Self::unchecked(first) };
                fresh.advance(Side::Initiator, first).map(|()| fresh)
            }
            None if first.is_kqml() => Ok(Self::unchecked(first)),
            None => Ok(Self { rules: Rules::Usual, ..Self::unchecked(first) }),
        }
    }

    /// Starts a conversation in which any reply will do.
    #[inline]
    pub fn unchecked(first: &Message) -> Self {
        let history = SmallVec::from_buf([Turn::new(Side::Initiator, first)]);
        Self { rules: Rules::Unchecked, state: State::Asked, cancel: None, history, forgotten: 0 }
    }

    #[inline]
    pub fn protocol(&self) -> Option<Protocol> {
        if let Rules::Protocol(protocol) = self.rules { Some(protocol) } else { None }
    }

    #[inline]
    pub fn is_over(&self) -> bool {
        self.state == State::Ended
    }

    /// The performative of the first message.
    #[inline]
    pub fn opener(&self) -> Option<Performative> {
        self.history.first().map(|turn| turn.act)
    }

    /// Whether `side` may perform `act` now.
    pub fn allows(&self, side: Side, act: Performative) -> bool {
        self.next(side, act).is_some()
    }

    /// What `side` may do now, leaving out what goes without saying: `cancel`, `not-understood`, and a
    /// protocol's other names for `inform`.
    pub fn expected(&self, side: Side) -> impl Iterator<Item = Performative> {
        use Performative::{Cancel, InformIf, InformRef, NotUnderstood};
        Performative::ALL.into_iter().filter(move |&act| match act {
            Cancel | NotUnderstood => false,
            InformIf | InformRef if self.protocol().is_some() => false,
            _ => self.allows(side, act),
        })
    }

    #[inline]
    fn next(&self, side: Side, act: Performative) -> Option<State> {
        let is_open = !matches!(self.state, State::Start | State::Ended);
        match (self.rules, side, act) {
            (.., Performative::NotUnderstood) => is_open.then_some(State::Ended),
            (Rules::Protocol(_), Side::Initiator, Performative::Cancel) => is_open.then_some(self.state),
            (Rules::Protocol(protocol), ..) => protocol.next(self.state, side, act),
            _ if !is_open || side == Side::Initiator => None,
            (Rules::Unchecked, _, Performative::Agree) => Some(State::Agreed),
            (Rules::Unchecked, ..) => Some(State::Ended),
            (Rules::Usual, ..) => usual_replies(self.opener()?)
                .is_none_or(|replies| replies.contains(&act))
                .then_some(State::Ended),
        }
    }

    /// Whether `message` answers a `cancel` that is still open.
    pub fn answers_cancel(&self, side: Side, message: &Message) -> bool {
        let quotes_it = |tag: &Option<Text>| tag.is_none() || tag.as_ref() == message.in_reply_to();
        self.cancel.as_deref().is_some_and(quotes_it)
            && side == Side::Participant
            && matches!(message.performative(), Performative::Inform | Performative::Failure)
    }

    /// Takes the next message. An illegal one changes nothing. A KQML message is never illegal: one that
    /// does not fit ends the conversation, as does a platform's report of a lost message.
    #[inline]
    pub fn advance(&mut self, side: Side, message: &Message) -> Result<(), Illegal> {
        let act = message.performative();
        self.state = if message.undelivered_to().is_some() {
            State::Ended
        } else if self.answers_cancel(side, message) {
            self.cancel = None;
            if act == Performative::Inform { State::Ended } else { self.state }
        } else {
            match self.next(side, act) {
                Some(State::Relaying) if message.parameter(Message::LAST).is_some() => State::Ended,
                Some(state) => state,
                None if message.is_kqml() => State::Ended,
                None => {
                    return Err(Illegal {
                        conversation: Box::new(self.clone()),
                        turn: Turn::new(side, message),
                    });
                }
            }
        };
        if act == Performative::Cancel && side == Side::Initiator {
            self.cancel = Some(Box::new(message.reply_with().cloned()));
        }
        // A question and its answer is the commonest conversation, and needs no allocation.
        if self.protocol().is_some() {
            self.remember(Turn::new(side, message));
        }
        Ok(())
    }

    /// Ends the conversation, as when its deadline has passed.
    pub fn end(&mut self) {
        self.state = State::Ended;
    }

    fn remember(&mut self, turn: Turn) {
        if self.history.len() == REMEMBERED {
            self.history.remove(1);
            self.forgotten = self.forgotten.saturating_add(1);
        }
        self.history.push(turn);
    }
}

impl Turn {
    #[inline]
    fn new(side: Side, message: &Message) -> Self {
        Self { side, act: message.performative(), content: message.content().clone() }
    }

    fn write(&self, f: &mut fmt::Formatter, name: &str) -> fmt::Result {
        write!(f, "\n  {name}: {}", self.act)?;
        let text = self.content.text();
        match text.char_indices().nth(SHOWN) {
            Some((cut, _)) => write!(f, " {:?}...", &text[..cut]),
            None if text.is_empty() => Ok(()),
            None => write!(f, " {text:?}"),
        }
    }
}

impl Illegal {
    /// Says what was wrong, and lists the conversation so far under the agents' names.
    pub fn report(&self, initiator: &str, participant: &str) -> String {
        let Self { conversation, turn } = self;
        let name = |side| if side == Side::Initiator { initiator } else { participant };
        let report = fmt::from_fn(|f| {
            write!(f, "illegal {} from {}", turn.act, name(turn.side))?;
            match conversation.protocol() {
                Some(protocol) => write!(f, " under {protocol}")?,
                None => f.write_str(" in a conversation that names no protocol")?,
            }
            let expected: Vec<_> = conversation.expected(turn.side).map(Performative::name).collect();
            match &expected[..] {
                [] if conversation.is_over() => f.write_str(": the conversation is over")?,
                [] => f.write_str(": it is the other side's turn")?,
                acts => write!(f, ": expected {}", acts.join(" or "))?,
            }
            for (index, turn) in conversation.history.iter().chain([turn]).enumerate() {
                if index == 1 && conversation.forgotten > 0 {
                    write!(f, "\n  ({} more)", conversation.forgotten)?;
                }
                turn.write(f, name(turn.side))?;
            }
            Ok(())
        });
        report.to_string()
    }
}

impl fmt::Display for Illegal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.report("initiator", "participant"))
    }
}

impl std::error::Error for Illegal {}
