//! When a role may send a message. The verifier, generated code and running agents all take it from here.

use crate::{Adornment, Message};

/// One condition on sending a message, about what its sender knows under the message's keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    /// An `in` parameter. The message must carry the very value that is known.
    Known(usize),
    /// An `out` or a `nil` parameter.
    Unknown(usize),
    /// An `out` key: it must be unknown, and its value new to all, since it opens an enactment.
    Fresh(usize),
}

impl Demand {
    #[inline]
    pub fn parameter(self) -> usize {
        let (Self::Known(parameter) | Self::Unknown(parameter) | Self::Fresh(parameter)) = self;
        parameter
    }

    #[inline]
    pub fn wants_known(self) -> bool {
        matches!(self, Self::Known(_))
    }
}

impl Message {
    /// Sending is viable exactly when all of these are met.
    #[inline]
    pub fn demands(&self) -> impl Iterator<Item = Demand> {
        self.arguments.iter().map(|argument| match argument.adornment {
            Adornment::In => Demand::Known(argument.parameter),
            Adornment::Out if self.keys.contains(&argument.parameter) => Demand::Fresh(argument.parameter),
            _ => Demand::Unknown(argument.parameter),
        })
    }

    /// The demands that the sender's own knowledge does not meet.
    pub fn unmet_demands(&self, knows: impl Fn(usize) -> bool) -> impl Iterator<Item = Demand> {
        self.demands().filter(move |demand| knows(demand.parameter()) != demand.wants_known())
    }
}
