//! One hash-consed graph of expressions, each with the range of its values.
//!
//! Operands precede their users, so passes are loops over [`Exprs::cone`] and no depth overflows the stack.

mod build;
mod evaluate;
mod interval;
mod operator;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use crate::VarId;
pub use evaluate::Evaluator;
pub use interval::Interval;
pub use operator::{Binary, Unary};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Expr(u32);

impl Expr {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(i32),
    /// The variable's value before the step, and its range.
    Variable(VarId, Interval),
    /// The value given to the command's choice of this index, and its range.
    Choice(usize, Interval),
    Unary(Unary, Expr),
    Binary(Binary, Expr, Expr),
    /// A condition that is 0 or 1, the value if it is 1, and the value if it is 0.
    If(Expr, Expr, Expr),
    /// The element at an index, or 0 if there is none.
    Select(Expr, Arc<[Expr]>),
    /// Like `Select`, for a table of constants that [`Exprs::table`] gives.
    Lookup(Expr, usize),
    /// A function that the user supplies to generated code. No engine or interpreter may meet one.
    Call(Arc<str>, Arc<[Expr]>),
}

impl Node {
    pub fn operands(&self) -> SmallVec<[Expr; 4]> {
        match *self {
            Self::Constant(_) | Self::Variable(..) | Self::Choice(..) => SmallVec::new(),
            Self::Unary(_, a) | Self::Lookup(a, _) => SmallVec::from_slice(&[a]),
            Self::Binary(_, a, b) => SmallVec::from_slice(&[a, b]),
            Self::If(a, b, c) => SmallVec::from_slice(&[a, b, c]),
            Self::Select(index, ref items) => std::iter::once(index).chain(items.iter().copied()).collect(),
            Self::Call(_, ref arguments) => SmallVec::from_slice(arguments),
        }
    }
}

pub struct ChoiceUse {
    pub index: usize,
    pub range: Interval,
    /// The expression of which the choice is an operand; at a root, the choice itself.
    pub user: Expr,
    /// The constant that it is tested for, unless it is used as a number.
    pub tested: Option<i32>,
}

#[derive(Clone, Debug)]
pub struct Exprs {
    nodes: Vec<Node>,
    ranges: Vec<Interval>,
    ids: HashMap<Node, Expr>,
    tables: Vec<(Arc<[i32]>, Interval)>,
}

impl Default for Exprs {
    fn default() -> Self {
        let mut exprs = Self { nodes: vec![], ranges: vec![], ids: HashMap::default(), tables: vec![] };
        assert_eq!([exprs.constant(0), exprs.constant(1)], [Expr::FALSE, Expr::TRUE]);
        exprs
    }
}

impl Exprs {
    pub fn node(&self, expr: Expr) -> &Node {
        &self.nodes[expr.index()]
    }

    pub(crate) fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn range(&self, expr: Expr) -> Interval {
        self.ranges[expr.index()]
    }

    /// The value of a constant expression.
    pub fn value(&self, expr: Expr) -> Option<i32> {
        self.range(expr).value()
    }

    pub fn table(&self, table: usize) -> &Arc<[i32]> {
        &self.tables[table].0
    }

    /// How many expressions there are: one more than the highest [`Expr::index`].
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// The roots and all below them, operands first.
    pub fn cone(&self, roots: impl IntoIterator<Item = Expr>) -> Vec<Expr> {
        let mut seen = HashSet::default();
        let mut cone: Vec<Expr> = roots.into_iter().filter(|&root| seen.insert(root)).collect();
        let mut next = 0;
        while let Some(&expr) = cone.get(next) {
            cone.extend(self.node(expr).operands().into_iter().filter(|&operand| seen.insert(operand)));
            next += 1;
        }
        cone.sort_unstable();
        cone
    }

    /// The variables that the roots read.
    pub fn reads(&self, roots: impl IntoIterator<Item = Expr>) -> Vec<VarId> {
        let variable = |expr| if let Node::Variable(id, _) = *self.node(expr) { Some(id) } else { None };
        self.cone(roots).into_iter().filter_map(variable).collect()
    }

    /// The indices of the choices that the roots read.
    pub fn choices_read(&self, roots: impl IntoIterator<Item = Expr>) -> Vec<usize> {
        let choice = |expr| if let Node::Choice(index, _) = *self.node(expr) { Some(index) } else { None };
        self.cone(roots).into_iter().filter_map(choice).collect()
    }

