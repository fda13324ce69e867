//! Expressions, by precedence climbing.

use folkmoot_source::{Diagnostic, Parsed, Span};

use super::{BRACKETS, Ending, PARENS, Parser};
use crate::lexer::Kind;
use crate::syntax::{Expr, ExprKind, Operator, Quantifier, Unary};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Implies,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Operand,
}

impl Level {
    fn tighter(self) -> Self {
        match self {
            Self::Implies => Self::Or,
            Self::Or => Self::And,
            Self::And => Self::Comparison,
            Self::Comparison => Self::Sum,
            Self::Sum => Self::Product,
            Self::Product | Self::Operand => Self::Operand,
        }
    }
}

fn infix(kind: Kind) -> Option<(Operator, Level)> {
    Some(match kind {
        Kind::Or => (Operator::Or, Level::Or),
        Kind::And => (Operator::And, Level::And),
        Kind::Equal => (Operator::Equal, Level::Comparison),
        Kind::NotEqual => (Operator::NotEqual, Level::Comparison),
        Kind::Less => (Operator::Less, Level::Comparison),
        Kind::LessEqual => (Operator::LessEqual, Level::Comparison),
        Kind::Greater => (Operator::Greater, Level::Comparison),
        Kind::GreaterEqual => (Operator::GreaterEqual, Level::Comparison),
        Kind::Plus => (Operator::Add, Level::Sum),
        Kind::Minus => (Operator::Subtract, Level::Sum),
        Kind::Star => (Operator::Multiply, Level::Product),
        Kind::Slash => (Operator::Divide, Level::Product),
        Kind::Colon => (Operator::RoundedDivide, Level::Product),
        Kind::Percent => (Operator::Modulo, Level::Product),
        _ => return None,
    })
}

pub(super) fn is_infix(kind: Kind) -> bool {
    infix(kind).is_some()
}

