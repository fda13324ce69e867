//! What a sweep must record of each state, for the properties in hand.

use folkmoot_model::simplify::inevitability;
use folkmoot_model::{Claim, Expr, Exprs, Hazard, Model, Property, Symmetry, Temporal};

/// One reason to explore.
pub struct Interest {
    /// The condition under which a state's moves matter.
    pub needs_moves: usize,
    /// States this many steps away have no moves that matter.
    pub horizon: u32,
    pub invariant: Option<Invariant>,
    pub inevitability: Option<Inevitability>,
}

/// That every run reaches a goal, which a state shows by itself.
pub struct Inevitability {
    /// The condition that the goal is not sure to hold.
    pub unmet: usize,
    /// The condition that it holds if the state has no move.
    pub met_at_dead_end: usize,
}

pub struct Invariant {
    /// The conditions for a state to be bad if it has a move, and if it has none.
    pub bad: [usize; 2],
    pub most_steps: u32,
}

/// Conditions are named by their place in `conditions`.
pub struct Watch<'m> {
    pub exprs: Exprs,
    pub conditions: Vec<Expr>,
    pub hazards: Vec<Hazard>,
    /// One for each property.
    pub interests: Vec<Interest>,
    /// The claims whose truth is kept for the solver, each with its condition.
    pub atoms: Vec<(usize, usize)>,
    /// One claim for each way of dividing the players into two sides that both have a say.
    pub divisions: Vec<&'m Temporal>,
    /// Whether some claim gives all choices to one side, so that plain edges serve it.
    pub needs_plain_edges: bool,
    /// Whether some property is left to the solver.
    pub needs_solver: bool,
    /// What none of the properties can see.
    pub symmetries: Vec<Symmetry>,
}

impl<'m> Watch<'m> {
    fn nothing(model: &Model) -> Self {
        Self {
            exprs: model.exprs.clone(),
            conditions: Vec::new(),
            hazards: Vec::new(),
            interests: Vec::new(),
            atoms: Vec::new(),
            divisions: Vec::new(),
            needs_plain_edges: false,
            needs_solver: false,
            symmetries: Vec::new(),
        }
    }

    /// A single interest: every state.
    pub fn everything(model: &Model) -> Self {
        let interests =
            vec![Interest { needs_moves: 0, horizon: u32::MAX, invariant: None, inevitability: None }];
        Self { conditions: vec![Expr::TRUE], interests, ..Self::nothing(model) }
    }

    pub fn properties(model: &'m Model) -> Self {
        let mut watch = Self { symmetries: model.proved_symmetries(), ..Self::nothing(model) };
        let mut solved = Vec::new();
        for property in &model.properties {
            watch.hazards.extend(property.hazards.iter().cloned());
            let invariant = model.invariant(property).map(|(temporal, bad)| Invariant {
                bad: [false, true].map(|dead_end| {
                    let condition = model.surely(&mut watch.exprs, bad, Some(dead_end));
                    watch.add(condition)
                }),
                most_steps: temporal.steps().unwrap_or(u32::MAX),
            });
            solved.extend(invariant.is_none().then_some(property.formula));
            let needs_moves = model.needs_moves(&mut watch.exprs, property.formula);
            let (needs_moves, horizon) =
                (watch.add(needs_moves), model.lookahead(property.formula).unwrap_or(u32::MAX));
            let inevitability = watch.inevitability(model, property);
            watch.interests.push(Interest { needs_moves, horizon, invariant, inevitability });
        }
        watch.needs_solver = !solved.is_empty();
        for claim in model.claims_of(solved) {
            match model.claim(claim) {
                Claim::Atom(atom) => {
                    let condition = watch.add(*atom);
                    watch.atoms.push((claim, condition));
                }
                Claim::Temporal(temporal) if is_one_sided(model, temporal) => watch.needs_plain_edges = true,
                Claim::Temporal(temporal) if watch.division_of(temporal).is_none() => {
                    watch.divisions.push(temporal)
                }
                _ => {}
            }
        }
        watch
    }

    fn inevitability(&mut self, model: &Model, property: &Property) -> Option<Inevitability> {
        let temporal = inevitability(model, property).filter(|temporal| temporal.steps().is_none())?;
        let [met, met_at_dead_end] =
            [None, Some(true)].map(|it| model.surely(&mut self.exprs, temporal.goal, it));
        let unmet = self.exprs.not(met);
        Some(Inevitability { unmet: self.add(unmet), met_at_dead_end: self.add(met_at_dead_end) })
    }

    pub fn is_invariant(&self, property: usize) -> bool {
        self.interests[property].invariant.is_some()
    }

    pub fn division_of(&self, temporal: &Temporal) -> Option<usize> {
        self.divisions.iter().position(|other| other.coalition == temporal.coalition)
    }

    fn add(&mut self, condition: Expr) -> usize {
        self.conditions.iter().position(|&other| other == condition).unwrap_or_else(|| {
            self.conditions.push(condition);
            self.conditions.len() - 1
        })
    }
}

fn is_one_sided(model: &Model, temporal: &Temporal) -> bool {
    temporal.is_controlled_by(model, true) || temporal.is_controlled_by(model, false)
}
