//! The contract between an engine and whoever runs it.

use num_bigint::BigUint;

use crate::{Move, State};

/// An engine's line to the outside. Several engines may work on the same properties at once.
pub trait Referee: Sync {
    /// To be called about every millisecond, and before a large allocation, with the bytes that the engine
    /// holds or is about to. It may wait for the engine's turn.
    fn poll(&self, bytes: usize) -> Result<(), Halt>;

    /// How many threads the engine may use for now.
    fn threads(&self) -> usize;

    /// How many bytes all engines may use together.
    fn memory(&self) -> usize;

    /// How far the engine has come: the states that it has met, and the number of steps that it has covered.
    fn progress(&self, states: u64, depth: Option<u32>);

    /// Whether nobody has decided the property yet.
    fn is_open(&self, property: usize) -> bool;

    /// The property holds in every initial state.
    fn holds(&self, property: usize, findings: &mut dyn Findings);

    fn violated(&self, property: usize, initial: &[i32], findings: &mut dyn Findings);

    /// The engine has met a hazard. An error closes every open property; the search may go on after others.
    fn met(&self, sighting: Route);
}

/// A way to a hazard: that of the last state, of a property in it, or of the move `last` from it.
#[derive(Clone, Debug, Default)]
pub struct Route {
    pub initial: State,
    pub moves: Vec<Move>,
    pub last: Option<Move>,
}

/// Why an engine ends before it has decided every property.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Halt {
    /// It was told to.
    Stopped,
    OutOfMemory,
    /// The model is beyond this engine, for the reason given.
    Beyond(String),
}

/// What an engine learnt on its way to a verdict. Evidence is worked out from it.
pub trait Findings {
    /// What is known of a temporal claim in a state, with so many steps left (0 if it is unbounded).
    ///
    /// An answer must come with what it rests on. So if a claim is `True` and its goal is not known to hold,
    /// the seekers can force, without a fault, a state where the goal is known or the claim is `True` again:
    /// with a lower rank if it is unbounded, and with one step less if not. `False` is the mirror image,
    /// without ranks. Atoms are always known.
    fn lookup(&mut self, claim: usize, steps_left: u32, state: &[i32]) -> Known;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Known {
    /// Evidence prefers successors of low rank, so ranks that count steps give shortest traces.
    True {
        rank: u32,
    },
    False,
    Unknown,
}

/// Exact numbers of reachable states.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counts {
    pub states: BigUint,
    pub initial_states: BigUint,
    /// The number of states once control points are left out.
    pub data_states: BigUint,
}
