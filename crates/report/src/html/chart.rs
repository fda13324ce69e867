//! A sequence chart: who said what to whom, in order.

use folkmoot_source::{Sources, Span};
use serde::Serialize;

use super::tables::{Set, Tables, as_list, intern};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Happening {
    /// A message, shown at the moment when it is sent.
    #[default]
    Message,
    /// A message that is still on its way when the next thing happens.
    Departure,
    /// The end of the last departure with the same sender, receiver and act.
    Arrival,
    Lost,
    Overheard,
    /// The agent enters its `room`.
    Moved,
    Printed,
    Warned,
    /// Something that one agent does or undergoes.
    Local,
    /// A step of an agent's reasoning, which is shown on request.
    Reasoning,
}

/// One row of a chart. What does not apply is left empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct Entry<'a> {
    pub happening: Happening,
    pub seconds: Option<f64>,
    /// The sender, or the agent that it happens to.
    pub agent: &'a str,
    /// The receiver or the bystander.
    pub other: &'a str,
    /// A performative, or the name of a protocol's message.
    pub act: &'a str,
    pub text: &'a str,
    pub conversation: &'a str,
    /// Where the agent is.
    pub room: &'a str,
    /// More, for whoever selects the row.
    pub detail: &'a str,
    pub span: Option<Span>,
    /// Whether this is what went wrong.
    pub is_culprit: bool,
}

/// An [`Entry`] with its texts as numbers, of which 0 is the empty text.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub happening: Happening,
    seconds: Option<f64>,
    /// The agent, the other, the act, the text, the conversation, the room and the detail.
    pub texts: [usize; 7],
    span: Option<Span>,
    is_culprit: bool,
}

/// What a [`Narrator`](crate::Narrator) or a recorder fills, entry by entry.
pub struct Chart {
    /// What the chart does and does not show.
    pub(super) caption: String,
    texts: Set<String>,
    lanes: Set<usize>,
    pub(super) rows: Vec<Row>,
    /// The size of the texts.
    pub(super) bytes: usize,
}

/// A chart as the page reads it.
#[derive(Serialize)]
pub(super) struct Sheet {
    caption: String,
    #[serde(serialize_with = "as_list")]
    texts: Set<String>,
    #[serde(serialize_with = "as_list")]
    lanes: Set<usize>,
    rows: Vec<(Happening, Option<f64>, [usize; 7])>,
    /// By row, if any has one.
    places: Vec<Vec<usize>>,
    culprits: Vec<usize>,
}

impl Chart {
    pub fn new(caption: impl Into<String>) -> Self {
        let texts = Set::from_iter([String::new()]);
        Self { caption: caption.into(), texts, lanes: Set::default(), rows: Vec::new(), bytes: 0 }
    }

    /// Gives an agent the next column, if it has none. An entry does so too.
    pub fn add_agent(&mut self, name: &str) {
        if !name.is_empty() {
            let name = self.text(name);
            self.lanes.insert(name);
        }
    }

    pub fn push(&mut self, entry: Entry) {
        let Entry { happening, seconds, agent, other, span, is_culprit, .. } = entry;
        let texts = [agent, other, entry.act, entry.text, entry.conversation, entry.room, entry.detail];
        let texts = texts.map(|text| self.text(text));
        self.lanes.insert(texts[0]);
        self.add_agent(other);
        self.rows.push(Row { happening, seconds, texts, span, is_culprit });
    }

    pub(super) fn text(&mut self, text: &str) -> usize {
        let known = self.texts.len();
        let number = if text.is_empty() { 0 } else { intern(&mut self.texts, text) };
        self.bytes += if number == known { text.len() } else { 0 };
        number
    }

    pub(super) fn sheet(self, sources: &Sources, tables: &mut Tables) -> Sheet {
        let Self { caption, texts, lanes, rows, .. } = self;
        let cited = rows.iter().rposition(|row| row.span.is_some()).map_or(0, |last| last + 1);
        Sheet {
            caption,
            texts,
            lanes,
            places: rows[..cited].iter().map(|row| tables.places(sources, row.span)).collect(),
            culprits: (0..rows.len()).filter(|&at| rows[at].is_culprit).collect(),
            rows: rows.iter().map(|row| (row.happening, row.seconds, row.texts)).collect(),
        }
    }
}
