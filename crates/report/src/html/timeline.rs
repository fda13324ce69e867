//! A trace as the page steps through it: the first values, and what each step changes.

use folkmoot_model::{Interpreter, Step, Trace, VarId};
use serde::Serialize;

use super::Topic;
use super::tables::Tables;
use crate::names::{describe_named_move, value};
use crate::{Story, text};

/// The most steps of one trace, and the most values in all the traces of a page.
const MOST_STEPS: usize = 100_000;
const MOST_VALUES: usize = 3_000_000;

/// A variable or a label.
#[derive(PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Column {
    /// The agent or player, or nothing for what is shared.
    owner: String,
    field: String,
    is_label: bool,
}

/// What a page shows of a model's states: its variables, then its labels.
pub struct Columns<'m> {
    interpreter: Interpreter<'m>,
    variables: Vec<VarId>,
    /// Their place in the page's tables.
    pub number: usize,
}

impl<'m> Columns<'m> {
    pub fn new(Topic { model, narrator, .. }: Topic<'m>, tables: &mut Tables) -> Self {
        let (variables, names): (Vec<_>, Vec<_>) = narrator.variables(model).into_iter().unzip();
        let column = |name: &str, is_label| {
            let (owner, field) = name.split_once('.').unwrap_or(("", name));
            Column { owner: owner.into(), field: field.into(), is_label }
        };
        let labels = model.labels.iter().map(|(name, _)| column(name, true));
        let columns = names.iter().map(|name| column(name, false)).chain(labels);
        let number = tables.columns.insert_full(columns.collect()).0;
        Self { interpreter: Interpreter::new(model), variables, number }
    }

    pub fn values(&self, state: &[i32]) -> Vec<Option<i32>> {
        let model = self.interpreter.model;
        let labels = model.labels.iter().map(|&(_, label)| Some(self.interpreter.holds(label, state).into()));
        self.variables.iter().map(|&id| value(model, id, state)).chain(labels).collect()
    }
}

/// A step in words, and where it is written.
#[derive(Serialize)]
pub struct Told {
    text: usize,
    places: Vec<usize>,
}

impl Told {
    pub fn new(topic: Topic, before: &[i32], step: &Step, tables: &mut Tables) -> Self {
        let caption = topic.narrator.caption(topic.model, topic.sources, before, step);
        let text = tables.text(&describe_named_move(topic.model, &step.by, &caption.name));
        Self { text, places: tables.places(topic.sources, caption.places) }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Timeline {
    columns: usize,
    initial: Vec<Option<i32>>,
    steps: Vec<Stride>,
    /// How many steps the trace has, of which the page may hold only the first.
    length: usize,
    loops_to: Option<usize>,
    dead_end: bool,
    /// After so many steps, this is settled, and whether for the good.
    sightings: Vec<(usize, String, bool)>,
    /// Where the fault is that follows the last step.
    pub fault: Vec<usize>,
}

#[derive(Serialize)]
struct Stride {
    #[serde(flatten)]
    told: Told,
    changes: Vec<(usize, Option<i32>)>,
}

impl Timeline {
    pub fn new(topic: Topic, columns: &Columns, trace: &Trace, story: Story, tables: &mut Tables) -> Self {
        let initial = columns.values(&trace.initial);
        let (mut before, mut steps) = (initial.clone(), Vec::new());
        for (taken, step) in trace.steps.iter().enumerate().take(MOST_STEPS) {
            if tables.values >= MOST_VALUES {
                break;
            }
            let after = columns.values(&step.to);
            let changes: Vec<_> =
                after.iter().copied().enumerate().filter(|&(at, value)| before[at] != value).collect();
            // A step's own text and places weigh as much as a few values.
            tables.values += changes.len() + 4;
            steps.push(Stride { told: Told::new(topic, trace.state(taken), step, tables), changes });
            before = after;
        }
        let sightings = if let Story::Run { sightings, .. } = story { sightings } else { &[] };
        let sightings = sightings.iter().map(|seen| (seen.after_steps, text::sighting(seen), seen.satisfied));
        Self {
            columns: columns.number,
            initial,
            steps,
            length: trace.steps.len(),
            loops_to: trace.loops_to,
            dead_end: trace.ends_in_dead_end,
            sightings: sightings.collect(),
            fault: Vec::new(),
        }
    }

    pub fn shortfall(&self) -> Option<String> {
        let (held, length) = (self.steps.len(), self.length);
        (held < length)
            .then(|| format!("the page holds the first {held} of {length} steps; --json has them all"))
    }
}
