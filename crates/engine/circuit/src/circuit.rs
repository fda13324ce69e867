//! Expressions, initial states and commands as circuits over one state.

use foldhash::HashMap;
use folkmoot_model::{
    Binary, Command, Expr, Exprs, Gravity, Hazard, Initial, Interval, Model, Node, Unary, VarId,
};

use crate::{Gates, Word};

const TABLED_BITS: usize = 7;

/// How a choice is encoded.
#[derive(Clone)]
pub enum Input<B> {
    Binary(Word<B>),
    /// One bit for each value from `first` up. A test for one value then reads a single bit.
    OneHot {
        first: i32,
        bits: Vec<B>,
    },
}

/// One command, as functions of the state and its choices.
pub struct Transition<B> {
    /// Its own guard, not its group's.
    pub guard: B,
    /// For each choice, whether it is given a legal value.
    pub legal: Vec<B>,
    /// Each in the encoding of its variable's range. Time stamps are renumbered.
    pub updates: Vec<(VarId, Word<B>)>,
    pub error: B,
    pub limit: B,
}

pub struct Circuit<'a, G: Gates> {
    gates: &'a G,
    model: &'a Model,
    /// The model's, and any that the engine adds.
    pub exprs: Exprs,
    variables: Vec<Word<G::Bit>>,
    choices: Vec<Input<G::Bit>>,
    /// Each with whether it reads a choice, and so is good for one command only.
    known: HashMap<Expr, (Word<G::Bit>, bool)>,
    chosen: Vec<Expr>,
}

impl<'a, G: Gates> Circuit<'a, G> {
    pub fn new(gates: &'a G, model: &'a Model, variables: Vec<Word<G::Bit>>) -> Self {
        Self {
            gates,
            model,
            exprs: model.exprs.clone(),
            variables,
            choices: Vec::new(),
            known: HashMap::default(),
            chosen: Vec::new(),
        }
    }

    /// Lets go of the circuits built so far.
    pub fn forget(&mut self) {
        self.known.clear();
    }

    pub fn bit(&mut self, condition: Expr) -> G::Bit {
        self.word(condition).bit(self.gates)
    }

    /// Whether one of the hazards of this gravity holds.
    pub fn hazard(&mut self, hazards: &[Hazard], gravity: Gravity) -> G::Bit {
        let gates = self.gates;
        gates.any(
            hazards
                .iter()
                .filter(|hazard| hazard.gravity == gravity)
                .map(|hazard| self.bit(hazard.condition)),
        )
    }

    /// Conditions that together say that the state is initial, if no variable's code is out of its range.
    pub fn initial(&mut self) -> Vec<G::Bit> {
        let mut conditions = Vec::new();
        for id in self.model.variable_ids() {
            let value = self.model.read_in(&mut self.exprs, id);
            conditions.push(match &self.model.variable(id).initial {
                Initial::Computed(computed) => self.exprs.equal(value, *computed),
                Initial::AnyOf(intervals) => {
                    let outside: Vec<_> =
                        intervals.iter().map(|&interval| self.exprs.outside(value, interval)).collect();
                    let outside = self.exprs.all(outside);
                    self.exprs.not(outside)
                }
            });
        }
        conditions
            .into_iter()
            .chain(self.model.initial_constraints.iter().copied())
            .map(|condition| self.bit(condition))
            .collect()
    }

    /// `choices` must be able to say each candidate of the command's choices.
    pub fn transition(&mut self, command: &Command, choices: Vec<Input<G::Bit>>) -> Transition<G::Bit> {
        self.choices = choices;
        self.chosen.drain(..).for_each(|expr| _ = self.known.remove(&expr));
        let mut updates: Vec<_> =
            command.updates.iter().map(|update| (update.variable, update.value)).collect();
        for order in self
            .model
            .orders
            .iter()
            .filter(|order| command.updates.iter().any(|update| order.contains(&update.variable)))
        {
            let new = |&stamp: &VarId| {
                updates
                    .iter()
                    .find(|(id, _)| *id == stamp)
                    .map_or_else(|| self.model.read_in(&mut self.exprs, stamp), |update| update.1)
            };
            let values: Vec<_> = order.iter().map(new).collect();
            updates.retain(|(id, _)| !order.contains(id));
            updates.extend(order.iter().copied().zip(self.exprs.dense_ranks(&values)));
        }
        Transition {
            guard: self.bit(command.guard),
            legal: (0..command.choices.len()).map(|index| self.legal(command, index)).collect(),
            updates: updates
                .into_iter()
                .map(|(id, value)| (id, self.word(value).within(self.gates, self.model.variable(id).range)))
                .collect(),
            error: self.hazard(&command.hazards, Gravity::Error),
            limit: self.hazard(&command.hazards, Gravity::Limit),
        }
    }