pub(super) fn starts_expression(kind: Kind) -> bool {
    use Kind::*;
    matches!(kind, Number | True | False | Extern | Variable | Id | Function | OpenParen | OpenBracket)
        || matches!(kind, Minus | Not | Abs | Min | Max | If | Forall | Exists | Count)
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.binary(Level::Implies)
    }

    pub(super) fn expressions(&mut self) -> Parsed<Vec<Expr>> {
        self.separated(Kind::Comma, Self::expression)
    }

    fn binary(&mut self, loosest: Level) -> Parsed<Expr> {
        self.nested(|parser| {
            let start = parser.cursor.span();
            let first = parser.operand()?;
            parser.chain(start, first, loosest)
        })
    }

    fn chain(&mut self, start: Span, first: Expr, loosest: Level) -> Parsed<Expr> {
        let mut rest = Vec::new();
        let mut previous = None;
        while let Some((operator, level)) = self.next_operator().filter(|(_, level)| *level >= loosest) {
            if level == Level::Comparison && previous == Some(level) {
                let error = Diagnostic::error("syntax", "comparisons do not chain").at(self.cursor.span());
                return Err(self.cursor.fail(error.hint("write `a < b and b < c`")));
            }
            self.cursor.bump();
            if operator == Operator::Equal && self.cursor.at(Kind::Equal) {
                let error = self.cursor.unexpected("an expression").hint("equality is a single `=`");
                return Err(self.cursor.fail(error));
            }
            let right_start = self.cursor.span();
            let right = self.binary(level.tighter())?;
            if operator == Operator::Or && right.span == self.cursor.since(right_start) {
                self.warn_of_bare_and(&right);
            }
            rest.push((operator, right));
            previous = Some(level);
        }
        if self.cursor.at(Kind::Both) && !self.in_formula {
            return Err(self.cursor.fail(self.cursor.unexpected("an operator").hint("write `and`")));
        }
        if rest.is_empty() {
            return Ok(first);
        }
        Ok(Expr { kind: ExprKind::Chain(Box::new(first), rest), span: self.cursor.since(start) })
    }

    fn next_operator(&self) -> Option<(Operator, Level)> {
        match (self.ending, self.cursor.peek()) {
            (Ending::ClosingTuple, Kind::Greater) => None,
            (Ending::OpeningTuple, Kind::Less) if self.after_place(1) == Some(Kind::Colon) => None,
            (_, Kind::Both) if self.in_formula => Some((Operator::Both, Level::And)),
            (_, Kind::Parallel) if self.in_formula => Some((Operator::Either, Level::Or)),
            (_, Kind::Guard) if self.in_formula => Some((Operator::Implies, Level::Implies)),
            (_, kind) => infix(kind),
        }
    }

    fn warn_of_bare_and(&mut self, operand: &Expr) {
        if matches!(&operand.kind, ExprKind::Chain(_, rest) if matches!(rest.last(), Some((Operator::And, _))))
        {
            let message = "`a or b and c` means `a or (b and c)`, but SLiVER reads `(a or b) and c`";
            let warning = Diagnostic::warning("precedence", message).at(operand.span);
            self.cursor.report(warning.hint("add parentheses"));
        }
    }

    pub(super) fn operand(&mut self) -> Parsed<Expr> {
        let start = self.cursor.span();
        let kind = match self.cursor.peek() {
            Kind::OpenParen => return self.enclosed(PARENS, Self::expression),
            Kind::Number => self.number()?,
            Kind::True | Kind::False => ExprKind::Truth(self.cursor.bump().kind == Kind::True),
            Kind::Extern => {
                let name = self.take_name();
                self.extern_uses.push(name.clone());
                ExprKind::Extern(name)
            }
            Kind::Variable if self.cursor.at_word("let") && self.kind(1) == Kind::Variable => {
                self.binding()?
            }
            Kind::Variable | Kind::Id => self.reference()?,
            Kind::Minus => self.unary(Unary::Negate, |parser| parser.binary(Level::Operand))?,
            Kind::Not => self.unary(Unary::Not, |parser| parser.binary(Level::Comparison))?,
            Kind::Abs => self.unary(Unary::Abs, |parser| parser.enclosed(PARENS, Self::expression))?,
            Kind::Min => self.extremum(Operator::Min)?,
            Kind::Max => self.extremum(Operator::Max)?,
            Kind::Function => self.function()?,
            Kind::OpenBracket => ExprKind::Any(Box::new(self.pair(BRACKETS, Kind::Range)?)),
            Kind::If => self.conditional()?,
            Kind::Forall => self.quantified(Quantifier::Forall)?,
            Kind::Exists => self.quantified(Quantifier::Exists)?,
            Kind::Count => self.quantified(Quantifier::Count)?,
            _ => return Err(self.cursor.fail(self.missing_operand())),
        };
        Ok(Expr { kind, span: self.cursor.since(start) })
    }

    fn missing_operand(&self) -> Diagnostic {
        let error = self.cursor.unexpected("an expression");
        match self.cursor.peek() {
            Kind::Undef => error.hint("`undef` can only be a variable's whole initialiser"),
            Kind::Pick => error.hint("write `{ p[] := pick 1; ... }`"),
            Kind::Name if self.kind(1) != Kind::Equal => {
                error.hint("variables start with a lower-case letter")
            }
            _ => error,
        }
    }

    fn number(&mut self) -> Parsed<ExprKind> {
        let span = self.cursor.bump().span;
        let text = self.cursor.text(span);
        let error = match text.parse::<i32>() {
            Ok(value) => return Ok(ExprKind::Number(value)),
            Err(_) if text.bytes().all(|byte| byte.is_ascii_digit()) => {
                Diagnostic::error("limit", "this number does not fit in 32 bits")
            }
            Err(_) => Diagnostic::error("syntax", format!("`{text}` is neither a number nor a name"))
                .hint("numbers are decimal, and a name starts with a letter"),
        };
        Err(self.cursor.fail(error.at(span)))
    }

    fn unary(
        &mut self,
        operator: Unary,
        operand: impl FnOnce(&mut Self) -> Parsed<Expr>,
    ) -> Parsed<ExprKind> {
        self.cursor.bump();
        Ok(ExprKind::Unary(operator, Box::new(operand(self)?)))
    }

    fn pair(&mut self, brackets: (Kind, Kind), separator: Kind) -> Parsed<[Expr; 2]> {
        self.enclosed(brackets, |parser| {
            let first = parser.expression()?;
            parser.cursor.expect(separator)?;
            Ok([first, parser.expression()?])
        })
    }

    fn extremum(&mut self, operator: Operator) -> Parsed<ExprKind> {
        self.cursor.bump();
        let [left, right] = self.pair(PARENS, Kind::Comma)?;
        Ok(ExprKind::Chain(Box::new(left), vec![(operator, right)]))
    }

    fn function(&mut self) -> Parsed<ExprKind> {
        let name = self.take_name();
        let arguments = self.enclosed(PARENS, |parser| match parser.cursor.at(Kind::CloseParen) {
            true => Ok(Vec::new()),
            false => parser.expressions(),
        })?;
        Ok(ExprKind::Function(name, arguments))
    }

    fn reference(&mut self) -> Parsed<ExprKind> {
        let name = self.take_name();
        let place = self.subscripted(name)?;
        if !self.cursor.eat(Kind::Of) {
            return Ok(ExprKind::Reference(place, None));
        }
        let bracketed = match self.cursor.peek() {
            Kind::OpenParen => true,
            Kind::Number | Kind::Extern | Kind::Variable | Kind::Id => false,
            _ => return Err(self.cursor.expected("an agent after `of`")),
        };
        let owner = self.nested(Self::operand)?;
        let arithmetic_follows = self.next_operator().is_some_and(|(_, level)| level >= Level::Sum);
        if self.computed_owners && arithmetic_follows && !bracketed {
            let message = "`x of a + 1` means `(x of a) + 1`, but SLiVER reads `x of (a + 1)`";
            let warning = Diagnostic::warning("precedence", message).at(self.cursor.since(place.span));
            self.cursor.report(warning.hint("add parentheses"));
        }
        Ok(ExprKind::Reference(place, Some(Box::new(owner))))
    }

    fn conditional(&mut self) -> Parsed<ExprKind> {
        self.cursor.bump();
        let condition = self.ended_by(Ending::Nothing, Self::expression)?;
        self.cursor.expect(Kind::Then)?;
        let then = self.ended_by(Ending::Nothing, Self::expression)?;
        self.cursor.expect(Kind::Else)?;
        Ok(ExprKind::If(Box::new([condition, then, self.binary(Level::Sum)?])))
    }

    fn quantified(&mut self, quantifier: Quantifier) -> Parsed<ExprKind> {
        let word = self.cursor.bump().span;
        if !self.cursor.at(Kind::Name) {
            let word = self.cursor.text(word);
            let hint = format!("`{word}` is a reserved word, used as in `{word} Bird b, x of b > 0`");
            return Err(self.cursor.fail(self.cursor.unexpected("an agent type").hint(hint)));
        }
        let agent_type = self.take_name();
        let name = self.name(Kind::Variable)?;
        self.cursor.eat(Kind::Comma);
        Ok(ExprKind::Quantified { quantifier, agent_type, name, body: Box::new(self.expression()?) })
    }

    fn binding(&mut self) -> Parsed<ExprKind> {
        self.cursor.bump();
        let name = self.name(Kind::Variable)?;
        self.cursor.expect(Kind::Equal)?;
        let value = Box::new(self.ended_by(Ending::Nothing, Self::expression)?);
        self.keyword("in")?;
        Ok(ExprKind::Let { name, value, body: Box::new(self.expression()?) })
    }
}
