//! Expressions, in the context that says what they may mention.

use folkmoot_source::{Diagnostic, Span};

use super::{Findings, missing_extern};
use crate::program::{Access, At, Program, Symbol, Term};
use crate::syntax::{Expr, ExprKind, Item, Name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Context {
    /// With what the constant is, for messages.
    Constant(&'static str),
    /// Of a variable of this agent type, or of the environment.
    Initialiser(Option<usize>),
    /// In a process of this agent type.
    Process(usize),
    /// The `where` of a pick, with the types of the picker and of the candidates.
    Filter(usize, Option<usize>),
    /// Of this tuple.
    Link(usize),
    Property,
}

/// What a name stands for, other than a variable.
#[derive(Clone, Debug)]
pub(super) enum Binding {
    Parameter(Argument, Span),
    Local,
    Let,
    /// An agent of this type.
    Quantified(usize),
    /// A list of agents of this type, or of any.
    Picked(Option<usize>),
}

/// What a process is called with. It is passed by name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Argument {
    /// A variable, a whole array or an element: the process decides whose, and may assign to it.
    Variable(Access),
    Value(Term, At),
}

pub(super) struct Scope<'a> {
    pub program: &'a Program,
    pub findings: &'a mut Findings,
    pub context: Context,
    pub bindings: Vec<(Symbol, Binding)>,
    /// Whether `[a..b]` may stand here.
    pub may_choose: bool,
}

/// The value of a constant that must be at least `least`, which stands in for it after an error.
pub(super) fn constant(
    program: &Program,
    findings: &mut Findings,
    expr: &Expr,
    what: &'static str,
    least: i32,
) -> i32 {
    Scope::new(program, findings, Context::Constant(what)).constant(expr, what, least)
}

impl<'a> Scope<'a> {
    pub fn new(program: &'a Program, findings: &'a mut Findings, context: Context) -> Self {
        Self { program, findings, context, bindings: Vec::new(), may_choose: false }
    }

    /// Reports an error, and gives a term to go on with.
    pub fn fail(&mut self, error: Diagnostic) -> Term {
        self.findings.report(error);
        Term::Number(1)
    }

    pub fn binding(&self, name: &str) -> Option<&Binding> {
        self.bindings.iter().rev().find(|(bound, _)| **bound == *name).map(|(_, binding)| binding)
    }

    pub fn within<T>(&mut self, context: Context, resolve: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let resolved = resolve(self);
        self.context = outer;
        resolved
    }

    pub fn choosing<T>(&mut self, resolve: impl FnOnce(&mut Self) -> T) -> T {
        self.may_choose = true;
        let resolved = resolve(self);
        self.may_choose = false;
        resolved
    }

    pub fn constant(&mut self, expr: &Expr, what: &'static str, least: i32) -> i32 {
        let term = self.within(Context::Constant(what), |scope| scope.term(expr));
        let error = match crate::lower::constant(&term) {
            Ok(value) if value >= least => return value,
            Ok(value) => Diagnostic::error("range", format!("{what} must be at least {least}, not {value}"))
                .at(expr.span),
            Err(error) => error,
        };
        self.fail(error);
        least
    }

    pub fn item(&mut self, item: &Item<Expr>) -> Item<Term> {
        match item {
            Item::Value(value) => Item::Value(self.term(value)),
            Item::Range(low, high) => Item::Range(self.range_end(low), self.range_end(high)),
        }
    }

    fn range_end(&mut self, expr: &Expr) -> Term {
        let term = self.term(expr);
        if term.is_constant() {
            return term;
        }
        let error = Diagnostic::error("not-constant", "the ends of an initial range must be constant");
        self.fail(error.at(expr.span).hint("use a wide range, and narrow it in `assume`"))
    }

    pub fn terms(&mut self, exprs: &[Expr]) -> Vec<Term> {
        exprs.iter().map(|expr| self.term(expr)).collect()
    }

