//! States, moves and the paths that they make.

use folkmoot_source::Diagnostic;

use crate::{Command, Gravity, Model};

/// A value for each variable.
pub type State = Vec<i32>;

/// All that is decided in one step.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Move {
    pub group: usize,
    /// Within the group.
    pub command: usize,
    pub choices: Vec<i32>,
}

impl Move {
    pub fn command<'m>(&self, model: &'m Model) -> &'m Command {
        &model.groups[self.group].commands[self.command]
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub by: Move,
    pub to: State,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    pub initial: State,
    pub steps: Vec<Step>,
    /// For a lasso: the last state is the one reached after this many steps, so the rest repeats for ever.
    pub loops_to: Option<usize>,
    /// Whether the last state has no move, and that is part of the story.
    pub ends_in_dead_end: bool,
}

impl Trace {
    /// The state after so many steps.
    pub fn state(&self, steps: usize) -> &State {
        steps.checked_sub(1).map_or(&self.initial, |at| &self.steps[at].to)
    }

    pub fn last(&self) -> &State {
        self.state(self.steps.len())
    }
}

/// A hazard that came true.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub gravity: Gravity,
    pub diagnostic: Diagnostic,
}
