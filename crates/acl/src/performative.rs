//! The 22 communicative acts of FIPA SC00037.

use std::fmt;
use std::str::FromStr;

macro_rules! performatives {
    ($($(#[$doc:meta])* $variant:ident $name:literal,)*) => {
        /// The kind of act that a message performs.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Performative {
            $($(#[$doc])* $variant,)*
        }

        impl Performative {
            pub const ALL: [Self; 22] = [$(Self::$variant),*];

            /// The name in lower case, with hyphens.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

performatives! {
    /// Takes up an offer.
    AcceptProposal "accept-proposal",
    /// Commits to an action.
    Agree "agree",
    /// Withdraws an earlier request.
    Cancel "cancel",
    /// Invites offers.
    Cfp "cfp",
    /// Asserts something to an agent that is unsure of it.
    Confirm "confirm",
    /// Denies something to an agent that believes it.
    Disconfirm "disconfirm",
    /// Reports an attempt that did not succeed.
    Failure "failure",
    /// Asserts something.
    Inform "inform",
    /// Says whether something holds.
    InformIf "inform-if",
    /// Says what an expression denotes.
    InformRef "inform-ref",
    /// Reports a message that made no sense to its receiver.
    NotUnderstood "not-understood",
    /// Asks the receiver to take an embedded message and to pass it on.
    Propagate "propagate",
    /// Makes an offer.
    Propose "propose",
    /// Asks the receiver to deliver an embedded message to others.
    Proxy "proxy",
    /// Asks whether something holds.
    QueryIf "query-if",
    /// Asks what an expression denotes.
    QueryRef "query-ref",
    /// Declines an action.
    Refuse "refuse",
    /// Turns down an offer.
    RejectProposal "reject-proposal",
    /// Asks for an action.
    Request "request",
    /// Asks for an action, once, when a condition holds.
    RequestWhen "request-when",
    /// Asks for an action each time a condition turns true.
    RequestWhenever "request-whenever",
    /// Asks for a value now and on each change.
    Subscribe "subscribe",
}

/// A name that is none of the 22 performatives.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a FIPA performative")]
pub struct UnknownPerformative(pub String);

/// Whether `text` spells the lower-case, hyphenated `name`, in any letter case and with `_` or `-`.
pub(crate) fn spells(text: &str, name: &str) -> bool {
    let fold = |byte: u8| if byte == b'_' { b'-' } else { byte.to_ascii_lowercase() };
    text.len() == name.len() && text.bytes().map(fold).eq(name.bytes())
}

impl FromStr for Performative {
    type Err = UnknownPerformative;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let known = Self::ALL.into_iter().find(|act| spells(text, act.name()));
        known.ok_or_else(|| UnknownPerformative(text.to_owned()))
    }
}

impl fmt::Display for Performative {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
