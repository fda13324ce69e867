//! A trace as JSON Lines.

use std::io::{self, BufWriter, Write};
use std::time::Duration;

use folkmoot_acl::{Message, Text, json::to_value};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::{Exit, Loss, TraceEvent, Tracer};

/// Each line carries it, so that any part of a trace can be read alone.
const FORMAT: u32 = 1;

/// Writes one object for each event, which starts with `time` in seconds, `event` and `agent`.
pub struct JsonlTracer(Mutex<io::Result<BufWriter<Box<dyn Write + Send>>>>);

impl JsonlTracer {
    pub fn new(writer: impl Write + Send + 'static) -> Self {
        Self(Mutex::new(Ok(BufWriter::with_capacity(1 << 16, Box::new(writer)))))
    }

    /// Flushes. It fails if any line could not be written.
    pub fn finish(&self) -> io::Result<()> {
        match &mut *self.0.lock() {
            Ok(writer) => writer.flush(),
            Err(error) => Err(io::Error::new(error.kind(), error.to_string())),
        }
    }
}

impl Tracer for JsonlTracer {
    fn record(&self, time: Duration, event: &TraceEvent) {
        let (name, agent, details) = describe(event);
        let (seconds, micros) = (time.as_secs(), time.subsec_micros());
        let start = format!(r#"{{"time":{seconds}.{micros:06},"event":"{name}","agent":{}"#, json!(agent));
        let line = details.iter().fold(start, |line, (key, value)| format!(r#"{line},"{key}":{value}"#));
        let mut state = self.0.lock();
        if let Ok(writer) = &mut *state
            && let Err(error) = writeln!(writer, r#"{line},"format":{FORMAT}}}"#)
        {
            *state = Err(error);
        }
    }
}

fn describe<'a>(event: &TraceEvent<'a>) -> (&'static str, &'a str, Vec<(&'static str, Value)>) {
    let region = |region: Option<&Text>| json!(region.map(Text::as_str));
    let addressed = |message: &Message| {
        let receiver = message.receivers().first().map(|receiver| receiver.name.as_str());
        vec![("to", json!(receiver)), ("message", to_value(message))]
    };
    match *event {
        TraceEvent::Spawned { agent } => ("spawned", agent, vec![]),
        TraceEvent::Ended { agent, why } => {
            let why = match why {
                Exit::Done | Exit::SystemEnded => "done",
                Exit::Killed => "killed",
                Exit::Panicked => "panicked",
            };
            ("ended", agent, vec![("why", json!(why))])
        }
        TraceEvent::Sent { message } => ("sent", message.sender_name(), addressed(message)),
        TraceEvent::Overheard { agent, message } => {
            ("overheard", agent, vec![("message", to_value(message))])
        }
        TraceEvent::Lost { message, why } => {
            let mut details = addressed(message);
            details.push(("why", json!(why.to_string())));
            if let Loss::OutOfEarshot { speaker, receiver } = why {
                details.extend([("sender_region", region(speaker)), ("receiver_region", region(receiver))]);
            }
            ("lost", message.sender_name(), details)
        }
        TraceEvent::Moved { agent, from, to } => {
            ("moved", agent, vec![("from", region(from)), ("to", region(to))])
        }
        TraceEvent::Timer { agent } => ("timer", agent, vec![]),
        TraceEvent::Printed { agent, line } => ("printed", agent, vec![("text", json!(line))]),
        TraceEvent::Warned { agent, warning } => ("warned", agent, vec![("text", json!(warning))]),
        TraceEvent::Note { agent, kind, detail } => {
            ("note", agent, vec![("kind", json!(kind)), ("text", json!(detail.to_string()))])
        }
    }
}
