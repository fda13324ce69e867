//! Specify, verify and run multi-agent systems.

#[cfg(feature = "agents")]
pub mod agents;
#[cfg(feature = "check")]
pub mod languages;

pub use folkmoot_source as source;
#[cfg(feature = "check")]
pub use {folkmoot_check as check, folkmoot_model as model, folkmoot_report as report};
