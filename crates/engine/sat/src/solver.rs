//! CaDiCaL behind a circuit builder. Equal gates are shared, and only the gates that a query reaches become
//! clauses (Tseitin's encoding).

use std::cell::{Cell, RefCell};

use cadical_sys::{CaDiCal, Status, Terminator};
use foldhash::HashMap;
use folkmoot_circuit::Gates;
use folkmoot_model::Halt;

/// A variable's number, negated for its negation.
pub type Literal = i32;

pub const TRUE: Literal = 1;
pub const FALSE: Literal = -1;

const BYTES_PER_GATE: usize = 500;
const BYTES_PER_LEARNED_CLAUSE: usize = 250;

/// What all solvers of one run share: a count of their work and memory, and whom to ask for leave to go on.
pub struct Budget<'a> {
    ask: &'a dyn Fn(usize) -> Result<(), Halt>,
    effort: Cell<u64>,
    bytes: Cell<usize>,
    halt: RefCell<Option<Halt>>,
}

impl<'a> Budget<'a> {
    pub fn new(ask: &'a dyn Fn(usize) -> Result<(), Halt>) -> Self {
        Self { ask, effort: Cell::new(0), bytes: Cell::new(0), halt: RefCell::new(None) }
    }

    pub fn effort(&self) -> u64 {
        self.effort.get()
    }

    fn poll(&self) -> Result<(), Halt> {
        (self.ask)(self.bytes.get())
    }
}

struct Interrupter(&'static Budget<'static>);

impl Terminator for Interrupter {
    fn terminated(&mut self) -> bool {
        let budget = self.0;
        budget.effort.set(budget.effort() + 1);
        if budget.effort().is_multiple_of(8)
            && let Err(halt) = budget.poll()
        {
            *budget.halt.borrow_mut() = Some(halt);
        }
        budget.halt.borrow().is_some()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Gate {
    Input,
    And(Literal, Literal),
    Xor(Literal, Literal),
    Ite(Literal, Literal, Literal),
}

#[derive(Default)]
struct Table {
    /// By variable, each with whether the solver knows it.
    gates: Vec<(Gate, bool)>,
    numbers: HashMap<Gate, Literal>,
}

pub struct Solver<'a> {
    cadical: RefCell<CaDiCal>,
    table: RefCell<Table>,
    budget: &'a Budget<'a>,
    /// Its share of the budget's bytes.
    bytes: Cell<usize>,
}

impl<'a> Solver<'a> {
    /// `is_light` suits very many easy queries: it spares them the solver's preparations.
    pub fn new(budget: &'a Budget<'a>, is_light: bool) -> Self {
        let mut cadical = CaDiCal::new();
        cadical.set("quiet", 1);
        if is_light {
            cadical.configure("plain");
            cadical.set("lucky", 0);
        }
        // SAFETY: only `cadical` holds the reference, and it is dropped with `self`, which borrows the budget.
        cadical.connect_terminator(Interrupter(unsafe {
            std::mem::transmute::<&'a Budget<'a>, &'static Budget<'static>>(budget)
        }));
        cadical.clause6(&[TRUE]);
        let table = Table { gates: vec![(Gate::Input, true); 2], numbers: HashMap::default() };
        Self { cadical: cadical.into(), table: table.into(), budget, bytes: Cell::new(0) }
    }

    pub fn input(&self) -> Literal {
        let gates = &mut self.table.borrow_mut().gates;
        gates.push((Gate::Input, false));
        gates.len() as Literal - 1
    }

    pub fn clause(&self, literals: &[Literal]) {
        self.encode(literals);
        self.cadical.borrow_mut().clause6(literals);
    }

    pub fn is_satisfiable(&self, assumptions: &[Literal]) -> Result<bool, Halt> {
        self.is_satisfiable_with(assumptions, &[])
    }

    /// `clause`, unless it is empty, holds for this query only.
    pub fn is_satisfiable_with(&self, assumptions: &[Literal], clause: &[Literal]) -> Result<bool, Halt> {
        self.encode(assumptions);
        self.encode(clause);
        self.account()?;
        let mut cadical = self.cadical.borrow_mut();
        assumptions.iter().for_each(|&literal| cadical.assume(literal));
        clause.iter().chain(clause.first().map(|_| &0)).for_each(|&literal| cadical.constrain(literal));
        let status = cadical.solve();
        match self.budget.halt.take() {
            None if status != Status::UNKNOWN => Ok(status == Status::SATISFIABLE),
            halt => Err(halt.unwrap_or(Halt::Stopped)),
        }
    }

