//! States and choices as values of the diagrams' variables.

use std::cell::RefCell;

use foldhash::HashMap;
use folkmoot_circuit::{Circuit, Gates, Input, Transition, Word};
use folkmoot_model::{Choice, Command, Expr, Gravity, Halt, Model, State, VarId};
use num_bigint::BigUint;
use oxidd::{BooleanFunction, Subst};

use crate::diagrams::{Bdd, Diagrams};
use crate::order::{Place, is_one_hot, width};

pub struct Encoding<'a> {
    pub model: &'a Model,
    pub diagrams: &'a Diagrams<'a>,
    pub circuit: RefCell<Circuit<'a, Diagrams<'a>>>,
    numbers: HashMap<Place, u32>,
    /// For each variable, the numbers of its bits, lowest first. Those of its next value are one higher.
    bits: Vec<Vec<u32>>,
    pub initial: Bdd,
}

impl<'a> Encoding<'a> {
    pub fn new(model: &'a Model, diagrams: &'a Diagrams<'a>, order: &[Place]) -> Result<Self, Halt> {
        let numbers: HashMap<_, _> = order.iter().copied().zip((0..).step_by(2)).collect();
        let bits_of = |variable: VarId| {
            (0..model.variable(variable).range.bits())
                .map(|bit| numbers[&Place::State { variable, bit }])
                .collect()
        };
        let bits: Vec<Vec<u32>> = model.variable_ids().map(bits_of).collect();
        let (mut words, mut conditions) = (Vec::new(), Vec::new());
        for (variable, bits) in model.variables.iter().zip(&bits) {
            let code = Word {
                low: variable.range.low.into(),
                bits: bits.iter().map(|&bit| diagrams.variable(bit)).collect(),
            };
            conditions.push(diagrams.not(&Word::constant(variable.range.high).less(diagrams, &code)));
            // Backward search passes through unused codes; giving them a meaning keeps its diagrams regular.
            words.push(if model.scheduler.is_none() {
                Word::saturating(diagrams, variable.range, code.bits)
            } else {
                code
            });
        }
        let mut circuit = Circuit::new(diagrams, model, words);
        let initial =
            diagrams.and(&diagrams.all(conditions.into_iter().rev()), &diagrams.all(circuit.initial()));
        diagrams.checkpoint().map(|()| Self {
            model,
            diagrams,
            circuit: circuit.into(),
            numbers,
            bits,
            initial,
        })
    }

    pub fn condition(&self, condition: Expr) -> Bdd {
        self.circuit.borrow_mut().bit(condition)
    }

    /// The states whose moves matter to a property.
    pub fn needs_moves(&self, property: usize) -> Bdd {
        let condition = self
            .model
            .needs_moves(&mut self.circuit.borrow_mut().exprs, self.model.properties[property].formula);
        self.condition(condition)
    }

    /// The states from which no step may be taken, and those in which a property cannot be evaluated.
    pub fn faulty_states(&self, gravity: Gravity) -> [Bdd; 2] {
        let mut circuit = self.circuit.borrow_mut();
        let in_properties = self
            .diagrams
            .any(self.model.properties.iter().map(|property| circuit.hazard(&property.hazards, gravity)));
        [circuit.hazard(&self.model.hazards, gravity), in_properties]
    }

    pub fn choice_bits(&self, index: usize, choice: &Choice) -> Vec<u32> {
        (0..width(self.model, choice)).map(|bit| self.numbers[&Place::Choice { index, bit }]).collect()
    }

    pub fn transition(&self, command: &Command) -> Transition<Bdd> {
        let input = |(index, choice): (usize, &Choice)| {
            let first = choice.range(&self.model.exprs).low;
            let bits =
                self.choice_bits(index, choice).into_iter().map(|bit| self.diagrams.variable(bit)).collect();
            if is_one_hot(self.model, choice) {
                Input::OneHot { first, bits }
            } else {
                Input::Binary(Word { low: first.into(), bits })
            }
        };
        self.circuit.borrow_mut().transition(command, command.choices.iter().enumerate().map(input).collect())
    }

    /// The numbers of the variables' bits, now or in the next state.
    pub fn bits(&self, variables: &[VarId], next: bool) -> Vec<u32> {
        variables.iter().flat_map(|id| &self.bits[id.index()]).map(|bit| bit + u32::from(next)).collect()
    }

    pub fn cube(&self, variables: &[VarId], next: bool) -> Bdd {
        self.diagrams.cube(self.bits(variables, next))
    }

    /// Renames the variables' bits to those of the next state, or back.
    pub fn renaming(&self, variables: &[VarId], to_next: bool) -> Subst<Bdd> {
        let targets = self.bits(variables, to_next).into_iter().map(|bit| self.diagrams.variable(bit));
        Subst::new(self.bits(variables, !to_next), targets.collect())
    }

    /// That the variable's next value has these bits, or the ones that it has now.
    pub fn becomes(&self, id: VarId, value: Option<&Word<Bdd>>) -> Bdd {
        let diagrams = self.diagrams;
        diagrams.all(self.bits[id.index()].iter().enumerate().map(|(at, &bit)| {
            let value = value.map_or_else(|| diagrams.variable(bit), |word| word.bits[at].clone());
            diagrams.not(&diagrams.xor(&diagrams.variable(bit + 1), &value))
        }))
    }

    fn assignment(&self, state: &[i32]) -> impl Iterator<Item = (u32, bool)> {
        self.bits.iter().zip(&self.model.variables).zip(state).flat_map(|((bits, variable), value)| {
            let code = value.wrapping_sub(variable.range.low);
            bits.iter().enumerate().map(move |(at, &bit)| (bit, code >> at & 1 != 0))
        })
    }

    pub fn contains(&self, set: &Bdd, state: &[i32]) -> bool {
        set.eval(self.assignment(state))
    }

    pub fn singleton(&self, state: &[i32]) -> Bdd {
        let mut literals: Vec<_> = self.assignment(state).collect();
        literals.sort_unstable();
        let literal = |(bit, value)| {
            if value { self.diagrams.variable(bit) } else { self.diagrams.not(&self.diagrams.variable(bit)) }
        };
        self.diagrams.all(literals.into_iter().rev().map(literal))
    }

    /// Some state of a set that holds no unused code, unless it is empty.
    pub fn some_state(&self, set: &Bdd) -> Result<Option<State>, Halt> {
        self.diagrams.checkpoint()?;
        let decode = |values: Vec<bool>| {
            self.bits
                .iter()
                .zip(&self.model.variables)
                .map(|(bits, variable)| variable.range.low.wrapping_add(number(bits, &values)))
                .collect()
        };
        Ok(self.diagrams.pick(set).map(decode))
    }

    /// The value that a choice has under an assignment to all bits.
    pub fn chosen(&self, index: usize, choice: &Choice, values: &[bool]) -> i32 {
        let bits = self.choice_bits(index, choice);
        let hot =
            bits.iter().position(|&bit| values[bit as usize]).filter(|_| is_one_hot(self.model, choice));
        choice
            .range(&self.model.exprs)
            .low
            .wrapping_add(hot.map_or_else(|| number(&bits, values), |at| at as i32))
    }

    pub fn count(&self, set: &Bdd) -> BigUint {
        self.diagrams.count(set, self.bits.iter().map(|bits| bits.len() as u32).sum())
    }
}

fn number(bits: &[u32], values: &[bool]) -> i32 {
    bits.iter().rev().fold(0, |number, &bit| number << 1 | i32::from(values[bit as usize]))
}
