//! Results as `--json` prints them.

use folkmoot_model::{Counts, Evidence, Failure, Model, Move, Outcome, Property, Trace, VarId};
use serde_json::{Map, Value, json};

use crate::names::{changed, describe_move, value};
use crate::text::{notes, verdict_word};
use crate::{Narrator, Sighting};

/// The number in every JSON object and evidence file. It rises when a field changes its meaning.
pub const FORMAT: u64 = 1;

pub fn outcome(
    model: &Model,
    narrator: &dyn Narrator,
    property: &Property,
    outcome: &Outcome,
    seconds: f64,
) -> Value {
    json!({
        "property": property.name,
        "formula": property.text,
        "verdict": verdict_word(&outcome.verdict),
        "bound": property.bound,
        "engine": outcome.engine,
        "seconds": seconds,
        "notes": notes(model, narrator, property, outcome),
        "evidence": outcome.evidence.as_ref().and_then(|found| evidence(model, found)),
    })
}

fn evidence(model: &Model, evidence: &Evidence) -> Option<Value> {
    let rules =
        evidence.strategy.as_ref().map(|strategy| strategy.is_complete.then_some(strategy.rules.len()));
    match (&evidence.trace, rules) {
        (Some(found), _) if !found.steps.is_empty() || rules.is_none() => {
            let mut trace = trace(model, found);
            trace["has_strategy"] = rules.is_some().into();
            Some(trace)
        }
        (_, rules) => rules.map(|rules| {
            let play = evidence.play.as_ref().map(|play| trace(model, play));
            json!({"kind": "strategy", "steps": null, "rules": rules, "play": play})
        }),
    }
}

pub fn trace(model: &Model, trace: &Trace) -> Value {
    let values = |ids: Vec<VarId>, state: &[i32]| -> Map<_, _> {
        ids.into_iter().map(|id| (model.variable(id).name.clone(), value(model, id, state).into())).collect()
    };
    let steps = trace.steps.iter().enumerate().map(|(taken, step)| {
        let mut entry = chosen(model, &step.by);
        entry["changes"] = values(changed(model, Some(trace.state(taken)), &step.to), &step.to).into();
        entry
    });
    json!({
        "kind": if trace.loops_to.is_some() { "lasso" } else { "trace" },
        "steps": trace.steps.len(),
        "initial": values(changed(model, None, &trace.initial), &trace.initial),
        "trace": steps.collect::<Vec<_>>(),
        "loops_to": trace.loops_to,
        "dead_end": trace.ends_in_dead_end,
    })
}

fn chosen(model: &Model, by: &Move) -> Value {
    let choices = by.command(model).choices.iter().zip(&by.choices);
    let choices: Map<_, _> =
        choices.map(|(choice, &value)| (choice.name.clone(), choice.describe(value).into())).collect();
    json!({"move": describe_move(model, by), "choices": choices})
}

pub fn failure(model: &Model, failure: &Failure) -> Option<Value> {
    let mut path = trace(model, failure.trace.as_ref()?);
    path["faulty_step"] = failure.attempt.as_ref().map(|by| chosen(model, by)).into();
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

pub fn run(model: &Model, run: &Trace, sightings: &[Sighting]) -> Value {
    let sighting = |seen: &Sighting| json!({"property": seen.property.name, "satisfied": seen.satisfied, "step": seen.after_steps});
    let mut run = trace(model, run);
    run["properties"] = sightings.iter().map(sighting).collect();
    run
}
