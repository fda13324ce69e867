//! Deliberation: choosing a plan for an event.

use super::intention::{Frame, Ties};
use super::{Event, Mind, Place, Slot, Trigger};
use crate::code::Code;
use crate::fault::{Fallible, Fault};
use crate::logic::{Cells, Copier, Formula, Renaming, Solver, fingerprint, follow};
use crate::program::{END, Plan};
use crate::term::{Predicate, Symbol, Term, TriggerKind};

/// How many plans one intention may stack.
pub const MAX_PLAN_DEPTH: usize = 1_000_000;
/// Up to this many candidates, trying each is quicker than comparing fingerprints.
const UNKEYED_CANDIDATES: usize = 4;

/// An applicable plan. Its bindings are in the solver.
struct Choice {
    plan: Code<Plan>,
    goal_base: u32,
    scope: Option<u32>,
}

impl Mind<'_> {
    /// Handles one event. Returns whether that led to anything.
    #[inline]
    pub(super) fn deliberate(&mut self, solver: &mut Solver) -> bool {
        self.resume_woken();
        while self.me.atomic.is_none() && self.me.events.select() {
            let outcome = self.handle(solver);
            self.me.events.is_selecting = false;
            if let Some(progressed) = outcome {
                return progressed;
            }
        }
        false
    }

    /// Returns nothing if the event was just dropped, so that the next may have this cycle.
    #[inline]
    fn handle(&mut self, solver: &mut Solver) -> Option<bool> {
        let (slot, kind) =
            self.me.events.selected.as_ref().map(|event| (event.intention, event.trigger.kind))?;
        self.me.current = slot;
        let in_scopes =
            self.me.has_scopes && slot.is_none() && kind.is_belief() && self.fire_sub_plans(solver);
        let choice = self.choose(solver);
        self.me.current = None;
        // A context may have dropped the intention.
        let event = self.me.events.selected.take()?;
        match choice {
            Ok(Some(choice)) => self.intend(solver, choice, event),
            Ok(None) => {
                return self
                    .pass_over(event)
                    .or(in_scopes.then_some(true))
                    .map(|progressed| progressed || in_scopes);
            }
            Err(fault) => self.fail_event(event, fault),
        }
        Some(true)
    }

    /// Deals with an event that no plan takes.
    fn pass_over(&mut self, event: Event) -> Option<bool> {
        let kind = event.trigger.kind;
        match event.intention {
            slot if kind.is_goal() || kind.is_failure() => {
                let which = if self.has_candidate(slot, kind, &event.trigger.literal) {
                    "applicable"
                } else {
                    "relevant"
                };
                let message = format!("Found a goal for which there is no {which} plan: {}", event.trigger);
                self.fail_event(event, Fault::new(&format!("no_{which}"), message));
            }
            Some(slot) => {
                self.me.intentions[slot].top().advance();
                self.enqueue(slot, false);
            }
            None if self.me.settings.requeues_events && kind.is_belief() => {
                self.me.events.queue.push_back(event);
                return Some(self.retry_requeued());
            }
            None => return None,
        }
        Some(true)
    }

    /// Requeued events go round for as long as something else changes, and then let the agent sleep.
    fn retry_requeued(&mut self) -> bool {
        let state = (self.me.beliefs.version, self.me.library.plans.len(), self.me.events.queue.len());
        let (seen, tries) = &mut self.me.events.requeued;
        *tries = if std::mem::replace(seen, state) == state { *tries + 1 } else { 0 };
        let goes_on = *tries <= state.2;
        if !goes_on {
            *tries = 0;
        }
        goes_on
    }

    /// The depths of the frames whose sub-plans an intention sees, innermost first.
    fn scopes(&self, slot: Option<Slot>) -> impl Iterator<Item = u32> {
        let frames =
            slot.filter(|_| self.me.has_scopes).map_or(&[][..], |slot| &self.me.intentions[slot].frames);
        let innermost = frames.last().and_then(|top| match top.plan.sub_plans.is_empty() {
            true => top.scope(),
            false => Some(frames.len() as u32 - 1),
        });
        std::iter::successors(innermost, |&depth| frames[depth as usize].scope())
    }

    pub(super) fn has_candidate(&self, slot: Option<Slot>, kind: TriggerKind, literal: &Term) -> bool {
        let fits = |plan: &Code<Plan>| {
            plan.kind == kind
                && Predicate::of(&plan.trigger).is_none_or(|own| Some(own) == Predicate::of(literal))
        };
        let frames = slot.map_or(&[][..], |slot| &self.me.intentions[slot].frames);
        self.me.library.has_candidate(kind, literal)
            || self.scopes(slot).any(|depth| frames[depth as usize].plan.sub_plans.iter().any(fits))
    }

    /// Whether some plan would take this event now.
    pub(super) fn has_applicable_plan(&mut self, solver: &mut Solver, trigger: Trigger) -> bool {
        self.me.events.unselect();
        (self.me.events.selected, self.me.events.is_selecting) = (Some(Event::external(trigger)), true);
        let choice = self.choose(solver);
        (self.me.events.selected, self.me.events.is_selecting) = (None, false);
        matches!(choice, Ok(Some(_)))
    }

    /// The first applicable plan for the selected event.
    #[inline(always)]
    fn choose(&mut self, solver: &mut Solver) -> Fallible<Option<Choice>> {
        if self.me.has_scopes
            && let Some(choice) = self.choose_in_scopes(solver)?
        {
            return Ok(Some(choice));
        }
        let Some(Event { trigger, .. }) = &self.me.events.selected else { return Ok(None) };
        let shelf = self.me.library.shelf_for(trigger.kind, &trigger.literal);
        let first_argument = trigger.literal.arguments().get(..1);
        let is_keyed = self.me.library.shelf(shelf).len() > UNKEYED_CANDIDATES;
        let key = first_argument.filter(|_| is_keyed).and_then(|first| fingerprint(first, None));
        let mut index = 0;
        while let Some(candidate) = self.me.library.shelf(shelf).get(index) {
            index += 1;
            if key.is_some() && candidate.key.is_some() && key != candidate.key {
                continue;
            }
            let plan = candidate.plan.clone();
            if let Some(goal_base) = self.try_plan(solver, &plan, &[])? {
                return Ok(Some(Choice { plan, goal_base, scope: None }));
            }
        }
        Ok(None)
    }

    #[inline(never)]
    fn choose_in_scopes(&mut self, solver: &mut Solver) -> Fallible<Option<Choice>> {
        let Some(slot) = self.me.current else { return Ok(None) };
        for depth in self.scopes(Some(slot)).collect::<Vec<_>>() {
            let Some(frame) = self.me.intentions[slot].frames.get(depth as usize) else { break };
            let cells = frame.ties.as_ref().and_then(|ties| ties.scope_cells.clone()).unwrap_or_default();
            if let Some(choice) = self.choose_sub_plan(solver, &frame.plan.clone(), &cells, depth)? {
                return Ok(Some(choice));
            }
        }
        Ok(None)
    }

    fn choose_sub_plan(
        &mut self,
        solver: &mut Solver,
        parent: &Plan,
        cells: &Cells,
        depth: u32,
    ) -> Fallible<Option<Choice>> {
        let kind = self.me.events.selected.as_ref().map(|event| event.trigger.kind);
        for plan in parent.sub_plans.iter().filter(|plan| Some(plan.kind) == kind) {
            if let Some(goal_base) = self.try_plan(solver, plan, cells)? {
                return Ok(Some(Choice { plan: plan.clone(), goal_base, scope: Some(depth) }));
            }
        }
        Ok(None)
    }

    /// Runs the innermost applicable sub-plan of each intention, on a copy of it. Returns whether there was any.
    #[inline(never)]
    fn fire_sub_plans(&mut self, solver: &mut Solver) -> bool {
        let has_scope = |frame: &Frame| !frame.plan.sub_plans.is_empty();
        let scoped = self.me.intentions.select(|intention| intention.frames.iter().any(has_scope));
        self.me.has_scopes = !scoped.is_empty();
        let mut fired = false;
        for slot in scoped {
            if self.me.intentions[slot].copy_of.is_some() {
                continue;
            }
            for depth in (0..self.me.intentions[slot].frames.len()).rev() {
                let Some(frame) = self.me.intentions[slot].frames.get(depth).filter(|frame| has_scope(frame))
                else {
                    continue;
                };
                let (parent, cells) = (frame.plan.clone(), frame.cells.clone());
                let Ok(Some(choice)) = self.choose_sub_plan(solver, &parent, &cells, depth as u32) else {
                    continue;
                };
                let Some(trigger) = self.me.events.selected.as_ref().map(|event| event.trigger.clone())
                else {
                    break;
                };
                let copy = self.me.intentions.duplicate(slot);
                self.me.intentions[copy].copy_of = Some((self.me.intentions[slot].id, depth as u32));
                self.me.intentions[copy].forks.clear();
                let ties = Some(Box::new(Ties { unwind_to: Some(0), ..Ties::default() }));
                self.intend(solver, choice, Event { trigger, intention: Some(copy), ties });
                fired = true;
                break;
            }
        }
        fired
    }

    /// If `plan` applies to the selected event, leaves its bindings in the solver and returns the event's base.
    #[inline(always)]
    fn try_plan(
        &mut self,
        solver: &mut Solver,
        plan: &Plan,
        inherited: &[Option<Term>],
    ) -> Fallible<Option<u32>> {
        let Some(Event { trigger, .. }) = &self.me.events.selected else { return Ok(None) };
        let goal_base = plan.slots.max(inherited.len() as u32);
        solver.bindings.restart(inherited, goal_base + trigger.slots);
        let is_relevant = solver.bindings.unify((&plan.trigger, 0), (&trigger.literal, goal_base));
        let applies = match &plan.context {
            _ if !solver.bindings.verdict(is_relevant)? => false,
            _ if self.me.beliefs.selects_options && !plan.is_built_in() => {
                self.passes_filter(solver, plan)?
            }
            Some(context) => self.holds(solver, context)?,
            None => true,
        };
        Ok(applies.then_some(goal_base))
    }

    /// Whether a solution of the context satisfies `select__option(Event, Intention, Plan, Bindings)`.
    #[inline(never)]
    fn passes_filter(&mut self, solver: &mut Solver, plan: &Plan) -> Fallible<bool> {
        let Some(Event { trigger, intention, .. }) = &self.me.events.selected else { return Ok(false) };
        let event = solver.bindings.attach(trigger.kind.of(trigger.literal.clone()))?;
        let id = intention.map_or(-1.0, |slot| self.me.intentions[slot].id.into());
        let (count, mut accepted) = (solver.bindings.cells.len(), None);
        let always = Formula::new(&Term::TRUE);
        self.each_solution(solver, plan.context.as_ref().unwrap_or(&always), |mind, solver| {
            let option = solver.bindings.resolve_formula(&plan.term, 0)?;
            let bindings = super::reflection::bindings_term(
                &plan.term,
                &solver.bindings.cells.clone(),
                &mut solver.bindings,
            )?;
            let question =
                Term::structure(Symbol::SELECT_OPTION, [event.clone(), id.into(), option, bindings]);
            let mut cells = Cells::new();
            solver.bindings.export(count, &mut cells)?;
            accepted = mind.holds(solver, &Formula::new(&question))?.then_some(cells);
            Ok(accepted.is_none())
        })?;
        Ok(accepted.map(|mut cells| solver.bindings.swap_cells(&mut cells)).is_some())
    }

    /// Puts the chosen plan on the event's intention, or on a new one.
    #[inline(always)]
    fn intend(&mut self, solver: &mut Solver, Choice { plan, goal_base, scope }: Choice, event: Event) {
        let Event { mut trigger, intention, mut ties } = event;
        if intention.is_some_and(|slot| self.me.intentions[slot].frames.len() >= MAX_PLAN_DEPTH)
            && !trigger.kind.is_failure()
        {
            let fault = Fault::limit(format!("plans nest more than {MAX_PLAN_DEPTH} levels deep"));
            return self.fail_event(Event { trigger, intention, ties }, fault);
        }
        if self.context.is_tracing() {
            let trigger = trigger.clone();
            self.context
                .note("plan", &format_args!("{} at {} for {trigger}", plan.label.bare(), plan.term.origin()));
        }
        let count = (goal_base + trigger.slots) as usize;
        let is_bound = |cell| follow(&solver.bindings.cells, cell).is_ok();
        if (plan.body.first != END || self.me.library.has_state_plans)
            && (goal_base..count as u32).any(is_bound)
        {
            trigger = specialised(trigger, &solver.bindings.cells, goal_base);
        }
        if !plan.sub_plans.is_empty() {
            self.me.has_scopes = true;
            ties.get_or_insert_default().scope_cells = Some(solver.bindings.cells.clone());
        }
        if scope.is_some() {
            ties.get_or_insert_default().scope = scope;
        }
        self.me.has_goal_conditions |= plan.goal_condition.is_some();
        if self.me.library.has_state_plans && trigger.kind == TriggerKind::Achieve {
            self.report(&trigger.clone(), "executing", None);
        }
        let slot = match intention {
            Some(slot) => {
                self.replace_tail_call(solver, slot, &trigger, &mut ties);
                slot
            }
            None => self.me.intentions.create(),
        };
        let (step, cells) = (plan.body.first, solver.spare_cells());
        let frame =
            || Frame { plan, trigger, cells, goal_base, step, next: END, awaited: Default::default(), ties };
        solver.hand_over_cells(count, &mut self.me.intentions[slot].push(frame).cells);
        self.enqueue(slot, false);
    }

    /// Pops the top plan if all that is left of it is this goal, of its own name and arity.
    #[inline(always)]
    fn replace_tail_call(
        &mut self,
        solver: &mut Solver,
        slot: Slot,
        goal: &Trigger,
        ties: &mut Option<Box<Ties>>,
    ) {
        let intention = &mut self.me.intentions[slot];
        let Some(top) = intention.frames.last().filter(|top| top.next == END && top.control().is_empty())
        else {
            return;
        };
        let is_tail_call = goal.kind.is_goal()
            && top.trigger.kind == goal.kind
            && Predicate::of(&top.trigger.literal) == Predicate::of(&goal.literal)
            && top.plan.goal_condition.is_none()
            && top.ties.as_ref().is_none_or(|ties| ties.deadline.is_none() && ties.scope_cells.is_none())
            && self.me.settings.replaces_tail_calls;
        if !is_tail_call {
            return;
        }
        let owed = intention.frames.iter().nth_back(1).map_or(0, |caller| caller.awaited.len());
        if owed > 0 {
            let Some(results) = forwarded_results(top, owed) else { return };
            ties.get_or_insert_default().results = Some(results);
        }
        if let Some(mut top) = intention.frames.pop() {
            self.report_end(&top.trigger, "achieved");
            solver.recycle(&mut top.cells);
        }
        self.me.intentions[slot].place = Place::InHand;
    }
}

