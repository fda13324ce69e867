//! What one role has sent and received, filed by enactment, and forgotten when that is over.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use folkmoot_agentspeak::Term;
use smallvec::SmallVec;

use super::cast::Windows;
use super::knowledge::{Fact, Facts};
use super::layout::Layout;
use super::outlook::Outlook;
use super::value::Hashed;

/// How many verdicts on sets of messages are remembered.
const VERDICTS_KEPT: usize = 4096;

/// A root, and the values of its keys.
type Key = (usize, SmallVec<[Hashed; 1]>);

#[derive(Default)]
struct Enactment {
    /// Empty while the place is vacant.
    facts: Vec<Fact>,
    last_used: Duration,
    /// The time of its one valid entry among the reviews.
    review: Option<Duration>,
}

#[derive(Default)]
pub struct History {
    places: HashMap<Key, u32>,
    enactments: Vec<Enactment>,
    vacant: Vec<u32>,
    /// The enactments that hold each value of a bridge.
    bridges: HashMap<(usize, Hashed), BTreeSet<u32>>,
    /// When to ask whether an enactment can go.
    reviews: BinaryHeap<Reverse<(Duration, u32)>>,
    /// For a set of messages seen, whether the role is finished.
    verdicts: HashMap<SmallVec<[usize; 8]>, bool>,
    facts_added: u64,
}

/// The enactments that bear on an instance.
pub struct Surroundings {
    home: Option<u32>,
    all: SmallVec<[u32; 2]>,
}

fn key(layout: &Layout, message: usize, instance: &Term) -> Key {
    let schema = &layout.schemas[message];
    let mut values = SmallVec::new();
    for value in layout.roots[schema.root].iter().filter_map(|&key| schema.value(instance, key)) {
        values.push(Hashed(value.clone()));
    }
    (schema.root, values)
}

fn bridges(layout: &Layout, message: usize, instance: &Term) -> impl Iterator<Item = (usize, Hashed)> {
    let bindings = layout.schemas[message].carried.iter().zip(instance.arguments());
    let bridging = bindings.filter(|(parameter, _)| layout.is_bridge[**parameter]);
    bridging.map(|(&parameter, value)| (parameter, Hashed(value.clone())))
}

fn messages_of<'f>(facts: impl IntoIterator<Item = &'f Fact>) -> SmallVec<[usize; 8]> {
    let mut messages = SmallVec::new();
    facts.into_iter().for_each(|fact| messages.push(fact.message));
    messages.sort_unstable();
    messages.dedup();
    messages
}

impl History {
    /// The number of enactments that are remembered.
    pub fn len(&self) -> usize {
        self.places.len()
    }

    pub fn around(&self, layout: &Layout, message: usize, instance: &Term) -> Surroundings {
        let home = self.places.get(&key(layout, message, instance)).copied();
        let mut all = SmallVec::from_slice(home.as_slice());
        if self.bridges.is_empty() {
            return Surroundings { home, all };
        }
        let (mut reached, mut crossed): (HashSet<_>, _) = (home.into_iter().collect(), HashSet::default());
        let (mut open, mut visited): (Vec<_>, _) = (bridges(layout, message, instance).collect(), 0);
        loop {
            for fact in all[visited..].iter().flat_map(|&place| &self.enactments[place as usize].facts) {
                open.extend(bridges(layout, fact.message, &fact.term));
            }
            visited = all.len();
            let Some(bridge) = open.pop() else { return Surroundings { home, all } };
            if let Some(places) = self.bridges.get(&bridge).filter(|_| crossed.insert(bridge)) {
                all.extend(places.iter().copied().filter(|&place| reached.insert(place)));
            }
        }
    }

