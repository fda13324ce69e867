//! Programs generated from Folkmoot models.

pub mod c;
