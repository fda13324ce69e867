//! The values of parameters are ground terms.

use std::hash::{Hash, Hasher};

use folkmoot_agentspeak::Term;

/// How deep a value may nest.
pub const MAX_DEPTH: usize = 64;

/// Equality, except that a literal equals its text as a string: `tea` comes back from JSON as `"tea"`.
#[inline]
pub fn same(a: &Term, b: &Term) -> bool {
    match (a, b) {
        (Term::Number(a), Term::Number(b)) => a == b,
        (Term::String(a), Term::String(b)) => a == b,
        _ => same_otherwise(a, b),
    }
}

fn same_otherwise(a: &Term, b: &Term) -> bool {
    match (a, b) {
        (Term::String(text), other) | (other, Term::String(text)) => {
            other.is_literal() && other.text() == text.as_str()
        }
        (Term::List(_), Term::List(_)) => {
            a.items().count() == b.items().count() && a.items().zip(b.items()).all(|(a, b)| same(a, b))
        }
        _ => a == b,
    }
}

/// Why a term cannot be a parameter's value, if it cannot.
pub fn flaw(value: &Term, is_key: bool) -> Option<&'static str> {
    match value {
        Term::String(_) | Term::Atom(_) => None,
        _ if !value.is_ground() => Some("has no value"),
        _ if is_key && (value.is_list() || is_object(value)) => {
            Some("is a key, and so cannot be a list or an object")
        }
        _ => nested_flaw(value, 0),
    }
}

fn nested_flaw(value: &Term, depth: usize) -> Option<&'static str> {
    match value {
        _ if depth > MAX_DEPTH => Some("nests too deeply"),
        Term::Number(number) => (!number.is_finite()).then_some("is not a finite number"),
        Term::Collection(_) => Some("is a collection, which could change later"),
        _ => value.items().chain(value.arguments()).find_map(|part| nested_flaw(part, depth + 1)),
    }
}

/// Whether it is `object([["name", Value], ...])`, which stands for an object of JSON.
pub fn is_object(value: &Term) -> bool {
    let is_member = |member: &Term| {
        member.items().count() == 2 && member.items().next().is_some_and(|name| name.as_str().is_some())
    };
    matches!(value.arguments(), [members] if members.is_list() && members.items().all(is_member))
        && value.functor().is_some_and(|name| name.text() == "object")
}

/// A value that hashes and compares as [`same`] has it.
#[derive(Clone, Debug)]
pub struct Hashed(pub Term);

impl PartialEq for Hashed {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        same(&self.0, &other.0)
    }
}

impl Eq for Hashed {}

impl Hash for Hashed {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match &self.0 {
            // Adding zero turns -0 into 0, which it equals.
            Term::Number(number) => (number + 0.0).to_bits().hash(state),
            Term::List(_) => self.0.items().for_each(|item| Self(item.clone()).hash(state)),
            other => other.text().hash(state),
        }
    }
}