    /// Brings the budget up to date, and asks for leave to go on.
    pub fn account(&self) -> Result<(), Halt> {
        let learned = self.cadical.borrow().redundant() as usize;
        let bytes = self.table.borrow().gates.len() * BYTES_PER_GATE + learned * BYTES_PER_LEARNED_CLAUSE;
        self.budget.bytes.set(self.budget.bytes.get() + bytes - self.bytes.replace(bytes));
        self.budget.effort.set(self.budget.effort() + 1);
        self.budget.poll()
    }

    /// After a satisfiable query. A variable that no query has reached is false.
    pub fn value(&self, literal: Literal) -> bool {
        let is_known = self.table.borrow().gates[literal.unsigned_abs() as usize].1;
        (is_known && self.cadical.borrow_mut().val(literal.abs()) > 0) == (literal > 0)
    }

    /// After a satisfiable query: `low` plus the number that the bits say.
    pub fn number(&self, low: i64, bits: &[Literal]) -> i32 {
        (low + bits.iter().rev().fold(0, |number, &bit| number << 1 | i64::from(self.value(bit)))) as i32
    }

    /// After an unsatisfiable query: whether this assumption was needed.
    pub fn was_needed(&self, assumption: Literal) -> bool {
        self.cadical.borrow_mut().failed(assumption)
    }

    fn encode(&self, literals: &[Literal]) {
        let (mut table, mut cadical) = (self.table.borrow_mut(), self.cadical.borrow_mut());
        let mut pending: Vec<_> = literals
            .iter()
            .copied()
            .filter(|literal| !table.gates[literal.unsigned_abs() as usize].1)
            .collect();
        while let Some(output) = pending.pop().map(Literal::abs) {
            let (gate, is_known) = &mut table.gates[output as usize];
            if std::mem::replace(is_known, true) {
                continue;
            }
            let (clauses, inputs): (&[&[Literal]], &[Literal]) = match *gate {
                Gate::Input => (&[&[output, -output]], &[]),
                Gate::And(a, b) => (&[&[-output, a], &[-output, b], &[output, -a, -b]], &[a, b]),
                Gate::Xor(a, b) => {
                    (&[&[-output, a, b], &[-output, -a, -b], &[output, -a, b], &[output, a, -b]], &[a, b])
                }
                Gate::Ite(c, a, b) => (
                    &[
                        &[-output, -c, a],
                        &[-output, c, b],
                        &[output, -c, -a],
                        &[output, c, -b],
                        &[-output, a, b],
                        &[output, -a, -b],
                    ],
                    &[c, a, b],
                ),
            };
            clauses.iter().for_each(|clause| cadical.clause6(clause));
            pending.extend(inputs);
        }
    }

    fn gate(&self, gate: Gate) -> Literal {
        let Table { gates, numbers } = &mut *self.table.borrow_mut();
        *numbers.entry(gate).or_insert_with(|| {
            gates.push((gate, false));
            gates.len() as Literal - 1
        })
    }
}

impl Drop for Solver<'_> {
    fn drop(&mut self) {
        self.budget.bytes.set(self.budget.bytes.get() - self.bytes.get());
    }
}

impl Gates for Solver<'_> {
    type Bit = Literal;

    fn constant(&self, value: bool) -> Literal {
        if value { TRUE } else { FALSE }
    }

    fn not(&self, a: &Literal) -> Literal {
        -a
    }

    fn and(&self, &a: &Literal, &b: &Literal) -> Literal {
        match (a, b) {
            (FALSE, _) | (_, FALSE) => FALSE,
            (TRUE, other) | (other, TRUE) => other,
            _ if a.abs() == b.abs() => {
                if a == b {
                    a
                } else {
                    FALSE
                }
            }
            _ => self.gate(Gate::And(a.min(b), a.max(b))),
        }
    }

    fn or(&self, a: &Literal, b: &Literal) -> Literal {
        -self.and(&-a, &-b)
    }

    fn xor(&self, &a: &Literal, &b: &Literal) -> Literal {
        let positive = match (a.abs().min(b.abs()), a.abs().max(b.abs())) {
            (low, high) if low == high => FALSE,
            (TRUE, other) => -other,
            (low, high) => self.gate(Gate::Xor(low, high)),
        };
        positive * a.signum() * b.signum()
    }

    fn ite(&self, &condition: &Literal, &a: &Literal, &b: &Literal) -> Literal {
        match (condition, a, b) {
            (..0, _, _) => self.ite(&-condition, &b, &a),
            _ if condition == TRUE || a == b => a,
            _ if a == -b => self.xor(&condition, &b),
            _ if a == TRUE || a == condition => self.or(&condition, &b),
            _ if a == FALSE || a == -condition => self.and(&-condition, &b),
            _ if b == TRUE || b == -condition => self.or(&-condition, &a),
            _ if b == FALSE || b == condition => self.and(&condition, &a),
            _ => a.signum() * self.gate(Gate::Ite(condition, a.abs(), b * a.signum())),
        }
    }
}
