//! Symbolic evaluation of terms.
//!
//! The model's expressions are total. Undefined values travel beside the numbers, and each fault is a
//! hazard under the condition that `and`, `or` and `if` need the faulty operand.

use std::collections::BTreeMap;

use folkmoot_model::{Binary, Choice, Expr, Exprs, Gravity, Hazard, Interval, Model, VarId};
use folkmoot_source::{Diagnostic, Span};

use super::{Layout, stopping};
use crate::program::{Program, Symbol, Term};
use crate::syntax::{Operator, Quantifier, Unary};

#[derive(Clone, Copy, Debug)]
pub(super) struct Value {
    /// Arbitrary while the value is undefined.
    pub number: Expr,
    pub defined: Expr,
    /// Whether every variable that the term mentions is defined, needed or not.
    pub complete: Expr,
}

impl Value {
    pub fn known(number: Expr) -> Self {
        Self { number, defined: Expr::TRUE, complete: Expr::TRUE }
    }

    /// A number that is computed from all the operands.
    pub fn from_all(exprs: &mut Exprs, number: Expr, operands: &[Value]) -> Self {
        let defined = exprs.all(operands.iter().map(|operand| operand.defined));
        Self { number, defined, complete: exprs.all(operands.iter().map(|operand| operand.complete)) }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Bound {
    Value(Value),
    Agents(Vec<Value>),
}

/// The run of one step, or the reading of one state.
pub(super) struct Evaluation<'a> {
    pub model: &'a mut Model,
    pub program: &'a Program,
    pub layout: &'a Layout,
    pub actor: i32,
    pub peer: i32,
    pub bindings: Vec<(Symbol, Bound)>,
    /// The variables that have been given new values.
    pub written: BTreeMap<VarId, Expr>,
    /// The condition under which the current term is evaluated at all.
    pub path: Expr,
    pub choices: Vec<Choice>,
    /// For each choice, that it and the rest of its pick have a legal value.
    pub feasible: Vec<Expr>,
    /// The choices that pick an agent, by their index and range.
    pub picks: Vec<(usize, Interval)>,
    hazards: Vec<Hazard>,
}

impl<'a> Evaluation<'a> {
    pub fn new(model: &'a mut Model, program: &'a Program, layout: &'a Layout) -> Self {
        Self {
            model,
            program,
            layout,
            actor: 0,
            peer: 0,
            bindings: Vec::new(),
            written: BTreeMap::new(),
            path: Expr::TRUE,
            choices: Vec::new(),
            feasible: Vec::new(),
            picks: Vec::new(),
            hazards: Vec::new(),
        }
    }

    pub fn exprs(&mut self) -> &mut Exprs {
        &mut self.model.exprs
    }

    pub fn number(&mut self, value: i32) -> Value {
        Value::known(self.exprs().constant(value))
    }

    pub fn fault(
        &mut self,
        condition: Expr,
        code: &'static str,
        message: impl Fn() -> String,
        value: Option<Expr>,
        span: Span,
    ) {
        self.hazard(Gravity::Error, condition, code, message, value, Some(span));
    }

    pub fn hazard(
        &mut self,
        gravity: Gravity,
        condition: Expr,
        code: &'static str,
        message: impl Fn() -> String,
        value: Option<Expr>,
        span: Option<Span>,
    ) {
        let condition = self.model.exprs.and(self.path, condition);
        if condition != Expr::FALSE {
            self.hazards.push(Hazard { condition, gravity, code, message: message(), value, span });
        }
    }

    /// The hazards met so far, with those that say the same thing merged.
    pub fn take_hazards(&mut self) -> Vec<Hazard> {
        let mut merged = indexmap::IndexMap::<_, Hazard>::new();
        for hazard in self.hazards.drain(..).filter(|hazard| hazard.condition != Expr::FALSE) {
            merged
                .entry((hazard.span, hazard.value, hazard.message.clone()))
                .and_modify(|same| same.condition = self.model.exprs.or(same.condition, hazard.condition))
                .or_insert(hazard);
        }
        merged.into_values().collect()
    }

    pub fn constant(&mut self, term: &Term) -> Result<i32, Diagnostic> {
        let number = self.value(term).number;
        match self.take_hazards().into_iter().next() {
            Some(fault) => {
                let value = fault.value.and_then(|value| self.model.exprs.value(value));
                let message =
                    value.map_or(fault.message.clone(), |value| format!("{} {value}", fault.message));
                Err(Diagnostic::error(fault.code, message).at(fault.span))
            }
            None => Ok(self.model.exprs.value(number).expect("constants fold")),
        }
    }

    pub fn under<T>(&mut self, condition: Expr, evaluate: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.path;
        self.path = self.exprs().and(outer, condition);
        let result = evaluate(self);
        self.path = outer;
        result
    }

    /// That the term is true and every variable that it mentions is defined.
    pub fn holds(&mut self, term: &Term) -> Expr {
        self.tested(term).0
    }

