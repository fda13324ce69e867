//! `folkmoot run`: running agents.

#[cfg(feature = "net")]
mod network;
mod records;

use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use folkmoot::agents::{BufferedConsole, Config, Ending, Handle, Outcome, Project, StartError, System};

use self::records::Records;
use super::console::{self, failure};
use super::{Status, signals};

/// How many waiting intentions are listed when a run ends.
const WAITS_SHOWN: usize = 50;

#[derive(clap::Args)]
pub struct Args {
    /// A project (.mas2j, .jcm), or one .asl file for each agent
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Fix the agents' random numbers; with --virtual-time, the whole run [default: random]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Jump over waits, on one thread
    #[arg(long)]
    virtual_time: bool,
    /// The most threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    threads: Option<u16>,
    /// End the run after this much real time
    #[arg(long, value_name = "SECONDS", value_parser = console::seconds)]
    timeout: Option<Duration>,
    #[command(flatten)]
    records: records::Args,
    /// What stands behind each `vesna.VesnaAgent`
    #[cfg(feature = "net")]
    #[arg(long, value_enum, default_value_t = Body::Headless)]
    body: Body,
    #[cfg(feature = "net")]
    #[command(flatten)]
    network: network::Args,
}

#[cfg(feature = "net")]
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Body {
    /// A built-in body, whose walks just take half a second
    Headless,
    /// A WebSocket server at the `address` and `port` that the agent believes in
    Godot,
}

/// Standard output, which ends the run if it cannot be written.
struct Output(Arc<OnceLock<Handle>>);

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut out = io::stdout().lock();
        let written = out.write_all(bytes).and_then(|()| out.flush());
        written.map(|()| bytes.len()).inspect_err(|_| self.0.get().into_iter().for_each(Handle::interrupt))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn run(args: Args) -> Status {
    let project = args.files.iter().fold(folkmoot::agents::project(), Project::file);
    #[cfg(feature = "net")]
    let project = args.network.place(project);
    #[cfg(feature = "net")]
    if args.body == Body::Godot {
        return run_embodied(&args, project);
    }
    run_project(&args, project, || None)
}

#[cfg(feature = "net")]
fn run_embodied(args: &Args, project: Project) -> Status {
    if args.virtual_time {
        let problem =
            "`--body godot` cannot be used with `--virtual-time`, since a real body takes real time\n";
        clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, problem).exit();
    }
    match folkmoot::agents::GodotBodies::new() {
        Ok(bodies) => run_project(args, project.bodies(bodies.clone()), || bodies.finish().err()),
        Err(error) => failure(&format!("cannot use the network: {error}")),
    }
}

/// `finish_bodies` closes their connections, and returns what went wrong with one, if anything did.
fn run_project(args: &Args, project: Project, finish_bodies: impl FnOnce() -> Option<String>) -> Status {
    let records = match Records::open(&args.records) {
        Ok(records) => records,
        Err(status) => return status,
    };
    let running = Arc::new(OnceLock::new());
    let output = Arc::new(BufferedConsole::new(Output(Arc::clone(&running)), io::stderr()));
    let seed = args.seed.unwrap_or_else(|| RandomState::new().hash_one(()) >> 32);
    let mut system = System::new(Config {
        threads: args.threads.map_or(0, usize::from),
        virtual_time: args.virtual_time,
        seed,
        timeout: args.timeout,
        console: output.clone(),
        tracer: records.tracer(),
        ..Config::default()
    });
    let handle = running.get_or_init(|| system.handle()).clone();
    #[cfg(feature = "net")]
    let name = project.name().map(String::from);
    let started = match project.start(&system) {
        Ok(started) => started,
        Err(StartError::Input { diagnostics, sources }) => {
            console::show_diagnostics(&diagnostics, &sources);
            return Status::BadInput;
        }
        Err(StartError::Body(problem) | StartError::Extension(problem)) => return failure(&problem),
    };
    if let Err(problem) = args.records.protect(&started) {
        console::remark(&format!("error: {problem}\n"));
        return Status::BadInput;
    }
    console::remark(&started.warnings(console::is_coloured()));
    #[cfg(feature = "net")]
    if let Err(error) = args.network.connect(&system, name.as_deref(), &started, args.timeout) {
        return failure(&error.to_string());
    }
    signals::on_interrupt(move || handle.interrupt());
    let outcome = system.run();
    // Freeing the agents one by one would only delay the exit.
    std::mem::forget(system);
    let lost_body = finish_bodies();
    if let Err(status) = records.finish(&outcome, args, seed) {
        return status;
    }
    match output.finish() {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => return Status::Failed,
        Err(error) => return failure(&format!("cannot write the output: {error}")),
        Ok(()) => {}
    }
    if let Some(problem) = lost_body {
        return failure(&problem);
    }
    let status = conclude(&outcome);
    if args.virtual_time && args.seed.is_none() && status == Status::Violated {
        console::remark(&format!("`--seed {seed}` repeats this run\n"));
    }
    match outcome.ending {
        Ending::Stopped(code) if code != 0 => std::process::exit(code),
        _ => status,
    }
}

/// Says how the run ended, unless that was plain.
fn conclude(outcome: &Outcome) -> Status {
    let mut waiting = Vec::from_iter(&outcome.waiting);
    waiting.sort_by_key(|(_, wait)| !wait.on_ask);
    let (heading, status) = match outcome.ending {
        Ending::TimedOut => ("the time is up", Status::Undecided),
        Ending::Interrupted => ("the run was interrupted", Status::Undecided),
        _ if waiting.is_empty() => ("", Status::Done),
        _ if waiting[0].1.on_ask => {
            ("nothing more can happen, and a question is unanswered", Status::Violated)
        }
        _ => ("nothing more can happen", Status::Done),
    };
    if !heading.is_empty() {
        let mut report = format!("{heading}\n");
        report.extend(
            waiting
                .iter()
                .take(WAITS_SHOWN)
                .map(|(agent, wait)| format!("  {agent} waits for {}\n", wait.what)),
        );
        if waiting.len() > WAITS_SHOWN {
            report += &format!("  and {} more intentions wait\n", waiting.len() - WAITS_SHOWN);
        }
        console::remark(&report);
    }
    match outcome.crashes.first() {
        Some(crash) => failure(&format!(
            "agent `{}` crashed, which is a bug in Folkmoot: {}",
            crash.agent, crash.message
        )),
        // A run that its agents stopped has coped with the loss.
        None => match outcome.outages.first().filter(|_| outcome.ending == Ending::Quiet) {
            Some(outage) => failure(&format!("the run is incomplete: {outage}")),
            None => status,
        },
    }
}
