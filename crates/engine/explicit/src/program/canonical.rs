//! The program that maps all states that differ only by a symmetry to one of them.
//!
//! Interchangeable agents are sorted by their variables, with Batcher's merge exchange (Knuth, algorithm
//! 5.2.2M): it has no branches. A shared variable that names an agent counts as a bit of that agent, so
//! agents that tie are alike in every way, and the form is unique.

use folkmoot_model::{Model, Symmetry, VarId};

use super::Operation::*;
use super::builder::Builder;
use super::{Program, Register, Statement};
use crate::layout::Layout;

/// Keys are compared as signed numbers.
const KEY_BITS: u32 = 63;

/// Emits the canonical state. `None` if every state is its own.
pub fn canonical(model: &Model, layout: &Layout, symmetries: &[Symmetry]) -> Option<Program> {
    if symmetries.is_empty() {
        return None;
    }
    let mut state = Rewritten { builder: Builder::new(&model.exprs, layout), words: Vec::new() };
    state.words = (0..layout.words).map(|word| state.builder.word(word)).collect();
    symmetries.iter().for_each(|symmetry| state.sort(symmetry));
    state.builder.push(Statement::Emit(state.words));
    Some(state.builder.finish(layout.words))
}

struct Rewritten<'a> {
    builder: Builder<'a>,
    words: Vec<Register>,
}

/// Bits that lie side by side in a state.
#[derive(Clone, Copy)]
struct Stretch {
    word: usize,
    shift: u32,
    bits: u32,
}

impl Rewritten<'_> {
    fn stretch(&self, id: VarId) -> Stretch {
        let field = self.builder.layout.field(id);
        Stretch { word: field.word, shift: field.shift, bits: field.bits }
    }

    fn extract(&mut self, from: Register, shift: u32, bits: u32) -> Register {
        let shifted = self.builder.compute_with(ShiftRight, from, shift);
        self.builder.compute_with(And, shifted, ((1u64 << bits) - 1) as i64)
    }

    fn get(&mut self, at: Stretch) -> Register {
        self.extract(self.words[at.word], at.shift, at.bits)
    }

    fn set(&mut self, at: Stretch, value: Register) {
        let mask = ((1u64 << at.bits) - 1) << at.shift;
        let cleared = self.builder.compute_with(And, self.words[at.word], !mask as i64);
        self.words[at.word] = self.builder.insert(cleared, value, at.shift);
    }

    /// For each part of an agent, where each agent has it. Variables that are neighbours in all move as one.
    fn columns(&self, symmetry: &Symmetry) -> Vec<Vec<Stretch>> {
        let mut columns: Vec<Vec<Stretch>> = Vec::new();
        for index in 0..symmetry.agents[0].variables.len() {
            let column: Vec<_> =
                symmetry.agents.iter().map(|agent| self.stretch(agent.variables[index])).collect();
            let continues = |(last, next): (&Stretch, &Stretch)| {
                (last.word, last.shift + last.bits) == (next.word, next.shift)
                    && last.bits + next.bits <= KEY_BITS
            };
            match columns.last_mut() {
                _ if column[0].bits == 0 => {}
                Some(last) if last.iter().zip(&column).all(continues) => {
                    last.iter_mut().for_each(|last| last.bits += column[0].bits)
                }
                _ => columns.push(column),
            }
        }
        columns
    }

    fn sort(&mut self, symmetry: &Symmetry) {
        let columns = self.columns(symmetry);
        // Each part's word and shift in a key.
        let (mut places, mut next) = (Vec::new(), (0, 0));
        for bits in columns.iter().map(|column| column[0].bits).chain(symmetry.pointers.iter().map(|_| 1)) {
            let place = if next.1 + bits > KEY_BITS { (next.0 + 1, 0) } else { next };
            places.push(place);
            next = (place.0, place.1 + bits);
        }
        let pointers: Vec<_> = symmetry.pointers.iter().map(|&id| (id, self.get(self.stretch(id)))).collect();
        let code = |this: &Self, id, at: usize| symmetry.agents[at].id - this.builder.layout.field(id).low;
        let mut keys = vec![vec![self.builder.constant(0); next.0 + 1]; symmetry.agents.len()];
        for (at, key) in keys.iter_mut().enumerate() {
            let mut parts: Vec<_> = columns.iter().map(|column| self.get(column[at])).collect();
            for &(id, value) in &pointers {
                parts.push(self.builder.compute_with(Eq, value, code(self, id, at)));
            }
            for (part, &(word, shift)) in parts.into_iter().zip(&places) {
                key[word] = self.builder.insert(key[word], part, shift);
            }
        }
        for (low, high) in merge_exchange(keys.len()) {
            [keys[low], keys[high]] = self.ordered(&keys[low], &keys[high]);
        }
        for (column, &(word, shift)) in columns.iter().zip(&places) {
            for (&stretch, key) in column.iter().zip(&keys) {
                let value = self.extract(key[word], shift, stretch.bits);
                self.set(stretch, value);
            }
        }
        for (&(id, mut value), &(word, shift)) in pointers.iter().zip(&places[columns.len()..]) {
            for (at, key) in keys.iter().enumerate() {
                let (is_named, code) = (self.extract(key[word], shift, 1), code(self, id, at));
                let code = self.builder.constant(code);
                value = self.builder.pick(is_named, code, value);
            }
            self.set(self.stretch(id), value);
        }
    }

    fn ordered(&mut self, a: &[Register], b: &[Register]) -> [Vec<Register>; 2] {
        let builder = &mut self.builder;
        if let ([a], [b]) = (a, b) {
            return [Min, Max].map(|operation| vec![builder.compute(operation, *a, *b)]);
        }
        let is_less = a.iter().zip(b).fold(builder.constant(0), |so_far, (&a, &b)| {
            let (is_equal, is_less) = (builder.compute(Eq, a, b), builder.compute(Lt, a, b));
            builder.pick(is_equal, so_far, is_less)
        });
        [(a, b), (b, a)].map(|(a, b)| a.iter().zip(b).map(|(&a, &b)| builder.pick(is_less, a, b)).collect())
    }
}

/// The pairs of places to put in order, one after another, that sort so many items.
fn merge_exchange(count: usize) -> Vec<(usize, usize)> {
    let (mut pairs, top) = (Vec::new(), count.next_power_of_two() / 2);
    let halvings = || std::iter::successors(Some(top), |it| Some(it / 2)).take_while(|&it| it > 0);
    for bit in halvings() {
        let merges = halvings().take_while(|&size| size > bit).map(|size| (size - bit, bit));
        for (distance, side) in [(bit, 0)].into_iter().chain(merges) {
            pairs.extend((0..count - distance).filter(|at| at & bit == side).map(|at| (at, at + distance)));
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    /// A network that sorts all lists of zeros and ones sorts all lists.
    #[test]
    fn merge_exchange_sorts() {
        for count in 1..=12 {
            let pairs = super::merge_exchange(count);
            for bits in 0..1u32 << count {
                let mut items: Vec<_> = (0..count).map(|at| bits >> at & 1).collect();
                for &(low, high) in &pairs {
                    (items[low], items[high]) = (items[low].min(items[high]), items[low].max(items[high]));
                }
                assert!(items.is_sorted());
            }
        }
    }
}
