//! Folkmoot's explicit-state engine.
