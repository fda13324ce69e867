//! A trace as a sequence of messages, and what went wrong at its end.

use std::collections::VecDeque;

use folkmoot_model::{Expr, Interpreter, Model, Property, Trace};

use crate::lower::{Act, Script};
use crate::{Adornment, Demand, Duty, Enactment, Event, Protocol, Quality};

/// How many reasons are given for an enactment that is stuck, and how many names in one list.
const MOST_REASONS: usize = 6;
const MOST_LISTED: usize = 6;

pub struct Storyteller {
    pub protocol: Protocol,
    pub(crate) script: Script,
    pub(crate) question: Question,
}

pub(crate) enum Question {
    Qualities,
    Formulas,
    /// `follows` holds while the other protocol can match the events so far.
    Refinement {
        other: String,
        follows: Expr,
    },
    /// The verdict needs no trace, for this reason.
    Settled(String),
}

/// One thing that a story tells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Beat {
    /// A message is sent, and reaches all its recipients but those that are `late`.
    Message {
        message: usize,
        late: Vec<usize>,
    },
    /// A reception that is told apart.
    Event(Event),
    Wait {
        role: usize,
    },
}

impl Storyteller {
    /// The events of a trace. Where it is evidence for a quality, they are cut to those that matter, or
    /// completed by the deliveries that a reduced search leaves out.
    pub fn enactment(&self, trace: &Trace, property: Option<&Property>) -> Enactment<'_> {
        let protocol = &self.protocol;
        let events =
            self.acts(trace).filter_map(|act| if let Act::Event(event) = act { Some(event) } else { None });
        let whole = Enactment { protocol, events: events.collect() };
        match self.quality(property) {
            Some(Quality::Safe) => match whole.clash() {
                Some((_, messages)) => causes(&whole, messages.to_vec()),
                None => whole,
            },
            Some(Quality::Enactable) => {
                let firsts =
                    protocol.with_duty(Duty::Output).filter_map(|output| whole.sources(output).next());
                delivered(causes(&whole, firsts.collect()))
            }
            Some(Quality::Live | Quality::Atomic) => delivered(whole),
            None => whole,
        }
    }

    /// A line for each beat.
    pub fn lines(&self, trace: &Trace, property: Option<&Property>) -> Vec<String> {
        let protocol = &self.protocol;
        let line = |beat| match beat {
            Beat::Message { message, late } => {
                let late: Vec<_> =
                    late.iter().map(|&role: &usize| protocol.roles[role].name.clone()).collect();
                let note = (!late.is_empty()).then(|| format!("  (still on its way to {})", listed(&late)));
                format!(
                    "{}: {}{}",
                    protocol.route(message),
                    protocol.signature(message),
                    note.unwrap_or_default()
                )
            }
            Beat::Event(event) => event.describe(protocol),
            Beat::Wait { role } => format!("{} waits", protocol.roles[role].name),
        };
        self.beats(trace, property).into_iter().map(line).collect()
    }

    /// Each message, and each other thing that happens. A message is told with its delivery, unless something
    /// comes between that could matter.
    pub fn beats(&self, trace: &Trace, property: Option<&Property>) -> Vec<Beat> {
        let (protocol, is_exact) = (&self.protocol, self.quality(property).is_none());
        let acts: Vec<_> = match is_exact {
            true => self.acts(trace).collect(),
            false => self.enactment(trace, property).events.into_iter().map(Act::Event).collect(),
        };
        let (mut beats, mut is_told) = (Vec::new(), vec![false; acts.len()]);
        for (at, &act) in acts.iter().enumerate() {
            let message = match act {
                Act::Event(Event::Send(message)) => message,
                _ if is_told[at] => continue,
                Act::Event(event) => {
                    beats.push(Beat::Event(event));
                    continue;
                }
                Act::Wait(role) => {
                    beats.push(Beat::Wait { role });
                    continue;
                }
            };
            let mut late = Vec::new();
            for &role in &protocol.messages[message].recipients {
                let ends_wait = |act: &Act| match *act {
                    Act::Event(event) if event == (Event::Receive { message, role }) => true,
                    Act::Event(event @ Event::Send(_)) => is_exact || event.role(protocol) == role,
                    Act::Event(event) => is_exact && event.message() != Some(message),
                    Act::Wait(_) => true,
                };
                let next = (at + 1..acts.len()).find(|&next| ends_wait(&acts[next]));
                match next.map(|next| (next, acts[next])) {
                    Some((next, Act::Event(event))) if event == (Event::Receive { message, role }) => {
                        is_told[next] = true
                    }
                    _ => late.push(role),
                }
            }
            beats.push(Beat::Message { message, late });
        }
        beats
    }

    /// What is wrong with a violated property, in one sentence.
    pub fn summary(&self, model: &Model, property: &Property, trace: Option<&Trace>) -> Option<String> {
        let (protocol, quality) = (&self.protocol, self.quality(Some(property)));
        if quality == Some(Quality::Enactable) {
            return Some("no enactment binds all the outputs".into());
        }
        let ending = || trace.map(|trace| self.enactment(trace, Some(property)));
        match (&self.question, quality) {
            (Question::Settled(reason), _) => Some(reason.clone()),
            (Question::Refinement { other, follows }, _) => {
                Some(match Interpreter::new(model).holds(*follows, trace?.last()) {
                    true => format!("this enactment is over, but none of {other} that matches it is"),
                    false => format!(
                        "no enactment of {other} matches this one in who binds and knows its public parameters"
                    ),
                })
            }
            (_, Some(Quality::Safe)) => {
                let (parameter, messages) = ending()?.clash()?;
                let [first, second] = messages.map(|message| {
                    let message = &protocol.messages[message];
                    format!("{} (in {})", protocol.roles[message.sender].name, message.name)
                });
                Some(format!("{first} and {second} both bind {}", protocol.parameters[parameter].name))
            }
            (_, Some(Quality::Live)) => Some(format!(
                "an enactment can get stuck with {} unbound",
                self.names(ending()?.missing_outputs())
            )),
            (_, Some(Quality::Atomic)) => {
                let (part, output) = ending()?.unfinished_part()?;
                let (part, output) = (&protocol.parts[part], &protocol.parameters[output].name);
                Some(format!(
                    "{} is enacted, but the messages of {} leave {output} unbound",
                    part.name, part.whole
                ))
            }
            _ => None,
        }
    }

    /// The last lines of a counterexample: who is stuck and lacks what, or which roles clash.
    pub fn moral(&self, property: &Property, trace: &Trace) -> Vec<String> {
        let ending = self.enactment(trace, Some(property));
        match self.quality(Some(property)) {
            Some(Quality::Live) => self.hindrances(&ending, ending.missing_outputs()),
            Some(Quality::Atomic) => {
                self.hindrances(&ending, Vec::from_iter(ending.unfinished_part().map(|found| found.1)))
            }
            Some(Quality::Safe) => Vec::from_iter(ending.clash().map(|(parameter, messages)| {
                let [first, second] =
                    messages.map(|at| &self.protocol.roles[self.protocol.messages[at].sender].name);
                format!(
                    "{} now has one value from {first} and another from {second}",
                    self.names([parameter])
                )
            })),
            _ => Vec::new(),
        }
    }

    /// Why the messages that would bind these parameters are not sent, and so on for what those lack.
    fn hindrances(&self, ending: &Enactment, wanted: Vec<usize>) -> Vec<String> {
        let protocol = &self.protocol;
        let (mut wanted, mut told, mut lines) = (VecDeque::from(wanted), Vec::new(), Vec::new());
        while let Some(parameter) = wanted.pop_front() {
            for message in protocol.binders(parameter).filter(|&message| !ending.has_sent(message)) {
                if told.contains(&message) || told.len() == MOST_REASONS {
                    continue;
                }
                told.push(message);
                let (lacking, blocking): (Vec<_>, Vec<_>) =
                    ending.obstacles(message).into_iter().partition(|demand| demand.wants_known());
                let reason = match blocking.first() {
                    Some(&Demand::Fresh(key)) => format!("{} is already bound", self.names([key])),
                    Some(_) => format!(
                        "it already knows {}",
                        self.names(blocking.iter().map(|demand| demand.parameter()))
                    ),
                    None => {
                        let lacking: Vec<_> = lacking.iter().map(|demand| demand.parameter()).collect();
                        wanted.extend(lacking.iter().filter(|&&lacked| !ending.is_bound(lacked)));
                        let is_withheld = lacking.iter().all(|&lacked| ending.is_bound(lacked));
                        format!(
                            "it lacks {}{}",
                            self.names(lacking),
                            if is_withheld { ", bound but never sent to it" } else { "" }
                        )
                    }
                };
                let message = &protocol.messages[message];
                lines.push(format!(
                    "{} cannot send {}: {reason}",
                    protocol.roles[message.sender].name, message.name
                ));
            }
        }
        lines
    }

    fn names(&self, parameters: impl IntoIterator<Item = usize>) -> String {
        listed(
            &parameters.into_iter().map(|at| self.protocol.parameters[at].name.clone()).collect::<Vec<_>>(),
        )
    }

    fn acts(&self, trace: &Trace) -> impl Iterator<Item = Act> {
        trace.steps.iter().flat_map(|step| self.script.acts(&step.by))
    }

    /// The quality that a property stands for, if it does.
    pub fn quality(&self, property: Option<&Property>) -> Option<Quality> {
        let name = &property.filter(|_| matches!(self.question, Question::Qualities))?.name;
        Quality::ALL.into_iter().find(|quality| quality.name() == name)
    }
}

