//! From the checked program to the model.
//!
//! The scheduler picks among one group for each agent's actions and one for each message that an agent
//! can have pending. A step is run symbolically, so that its statements become simultaneous updates, and
//! what could go wrong on the way becomes hazards.

mod action;
mod evaluate;
mod initial;
mod layout;
mod message;
mod property;
mod size;
mod storage;
mod symmetry;

use folkmoot_model::{Command, Expr, Hazard, Interval, Model};
use folkmoot_source::{Diagnostic, Sources, Span};

use crate::narrator::{Sending, StepStory, SwarmNarrator};
use crate::program::{Program, Term};
use crate::{Options, Swarm};
use evaluate::Evaluation;
pub(crate) use layout::{Cell, Layout};
pub(crate) use message::Message;
pub(crate) use size::check_size;

pub(crate) struct Lowering<'p> {
    pub program: &'p Program,
    pub model: Model,
    pub layout: Layout,
    options: &'p Options,
    /// For each group and command, what a trace says of it.
    stories: Vec<Vec<StepStory>>,
    /// That a state satisfies the `always` assumptions, or is at fault.
    admitted: Expr,
    /// For each command, that it would be a move but for those assumptions; `None` where that is too hard to say.
    unassumed_moves: Vec<Option<Expr>>,
    /// The choices that pick an agent, by their index and range.
    picks: Vec<(usize, Interval)>,
}

impl<'p> Lowering<'p> {
    /// `horizon` is the most steps that anything will look at, if that is known.
    pub fn new(
        program: &'p Program,
        options: &'p Options,
        horizon: Option<u32>,
        system: Span,
    ) -> Result<Self, Diagnostic> {
        size::check_program(program, options, system)?;
        let mut model = Model::default();
        let layout = Layout::new(&mut model, program, options, horizon);
        let mut lowering = Self {
            program,
            model,
            layout,
            options,
            stories: Vec::new(),
            admitted: Expr::TRUE,
            unassumed_moves: Vec::new(),
            picks: Vec::new(),
        };
        lowering.initialise()?;
        (0..program.agent_count()).for_each(|agent| lowering.add_actions(agent));
        for tuple in 0..program.tuples.len() {
            for sender in program.holders(tuple) {
                lowering.add_message(Sending { message: Message::Propagate, sender, tuple });
                lowering.add_message(Sending { message: Message::Confirm, sender, tuple });
            }
        }
        Ok(lowering)
    }

    pub fn finish(mut self, sources: &Sources) -> Swarm {
        self.suggest_symmetries();
        for group in self.model.groups.iter_mut().filter(|group| group.owner.is_some()) {
            for command in &mut group.commands {
                let source = command.span.map(|span| crate::print::quote(sources, span));
                command.name = format!("{}: {}", group.name, source.unwrap_or_default());
            }
        }
        Swarm { narrator: SwarmNarrator::new(self.program, &self.layout, self.stories), model: self.model }
    }

    fn evaluation(&mut self) -> Evaluation<'_> {
        Evaluation::new(&mut self.model, self.program, &self.layout)
    }

    /// Takes from a command the moves into states that the `always` assumptions exclude.
    fn restrict(&mut self, command: &mut Command, group_guard: Expr, feasible: &[Expr]) {
        if self.admitted == Expr::TRUE {
            return;
        }
        let has_choices = action::some_choice(&mut self.model.exprs, &command.choices, feasible);
        let after = self.model.after(&command.updates, &[self.admitted])[0];
        let exprs = &mut self.model.exprs;
        self.unassumed_moves
            .push(has_choices.map(|has_choices| exprs.all([group_guard, command.guard, has_choices])));
        let allowed = exprs.any(stopping(&command.hazards).chain([after]));
        let condition = match command.choices.last_mut() {
            Some(last) if !exprs.choices_read([allowed]).is_empty() => &mut last.legal,
            _ => &mut command.guard,
        };
        *condition = exprs.and(*condition, allowed);
    }
}

/// The conditions of the hazards that are more than warnings.
fn stopping(hazards: &[Hazard]) -> impl Iterator<Item = Expr> {
    hazards.iter().filter(|hazard| hazard.stops()).map(|hazard| hazard.condition)
}

/// That a condition on the whole system holds, and the faults in finding out.
pub(crate) fn predicate(
    model: &mut Model,
    program: &Program,
    layout: &Layout,
    term: &Term,
) -> (Expr, Vec<Hazard>) {
    let mut evaluation = Evaluation::new(model, program, layout);
    (evaluation.holds(term), evaluation.take_hazards())
}

/// The value of a term that mentions no variable and no agent.
pub(crate) fn constant(term: &Term) -> Result<i32, Diagnostic> {
    Evaluation::new(&mut Model::default(), &Program::default(), &Layout::default()).constant(term)
}
