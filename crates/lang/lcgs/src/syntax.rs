//! The syntax tree of LCGS.

use std::fmt;

use folkmoot_source::Span;

#[derive(Clone, Copy, Debug)]
pub struct Name<'s> {
    pub text: &'s str,
    pub span: Span,
}

/// Each kind of declaration, in file order.
#[derive(Debug, Default)]
pub struct Program<'s> {
    pub constants: Vec<Definition<'s>>,
    pub globals: Members<'s>,
    pub players: Vec<Player<'s>>,
    pub templates: Vec<Template<'s>>,
}

#[derive(Debug, Default)]
pub struct Members<'s> {
    pub labels: Vec<Definition<'s>>,
    pub variables: Vec<Variable<'s>>,
    /// Each with its guard.
    pub actions: Vec<Definition<'s>>,
}

#[derive(Debug)]
pub struct Definition<'s> {
    pub name: Name<'s>,
    pub value: Term<'s>,
}

#[derive(Debug)]
pub struct Variable<'s> {
    pub name: Name<'s>,
    pub low: Term<'s>,
    pub high: Term<'s>,
    pub initial: Term<'s>,
    pub update: Term<'s>,
}

#[derive(Debug)]
pub struct Player<'s> {
    pub name: Name<'s>,
    pub template: Name<'s>,
    pub relabelling: Vec<Definition<'s>>,
}

#[derive(Debug)]
pub struct Template<'s> {
    pub name: Name<'s>,
    pub members: Members<'s>,
}

#[derive(Debug)]
pub struct Term<'s> {
    pub form: Form<'s>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Form<'s> {
    Number(i32),
    Truth(bool),
    Name {
        owner: Option<Name<'s>>,
        name: Name<'s>,
    },
    Bracketed(Box<Term<'s>>),
    Not(Box<Term<'s>>),
    Negative(Box<Term<'s>>),
    Min(Vec<Term<'s>>),
    Max(Vec<Term<'s>>),
    /// Operations applied from left to right. As a list, a long sum nests no deeper than a short one.
    Chain(Box<Term<'s>>, Vec<(Operator, Term<'s>)>),
    /// `a ? b : (c ? d : e)` as the cases a, b and c, d, and the rest e. Such chains stand in for tables.
    Conditional(Vec<[Term<'s>; 2]>, Box<Term<'s>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Times,
    Divide,
    Plus,
    Minus,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
    And,
    Or,
    Xor,
    Implies,
}

impl Operator {
    /// Higher binds tighter.
    pub fn precedence(self) -> u8 {
        match self {
            Self::Times | Self::Divide => 8,
            Self::Plus | Self::Minus => 7,
            Self::Less | Self::AtMost | Self::Greater | Self::AtLeast => 6,
            Self::Equal | Self::Unequal => 5,
            Self::And => 4,
            Self::Or => 3,
            Self::Xor => 2,
            Self::Implies => 1,
        }
    }

    fn symbol(self) -> &'static str {
        ["*", "/", "+", "-", "<", "<=", ">", ">=", "==", "!=", "&&", "||", "^", "->"][self as usize]
    }
}

/// Prints the term with brackets around every operation. A run of one associative operator shares a pair.
impl fmt::Display for Term<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let list = |terms: &[Term]| terms.iter().map(Term::to_string).collect::<Vec<_>>().join(", ");
        match &self.form {
            Form::Number(number) => write!(out, "{number}"),
            Form::Truth(truth) => write!(out, "{truth}"),
            Form::Name { owner: Some(owner), name } => write!(out, "{}.{}", owner.text, name.text),
            Form::Name { owner: None, name } => write!(out, "{}", name.text),
            Form::Bracketed(inner) => write!(out, "{inner}"),
            Form::Not(inner) => write!(out, "!{inner}"),
            Form::Negative(inner) => write!(out, "-{inner}"),
            Form::Min(terms) => write!(out, "min({})", list(terms)),
            Form::Max(terms) => write!(out, "max({})", list(terms)),
            Form::Chain(first, rest) => {
                let associates =
                    |op| matches!(op, Operator::And | Operator::Or | Operator::Plus | Operator::Times);
                let runs = rest.chunk_by(|a, b| a.0 == b.0 && associates(a.0));
                write!(out, "{}{first}", "(".repeat(runs.clone().count()))?;
                for run in runs {
                    run.iter()
                        .try_for_each(|(operator, term)| write!(out, " {} {term}", operator.symbol()))?;
                    write!(out, ")")?;
                }
                Ok(())
            }
            Form::Conditional(cases, rest) => {
                cases.iter().try_for_each(|[condition, then]| write!(out, "({condition} ? {then} : "))?;
                write!(out, "{rest}{}", ")".repeat(cases.len()))
            }
        }
    }
}
