//! Real and virtual time.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};

use folkmoot_acl::Date;

use super::Config;

/// Nanoseconds since the system was made.
pub(super) type Nanos = u64;

pub(super) const NEVER: Nanos = Nanos::MAX;
pub(super) const MILLISECOND: Nanos = 1_000_000;

const VIRTUAL_EPOCH: Date = Date(946_684_800_000);

/// Time stops here, after nearly three centuries, so that sums cannot overflow.
const LONGEST: Nanos = NEVER / 2;

#[inline]
pub(super) fn nanos(duration: Duration) -> Nanos {
    duration.as_nanos().min(LONGEST.into()) as Nanos
}

pub(super) struct Clock {
    start: Instant,
    pub epoch: Date,
    simulated: Option<AtomicU64>,
}

impl Clock {
    pub fn new(config: &Config) -> Self {
        let today = || Date(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64);
        Self {
            start: Instant::now(),
            epoch: config.epoch.unwrap_or_else(|| if config.virtual_time { VIRTUAL_EPOCH } else { today() }),
            simulated: config.virtual_time.then(AtomicU64::default),
        }
    }

    pub fn is_virtual(&self) -> bool {
        self.simulated.is_some()
    }

    #[inline]
    pub fn now(&self) -> Nanos {
        self.simulated.as_ref().map_or_else(|| self.real(), |time| time.load(Relaxed))
    }

    pub fn real(&self) -> Nanos {
        nanos(self.start.elapsed())
    }

    pub fn after(&self, delay: Nanos) -> Nanos {
        self.now().saturating_add(delay).min(NEVER - 1)
    }

    /// Moves virtual time forward.
    pub fn jump_to(&self, time: Nanos) {
        if let Some(simulated) = &self.simulated {
            simulated.fetch_max(time, Relaxed);
        }
    }
}
