//! All joint moves of a state at once, as a tree that takes the players one at a time.
//!
//! A node of the tree is a residue: a diagram for each variable's next value, then one for whether the step
//! is faulty. An illegal move is given the effect of the player's first legal one, so a residue need not
//! record which moves are legal, and the bounds of its diagrams are tight.

use foldhash::HashMap;
use folkmoot_model::{
    Binary, ChoiceUse, Expr, Exprs, Interval, Model, Node, Slot, State, Temporal, Unary, VarId,
};

use super::diagram::{Diagram, Diagrams, LEAF, Operation, ZERO};

/// One player.
pub struct Level {
    /// Its number among the command's choices.
    pub choice: usize,
    /// The value of its move 0.
    pub first: i32,
    pub is_seeker: bool,
    guards: Vec<Expr>,
    /// For each move, how many updates mention it. One that few do is likely to be idle.
    pub mentions: Vec<u32>,
    /// From each move to the legal one that it stands for, in the state last expanded.
    pub legal: Diagram,
}

pub struct Moves {
    exprs: Exprs,
    pub diagrams: Diagrams,
    pub levels: Vec<Level>,
    level_of_choice: Vec<usize>,
    /// Those that can change.
    pub variables: Vec<VarId>,
    /// A state with the value of each other variable.
    constants: State,
    outputs: Vec<Expr>,
    cannot_step: Expr,
    /// The expressions that read no choice, and their values.
    plain: Vec<Expr>,
    values: Vec<i32>,
    /// The expressions that read a choice, and the plain ones that those and the outputs need as diagrams.
    chosen: Vec<Expr>,
    lifted: Vec<Expr>,
    results: Vec<Diagram>,
}

impl Moves {
    pub fn new(model: &Model, temporal: &Temporal) -> Self {
        let (command, mut exprs) = (&model.groups[0].commands[0], model.exprs.clone());
        let variables: Vec<_> =
            model.variable_ids().filter(|&id| model.variable(id).range.value().is_none()).collect();
        let updates: HashMap<_, _> =
            command.updates.iter().map(|update| (update.variable, update.value)).collect();
        let next = |id: &VarId| updates.get(id).copied().unwrap_or_else(|| model.read_in(&mut exprs, *id));
        let mut outputs: Vec<_> = variables.iter().map(next).collect();
        let mentions = mentions(&exprs, &outputs);
        outputs.push(
            exprs.any(command.hazards.iter().filter(|hazard| hazard.stops()).map(|hazard| hazard.condition)),
        );
        let cannot_step = exprs.any(model.hazards.iter().map(|hazard| hazard.condition));

        let (mut levels, mut level_of_choice) = (Vec::new(), vec![0; command.choices.len()]);
        for index in Slot::of_concurrent(model, temporal) {
            let (choice, range) = (&command.choices[index], command.choices[index].range(&exprs));
            let mut guard = |value: i32| {
                let (at, legal) = (exprs.constant(value), exprs.with_choice(choice.legal, index, value));
                let bounds = [exprs.at_most(choice.low, at), exprs.at_most(at, choice.high), legal];
                exprs.all(bounds)
            };
            level_of_choice[index] = levels.len();
            levels.push(Level {
                choice: index,
                first: range.low,
                is_seeker: choice.player.is_some_and(|player| temporal.is_seeker(player)),
                guards: range.values().map(&mut guard).collect(),
                mentions: range
                    .values()
                    .map(|value| mentions.get(&(index, value)).copied().unwrap_or(0))
                    .collect(),
                legal: ZERO,
            });
        }

        let guards = levels.iter().flat_map(|level| &level.guards);
        let mut reads_choice = vec![false; exprs.count()];
        let (mut plain, mut chosen, mut lifted) = (Vec::new(), Vec::new(), outputs.clone());
        for expr in exprs.cone(outputs.iter().chain(guards).copied().chain([cannot_step])) {
            let operands = exprs.node(expr).operands();
            reads_choice[expr.index()] = matches!(exprs.node(expr), Node::Choice(..))
                || operands.iter().any(|operand| reads_choice[operand.index()]);
            if reads_choice[expr.index()] {
                chosen.push(expr);
                lifted.extend(operands);
            } else {
                plain.push(expr);
            }
        }
        lifted.retain(|expr| !reads_choice[expr.index()]);
        lifted.sort_unstable();
        lifted.dedup();
        Self {
            diagrams: Diagrams::new(levels.iter().map(|level| level.guards.len()).collect()),
            constants: model.variables.iter().map(|variable| variable.range.low).collect(),
            values: vec![0; exprs.count()],
            results: vec![ZERO; exprs.count()],
            exprs,
            levels,
            level_of_choice,
            variables,
            outputs,
            cannot_step,
            plain,
            chosen,
            lifted,
        }
    }

    /// How many diagrams a residue has.
    pub fn width(&self) -> usize {
        self.outputs.len()
    }

