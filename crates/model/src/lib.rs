//! The concurrent game that Folkmoot's languages lower to, and its reference interpreter.
//!
//! A front end fills in a [`Model`]: bounded variables, groups of guarded commands over one graph of
//! expressions, and ATL properties. The [`Interpreter`] defines what that means, and [`Reference`] decides
//! properties in the slow, obvious way that the engines are tested against.

mod analysis;
pub mod atl;
mod engine;
mod evidence;
mod expr;
mod formula;
mod game;
mod initial;
mod outcome;
mod reference;
mod rewrite;
pub mod simplify;
mod symmetry;
mod trace;

pub use engine::{Counts, Findings, Halt, Known, OnePath, Referee, Route};
pub use evidence::{Evidence, Plan, Purpose, Rule, Slot, Strategy};
pub use expr::{Binary, ChoiceUse, Evaluator, Expr, Exprs, Interval, Node, Unary};
pub use formula::{Claim, Formula, Horizon, Path, Property, Quantifier, Temporal};
pub use game::{
    Choice, Command, Gravity, Group, Hazard, Initial, Model, Player, PlayerId, Role, Update, VarId, Variable,
};
pub use initial::{InitialStates, Next, Sampler};
pub use outcome::{Failure, Outcome, Verdict};
pub use reference::{Interpreter, Reference, ReferenceError};
pub use symmetry::{Peer, Symmetry};
pub use trace::{Fault, Move, State, Step, Trace};
