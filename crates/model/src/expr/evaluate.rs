//! Evaluating one expression in one state.

use super::{Expr, Exprs};

/// Scratch space for evaluation: shared operands are computed once.
#[derive(Clone, Debug, Default)]
pub struct Evaluator {
    /// For each expression, the evaluation that last computed it, and the result.
    memo: Vec<(u64, i32)>,
    evaluation: u64,
    pending: Vec<Expr>,
}

impl Evaluator {
    pub fn value(&mut self, exprs: &Exprs, expr: Expr, state: &[i32], choices: &[i32]) -> i32 {
        self.forget(exprs);
        self.value_again(exprs, expr, state, choices)
    }

    pub fn values(
        &mut self,
        exprs: &Exprs,
        roots: impl IntoIterator<Item = Expr>,
        state: &[i32],
        choices: &[i32],
    ) -> Vec<i32> {
        self.forget(exprs);
        roots.into_iter().map(|root| self.value_again(exprs, root, state, choices)).collect()
    }

    fn forget(&mut self, exprs: &Exprs) {
        self.memo.resize(exprs.count(), (0, 0));
        self.evaluation += 1;
    }

    fn value_again(&mut self, exprs: &Exprs, root: Expr, state: &[i32], choices: &[i32]) -> i32 {
        self.pending.push(root);
        while let Some(&expr) = self.pending.last() {
            // The node asks for just the operands that it needs. If one is missing, the result is void.
            let missing = std::cell::Cell::new(None);
            let value = exprs.compute(exprs.node(expr), state, choices, |operand| {
                let (evaluation, value) = self.memo[operand.index()];
                if evaluation != self.evaluation && missing.get().is_none() {
                    missing.set(Some(operand));
                }
                value
            });
            match missing.get() {
                Some(operand) => self.pending.push(operand),
                None => {
                    self.memo[expr.index()] = (self.evaluation, value);
                    self.pending.pop();
                }
            }
        }
        self.memo[root.index()].1
    }
}
