//! The syntax tree: a file as it was written, with older spellings already unified.

use folkmoot_source::Span;

#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Debug, Default)]
pub(crate) struct File {
    pub system: System,
    pub stigmergies: Vec<Stigmergy>,
    pub agents: Vec<Agent>,
    pub assumptions: Vec<Assumption>,
    pub properties: Vec<(Name, Property<Expr>)>,
    /// Every use of an extern, named without the underscore.
    pub extern_uses: Vec<Name>,
}

#[derive(Debug, Default)]
pub(crate) struct System {
    pub span: Span,
    /// Named without the underscore.
    pub externs: Vec<Name>,
    pub environment: Vec<Declaration>,
    pub spawn: Vec<(Name, Expr)>,
    pub definitions: Vec<Definition>,
}

#[derive(Debug)]
pub(crate) struct Stigmergy {
    pub name: Name,
    pub link: Expr,
    pub tuples: Vec<Vec<Declaration>>,
}

#[derive(Debug)]
pub(crate) struct Agent {
    pub name: Name,
    pub interface: Vec<Declaration>,
    pub stigmergies: Vec<Name>,
    pub definitions: Vec<Definition>,
}

/// A variable with subscripts: dimensions in a declaration, indices elsewhere.
#[derive(Debug)]
pub(crate) struct Place {
    pub name: Name,
    pub subscripts: Vec<Expr>,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) struct Declaration {
    pub place: Place,
    pub initialiser: Initialiser,
}

#[derive(Debug)]
pub(crate) struct Initialiser {
    /// Empty for `undef`.
    pub items: Vec<Item<Expr>>,
    pub bracketed: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum Item<E> {
    Value(E),
    /// Excludes its upper end.
    Range(E, E),
}

#[derive(Debug)]
pub(crate) struct Definition {
    pub name: Name,
    pub parameters: Vec<Name>,
    pub body: Process,
}

#[derive(Debug)]
pub(crate) enum Process {
    Nil,
    /// An assignment, a block or, with no statements, `Skip`.
    Action(Vec<Statement>, Span),
    Call(Name, Vec<Expr>),
    Guarded {
        guard: Expr,
        optional: bool,
        body: Box<Process>,
    },
    Sequence(Vec<Process>),
    Choice(Vec<Process>),
    Parallel(Vec<Process>),
}

/// Where a variable lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sort {
    Attribute,
    Stigmergic,
    Environment,
}

impl Sort {
    pub fn arrow(self) -> &'static str {
        match self {
            Self::Attribute => "<-",
            Self::Stigmergic => "<~",
            Self::Environment => "<--",
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Attribute => "an attribute",
            Self::Stigmergic => "a stigmergic variable",
            Self::Environment => "an environment variable",
        }
    }
}

#[derive(Debug)]
pub(crate) enum Statement {
    /// Without an arrow it is `:=`.
    Assign {
        targets: Vec<Place>,
        arrow: Option<Sort>,
        values: Vec<Expr>,
    },
    Pick {
        name: Name,
        count: Box<Expr>,
        agent_type: Option<Name>,
        filter: Option<Box<Expr>>,
    },
}

#[derive(Debug)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum ExprKind {
    Number(i32),
    Truth(bool),
    Extern(Name),
    /// A variable, a bound name, `id` or `self`, and whose it is.
    Reference(Place, Option<Box<Expr>>),
    Unary(Unary, Box<Expr>),
    /// Operators applied from the left. It is flat, so that a long sum is not a deep tree.
    Chain(Box<Expr>, Vec<(Operator, Expr)>),
    Function(Name, Vec<Expr>),
    Any(Box<[Expr; 2]>),
    If(Box<[Expr; 3]>),
    Quantified {
        quantifier: Quantifier,
        agent_type: Name,
        name: Name,
        body: Box<Expr>,
    },
    Let {
        name: Name,
        value: Box<Expr>,
        body: Box<Expr>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unary {
    Negate,
    Not,
    Abs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    RoundedDivide,
    Modulo,
    Min,
    Max,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    And,
    Or,
    /// ATL's `&&`, `||` and `->`. Each side is a predicate of its own, which holds or does not.
    Both,
    Either,
    Implies,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Quantifier {
    Forall,
    Exists,
    Count,
}

#[derive(Debug)]
pub(crate) struct Assumption {
    pub name: Name,
    pub always: bool,
    pub predicate: Expr,
}

#[derive(Debug)]
pub(crate) struct Property<E> {
    pub modality: Modality<E>,
    pub predicate: E,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum Modality<E> {
    Always,
    Eventually,
    Finally,
    Fairly,
    FairlyInf,
    After(E),
    Scoped { opens: E, closes: E, judges_unclosed: bool, pattern: Pattern<E> },
}

/// What a scope asks of the property's predicate.
#[derive(Debug)]
pub(crate) enum Pattern<E> {
    ThereIs,
    Always,
    PrecededBy(E),
}

impl<E> Property<E> {
    pub fn predicates(&self) -> Vec<&E> {
        match &self.modality {
            Modality::Scoped { opens, closes, pattern: Pattern::PrecededBy(earlier), .. } => {
                vec![opens, closes, earlier, &self.predicate]
            }
            Modality::Scoped { opens, closes, .. } => vec![opens, closes, &self.predicate],
            _ => vec![&self.predicate],
        }
    }

    /// Converts the step count with `count`, and each predicate with `predicate`.
    pub fn map<C, T>(
        &self,
        context: &mut C,
        count: impl Fn(&mut C, &E) -> T,
        predicate: impl Fn(&mut C, &E) -> T,
    ) -> Property<T> {
        let modality = match &self.modality {
            Modality::Always => Modality::Always,
            Modality::Eventually => Modality::Eventually,
            Modality::Finally => Modality::Finally,
            Modality::Fairly => Modality::Fairly,
            Modality::FairlyInf => Modality::FairlyInf,
            Modality::After(steps) => Modality::After(count(context, steps)),
            Modality::Scoped { opens, closes, judges_unclosed, pattern } => Modality::Scoped {
                opens: predicate(context, opens),
                closes: predicate(context, closes),
                judges_unclosed: *judges_unclosed,
                pattern: match pattern {
                    Pattern::ThereIs => Pattern::ThereIs,
                    Pattern::Always => Pattern::Always,
                    Pattern::PrecededBy(earlier) => Pattern::PrecededBy(predicate(context, earlier)),
                },
            },
        };
        Property { modality, predicate: predicate(context, &self.predicate), span: self.span }
    }
}
