//! The programs that the runs of one model share. Each is written when a run first needs it.

use std::sync::OnceLock;

use folkmoot_model::{Exprs, InitialStates, Model, State};

use super::monitor::Monitor;
use crate::layout::Layout;
use crate::program::{self, Program};

/// What a program computes. Commands are numbered through the whole model.
#[derive(Clone, Copy)]
pub enum Part {
    Enabled,
    /// The lowest and the highest candidate.
    Bounds {
        command: usize,
        choice: usize,
    },
    Legal {
        command: usize,
        choice: usize,
    },
    /// The values of the updates, and the command's hazards.
    Effect {
        command: usize,
    },
    Hazards {
        property: usize,
    },
    /// Whether the property is now true, and whether it is false.
    Verdicts {
        property: usize,
        at_end: bool,
        is_dead_end: bool,
    },
}

pub struct Script<'m> {
    pub model: &'m Model,
    pub layout: Layout,
    pub monitors: Vec<Monitor>,
    /// For each group, the number of its first command.
    pub first_commands: Vec<usize>,
    pub commands: Vec<Line<'m>>,
    pub programs: Vec<OnceLock<Program>>,
    pub known_initial: OnceLock<State>,
    exprs: Exprs,
}

pub struct Line<'m> {
    pub command: &'m folkmoot_model::Command,
    /// The orders of which it writes a stamp.
    pub orders: Vec<usize>,
    first_program: usize,
}

impl<'m> Script<'m> {
    const PROGRAMS_PER_PROPERTY: usize = 5;

    pub fn new(model: &'m Model) -> Self {
        let mut exprs = model.exprs.clone();
        let monitors = model.properties.iter().map(|it| Monitor::new(model, &mut exprs, it)).collect();
        let mut order_of = vec![None; model.variables.len()];
        for (number, order) in model.orders.iter().enumerate() {
            order.iter().for_each(|stamp| order_of[stamp.index()] = Some(number));
        }
        let (mut first_commands, mut commands) = (Vec::new(), Vec::new());
        let mut count = 1 + Self::PROGRAMS_PER_PROPERTY * model.properties.len();
        for group in &model.groups {
            first_commands.push(commands.len());
            for command in &group.commands {
                let mut orders: Vec<_> =
                    command.updates.iter().filter_map(|update| order_of[update.variable.index()]).collect();
                orders.sort_unstable();
                orders.dedup();
                commands.push(Line { command, orders, first_program: count });
                count += 1 + 2 * command.choices.len();
            }
        }
        let programs = (0..count).map(|_| OnceLock::new()).collect();
        Self {
            model,
            layout: Layout::spread(model),
            monitors,
            first_commands,
            commands,
            programs,
            known_initial: OnceLock::new(),
            exprs,
        }
    }

    pub fn some_initial(&self) -> State {
        let find = || InitialStates::new(self.model).next().expect("the model has an initial state");
        self.known_initial.get_or_init(find).clone()
    }

    /// The part's program, and its place among all.
    #[inline]
    pub fn program(&self, part: Part) -> (&Program, usize) {
        let of_property = |property| 1 + Self::PROGRAMS_PER_PROPERTY * property;
        let number = match part {
            Part::Enabled => 0,
            Part::Effect { command } => self.commands[command].first_program,
            Part::Bounds { command, choice } => self.commands[command].first_program + 1 + 2 * choice,
            Part::Legal { command, choice } => self.commands[command].first_program + 2 + 2 * choice,
            Part::Hazards { property } => of_property(property),
            Part::Verdicts { property, at_end, is_dead_end } => {
                of_property(property) + 1 + 2 * usize::from(at_end) + usize::from(is_dead_end)
            }
        };
        (self.programs[number].get_or_init(|| self.write(part)), number)
    }

    fn write(&self, part: Part) -> Program {
        let values = |values: &[_], hazards| program::values(&self.exprs, &self.layout, values, hazards);
        let choice_of = |command: usize, choice: usize| &self.commands[command].command.choices[choice];
        match part {
            Part::Enabled => program::enabled_commands(self.model, &self.layout),
            Part::Bounds { command, choice } => {
                values(&[choice_of(command, choice).low, choice_of(command, choice).high], &[])
            }
            Part::Legal { command, choice } => values(&[choice_of(command, choice).legal], &[]),
            Part::Effect { command } => {
                let command = self.commands[command].command;
                values(&Vec::from_iter(command.updates.iter().map(|update| update.value)), &command.hazards)
            }
            Part::Hazards { property } => values(&[], &self.model.properties[property].hazards),
            Part::Verdicts { property, at_end, is_dead_end } => values(
                &self.monitors[property].conditions[usize::from(at_end)][usize::from(is_dead_end)],
                &[],
            ),
        }
    }
}
