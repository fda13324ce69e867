//! Evidence as a JSON file, in the user's names, with one step, plan or rule on each line.

use std::collections::HashMap;
use std::io::{self, Write};

use folkmoot_model::{
    Evidence, Model, Move, Plan, Property, Purpose, Rule, Slot, State, Step, Strategy, Trace, VarId,
};
use serde_json::{Value, json};

use crate::json::FORMAT;
use crate::names::{find_slot, slot_name, slot_value};
use crate::text::as_written;

pub struct Entry<'a> {
    pub model: &'a Model,
    pub property: &'a Property,
    pub evidence: &'a Evidence,
    /// The property's place among all that were asked about.
    pub number: usize,
}

/// `question` is what it takes to load the same properties again.
pub fn write(out: &mut dyn Write, model_name: &str, question: &Value, entries: &[Entry]) -> io::Result<()> {
    write!(
        out,
        "{{\"format\": {FORMAT}, \"model\": {},\n\"question\": {question},\n\"evidence\": [",
        json!(model_name)
    )?;
    for (at, entry) in entries.iter().enumerate() {
        write!(out, "{}\n{{", if at == 0 { "" } else { "," })?;
        entry.write(out)?;
        write!(out, "}}")?;
    }
    writeln!(out, "\n]}}")
}

fn write_list(out: &mut dyn Write, key: &str, items: impl Iterator<Item = String>) -> io::Result<()> {
    write!(out, ",\n \"{key}\": [")?;
    items
        .enumerate()
        .try_for_each(|(at, item)| write!(out, "{}\n  {item}", if at == 0 { "" } else { "," }))?;
    write!(out, "]")
}

/// The property's temporal claims. A file names them by their place here.
fn claims(model: &Model, property: &Property) -> Vec<usize> {
    model
        .claims_of([property.formula])
        .into_iter()
        .filter(|&claim| model.temporal_claim(claim).is_some())
        .collect()
}

