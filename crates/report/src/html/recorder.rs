//! Recording a run of agents as a sequence chart.

use std::borrow::Cow;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use foldhash::HashMap;
use folkmoot_runtime::{Ending, Exit, Loss, Message, Outcome, Text, TraceEvent, Tracer};
use folkmoot_source::Sources;

use super::{Chart, Entry, Happening, Page, Section};

/// A chart ends at so many events, or at so much text.
const MOST_EVENTS: usize = 300_000;
const MOST_BYTES: usize = 32 << 20;
/// Steps of reasoning are counted apart, so that they crowd out no message.
const MOST_REASONING: usize = 50_000;
const MOST_BYTES_OF_A_TEXT: usize = 2_000;
const WAITS_SHOWN: usize = 20;

const CAPTION: &str =
    "An arrow is a message at the moment when it was sent. Its receiver may have read it later.";

const CAPTION_WITH_CARRIER: &str = "An arrow is a message at the moment when the simulated network let it \
    through, which it may do twice. Its sender may have sent it earlier, and its receiver may have read it later.";

/// A [`Tracer`] that keeps a run for [`Page::add_recording`].
#[derive(Default)]
pub struct Recorder(Mutex<Recording>);

impl Recorder {
    /// For a run in which the agent of this name, if it appears, only delays and repeats what others send. It
    /// gets no line, and the chart says what its arrows mean.
    pub fn with_carrier(name: &'static str) -> Self {
        Self(Mutex::new(Recording { carrier: Some(name), ..Recording::default() }))
    }
}

struct Recording {
    chart: Chart,
    carrier: Option<&'static str>,
    rooms: HashMap<String, Text>,
    /// The rows that say of an earlier message that it was never read.
    unread: Vec<usize>,
    agents: usize,
    sent: usize,
    overheard: usize,
    events: usize,
    reasoning: usize,
    /// How many events were recorded, once the chart is full.
    cut_at: Option<usize>,
}

impl Default for Recording {
    fn default() -> Self {
        Self {
            chart: Chart::new(CAPTION),
            carrier: None,
            rooms: HashMap::default(),
            unread: Vec::new(),
            agents: 0,
            sent: 0,
            overheard: 0,
            events: 0,
            reasoning: 0,
            cut_at: None,
        }
    }
}

impl Tracer for Recorder {
    fn record(&self, time: Duration, event: &TraceEvent) {
        let mut recording = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if recording.admits(event) {
            recording.add(time.as_micros() as f64 / 1e6, event);
        }
    }
}

impl Recording {
    /// Counts the event, and says whether there is room for it.
    fn admits(&mut self, event: &TraceEvent) -> bool {
        match event {
            TraceEvent::Spawned { agent } | TraceEvent::Ended { agent, .. } | TraceEvent::Timer { agent }
                if self.carrier == Some(agent) =>
            {
                self.chart.caption = CAPTION_WITH_CARRIER.into();
                return false;
            }
            TraceEvent::Spawned { .. } => self.agents += 1,
            TraceEvent::Sent { .. } => self.sent += 1,
            TraceEvent::Overheard { .. } => self.overheard += 1,
            TraceEvent::Note { .. } | TraceEvent::Timer { .. } => {
                self.reasoning += 1;
                return self.reasoning <= MOST_REASONING && self.cut_at.is_none();
            }
            _ => {}
        }
        if self.events == MOST_EVENTS || self.chart.bytes > MOST_BYTES {
            self.cut_at.get_or_insert(self.events);
        }
        self.events += 1;
        self.cut_at.is_none()
    }

    fn add(&mut self, seconds: f64, event: &TraceEvent) {
        let local = |happening, agent, act| Entry { happening, agent, act, ..Entry::default() };
        match *event {
            TraceEvent::Spawned { agent } => {
                self.chart.add_agent(agent);
                self.push(seconds, local(Happening::Reasoning, agent, "starts"));
            }
            TraceEvent::Ended { agent, why } => {
                let (happening, act) = match why {
                    Exit::SystemEnded => (Happening::Reasoning, "ends with the run"),
                    Exit::Done => (Happening::Local, "ends"),
                    Exit::Killed => (Happening::Local, "is killed"),
                    Exit::Panicked => (Happening::Warned, "crashes"),
                };
                self.rooms.remove(agent);
                self.push(seconds, local(happening, agent, act));
            }
            TraceEvent::Sent { message } => self.say(seconds, Happening::Message, message, None, ""),
            TraceEvent::Overheard { agent, message } => {
                let names: Vec<_> = message.receivers().iter().map(|to| to.name.as_str()).collect();
                let detail = format!("it was said to {}", names.join(", "));
                self.say(seconds, Happening::Overheard, message, Some(agent), &detail);
            }
            TraceEvent::Lost { message, why } => {
                let was_sent = matches!(why, Loss::ReceiverEnded | Loss::Network(_));
                self.unread.extend(was_sent.then_some(self.chart.rows.len()));
                self.say(seconds, Happening::Lost, message, None, &explain(why));
            }
            TraceEvent::Moved { agent, to, .. } => {
                match to {
                    Some(room) => self.rooms.insert(agent.into(), room.clone()),
                    None => self.rooms.remove(agent),
                };
                self.push(seconds, local(Happening::Moved, agent, ""));
            }
            TraceEvent::Timer { agent } => self.push(seconds, local(Happening::Reasoning, agent, "timer")),
            TraceEvent::Printed { agent, line } => {
                self.push(seconds, Entry { text: line, ..local(Happening::Printed, agent, "") })
            }
            TraceEvent::Warned { agent, warning } => {
                self.push(seconds, Entry { text: warning, ..local(Happening::Warned, agent, "warning") })
            }
            TraceEvent::Note { agent, kind, detail } => {
                let text = &detail.to_string();
                self.push(seconds, Entry { text, ..local(Happening::Reasoning, agent, kind) })
            }
        }
    }

