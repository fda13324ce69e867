//! Text, JSON and HTML views of what Folkmoot finds.

pub mod csv;
mod diagram;
pub mod evidence_file;
mod frequencies;
pub mod html;
pub mod json;
mod names;
mod narrator;
mod plain;
pub mod text;

pub use diagram::Diagram;
pub use frequencies::Frequencies;
pub use narrator::{Caption, Narrator, Sighting, Story};
pub use plain::PlainNarrator;