impl Entry<'_> {
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { model, property, evidence, number } = *self;
        let names: Vec<_> = model.variables.iter().map(|variable| json!(variable.name).to_string()).collect();
        let object = |values: &mut dyn Iterator<Item = (usize, i32)>| {
            format!(
                "{{{}}}",
                values
                    .map(|(index, value)| format!("{}: {value}", names[index]))
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        };
        let claims = claims(model, property);
        let purpose = |purpose: Purpose| {
            let place = claims.iter().position(|&claim| claim == purpose.claim);
            let left = (purpose.steps_left > 0).then(|| format!(", \"steps_left\": {}", purpose.steps_left));
            format!(
                "\"claim\": {}, \"is\": {}{}",
                json!(place),
                as_written(model, purpose).1,
                left.unwrap_or_default()
            )
        };
        let verdict = if evidence.holds { "holds" } else { "violated" };
        write!(
            out,
            "\"number\": {number}, \"property\": {}, \"verdict\": \"{verdict}\"",
            json!(property.name)
        )?;
        write_list(
            out,
            "claims",
            claims
                .iter()
                .filter_map(|&claim| model.temporal_claim(claim))
                .map(|temporal| json!(temporal.text).to_string()),
        )?;
        write!(
            out,
            ",\n \"variables\": [{}]",
            evidence.variables.iter().map(|id| &*names[id.index()]).collect::<Vec<_>>().join(", ")
        )?;
        if let Some(trace) = &evidence.trace {
            write!(out, ",\n \"initial\": {}", object(&mut trace.initial.iter().copied().enumerate()))?;
            let step = |(taken, (step, &aim)): (usize, (&Step, &Purpose))| {
                let slots = (if model.scheduler.is_some() { 0 } else { 2 }..step.by.choices.len() + 2)
                    .map(Slot::at_depth);
                let picks: Vec<_> =
                    slots.filter_map(|slot| Some(self.pick(slot, slot.read(&step.by)?))).collect();
                let mut changes = step
                    .to
                    .iter()
                    .copied()
                    .enumerate()
                    .filter(|&(index, value)| trace.state(taken)[index] != value);
                format!(
                    "{{{}, \"play\": {}, \"changes\": {}}}",
                    purpose(aim),
                    json!(picks),
                    object(&mut changes)
                )
            };
            write_list(out, "steps", trace.steps.iter().zip(&evidence.purposes).enumerate().map(step))?;
            write!(
                out,
                ",\n \"loops_to\": {}, \"dead_end\": {}",
                json!(trace.loops_to),
                trace.ends_in_dead_end
            )?;
        }
        let Some(Strategy { rules, plans, .. }) = &evidence.strategy else { return Ok(()) };
        // Only responses are listed and shared. Picks are spelt out wherever they are used.
        let is_response = |plan: &Plan| matches!(plan, Plan::Respond { .. });
        let numbers: Vec<usize> = plans
            .iter()
            .scan(0, |next, plan| Some(std::mem::replace(next, *next + usize::from(is_response(plan)))))
            .collect();
        let spell = |mut plan: usize| {
            let mut picks = Vec::new();
            while let Plan::Pick { slot, value, then } = plans[plan] {
                picks.push(self.pick(slot, value));
                plan = then;
            }
            format!(
                "\"play\": {}{}",
                json!(picks),
                if is_response(&plans[plan]) {
                    format!(", \"respond\": {}", numbers[plan])
                } else {
                    String::new()
                }
            )
        };
        let rule = |rule: &Rule| {
            let mut values = evidence.variables.iter().map(|id| id.index()).zip(rule.state.iter().copied());
            format!("{{{}, \"when\": {}, {}}}", purpose(rule.purpose), object(&mut values), spell(rule.plan))
        };
        write_list(out, "rules", rules.iter().map(rule))?;
        let response = |plan: &Plan| {
            let Plan::Respond { slot, arms } = plan else { return None };
            let arm = |&(value, then): &(i32, usize)| {
                format!("{{\"to\": {}, {}}}", json!(self.pick(*slot, value)), spell(then))
            };
            Some(format!("[{}]", arms.iter().map(arm).collect::<Vec<_>>().join(", ")))
        };
        write_list(out, "responses", plans.iter().filter_map(response))
    }

    fn pick(&self, slot: Slot, value: i32) -> [String; 2] {
        [slot_name(self.model, slot), slot_value(self.model, slot, value)]
    }
}

/// Reads one element of a file's `evidence`, or says what in it does not fit the model.
pub fn read(model: &Model, property: &Property, entry: &Value) -> Result<Evidence, String> {
    let ids = model.variable_ids().map(|id| (model.variable(id).name.as_str(), id)).collect();
    let mut reader = Reader {
        model,
        ids,
        claims: claims(model, property),
        plans: vec![Plan::Done],
        responses: Vec::new(),
    };
    let holds = match entry["verdict"].as_str() {
        Some(verdict @ ("holds" | "violated")) => verdict == "holds",
        _ => return Err(misfit("a verdict", &entry["verdict"])),
    };
    let variables: Vec<_> = list(&entry["variables"])?
        .iter()
        .map(|name| reader.variable(name.as_str().unwrap_or_default()))
        .collect::<Result<_, _>>()?;
    let mut evidence = Evidence { holds, variables, ..Evidence::default() };
    if !entry["initial"].is_null() {
        evidence.trace = Some(reader.trace(entry, &mut evidence.purposes)?);
    }
    if !entry["rules"].is_null() {
        list(&entry["responses"])?.iter().try_for_each(|response| reader.response(response))?;
        let rule = |rule: &Value| {
            let state = evidence
                .variables
                .iter()
                .map(|&id| integer(&rule["when"][&model.variable(id).name]))
                .collect::<Result<_, _>>()?;
            Ok(Rule { purpose: reader.purpose(rule)?, state, plan: reader.plan(rule)? })
        };
        let rules = list(&entry["rules"])?.iter().map(rule).collect::<Result<_, String>>()?;
        evidence.strategy = Some(Strategy { rules, plans: reader.plans, is_complete: true });
    }
    Ok(evidence)
}

struct Reader<'a> {
    model: &'a Model,
    ids: HashMap<&'a str, VarId>,
    claims: Vec<usize>,
    plans: Vec<Plan>,
    /// The plan of each response read so far.
    responses: Vec<usize>,
}

