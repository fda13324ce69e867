//! Building expressions. Each constructor folds constants and drops what ranges or identities decide.

use std::sync::Arc;

use foldhash::HashMap;

use super::{Binary, Expr, Exprs, Interval, Node, Unary, element};
use crate::VarId;

impl Exprs {
    pub fn constant(&mut self, value: i32) -> Expr {
        self.intern(Node::Constant(value))
    }

    pub(crate) fn variable(&mut self, id: VarId, range: Interval) -> Expr {
        self.intern(Node::Variable(id, range))
    }

    /// The value given to a command's choice number `index`, which never leaves `range`.
    pub fn choice(&mut self, index: usize, range: Interval) -> Expr {
        self.intern(Node::Choice(index, range))
    }

    /// 1 where `a` is not zero, else 0.
    pub fn truth(&mut self, a: Expr) -> Expr {
        if self.is_boolean(a) {
            return a;
        }
        let zero = self.binary(Binary::Eq, a, Expr::FALSE);
        self.not(zero)
    }

    /// Like all logical constructors, takes any number but zero as true.
    pub fn not(&mut self, a: Expr) -> Expr {
        match *self.node(a) {
            Node::Unary(Unary::Not, inner) => inner,
            _ if self.is_boolean(a) => self.intern(Node::Unary(Unary::Not, a)),
            _ => self.binary(Binary::Eq, a, Expr::FALSE),
        }
    }

    pub fn wrap16(&mut self, a: Expr) -> Expr {
        if self.range(a).within(Interval::SHORT) { a } else { self.intern(Node::Unary(Unary::Wrap16, a)) }
    }

    pub fn binary(&mut self, operator: Binary, a: Expr, b: Expr) -> Expr {
        use Binary::*;
        let (a, b) = if matches!(operator, And | Or) { (self.truth(a), self.truth(b)) } else { (a, b) };
        // A constant goes to the right, so that each rule below is needed once.
        let swap = operator.commutes() && (self.value(a).is_some(), a) > (self.value(b).is_some(), b);
        let (a, b) = if swap { (b, a) } else { (a, b) };
        let (left, right) = (self.range(a), self.range(b));
        let booleans = self.is_boolean(a) && self.is_boolean(b);
        match (operator, right.value()) {
            (Add | Sub, Some(0)) | (Mul | Div, Some(1)) => a,
            (Mod, _) if 0 <= left.low && left.high < right.low => a,
            (Div, _) if left != Interval::ALL && self.is_magnitude(b, a) => {
                let (positive, negative) = (self.less(Expr::FALSE, a), self.less(a, Expr::FALSE));
                self.binary(Sub, positive, negative)
            }
            // `(y - x)²` becomes `(x - y)²`, so that a distance is one expression from either end.
            (Mul, _)
                if a == b
                    && let Node::Binary(Sub, x, y) = *self.node(a)
                    && x > y
                    && self.value(x).is_none() =>
            {
                let difference = self.binary(Sub, y, x);
                self.intern(Node::Binary(Mul, difference, difference))
            }
            (Sub | Lt, _) if a == b => Expr::FALSE,
            (Eq, _) if a == b => Expr::TRUE,
            (Min | And, _) if a == b || left.high <= right.low => a,
            (Min | And, _) if right.high <= left.low => b,
            (Max | Or, _) if a == b || right.high <= left.low => a,
            (Max | Or, _) if left.high <= right.low => b,
            (And, _) if *self.node(b) == Node::Unary(Unary::Not, a) => Expr::FALSE,
            (Or, _) if *self.node(b) == Node::Unary(Unary::Not, a) => Expr::TRUE,
            (Mul | Min, _) if booleans => self.and(a, b),
            (Max, _) if booleans => self.or(a, b),
            (Eq, Some(1)) if booleans => a,
            (Eq, Some(0)) | (Lt, Some(1)) if booleans => self.not(a),
            (Lt, _) if booleans && a == Expr::FALSE => b,
            _ => self.intern(Node::Binary(operator, a, b)),
        }
    }

