//! Strings. Positions count characters.

use regex_lite::Regex;

use super::{Builtin, Call, pure};
use crate::fault::{Fallible, Fault};
use crate::logic::Candidates;
use crate::term::Term;

pub const ACTIONS: &[Builtin] = &[
    pure(".lower_case", 2..=2, |call| call.result(Term::string(call.arguments[0].text().to_lowercase()))),
    pure(".upper_case", 2..=2, |call| call.result(Term::string(call.arguments[0].text().to_uppercase()))),
    pure(".replace", 4..=4, |call| replace(call, &call.arguments[0], 1, call.string(2)?)),
    pure(".substring", 2..=4, substring),
    pure(".term2string", 2..=2, term_to_string),
];

const MAX_STRING_BYTES: usize = 64 << 20;

pub(super) fn concat(call: &mut Call) -> Fallible<bool> {
    let [parts @ .., whole] = call.arguments else { return Ok(false) };
    let mut joined = String::new();
    for part in parts {
        let text = part.text();
        let unquoted = part.as_atom().and_then(|_| text.strip_prefix('\'')?.strip_suffix('\''));
        if joined.len() + text.len() > MAX_STRING_BYTES {
            return Err(Fault::limit(format!("a string is longer than {} MiB", MAX_STRING_BYTES >> 20)));
        }
        joined.push_str(unquoted.unwrap_or(&text));
    }
    if whole.is_variable() { call.result(Term::string(joined)) } else { Ok(whole.text() == joined) }
}

pub(super) fn regex(call: &Call, pattern: &str) -> Fallible<Regex> {
    Regex::new(pattern)
        .map_err(|error| call.unfit(&format!("cannot use the regular expression {pattern}: {error}")))
}

/// Replaces each match of the regular expression in argument `pattern`.
pub(super) fn replace(call: &mut Call, subject: &Term, pattern: usize, replacement: &str) -> Fallible<bool> {
    let (text, pattern) = (subject.text(), call.string(pattern)?);
    let is_plain = regex_lite::escape(pattern) == pattern && !replacement.contains('$');
    let replaced = if is_plain {
        text.replace(pattern, replacement)
    } else {
        // Java reads `$1x` as group 1 and an `x`.
        let replacement = (0..10).fold(replacement.to_owned(), |text, group| {
            text.replace(&format!("${group}"), &format!("${{{group}}}"))
        });
        regex(call, pattern)?.replace_all(&text, replacement).into_owned()
    };
    call.result(Term::string(replaced))
}

fn substring(call: &mut Call) -> Fallible<bool> {
    let [part, whole, positions @ ..] = call.arguments else { return Ok(false) };
    let (part_text, text) = (part.text(), whole.text());
    match positions {
        [] => Ok(text.contains(&*part_text)),
        [Term::Number(from), to @ ..] if part.is_variable() || whole.is_variable() => {
            let (target, source) = if part.is_variable() { (0, text) } else { (1, part_text) };
            let length = source.chars().count() as f64;
            let to = to.first().and_then(Term::as_number).unwrap_or(length);
            if !(0.0..=to).contains(from) || to > length {
                return Err(Fault::new(
                    "ia_failed",
                    format!("substring: {from} to {to} is out of bounds ({length})"),
                ));
            }
            call.unify(
                target,
                Term::string(source.chars().take(to as usize).skip(*from as usize).collect::<String>()),
            )
        }
        _ => {
            let starts = text
                .char_indices()
                .enumerate()
                .filter(|(_, (byte, _))| text[*byte..].starts_with(&*part_text));
            let span = |at: usize| [at.into(), Term::Number((at + part_text.chars().count()) as f64 - 1.0)];
            let found =
                starts.map(|(at, _)| Term::list(span(at).into_iter().take(positions.len()))).collect();
            call.choose(Term::list(positions.iter().cloned()), Candidates::Items(found))
        }
    }
}

fn term_to_string(call: &mut Call) -> Fallible<bool> {
    let [term, text] = call.arguments else { return Ok(false) };
    if !term.is_variable() {
        return call.result(Term::string(term.to_string()));
    }
    let text = text.text();
    call.unify(0, text.parse().unwrap_or_else(|_| Term::atom(&*text)))
}
