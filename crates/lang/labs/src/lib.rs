//! LAbS swarms for Folkmoot.
