//! The facts and rules of one predicate, with indexes that are built when a query first needs them.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hasher};

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::Rule;
use super::bindings::follow;
use crate::code::Code;
use crate::term::{Kind, Predicate, Term};

/// Up to this many clauses, a scan beats an index.
const SCANNED: usize = 8;

#[derive(Clone)]
pub enum Clause {
    Fact(Term),
    Rule(Code<Rule>),
}

impl Clause {
    #[inline]
    pub fn head(&self) -> &Term {
        match self {
            Self::Fact(literal) => literal,
            Self::Rule(rule) => &rule.head,
        }
    }
}

/// A clause's place in the order. It never changes, so a loop can go on from it whatever happened meanwhile.
pub type Rank = i64;

#[derive(Clone)]
pub struct Table {
    pub predicate: Predicate,
    /// In order of rank. A removed clause leaves a gap until gaps outnumber clauses.
    rows: VecDeque<(Rank, Option<Clause>)>,
    len: usize,
    /// The lowest and highest ranks ever given.
    extent: (Rank, Rank),
    indexes: Vec<Index>,
}

/// Narrows a search to the clauses under one key of one index.
#[derive(Clone, Copy)]
pub struct Probe {
    index: u32,
    key: u32,
}

#[derive(Clone)]
struct Index {
    /// The argument indexed, or nothing for all of them together.
    argument: Option<usize>,
    buckets: HashMap<u32, Bucket>,
    /// Clauses with a variable there, which match any key.
    open: Bucket,
}

/// Ranks in order.
#[derive(Clone, Default)]
#[allow(clippy::box_collection, reason = "most buckets hold one rank, and stay two words wide")]
enum Bucket {
    #[default]
    Empty,
    One(Rank),
    Many(Box<VecDeque<Rank>>),
}

impl Bucket {
    fn len(&self) -> usize {
        match self {
            Self::Empty => 0,
            Self::One(_) => 1,
            Self::Many(ranks) => ranks.len(),
        }
    }

    /// New ranks are always the lowest or the highest.
    fn insert(&mut self, rank: Rank) {
        match self {
            Self::Empty => *self = Self::One(rank),
            Self::One(other) => *self = Self::Many(Box::new([rank.min(*other), rank.max(*other)].into())),
            Self::Many(ranks) if ranks.front().is_some_and(|first| rank < *first) => ranks.push_front(rank),
            Self::Many(ranks) => ranks.push_back(rank),
        }
    }

    fn remove(&mut self, rank: Rank) {
        match self {
            Self::Many(ranks) if ranks.len() > 1 => _ = ranks.binary_search(&rank).map(|at| ranks.remove(at)),
            _ => *self = Self::Empty,
        }
    }

    fn first_from(&self, from: Rank) -> Option<Rank> {
        match self {
            Self::Empty => None,
            Self::One(rank) => (*rank >= from).then_some(*rank),
            Self::Many(ranks) => ranks.get(ranks.partition_point(|rank| *rank < from)).copied(),
        }
    }
}

impl Index {
    fn key(&self, literal: &Term) -> Option<u32> {
        let arguments = literal.arguments();
        fingerprint(self.argument.map_or(arguments, |at| &arguments[at..=at]), None)
    }

    fn insert(&mut self, literal: &Term, rank: Rank) {
        match self.key(literal) {
            Some(key) => self.buckets.entry(key).or_default().insert(rank),
            None => self.open.insert(rank),
        }
    }

    fn remove(&mut self, literal: &Term, rank: Rank) {
        match self.key(literal).map(|key| self.buckets.entry(key)) {
            Some(std::collections::hash_map::Entry::Occupied(bucket)) if bucket.get().len() == 1 => {
                drop(bucket.remove())
            }
            Some(bucket) => bucket.or_default().remove(rank),
            None => self.open.remove(rank),
        }
    }
}

