//! The two programs of a sweep: the conditions that a state meets, and its successors.
//!
//! A command's choices become nested loops over their legal values. Whatever does not depend on a loop's
//! choice, packing included, is computed before that loop.

use foldhash::HashMap;
use folkmoot_model::{Command, Expr, Exprs, Gravity, Group, Halt, Hazard, Model, Node, Temporal, VarId};

use super::Operation::*;
use super::builder::Builder;
use super::dispatch::each_command;
use super::{Program, Register, Statement, flag};
use crate::layout::Layout;

/// The lead of a move that is decided wholly in the first turn.
pub const ALONE: u64 = u64::MAX;

/// Emits one record with a bit for each condition, and raises the flags of the hazards.
pub fn conditions(exprs: &Exprs, layout: &Layout, conditions: &[Expr], hazards: &[Hazard]) -> Program {
    let mut builder = Builder::new(exprs, layout);
    let mut words = vec![builder.constant(0); conditions.len() / 64 + 1];
    for (at, &condition) in conditions.iter().enumerate() {
        let holds = builder.value(condition);
        words[at / 64] = builder.insert(words[at / 64], holds, at as u32 % 64);
    }
    raise(&mut builder, hazards);
    let width = words.len();
    builder.push(Statement::Emit(words));
    builder.finish(width)
}

/// Emits a record for each move: the next state, then one lead for each of the claims. Two moves of a state
/// have the same lead if they agree on all that is decided in the first turn.
pub fn successors(model: &Model, layout: &Layout, claims: &[&Temporal]) -> Result<Program, Halt> {
    let mut builder = Builder::new(&model.exprs, layout);
    raise(&mut builder, &model.hazards);
    let order_of: HashMap<VarId, &Vec<VarId>> =
        model.orders.iter().flat_map(|order| order.iter().map(move |&stamp| (stamp, order))).collect();
    for (number, group) in model.groups.iter().enumerate().filter(|(_, group)| group.guard != Expr::FALSE) {
        let nest = |command| Nest::new(&mut builder, model, &order_of, (number, group), command, claims);
        let nests: Vec<_> = group.commands.iter().map(nest).collect::<Result<_, _>>()?;
        each_command(&mut builder, group, &|builder, at, _| nests[at].write(builder));
    }
    Ok(builder.finish(layout.words + claims.len()))
}

pub(super) fn raise(builder: &mut Builder, hazards: &[Hazard]) {
    for (gravity, flag) in
        [(Gravity::Error, flag::ERROR), (Gravity::Limit, flag::LIMIT), (Gravity::Warning, flag::WARNING)]
    {
        let conditions = hazards.iter().filter(|hazard| hazard.gravity == gravity);
        let any = conditions.fold(None, |any, hazard| {
            let holds = builder.value(hazard.condition);
            Some(any.map_or(holds, |any| builder.compute(Or, any, holds)))
        });
        if let Some(any) = any {
            let bits = builder.compute_with(ShiftLeft, any, flag.trailing_zeros());
            builder.push(Statement::Raise(bits));
        }
    }
}

/// The loops of one command.
struct Nest<'m> {
    command: &'m Command,
    /// For a choice with few candidates, or with named ones, the condition for each; else the loop tests `legal`.
    guards: Vec<Option<Vec<Expr>>>,
    /// How many choices must have been made to compute each expression.
    depths: HashMap<Expr, usize>,
    /// By depth: what deeper expressions, or the hazards, need from there.
    hoisted: Vec<Vec<Expr>>,
    stores: Vec<(VarId, Expr)>,
    /// The orders that must be renumbered, each stamp with its new value unless it keeps the old one.
    orders: Vec<Vec<(VarId, Option<Expr>)>>,
    /// For each claim: the lead so far, and which choices are part of it.
    leads: Vec<(u64, Vec<bool>)>,
}

/// The record as far as the open loops determine it.
#[derive(Clone)]
struct Partial {
    words: Vec<Register>,
    leads: Vec<Register>,
    /// For each choice, a bit for each legal candidate.
    masks: Vec<Option<Vec<Register>>>,
}

impl<'m> Nest<'m> {
    const MOST_IN_MASK: usize = 64;
    /// A lead counts candidates, legal or not, of choices without a single mask. The rest of it fits in 24 bits.
    const MOST_LOOSE_BITS: u32 = 38;

