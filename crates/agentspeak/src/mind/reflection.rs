//! An agent's intentions and plans as terms, and changes to its plans.

use std::sync::Arc;

use super::intention::{Control, Frame};
use super::{Mind, Place, Slot, Trigger};
use crate::code::Lifetime;
use crate::fault::{Fallible, Fault};
use crate::logic::{Bindings, Copier, Renaming, follow};
use crate::program::{END, Plan};
use crate::syntax::parse_text;
use crate::term::{Annotations, Kind, PlanParts, Symbol, Term};

impl Mind<'_> {
    /// The current intention, those behind events, those that wait, and those that are ready.
    pub fn intentions_in_order(&self) -> Vec<Slot> {
        let me = &*self.me;
        let parked = me
            .intentions
            .select(|intention| matches!(intention.place, Place::Waiting | Place::Woken | Place::Held));
        let ready =
            me.atomic.iter().chain(&me.ready).filter(|slot| me.intentions[**slot].place == Place::Ready);
        let others = me.events.iter().filter_map(|event| event.intention).chain(parked).chain(ready.copied());
        let current = me.current.filter(|slot| me.intentions[*slot].place != Place::Vacant);
        current.into_iter().chain(others.filter(|slot| Some(*slot) != current)).collect()
    }

    /// The events not handled yet, each with the id of the intention that waits for it.
    pub fn pending_events(&self) -> impl Iterator<Item = (&Trigger, Option<u32>)> {
        let events = self
            .me
            .events
            .selected
            .iter()
            .filter(|_| self.me.events.is_selecting)
            .chain(self.me.events.iter());
        events.map(|event| (&event.trigger, event.intention.map(|slot| self.me.intentions[slot].id)))
    }

    pub fn state_term(&self, slot: Slot) -> Term {
        let intention = &self.me.intentions[slot];
        match self.wait_reason(slot) {
            _ if intention.is_suspended => Term::atom("suspended"),
            Some(reason) => Term::atom("waiting").with_annotations([Term::structure("reason", [reason])]),
            None => Term::atom("running"),
        }
    }

    /// `[im(Label, {Trigger}, {Steps left}, Bindings), ...]`, top first.
    pub fn stack_term(&self, slot: Slot, bindings: &mut Bindings) -> Fallible<Term> {
        let describe = |frame: &Frame| {
            let label = frame.plan.label.with_annotations(frame.plan.term.origin().code_annotations());
            let trigger = bindings.attach(frame.trigger.kind.of(frame.trigger.literal.clone()).braced())?;
            // The cells of a running plan are in the solver.
            let cells = if frame.cells.len() < frame.plan.slots as usize {
                bindings.cells.clone()
            } else {
                frame.cells.clone()
            };
            let steps = bindings.attach_anonymous(&frame.steps_left())?;
            Ok(Term::structure(
                "im",
                [label, trigger, steps, bindings_term(&frame.plan.term, &cells, bindings)?],
            ))
        };
        self.me.intentions[slot].frames.iter().rev().map(describe).collect()
    }

    /// Adds a detached plan, given as a term or as text. One that is there already gains the source.
    pub fn add_plan(&mut self, plan: &Term, source: &Term, first: bool) -> Fallible<()> {
        let unfit =
            |why: &dyn std::fmt::Display| Fault::wrong_arguments(format!("{plan} is not a plan{why}"));
        let term = match plan {
            Term::String(text) => {
                parse_text(text, |parser| parser.plan()).map_err(|error| unfit(&format!(": {error}")))?
            }
            _ if let Some((kind, literal)) = plan.as_trigger() => {
                PlanParts { trigger: kind.of(literal.clone()), ..PlanParts::blank() }.into_term()
            }
            _ if plan.kind() == Some(Kind::Plan) => plan.clone(),
            _ => return Err(unfit(&"")),
        };
        let source = Annotations::new(vec![Term::structure(Symbol::SOURCE, [source.clone()])], None);
        let mut term = term.annotated(&source);
        let label = term.arguments()[0].clone();
        let is_taken = self.me.library.labelled(&label).is_some();
        if is_taken && label.functor().is_some_and(|name| name.text().starts_with("p__")) {
            term = term.with_argument(0, PlanParts::ABSENT.annotated(label.annotation_set()));
        }
        let plan = Plan::new(&self.me.platform.loader().labelled(&term), Lifetime::Added)
            .ok_or_else(|| unfit(&""))?;
        let library = Arc::make_mut(&mut self.me.library);
        match library.twin_of(&plan).cloned() {
            Some(twin)
                if twin.label.annotation_set().union(&source).items()
                    == twin.label.annotation_set().items() => {}
            Some(twin) => library.relabel(&twin, |own| own.union(&source)),
            None if library.labelled(&plan.label).is_none() => library.insert(plan, first),
            None => {
                return Err(Fault::new(
                    "duplicate_label",
                    format!("another plan has the label {}", label.bare()),
                ));
            }
        }
        Ok(())
    }

    /// Takes `source` from the plan that a label names, or that a detached plan term is.
    pub fn remove_plan(&mut self, which: &Term, source: &Term) {
        let library = &self.me.library;
        let known = match which {
            Term::String(label) => library.labelled(&Term::atom(label.trim_start_matches('@'))),
            _ if which.kind() == Some(Kind::Plan) => (library.labelled(&which.arguments()[0]))
                .or_else(|| library.twin_of(&*Plan::new(which, Lifetime::Added)?)),
            _ => library.labelled(which),
        };
        if let Some(plan) = known.cloned() {
            let source = Annotations::new(vec![Term::structure(Symbol::SOURCE, [source.clone()])], None);
            Arc::make_mut(&mut self.me.library).relabel(&plan, |own| own.without(&source));
        }
    }
}

impl Frame {
    /// The current step and those after it, as written.
    fn steps_left(&self) -> Term {
        let splices = self.control().iter().rev().filter_map(|control| match control {
            Control::Splice { body, then } => Some((&**body, *then)),
            Control::Loop { .. } => None,
        });
        let (mut steps, mut at) = (Vec::new(), self.step);
        for (body, then) in splices.chain([(&self.plan.body, END)]) {
            while let Some(step) = body.steps.get(at as usize) {
                steps.push(step.written.clone());
                at = step.next;
            }
            at = then;
        }
        Term::body(steps).braced()
    }
}

/// `[map(Variable, Value), ...]` for the variables of `plan` that are bound in `cells`.
pub(super) fn bindings_term(plan: &Term, cells: &[Option<Term>], bindings: &mut Bindings) -> Fallible<Term> {
    let mut variables = Vec::new();
    plan.each_variable(&mut |variable| variables.push(Term::Variable(variable)));
    variables.sort();
    variables.dedup();
    variables
        .retain(|variable| matches!(variable, Term::Variable(named) if follow(cells, named.slot).is_ok()));
    let mut renaming = Renaming::starting_at(bindings.cells.len() as u32);
    let values = variables
        .iter()
        .map(|variable| Copier::new(cells, Some(&mut renaming)).leniently().copy(variable, 0));
    let values = values.collect::<Fallible<Vec<_>>>()?;
    bindings.allocate(renaming.cells.len() as u32);
    let pair = |(variable, value)| Ok(Term::structure("map", [bindings.attach(variable)?, value]));
    variables.into_iter().zip(values).map(pair).collect()
}
