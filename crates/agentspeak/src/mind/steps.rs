//! Acting: running one step of one intention.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::intention::{Control, Fork, Frame};
use super::{Event, Mind, Place, Slot, Trigger, Until};
use crate::code::{Code, Lifetime};
use crate::fault::{Fallible, Fault};
use crate::logic::{Cells, Copier, Formula, Renaming, Rule, Solver, follow, set};
use crate::program::{Body, END, Op, Step};
use crate::term::{Kind, StepKind, Symbol, Term, TriggerKind};

static NOBODY: Term = Term::EmptyList;

/// How a step ended.
enum Flow {
    Next,
    GoTo(u32),
    /// The intention waits for the plan of an event.
    Await,
    Splice(Term),
    /// The step is done, and the intention sits out a cycle to let the agent perceive.
    Acted,
    Fork,
    Join,
}

impl Mind<'_> {
    /// Runs one step. Returns whether there was one.
    #[inline]
    pub(super) fn act(&mut self, solver: &mut Solver) -> bool {
        let cut = self.me.has_goal_conditions && self.end_satisfied_goals(solver);
        let slot = match self.me.atomic {
            Some(slot) if self.me.intentions[slot].place == Place::Ready => self.me.atomic.take(),
            Some(_) => None,
            None => self.me.ready.pop_front(),
        };
        let Some(slot) = slot else { return cut };
        self.me.current = Some(slot);
        self.me.intentions[slot].place = Place::InHand;
        while self.run_step(solver, slot) {}
        self.me.current = None;
        true
    }

    /// Returns true if the step only opened the steps that a variable holds.
    #[inline(always)]
    fn run_step(&mut self, solver: &mut Solver, slot: Slot) -> bool {
        let depth = self.me.intentions[slot].frames.len();
        let frame = self.me.intentions[slot].top();
        let (plan, splice) = (frame.plan.clone(), frame.splice().cloned());
        let body = splice.as_deref().unwrap_or(&plan.body);
        let Some(step) = body.steps.get(frame.step as usize) else {
            self.proceed(solver, slot);
            return false;
        };
        frame.next = step.next;
        let size = frame.cells.len();
        solver.bindings.swap_cells(&mut frame.cells);
        let flow = self.interpret(solver, slot, body, step);
        let intention = &mut self.me.intentions[slot];
        if intention.frames.len() != depth {
            // The step has dropped its own plan.
            return false;
        }
        let is_in_hand = intention.place == Place::InHand;
        let frame = intention.top();
        solver.bindings.swap_cells(&mut frame.cells);
        match flow {
            Err(fault) => self.fail_step(slot, fault),
            Ok(_) if !is_in_hand => {}
            Ok(flow @ (Flow::Next | Flow::GoTo(_))) => {
                if frame.cells.len() > size {
                    frame.compact(size);
                }
                frame.go_to(if let Flow::GoTo(target) = flow { target } else { step.next });
                self.proceed(solver, slot);
            }
            Ok(Flow::Await) => {}
            Ok(Flow::Splice(steps)) => {
                let body = Arc::new(Body::new(&steps));
                let first = body.first;
                frame.control_mut().push(Control::Splice { body, then: step.next });
                frame.go_to(first);
                return true;
            }
            Ok(Flow::Acted) => {
                self.report_top(slot, "waiting", Some(Term::atom("action")));
                self.wake(slot, Some(Term::atom("action_executed")));
            }
            Ok(Flow::Fork) => self.fork(slot, &step.op),
            Ok(Flow::Join) => self.join(solver, slot),
        }
        false
    }

    #[inline(always)]
    fn interpret(&mut self, solver: &mut Solver, slot: Slot, body: &Body, step: &Step) -> Fallible<Flow> {
        match &step.op {
            Op::Solve(formula) if self.holds(solver, formula)? => Ok(Flow::Next),
            Op::Solve(_) => Err(match step.written.as_step() {
                Some((_, action)) if action.kind() == Some(Kind::Action) => Fault::new("ia_failed", ""),
                _ => Fault::new("constraint_failed", "the constraint does not hold"),
            }),
            Op::Send { to, force, content, in_general } => {
                let cells = &solver.bindings.cells;
                match if let Term::Variable(to) = to { follow(cells, to.slot).unwrap_or(&NOBODY) } else { to }
                {
                    to @ (Term::Atom(_) | Term::String(_)) => self.send_copy(to, *force, content, cells)?,
                    _ => _ = self.holds(solver, in_general)?,
                }
                Ok(Flow::Next)
            }
            Op::Achieve(goal) => {
                let goal = self.subgoal(solver, slot, TriggerKind::Achieve, goal)?;
                Ok(self.await_plan(slot, goal))
            }
            Op::AchieveApart(goal) => {
                let goal = self.prepare(solver, TriggerKind::Achieve, goal, &mut Renaming::default())?;
                self.post_goal(Event::external(goal));
                Ok(Flow::Next)
            }
            Op::Test(formula, _) if self.holds(solver, formula)? => Ok(Flow::Next),
            Op::Test(_, query) => match self.subgoal(solver, slot, TriggerKind::Test, query) {
                Ok(goal) if self.has_candidate(Some(slot), goal.kind, &goal.literal) => {
                    Ok(self.await_plan(slot, goal))
                }
                _ => Err(Fault::new(
                    "test_goal_failed",
                    format!("Failed to test '{}'", solver.bindings.resolve_formula(query, 0)?),
                )),
            },
            Op::Change(kind, term) => self.change(solver, slot, *kind, term),
            Op::If { condition, then, otherwise } => {
                Ok(Flow::GoTo(if self.holds(solver, condition)? { *then } else { *otherwise }))
            }
            Op::Loop { each_solution, condition, block } => {
                let before = solver.bindings.cells.clone();
                let search = each_solution.then(|| Box::new(Solver::over(before.clone())));
                self.repeat(solver, slot, Control::Loop { before, search }, (condition, *block), false)
            }
            Op::Repeat { entry } => {
                match (&body.steps[*entry as usize].op, self.me.intentions[slot].top().control_mut().pop()) {
                    (Op::Loop { condition, block, .. }, Some(state)) => {
                        self.repeat(solver, slot, state, (condition, *block), true)
                    }
                    _ => unreachable!("`Repeat` ends the block of a running loop"),
                }
            }
            Op::External(action) => {
                let action = self.instantiate(solver, action, 0)?;
                self.act_externally(&mut solver.bindings, &action).map(|()| Flow::Acted)
            }
            Op::Splice(variable) => match solver.bindings.resolve_formula(variable, 0)? {
                steps if steps.is_variable() => Err(unbound(variable)),
                steps if steps.kind() == Some(Kind::Body) => Ok(Flow::Splice(steps)),
                term if term.kind().is_none() => Err(not_literal(variable, &term)),
                term => {
                    Ok(Flow::Splice(Term::body([Term::step(StepKind::Act, term, step.written.origin())])))
                }
            },
            Op::Fork { .. } => Ok(Flow::Fork),
            Op::Join => Ok(Flow::Join),
        }
    }

    #[inline(always)]
    fn await_plan(&mut self, slot: Slot, trigger: Trigger) -> Flow {
        if self.me.intentions[slot].place == Place::InHand {
            self.post_goal(Event { trigger, intention: Some(slot), ties: None });
        }
        Flow::Await
    }

    /// Starts the next round of a loop, or ends it. Either way the last round's bindings are dropped.
    #[inline(never)]
    fn repeat(
        &mut self,
        solver: &mut Solver,
        slot: Slot,
        mut state: Control,
        (condition, block): (&Formula, u32),
        again: bool,
    ) -> Fallible<Flow> {
        let Control::Loop { before, search } = &mut state else { return Ok(Flow::Next) };
        let depth = self.me.intentions[slot].frames.len();
        if let Some(search) = search
            && self.search(search, condition, 0, again)?
        {
            search.bindings.export(before.len(), &mut solver.bindings.cells)?;
        } else {
            solver.bindings.restart(before, before.len() as u32);
            if search.is_some() || !self.holds(solver, condition)? {
                return Ok(Flow::Next);
            }
        }
        if let Some(frame) = self.me.intentions[slot].frames.get_mut(depth - 1) {
            frame.control_mut().push(state);
        }
        Ok(Flow::GoTo(block))
    }

    /// A step's literal as an event: instantiated, detached, and with a source.
    #[inline(always)]
    fn prepare(
        &mut self,
        solver: &mut Solver,
        kind: TriggerKind,
        term: &Term,
        renaming: &mut Renaming,
    ) -> Fallible<Trigger> {
        let evaluated;
        let mut source = term;
        if term.summary().has_agent_function() {
            evaluated = self.instantiate(solver, term, 0)?;
            source = &evaluated;
        }
        let literal = Copier::new(&solver.bindings.cells, Some(renaming)).copy_sourced(source)?;
        match literal.kind() {
            Some(Kind::Literal) => {}
            Some(Kind::Rule | Kind::Plan | Kind::Trigger(_)) if kind.is_belief() => {}
            Some(Kind::Body) => {
                return Err(Fault::new(
                    "body_var_with_op",
                    format!("{term} holds steps, and takes no prefix"),
                ));
            }
            _ if literal.is_variable() => return Err(unbound(term)),
            _ => return Err(not_literal(term, &literal)),
        }
        Ok(Trigger { kind, literal, slots: renaming.end() })
    }

    /// Prepares an event whose plan will hand back values for its variables.
    #[inline(always)]
    fn subgoal(
        &mut self,
        solver: &mut Solver,
        slot: Slot,
        kind: TriggerKind,
        term: &Term,
    ) -> Fallible<Trigger> {
        let mut renaming = Renaming::default();
        let goal = self.prepare(solver, kind, term, &mut renaming)?;
        if let Some(top) = self.me.intentions[slot].frames.last_mut() {
            top.awaited.clear();
            renaming.cells.iter().for_each(|cell| top.awaited.push(*cell));
        }
        Ok(goal)
    }

    #[inline(never)]
    fn change(&mut self, solver: &mut Solver, slot: Slot, kind: StepKind, term: &Term) -> Fallible<Flow> {
        let removes = matches!(kind, StepKind::Remove | StepKind::RemoveApart);
        let (trigger, news) = if removes {
            let pattern = self.instantiate(solver, term, 0)?;
            if matches!(pattern.kind(), Some(Kind::Rule | Kind::Plan)) {
                return self.change_code(kind, &solver.bindings.detach(&pattern)?).map(|()| Flow::Next);
            }
            if !pattern.is_literal() {
                return Err(if pattern.is_variable() { unbound(term) } else { not_literal(term, &pattern) });
            }
            self.me.intentions[slot].top().awaited.clear();
            (TriggerKind::Removed, self.me.beliefs.remove(&pattern.sourced(), &mut solver.bindings)?)
        } else {
            let literal = self.subgoal(solver, slot, TriggerKind::Added, term)?.literal;
            if !literal.is_literal() {
                return self.change_code(kind, &literal).map(|()| Flow::Next);
            }
            if kind == StepKind::Replace
                && let Some(old) = self.me.beliefs.remove_any_like(&literal, &mut solver.bindings)?
            {
                self.raise_external(TriggerKind::Removed, old);
            }
            (TriggerKind::Added, self.me.beliefs.add(literal, kind == StepKind::AddLast))
        };
        let Some(news) = news else { return Ok(Flow::Next) };
        if self.me.settings.same_focus && !matches!(kind, StepKind::AddApart | StepKind::RemoveApart) {
            let slots = news
                .slots()
                .max(self.me.intentions[slot].frames.last().map_or(0, |top| top.awaited.len() as u32));
            return Ok(self.await_plan(slot, Trigger { kind: trigger, literal: news, slots }));
        }
        self.raise_external(trigger, news);
        Ok(Flow::Next)
    }

    /// Adds or removes a detached rule or plan.
    pub fn change_code(&mut self, kind: StepKind, code: &Term) -> Fallible<()> {
        let removes = matches!(kind, StepKind::Remove | StepKind::RemoveApart);
        match Rule::from_term(code) {
            Some(rule) if removes => self.me.beliefs.remove_rule(&rule),
            Some(rule) => {
                self.me.beliefs.add_rule(Code::new(rule, Lifetime::Added), kind == StepKind::AddLast)
            }
            None if removes => self.remove_plan(code, &Symbol::SELF.into()),
            None => self.add_plan(code, &Symbol::SELF.into(), kind != StepKind::AddLast)?,
        }
        Ok(())
    }

    /// Pops the plans that have ended, and gives the intention its next turn if any is left.
    #[inline]
    pub(super) fn proceed(&mut self, solver: &mut Solver, slot: Slot) {
        let was_atomic = self.me.intentions[slot].is_atomic();
        loop {
            let intention = &mut self.me.intentions[slot];
            match intention.frames.last() {
                None => return self.me.intentions.vacate(slot),
                Some(top) if top.step != END => return self.enqueue(slot, was_atomic),
                Some(top) if top.plan.goal_condition.is_some() => {
                    return self.wait(slot, Until::GoalCondition, None, None);
                }
                Some(_) => {}
            }
            if let [below @ .., done] = &mut intention.frames[..]
                && done.ties.is_none()
                && !self.me.library.has_state_plans
            {
                // The usual case, without moving the frame.
                let received = below.last_mut().map_or(Ok(()), |caller| caller.receive_results(done));
                solver.recycle(&mut done.cells);
                intention.frames.truncate(intention.frames.len() - 1);
                if let Err(fault) = received {
                    return self.fail_step(slot, fault);
                }
                continue;
            }
            let Some(done) = intention.frames.pop() else { return };
            self.report_end(&done.trigger, "achieved");
            if let Some(ties) = &done.ties {
                self.cancel_alarm(ties.deadline);
                ties.unwind_to.into_iter().for_each(|depth| self.truncate(slot, depth));
            }
            if let Some(Err(fault)) =
                self.me.intentions[slot].frames.last_mut().map(|caller| caller.receive_results(&done))
            {
                return self.fail_step(slot, fault);
            }
        }
    }

    fn fork(&mut self, slot: Slot, op: &Op) {
        let Op::Fork { waits_for_all, branches } = op else { return };
        let intention = &mut self.me.intentions[slot];
        let (shared_frames, unfinished) = (intention.frames.len(), AtomicUsize::new(branches.len()));
        intention.forks.push(Arc::new(Fork { waits_for_all: *waits_for_all, shared_frames, unfinished }));
        for &first in branches {
            let branch = self.me.intentions.duplicate(slot);
            self.me.intentions[branch].top().step = first;
            self.enqueue(branch, false);
        }
        self.me.intentions.vacate(slot);
    }

    fn join(&mut self, solver: &mut Solver, slot: Slot) {
        let Some(fork) = self.me.intentions[slot].forks.pop() else { return };
        if !fork.waits_for_all {
            self.drop_branches(&fork);
        } else if fork.unfinished.fetch_sub(1, Relaxed) > 1 {
            return self.me.intentions.vacate(slot);
        }
        self.me.intentions[slot].top().advance();
        self.proceed(solver, slot);
    }
}

