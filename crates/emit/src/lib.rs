//! Programs generated from Folkmoot models.

pub mod asl;
pub mod c;
mod file;
pub mod sarl;

pub use file::{File, Standing};
