//! What comes of checking a model.

use folkmoot_source::Diagnostic;

use crate::{Evidence, Move, Trace};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Holds,
    Violated,
    /// With the reason, and how far the search got.
    Unknown(String),
}

/// The answer for one property.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub verdict: Verdict,
    /// The engine that decided it.
    pub engine: Option<&'static str>,
    /// `None` if there is no verdict, or if time or memory ran out while its evidence was worked out.
    pub evidence: Option<Evidence>,
}

/// A fault of the model itself.
#[derive(Clone, Debug)]
pub struct Failure {
    pub diagnostic: Diagnostic,
    /// The way to it, if it lies in a reachable state.
    pub trace: Option<Trace>,
    /// The faulty move from the trace's last state, unless that state itself is at fault.
    pub attempt: Option<Move>,
}
