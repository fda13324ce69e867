//! The steps of a scheduled model, as one relation for each group over just the variables that it writes.

use folkmoot_circuit::Gates;
use folkmoot_model::{Gravity, Group, Halt, OnePath, Route, State, Temporal};
use oxidd::Subst;

use crate::diagrams::Bdd;
use crate::encoding::Encoding;
use crate::fixpoint::{Arena, Solver};

const GRAVITIES: [Gravity; 2] = [Gravity::Error, Gravity::Limit];

struct Relation<'a> {
    group: &'a Group,
    pairs: Bdd,
    enabled: Bdd,
    /// The written variables now and next, and the renamings to those.
    cubes: [Bdd; 2],
    renamings: [Subst<Bdd>; 2],
}

pub struct Scheduled<'a> {
    encoding: &'a Encoding<'a>,
    relations: Vec<Relation<'a>>,
    /// For each gravity, the states from which a step meets it: one set for each group, since their union can
    /// be far larger.
    faulty: [Vec<Bdd>; 2],
    /// The states within 0, 1, ... steps.
    reached: Vec<Bdd>,
    /// The states of each depth whose moves were followed.
    expanded: Vec<Bdd>,
    dead_ends: Bdd,
}

impl<'a> Scheduled<'a> {
    pub fn new(encoding: &'a Encoding<'a>) -> Result<Self, Halt> {
        let Encoding { model, diagrams, initial, .. } = encoding;
        let faulty = GRAVITIES.map(|gravity| vec![encoding.faulty_states(gravity)[0].clone()]);
        let (reached, dead_ends) = (vec![initial.clone()], diagrams.constant(false));
        let mut this =
            Self { encoding, relations: Vec::new(), faulty, reached, expanded: Vec::new(), dead_ends };
        for group in &model.groups {
            this.add(group);
            diagrams.checkpoint()?;
        }
        encoding.circuit.borrow_mut().forget();
        this.faulty.iter_mut().for_each(|sets| sets.retain(|set| !diagrams.is_empty(set)));
        Ok(this)
    }

    fn add(&mut self, group: &'a Group) {
        let (encoding, diagrams) = (self.encoding, self.encoding.diagrams);
        let transitions: Vec<_> = group.commands.iter().map(|command| encoding.transition(command)).collect();
        let mut written: Vec<_> =
            transitions.iter().flat_map(|step| &step.updates).map(|(id, _)| *id).collect();
        // From the bottom of the order up, which keeps the partial conjunctions small.
        written
            .sort_by_cached_key(|&id| (std::cmp::Reverse(encoding.bits(&[id], false).into_iter().min()), id));
        written.dedup();
        let (mut pairs, mut enabled) = (diagrams.constant(false), diagrams.constant(false));
        for (command, step) in group.commands.iter().zip(transitions) {
            let choices = diagrams.cube(
                command
                    .choices
                    .iter()
                    .enumerate()
                    .flat_map(|(index, choice)| encoding.choice_bits(index, choice)),
            );
            let is_legal =
                diagrams.all([encoding.condition(group.guard), step.guard].into_iter().chain(step.legal));
            let value = |id| step.updates.iter().find(|update| update.0 == id).map(|update| &update.1);
            let effect = written.iter().fold(is_legal.clone(), |effect, &id| {
                diagrams.and(&effect, &encoding.becomes(id, value(id)))
            });
            let some_choice = |condition: &Bdd| diagrams.exists(&is_legal, condition, &choices);
            pairs = diagrams.or(&pairs, &some_choice(&effect));
            enabled = diagrams.or(&enabled, &some_choice(&diagrams.constant(true)));
            self.faulty
                .iter_mut()
                .zip([step.error, step.limit])
                .for_each(|(sets, hazard)| sets.push(some_choice(&hazard)));
        }
        if !diagrams.is_empty(&enabled) {
            let (cubes, renamings) = (
                [false, true].map(|next| encoding.cube(&written, next)),
                [false, true].map(|next| encoding.renaming(&written, next)),
            );
            self.relations.push(Relation { group, pairs, enabled, cubes, renamings });
        }
    }

