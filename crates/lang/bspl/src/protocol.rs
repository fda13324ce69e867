//! A checked protocol, with its references expanded. Roles, parameters and messages go by their indices.

use std::ops::Range;

use folkmoot_source::Span;

use crate::{Adornment, Dialect};

#[derive(Clone, Debug)]
pub struct Protocol {
    pub name: String,
    pub span: Span,
    pub dialect: Dialect,
    pub package: Option<String>,
    pub imports: Vec<String>,
    /// False for SARL's `package protocol`.
    pub is_public: bool,
    /// Whether another protocol of the file refers to it.
    pub is_referenced: bool,
    pub roles: Vec<Role>,
    pub parameters: Vec<Parameter>,
    pub messages: Vec<Message>,
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug)]
pub struct Role {
    pub name: String,
    pub span: Span,
    /// The least and the most players, if they are written.
    pub players: Option<(u32, u32)>,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    /// A referenced protocol's private parameter is `Reference/name`.
    pub name: String,
    pub span: Span,
    pub type_name: Option<String>,
    pub duty: Duty,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duty {
    /// The environment gives it to every role.
    Input,
    /// An enactment is complete once all of these are bound.
    Output,
    /// Public, but neither of those.
    Optional,
    Private,
}

#[derive(Clone, Debug)]
pub struct Message {
    /// Unique in the protocol: `offer2` for a second variant, `Reference/offer` in a referenced protocol.
    pub name: String,
    /// As `name`, but the same for all variants.
    pub family: String,
    /// Its name on the wire: `Protocol/message`, after the protocol or numbered reference that holds it.
    pub schema: String,
    pub span: Span,
    pub sender: usize,
    pub recipients: Vec<usize>,
    /// Each is `in`, `out` or `nil`. A message written with `any` or `opt` is several messages.
    pub arguments: Vec<Argument>,
    /// Ascending. With none, the key is the space in which the protocol is enacted.
    pub keys: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument {
    pub parameter: usize,
    pub adornment: Adornment,
}

/// A reference, or a message that needs only inputs. Once it is enacted, atomicity wants its whole complete.
#[derive(Clone, Debug)]
pub struct Part {
    pub name: String,
    pub messages: Range<usize>,
    /// It is enacted when each of these is named by one of its messages that was sent.
    pub parameters: Vec<usize>,
    pub whole: String,
    pub whole_messages: Range<usize>,
    pub whole_outputs: Vec<usize>,
}

impl Message {
    pub fn adorned(&self, adornment: Adornment) -> impl Iterator<Item = usize> {
        let arguments = self.arguments.iter().filter(move |argument| argument.adornment == adornment);
        arguments.map(|argument| argument.parameter)
    }

    /// The `in` and `out` parameters, in the order written.
    pub fn carried(&self) -> impl Iterator<Item = usize> {
        let arguments = self.arguments.iter().filter(|argument| argument.adornment != Adornment::Nil);
        arguments.map(|argument| argument.parameter)
    }

    #[inline]
    pub fn binds(&self, parameter: usize) -> bool {
        self.arguments.contains(&Argument { parameter, adornment: Adornment::Out })
    }

    #[inline]
    pub fn mentions(&self, parameter: usize) -> bool {
        self.arguments.iter().any(|argument| argument.parameter == parameter)
    }

    /// Whether the two would give one parameter two values, if both bound it and both were sent.
    pub fn can_clash_with(&self, other: &Message) -> bool {
        let includes = |a: &Message, b: &Message| b.keys.iter().all(|key| a.keys.contains(key));
        self.sender != other.sender && (includes(self, other) || includes(other, self))
    }
}

impl Protocol {
    pub fn with_duty(&self, duty: Duty) -> impl Iterator<Item = usize> {
        (0..self.parameters.len()).filter(move |&parameter| self.parameters[parameter].duty == duty)
    }

    /// The parameters that are a key of some message, ascending.
    pub fn keys(&self) -> Vec<usize> {
        let mut keys: Vec<_> = self.messages.iter().flat_map(|message| &message.keys).copied().collect();
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    /// The messages with this parameter as an `out`.
    pub fn binders(&self, parameter: usize) -> impl Iterator<Item = usize> {
        (0..self.messages.len()).filter(move |&message| self.messages[message].binds(parameter))
    }

    /// `name[in id key, out price]`.
    pub fn signature(&self, message: usize) -> String {
        let message = &self.messages[message];
        let argument = |&Argument { parameter, adornment }: &Argument| {
            let key = if message.keys.contains(&parameter) { " key" } else { "" };
            format!("{} {}{key}", adornment.word(), self.parameters[parameter].name)
        };
        format!("{}[{}]", message.name, message.arguments.iter().map(argument).collect::<Vec<_>>().join(", "))
    }

    /// `Buyer -> Seller, Shipper`.
    pub fn route(&self, message: usize) -> String {
        let message = &self.messages[message];
        let recipients: Vec<_> =
            message.recipients.iter().map(|&role| self.roles[role].name.as_str()).collect();
        format!("{} -> {}", self.roles[message.sender].name, recipients.join(", "))
    }
}