    pub fn and(&mut self, a: Expr, b: Expr) -> Expr {
        self.binary(Binary::And, a, b)
    }

    pub fn or(&mut self, a: Expr, b: Expr) -> Expr {
        self.binary(Binary::Or, a, b)
    }

    pub fn implies(&mut self, a: Expr, b: Expr) -> Expr {
        let unless = self.not(a);
        self.or(unless, b)
    }

    pub fn all(&mut self, items: impl IntoIterator<Item = Expr>) -> Expr {
        items.into_iter().fold(Expr::TRUE, |all, item| self.and(all, item))
    }

    pub fn any(&mut self, items: impl IntoIterator<Item = Expr>) -> Expr {
        items.into_iter().fold(Expr::FALSE, |any, item| self.or(any, item))
    }

    pub fn sum(&mut self, items: impl IntoIterator<Item = Expr>) -> Expr {
        items.into_iter().fold(Expr::FALSE, |sum, item| self.binary(Binary::Add, sum, item))
    }

    pub fn negate(&mut self, a: Expr) -> Expr {
        self.binary(Binary::Sub, Expr::FALSE, a)
    }

    pub fn equal(&mut self, a: Expr, b: Expr) -> Expr {
        self.binary(Binary::Eq, a, b)
    }

    pub fn is(&mut self, a: Expr, value: i32) -> Expr {
        let value = self.constant(value);
        self.equal(a, value)
    }

    pub fn differ(&mut self, a: Expr, b: Expr) -> Expr {
        let equal = self.equal(a, b);
        self.not(equal)
    }

    pub fn less(&mut self, a: Expr, b: Expr) -> Expr {
        self.binary(Binary::Lt, a, b)
    }

    pub fn at_most(&mut self, a: Expr, b: Expr) -> Expr {
        let greater = self.less(b, a);
        self.not(greater)
    }

    pub fn outside(&mut self, a: Expr, range: Interval) -> Expr {
        let (low, high) = (self.constant(range.low), self.constant(range.high));
        let (below, above) = (self.less(a, low), self.less(high, a));
        self.or(below, above)
    }

    pub fn if_else(&mut self, condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        let condition = self.truth(condition);
        match *self.node(condition) {
            Node::Constant(0) => otherwise,
            _ if condition == Expr::TRUE || then == otherwise => then,
            Node::Unary(Unary::Not, inner) => self.if_else(inner, otherwise, then),
            _ if !self.is_boolean(then) || !self.is_boolean(otherwise) => {
                self.intern(Node::If(condition, then, otherwise))
            }
            _ if otherwise == Expr::FALSE => self.and(condition, then),
            _ if then == Expr::TRUE => self.or(condition, otherwise),
            _ if otherwise == Expr::TRUE => self.implies(condition, then),
            _ if then == Expr::FALSE => {
                let unless = self.not(condition);
                self.and(unless, otherwise)
            }
            _ => self.intern(Node::If(condition, then, otherwise)),
        }
    }

    /// `items[index]`, or 0 if there is no such element.
    pub fn select(&mut self, index: Expr, items: &[Expr]) -> Expr {
        let range = self.range(index);
        let item = |at| element(items, at).unwrap_or(Expr::FALSE);
        let reached = range.low.clamp(-1, items.len() as i32)..=range.high.clamp(-1, items.len() as i32);
        if reached.into_iter().all(|at| item(at) == item(range.low)) {
            item(range.low)
        } else if range == Interval::BOOLEAN {
            self.if_else(index, item(1), item(0))
        } else {
            self.intern(Node::Select(index, items.into()))
        }
    }

    /// Adds a table of constants for [`Exprs::lookup`].
    pub fn add_table(&mut self, values: Vec<i32>) -> usize {
        let range = values.iter().map(|&value| Interval::point(value)).reduce(Interval::hull);
        self.tables.push((values.into(), range.unwrap_or(Interval::point(0))));
        self.tables.len() - 1
    }

