//! Simulated runs as a table: one row for each state, one column for each variable.

use folkmoot_model::{Model, Trace};

use crate::Sighting;
use crate::names::{describe_move, shown, value};

pub fn header(model: &Model) -> String {
    let variables = shown(model).map(|id| &model.variable(id).name);
    let names =
        variables.chain(model.properties.iter().map(|property| &property.name)).map(|name| text(name));
    row(["run", "step", "move"].map(String::from).into_iter().chain(names))
}

/// An undefined value is an empty cell, and so is a property until the run settles it.
pub fn rows(model: &Model, number: usize, run: &Trace, sightings: &[Sighting]) -> String {
    let state = |taken: usize| {
        let by = taken.checked_sub(1).map(|step| text(&describe_move(model, &run.steps[step].by)));
        let values = shown(model).map(|id| value(model, id, run.state(taken)).map(|value| value.to_string()));
        let verdicts = model.properties.iter().map(|property| {
            let seen = sightings
                .iter()
                .find(|seen| std::ptr::eq(seen.property, property) && seen.after_steps <= taken)?;
            Some(if seen.satisfied { "satisfied" } else { "violated" }.into())
        });
        row([Some(number.to_string()), Some(taken.to_string()), by]
            .into_iter()
            .chain(values)
            .chain(verdicts)
            .map(Option::unwrap_or_default))
    };
    (0..=run.steps.len()).map(state).collect()
}

/// Keeps a spreadsheet from taking the text for a formula.
fn text(text: &str) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{text}") } else { text.into() }
}

fn row(cells: impl Iterator<Item = String>) -> String {
    let mut writer = ::csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
    writer.write_record(cells).expect("writing to memory succeeds");
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}