    fn say(&mut self, seconds: f64, happening: Happening, said: &Message, to: Option<&str>, detail: &str) {
        let (agent, receiver) = (said.sender_name(), said.receivers().first().map_or("", |to| &to.name));
        // Without an id, a question and its answers are a conversation, which goes by who asked.
        let conversation = match (said.conversation_id(), said.in_reply_to(), said.reply_with()) {
            (Some(id), ..) => id.to_string(),
            (None, Some(id), _) => format!("{id} of {receiver}"),
            (None, None, Some(id)) => format!("{id} of {agent}"),
            (None, None, None) => String::new(),
        };
        let (other, act, text) = (to.unwrap_or(receiver), said.act_name(), &said.text());
        let conversation = &conversation;
        self.push(
            seconds,
            Entry { happening, agent, other, act, text, conversation, detail, ..Entry::default() },
        );
    }

    fn push(&mut self, seconds: f64, entry: Entry) {
        let room = self.rooms.get(entry.agent).map_or("", Text::as_str);
        let (text, detail) = (&shortened(entry.text), &shortened(entry.detail));
        self.chart.push(Entry { seconds: Some(seconds), room, text, detail, ..entry });
    }

    /// Draws a message that was sent and never read as one lost arrow. Mailboxes keep their order, so of equal
    /// messages it is the last that were not read.
    fn merge_unread(&mut self) {
        let rows = &mut self.chart.rows;
        let (mut losses, mut is_merged) =
            (HashMap::<[usize; 5], Vec<usize>>::default(), vec![false; rows.len()]);
        for at in (0..rows.len()).rev() {
            let [agent, other, act, text, conversation, ..] = rows[at].texts;
            let message = [agent, other, act, text, conversation];
            if self.unread.pop_if(|last| *last == at).is_some() {
                losses.entry(message).or_default().push(at);
            } else if rows[at].happening == Happening::Message
                && let Some(loss) = losses.get_mut(&message).and_then(Vec::pop)
            {
                let [.., why] = rows[loss].texts;
                let [.., detail] = &mut rows[at].texts;
                *detail = why;
                (rows[at].happening, is_merged[loss]) = (Happening::Lost, true);
            }
        }
        let mut is_merged = is_merged.into_iter();
        rows.retain(|_| is_merged.next() == Some(false));
    }
}

fn explain(why: Loss) -> String {
    let Loss::OutOfEarshot { receiver: Some(room), .. } = why else { return why.to_string() };
    format!("{why}, in {room}")
}

fn shortened(text: &str) -> Cow<'_, str> {
    match text.floor_char_boundary(MOST_BYTES_OF_A_TEXT) {
        end if end == text.len() => text.into(),
        end => format!("{}… ({} bytes in all)", &text[..end], text.len()).into(),
    }
}

impl Page {
    /// Adds a run that has ended, and empties the recorder.
    pub fn add_recording(&mut self, recorder: &Recorder, outcome: &Outcome) {
        let mut run = std::mem::take(&mut *recorder.0.lock().unwrap_or_else(PoisonError::into_inner));
        run.merge_unread();
        let title = match outcome.ending {
            Ending::Quiet => "The run went on until nothing more could happen".into(),
            Ending::Stopped(0) => "The run was stopped".into(),
            Ending::Stopped(code) => format!("The run was stopped, with exit code {code}"),
            Ending::TimedOut => "The time was up".into(),
            Ending::Interrupted => "The run was interrupted".into(),
        };
        let counts = [
            (run.agents, if run.agents == 1 { "agent" } else { "agents" }),
            (run.sent, if run.sent == 1 { "message sent" } else { "messages sent" }),
            (run.overheard, "overheard"),
            (outcome.lost as usize, "lost"),
        ];
        let facts =
            counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}"));
        let facts = facts.chain([format!("{:.3} s", outcome.elapsed.as_secs_f64())]).collect();

        let crashes =
            outcome.crashes.iter().map(|crash| format!("{} crashed: {}", crash.agent, crash.message));
        let mut notes: Vec<_> = crashes.chain(outcome.outages.iter().cloned()).collect();
        notes.extend(run.cut_at.map(|held| {
            format!("the chart holds the first {held} of {} events; --trace writes them all", run.events)
        }));
        if run.reasoning > MOST_REASONING {
            run.chart.caption +=
                &format!(" Of the agents' reasoning, at most the first {MOST_REASONING} steps are kept.");
        }
        let mut waiting = Vec::from_iter(&outcome.waiting);
        waiting.sort_by_key(|(_, wait)| !wait.on_ask);
        let waits =
            waiting.iter().take(WAITS_SHOWN).map(|(agent, wait)| format!("{agent} waits for {}", wait.what));
        let more =
            (waiting.len() > WAITS_SHOWN).then(|| format!("and {} more wait", waiting.len() - WAITS_SHOWN));
        let ending = waits.chain(more).collect();

        let chart = Some(run.chart.sheet(&Sources::new(), &mut self.tables));
        self.sections.push(Section {
            title,
            heading: "Messages",
            facts,
            notes,
            ending,
            chart,
            ..Section::default()
        });
    }
}
