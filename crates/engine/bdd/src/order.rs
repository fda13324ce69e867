//! The order of the diagrams' variables, from the structure of the model.
//!
//! Variables that meet in arithmetic form a family. In a concurrent game families stay together, those that
//! most guards read come first, and a move's bit follows the first variable whose update tests for it. In a
//! scheduled model each agent's variables start together, and then move toward those that share a command
//! with them (FORCE: Aloul, Markov and Sakallah, 2003). A variable's bits stay together, highest first, unless
//! its family is wide or is broadcast among agents: comparing and copying need the bits interleaved.

use std::cmp::Reverse;

use foldhash::HashMap;
use folkmoot_model::{Choice, ChoiceUse, Claim, Command, Expr, Halt, Model, Node, Role, VarId};

/// What a pair of variables stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    State {
        variable: VarId,
        bit: u32,
    },
    /// A bit of the choice's number, or with one-hot encoding the bit of one value.
    Choice {
        index: usize,
        bit: u32,
    },
}

const MOST_PLACES: usize = 20_000;
const MOST_ONE_HOT: u64 = 512;
const WIDE_BITS: u32 = 7;
const FEW_WIDE: usize = 4;

/// Very many actions are likely to be amounts, which suit binary; unless there is a variable for each to act on.
pub fn is_one_hot(model: &Model, choice: &Choice) -> bool {
    let most = MOST_ONE_HOT.max(2 * model.variables.len() as u64);
    model.scheduler.is_none() && (3..=most).contains(&choice.range(&model.exprs).size())
}

pub fn width(model: &Model, choice: &Choice) -> u32 {
    let range = choice.range(&model.exprs);
    if is_one_hot(model, choice) { range.size() as u32 } else { range.bits() }
}

pub fn from_structure(model: &Model) -> Result<Vec<Place>, Halt> {
    let bits = |id: &VarId| model.variable(*id).range.bits();
    let mut variables: Vec<_> = model.variable_ids().filter(|id| bits(id) > 0).collect();
    if variables.iter().map(|id| bits(id) as usize).sum::<usize>() > MOST_PLACES {
        return Err(Halt::Beyond(format!("a state has more than {MOST_PLACES} bits")));
    }
    let families = families(model);
    let mut moves_after: HashMap<VarId, Vec<Place>> = HashMap::default();
    let mut places = Vec::new();
    let is_broadcast = !model.orders.is_empty();
    let is_wide =
        |id: &VarId| bits(id) >= WIDE_BITS || is_broadcast && model.variable(*id).role != Role::Control;
    if let Some(command) = model.joint_command() {
        sort_concurrent(model, command, &families, &mut variables);
        for (place, first) in first_mentions(model, command, &variables) {
            first.map_or(&mut places, |id| moves_after.entry(id).or_default()).push(place);
        }
    } else {
        if is_broadcast {
            sort_by_kind(model, &mut variables)
        } else {
            sort_scheduled(model, &mut variables)
        }
        let mut widths = Vec::new();
        for (index, choice) in model.commands().flat_map(|(_, command)| command.choices.iter().enumerate()) {
            widths.resize(widths.len().max(index + 1), 0);
            widths[index] = widths[index].max(width(model, choice));
        }
        places.extend(
            widths
                .into_iter()
                .enumerate()
                .flat_map(|(index, width)| (0..width).rev().map(move |bit| Place::Choice { index, bit })),
        );
    }
    // A few wide numbers tend to be weighed against each other by a solution, even if no expression does so.
    let are_few = !is_broadcast && variables.iter().filter(|id| bits(id) >= WIDE_BITS).count() <= FEW_WIDE;
    let braid = |id: VarId| if are_few { 0 } else { families[id.index()] };
    let mut wide: HashMap<usize, Vec<VarId>> = HashMap::default();
    variables.iter().filter(|id| is_wide(id)).for_each(|&id| wide.entry(braid(id)).or_default().push(id));
    for id in variables {
        let together = if is_wide(&id) { wide.remove(&braid(id)).unwrap_or_default() } else { vec![id] };
        let moves = together.iter().flat_map(|id| moves_after.remove(id)).flatten().collect::<Vec<_>>();
        for bit in (0..u32::BITS).rev() {
            places.extend(
                together.iter().filter(|id| bit < bits(id)).map(|&variable| Place::State { variable, bit }),
            );
        }
        places.extend(moves);
    }
    Ok(places)
}

fn command_roots(command: &Command) -> impl Iterator<Item = Expr> {
    let choices = command.choices.iter().flat_map(|choice| [choice.low, choice.high, choice.legal]);
    choices.chain(command.updates.iter().map(|update| update.value)).chain([command.guard])
}

