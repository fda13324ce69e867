//! One role of one cast: it judges what is emitted and received, and says what that changes.

use std::collections::VecDeque;
use std::time::Duration;

use folkmoot_agentspeak::Term;
use folkmoot_bspl::Demand;
use folkmoot_runtime::Context;

use super::history::{History, Surroundings};
use super::knowledge::{Change, Fact};
use super::layout::Layout;
use super::value::{flaw, same};
use super::{Cast, Instance, Notice};

/// The most messages that one enactment may have. Each new one is compared with all before it.
pub const MAX_MESSAGES: usize = 10_000;

pub struct Seat {
    pub cast: Cast,
    pub role: usize,
    pub history: History,
    pub tells_disabled: bool,
    /// The role's messages that need something, and the completion. The others are always enabled.
    watched: Vec<usize>,
}

/// An instance that may be emitted.
pub struct Viable {
    message: usize,
    term: Term,
    around: Surroundings,
}

pub struct Refusal {
    pub reason: String,
    pub is_too_late: bool,
}

impl From<String> for Refusal {
    fn from(reason: String) -> Self {
        Self { reason, is_too_late: false }
    }
}

impl Seat {
    pub fn new(cast: &Cast, role: usize) -> Self {
        let script = &cast.layout().script;
        let needy = script.sent_by(role).filter(|&message| !is_opening(cast.layout(), message));
        let watched = needy.chain([script.completion]).collect();
        Self { cast: cast.clone(), role, history: History::default(), tells_disabled: true, watched }
    }

    pub fn instance(&self, message: usize, term: Term) -> Instance {
        Instance { cast: self.cast.clone(), message, term }
    }

    pub fn may_send(&self, message: usize) -> bool {
        let layout = self.cast.layout();
        layout.message(message).sender == self.role || Some(message) == layout.script.inputs
    }

    /// The role's messages that need nothing.
    pub fn openings(&self) -> impl Iterator<Item = Instance> {
        let layout = self.cast.layout();
        let openings = layout.script.sent_by(self.role).filter(|&message| is_opening(layout, message));
        openings.map(|message| self.instance(message, layout.blank(message)))
    }

    /// The enabled forms of a message: in the enactment that `pattern` names, or else in all.
    pub fn forms(&self, message: usize, pattern: &Term) -> Vec<Term> {
        let (layout, history) = (self.cast.layout(), &self.history);
        let schema = &layout.schemas[message];
        let forms_around =
            |own, instance| layout.forms(message, &history.facts(&history.around(layout, own, instance)));
        let is_given = |&key: &usize| schema.value(pattern, key).is_some_and(Term::is_ground);
        if is_opening(layout, message) {
            return vec![layout.blank(message)];
        }
        if layout.roots[schema.root].iter().all(is_given) {
            return forms_around(message, pattern);
        }
        let mut forms: Vec<_> =
            history.firsts().flat_map(|first| forms_around(first.message, &first.term)).collect();
        if !layout.is_rooted {
            forms.sort();
            forms.dedup();
        }
        forms
    }

    /// Whether a form that was enabled still is.
    pub fn still_allows(&self, form: &Instance) -> bool {
        let layout = self.cast.layout();
        let around = || self.history.around(layout, form.message, &form.term);
        is_opening(layout, form.message)
            || layout.still_allows(form.message, &form.term, &self.history.facts(&around()))
    }

