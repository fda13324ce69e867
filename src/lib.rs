//! Specify, verify and run multi-agent systems.

#[cfg(feature = "agents")]
pub mod agents;
#[cfg(feature = "check")]
pub mod languages;

#[cfg(feature = "check")]
pub use folkmoot_model as model;
pub use folkmoot_source as source;
