//! AgentSpeak programs in, printed lines out.

mod bad_input;
mod bodies;
mod intentions;
mod language;
mod messages;
mod packing;
mod projects;
mod properties;
mod rust;
mod situated;

use std::sync::Arc;

use folkmoot_agentspeak::Project;
use folkmoot_runtime::{Config, Outcome, System, Transcript};

struct Run {
    lines: Vec<String>,
    warnings: Vec<String>,
    outcome: Outcome,
}

impl Run {
    /// What one agent printed.
    fn of(&self, agent: &str) -> Vec<&str> {
        self.lines.iter().filter_map(|line| line.strip_prefix(&format!("[{agent}] "))).collect()
    }
}

fn run_with(config: Config, project: Project, prepare: impl FnOnce(&System)) -> Run {
    let transcript = Arc::new(Transcript::default());
    let timeout = config.timeout.or(Some(std::time::Duration::from_secs(30)));
    let mut system = System::new(Config { console: transcript.clone(), timeout, ..config });
    prepare(&system);
    project.start(&system).unwrap_or_else(|error| panic!("{error}"));
    let outcome = system.run();
    assert_eq!(outcome.crashes, []);
    Run { lines: transcript.lines(), warnings: transcript.warnings(), outcome }
}

fn virtual_time() -> Config {
    Config { virtual_time: true, ..Config::default() }
}

fn run(project: Project) -> Run {
    run_with(virtual_time(), project, |_| {})
}

fn run_agents(agents: &[(&str, &str)]) -> Run {
    run(agents.iter().fold(Project::new(), |project, (name, source)| project.agent(name, *source)))
}

/// What a lone agent prints, joined by spaces. It must not be warned.
#[track_caller]
fn output(source: &str) -> String {
    let run = run_agents(&[("a", source)]);
    assert_eq!(run.warnings, [""; 0]);
    run.of("a").join(" ")
}

/// What a plan body prints.
#[track_caller]
fn body(steps: &str) -> String {
    output(&format!("!main. +!main <- {steps}."))
}

/// Why a project does not start.
fn refusal(project: Project) -> String {
    project.start(&System::default()).err().expect("the project is refused").to_string()
}
