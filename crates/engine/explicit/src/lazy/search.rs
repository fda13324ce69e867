//! The search for one temporal claim.
//!
//! A seeker's vertex is won once any child is; it watches and explores its children in turn. An opponent's
//! is won once all are; it watches and explores only one that is not, and moves on if that one is won.
//! When nothing is left to try, whatever was explored and is not won is lost.
//!
//! The search dives along the best children, but it does not backtrack as a depth-first one would: a seeker's
//! other children wait in one queue, the nearest to the goal first. Endgames are thus solved before openings
//! are varied, which is what makes pursuit games tractable.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use folkmoot_model::{Halt, Horizon, Known, Model, Move, Route, State, Temporal};

use super::Searches;
use super::guide::{Guide, preference};
use super::moves::Moves;
use crate::store::Store;

const NONE: u32 = u32::MAX;

pub enum Interrupt {
    Halt(Halt),
    /// A way to a hazard, from the state that was asked about.
    Hazard(Route),
}

#[derive(Clone, Copy)]
struct Vertex {
    /// Set for good.
    truth: Option<bool>,
    is_seekers: bool,
    /// Until it is won, its distance from the goal; then its place in the order of winning.
    rank: u32,
    /// Its children in `edges`, best first; empty until it is expanded.
    first_edge: u32,
    end_edge: u32,
    /// The question in which it was last explored. The fields below belong to that question.
    question: u32,
    next_edge: u32,
    parent: u32,
    last_watcher: u32,
}

pub struct Search<'a> {
    claim: usize,
    temporal: &'a Temporal,
    moves: Moves,
    guide: Guide,
    /// A vertex is a residue, then the number of steps left.
    keys: Store<u32>,
    vertices: Vec<Vertex>,
    edges: Vec<u32>,
    /// Linked lists: a watcher, and the entry before it.
    watchers: Vec<(u32, u32)>,
    stack: Vec<u32>,
    /// Seekers' vertices with children left to try, by how far the next is from the goal and behind its sibling.
    waiting: BinaryHeap<(Reverse<u32>, u32)>,
    explored: Vec<u32>,
    question: u32,
    wins: u32,
    key: Vec<u32>,
    children: Vec<((u32, u32), u32)>,
    newly_won: Vec<u32>,
}

impl<'a> Search<'a> {
    pub fn new(model: &Model, claim: usize, temporal: &'a Temporal) -> Self {
        let moves = Moves::new(model, temporal);
        Self {
            claim,
            temporal,
            guide: Guide::new(model, temporal, &moves),
            keys: Store::new(moves.width() + 1),
            key: vec![0; moves.width() + 1],
            moves,
            vertices: Vec::new(),
            edges: Vec::new(),
            watchers: Vec::new(),
            stack: Vec::new(),
            waiting: BinaryHeap::new(),
            explored: Vec::new(),
            question: 0,
            wins: 0,
            children: Vec::new(),
            newly_won: Vec::new(),
        }
    }

    pub fn lookup(&mut self, state: &[i32], steps_left: u32) -> Known {
        self.set_key(state, steps_left);
        match self.keys.find(&self.key).map(|vertex| self.vertices[vertex as usize]) {
            Some(Vertex { truth: Some(true), rank, .. }) => Known::True { rank },
            Some(Vertex { truth: Some(false), .. }) => Known::False,
            _ => Known::Unknown,
        }
    }

    /// The claim's truth in a state.
    pub(super) fn solve(&mut self, state: &[i32], others: &mut Searches) -> Result<bool, Interrupt> {
        self.set_key(state, self.temporal.steps().unwrap_or(0));
        let root = self.intern();
        // What an earlier question left unfinished is explored again only if this one needs it.
        self.question += 1;
        self.watchers.clear();
        self.stack.clear();
        self.waiting.clear();
        self.explored.clear();
        self.explore(root, NONE);
        while self.truth(root).is_none() {
            let Some(vertex) = self.stack.pop().or_else(|| self.waiting.pop().map(|(_, vertex)| vertex))
            else {
                self.explored
                    .iter()
                    .for_each(|&vertex| _ = self.vertices[vertex as usize].truth.get_or_insert(false));
                break;
            };
            if self.truth(vertex).is_none() && self.vertices[vertex as usize].end_edge == 0 {
                self.expand(vertex, others).map_err(|interrupt| self.locate(interrupt, vertex))?;
                others.work_since_poll += 1;
                if others.work_since_poll >= Searches::WORK_BETWEEN_POLLS {
                    others.bytes[self.claim] = self.bytes().map_err(Interrupt::Halt)?;
                    others.poll().map_err(Interrupt::Halt)?;
                }
            }
            match self.vertices[vertex as usize] {
                Vertex { truth: Some(_), .. } => {}
                Vertex { is_seekers: true, .. } => self.seek(vertex),
                _ => self.oppose(vertex),
            }
        }
        Ok(self.truth(root) == Some(true))
    }

