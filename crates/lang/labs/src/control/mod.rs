//! From an agent type's processes to its control automaton.
//!
//! A control point is the process that is left to run, and a choice is made by the step that takes it
//! (De Nicola, Di Stefano and Inverso, Science of Computer Programming 187, 2020).

mod minimise;

use std::rc::Rc;

use foldhash::HashMap;
use folkmoot_source::Span;
use indexmap::{IndexMap, IndexSet};

use crate::program::{Automaton, Guard, Statement, Step, StepPlace, Term, Transition};

pub(crate) const MOST_POINTS: usize = 30_000;
const MOST_OFFERS: usize = 1_000_000;
const DEEPEST: usize = 600;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ProcessId(usize);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Process {
    Done,
    Nil,
    Action(usize),
    /// An action that is `Skip`, taken when the condition does not hold, makes the guard optional.
    Guarded {
        condition: usize,
        otherwise: Option<usize>,
        body: ProcessId,
    },
    /// The first is never `Then` or `Done`.
    Then(ProcessId, ProcessId),
    Choice(Vec<ProcessId>),
    Parallel(Vec<ProcessId>),
    /// An index into [`Processes::bodies`].
    Call(usize),
}

/// The processes of one agent type. Actions and conditions are numbered by occurrence.
#[derive(Default)]
pub(crate) struct Processes {
    pub actions: Vec<(Rc<[Statement]>, Span)>,
    pub conditions: Vec<(Rc<Term>, Span)>,
    /// One for each definition and list of arguments. The first is `Behavior`.
    pub bodies: Vec<ProcessId>,
    table: IndexSet<Process>,
    known_offers: HashMap<ProcessId, Rc<[Offer]>>,
    offers_made: usize,
}

/// A first step of a process.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Offer {
    /// Conditions, and whether each must hold.
    guards: Vec<(usize, bool)>,
    action: usize,
    remainder: ProcessId,
}

/// The automaton is beyond the limits.
pub(crate) struct TooLarge;

impl Processes {
    pub fn add(&mut self, process: Process) -> ProcessId {
        ProcessId(self.table.insert_full(process).0)
    }

    pub fn sequence(&mut self, mut first: ProcessId, rest: ProcessId) -> ProcessId {
        let mut parts = Vec::new();
        while let Process::Then(head, tail) = self.table[first.0] {
            parts.push(head);
            first = tail;
        }
        parts.extend(Some(first).filter(|&last| !self.is_done(last)));
        parts.into_iter().rev().fold(rest, |rest, part| self.add(Process::Then(part, rest)))
    }

    fn parallel(&mut self, mut sides: Vec<ProcessId>) -> ProcessId {
        sides.retain(|&side| !self.is_done(side));
        match sides[..] {
            [] => self.add(Process::Done),
            [only] => only,
            _ => self.add(Process::Parallel(sides)),
        }
    }

    fn is_done(&self, process: ProcessId) -> bool {
        self.table[process.0] == Process::Done
    }

    fn spend(&mut self, offers: usize) -> Result<(), TooLarge> {
        self.offers_made += offers;
        if self.offers_made > MOST_OFFERS { Err(TooLarge) } else { Ok(()) }
    }

    fn offers(&mut self, process: ProcessId, depth: usize) -> Result<Rc<[Offer]>, TooLarge> {
        if let Some(known) = self.known_offers.get(&process) {
            return Ok(Rc::clone(known));
        }
        if depth > DEEPEST {
            return Err(TooLarge);
        }
        let mut offers = IndexSet::<Offer>::new();
        match self.table[process.0].clone() {
            Process::Done | Process::Nil => {}
            Process::Action(action) => {
                offers.insert(Offer { guards: Vec::new(), action, remainder: self.add(Process::Done) });
            }
            Process::Call(instance) => offers.extend(self.offers(self.bodies[instance], depth + 1)?.to_vec()),
            Process::Guarded { condition, otherwise, body } => {
                for mut offer in self.offers(body, depth + 1)?.to_vec() {
                    offer.guards.insert(0, (condition, true));
                    offers.insert(offer);
                }
                let remainder = self.add(Process::Done);
                offers.extend(otherwise.map(|action| Offer {
                    guards: vec![(condition, false)],
                    action,
                    remainder,
                }));
            }
            Process::Then(first, rest) => {
                for offer in self.offers(first, depth + 1)?.to_vec() {
                    offers.insert(Offer { remainder: self.sequence(offer.remainder, rest), ..offer });
                }
            }
            Process::Choice(branches) => {
                for branch in branches {
                    offers.extend(self.offers(branch, depth + 1)?.to_vec());
                }
            }
            Process::Parallel(sides) => {
                self.spend(sides.len() * sides.len() / 16)?;
                for (index, &side) in sides.iter().enumerate() {
                    for offer in self.offers(side, depth + 1)?.to_vec() {
                        let mut sides = sides.clone();
                        sides[index] = offer.remainder;
                        offers.insert(Offer { remainder: self.parallel(sides), ..offer });
                    }
                }
            }
        }
        self.spend(offers.len())?;
        let offers: Rc<[Offer]> = offers.into_iter().collect();
        self.known_offers.insert(process, Rc::clone(&offers));
        Ok(offers)
    }

    /// The smallest automaton for `Behavior`, and the places of its transitions.
    pub fn automaton(mut self) -> Result<(Automaton, Vec<Vec<StepPlace>>), TooLarge> {
        let mut points = IndexSet::from([self.bodies[0]]);
        let mut steps = IndexSet::<Step>::new();
        let mut step_numbers = HashMap::default();
        let (mut edges, mut offered) = (Vec::new(), Vec::new());
        while let Some(&point) = points.get_index(edges.len()) {
            if points.len() > MOST_POINTS {
                return Err(TooLarge);
            }
            let offers = self.offers(point, 0)?;
            let mut edge = |offer: &Offer| {
                let step = step_numbers
                    .entry((offer.guards.clone(), offer.action))
                    .or_insert_with(|| steps.insert_full(self.step(offer)).0);
                (*step, points.insert_full(offer.remainder).0)
            };
            edges.push(offers.iter().map(&mut edge).collect::<Vec<_>>());
            offered.push(offers);
        }

        let classes = minimise::classes(&edges);
        let mut transitions = IndexMap::<_, (Vec<usize>, Vec<StepPlace>)>::new();
        let mut class_count = 0;
        for (point, &class) in classes.iter().enumerate() {
            if class < class_count {
                continue;
            }
            class_count += 1;
            for (&(step, to), offer) in edges[point].iter().zip(&*offered[point]) {
                let (from, places) = transitions.entry((step, classes[to])).or_default();
                if from.last() != Some(&class) {
                    from.push(class);
                    places.push(self.place(offer));
                }
            }
        }
        let (transitions, places) = transitions
            .into_iter()
            .map(|((step, to), (from, places))| (Transition { from, step: steps[step].clone(), to }, places))
            .unzip();
        Ok((Automaton { points: class_count, transitions }, places))
    }

    fn step(&self, offer: &Offer) -> Step {
        let guard = |&(index, must_hold): &(usize, bool)| Guard {
            condition: Rc::clone(&self.conditions[index].0),
            must_hold,
        };
        Step {
            guards: offer.guards.iter().map(guard).collect(),
            statements: Rc::clone(&self.actions[offer.action].0),
        }
    }

    fn place(&self, offer: &Offer) -> StepPlace {
        let guards = offer.guards.iter().map(|&(index, _)| self.conditions[index].1).collect();
        StepPlace { guards, action: self.actions[offer.action].1 }
    }
}
