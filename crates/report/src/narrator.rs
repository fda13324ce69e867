//! Telling a trace in the terms of the language that the model came from.

use folkmoot_model::{Model, Property, Trace};
use folkmoot_source::Sources;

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

pub trait Narrator: Send + Sync {
    /// The whole trace as lines of text, each with its line break. Lassos and dead ends are pointed out.
    fn tell(&self, model: &Model, sources: &Sources, trace: &Trace, story: Story) -> String;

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
