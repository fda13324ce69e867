//! VEsNA bodies: the frames that a mind and its body exchange, and a headless body that stands in for one.

use std::collections::VecDeque;
use std::fmt::Write;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use folkmoot_runtime::{Handle, Hold};
use serde_json::{Value, json};

use crate::fault::{Fallible, Fault};
use crate::logic::Clause;
use crate::mind::{Alarm, Blueprint, Mind, Place, Slot};
use crate::term::{Predicate, Term, TriggerKind};

/// VEsNA's scenarios count on a walk taking less than a second.
const HEADLESS_WALK: Duration = Duration::from_millis(500);
/// How many cycles a signal is held back for an intention that walks and never stops to wait.
const PATIENCE: u32 = 10_000;

/// Connects minds to bodies that run elsewhere.
pub trait Bodies: Send + Sync {
    /// Opens a connection to `url`. From then on `mind` gets each text frame, and at last why the line was lost.
    fn connect(&self, url: &str, mind: Box<dyn FnMut(Result<String, String>) + Send>)
    -> Result<Link, String>;

    /// Told that a body has vanished, just before the run is stopped for it.
    fn vanished(&self, problem: &str);
}

/// Sends a text frame to a body. Dropping it closes the connection.
pub type Link = Box<dyn FnMut(String) + Send>;

/// A command for a body.
pub(crate) struct Frame {
    kind: &'static str,
    data: Value,
}

impl Frame {
    /// One frame serves the bodies of both KQML-S and VEsNA light.
    pub fn walk(arguments: &[Term]) -> Self {
        let data = match arguments {
            [] => json!({"type": "step"}),
            [Term::Number(length)] => json!({"type": "step", "length": length}),
            [target, rest @ ..] => {
                let (target, id) = (target.to_string(), rest.first().and_then(Term::as_number));
                let id = if target == "random" { 0 } else { id.map_or(-1, |id| id as i64) };
                json!({"type": "goto", "id": id, "target": target})
            }
        };
        Self { kind: "walk", data }
    }

    pub fn rotate(arguments: &[Term]) -> Self {
        let target = arguments[0].to_string();
        let data = match arguments.get(1).and_then(Term::as_number) {
            Some(id) => json!({"type": "lookat", "target": target, "id": id as i64}),
            None if matches!(&*target, "left" | "right" | "forward" | "backward") => {
                json!({"type": "direction", "direction": target})
            }
            None => json!({"type": "lookat", "target": target}),
        };
        Self { kind: "rotate", data }
    }

    pub fn jump() -> Self {
        Self { kind: "jump", data: json!({}) }
    }

    pub fn say(arguments: &[Term]) -> Self {
        let text = |index: usize| arguments[index].to_string();
        Self { kind: "say", data: json!({"performative": text(0), "recipient": text(1), "msg": text(2)}) }
    }

    pub fn region(name: &Term) -> Self {
        Self { kind: "region", data: json!({"region": name.to_string()}) }
    }

    pub fn interact(operation: &str, artifact: &Term) -> Self {
        Self { kind: "interact", data: json!({"type": operation, "art_name": artifact.text()}) }
    }

    /// Godot reads frames as ASCII, so all else is escaped.
    fn text(&self, sender: &str) -> String {
        let frame = json!({"sender": sender, "receiver": "body", "type": self.kind, "data": self.data});
        frame.to_string().encode_utf16().fold(String::new(), |mut text, unit| {
            let _ = match u8::try_from(unit).ok().filter(u8::is_ascii) {
                Some(ascii) => text.write_char(ascii.into()),
                None => write!(text, "\\u{unit:04x}"),
            };
            text
        })
    }
}

#[derive(Default)]
pub(crate) struct Embodiment {
    /// Nothing, for a headless body. An open line keeps the system running.
    line: Option<(Link, Hold)>,
    /// Frames from the body, which may speak before the agent has a mailbox.
    inbox: Option<Receiver<String>>,
    arrival: Option<u64>,
    /// The intention that walked last, and its id.
    walker: Option<(Slot, u32)>,
    signals: VecDeque<Term>,
    cycles_held: u32,
}

