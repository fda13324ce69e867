//! Forgetting the data that only steers a model: Kurshan's localisation reduction.
//!
//! Slicing must keep a position that a link or a guard reads, though no property's value comes from it.
//! Here such a variable goes, and each test of it becomes a free choice. Every run of the model is then a
//! run of the abstraction, step for step. So what holds on all its runs holds of the model, and nothing
//! else can be concluded.

mod memory;

use foldhash::{HashMap, HashSet};

use super::bounds::Bounds;
use super::{conditions, replace_in};
use crate::{
    Choice, Claim, Command, Expr, Exprs, Hazard, Horizon, Initial, Interval, Model, Node, Property, Role,
    Temporal,
};

/// Each test doubles a command's moves.
const MOST_TESTS: usize = 8;
/// How many expression nodes may be visited to show that hazards never hold.
const EFFORT: usize = 4_000_000;

pub struct Abstraction {
    pub model: Model,
    /// Those of the given properties that hold of the original if they hold here.
    pub properties: Vec<usize>,
}

/// How much an abstraction knows of the tests that it cannot make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tests {
    /// Each is a new choice in every step.
    Free,
    /// Those that several groups make keep their outcome until what they read is written.
    Remembered,
}

/// `None` if there is nothing to forget, or no way to.
pub fn abstraction(original: &Model, properties: &[usize], tests: Tests) -> Option<Abstraction> {
    original.scheduler?;
    let is_kept = kept_variables(original, properties);
    let is_void = |(variable, &is_kept): (&crate::Variable, _)| is_kept || variable.range.value().is_some();
    if original.variables.iter().zip(&is_kept).all(is_void) {
        return None;
    }
    let mut model = original.clone();
    let ranges = model.variables.iter().map(|variable| variable.range).collect();
    let mut blur = Blur { is_kept, is_lost: Vec::new(), ranges, effort: EFFORT, bounds: Bounds::default() };
    blur.extend(&model.exprs);
    let remembered =
        if tests == Tests::Free { HashMap::default() } else { memory::remember(&mut model, &mut blur)? };
    let Model { exprs, groups, hazards, initial_constraints, variables, .. } = &mut model;
    initial_constraints.retain(|constraint| !blur.is_lost[constraint.index()]);
    blur.settle(exprs, hazards, &[]);
    let mut tested =
        hazards.iter().map(|hazard| hazard.condition).chain(groups.iter().map(|group| group.guard));
    if tested.any(|expr| blur.is_lost[expr.index()]) {
        return None;
    }
    let (mut keeps_dead_ends, stamps) = (true, HashSet::from_iter(original.orders.concat()));
    for group in groups {
        for index in 0..group.commands.len() {
            let assumed = conditions(exprs, group, &group.commands[index]).concat();
            let command = &mut group.commands[index];
            blur.settle(exprs, &mut command.hazards, &assumed);
            keeps_dead_ends &= blur.command(exprs, command, &remembered)?;
            // Ranges were worked out with the tests in place.
            let stored = command.updates.iter().filter(|update| !stamps.contains(&update.variable));
            let strays: Vec<_> =
                stored.map(|it| exprs.outside(it.value, blur.ranges[it.variable.index()])).collect();
            let strays = Hazard::error(exprs.any(strays), "range", "a value leaves its range".into(), None);
            command.hazards.push(strays);
        }
    }
    for (variable, _) in variables.iter_mut().zip(&blur.is_kept).filter(|(_, is_kept)| !**is_kept) {
        (variable.range, variable.initial) =
            (Interval::point(variable.range.low), Initial::exactly(variable.range.low));
    }
    model.refold();
    let transfers = |&property: &usize| transfers(original, &original.properties[property], keeps_dead_ends);
    let properties: Vec<_> = properties.iter().copied().filter(transfers).collect();
    (!properties.is_empty()).then_some(Abstraction { model, properties })
}

/// Whether a counterexample is always one run, which would also be one in the abstraction. That can move on
/// where the model is at a dead end, so a dead end must be no part of it.
fn transfers(model: &Model, property: &Property, keeps_dead_ends: bool) -> bool {
    let is_seen = |formula| {
        model.claims_of([formula]).into_iter().all(|claim| match model.claim(claim) {
            Claim::Atom(_) | Claim::All(_) => true,
            Claim::DeadEnd => keeps_dead_ends,
            Claim::Temporal(_) => false,
        })
    };
    if let Some((_, bad)) = model.invariant(property) {
        return is_seen(bad);
    }
    inevitability(model, property).is_some_and(|temporal| {
        let excuses_dead_ends =
            model.surely(&mut model.exprs.clone(), temporal.goal, Some(true)) == Expr::TRUE;
        (keeps_dead_ends || excuses_dead_ends)
            && !matches!(temporal.horizon, Horizon::Steps { last, .. } if !is_seen(last))
    })
}

/// The claim that every run of a scheduled model reaches a goal, if the property is just that. No other
/// temporal claim is part of it.
pub fn inevitability<'m>(model: &'m Model, property: &Property) -> Option<&'m Temporal> {
    model.temporal_claim(property.formula.claim).filter(|temporal| {
        !property.formula.negated
            && model.scheduler.is_some()
            && temporal.is_controlled_by(model, false)
            && model.is_never(!temporal.hold)
            && model.claims_of(temporal.parts()).iter().all(|&claim| model.temporal_claim(claim).is_none())
    })
}