/// For each variable, the first of its family.
fn families(model: &Model) -> Vec<usize> {
    fn first(links: &mut [usize], mut at: usize) -> usize {
        while links[at] != at {
            links[at] = links[links[at]];
            at = links[at];
        }
        at
    }
    let mut links: Vec<_> = (0..model.variables.len()).collect();
    let mut join = |a: usize, b: usize| {
        let (a, b) = (first(&mut links, a), first(&mut links, b));
        links[a.max(b)] = a.min(b);
        a.min(b)
    };
    let claims = model.claims_of(model.properties.iter().map(|property| property.formula));
    let atoms = claims
        .into_iter()
        .filter_map(|claim| if let Claim::Atom(atom) = model.claim(claim) { Some(*atom) } else { None });
    // For each expression, a variable whose number flows into its own.
    let mut sources = vec![None; model.exprs.count()];
    for expr in
        model.exprs.cone(model.commands().flat_map(|(_, command)| command_roots(command)).chain(atoms))
    {
        let node = model.exprs.node(expr);
        let skipped = usize::from(matches!(node, Node::If(..) | Node::Select(..)));
        let source = node.operands()[skipped..]
            .iter()
            .filter_map(|operand| sources[operand.index()])
            .reduce(&mut join);
        sources[expr.index()] = match node {
            _ if model.exprs.is_boolean(expr) => None,
            Node::Variable(id, _) => Some(id.index()),
            _ => source,
        };
    }
    for update in model.commands().flat_map(|(_, command)| &command.updates) {
        sources[update.value.index()].map(|source| join(source, update.variable.index()));
    }
    (0..links.len()).map(|at| first(&mut links, at)).collect()
}

fn sort_concurrent(model: &Model, command: &Command, families: &[usize], variables: &mut [VarId]) {
    let mut readers = vec![0; families.len()];
    for choice in &command.choices {
        for guard in model.exprs.node(choice.legal).operands() {
            let mut read: Vec<_> = model.exprs.reads([guard]).iter().map(|id| families[id.index()]).collect();
            read.sort_unstable();
            read.dedup();
            read.into_iter().for_each(|family| readers[family] += 1);
        }
    }
    let mut players = vec![Vec::new(); families.len()];
    for update in &command.updates {
        players[update.variable.index()] = model.exprs.choices_read([update.value]);
        players[update.variable.index()].sort_unstable();
    }
    variables.sort_by_key(|id| {
        (Reverse(readers[families[id.index()]]), families[id.index()], &players[id.index()])
    });
}

/// Each bit of each choice, with the first of the variables whose update reads it.
fn first_mentions(model: &Model, command: &Command, variables: &[VarId]) -> Vec<(Place, Option<VarId>)> {
    let (exprs, mut first) = (&model.exprs, HashMap::default());
    let updates: HashMap<_, _> =
        command.updates.iter().map(|update| (update.variable, update.value)).collect();
    for (&id, &value) in variables.iter().filter_map(|id| Some((id, updates.get(id)?))) {
        for ChoiceUse { index, tested, .. } in exprs.choice_uses(&[value]) {
            let choice = &command.choices[index];
            let tested = tested.filter(|_| is_one_hot(model, choice));
            let tested = tested.map(|value| value.wrapping_sub(choice.range(exprs).low) as u32);
            for bit in tested.map_or(0..width(model, choice), |bit| bit..bit.saturating_add(1)) {
                first.entry(Place::Choice { index, bit }).or_insert(id);
            }
        }
    }
    let places =
        command.choices.iter().enumerate().flat_map(|(index, choice)| {
            (0..width(model, choice)).map(move |bit| Place::Choice { index, bit })
        });
    places.map(|place| (place, first.get(&place).copied())).collect()
}

/// Where one step copies values among all agents, like variables of different agents belong together.
fn sort_by_kind(model: &Model, variables: &mut [VarId]) {
    let mut counts = HashMap::default();
    let kinds: Vec<usize> = model
        .variables
        .iter()
        .map(|variable| *counts.entry(variable.owner).and_modify(|count| *count += 1).or_default())
        .collect();
    variables.sort_by_key(|&id| {
        (model.variable(id).owner.is_some(), model.variable(id).role != Role::Control, kinds[id.index()])
    });
}

fn sort_scheduled(model: &Model, variables: &mut Vec<VarId>) {
    const ROUNDS: usize = 40;
    variables.sort_by_key(|&id| model.variable(id).owner);
    let touched = |(group, command): (&folkmoot_model::Group, &Command)| {
        let mut touched = model.exprs.reads(command_roots(command).chain([group.guard]));
        touched.extend(command.updates.iter().map(|update| update.variable));
        touched.sort_unstable();
        touched.dedup();
        touched
    };
    let edges: Vec<Vec<VarId>> = model.commands().map(touched).filter(|edge| edge.len() > 1).collect();
    let (mut order, mut positions, mut least_span) =
        (variables.clone(), vec![0.0; model.variables.len()], f64::INFINITY);
    for _ in 0..ROUNDS {
        order.iter().enumerate().for_each(|(at, id)| positions[id.index()] = at as f64);
        let (mut pulls, mut span) = (vec![(0.0, 0.0); positions.len()], 0.0);
        for edge in &edges {
            let at = || edge.iter().map(|id| positions[id.index()]);
            // A command that touches few variables holds them closer than one that touches many.
            let (centre, weight) = (at().sum::<f64>() / edge.len() as f64, 1.0 / edge.len() as f64);
            span += weight * (at().fold(0.0, f64::max) - at().fold(f64::INFINITY, f64::min));
            edge.iter().for_each(|id| {
                pulls[id.index()] = (pulls[id.index()].0 + weight * centre, pulls[id.index()].1 + weight)
            });
        }
        if span < least_span * 0.98 {
            (least_span, *variables) = (span, order.clone());
        }
        let target = |id: &VarId| {
            Some(pulls[id.index()])
                .filter(|pull| pull.1 > 0.0)
                .map_or(positions[id.index()], |(sum, weight)| sum / weight)
        };
        order.sort_by(|a, b| target(a).total_cmp(&target(b)));
    }
}