    pub fn term(&mut self, expr: &Expr) -> Term {
        if let Some(error) = self.misplaced(expr) {
            return self.fail(error.at(expr.span));
        }
        match &expr.kind {
            ExprKind::Number(value) => Term::Number(*value),
            ExprKind::Truth(truth) => Term::Number((*truth).into()),
            ExprKind::Extern(name) => match self.program.externs.get(&name.text) {
                Some(&value) => Term::Number(value),
                None => self.fail(missing_extern(&name.text, &format!("{}=3", name.text)).at(name.span)),
            },
            ExprKind::Reference(place, owner) => self.reference(place, owner.as_deref(), expr.span),
            ExprKind::Unary(operator, operand) => Term::Unary(*operator, Box::new(self.term(operand))),
            ExprKind::Chain(first, rest) => Term::Chain(
                Box::new(self.term(first)),
                rest.iter().map(|(operator, right)| (*operator, self.term(right), At(right.span))).collect(),
            ),
            ExprKind::Function(name, arguments) => {
                self.findings.functions.entry(name.text.clone()).or_insert(name.span);
                Term::Function(name.text.as_str().into(), self.terms(arguments))
            }
            ExprKind::Any(ends) => Term::Any(Box::new(ends.each_ref().map(|end| self.term(end)))),
            ExprKind::If(parts) => Term::If(Box::new(parts.each_ref().map(|part| self.term(part)))),
            ExprKind::Quantified { quantifier, agent_type, name, body } => {
                let Some(agent_type) = self.agent_type(agent_type) else { return Term::Number(1) };
                let (name, body) = self.bound(name, Binding::Quantified(agent_type), body);
                Term::Quantified { quantifier: *quantifier, agent_type, name, body: Box::new(body) }
            }
            ExprKind::Let { name, value, body } => {
                self.check_unused(name);
                let value = self.term(value);
                let (name, body) = self.bound(name, Binding::Let, body);
                Term::Let(name, Box::new([value, body]))
            }
        }
    }

    fn misplaced(&self, expr: &Expr) -> Option<Diagnostic> {
        match (&expr.kind, self.context) {
            (
                ExprKind::Function(..) | ExprKind::Quantified { .. } | ExprKind::Any(_),
                Context::Constant(what),
            ) => Some(not_constant(what)),
            (ExprKind::Any(_), _) if !self.may_choose => Some(misplaced_choice()),
            (ExprKind::Quantified { .. } | ExprKind::Reference(_, Some(_)), Context::Initialiser(_)) => Some(
                Diagnostic::error(
                    "misplaced",
                    "an initialiser can read only its owner's variables and the environment",
                )
                .hint("relate different agents in `assume`"),
            ),
            _ => None,
        }
    }

    fn bound(&mut self, name: &Name, binding: Binding, body: &Expr) -> (Symbol, Term) {
        let symbol = Symbol::from(name.text.as_str());
        self.bindings.push((symbol.clone(), binding));
        let body = self.term(body);
        self.bindings.pop();
        (symbol, body)
    }

    pub fn check_unused(&mut self, name: &Name) {
        let variable = self.program.variables.iter().find(|variable| *variable.name == name.text);
        if variable.is_some() || self.binding(&name.text).is_some() {
            let error = Diagnostic::error("duplicate", format!("the name `{}` is already in use", name.text));
            let error = variable
                .into_iter()
                .fold(error, |error, variable| error.label(variable.span, "declared here"));
            self.fail(error.at(name.span).hint("choose a new name"));
        }
    }

    pub fn agent_type(&mut self, name: &Name) -> Option<usize> {
        let names = self.program.types.iter().map(|agent_type| &agent_type.name);
        let found = names.clone().position(|known| *known == name.text);
        if found.is_none() && !self.findings.diagnostics.is_full() {
            let error = Diagnostic::error("unknown-name", format!("there is no agent type `{}`", name.text));
            self.fail(error.at(name.span).suggest(&name.text, names));
        }
        found
    }
}

pub(super) fn not_constant(what: &str) -> Diagnostic {
    Diagnostic::error("not-constant", format!("{what} must be constant"))
        .hint("use numbers and externs, such as `_n * 2`")
}

pub(super) fn misplaced_choice() -> Diagnostic {
    Diagnostic::error("misplaced", "`[a..b]` can stand only on the right of an assignment")
        .hint("choose first, as in `x <- [0..3]`, and then use `x`")
}