    fn new(
        builder: &mut Builder,
        model: &Model,
        order_of: &HashMap<VarId, &Vec<VarId>>,
        (number, group): (usize, &Group),
        command: &'m Command,
        claims: &[&Temporal],
    ) -> Result<Self, Halt> {
        let exprs = builder.exprs.to_mut();
        let mut guards = Vec::new();
        for (index, choice) in command.choices.iter().enumerate() {
            let range = choice.range(exprs);
            let is_fixed = exprs.value(choice.low).is_some() && exprs.value(choice.high) == Some(range.high);
            let is_listed = range.size() <= Self::MOST_IN_MASK.max(choice.move_names.len()) as u64;
            let is_masked = is_fixed && choice.legal != Expr::TRUE && is_listed;
            guards.push(is_masked.then(|| {
                range.values().map(|value| exprs.with_choice(choice.legal, index, value)).collect::<Vec<_>>()
            }));
        }
        let loose = command.choices.iter().zip(&guards).filter(|(choice, guards)| {
            guards.as_ref().is_none_or(|guards| guards.len() > Self::MOST_IN_MASK)
                && choice.legal != Expr::TRUE
        });
        if model.scheduler.is_none()
            && loose.map(|(choice, _)| choice.range(exprs).bits()).sum::<u32>() > Self::MOST_LOOSE_BITS
        {
            return Err(Halt::Beyond("the players have too many actions to list their joint moves".into()));
        }

        let (stamps, mut stores): (Vec<_>, Vec<_>) = command
            .updates
            .iter()
            .map(|update| (update.variable, update.value))
            .partition(|(id, _)| order_of.contains_key(id));
        let mut touched: Vec<_> = stamps.iter().map(|(stamp, _)| order_of[stamp]).collect();
        touched.sort_unstable();
        touched.dedup();
        let mut orders = Vec::new();
        for order in touched {
            let new = |stamp: VarId| stamps.iter().find(|(id, _)| *id == stamp).map(|&(_, value)| value);
            let values: Vec<_> = order
                .iter()
                .map(|&stamp| new(stamp).unwrap_or_else(|| model.read_in(exprs, stamp)))
                .collect();
            if values.iter().all(|&value| exprs.range(value).low >= 0 && exprs.range(value).high < 64) {
                orders.push(order.iter().map(|&stamp| (stamp, new(stamp))).collect());
            } else {
                stores.extend(order.iter().copied().zip(exprs.dense_ranks(&values)));
            }
        }

        let mut roots: Vec<Expr> = stores.iter().chain(&stamps).map(|&(_, value)| value).collect();
        roots.extend(guards.iter().flatten().flatten());
        roots.extend(command.hazards.iter().map(|hazard| hazard.condition));
        let (mut depths, mut hoisted) = (HashMap::default(), vec![Vec::new(); command.choices.len() + 1]);
        for expr in exprs.cone(roots) {
            let operands = exprs.node(expr).operands();
            let own = if let Node::Choice(index, _) = *exprs.node(expr) { index + 1 } else { 0 };
            let depth = operands.iter().map(|operand| depths[operand]).fold(own, usize::max);
            operands
                .iter()
                .filter(|operand| depths[*operand] < depth)
                .for_each(|operand| hoisted[depths[operand]].push(*operand));
            depths.insert(expr, depth);
        }
        command.hazards.iter().for_each(|hazard| hoisted[depths[&hazard.condition]].push(hazard.condition));

        let lead = |claim: &&Temporal| match model.scheduler {
            None => {
                (0, command.choices.iter().map(|choice| claim.is_led(model, group, Some(choice))).collect())
            }
            Some(_) => (
                if claim.is_led(model, group, None) { ALONE } else { number as u64 },
                vec![false; command.choices.len()],
            ),
        };
        Ok(Self {
            command,
            guards,
            depths,
            hoisted,
            stores,
            orders,
            leads: claims.iter().map(lead).collect(),
        })
    }

    fn write(&self, builder: &mut Builder) {
        builder.require(self.command.guard);
        let mut kept = vec![u64::MAX; builder.layout.words];
        for id in self.stores.iter().map(|(id, _)| id).chain(self.orders.iter().flatten().map(|(id, _)| id)) {
            let field = builder.layout.field(*id);
            kept[field.word] &= !field.mask();
        }
        let keep = |(at, mask): (usize, u64)| {
            let word = builder.word(at);
            builder.compute_with(And, word, mask as i64)
        };
        let words = kept.into_iter().enumerate().map(keep).collect();
        let leads = self.leads.iter().map(|&(first, _)| builder.constant(first as i64)).collect();
        self.level(builder, Partial { words, leads, masks: vec![None; self.guards.len()] });
    }

