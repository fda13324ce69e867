//! Forgetting history that nothing can read any more, so that states which differ only in it become one.

use fixedbitset::FixedBitSet;

use super::net::{Mark, Net};
use super::order::Order;
use crate::Event;

/// When each mark stops mattering.
pub struct Memory {
    /// The last phase that reads the mark, at whose end it is cleared.
    pub last_read: Vec<Option<usize>>,
    /// Whether a property reads it.
    is_watched: Vec<bool>,
    last_set: Vec<usize>,
}

impl Memory {
    pub fn new(net: &Net, order: &Order) -> Self {
        let marks = net.setters.len();
        let mut memory =
            Self { last_read: vec![None; marks], is_watched: vec![false; marks], last_set: vec![0; marks] };
        for (phase, events) in order.phases.iter().enumerate() {
            for &event in events {
                order.reads[event].iter().for_each(|&mark| memory.last_read[mark] = Some(phase));
                order.news[event].iter().for_each(|&mark| memory.last_set[mark] = phase);
            }
        }
        memory
    }

    /// Keeps the marks until none can change any more, and gives the phase at whose end that is.
    pub fn watch(&mut self, marks: &[Mark]) -> usize {
        let phase = marks.iter().map(|&mark| self.last_set[mark]).max().unwrap_or(0);
        for &mark in marks {
            self.last_read[mark] = self.last_read[mark].max(Some(phase));
            self.is_watched[mark] = true;
        }
        phase
    }

    /// For each event of a phase, the marks to set: those that it sets and that are still read, and those
    /// that it leaves spent. A mark is spent when each event that reads it is blocked for good, or is a
    /// reception with nothing left to teach. Setting it, rather than clearing it, keeps those blocked.
    pub fn writes(&self, net: &Net, order: &Order, phase: usize) -> Vec<Vec<Mark>> {
        const MOST_WRITES_PER_EVENT: usize = 100;
        let events = &order.phases[phase];
        let news = |&event: &usize| -> Vec<Mark> {
            order.news[event].iter().copied().filter(|&mark| self.last_read[mark] >= Some(phase)).collect()
        };
        let spent: Vec<_> = events.iter().map(|&event| self.spent_after(net, order, phase, event)).collect();
        let writes = |(&event, own): (&usize, &FixedBitSet)| {
            let mut marks = own.clone();
            // What is spent after every way of meeting one of the event's needs has been set already.
            for &need in &net.rules[event].needs {
                let ways = net.setters[need].iter().filter(|&&other| order.news[other].contains(&need));
                let ways: Option<Vec<_>> = ways.map(|other| events.binary_search(other).ok()).collect();
                let earlier = ways.into_iter().flatten().map(|way| spent[way].clone()).reduce(|a, b| &a & &b);
                earlier.iter().for_each(|earlier| marks.difference_with(earlier));
            }
            marks.extend(news(&event));
            marks.ones().collect()
        };
        let writes: Vec<Vec<Mark>> = events.iter().zip(&spent).map(writes).collect();
        // Among very many alternatives, each would spend all the others.
        let is_worth_it = writes.iter().map(Vec::len).sum::<usize>() <= MOST_WRITES_PER_EVENT * events.len();
        if is_worth_it { writes } else { events.iter().map(news).collect() }
    }

    fn spent_after(&self, net: &Net, order: &Order, phase: usize, event: usize) -> FixedBitSet {
        let events = &order.phases[phase];
        let mut sure = order.before[event].clone().unwrap_or_default();
        sure.extend(order.news[event].iter().copied());
        let is_open = |other: &&usize| !net.rules[**other].blockers.iter().any(|&mark| sure[mark]);
        let (sends, receptions): (Vec<usize>, Vec<usize>) =
            events.iter().filter(is_open).partition(|&&other| matches!(net.events[other], Event::Send(_)));

        let mut spent = FixedBitSet::with_capacity(net.setters.len());
        let is_local = |&mark: &Mark| self.last_read[mark] == Some(phase) && !self.is_watched[mark];
        spent.extend(events.iter().flat_map(|&other| &order.reads[other]).copied().filter(is_local));
        sends.iter().flat_map(|&send| &order.reads[send]).for_each(|&mark| spent.remove(mark));
        let is_no_news = |&mark: &Mark| sure[mark] || spent[mark] || self.last_read[mark] < Some(phase);
        let telling: Vec<_> =
            receptions.iter().filter(|&&other| !order.news[other].iter().all(is_no_news)).collect();
        telling.into_iter().flat_map(|&other| &order.reads[other]).for_each(|&mark| spent.remove(mark));
        spent.difference_with(&sure);
        spent
    }
}
