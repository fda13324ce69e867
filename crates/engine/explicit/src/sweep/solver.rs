//! Solving the explored part of a game, backward and in linear time.
//!
//! Each claim gets two sets of states: where it is sure to be true, and where it may be. They differ only
//! through states whose moves are not known.

use std::rc::Rc;

use fixedbitset::FixedBitSet;
use foldhash::HashMap;
use folkmoot_model::{Claim, Findings, Formula, Halt, Horizon, Known, Model, Referee, Temporal};

use super::batch::Batch;
use super::explorer::Explorer;
use super::graph::{Graph, Lists, NEVER, REPLY};
use super::watch::Watch;

#[derive(Default)]
struct Solution {
    truth: FixedBitSet,
    /// If unbounded: how many steps the seekers need.
    ranks: Vec<u32>,
    /// If bounded: the truth with 0, 1, ... steps left, as far as it changes.
    layers: Vec<FixedBitSet>,
}

pub struct Solver<'a> {
    model: &'a Model,
    watch: &'a Watch<'a>,
    explorer: &'a Explorer<'a>,
    referee: &'a dyn Referee,
    states: usize,
    /// Whether what may be true is sure to be, so that one set serves for both.
    is_exact: bool,
    /// By claim, and by whether what is unknown counts as true.
    solutions: HashMap<(usize, bool), Rc<Solution>>,
    predecessors: HashMap<usize, Rc<Lists>>,
    bytes: usize,
    /// Only turns states into keys.
    batch: Batch,
}

impl<'a> Solver<'a> {
    pub fn new(
        model: &'a Model,
        watch: &'a Watch,
        explorer: &'a Explorer,
        referee: &'a dyn Referee,
        is_complete: bool,
    ) -> Self {
        let is_exact = is_complete && watch.interests.iter().all(|interest| interest.horizon == u32::MAX);
        let (states, solutions, predecessors) =
            (explorer.store.len() as usize, HashMap::default(), HashMap::default());
        let batch = Batch::new(explorer.programs);
        Self { model, watch, explorer, referee, states, is_exact, solutions, predecessors, bytes: 0, batch }
    }

    pub fn is_true_initially(&mut self, formula: Formula) -> Result<bool, Halt> {
        Ok(self.truth(formula, false)?.contains_all_in_range(..self.explorer.initial_count as usize))
    }

    /// An initial state where the formula is false, with the shortest counterexample if that is a path. Until
    /// the exploration `is_final`, a path that the unexplored part might beat does not count.
    pub fn refuting_initial_state(&mut self, formula: Formula, is_final: bool) -> Result<Option<u32>, Halt> {
        let initial = 0..self.explorer.initial_count;
        let is_path = |temporal: &&Temporal| {
            formula.negated && temporal.steps().is_none() && temporal.is_controlled_by(self.model, true)
        };
        if self.model.temporal_claim(formula.claim).filter(is_path).is_none() {
            let refuted = self.truth(!formula, false)?;
            return Ok(initial.into_iter().find(|&state| refuted[state as usize]));
        }
        let nearest = |solution: Rc<Solution>| {
            initial.clone().map(|state| (solution.ranks[state as usize], state)).min()
        };
        let Some((rank, state)) =
            nearest(self.solution(formula.claim, false)?).filter(|&(rank, _)| rank != NEVER)
        else {
            return Ok(None);
        };
        let is_shortest = is_final
            || self.model.scheduler.is_none()
            || nearest(self.solution(formula.claim, true)?).is_some_and(|best| best.0 == rank);
        Ok(is_shortest.then_some(state))
    }

    fn truth(&mut self, formula: Formula, hopeful: bool) -> Result<FixedBitSet, Halt> {
        let mut truth = self.solution(formula.claim, hopeful != formula.negated)?.truth.clone();
        if formula.negated {
            truth.toggle_range(..);
        }
        Ok(truth)
    }

