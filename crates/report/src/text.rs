//! Results as a person reads them.

use std::fmt::Write;

use folkmoot_model::{
    Evidence, Failure, Model, Outcome, Plan, Property, Purpose, Role, Slot, Strategy, Trace, VarId, Verdict,
};
use folkmoot_source::Sources;

use crate::names::{abridge, assignments, describe_move, slot_name, slot_value};
use crate::{Narrator, Sighting, Story};

/// How many rules of a strategy are shown, and how many lines for each.
pub const RULES_SHOWN: usize = 4;
const LINES_PER_RULE: usize = 4;
const VARIABLES_SHOWN: usize = 12;

pub fn verdict_word(verdict: &Verdict) -> &'static str {
    match verdict {
        Verdict::Holds => "holds",
        Verdict::Violated => "violated",
        Verdict::Unknown(_) => "unknown",
    }
}

/// What to add to a verdict that speaks only of so many steps.
pub fn bound(property: &Property) -> String {
    let plural = if property.bound == Some(1) { "" } else { "s" };
    property.bound.map(|bound| format!(", in runs of up to {bound} step{plural}")).unwrap_or_default()
}

/// What qualifies a verdict: why it is unknown, what it covers, and what the language has to add.
pub fn notes(model: &Model, narrator: &dyn Narrator, property: &Property, outcome: &Outcome) -> Vec<String> {
    if let Verdict::Unknown(reason) = &outcome.verdict {
        return vec![reason.clone()];
    }
    let mut notes = property.scope.clone();
    match &outcome.evidence {
        Some(evidence) => notes.extend(narrator.remark(
            model,
            property,
            evidence.holds,
            evidence.play.as_ref().or(evidence.trace.as_ref()),
        )),
        None => notes.push("time or memory ran out while the evidence was worked out".into()),
    }
    let mut paths = outcome.evidence.iter().flat_map(|evidence| evidence.trace.iter().chain(&evidence.play));
    if paths.any(|path| path.loops_to.is_some_and(|start| path.state(start) != path.last())) {
        notes.push(
            "variables that the property does not depend on differ from one round of the loop to the next"
                .into(),
        );
    }
    notes
}

/// The verdict, its notes, and its evidence in short.
pub fn outcome(
    model: &Model,
    narrator: &dyn Narrator,
    sources: &Sources,
    property: &Property,
    outcome: &Outcome,
    seconds: f64,
) -> String {
    let mut out = format!("{}: {}", verdict_word(&outcome.verdict), property.name);
    if property.name != property.text {
        write!(out, " = {}", property.text).ok();
    }
    out += &bound(property);
    out += &outcome.engine.map_or("\n".into(), |engine| format!("  [{engine}, {seconds:.3} s]\n"));
    out.extend(notes(model, narrator, property, outcome).iter().map(|note| format!("  {note}\n")));
    let Some(evidence) = &outcome.evidence else { return out };
    out.extend(evidence.play.as_ref().map(|_| "  one play of the strategy below:\n"));
    if let Some(trace) = path_shown(model, evidence) {
        let story = if evidence.holds { Story::Witness(property) } else { Story::Counterexample(property) };
        out += &narrator.tell(model, sources, trace, story);
    }
    let has_rule = |purpose: &Purpose| {
        evidence.strategy.iter().flat_map(|strategy| &strategy.rules).any(|rule| rule.purpose == *purpose)
    };
    for purpose in beyond_trace(evidence).filter(|purpose| !has_rule(purpose)) {
        writeln!(out, "  {}", from_here_on(model, purpose)).ok();
    }
    if let Some(strategy) = &evidence.strategy {
        out.extend(preview(model, evidence, strategy).iter().map(|line| format!("  {line}\n")));
    }
    out
}

/// The path that illustrates the evidence, if one does.
pub(crate) fn path_shown<'e>(model: &Model, evidence: &'e Evidence) -> Option<&'e Trace> {
    let is_telling =
        |trace: &&Trace| !trace.steps.is_empty() || evidence.strategy.is_none() || model.scheduler.is_some();
    evidence.play.as_ref().or(evidence.trace.as_ref().filter(is_telling))
}

/// What is left to show at the end of that path.
pub(crate) fn beyond_trace(evidence: &Evidence) -> impl Iterator<Item = Purpose> {
    evidence.beyond_trace.iter().copied().filter(|_| evidence.trace.is_some() && evidence.play.is_none())
}

pub(crate) fn from_here_on(model: &Model, purpose: Purpose) -> String {
    let (text, truth) = as_written(model, purpose);
    format!("from this state on, {text} is {truth}")
}

pub fn sighting(seen: &Sighting) -> String {
    let verb = if seen.satisfied { "satisfies" } else { "violates" };
    let so_far =
        if seen.property.bound == Some(seen.after_steps as u32) { ", as far as it goes" } else { "" };
    format!("this run {verb} {}{so_far}", seen.property.name)
}

/// The way to a fault. Its diagnostic is shown apart.
pub fn failure(model: &Model, narrator: &dyn Narrator, sources: &Sources, failure: &Failure) -> String {
    let Some(trace) = &failure.trace else { return String::new() };
    let attempt =
        failure.attempt.as_ref().map(|by| format!("  the faulty step: {}\n", describe_move(model, by)));
    format!(
        "the path to the fault:\n{}{}",
        narrator.tell(model, sources, trace, Story::Fault),
        attempt.unwrap_or_default()
    )
}

/// A claim as the user wrote it, and whether the purpose is to show that true.
pub(crate) fn as_written(model: &Model, purpose: Purpose) -> (&str, bool) {
    let temporal = purpose.temporal(model);
    (&temporal.text, purpose.truth != temporal.text_is_negation)
}

