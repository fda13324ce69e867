//! Messages as SPADE has them: a body, and a flat map of metadata that also holds the thread.
//!
//! SPADE gives the metadata no meaning, so each program spells it in its own way. A [`Dialect`] is one such way.

use std::borrow::Cow;
use std::str::FromStr;

use super::DecodeError;
use super::fields::{self, BINARY, Builder, FORCE, Field};
use crate::{AgentId, Content, Date, Force, Message, Performative, Text};

const THREAD: &str = "_thread_node";
const PERFORMATIVE: &str = "performative";
const CONVERSATION: &str = "conversation-id";
/// spade-bdi's performative, and the key of the force that it stands for.
const BDI: &str = "BDI";
const BDI_FORCE: &str = "ilf_type";

/// How to write to one agent. It is learnt from what that agent writes, or given as words parted by commas.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dialect {
    /// `bdi`: KQML messages are for spade-bdi.
    is_bdi: bool,
    /// `local-time`: dates have no zone, as from Python's `datetime.now().isoformat()`.
    has_local_time: bool,
    /// `conversation-id`: the thread is repeated under that key.
    repeats_thread: bool,
    /// Any spelling of a performative, such as `query_ref`.
    spellings: Vec<(Performative, Text)>,
}

impl Dialect {
    fn spell(&mut self, act: Performative, spelling: &str) {
        self.spellings.retain(|(known, _)| *known != act);
        self.spellings.extend((spelling != act.name()).then(|| (act, spelling.into())));
    }

    fn spelling(&self, act: Performative) -> &str {
        self.spellings.iter().find(|(known, _)| *known == act).map_or(act.name(), |(_, spelling)| spelling)
    }
}

impl FromStr for Dialect {
    type Err = String;

    fn from_str(words: &str) -> Result<Self, String> {
        let mut dialect = Self::default();
        for word in words.split(',').map(str::trim) {
            match (word, word.parse()) {
                ("bdi", _) => dialect.is_bdi = true,
                ("local-time", _) => dialect.has_local_time = true,
                (CONVERSATION, _) => dialect.repeats_thread = true,
                (_, Ok(act)) => dialect.spell(act, word),
                _ => {
                    return Err(format!(
                        "`{word}` is not `bdi`, `local-time`, `{CONVERSATION}` or a performative"
                    ));
                }
            }
        }
        Ok(dialect)
    }
}

/// A message without its sender and receiver.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Parts<'a> {
    pub body: Cow<'a, str>,
    pub metadata: Vec<(Cow<'a, str>, Cow<'a, str>)>,
}

/// `address` gives the JID of an agent in `reply-to`. An error says why the receiver could not take the message.
pub fn encode<'a>(
    message: &'a Message,
    dialect: &'a Dialect,
    address: impl Fn(&AgentId) -> Result<String, String>,
) -> Result<Parts<'a>, String> {
    let mut parts = Parts { body: body(message.content()), metadata: Vec::with_capacity(8) };
    let force = message.force();
    if dialect.is_bdi && message.is_kqml() {
        check_for_bdi(&force, &parts.body)?;
        parts.metadata =
            vec![(PERFORMATIVE.into(), BDI.into()), (BDI_FORCE.into(), message.act_name().into())];
        return Ok(parts);
    }
    let mut add = |key: Cow<'a, str>, value: Cow<'a, str>| parts.metadata.push((key, value));
    match &force {
        Force::Other(name) if name.parse::<Performative>().is_err() => {
            add(PERFORMATIVE.into(), message.act_name().into())
        }
        _ => add(PERFORMATIVE.into(), dialect.spelling(message.performative()).into()),
    }
    if !matches!(force, Force::Other(_)) && force != message.performative().into() {
        add(FORCE.into(), message.act_name().into());
    }
    // A reply made in SPADE keeps the thread and quotes nothing, so every question needs a thread.
    if let Some(thread) = message.conversation_id().or(message.reply_with()) {
        add(THREAD.into(), thread.as_str().into());
    }
    for field in fields::fields(message) {
        match field {
            Field::Agents(key @ "reply-to", agents) => {
                add(key.into(), agents.iter().map(&address).collect::<Result<Vec<_>, _>>()?.join(" ").into());
            }
            Field::Binary(_) => add(BINARY.into(), "Base64".into()),
            Field::Text(key, value) if key != CONVERSATION || dialect.repeats_thread => {
                add(key.into(), value.into())
            }
            Field::ReplyBy(date) if dialect.has_local_time => {
                add("reply-by".into(), date.to_local_iso().into())
            }
            // Python reads a `Z` only from 3.11 on.
            Field::ReplyBy(date) => add("reply-by".into(), date.to_string().replace('Z', "+00:00").into()),
            Field::Topic(topic) => add("topic".into(), topic.into()),
            Field::User(key, value) if is_reserved(key) => add(format!("X-{key}").into(), value.into()),
            Field::User(key, value) => add(key.into(), value.into()),
            Field::Sender(_) | Field::Agents(..) | Field::Content(_) | Field::Text(..) => {}
        }
    }
    Ok(parts)
}

