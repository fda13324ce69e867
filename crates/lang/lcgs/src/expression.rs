//! From one LCGS expression to the model's, with the hazards of evaluating it.

use folkmoot_model::{Binary, Expr, Exprs, Hazard, Interval, Model};
use folkmoot_source::{Diagnostic, Diagnostics, Span};

use crate::resolve::{Scope, Symbol, Symbols};
use crate::syntax::{Form, Name, Operator, Term};

/// The most terms that a game may have once its templates are copied and relabelled.
const MAX_TERMS: usize = 20_000_000;

/// Where an expression stands, which decides what it may mention.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Constant,
    /// A label or a guard.
    Condition,
    Update,
    Formula,
}

pub struct Translator<'a> {
    pub model: &'a mut Model,
    pub diagnostics: &'a mut Diagnostics,
    /// The divisions by zero that the expressions translated so far may make.
    pub hazards: Vec<Hazard>,
    terms: usize,
    /// How many names have been read whose value is not a constant's, or is not known because of an error.
    dynamic_reads: usize,
}

#[derive(Clone, Copy)]
struct Context<'a> {
    symbols: &'a Symbols,
    scope: &'a Scope<'a>,
    place: Place,
    /// The condition under which the term is evaluated at all.
    reached: Expr,
}

impl<'a> Translator<'a> {
    pub fn new(model: &'a mut Model, diagnostics: &'a mut Diagnostics) -> Self {
        Self { model, diagnostics, hazards: Vec::new(), terms: 0, dynamic_reads: 0 }
    }

    pub fn translate(&mut self, term: &Term, symbols: &Symbols, scope: &Scope, place: Place) -> Expr {
        self.term(term, Context { symbols, scope, place, reached: Expr::TRUE })
    }

    /// The value of an expression over constants, unless it has an error.
    pub fn constant(&mut self, term: &Term, symbols: &Symbols, scope: &Scope) -> Option<i32> {
        let before = self.dynamic_reads;
        let value = self.translate(term, symbols, scope, Place::Constant);
        self.model.exprs.value(value).filter(|_| self.dynamic_reads == before)
    }

