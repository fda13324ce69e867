//! Specify, verify and run multi-agent systems.
//!
//! | to | start at |
//! |---|---|
//! | read a game, a swarm or a protocol | [`languages::load`] |
//! | decide its properties | [`check::check`] |
//! | run agents | [`agents`] |
//! | show results | [`report`] |
//!
//! This checks the example of a protocol with a race:
//!
//! ```
//! # #[cfg(feature = "check")] {
//! use folkmoot::check::{Control, Options, check};
//! use folkmoot::languages::{Questions, Settings, load};
//! use folkmoot::source::{Diagnostics, Sources};
//!
//! let questions = Questions { named: vec!["safe".into()], ..Questions::default() };
//! let (mut sources, mut found) = (Sources::new(), Diagnostics::new());
//! let path = "examples/protocols/booking.bspl".as_ref();
//! let protocols = load(path, &Settings::default(), &questions, &mut sources, &mut found).unwrap();
//! let outcomes = check(&protocols[0].model, &Options::default(), &Control::default(), &mut found, drop).unwrap();
//! assert_eq!(outcomes[0].verdict, folkmoot::model::Verdict::Violated);
//! # }
//! ```

#[cfg(feature = "agents")]
pub mod agents;
#[cfg(feature = "check")]
pub mod languages;

#[cfg(any(feature = "agents", feature = "check"))]
pub use folkmoot_report as report;
pub use folkmoot_source as source;
#[cfg(feature = "check")]
pub use {folkmoot_check as check, folkmoot_model as model};

/// Runs the Rust in the manual as tests.
#[cfg(all(doctest, feature = "check", feature = "agents"))]
mod manual {
    #[doc = include_str!("../docs/library.md")]
    struct Library;
    #[doc = include_str!("../docs/reports.md")]
    struct Reports;
    #[doc = include_str!("../docs/enactment.md")]
    struct Enactment;
    #[cfg(feature = "net")]
    #[doc = include_str!("../docs/networking.md")]
    struct Networking;
}
