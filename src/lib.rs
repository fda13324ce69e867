//! Specify, verify and run multi-agent systems.

#[cfg(feature = "agents")]
pub mod agents;
#[cfg(feature = "check")]
pub mod languages;

#[cfg(any(feature = "agents", feature = "check"))]
pub use folkmoot_report as report;
pub use folkmoot_source as source;
#[cfg(feature = "check")]
pub use {folkmoot_check as check, folkmoot_model as model};

/// Runs the manual's example of the library as a test.
#[cfg(all(doctest, feature = "check"))]
#[doc = include_str!("../docs/commands.md")]
struct Manual;