/// The enactment once all that is on its way has arrived.
fn delivered(mut enactment: Enactment) -> Enactment {
    let is_due = |event: &Event| !matches!(event, Event::Send(_)) && enactment.allows(*event);
    let due: Vec<_> = enactment.protocol.events().into_iter().filter(is_due).collect();
    enactment.events.extend(due);
    enactment
}

/// The part of an enactment that leads to these emissions. Leaving events out can block nothing.
fn causes<'p>(whole: &Enactment<'p>, mut wanted: Vec<usize>) -> Enactment<'p> {
    let protocol = whole.protocol;
    let mut first_seen = foldhash::HashMap::default();
    for &event in &whole.events {
        for parameter in event.carried(protocol) {
            first_seen.entry((event.role(protocol), parameter)).or_insert(event);
        }
    }
    let mut kept = foldhash::HashSet::from_iter(wanted.iter().copied().map(Event::Send));
    while let Some(message) = wanted.pop() {
        let message = &protocol.messages[message];
        for event in message.adorned(Adornment::In).map(|needed| first_seen[&(message.sender, needed)]) {
            wanted.extend(event.message().filter(|&cause| kept.insert(Event::Send(cause))));
            kept.insert(event);
        }
    }
    let mut short = Enactment::new(protocol);
    let can_lack_links = protocol.keys().len() > 1 || protocol.with_duty(Duty::Input).next().is_some();
    for &event in whole.events.iter().filter(|event| kept.contains(event)) {
        if can_lack_links && !short.allows(event) {
            return whole.clone();
        }
        short.events.push(event);
    }
    short
}

/// `a, b and c`.
pub(crate) fn listed(names: &[String]) -> String {
    match names {
        [] => String::new(),
        [only] => only.clone(),
        _ if names.len() > MOST_LISTED + 1 => {
            format!("{} and {} more", names[..MOST_LISTED].join(", "), names.len() - MOST_LISTED)
        }
        [most @ .., last] => format!("{} and {last}", most.join(", ")),
    }
}