fn preview(model: &Model, evidence: &Evidence, strategy: &Strategy) -> Vec<String> {
    let (mut lines, mut heading) = (Vec::new(), None);
    for rule in strategy.rules.iter().take(RULES_SHOWN) {
        if heading.replace(as_written(model, rule.purpose)) != heading {
            lines.push(describe_purpose(model, rule.purpose));
        }
        let mut state: Vec<_> = model.variables.iter().map(|_| 1).collect();
        evidence.variables.iter().zip(&rule.state).for_each(|(id, &value)| state[id.index()] = value);
        // Control points tell rules apart too, so those that are not at rest are named.
        let is_telling = |id: &VarId| {
            model.variable(*id).role == Role::Data
                || model.variable(*id).role == Role::Control && state[id.index()] != 0
        };
        let values = assignments(
            model,
            &evidence.variables.iter().copied().filter(is_telling).collect::<Vec<_>>(),
            &state,
        );
        let left =
            (rule.purpose.steps_left > 1).then(|| format!(", with {} steps left", rule.purpose.steps_left));
        let situation = if values.is_empty() {
            "at any time".into()
        } else {
            format!("when {}", abridge(&values, VARIABLES_SHOWN))
        };
        lines.push(format!("  {situation}{}", left.unwrap_or_default()));
        let mut cases = Vec::new();
        Case::default().unfold(model, &strategy.plans, rule.plan, &mut cases);
        lines.extend(cases.iter().take(LINES_PER_RULE).map(|case| format!("    {case}")));
        lines.extend((cases.len() > LINES_PER_RULE).then(|| "    ...".into()));
    }
    if !strategy.is_complete || strategy.rules.len() > RULES_SHOWN {
        lines.push(match strategy.is_complete {
            true => format!("  ... {} rules in all", strategy.rules.len()),
            false if lines.is_empty() => "the evidence is a strategy, which -g FILE writes".into(),
            false => "  ... -g FILE writes the whole strategy".into(),
        });
    }
    lines
}

/// The players who prove the purpose, or those who try to refute it.
pub(crate) fn side(model: &Model, purpose: Purpose, proves: bool) -> String {
    let temporal = purpose.temporal(model);
    let players =
        model.player_ids().filter(|&player| (temporal.is_seeker(player) == purpose.truth) == proves);
    abridge(&players.map(|player| model.players[player.index()].name.clone()).collect::<Vec<_>>(), 8)
}

/// Whether the provers choose after they have seen a move that is made at the same time as theirs.
pub(crate) fn is_response(model: &Model, purpose: Purpose) -> bool {
    model.scheduler.is_none()
        && purpose.temporal(model).seekers_lead(model) != purpose.truth
        && !side(model, purpose, false).is_empty()
}

fn describe_purpose(model: &Model, purpose: Purpose) -> String {
    let (text, truth) = as_written(model, purpose);
    let [provers, refuters] = [true, false].map(|proves| side(model, purpose, proves));
    match is_response(model, purpose) {
        true => format!("{text} is {truth}: {provers} can answer every move of {refuters}"),
        false => format!("{text} is {truth} by this strategy for {provers}"),
    }
}

/// One branch of a plan.
#[derive(Clone, Default)]
struct Case {
    conditions: Vec<String>,
    picks: Vec<String>,
    /// The group, once it is known.
    group: Option<usize>,
}

impl Case {
    fn unfold(mut self, model: &Model, plans: &[Plan], plan: usize, cases: &mut Vec<String>) {
        match &plans[plan] {
            _ if cases.len() > LINES_PER_RULE => {}
            Plan::Done if self.picks.is_empty() && self.group.is_some() => {}
            Plan::Done => {
                let picks = if self.picks.is_empty() { "any move".into() } else { self.picks.join(", ") };
                cases.push(match self.conditions.is_empty() {
                    true => format!("play {picks}"),
                    false => format!("to {} answer {picks}", self.conditions.join(", ")),
                });
            }
            &Plan::Pick { slot, value, then } => {
                let pick = self.describe(model, slot, &[value]);
                self.picks.push(pick);
                self.unfold(model, plans, then, cases);
            }
            Plan::Respond { slot, arms } => {
                let is_alike =
                    |a: &(i32, usize), b: &(i32, usize)| a.1 == b.1 && (*slot != Slot::Group || a.0 == b.0);
                for (_, arm) in arms
                    .iter()
                    .enumerate()
                    .filter(|&(at, arm)| !arms[..at].iter().any(|other| is_alike(arm, other)))
                {
                    let values: Vec<_> =
                        arms.iter().filter(|other| is_alike(arm, other)).map(|other| other.0).collect();
                    let mut case = self.clone();
                    let condition = case.describe(model, *slot, &values);
                    case.conditions.push(condition);
                    case.unfold(model, plans, arm.1, cases);
                }
            }
        }
    }

    fn describe(&mut self, model: &Model, slot: Slot, values: &[i32]) -> String {
        if let (Slot::Group, &[group]) = (slot, values) {
            self.group = Some(group as usize);
        }
        let name = |&value: &i32| match self
            .group
            .filter(|_| slot == Slot::Command)
            .map(|group| &model.groups[group].commands[value as usize])
        {
            Some(command) if !command.name.is_empty() => command.name.clone(),
            _ => slot_value(model, slot, value),
        };
        format!("{}: {}", slot_name(model, slot), values.iter().map(name).collect::<Vec<_>>().join("/"))
    }
}