fn is_reserved(key: &str) -> bool {
    let key = fields::fold(key);
    key == PERFORMATIVE || key == fields::fold(THREAD) || is_standard(&key)
}

/// The parameters that are not part of a stanza.
fn is_standard(key: &str) -> bool {
    fields::is_standard(key) && !matches!(key, "sender" | "receiver" | "content")
}

/// A native string goes without its quotes, so that AgentSpeak can send JSON or plain words.
fn body(content: &Content) -> Cow<'_, str> {
    match (content, content.source()) {
        (Content::Bytes(bytes), _) => fields::base64(bytes).into(),
        (Content::Native(_), source) if source.starts_with('"') => {
            let text = content.text();
            text.strip_prefix('"')
                .and_then(|text| text.strip_suffix('"'))
                .map_or(source, |text| text.to_owned().into())
        }
        (_, source) => source,
    }
}

/// spade-bdi's reasoner dies of a force that it does not know, and of a literal that it takes apart wrongly.
fn check_for_bdi(force: &Force, body: &str) -> Result<(), String> {
    match force {
        Force::TellHow | Force::UntellHow | Force::AskHow => Ok(()),
        Force::Tell | Force::Untell | Force::Achieve | Force::Unachieve if is_flat_literal(body) => Ok(()),
        Force::Tell | Force::Untell | Force::Achieve | Force::Unachieve => {
            Err("spade-bdi reads only literals of atoms, numbers, and strings with no commas or brackets"
                .into())
        }
        _ => Err(format!("spade-bdi does not know `{force}`")),
    }
}

fn is_flat_literal(text: &str) -> bool {
    let is_atom = |text: &str| {
        text.starts_with(|first: char| first.is_ascii_lowercase())
            && text.chars().all(|next| next.is_ascii_alphanumeric() || next == '_')
    };
    let is_number = |text: &str| text.parse().is_ok_and(f64::is_finite);
    let is_string = |text: &str| {
        let inside = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
        inside.is_some_and(|inside| !inside.contains(['"', '(', ')', '\\']))
    };
    let Some((name, arguments)) = text.strip_suffix(')').and_then(|text| text.split_once('(')) else {
        return is_atom(text);
    };
    is_atom(name)
        && arguments.split(',').map(str::trim).all(|text| is_atom(text) || is_number(text) || is_string(text))
}

/// Reads a message, and learns its sender's dialect. With no performative it is an `inform`.
pub fn decode(parts: &Parts, now: Date, dialect: &mut Dialect) -> Result<Message, DecodeError> {
    let given = |wanted: &str| {
        let entry =
            parts.metadata.iter().find(|(key, value)| key.eq_ignore_ascii_case(wanted) && !value.is_empty());
        entry.map(|(_, value)| &**value)
    };
    let spelling = given(PERFORMATIVE).unwrap_or(Performative::Inform.name());
    let bdi_force = given(BDI_FORCE).filter(|_| spelling == BDI);
    // Warnings show a message's act, where a line break would let its sender write a line of the log.
    if [Some(spelling), bdi_force, given(FORCE)]
        .into_iter()
        .flatten()
        .any(|act| act.contains(char::is_control))
    {
        return Err(DecodeError::new("its performative holds a control character"));
    }
    let message = match (bdi_force, spelling.parse::<Performative>()) {
        (Some(force), _) => {
            dialect.is_bdi = true;
            Message::kqml(Force::named(force))
        }
        (None, Ok(act)) => {
            dialect.spell(act, spelling);
            // SPADE's replies copy all metadata, so the force may be that of the question.
            let force = given(FORCE).map(Force::named).filter(|force| force.performative() == act);
            force.map_or_else(|| Message::new(act), Message::kqml)
        }
        (None, Err(_)) => Message::kqml(Force::named(spelling)),
    };
    let mut builder =
        Builder::new(if parts.body.is_empty() { message } else { message.with_content(&*parts.body) });
    for (key, value) in &parts.metadata {
        let name = fields::fold(key);
        builder = match &*name {
            _ if key == THREAD && !value.is_empty() => builder.text(CONVERSATION, value),
            _ if key == THREAD || (key == BDI_FORCE && bdi_force.is_some()) => continue,
            PERFORMATIVE | FORCE => builder.set(&name, |message| message),
            _ if !is_standard(&name) => builder.user(key, value),
            _ if value.is_empty() => continue,
            CONVERSATION if given(THREAD).is_some_and(|thread| thread != value) => builder.user(key, value),
            CONVERSATION => {
                dialect.repeats_thread = true;
                if given(THREAD).is_some() { continue } else { builder.text(&name, value) }
            }
            "reply-to" => builder.agents(&name, value.split_whitespace().map(AgentId::from).collect()),
            "reply-by" => {
                let date = Date::parse(value, now).map_err(DecodeError::new)?;
                dialect.has_local_time |= Date::is_local_iso(value);
                builder.set(&name, |message| message.with_reply_by(date))
            }
            _ => builder.text(&name, value),
        }?;
    }
    builder.finish()
}
