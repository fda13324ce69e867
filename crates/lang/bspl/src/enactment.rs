//! One enactment without its values: the events so far, each at most once, and what may follow.

use crate::{Demand, Duty, Protocol};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Event {
    Send(usize),
    Receive {
        message: usize,
        role: usize,
    },
    /// The environment's one message, with all the protocol's inputs, reaches a role.
    Inputs {
        role: usize,
    },
}

impl Protocol {
    /// All that can happen. The emissions come first, so that one has its message's index.
    pub fn events(&self) -> Vec<Event> {
        let mut events: Vec<_> = (0..self.messages.len()).map(Event::Send).collect();
        if self.with_duty(Duty::Input).next().is_some() {
            events.extend((0..self.roles.len()).map(|role| Event::Inputs { role }));
        }
        for (message, definition) in self.messages.iter().enumerate() {
            events.extend(definition.recipients.iter().map(|&role| Event::Receive { message, role }));
        }
        events
    }
}

impl Event {
    /// In whose history it is.
    pub fn role(self, protocol: &Protocol) -> usize {
        match self {
            Self::Send(message) => protocol.messages[message].sender,
            Self::Receive { role, .. } | Self::Inputs { role } => role,
        }
    }

    pub fn message(self) -> Option<usize> {
        if let Self::Send(message) | Self::Receive { message, .. } = self { Some(message) } else { None }
    }

    pub fn carried(self, protocol: &Protocol) -> Vec<usize> {
        match self.message() {
            Some(message) => protocol.messages[message].carried().collect(),
            None => protocol.with_duty(Duty::Input).collect(),
        }
    }

    /// Whether what it carries is known under these keys, with no other message as a link.
    pub fn belongs_to(self, protocol: &Protocol, keys: &[usize]) -> bool {
        keys.is_empty()
            || self.message().is_some_and(|message| protocol.messages[message].keys.is_empty())
            || self.carried(protocol).iter().any(|parameter| keys.contains(parameter))
    }

    pub fn describe(self, protocol: &Protocol) -> String {
        let verb = if matches!(self, Self::Send(_)) { "sends" } else { "receives" };
        let what = self.message().map_or("the inputs", |message| &protocol.messages[message].name);
        format!("{} {verb} {what}", protocol.roles[self.role(protocol)].name)
    }
}

#[derive(Clone, Debug)]
pub struct Enactment<'p> {
    pub protocol: &'p Protocol,
    /// In the order in which they happened.
    pub events: Vec<Event>,
}

impl<'p> Enactment<'p> {
    pub fn new(protocol: &'p Protocol) -> Self {
        Self { protocol, events: Vec::new() }
    }

    pub fn has_sent(&self, message: usize) -> bool {
        self.events.contains(&Event::Send(message))
    }

    /// The messages that have bound the parameter.
    pub fn sources(&self, parameter: usize) -> impl Iterator<Item = usize> {
        self.protocol.binders(parameter).filter(|&message| self.has_sent(message))
    }

    pub fn is_bound(&self, parameter: usize) -> bool {
        self.sources(parameter).next().is_some()
    }

    pub fn missing_outputs(&self) -> Vec<usize> {
        self.protocol.with_duty(Duty::Output).filter(|&output| !self.is_bound(output)).collect()
    }

    /// For each parameter, whether the role knows it under these keys: from a message that carries one of
    /// them, or that shares a parameter with such a message, and so on.
    pub fn view(&self, role: usize, keys: &[usize]) -> Vec<bool> {
        let protocol = self.protocol;
        let mut known = vec![false; protocol.parameters.len()];
        let mut apart: Vec<_> = self.events.iter().filter(|event| event.role(protocol) == role).collect();
        loop {
            let before = apart.len();
            apart.retain(|event| {
                let carried = event.carried(protocol);
                let is_linked =
                    event.belongs_to(protocol, keys) || carried.iter().any(|&shared| known[shared]);
                carried.iter().for_each(|&parameter| known[parameter] |= is_linked);
                !is_linked
            });
            if apart.len() == before {
                return known;
            }
        }
    }

    /// What keeps a message from being sent now.
    pub fn obstacles(&self, message: usize) -> Vec<Demand> {
        let message = &self.protocol.messages[message];
        let known = self.view(message.sender, &message.keys);
        let is_taken = |parameter| {
            message.demands().any(|demand| demand == Demand::Fresh(parameter)) && self.is_bound(parameter)
        };
        message.unmet_demands(|parameter| known[parameter] || is_taken(parameter)).collect()
    }

    pub fn allows(&self, event: Event) -> bool {
        !self.events.contains(&event)
            && match event {
                Event::Send(message) => self.obstacles(message).is_empty(),
                Event::Receive { message, .. } => self.has_sent(message),
                Event::Inputs { .. } => true,
            }
    }

    /// A parameter that two roles have bound, and the two messages.
    pub fn clash(&self) -> Option<(usize, [usize; 2])> {
        let messages = &self.protocol.messages;
        (0..self.protocol.parameters.len()).find_map(|parameter| {
            self.sources(parameter).find_map(|first| {
                let second =
                    self.sources(parameter).find(|&other| messages[first].can_clash_with(&messages[other]));
                Some((parameter, [first, second?]))
            })
        })
    }

    /// The index of a part that is enacted, and an output that its whole has not bound.
    pub fn unfinished_part(&self) -> Option<(usize, usize)> {
        let any_sent = |mut range: std::ops::Range<usize>, test: &dyn Fn(&crate::Message) -> bool| {
            range.any(|message| test(&self.protocol.messages[message]) && self.has_sent(message))
        };
        self.protocol.parts.iter().enumerate().find_map(|(index, part)| {
            let is_named =
                |&parameter: &usize| any_sent(part.messages.clone(), &|sent| sent.mentions(parameter));
            let is_unbound =
                |&&output: &&usize| !any_sent(part.whole_messages.clone(), &|sent| sent.binds(output));
            let is_enacted =
                any_sent(part.messages.clone(), &|_| true) && part.parameters.iter().all(is_named);
            Some((index, *part.whole_outputs.iter().find(|output| is_enacted && is_unbound(output))?))
        })
    }
}
