//! What ATL formulas can say of a protocol.

use folkmoot_model::atl::{Atom, Vocabulary};
use folkmoot_model::{Expr, Model, PlayerId, VarId};
use folkmoot_source::{Diagnostic, Diagnostics, Span};

use crate::{Event, Protocol};

/// An event's variable has the event's index.
pub struct Atoms<'p> {
    pub protocol: &'p Protocol,
    pub events: Vec<Event>,
    pub complete: Expr,
}

impl Vocabulary for Atoms<'_> {
    const READS_CONNECTIVES: bool = false;

    fn atom(
        &mut self,
        model: &mut Model,
        source: &str,
        span: Span,
        diagnostics: &mut Diagnostics,
    ) -> Option<Atom> {
        let text = source[span.range()].split_whitespace().collect::<Vec<_>>().join(" ");
        let condition = match text.as_str() {
            "true" => Expr::TRUE,
            "false" => Expr::FALSE,
            "complete" => {
                if self.parameter(&text).is_some() || !self.messages(&text).is_empty() {
                    let warning =
                        Diagnostic::warning("ambiguous-name", "`complete` means that all outputs are bound");
                    diagnostics.push(
                        warning.at(span).hint("write `bound(complete)` or `sent(complete)` for your own"),
                    );
                }
                self.complete
            }
            _ => {
                let events = self.witnesses(&text).map_err(|error| diagnostics.push(error.at(span))).ok()?;
                let events: Vec<_> =
                    events.into_iter().map(|event| model.read(VarId(event as u32))).collect();
                model.exprs.any(events)
            }
        };
        Some(Atom { condition, hazards: Vec::new(), text })
    }

    fn players(&self, model: &Model, name: &str, span: Span) -> Result<Vec<PlayerId>, Diagnostic> {
        let player = model.player_ids().find(|player| model.players[player.index()].name == name);
        player.map(|player| vec![player]).ok_or_else(|| self.no_role(name).at(span))
    }
}

impl Atoms<'_> {
    /// The events of which one makes the atom true.
    fn witnesses(&self, text: &str) -> Result<Vec<usize>, Diagnostic> {
        let protocol = self.protocol;
        let (role, subject) = match text.split_once('.') {
            None => (None, text),
            Some((name, rest)) => {
                let role = protocol.roles.iter().position(|role| role.name == name.trim());
                (Some(role.ok_or_else(|| self.no_role(name.trim()))?), rest.trim())
            }
        };
        let inside =
            |word| Some(subject.strip_prefix(word)?.trim().strip_prefix('(')?.strip_suffix(')')?.trim());
        let (name, parameter, messages) = match (inside("bound"), inside("sent")) {
            (Some(name), _) => (name, self.parameter(name), Vec::new()),
            (_, Some(name)) => (name, None, self.messages(name)),
            _ => (subject, self.parameter(subject), self.messages(subject)),
        };
        if parameter.is_none() && messages.is_empty() {
            let names = protocol.parameters.iter().map(|parameter| parameter.name.as_str());
            let names =
                names.chain(protocol.messages.iter().map(|message| &*message.family)).chain(["complete"]);
            let message = format!("`{}` has no such parameter or message as `{name}`", protocol.name);
            return Err(Diagnostic::error("unknown-name", message).suggest(name, names));
        }
        let select = |test: &dyn Fn(Event) -> bool| -> Vec<usize> {
            let is_seen = |event: Event| match role {
                Some(role) => event.role(protocol) == role,
                None => !matches!(event, Event::Receive { .. }),
            };
            (0..self.events.len()).filter(|&at| is_seen(self.events[at]) && test(self.events[at])).collect()
        };
        let as_message = select(&|event| event.message().is_some_and(|message| messages.contains(&message)));
        let Some(parameter) = parameter else { return Ok(as_message) };
        // Where a message is the only one to bind its namesake, both readings of the bare name agree.
        let agree = role.is_none() && protocol.binders(parameter).eq(messages.iter().copied());
        if !messages.is_empty() && !agree {
            let error =
                Diagnostic::error("ambiguous-name", format!("`{name}` is both a parameter and a message"));
            let role = role.map(|role| format!("{}.", protocol.roles[role].name)).unwrap_or_default();
            return Err(error.hint(format!("write `{role}bound({name})` or `{role}sent({name})`")));
        }
        Ok(select(&|event| event.carried(protocol).contains(&parameter)))
    }

    fn parameter(&self, name: &str) -> Option<usize> {
        self.protocol.parameters.iter().position(|parameter| parameter.name == name)
    }

    /// A name covers all its variants. One that is not the protocol's own is looked for in its references.
    fn messages(&self, name: &str) -> Vec<usize> {
        let named = |test: &dyn Fn(&str) -> bool| -> Vec<usize> {
            let is_named = |message: &crate::Message| {
                test(&message.family) || message.name.split('(').next().is_some_and(test)
            };
            (0..self.protocol.messages.len()).filter(|&at| is_named(&self.protocol.messages[at])).collect()
        };
        let exact = named(&|whole| whole == name);
        if exact.is_empty() { named(&|whole| whole.rsplit('/').next() == Some(name)) } else { exact }
    }

    fn no_role(&self, name: &str) -> Diagnostic {
        Diagnostic::error("unknown-name", format!("`{}` has no role `{name}`", self.protocol.name))
            .suggest(name, self.protocol.roles.iter().map(|role| &role.name))
    }
}
