//! The model that keeps only what final states can tell: one phase at a time, with history forgotten.

use std::collections::BTreeMap;

use folkmoot_model::{Expr, Group, Role, Update, VarId};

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

    let mut builder = Builder { acts: acts(net, &order), net, order: &order, script: Vec::new() };
    for (number, mut ending) in endings.into_iter().enumerate() {
        ending.insert(counter, builder.net.model.exprs.constant(number as i32 + 1));
        let is_current = builder.net.model.exprs.is(phase, number as i32);
        let ending = ending.into_iter().map(|(variable, value)| Update { variable, value }).collect();
        let writes = memory.writes(builder.net, &order, number);
        builder.phase(number, is_current, &writes, ending);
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

struct Builder<'a, 'p> {
    net: &'a mut Net<'p>,
    order: &'a Order,
    acts: Vec<Vec<Act>>,
    script: Vec<Vec<Vec<Act>>>,
}

impl Builder<'_, '_> {
    fn phase(&mut self, number: usize, is_current: Expr, writes: &[Vec<Mark>], ending: Vec<Update>) {
        let events = &self.order.phases[number];
        let enabled: Vec<_> = events.iter().map(|&event| self.net.enabled(event)).collect();
        let updates = |at: usize| writes[at].iter().map(|&mark| assign(mark, Expr::TRUE)).collect::<Vec<_>>();
        let name = format!("phase {}", number + 1);
        if let [event] = events[..] {
            let all = self.followed_by(updates(0), &ending);
            self.group(name.clone(), is_current, vec![(event, enabled[0], all)]);
        } else {
            // An enabled event with no rival left is a persistent set by itself. The first such goes alone.
            let mut first = self.net.model.exprs.constant(events.len() as i32);
            let mut can_be_alone = vec![false; events.len()];
            for (at, &event) in events.iter().enumerate().rev() {
                let is_alone = self.is_unrivalled(event);
                can_be_alone[at] = is_alone != Expr::FALSE;
                let exprs = &mut self.net.model.exprs;
                let (goes, index) = (exprs.and(enabled[at], is_alone), exprs.constant(at as i32));
                first = exprs.if_else(goes, index, first);
            }
            let (mut alone, mut racing) = (Vec::new(), Vec::new());
            for (at, &event) in events.iter().enumerate() {
                if can_be_alone[at] {
                    alone.push((event, self.net.model.exprs.is(first, at as i32), updates(at)));
                }
                if !self.order.rivals[event].is_empty() {
                    racing.push((event, enabled[at], updates(at)));
                }
            }
            let exprs = &mut self.net.model.exprs;
            let none_alone = exprs.is(first, events.len() as i32);
            let guards = [exprs.not(none_alone), none_alone].map(|guard| exprs.and(is_current, guard));
            self.group(format!("{name}, unrivalled"), guards[0], alone);
            self.group(name.clone(), guards[1], racing);
        }
        let exprs = &mut self.net.model.exprs;
        let is_busy = exprs.any(enabled);
        let end = command(format!("({name} ends)"), exprs.not(is_busy), ending);
        self.net.model.groups.last_mut().expect("the phase has a group").commands.push(end);
        self.script.last_mut().expect("the phase has a group").push(Vec::new());
    }

    fn is_unrivalled(&mut self, event: usize) -> Expr {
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

    fn group(&mut self, name: String, guard: Expr, moves: Vec<(usize, Expr, Vec<Update>)>) {
        self.script.push(moves.iter().map(|(event, ..)| self.acts[*event].clone()).collect());
        let commands =
            moves.into_iter().map(|(event, guard, updates)| self.net.command(event, guard, updates));
        let group = Group { name, owner: None, guard, commands: commands.collect() };
        self.net.model.groups.push(group);
    }
}