    fn solution(&mut self, claim: usize, hopeful: bool) -> Result<Rc<Solution>, Halt> {
        let hopeful = hopeful && !self.is_exact;
        if let Some(known) = self.solutions.get(&(claim, hopeful)) {
            return Ok(Rc::clone(known));
        }
        self.reserve(self.states / 8)?;
        let only = |truth| Solution { truth, ..Solution::default() };
        let solution = match self.model.claim(claim) {
            Claim::Atom(_) => {
                let at = self.watch.atoms.partition_point(|&(other, _)| other < claim);
                only(self.of_visited(&self.explorer.atoms[at], hopeful))
            }
            Claim::DeadEnd if hopeful => {
                only(self.of_visited(&(&self.explorer.dead_ends | &self.explorer.skipped), true))
            }
            Claim::DeadEnd => only(self.of_visited(&self.explorer.dead_ends, false)),
            Claim::All(parts) => {
                let first = self.truth(parts[0], hopeful)?;
                only(parts[1..].iter().try_fold(first, |all, &part| Ok(&all & &self.truth(part, hopeful)?))?)
            }
            Claim::Temporal(temporal) => {
                let (goal, hold) = (self.truth(temporal.goal, hopeful)?, self.truth(temporal.hold, hopeful)?);
                match temporal.horizon {
                    Horizon::Unbounded => self.attract(claim, temporal, goal, &hold, hopeful)?,
                    Horizon::Steps { last, .. } => {
                        let last = self.truth(last, hopeful)?;
                        self.unroll(claim, temporal, [goal, hold, last], hopeful)?
                    }
                }
            }
        };
        Ok(Rc::clone(self.solutions.entry((claim, hopeful)).or_insert(Rc::new(solution))))
    }

    fn reserve(&mut self, bytes: usize) -> Result<(), Halt> {
        self.bytes += bytes;
        self.referee.poll(self.explorer.bytes(0)? + self.bytes)
    }

    /// A set of visited states, extended to all states with `rest`.
    fn of_visited(&self, set: &FixedBitSet, rest: bool) -> FixedBitSet {
        let mut all = FixedBitSet::with_capacity_and_blocks(self.states, set.as_slice().iter().copied());
        all.set_range(self.explorer.visited as usize.., rest);
        all
    }

    /// The graph's number, and whether the seekers pick among a state's edges.
    fn graph(&self, temporal: &Temporal) -> (usize, bool) {
        match self.watch.division_of(temporal) {
            Some(division) => (division, temporal.seekers_lead(self.model)),
            None => (self.watch.divisions.len(), temporal.is_controlled_by(self.model, true)),
        }
    }

    /// The least fixpoint. Each state and reply counts the edges that it still waits for.
    fn attract(
        &mut self,
        claim: usize,
        temporal: &Temporal,
        mut truth: FixedBitSet,
        hold: &FixedBitSet,
        hopeful: bool,
    ) -> Result<Solution, Halt> {
        let (number, seekers_lead) = self.graph(temporal);
        let graph: &Graph = &self.explorer.graphs[number];
        if hopeful {
            truth |= hold & &self.of_visited(&self.explorer.skipped, true);
        }
        // A whole property wants the shortest trace, and a game the quickest strategy.
        if self.model.scheduler.is_some() && graph.owners.is_empty() && self.model.is_nested(claim) {
            self.reserve(size_of::<u32>() * self.states)?;
            if let Some((truth, ranks)) = graph.attract_in_passes(&truth, hold, seekers_lead) {
                return Ok(Solution { truth, ranks, layers: Vec::new() });
            }
        }
        let mut queue: Vec<u32> = truth.ones().map(|state| state as u32).collect();
        self.reserve(3 * size_of::<u32>() * self.states)?;
        let mut ranks = vec![NEVER; self.states];
        queue.iter().for_each(|&state| ranks[state as usize] = 0);
        if queue.is_empty() {
            return Ok(Solution { truth, ranks, layers: Vec::new() });
        }
        if !self.predecessors.contains_key(&number) {
            self.reserve(graph.bytes()?)?;
            self.predecessors.insert(number, Rc::new(graph.reversed(self.states)));
        }
        let predecessors = Rc::clone(&self.predecessors[&number]);
        let counts = |lists: &Lists, one_will_do: bool| -> Vec<u32> {
            (0..lists.len()).map(|at| if one_will_do { 1 } else { lists.get(at).len() as u32 }).collect()
        };
        let (mut states, mut replies) =
            (counts(&graph.edges, seekers_lead), counts(&graph.replies, !seekers_lead));
        let count_down = |count: &mut u32| {
            *count = count.wrapping_sub(1);
            *count == 0
        };
        let mut next = 0;
        while let Some(&won) = queue.get(next) {
            next += 1;
            if next % (1 << 16) == 0 {
                self.reserve(0)?;
            }
            for &source in predecessors.get(won as usize) {
                let state = match (source & !REPLY) as usize {
                    state if source & REPLY == 0 => state,
                    reply if count_down(&mut replies[reply]) => graph.owners[reply] as usize,
                    _ => continue,
                };
                if count_down(&mut states[state]) && hold[state] && !truth.put(state) {
                    ranks[state] = ranks[won as usize] + 1;
                    queue.push(state as u32);
                }
            }
        }
        Ok(Solution { truth, ranks, layers: Vec::new() })
    }