impl Reader<'_> {
    fn variable(&self, name: &str) -> Result<VarId, String> {
        self.ids.get(name).copied().ok_or_else(|| format!("the model has no variable `{name}`"))
    }

    fn assign(&self, mut state: State, values: &Value) -> Result<State, String> {
        for (name, value) in values.as_object().ok_or_else(|| misfit("values by name", values))? {
            state[self.variable(name)?.index()] = integer(value)?;
        }
        Ok(state)
    }

    fn trace(&self, entry: &Value, purposes: &mut Vec<Purpose>) -> Result<Trace, String> {
        let initial = self.assign(
            self.model.variables.iter().map(|variable| variable.range.low).collect(),
            &entry["initial"],
        )?;
        let (loops_to, ends_in_dead_end) =
            (entry["loops_to"].as_u64().map(|step| step as usize), entry["dead_end"] == true);
        let mut trace = Trace { initial, steps: Vec::new(), loops_to, ends_in_dead_end };
        for step in list(&entry["steps"])? {
            let mut by = Move::default();
            for pick in list(&step["play"])? {
                match self.pick(pick)? {
                    (Slot::Group, group) => by.group = group as usize,
                    (Slot::Command, command) => by.command = command as usize,
                    (Slot::Choice(index), value) if index == by.choices.len() => by.choices.push(value),
                    _ => return Err(misfit("the next choice of the move", pick)),
                }
            }
            trace.steps.push(Step { by, to: self.assign(trace.last().clone(), &step["changes"])? });
            purposes.push(self.purpose(step)?);
        }
        Ok(trace)
    }

    fn purpose(&self, entry: &Value) -> Result<Purpose, String> {
        let claim = *element(&self.claims, &entry["claim"])?;
        let is = entry["is"].as_bool().ok_or_else(|| misfit("true or false", &entry["is"]))?;
        let purpose =
            Purpose { claim, truth: true, steps_left: entry["steps_left"].as_u64().unwrap_or(0) as u32 };
        Ok(Purpose { truth: as_written(self.model, purpose).1 == is, ..purpose })
    }

    fn pick(&self, pair: &Value) -> Result<(Slot, i32), String> {
        let found = pair[0]
            .as_str()
            .zip(pair[1].as_str())
            .and_then(|(name, value)| find_slot(self.model, name, value));
        found.ok_or_else(|| misfit("a move of the model", pair))
    }

    fn plan(&mut self, entry: &Value) -> Result<usize, String> {
        let mut then =
            if entry["respond"].is_null() { 0 } else { *element(&self.responses, &entry["respond"])? };
        for pick in list(&entry["play"])?.iter().rev() {
            let (slot, value) = self.pick(pick)?;
            self.plans.push(Plan::Pick { slot, value, then });
            then = self.plans.len() - 1;
        }
        Ok(then)
    }

    fn response(&mut self, response: &Value) -> Result<(), String> {
        let (slot, _) = self.pick(&response[0]["to"])?;
        let arms = list(response)?
            .iter()
            .map(|arm| Ok((self.pick(&arm["to"])?.1, self.plan(arm)?)))
            .collect::<Result<_, String>>()?;
        self.plans.push(Plan::Respond { slot, arms });
        self.responses.push(self.plans.len() - 1);
        Ok(())
    }
}

fn misfit(wanted: &str, found: &Value) -> String {
    format!("expected {wanted}, found {}", found.to_string().chars().take(80).collect::<String>())
}

fn list(value: &Value) -> Result<&Vec<Value>, String> {
    value.as_array().ok_or_else(|| misfit("a list", value))
}

fn integer(value: &Value) -> Result<i32, String> {
    value
        .as_i64()
        .and_then(|number| number.try_into().ok())
        .ok_or_else(|| misfit("a variable's value", value))
}

fn element<'a, T>(items: &'a [T], index: &Value) -> Result<&'a T, String> {
    index
        .as_u64()
        .and_then(|index| items.get(index as usize))
        .ok_or_else(|| misfit(&format!("a number below {}", items.len()), index))
}
