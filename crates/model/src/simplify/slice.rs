//! The cone of influence: only the variables and choices that the properties, or a fault, can depend on.

use super::bounds::Bounds;
use super::conditions;
use crate::{Claim, Command, Expr, Exprs, Hazard, Initial, Interval, Model, Node, VarId};

/// How many expression nodes may be visited to show that one hazard never holds, and that all never do.
const EFFORT_PER_HAZARD: usize = 200_000;
const EFFORT_IN_ALL: usize = 4_000_000;

pub struct Slice {
    pub model: Model,
    /// The variables that kept their meaning. The others are constants in `model`.
    pub kept: Vec<VarId>,
}

impl Slice {
    pub fn whole(model: Model) -> Self {
        Self { kept: model.variable_ids().collect(), model }
    }
}

/// The model must have an initial state: constraints on dropped variables alone are dropped too.
pub fn slice(mut model: Model) -> Slice {
    let mut cone = Cone::new(&model);
    let formulas = model.properties.iter().map(|property| property.formula);
    for claim in model.claims_of(formulas) {
        if let Claim::Atom(atom) = *model.claim(claim) {
            cone.add(&model, atom);
        }
    }
    for (group, command) in model.commands() {
        [group.guard, command.guard].into_iter().for_each(|guard| cone.add(&model, guard));
    }
    for (index, _) in model.joint_command().iter().flat_map(|command| command.choices.iter().enumerate()) {
        if idle_move(&model, index).is_none() {
            cone.add_choice(&model, index);
        }
    }
    for (_, command) in model.commands().filter(|_| model.scheduler.is_some()) {
        command
            .choices
            .iter()
            .flat_map(|choice| [choice.low, choice.high, choice.legal])
            .for_each(|e| cone.add(&model, e));
    }
    settle_hazards(&mut model, &mut cone);

    let is_kept = |id: VarId| cone.variables[id.index()];
    model.initial_constraints.retain(|constraint| cone.exprs[constraint.index()]);
    model.orders.retain(|order| order.iter().any(|&stamp| is_kept(stamp)));
    let idle_moves: Vec<_> = (0..cone.choices.len())
        .map(|index| idle_move(&model, index).filter(|_| !cone.choices[index]))
        .collect();
    for command in model.groups.iter_mut().flat_map(|group| &mut group.commands) {
        command.updates.retain(|update| is_kept(update.variable));
        command.hazards.retain(|hazard| hazard.stops() || cone.covers(&model.exprs, hazard));
        for (choice, idle) in command.choices.iter_mut().zip(&idle_moves) {
            if let Some(idle) = idle.map(|value| model.exprs.constant(value)) {
                (choice.low, choice.high, choice.legal) = (idle, idle, Expr::TRUE);
            }
        }
        if model.scheduler.is_some() {
            fix_unread_choices(&model.exprs, command);
        }
    }
    for (variable, _) in model.variables.iter_mut().zip(&cone.variables).filter(|(_, kept)| !**kept) {
        (variable.range, variable.initial) =
            (Interval::point(variable.range.low), Initial::exactly(variable.range.low));
    }
    model.refold();
    Slice { kept: model.variable_ids().filter(|&id| is_kept(id)).collect(), model }
}

/// Drops each hazard that reaches outside the cone and provably never holds. The cone takes in the rest.
fn settle_hazards(model: &mut Model, cone: &mut Cone) {
    let ranges: Vec<_> = model.variables.iter().map(|variable| variable.range).collect();
    let (mut bounds, mut effort) = (Bounds::default(), EFFORT_IN_ALL);
    let mut settle = |model: &Model, hazards: &[Hazard], conditions: &[Vec<Expr>]| -> Vec<Hazard> {
        let is_needed = |hazard: &&Hazard| {
            if !hazard.stops() {
                return true;
            }
            if !cone.covers(&model.exprs, hazard) {
                let mut assumed = vec![hazard.condition];
                assumed.extend(conditions.first().into_iter().flatten());
                assumed.extend(
                    model.exprs.choices_read([hazard.condition]).iter().flat_map(|at| &conditions[at + 1]),
                );
                let allowed = effort.min(EFFORT_PER_HAZARD);
                let mut left = allowed;
                let refuted = allowed > 0 && bounds.refute(&model.exprs, &assumed, &ranges, &mut left);
                effort -= allowed - left;
                if refuted {
                    return false;
                }
            }
            std::iter::once(hazard.condition).chain(hazard.value).for_each(|expr| cone.add(model, expr));
            true
        };
        hazards.iter().filter(is_needed).cloned().collect()
    };
    model.hazards = settle(model, &model.hazards, &[]);
    for index in 0..model.properties.len() {
        model.properties[index].hazards = settle(model, &model.properties[index].hazards, &[]);
    }
    for group in 0..model.groups.len() {
        for index in 0..model.groups[group].commands.len() {
            let conditions =
                conditions(&mut model.exprs, &model.groups[group], &model.groups[group].commands[index]);
            let hazards = settle(model, &model.groups[group].commands[index].hazards, &conditions);
            model.groups[group].commands[index].hazards = hazards;
        }
    }
}