    /// Breadth first, so that counterexamples to invariants are shortest.
    pub fn check(mut self) -> Result<(), Halt> {
        let (encoding, Encoding { model, diagrams, .. }) = (self.encoding, self.encoding);
        let open = || (0..model.properties.len()).filter(|&property| diagrams.referee.is_open(property));
        let needs_moves: Vec<_> =
            (0..model.properties.len()).map(|property| encoding.needs_moves(property)).collect();
        let cannot_judge = GRAVITIES.map(|gravity| encoding.faulty_states(gravity)[1].clone());
        let minds_dead_ends = model
            .claims_of(model.properties.iter().map(|property| property.formula))
            .iter()
            .any(|&claim| matches!(model.claim(claim), folkmoot_model::Claim::DeadEnd));
        let mut frontier = encoding.initial.clone();
        while !diagrams.is_empty(&frontier) && open().next().is_some() {
            let depth = self.expanded.len() as u32;
            self.report(&self.care(None), Some(depth));
            GRAVITIES
                .into_iter()
                .zip(&cannot_judge)
                .try_for_each(|(gravity, set)| self.rule_out(&diagrams.and(&frontier, set), gravity))?;
            let looks_further = |&property: &usize| {
                model.lookahead(model.properties[property].formula).is_none_or(|steps| depth < steps)
            };
            let expanded = diagrams.and(
                &frontier,
                &diagrams.any(open().filter(looks_further).map(|property| needs_moves[property].clone())),
            );
            if minds_dead_ends {
                self.dead_ends = self
                    .without_moves(&diagrams.without(&expanded, &diagrams.any(self.faulty_in(&expanded))));
            }
            for property in open() {
                let invariant = model.invariant(&model.properties[property]);
                let Some((_, bad)) =
                    invariant.filter(|(temporal, _)| temporal.steps().is_none_or(|steps| depth <= steps))
                else {
                    continue;
                };
                let [if_moving, if_dead] = [false, true].map(|dead_end| {
                    let condition =
                        model.surely(&mut encoding.circuit.borrow_mut().exprs, bad, Some(dead_end));
                    diagrams.and(&frontier, &encoding.condition(condition))
                });
                let moving = diagrams.without(
                    &diagrams.without(&expanded, &self.dead_ends),
                    &diagrams.any(self.faulty_in(&if_moving)),
                );
                let sure = [
                    diagrams.and(&if_moving, &if_dead),
                    diagrams.and(&if_dead, &self.dead_ends),
                    diagrams.and(&if_moving, &moving),
                ];
                if let Some(path) = self.path_into(&diagrams.any(sure))? {
                    diagrams.referee.violated(property, &path[0], &mut OnePath::new(model, true, &path));
                }
            }
            if open().next().is_some() {
                frontier = self.step_from(expanded)?;
            }
        }
        diagrams.checkpoint()?;
        let (invariants, others): (Vec<_>, Vec<_>) =
            open().partition(|&property| model.invariant(&model.properties[property]).is_some());
        invariants
            .into_iter()
            .for_each(|property| diagrams.referee.holds(property, &mut OnePath::new(model, true, &[])));
        if !others.is_empty() {
            self.dead_ends = self.without_moves(&self.care(None));
        }
        Solver::new(encoding, &self).decide_all(others)
    }

    /// Each group goes on from what the ones before it have just reached, which takes far fewer rounds than
    /// breadth first. Only a fault needs depths, for its path.
    pub fn reachable(mut self) -> Result<Bdd, Halt> {
        let diagrams = self.encoding.diagrams;
        let mut reached = self.encoding.initial.clone();
        loop {
            let before = reached.clone();
            for relation in &self.relations {
                reached = diagrams.or(&reached, &self.image(relation, &reached));
            }
            self.report(&reached, None);
            // Past a faulty step the set is meaningless, but it still holds the state before that step.
            let is_faulty = self.faulty_in(&reached).any(|set| !diagrams.is_empty(&set));
            diagrams.checkpoint()?;
            if is_faulty {
                break;
            } else if reached == before {
                return Ok(reached);
            }
        }
        let mut frontier = self.encoding.initial.clone();
        while !diagrams.is_empty(&frontier) {
            frontier = self.step_from(frontier)?;
        }
        diagrams.checkpoint().map(|()| self.care(None))
    }

    fn report(&self, reached: &Bdd, depth: Option<u32>) {
        self.encoding
            .diagrams
            .referee
            .progress(self.encoding.count(reached).try_into().unwrap_or(u64::MAX), depth);
    }

