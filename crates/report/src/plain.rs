//! Traces for a language with no layout of its own: each move, and what it changed.

use folkmoot_model::{Model, Trace};
use folkmoot_source::Sources;

use crate::names::{assignments, changed, describe_move};
use crate::{Narrator, Story};

pub struct PlainNarrator;

/// Of a long trace that is evidence, only so many steps at each end are told.
const STEPS_AT_EACH_END: usize = 15;

impl Narrator for PlainNarrator {
    fn tell(&self, model: &Model, _: &Sources, trace: &Trace, story: Story) -> String {
        let (mut lines, count) = (Vec::new(), trace.steps.len());
        let (mut omitted, mut sightings) =
            (STEPS_AT_EACH_END + 1..count.saturating_sub(STEPS_AT_EACH_END), &[][..]);
        if let Story::Run { number, sightings: seen } = story {
            lines.push(format!("run {number}"));
            (omitted, sightings) = (0..0, seen);
        }
        for taken in 0..=count {
            let state = trace.state(taken);
            let values = |before| assignments(model, &changed(model, before, state), state).join(", ");
            if taken == 0 {
                lines.push(format!("  start    {}", values(None)));
            } else if !omitted.contains(&taken) {
                lines.push(format!("  step {taken:<3} {}", describe_move(model, &trace.steps[taken - 1].by)));
                lines.extend(
                    Some(values(Some(trace.state(taken - 1))))
                        .filter(|changes| !changes.is_empty())
                        .map(|changes| format!("           => {changes}")),
                );
            } else if taken == omitted.start {
                lines.push(format!("  ...      {} steps, which --json shows", omitted.len()));
            }
            for sighting in sightings.iter().filter(|sighting| sighting.after_steps == taken) {
                lines.push(format!("           {}", crate::text::sighting(sighting)));
            }
        }
        match trace.loops_to {
            Some(start) if start + 1 == count => lines.push(format!("  step {count} repeats for ever")),
            Some(start) => lines.push(format!("  steps {} to {count} repeat for ever", start + 1)),
            None if trace.ends_in_dead_end => lines.push("  nothing more can happen".into()),
            None => {}
        }
        lines.iter().map(|line| line.trim_end().to_owned() + "\n").collect()
    }
}
