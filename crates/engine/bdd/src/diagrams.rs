//! OxiDD, behind operations that do not fail one by one.
//!
//! After running out of nodes, or being told to stop, every operation gives false at once.
//! [`Diagrams::checkpoint`] reports that, and must be passed before any result is believed.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use folkmoot_circuit::Gates;
use folkmoot_model::{Halt, Referee};
use num_bigint::BigUint;
use oxidd::bcdd::{BCDDFunction, BCDDManagerRef};
use oxidd::util::num::Natural;
use oxidd::util::{AllocResult, OptBool, SatCountCache};
use oxidd::{
    BooleanFunction, BooleanFunctionQuant, BooleanOperator, Function, FunctionSubst, Manager, ManagerRef,
    Subst,
};

use crate::Sift;

pub type Bdd = BCDDFunction;

/// A node, and its place in the unique table while that grows.
const BYTES_PER_NODE: usize = 32;
const BYTES_PER_CACHE_ENTRY: usize = 20;

/// The sizes of one attempt.
#[derive(Clone, Copy)]
pub struct Stage {
    nodes: usize,
    cache: usize,
    /// The number of live nodes at which to sift first.
    first_sift: Option<usize>,
    is_last: bool,
}

impl Stage {
    pub fn all(memory: usize, sift: Sift) -> Vec<Self> {
        let most = (memory / 8 * 7 / BYTES_PER_NODE).min(1 << 30);
        let mut stages = Vec::new();
        // An operation whose work outgrows the cache repeats it many times over, so the two grow together.
        for (nodes, cache) in [(1 << 19, 1 << 19), (1 << 23, 1 << 22), (1 << 26, 1 << 24), (most, 1 << 25)] {
            let is_stuck = stages.len() >= 2 || nodes >= most && !stages.is_empty();
            let first_sift = if sift == Sift::Always { Some(0) } else { is_stuck.then_some(1 << 12) };
            let cache =
                if sift == Sift::Always { 1 << 12 } else { cache.min((most / 8).next_power_of_two()) };
            stages.push(Self { nodes: nodes.min(most), cache, first_sift, is_last: nodes >= most });
            if nodes >= most {
                break;
            }
        }
        stages
    }
}

/// Variables come in pairs, one for now and one for the next state, that stay next to each other.
pub struct Diagrams<'a> {
    manager: BCDDManagerRef,
    pub referee: &'a dyn Referee,
    stage: Stage,
    constants: [Bdd; 2],
    halt: RefCell<Option<Halt>>,
    operations: Cell<u32>,
    /// The number of nodes, dead ones included, at which to look whether sifting is due; and the number of
    /// live ones that makes it so.
    next_sift: Cell<Option<(usize, usize)>>,
}

impl<'a> Diagrams<'a> {
    pub fn new(pairs: usize, stage: Stage, referee: &'a dyn Referee) -> Result<Self, Halt> {
        referee.poll(stage.cache * BYTES_PER_CACHE_ENTRY)?;
        // OxiDD panics if it cannot start its threads, as under a limit on address space.
        let manager = std::panic::catch_unwind(|| oxidd::bcdd::new_manager(stage.nodes, stage.cache, 1))
            .map_err(|_| Halt::OutOfMemory)?;
        let constants = manager.with_manager_exclusive(|manager| {
            manager.add_vars(2 * pairs as u32);
            [Bdd::f(manager), Bdd::t(manager)]
        });
        // Sifting makes a swap for every two pairs, which only diagrams of about that many nodes can repay.
        let due = stage.first_sift.map(|live| if live == 0 { 0 } else { live.max(pairs * pairs / 4) });
        let next_sift = Cell::new(due.map(|live| (4 * live, live)));
        Ok(Self {
            manager,
            referee,
            stage,
            constants,
            halt: RefCell::new(None),
            operations: Cell::new(0),
            next_sift,
        })
    }

    pub fn checkpoint(&self) -> Result<(), Halt> {
        self.tend();
        self.halt.borrow().clone().map_or(Ok(()), Err)
    }

    /// Asks the referee for leave to go on, and collects or reorders if that is due.
    fn tend(&self) {
        if self.halt.borrow().is_some() {
            return;
        }
        let nodes = self.manager.with_manager_shared(|manager| manager.approx_num_inner_nodes());
        // One operation cannot be interrupted, and may multiply the nodes.
        let bytes =
            (4 * nodes).min(self.stage.nodes) * BYTES_PER_NODE + self.stage.cache * BYTES_PER_CACHE_ENTRY;
        let mut outcome = self.referee.poll(bytes);
        if let Some((_, due)) = self.next_sift.get().filter(|&(look, _)| nodes >= look && outcome.is_ok()) {
            outcome = self.sift_if_larger(due);
        } else if nodes > self.stage.nodes / 4 * 3 {
            // A collection empties the cache, so it only pays if it frees most of the table.
            let most_live = if self.stage.is_last { self.stage.nodes / 3 * 2 } else { self.stage.nodes / 16 };
            outcome = outcome.and(if self.collect() > most_live { Err(Halt::OutOfMemory) } else { Ok(()) });
        }
        *self.halt.borrow_mut() = outcome.err();
    }

    fn collect(&self) -> usize {
        self.manager.with_manager_shared(|manager| {
            manager.gc();
            manager.num_inner_nodes()
        })
    }

