//! Lists, and the actions that treat a string as one.

use std::collections::BTreeSet;
use std::ops::Range;

use super::{Builtin, Call, MANY, pure, stateful, strings};
use crate::fault::{Fallible, Fault};
use crate::logic::Candidates;
use crate::term::{Contents, Term};

pub const ACTIONS: &[Builtin] = &[
    pure(".member", 2..=2, member),
    pure(".nth", 3..=3, nth),
    pure(".range", 3..=4, range),
    stateful(".length", 2..=2, |call| {
        call.arguments[0].length().map_or(Ok(false), |length| call.result(length))
    }),
    stateful(".empty", 1..=1, |call| {
        Ok(!matches!(call.arguments[0], Term::List(_)) && call.arguments[0].length() == Some(0))
    }),
    pure(".concat", 2..=MANY, concat),
    pure(".delete", 3..=4, delete),
    pure(".reverse", 2..=2, |call| {
        let mut sequence = Sequence::of(call, 0)?;
        sequence.items.reverse();
        call.result(sequence.part(0..sequence.items.len()))
    }),
    pure(".sort", 2..=2, |call| {
        let mut items = members(call, 0)?;
        items.sort();
        call.result(Term::list(items))
    }),
    stateful(".shuffle", 2..=2, |call| {
        let mut items = call.list(0)?;
        for count in (2..=items.len()).rev() {
            items.swap(count - 1, call.mind.random().below(count));
        }
        call.result(Term::list(items))
    }),
    pure(".min", 2..=3, |call| extreme(call, |items| items.into_iter().min())).on_formulas(),
    pure(".max", 2..=3, |call| extreme(call, |items| items.into_iter().max())).on_formulas(),
    pure(".union", 3..=3, |call| combine(call, |a, b| a | b)),
    pure(".intersection", 3..=3, |call| combine(call, |a, b| a & b)),
    pure(".difference", 3..=3, |call| combine(call, |a, b| a - b)),
    pure(".prefix", 2..=2, |call| parts(call, |length| length + 1, |length, number| 0..length - number)),
    pure(".suffix", 2..=2, |call| parts(call, |length| length + 1, |length, number| number..length)),
    pure(".sublist", 2..=2, sublist),
];

/// The items of a list, or the characters of a string.
struct Sequence {
    items: Vec<Term>,
    is_string: bool,
}

impl Sequence {
    fn of(call: &Call, index: usize) -> Fallible<Self> {
        match &call.arguments[index] {
            Term::String(text) => {
                let items = text.chars().map(|character| Term::string(character.to_string())).collect();
                Ok(Self { items, is_string: true })
            }
            list if list.is_list() => Ok(Self { items: call.list(index)?, is_string: false }),
            _ => Err(call.expected(index, "a list or a string")),
        }
    }

    fn part(&self, range: Range<usize>) -> Term {
        let items = self.items[range].iter();
        if self.is_string {
            Term::string(items.map(Term::text).collect::<String>())
        } else {
            items.cloned().collect()
        }
    }
}

/// The items of a list, or the members of a collection.
pub(super) fn members(call: &mut Call, index: usize) -> Fallible<Vec<Term>> {
    let Term::Collection(collection) = &call.arguments[index] else { return call.list(index) };
    call.solver.looked_outside = true;
    let members = collection.lock().members();
    members.iter().map(|member| call.attach(member)).collect()
}

fn member(call: &mut Call) -> Fallible<bool> {
    let wanted = &call.arguments[0];
    let candidates = match &call.arguments[1] {
        list if list.is_list() => list.clone(),
        Term::Collection(collection)
            if wanted.is_ground()
                && let Contents::Set(set) = &*collection.lock() =>
        {
            call.solver.looked_outside = true;
            return Ok(set.contains(wanted));
        }
        _ => Term::list(members(call, 1)?),
    };
    call.choose(wanted.clone(), Candidates::Items(candidates))
}

fn nth(call: &mut Call) -> Fallible<bool> {
    let [index, sequence, item] = call.arguments else { return Ok(false) };
    if index.is_variable() {
        let items = Sequence::of(call, 1)?.items;
        let pattern = Term::list([index.clone(), item.clone()]);
        return call
            .choose_numbered(pattern, items.len(), move |at| Term::list([at.into(), items[at].clone()]));
    }
    let at = Some(call.number(0)?).filter(|at| *at > -1.0).map_or(usize::MAX, |at| at as usize);
    let found = if sequence.is_list() {
        sequence.items().nth(at).cloned()
    } else {
        Sequence::of(call, 1)?.items.into_iter().nth(at)
    };
    let length = || sequence.length().unwrap_or(0);
    call.result(found.ok_or_else(|| {
        Fault::new("internal_action", format!("nth: index {index} is out of bounds ({})", length()))
    })?)
}

