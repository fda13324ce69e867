//! Telling a trace in the terms of the language that the model came from.

use folkmoot_model::{Model, Property, Step, Trace, VarId};
use folkmoot_source::{Sources, Span};

use crate::html::Chart;
use crate::names::{move_name, shown};

/// Why a trace is told.
#[derive(Clone, Copy, Debug)]
pub enum Story<'a> {
    Counterexample(&'a Property),
    Witness(&'a Property),
    /// The path to a fault, which is reported apart. The faulty step is not part of it.
    Fault,
    /// A simulated run, numbered from 1, and what it showed of the properties.
    Run {
        number: usize,
        sightings: &'a [Sighting<'a>],
    },
}

/// A property that a simulated run settled.
#[derive(Clone, Copy, Debug)]
pub struct Sighting<'a> {
    pub property: &'a Property,
    pub satisfied: bool,
    /// How many steps had been taken by then.
    pub after_steps: usize,
}

/// What a page says of one step.
pub struct Caption {
    /// What the step does, apart from its choices. Only a scheduled model has use for it.
    pub name: String,
    /// Where that is written, the main place first.
    pub places: Vec<Span>,
}

impl Caption {
    /// As the model itself has it.
    pub fn plain(model: &Model, step: &Step) -> Self {
        Self { name: move_name(model, &step.by).into(), places: Vec::from_iter(step.by.command(model).span) }
    }
}

pub trait Narrator: Send + Sync {
    /// The whole trace as lines of text, each with its line break. Lassos and dead ends are pointed out.
    fn tell(&self, model: &Model, sources: &Sources, trace: &Trace, story: Story) -> String;

    /// The variables that a page shows, each as `owner.name` or, if it is shared, `name`.
    fn variables(&self, model: &Model) -> Vec<(VarId, String)> {
        shown(model).map(|id| (id, model.variable(id).name.clone())).collect()
    }

    fn caption(&self, model: &Model, _sources: &Sources, _before: &[i32], step: &Step) -> Caption {
        Caption::plain(model, step)
    }

    /// What a page says below a trace, such as who is blocked on what.
    fn ending(&self, _model: &Model, _sources: &Sources, _trace: &Trace, _story: Story) -> Vec<String> {
        Vec::new()
    }

    /// What a page shows in place of the states, if a trace is a sequence of messages.
    fn chart(&self, _trace: &Trace, _story: Story) -> Option<Chart> {
        None
    }

    /// What `graph` draws, if the language has a better picture than that of the states.
    fn diagram(&self) -> Option<crate::Diagram> {
        None
    }

    /// A sentence to add to a verdict, given whether it holds and the trace that shows it, if there is one.
    fn remark(
        &self,
        _model: &Model,
        _property: &Property,
        _holds: bool,
        _trace: Option<&Trace>,
    ) -> Option<String> {
        None
    }
}
