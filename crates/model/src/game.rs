//! The model: a finite game of bounded variables and guarded commands.
//!
//! A model has one of two shapes.
//!
//! - **Concurrent**: there is no scheduler, and one group with one unguarded command. Its choices belong to
//!   different players, who make them at the same time; none reads another. A player without a legal move
//!   must be one of the model's hazards.
//! - **Scheduled**: the scheduler picks a group that has a move. The group's owner then picks one of its
//!   commands and makes that command's choices in order; each may read the earlier ones. A state in which no
//!   group has a move is a dead end.
//!
//! Every condition (guard, `legal`, hazard, constraint) is 0 or 1: see [`Exprs::truth`].

use folkmoot_source::Span;

use crate::formula::Claims;
use crate::{Expr, Exprs, Interval, Property, Symmetry};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VarId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PlayerId(pub u32);

impl VarId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl PlayerId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub exprs: Exprs,
    pub players: Vec<Player>,
    pub scheduler: Option<PlayerId>,
    pub variables: Vec<Variable>,
    /// Sets of time stamps of which only the order matters. A set of n has the range 0..n-1 and starts as
    /// dense ranks. An update may give a stamp any value from 0 up, so n is newer than all; after each
    /// step the set is renumbered to dense ranks. Expressions may only compare and copy stamps.
    pub orders: Vec<Vec<VarId>>,
    /// What an initial state satisfies, besides each variable's own [`Initial`]. Many small ones prune best.
    pub initial_constraints: Vec<Expr>,
    pub groups: Vec<Group>,
    /// Conditions on a state, tested before any step from it: a fault in a guard, a player with no move.
    pub hazards: Vec<Hazard>,
    /// Named conditions, in the order of their numbers.
    pub labels: Vec<(String, Expr)>,
    pub properties: Vec<Property>,
    /// What the front end suspects. Only [`Model::proved_symmetries`] may be relied on.
    pub symmetries: Vec<Symmetry>,
    pub(crate) claims: Claims,
}

#[derive(Clone, Debug)]
pub struct Player {
    pub name: String,
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// Unique in the model, and what evidence calls the variable.
    pub name: String,
    pub span: Option<Span>,
    pub owner: Option<PlayerId>,
    pub role: Role,
    /// As wide as the language allows: simplification narrows it. No update may leave it, unless a hazard
    /// of the same step holds.
    pub range: Interval,
    pub initial: Initial,
    /// For a variable that can be undefined: a variable that is 1 while it has a value. While it has none,
    /// the front end keeps it at one fixed number, so that undefined is a single state.
    pub defined: Option<VarId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Declared by the user, and shown in traces.
    Data,
    /// Part of the data state, but not shown: a flag, a time stamp, whose turn it is.
    Bookkeeping,
    /// Left out of data states: a control point, or a monitor of a property.
    Control,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Initial {
    /// Any value of these intervals, which are disjoint, ascending and not empty.
    AnyOf(Vec<Interval>),
    /// An expression over variables that are `AnyOf`.
    Computed(Expr),
}

impl Initial {
    pub fn exactly(value: i32) -> Self {
        Self::AnyOf(vec![Interval::point(value)])
    }
}

#[derive(Clone, Debug)]
pub struct Group {
    /// Unique in the model.
    pub name: String,
    /// Who picks the command and makes its choices in a scheduled model. `None` leaves it to the scheduler.
    pub owner: Option<PlayerId>,
    /// What all its commands need.
    pub guard: Expr,
    pub commands: Vec<Command>,
}

#[derive(Clone, Debug)]
pub struct Command {
    /// What the step does, as a trace says it. May be empty.
    pub name: String,
    pub span: Option<Span>,
    /// Reads no choice. Its conjuncts are tested from the cheapest on.
    pub guard: Expr,
    /// The command is a move only together with a legal value for each of these.
    pub choices: Vec<Choice>,
    /// They happen together, and write each variable at most once.
    pub updates: Vec<Update>,
    /// Conditions on the state and the choices, tested when the move is made.
    pub hazards: Vec<Hazard>,
}

#[derive(Clone, Debug)]
pub struct Choice {
    pub name: String,
    /// Who chooses in a concurrent model. `None` in a scheduled one.
    pub player: Option<PlayerId>,
    /// The candidates run from `low` to `high`, both included; both may read earlier choices.
    pub low: Expr,
    pub high: Expr,
    /// Which candidates are legal. Reads this choice and earlier ones through [`Exprs::choice`].
    pub legal: Expr,
    /// The names of the values 0, 1, ..., if they have any.
    pub move_names: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Update {
    pub variable: VarId,
    pub value: Expr,
}

/// Something that must not happen. It is distinct from a disabled move, and is reported with a trace.
#[derive(Clone, Debug)]
pub struct Hazard {
    pub condition: Expr,
    pub gravity: Gravity,
    pub code: &'static str,
    pub message: String,
    /// A number that ends the message, such as the offending index.
    pub value: Option<Expr>,
    pub span: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gravity {
    /// The model is at fault, and no verdict may rest on the step.
    Error,
    /// The step leaves what the model can represent, so a verdict that needs it is unknown.
    Limit,
    /// The step is taken. Only a command's hazards can be warnings, and none is searched for.
    Warning,
}

impl Hazard {
    pub fn error(condition: Expr, code: &'static str, message: String, span: Option<Span>) -> Self {
        Self { condition, gravity: Gravity::Error, code, message, value: None, span }
    }

