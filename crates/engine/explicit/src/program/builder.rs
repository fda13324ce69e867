//! Writing a program: statements, nested blocks, and expressions computed once in each.

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::HashMap;
use folkmoot_model::{Binary, Expr, Exprs, Interval, Node, Unary, VarId};

use super::Operation::{self, *};
use super::{Program, Register, Statement};
use crate::layout::Layout;

/// What a register can hold that may be wanted again.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Expr(Expr),
    Word(usize),
}

pub(super) struct Builder<'a> {
    pub exprs: Cow<'a, Exprs>,
    pub layout: &'a Layout,
    /// The registers of the choices whose loops are open.
    pub choices: Vec<Register>,
    block: Vec<Statement>,
    routines: Vec<Vec<Statement>>,
    /// What has been computed in the open blocks, and in which order.
    known: HashMap<Key, Register>,
    trail: Vec<Key>,
    constants: Vec<Option<i64>>,
    constant_registers: HashMap<i64, Register>,
    statements: usize,
    statements_in_routines: usize,
}

impl<'a> Builder<'a> {
    const ROUTINE_SIZE: usize = 1500;

    pub fn new(exprs: &'a Exprs, layout: &'a Layout) -> Self {
        Self {
            exprs: Cow::Borrowed(exprs),
            layout,
            choices: Vec::new(),
            block: Vec::new(),
            routines: Vec::new(),
            known: HashMap::default(),
            trail: Vec::new(),
            constants: Vec::new(),
            constant_registers: HashMap::default(),
            statements: 0,
            statements_in_routines: 0,
        }
    }

    pub fn finish(mut self, record_words: usize) -> Program {
        self.routines.push(self.block);
        let Self { routines, constants, statements, layout, .. } = self;
        let (native, is_claimed) = Default::default();
        Program {
            routines,
            constants,
            statements,
            state_words: layout.words,
            record_words,
            native,
            is_claimed,
        }
    }

    /// Starts a new routine if this one is large enough. No block may be open.
    pub fn may_split(&mut self) {
        if self.statements - self.statements_in_routines >= Self::ROUTINE_SIZE {
            self.statements_in_routines = self.statements;
            self.routines.push(std::mem::take(&mut self.block));
            self.forget_since(0);
        }
    }

    pub fn push(&mut self, statement: Statement) {
        self.statements += 1;
        self.block.push(statement);
    }

    /// The statements that `fill` adds, as the body of a block or a loop.
    pub fn body(&mut self, fill: impl FnOnce(&mut Self)) -> Vec<Statement> {
        let (outer, mark) = (std::mem::take(&mut self.block), self.trail.len());
        fill(self);
        self.forget_since(mark);
        std::mem::replace(&mut self.block, outer)
    }

    fn forget_since(&mut self, mark: usize) {
        self.trail.drain(mark..).for_each(|key| _ = self.known.remove(&key));
    }

    pub fn register(&mut self) -> Register {
        self.constants.push(None);
        self.constants.len() as Register - 1
    }

    pub fn constant(&mut self, value: impl Into<i64>) -> Register {
        let value = value.into();
        *self.constant_registers.entry(value).or_insert_with(|| {
            self.constants.push(Some(value));
            self.constants.len() as Register - 1
        })
    }

    pub fn compute(&mut self, operation: Operation, a: Register, b: Register) -> Register {
        match (operation, self.constants[a as usize], self.constants[b as usize]) {
            (_, Some(a), Some(b)) => self.constant(operation.apply(a, b)),
            (Add | Sub | Or | Xor | ShiftLeft | ShiftRight, _, Some(0))
            | (Mul, _, Some(1))
            | (And, _, Some(-1)) => a,
            (Add | Or, Some(0), _) => b,
            (And, _, Some(0)) => b,
            (Mul, Some(0), _) => a,
            _ => self.assign(|to| Statement::Compute { to, operation, a, b }),
        }
    }

    pub fn compute_with(&mut self, operation: Operation, a: Register, b: impl Into<i64>) -> Register {
        let b = self.constant(b);
        self.compute(operation, a, b)
    }