    pub fn lookup(&mut self, table: usize, index: Expr) -> Expr {
        self.intern(Node::Lookup(index, table))
    }

    pub fn call(&mut self, function: &str, arguments: &[Expr]) -> Expr {
        self.intern(Node::Call(function.into(), arguments.into()))
    }

    /// For each value, how many distinct values of the list lie below it.
    pub fn dense_ranks(&mut self, values: &[Expr]) -> Vec<Expr> {
        let mut firsts = Vec::new();
        for (at, &value) in values.iter().enumerate() {
            let differences: Vec<_> =
                values[..at].iter().map(|&earlier| self.differ(earlier, value)).collect();
            firsts.push((value, self.all(differences)));
        }
        let rank = |exprs: &mut Self, value| {
            firsts.iter().fold(Expr::FALSE, |rank, &(other, first)| {
                let below = exprs.less(other, value);
                let counts = exprs.and(first, below);
                exprs.binary(Binary::Add, rank, counts)
            })
        };
        values.iter().map(|&value| rank(self, value)).collect()
    }

    /// The roots, with each node for which `replace` gives an expression replaced by it.
    pub fn substitute(
        &mut self,
        roots: &[Expr],
        mut replace: impl FnMut(&mut Self, &Node) -> Option<Expr>,
    ) -> Vec<Expr> {
        let mut new = HashMap::default();
        for expr in self.cone(roots.iter().copied()) {
            let node = self.node(expr).clone();
            let rebuilt =
                replace(self, &node).unwrap_or_else(|| self.rebuild(&node, |operand| new[&operand]));
            new.insert(expr, rebuilt);
        }
        roots.iter().map(|root| new[root]).collect()
    }

    /// The expression with one choice made.
    pub fn with_choice(&mut self, expr: Expr, index: usize, value: i32) -> Expr {
        let is_chosen = |node: &Node| matches!(*node, Node::Choice(at, _) if at == index);
        let root = match self.node(expr) {
            Node::Select(chosen, items) if is_chosen(self.node(*chosen)) => {
                element(items, value).unwrap_or(Expr::FALSE)
            }
            _ => expr,
        };
        self.substitute(&[root], |exprs, node| is_chosen(node).then(|| exprs.constant(value)))[0]
    }

    /// The same kind of node, over other operands.
    fn rebuild(&mut self, node: &Node, new: impl Fn(Expr) -> Expr) -> Expr {
        let all = |items: &Arc<[Expr]>| items.iter().map(|&item| new(item)).collect::<Vec<_>>();
        match *node {
            Node::Constant(_) | Node::Variable(..) | Node::Choice(..) => self.intern(node.clone()),
            Node::Unary(Unary::Not, a) => self.not(new(a)),
            Node::Unary(Unary::Wrap16, a) => self.wrap16(new(a)),
            Node::Binary(operator, a, b) => self.binary(operator, new(a), new(b)),
            Node::If(condition, a, b) => self.if_else(new(condition), new(a), new(b)),
            Node::Select(index, ref items) => self.select(new(index), &all(items)),
            Node::Lookup(index, table) => self.lookup(table, new(index)),
            Node::Call(ref name, ref arguments) => self.call(name, &all(arguments)),
        }
    }

    /// Whether `magnitude` is `max(a, -a)`. Dividing by it is how models take a sign.
    fn is_magnitude(&self, magnitude: Expr, a: Expr) -> bool {
        let is_negation = |other| *self.node(other) == Node::Binary(Binary::Sub, Expr::FALSE, a);
        matches!(*self.node(magnitude), Node::Binary(Binary::Max, x, y) if x == a && is_negation(y))
    }

    pub fn is_boolean(&self, a: Expr) -> bool {
        self.range(a).within(Interval::BOOLEAN)
    }
}
