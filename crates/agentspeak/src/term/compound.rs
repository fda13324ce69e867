//! Terms with arguments, each in one allocation.

use std::ops::Deref;

use triomphe::{Arc, HeaderWithLength, ThinArc};

use super::{Annotations, StepKind, Symbol, Term, TriggerKind};
use crate::logic::Function;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Literal,
    /// A literal with a dot in its name: an internal action.
    Action,
    /// `X[a]`, `~X`, `ns::X` or `NS::p`, until its variables are bound. Arguments: the core, the namespace.
    Qualified,
    Function(Function),
    Relation(Relation),
    And,
    Or,
    Not,
    Step(StepKind),
    /// Its arguments are steps.
    Body,
    Trigger(TriggerKind),
    /// Its arguments are [`PlanParts`](super::PlanParts).
    Plan,
    Rule,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
    Unify,
    /// `=..`
    Parts,
}

impl Kind {
    /// Whether the arguments are data to evaluate now, as opposed to code for later.
    pub fn holds_data(self) -> bool {
        matches!(self, Self::Literal | Self::Qualified | Self::Function(_) | Self::Trigger(_))
    }
}

/// What a term contains, so that most walks can stop at its root.
#[derive(Clone, Copy)]
pub struct Summary {
    contains: u16,
    pub depth: u16,
}

const VARIABLE: u16 = 1;
const ARITHMETIC: u16 = 2;
const AGENT_FUNCTION: u16 = 4;

impl Summary {
    pub const PLAIN: Self = Self { contains: 0, depth: 0 };
    pub const VARIABLE: Self = Self { contains: VARIABLE, depth: 0 };

    pub fn with(self, other: Self) -> Self {
        Self { contains: self.contains | other.contains, depth: self.depth.max(other.depth) }
    }

    pub fn nested(self) -> Self {
        Self { depth: self.depth.saturating_add(1), ..self }
    }

    /// Whether instantiating the term would leave it as it is.
    pub fn is_constant(self) -> bool {
        self.contains == 0
    }

    pub fn has_variable(self) -> bool {
        self.contains & VARIABLE != 0
    }

    pub fn has_arithmetic(self) -> bool {
        self.contains & ARITHMETIC != 0
    }

    /// Whether it calls a function that needs the agent, such as `.count` or `math.random`.
    pub fn has_agent_function(self) -> bool {
        self.contains & AGENT_FUNCTION != 0
    }
}

/// All of a compound but its arguments.
#[derive(Clone)]
pub struct Head {
    pub(crate) kind: Kind,
    pub(crate) negated: bool,
    /// Whether a body, trigger, plan or rule prints in braces.
    pub(crate) braced: bool,
    pub(crate) functor: Symbol,
    pub(crate) namespace: Symbol,
    /// `file:line` of a step or a plan.
    pub(crate) origin: Symbol,
    pub(crate) annotations: Annotations,
    summary: Summary,
}

impl Head {
    pub(crate) fn new(kind: Kind) -> Self {
        Self { kind, ..Self::literal(Symbol::NONE) }
    }

    pub(crate) fn literal(functor: Symbol) -> Self {
        Self::named(Kind::Literal, functor)
    }

    pub(crate) fn named(kind: Kind, functor: Symbol) -> Self {
        Self {
            kind,
            negated: false,
            braced: false,
            functor,
            namespace: Symbol::DEFAULT,
            origin: Symbol::NONE,
            annotations: Annotations::None,
            summary: Summary::PLAIN,
        }
    }

    /// Whether the two agree on all but arguments and annotations.
    #[inline]
    pub(crate) fn same_name(&self, other: &Self) -> bool {
        self.functor == other.functor
            && self.namespace == other.namespace
            && self.negated == other.negated
            && self.kind == other.kind
    }

    #[inline]
    pub(crate) fn with_annotations(&self, annotations: Annotations) -> Self {
        Self { annotations, ..*self }
    }

