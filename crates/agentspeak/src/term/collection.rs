//! Sets, maps and queues: the only terms that change, and so the only ones with an identity.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, VecDeque};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use triomphe::Arc;

use super::Term;

#[derive(Clone)]
pub struct Collection(Arc<Shared>);

struct Shared {
    serial: u64,
    contents: Mutex<Contents>,
}

#[derive(Clone)]
pub(crate) enum Contents {
    Set(BTreeSet<Term>),
    Map(BTreeMap<Term, Term>),
    Queue(VecDeque<Term>),
    PriorityQueue(BinaryHeap<Reverse<Term>>),
}

/// Collections nest without limit, so those inside one are freed in a loop, not by recursion.
impl Drop for Shared {
    fn drop(&mut self) {
        thread_local!(static WAITING: RefCell<Option<Vec<Contents>>> = const { RefCell::new(None) });
        let contents = self.contents.get_mut().unwrap_or_else(PoisonError::into_inner);
        let _ = WAITING.try_with(|waiting| {
            let is_outermost = waiting.borrow().is_none();
            let contents = std::mem::replace(contents, Contents::Queue(VecDeque::new()));
            waiting.borrow_mut().get_or_insert_default().push(contents);
            if is_outermost {
                std::iter::from_fn(|| waiting.borrow_mut().as_mut()?.pop()).for_each(drop);
                waiting.take();
            }
        });
    }
}

impl Collection {
    pub(crate) fn lock(&self) -> MutexGuard<'_, Contents> {
        self.0.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn serial(&self) -> u64 {
        self.0.serial
    }
}

impl From<Contents> for Term {
    fn from(contents: Contents) -> Self {
        static CREATED: AtomicU64 = AtomicU64::new(0);
        let serial = CREATED.fetch_add(1, Ordering::Relaxed);
        Term::Collection(Collection(Arc::new(Shared { serial, contents: Mutex::new(contents) })))
    }
}

impl Contents {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Set(_) => "set",
            Self::Map(_) => "map",
            Self::Queue(_) | Self::PriorityQueue(_) => "queue",
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Set(set) => set.len(),
            Self::Map(map) => map.len(),
            Self::Queue(queue) => queue.len(),
            Self::PriorityQueue(queue) => queue.len(),
        }
    }

    /// The members, or the keys of a map, first to last.
    pub fn members(&self) -> Vec<Term> {
        match self {
            Self::Set(set) => set.iter().cloned().collect(),
            Self::Map(map) => map.keys().cloned().collect(),
            Self::Queue(queue) => queue.iter().cloned().collect(),
            Self::PriorityQueue(queue) => {
                queue.clone().into_sorted_vec().into_iter().rev().map(|Reverse(term)| term).collect()
            }
        }
    }

    pub fn clear(&mut self) {
        match self {
            Self::Set(set) => set.clear(),
            Self::Map(map) => map.clear(),
            Self::Queue(queue) => queue.clear(),
            Self::PriorityQueue(queue) => queue.clear(),
        }
    }
}
