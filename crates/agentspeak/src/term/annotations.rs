//! The sorted set of annotations on a literal.

use std::borrow::Cow;

use triomphe::Arc;

use super::{Kind, Symbol, Term};

#[derive(Clone)]
pub enum Annotations {
    None,
    /// `[source(name)]`: nearly every belief and goal has just this, and it takes no allocation.
    Source(Symbol),
    Many(Arc<Many>),
}

pub struct Many {
    /// The annotations in order, and then the tail of `[a|Tail]` if there is one.
    terms: Vec<Term>,
    has_tail: bool,
}

impl Annotations {
    pub fn new(mut terms: Vec<Term>, tail: Option<Term>) -> Self {
        terms.sort();
        terms.dedup();
        match (&terms[..], &tail) {
            ([], None) => return Self::None,
            ([only], None) => {
                if let Some(Term::Atom(name)) = only.plain_source() {
                    return Self::Source(*name);
                }
            }
            _ => {}
        }
        let has_tail = tail.is_some();
        terms.extend(tail);
        Self::Many(Arc::new(Many { terms, has_tail }))
    }

    pub fn from_list(list: &Term) -> Self {
        let mut items = list.items();
        let terms = items.by_ref().cloned().collect();
        Self::new(terms, Some(items.rest()).filter(|rest| !rest.is_list()).cloned())
    }

    pub fn to_list(&self) -> Term {
        Term::list_with_tail(self.items().into_owned(), self.tail().cloned().unwrap_or(Term::EmptyList))
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        matches!(self, Self::None)
    }

    pub fn items(&self) -> Cow<'_, [Term]> {
        match self {
            Self::None => Cow::Borrowed(&[]),
            Self::Source(name) => vec![Term::structure(Symbol::SOURCE, [Term::Atom(*name)])].into(),
            Self::Many(many) => many.terms[..many.terms.len() - usize::from(many.has_tail)].into(),
        }
    }

    pub fn tail(&self) -> Option<&Term> {
        if let Self::Many(many) = self { many.terms.last().filter(|_| many.has_tail) } else { None }
    }

    /// The terms held, tail included: all that may contain a variable.
    #[inline]
    pub fn stored(&self) -> &[Term] {
        if let Self::Many(many) = self { &many.terms } else { &[] }
    }

    #[inline]
    pub fn has_source(&self) -> bool {
        matches!(self, Self::Source(_)) || self.stored().iter().any(Term::is_source)
    }

    /// The first annotation called `name`, other than a lone source.
    #[inline(always)]
    pub fn named(&self, name: Symbol) -> Option<&Term> {
        self.stored().iter().find(|term| term.functor() == Some(name))
    }

    pub fn union(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::None, only) | (only, Self::None) => only.clone(),
            _ => {
                let tail = self.tail().or(other.tail()).cloned();
                Self::new([self.items(), other.items()].concat(), tail)
            }
        }
    }

    pub fn without(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Source(mine), Self::Source(theirs)) => {
                if mine == theirs {
                    Self::None
                } else {
                    self.clone()
                }
            }
            _ => {
                let others = other.items();
                self.filtered(|term| others.binary_search(term).is_err())
            }
        }
    }

    pub fn filtered(&self, keep: impl Fn(&Term) -> bool) -> Self {
        Self::new(self.items().iter().filter(|term| keep(term)).cloned().collect(), self.tail().cloned())
    }

    /// With `source(self)`, unless there is a source already.
    #[inline]
    pub fn sourced(self) -> Self {
        match self {
            Self::None => Self::Source(Symbol::SELF),
            _ if self.has_source() => self,
            _ => self.union(&Self::Source(Symbol::SELF)),
        }
    }

    /// With `sender` as the source, and any earlier sources nested inside it.
    #[inline]
    pub fn heard_from(&self, sender: Symbol) -> Self {
        if self.is_empty() {
            return Self::Source(sender);
        }
        let source =
            Term::structure(Symbol::SOURCE, [sender.into()]).annotated(&self.filtered(Term::is_source));
        self.filtered(|term| !term.is_source()).union(&Self::new(vec![source], None))
    }
}

impl Term {
    pub(crate) fn is_source(&self) -> bool {
        self.functor() == Some(Symbol::SOURCE) && self.arguments().len() == 1
    }

