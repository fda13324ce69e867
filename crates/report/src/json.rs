//! Results as `--json` prints them.

use folkmoot_model::{Counts, Evidence, Failure, Model, Move, Outcome, Property, Trace};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use crate::names::{changed, describe_move, value};
use crate::text::{notes, verdict_word};
use crate::{Narrator, Sighting};

/// The number in every JSON object and evidence file. It rises when a field changes its meaning.
pub const FORMAT: u64 = 1;

/// An object with one entry that may be huge, and so is only worked out as it is written.
pub struct Object<Last> {
    pub entries: Value,
    last: (&'static str, Last),
}

impl<Last: Serialize> Serialize for Object<Last> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        for (key, value) in self.entries.as_object().into_iter().flatten() {
            object.serialize_entry(key, value)?;
        }
        object.serialize_entry(self.last.0, &self.last.1)?;
        object.end()
    }
}

pub struct Steps<'a>(&'a Model, &'a Trace);

impl Serialize for Steps<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(model, trace) = self;
        serializer.collect_seq(trace.steps.iter().enumerate().map(|(taken, step)| {
            let mut entry = chosen(model, &step.by);
            entry["changes"] = values(model, Some(trace.state(taken)), &step.to).into();
            entry
        }))
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Shown<'a> {
    Trace(Object<Steps<'a>>),
    Strategy(Object<Option<Object<Steps<'a>>>>),
}

pub fn outcome<'a>(
    model: &'a Model,
    narrator: &dyn Narrator,
    property: &Property,
    outcome: &'a Outcome,
    seconds: f64,
) -> Object<impl Serialize + use<'a>> {
    let entries = json!({
        "property": property.name,
        "formula": property.text,
        "verdict": verdict_word(&outcome.verdict),
        "bound": property.bound,
        "engine": outcome.engine,
        "seconds": seconds,
        "notes": notes(model, narrator, property, outcome),
    });
    Object { entries, last: ("evidence", outcome.evidence.as_ref().and_then(|found| evidence(model, found))) }
}

fn evidence<'a>(model: &'a Model, evidence: &'a Evidence) -> Option<Shown<'a>> {
    let rules =
        evidence.strategy.as_ref().map(|strategy| strategy.is_complete.then_some(strategy.rules.len()));
    match (&evidence.trace, rules) {
        (Some(found), _) if !found.steps.is_empty() || rules.is_none() => {
            let mut trace = trace(model, found);
            trace.entries["has_strategy"] = rules.is_some().into();
            Some(Shown::Trace(trace))
        }
        (_, rules) => rules.map(|rules| {
            let last = ("play", evidence.play.as_ref().map(|play| trace(model, play)));
            Shown::Strategy(Object {
                entries: json!({"kind": "strategy", "steps": null, "rules": rules}),
                last,
            })
        }),
    }
}

fn trace<'a>(model: &'a Model, trace: &'a Trace) -> Object<Steps<'a>> {
    let entries = json!({
        "kind": if trace.loops_to.is_some() { "lasso" } else { "trace" },
        "steps": trace.steps.len(),
        "initial": values(model, None, &trace.initial),
        "loops_to": trace.loops_to,
        "dead_end": trace.ends_in_dead_end,
    });
    Object { entries, last: ("trace", Steps(model, trace)) }
}

fn values(model: &Model, before: Option<&[i32]>, state: &[i32]) -> Map<String, Value> {
    let entry = |id| (model.variable(id).name.clone(), value(model, id, state).into());
    changed(model, before, state).into_iter().map(entry).collect()
}

fn chosen(model: &Model, by: &Move) -> Value {
    let choices = by.command(model).choices.iter().zip(&by.choices);
    let choices: Map<_, _> =
        choices.map(|(choice, &value)| (choice.name.clone(), choice.describe(value).into())).collect();
    Value::from_iter([("move", Value::from(describe_move(model, by))), ("choices", choices.into())])
}

pub fn failure<'a>(model: &'a Model, failure: &'a Failure) -> Option<Object<Steps<'a>>> {
    let mut path = trace(model, failure.trace.as_ref()?);
    path.entries["faulty_step"] = failure.attempt.as_ref().map(|by| chosen(model, by)).into();
    Some(path)
}

pub fn counts(counts: &Counts) -> [(String, Value); 3] {
    [
        ("states", &counts.states),
        ("initial_states", &counts.initial_states),
        ("data_states", &counts.data_states),
    ]
    .map(|(name, count)| (name.into(), count.to_string().into()))
}

pub fn run<'a>(model: &'a Model, run: &'a Trace, sightings: &[Sighting]) -> Object<Steps<'a>> {
    let sighting = |&Sighting { property, satisfied, after_steps, .. }: &Sighting| json!({"property": property.name, "satisfied": satisfied, "step": after_steps});
    let mut run = trace(model, run);
    run.entries["properties"] = sightings.iter().map(sighting).collect();
    run
}
