//! The concurrent game that Folkmoot's languages lower to, and its reference interpreter.
