//! BSPL protocols for Folkmoot.
