//! Whether a protocol refines another (Christie, Chopra and Singh, "Refinement for Multiagent Protocols",
//! 2020), as an invariant of the first beside a monitor.
//!
//! A path subsumes one of the other protocol if they look alike, and a proper prefix of it subsumes that one
//! without its last event. Paths look alike if the same roles have bound, and the same roles know, each of
//! the other's public parameters. The monitor has a bit for each of the other's states: "a path to it is at
//! most one event beyond a path that was subsumed earlier".

use foldhash::HashMap;
use folkmoot_model::{Choice, Expr, Formula, Group, Initial, Interval, Path, Reference, Role, Update};
use folkmoot_source::Diagnostic;

use super::net::{Net, assign, command};
use super::{Lowered, Script};
use crate::{Duty, Enactment, Protocol};

const MOST_STATES: usize = 20_000;

/// The formula, and the condition that the path so far subsumes one of the other protocol.
pub fn lower(net: &mut Net, other: &Protocol, text: &str) -> Result<(Script, Formula, Expr), Diagnostic> {
    let facts = facts(net, other);
    let (plain, events) = (Lowered::as_written(other), other.events());
    let graph = Reference::explore(&plain.model, MOST_STATES).map_err(|_| {
        let message = format!("a refined protocol can have at most {MOST_STATES} states, and this has more");
        Diagnostic::error("limit", message).at(other.span)
    })?;

    let (mut bits, mut looks, mut known_looks) = (Vec::new(), Vec::new(), HashMap::default());
    for (number, state) in graph.states.iter().enumerate() {
        let bit = net.add_variable(format!("{} state {number}", other.name), Role::Control, 1);
        net.model.variables[bit.index()].initial = Initial::exactly((graph.depths[number] <= 1).into());
        bits.push(bit);
        let events =
            events.iter().zip(state).filter(|(_, happened)| **happened != 0).map(|(&event, _)| event);
        let enactment = Enactment { protocol: other, events: events.collect() };
        let truths: Vec<_> = facts.iter().map(|fact| fact.holds_in(&enactment)).collect();
        looks.push(*known_looks.entry(truths).or_insert_with_key(|truths| compare(net, &facts, truths)));
    }

    let mut reached: Vec<_> = bits.iter().map(|&bit| net.model.read(bit)).collect();
    let exprs = &mut net.model.exprs;
    let subsumed: Vec<_> =
        reached.iter().zip(&looks).map(|(&bit, look)| exprs.and(bit, look.is_alike)).collect();
    for (edges, &is_subsumed) in graph.edges.iter().zip(&subsumed) {
        edges.iter().for_each(|&(_, next)| reached[next] = exprs.or(reached[next], is_subsumed));
    }
    let updates = bits.iter().zip(reached).zip(&looks);
    let updates =
        updates.map(|((&variable, bit), look)| Update { variable, value: exprs.and(bit, look.is_ahead) });
    let updates = updates.collect();
    let finals = subsumed.iter().zip(&graph.edges).filter(|(_, edges)| edges.is_empty());
    let (some_final, some) = (exprs.any(finals.map(|(&bit, _)| bit)), exprs.any(subsumed));
    add_step(net, updates);

    let model = &mut net.model;
    let (follows, can_end, has_ended) = (model.atom(some), model.atom(some_final), model.dead_end());
    let ends_well = model.disjunction([!has_ended, can_end]);
    let kept = model.conjunction([follows, ends_well]);
    Ok((Script::Choice(net.events.clone()), model.on_all_paths(Path::Always(kept), text.into()), some))
}

/// One command that chooses the event, so that the monitor is computed once for all of a state's moves.
fn add_step(net: &mut Net, mut updates: Vec<Update>) {
    let enabled: Vec<_> = (0..net.events.len()).map(|event| net.enabled(event)).collect();
    let last = (enabled.len() as i32 - 1).max(0);
    let chosen = net.model.exprs.choice(0, Interval::new(0, last));
    for mark in 0..net.setters.len() {
        let (old, exprs) = (net.read(mark), &mut net.model.exprs);
        let setters: Vec<_> = net.setters[mark].iter().map(|&event| exprs.is(chosen, event as i32)).collect();
        updates.push(assign(mark, exprs.any(setters.into_iter().chain([old]))));
    }
    let mut step = command("step".into(), Expr::TRUE, updates);
    step.choices.push(Choice {
        name: "event".into(),
        player: None,
        low: Expr::FALSE,
        high: net.model.exprs.constant(last),
        legal: net.model.exprs.select(chosen, &enabled),
        move_names: net.events.iter().map(|event| event.describe(net.protocol)).collect(),
    });
    net.model.groups.push(Group {
        name: "step".into(),
        owner: None,
        guard: Expr::TRUE,
        commands: vec![step],
    });
}