impl Frame {
    /// What this plan hands back for one of the variables that its caller awaits, to be read at `goal_base`.
    #[inline]
    pub(super) fn result(&self, index: usize) -> Option<Term> {
        match self.ties.as_ref().and_then(|ties| ties.results.as_ref()) {
            Some(results) => results.get(index)?.clone(),
            None => (index < self.trigger.slots as usize).then(|| Term::variable(index as u32)),
        }
    }

    /// Takes the values that a subgoal has found, and goes on to the next step.
    #[inline]
    fn receive_results(&mut self, done: &Frame) -> Fallible<()> {
        let mut renaming = Renaming::starting_at(self.cells.len() as u32);
        for (index, &cell) in self.awaited.iter().enumerate() {
            if done.ties.is_none()
                && let Ok(Term::Number(number)) = follow(&done.cells, done.goal_base + index as u32)
            {
                set(&mut self.cells, cell, Term::Number(*number));
            } else if let Some(result) = done.result(index) {
                let value = Copier::new(&done.cells, Some(&mut renaming)).copy(&result, done.goal_base)?;
                self.cells.resize_with(renaming.end() as usize, || None);
                set(&mut self.cells, cell, value);
            }
        }
        self.advance();
        Ok(())
    }

    /// Forgets the cells that rules added to the first `count`.
    fn compact(&mut self, count: usize) {
        // A loop drops them anyway at the end of its round.
        if self.control().is_empty() {
            let mut cells = Cells::new();
            if self.with_bindings(|bindings| bindings.export(count, &mut cells)).is_ok() {
                self.cells = cells;
            }
        }
    }
}

fn unbound(written: &Term) -> Fault {
    Fault::new("body_var_without_value", format!("{written} has no value"))
}

fn not_literal(written: &Term, value: &Term) -> Fault {
    Fault::new("body_var_not_literal", format!("{written} is {value}, which is not a literal"))
}
