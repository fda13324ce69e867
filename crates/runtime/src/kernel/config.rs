//! What the caller decides about a run.

use std::sync::Arc;
use std::time::Duration;

use folkmoot_acl::Date;

use super::observe::Terminal;
use super::{Console, Tracer};

/// The settings of a [`System`](super::System).
#[derive(Clone)]
pub struct Config {
    /// The most threads to use, the caller's included; 0 means one for each core.
    pub threads: usize,
    /// Jump over waits. Such a run uses one thread, so that its seed repeats it exactly.
    pub virtual_time: bool,
    /// With an agent's name, this determines the agent's random numbers.
    pub seed: u64,
    /// The date at which the run starts. By default it is now, or 1 January 2000 in virtual time.
    pub epoch: Option<Date>,
    /// The real time after which the run is ended.
    pub timeout: Option<Duration>,
    /// Where agents print. By default: standard output, and standard error for warnings.
    pub console: Arc<dyn Console>,
    pub tracer: Option<Arc<dyn Tracer>>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            threads: 0,
            virtual_time: false,
            seed: 0,
            epoch: None,
            timeout: None,
            console: Arc::new(Terminal),
            tracer: None,
        }
    }
}

impl Config {
    pub(super) fn thread_limit(&self) -> usize {
        match self.threads {
            _ if self.virtual_time => 1,
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            threads => threads,
        }
    }
}
