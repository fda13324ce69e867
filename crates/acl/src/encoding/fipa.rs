//! FIPA's string encoding (SC00070), written so that JADE reads it.

use super::DecodeError;
use super::fields::{self, BINARY, Builder, FORCE, Field};
use super::sexp::{self, Dialect::Fipa, Expr, Kind};
use crate::{AgentId, Contact, Date, Message, Text};

/// Reads one message. A `reply-by` with a sign counts from `now`.
pub fn decode(input: impl AsRef<[u8]>, now: Date) -> Result<Message, DecodeError> {
    message(&sexp::read(input.as_ref(), Fipa)?, now)
}

pub(crate) fn message(expr: &Expr, now: Date) -> Result<Message, DecodeError> {
    let (act, items) = expr.headed().ok_or_else(|| expr.error("expected `(performative ...)`"))?;
    let mut builder = Builder::new(Message::new(act.parse().map_err(|unknown| expr.error(unknown))?));
    for pair in sexp::pairs(items) {
        let (name, value) = pair?;
        builder = parameter(builder, name, value, now).map_err(|error| error.at(value.offset))?;
    }
    builder.finish()
}

fn parameter(builder: Builder, name: &str, value: &Expr, now: Date) -> Result<Builder, DecodeError> {
    if let Some(key) = fields::strip_user_prefix(name) {
        return builder.user(key, expression(value)?);
    }
    let name = fields::fold(name);
    match (name.as_str(), &value.kind) {
        ("sender", _) => {
            agent(value).and_then(|sender| builder.set(&name, |message| message.with_sender(sender)))
        }
        ("receiver" | "reply-to", _) => builder.agents(&name, agents(value, "set")?),
        ("reply-by", _) => {
            let date = Date::parse_fipa(value.text()?, now).map_err(DecodeError::new)?;
            builder.set(&name, |message| message.with_reply_by(date))
        }
        ("content", Kind::String(bytes)) if value.text().is_err() => {
            builder.set(&name, |message| message.with_content(bytes.clone()))
        }
        ("content" | "protocol", _) => builder.text(&name, value.atom(&format!("the {name}"))?),
        _ => builder.text(&name, expression(value)?),
    }
}

fn expression<'e>(value: &'e Expr) -> Result<&'e str, DecodeError> {
    let text = value.text()?;
    let is_word = matches!(value.kind, Kind::Word);
    let starts_like_no_word = text.starts_with(|c: char| c.is_ascii_digit() || "-@".contains(c));
    if is_word
        && starts_like_no_word
        && text.parse::<f64>().is_err()
        && Date::parse_fipa(text, Date(0)).is_err()
    {
        return Err(value.error(format!("`{text}` is no word, number or date; put it in quotes")));
    }
    Ok(text)
}

fn agents(expr: &Expr, keyword: &str) -> Result<Vec<AgentId>, DecodeError> {
    expr.items_of(keyword)?.iter().map(agent).collect()
}

fn agent(expr: &Expr) -> Result<AgentId, DecodeError> {
    let mut name = None;
    let mut contact = Contact::default();
    for pair in sexp::pairs(expr.items_of("agent-identifier")?) {
        let (key, value) = pair?;
        match (fields::strip_user_prefix(key), fields::fold(key).as_str()) {
            (Some(key), _) => contact.parameters.push((key.into(), expression(value)?.into())),
            (_, "name") if name.is_none() => name = Some(value.atom("a name")?.into()),
            (_, "addresses") if contact.addresses.is_empty() => {
                let addresses =
                    value.items_of("sequence")?.iter().map(|url| url.atom("an address").map(Text::from));
                contact.addresses = addresses.collect::<Result<_, _>>()?;
            }
            (_, "resolvers") if contact.resolvers.is_empty() => {
                contact.resolvers = agents(value, "sequence")?
            }
            _ => return Err(value.error(format!("`:{key}` is unknown or repeated in an agent identifier"))),
        }
    }
    let name = name.ok_or_else(|| expr.error("this agent identifier has no `:name`"))?;
    Ok(AgentId::new(name, contact))
}

pub fn encode(message: &Message) -> String {
    let mut keywords = sexp::Keywords::default();
    let binary = |bytes: &[u8]| format!(":X-{BINARY} Base64 :content \"{}\"", fields::base64(bytes));
    // This needs a counted string, which JADE miscounts unless it is ASCII.
    let is_unquotable = |text: &str| text.ends_with('\\') && !text.is_ascii();
    let mut fields = fields::fields(message);
    if fields.iter().any(|field| matches!(field, Field::Content(text) if is_unquotable(text))) {
        fields::drop_binary_mark(&mut fields);
    }
    let items = fields.into_iter().map(|field| match field {
        Field::Sender(sender) => format!(":sender {}", write_agent(sender)),
        Field::Agents(name, agents) => {
            format!(":{name} {}", sexp::list("set", agents.iter().map(write_agent)))
        }
        Field::Content(text) if is_unquotable(&text) => binary(text.as_bytes()),
        Field::Content(text) => format!(":content {}", sexp::string(&text, Fipa)),
        Field::Binary(bytes) => binary(bytes),
        Field::Text(name, text) => format!(":{name} {}", sexp::atom(text, Fipa)),
        Field::ReplyBy(date) => format!(":reply-by {}", date.to_fipa()),
        Field::Topic(topic) => write_user("topic", topic),
        Field::User(key, value) => write_user(&keywords.fresh(key), value),
    });
    let force = message.is_kqml().then(|| write_user(FORCE, message.force().name()));
    sexp::list(message.performative().name(), items.chain(force))
}

fn write_user(key: &str, value: &str) -> String {
    format!(":X-{} {}", sexp::keyword(key), sexp::atom(value, Fipa))
}

fn write_agent(agent: &AgentId) -> String {
    let mut items = vec![format!(":name {}", sexp::atom(&agent.name, Fipa))];
    if let Some(contact) = &agent.contact {
        let addresses: Vec<_> = contact.addresses.iter().map(|url| sexp::atom(url, Fipa)).collect();
        let resolvers = contact.resolvers.iter().map(write_agent).collect();
        for (key, values) in [("addresses", addresses), ("resolvers", resolvers)] {
            items.extend((!values.is_empty()).then(|| format!(":{key} {}", sexp::list("sequence", values))));
        }
        items.extend(contact.parameters.iter().map(|(key, value)| write_user(key, value)));
    }
    sexp::list("agent-identifier", items)
}
