//! The truth of formulas as sets of states. Each round of a fixpoint is kept, since evidence needs ranks.

use foldhash::HashMap;
use folkmoot_circuit::Gates;
use folkmoot_model::{Claim, Findings, Formula, Halt, Horizon, Known, Move, Purpose, Temporal};

use crate::diagrams::Bdd;
use crate::encoding::Encoding;

/// What a fixpoint needs to know of the steps.
pub trait Arena {
    /// The states from which the seekers can make the next one lie in `set`.
    fn force(&self, temporal: &Temporal, set: &Bdd) -> Bdd;

    fn dead_ends(&self) -> Bdd;

    /// Some move from the state into the set, where listing the moves would be too slow.
    fn move_into(&self, _state: &[i32], _set: &Bdd) -> Option<Move> {
        None
    }

    /// A set that holds all states within so many steps of an initial one, or within any number. What is
    /// computed for the others does not matter.
    fn care(&self, steps: Option<u32>) -> Bdd;
}

struct Rounds {
    goal: Bdd,
    hold: Bdd,
    sets: Vec<Bdd>,
    is_final: bool,
}

pub struct Solver<'a, 'b> {
    encoding: &'a Encoding<'a>,
    arena: &'b dyn Arena,
    rounds: HashMap<usize, Rounds>,
}

impl<'a, 'b> Solver<'a, 'b> {
    pub fn new(encoding: &'a Encoding<'a>, arena: &'b dyn Arena) -> Self {
        Self { encoding, arena, rounds: HashMap::default() }
    }

    /// Decides the properties. They take turns of more and more rounds, the shortest formula first, so that a
    /// hard one keeps no easy one waiting.
    pub fn decide_all(&mut self, mut properties: Vec<usize>) -> Result<(), Halt> {
        let Encoding { model, diagrams, .. } = self.encoding;
        properties.sort_by_key(|&property| model.claims_of([model.properties[property].formula]).len());
        for turn in 0.. {
            properties.retain(|&property| diagrams.referee.is_open(property));
            if properties.is_empty() {
                break;
            }
            properties.iter().try_for_each(|&property| self.decide(property, 1 << turn.min(30)))?;
        }
        Ok(())
    }

    /// Tells the referee the property's verdict, unless its outermost fixpoint needs more rounds than these.
    fn decide(&mut self, property: usize, most_rounds: u32) -> Result<(), Halt> {
        let Encoding { model, diagrams, initial, .. } = self.encoding;
        let formula = model.properties[property].formula;
        let truth = if model.temporal_claim(formula.claim).is_some_and(|temporal| temporal.steps().is_none())
        {
            // A least fixpoint only grows, so it can stop once the initial states are settled.
            let is_settled = |set: &Bdd| match formula.negated {
                true => !diagrams.is_empty(&diagrams.and(initial, set)),
                false => diagrams.is_empty(&diagrams.without(initial, set)),
            };
            let mut rounds = 0..most_rounds;
            let set = self.iterate(formula.claim, &mut |set| {
                rounds.next().is_none() || !diagrams.referee.is_open(property) || is_settled(set)
            })?;
            if !is_settled(&set) && !self.rounds[&formula.claim].is_final {
                return diagrams.checkpoint();
            }
            if formula.negated { diagrams.not(&set) } else { set }
        } else {
            self.truth(formula)?
        };
        match self.encoding.some_state(&diagrams.without(initial, &truth))? {
            Some(state) => diagrams.referee.violated(property, &state, self),
            None => diagrams.referee.holds(property, self),
        }
        Ok(())
    }

    pub fn truth(&mut self, formula: Formula) -> Result<Bdd, Halt> {
        let diagrams = self.encoding.diagrams;
        let set = match self.encoding.model.claim(formula.claim) {
            Claim::Atom(atom) => self.encoding.condition(*atom),
            Claim::DeadEnd => self.arena.dead_ends(),
            Claim::All(parts) => parts
                .iter()
                .try_fold(diagrams.constant(true), |all, &part| Ok(diagrams.and(&all, &self.truth(part)?)))?,
            Claim::Temporal(_) => self.iterate(formula.claim, &mut |_| false)?,
        };
        Ok(if formula.negated { diagrams.not(&set) } else { set })
    }

    /// Takes the claim's fixpoint further, until it is reached or `is_enough`.
    fn iterate(&mut self, claim: usize, is_enough: &mut dyn FnMut(&Bdd) -> bool) -> Result<Bdd, Halt> {
        let Encoding { model, diagrams, .. } = self.encoding;
        let temporal = model.temporal_claim(claim).expect("only temporal claims are iterated");
        let count = temporal.steps();
        // Asked only of initial states, a bounded claim meets each round only so many steps from them.
        let reach = count.filter(|_| !model.is_nested(claim));
        let care = |round: usize| self.arena.care(reach.map(|count| count - round as u32));
        if !self.rounds.contains_key(&claim) {
            let first = care(0);
            let (goal, hold) = (self.truth(temporal.goal)?, self.truth(temporal.hold)?);
            let last = if let Horizon::Steps { last, .. } = temporal.horizon {
                self.truth(last)?
            } else {
                goal.clone()
            };
            self.rounds.insert(
                claim,
                Rounds { goal, hold, sets: vec![diagrams.and(&first, &last)], is_final: count == Some(0) },
            );
        }
        let Rounds { goal, hold, sets, is_final } = self.rounds.get_mut(&claim).expect("just inserted");
        loop {
            let latest = sets[sets.len() - 1].clone();
            let is_done = *is_final || is_enough(&latest);
            diagrams.checkpoint()?;
            if is_done {
                return Ok(latest);
            }
            let stepped = diagrams.or(goal, &diagrams.and(hold, &self.arena.force(temporal, &latest)));
            let next = diagrams.and(&self.arena.care(reach.map(|count| count - sets.len() as u32)), &stepped);
            diagrams.checkpoint()?;
            *is_final = next == latest || count == Some(sets.len() as u32);
            sets.push(next);
        }
    }
}

impl Findings for Solver<'_, '_> {
    fn suggest(&mut self, purpose: Purpose, state: &[i32]) -> Option<Move> {
        let round = match (purpose.steps_left, self.lookup(purpose.claim, purpose.steps_left, state)) {
            (0, Known::True { rank }) => rank.checked_sub(1)?,
            (steps_left, _) => steps_left.wrapping_sub(1),
        };
        let sets = &self.rounds.get(&purpose.claim)?.sets;
        let won = &sets[(round as usize).min(sets.len() - 1)];
        self.arena
            .move_into(state, &if purpose.truth { won.clone() } else { self.encoding.diagrams.not(won) })
    }

    fn lookup(&mut self, claim: usize, steps_left: u32, state: &[i32]) -> Known {
        let Some(Rounds { sets, is_final, .. }) = self.rounds.get(&claim) else { return Known::Unknown };
        let is_bounded =
            self.encoding.model.temporal_claim(claim).is_some_and(|temporal| temporal.steps().is_some());
        let has = |set: &Bdd| self.encoding.contains(set, state);
        match &sets[if is_bounded { steps_left as usize } else { usize::MAX }.min(sets.len() - 1)] {
            set if !has(set) => {
                if *is_final {
                    Known::False
                } else {
                    Known::Unknown
                }
            }
            _ if is_bounded => Known::True { rank: 0 },
            _ => Known::True { rank: sets.partition_point(|set| !has(set)) as u32 },
        }
    }
}
