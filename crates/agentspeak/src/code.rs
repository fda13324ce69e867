//! A handle on a compiled plan or rule.

use std::ops::Deref;
use std::sync::Arc;

/// Code from a source file lasts as long as the process, like a symbol. Agents on different threads then run
/// one copy without fighting over a reference count, which would cost more than a step does.
pub enum Code<T: 'static> {
    Loaded(&'static T),
    /// Made while running, and freed when the last agent is done with it.
    Added(Arc<T>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    Loaded,
    Added,
}

impl<T> Code<T> {
    pub fn new(code: T, lifetime: Lifetime) -> Self {
        match lifetime {
            Lifetime::Loaded => Self::Loaded(Box::leak(Box::new(code))),
            Lifetime::Added => Self::Added(Arc::new(code)),
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq::<T>(&**self, &**other)
    }
}

impl<T> Clone for Code<T> {
    #[inline]
    fn clone(&self) -> Self {
        match self {
            Self::Loaded(code) => Self::Loaded(code),
            Self::Added(code) => Self::Added(Arc::clone(code)),
        }
    }
}

impl<T> Deref for Code<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        match self {
            Self::Loaded(code) => code,
            Self::Added(code) => code,
        }
    }
}
