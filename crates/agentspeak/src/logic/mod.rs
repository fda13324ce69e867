//! Unification, the belief base, and the search for solutions to formulas.

mod beliefs;
mod bindings;
mod evaluation;
mod formula;
mod functions;
mod solver;
mod table;
mod unify;

pub use beliefs::Beliefs;
pub use bindings::{Bindings, Cells, Copier, Renaming, follow, renumber, set};
pub use formula::{Formula, Rule};
pub use functions::Function;
pub use solver::{Candidates, Choices, Solver};
pub use table::{Clause, fingerprint};
