//! Terms as JSON values. Whatever a peer sends can be sent back unchanged.

use std::collections::BTreeMap;
use std::io::Write;

use folkmoot_agentspeak::Term;
use serde_json::value::RawValue;

use crate::protocol::value::{MAX_DEPTH, is_object};

/// Past this, a number of AgentSpeak cannot tell whole numbers apart.
const EXACT: f64 = (1u64 << 53) as f64;

pub fn read(json: &RawValue, depth: usize) -> Result<Term, String> {
    let text = json.get();
    let malformed = |error: serde_json::Error| error.to_string();
    // An object takes three levels of a term.
    let inner = |part, levels| read(part, depth + levels);
    match text.as_bytes()[0] {
        _ if depth > MAX_DEPTH => Err("a value nests too deeply".into()),
        b'"' if !text.contains('\\') => Ok(Term::string(&text[1..text.len() - 1])),
        b'"' => serde_json::from_str::<String>(text).map(Term::string).map_err(malformed),
        b't' | b'f' | b'n' => Ok(Term::atom(text)),
        b'[' => {
            let items: Vec<&RawValue> = serde_json::from_str(text).map_err(malformed)?;
            items.into_iter().map(|item| inner(item, 1)).collect()
        }
        b'{' => {
            let members: BTreeMap<String, &RawValue> = serde_json::from_str(text).map_err(malformed)?;
            let member = |(name, value): (String, _)| Ok(Term::list([Term::string(name), inner(value, 3)?]));
            Ok(Term::structure("object", [members.into_iter().map(member).collect::<Result<_, String>>()?]))
        }
        _ => match text.parse::<f64>() {
            Ok(number) if number.abs() >= EXACT && is_whole(text) => {
                Ok(Term::structure("integer", [text.into()]))
            }
            Ok(number) if number.is_finite() => Ok(number.into()),
            _ => Err("a number is too large".into()),
        },
    }
}

fn is_whole(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    digits.starts_with(|first| ('1'..='9').contains(&first))
        && digits.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn write_string(text: &str, out: &mut Vec<u8>) {
    serde_json::to_writer(out, text).expect("a vector takes all that is written");
}

/// A literal that stands for nothing in JSON goes as its text. So does a `null` that is a whole value, since
/// to a Python agent it would mean that the parameter is unbound.
pub fn write(term: &Term, depth: usize, out: &mut Vec<u8>) {
    let written = match (term, term.arguments()) {
        (Term::Number(number), _) if number.fract() == 0.0 && number.abs() < EXACT => {
            serde_json::to_writer(&mut *out, &(*number as i64)).map_err(Into::into)
        }
        (Term::Number(number), _) => serde_json::to_writer(&mut *out, number).map_err(Into::into),
        (Term::Atom(name), _) if matches!((&*name.text(), depth), ("true" | "false", _) | ("null", 1..)) => {
            write!(out, "{name}")
        }
        (_, [Term::String(digits)]) if term.functor() == Some("integer".into()) && is_whole(digits) => {
            write!(out, "{digits}")
        }
        _ if term.is_list() => return write_each(*b"[]", term, out, |item, out| write(item, depth + 1, out)),
        (_, [members]) if is_object(term) => {
            return write_each(*b"{}", members, out, |member, out| {
                for (at, part) in member.items().enumerate() {
                    out.extend((at > 0).then_some(b':'));
                    write(part, depth + 1, out);
                }
            });
        }
        _ => return write_string(&term.text(), out),
    };
    written.expect("a vector takes all that is written");
}

fn write_each([open, close]: [u8; 2], list: &Term, out: &mut Vec<u8>, write: impl Fn(&Term, &mut Vec<u8>)) {
    out.push(open);
    for (at, item) in list.items().enumerate() {
        out.extend((at > 0).then_some(b','));
        write(item, out);
    }
    out.push(close);
}
