//! Planning one step of a concurrent game on its tree of residues, so that no joint move is listed.
//!
//! Moves are tried in the order that the lazy search uses, and a residue is planned once for all states.

use folkmoot_model::{Halt, Model, Plan, Purpose, Slot, State};

use super::{Judge, Plans};
use crate::lazy::diagram::ZERO;
use crate::lazy::guide::{Guide, Outlook, preference};
use crate::lazy::moves::Moves;
use crate::store::Store;

struct Vertex {
    outlook: Outlook,
    best: Option<usize>,
    /// No plan keeps all successors below this cost.
    failed_below: u32,
}

struct Solution {
    plan: usize,
    worst_cost: u32,
    /// Both are taken when the successors are first asked for.
    parts: Vec<usize>,
    state: Option<State>,
}

pub(super) struct Planner {
    moves: Moves,
    guide: Guide,
    /// A residue, the steps left, and which moves are legal for each player that has yet to move.
    keys: Store<u32>,
    vertices: Vec<Vertex>,
    solutions: Vec<Solution>,
}

impl Planner {
    pub fn new(model: &Model, purpose: Purpose) -> Self {
        let moves = Moves::new(model, purpose.temporal(model));
        let (guide, keys) = (
            Guide::new(model, purpose.temporal(model), &moves),
            Store::new(moves.width() + 1 + moves.levels.len()),
        );
        Self { moves, guide, keys, vertices: Vec::new(), solutions: Vec::new() }
    }

    pub fn plan(
        &mut self,
        judge: &mut Judge,
        plans: &mut Plans,
        purpose: Purpose,
        state: &[i32],
    ) -> Result<Option<(usize, Vec<State>)>, Halt> {
        let mut key = vec![ZERO; self.moves.width()];
        if self.moves.root(state, &mut key).is_none() {
            return Ok(None);
        }
        key.push(purpose.after_step().steps_left);
        key.extend(self.moves.levels.iter().map(|level| level.legal));
        let (root, ceiling) = (self.intern(&key), judge.ceiling(purpose, state));
        let Some(solution) = self.solve(judge, plans, purpose.after_step(), root, ceiling)? else {
            return Ok(None);
        };
        let (mut successors, mut pending) = (Vec::new(), vec![solution]);
        while let Some(solution) = pending.pop() {
            successors.extend(self.solutions[solution].state.take());
            pending.extend(std::mem::take(&mut self.solutions[solution].parts).into_iter().rev());
        }
        Ok(Some((self.solutions[solution].plan, successors)))
    }

    fn intern(&mut self, key: &[u32]) -> usize {
        let (vertex, is_new) = self.keys.insert(key);
        if is_new {
            let outlook = self.guide.outlook(&self.moves, key, key[self.moves.width()]);
            self.vertices.push(Vertex { outlook, best: None, failed_below: 0 });
        }
        vertex as usize
    }

    /// A solution whose successors all cost less than `ceiling`, for the purpose that they serve.
    fn solve(
        &mut self,
        judge: &mut Judge,
        plans: &mut Plans,
        purpose: Purpose,
        vertex: usize,
        ceiling: u32,
    ) -> Result<Option<usize>, Halt> {
        let Vertex { outlook, best, failed_below } = self.vertices[vertex];
        if best.is_some_and(|best| self.solutions[best].worst_cost < ceiling) {
            return Ok(best);
        }
        if ceiling <= failed_below || outlook.settled == Some(!purpose.truth) {
            return Ok(None);
        }
        let key = self.keys.key(vertex as u32).to_vec();
        let mut end = |worst_cost, state| Solution {
            plan: plans.add(Plan::Done),
            worst_cost,
            parts: Vec::new(),
            state,
        };
        let found = match self.moves.level(&key) {
            _ if outlook.settled.is_some() => Some(end(0, None)),
            None if self.moves.may_be_faulty(&key) => None,
            None => {
                let state = self.moves.state(&key);
                judge.cost(purpose, &state).filter(|&cost| cost < ceiling).map(|cost| end(cost, Some(state)))
            }
            Some(level) => self.branch(judge, plans, purpose, &key, level, ceiling)?,
        };
        let Some(found) = found else {
            self.vertices[vertex].failed_below = ceiling;
            return Ok(None);
        };
        self.solutions.push(found);
        self.vertices[vertex].best = Some(self.solutions.len() - 1);
        Ok(self.vertices[vertex].best)
    }

    fn branch(
        &mut self,
        judge: &mut Judge,
        plans: &mut Plans,
        purpose: Purpose,
        key: &[u32],
        level: u32,
        ceiling: u32,
    ) -> Result<Option<Solution>, Halt> {
        let (player, legality) = (&self.moves.levels[level as usize], self.moves.width() + 1);
        let (slot, first, is_seeker) = (Slot::Choice(player.choice), player.first, player.is_seeker);
        let mut child = key.to_vec();
        child[legality..=legality + level as usize].fill(ZERO);
        let mut options = Vec::new();
        for chosen in 0..self.moves.diagrams.arities[level as usize] {
            let value = first + chosen as i32;
            if self.moves.value(key[legality + level as usize], level, chosen) == value {
                judge.spend(size_of_val(key) + size_of::<Vertex>() + size_of::<Solution>())?;
                self.moves.child(key, level, chosen, &mut child);
                let vertex = self.intern(&child);
                let mentions = self.moves.levels[level as usize].mentions[chosen];
                options.push((
                    preference(is_seeker, self.vertices[vertex].outlook.distance, mentions),
                    value,
                    vertex,
                ));
            }
        }
        options.sort_unstable();
        let is_provers = is_seeker == purpose.truth;
        let (mut arms, mut parts) = (Vec::new(), Vec::new());
        for (_, value, vertex) in options {
            match (self.solve(judge, plans, purpose, vertex, ceiling)?, is_provers) {
                (Some(part), true) => {
                    let Solution { plan: then, worst_cost, .. } = self.solutions[part];
                    return Ok(Some(Solution {
                        plan: plans.add(Plan::Pick { slot, value, then }),
                        worst_cost,
                        parts: vec![part],
                        state: None,
                    }));
                }
                (Some(part), false) => {
                    arms.push((value, self.solutions[part].plan));
                    parts.push(part);
                }
                (None, true) => {}
                (None, false) => return Ok(None),
            }
        }
        arms.sort_unstable();
        let worst_cost = parts.iter().map(|&part| self.solutions[part].worst_cost).max();
        Ok(worst_cost.map(|worst_cost| Solution {
            plan: plans.add(Plan::Respond { slot, arms }),
            worst_cost,
            parts,
            state: None,
        }))
    }
}
