//! The engines, threads, time and memory that a search may use, and the progress line while it runs.

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use folkmoot::check::{Control, Engine, Options};
use indicatif::ProgressBar;

use crate::cli::{console, signals};

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
    /// The engine to use
    #[arg(long, value_enum, default_value = "auto")]
    engine: EngineName,
    /// How many threads to use [default: one for each core]
    #[arg(short = 'n', long, visible_alias = "cores", value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Answer "unknown" after this long; 0 is no limit
    #[arg(long, value_name = "SECONDS", value_parser = console::seconds)]
    timeout: Option<Duration>,
    /// Answer "unknown" rather than use more memory, such as 500M or 8G [default: 80% of what is free]
    #[arg(long, value_name = "SIZE", value_parser = bytes)]
    memory: Option<u64>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum EngineName {
    /// Race the engines that suit the model
    Auto,
    /// Visit states one by one
    Explicit,
    /// Work on sets of states, as binary decision diagrams
    Bdd,
    /// Look for paths, and prove that there is none, with a SAT solver
    Sat,
}

/// The clock of one command, and the means to stop its searches.
pub struct Supervisor {
    pub options: Options,
    pub control: Control,
    deadline: Option<Instant>,
}

impl Limits {
    pub fn supervisor(&self) -> Supervisor {
        let defaults = Options::default();
        let engine = match self.engine {
            EngineName::Auto => Engine::Auto,
            EngineName::Explicit => Engine::Explicit,
            EngineName::Bdd => Engine::Bdd,
            EngineName::Sat => Engine::Sat,
        };
        let memory = self.memory.unwrap_or_else(|| free_memory() / 5 * 4).try_into().unwrap_or(usize::MAX);
        let options = Options {
            engine,
            memory,
            threads: self.threads.map_or(defaults.threads, usize::from),
            ..defaults
        };
        let control = Control::default();
        let interrupted = control.clone();
        signals::on_interrupt(move || interrupted.stop("it was interrupted"));
        let deadline =
            self.timeout.filter(|limit| !limit.is_zero()).and_then(|limit| Instant::now().checked_add(limit));
        Supervisor { options, control, deadline }
    }
}

impl Supervisor {
    const TICK: Duration = Duration::from_millis(500);

    /// Does the work, stopping it at the deadline. On a terminal, work that takes long shows its progress.
    pub fn watch<T>(&self, shows_progress: bool, work: impl FnOnce() -> T) -> T {
        let shows_progress = shows_progress && std::io::stderr().is_terminal();
        if self.deadline.is_none() && !shows_progress {
            return work();
        }
        let (working, finished) = channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let (start, mut line) = (Instant::now(), None);
                let left = || {
                    self.deadline
                        .map_or(Self::TICK, |deadline| deadline.saturating_duration_since(Instant::now()))
                };
                while finished.recv_timeout(left().min(Self::TICK)) == Err(RecvTimeoutError::Timeout) {
                    if left().is_zero() {
                        self.control.stop("the time limit was reached");
                        break;
                    } else if shows_progress {
                        let message = format!("{}, {} s", self.control.progress(), start.elapsed().as_secs());
                        line.get_or_insert_with(ProgressBar::new_spinner).set_message(message);
                    }
                }
                line.iter().for_each(ProgressBar::finish_and_clear);
            });
            let _working = working;
            work()
        })
    }
}

fn bytes(text: &str) -> Result<u64, String> {
    match parse_size::Config::new().with_binary().parse_size(text) {
        Ok(size @ 0x10_0000..) => Ok(size),
        _ => Err("expected a size of at least 1M, such as 500M or 8G".into()),
    }
}

/// What the machine, the container and the limit on address space all leave.
fn free_memory() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let in_container = system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    // Threads reserve stacks and heaps that they never fill, and arrays room to grow.
    let addressable =
        crate::allocator::address_space().map(|limit| (limit.saturating_sub(400 << 20) / 2).max(limit / 16));
    [in_container, addressable].into_iter().flatten().fold(system.available_memory(), u64::min)
}
