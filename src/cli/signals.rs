//! Ctrl-C and SIGTERM. The first asks the work to stop, if it can be asked. Any other ends the process, though
//! not while files are half written.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Mutex, Once, PoisonError};

static STOP: Mutex<Option<Box<dyn FnOnce() + Send>>> = Mutex::new(None);
static WAS_SIGNALLED: AtomicBool = AtomicBool::new(false);
static IS_ENDING: AtomicBool = AtomicBool::new(false);
static SHELTERS: AtomicUsize = AtomicUsize::new(0);

pub fn on_interrupt(stop: impl FnOnce() + Send + 'static) {
    *STOP.lock().unwrap_or_else(PoisonError::into_inner) = Some(Box::new(stop));
    listen();
}

#[cfg(feature = "check")]
pub fn was_interrupted() -> bool {
    WAS_SIGNALLED.load(SeqCst)
}

/// No signal ends the process until `work` is done.
pub fn sheltered<T>(work: impl FnOnce() -> T) -> T {
    SHELTERS.fetch_add(1, SeqCst);
    listen();
    let result = work();
    SHELTERS.fetch_sub(1, SeqCst);
    end_if_due();
    result
}

/// If this fails a signal still ends the process, only at once.
fn listen() {
    static LISTENING: Once = Once::new();
    LISTENING.call_once(|| {
        // The crate ctrlc would take SIGHUP along with SIGTERM, and so undo `nohup`.
        #[cfg(unix)]
        if let Ok(mut signals) =
            signal_hook::iterator::Signals::new([signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM])
        {
            let _ = std::thread::Builder::new().spawn(move || signals.forever().for_each(|_| handle()));
        }
        #[cfg(not(unix))]
        let _ = ctrlc::set_handler(handle);
    });
}

fn handle() {
    WAS_SIGNALLED.store(true, SeqCst);
    let stop = STOP.lock().unwrap_or_else(PoisonError::into_inner).take();
    stop.map_or_else(|| IS_ENDING.store(true, SeqCst), |stop| stop());
    end_if_due();
}

fn end_if_due() {
    if IS_ENDING.load(SeqCst) && SHELTERS.load(SeqCst) == 0 {
        std::process::exit(130);
    }
}
