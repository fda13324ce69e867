//! Traces in SLiVER's layout. Lines that start with `#` add what it lacks: the source of each step, and
//! who is blocked on what.

use std::collections::BTreeSet;
use std::fmt::{Result, Write};

use folkmoot_model::{Expr, Interpreter, Model, Property, Quantifier, Step, Trace, VarId};
use folkmoot_report::{Caption, Narrator, Story};
use folkmoot_source::{Sources, Span};

use crate::lower::{Cell, Layout, Message};
use crate::print::quote;
use crate::program::{Program, StepPlace};
use crate::starvation;

const STUCK: &str = "The run gets stuck short of the goal. SLiVER excuses such runs, and so does \
    `--excuse-dead-ends` for a LAbS property.";
const STARVED: &str =
    "The scheduler starves the coalition: it wins just by never letting it move. Try `--fair`.";

/// What one command of the model does, in the swarm's terms.
pub(crate) enum StepStory {
    Action(ActionStory),
    Message(Sending),
}

pub(crate) struct ActionStory {
    pub actor: i32,
    /// Where the step is written, for each control point that it leaves.
    pub places: Vec<(i32, StepPlace)>,
    /// That each guard is as the step needs it.
    pub conditions: Vec<Expr>,
    /// The messages that go in the same step.
    pub sendings: Vec<Sending>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Sending {
    pub message: Message,
    pub sender: i32,
    pub tuple: usize,
}

/// A number that traces show.
struct Shown {
    owner: Option<i32>,
    tuple: Option<usize>,
    /// Its name and its arrow.
    label: String,
    cell: Cell,
}

struct Agent {
    name: String,
    point: VarId,
}

/// Tells the traces of the model that it was loaded with.
pub struct SwarmNarrator {
    shown: Vec<Shown>,
    /// By id, which is also the number of the group of its actions.
    agents: Vec<Agent>,
    tuples: Vec<String>,
    turn: Option<VarId>,
    stories: Vec<Vec<StepStory>>,
}

impl SwarmNarrator {
    pub(crate) fn new(program: &Program, layout: &Layout, stories: Vec<Vec<StepStory>>) -> Self {
        let mut shown = Vec::new();
        for owner in [None].into_iter().chain(program.ids(None).map(Some)) {
            for (&index, cells) in layout.cells(owner) {
                let variable = &program.variables[index];
                shown.extend(cells.iter().enumerate().map(|(offset, &cell)| {
                    let label = format!("{} {}", variable.element_name(offset), variable.sort.arrow());
                    Shown { owner, tuple: variable.tuple, label, cell }
                }));
            }
        }
        let agents = layout.agents.iter().map(|agent| Agent { name: agent.name.clone(), point: agent.point });
        let tuples = (0..program.tuples.len()).map(|tuple| program.tuple_name(tuple)).collect();
        Self { shown, agents: agents.collect(), tuples, turn: layout.turn, stories }
    }

    fn name(&self, id: i32) -> &str {
        &self.agents[id as usize].name
    }

    fn place<'s>(&self, action: &'s ActionStory, state: &[i32]) -> Option<&'s StepPlace> {
        let point = state[self.agents[action.actor as usize].point.index()];
        action.places.iter().find(|(from, _)| *from == point).map(|(_, place)| place)
    }
}

impl Narrator for SwarmNarrator {
    fn tell(&self, model: &Model, sources: &Sources, trace: &Trace, story: Story) -> String {
        let mut telling = Telling { narrator: self, model, sources, out: String::new() };
        telling.trace(trace, story).expect("a string takes any text");
        telling.out
    }

    fn caption(&self, model: &Model, sources: &Sources, before: &[i32], step: &Step) -> Caption {
        if let StepStory::Action(action) = &self.stories[step.by.group][step.by.command]
            && let Some(place) = self.place(action, before)
        {
            let name = format!("{} {}{}", self.name(action.actor), verb(place), quote(sources, place.action));
            let guards = place.guards.iter().copied().filter(|&guard| guard != place.action);
            return Caption { name, places: [place.action].into_iter().chain(guards).collect() };
        }
        Caption::plain(model, step)
    }

    fn ending(&self, model: &Model, sources: &Sources, trace: &Trace, _: Story) -> Vec<String> {
        let mut telling = Telling { narrator: self, model, sources, out: String::new() };
        if trace.ends_in_dead_end {
            telling.dead_end(trace.last()).expect("a string takes any text");
        }
        telling.out.lines().map(|line| line.trim_start_matches("# ").into()).collect()
    }

    fn remark(
        &self,
        model: &Model,
        property: &Property,
        holds: bool,
        trace: Option<&Trace>,
    ) -> Option<String> {
        let (trace, temporal) = (trace.filter(|_| !holds)?, model.temporal_claim(property.formula.claim)?);
        let awaits_goal = temporal.quantifier == Quantifier::Enforce && !property.formula.negated;
        if !awaits_goal || model.scheduler.is_some_and(|scheduler| temporal.is_member(scheduler)) {
            return None;
        }
        let remark = if temporal.coalition.is_empty() {
            trace.ends_in_dead_end.then_some(STUCK)
        } else {
            (self.turn.is_none() && starvation::is_possible(model, temporal, &trace.initial))
                .then_some(STARVED)
        };
        remark.map(String::from)
    }
}

struct Telling<'a> {
    narrator: &'a SwarmNarrator,
    model: &'a Model,
    sources: &'a Sources,
    out: String,
}