    pub fn reported<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|error| self.diagnostics.push(error)).ok()
    }

    fn term(&mut self, term: &Term, context: Context) -> Expr {
        self.terms += 1;
        if self.terms == MAX_TERMS {
            let message = format!("the game has more than {MAX_TERMS} terms once its templates are copied");
            self.diagnostics.push(Diagnostic::error("limit", message).at(term.span));
        }
        match &term.form {
            _ if self.terms >= MAX_TERMS || self.diagnostics.is_full() => self.unknown(),
            Form::Number(number) => self.model.exprs.constant(*number),
            Form::Truth(truth) => self.model.exprs.constant((*truth).into()),
            Form::Name { owner, name } => self.name(*owner, *name, term.span, context),
            Form::Bracketed(inner) => self.term(inner, context),
            Form::Not(inner) => self.prefix(Exprs::not, inner, context),
            Form::Negative(inner) => self.prefix(Exprs::negate, inner, context),
            Form::Min(terms) => self.extreme(Binary::Min, terms, context),
            Form::Max(terms) => self.extreme(Binary::Max, terms, context),
            Form::Chain(first, rest) => {
                rest.iter().fold(self.term(first, context), |left, (operator, term)| {
                    let before = self.dynamic_reads;
                    let right = self.term(term, context);
                    if *operator == Operator::Divide {
                        self.guard_division(right, self.dynamic_reads == before, term.span, context.reached);
                    }
                    operate(&mut self.model.exprs, *operator, left, right)
                })
            }
            Form::Conditional(cases, rest) => self.conditional(cases, rest, context),
        }
    }

    fn prefix(&mut self, apply: fn(&mut Exprs, Expr) -> Expr, inner: &Term, context: Context) -> Expr {
        let inner = self.term(inner, context);
        apply(&mut self.model.exprs, inner)
    }

    fn extreme(&mut self, operator: Binary, terms: &[Term], context: Context) -> Expr {
        terms[1..].iter().fold(self.term(&terms[0], context), |left, term| {
            let right = self.term(term, context);
            self.model.exprs.binary(operator, left, right)
        })
    }

    fn conditional<'t>(
        &mut self,
        cases: &'t [[Term<'t>; 2]],
        mut rest: &'t Term<'t>,
        mut context: Context,
    ) -> Expr {
        let mut open_cases = Vec::new();
        for [condition, then] in cases {
            let before = self.dynamic_reads;
            let condition = self.term(condition, context);
            // A branch that constants rule out may name what this player's copy lacks.
            if self.dynamic_reads > before {
                let unless = self.model.exprs.not(condition);
                let reached = self.model.exprs.and(context.reached, condition);
                open_cases.push((condition, self.term(then, Context { reached, ..context })));
                context.reached = self.model.exprs.and(context.reached, unless);
            } else if condition != Expr::FALSE {
                rest = then;
                break;
            }
        }
        let rest = self.term(rest, context);
        open_cases
            .into_iter()
            .rfold(rest, |rest, (condition, then)| self.model.exprs.if_else(condition, then, rest))
    }

    fn guard_division(&mut self, divisor: Expr, is_constant: bool, span: Span, reached: Expr) {
        let zero = self.model.exprs.not(divisor);
        let condition = self.model.exprs.and(reached, zero);
        let hazard = Hazard::error(condition, "division-by-zero", "division by zero".into(), Some(span));
        if is_constant && condition == Expr::TRUE {
            self.diagnostics.push(Diagnostic::error(hazard.code, hazard.message).at(span));
            self.dynamic_reads += 1;
        } else if condition != Expr::FALSE {
            self.hazards.push(hazard);
        }
    }

    fn name(&mut self, owner: Option<Name>, name: Name, span: Span, context: Context) -> Expr {
        let Context { symbols, scope, .. } = context;
        let symbol = match (owner, scope.replacement(name)) {
            // Relabelling is one pass: what it puts in is not relabelled again.
            (None, Some(term)) => {
                return self.term(term, Context { scope: &Scope::of(scope.player, &[]), ..context });
            }
            (None, None) => symbols.find(scope.player, name),
            (Some(owner), _) => {
                scope.rename(owner).and_then(|owner| symbols.find_member(owner, scope.rename(name)?))
            }
        };
        let value =
            symbol.and_then(|symbol| self.read(symbol, name.text, context).map_err(|error| error.at(span)));
        self.reported(value).unwrap_or_else(|| self.unknown())
    }

    fn read(&mut self, symbol: Symbol, name: &str, context: Context) -> Result<Expr, Diagnostic> {
        if let Symbol::Constant(Some(value)) = symbol {
            return Ok(self.model.exprs.constant(value));
        }
        self.dynamic_reads += 1;
        let rule = match (symbol, context.place) {
            (Symbol::Constant(_), _) => "a constant may only use the constants declared before it",
            (_, Place::Constant) => "only constants can stand here",
            (Symbol::Variable(id), _) => return Ok(self.model.read(id)),
            (Symbol::Action { player, index, of }, Place::Update) => {
                let choice = self.model.exprs.choice(player.index(), Interval::new(0, of as i32 - 1));
                return Ok(self.model.exprs.is(choice, index as i32));
            }
            (Symbol::Label(number), Place::Formula) => {
                let label = &context.symbols.labels[number];
                for hazard in &label.hazards {
                    let condition = self.model.exprs.and(context.reached, hazard.condition);
                    self.hazards.push(Hazard { condition, ..hazard.clone() });
                }
                return Ok(label.condition);
            }
            (Symbol::Action { .. }, _) => "only updates can read actions",
            (Symbol::Label(_), _) => "only formulas can read labels; repeat its condition instead",
            _ => "only constants, variables, actions and labels have values",
        };
        Err(Diagnostic::error(
            "misplaced-name",
            format!("`{name}` is {} that cannot be used here", symbol.kind()),
        )
        .hint(rule))
    }

    /// Stands in for a term with an error, so that it causes no further ones.
    fn unknown(&mut self) -> Expr {
        self.dynamic_reads += 1;
        Expr::TRUE
    }
}

fn operate(exprs: &mut Exprs, operator: Operator, a: Expr, b: Expr) -> Expr {
    match operator {
        Operator::Times => exprs.binary(Binary::Mul, a, b),
        Operator::Divide => exprs.binary(Binary::Div, a, b),
        Operator::Plus => exprs.binary(Binary::Add, a, b),
        Operator::Minus => exprs.binary(Binary::Sub, a, b),
        Operator::Less => exprs.less(a, b),
        Operator::AtMost => exprs.at_most(a, b),
        Operator::Greater => exprs.less(b, a),
        Operator::AtLeast => exprs.at_most(b, a),
        Operator::Equal => exprs.equal(a, b),
        Operator::Unequal => exprs.differ(a, b),
        Operator::And => exprs.and(a, b),
        Operator::Or => exprs.or(a, b),
        Operator::Implies => exprs.implies(a, b),
        Operator::Xor => {
            let (a, b) = (exprs.truth(a), exprs.truth(b));
            exprs.differ(a, b)
        }
    }
}
