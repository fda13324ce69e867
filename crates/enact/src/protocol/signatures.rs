//! The literals by which an AgentSpeak agent learns of its enactments, to catch others that only look like them.

use folkmoot_agentspeak::{Symbol, Term};

use super::Player;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Sent,
    Received,
    Completion,
}

struct Signature {
    kind: Kind,
    atom: Symbol,
    parameters: Vec<String>,
}

pub struct Signatures(Vec<Signature>);

impl Signatures {
    pub fn of(player: &Player) -> Self {
        let mut all = Vec::new();
        for seat in player.seats() {
            let layout = seat.cast.layout();
            let sent = layout.script.sent_by(seat.role).map(|message| (Kind::Sent, message));
            let received = layout.script.received_by(seat.role).map(|message| (Kind::Received, message));
            for (kind, message) in sent.chain(received).chain([(Kind::Completion, layout.script.completion)])
            {
                let schema = &layout.schemas[message];
                let parameters = schema.carried.iter().map(|&own| layout.parameter(own).into()).collect();
                all.push(Signature { kind, atom: schema.atom, parameters });
            }
        }
        Self(all)
    }

    /// The literal without any `enabled` or `complete` around it, and the signatures that have its name there.
    fn namesakes<'t>(&self, literal: &'t Term) -> (&'t Term, impl Iterator<Item = &Signature> + Clone) {
        let (inner, kinds): (_, &[Kind]) = match literal.arguments() {
            [inner] if is_named(literal, "enabled") => (inner, &[Kind::Sent]),
            [inner] if is_named(literal, "complete") => (inner, &[Kind::Completion]),
            _ => (literal, &[Kind::Sent, Kind::Received]),
        };
        let atom = inner.functor().filter(|_| inner.is_literal());
        (inner, self.0.iter().filter(move |own| kinds.contains(&own.kind) && Some(own.atom) == atom))
    }

    /// Whether a literal could be taken for news of an enactment.
    pub fn covers(&self, literal: &Term) -> bool {
        let (inner, mut namesakes) = self.namesakes(literal);
        namesakes.any(|own| own.parameters.len() == inner.arguments().len())
    }

    /// Why no enactment will raise an event that seems meant for one, as happens when the protocol has changed.
    pub fn misfit(&self, trigger: &Term) -> Option<String> {
        let (inner, mut namesakes) = self.namesakes(trigger);
        match namesakes.next() {
            _ if self.covers(trigger) => None,
            Some(Signature { atom, parameters, .. }) => {
                Some(format!("the protocol has {atom}({})", parameters.join(", ")))
            }
            None if is_named(trigger, "enabled") && trigger.arguments().len() == 1 && is_message(inner) => {
                Some(format!("this agent sends no `{}`", inner.functor()?))
            }
            None => None,
        }
    }
}

fn is_named(literal: &Term, name: &str) -> bool {
    literal.functor().is_some_and(|functor| functor.text() == name)
}

/// Every message has a key, and so an argument.
fn is_message(term: &Term) -> bool {
    term.is_literal() && !term.arguments().is_empty()
}