    /// Whether the term holds, and whether it is complete.
    fn tested(&mut self, term: &Term) -> (Expr, Expr) {
        let first_hazard = self.hazards.len();
        let value = self.value(term);
        (self.settle(value, first_hazard), value.complete)
    }

    /// A condition that mentions something undefined does not hold, and that is no fault.
    fn settle(&mut self, value: Value, first_hazard: usize) -> Expr {
        let exprs = &mut self.model.exprs;
        for hazard in &mut self.hazards[first_hazard..] {
            hazard.condition = exprs.and(hazard.condition, value.complete);
        }
        exprs.and(value.complete, value.number)
    }

    pub fn bound(&self, name: &Symbol) -> &Bound {
        &self.bindings.iter().rev().find(|(bound, _)| bound == name).expect("names were resolved").1
    }

    pub fn with<T>(&mut self, name: &Symbol, value: Value, evaluate: impl FnOnce(&mut Self) -> T) -> T {
        self.bindings.push((name.clone(), Bound::Value(value)));
        let result = evaluate(self);
        self.bindings.pop();
        result
    }

    pub fn values(&mut self, terms: &[Term]) -> Vec<Value> {
        terms.iter().map(|term| self.value(term)).collect()
    }

    pub fn value(&mut self, term: &Term) -> Value {
        match term {
            Term::Number(value) => self.number(*value),
            Term::Actor => self.number(self.actor),
            Term::Peer => self.number(self.peer),
            Term::IdOf(agent, at) => self.agent(agent, at.0),
            Term::Environment(access) => self.read_environment(access),
            Term::Owned(access, owner) => self.read_owned(access, owner),
            Term::Picked(access) => self.read_picked(access),
            Term::Bound(name) => match self.bound(name) {
                Bound::Value(value) => *value,
                Bound::Agents(_) => unreachable!("a list is always subscripted"),
            },
            Term::Unary(operator, operand) => {
                let operand = self.value(operand);
                Value { number: unary(self.exprs(), *operator, operand.number), ..operand }
            }
            Term::Chain(first, rest) => {
                let first_hazard = self.hazards.len();
                let first = self.value(first);
                rest.iter().fold(first, |left, (operator, right, at)| match operator {
                    Operator::And | Operator::Or => {
                        self.lazily(*operator == Operator::And, left, |this| this.value(right))
                    }
                    Operator::Both | Operator::Either | Operator::Implies => {
                        let left = self.settle(left, first_hazard);
                        let left = if *operator == Operator::Implies { self.exprs().not(left) } else { left };
                        self.lazily(*operator == Operator::Both, Value::known(left), |this| {
                            Value::known(this.holds(right))
                        })
                    }
                    _ => self.strictly(*operator, left, right, at.0),
                })
            }
            Term::Function(name, arguments) => {
                let arguments = self.values(arguments);
                let numbers: Vec<_> = arguments.iter().map(|argument| argument.number).collect();
                let number = self.exprs().call(name, &numbers);
                Value::from_all(self.exprs(), number, &arguments)
            }
            Term::Any(ends) => self.any(ends),
            Term::If(parts) => self.conditional(parts),
            Term::Quantified { quantifier, agent_type, name, body } => {
                self.quantified(*quantifier, *agent_type, name, body)
            }
            Term::Let(name, parts) => {
                let named = self.value(&parts[0]);
                let body = self.with(name, named, |this| this.value(&parts[1]));
                Value { complete: self.exprs().and(named.complete, body.complete), ..body }
            }
        }
    }

    /// `and` if `conjunction`, else `or`.
    fn lazily(&mut self, conjunction: bool, left: Value, right: impl FnOnce(&mut Self) -> Value) -> Value {
        let exprs = self.exprs();
        let undecided = if conjunction { exprs.truth(left.number) } else { exprs.not(left.number) };
        let needed = exprs.and(left.defined, undecided);
        let right = self.under(needed, right);
        let exprs = self.exprs();
        let number =
            exprs.binary(if conjunction { Binary::And } else { Binary::Or }, left.number, right.number);
        let defined = exprs.implies(undecided, right.defined);
        Value {
            number,
            defined: exprs.and(left.defined, defined),
            complete: exprs.and(left.complete, right.complete),
        }
    }

    fn strictly(&mut self, operator: Operator, left: Value, right: &Term, span: Span) -> Value {
        let right = self.value(right);
        let number = binary(self.exprs(), operator, left.number, right.number);
        let value = Value::from_all(self.exprs(), number, &[left, right]);
        if matches!(operator, Operator::Divide | Operator::RoundedDivide | Operator::Modulo) {
            let zero = self.exprs().is(right.number, 0);
            let faulty = self.exprs().and(value.defined, zero);
            self.fault(faulty, "zero-divisor", || "this divisor is zero".into(), None, span);
        }
        value
    }

