//! FIPA's interaction protocols, each a machine between the initiator and one participant.

use std::fmt;

use crate::performative::spells;
use crate::{Message, Performative, Side, Text};

/// A protocol whose rules are checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Request,
    Query,
    RequestWhen,
    ContractNet,
    IteratedContractNet,
    Propose,
    /// Also serves `request-whenever`, for which FIPA has no protocol.
    Subscribe,
    Brokering,
    Recruiting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Start,
    Asked,
    Agreed,
    Offered,
    Relaying,
    Ended,
}

impl Protocol {
    pub const ALL: [Self; 9] = [
        Self::Request,
        Self::Query,
        Self::RequestWhen,
        Self::ContractNet,
        Self::IteratedContractNet,
        Self::Propose,
        Self::Subscribe,
        Self::Brokering,
        Self::Recruiting,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Request => "fipa-request",
            Self::Query => "fipa-query",
            Self::RequestWhen => "fipa-request-when",
            Self::ContractNet => "fipa-contract-net",
            Self::IteratedContractNet => "fipa-iterated-contract-net",
            Self::Propose => "fipa-propose",
            Self::Subscribe => "fipa-subscribe",
            Self::Brokering => "fipa-brokering",
            Self::Recruiting => "fipa-recruiting",
        }
    }

    /// The protocol of this name, with or without `fipa-`.
    pub fn named(name: &str) -> Option<Self> {
        // Most messages spell it as we do, and this is asked of each several times.
        if let Some(exact) = Self::ALL.into_iter().find(|protocol| protocol.name() == name) {
            return Some(exact);
        }
        let is_named = |full: &str| spells(name, full) || spells(name, &full["fipa-".len()..]);
        Self::ALL.into_iter().find(|protocol| is_named(protocol.name()))
    }

    /// The protocol that governs `message`. None governs a KQML message.
    #[inline]
    pub fn of(message: &Message) -> Option<Self> {
        message.protocol().filter(|_| !message.is_kqml()).and_then(|name| Self::named(name))
    }

    /// The usual protocol that starts with `act`.
    pub fn opened_by(act: Performative) -> Option<Self> {
        Self::ALL.into_iter().find(|protocol| protocol.next(State::Start, Side::Initiator, act).is_some())
    }

    /// The state after `side` performs `act`, if it may. `cancel` and `not-understood` are the same in all
    /// protocols, and are left to the conversation.
    pub(crate) fn next(self, state: State, side: Side, act: Performative) -> Option<State> {
        use {Performative as A, Protocol as P, Side::*, State::*};
        let is_net = matches!(self, P::ContractNet | P::IteratedContractNet);
        // FIPA sends these two as a plain `inform`.
        let act = if matches!(act, A::InformIf | A::InformRef) { A::Inform } else { act };
        Some(match (self, state, side, act) {
            (P::Request, Start, Initiator, A::Request)
            | (P::Query, Start, Initiator, A::QueryIf | A::QueryRef)
            | (P::RequestWhen, Start, Initiator, A::RequestWhen)
            | (P::ContractNet | P::IteratedContractNet, Start, Initiator, A::Cfp)
            | (P::Subscribe, Start, Initiator, A::Subscribe | A::RequestWhenever)
            | (P::Brokering | P::Recruiting, Start, Initiator, A::Proxy)
            | (P::IteratedContractNet, Offered, Initiator, A::Cfp) => Asked,

            (P::Propose, Start, Initiator, A::Propose) => Offered,
            (P::Propose, Offered, Participant, A::AcceptProposal | A::RejectProposal) => Ended,

            (_, Asked, Participant, A::Propose) if is_net => Offered,
            (_, Offered, Initiator, A::AcceptProposal) if is_net => Agreed,
            (_, Offered, Initiator, A::RejectProposal) if is_net => Ended,

            (P::Subscribe, Asked | Agreed, Participant, A::Inform) => Agreed,
            (P::Brokering, Agreed, Participant, A::Inform) => Relaying,
            (_, Relaying, Participant, A::Failure) => Ended,
            (_, Relaying, Participant, _) => Relaying,

            (_, Asked, Participant, A::Refuse) => Ended,
            (_, Asked, Participant, A::Agree) if !is_net => Agreed,
            (P::Request | P::Query | P::Subscribe, Asked, Participant, A::Inform | A::Failure)
            | (_, Agreed, Participant, A::Inform | A::Failure) => Ended,
            _ => return None,
        })
    }
}

impl From<Protocol> for Text {
    fn from(protocol: Protocol) -> Self {
        Self::new(protocol.name())
    }
}

impl fmt::Display for Protocol {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
