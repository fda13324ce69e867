//! The crate's tests, in one program so that they link once.

mod behaviours;
mod conversations;
mod forwarding;
mod kernel;
mod regions;
mod standing;

use std::sync::Arc;
use std::time::Duration;

use folkmoot_runtime::{Agent, Answer, Config, Machine, Me, Message, Outcome, System, Template, Transcript};

const SECOND: Duration = Duration::from_secs(1);

/// A system whose output is kept.
struct Stage {
    system: System,
    transcript: Arc<Transcript>,
}

struct Played {
    lines: Vec<String>,
    warnings: Vec<String>,
    outcome: Outcome,
}

impl Stage {
    fn new() -> Self {
        Self::configured(Config { virtual_time: true, ..Config::default() })
    }

    fn threaded(threads: usize) -> Self {
        Self::configured(Config { threads, ..Config::default() })
    }

    fn configured(config: Config) -> Self {
        let transcript = Arc::new(Transcript::default());
        let timeout = config.timeout.or(Some(60 * SECOND));
        Self { system: System::new(Config { console: transcript.clone(), timeout, ..config }), transcript }
    }

    fn with(self, name: &str, agent: impl Machine) -> Self {
        self.system.spawn(name, agent).unwrap();
        self
    }

    fn run(mut self) -> Played {
        let outcome = self.system.run();
        Played { lines: self.transcript.lines(), warnings: self.transcript.warnings(), outcome }
    }

    /// The printed lines of a run in which nothing goes wrong.
    fn lines(self) -> Vec<String> {
        let played = self.run();
        assert_eq!(played.warnings, [""; 0]);
        assert_eq!(played.outcome.waiting, []);
        assert_eq!(played.outcome.ending, folkmoot_runtime::Ending::Quiet);
        played.lines
    }
}

fn starts(action: impl FnOnce(&mut Me<()>) + Send + 'static) -> Agent {
    Agent::new(()).on_start(action)
}

fn show(me: &mut Me<()>, message: Message) {
    me.print(format!("{} {} from {}", message.act_name(), message.text(), message.sender_name()));
}

fn show_answer(me: &mut Me<()>, answer: Answer) {
    match answer {
        Ok(message) => show(me, message),
        Err(why) => me.print(format!("no answer: {why}")),
    }
}

/// Prints every message.
fn listener() -> Agent {
    Agent::new(()).on(Template::any(), show)
}

/// Asks once, and prints the answer.
fn asker(message: Message) -> Agent {
    starts(|me| me.ask(message, 5 * SECOND, show_answer))
}
