//! What a role can still expect of an enactment, judged by the messages that it has seen there.

use folkmoot_bspl::{Adornment, Duty};

use super::layout::Layout;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outlook {
    /// The messages that the role may send.
    pub enabled: Vec<usize>,
    /// Those that are sure to be on their way to it and, unless the enactment is complete, those that may yet be.
    pub awaited: Vec<usize>,
}

impl Outlook {
    pub fn is_finished(&self) -> bool {
        self.enabled.is_empty() && self.awaited.is_empty()
    }

    pub fn new(layout: &Layout, role: usize, seen: &[usize]) -> Self {
        let (script, protocol) = (&layout.script, &layout.script.protocol);
        let mut known = vec![false; protocol.parameters.len()];
        seen.iter().flat_map(|&message| &layout.schemas[message].carried).for_each(|&own| known[own] = true);
        let mut story = Story { layout, fates: vec![Fate::Open; script.completion], bound: known.clone() };
        seen.iter().for_each(|&message| story.happen(message));
        let mut enabled = Vec::new();
        for message in script.sent_by(role).filter(|message| !seen.contains(message)) {
            let unmet: Vec<_> = layout.message(message).unmet_demands(|parameter| known[parameter]).collect();
            enabled.extend(unmet.is_empty().then_some(message));
            if unmet.iter().any(|demand| !demand.wants_known()) {
                story.fates[message] = Fate::Excluded;
            }
        }
        story.infer_sources();
        if !protocol.with_duty(Duty::Output).all(|output| story.bound[output]) {
            story.foresee();
        }
        // Inputs that came by another way need not come again.
        let is_news = |message: usize| match Some(message) == script.inputs {
            true => layout.schemas[message].carried.iter().any(|&input| !known[input]),
            false => !seen.contains(&message),
        };
        let is_awaited = |&message: &usize| {
            matches!(story.fates[message], Fate::Sent | Fate::Possible) && is_news(message)
        };
        Self { enabled, awaited: script.received_by(role).filter(is_awaited).collect() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Open,
    Sent,
    Possible,
    Excluded,
}

/// The whole enactment, as far as one role can work it out.
struct Story<'l> {
    layout: &'l Layout,
    fates: Vec<Fate>,
    bound: Vec<bool>,
}

impl Story<'_> {
    /// A parameter is bound once, so a message rules out its rivals.
    fn happen(&mut self, message: usize) {
        let layout = self.layout;
        self.fates[message] = Fate::Sent;
        layout.message(message).carried().for_each(|parameter| self.bound[parameter] = true);
        for parameter in layout.message(message).adorned(Adornment::Out) {
            for &rival in &layout.binders[parameter] {
                if self.fates[rival] == Fate::Open {
                    self.fates[rival] = Fate::Excluded;
                }
            }
        }
    }

    /// If only one message can have bound a parameter, it was sent.
    fn infer_sources(&mut self) {
        loop {
            let mut inferred = false;
            for parameter in 0..self.bound.len() {
                let binders = self.layout.binders[parameter].iter().copied();
                let mut sources = binders.filter(|&binder| self.fates[binder] != Fate::Excluded);
                if let (true, Some(only), None) = (self.bound[parameter], sources.next(), sources.next())
                    && self.fates[only] == Fate::Open
                {
                    self.happen(only);
                    inferred = true;
                }
            }
            if !inferred {
                return;
            }
        }
    }

    /// Marks the messages whose `in`s may still be bound.
    fn foresee(&mut self) {
        loop {
            let mut found = false;
            for (message, fate) in self.fates.iter_mut().enumerate() {
                let message = self.layout.message(message);
                if *fate == Fate::Open && message.adorned(Adornment::In).all(|needed| self.bound[needed]) {
                    message.carried().for_each(|parameter| self.bound[parameter] = true);
                    (*fate, found) = (Fate::Possible, true);
                }
            }
            if !found {
                return;
            }
        }
    }
}