/// What the properties read, what its updates read in turn, and all that is not data.
fn kept_variables(model: &Model, properties: &[usize]) -> Vec<bool> {
    let mut sources = vec![Vec::new(); model.variables.len()];
    for update in model.commands().flat_map(|(_, command)| &command.updates) {
        sources[update.variable.index()].push(update.value);
    }
    let hazards = model.properties.iter().flat_map(|property| &property.hazards);
    let mut pending: Vec<_> = hazards.map(|hazard| hazard.condition).collect();
    for claim in model.claims_of(properties.iter().map(|&property| model.properties[property].formula)) {
        pending.extend(if let Claim::Atom(atom) = *model.claim(claim) { Some(atom) } else { None });
    }
    let mut is_kept: Vec<_> = model.variables.iter().map(|variable| variable.role != Role::Data).collect();
    model.orders.iter().flatten().for_each(|stamp| is_kept[stamp.index()] = true);
    for id in model.variable_ids() {
        if let Initial::Computed(value) = model.variable(id).initial {
            if is_kept[id.index()] { &mut pending } else { &mut sources[id.index()] }.push(value);
        }
    }
    let mut is_seen = vec![false; model.exprs.count()];
    while let Some(expr) = pending.pop() {
        match model.exprs.node(expr) {
            _ if std::mem::replace(&mut is_seen[expr.index()], true) => {}
            Node::Variable(id, _) => {
                is_kept[id.index()] = true;
                pending.append(&mut sources[id.index()]);
            }
            node => pending.extend(node.operands()),
        }
    }
    is_kept
}

struct Blur {
    is_kept: Vec<bool>,
    /// For each expression, whether it reads a variable that is forgotten.
    is_lost: Vec<bool>,
    ranges: Vec<Interval>,
    effort: usize,
    bounds: Bounds,
}

impl Blur {
    /// Looks at the expressions that are new.
    fn extend(&mut self, exprs: &Exprs) {
        for node in exprs.nodes().iter().skip(self.is_lost.len()) {
            self.is_lost.push(match node {
                Node::Variable(id, _) => !self.is_kept[id.index()],
                _ => node.operands().iter().any(|operand| self.is_lost[operand.index()]),
            });
        }
    }

    /// Drops the hazards on forgotten variables that are warnings, or provably never hold.
    fn settle(&mut self, exprs: &Exprs, hazards: &mut Vec<Hazard>, assumed: &[Expr]) {
        hazards.retain(|hazard| {
            let conditions = [&[hazard.condition], assumed].concat();
            !self.is_lost[hazard.condition.index()]
                || hazard.stops() && !self.bounds.refute(exprs, &conditions, &self.ranges, &mut self.effort)
        });
    }

    /// Makes a free choice of each test that is not remembered. Says whether the command still has a move in
    /// just the same states.
    fn command(
        &mut self,
        exprs: &mut Exprs,
        command: &mut Command,
        remembered: &HashMap<Expr, Expr>,
    ) -> Option<bool> {
        let is_lost = |expr: &Expr| self.is_lost[expr.index()];
        command.updates.retain(|update| self.is_kept[update.variable.index()]);
        command.hazards.iter_mut().for_each(|hazard| hazard.value = None);
        if command.choices.iter().any(|choice| is_lost(&choice.low) || is_lost(&choice.high)) {
            return None;
        }
        // What is tested of forgotten variables waits for the last choice.
        let mut late = Expr::TRUE;
        for condition in
            command.choices.iter_mut().map(|choice| &mut choice.legal).chain([&mut command.guard])
        {
            let (lost, known): (Vec<_>, Vec<_>) =
                exprs.flatten(crate::Binary::And, *condition).into_iter().partition(is_lost);
            (late, *condition) = (exprs.all(lost.into_iter().chain([late])), exprs.all(known));
        }
        let is_exact = late == Expr::TRUE;
        self.extend(exprs);
        let values = command.updates.iter_mut().map(|update| &mut update.value);
        let conditions = command.hazards.iter_mut().map(|hazard| &mut hazard.condition);
        let places: Vec<_> = values.chain(conditions).chain([&mut late]).collect();
        let tests = self.tests(exprs, places.iter().map(|place| **place).collect())?;
        if tests.iter().filter(|test| !remembered.contains_key(test)).count() > MOST_TESTS {
            return None;
        }
        let mut outcomes = HashMap::default();
        for test in tests {
            let outcome =
                remembered.get(&test).copied().unwrap_or_else(|| free_choice(exprs, &mut command.choices));
            outcomes.insert(exprs.node(test).clone(), outcome);
        }
        replace_in(exprs, places, |_, node| outcomes.get(node).copied());
        let last = command.choices.last_mut().map_or(&mut command.guard, |last| &mut last.legal);
        *last = exprs.and(*last, late);
        self.extend(exprs);
        Some(is_exact)
    }

    /// The conditions through which the roots read forgotten variables. `None` if they read one as a number.
    fn tests(&self, exprs: &Exprs, mut pending: Vec<Expr>) -> Option<Vec<Expr>> {
        let (mut tests, mut seen) = (Vec::new(), HashSet::default());
        while let Some(expr) = pending.pop() {
            if !self.is_lost[expr.index()] || !seen.insert(expr) {
                continue;
            }
            let operands = exprs.node(expr).operands();
            let is_lost_number =
                |operand: &Expr| self.is_lost[operand.index()] && !exprs.is_boolean(*operand);
            match (exprs.is_boolean(expr), operands.is_empty()) {
                (true, is_leaf) if is_leaf || operands.iter().any(is_lost_number) => tests.push(expr),
                (false, true) => return None,
                _ => pending.extend(operands),
            }
        }
        Some(tests)
    }
}

/// Adds a choice between false and true, and gives its value.
fn free_choice(exprs: &mut Exprs, choices: &mut Vec<Choice>) -> Expr {
    let (low, high, legal) = (Expr::FALSE, Expr::TRUE, Expr::TRUE);
    choices.push(Choice { name: "test".into(), player: None, low, high, legal, move_names: Vec::new() });
    exprs.choice(choices.len() - 1, Interval::BOOLEAN)
}