    fn unroll(
        &mut self,
        claim: usize,
        temporal: &Temporal,
        [goal, hold, last]: [FixedBitSet; 3],
        hopeful: bool,
    ) -> Result<Solution, Halt> {
        let (number, seekers_lead) = self.graph(temporal);
        let Explorer { graphs, skipped, depth_ends, visited, .. } = self.explorer;
        let (graph, count) = (&graphs[number], temporal.steps().unwrap_or(0));
        let is_nested = self.model.is_nested(claim);
        let mut layers = vec![last];
        for steps_left in 1..=count {
            self.reserve(self.states / 8 + size_of::<FixedBitSet>())?;
            // Asked only of initial states, the claim meets this layer only so many steps from them.
            let reach = depth_ends.get((count - steps_left) as usize).filter(|_| !is_nested);
            let end = *reach.unwrap_or(visited).min(visited) as usize;
            let later = &layers[layers.len() - 1];
            let is_won = |&edge: &u32| match (edge & !REPLY) as usize {
                state if edge & REPLY == 0 => later[state],
                reply if seekers_lead => graph.replies.get(reply).iter().all(|&state| later[state as usize]),
                reply => graph.replies.get(reply).iter().any(|&state| later[state as usize]),
            };
            let can_step = |state: usize| match graph.edges.get(state) {
                [] if skipped[state] => hopeful,
                [] => later[state],
                edges if seekers_lead => edges.iter().any(is_won),
                edges => edges.iter().all(is_won),
            };
            let mut layer = goal.clone();
            (0..end)
                .filter(|&state| hold[state] && !goal[state] && can_step(state))
                .for_each(|state| layer.insert(state));
            layer.set_range(end.., hopeful);
            if layer == *later {
                break;
            }
            layers.push(layer);
        }
        Ok(Solution { truth: layers[layers.len() - 1].clone(), ranks: Vec::new(), layers })
    }
}

impl Findings for Solver<'_> {
    fn lookup(&mut self, claim: usize, steps_left: u32, state: &[i32]) -> Known {
        let key = self.batch.key(self.explorer.programs, state);
        let Some(state) = self.explorer.store.find(key).map(|state| state as usize) else {
            return Known::Unknown;
        };
        let rank = |solution: Rc<Solution>| match solution.layers.last() {
            Some(last) => solution.layers.get(steps_left as usize).unwrap_or(last)[state].then_some(0),
            None => Some(solution.ranks[state]).filter(|&rank| rank != NEVER),
        };
        if let Ok(Some(rank)) = self.solution(claim, false).map(rank) {
            return Known::True { rank };
        }
        if self.solution(claim, true).map(rank) == Ok(None) { Known::False } else { Known::Unknown }
    }
}
