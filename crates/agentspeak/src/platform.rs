//! What the AgentSpeak agents of one system share.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use folkmoot_runtime::Context;

use crate::actions::Call;
use crate::environment::World;
use crate::fault::{Fallible, Fault};
use crate::program::{Loader, Program};
use crate::term::Symbol;

pub type Action = Arc<dyn Fn(&mut Call) -> Fallible<bool> + Send + Sync>;

#[derive(Default)]
pub struct Platform {
    pub loader: Mutex<Loader>,
    pub actions: HashMap<Symbol, Action>,
    pub world: Option<World>,
    pub has_white_pages: bool,
    pub has_mentioned_headless_bodies: AtomicBool,
    pub messages_numbered: AtomicU32,
    /// The last number added to each agent name that was taken.
    pub name_suffixes: Mutex<HashMap<String, u32>>,
}

/// A panic in the user's Rust code leaves our state sound, so a poisoned lock is as good as any.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs the user's Rust code. A panic in it fails the step, and no more.
pub fn guarded<T>(what: &str, work: impl FnOnce() -> Fallible<T>) -> Fallible<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic
            .downcast_ref::<&str>()
            .copied()
            .or_else(|| panic.downcast_ref::<String>().map(String::as_str));
        Err(Fault::new("panicked", format!("`{what}` panicked: {}", message.unwrap_or("with no message"))))
    })
}

impl Platform {
    pub fn loader(&self) -> MutexGuard<'_, Loader> {
        lock(&self.loader)
    }

    pub fn message_id(&self, blocking: bool) -> Symbol {
        Symbol::message_id(self.messages_numbered.fetch_add(1, Relaxed), blocking)
    }

    pub fn next_name(&self, taken: &str) -> String {
        let mut suffixes = lock(&self.name_suffixes);
        let suffix = suffixes.entry(taken.into()).or_default();
        *suffix += 1;
        format!("{taken}_{suffix}")
    }

    /// Loads a source during the run. Its errors are a fault, and its warnings are shown.
    pub fn load(&self, file: Option<&str>, namespace: Symbol, context: &Context) -> Fallible<Arc<Program>> {
        let mut loader = self.loader();
        let program = match file {
            Some(file) => loader.load(file, namespace, None),
            None => loader.empty(),
        };
        let diagnostics = std::mem::take(&mut loader.diagnostics);
        let report = diagnostics.render(&loader.sources, false);
        drop(loader);
        if diagnostics.has_errors() {
            return Err(Fault::new(
                "ia_failed",
                format!("cannot load {}:\n{report}", file.unwrap_or_default()),
            ));
        }
        if !diagnostics.is_empty() {
            context.warn(report.trim_start_matches("warning").trim_end());
        }
        Ok(program)
    }
}
