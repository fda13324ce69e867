//! Deciding properties by listing every state and move, and iterating each fixpoint.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::ControlFlow;

use crate::{
    Claim, Fault, Formula, Horizon, InitialStates, Interpreter, Model, Move, Property, Role, State, Temporal,
};

/// The whole reachable graph of a small model.
pub struct Reference<'m> {
    interpreter: Interpreter<'m>,
    /// In breadth-first order, so the initial states come first.
    pub states: Vec<State>,
    pub initial_count: usize,
    /// For each state, the fewest steps that reach it.
    pub depths: Vec<usize>,
    /// For each state, its moves and the numbers of the states that they lead to.
    pub edges: Vec<Vec<(Move, usize)>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReferenceError {
    /// A reachable step is faulty, or a property is in a reachable state.
    Fault(Fault),
    TooLarge,
}

impl<'m> Reference<'m> {
    /// The most moves that one state may have.
    pub const MOST_MOVES: usize = 20_000;

    pub fn explore(model: &'m Model, most_states: usize) -> Result<Self, ReferenceError> {
        let interpreter = Interpreter::new(model);
        let mut states: Vec<State> = InitialStates::new(model).take(most_states + 1).collect();
        let mut numbers: HashMap<State, usize> = states.iter().cloned().zip(0..).collect();
        let (initial_count, mut depths, mut edges) = (states.len(), vec![0; states.len()], Vec::new());
        while let Some(state) = states.get(edges.len()).cloned() {
            if states.len() > most_states {
                return Err(ReferenceError::TooLarge);
            }
            interpreter.check_state(&state).map_err(ReferenceError::Fault)?;
            let mut leaving = Vec::new();
            let mut moves = Vec::new();
            let listed = interpreter.each_move(&state, |by| {
                moves.push(by.clone());
                if moves.len() > Self::MOST_MOVES {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            });
            listed.continue_value().ok_or(ReferenceError::TooLarge)?;
            for by in moves {
                let next = interpreter.apply(&state, &by).map_err(ReferenceError::Fault)?;
                let number = *numbers.entry(next).or_insert_with_key(|next| {
                    states.push(next.clone());
                    depths.push(depths[edges.len()] + 1);
                    states.len() - 1
                });
                leaving.push((by, number));
            }
            edges.push(leaving);
        }
        Ok(Self { interpreter, states, initial_count, depths, edges })
    }

    /// How many states there are when control points are left out.
    pub fn data_states(&self) -> usize {
        let variables = &self.interpreter.model.variables;
        let data = |state: &State| -> State {
            state
                .iter()
                .zip(variables)
                .filter(|(_, v)| v.role != Role::Control)
                .map(|(&value, _)| value)
                .collect()
        };
        self.states.iter().map(data).collect::<HashSet<_>>().len()
    }

    pub fn holds(&self, property: &Property) -> Result<bool, ReferenceError> {
        for state in &self.states {
            self.interpreter.check(&property.hazards, state, &[]).map_err(ReferenceError::Fault)?;
        }
        Ok(self.truth(property.formula)[..self.initial_count].iter().all(|&holds| holds))
    }

    /// The formula's truth in each state.
    pub fn truth(&self, formula: Formula) -> Vec<bool> {
        let truth: Vec<bool> = match self.interpreter.model.claim(formula.claim) {
            Claim::Atom(atom) => {
                self.states.iter().map(|state| self.interpreter.holds(*atom, state)).collect()
            }
            Claim::DeadEnd => self.edges.iter().map(Vec::is_empty).collect(),
            Claim::All(parts) => {
                let parts: Vec<_> = parts.iter().map(|&part| self.truth(part)).collect();
                (0..self.states.len()).map(|state| parts.iter().all(|part| part[state])).collect()
            }
            Claim::Temporal(temporal) => self.fixpoint(temporal),
        };
        truth.into_iter().map(|holds| holds != formula.negated).collect()
    }

    fn fixpoint(&self, temporal: &Temporal) -> Vec<bool> {
        let (goal, hold) = (self.truth(temporal.goal), self.truth(temporal.hold));
        let (mut set, rounds) = match temporal.horizon {
            Horizon::Unbounded => (vec![false; self.states.len()], u32::MAX),
            Horizon::Steps { count, last } => (self.truth(last), count),
        };
        for _ in 0..rounds {
            let next: Vec<_> =
                (0..set.len()).map(|s| goal[s] || hold[s] && self.pre(temporal, s, &set)).collect();
            if next == set {
                break;
            }
            set = next;
        }
        set
    }

    /// Whether the seekers can make the next state one of `set`.
    fn pre(&self, temporal: &Temporal, state: usize, set: &[bool]) -> bool {
        if self.edges[state].is_empty() {
            return set[state];
        }
        let mut outcomes: BTreeMap<_, Vec<bool>> = BTreeMap::new();
        for (by, next) in &self.edges[state] {
            outcomes.entry(self.interpreter.lead(temporal, by)).or_default().push(set[*next]);
        }
        if temporal.seekers_lead(self.interpreter.model) {
            outcomes.values().any(|replies| !replies.contains(&false))
        } else {
            outcomes.values().all(|replies| replies.contains(&true))
        }
    }
}