    pub(crate) fn apply(
        self,
        arguments: impl IntoIterator<Item = Term, IntoIter: ExactSizeIterator>,
    ) -> Term {
        let mut arguments = arguments.into_iter();
        if arguments.len() == 0 && self.annotations.is_empty() && self.same_name(&Self::literal(self.functor))
        {
            return Term::Atom(self.functor);
        }
        Term::Compound(self.build(arguments.len(), |annotations, slots| {
            *annotations = self.annotations.clone();
            slots.iter_mut().zip(&mut arguments).for_each(|(slot, argument)| slot.fill(argument));
        }))
    }

    /// A compound of this name, whose annotations and arguments `fill` writes where they will stay. Moving
    /// values that were written a moment ago stalls the processor, and would double the cost of a step.
    #[inline(always)]
    pub(crate) fn build(&self, arity: usize, fill: impl FnOnce(&mut Annotations, &mut [Term])) -> Compound {
        let header = HeaderWithLength::new(self.with_annotations(Annotations::None), arity);
        let mut node = Arc::from_header_and_iter(header, (0..arity).map(|_| Term::EmptyList));
        if let Some(node) = Arc::get_mut(&mut node) {
            let head = &mut node.header.header;
            fill(&mut head.annotations, &mut node.slice);
            let summarise = |all, parts: &[Term]| parts.iter().map(Term::summary).fold(all, Summary::with);
            let mut summary = summarise(summarise(Summary::PLAIN, &node.slice), head.annotations.stored());
            match head.kind {
                Kind::Function(function) if function.needs_agent() => {
                    summary.contains |= ARITHMETIC | AGENT_FUNCTION
                }
                Kind::Function(_) => summary.contains |= ARITHMETIC,
                kind if !kind.holds_data() => summary.contains &= !AGENT_FUNCTION,
                _ => {}
            }
            head.summary = summary.nested();
        }
        Compound(Arc::into_thin(node))
    }
}

#[derive(Clone)]
pub struct Compound(ThinArc<Head, Term>);

impl Compound {
    #[inline]
    pub fn arguments(&self) -> &[Term] {
        &self.0.slice
    }

    #[inline]
    pub(crate) fn summary(&self) -> Summary {
        self.summary
    }

    /// Gives the literal a source in place, if it has no annotations and nobody else holds it.
    #[inline]
    pub(crate) fn claim_for(&mut self, source: Symbol) -> bool {
        self.0.with_arc_mut(|node| match Arc::get_mut(node).map(|node| node.header_mut()) {
            Some(head) if head.kind == Kind::Literal && head.annotations.is_empty() => {
                head.annotations = Annotations::Source(source);
                true
            }
            _ => false,
        })
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        self.0.ptr() == other.0.ptr()
    }
}

impl Deref for Compound {
    type Target = Head;

    #[inline]
    fn deref(&self) -> &Head {
        &self.0.header.header
    }
}

/// What beliefs and plans are filed under.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Predicate {
    pub functor: Symbol,
    pub namespace: Symbol,
    arity_and_sign: u32,
}

impl std::hash::Hash for Predicate {
    #[inline]
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        let qualifiers = self.namespace.number().rotate_left(8) ^ self.arity_and_sign;
        hasher.write_u64(u64::from(self.functor.number()) << 32 | u64::from(qualifiers));
    }
}

impl Predicate {
    pub fn new(functor: Symbol, arity: usize) -> Self {
        Self { functor, namespace: Symbol::DEFAULT, arity_and_sign: (arity as u32) << 1 }
    }

    #[inline]
    pub fn of(literal: &Term) -> Option<Self> {
        match literal {
            Term::Atom(name) => Some(Self::new(*name, 0)),
            Term::Compound(compound) if compound.kind == Kind::Literal => Some(Self {
                functor: compound.functor,
                namespace: compound.namespace,
                arity_and_sign: (compound.arguments().len() as u32) << 1 | u32::from(compound.negated),
            }),
            _ => None,
        }
    }
}