impl Embodiment {
    /// The body at the address and port that the agent initially believes in.
    pub fn connect(
        bodies: std::sync::Arc<dyn Bodies>,
        agent: &str,
        blueprint: &Blueprint,
        system: &Handle,
    ) -> Result<Self, String> {
        let believed = |name: &str| {
            let mut facts =
                blueprint.beliefs.iter().chain(blueprint.program.beliefs.iter().map(Clause::head));
            let fact = facts.find(|fact| Predicate::of(fact) == Some(Predicate::new(name.into(), 1)));
            let missing =
                || format!("agent `{agent}` has a body, but no initial belief `{name}(...)` to find it by");
            fact.map(|fact| fact.arguments()[0].text().trim_matches('\'').to_owned()).ok_or_else(missing)
        };
        let url = format!("ws://{}:{}", believed("address")?, believed("port")?);
        let (name, address, handle, owner) =
            (agent.to_owned(), url.clone(), system.clone(), std::sync::Arc::clone(&bodies));
        let (frames, inbox) = channel();
        let mind = move |news| match news {
            Ok(frame) => _ = frames.send(frame).map(|()| handle.signal(&name, ())),
            Err(_) if handle.is_stopping() => {}
            Err(why) => {
                owner.vanished(&format!("agent `{name}` has lost its body at {address}: {why}"));
                handle.stop_system(1);
            }
        };
        let link = bodies
            .connect(&url, Box::new(mind))
            .map_err(|why| format!("agent `{agent}` cannot reach its body at {url}: {why}"))?;
        Ok(Self { line: Some((link, system.hold())), inbox: Some(inbox), ..Self::default() })
    }

    pub fn close(&mut self) {
        self.line = None;
    }
}

impl Mind<'_> {
    /// Gives the agent a headless body, unless it has been connected to another.
    pub(crate) fn embody(&mut self) {
        if self.me.body.is_none() && !self.me.platform.has_mentioned_headless_bodies.swap(true, Relaxed) {
            self.context.warn(
                "bodies are headless: each walk just takes half a second. Use `--body godot` for real ones",
            );
        }
        self.me.body.get_or_insert_default();
    }

    pub(crate) fn command_body(&mut self, frame: Frame) -> Fallible<()> {
        let missing =
            || Fault::new("ia_failed", "this agent has no body: give it `ag-class: vesna.VesnaAgent`");
        let mut body = self.me.body.take().ok_or_else(missing)?;
        let text = frame.text(if self.me.platform.has_white_pages { "mind" } else { self.context.name() });
        self.context.note("to_body", &text);
        if frame.kind == "walk" {
            body.walker = self.me.current.map(|slot| (slot, self.me.intentions[slot].id));
        }
        match &mut body.line {
            Some((link, _)) => link(text),
            None if frame.kind == "walk" => {
                self.cancel_alarm(body.arrival);
                body.arrival = Some(self.set_alarm(HEADLESS_WALK, Alarm::Arrive));
            }
            None => {}
        }
        self.me.body = Some(body);
        Ok(())
    }

    pub(crate) fn arrive(&mut self) {
        let signal =
            Term::structure("movement", [Term::atom("completed"), Term::atom("destination_reached")]);
        self.me.body.iter_mut().for_each(|body| body.signals.push_back(signal.clone()));
    }

    fn feel(&mut self, text: String) {
        self.context.note("from_body", &text);
        let frame: Value = serde_json::from_str(&text).unwrap_or_default();
        let field = |name: &str| match &frame["data"][name] {
            Value::String(text) => {
                Some(text.parse().ok().filter(Term::is_ground).unwrap_or_else(|| Term::string(text)))
            }
            value => value.as_f64().map(Term::Number),
        };
        let signal =
            || Some(Term::structure(field("type")?.as_atom()?, [field("status")?, field("reason")?]));
        let sight = || Some(Term::structure("sight", [field("sight")?, field("id")?]));
        match (frame["type"].as_str(), &mut self.me.body) {
            (Some("signal"), Some(body)) if let Some(signal) = signal() => body.signals.push_back(signal),
            (Some("sight"), _) if let Some(sight) = sight() => self.believe(sight.sourced(), false),
            _ => self.context.warn(format!(
                "a frame from the body is ignored: {}",
                text.chars().take(200).collect::<String>()
            )),
        }
    }

    /// Reads the body's frames, and raises its next signal, but not between a walk and the `.wait` that follows
    /// it, where it would be missed. Returns whether there is one.
    pub(crate) fn pass_on_signals(&mut self) -> bool {
        while let Some(frame) = self.me.body.as_ref().and_then(|body| body.inbox.as_ref()?.try_recv().ok()) {
            self.feel(frame);
        }
        let Some(body) = self.me.body.as_mut().filter(|body| !body.signals.is_empty()) else { return false };
        let is_under_way = body.walker.is_some_and(|(slot, id)| {
            let walker = &self.me.intentions[slot];
            walker.id == id && matches!(walker.place, Place::Ready | Place::Deliberating | Place::Woken)
        });
        body.cycles_held += 1;
        if is_under_way && body.cycles_held < PATIENCE {
            return true;
        }
        (body.walker, body.cycles_held) = (None, 0);
        if let Some(signal) = body.signals.pop_front() {
            self.raise_external(TriggerKind::Added, signal.sourced());
        }
        true
    }
}
