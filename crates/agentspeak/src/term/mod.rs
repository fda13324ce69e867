//! Terms: immutable, sixteen bytes wide, and shared between agents without copying.
//!
//! Formulas, plan bodies, triggers and plans are terms too, as programs may take them apart.

mod annotations;
mod collection;
mod compound;
mod display;
mod order;
mod quoted;
mod symbol;

use std::borrow::Cow;

use arcstr::ArcStr;
use triomphe::Arc;

pub(crate) use annotations::Annotations;
pub use collection::Collection;
pub(crate) use collection::Contents;
pub use compound::Compound;
pub(crate) use compound::{Head, Kind, Predicate, Relation, Summary};
pub(crate) use quoted::{PlanParts, StepKind, TriggerKind};
pub use symbol::Symbol;

/// How deep a term may nest; the length of a list does not count. It keeps every walk within the stack.
pub const MAX_TERM_DEPTH: u16 = 2000;

#[derive(Clone)]
pub enum Term {
    Number(f64),
    /// A name with no arguments, annotations, negation or namespace.
    Atom(Symbol),
    Variable(Variable),
    EmptyList,
    String(ArcStr),
    List(Arc<Cons>),
    Compound(Compound),
    Collection(Collection),
}

/// A numbered slot. The name is only for printing.
#[derive(Clone, Copy)]
pub struct Variable {
    pub(crate) slot: u32,
    pub(crate) name: Symbol,
}

/// The first item of a list, and the rest.
pub struct Cons {
    pub(crate) head: Term,
    pub(crate) tail: Term,
    summary: Summary,
}

impl Drop for Cons {
    /// Unlinks in a loop, since recursion would overflow the stack on a long list.
    fn drop(&mut self) {
        let mut rest = std::mem::replace(&mut self.tail, Term::EmptyList);
        while let Term::List(cons) = rest {
            let Some(mut cons) = Arc::into_unique(cons) else { return };
            rest = std::mem::replace(&mut cons.tail, Term::EmptyList);
        }
    }
}

/// The items of a list.
#[derive(Clone)]
pub struct Items<'a>(&'a Term);

impl<'a> Items<'a> {
    /// What has not been yielded yet.
    pub(crate) fn rest(&self) -> &'a Term {
        self.0
    }
}

impl<'a> Iterator for Items<'a> {
    type Item = &'a Term;

    fn next(&mut self) -> Option<&'a Term> {
        let Term::List(cons) = self.0 else { return None };
        self.0 = &cons.tail;
        Some(&cons.head)
    }
}

impl Term {
    pub const TRUE: Term = Term::Atom(Symbol::TRUE);
    pub const FALSE: Term = Term::Atom(Symbol::FALSE);

    pub fn atom(name: impl Into<Symbol>) -> Self {
        Self::Atom(name.into())
    }

    pub fn string(text: impl Into<ArcStr>) -> Self {
        Self::String(text.into())
    }

    /// `name(arguments...)`
    pub fn structure<const N: usize>(name: impl Into<Symbol>, arguments: [Term; N]) -> Self {
        Head::literal(name.into()).apply(arguments)
    }

    /// `name(arguments...)`, for a number of arguments that is not fixed.
    pub fn literal(
        name: Symbol,
        arguments: impl IntoIterator<Item = Term, IntoIter: ExactSizeIterator>,
    ) -> Self {
        Head::literal(name).apply(arguments)
    }

    pub fn list(items: impl IntoIterator<Item = Term, IntoIter: DoubleEndedIterator>) -> Self {
        Self::list_with_tail(items, Self::EmptyList)
    }

    pub(crate) fn list_with_tail(
        items: impl IntoIterator<Item = Term, IntoIter: DoubleEndedIterator>,
        tail: Term,
    ) -> Self {
        items.into_iter().rfold(tail, |tail, head| {
            let summary = head.summary().nested().with(tail.summary());
            Self::List(Arc::new(Cons { head, tail, summary }))
        })
    }

    /// Writes over a placeholder, which needs no dropping.
    #[inline(always)]
    pub(crate) fn fill(&mut self, value: Term) {
        std::mem::forget(std::mem::replace(self, value));
    }

    /// A free variable. Those with one number are the same.
    pub fn variable(slot: u32) -> Self {
        Self::Variable(Variable { slot, name: Symbol::NONE })
    }