    /// Each use of a choice at or below the roots.
    pub fn choice_uses(&self, roots: &[Expr]) -> impl Iterator<Item = ChoiceUse> {
        let uses = self.cone(roots.iter().copied()).into_iter();
        let uses =
            uses.flat_map(|user| self.node(user).operands().into_iter().map(move |operand| (user, operand)));
        uses.chain(roots.iter().map(|&root| (root, root))).filter_map(|(user, operand)| {
            let Node::Choice(index, range) = *self.node(operand) else { return None };
            let tested = if let Node::Binary(Binary::Eq, _, other) = *self.node(user) {
                self.value(other)
            } else {
                None
            };
            Some(ChoiceUse { index, range, user, tested })
        })
    }

    /// The operands of a chain of `And`s or of `Or`s, from left to right; else the expression alone.
    pub fn flatten(&self, operator: Binary, expr: Expr) -> Vec<Expr> {
        let (mut found, mut seen, mut pending) = (Vec::new(), HashSet::default(), vec![expr]);
        while let Some(expr) = pending.pop() {
            match *self.node(expr) {
                _ if !seen.insert(expr) => {}
                Node::Binary(this, a, b) if this == operator => pending.extend([b, a]),
                _ => found.push(expr),
            }
        }
        found
    }

    /// Bounds on a node's value, given bounds on its operands. A leaf gives its declared range.
    #[inline]
    pub fn bound(&self, node: &Node, of: impl Fn(Expr) -> Interval) -> Interval {
        let or_zero = |index: Interval, len: usize, found: Option<Interval>| match found {
            Some(found) if index.within(Interval::new(0, len as i32 - 1)) => found,
            _ => found.unwrap_or(Interval::point(0)).hull(Interval::point(0)),
        };
        match *node {
            Node::Constant(value) => Interval::point(value),
            Node::Variable(_, range) | Node::Choice(_, range) => range,
            Node::Unary(operator, a) => of(a).unary(operator),
            Node::Binary(Binary::Mul, a, b) if a == b => of(a).square(),
            Node::Binary(operator, a, b) => of(a).binary(operator, of(b)),
            Node::If(condition, a, b) => match of(condition).value() {
                Some(0) => of(b),
                Some(_) => of(a),
                None => of(a).hull(of(b)),
            },
            Node::Select(index, ref items) => {
                let valid = of(index).meet(Interval::new(0, items.len() as i32 - 1));
                let found = valid
                    .and_then(|valid| valid.values().map(|at| of(items[at as usize])).reduce(Interval::hull));
                or_zero(of(index), items.len(), found)
            }
            Node::Lookup(index, table) => match (of(index).value(), &self.tables[table]) {
                (Some(at), (values, _)) => Interval::point(element(values, at).unwrap_or(0)),
                (None, (values, range)) => or_zero(of(index), values.len(), Some(*range)),
            },
            Node::Call(..) => Interval::ALL,
        }
    }

    /// A node's value, given those of its operands, the state and the choices.
    #[inline]
    pub fn compute(&self, node: &Node, state: &[i32], choices: &[i32], of: impl Fn(Expr) -> i32) -> i32 {
        match *node {
            Node::Constant(value) => value,
            Node::Variable(id, _) => state[id.index()],
            Node::Choice(index, _) => choices[index],
            Node::Unary(operator, a) => operator.apply(of(a)),
            Node::Binary(operator, a, b) => operator.apply(of(a), of(b)),
            Node::If(condition, a, b) => of(if of(condition) != 0 { a } else { b }),
            Node::Select(index, ref items) => element(items, of(index)).map_or(0, of),
            Node::Lookup(index, table) => element(self.table(table), of(index)).unwrap_or(0),
            Node::Call(ref name, _) => panic!("`{name}` has no meaning outside generated code"),
        }
    }

    /// Adds a node as it is, unless its range shows it to be a constant.
    fn intern(&mut self, node: Node) -> Expr {
        if let Some(&known) = self.ids.get(&node) {
            return known;
        }
        let range = self.bound(&node, |operand| self.range(operand));
        match range.value() {
            Some(value) if node != Node::Constant(value) => self.constant(value),
            _ => {
                let expr = Expr(self.nodes.len() as u32);
                self.nodes.push(node.clone());
                self.ranges.push(range);
                self.ids.insert(node, expr);
                expr
            }
        }
    }
}

fn element<T: Copy>(items: &[T], index: i32) -> Option<T> {
    items.get(usize::try_from(index).ok()?).copied()
}
