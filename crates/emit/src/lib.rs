//! Programs generated from Folkmoot models.

pub mod c;
pub mod sarl;
