//! A message as a list of named fields, which is all that the encodings know of it.

use std::borrow::Cow;
use std::collections::HashSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;

use super::DecodeError;
use crate::{AgentId, Content, Date, Force, Message, Text};

/// The user-defined parameter that carries a KQML performative in FIPA's encodings, as Jason does.
pub(super) const FORCE: &str = "kqml-performative";
/// The user-defined parameter that marks content as Base64, as JADE does.
pub(super) const BINARY: &str = "JADE-Encoding";

pub(super) const MAX_FIELDS: usize = 1024;

type Getter = fn(&Message) -> Option<&Text>;
type Setter = fn(Message, Text) -> Message;

pub(super) const TEXTS: [(&str, Getter, Setter); 7] = [
    ("language", Message::language, Message::with_language),
    ("encoding", Message::encoding, Message::with_encoding),
    ("ontology", Message::ontology, Message::with_ontology),
    ("protocol", Message::protocol, Message::with_protocol),
    ("conversation-id", Message::conversation_id, Message::with_conversation_id),
    ("reply-with", Message::reply_with, Message::with_reply_with),
    ("in-reply-to", Message::in_reply_to, Message::with_in_reply_to),
];

pub(super) enum Field<'a> {
    Sender(&'a AgentId),
    Agents(&'static str, &'a [AgentId]),
    Content(Cow<'a, str>),
    Binary(&'a [u8]),
    Text(&'static str, &'a str),
    ReplyBy(Date),
    Topic(&'a str),
    User(&'a str, &'a str),
}

pub(super) fn fields(message: &Message) -> Vec<Field<'_>> {
    let mut fields = Vec::from_iter(message.sender().map(Field::Sender));
    for (name, agents) in [("receiver", message.receivers()), ("reply-to", message.reply_to())] {
        fields.extend((!agents.is_empty()).then_some(Field::Agents(name, agents)));
    }
    fields.extend(match message.content() {
        Content::Empty => None,
        Content::Bytes(bytes) => Some(Field::Binary(bytes)),
        content => Some(Field::Content(content.text())),
    });
    fields.extend(TEXTS.iter().filter_map(|(name, get, _)| Some(Field::Text(name, get(message)?))));
    fields.extend(message.reply_by().map(Field::ReplyBy));
    fields.extend(message.topic().map(|topic| Field::Topic(topic)));
    fields.extend(message.parameters().iter().map(|(key, value)| Field::User(key, value)));
    if matches!(message.content(), Content::Bytes(_)) {
        drop_binary_mark(&mut fields);
    }
    fields
}

/// Content that is written as Base64 brings its own mark, and no field may come twice.
pub(super) fn drop_binary_mark(fields: &mut Vec<Field>) {
    fields.retain(|field| !matches!(field, Field::User(key, _) if key.eq_ignore_ascii_case(BINARY)));
}

pub(super) fn base64(bytes: &[u8]) -> String {
    BASE64.encode(bytes)
}

pub(super) fn from_base64(text: &str) -> Result<Content, DecodeError> {
    let bytes = BASE64.decode(text.split_ascii_whitespace().collect::<String>());
    bytes.map(Content::from).map_err(|error| DecodeError::new(format!("the content is not Base64: {error}")))
}

/// A field's name as the standard spells it.
pub(super) fn fold(name: &str) -> String {
    name.to_ascii_lowercase().replace('_', "-")
}

pub(super) fn strip_user_prefix(name: &str) -> Option<&str> {
    name.strip_prefix("X-").or(name.strip_prefix("x-"))
}

pub(super) fn is_standard(name: &str) -> bool {
    let others = ["sender", "receiver", "reply-to", "content", "reply-by", "topic"];
    others.into_iter().chain(TEXTS.map(|(name, ..)| name)).any(|standard| standard == name)
}

/// Puts a message together, and refuses a field that comes twice.
pub(super) struct Builder {
    message: Message,
    seen: HashSet<String>,
    is_binary: bool,
}

impl Builder {
    pub fn new(message: Message) -> Self {
        Self { message, seen: HashSet::new(), is_binary: false }
    }

    pub fn set(mut self, name: &str, change: impl FnOnce(Message) -> Message) -> Result<Self, DecodeError> {
        if !self.seen.insert(name.to_ascii_lowercase()) {
            return Err(DecodeError::new(format!("`{name}` is given twice")));
        }
        if self.seen.len() > MAX_FIELDS {
            return Err(DecodeError::new(format!("the message has more than {MAX_FIELDS} parameters")));
        }
        self.message = change(self.message);
        Ok(self)
    }

    /// Sets `receiver` or `reply-to`.
    pub fn agents(self, name: &str, agents: Vec<AgentId>) -> Result<Self, DecodeError> {
        let add = if name == "receiver" { Message::to } else { Message::with_reply_to };
        self.set(name, |message| agents.into_iter().fold(message, add))
    }

    /// Sets a standard field that holds text.
    pub fn text(self, name: &str, value: &str) -> Result<Self, DecodeError> {
        match TEXTS.iter().find(|(known, ..)| *known == name) {
            Some((_, _, set)) => self.set(name, |message| set(message, value.into())),
            None if name == "content" => self.set(name, |message| message.with_content(value)),
            None if name == "topic" => self.user(name, value),
            None => Err(DecodeError::new(format!("`{name}` is not a parameter of a message"))),
        }
    }

    pub fn user(mut self, key: &str, value: &str) -> Result<Self, DecodeError> {
        let marks_binary = key.eq_ignore_ascii_case(BINARY) && value.eq_ignore_ascii_case("Base64");
        self.is_binary |= marks_binary;
        self.set(&format!("X-{key}"), |message| match key.to_ascii_lowercase().as_str() {
            "topic" => message.with_topic(value),
            FORCE => message.with_force(Force::named(value)),
            _ if marks_binary => message,
            _ => message.with_parameter(key, value),
        })
    }

    pub fn finish(self) -> Result<Message, DecodeError> {
        if !self.is_binary {
            return Ok(self.message);
        }
        let content = from_base64(&self.message.text())?;
        Ok(self.message.with_content(content))
    }
}