    /// Checks a draft whose `out` keys have values. An `in` that has none takes the one that is known.
    pub fn judge(&self, message: usize, draft: &Term) -> Result<Viable, Refusal> {
        let layout = self.cast.layout();
        let (schema, definition) = (&layout.schemas[message], layout.message(message));
        let is_left_out = |parameter, value: &Term| {
            value.is_variable() && !definition.binds(parameter) && !schema.keys.contains(&parameter)
        };
        self.check_values(message, draft, is_left_out)?;
        let around = self.history.around(layout, message, draft);
        let facts = self.history.facts(&around);
        let view = layout.view_of(message, draft, &facts);
        if let Some(demand) = layout.obstacle(message, draft, &view, &facts) {
            let reason = self.explain(demand, schema.value(draft, demand.parameter()), &view);
            return Err(Refusal { reason, is_too_late: matches!(demand, Demand::Unknown(_)) });
        }
        let filled = |(&parameter, given): (&usize, &Term)| match given.is_ground() {
            true => given.clone(),
            false => layout.values(&view, parameter).next().unwrap_or(given).clone(),
        };
        let term = match draft.is_ground() {
            true => draft.clone(),
            false => Term::literal(schema.atom, schema.carried.iter().zip(draft.arguments()).map(filled)),
        };
        if is_among(message, &term, &view) {
            return Err(Refusal { reason: "it has been sent already".into(), is_too_late: true });
        }
        self.check_integrity(message, &term, &facts, &around)?;
        drop((view, facts));
        Ok(Viable { message, term, around })
    }

    fn explain(&self, demand: Demand, given: Option<&Term>, view: &[&Fact]) -> String {
        let layout = self.cast.layout();
        let (role, name) = (layout.role(self.role), layout.parameter(demand.parameter()));
        let source = view.iter().find_map(|fact| Some((layout.value(fact, demand.parameter())?, &fact.term)));
        match (demand, source, given) {
            (Demand::Known(_), Some((known, _)), Some(given)) => {
                format!("{role} knows {name} as {known:#}, not {given:#}")
            }
            (Demand::Known(key), None, Some(given)) if layout.shared_keys.contains(&key) => {
                format!("{role} knows no enactment with {name} {given:#}")
            }
            (Demand::Known(_), ..) => format!("{role} does not know {name}"),
            (Demand::Fresh(_), Some((_, source)), _) => format!("its key {name} is taken, by {source:#}"),
            (_, Some((_, source)), _) => format!("{role} already knows {name}, from {source:#}"),
            (_, None, _) => format!("{role} already knows {name}"),
        }
    }

    fn check_values(
        &self,
        message: usize,
        term: &Term,
        is_excused: impl Fn(usize, &Term) -> bool,
    ) -> Result<(), String> {
        let layout = self.cast.layout();
        let schema = &layout.schemas[message];
        if term.arguments().len() != schema.carried.len() || !term.is_plain_literal() {
            let names: Vec<_> = schema.carried.iter().map(|&parameter| layout.parameter(parameter)).collect();
            return Err(format!("the message is {}({})", schema.atom, names.join(", ")));
        }
        for (&parameter, value) in schema.carried.iter().zip(term.arguments()) {
            if let Some(flaw) =
                flaw(value, schema.keys.contains(&parameter)).filter(|_| !is_excused(parameter, value))
            {
                return Err(format!("{} {flaw}", layout.parameter(parameter)));
            }
        }
        Ok(())
    }

    fn check_integrity(
        &self,
        message: usize,
        term: &Term,
        facts: &[&Fact],
        around: &Surroundings,
    ) -> Result<(), String> {
        let layout = self.cast.layout();
        if self.history.size(around) >= MAX_MESSAGES {
            return Err(format!("an enactment may have at most {MAX_MESSAGES} messages"));
        }
        match layout.contradiction(message, term, facts) {
            Some((parameter, fact)) => Err(format!(
                "{} already has another value, from {:#}",
                layout.parameter(parameter),
                fact.term
            )),
            None => Ok(()),
        }
    }

    /// Whether the role has sent or received this very instance.
    pub fn has_seen(&self, message: usize, term: &Term) -> bool {
        let around = || self.history.around(self.cast.layout(), message, term);
        self.check_values(message, term, |_, _| false).is_ok()
            && is_among(message, term, &self.history.facts(&around()))
    }

