//! Why a step failed.

use std::fmt;

use crate::term::{MAX_TERM_DEPTH, Symbol, Term};

/// The reason for a failure. A `-!goal` plan sees it as `error(Id)` and `error_msg(Message)`.
#[derive(Clone, Debug)]
pub struct Fault(Box<Reason>);

#[derive(Clone, Debug)]
struct Reason {
    id: Symbol,
    message: String,
    annotations: Vec<Term>,
}

const LIMIT: &str = "limit_exceeded";

pub(crate) type Fallible<T> = Result<T, Fault>;

impl Fault {
    #[cold]
    pub fn new(id: &str, message: impl Into<String>) -> Self {
        Self(Box::new(Reason { id: id.into(), message: message.into(), annotations: Vec::new() }))
    }

    #[cold]
    pub fn wrong_arguments(message: impl Into<String>) -> Self {
        Self::new("wrong_arguments", message)
    }

    #[cold]
    pub(crate) fn limit(message: impl Into<String>) -> Self {
        Self::new(LIMIT, message)
    }

    #[cold]
    pub(crate) fn too_deep() -> Self {
        Self::limit(format!("a term is cyclic, or nests more than {MAX_TERM_DEPTH} levels deep"))
    }

    /// Adds annotations to the failure event.
    pub fn with_annotations(mut self, annotations: impl IntoIterator<Item = Term>) -> Self {
        self.0.annotations.extend(annotations);
        self
    }

    pub fn id(&self) -> Symbol {
        self.0.id
    }

    pub(crate) fn is_limit(&self) -> bool {
        self.0.id.text() == LIMIT
    }

    /// Those given, and then the standard ones and `defaults` where they do not repeat a name.
    pub(crate) fn annotations(&self, defaults: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let standard = [
            Term::structure(Symbol::ERROR, [self.0.id.into()]),
            Term::structure(Symbol::ERROR_MSG, [Term::string(&self.0.message)]),
        ];
        let is_new = |term: &Term| self.0.annotations.iter().all(|given| given.functor() != term.functor());
        self.0
            .annotations
            .iter()
            .cloned()
            .chain(standard.into_iter().chain(defaults).filter(is_new))
            .collect()
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.message.as_str() {
            "" => self.0.id.fmt(out),
            message => write!(out, "{message} ({})", self.0.id),
        }
    }
}

impl std::error::Error for Fault {}