    fn conditional(&mut self, [condition, then, otherwise]: &[Term; 3]) -> Value {
        let (holds, complete) = self.tested(condition);
        let fails = self.exprs().not(holds);
        let then = self.under(holds, |this| this.value(then));
        let otherwise = self.under(fails, |this| this.value(otherwise));
        let exprs = self.exprs();
        Value {
            number: exprs.if_else(holds, then.number, otherwise.number),
            defined: exprs.if_else(holds, then.defined, otherwise.defined),
            complete: exprs.all([complete, then.complete, otherwise.complete]),
        }
    }

    fn quantified(&mut self, quantifier: Quantifier, agent_type: usize, name: &Symbol, body: &Term) -> Value {
        let none = self.number((quantifier == Quantifier::Forall).into());
        self.program.ids(Some(agent_type)).fold(none, |earlier, id| {
            let id = self.number(id);
            let instance = |this: &mut Self| this.with(name, id, |this| this.value(body));
            if quantifier != Quantifier::Count {
                return self.lazily(quantifier == Quantifier::Forall, earlier, instance);
            }
            let instance = instance(self);
            let exprs = self.exprs();
            let one = exprs.truth(instance.number);
            let sum = exprs.binary(Binary::Add, earlier.number, one);
            Value::from_all(exprs, sum, &[earlier, instance])
        })
    }

    fn any(&mut self, ends: &[Term; 2]) -> Value {
        let [low, end] = ends.each_ref().map(|end| self.value(end));
        let exprs = self.exprs();
        let ends = Value::from_all(exprs, end.number, &[low, end]);
        let end = exprs.if_else(ends.defined, end.number, low.number);
        let (high, feasible) = (exprs.binary(Binary::Sub, end, Expr::TRUE), exprs.less(low.number, end));
        let number = self.choose("value".into(), [low.number, high], feasible, |_, _| Expr::TRUE);
        Value { number, defined: Expr::TRUE, complete: ends.complete }
    }

    /// Adds a choice. Where it is not needed, or a fault has come first, it has just one value: so it
    /// neither multiplies moves nor hides the fault by disabling the step.
    pub fn choose(
        &mut self,
        name: String,
        [low, high]: [Expr; 2],
        feasible: Expr,
        legal: impl FnOnce(&mut Exprs, Expr) -> Expr,
    ) -> Expr {
        let exprs = &mut self.model.exprs;
        let faulty = exprs.any(stopping(&self.hazards));
        let sound = exprs.not(faulty);
        let needed = exprs.and(self.path, sound);
        let high = exprs.if_else(needed, high, low);
        let name = format!("{name}#{}", self.choices.len());
        let mut choice = Choice { name, player: None, low, high, legal: Expr::TRUE, move_names: Vec::new() };
        let chosen = exprs.choice(self.choices.len(), choice.range(exprs));
        let legal = legal(exprs, chosen);
        choice.legal = exprs.implies(needed, legal);
        self.feasible.push(exprs.implies(needed, feasible));
        self.choices.push(choice);
        chosen
    }
}

fn unary(exprs: &mut Exprs, operator: Unary, a: Expr) -> Expr {
    match operator {
        Unary::Not => exprs.not(a),
        Unary::Negate => exprs.negate(a),
        Unary::Abs => {
            let negated = exprs.negate(a);
            exprs.binary(Binary::Max, a, negated)
        }
    }
}

fn binary(exprs: &mut Exprs, operator: Operator, a: Expr, b: Expr) -> Expr {
    match operator {
        Operator::Add => exprs.binary(Binary::Add, a, b),
        Operator::Subtract => exprs.binary(Binary::Sub, a, b),
        Operator::Multiply => exprs.binary(Binary::Mul, a, b),
        Operator::Divide => exprs.binary(Binary::Div, a, b),
        Operator::RoundedDivide => rounded_quotient(exprs, a, b),
        Operator::Modulo => exprs.binary(Binary::Mod, a, b),
        Operator::Min => exprs.binary(Binary::Min, a, b),
        Operator::Max => exprs.binary(Binary::Max, a, b),
        Operator::Equal => exprs.equal(a, b),
        Operator::NotEqual => exprs.differ(a, b),
        Operator::Less => exprs.less(a, b),
        Operator::LessEqual => exprs.at_most(a, b),
        Operator::Greater => exprs.less(b, a),
        Operator::GreaterEqual => exprs.at_most(b, a),
        Operator::And | Operator::Or | Operator::Both | Operator::Either | Operator::Implies => {
            unreachable!("connectives are lazy")
        }
    }
}

/// Moves the dividend half a divisor away from zero, and then truncates.
fn rounded_quotient(exprs: &mut Exprs, a: Expr, b: Expr) -> Expr {
    let (size, two) = (unary(exprs, Unary::Abs, b), exprs.constant(2));
    let half = exprs.binary(Binary::Div, size, two);
    let (negative, minus_half) = (exprs.less(a, Expr::FALSE), exprs.negate(half));
    let shift = exprs.if_else(negative, minus_half, half);
    let shifted = exprs.binary(Binary::Add, a, shift);
    exprs.binary(Binary::Div, shifted, b)
}
