//! Results as one HTML page that needs nothing else.
//!
//! The page is the scripts of `page/` and one JSON object, which `page/data.js` describes. All that rests on a
//! model's semantics is worked out here: the scripts only show it.

mod chart;
mod document;
mod play;
#[cfg(feature = "runs")]
mod recorder;
mod tables;
mod timeline;

use std::io::{self, Write};

use folkmoot_model::{Failure, Model, Outcome, Property, Trace};
use folkmoot_source::Sources;
use serde::Serialize;

pub use chart::{Chart, Entry, Happening};
pub use play::RULES_PLAYED;
#[cfg(feature = "runs")]
pub use recorder::Recorder;
use tables::Tables;
use timeline::{Columns, Timeline};

use crate::names::describe_move;
use crate::{Frequencies, Narrator, Sighting, Story, text};

/// A model, and what it takes to speak of it.
#[derive(Clone, Copy)]
pub struct Topic<'a> {
    /// Set where one file holds several models.
    pub name: Option<&'a str>,
    pub model: &'a Model,
    pub narrator: &'a dyn Narrator,
    pub sources: &'a Sources,
}

/// A report, with a section for each thing that is added to it.
#[derive(Default, Serialize)]
pub struct Page {
    title: String,
    settings: Vec<String>,
    warnings: Vec<String>,
    sections: Vec<Section>,
    #[serde(flatten)]
    tables: Tables,
}

#[derive(Default, Serialize)]
struct Section {
    title: String,
    /// The protocol that it is about.
    owner: Option<String>,
    /// A verdict, `fault`, or nothing.
    status: &'static str,
    /// The bound of the verdict, which goes wherever the verdict does.
    bound: String,
    formula: Option<String>,
    facts: Vec<String>,
    notes: Vec<String>,
    /// What the trace or the chart is.
    heading: &'static str,
    /// What to say at its end.
    ending: Vec<String>,
    timeline: Option<Timeline>,
    chart: Option<chart::Sheet>,
    game: Option<play::Game>,
    frequencies: Option<serde_json::Value>,
}

impl Page {
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// Names a value or an option that the results depend on.
    pub fn add_setting(&mut self, setting: impl Into<String>) {
        self.settings.push(setting.into());
    }

    pub fn add_warning(&mut self, warning: impl Into<String>) {
        self.warnings.push(warning.into());
    }

    /// Adds a verdict. To play against its strategy, check with a preview of [`RULES_PLAYED`] rules, or more.
    pub fn add_outcome(&mut self, topic: Topic, property: &Property, outcome: &Outcome) {
        let mut section = Section {
            status: text::verdict_word(&outcome.verdict),
            bound: text::bound(property),
            formula: (property.name != property.text).then(|| property.text.clone()),
            facts: Vec::from_iter(outcome.engine.map(|engine| format!("decided by the {engine} engine"))),
            notes: text::notes(topic.model, topic.narrator, property, outcome),
            ..Section::about(topic, &property.name)
        };
        if let Some(evidence) = &outcome.evidence {
            if let Some(trace) = text::path_shown(topic.model, evidence) {
                let (story, heading) = match evidence.holds {
                    true => (Story::Witness(property), "Witness"),
                    false => (Story::Counterexample(property), "Counterexample"),
                };
                section.heading = if evidence.play.is_some() { "One play" } else { heading };
                self.tell(&mut section, topic, trace, story);
                section
                    .ending
                    .extend(text::beyond_trace(evidence).map(|left| text::from_here_on(topic.model, left)));
                section
                    .ending
                    .extend(evidence.play.as_ref().map(|_| "this is only one play of the strategy".into()));
            }
            section.game = play::Game::new(topic, property, evidence, &mut self.tables);
            if evidence.strategy.is_some() && section.game.is_none() {
                section
                    .notes
                    .push("the evidence is a strategy that the page cannot hold; -g FILE writes it".into());
            }
        }
        self.sections.push(section);
    }

    /// Adds a fault of the model, with the path to it.
    pub fn add_failure(&mut self, topic: Topic, failure: &Failure) {
        let diagnostic = &failure.diagnostic;
        let mut section = Section {
            status: "fault",
            heading: "Path to the fault",
            facts: Vec::from_iter(diagnostic.span.map(|span| topic.sources.cite(span))),
            notes: Vec::from_iter(diagnostic.hint.clone()),
            ..Section::about(topic, &diagnostic.message)
        };
        if let Some(trace) = &failure.trace {
            self.tell(&mut section, topic, trace, Story::Fault);
            let attempt = failure.attempt.iter().map(|by| describe_move(topic.model, by));
            section.ending.extend(attempt.map(|by| format!("the faulty step: {by}")));
            if let Some(timeline) = &mut section.timeline {
                timeline.fault = self.tables.places(topic.sources, diagnostic.span);
            }
        }
        self.sections.push(section);
    }

    /// Adds a simulated run.
    pub fn add_run(&mut self, topic: Topic, number: usize, trace: &Trace, sightings: &[Sighting]) {
        let violation = |seen: &Sighting| match seen.property.bound {
            Some(bound) if bound as usize == seen.after_steps => {
                format!("violates {} in {bound} steps", seen.property.name)
            }
            _ => format!("violates {}", seen.property.name),
        };
        let mut section = Section {
            heading: "Run",
            facts: sightings.iter().filter(|seen| !seen.satisfied).map(violation).collect(),
            notes: simulation_notes(topic.model),
            ..Section::about(topic, &format!("Run {number}"))
        };
        self.tell(&mut section, topic, trace, Story::Run { number, sightings });
        self.sections.push(section);
    }

    /// Adds the counts of a simulation.
    pub fn add_frequencies(&mut self, topic: Topic, frequencies: &Frequencies) {
        let section = Section {
            frequencies: Some(frequencies.json()),
            notes: simulation_notes(topic.model),
            ..Section::about(topic, "All runs")
        };
        self.sections.push(section);
    }

    pub fn is_empty(&self) -> bool {
        self.sections.is_empty()
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        document::write(out, self)
    }

    fn tell(&mut self, section: &mut Section, topic: Topic, trace: &Trace, story: Story) {
        section.ending = topic.narrator.ending(topic.model, topic.sources, trace, story);
        match topic.narrator.chart(trace, story) {
            Some(chart) => section.chart = Some(chart.sheet(topic.sources, &mut self.tables)),
            None => {
                let columns = Columns::new(topic, &mut self.tables);
                let timeline = Timeline::new(topic, &columns, trace, story, &mut self.tables);
                section.notes.extend(timeline.shortfall());
                section.timeline = Some(timeline);
            }
        }
    }
}

impl Section {
    fn about(topic: Topic, title: &str) -> Self {
        Self { title: title.into(), owner: topic.name.map(String::from), ..Self::default() }
    }
}

fn simulation_notes(model: &Model) -> Vec<String> {
    let mut notes = vec!["a simulation is no proof: a rare schedule may not have come up".to_owned()];
    for note in model.properties.iter().flat_map(|property| &property.scope) {
        if !notes.contains(note) {
            notes.push(note.clone());
        }
    }
    notes
}
