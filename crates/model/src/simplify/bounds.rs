//! Interval reasoning under assumptions.
//!
//! Bounds flow up from the leaves, an assumption narrows its root, and the narrowing flows back down: the
//! HC4 scheme of Benhamou, Goualard, Granvilliers and Puget (ICLP 1999).

use crate::{Binary, Expr, Exprs, Interval, Node, Unary};

/// An interval for each expression. Only those of the cone in hand mean anything.
#[derive(Default)]
pub struct Bounds(Vec<Interval>);

impl Bounds {
    pub fn of(&self, expr: Expr) -> Interval {
        self.0[expr.index()]
    }

    /// Starts afresh on a cone, with the variables in the given ranges.
    pub fn reset(&mut self, exprs: &Exprs, cone: &[Expr], variables: &[Interval]) {
        self.0.resize(exprs.count(), Interval::ALL);
        for &expr in cone {
            self.0[expr.index()] = match *exprs.node(expr) {
                Node::Variable(id, _) => variables[id.index()],
                _ => self.upward(exprs, expr),
            };
        }
    }

    /// Narrows the cone to where the conditions hold. `None` means that they cannot.
    pub fn assume(&mut self, exprs: &Exprs, cone: &[Expr], conditions: &[Expr]) -> Option<()> {
        conditions.iter().try_for_each(|&condition| self.narrow(condition, Interval::point(1)))?;
        cone.iter().rev().try_for_each(|&expr| self.downward(exprs, expr))?;
        cone.iter().try_for_each(|&expr| self.narrow(expr, self.upward(exprs, expr)))
    }

    /// Whether the conditions can be shown never to hold together, within `budget` steps. It splits the
    /// ranges of the leaves that the first condition reads before it splits any other.
    pub fn refute(
        &mut self,
        exprs: &Exprs,
        conditions: &[Expr],
        variables: &[Interval],
        budget: &mut usize,
    ) -> bool {
        let cone = exprs.cone(conditions.iter().copied());
        let is_leaf = |&expr: &Expr| matches!(exprs.node(expr), Node::Variable(..) | Node::Choice(..));
        let own = exprs.cone([conditions[0]]);
        let mut leaves: Vec<Expr> = cone.iter().copied().filter(is_leaf).collect();
        leaves.sort_by_key(|&leaf| {
            (
                own.binary_search(&leaf).is_err(),
                !matches!(exprs.node(leaf), Node::Choice(..)),
                exprs.range(leaf).size(),
            )
        });
        self.reset(exprs, &cone, variables);
        let mut cases = vec![leaves.iter().map(|&leaf| self.of(leaf)).collect::<Vec<_>>()];
        while let Some(case) = cases.pop() {
            let Some(left) = budget.checked_sub(cone.len()) else { return false };
            *budget = left;
            leaves.iter().zip(&case).for_each(|(leaf, &range)| self.0[leaf.index()] = range);
            cone.iter()
                .filter(|expr| !is_leaf(expr))
                .for_each(|&expr| self.0[expr.index()] = self.upward(exprs, expr));
            if self.assume(exprs, &cone, conditions).is_none() {
                continue;
            }
            let mut case: Vec<_> = leaves.iter().map(|&leaf| self.of(leaf)).collect();
            let Some(at) = case.iter().position(|range| range.value().is_none()) else { return false };
            let Interval { low, high } = case[at];
            let middle = (i64::from(low) + i64::from(high)).div_euclid(2) as i32;
            for half in [Interval::new(low, middle), Interval::new(middle + 1, high)] {
                case[at] = half;
                cases.push(case.clone());
            }
        }
        true
    }

    fn narrow(&mut self, expr: Expr, to: Interval) -> Option<()> {
        self.0[expr.index()] = self.of(expr).meet(to)?;
        Some(())
    }

