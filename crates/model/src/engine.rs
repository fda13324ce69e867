//! The contract between an engine and whoever runs it.

use num_bigint::BigUint;

use crate::{Gravity, Interpreter, Model, Move, State};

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

impl Route {
    /// The moves along a path of states, and one from its end that meets a hazard of the given gravity, unless
    /// that state does so itself. It lists each state's moves.
    pub fn along(model: &Model, path: &[State], gravity: Gravity) -> Self {
        let interpreter = Interpreter::new(model);
        let step = |pair: &[State]| {
            interpreter
                .find_move(&pair[0], |by| interpreter.apply(&pair[0], by).is_ok_and(|next| next == pair[1]))
        };
        let end = &path[path.len() - 1];
        let is_faulty = |by: &Move| match interpreter.apply(end, by) {
            Err(fault) => fault.gravity == gravity,
            Ok(_) => gravity == Gravity::Warning && !interpreter.warnings(end, by).is_empty(),
        };
        let last = interpreter.check_state(end).ok().and_then(|()| interpreter.find_move(end, is_faulty));
        Self { initial: path[0].clone(), moves: path.windows(2).map_while(step).collect(), last }
    }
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

    /// A good move for a prover who makes every choice, if the engine has one at hand. It spares a search
    /// among very many joint moves.
    fn suggest(&mut self, _purpose: crate::Purpose, _state: &[i32]) -> Option<Move> {
        None
    }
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

/// All that evidence needs when one path, or the lack of any, settles a property.
pub struct OnePath<'m> {
    model: &'m Model,
    /// What the path shows its claim to be.
    truth: bool,
    length: u32,
    /// For each state, the numbers of steps after which the path is there.
    visits: foldhash::HashMap<State, Vec<u32>>,
    /// Empty if only the states are known.
    moves: Vec<Move>,
}

impl<'m> OnePath<'m> {
    pub fn new(model: &'m Model, truth: bool, path: &[State]) -> Self {
        let mut visits = foldhash::HashMap::<_, Vec<_>>::default();
        path.iter().zip(0..).for_each(|(state, taken)| visits.entry(state.clone()).or_default().push(taken));
        Self { model, truth, length: path.len() as u32, visits, moves: Vec::new() }
    }

    pub fn by(self, moves: Vec<Move>) -> Self {
        Self { moves, ..self }
    }

    /// After how many steps the path is last in this position.
    fn place(&self, claim: usize, steps_left: u32, state: &[i32]) -> Option<u32> {
        let count = self.model.temporal_claim(claim)?.steps();
        self.visits
            .get(state)?
            .iter()
            .copied()
            .rfind(|&taken| count.is_none_or(|count| count - steps_left == taken))
    }
}

impl Findings for OnePath<'_> {
    fn lookup(&mut self, claim: usize, steps_left: u32, state: &[i32]) -> Known {
        match self.place(claim, steps_left, state) {
            Some(taken) if self.truth => Known::True { rank: self.length - 1 - taken },
            Some(_) => Known::False,
            None => Known::Unknown,
        }
    }

    fn suggest(&mut self, purpose: crate::Purpose, state: &[i32]) -> Option<Move> {
        let last = self.place(purpose.claim, purpose.steps_left, state)?;
        // The last state of a lasso goes on as it did the first time.
        let taken =
            if last + 1 == self.length && purpose.steps_left == 0 { self.visits[state][0] } else { last };
        self.moves.get(taken as usize).cloned()
    }
}

/// Exact numbers of reachable states.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counts {
    pub states: BigUint,
    pub initial_states: BigUint,
    /// The number of states once control points are left out.
    pub data_states: BigUint,
}