fn range(call: &mut Call) -> Fallible<bool> {
    let (first, last) = (call.number(1)?.trunc(), call.number(2)?.trunc());
    if !call.arguments[0].is_variable() {
        return Ok((first..=last).contains(&call.number(0)?.trunc()));
    }
    let step = if call.arguments.len() == 4 { call.number(3)?.trunc() } else { 1.0 };
    if step == 0.0 {
        return Err(call.expected(3, "a whole number other than 0"));
    }
    let count = ((last - first) / step).floor() + 1.0;
    call.choose_numbered(call.arguments[0].clone(), count as usize, move |number| {
        (first + step * number as f64).into()
    })
}

fn concat(call: &mut Call) -> Fallible<bool> {
    let last = call.arguments.len() - 2;
    if !call.arguments[0].is_list() {
        return strings::concat(call);
    }
    let mut items = Vec::new();
    for index in 0..last {
        items.extend(call.list(index)?);
    }
    let tail = &call.arguments[last];
    if !tail.is_list() {
        return Err(call.expected(last, "a list"));
    }
    call.result(Term::list_with_tail(items, tail.clone()))
}

fn delete(call: &mut Call) -> Fallible<bool> {
    let input = call.arguments.len() - 2;
    match call.arguments[..input] {
        [Term::Number(from), ..] => {
            let (from, to) =
                (from as isize, if input == 2 { call.number(1)? as isize } else { from as isize + 1 });
            let mut sequence = Sequence::of(call, input)?;
            sequence.items = (0..)
                .zip(sequence.items)
                .filter(|(at, _)| !(from..to).contains(at))
                .map(|(_, item)| item)
                .collect();
            call.result(sequence.part(0..sequence.items.len()))
        }
        [Term::String(_)] if !call.arguments[1].is_list() => {
            strings::replace(call, &call.arguments[1], 0, "")
        }
        [ref unwanted] => {
            let mut items = call.list(1)?;
            items.retain(|item| !call.solver.bindings.could_unify(unwanted, item));
            call.result(Term::list(items))
        }
        _ => Err(call.expected(0, "a number")),
    }
}

fn extreme(call: &mut Call, pick: fn(Vec<Term>) -> Option<Term>) -> Fallible<bool> {
    let items = match call.arguments {
        [_, _, _] => call.collect()?,
        [list @ Term::List(_), _] => call.mind.instantiate(call.solver, list, 0)?.items().cloned().collect(),
        _ => members(call, 0)?,
    };
    pick(items).map_or(Ok(false), |item| call.result(item))
}

fn combine(
    call: &mut Call,
    operation: fn(&BTreeSet<Term>, &BTreeSet<Term>) -> BTreeSet<Term>,
) -> Fallible<bool> {
    let (a, b) = (BTreeSet::from_iter(members(call, 0)?), BTreeSet::from_iter(members(call, 1)?));
    call.result(Term::list(operation(&a, &b)))
}

/// One solution for each of the `count` parts of argument 1 that `part` marks out.
fn parts(
    call: &mut Call,
    count: fn(usize) -> usize,
    part: fn(usize, usize) -> Range<usize>,
) -> Fallible<bool> {
    let sequence = Sequence::of(call, 1)?;
    let length = sequence.items.len();
    let given = &call.arguments[0];
    // A ground part can only be one of its own length.
    if let Some(wanted) = given.length().filter(|_| given.is_ground()) {
        let ranges =
            (0..count(length)).map(|number| part(length, number)).filter(|range| range.len() == wanted);
        return call
            .choose(given.clone(), Candidates::Items(ranges.map(|range| sequence.part(range)).collect()));
    }
    call.choose_numbered(given.clone(), count(length), move |number| sequence.part(part(length, number)))
}

/// By start, longest first, and the empty list last.
fn sublist(call: &mut Call) -> Fallible<bool> {
    parts(
        call,
        |length| length * (length + 1) / 2 + 1,
        |length, number| {
            let Some(from_end) = (length * (length + 1) / 2).checked_sub(number + 1) else { return 0..0 };
            let suffix = (8 * from_end + 1).isqrt().div_ceil(2);
            let start = length - suffix;
            start..start + 1 + from_end - suffix * (suffix - 1) / 2
        },
    )
}