    #[inline]
    pub fn facts(&self, around: &Surroundings) -> Facts<'_> {
        let mut facts = Facts::new();
        for &place in &around.all {
            self.enactments[place as usize].facts.iter().for_each(|fact| facts.push(fact));
        }
        if around.all.len() > 1 {
            facts.sort_unstable_by_key(|fact| fact.order);
        }
        facts
    }

    /// How many facts the instance's own enactment has.
    pub fn size(&self, around: &Surroundings) -> usize {
        around.home.map_or(0, |home| self.enactments[home as usize].facts.len())
    }

    pub fn add(&mut self, layout: &Layout, message: usize, term: Term, around: &mut Surroundings) {
        let home = *around.home.get_or_insert_with(|| {
            let place = self.vacant.pop().unwrap_or_else(|| {
                self.enactments.push(Enactment::default());
                self.enactments.len() as u32 - 1
            });
            self.places.insert(key(layout, message, &term), place);
            around.all.push(place);
            place
        });
        if layout.roots.len() > 1 {
            bridges(layout, message, &term)
                .for_each(|bridge| _ = self.bridges.entry(bridge).or_default().insert(home));
        }
        self.facts_added += 1;
        self.enactments[home as usize].facts.push(Fact { message, term, order: self.facts_added });
    }

    /// Starts the windows anew: of the instance's enactment, and of those under other roots that it draws on.
    pub fn touch(&mut self, layout: &Layout, around: &Surroundings, now: Duration, windows: Windows) {
        let root = |history: &Self, place: u32| {
            layout.schemas[history.enactments[place as usize].facts[0].message].root
        };
        // With a little slack, one review is enough for an enactment that is soon over.
        let due = now.saturating_add(windows.first()).saturating_add(windows.first() / 8);
        for &place in &around.all {
            if around.home.is_none_or(|home| home == place || root(self, home) != root(self, place)) {
                let enactment = &mut self.enactments[place as usize];
                enactment.last_used = now;
                if enactment.review.is_none_or(|review| review > due) {
                    self.review_at(due, place);
                }
            }
        }
    }

    fn review_at(&mut self, time: Duration, place: u32) {
        self.enactments[place as usize].review = Some(time);
        self.reviews.push(Reverse((time, place)));
    }

    /// Frees the enactments whose time is up. `freed` gets the facts of each, and whether it was finished.
    pub fn sweep(
        &mut self,
        layout: &Layout,
        role: usize,
        (now, windows): (Duration, Windows),
        mut freed: impl FnMut(Vec<Fact>, bool),
    ) {
        while let Some(&Reverse((time, place))) = self.reviews.peek().filter(|next| next.0.0 < now) {
            self.reviews.pop();
            let enactment = &mut self.enactments[place as usize];
            if enactment.review.take_if(|review| *review == time).is_none() {
                continue;
            }
            let last_used = enactment.last_used;
            let first = last_used.saturating_add(windows.first());
            if first >= now {
                self.review_at(first, place);
                continue;
            }
            let is_finished = self.is_finished(layout, role, place);
            let window = if is_finished { Some(windows.retention) } else { windows.abandonment };
            match window.map(|window| last_used.saturating_add(window)) {
                Some(end) if end < now => freed(self.free(layout, place), is_finished),
                Some(end) => self.review_at(end, place),
                None => {}
            }
        }
    }

    fn free(&mut self, layout: &Layout, place: u32) -> Vec<Fact> {
        let Enactment { facts, .. } = std::mem::take(&mut self.enactments[place as usize]);
        self.places.remove(&key(layout, facts[0].message, &facts[0].term));
        for bridge in facts.iter().flat_map(|fact| bridges(layout, fact.message, &fact.term)) {
            if self.bridges.get_mut(&bridge).is_some_and(|places| places.remove(&place) && places.is_empty())
            {
                self.bridges.remove(&bridge);
            }
        }
        self.vacant.push(place);
        facts
    }

    fn is_finished(&mut self, layout: &Layout, role: usize, place: u32) -> bool {
        if self.verdicts.len() > VERDICTS_KEPT {
            self.verdicts.clear();
        }
        self.messages_seen(layout, place).into_iter().all(|seen| {
            *self
                .verdicts
                .entry(seen)
                .or_insert_with_key(|seen| Outlook::new(layout, role, seen).is_finished())
        })
    }

    /// The messages seen under each tuple of keys that an enactment has, such as each item of an order.
    fn messages_seen(&self, layout: &Layout, place: u32) -> SmallVec<[SmallVec<[usize; 8]>; 1]> {
        let own = &self.enactments[place as usize].facts;
        let is_plain = |fact: &&Fact| layout.schemas[fact.message].own_keys.is_empty();
        if layout.is_flat {
            return [messages_of(own)].into();
        }
        let around = match layout.is_rooted {
            true => Surroundings { home: Some(place), all: [place].into_iter().collect() },
            false => self.around(layout, own[0].message, &own[0].term),
        };
        let facts = self.facts(&around);
        let tuples = own.iter().find(is_plain).into_iter().chain(own.iter().filter(|fact| !is_plain(fact)));
        tuples.map(|fact| messages_of(layout.view_of(fact.message, &fact.term, &facts))).collect()
    }

    /// The first fact of each enactment that is remembered.
    pub fn firsts(&self) -> impl Iterator<Item = &Fact> {
        self.enactments.iter().filter_map(|enactment| enactment.facts.first())
    }

    /// The first fact of each enactment in which the role still waits for messages, and those messages.
    pub fn awaited(&self, layout: &Layout, role: usize) -> Vec<(&Fact, BTreeSet<usize>)> {
        let (mut outlooks, mut found) = (HashMap::default(), Vec::new());
        for (place, enactment) in (0..).zip(&self.enactments) {
            let Some(first) = enactment.facts.first() else { continue };
            let mut awaited = BTreeSet::new();
            for seen in self.messages_seen(layout, place) {
                awaited.extend(
                    &outlooks.entry(seen).or_insert_with_key(|seen| Outlook::new(layout, role, seen)).awaited,
                );
            }
            found.extend((!awaited.is_empty()).then_some((first, awaited)));
        }
        found
    }
}
