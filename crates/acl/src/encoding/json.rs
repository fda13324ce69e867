//! Messages as JSON objects, whose keys are the names of the parameters.

use serde_json::{Map, Value, json};

use super::fields::{self, Builder, FORCE, Field};
use super::{DecodeError, admit};
use crate::{AgentId, Contact, Date, Message, Text};

/// Reads one message. A `reply-by` with a sign counts from `now`.
pub fn decode(input: impl AsRef<[u8]>, now: Date) -> Result<Message, DecodeError> {
    from_value(&serde_json::from_slice(admit(input.as_ref())?).map_err(DecodeError::new)?, now)
}

pub fn from_value(value: &Value, now: Date) -> Result<Message, DecodeError> {
    let entries = object(value, "a message")?.iter().filter(|(_, value)| !value.is_null());
    let entries: Vec<_> = entries.map(|(key, value)| (key, fields::fold(key), value)).collect();
    let act = entries.iter().find(|(_, name, _)| name == "performative");
    let (.., act) = act.ok_or_else(|| DecodeError::new("the message has no `performative`"))?;
    let mut builder = Builder::new(Message::new(text(act).parse().map_err(DecodeError::new)?));
    for (key, name, value) in &entries {
        builder = match name.as_str() {
            "performative" => builder.set(name, |message| message),
            "sender" => {
                agent(value).and_then(|sender| builder.set(name, |message| message.with_sender(sender)))
            }
            "receiver" | "reply-to" => builder.agents(name, agents(value)?),
            "reply-by" => {
                let date = Date::parse(&text(value), now).map_err(DecodeError::new)?;
                builder.set(name, |message| message.with_reply_by(date))
            }
            "content-base64" => {
                let content = fields::from_base64(&text(value))?;
                builder.set("content", |message| message.with_content(content))
            }
            "user" => object(value, "`user`")?
                .iter()
                .try_fold(builder, |builder, (key, value)| builder.user(key, &text(value))),
            FORCE => builder.user(FORCE, &text(value)),
            _ => match fields::strip_user_prefix(key) {
                Some(key) => builder.user(key, &text(value)),
                None => builder.text(name, &text(value)),
            },
        }?;
    }
    builder.finish()
}

fn object<'v>(value: &'v Value, what: &str) -> Result<&'v Map<String, Value>, DecodeError> {
    value.as_object().ok_or_else(|| DecodeError::new(format!("{what} must be a JSON object")))
}

/// A string's characters, or any other value as JSON.
fn text(value: &Value) -> Text {
    value.as_str().map_or_else(|| value.to_string().into(), Text::from)
}

/// The items of an array, or a single value.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn agents(value: &Value) -> Result<Vec<AgentId>, DecodeError> {
    items(value).iter().map(agent).collect()
}

fn agent(value: &Value) -> Result<AgentId, DecodeError> {
    if let Some(name) = value.as_str() {
        return Ok(name.into());
    }
    let mut name = None;
    let mut contact = Contact::default();
    for (key, value) in object(value, "an agent that is not a string")? {
        match fields::fold(key).as_str() {
            "name" => name = value.as_str(),
            "addresses" => contact.addresses = items(value).iter().map(text).collect(),
            "resolvers" => contact.resolvers = agents(value)?,
            "user" => {
                contact.parameters =
                    object(value, "`user`")?.iter().map(|(key, value)| (key.into(), text(value))).collect();
            }
            _ => return Err(DecodeError::new(format!("`{key}` is not a part of an agent identifier"))),
        }
    }
    Ok(AgentId::new(name.ok_or_else(|| DecodeError::new("an agent has no `name`"))?.into(), contact))
}

pub fn encode(message: &Message) -> String {
    to_value(message).to_string()
}

pub fn to_value(message: &Message) -> Value {
    let mut value = json!({ "performative": message.performative().name() });
    for field in fields::fields(message) {
        match field {
            Field::Sender(sender) => value["sender"] = write_agent(sender),
            Field::Agents(name, agents) => value[name] = agents.iter().map(write_agent).collect(),
            Field::Content(text) => value["content"] = text.into(),
            Field::Binary(bytes) => value["content-base64"] = fields::base64(bytes).into(),
            Field::Text(name, text) => value[name] = text.into(),
            Field::ReplyBy(date) => value["reply-by"] = date.to_string().into(),
            Field::Topic(topic) => value["topic"] = topic.into(),
            Field::User(key, text) => value["user"][key] = text.into(),
        }
    }
    if message.is_kqml() {
        value[FORCE] = message.force().name().into();
    }
    value
}

fn write_agent(agent: &AgentId) -> Value {
    let mut value = json!({ "name": agent.name.as_str() });
    let Some(contact) = &agent.contact else { return value };
    if !contact.addresses.is_empty() {
        value["addresses"] = contact.addresses.iter().map(Text::as_str).collect();
    }
    if !contact.resolvers.is_empty() {
        value["resolvers"] = contact.resolvers.iter().map(write_agent).collect();
    }
    for (key, text) in &contact.parameters {
        value["user"][key.as_str()] = text.as_str().into();
    }
    value
}