    /// Writes the residue before any player has moved, unless the state itself has a hazard.
    pub fn root(&mut self, state: &[i32], residue: &mut [Diagram]) -> Option<()> {
        let Self { exprs, diagrams, values, results, .. } = self;
        for &expr in &self.plain {
            values[expr.index()] =
                exprs.compute(exprs.node(expr), state, &[], |operand| values[operand.index()]);
        }
        if values[self.cannot_step.index()] != 0 {
            return None;
        }
        for (at, level) in self.levels.iter_mut().enumerate() {
            let is_legal = |chosen: usize| values[level.guards[chosen].index()] != 0;
            let stand_in = (0..level.guards.len()).find(|&chosen| is_legal(chosen))?;
            let value = |chosen| level.first + if is_legal(chosen) { chosen } else { stand_in } as i32;
            level.legal = diagrams.branch(at as u32, |diagrams, chosen| diagrams.constant(value(chosen)));
        }
        self.lifted.iter().for_each(|expr| results[expr.index()] = diagrams.constant(values[expr.index()]));
        for &expr in &self.chosen {
            let of = |operand: Expr| results[operand.index()];
            results[expr.index()] = match *exprs.node(expr) {
                Node::Choice(index, _) => self.levels[self.level_of_choice[index]].legal,
                Node::Unary(operator, a) => {
                    diagrams.apply(exprs, Operation::Unary(operator), [of(a), ZERO, ZERO])
                }
                Node::Binary(operator, a, b) => {
                    diagrams.apply(exprs, Operation::Binary(operator), [of(a), of(b), ZERO])
                }
                Node::If(a, b, c) => diagrams.apply(exprs, Operation::If, [of(a), of(b), of(c)]),
                Node::Lookup(a, table) => {
                    diagrams.apply(exprs, Operation::Lookup(table as u32), [of(a), ZERO, ZERO])
                }
                Node::Select(index, ref items) => {
                    (0..).zip(items.iter()).fold(ZERO, |otherwise, (at, &item)| {
                        let at = diagrams.constant(at);
                        let is_it =
                            diagrams.apply(exprs, Operation::Binary(Binary::Eq), [of(index), at, ZERO]);
                        diagrams.apply(exprs, Operation::If, [is_it, of(item), otherwise])
                    })
                }
                Node::Constant(_) | Node::Variable(..) | Node::Call(..) => unreachable!("it reads no choice"),
            };
        }
        residue.iter_mut().zip(&self.outputs).for_each(|(slot, output)| *slot = results[output.index()]);
        Some(())
    }

    /// The first player whose move still matters, or `None` if the residue is a state.
    pub fn level(&self, residue: &[Diagram]) -> Option<u32> {
        residue[..self.width()]
            .iter()
            .map(|&diagram| self.diagrams.level(diagram))
            .min()
            .filter(|&level| level != LEAF)
    }

    pub fn child(&self, residue: &[Diagram], level: u32, chosen: usize, child: &mut [Diagram]) {
        for (slot, &diagram) in child.iter_mut().zip(&residue[..self.width()]) {
            *slot = self.diagrams.after(diagram, level, chosen);
        }
    }

    /// The value of the legal move that `chosen` stands for, given the level's [`Level::legal`].
    pub fn value(&self, legal: Diagram, level: u32, chosen: usize) -> i32 {
        self.diagrams.range(self.diagrams.after(legal, level, chosen)).low
    }

    pub fn may_be_faulty(&self, residue: &[Diagram]) -> bool {
        residue[self.width() - 1] != ZERO
    }

    pub fn state(&self, residue: &[Diagram]) -> State {
        let mut state = self.constants.clone();
        self.variables
            .iter()
            .zip(residue)
            .for_each(|(id, &diagram)| state[id.index()] = self.diagrams.range(diagram).low);
        state
    }

    /// Writes the residue that is this state.
    pub fn of_state(&mut self, state: &[i32], residue: &mut [Diagram]) {
        self.variables
            .iter()
            .zip(&mut *residue)
            .for_each(|(id, slot)| *slot = self.diagrams.constant(state[id.index()]));
        residue[self.width() - 1] = ZERO;
    }
}

/// For each choice and value, how many of the updates test for it.
fn mentions(exprs: &Exprs, updates: &[Expr]) -> HashMap<(usize, i32), u32> {
    let mut counts = HashMap::default();
    for ChoiceUse { index, range, user, tested } in
        updates.chunks(1).flat_map(|update| exprs.choice_uses(update))
    {
        // A test of a choice between two moves is folded to the choice, or to its negation.
        let is_negated = matches!(exprs.node(user), Node::Unary(Unary::Not, _));
        let value = tested.or((range == Interval::BOOLEAN).then_some((!is_negated).into()));
        value.into_iter().for_each(|value| *counts.entry((index, value)).or_default() += 1);
    }
    counts
}