    fn legal(&mut self, command: &Command, index: usize) -> G::Bit {
        let (gates, choice) = (self.gates, &command.choices[index]);
        let (low, high) = (self.word(choice.low), self.word(choice.high));
        let is_candidate =
            |value: &Word<G::Bit>| gates.not(&gates.or(&value.less(gates, &low), &high.less(gates, value)));
        match self.choices[index].clone() {
            Input::Binary(value) => gates.and(&is_candidate(&value), &self.bit(choice.legal)),
            Input::OneHot { first, bits } => {
                // From the last bit back: whether none so far is set, and whether just one is, legally.
                let (mut none, mut one) = (gates.constant(true), gates.constant(false));
                for (value, bit) in (first..first + bits.len() as i32).zip(&bits).rev() {
                    let guard = self.exprs.with_choice(choice.legal, index, value);
                    let guard = gates.and(&is_candidate(&Word::constant(value)), &self.bit(guard));
                    one = gates.ite(bit, &gates.and(&none, &guard), &one);
                    none = gates.and(&none, &gates.not(bit));
                }
                one
            }
        }
    }

    pub fn word(&mut self, root: Expr) -> Word<G::Bit> {
        let mut pending = vec![root];
        while let Some(&expr) = pending.last() {
            if !self.known.contains_key(&expr) {
                let (operands, before) = (self.exprs.node(expr).operands(), pending.len());
                pending.extend(operands.iter().rev().filter(|operand| !self.known.contains_key(operand)));
                if pending.len() > before {
                    continue;
                }
                let reads_choice = matches!(self.exprs.node(expr), Node::Choice(..))
                    || operands.iter().any(|operand| self.known[operand].1);
                self.chosen.extend(reads_choice.then_some(expr));
                self.known.insert(expr, (self.build(expr), reads_choice));
            }
            pending.pop();
        }
        self.of(root).clone()
    }

    fn of(&self, expr: Expr) -> &Word<G::Bit> {
        &self.known[&expr].0
    }

    /// The first value and the bits of a choice that has a bit for each value.
    fn one_hot(&self, expr: Expr) -> Option<(i32, &[G::Bit])> {
        let Node::Choice(index, _) = *self.exprs.node(expr) else { return None };
        if let Input::OneHot { first, bits } = &self.choices[index] { Some((*first, bits)) } else { None }
    }

    fn is(&self, expr: Expr, value: i32) -> G::Bit {
        if let Some((first, bits)) = self.one_hot(expr) {
            let at = usize::try_from(i64::from(value) - i64::from(first)).ok();
            return at.and_then(|at| bits.get(at).cloned()).unwrap_or_else(|| self.gates.constant(false));
        }
        self.of(expr).equals(self.gates, &Word::constant(value))
    }

