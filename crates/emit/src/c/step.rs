//! The functions that start a run and take its steps.

use std::collections::BTreeMap;

use folkmoot_model::{Binary, Command, Expr, Gravity, Group, Hazard, Initial, Model};

use super::Writer;
use super::expression::{Temporaries, constant};
use super::text::string;

const RANK: &str = "\
// Only the order of time stamps matters, so each becomes the number of distinct older ones.
static int fm_rank(int stamp, int count, const int *stamps) {
    int rank = 0;
    for (int i = 0; i < count; i++) {
        bool counts = stamps[i] < stamp;
        for (int j = 0; j < i; j++) counts = counts && stamps[j] != stamps[i];
        rank += counts;
    }
    return rank;
}";

impl Writer<'_> {
    pub fn initialise(&mut self) {
        let model = self.model;
        self.code.function(
            "Chooses a state, and says whether it is an initial one.",
            "static bool fm_initialise(void)",
        );
        let mut computed = Vec::new();
        for (variable, field) in model.variables.iter().zip(&self.fields) {
            let values = match &variable.initial {
                Initial::AnyOf(values) => values,
                &Initial::Computed(value) => {
                    computed.push((field.clone(), value));
                    continue;
                }
            };
            let (low, high) = (constant(values[0].low), constant(values[values.len() - 1].high));
            self.code.line(if low == high {
                format!("fm.{field} = {low};")
            } else {
                format!("fm.{field} = CHOOSE({low}, {high});")
            });
            for pair in values.windows(2) {
                self.code.line(format!(
                    "if ({} < (int)fm.{field} && (int)fm.{field} < {}) return false;",
                    pair[0].high, pair[1].low
                ));
            }
        }
        let constraints = model.initial_constraints.iter().copied();
        let mut temporaries =
            self.temporaries(computed.iter().map(|&(_, value)| value).chain(constraints.clone()));
        for (field, value) in computed {
            let value = self.expression(value, &mut temporaries);
            self.code.line(format!("fm.{field} = {value};"));
        }
        constraints.for_each(|constraint| self.require(constraint, "return false;", &mut temporaries));
        self.code.line("return true;");
        self.code.close();
    }

    fn require(&mut self, condition: Expr, otherwise: &str, temporaries: &mut Temporaries) {
        if condition != Expr::TRUE {
            let fails = self.negation(condition, temporaries);
            self.code.line(format!("if ({fails}) {otherwise}"));
        }
    }

    /// Reports each hazard that holds, and then does `stop`.
    pub fn hazards(&mut self, hazards: &[Hazard], stop: &str, temporaries: &mut Temporaries) {
        for hazard in hazards.iter().filter(|hazard| hazard.stops()) {
            let kind = if hazard.gravity == Gravity::Limit { "inconclusive" } else { "fault" };
            let place =
                hazard.span.map(|span| format!(" at {}", self.sources.cite(span))).unwrap_or_default();
            let ending = if hazard.value.is_some() { " ..." } else { "" };
            let what = string(&format!("{kind}{place}: {}{ending}", hazard.message));
            let condition = self.expression(hazard.condition, temporaries);
            self.code.line(format!("if ({condition}) {{ CHECK(false, {what}); {stop} }}"));
        }
    }

    pub fn steps(&mut self) {
        let names: Vec<_> =
            live_commands(self.model).map(|(group, command)| self.command(group, command)).collect();
        self.code.function("Chooses a step, and takes it if it is enabled.", "static bool fm_step(void)");
        self.code.open(format!("switch (CHOOSE(0, {}))", names.len().saturating_sub(1)));
        for (number, name) in names.iter().enumerate() {
            self.code.line(format!("case {number}: return {name}();"));
        }
        self.code.line("default: return false;");
        self.code.close();
        self.code.close();
    }

    fn command(&mut self, group: &Group, command: &Command) -> String {
        let place = command.span.map(|span| (self.sources.cite(span), self.sources.location(span).line));
        let (cited, line) =
            place.map(|(cited, line)| (format!(" ({cited})"), format!("line {line}"))).unwrap_or_default();
        let title = if command.name.is_empty() { &group.name } else { &command.name };
        let name = self.identifiers.fresh(&format!("fm do {} {line}", group.name));
        self.code.function(&format!("{title}{cited}"), format!("static bool {name}(void)"));

        let guards = self.guards(group, command);
        let faults = command.hazards.iter().filter(|hazard| hazard.stops()).map(|hazard| hazard.condition);
        let effects = faults.chain(command.updates.iter().map(|update| update.value));
        let mut temporaries =
            self.temporaries(guards.iter().copied().chain(choice_terms(command)).chain(effects));
        guards.into_iter().for_each(|guard| self.require(guard, "return false;", &mut temporaries));
        for (index, choice) in command.choices.iter().enumerate() {
            let [low, high] = [choice.low, choice.high].map(|end| self.expression(end, &mut temporaries));
            if self.model.exprs.range(choice.low).high > self.model.exprs.range(choice.high).low {
                self.code.line(format!("if (({low}) > ({high})) return false;"));
            }
            self.code.line(format!("const int c_{index} = CHOOSE({low}, {high});"));
            self.require(choice.legal, "return false;", &mut temporaries);
        }
        let read = self.model.exprs.choices_read(temporaries.expressions());
        (0..command.choices.len())
            .filter(|index| !read.contains(index))
            .for_each(|index| self.code.line(format!("(void)c_{index};")));
        self.hazards(&command.hazards, "return false;", &mut temporaries);
        self.updates(command, &mut temporaries);
        self.code.line("return true;");
        self.code.close();
        name
    }

    fn guards(&self, group: &Group, command: &Command) -> Vec<Expr> {
        [group.guard, command.guard]
            .into_iter()
            .flat_map(|guard| self.model.exprs.flatten(Binary::And, guard))
            .collect()
    }

    fn updates(&mut self, command: &Command, temporaries: &mut Temporaries) {
        let model = self.model;
        let mut values: BTreeMap<_, _> = command
            .updates
            .iter()
            .map(|update| (update.variable, self.expression(update.value, temporaries)))
            .collect();
        for (number, order) in model.orders.iter().enumerate() {
            if !order.iter().any(|stamp| values.contains_key(stamp)) {
                continue;
            }
            self.helpers.insert(RANK);
            let raw = order.iter().map(|stamp| {
                values.remove(stamp).unwrap_or_else(|| format!("fm.{}", self.fields[stamp.index()]))
            });
            self.code
                .line(format!("const int stamps_{number}[] = {{{}}};", raw.collect::<Vec<_>>().join(", ")));
            for (index, &stamp) in order.iter().enumerate() {
                values.insert(
                    stamp,
                    format!("fm_rank(stamps_{number}[{index}], {}, stamps_{number})", order.len()),
                );
            }
        }
        self.code.line("struct fm_state fm_next = fm;");
        for (variable, value) in values {
            self.code.line(format!("fm_next.{} = {value};", self.fields[variable.index()]));
        }
        self.code.line("fm = fm_next;");
    }

    pub fn dead_end_test(&mut self) {
        self.code.function("Whether no step is enabled.", "static bool fm_stuck(void)");
        for (group, command) in live_commands(self.model) {
            let guards = self.guards(group, command);
            let mut temporaries = self.temporaries(guards.iter().copied().chain(choice_terms(command)));
            self.code.open("do");
            guards.into_iter().for_each(|guard| self.require(guard, "break;", &mut temporaries));
            for (index, choice) in command.choices.iter().enumerate() {
                let [low, high] = [choice.low, choice.high].map(|end| self.expression(end, &mut temporaries));
                self.code.open(format!("for (int c_{index} = {low}; c_{index} <= ({high}); c_{index}++)"));
                self.require(choice.legal, "continue;", &mut temporaries);
            }
            self.code.line("return false;");
            command.choices.iter().for_each(|_| self.code.close());
            self.code.close_with("} while (false);");
        }
        self.code.line("return true;");
        self.code.close();
    }
}

fn choice_terms(command: &Command) -> impl Iterator<Item = Expr> {
    command.choices.iter().flat_map(|choice| [choice.low, choice.high, choice.legal])
}

/// The commands that can ever be enabled.
fn live_commands(model: &Model) -> impl Iterator<Item = (&Group, &Command)> {
    model.commands().filter(|(group, command)| group.guard != Expr::FALSE && command.guard != Expr::FALSE)
}
