//! Why a connection could not be made.

use std::fmt;

/// The step that failed, its cause, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ConnectError {
    /// What could not be done, such as "log in as ann@example.org".
    pub step: String,
    pub cause: String,
    /// May be empty.
    pub advice: String,
}

impl ConnectError {
    pub(crate) fn new(step: impl Into<String>, cause: impl fmt::Display, advice: impl Into<String>) -> Self {
        Self { step: step.into(), cause: cause.to_string(), advice: advice.into() }
    }
}

impl fmt::Display for ConnectError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "cannot {}: {}", self.step, self.cause)?;
        if self.advice.is_empty() { Ok(()) } else { write!(out, "\n  help: {}", self.advice) }
    }
}