impl Table {
    pub fn new(predicate: Predicate) -> Self {
        Self { predicate, rows: VecDeque::new(), len: 0, extent: (0, -1), indexes: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn clauses(&self) -> impl Iterator<Item = &Clause> {
        self.rows.iter().filter_map(|(_, clause)| clause.as_ref())
    }

    pub fn insert(&mut self, clause: Clause, last: bool) {
        let end = if last { &mut self.extent.1 } else { &mut self.extent.0 };
        *end += if last { 1 } else { -1 };
        let rank = *end;
        self.indexes.iter_mut().for_each(|index| index.insert(clause.head(), rank));
        self.len += 1;
        if self.rows.capacity() == 0 {
            self.rows.reserve_exact(1);
        }
        if last {
            self.rows.push_back((rank, Some(clause)))
        } else {
            self.rows.push_front((rank, Some(clause)))
        }
    }

    pub fn remove(&mut self, rank: Rank) {
        let at = self.position(rank);
        let Some(clause) = self.rows[at].1.take() else { return };
        self.indexes.iter_mut().for_each(|index| index.remove(clause.head(), rank));
        self.len -= 1;
        while self.rows.pop_front_if(|(_, clause)| clause.is_none()).is_some() {}
        while self.rows.pop_back_if(|(_, clause)| clause.is_none()).is_some() {}
        if self.rows.len() > 2 * self.len {
            self.rows.retain(|(_, clause)| clause.is_some());
        }
    }

    /// Puts the same fact with other annotations in place of the one at `rank`.
    pub fn replace(&mut self, rank: Rank, fact: Term) {
        let at = self.position(rank);
        self.rows[at].1 = Some(Clause::Fact(fact));
    }

    /// The first row whose rank is at least `rank`.
    #[inline]
    fn position(&self, rank: Rank) -> usize {
        let Some(&(first, _)) = self.rows.front().filter(|(first, _)| *first < rank) else { return 0 };
        let unmoved = (rank - first) as usize;
        match self.rows.get(unmoved) {
            Some((found, _)) if *found == rank => unmoved,
            _ => self.rows.partition_point(|(found, _)| *found < rank),
        }
    }

    /// The narrowest index for a goal with these arguments.
    #[inline]
    pub fn probe(&mut self, arguments: &[Term], cells: &[Option<Term>], base: u32) -> Option<Probe> {
        if self.len <= SCANNED { None } else { self.choose_index(arguments, Some((cells, base))) }
    }

    fn choose_index(&mut self, arguments: &[Term], scope: Option<Scope>) -> Option<Probe> {
        if let Some(key) = fingerprint(arguments, scope) {
            return Some(Probe { index: self.index(None), key });
        }
        let mut best: Option<(usize, Probe)> = None;
        for at in 0..arguments.len() {
            let Some(key) = fingerprint(&arguments[at..=at], scope) else { continue };
            let probe = Probe { index: self.index(Some(at)), key };
            let index = &self.indexes[probe.index as usize];
            let size = index.open.len() + index.buckets.get(&key).map_or(0, Bucket::len);
            if size <= SCANNED {
                return Some(probe);
            }
            best = best.filter(|(least, _)| *least <= size).or(Some((size, probe)));
        }
        best.map(|(_, probe)| probe)
    }

    fn index(&mut self, argument: Option<usize>) -> u32 {
        let known = self.indexes.iter().position(|index| index.argument == argument);
        known.unwrap_or_else(|| {
            let mut index = Index { argument, buckets: HashMap::default(), open: Bucket::Empty };
            for (rank, clause) in &self.rows {
                clause.iter().for_each(|clause| index.insert(clause.head(), *rank));
            }
            self.indexes.push(index);
            self.indexes.len() - 1
        }) as u32
    }

    /// What `accept` first makes of a clause of rank `from` or later, and that clause's rank.
    #[inline]
    pub fn find<T>(
        &self,
        probe: Option<Probe>,
        mut from: Rank,
        mut accept: impl FnMut(&Clause) -> Option<T>,
    ) -> Option<(Rank, T)> {
        let Some(probe) = probe else {
            let mut rows = self.rows.range(self.position(from)..);
            return rows.find_map(|(rank, clause)| Some((*rank, accept(clause.as_ref()?)?)));
        };
        let index = &self.indexes[probe.index as usize];
        let keyed = index.buckets.get(&probe.key);
        loop {
            let candidates = [keyed.and_then(|bucket| bucket.first_from(from)), index.open.first_from(from)];
            let rank = candidates.into_iter().flatten().min()?;
            if let Some(found) = self.rows[self.position(rank)].1.as_ref().and_then(&mut accept) {
                return Some((rank, found));
            }
            from = rank + 1;
        }
    }
}

type Scope<'a> = (&'a [Option<Term>], u32);

/// A hash on which terms that unify agree, or nothing if a variable is in the way.
///
/// It ignores annotations, and looks at a bounded part of a large term.
pub fn fingerprint(terms: &[Term], scope: Option<Scope>) -> Option<u32> {
    const NODES_PER_TERM: u32 = 64;
    let mut hasher = FixedState::default().build_hasher();
    for term in terms {
        hash(term, scope, &mut hasher, &mut { NODES_PER_TERM })?;
    }
    Some(hasher.finish() as u32)
}

fn hash(term: &Term, scope: Option<Scope>, hasher: &mut impl Hasher, budget: &mut u32) -> Option<()> {
    if let Term::Variable(variable) = term {
        let (cells, base) = scope?;
        return hash(follow(cells, variable.slot + base).ok()?, Some((cells, 0)), hasher, budget);
    }
    let Some(rest) = budget.checked_sub(1) else { return Some(()) };
    *budget = rest;
    match term {
        // Adding zero turns -0 into 0.
        Term::Number(number) => hasher.write_u64((number + 0.0).to_bits()),
        Term::String(text) => hasher.write(text.as_bytes()),
        Term::Atom(name) => hasher.write_u32(name.number()),
        Term::List(cons) => {
            hash(&cons.head, scope, hasher, budget)?;
            hash(&cons.tail, scope, hasher, budget)?;
        }
        Term::Compound(compound) if compound.kind == Kind::Literal => {
            hasher.write_u32(compound.functor.number());
            compound.arguments().iter().try_for_each(|argument| hash(argument, scope, hasher, budget))?;
        }
        Term::Compound(_) => return None,
        Term::EmptyList | Term::Collection(_) | Term::Variable(_) => hasher.write_u8(0),
    }
    Some(())
}
