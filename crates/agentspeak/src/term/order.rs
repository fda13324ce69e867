//! The standard order of terms: numbers, strings, lists, literals, variables.

use std::cmp::Ordering;

use super::{Annotations, Kind, Symbol, Term};

impl Term {
    fn rank(&self) -> u8 {
        match self {
            Self::Number(_) => 0,
            Self::String(_) => 1,
            Self::EmptyList => 2,
            Self::List(_) => 3,
            Self::Atom(_) | Self::Compound(_) => 4,
            Self::Collection(_) => 5,
            Self::Variable(_) => 6,
        }
    }

    fn name(&self) -> (Kind, Symbol, Symbol, bool) {
        match self {
            Self::Compound(head) => (head.kind, head.namespace, head.functor, head.negated),
            _ => (Kind::Literal, Symbol::DEFAULT, self.as_atom().unwrap_or(Symbol::NONE), false),
        }
    }
}

impl Ord for Term {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            // Not-a-number comes last and equals itself, so that sorting has a total order.
            (Self::Number(a), Self::Number(b)) => {
                a.partial_cmp(b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
            }
            (Self::Atom(a), Self::Atom(b)) => a.cmp(b),
            (Self::String(a), Self::String(b)) => a.cmp(b),
            (Self::Variable(a), Self::Variable(b)) => a.slot.cmp(&b.slot),
            (Self::Collection(a), Self::Collection(b)) => a.serial().cmp(&b.serial()),
            (Self::List(_), Self::List(_)) => {
                let (mut a, mut b) = (self, other);
                while let (Self::List(left), Self::List(right)) = (a, b) {
                    if triomphe::Arc::ptr_eq(left, right) {
                        return Ordering::Equal;
                    }
                    match left.head.cmp(&right.head) {
                        Ordering::Equal => (a, b) = (&left.tail, &right.tail),
                        unequal => return unequal,
                    }
                }
                a.cmp(b)
            }
            (Self::Compound(a), Self::Compound(b)) if a.is(b) => Ordering::Equal,
            (Self::Atom(_) | Self::Compound(_), Self::Atom(_) | Self::Compound(_)) => {
                (self.name().cmp(&other.name()))
                    .then_with(|| self.arguments().cmp(other.arguments()))
                    .then_with(|| compare_annotations(self.annotation_set(), other.annotation_set()))
            }
            _ => self.rank().cmp(&other.rank()),
        }
    }
}

fn compare_annotations(a: &Annotations, b: &Annotations) -> Ordering {
    match (a, b) {
        (Annotations::None, _) | (_, Annotations::None) => b.is_empty().cmp(&a.is_empty()),
        (Annotations::Source(a), Annotations::Source(b)) => a.cmp(b),
        _ => (a.items(), a.tail()).cmp(&(b.items(), b.tail())),
    }
}

impl PartialOrd for Term {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Term {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Atom(a), Self::Atom(b)) => a == b,
            _ => self.cmp(other) == Ordering::Equal,
        }
    }
}

impl Eq for Term {}
