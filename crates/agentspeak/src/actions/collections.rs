//! Sets, maps and queues. What they hold is detached.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::lists::members;
use super::{Builtin, Call, stateful};
use crate::fault::Fallible;
use crate::term::{Contents, Term};

pub const ACTIONS: &[Builtin] = &[
    stateful(".set.create", 1..=1, |call| call.unify(0, Contents::Set(BTreeSet::new()))),
    stateful(".set.add", 2..=2, |call| add(call, "set", vec![call.arguments[1].clone()])),
    stateful(".set.add_all", 2..=2, |call| members(call, 1).and_then(|items| add(call, "set", items))),
    stateful(".set.union", 2..=2, |call| members(call, 1).and_then(|items| add(call, "set", items))),
    stateful(".set.remove", 2..=2, |call| {
        let unwanted = call.detach(&call.arguments[1])?;
        with_set(call, |set| set.remove(&unwanted)).map(|_| true)
    }),
    stateful(".set.intersection", 2..=2, |call| retain(call, true)),
    stateful(".set.difference", 2..=2, |call| retain(call, false)),
    stateful(".set.clear", 1..=1, |call| clear(call, "set")),
    stateful(".set.copy", 2..=2, |call| copy(call, "set")),
    stateful(".set.to_list", 2..=2, to_list),
    stateful(".map.create", 1..=1, |call| call.unify(0, Contents::Map(BTreeMap::new()))),
    stateful(".map.put", 3..=3, |call| {
        let (key, value) = (call.detach(&call.arguments[1])?, call.detach(&call.arguments[2])?);
        with_map(call, |map| map.insert(key, value)).map(|_| true)
    }),
    stateful(".map.get", 3..=4, |call| {
        let key = call.detach(&call.arguments[1])?;
        match (with_map(call, |map| map.get(&key).cloned())?, call.arguments.get(3)) {
            (Some(value), _) => call.unify(2, value),
            (None, default) => default.map_or(Ok(false), |default| call.give(2, default)),
        }
    }),
    stateful(".map.remove", 3..=3, |call| {
        let key = call.detach(&call.arguments[1])?;
        with_map(call, |map| map.remove(&key))?.map_or(Ok(false), |value| call.unify(2, value))
    }),
    stateful(".map.key", 2..=2, |call| {
        with_map(call, |map| Vec::from_iter(map.keys().cloned())).and_then(|keys| call.solutions(1, keys))
    }),
    stateful(".map.value", 2..=2, |call| {
        with_map(call, |map| Vec::from_iter(map.values().cloned()))
            .and_then(|values| call.solutions(1, values))
    }),
    stateful(".map.clear", 1..=1, |call| clear(call, "map")),
    stateful(".map.copy", 2..=2, |call| copy(call, "map")),
    stateful(".queue.create", 1..=2, |call| {
        match call.arguments.get(1).is_some_and(|order| order.text() == "priority") {
            true => call.unify(0, Contents::PriorityQueue(Default::default())),
            false => call.unify(0, Contents::Queue(Default::default())),
        }
    }),
    stateful(".queue.add", 2..=2, |call| add(call, "queue", vec![call.arguments[1].clone()])),
    stateful(".queue.add_all", 2..=2, |call| members(call, 1).and_then(|items| add(call, "queue", items))),
    stateful(".queue.head", 2..=2, |call| first(call, false)),
    stateful(".queue.remove", 2..=2, |call| first(call, true)),
    stateful(".queue.clear", 1..=1, |call| clear(call, "queue")),
    stateful(".queue.copy", 2..=2, |call| copy(call, "queue")),
    stateful(".queue.to_list", 2..=2, to_list),
];

/// Works on the collection in argument 0. A free variable there becomes a new set or map.
fn with<T>(call: &mut Call, kind: &str, work: impl FnOnce(&mut Contents) -> Option<T>) -> Fallible<T> {
    let mut collection = call.arguments[0].clone();
    if collection.is_variable() && kind != "queue" {
        collection =
            if kind == "set" { Contents::Set(BTreeSet::new()) } else { Contents::Map(BTreeMap::new()) }
                .into();
        call.give(0, &collection)?;
    }
    let result = match &collection {
        Term::Collection(collection) => {
            Some(collection.lock()).filter(|own| own.name() == kind).and_then(|mut own| work(&mut own))
        }
        _ => None,
    };
    result.ok_or_else(|| call.expected(0, &format!("a {kind}")))
}

fn with_set<T>(call: &mut Call, work: impl FnOnce(&mut BTreeSet<Term>) -> T) -> Fallible<T> {
    with(call, "set", |contents| if let Contents::Set(set) = contents { Some(work(set)) } else { None })
}

fn with_map<T>(call: &mut Call, work: impl FnOnce(&mut BTreeMap<Term, Term>) -> T) -> Fallible<T> {
    with(call, "map", |contents| if let Contents::Map(map) = contents { Some(work(map)) } else { None })
}

fn detach_all(call: &Call, items: &[Term]) -> Fallible<Vec<Term>> {
    items.iter().map(|item| call.detach(item)).collect()
}

fn add(call: &mut Call, kind: &str, items: Vec<Term>) -> Fallible<bool> {
    let items = detach_all(call, &items)?;
    with(call, kind, |contents| {
        match contents {
            Contents::Set(set) => set.extend(items),
            Contents::Queue(queue) => queue.extend(items),
            Contents::PriorityQueue(queue) => queue.extend(items.into_iter().map(Reverse)),
            Contents::Map(_) => return None,
        }
        Some(true)
    })
}

fn retain(call: &mut Call, those_given: bool) -> Fallible<bool> {
    let given = members(call, 1)?;
    let given = BTreeSet::from_iter(detach_all(call, &given)?);
    with_set(call, |set| set.retain(|member| given.contains(member) == those_given)).map(|()| true)
}

fn first(call: &mut Call, removes: bool) -> Fallible<bool> {
    let first = with(call, "queue", |contents| match contents {
        Contents::Queue(queue) => Some(if removes { queue.pop_front() } else { queue.front().cloned() }),
        Contents::PriorityQueue(queue) => {
            Some(if removes { queue.pop() } else { queue.peek().cloned() }.map(|first| first.0))
        }
        _ => None,
    })?;
    first.map_or(Ok(false), |first| call.unify(1, first))
}

fn clear(call: &mut Call, kind: &str) -> Fallible<bool> {
    with(call, kind, |contents| {
        contents.clear();
        Some(true)
    })
}

fn copy(call: &mut Call, kind: &str) -> Fallible<bool> {
    with(call, kind, |contents| Some(contents.clone())).and_then(|copy| call.result(copy))
}

fn to_list(call: &mut Call) -> Fallible<bool> {
    members(call, 0).and_then(|members| call.result(Term::list(members)))
}
