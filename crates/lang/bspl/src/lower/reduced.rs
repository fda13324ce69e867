//! The model that keeps only what final states can tell: one phase at a time, with history forgotten.

use std::collections::BTreeMap;

use folkmoot_model::{Command, Expr, Exprs, Group, Interval, Role, Update, VarId};

use super::forget::Memory;
use super::net::{Mark, Net, assign, command};
use super::order::Order;
use super::{Act, Script};
use crate::Event;

/// How a flaw shows in a model.
#[derive(Clone, Copy)]
pub struct Signs {
    /// For a flaw that more events cannot undo: it has come about.
    pub so_far: Expr,
    /// In a final state: it is there.
    pub at_end: Expr,
}

/// Each flaw is a list of conditions on marks, and is there if one of them holds in the final state. Gives
/// the condition that a state is final, too.
pub fn lower(net: &mut Net, flaws: &[Vec<Expr>]) -> (Script, Vec<Signs>, Expr) {
    let mut order = Order::new(net);
    if order.phases.is_empty() {
        order.phases.push(Vec::new());
    }
    let (count, mut memory) = (order.phases.len(), Memory::new(net, &order));
    let counter = net.add_variable("phase".into(), Role::Control, count as i32);
    let phase = net.model.read(counter);

    // What the end of each phase does: it settles conditions, and clears the marks that it read last.
    let mut endings = vec![BTreeMap::<VarId, Expr>::new(); count];
    let mut signs = Vec::new();
    for conditions in flaws {
        let flag = net.add_variable("flaw".into(), Role::Control, 1);
        let at_end = net.model.read(flag);
        for &condition in conditions {
            let settled = endings[memory.watch(&net.support(condition))].entry(flag).or_insert(at_end);
            *settled = net.model.exprs.or(*settled, condition);
        }
        signs.push(Signs { so_far: net.model.exprs.any(conditions.iter().copied().chain([at_end])), at_end });
    }
    for (mark, last) in memory.last_read.iter().enumerate() {
        last.iter().for_each(|&last| _ = endings[last].insert(VarId(mark as u32), Expr::FALSE));
    }

    let mut builder = Builder { acts: acts(net, &order), net, order: &order, phase, script: Vec::new() };
    for (number, mut ending) in endings.into_iter().enumerate() {
        ending.insert(counter, builder.net.model.exprs.constant(number as i32 + 1));
        let ending = ending.into_iter().map(|(variable, value)| Update { variable, value }).collect();
        let writes = memory.writes(builder.net, &order, number);
        builder.add_phase(number, &writes, ending);
    }
    let script = Script::Commands(builder.script);
    (script, signs, net.model.exprs.is(phase, count as i32))
}

/// A reception that is in no phase changes nothing, so it is told as following its emission at once.
fn acts(net: &Net, order: &Order) -> Vec<Vec<Act>> {
    let mut acts: Vec<_> = net.events.iter().map(|&event| vec![Act::Event(event)]).collect();
    let mut is_kept = vec![false; acts.len()];
    order.phases.iter().flatten().for_each(|&event| is_kept[event] = true);
    for (&event, _) in net.events.iter().zip(is_kept).filter(|(_, is_kept)| !is_kept) {
        if let Event::Receive { message, .. } = event {
            acts[message].push(Act::Event(event));
        }
    }
    acts
}

/// Each set comes with the condition that it is open. Gives the condition that none is, and for each member
/// the condition that it is in the first that is. All share one expression, which a group's guard computes.
fn first_open(exprs: &mut Exprs, sets: &[(Expr, Vec<usize>)]) -> (Expr, BTreeMap<usize, Expr>) {
    let mut first = exprs.constant(sets.len() as i32);
    for (number, &(is_open, _)) in sets.iter().enumerate().rev() {
        let number = exprs.constant(number as i32);
        first = exprs.if_else(is_open, number, first);
    }
    let mut members = BTreeMap::new();
    for (number, (_, set)) in sets.iter().enumerate() {
        let is_first = exprs.is(first, number as i32);
        for &member in set {
            let is_member = members.entry(member).or_insert(Expr::FALSE);
            *is_member = exprs.or(*is_member, is_first);
        }
    }
    (exprs.is(first, sets.len() as i32), members)
}

/// A command, with what happens in it.
type Step = (Command, Vec<Act>);

struct Builder<'a, 'p> {
    net: &'a mut Net<'p>,
    order: &'a Order,
    acts: Vec<Vec<Act>>,
    /// The number of the current phase.
    phase: Expr,
    script: Vec<Vec<Vec<Act>>>,
}

impl Builder<'_, '_> {
    /// Small phases share a group, so that few guards are tested in each state. A large phase has its own
    /// groups, so that what its commands' guards have in common is computed once.
    const PHASES_PER_GROUP: usize = 16;
    const MOST_IN_SMALL_PHASE: usize = 8;