/// Writes into the goal what its plan's trigger and context have bound. Its other variables keep their numbers.
fn specialised(goal: Trigger, cells: &Cells, base: u32) -> Trigger {
    let free = (base..base + goal.slots).map(|cell| follow(cells, cell).err().unwrap_or(u32::MAX));
    let mut renaming = Renaming::after(free.collect());
    match Copier::new(cells, Some(&mut renaming)).copy(&goal.literal, base) {
        Ok(literal) => Trigger { kind: goal.kind, literal, slots: renaming.end() },
        Err(_) => goal,
    }
}

/// What `top` owes its caller, in terms of the variables of its last subgoal. Nothing is returned if that is a
/// term still being built: carrying it along would copy it at each call.
fn forwarded_results(top: &Frame, owed: usize) -> Option<Vec<Option<Term>>> {
    let mut renaming = Renaming::after(top.awaited.clone());
    let forward = |index| {
        let Some(result) = top.result(index) else { return Some(None) };
        match Copier::new(&top.cells, Some(&mut renaming)).copy(&result, top.goal_base).ok()? {
            Term::Variable(variable) if variable.slot as usize >= top.awaited.len() => Some(None),
            value => (value.is_ground() || matches!(value, Term::Variable(_))).then_some(Some(value)),
        }
    };
    (0..owed).map(forward).collect()
}