    fn bytes(&self) -> Result<usize, Halt> {
        let lists =
            size_of_val(&self.vertices[..]) + size_of_val(&self.edges[..]) + size_of_val(&self.watchers[..]);
        let more = Searches::WORK_BETWEEN_POLLS * self.moves.diagrams.arities.iter().max().unwrap_or(&1);
        Ok(self.keys.bytes_with(more)?
            + 2 * lists
            + 2 * size_of_val(&self.explored[..])
            + self.moves.diagrams.bytes())
    }

    fn truth(&self, vertex: u32) -> Option<bool> {
        self.vertices[vertex as usize].truth
    }

    fn set_key(&mut self, state: &[i32], steps_left: u32) {
        self.moves.of_state(state, &mut self.key);
        self.key[self.moves.width()] = steps_left;
    }

    /// The vertex of `self.key`.
    fn intern(&mut self) -> u32 {
        let (vertex, is_new) = self.keys.insert(&self.key);
        if is_new {
            let outlook = self.guide.outlook(&self.moves, &self.key, self.key[self.moves.width()]);
            self.vertices.push(Vertex {
                truth: outlook.settled,
                is_seekers: true,
                rank: if outlook.settled == Some(true) { 0 } else { outlook.distance },
                first_edge: 0,
                end_edge: 0,
                question: 0,
                next_edge: 0,
                parent: NONE,
                last_watcher: NONE,
            });
        }
        vertex
    }

    fn explore(&mut self, vertex: u32, parent: u32) {
        let entry = &mut self.vertices[vertex as usize];
        if entry.question != self.question {
            *entry = Vertex {
                question: self.question,
                next_edge: entry.first_edge,
                parent,
                last_watcher: NONE,
                ..*entry
            };
            self.stack.push(vertex);
            self.explored.push(vertex);
        }
    }

    fn watch(&mut self, child: u32, watcher: u32) {
        self.explore(child, watcher);
        let earlier =
            std::mem::replace(&mut self.vertices[child as usize].last_watcher, self.watchers.len() as u32);
        self.watchers.push((watcher, earlier));
    }

    fn seek(&mut self, vertex: u32) {
        let Vertex { next_edge, end_edge, .. } = self.vertices[vertex as usize];
        let rest = &self.edges[next_edge as usize..end_edge as usize];
        if rest.iter().any(|&child| self.truth(child) == Some(true)) {
            return self.win(vertex);
        }
        let mut open = (next_edge..).zip(rest).filter(|&(_, &child)| self.truth(child).is_none());
        let (Some((edge, &child)), following) = (open.next(), open.next()) else { return };
        if let Some((_, &following)) = following {
            let [this, next] = [child, following].map(|child| self.vertices[child as usize].rank);
            let regret = next.saturating_sub(this).saturating_mul(2);
            self.waiting.push((Reverse(next.saturating_add(regret)), vertex));
        }
        self.vertices[vertex as usize].next_edge = edge + 1;
        self.watch(child, vertex);
    }

    fn oppose(&mut self, vertex: u32) {
        let Vertex { first_edge, end_edge, .. } = self.vertices[vertex as usize];
        let mut children = self.edges[first_edge as usize..end_edge as usize].iter().copied();
        if children.clone().any(|child| self.truth(child) == Some(false)) {
            self.vertices[vertex as usize].truth = Some(false);
            return;
        }
        match children.find(|&child| self.truth(child).is_none()) {
            Some(child) => self.watch(child, vertex),
            None => self.win(vertex),
        }
    }

    fn win(&mut self, vertex: u32) {
        self.newly_won.push(vertex);
        while let Some(vertex) = self.newly_won.pop() {
            let entry = &mut self.vertices[vertex as usize];
            if entry.truth.is_some() {
                continue;
            }
            self.wins += 1;
            (entry.truth, entry.rank) = (Some(true), self.wins);
            let mut next = entry.last_watcher;
            while let Some(&(watcher, earlier)) = self.watchers.get(next as usize) {
                if self.vertices[watcher as usize].is_seekers {
                    &mut self.newly_won
                } else {
                    &mut self.stack
                }
                .push(watcher);
                next = earlier;
            }
        }
    }