    /// `bits | value << shift`
    pub fn insert(&mut self, bits: Register, value: Register, shift: u32) -> Register {
        let shifted = self.compute_with(ShiftLeft, value, shift);
        self.compute(Or, bits, shifted)
    }

    /// How many bits of `mask` lie below `position`.
    pub fn rank(&mut self, mask: Register, position: Register) -> Register {
        let one = self.constant(1);
        let bit = self.compute(ShiftLeft, one, position);
        let lower = self.compute(Sub, bit, one);
        let below = self.compute(And, mask, lower);
        self.compute(CountOnes, below, below)
    }

    pub fn pick(&mut self, condition: Register, then: Register, otherwise: Register) -> Register {
        self.assign(|to| Statement::Pick { to, condition, then, otherwise })
    }

    fn assign(&mut self, statement: impl FnOnce(Register) -> Statement) -> Register {
        let to = self.register();
        self.push(statement(to));
        to
    }

    fn remember(&mut self, key: Key, register: Register) -> Register {
        self.known.insert(key, register);
        self.trail.push(key);
        register
    }

    pub fn word(&mut self, word: usize) -> Register {
        self.known.get(&Key::Word(word)).copied().unwrap_or_else(|| {
            let loaded = self.assign(|to| Statement::Load { to, word });
            self.remember(Key::Word(word), loaded)
        })
    }

    pub fn variable(&mut self, id: VarId) -> Register {
        if self.layout.is_spread {
            return self.word(Layout::spread_variable(id));
        }
        let field = self.layout.field(id);
        let word = self.word(field.word);
        let shifted = self.compute_with(ShiftRight, word, field.shift);
        let bits = self.compute_with(And, shifted, (field.mask() >> field.shift) as i64);
        self.compute_with(Add, bits, field.low)
    }

    /// Leaves the block unless the condition holds. Tests of fields against constants come first, a whole
    /// word at a time; then the other conjuncts, one by one.
    pub fn require(&mut self, condition: Expr) {
        let (mut patterns, mut others) = (BTreeMap::<usize, (u64, u64)>::new(), Vec::new());
        for conjunct in self.exprs.flatten(Binary::And, condition).into_iter().filter(|&c| c != Expr::TRUE) {
            let test = self.field_test(conjunct).filter(|_| !self.layout.is_spread);
            let test = test.map(|(id, value)| (self.layout.field(id), value));
            match test.map(|(field, value)| (field, value, patterns.entry(field.word).or_default())) {
                Some((field, value, (mask, bits))) if *mask & field.mask() == 0 => {
                    (*mask, *bits) = (*mask | field.mask(), *bits | field.encode(value));
                }
                _ => others.push(conjunct),
            }
        }
        for (word, (mask, bits)) in patterns {
            let word = self.word(word);
            let tested = self.compute_with(And, word, mask as i64);
            let matches = self.compute_with(Eq, tested, bits as i64);
            self.push(Statement::Require(matches));
        }
        for conjunct in others {
            let holds = self.value(conjunct);
            self.push(Statement::Require(holds));
        }
    }

    pub fn field_test(&self, condition: Expr) -> Option<(VarId, i32)> {
        let (tested, value) = match *self.exprs.node(condition) {
            Node::Binary(Binary::Eq, a, b) => (a, self.exprs.value(b)?),
            Node::Unary(Unary::Not, a) => (a, 0),
            _ => (condition, 1),
        };
        if let Node::Variable(id, _) = *self.exprs.node(tested) { Some((id, value)) } else { None }
    }

    pub fn value(&mut self, root: Expr) -> Register {
        let mut pending = vec![root];
        while let Some(&expr) = pending.last() {
            if !self.known.contains_key(&Key::Expr(expr)) {
                let (node, before) = (self.exprs.node(expr).clone(), pending.len());
                let mut operands = node.operands();
                if let Node::Select(index, _) = node {
                    operands.retain(|&mut item| item == index || self.gathered(item).is_none());
                }
                let operands = operands.into_iter().rev();
                pending.extend(operands.filter(|&operand| !self.known.contains_key(&Key::Expr(operand))));
                if pending.len() > before {
                    continue;
                }
                let register = self.node(&node, self.exprs.range(expr));
                self.remember(Key::Expr(expr), register);
            }
            pending.pop();
        }
        self.of(root)
    }

