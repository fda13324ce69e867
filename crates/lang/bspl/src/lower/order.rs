//! Which events can affect which, and from that an order of *phases*.
//!
//! A phase is a strongly connected component of the relations "can enable" and "is a rival of", and comes
//! after all that can enable its events. So once nothing in the earlier phases is enabled, nothing there
//! ever will be, and the enabled events of the current phase are a persistent set (Godefroid, "Partial-Order
//! Methods for the Verification of Concurrent Systems", 1996). Taking only those keeps every final state.
//!
//! Both relations are sharpened by landmarks (Zhu and Givan, 2003): the marks that are surely set before an
//! event. Without them every message would seem to enable every other, since all carry the key.

use std::collections::VecDeque;

use fixedbitset::FixedBitSet;
use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};

use super::net::{Mark, Net};
use crate::Event;

pub struct Order {
    /// For each event, the marks that are surely set before it. `None` if it can never happen.
    pub before: Vec<Option<FixedBitSet>>,
    /// For each event, the marks that it can be the first to set.
    pub news: Vec<Vec<Mark>>,
    /// For each event, the marks that decide whether it is enabled.
    pub reads: Vec<Vec<Mark>>,
    /// For each event, those that it can disable or be disabled by.
    pub rivals: Vec<Vec<usize>>,
    /// For each event, those that can enable it, each with the mark by which it does.
    enablers: Vec<Vec<(usize, Mark)>>,
    /// They leave out what cannot happen, and receptions that change nothing.
    pub phases: Vec<Vec<usize>>,
}

impl Order {
    pub fn new(net: &Net) -> Self {
        let (before, count) = (landmarks(net), net.events.len());
        let news = |event: usize| match &before[event] {
            Some(before) => net.rules[event].sets.iter().copied().filter(|&mark| !before[mark]).collect(),
            None => Vec::new(),
        };
        let news: Vec<Vec<Mark>> = (0..count).map(news).collect();
        let (mut needs, mut blockers) = (Vec::new(), Vec::new());
        for rule in &net.rules {
            needs.push([rule.needs.clone(), net.support(rule.linked_need)].concat());
            blockers.push([rule.blockers.clone(), net.support(rule.linked_blocker)].concat());
        }
        let reads: Vec<_> =
            needs.iter().zip(&blockers).map(|(needs, blockers)| [&needs[..], blockers].concat()).collect();

        let mut is_read_by_sender = vec![false; net.setters.len()];
        for message in (0..net.protocol.messages.len()).filter(|&message| before[message].is_some()) {
            reads[message].iter().for_each(|&mark| is_read_by_sender[mark] = true);
        }
        let matters = |&event: &usize| {
            before[event].is_some()
                && (matches!(net.events[event], Event::Send(_))
                    || news[event].iter().any(|&mark| is_read_by_sender[mark]))
        };
        let events: Vec<_> = (0..count).filter(matters).collect();
        let mut first_setters = vec![Vec::new(); net.setters.len()];
        events.iter().for_each(|&event| news[event].iter().for_each(|&mark| first_setters[mark].push(event)));

        let is_over_before = |over: usize, event: usize| {
            before[event]
                .as_ref()
                .is_some_and(|before| net.rules[over].blockers.iter().any(|&mark| before[mark]))
        };
        let mut graph = DiGraph::<usize, ()>::new();
        let mut nodes = vec![NodeIndex::end(); count];
        events.iter().for_each(|&event| nodes[event] = graph.add_node(event));
        let (mut rivals, mut enablers) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for &event in &events {
            let affecting = |marks: &[Mark]| -> Vec<(usize, Mark)> {
                let setters = marks
                    .iter()
                    .flat_map(|&mark| first_setters[mark].iter().map(move |&other| (other, mark)));
                setters.filter(|&(other, _)| other != event && !is_over_before(event, other)).collect()
            };
            enablers[event] = affecting(&needs[event]);
            graph.extend_with_edges(enablers[event].iter().map(|&(other, _)| (nodes[other], nodes[event])));
            for (other, _) in
                affecting(&blockers[event]).into_iter().filter(|&(other, _)| !is_over_before(other, event))
            {
                graph.extend_with_edges([(nodes[other], nodes[event]), (nodes[event], nodes[other])]);
                rivals[event].push(other);
                rivals[other].push(event);
            }
        }
        for rivals in &mut rivals {
            rivals.sort_unstable();
            rivals.dedup();
        }
        Self { before, news, reads, rivals, enablers, phases: phases(graph) }
    }