    /// Settles the vertex, or lists its children.
    fn expand(&mut self, vertex: u32, others: &mut Searches) -> Result<(), Interrupt> {
        self.children.clear();
        self.key.copy_from_slice(self.keys.key(vertex));
        match self.moves.level(&self.key) {
            Some(level) => self.list_moves(vertex, level),
            None => match self.enter_state(others)? {
                Some(true) => self.win(vertex),
                Some(false) => self.vertices[vertex as usize].truth = Some(false),
                None => {
                    let root = self.intern();
                    self.children.push(((0, 0), root));
                }
            },
        }
        let entry = &mut self.vertices[vertex as usize];
        (entry.first_edge, entry.next_edge) = (self.edges.len() as u32, self.edges.len() as u32);
        self.edges.extend(self.children.iter().map(|&(_, child)| child));
        entry.end_edge = self.edges.len() as u32;
        Ok(())
    }

    fn list_moves(&mut self, vertex: u32, level: u32) {
        let is_seeker = self.moves.levels[level as usize].is_seeker;
        for chosen in 0..self.moves.diagrams.arities[level as usize] {
            self.moves.child(self.keys.key(vertex), level, chosen, &mut self.key);
            let child = self.intern();
            let order = preference(
                is_seeker,
                self.vertices[child as usize].rank,
                self.moves.levels[level as usize].mentions[chosen],
            );
            match self.children.iter_mut().find(|(_, other)| *other == child) {
                Some((earlier, _)) => *earlier = order.min(*earlier),
                None => self.children.push((order, child)),
            }
        }
        self.children.sort_by_key(|&(order, _)| order);
        self.vertices[vertex as usize].is_seekers = is_seeker;
    }

    /// The truth of the state in `self.key`, if it takes no step; else `self.key` becomes its root residue.
    fn enter_state(&mut self, others: &mut Searches) -> Result<Option<bool>, Interrupt> {
        let hazard = || Interrupt::Hazard(Route::default());
        if self.moves.may_be_faulty(&self.key) {
            return Err(hazard());
        }
        let (state, steps_left) = (self.moves.state(&self.key), self.key[self.moves.width()]);
        others.states += 1;
        others.check_property(&state)?;
        if !self.guide.is_exact {
            match self.temporal.horizon {
                Horizon::Steps { last, .. } if steps_left == 0 => {
                    return others.holds(last, &state).map(Some);
                }
                _ if others.holds(self.temporal.goal, &state)? => return Ok(Some(true)),
                _ if !others.holds(self.temporal.hold, &state)? => return Ok(Some(false)),
                _ => {}
            }
        }
        self.moves.root(&state, &mut self.key).ok_or_else(hazard)?;
        self.key[self.moves.width()] = steps_left.saturating_sub(1);
        Ok(None)
    }

    /// Puts the moves that lead to a vertex in front of the way from there to a hazard.
    fn locate(&mut self, interrupt: Interrupt, vertex: u32) -> Interrupt {
        let Interrupt::Hazard(onward) = interrupt else { return interrupt };
        let parent =
            |&child: &u32| Some(self.vertices[child as usize].parent).filter(|&parent| parent != NONE);
        let mut path: Vec<u32> = std::iter::successors(Some(vertex), parent).collect();
        path.reverse();
        let mut moves: Vec<Move> = Vec::new();
        for pair in path.windows(2) {
            let from = self.keys.key(pair[0]);
            let Some(level) = self.moves.level(from) else {
                let state: State = self.moves.state(from);
                self.moves.root(&state, &mut self.key);
                let mut choices = vec![0; self.moves.levels.len()];
                (0..)
                    .zip(&self.moves.levels)
                    .for_each(|(at, level)| choices[level.choice] = self.moves.value(level.legal, at, 0));
                moves.push(Move { choices, ..Move::default() });
                continue;
            };
            let leads_on = |&chosen: &usize| {
                self.moves.child(from, level, chosen, &mut self.key);
                self.key[..self.moves.width()] == self.keys.key(pair[1])[..self.moves.width()]
            };
            let chosen = (0..self.moves.diagrams.arities[level as usize])
                .find(leads_on)
                .expect("a child comes from a move");
            let player = &self.moves.levels[level as usize];
            let last = moves.len() - 1;
            moves[last].choices[player.choice] = self.moves.value(player.legal, level, chosen);
        }
        if self.moves.may_be_faulty(self.keys.key(vertex)) {
            return Interrupt::Hazard(Route { last: moves.pop(), moves, ..onward });
        }
        moves.extend(onward.moves);
        Interrupt::Hazard(Route { moves, ..onward })
    }
}
