//! The game graph for one division of the players into two sides.
//!
//! The side that leads picks one of a state's edges. An edge ends in a state, or in a reply: a set of states
//! from which the other side picks.

use fixedbitset::FixedBitSet;
use folkmoot_model::Halt;

use super::batch::Batch;
use crate::program::ALONE;

/// Marks the number of a reply.
pub const REPLY: u32 = 1 << 31;

/// The rank of a state that is not attracted.
pub const NEVER: u32 = u32::MAX;

/// Lists of numbers, end to end.
#[derive(Clone)]
pub struct Lists {
    bounds: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    fn new() -> Self {
        Self { bounds: vec![0], items: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    #[inline]
    pub fn get(&self, list: usize) -> &[u32] {
        &self.items[self.bounds[list] as usize..self.bounds[list + 1] as usize]
    }

    fn close(&mut self) {
        self.bounds.push(self.items.len() as u32);
    }

    fn words(&self) -> usize {
        self.bounds.len() + self.items.len()
    }
}

pub struct Graph {
    /// Where a record holds its lead. `None` if the first side decides everything.
    lead: Option<usize>,
    pub edges: Lists,
    pub replies: Lists,
    /// The state that each reply belongs to.
    pub owners: Vec<u32>,
    scratch: Vec<(u64, u32)>,
}

impl Graph {
    /// Longer lists are rid of their repeats.
    const SHORT_LIST: usize = 12;

    pub fn new(lead: Option<usize>) -> Self {
        Self { lead, edges: Lists::new(), replies: Lists::new(), owners: Vec::new(), scratch: Vec::new() }
    }

    pub fn bytes(&self) -> Result<usize, Halt> {
        match self.edges.words() + self.replies.words() + self.owners.len() {
            words if words < 7 << 29 => Ok(words * size_of::<u32>()),
            _ => Err(Halt::Beyond("the game has more moves than can be stored".into())),
        }
    }

    pub fn extend(&mut self, batch: &Batch, record_words: usize) {
        for records in batch.records() {
            let targets = &batch.targets[records.clone()];
            if self.lead.is_none() && targets.len() <= Self::SHORT_LIST {
                targets.iter().for_each(|&target| self.edges.items.push(target));
            } else {
                let lead = |at: usize| {
                    self.lead.map_or(ALONE, |lead| batch.successors.words()[at * record_words + lead])
                };
                self.scratch.clear();
                self.scratch.extend(records.map(lead).zip(targets.iter().copied()));
                self.scratch.sort_unstable();
                self.scratch.dedup();
                self.add_sorted();
            }
            self.edges.close();
        }
    }

    fn add_sorted(&mut self) {
        for moves in self.scratch.chunk_by(|a, b| a.0 == b.0 && a.0 != ALONE) {
            if let [(_, target)] = moves {
                self.edges.items.push(*target);
            } else {
                self.edges.items.push(REPLY | self.owners.len() as u32);
                self.owners.push(self.edges.len() as u32);
                self.replies.items.extend(moves.iter().map(|&(_, target)| target));
                self.replies.close();
            }
        }
    }

    /// The states that reach `goal` through `hold`, by one edge each or by all, with ranks that fall along the
    /// way but may not be least. It goes through the states from last to first until nothing changes, which
    /// needs no reversed edges. `None` if that takes long. There must be no replies.
    pub fn attract_in_passes(
        &self,
        goal: &FixedBitSet,
        hold: &FixedBitSet,
        one_will_do: bool,
    ) -> Option<(FixedBitSet, Vec<u32>)> {
        const VISITS_PER_STATE: usize = 4;
        let (mut truth, mut budget) = (goal.clone(), VISITS_PER_STATE * goal.len());
        let mut ranks: Vec<_> = (0..goal.len()).map(|state| if goal[state] { 0 } else { NEVER }).collect();
        loop {
            let (mut pending, mut has_changed) = (hold.clone(), false);
            pending.difference_with(&truth);
            pending.remove_range(self.edges.len()..);
            budget = budget.checked_sub(pending.count_ones(..) + goal.len() / 32)?;
            for state in pending.ones().rev() {
                let mut targets = self.edges.get(state).iter().map(|&target| target as usize);
                let rank = if one_will_do {
                    targets.find(|&target| truth[target]).map(|target| ranks[target])
                } else {
                    targets.map(|target| ranks[target]).max().filter(|&rank| rank != NEVER)
                };
                if let Some(rank) = rank {
                    (ranks[state], has_changed) = (rank + 1, true);
                    truth.insert(state);
                }
            }
            if !has_changed {
                return Some((truth, ranks));
            }
        }
    }

    /// For each of so many states, the states and the replies that have an edge to it.
    pub fn reversed(&self, states: usize) -> Lists {
        let mut bounds = vec![0; states + 1];
        self.each_edge(|_, target| bounds[target] += 1);
        let mut total = 0;
        for bound in &mut bounds {
            total += *bound;
            *bound = total;
        }
        let mut items = vec![0; total as usize];
        self.each_edge(|source, target| {
            bounds[target] -= 1;
            items[bounds[target] as usize] = source;
        });
        Lists { bounds, items }
    }

    fn each_edge(&self, mut visit: impl FnMut(u32, usize)) {
        for (lists, mark) in [(&self.edges, 0), (&self.replies, REPLY)] {
            for source in 0..lists.len() {
                let states = lists.get(source).iter().filter(|&&target| target & REPLY == 0);
                states.for_each(|&target| visit(source as u32 | mark, target as usize));
            }
        }
    }
}
