//! The initial states, listed one at a time or sampled. There can be far too many to store.

mod sampler;

use num_bigint::BigUint;
pub use sampler::Sampler;

use crate::{Evaluator, Expr, Initial, Interval, Model, State, VarId};

/// A backtracking search through the variables that have a choice of initial value.
#[derive(Clone)]
pub struct InitialStates<'m> {
    model: &'m Model,
    /// The first level has no variable: it holds what depends on none.
    levels: Vec<Level>,
    /// For each level entered, how many of its values have been tried.
    tried: Vec<u64>,
    state: State,
    evaluator: Evaluator,
}

#[derive(Clone, Default)]
struct Level {
    variable: Option<VarId>,
    values: Vec<Interval>,
    size: u64,
    /// Where in the values to start, so that a search can be random.
    offset: u64,
    /// What can be computed, and then tested, once this level's variable has a value.
    computed: Vec<(VarId, Expr)>,
    constraints: Vec<Expr>,
}

pub enum Next<'s> {
    State(&'s [i32]),
    /// Nothing yet. Constraints can be hard to satisfy, so the caller gets a chance to stop.
    Searching,
    Done,
}

impl<'m> InitialStates<'m> {
    const TRIES_PER_CALL: usize = 1 << 14;

    pub fn new(model: &'m Model) -> Self {
        Self::extending(model, |_| None)
    }

    /// Those that agree with the values that `fixed` gives.
    pub fn extending(model: &'m Model, fixed: impl Fn(VarId) -> Option<i32>) -> Self {
        let mut levels = vec![Level { size: 1, ..Level::default() }];
        let mut state = vec![0; model.variables.len()];
        let mut level_of = vec![0; state.len()];
        for id in model.variable_ids() {
            let Initial::AnyOf(values) = &model.variable(id).initial else { continue };
            let values: Vec<_> = match fixed(id) {
                Some(value) => {
                    values.iter().filter_map(|values| values.meet(Interval::point(value))).collect()
                }
                None => values.clone(),
            };
            match values.iter().map(|values| values.size()).sum() {
                1 => state[id.index()] = values[0].low,
                size => {
                    level_of[id.index()] = levels.len();
                    levels.push(Level { variable: Some(id), values, size, ..Level::default() });
                }
            }
        }
        let deepest = |level_of: &[usize], expr| {
            model.exprs.reads([expr]).iter().map(|read| level_of[read.index()]).max().unwrap_or(0)
        };
        for id in model.variable_ids() {
            if let Initial::Computed(value) = model.variable(id).initial {
                level_of[id.index()] = deepest(&level_of, value);
                levels[level_of[id.index()]].computed.push((id, value));
            }
        }
        for &constraint in &model.initial_constraints {
            levels[deepest(&level_of, constraint)].constraints.push(constraint);
        }
        Self { model, levels, tried: vec![0], state, evaluator: Evaluator::default() }
    }

    /// How many there would be without the constraints.
    pub fn upper_bound(&self) -> BigUint {
        self.levels.iter().map(|level| level.size).product()
    }

    pub fn advance(&mut self) -> Next<'_> {
        for _ in 0..Self::TRIES_PER_CALL {
            let Some(depth) = self.tried.len().checked_sub(1) else { return Next::Done };
            let level = &self.levels[depth];
            if self.tried[depth] == level.size {
                self.tried.pop();
                continue;
            }
            let position = (level.offset + self.tried[depth]) % level.size;
            self.tried[depth] += 1;
            if self.assign(depth, position) {
                if depth + 1 == self.levels.len() {
                    return Next::State(&self.state);
                }
                self.tried.push(0);
            }
        }
        Next::Searching
    }

    /// Gives a level's variable a value, and says whether the constraints allow it.
    fn assign(&mut self, depth: usize, mut position: u64) -> bool {
        let (level, exprs) = (&self.levels[depth], &self.model.exprs);
        for (values, variable) in level.values.iter().zip(level.variable.iter().cycle()) {
            if position < values.size() {
                self.state[variable.index()] = values.low.wrapping_add(position as i32);
                break;
            }
            position -= values.size();
        }
        for &(variable, value) in &level.computed {
            self.state[variable.index()] = self.evaluator.value(exprs, value, &self.state, &[]);
        }
        level
            .constraints
            .iter()
            .all(|&constraint| self.evaluator.value(exprs, constraint, &self.state, &[]) != 0)
    }
}

impl Iterator for InitialStates<'_> {
    type Item = State;

    fn next(&mut self) -> Option<State> {
        loop {
            match self.advance() {
                Next::State(state) => return Some(state.to_vec()),
                Next::Searching => {}
                Next::Done => return None,
            }
        }
    }
}