    fn add_phase(&mut self, number: usize, writes: &[Vec<Mark>], ending: Vec<Update>) {
        let is_current = self.net.model.exprs.is(self.phase, number as i32);
        for (kind, guard, mut steps) in self.steps(number, writes, ending) {
            let exprs = &mut self.net.model.exprs;
            let guard = exprs.and(is_current, guard);
            if self.order.phases[number].len() > Self::MOST_IN_SMALL_PHASE {
                self.add_steps(format!("phase {}, {kind}", number + 1), guard, steps);
                continue;
            }
            steps.iter_mut().for_each(|(command, _)| command.guard = exprs.and(guard, command.guard));
            steps.retain(|(command, _)| command.guard != Expr::FALSE);
            let first = (number - number % Self::PHASES_PER_GROUP) as i32;
            let is_elsewhere =
                exprs.outside(self.phase, Interval::new(first, first + Self::PHASES_PER_GROUP as i32 - 1));
            let guard = exprs.not(is_elsewhere);
            self.add_steps(format!("phases from {}", first + 1), guard, steps);
        }
    }

    /// The steps of a phase in kinds, each with the condition under which it is that kind's turn.
    fn steps(
        &mut self,
        number: usize,
        writes: &[Vec<Mark>],
        ending: Vec<Update>,
    ) -> Vec<(&'static str, Expr, Vec<Step>)> {
        let events = &self.order.phases[number];
        let enabled: Vec<_> = events.iter().map(|&event| self.net.enabled(event)).collect();
        let updates = |at: usize| writes[at].iter().map(|&mark| assign(mark, Expr::TRUE)).collect::<Vec<_>>();
        let is_busy = self.net.model.exprs.any(enabled.iter().copied());
        let end = command(format!("(phase {} ends)", number + 1), self.net.model.exprs.not(is_busy), ending);
        if let [event] = events[..] {
            let all = self.followed_by(updates(0), &end.updates);
            return vec![("alone", Expr::TRUE, vec![self.step(event, enabled[0], all), (end, Vec::new())])];
        }
        // The smallest persistent set that is known goes first: one event with no rival left, else the
        // circle of an enabled event, else all that is enabled.
        let (mut alone, mut circles) = (Vec::new(), BTreeMap::new());
        for (at, &event) in events.iter().enumerate() {
            let (is_unrivalled, has_rivals) =
                (self.is_unrivalled(event), !self.order.rivals[event].is_empty());
            alone.push((self.net.model.exprs.and(enabled[at], is_unrivalled), vec![at]));
            if let Some(circle) = self.order.circle(self.net, events, at).filter(|_| has_rivals) {
                let is_open = circles.entry((circle.len(), circle)).or_insert(Expr::FALSE);
                *is_open = self.net.model.exprs.or(*is_open, enabled[at]);
            }
        }
        let circles = circles.into_iter().map(|((_, circle), is_open)| (is_open, circle)).collect();
        let (mut kinds, mut is_due) = (Vec::new(), Expr::TRUE);
        for (kind, sets) in [("unrivalled", alone), ("circle", circles)] {
            let exprs = &mut self.net.model.exprs;
            let (is_none_open, mut guards) = first_open(exprs, &sets);
            guards.iter_mut().for_each(|(&at, guard)| *guard = exprs.and(enabled[at], *guard));
            let is_some_open = exprs.not(is_none_open);
            let guard = exprs.and(is_due, is_some_open);
            is_due = exprs.and(is_due, is_none_open);
            let steps = guards.into_iter().map(|(at, guard)| self.step(events[at], guard, updates(at)));
            kinds.push((kind, guard, steps.collect()));
        }
        let racing = (0..events.len()).filter(|&at| !self.order.rivals[events[at]].is_empty());
        let racing = racing.map(|at| self.step(events[at], enabled[at], updates(at)));
        kinds.push(("race", is_due, racing.chain([(end, Vec::new())]).collect()));
        kinds
    }

    fn step(&self, event: usize, guard: Expr, updates: Vec<Update>) -> Step {
        (self.net.command(event, guard, updates), self.acts[event].clone())
    }

    /// With very many rivals, finding out would cost more than it saves.
    fn is_unrivalled(&mut self, event: usize) -> Expr {
        const MOST_RIVALS: usize = 100;
        if self.order.rivals[event].len() > MOST_RIVALS {
            return Expr::FALSE;
        }
        let mut all_over = Expr::TRUE;
        for &rival in &self.order.rivals[event] {
            let is_over = self.net.any(self.net.rules[rival].blockers.clone());
            all_over = self.net.model.exprs.and(all_over, is_over);
        }
        all_over
    }

    /// Two steps' updates as one step's.
    fn followed_by(&mut self, mut first: Vec<Update>, second: &[Update]) -> Vec<Update> {
        let values: Vec<_> = second.iter().map(|update| update.value).collect();
        let values = self.net.model.after(&first, &values);
        first.retain(|update| second.iter().all(|later| later.variable != update.variable));
        first.extend(second.iter().zip(values).map(|(update, value)| Update { value, ..*update }));
        first
    }

    /// Adds to the group of this name, which is made if it is not there.
    fn add_steps(&mut self, name: String, guard: Expr, steps: Vec<Step>) {
        let groups = &mut self.net.model.groups;
        let at = groups.iter().rposition(|group| group.name == name).unwrap_or_else(|| {
            groups.push(Group { name, owner: None, guard, commands: Vec::new() });
            self.script.push(Vec::new());
            groups.len() - 1
        });
        for (command, acts) in steps {
            groups[at].commands.push(command);
            self.script[at].push(acts);
        }
    }
}