    /// The `X` of `source(X)`.
    #[inline]
    pub(crate) fn plain_source(&self) -> Option<&Term> {
        let Self::Compound(compound) = self else { return None };
        let plain =
            compound.same_name(&super::Head::literal(Symbol::SOURCE)) && compound.annotations.is_empty();
        if let ([name], true) = (compound.arguments(), plain) { Some(name) } else { None }
    }

    #[inline]
    pub(crate) fn annotation_set(&self) -> &Annotations {
        static NONE: Annotations = Annotations::None;
        if let Self::Compound(compound) = self { &compound.annotations } else { &NONE }
    }

    /// The annotations of a literal, in order.
    pub fn annotations(&self) -> Vec<Term> {
        self.annotation_set().items().into_owned()
    }

    /// This literal with further annotations.
    pub fn with_annotations(&self, annotations: impl IntoIterator<Item = Term>) -> Term {
        self.annotated(&Annotations::new(annotations.into_iter().collect(), None))
    }

    pub(crate) fn annotated(&self, more: &Annotations) -> Term {
        self.reannotated(|own| own.union(more))
    }

    pub(crate) fn bare(&self) -> Term {
        if self.annotation_set().is_empty() { self.clone() } else { self.reannotated(|_| Annotations::None) }
    }

    pub(crate) fn sourced(&self) -> Term {
        if self.annotation_set().has_source() {
            self.clone()
        } else {
            self.reannotated(|own| own.clone().sourced())
        }
    }

    /// This literal, or each of a list of them, as a message from `sender` carries it.
    pub(crate) fn heard_from(&self, sender: Symbol) -> Term {
        match self {
            Self::List(_) => self.items().map(|item| item.heard_from(sender)).collect(),
            _ if self.is_literal() => self.reannotated(|own| own.heard_from(sender)),
            _ => self.clone(),
        }
    }

    /// Changes the annotations of a literal, of a rule's head or of a plan's label.
    #[inline]
    pub(crate) fn reannotated(&self, change: impl FnOnce(&Annotations) -> Annotations) -> Term {
        let relabel = |term: &Term, annotations| term.with_head(|head| head.annotations = annotations);
        match self {
            Self::Compound(compound) if matches!(compound.kind, Kind::Rule | Kind::Plan) => {
                let first = &compound.arguments()[0];
                self.with_argument(0, relabel(first, change(first.annotation_set())))
            }
            Self::Compound(compound) if matches!(compound.kind, Kind::Literal | Kind::Qualified) => {
                let head = compound.with_annotations(change(&compound.annotations));
                head.apply(compound.arguments().iter().cloned())
            }
            Self::Atom(_) => relabel(self, change(&Annotations::None)),
            Self::Variable(_) => self.qualified(Symbol::DEFAULT.into(), false, change(&Annotations::None)),
            _ => self.clone(),
        }
    }

    /// `namespace::~self[annotations]`, where the literal or the namespace may still be a variable.
    pub(crate) fn qualified(&self, namespace: Term, negated: bool, annotations: Annotations) -> Term {
        let is_default = namespace.as_atom() == Some(Symbol::DEFAULT);
        match (self.kind(), namespace.as_atom()) {
            _ if is_default && !negated && annotations.is_empty() => self.clone(),
            (Some(Kind::Literal), Some(namespace)) => self.with_head(|head| {
                head.namespace = if is_default { head.namespace } else { namespace };
                head.negated |= negated;
                head.annotations = head.annotations.union(&annotations);
            }),
            (Some(Kind::Rule | Kind::Plan), _) if !annotations.is_empty() => self.annotated(&annotations),
            (Some(Kind::Qualified), _) => {
                let (Some(head), [core, own]) = (self.head(), self.arguments()) else { return self.clone() };
                let namespace = if is_default { own.clone() } else { namespace };
                core.qualified(namespace, negated || head.negated, head.annotations.union(&annotations))
            }
            _ if self.is_literal() || self.is_variable() => {
                let mut head = super::Head::new(Kind::Qualified);
                head.negated = negated;
                head.annotations = self.annotation_set().union(&annotations);
                head.apply([self.bare(), namespace])
            }
            _ => self.clone(),
        }
    }

    pub(crate) fn with_argument(&self, index: usize, argument: Term) -> Term {
        let mut arguments = self.arguments().to_vec();
        arguments[index] = argument;
        self.head().map_or_else(|| self.clone(), |head| head.apply(arguments))
    }
}