    pub fn stops(&self) -> bool {
        self.gravity != Gravity::Warning
    }
}

impl Choice {
    /// The range that covers every candidate, whatever the state.
    pub fn range(&self, exprs: &Exprs) -> Interval {
        let low = exprs.range(self.low).low;
        Interval::new(low, exprs.range(self.high).high.max(low))
    }

    pub fn describe(&self, value: i32) -> String {
        let name = usize::try_from(value).ok().and_then(|at| self.move_names.get(at));
        name.cloned().unwrap_or_else(|| value.to_string())
    }
}

impl Model {
    pub fn add_player(&mut self, name: impl Into<String>) -> PlayerId {
        self.players.push(Player { name: name.into() });
        PlayerId(self.players.len() as u32 - 1)
    }

    pub fn add_variable(&mut self, variable: Variable) -> VarId {
        self.variables.push(variable);
        VarId(self.variables.len() as u32 - 1)
    }

    pub fn variable(&self, id: VarId) -> &Variable {
        &self.variables[id.index()]
    }

    pub fn variable_ids(&self) -> impl Iterator<Item = VarId> + use<> {
        (0..self.variables.len() as u32).map(VarId)
    }

    pub fn player_ids(&self) -> impl Iterator<Item = PlayerId> + use<> {
        (0..self.players.len() as u32).map(PlayerId)
    }

    /// The variable's value before the step.
    pub fn read(&mut self, id: VarId) -> Expr {
        self.exprs.variable(id, self.variables[id.index()].range)
    }

    /// Like [`Model::read`], in a copy of the model's expressions.
    pub fn read_in(&self, exprs: &mut Exprs, id: VarId) -> Expr {
        exprs.variable(id, self.variable(id).range)
    }

    /// What `conditions` say of the state that `updates` lead to. They must read no time stamp.
    pub fn after(&mut self, updates: &[Update], conditions: &[Expr]) -> Vec<Expr> {
        let written: foldhash::HashMap<_, _> =
            updates.iter().map(|update| (update.variable, update.value)).collect();
        self.exprs.substitute(conditions, |_, node| match node {
            crate::Node::Variable(id, _) => written.get(id).copied(),
            _ => None,
        })
    }

    /// The one command of a concurrent model.
    pub fn joint_command(&self) -> Option<&Command> {
        self.scheduler.is_none().then(|| &self.groups[0].commands[0])
    }

    pub fn commands(&self) -> impl Iterator<Item = (&Group, &Command)> {
        self.groups.iter().flat_map(|group| group.commands.iter().map(move |command| (group, command)))
    }
}
