//! One player's part of a strategy, as a table: what it can perceive in each position, and how it moves there.

use std::collections::BTreeMap;

use folkmoot_model::{Evidence, Expr, InitialStates, Interpreter, Model, Move, Plan, Slot, State, VarId};

use super::Objective;

/// Labels and moves beyond these numbers are not tried as conditions. The variables alone always suffice.
const MOST_FLAGS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    Variable(VarId),
    /// Counts from 1. It matters only to a formula that has a bound.
    Round,
    Label(usize),
    /// Whether the player may make this move.
    Legal(i32),
}

pub struct Table {
    pub quantities: Vec<Quantity>,
    /// For each quantity, its value in each position.
    pub columns: Vec<Vec<i32>>,
    pub moves: Vec<i32>,
    /// Whether the variables of the strategy tell which moves are legal. If not, a plan has to ask.
    pub foresees_legality: bool,
}

/// Players, and their moves.
type Picks = Vec<(usize, i32)>;

/// The positions that the strategy reaches, with the moves that it names there.
pub struct Positions<'a> {
    model: &'a Model,
    variables: &'a [VarId],
    /// Supplies the variables that the strategy does not depend on.
    initial: State,
    is_timed: bool,
    /// By round and values.
    picks: BTreeMap<(u32, Vec<i32>), Picks>,
}

impl<'a> Positions<'a> {
    pub fn new(model: &'a Model, objective: &Objective, evidence: &'a Evidence) -> Self {
        let round = |steps_left| objective.purpose.steps_left - steps_left + 1;
        let mut picks = BTreeMap::new();
        if let Some(strategy) = &evidence.strategy {
            for rule in &strategy.rules {
                let (mut plan, mut moves) = (rule.plan, Vec::new());
                while let Plan::Pick { slot: Slot::Choice(player), value, then } = strategy.plans[plan] {
                    moves.push((player, value));
                    plan = then;
                }
                picks.insert((round(rule.purpose.steps_left), rule.state.clone()), moves);
            }
        }
        if let Some(trace) = &evidence.trace {
            for (taken, (step, purpose)) in trace.steps.iter().zip(&evidence.purposes).enumerate() {
                let values = evidence.variables.iter().map(|id| trace.state(taken)[id.index()]).collect();
                picks.insert(
                    (round(purpose.steps_left), values),
                    step.by.choices.iter().copied().enumerate().collect(),
                );
            }
        }
        let initial = InitialStates::new(model).next().expect("a game has one initial state");
        Self {
            model,
            variables: &evidence.variables,
            initial,
            is_timed: objective.horizon().is_some(),
            picks,
        }
    }

    pub fn count(&self) -> usize {
        self.picks.len()
    }

    pub fn table(&self, player: usize) -> Table {
        let (model, interpreter) = (self.model, Interpreter::new(self.model));
        let choice = &Move::default().command(model).choices[player];
        let is_known = |roots: &[Expr]| {
            model.exprs.reads(roots.iter().copied()).iter().all(|id| self.variables.contains(id))
        };
        let foresees_legality = is_known(&[choice.low, choice.high, choice.legal]);
        let range = choice.range(&model.exprs);
        // In the order in which a reader would rather see them.
        let mut quantities = Vec::new();
        quantities.extend(
            (range.low..=range.high).filter(|_| foresees_legality).take(MOST_FLAGS).map(Quantity::Legal),
        );
        quantities.extend(
            (0..model.labels.len())
                .filter(|&at| is_known(&[model.labels[at].1]))
                .take(MOST_FLAGS)
                .map(Quantity::Label),
        );
        quantities.extend(self.variables.iter().copied().map(Quantity::Variable));
        quantities.extend(self.is_timed.then_some(Quantity::Round));

        let (mut columns, mut moves) = (vec![Vec::new(); quantities.len()], Vec::new());
        let (mut state, earlier) = (self.initial.clone(), vec![0; player]);
        for ((round, values), picks) in &self.picks {
            self.variables.iter().zip(values).for_each(|(id, &value)| state[id.index()] = value);
            let legal = interpreter.legal_values(choice, &state, &earlier);
            let picked = picks.iter().find(|pick| pick.0 == player).map(|pick| pick.1);
            let Some(chosen) = picked.or(legal.first().copied()) else { continue };
            moves.push(chosen);
            for (quantity, column) in quantities.iter().zip(&mut columns) {
                column.push(match *quantity {
                    Quantity::Variable(id) => state[id.index()],
                    Quantity::Round => *round as i32,
                    Quantity::Label(at) => interpreter.holds(model.labels[at].1, &state).into(),
                    Quantity::Legal(value) => legal.contains(&value).into(),
                });
            }
        }
        Table { quantities, columns, moves, foresees_legality }
    }
}
