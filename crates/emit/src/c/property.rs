//! The main loop, and the properties as assertions on one run.
//!
//! Unbounded liveness becomes safety as in Biere, Artho and Schuppan, "Liveness Checking as Safety
//! Checking" (2002): the run may remember a state while it waits for the goal, and must not come back to it.

use folkmoot_model::{Claim, Formula, Horizon, Model, Property, Temporal};
use folkmoot_source::{Diagnostic, Diagnostics};

use super::Writer;
use super::expression::Temporaries;
use super::text::{comment, string};

/// One thing that a property asks of every run. Its formulas speak of single states.
pub(super) enum Monitor {
    /// No state of the first steps, or of any, satisfies this.
    Never(Formula, Option<u32>),
    /// The goal comes before so many steps with `hold` until then, or else `last` is true after them.
    Within { goal: Formula, hold: Formula, count: u32, last: Formula },
    /// The goal follows each state that satisfies all the triggers; without them, the initial state.
    Eventually { triggers: Option<Vec<Formula>>, goal: Formula },
}

pub(super) fn monitors<'m>(
    model: &'m Model,
    warnings: &mut Diagnostics,
) -> Vec<(&'m Property, Vec<Monitor>)> {
    let watched = |property: &'m Property| {
        let found = monitors_of(model, property.formula);
        if found.is_none() {
            let message =
                format!("`{}` is not about single runs, so the C program leaves it out", property.name);
            warnings.push(
                Diagnostic::warning("not-in-c", message)
                    .at(property.span)
                    .hint("`folkmoot check` decides it"),
            );
        }
        Some((property, found?))
    };
    model.properties.iter().filter_map(watched).collect()
}

fn is_local(model: &Model, formula: Formula) -> bool {
    model.claims_of([formula]).into_iter().all(|claim| model.temporal_claim(claim).is_none())
}

fn monitors_of(model: &Model, formula: Formula) -> Option<Vec<Monitor>> {
    let temporal = match model.claim(formula.claim) {
        _ if is_local(model, formula) => return Some(vec![Monitor::Never(!formula, Some(0))]),
        Claim::All(parts) if !formula.negated => {
            let each = parts.iter().map(|&part| monitors_of(model, part)).collect::<Option<Vec<_>>>()?;
            return Some(each.into_iter().flatten().collect());
        }
        Claim::Temporal(temporal) if temporal.is_controlled_by(model, formula.negated) => temporal,
        _ => return None,
    };
    let (Temporal { goal, hold, horizon, .. }, local) =
        (temporal, temporal.parts().all(|part| is_local(model, part)));
    let monitor = match (formula.negated, *horizon) {
        (false, Horizon::Steps { count, last }) if local => {
            Monitor::Within { goal: *goal, hold: *hold, count, last }
        }
        _ if !model.is_never(!*hold) => return None,
        (false, Horizon::Unbounded) if local => Monitor::Eventually { triggers: None, goal: *goal },
        (true, Horizon::Steps { count, last }) if local && last == *goal => Monitor::Never(last, Some(count)),
        (true, Horizon::Unbounded) if local => Monitor::Never(*goal, None),
        (true, Horizon::Unbounded) => response(model, *goal)?,
        _ => return None,
    };
    Some(vec![monitor])
}

/// Reads `bad` as "the triggers hold, and the goal is not inevitable".
fn response(model: &Model, bad: Formula) -> Option<Monitor> {
    let parts = match model.claim(bad.claim) {
        Claim::All(parts) if !bad.negated => parts.clone(),
        _ => vec![bad],
    };
    let (triggers, temporal): (Vec<_>, Vec<_>) = parts.into_iter().partition(|&part| is_local(model, part));
    let [temporal] = temporal[..] else { return None };
    match monitors_of(model, !temporal)?[..] {
        [Monitor::Eventually { triggers: None, goal }] => {
            Some(Monitor::Eventually { triggers: Some(triggers), goal })
        }
        _ => None,
    }
}

