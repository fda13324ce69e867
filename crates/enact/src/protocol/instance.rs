//! A protocol's message with its values, and how that travels as a message of the runtime.

use std::fmt::{self, Write};

use folkmoot_agentspeak::Term;
use folkmoot_runtime::{Message, Performative};

use super::Cast;

/// The `protocol` parameter of a message that belongs to an enactment. Its `ontology` names the cast.
const MARK: &str = "bspl";

/// A message of a protocol. Until it is emitted, some of its parameters may lack values.
#[derive(Clone)]
pub struct Instance {
    pub(super) cast: Cast,
    pub(super) message: usize,
    pub(super) term: Term,
}

impl Instance {
    /// The message's name in the protocol.
    pub fn name(&self) -> &str {
        &self.cast.layout().message(self.message).name
    }

    pub fn cast(&self) -> &Cast {
        &self.cast
    }

    /// As AgentSpeak sees it: the `in` and `out` parameters, in the order written.
    pub fn term(&self) -> &Term {
        &self.term
    }

    /// A parameter's value, if the message carries it and it has one.
    pub fn get(&self, parameter: &str) -> Option<&Term> {
        self.position(parameter).map(|at| &self.term.arguments()[at]).filter(|value| value.is_ground())
    }

    /// Gives a parameter a value.
    ///
    /// # Panics
    /// If the message does not carry it.
    pub fn with(mut self, parameter: &str, value: impl Into<Term>) -> Self {
        let Some(at) = self.position(parameter) else {
            panic!("`{}` does not carry `{parameter}`", self.name())
        };
        let value = value.into();
        let arguments = self.term.arguments().iter().enumerate();
        let arguments = arguments.map(|(index, old)| if index == at { &value } else { old }.clone());
        self.term = Term::literal(self.cast.layout().schemas[self.message].atom, arguments);
        self
    }

    fn position(&self, parameter: &str) -> Option<usize> {
        let layout = self.cast.layout();
        layout.schemas[self.message].carried.iter().position(|&own| layout.parameter(own) == parameter)
    }

    /// The name of its enactment: the cast's, and the values of the keys, as in `shop/17`.
    pub fn enactment(&self) -> String {
        let layout = self.cast.layout();
        let schema = &layout.schemas[self.message];
        let mut name = String::with_capacity(48) + self.cast.name();
        for value in layout.roots[schema.root].iter().filter_map(|&key| schema.value(&self.term, key)) {
            name.push('/');
            match value {
                Term::String(text) => name.push_str(text),
                other => _ = write!(name, "{other}"),
            }
        }
        name
    }

    /// An `inform` with no sender or receiver yet.
    pub(super) fn envelope(&self) -> Message {
        Message::new(Performative::Inform)
            .with_protocol(MARK)
            .with_ontology(&self.cast.0.name)
            .with_topic(&self.cast.layout().script.atoms[self.message])
            .with_conversation_id(self.enactment())
            .with_content(self.term.clone())
    }
}

/// The name of the cast that a message of the runtime belongs to, if any.
pub(super) fn cast_of(message: &Message) -> Option<&str> {
    let is_enacted =
        message.performative() == Performative::Inform && message.protocol().is_some_and(|name| name == MARK);
    message.ontology().filter(|_| is_enacted).map(|name| name.as_str())
}

impl fmt::Display for Instance {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:#}", self.term)
    }
}

impl fmt::Debug for Instance {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
