//! Decision diagrams from the players' moves to integers: one level for each player, one edge for each move.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;
use folkmoot_model::{Binary, Exprs, Interval, Unary};
use hashbrown::HashTable;

/// Equal functions have equal numbers.
pub type Diagram = u32;

/// The level of a constant: below every player's.
pub const LEAF: u32 = u32::MAX;

/// The constants in this range have fixed numbers, so that they need no lookup.
const SMALL: Interval = Interval::new(-128, 383);
pub const ZERO: Diagram = -SMALL.low as Diagram;
const ONE: Diagram = ZERO + 1;

#[derive(Clone, Copy)]
struct Entry {
    level: u32,
    first_child: u32,
    range: Interval,
}

/// An operation on up to three diagrams. Unused operands are [`ZERO`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Unary(Unary),
    Binary(Binary),
    If,
    Lookup(u32),
}

pub struct Diagrams {
    /// How many moves each level has.
    pub arities: Vec<usize>,
    entries: Vec<Entry>,
    children: Vec<Diagram>,
    unique: HashTable<Diagram>,
    constants: HashMap<i32, Diagram>,
    /// Recent results. A newer one may take an older one's place.
    cache: Vec<([u32; 4], Diagram)>,
    stack: Vec<Diagram>,
}

impl Diagrams {
    pub fn new(arities: Vec<usize>) -> Self {
        let entries = SMALL
            .values()
            .map(|value| Entry { level: LEAF, first_child: 0, range: Interval::point(value) })
            .collect();
        let (unique, constants, cache) =
            (HashTable::new(), HashMap::default(), vec![Default::default(); 1 << 11]);
        Self { arities, entries, children: Vec::new(), unique, constants, cache, stack: Vec::new() }
    }

    pub fn bytes(&self) -> usize {
        3 * size_of_val(&self.entries[..])
            + 2 * size_of_val(&self.children[..])
            + size_of_val(&self.cache[..])
    }

    #[inline]
    pub fn level(&self, diagram: Diagram) -> u32 {
        self.entries[diagram as usize].level
    }

    /// The least and the greatest value.
    #[inline]
    pub fn range(&self, diagram: Diagram) -> Interval {
        self.entries[diagram as usize].range
    }

    /// What is left once the player of `level`, above whom the diagram tests nobody, has made a move.
    #[inline]
    pub fn after(&self, diagram: Diagram, level: u32, chosen: usize) -> Diagram {
        let entry = self.entries[diagram as usize];
        if entry.level == level { self.children[entry.first_child as usize + chosen] } else { diagram }
    }

    #[inline]
    pub fn constant(&mut self, value: i32) -> Diagram {
        if SMALL.contains(value) {
            return (value - SMALL.low) as Diagram;
        }
        *self.constants.entry(value).or_insert_with(|| {
            self.entries.push(Entry { level: LEAF, first_child: 0, range: Interval::point(value) });
            self.entries.len() as Diagram - 1
        })
    }

    /// The diagram with these children, which test only deeper levels.
    pub fn branch(&mut self, level: u32, mut child: impl FnMut(&mut Self, usize) -> Diagram) -> Diagram {
        let base = self.stack.len();
        for chosen in 0..self.arities[level as usize] {
            let child = child(self, chosen);
            self.stack.push(child);
        }
        let Self { arities, entries, children, unique, stack, .. } = self;
        let new = &stack[base..];
        let diagram = if new.iter().all(|&child| child == new[0]) {
            new[0]
        } else {
            let content = |diagram: Diagram| {
                let Entry { level, first_child, .. } = entries[diagram as usize];
                (level, &children[first_child as usize..][..arities[level as usize]])
            };
            let hash = |content: (u32, &[Diagram])| FixedState::default().hash_one(content);
            let fresh = entries.len() as Diagram;
            let slot = unique.entry(
                hash((level, new)),
                |&old| content(old) == (level, new),
                |&old| hash(content(old)),
            );
            let diagram = *slot.or_insert(fresh).get();
            if diagram == fresh {
                let range = new.iter().fold(entries[new[0] as usize].range, |range, &child| {
                    range.hull(entries[child as usize].range)
                });
                entries.push(Entry { level, first_child: children.len() as u32, range });
                children.extend_from_slice(new);
            }
            diagram
        };
        self.stack.truncate(base);
        if self.entries.len() * 4 > self.cache.len() && self.cache.len() < 1 << 22 {
            self.cache = vec![Default::default(); self.cache.len() * 4];
        }
        diagram
    }

    pub fn apply(&mut self, exprs: &Exprs, operation: Operation, operands: [Diagram; 3]) -> Diagram {
        let [a, b, c] = operands;
        let level = self.level(a).min(self.level(b)).min(self.level(c));
        let (left, right) = (self.range(a), self.range(b));
        let code = match operation {
            Operation::Unary(operator) if level == LEAF => return self.constant(operator.apply(left.low)),
            Operation::Binary(operator) if level == LEAF => {
                return self.constant(operator.apply(left.low, right.low));
            }
            Operation::Lookup(table) if level == LEAF => {
                return self
                    .constant(exprs.table(table as usize).get(left.low as usize).copied().unwrap_or(0));
            }
            Operation::If if a == ONE || b == c => return b,
            Operation::If if a == ZERO => return c,
            Operation::Binary(Binary::Add | Binary::Sub) if b == ZERO => return a,
            Operation::Binary(Binary::Add) if a == ZERO => return b,
            Operation::Binary(Binary::Min | Binary::And) if left.high <= right.low => return a,
            Operation::Binary(Binary::Min | Binary::And) if right.high <= left.low => return b,
            Operation::Binary(Binary::Max | Binary::Or) if left.high <= right.low => return b,
            Operation::Binary(Binary::Max | Binary::Or) if right.high <= left.low => return a,
            Operation::Binary(operator @ (Binary::Eq | Binary::Lt | Binary::Mul))
                if let Some(value) = left.binary(operator, right).value() =>
            {
                return self.constant(value);
            }
            Operation::If => 1,
            Operation::Unary(operator) => 2 + operator as u32,
            Operation::Binary(operator) => 8 + operator as u32,
            Operation::Lookup(table) => 32 + table,
        };
        let key = [code, a, b, c];
        let hash = FixedState::default()
            .hash_one(u128::from(code) << 96 | u128::from(a) << 64 | u128::from(b) << 32 | u128::from(c))
            as usize;
        let (cached, result) = self.cache[hash & (self.cache.len() - 1)];
        if cached == key {
            return result;
        }
        let result = self.branch(level, |this, chosen| {
            this.apply(exprs, operation, operands.map(|operand| this.after(operand, level, chosen)))
        });
        let place = hash & (self.cache.len() - 1);
        self.cache[place] = (key, result);
        result
    }
}