impl Writer<'_> {
    pub fn main(&mut self, watched: &[(&Property, Vec<Monitor>)]) {
        let model = self.model;
        let monitors: Vec<_> = watched
            .iter()
            .flat_map(|(property, own)| own.iter().map(move |monitor| (*property, monitor)))
            .collect();
        let claims = model.claims_of(watched.iter().map(|(property, _)| property.formula));
        // A run that ends early matters only to what waits for something.
        let sees_dead_ends = monitors.iter().any(|(_, monitor)| !matches!(monitor, Monitor::Never(..)))
            || claims.iter().any(|&claim| matches!(model.claim(claim), Claim::DeadEnd));
        if sees_dead_ends {
            self.dead_end_test();
        }
        if monitors.iter().any(|(_, monitor)| matches!(monitor, Monitor::Eventually { .. })) {
            self.state_comparison();
        }

        self.code.function("One run, with the properties asserted in each state.", "int main(void)");
        self.code.line("INSIST(fm_initialise());");
        monitors.iter().enumerate().for_each(|(number, (_, monitor))| self.declare(number, monitor));
        self.code.open("for (unsigned long fm_steps = 0;; fm_steps++)");
        self.code.line("OBSERVE(fm_steps);");
        let hazards = watched.iter().flat_map(|(property, _)| &property.hazards).chain(&model.hazards);
        let atoms = claims
            .iter()
            .filter_map(|&claim| if let Claim::Atom(atom) = model.claim(claim) { Some(*atom) } else { None });
        let mut temporaries = self.temporaries(hazards.map(|hazard| hazard.condition).chain(atoms));
        watched
            .iter()
            .for_each(|(property, _)| self.hazards(&property.hazards, "return 0;", &mut temporaries));
        if sees_dead_ends {
            self.code.line("const bool fm_dead_end = fm_stuck();");
        }
        for (number, (property, monitor)) in monitors.iter().enumerate() {
            self.code.line(format!("// {}", comment(&property.text)));
            self.watch(
                number,
                monitor,
                &string(&format!("property violated: {}", property.name)),
                &mut temporaries,
            );
        }
        let needed = watched.iter().map(|(property, _)| property.bound).collect::<Option<Vec<_>>>();
        if let Some(steps) = self.options.steps.or(needed.and_then(|bounds| bounds.into_iter().max())) {
            self.code.line(format!("if (fm_steps == {steps}) return 0;"));
        }
        self.hazards(&model.hazards, "return 0;", &mut temporaries);
        if sees_dead_ends {
            self.code.line("if (fm_dead_end) continue; // The last state repeats for ever.");
        }
        self.code.line("INSIST(fm_step());");
        self.code.close();
        self.code.close();
    }

    fn state_comparison(&mut self) {
        self.code.function(
            "Whether the run is in this state.",
            "static bool fm_is_at(const struct fm_state *other)",
        );
        for field in &self.fields {
            self.code.line(format!("if (fm.{field} != other->{field}) return false;"));
        }
        self.code.line("return true;");
        self.code.close();
    }

    fn declare(&mut self, number: usize, monitor: &Monitor) {
        match monitor {
            Monitor::Never(..) => {}
            Monitor::Within { .. } => self.code.line(format!("bool waiting_{number} = true;")),
            Monitor::Eventually { triggers, .. } => {
                self.code.line(format!(
                    "bool waiting_{number} = {}, has_saved_{number} = false;",
                    triggers.is_none()
                ));
                self.code.line(format!("struct fm_state saved_{number} = fm;"));
            }
        }
    }

    fn watch(&mut self, number: usize, monitor: &Monitor, what: &str, temporaries: &mut Temporaries) {
        let waiting = format!("waiting_{number}");
        match monitor {
            &Monitor::Never(bad, count) => {
                let good = self.formula(!bad, temporaries);
                let limit = count.map(|count| format!("if (fm_steps <= {count}) ")).unwrap_or_default();
                self.code.line(format!("{limit}CHECK({good}, {what});"));
            }
            &Monitor::Within { goal, hold, count, last } => {
                let last = self.formula(last, temporaries);
                self.code.line(format!("if ({waiting} && fm_steps == {count}) CHECK({last}, {what});"));
                let reached = self.formula(goal, temporaries);
                self.code.line(format!("if (fm_steps == {count} || {reached}) {waiting} = false;"));
                if !self.model.is_never(!hold) {
                    let hold = self.formula(hold, temporaries);
                    self.code.line(format!("if ({waiting}) CHECK({hold}, {what});"));
                }
            }
            Monitor::Eventually { triggers, goal } => {
                if let Some(triggers) = triggers {
                    let triggered = self.conjunction(triggers, temporaries);
                    self.code.line(format!("if ({triggered}) {waiting} = true;"));
                }
                let (reached, has_saved) = (self.formula(*goal, temporaries), format!("has_saved_{number}"));
                self.code.line(format!("if ({reached}) {waiting} = {has_saved} = false;"));
                self.code.line(format!("CHECK(!({has_saved} && fm_is_at(&saved_{number})), {what});"));
                self.code.line(format!("if ({waiting} && !{has_saved} && CHOOSE(0, 1)) {{ saved_{number} = fm; {has_saved} = true; }}"));
            }
        }
    }

    /// A formula about one state, as an operand.
    fn formula(&mut self, formula: Formula, temporaries: &mut Temporaries) -> String {
        let text = match self.model.claim(formula.claim) {
            Claim::Atom(atom) if formula.negated => {
                return format!("({})", self.negation(*atom, temporaries));
            }
            Claim::Atom(atom) => format!("({})", self.expression(*atom, temporaries)),
            Claim::DeadEnd => "fm_dead_end".into(),
            Claim::All(parts) => format!("({})", self.conjunction(parts, temporaries)),
            Claim::Temporal(_) => unreachable!("monitors hold no temporal formula"),
        };
        if formula.negated { format!("!{text}") } else { text }
    }

    fn conjunction(&mut self, parts: &[Formula], temporaries: &mut Temporaries) -> String {
        let parts: Vec<_> = parts.iter().map(|&part| self.formula(part, temporaries)).collect();
        if parts.is_empty() { "true".into() } else { parts.join(" && ") }
    }
}