    fn sift_if_larger(&self, due: usize) -> Result<(), Halt> {
        /// Beyond this many live nodes, sifting takes longer than it can save.
        const MOST_SIFTED: usize = 1 << 18;
        let live = self.collect();
        if live > MOST_SIFTED.min(self.stage.nodes / 16) {
            self.next_sift.set(None);
        } else if live < due {
            self.next_sift.set(Some((live + 16 * due, due)));
        } else {
            let poll =
                || self.referee.poll(self.stage.cache * BYTES_PER_CACHE_ENTRY + 4 * live * BYTES_PER_NODE);
            let left = self
                .manager
                .with_manager_exclusive(|manager| crate::sift::sift(manager, self.stage.nodes / 2, &poll))?;
            let due = if left > live / 4 * 3 { 8 * left } else { 2 * left }.max(16);
            self.next_sift.set(Some((2 * due, due)));
        }
        Ok(())
    }

    /// Items that stand for the pairs, in the order that those have now.
    pub fn reordered<T: Copy>(&self, items: &[T]) -> Vec<T> {
        let at_level = |manager: &<Bdd as Function>::Manager<'_>, level: usize| {
            items[manager.level_to_var(2 * level as u32) as usize / 2]
        };
        self.manager
            .with_manager_shared(|manager| (0..items.len()).map(|level| at_level(manager, level)).collect())
    }

    fn attempt(&self, operation: impl FnOnce() -> AllocResult<Bdd>) -> Bdd {
        self.operations.set(self.operations.get().wrapping_add(1));
        if self.operations.get().is_multiple_of(8) {
            self.tend();
        }
        if self.halt.borrow().is_some() {
            return self.constant(false);
        }
        operation().unwrap_or_else(|_| {
            *self.halt.borrow_mut() = Some(Halt::OutOfMemory);
            self.constant(false)
        })
    }

    pub fn variable(&self, variable: u32) -> Bdd {
        self.attempt(|| self.manager.with_manager_shared(|manager| Bdd::var(manager, variable)))
    }

    pub fn cube(&self, variables: impl IntoIterator<Item = u32>) -> Bdd {
        let mut variables: Vec<_> = variables.into_iter().collect();
        variables.sort_unstable();
        self.all(variables.into_iter().rev().map(|variable| self.variable(variable)))
    }

    pub fn is_empty(&self, set: &Bdd) -> bool {
        *set == self.constants[0]
    }

    pub fn without(&self, set: &Bdd, removed: &Bdd) -> Bdd {
        self.attempt(|| removed.imp_strict(set))
    }

    /// Whether `a` and `b` both hold for some values of the cube's variables.
    pub fn exists(&self, a: &Bdd, b: &Bdd, cube: &Bdd) -> Bdd {
        self.tend();
        self.attempt(|| a.apply_exists(BooleanOperator::And, b, cube))
    }

    /// Whether `a` implies `b` for all values of the cube's variables.
    pub fn for_all(&self, a: &Bdd, b: &Bdd, cube: &Bdd) -> Bdd {
        self.not(&self.exists(a, &self.not(b), cube))
    }

    pub fn substitute(&self, set: &Bdd, substitution: &Subst<Bdd>) -> Bdd {
        self.tend();
        self.attempt(|| set.substitute(substitution))
    }

    /// The variables that a function reads.
    pub fn support(&self, function: &Bdd) -> BTreeSet<u32> {
        let (mut support, mut seen, mut pending) =
            (BTreeSet::new(), foldhash::HashSet::default(), vec![function.clone()]);
        while let Some(function) = pending.pop() {
            if let Some((then, otherwise)) = function.cofactors() {
                support.insert(function.with_manager_shared(|manager, edge| {
                    manager.level_to_var(manager.get_node(edge).level())
                }));
                pending.extend([then, otherwise].into_iter().filter(|child| seen.insert(child.clone())));
            }
        }
        support
    }

    /// A value for each variable that makes the set true, false where it can be.
    pub fn pick(&self, set: &Bdd) -> Option<Vec<bool>> {
        Some(set.pick_cube(|_, _, _| false)?.into_iter().map(|value| value == OptBool::True).collect())
    }

    /// The number of ways to make the set true, if it reads only so many of the variables.
    pub fn count(&self, set: &Bdd, variables: u32) -> BigUint {
        let all = self.manager.with_manager_shared(|manager| manager.num_levels());
        let count: Natural =
            set.sat_count(all, &mut SatCountCache::<_, foldhash::fast::RandomState>::default());
        count.to_string().parse::<BigUint>().expect("a count is a natural number") >> (all - variables)
    }
}

impl Gates for Diagrams<'_> {
    type Bit = Bdd;

    fn constant(&self, value: bool) -> Bdd {
        self.constants[usize::from(value)].clone()
    }

    fn not(&self, a: &Bdd) -> Bdd {
        self.attempt(|| a.not())
    }

    fn and(&self, a: &Bdd, b: &Bdd) -> Bdd {
        self.attempt(|| a.and(b))
    }

    fn or(&self, a: &Bdd, b: &Bdd) -> Bdd {
        self.attempt(|| a.or(b))
    }

    fn xor(&self, a: &Bdd, b: &Bdd) -> Bdd {
        self.attempt(|| a.xor(b))
    }

    fn ite(&self, condition: &Bdd, then: &Bdd, otherwise: &Bdd) -> Bdd {
        self.attempt(|| condition.ite(then, otherwise))
    }
}