impl Telling<'_> {
    fn trace(&mut self, trace: &Trace, story: Story) -> Result {
        if let Story::Run { number, .. } = story {
            writeln!(self.out, "====== Trace #{number} ======")?;
        }
        writeln!(self.out, "<initialization>")?;
        self.narrator.shown.iter().try_for_each(|shown| self.value(shown, shown.owner, &trace.initial))?;
        writeln!(self.out, "<end initialization>")?;
        self.sightings(story, 0)?;
        for (number, step) in trace.steps.iter().enumerate() {
            if trace.loops_to == Some(number) {
                writeln!(self.out, "<loop>")?;
            }
            writeln!(self.out, "<step {number}>")?;
            self.step(trace.state(number), step)?;
            self.sightings(story, number + 1)?;
        }
        if let Some(start) = trace.loops_to {
            writeln!(self.out, "<end loop: repeats from step {start} for ever>")?;
        }
        if trace.ends_in_dead_end {
            writeln!(self.out, "<deadlock>")?;
            self.dead_end(trace.last())?;
        }
        match story {
            Story::Counterexample(property) => writeln!(self.out, "<property violated: '{}'>", property.name),
            Story::Witness(property) => writeln!(self.out, "<property satisfied: '{}'>", property.name),
            Story::Fault => writeln!(self.out, "<fault>"),
            Story::Run { number, .. } => writeln!(self.out, "{}", "=".repeat(21 + number.to_string().len())),
        }
    }

    fn sightings(&mut self, story: Story, after_steps: usize) -> Result {
        let Story::Run { sightings, .. } = story else { return Ok(()) };
        sightings.iter().filter(|sighting| sighting.after_steps == after_steps).try_for_each(|sighting| {
            let outcome = if sighting.satisfied { "Satisfied" } else { "Violation" };
            writeln!(self.out, "<(SIMULATION) {outcome}: {}>", sighting.property.name)
        })
    }

    fn value(&mut self, shown: &Shown, by: Option<i32>, state: &[i32]) -> Result {
        if let Some(agent) = by {
            write!(self.out, "{}:", self.narrator.name(agent))?;
        }
        match content(shown.cell, state) {
            Some(value) => writeln!(self.out, "\t{} {value}", shown.label),
            None => writeln!(self.out, "\t{} undef", shown.label),
        }
    }

    fn step(&mut self, before: &[i32], step: &Step) -> Result {
        let narrator = self.narrator;
        let mut changed: Vec<_> = narrator
            .shown
            .iter()
            .filter(|shown| content(shown.cell, before) != content(shown.cell, &step.to))
            .collect();
        let sendings = match &narrator.stories[step.by.group][step.by.command] {
            StepStory::Message(sending) => {
                step.by
                    .command(self.model)
                    .span
                    .into_iter()
                    .try_for_each(|link| self.cite(sending.sender, "sends, with link = ", link))?;
                std::slice::from_ref(sending)
            }
            StepStory::Action(action) => {
                if let Some(place) = narrator.place(action, before) {
                    self.cite(action.actor, verb(place), place.action)?;
                }
                for shown in
                    changed.extract_if(.., |shown| shown.owner.is_none_or(|owner| owner == action.actor))
                {
                    self.value(shown, Some(action.actor), &step.to)?;
                }
                &action.sendings[..]
            }
        };
        for sending in sendings {
            let verb = sending.message.verb();
            writeln!(
                self.out,
                "<{}: {verb} '{}'>",
                narrator.name(sending.sender),
                narrator.tuples[sending.tuple]
            )?;
            for shown in changed.extract_if(.., |shown| shown.tuple == Some(sending.tuple)) {
                self.value(shown, shown.owner, &step.to)?;
            }
            writeln!(self.out, "<end {verb}>")?;
        }
        Ok(())
    }

    fn cite(&mut self, agent: i32, verb: &str, span: Span) -> Result {
        let (place, agent) = (self.sources.cite(span), self.narrator.name(agent));
        writeln!(self.out, "# {place}: {agent} {verb}{}", quote(self.sources, span))
    }

    fn dead_end(&mut self, state: &[i32]) -> Result {
        let (narrator, interpreter) = (self.narrator, Interpreter::new(self.model));
        let turn = narrator.turn.map(|turn| state[turn.index()]);
        for (id, stories) in (0..).zip(&narrator.stories[..narrator.agents.len()]) {
            let mut obstacles = BTreeSet::new();
            for story in stories {
                let StepStory::Action(action) = story else { continue };
                let Some(place) = narrator.place(action, state) else { continue };
                obstacles.insert(
                    match action.conditions.iter().position(|&met| !interpreter.holds(met, state)) {
                        Some(unmet) => (place.guards[unmet], "is blocked on "),
                        None => (place.action, "has no choice, or none that the assumptions allow, in "),
                    },
                );
            }
            let name = narrator.name(id);
            match turn {
                _ if obstacles.is_empty() => writeln!(self.out, "# {name} has no step left")?,
                Some(turn) if turn != id => {
                    writeln!(self.out, "# {name} waits for {}, whose turn it is", narrator.name(turn))?
                }
                _ => obstacles.into_iter().try_for_each(|(span, verb)| self.cite(id, verb, span))?,
            }
        }
        Ok(())
    }
}

fn verb(place: &StepPlace) -> &'static str {
    // The skip of `=>` is not written anywhere, so it has the place of its guard.
    if place.guards.last() == Some(&place.action) { "skips, for want of " } else { "does " }
}

fn content(cell: Cell, state: &[i32]) -> Option<i32> {
    cell.defined.is_none_or(|defined| state[defined.index()] != 0).then(|| state[cell.value.index()])
}