/// A move that a player of a concurrent model has in every state.
fn idle_move(model: &Model, index: usize) -> Option<i32> {
    let (exprs, choice) = (&model.exprs, &model.joint_command()?.choices[index]);
    let low = exprs.value(choice.low).filter(|&low| low <= exprs.range(choice.high).low)?;
    match exprs.node(choice.legal) {
        Node::Constant(1) => Some(low),
        Node::Select(chosen, guards) if matches!(*exprs.node(*chosen), Node::Choice(at, _) if at == index) => {
            (low.max(0)..=exprs.range(choice.high).low)
                .take(guards.len())
                .find(|&at| guards.get(at as usize) == Some(&Expr::TRUE))
        }
        _ => None,
    }
}

/// A free choice whose value nothing reads may as well be its first value.
fn fix_unread_choices(exprs: &Exprs, command: &mut Command) {
    if command.choices.is_empty() {
        return;
    }
    let read = exprs.choices_read(super::command_exprs(command).map(|expr| *expr));
    for (index, choice) in command.choices.iter_mut().enumerate() {
        if !read.contains(&index) && exprs.range(choice.low).high <= exprs.range(choice.high).low {
            choice.high = choice.low;
        }
    }
}

/// What has been found to matter so far, closed under dependence.
struct Cone {
    exprs: Vec<bool>,
    variables: Vec<bool>,
    /// Of a concurrent model.
    choices: Vec<bool>,
    /// For each variable, the expressions and the variables that matter if it does.
    sources: Vec<(Vec<Expr>, Vec<VarId>)>,
}

impl Cone {
    fn new(model: &Model) -> Self {
        let mut sources = vec![(Vec::new(), Vec::new()); model.variables.len()];
        for update in model.commands().flat_map(|(_, command)| &command.updates) {
            sources[update.variable.index()].0.push(update.value);
        }
        let computed = |id: VarId| {
            if let Initial::Computed(value) = model.variable(id).initial { Some(value) } else { None }
        };
        model.variable_ids().for_each(|id| sources[id.index()].0.extend(computed(id)));
        for &constraint in &model.initial_constraints {
            let direct = model.exprs.reads([constraint]);
            let indirect = model.exprs.reads(direct.iter().filter_map(|&id| computed(id)));
            direct.iter().chain(&indirect).for_each(|id| sources[id.index()].0.push(constraint));
        }
        for order in &model.orders {
            order
                .iter()
                .zip(order.iter().cycle().skip(1))
                .for_each(|(stamp, &next)| sources[stamp.index()].1.push(next));
        }
        let choices = vec![false; model.joint_command().map_or(0, |command| command.choices.len())];
        Self {
            exprs: vec![false; model.exprs.count()],
            variables: vec![false; sources.len()],
            choices,
            sources,
        }
    }

    fn add_choice(&mut self, model: &Model, index: usize) {
        self.choices[index] = true;
        let choice = &model.groups[0].commands[0].choices[index];
        [choice.low, choice.high, choice.legal].into_iter().for_each(|expr| self.add(model, expr));
    }

    fn add(&mut self, model: &Model, root: Expr) {
        let (mut exprs, mut variables) = (vec![root], Vec::<VarId>::new());
        loop {
            if let Some(variable) = variables.pop() {
                self.variables[variable.index()] = true;
                let (values, others) = std::mem::take(&mut self.sources[variable.index()]);
                exprs.extend(values);
                variables.extend(others);
                continue;
            }
            let Some(expr) = exprs.pop() else { return };
            if std::mem::replace(&mut self.exprs[expr.index()], true) {
                continue;
            }
            match (model.exprs.node(expr), model.joint_command()) {
                (&Node::Variable(id, _), _) => variables.push(id),
                (&Node::Choice(index, _), Some(Command { choices, .. })) => {
                    self.choices[index] = true;
                    exprs.extend([choices[index].low, choices[index].high, choices[index].legal]);
                }
                (node, _) => exprs.extend(node.operands()),
            }
        }
    }

    /// Whether the hazard reads only what already matters.
    fn covers(&self, exprs: &Exprs, hazard: &Hazard) -> bool {
        exprs.cone(std::iter::once(hazard.condition).chain(hazard.value)).into_iter().all(|expr| match *exprs
            .node(expr)
        {
            Node::Variable(id, _) => self.variables[id.index()],
            Node::Choice(index, _) => self.choices.get(index).is_none_or(|&matters| matters),
            _ => true,
        })
    }
}
