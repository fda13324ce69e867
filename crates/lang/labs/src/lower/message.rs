//! Stigmergy messages, and the clocks that say which copy is newer.

use folkmoot_model::{Binary, Expr, Gravity, Group, VarId};

use super::evaluate::Evaluation;
use super::{Cell, Layout, Lowering};
use crate::Clock;
use crate::narrator::{Sending, StepStory};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Message {
    /// Offers a copy to those with an older one.
    Propagate,
    /// Also asks those with a newer copy to propagate it.
    Confirm,
}

impl Message {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Propagate => "propagate",
            Self::Confirm => "confirm",
        }
    }
}

impl Sending {
    /// The flag that is set while this message is pending.
    pub(super) fn flag(self, layout: &Layout) -> VarId {
        let copy = layout.agent(self.sender).copies[&self.tuple];
        if self.message == Message::Propagate { copy.put } else { copy.query }
    }
}

impl Lowering<'_> {
    pub(super) fn add_message(&mut self, sending: Sending) {
        let (flag, tuple) = (sending.flag(&self.layout), &self.program.tuples[sending.tuple]);
        let sender = &self.layout.agent(sending.sender).name;
        let name =
            format!("{sender}: {} '{}'", sending.message.verb(), self.program.tuple_name(sending.tuple));
        let guard = self.model.read(flag);
        let mut run = self.evaluation();
        run.set(flag, Expr::FALSE);
        run.send(sending);
        let mut command = run.command(Expr::TRUE);
        command.span = Some(tuple.link_span);
        self.restrict(&mut command, guard, &[]);
        self.model.groups.push(Group { name, owner: None, guard, commands: vec![command] });
        self.stories.push(vec![StepStory::Message(sending)]);
    }
}

impl Evaluation<'_> {
    fn tuple_cells(&self, agent: i32, tuple: usize) -> Vec<Cell> {
        let cells = &self.layout.agent(agent).cells;
        self.program.tuples[tuple].variables.iter().flat_map(|variable| &cells[variable]).copied().collect()
    }

    pub fn send(&mut self, Sending { message, sender, tuple }: Sending) {
        let (program, layout) = (self.program, self.layout);
        self.actor = sender;
        // Every link is read before any receiver changes.
        let mut links = Vec::new();
        for receiver in program.holders(tuple).into_iter().filter(|&holder| holder != sender) {
            self.peer = receiver;
            links.push((receiver, self.holds(&program.tuples[tuple].link)));
        }
        for (receiver, linked) in links {
            let copy = layout.agent(receiver).copies[&tuple];
            let (older, differs) = self.compare(receiver, sender, tuple);
            let exprs = self.exprs();
            let takes = exprs.and(linked, older);
            let reacts = if message == Message::Confirm { exprs.and(linked, differs) } else { takes };
            self.take_copy(takes, receiver, sender, tuple);
            self.set_if(takes, copy.query, Expr::FALSE);
            self.set_if(reacts, copy.put, Expr::TRUE);
        }
    }

    /// Whether one agent's copy is older than another's, and whether either is.
    fn compare(&mut self, agent: i32, other: i32, tuple: usize) -> (Expr, Expr) {
        let (own, theirs) = (self.age(agent, other, tuple), self.age(other, agent, tuple));
        let exprs = self.exprs();
        own.into_iter().zip(theirs).rev().fold(
            (Expr::FALSE, Expr::FALSE),
            |(older, differs), (own, theirs)| {
                let (less, unequal) = (exprs.less(own, theirs), exprs.differ(own, theirs));
                let older = if older == Expr::FALSE { less } else { exprs.if_else(unequal, less, older) };
                (older, exprs.or(unequal, differs))
            },
        )
    }

    /// A key by which the newer of two copies is the greater. Where the smaller number wins, the rival's is used.
    fn age(&mut self, agent: i32, rival: i32, tuple: usize) -> Vec<Expr> {
        let mut key = vec![self.get(self.layout.agent(agent).copies[&tuple].stamp)];
        key.extend(self.layout.agent(rival).copies[&tuple].writer.map(|writer| self.get(writer)));
        if self.layout.clock == Clock::LamportValue {
            for (own, rivals) in
                self.tuple_cells(agent, tuple).into_iter().zip(self.tuple_cells(rival, tuple))
            {
                key.extend(own.defined.into_iter().chain([rivals.value]).map(|part| self.get(part)));
            }
        }
        key
    }

    fn take_copy(&mut self, takes: Expr, receiver: i32, sender: i32, tuple: usize) {
        for (to, from) in self.tuple_cells(receiver, tuple).into_iter().zip(self.tuple_cells(sender, tuple)) {
            let value = self.get_cell(from);
            self.set_cell_if(takes, to, value);
        }
        let [to, from] = [receiver, sender].map(|agent| self.layout.agent(agent).copies[&tuple]);
        for (to, from) in [(to.stamp, from.stamp)].into_iter().chain(to.writer.zip(from.writer)) {
            let value = self.get(from);
            self.set_if(takes, to, value);
        }
        if let Some(counter) = self.layout.agent(receiver).counter {
            let (count, stamp) = (self.get(counter), self.get(from.stamp));
            let raised = self.exprs().binary(Binary::Max, count, stamp);
            self.set_if(takes, counter, raised);
        }
    }

    /// Gives the actor's copy a fresh time stamp.
    pub fn stamp(&mut self, tuple: usize) {
        let agent = self.layout.agent(self.actor);
        let copy = agent.copies[&tuple];
        if let Some(counter) = agent.counter {
            let count = self.get(counter);
            let ticked = self.exprs().binary(Binary::Add, count, Expr::TRUE);
            self.set(counter, ticked);
            self.set(copy.stamp, ticked);
        } else if let highest @ 1.. = self.model.variable(copy.stamp).range.high {
            let fresh = self.exprs().constant(highest + 1);
            self.set(copy.stamp, fresh);
        }
        if let Some(writer) = copy.writer {
            let id = self.number(self.actor).number;
            self.set(writer, id);
        }
    }

    /// Only differences between Lamport stamps matter, so the oldest is kept at 0.
    pub fn rebase_clocks(&mut self) {
        let layout = self.layout;
        if layout.clock == Clock::Global {
            return;
        }
        let stamps: Vec<_> =
            layout.agents.iter().flat_map(|agent| agent.copies.values()).map(|copy| copy.stamp).collect();
        if !stamps.iter().any(|stamp| self.written.contains_key(stamp)) {
            return;
        }
        // No counter is behind its agent's stamps.
        let mut oldest = self.get(stamps[0]);
        for &stamp in &stamps {
            let stamp = self.get(stamp);
            oldest = self.exprs().binary(Binary::Min, oldest, stamp);
        }
        let (latest, mut overflows) = (self.exprs().constant(layout.latest), Expr::FALSE);
        for variable in stamps.into_iter().chain(layout.agents.iter().filter_map(|agent| agent.counter)) {
            let time = self.get(variable);
            let exprs = self.exprs();
            let rebased = exprs.binary(Binary::Sub, time, oldest);
            let too_late = exprs.less(latest, rebased);
            overflows = exprs.or(overflows, too_late);
            self.set(variable, rebased);
        }
        let message = || {
            format!("Lamport stamps drift more than {} apart; bound the run with `--steps`", layout.latest)
        };
        self.hazard(Gravity::Limit, overflows, "clock-drift", message, None, None);
    }
}