    /// The word from which an item of a `Select` can be fetched by its index, without being computed.
    fn gathered(&self, item: Expr) -> Option<i32> {
        match *self.exprs.node(item) {
            Node::Variable(id, _) if self.layout.is_spread => Some(Layout::spread_variable(id) as i32),
            _ => None,
        }
    }

    fn of(&self, expr: Expr) -> Register {
        self.known[&Key::Expr(expr)]
    }

    fn node(&mut self, node: &Node, range: Interval) -> Register {
        match *node {
            Node::Constant(value) => self.constant(value),
            Node::Variable(id, _) => self.variable(id),
            Node::Choice(index, _) if self.layout.is_spread => self.word(self.layout.spread_choice(index)),
            Node::Choice(index, _) => self.choices[index],
            Node::Unary(Unary::Not, a) => self.compute_with(Xor, self.of(a), 1),
            Node::Unary(Unary::Wrap16, a) => self.compute(Wrap16, self.of(a), self.of(a)),
            Node::Binary(operator, a, b) => {
                let exact = self.binary(operator, a, b);
                // Registers are 64 bits wide, and only a result that can be anything can have wrapped.
                if range == Interval::ALL { self.compute(Wrap32, exact, exact) } else { exact }
            }
            Node::If(condition, a, b) => self.pick(self.of(condition), self.of(a), self.of(b)),
            Node::Select(index, ref items) => {
                let reachable = self.exprs.range(index);
                let words: Vec<_> = items.iter().map(|&item| self.gathered(item).unwrap_or(0)).collect();
                let fetched = if words.iter().all(|&word| word == 0) {
                    self.constant(0)
                } else {
                    let (words, index) = (words[..].into(), self.of(index));
                    self.assign(|to| Statement::Gather { to, words, index })
                };
                let items = (0..).zip(items.iter()).filter(|&(at, &item)| {
                    reachable.contains(at) && item != Expr::FALSE && words[at as usize] == 0
                });
                items.fold(fetched, |otherwise, (at, &item)| {
                    let is_it = self.compute_with(Eq, self.of(index), at);
                    self.pick(is_it, self.of(item), otherwise)
                })
            }
            Node::Lookup(index, table) => {
                let (table, index) = (self.exprs.table(table).clone(), self.of(index));
                self.assign(|to| Statement::Lookup { to, table, index })
            }
            Node::Call(ref name, _) => panic!("`{name}` has no meaning outside generated code"),
        }
    }

    fn binary(&mut self, operator: Binary, a: Expr, b: Expr) -> Register {
        let operation = match operator {
            Binary::Div | Binary::Mod => return self.division(operator, a, b),
            Binary::Add => Add,
            Binary::Sub => Sub,
            Binary::Mul => Mul,
            Binary::Min => Min,
            Binary::Max => Max,
            Binary::Eq => Eq,
            Binary::Lt => Lt,
            Binary::And => And,
            Binary::Or => Or,
        };
        self.compute(operation, self.of(a), self.of(b))
    }

    fn division(&mut self, operator: Binary, a: Expr, b: Expr) -> Register {
        let (zero, one) = (self.constant(0), self.constant(1));
        let (mut dividend, mut divisor) = (self.of(a), self.of(b));
        // Values can leave their ranges on a step that is faulty or illegal, so only a constant is trusted.
        if self.exprs.value(b).is_none_or(|divisor| divisor == 0) {
            (dividend, divisor) = (self.pick(divisor, dividend, zero), self.pick(divisor, divisor, one));
        }
        if operator == Binary::Div {
            return self.compute(Div, dividend, divisor);
        }
        let rest = self.compute(Rem, dividend, divisor);
        if self.exprs.range(a).low >= 0 && self.exprs.range(b).low >= 0 {
            return rest;
        }
        let signs = self.compute(Mul, rest, divisor);
        let (differ, corrected) = (self.compute(Lt, signs, zero), self.compute(Add, rest, divisor));
        self.pick(differ, corrected, rest)
    }
}