    /// The events of a phase that are persistent whenever `seed` is enabled, as places in the phase: its
    /// rivals, what can enable those, and so on. `None` if that is the whole phase, or too many for a guard.
    pub fn circle(&self, net: &Net, phase: &[usize], seed: usize) -> Option<Vec<usize>> {
        const LARGEST: usize = 48;
        let (sure, mut circle, mut done) = (self.before[phase[seed]].as_ref()?, vec![seed], 0);
        while let Some(event) = circle.get(done).map(|&at| phase[at]) {
            done += 1;
            let enablers =
                self.enablers[event].iter().filter(|(_, mark)| !sure[*mark]).map(|(other, _)| other);
            for other in enablers.chain(&self.rivals[event]) {
                let is_open = !net.rules[*other].blockers.iter().any(|&mark| sure[mark]);
                circle.extend(phase.binary_search(other).ok().filter(|at| is_open && !circle.contains(at)));
                if circle.len() > LARGEST.min(phase.len() - 1) {
                    return None;
                }
            }
        }
        circle.sort_unstable();
        Some(circle)
    }
}

/// A greatest fixpoint: what surely holds with a mark is what holds after each event that sets it.
fn landmarks(net: &Net) -> Vec<Option<FixedBitSet>> {
    let (events, marks) = (net.events.len(), net.setters.len());
    let dependants = net.dependants();
    let (mut before, mut with_mark) = (vec![None; events], vec![None::<FixedBitSet>; marks]);
    let (mut queue, mut is_queued) = (VecDeque::from_iter(0..events), vec![true; events]);
    while let Some(event) = queue.pop_front() {
        is_queued[event] = false;
        let (rule, mut sure) = (&net.rules[event], FixedBitSet::with_capacity(marks));
        if rule.needs.iter().any(|&mark| with_mark[mark].is_none()) {
            continue;
        }
        rule.needs.iter().flat_map(|&mark| &with_mark[mark]).for_each(|implied| sure.union_with(implied));
        if rule.blockers.iter().any(|&mark| sure[mark]) {
            continue;
        }
        before[event] = Some(sure.clone());
        sure.extend(rule.sets.iter().copied());
        for &mark in &rule.sets {
            match &mut with_mark[mark] {
                Some(implied) if implied.is_subset(&sure) => continue,
                Some(implied) => implied.intersect_with(&sure),
                unreached => *unreached = Some(sure.clone()),
            }
            let woken =
                dependants[mark].iter().filter(|&&other| !std::mem::replace(&mut is_queued[other], true));
            queue.extend(woken);
        }
    }
    before
}

/// The components in a topological order that keeps few outcomes in mind at once: events without a rival
/// go first, and then what the latest phase has made possible.
fn phases(graph: DiGraph<usize, ()>) -> Vec<Vec<usize>> {
    let mut graph = petgraph::algo::condensation(graph, true);
    graph.node_weights_mut().for_each(|events| events.sort_unstable());
    let mut awaited: Vec<_> = graph
        .node_indices()
        .map(|node| graph.neighbors_directed(node, Direction::Incoming).count())
        .collect();
    let mut fresh: Vec<_> = graph.node_indices().filter(|node| awaited[node.index()] == 0).collect();
    let (mut single, mut contested, mut phases) = (Vec::new(), Vec::new(), Vec::new());
    loop {
        fresh.sort_by_key(|&node| std::cmp::Reverse(graph[node][0]));
        for node in fresh.drain(..) {
            if graph[node].len() == 1 { single.push(node) } else { contested.push(node) }
        }
        let Some(node) = single.pop().or_else(|| contested.pop()) else { return phases };
        phases.push(graph[node].clone());
        for next in graph.neighbors(node) {
            awaited[next.index()] -= 1;
            fresh.extend((awaited[next.index()] == 0).then_some(next));
        }
    }
}