    fn upward(&self, exprs: &Exprs, expr: Expr) -> Interval {
        let node = exprs.node(expr);
        let plain = exprs.bound(node, |operand| self.of(operand));
        let Node::If(condition, then, otherwise) = *node else { return plain };
        let Node::Binary(operator @ (Binary::Lt | Binary::Eq), a, b) = *exprs.node(condition) else {
            return plain;
        };
        // In `x < 5 ? x + 1 : x`, each branch knows something of `x`.
        let branches = [(then, true), (otherwise, false)].into_iter().filter_map(|(branch, truth)| {
            let (left, right) = compared(operator, truth, self.of(a), self.of(b))?;
            Some(self.given(exprs, branch, &[(a, left), (b, right)], 3))
        });
        branches.reduce(Interval::hull).and_then(|sharp| sharp.meet(plain)).unwrap_or(plain)
    }

    /// Bounds on `expr` if some expressions near it lay in narrower intervals.
    fn given(&self, exprs: &Exprs, expr: Expr, known: &[(Expr, Interval)], depth: u32) -> Interval {
        match (known.iter().find(|(other, _)| *other == expr), exprs.node(expr)) {
            (Some(&(_, range)), _) => range,
            (None, node @ (Node::Unary(..) | Node::Binary(..) | Node::If(..))) if depth > 0 => {
                let sharp = exprs.bound(node, |operand| self.given(exprs, operand, known, depth - 1));
                sharp.meet(self.of(expr)).unwrap_or(sharp)
            }
            _ => self.of(expr),
        }
    }

    fn downward(&mut self, exprs: &Exprs, expr: Expr) -> Option<()> {
        let result = self.of(expr);
        match (exprs.node(expr), result.value()) {
            (&Node::Unary(Unary::Not, a), Some(value)) => self.narrow(a, Interval::point(1 - value)),
            (&Node::Binary(operator @ (Binary::And | Binary::Or), a, b), Some(value)) => {
                let neutral = (operator == Binary::And).into();
                [(a, b), (b, a)].into_iter().try_for_each(|(this, other)| {
                    let forced = value == neutral || self.of(other).value() == Some(neutral);
                    if forced { self.narrow(this, result) } else { Some(()) }
                })
            }
            (&Node::Binary(operator @ (Binary::Lt | Binary::Eq), a, b), Some(value)) => {
                let (left, right) = compared(operator, value != 0, self.of(a), self.of(b))?;
                self.narrow(a, left).and(self.narrow(b, right))
            }
            (&Node::Binary(operator @ (Binary::Add | Binary::Sub), a, b), _)
                if exprs.range(expr) != Interval::ALL =>
            {
                let (left, right) = match operator {
                    Binary::Add => {
                        (result.binary(Binary::Sub, self.of(b)), result.binary(Binary::Sub, self.of(a)))
                    }
                    _ => (result.binary(Binary::Add, self.of(b)), self.of(a).binary(Binary::Sub, result)),
                };
                self.narrow(a, left).and(self.narrow(b, right))
            }
            (&Node::If(condition, a, b), _) => match self.of(condition).value() {
                Some(value) => self.narrow(if value != 0 { a } else { b }, result),
                None => Some(()),
            },
            (Node::Select(index, items), _) => {
                match self.of(*index).value().and_then(|at| items.get(at as usize)) {
                    Some(&item) => self.narrow(item, result),
                    None => Some(()),
                }
            }
            _ => Some(()),
        }
    }
}

/// What is left of `a` and `b` once their comparison is known to be `truth`.
fn compared(operator: Binary, truth: bool, a: Interval, b: Interval) -> Option<(Interval, Interval)> {
    let (below, above) = (|high| Interval::new(i32::MIN, high), |low| Interval::new(low, i32::MAX));
    let without = |range: Interval, other: Interval| match other.value() {
        Some(value) if value == range.low => range.meet(above(value.checked_add(1)?)),
        Some(value) if value == range.high => range.meet(below(value - 1)),
        _ => Some(range),
    };
    match (operator, truth) {
        (Binary::Lt, true) => a.meet(below(b.high.checked_sub(1)?)).zip(b.meet(above(a.low.checked_add(1)?))),
        (Binary::Lt, false) => a.meet(above(b.low)).zip(b.meet(below(a.high))),
        (_, true) => a.meet(b).map(|both| (both, both)),
        (_, false) => without(a, b).zip(without(b, a)),
    }
}
