//! Text and JSON views of what Folkmoot finds.

mod narrator;

pub use narrator::{Narrator, Sighting, Story};