    pub fn emit(&mut self, viable: Viable, now: Duration, notices: &mut VecDeque<Notice>) -> Instance {
        let instance = self.instance(viable.message, viable.term.clone());
        notices.push_back(Notice::Sent(instance.clone()));
        self.record(viable, now, notices);
        instance
    }

    /// Takes in an instance, unless it contradicts what is known. Returns whether it is new.
    pub fn receive(
        &mut self,
        message: usize,
        term: &Term,
        sender: &str,
        now: Duration,
        notices: &mut VecDeque<Notice>,
    ) -> Result<bool, String> {
        let layout = self.cast.layout();
        self.check_values(message, term, |_, _| false)?;
        let around = self.history.around(layout, message, term);
        let facts = self.history.facts(&around);
        if is_among(message, term, &facts) {
            drop(facts);
            self.history.touch(layout, &around, now, self.cast.0.windows);
            return Ok(false);
        }
        self.check_integrity(message, term, &facts, &around)?;
        let term = as_known(layout, message, term, &facts);
        drop(facts);
        notices.push_back(Notice::Received(self.instance(message, term.clone()), sender.into()));
        self.record(Viable { message, term, around }, now, notices);
        Ok(true)
    }

    fn record(
        &mut self,
        Viable { message, term, mut around }: Viable,
        now: Duration,
        notices: &mut VecDeque<Notice>,
    ) {
        let layout = self.cast.layout();
        self.history.add(layout, message, term, &mut around);
        self.history.touch(layout, &around, now, self.cast.0.windows);
        let facts = self.history.facts(&around);
        for &watched in &self.watched {
            layout.changes(watched, &facts, self.tells_disabled, |change| {
                notices.push_back(match change {
                    Change::Enabled(form) if watched == layout.script.completion => {
                        Notice::Complete(self.instance(watched, form))
                    }
                    Change::Enabled(form) => Notice::Enabled(self.instance(watched, form)),
                    Change::Disabled(form) => Notice::Disabled(self.instance(watched, form)),
                });
            });
        }
    }

    /// Frees the enactments whose windows have passed.
    pub fn sweep(&mut self, now: Duration, context: &Context, notices: &mut VecDeque<Notice>) {
        let cast = &self.cast;
        let instance = |fact: Fact| Instance { cast: cast.clone(), message: fact.message, term: fact.term };
        self.history.sweep(cast.layout(), self.role, (now, cast.0.windows), |facts, is_finished| {
            for (at, instance) in facts.into_iter().map(instance).enumerate() {
                if at == 0 && !is_finished {
                    context.warn(format!("abandoned the unfinished enactment {}", instance.enactment()));
                }
                notices.push_back(Notice::Forgotten(instance));
            }
        });
    }
}

fn is_opening(layout: &Layout, message: usize) -> bool {
    !layout.message(message).demands().any(Demand::wants_known)
}

fn is_among(message: usize, term: &Term, facts: &[&Fact]) -> bool {
    let is_equal = |fact: &Fact| fact.term.arguments().iter().zip(term.arguments()).all(|(a, b)| same(a, b));
    facts.iter().any(|fact| fact.message == message && is_equal(fact))
}

/// The instance with its known values in the form in which they were first seen: `tea` for `"tea"`.
fn as_known(layout: &Layout, message: usize, term: &Term, facts: &[&Fact]) -> Term {
    let schema = &layout.schemas[message];
    let earlier = |(&parameter, value): (&usize, &Term)| match value {
        Term::Number(_) => None,
        _ => layout.values(facts, parameter).find(|known| same(known, value)).filter(|known| *known != value),
    };
    let bindings = || schema.carried.iter().zip(term.arguments());
    if facts.is_empty() || bindings().all(|binding| earlier(binding).is_none()) {
        return term.clone();
    }
    Term::literal(schema.atom, bindings().map(|binding| earlier(binding).unwrap_or(binding.1).clone()))
}
