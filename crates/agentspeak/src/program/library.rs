//! An agent's plans, filed by trigger.

use foldhash::HashMap;

use super::Plan;
use crate::code::{Code, Lifetime};
use crate::logic::fingerprint;
use crate::term::{Annotations, Predicate, Symbol, Term, TriggerKind};

const TRIGGER_KINDS: usize = TriggerKind::TestState as usize + 1;

#[derive(Clone)]
pub struct Library {
    pub plans: Vec<Code<Plan>>,
    /// The candidates for each trigger, in order. The first few shelves hold, for each kind of trigger, the
    /// plans whose trigger is a variable; those stand on all other shelves of their kind too.
    shelves: Vec<Vec<Candidate>>,
    places: [HashMap<Predicate, u32>; TRIGGER_KINDS],
    labels: HashMap<Predicate, Code<Plan>>,
    pub has_state_plans: bool,
    pub has_sleep_plans: bool,
    pub has_old_notify_plans: bool,
    /// Whether the user's plans handle `kqml_received`, so that no message may take the short cut.
    pub intercepts_messages: bool,
}

#[derive(Clone)]
pub struct Candidate {
    pub plan: Code<Plan>,
    /// The fingerprint of the trigger's first argument, if that is ground.
    pub key: Option<u32>,
}

impl Default for Library {
    fn default() -> Self {
        Self {
            plans: Vec::new(),
            shelves: vec![Vec::new(); TRIGGER_KINDS],
            places: Default::default(),
            labels: HashMap::default(),
            has_state_plans: false,
            has_sleep_plans: false,
            has_old_notify_plans: false,
            intercepts_messages: false,
        }
    }
}

impl Library {
    #[inline(always)]
    pub fn shelf_for(&self, kind: TriggerKind, literal: &Term) -> usize {
        let place = Predicate::of(literal).and_then(|predicate| self.places[kind as usize].get(&predicate));
        place.map_or(kind as usize, |place| *place as usize)
    }

    #[inline]
    pub fn shelf(&self, shelf: usize) -> &[Candidate] {
        &self.shelves[shelf]
    }

    pub fn has_candidate(&self, kind: TriggerKind, literal: &Term) -> bool {
        !self.shelves[self.shelf_for(kind, literal)].is_empty()
    }

    pub fn labelled(&self, label: &Term) -> Option<&Code<Plan>> {
        self.labels.get(&Predicate::of(label)?)
    }

    /// The plan that differs from `plan` at most in its label.
    pub fn twin_of(&self, plan: &Plan) -> Option<&Code<Plan>> {
        let candidates = self.shelf(self.shelf_for(plan.kind, &plan.trigger));
        candidates.iter().map(|candidate| &candidate.plan).find(|known| known.does_the_same(plan))
    }

    /// The shelves on which `plan` stands.
    fn shelves_of(&mut self, plan: &Plan) -> Vec<usize> {
        let general = plan.kind as usize;
        let Some(predicate) = Predicate::of(&plan.trigger) else {
            return self.places[general].values().map(|place| *place as usize).chain([general]).collect();
        };
        let place = self.places[general].entry(predicate).or_insert_with(|| {
            self.shelves.push(self.shelves[general].clone());
            self.shelves.len() as u32 - 1
        });
        vec![*place as usize]
    }

    /// Adds a plan whose label is new.
    pub fn insert(&mut self, plan: Code<Plan>, first: bool) {
        let name = plan.trigger.functor();
        self.has_state_plans |= plan.kind.is_state();
        self.has_sleep_plans |= matches!(name, Some(Symbol::SLEEPING | Symbol::AWAKING));
        self.has_old_notify_plans |= plan.is_old_notify();
        self.intercepts_messages |= name == Some(Symbol::KQML_RECEIVED);
        let first_argument = plan.trigger.arguments().get(..1).filter(|_| plan.trigger.is_literal());
        let candidate =
            Candidate { plan: plan.clone(), key: first_argument.and_then(|first| fingerprint(first, None)) };
        for shelf in self.shelves_of(&plan) {
            let shelf = &mut self.shelves[shelf];
            shelf.insert(if first { 0 } else { shelf.len() }, candidate.clone());
        }
        self.labels.extend(Predicate::of(&plan.label).map(|label| (label, plan.clone())));
        self.plans.insert(if first { 0 } else { self.plans.len() }, plan);
    }

    /// Changes the annotations of a plan's label. The plan goes with its last source.
    pub fn relabel(&mut self, plan: &Code<Plan>, change: impl FnOnce(&Annotations) -> Annotations) {
        let successor = Plan::new(&plan.term.reannotated(change), Lifetime::Added);
        let successor = successor.filter(|plan| plan.label.annotation_set().has_source());
        let succeed = |known: &mut Code<Plan>| match &successor {
            _ if !known.is(plan) => true,
            Some(successor) => {
                *known = successor.clone();
                true
            }
            None => false,
        };
        for shelf in self.shelves_of(plan) {
            self.shelves[shelf].retain_mut(|candidate| succeed(&mut candidate.plan));
        }
        self.labels.retain(|_, known| succeed(known));
        self.plans.retain_mut(succeed);
    }
}
