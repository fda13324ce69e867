//! Drawing initial states at random, without listing them.
//!
//! It is rejection sampling, made cheap in two ways that keep it uniform. A constraint on one variable is
//! applied to that variable's values beforehand. Variables that no constraint ties together are drawn apart,
//! so that a rejection throws away only its own cluster.

use rand::Rng;

use super::{InitialStates, Next};
use crate::{Expr, Initial, Interval, Model, State, VarId};

#[derive(Clone)]
pub struct Sampler<'m> {
    initial: InitialStates<'m>,
    /// Sets of levels, each ascending, that read nothing of one another.
    clusters: Vec<Vec<usize>>,
}

impl<'m> Sampler<'m> {
    /// How many values may be drawn for one cluster of one state.
    const MOST_DRAWS: usize = 1 << 16;
    /// How many values may be tested beforehand, in all.
    const MOST_SIFTED: u64 = 1 << 22;

    pub fn new(model: &'m Model) -> Self {
        let mut initial = InitialStates::new(model);
        let mut level_of = vec![0; model.variables.len()];
        for (depth, level) in initial.levels.iter().enumerate() {
            level.variable.iter().for_each(|variable| level_of[variable.index()] = depth);
        }
        // What depends on no variable is computed once.
        initial.assign(0, 0);
        let mut leaders: Vec<usize> = (0..initial.levels.len()).collect();
        let mut budget = Self::MOST_SIFTED;
        for depth in 1..initial.levels.len() {
            let others_read = |expr| {
                let levels = sources(model, expr).into_iter().map(|source| level_of[source.index()]);
                levels.filter(|&other| other != 0 && other != depth).collect::<Vec<_>>()
            };
            let level = &mut initial.levels[depth];
            level.constraints.sort_unstable();
            level.constraints.dedup();
            let (own, shared): (Vec<_>, Vec<_>) =
                level.constraints.iter().partition(|&&constraint| others_read(constraint).is_empty());
            let tied = shared.iter().chain(level.computed.iter().map(|(_, value)| value));
            for other in tied.flat_map(|&expr| others_read(expr)) {
                let other = leader(&mut leaders, other);
                let own = leader(&mut leaders, depth);
                leaders[own] = other;
            }
            if let Some(left) = budget.checked_sub(level.size).filter(|_| !own.is_empty()) {
                budget = left;
                level.constraints = own;
                initial.sift(depth);
                initial.levels[depth].constraints = shared;
            }
        }
        let mut clusters = vec![Vec::new(); leaders.len()];
        (0..leaders.len()).for_each(|depth| clusters[leader(&mut leaders, depth)].push(depth));
        clusters.retain(|cluster| !cluster.is_empty());
        Self { initial, clusters }
    }

    /// Every initial state is equally likely. `None` if they are too rare to be hit.
    pub fn draw(&mut self, random: &mut impl Rng) -> Option<State> {
        self.draw_by(|size| random.random_range(0..size))
    }

    /// Like [`Sampler::draw`], but most variables start at or near an end of their values.
    pub fn draw_extreme(&mut self, random: &mut impl Rng) -> Option<State> {
        self.draw_by(|size| {
            let inward = match random.random_range(0..8) {
                0..5 => 0,
                5 | 6 => 1.min(size - 1),
                _ => random.random_range(0..size),
            };
            if random.random() { inward } else { size - 1 - inward }
        })
    }

    /// `position` picks one of so many values.
    fn draw_by(&mut self, mut position: impl FnMut(u64) -> u64) -> Option<State> {
        for cluster in &self.clusters {
            let (mut accepted, mut draws) = (0, 0..Self::MOST_DRAWS + cluster.len());
            while let Some(&depth) = cluster.get(accepted) {
                let size = draws.next().map(|_| self.initial.levels[depth].size).filter(|&size| size > 0)?;
                accepted = if self.initial.assign(depth, position(size)) { accepted + 1 } else { 0 };
            }
        }
        Some(self.initial.state.clone())
    }

    /// An initial state that is random, though some are likelier than others. It is found by a short search
    /// from a random place, or else given by `known`, and then shaken.
    pub fn search(&mut self, random: &mut impl Rng, known: impl FnOnce() -> State) -> State {
        const MOST_ADVANCES: usize = 2;
        self.initial.tried = vec![0];
        for level in &mut self.initial.levels {
            level.offset = random.random_range(0..level.size.max(1));
        }
        if !(0..MOST_ADVANCES).any(|_| matches!(self.initial.advance(), Next::State(_))) {
            self.initial.state = known();
        }
        self.clusters.iter().for_each(|cluster| self.initial.shake(cluster, random));
        self.initial.state.clone()
    }
}

impl InitialStates<'_> {
    /// Redraws and swaps the values of a cluster in the state, wherever the constraints allow it.
    fn shake(&mut self, cluster: &[usize], random: &mut impl Rng) {
        const MOST_TESTS: usize = 1 << 18;
        let tests: usize = cluster.iter().map(|&depth| 1 + self.levels[depth].constraints.len()).sum();
        let mut positions: Vec<_> = cluster.iter().map(|&depth| self.place_of_value(depth)).collect();
        let take = |this: &mut Self, positions: &[u64]| {
            let mut places = cluster.iter().zip(positions);
            places
                .all(|(&depth, &position)| position < this.levels[depth].size && this.assign(depth, position))
        };
        for _ in 0..(16 * cluster.len()).min(MOST_TESTS / tests) {
            let (mut changed, [at, other]) =
                (positions.clone(), [(); 2].map(|()| random.random_range(0..cluster.len())));
            if at != other && random.random() {
                changed.swap(at, other);
            } else {
                changed[at] = random.random_range(0..self.levels[cluster[at]].size);
            }
            if take(self, &changed) {
                positions = changed;
            }
        }
        assert!(take(self, &positions), "the state was initial");
    }

    /// How many of a level's values lie below the one in the state.
    fn place_of_value(&self, depth: usize) -> u64 {
        let level = &self.levels[depth];
        let value = level.variable.map_or(0, |variable| self.state[variable.index()]);
        let below = level.values.iter().filter(|values| values.low < value);
        below.map(|values| Interval::new(values.low, values.high.min(value - 1)).size()).sum()
    }

    /// Keeps the values of a level that its constraints allow. They must read no other level.
    fn sift(&mut self, depth: usize) {
        let mut kept: Vec<Interval> = Vec::new();
        for position in 0..self.levels[depth].size {
            let is_allowed = self.assign(depth, position);
            let Some(variable) = self.levels[depth].variable.filter(|_| is_allowed) else { continue };
            match (self.state[variable.index()], kept.last_mut()) {
                (value, Some(last)) if last.high.checked_add(1) == Some(value) => last.high = value,
                (value, _) => kept.push(Interval::point(value)),
            }
        }
        self.levels[depth].size = kept.iter().map(|values| values.size()).sum();
        self.levels[depth].values = kept;
    }
}

/// The variables that an expression reads, also through those that are computed.
fn sources(model: &Model, expr: Expr) -> Vec<VarId> {
    let computed = model.exprs.reads([expr]).into_iter().filter_map(|id| match model.variable(id).initial {
        Initial::Computed(value) => Some(value),
        Initial::AnyOf(_) => None,
    });
    model.exprs.reads(computed.chain([expr]))
}

/// The representative of a set, in a union-find forest.
fn leader(leaders: &mut [usize], mut member: usize) -> usize {
    while leaders[member] != member {
        leaders[member] = leaders[leaders[member]];
        member = leaders[member];
    }
    member
}