    fn build(&self, expr: Expr) -> Word<G::Bit> {
        let (gates, range) = (self.gates, self.exprs.range(expr));
        match *self.exprs.node(expr) {
            Node::Constant(value) => Word::constant(value),
            Node::Variable(id, _) => self.variables[id.index()].clone(),
            Node::Choice(index, _) => match &self.choices[index] {
                Input::Binary(word) => word.clone(),
                Input::OneHot { first, bits } => {
                    let digit = |place: u32| {
                        gates.any(
                            (0usize..)
                                .zip(bits)
                                .filter(|(at, _)| at >> place & 1 != 0)
                                .map(|(_, bit)| bit.clone()),
                        )
                    };
                    Word {
                        low: (*first).into(),
                        bits: (0..bits.len().next_power_of_two().trailing_zeros()).map(digit).collect(),
                    }
                }
            },
            Node::Unary(Unary::Not, a) => Word::boolean(gates.not(&self.of(a).bit(gates))),
            Node::Unary(Unary::Wrap16, a) => self.of(a).within(gates, range),
            Node::Binary(operator, a, b) => self.binary(operator, a, b, range),
            Node::If(condition, a, b) => {
                Word::choose(gates, &self.of(condition).bit(gates), self.of(a), self.of(b), range)
            }
            Node::Select(index, ref items) => {
                let reachable =
                    (0..).zip(items.iter()).filter(|&(at, _)| self.exprs.range(index).contains(at));
                reachable.fold(Word::constant(0), |otherwise, (at, &item)| {
                    Word::choose(gates, &self.is(index, at), self.of(item), &otherwise, range)
                })
            }
            Node::Lookup(index, table) if self.one_hot(index).is_some() => (0..)
                .zip(self.exprs.table(table).iter())
                .fold(Word::constant(0), |otherwise, (at, &value)| {
                    Word::choose(gates, &self.is(index, at), &Word::constant(value), &otherwise, range)
                }),
            Node::Lookup(index, table) => {
                let index = self.of(index);
                self.lookup(self.exprs.table(table), index.low, &index.bits, range)
            }
            Node::Call(ref name, _) => panic!("`{name}` has no meaning outside generated code"),
        }
    }

    fn binary(&self, operator: Binary, left: Expr, right: Expr, range: Interval) -> Word<G::Bit> {
        let (gates, a, b) = (self.gates, self.of(left), self.of(right));
        let divide = || a.divide(gates, b, [left, right].map(|operand| self.exprs.range(operand)));
        let table = |value: &dyn Fn(i32) -> i32| {
            let values: Vec<_> = (0..1 << a.bits.len()).map(|code| value((a.low + code) as i32)).collect();
            self.lookup(&values, 0, &a.bits, range)
        };
        match operator {
            // A table of a narrow word's results is smaller than a multiplier or a divider, and propagates better.
            Binary::Mul if left == right && a.bits.len() <= TABLED_BITS => table(&|a| operator.apply(a, a)),
            Binary::Div | Binary::Mod
                if a.bits.len() <= TABLED_BITS
                    && let Some(b) = self.exprs.value(right) =>
            {
                table(&|a| operator.apply(a, b))
            }
            Binary::Add => a.add(gates, b, range),
            Binary::Sub => a.subtract(gates, b, range),
            Binary::Mul => a.multiply(gates, b, range),
            Binary::Div => divide().0.within(gates, range),
            Binary::Mod => divide().1.within(gates, range),
            Binary::Min => Word::choose(gates, &a.less(gates, b), a, b, range),
            Binary::Max => Word::choose(gates, &a.less(gates, b), b, a, range),
            Binary::Eq => Word::boolean(
                self.exprs.value(right).map_or_else(|| a.equals(gates, b), |value| self.is(left, value)),
            ),
            Binary::Lt => Word::boolean(a.less(gates, b)),
            Binary::And => Word::boolean(gates.and(&a.bit(gates), &b.bit(gates))),
            Binary::Or => Word::boolean(gates.or(&a.bit(gates), &b.bit(gates))),
        }
    }

    /// The element at `first` plus the number that `bits` say, as a tree of multiplexers.
    fn lookup(&self, table: &[i32], first: i64, bits: &[G::Bit], range: Interval) -> Word<G::Bit> {
        let is_outside = first >= table.len() as i64 || first + (1 << bits.len()) <= 0;
        match bits.split_last() {
            _ if is_outside => Word::constant(0),
            None => Word::constant(table[first as usize]),
            Some((top, rest)) => {
                let [lower, upper] =
                    [first, first + (1 << rest.len())].map(|first| self.lookup(table, first, rest, range));
                Word::choose(self.gates, top, &upper, &lower, range)
            }
        }
    }
}
