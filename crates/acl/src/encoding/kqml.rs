//! KQML strings. Agents are bare names here, so their addresses are left out.

use super::DecodeError;
use super::fields::{self, BINARY, Builder, Field};
use super::sexp::{self, Dialect::Kqml, Expr, Kind};
use crate::{AgentId, Date, Force, Message, Performative};

/// Reads one message. Content that is a list is kept as it was written.
pub fn decode(input: impl AsRef<[u8]>, now: Date) -> Result<Message, DecodeError> {
    let expr = sexp::read(input.as_ref(), Kqml)?;
    let (act, items) = expr.headed().ok_or_else(|| expr.error("expected `(performative ...)`"))?;
    let mut builder = Builder::new(Message::kqml(force(act)));
    for pair in sexp::pairs(items) {
        let (name, value) = pair?;
        builder = parameter(builder, name, value, now).map_err(|error| error.at(value.offset))?;
    }
    builder.finish()
}

fn force(name: &str) -> Force {
    let letters = name.replace(['-', '_'], "");
    let standard = Force::STANDARD.into_iter().find(|force| force.name().eq_ignore_ascii_case(&letters));
    standard
        .or(name.parse::<Performative>().ok().map(Force::from))
        .unwrap_or_else(|| Force::Other(name.into()))
}

fn parameter(builder: Builder, key: &str, value: &Expr, now: Date) -> Result<Builder, DecodeError> {
    let agent = |expr: &Expr| expr.atom("an agent's name").map(AgentId::from);
    let name = fields::fold(key);
    match (name.as_str(), &value.kind) {
        ("sender", _) => {
            agent(value).and_then(|sender| builder.set(&name, |message| message.with_sender(sender)))
        }
        ("receiver" | "reply-to", Kind::List(items)) => {
            builder.agents(&name, items.iter().map(agent).collect::<Result<_, _>>()?)
        }
        ("receiver" | "reply-to", _) => builder.agents(&name, vec![agent(value)?]),
        ("reply-by", _) => {
            let date = Date::parse(value.text()?, now).map_err(DecodeError::new)?;
            builder.set(&name, |message| message.with_reply_by(date))
        }
        _ if fields::is_standard(&name) => builder.text(&name, value.text()?),
        _ => builder.user(fields::strip_user_prefix(key).unwrap_or(key), value.text()?),
    }
}

pub fn encode(message: &Message) -> String {
    let agent = |agent: &AgentId| sexp::atom(&agent.name, Kqml);
    let mut keywords = sexp::Keywords::default();
    let items = fields::fields(message).into_iter().map(|field| match field {
        Field::Sender(sender) => format!(":sender {}", agent(sender)),
        Field::Agents(name, [one]) => format!(":{name} {}", agent(one)),
        Field::Agents(name, many) => {
            format!(":{name} ({})", Vec::from_iter(many.iter().map(agent)).join(" "))
        }
        Field::Content(text) if is_compound(&text) => format!(":content {text}"),
        Field::Content(text) => format!(":content {}", sexp::atom(&text, Kqml)),
        Field::Binary(bytes) => format!(":{BINARY} Base64 :content \"{}\"", fields::base64(bytes)),
        Field::Text(name, text) => format!(":{name} {}", sexp::atom(text, Kqml)),
        Field::ReplyBy(date) => format!(":reply-by {}", date.to_fipa()),
        Field::Topic(topic) => format!(":topic {}", sexp::atom(topic, Kqml)),
        Field::User(key, value) => {
            let key = keywords.fresh(key);
            let is_ambiguous =
                fields::is_standard(&fields::fold(&key)) || fields::strip_user_prefix(&key).is_some();
            let prefix = if is_ambiguous || key.is_empty() { "X-" } else { "" };
            format!(":{prefix}{key} {}", sexp::atom(value, Kqml))
        }
    });
    let name = match message.force() {
        Force::Other(name) if name.is_empty() => "_".into(),
        Force::Other(name) => sexp::keyword(&name),
        standard => standard.name().chars().flat_map(hyphenated).collect(),
    };
    sexp::list(&name, items)
}

/// Turns `askOne` into `ask-one`, a letter at a time.
fn hyphenated(letter: char) -> impl Iterator<Item = char> {
    letter.is_ascii_uppercase().then_some('-').into_iter().chain([letter.to_ascii_lowercase()])
}

/// Whether `text` is exactly one list or quotation, even one level further down.
fn is_compound(text: &str) -> bool {
    let nested = format!("({text})");
    let Ok(Expr { kind: Kind::List(items), .. }) = sexp::read(nested.as_bytes(), Kqml) else { return false };
    matches!(&items[..], [Expr { kind: Kind::List(_) | Kind::Quotation, source, .. }] if *source == text.as_bytes())
}
