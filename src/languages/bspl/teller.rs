//! The traces of a protocol, as lines of text and as a sequence chart.

use folkmoot_bspl::{Beat, Enactment, Event, Quality, Storyteller};
use folkmoot_model::{Model, Property, Trace, VarId};
use folkmoot_report::html::{Chart, Entry, Happening};
use folkmoot_report::{Diagram, Narrator, Story, text};
use folkmoot_source::Sources;

pub struct Teller(pub Storyteller);

/// Of a long trace that is evidence, only so many lines at each end are told.
const LINES_AT_EACH_END: usize = 12;

const CAPTION: &str = "One enactment, with one player for each role. A slanting arrow is a message that is \
    on its way while other things happen.";

fn property(story: Story<'_>) -> Option<&Property> {
    match story {
        Story::Counterexample(property) | Story::Witness(property) => Some(property),
        Story::Fault | Story::Run { .. } => None,
    }
}

impl Narrator for Teller {
    fn tell(&self, model: &Model, sources: &Sources, trace: &Trace, story: Story) -> String {
        let mut lines = self.0.lines(trace, property(story));
        let omitted = LINES_AT_EACH_END..lines.len().saturating_sub(LINES_AT_EACH_END);
        if property(story).is_some() && omitted.len() > 1 {
            lines.splice(omitted.clone(), [format!("... {} more, which --json shows", omitted.len())]);
        }
        let heading =
            if let Story::Run { number, .. } = story { format!("run {number}\n") } else { String::new() };
        let lines = lines.iter().map(|line| format!("    {line}\n"));
        let ending = self.ending(model, sources, trace, story);
        heading + &lines.chain(ending.iter().map(|line| format!("  {line}\n"))).collect::<String>()
    }

    fn ending(&self, _: &Model, _: &Sources, trace: &Trace, story: Story) -> Vec<String> {
        let mut ending = property(story).map(|property| self.0.moral(property, trace)).unwrap_or_default();
        if trace.ends_in_dead_end && self.0.quality(property(story)).is_none() {
            ending.push("nothing more happens".into());
        }
        if let Story::Run { sightings, .. } = story {
            ending.extend(sightings.iter().map(text::sighting));
        }
        ending
    }

    /// The model has a bit `Role!message` for each emission, and `Role?message` for each reception.
    fn variables(&self, model: &Model) -> Vec<(VarId, String)> {
        let event = |id| {
            let variable = model.variable(id);
            let (role, what) = variable.name.split_once(['!', '?'])?;
            let verb = if variable.name.contains('!') { "sent" } else { "got" };
            Some((id, format!("{role}.{verb} {what}")))
        };
        model.variable_ids().filter_map(event).collect()
    }

    fn chart(&self, trace: &Trace, story: Story) -> Option<Chart> {
        let (protocol, property) = (&self.0.protocol, property(story));
        let is_race =
            matches!(story, Story::Counterexample(_)) && self.0.quality(property) == Some(Quality::Safe);
        let clash = is_race.then(|| self.0.enactment(trace, property).clash()).flatten();
        let mut drawing = Drawing {
            chart: Chart::new(CAPTION),
            so_far: Enactment::new(protocol),
            culprits: clash.map(|(_, messages)| messages.into()).unwrap_or_default(),
        };
        protocol.roles.iter().for_each(|role| drawing.chart.add_agent(&role.name));
        self.0.beats(trace, property).into_iter().for_each(|beat| drawing.beat(beat));
        Some(drawing.chart)
    }

    fn diagram(&self) -> Option<Diagram> {
        let (boxes, arrows) = folkmoot_bspl::flow_chart(&self.0.protocol);
        Some(Diagram { boxes, arrows })
    }

    fn remark(
        &self,
        model: &Model,
        property: &Property,
        holds: bool,
        trace: Option<&Trace>,
    ) -> Option<String> {
        if holds { None } else { self.0.summary(model, property, trace) }
    }
}

struct Drawing<'p> {
    chart: Chart,
    so_far: Enactment<'p>,
    /// The messages that clash.
    culprits: Vec<usize>,
}

impl Drawing<'_> {
    fn beat(&mut self, beat: Beat) {
        let protocol = self.so_far.protocol;
        match beat {
            Beat::Message { message, late } => {
                self.so_far.events.push(Event::Send(message));
                for &role in &protocol.messages[message].recipients {
                    let happening =
                        if late.contains(&role) { Happening::Departure } else { Happening::Message };
                    self.arrow(happening, message, role);
                }
            }
            Beat::Event(Event::Receive { message, role }) => self.arrow(Happening::Arrival, message, role),
            Beat::Event(event) => {
                self.so_far.events.push(event);
                self.local(event.role(protocol), "gets the inputs");
            }
            Beat::Wait { role } => self.local(role, "waits"),
        }
    }

    fn arrow(&mut self, happening: Happening, index: usize, recipient: usize) {
        let protocol = self.so_far.protocol;
        let message = &protocol.messages[index];
        let learner = if happening == Happening::Departure {
            message.sender
        } else {
            self.so_far.events.push(Event::Receive { message: index, role: recipient });
            recipient
        };
        let signature = protocol.signature(index);
        self.chart.push(Entry {
            happening,
            agent: &protocol.roles[message.sender].name,
            other: &protocol.roles[recipient].name,
            act: &message.name,
            text: &signature[message.name.len()..],
            detail: &self.knowledge(learner),
            span: Some(message.span),
            is_culprit: self.culprits.contains(&index),
            ..Entry::default()
        });
    }

    fn local(&mut self, role: usize, act: &str) {
        let (agent, detail) = (&self.so_far.protocol.roles[role].name, &self.knowledge(role));
        self.chart.push(Entry { happening: Happening::Local, agent, act, detail, ..Entry::default() });
    }

    fn knowledge(&self, role: usize) -> String {
        let protocol = self.so_far.protocol;
        let seen =
            protocol.parameters.iter().zip(self.so_far.view(role, &[])).filter(|(_, is_seen)| *is_seen);
        let names: Vec<_> = seen.map(|(parameter, _)| parameter.name.as_str()).collect();
        let names = if names.is_empty() { "nothing".into() } else { names.join(", ") };
        format!("{} has now seen {names}", protocol.roles[role].name)
    }
}
