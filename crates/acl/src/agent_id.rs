//! Agent identifiers.

use std::fmt;

use crate::Text;

/// An agent's name and, for an agent on another platform, how to reach it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AgentId {
    pub name: Text,
    pub contact: Option<Box<Contact>>,
}

/// The parts of a FIPA agent identifier besides the name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Contact {
    pub addresses: Vec<Text>,
    pub resolvers: Vec<AgentId>,
    /// User-defined slots, without their `X-` prefix.
    pub parameters: Vec<(Text, Text)>,
}

impl AgentId {
    pub fn new(name: Text, contact: Contact) -> Self {
        Self { name, contact: (contact != Contact::default()).then(|| Box::new(contact)) }
    }
}

impl<T: Into<Text>> From<T> for AgentId {
    #[inline]
    fn from(name: T) -> Self {
        Self { name: name.into(), contact: None }
    }
}

impl fmt::Display for AgentId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)
    }
}
