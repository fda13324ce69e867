//! How often simulated runs satisfied each property.

use std::fmt::Write;

use folkmoot_model::Model;
use serde_json::{Value, json};

/// The point that 97.5% of a standard normal distribution lies below.
const Z: f64 = 1.959_963_984_540_054;

pub struct Frequencies<'m> {
    model: &'m Model,
    steps: u32,
    runs: u64,
    dead_ends: u64,
    /// The runs whose start was not drawn uniformly.
    searched_starts: u64,
    /// For each property, the runs that violated it and those that satisfied it.
    counts: Vec<[u64; 2]>,
}

impl<'m> Frequencies<'m> {
    pub fn new(model: &'m Model, steps: u32) -> Self {
        let counts = vec![[0; 2]; model.properties.len()];
        Self { model, steps, runs: 0, dead_ends: 0, searched_starts: 0, counts }
    }

    /// Counts a run, given the properties that it settled, each with whether it was satisfied.
    pub fn add(
        &mut self,
        settled: impl IntoIterator<Item = (usize, bool)>,
        starts_uniformly: bool,
        ends_in_dead_end: bool,
    ) {
        self.runs += 1;
        self.dead_ends += u64::from(ends_in_dead_end);
        self.searched_starts += u64::from(!starts_uniformly);
        settled
            .into_iter()
            .for_each(|(property, satisfied)| self.counts[property][usize::from(satisfied)] += 1);
    }

    pub fn text(&self) -> String {
        let Self { runs, steps, dead_ends, .. } = self;
        let mut text = format!("{runs} runs of up to {steps} steps; {dead_ends} stopped at a dead end\n");
        for (property, &[violated, satisfied]) in self.model.properties.iter().zip(&self.counts) {
            let (name, unsettled) = (&property.name, runs - violated - satisfied);
            // Rounded outward, so that a rare violation never shows as none.
            let [low, high] = self.interval(violated, satisfied).map(|end| end * 1e4);
            let (low, high) = (low.floor() / 100.0, high.ceil() / 100.0);
            let _ = write!(text, "{name}: held in {satisfied} of {runs} runs");
            if unsettled > 0 {
                let _ = write!(text, ", and {unsettled} did not settle it");
            }
            let _ = writeln!(text, " (95% confidence interval: {low:.2}% to {high:.2}%)");
        }
        text + &self.sampling() + "\n"
    }

    pub fn json(&self) -> Value {
        let properties =
            self.model.properties.iter().zip(&self.counts).map(|(property, &[violated, satisfied])| {
                json!({
                    "property": property.name,
                    "satisfied": satisfied,
                    "violated": violated,
                    "unsettled": self.runs - violated - satisfied,
                    "frequency": satisfied as f64 / self.runs as f64,
                    "interval": self.interval(violated, satisfied),
                })
            });
        json!({
            "runs": self.runs,
            "steps": self.steps,
            "dead_ends": self.dead_ends,
            "searched_starts": self.searched_starts,
            "sampling": self.sampling(),
            "confidence": 0.95,
            "properties": properties.collect::<Vec<_>>(),
        })
    }

    /// It covers the chance that a run satisfies the property, whichever way the unsettled ones would go.
    fn interval(&self, violated: u64, satisfied: u64) -> [f64; 2] {
        [wilson_low(satisfied, self.runs), 1.0 - wilson_low(violated, self.runs)]
    }

    fn sampling(&self) -> String {
        let starts = match self.searched_starts {
            0 => "Each run started in an initial state drawn uniformly among all.".into(),
            count => format!(
                "The assumptions are too tight to draw from: {count} of the starts were found by a search and then shuffled, which favours some initial states."
            ),
        };
        let steps = match self.model.scheduler {
            Some(_) => "Each step drew uniformly who goes next, then the action, then each of its choices.",
            None => "In each step every player drew uniformly among its legal actions.",
        };
        format!("{starts} {steps}")
    }
}

/// The lower end of Wilson's score interval (JASA 22, 1927), which stays sound near 0 and 1.
fn wilson_low(successes: u64, trials: u64) -> f64 {
    if successes == 0 {
        return 0.0;
    }
    let (successes, trials) = (successes as f64, trials as f64);
    let spread = Z * (successes * (trials - successes) / trials + Z * Z / 4.0).sqrt();
    (successes + Z * Z / 2.0 - spread) / (trials + Z * Z)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The worked examples of Newcombe, Statistics in Medicine 17 (1998), table I.
    #[test]
    fn intervals_match_published_ones() {
        for (successes, trials, ends) in [(81, 263, [2553, 3662]), (0, 20, [0, 1611]), (1, 29, [61, 1718])] {
            let found = [wilson_low(successes, trials), 1.0 - wilson_low(trials - successes, trials)];
            assert_eq!(found.map(|end| (end * 1e4).round() as i32), ends);
        }
    }
}