    /// The code inside as many loops as `builder.choices` holds.
    fn level(&self, builder: &mut Builder, mut partial: Partial) {
        let depth = builder.choices.len();
        self.hoisted[depth].iter().for_each(|&expr| _ = builder.value(expr));
        for &(id, value) in self.stores.iter().filter(|(_, value)| self.depths[value] == depth) {
            let value = builder.value(value);
            store(builder, &mut partial, id, value);
        }
        for (mask, guards) in
            partial.masks.iter_mut().zip(&self.guards).skip(depth).filter(|(mask, _)| mask.is_none())
        {
            let ready =
                guards.as_ref().filter(|guards| guards.iter().all(|guard| self.depths[guard] <= depth));
            *mask = ready.map(|guards| {
                let mask = |guards: &[Expr]| {
                    (0..).zip(guards).fold(builder.constant(0), |mask, (at, &guard)| {
                        let holds = builder.value(guard);
                        builder.insert(mask, holds, at)
                    })
                };
                guards.chunks(Self::MOST_IN_MASK).map(mask).collect()
            });
        }
        if depth < self.command.choices.len() {
            return self.choose(builder, partial);
        }
        raise(builder, &self.command.hazards);
        self.orders.iter().for_each(|order| renumber(builder, &mut partial, order));
        builder.push(Statement::Emit([partial.words, partial.leads].concat()));
    }

    fn choose(&self, builder: &mut Builder, mut partial: Partial) {
        let depth = builder.choices.len();
        let (choice, masks) = (&self.command.choices[depth], partial.masks[depth].take());
        let (low, high) = (builder.value(choice.low), builder.value(choice.high));
        // `mask` is there if it holds all the legal candidates.
        let round = |builder: &mut Builder, value: Register, mask: Option<Register>| {
            builder.choices.push(value);
            if masks.is_none() {
                builder.require(choice.legal);
            }
            for (lead, _) in
                partial.leads.iter_mut().zip(&self.leads).filter(|(_, (_, is_led))| is_led[depth])
            {
                let place = builder.compute(Sub, value, low);
                let (ordinal, count) = match mask {
                    Some(mask) => (builder.rank(mask, place), builder.compute(CountOnes, mask, mask)),
                    None => {
                        let span = builder.compute(Sub, high, low);
                        (place, builder.compute_with(Add, span, 1))
                    }
                };
                let scaled = builder.compute(Mul, *lead, count);
                *lead = builder.compute(Add, scaled, ordinal);
            }
            self.level(builder, partial);
            builder.choices.pop();
        };
        match masks.as_deref() {
            None => each(builder, low, high, |builder, value| round(builder, value, None)),
            Some(&[mask]) => each_bit(builder, mask, low, |builder, value| round(builder, value, Some(mask))),
            Some(masks) => {
                let (zero, last) = (builder.constant(0), builder.constant(masks.len() as i64 - 1));
                each(builder, zero, last, |builder, word| {
                    let mask = (0..).zip(masks).fold(zero, |otherwise, (at, &mask)| {
                        let is_it = builder.compute_with(Eq, word, at);
                        builder.pick(is_it, mask, otherwise)
                    });
                    let skipped = builder.compute_with(Mul, word, Self::MOST_IN_MASK as i64);
                    let first = builder.compute(Add, skipped, low);
                    each_bit(builder, mask, first, |builder, value| round(builder, value, None));
                });
            }
        }
    }
}

fn each(builder: &mut Builder, low: Register, high: Register, round: impl FnOnce(&mut Builder, Register)) {
    let to = builder.register();
    let body = builder.body(|builder| round(builder, to));
    builder.push(Statement::Each { to, low, high, body });
}

/// A round for each bit that is set, where bit 0 stands for the value `first`.
fn each_bit(
    builder: &mut Builder,
    mask: Register,
    first: Register,
    round: impl FnOnce(&mut Builder, Register),
) {
    let to = builder.register();
    let body = builder.body(|builder| {
        let value = builder.compute(Add, to, first);
        round(builder, value);
    });
    builder.push(Statement::EachBit { to, mask, body });
}

fn store(builder: &mut Builder, partial: &mut Partial, id: VarId, value: Register) {
    let field = builder.layout.field(id);
    let bits = builder.compute_with(Sub, value, field.low);
    partial.words[field.word] = builder.insert(partial.words[field.word], bits, field.shift);
}

/// A stamp's dense rank is the number of bits below it in the set of all the order's values.
fn renumber(builder: &mut Builder, partial: &mut Partial, order: &[(VarId, Option<Expr>)]) {
    let read = |&(id, new): &(VarId, Option<Expr>)| match new {
        Some(value) => builder.value(value),
        None => builder.variable(id),
    };
    let values: Vec<_> = order.iter().map(read).collect();
    let one = builder.constant(1);
    let present = values.iter().fold(builder.constant(0), |present, &value| {
        let bit = builder.compute(ShiftLeft, one, value);
        builder.compute(Or, present, bit)
    });
    for (&(id, _), value) in order.iter().zip(values) {
        let rank = builder.rank(present, value);
        store(builder, partial, id, rank);
    }
}