/// One thing in which paths can differ.
struct Fact {
    /// In the other protocol's terms. `None` is a role that it lacks.
    role: Option<usize>,
    parameter: usize,
    /// The role knows the parameter under these keys; with `None`, it has bound it.
    keys: Option<Vec<usize>>,
    /// In the refining protocol: whether it counts yet, and whether it holds.
    counts: Expr,
    holds: Expr,
}

impl Fact {
    fn holds_in(&self, other: &Enactment) -> bool {
        self.role.is_some_and(|role| match &self.keys {
            Some(keys) => other.view(role, keys)[self.parameter],
            None => {
                other.sources(self.parameter).any(|source| other.protocol.messages[source].sender == role)
            }
        })
    }
}

fn facts(net: &mut Net, other: &Protocol) -> Vec<Fact> {
    let protocol = net.protocol;
    let parameter_in =
        |within: &Protocol, name: &str| within.parameters.iter().position(|found| found.name == name);
    let role_in = |within: &Protocol, name: &str| within.roles.iter().position(|found| found.name == name);
    let mut key_sets = std::collections::BTreeMap::<Vec<usize>, Vec<usize>>::new();
    let input_keys: Vec<_> =
        protocol.keys().into_iter().filter(|&key| protocol.parameters[key].duty == Duty::Input).collect();
    for (index, event) in net.events.iter().enumerate() {
        let keys = event.message().map_or(&input_keys, |message| &protocol.messages[message].keys);
        key_sets.entry(keys.clone()).or_default().push(index);
    }
    let mut facts = Vec::new();
    for (parameter, public) in
        other.parameters.iter().enumerate().filter(|(_, found)| found.duty != Duty::Private)
    {
        let own = parameter_in(protocol, &public.name);
        let strangers = protocol.roles.iter().filter(|role| role_in(other, &role.name).is_none());
        for name in other.roles.iter().chain(strangers).map(|role| &role.name) {
            let (role, own_role) = (role_in(other, name), role_in(protocol, name));
            let binders = own.into_iter().flat_map(|own| protocol.binders(own));
            let holds = net.any(binders.filter(|&binder| Some(protocol.messages[binder].sender) == own_role));
            facts.push(Fact { role, parameter, keys: None, counts: Expr::TRUE, holds });
            for (keys, users) in key_sets.iter().filter(|_| role.is_some()) {
                let holds = own_role.zip(own).map_or(Expr::FALSE, |(role, own)| net.knows(role, own, keys));
                let keys = keys.iter().filter_map(|&key| parameter_in(other, &protocol.parameters[key].name));
                let counts = net.any(users.iter().copied());
                facts.push(Fact { role, parameter, keys: Some(keys.collect()), counts, holds });
            }
        }
    }
    facts
}

/// How a state of the other protocol compares with the present one.
#[derive(Clone, Copy)]
struct Look {
    is_alike: Expr,
    /// It has every fact that holds now. Facts only grow, so any other state can be forgotten.
    is_ahead: Expr,
}

fn compare(net: &mut Net, facts: &[Fact], truths: &[bool]) -> Look {
    let exprs = &mut net.model.exprs;
    let (mut is_ahead, mut is_behind) = (Expr::TRUE, Expr::TRUE);
    for (fact, &truth) in facts.iter().zip(truths) {
        let agrees = if truth { fact.holds } else { exprs.not(fact.holds) };
        let (agrees, side) =
            (exprs.implies(fact.counts, agrees), if truth { &mut is_behind } else { &mut is_ahead });
        *side = exprs.and(*side, agrees);
    }
    Look { is_alike: exprs.and(is_ahead, is_behind), is_ahead }
}