    fn faulty_in<'s>(&'s self, set: &'s Bdd) -> impl Iterator<Item = Bdd> + 's {
        self.faulty.iter().flatten().map(|faulty| self.encoding.diagrams.and(set, faulty))
    }

    fn without_moves(&self, set: &Bdd) -> Bdd {
        self.relations
            .iter()
            .fold(set.clone(), |set, relation| self.encoding.diagrams.without(&set, &relation.enabled))
    }

    /// Follows the moves of states of the greatest depth so far, and gives the new states.
    fn step_from(&mut self, expanded: Bdd) -> Result<Bdd, Halt> {
        let diagrams = self.encoding.diagrams;
        for (gravity, sets) in GRAVITIES.into_iter().zip(&self.faulty) {
            sets.iter().try_for_each(|faulty| self.rule_out(&diagrams.and(&expanded, faulty), gravity))?;
        }
        let reached = self.care(None);
        let frontier = diagrams.without(
            &diagrams.any(self.relations.iter().map(|relation| self.image(relation, &expanded))),
            &reached,
        );
        self.reached.push(diagrams.or(&reached, &frontier));
        self.expanded.push(expanded);
        diagrams.checkpoint().map(|()| frontier)
    }

    fn rule_out(&self, faulty: &Bdd, gravity: Gravity) -> Result<(), Halt> {
        let Some(path) = self.path_into(faulty)? else { return Ok(()) };
        self.encoding.diagrams.referee.met(Route::along(self.encoding.model, &path, gravity));
        Err(Halt::Stopped)
    }

    /// A shortest path to some state of a set that lies at the greatest depth so far, unless it is empty.
    fn path_into(&self, set: &Bdd) -> Result<Option<Vec<State>>, Halt> {
        let Some(end) = self.encoding.some_state(set)? else { return Ok(None) };
        let mut path = vec![end];
        for layer in self.expanded.iter().rev() {
            let (diagrams, later) = (self.encoding.diagrams, self.encoding.singleton(&path[path.len() - 1]));
            let mut sources =
                self.relations.iter().map(|relation| diagrams.and(layer, &self.preimage(relation, &later)));
            let sources = sources
                .find(|sources| !diagrams.is_empty(sources))
                .unwrap_or_else(|| diagrams.constant(false));
            path.push(
                self.encoding.some_state(&sources)?.expect("each state but an initial one has a predecessor"),
            );
        }
        path.reverse();
        Ok(Some(path))
    }

    fn image(&self, relation: &Relation, set: &Bdd) -> Bdd {
        let diagrams = self.encoding.diagrams;
        diagrams
            .substitute(&diagrams.exists(set, &relation.pairs, &relation.cubes[0]), &relation.renamings[0])
    }

    fn preimage(&self, relation: &Relation, set: &Bdd) -> Bdd {
        let diagrams = self.encoding.diagrams;
        diagrams.exists(
            &diagrams.substitute(set, &relation.renamings[1]),
            &relation.pairs,
            &relation.cubes[1],
        )
    }
}

impl Arena for Scheduled<'_> {
    /// Seen from the scheduler's side, which needs one group: its own player then needs one move into that
    /// side's set, and an opposing one must have no move out of it.
    fn force(&self, temporal: &Temporal, set: &Bdd) -> Bdd {
        let (model, diagrams, care) = (self.encoding.model, self.encoding.diagrams, self.care(None));
        let seekers_lead = temporal.seekers_lead(model);
        let (inside, outside) = (diagrams.and(&care, set), diagrams.without(&care, set));
        let (wanted, unwanted) = if seekers_lead { (inside, outside) } else { (outside, inside) };
        let by_group =
            self.relations.iter().map(|relation| match temporal.is_led(model, relation.group, None) {
                true => diagrams.and(&care, &self.preimage(relation, &wanted)),
                false => diagrams
                    .without(&diagrams.and(&care, &relation.enabled), &self.preimage(relation, &unwanted)),
            });
        let leaders_win = diagrams.any(by_group.chain([diagrams.and(&self.dead_ends, &wanted)]));
        if seekers_lead { leaders_win } else { diagrams.not(&leaders_win) }
    }

    fn dead_ends(&self) -> Bdd {
        self.dead_ends.clone()
    }

    fn care(&self, steps: Option<u32>) -> Bdd {
        self.reached[steps.map_or(usize::MAX, |steps| steps as usize).min(self.reached.len() - 1)].clone()
    }
}