    pub fn as_number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    pub fn as_atom(&self) -> Option<Symbol> {
        if let Self::Atom(name) = self { Some(*name) } else { None }
    }

    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    /// The items of a list; nothing for any other term.
    pub fn items(&self) -> Items<'_> {
        Items(self)
    }

    /// The name of a literal.
    #[inline]
    pub fn functor(&self) -> Option<Symbol> {
        match self {
            Self::Atom(name) => Some(*name),
            Self::Compound(compound) if matches!(compound.kind, Kind::Literal | Kind::Action) => {
                Some(compound.functor)
            }
            _ => None,
        }
    }

    #[inline]
    pub fn arguments(&self) -> &[Term] {
        if let Self::Compound(compound) = self { compound.arguments() } else { &[] }
    }

    /// A string without its quotes, and any other term as it prints.
    #[inline]
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::String(text) => text.as_str().into(),
            Self::Atom(name) => name.text(),
            _ => self.to_string().into(),
        }
    }

    #[inline]
    pub fn is_ground(&self) -> bool {
        !self.summary().has_variable()
    }

    pub fn is_list(&self) -> bool {
        matches!(self, Self::List(_) | Self::EmptyList)
    }

    /// Whether this can be a belief or a goal.
    pub fn is_literal(&self) -> bool {
        self.kind() == Some(Kind::Literal)
    }

    /// Whether this is a literal with no annotations, negation or namespace.
    #[inline]
    pub fn is_plain_literal(&self) -> bool {
        match self {
            Self::Compound(own) => own.annotations.is_empty() && own.same_name(&Head::literal(own.functor)),
            _ => matches!(self, Self::Atom(_)),
        }
    }

    /// Whether this is a variable, perhaps with annotations, negation or a namespace.
    #[inline]
    pub fn is_variable(&self) -> bool {
        match self {
            Self::Compound(compound) if compound.kind == Kind::Qualified => {
                compound.arguments()[0].is_variable()
            }
            _ => matches!(self, Self::Variable(_)),
        }
    }

    pub(crate) fn kind(&self) -> Option<Kind> {
        match self {
            Self::Atom(_) => Some(Kind::Literal),
            Self::Compound(compound) => Some(compound.kind),
            _ => None,
        }
    }

    /// All that an atom or a compound has besides its arguments.
    pub(crate) fn head(&self) -> Option<Head> {
        match self {
            Self::Atom(name) => Some(Head::literal(*name)),
            Self::Compound(compound) => Some(Head::clone(compound)),
            _ => None,
        }
    }

    /// The same arguments under an altered head.
    pub(crate) fn with_head(&self, change: impl FnOnce(&mut Head)) -> Term {
        let Some(mut head) = self.head() else { return self.clone() };
        change(&mut head);
        head.apply(self.arguments().iter().cloned())
    }

    #[inline]
    pub(crate) fn summary(&self) -> Summary {
        match self {
            Self::Variable(_) => Summary::VARIABLE,
            Self::List(cons) => cons.summary,
            Self::Compound(compound) => compound.summary(),
            _ => Summary::PLAIN,
        }
    }

    /// Calls `visit` on each occurrence of a variable.
    pub(crate) fn each_variable(&self, visit: &mut impl FnMut(Variable)) {
        match self {
            _ if self.is_ground() => {}
            Self::Variable(variable) => visit(*variable),
            Self::Compound(compound) => {
                let parts = compound.arguments().iter().chain(compound.annotations.stored());
                parts.for_each(|part| part.each_variable(visit));
            }
            _ => {
                let mut items = self.items();
                items.by_ref().for_each(|item| item.each_variable(visit));
                items.rest().each_variable(visit);
            }
        }
    }

    /// How many slots the variables of this term need.
    #[inline]
    pub(crate) fn slots(&self) -> u32 {
        let mut slots = 0;
        if !self.is_ground() {
            self.each_variable(&mut |variable| slots = slots.max(variable.slot + 1));
        }
        slots
    }
}

impl From<f64> for Term {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<i32> for Term {
    fn from(number: i32) -> Self {
        Self::Number(number.into())
    }
}

impl From<usize> for Term {
    fn from(number: usize) -> Self {
        Self::Number(number as f64)
    }
}

impl From<&str> for Term {
    /// A string. To read a term from text, `parse` it.
    fn from(text: &str) -> Self {
        Self::string(text)
    }
}

impl From<bool> for Term {
    fn from(truth: bool) -> Self {
        if truth { Self::TRUE } else { Self::FALSE }
    }
}

impl From<Symbol> for Term {
    fn from(name: Symbol) -> Self {
        Self::Atom(name)
    }
}

impl FromIterator<Term> for Term {
    fn from_iter<I: IntoIterator<Item = Term>>(items: I) -> Self {
        Self::list(Vec::from_iter(items))
    }
}
