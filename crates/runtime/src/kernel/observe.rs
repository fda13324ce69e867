//! What a run shows: printed lines and trace events.

use std::fmt;
use std::io::Write;
use std::time::Duration;

use folkmoot_acl::{Message, Text};
use parking_lot::Mutex;

use super::Exit;

/// Where agents print. Calls come from several threads.
pub trait Console: Send + Sync {
    /// A line that `agent` prints.
    fn print(&self, agent: &str, line: &str);

    /// Text to show as it is, with no name before it and no line end after it.
    fn write(&self, text: &str);

    fn warn(&self, agent: &str, warning: &str);

    /// Called when the system pauses, every so often while it is busy, and when it ends.
    fn flush(&self) {}
}

pub(super) struct Terminal;

// A closed pipe is no reason to bring an agent down, so errors are ignored.
impl Console for Terminal {
    fn print(&self, agent: &str, line: &str) {
        let _ = writeln!(std::io::stdout(), "[{agent}] {line}");
    }

    fn write(&self, text: &str) {
        let _ = std::io::stdout().write_all(text.as_bytes());
    }

    fn warn(&self, agent: &str, warning: &str) {
        let _ = writeln!(std::io::stderr(), "[{agent}] warning: {warning}");
    }

    fn flush(&self) {
        let _ = std::io::stdout().flush();
    }
}

/// A console that keeps what it is given, for tests.
#[derive(Default)]
pub struct Transcript {
    output: Mutex<String>,
    warnings: Mutex<Vec<String>>,
}

impl Transcript {
    /// The printed lines, each as `[agent] text`.
    pub fn lines(&self) -> Vec<String> {
        self.output.lock().lines().map(str::to_owned).collect()
    }

    /// The warnings, each as `[agent] text`.
    pub fn warnings(&self) -> Vec<String> {
        self.warnings.lock().clone()
    }
}

impl Console for Transcript {
    fn print(&self, agent: &str, line: &str) {
        self.write(&format!("[{agent}] {line}\n"));
    }

    fn write(&self, text: &str) {
        self.output.lock().push_str(text);
    }

    fn warn(&self, agent: &str, warning: &str) {
        self.warnings.lock().push(format!("[{agent}] {warning}"));
    }
}

/// Records a run. Calls come from several threads, and must not call back into the system.
pub trait Tracer: Send + Sync {
    fn record(&self, time: Duration, event: &TraceEvent);
}

/// Something that happened in a run.
#[derive(Clone, Copy)]
pub enum TraceEvent<'a> {
    Spawned {
        agent: &'a str,
    },
    Ended {
        agent: &'a str,
        why: Exit,
    },
    /// A message to one receiver. If it is never read, `Lost` follows.
    Sent {
        message: &'a Message,
    },
    Overheard {
        agent: &'a str,
        message: &'a Message,
    },
    Lost {
        message: &'a Message,
        why: Loss<'a>,
    },
    Moved {
        agent: &'a str,
        from: Option<&'a Text>,
        to: Option<&'a Text>,
    },
    Timer {
        agent: &'a str,
    },
    Printed {
        agent: &'a str,
        line: &'a str,
    },
    Warned {
        agent: &'a str,
        warning: &'a str,
    },
    /// Something inside an agent, such as a new belief or goal.
    Note {
        agent: &'a str,
        kind: &'a str,
        detail: &'a dyn fmt::Display,
    },
}

/// Why a message reached nobody.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss<'a> {
    NoReceiver,
    UnknownAgent,
    /// The receiver ended before it read the message.
    ReceiverEnded,
    /// The speaker's and the receiver's regions differ, or one of them is in none.
    OutOfEarshot {
        speaker: Option<&'a Text>,
        receiver: Option<&'a Text>,
    },
    /// It could not be carried to another process, or was not read there. It may have been, if the text says so.
    Network(&'a str),
}

impl fmt::Display for Loss<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::NoReceiver => "it names no receiver",
            Self::UnknownAgent => "there is no such agent",
            Self::ReceiverEnded => "the receiver has ended",
            Self::OutOfEarshot { .. } => "the receiver is out of earshot",
            Self::Network(why) => why,
        })
    }
}
