//! The checks on one protocol as it is written: every name is declared once, and used as declared.

use foldhash::{HashMap, HashSet};
use folkmoot_source::{Diagnostic, Diagnostics};

use super::Catalogue;
use crate::syntax::{Adornment, Dialect, Item, Message, Name, Parameter, Protocol, Reference};

pub fn duplicate(what: &str, name: &Name, earlier: &Name) -> Diagnostic {
    Diagnostic::error("duplicate-name", format!("the {what} `{}` occurs twice", name.text))
        .at(name.span)
        .label(earlier.span, "the first is here")
}

pub fn check(protocol: &Protocol, catalogue: &Catalogue, diagnostics: &mut Diagnostics) {
    let mut scope =
        Scope { protocol, roles: HashMap::default(), parameters: HashMap::default(), diagnostics };
    scope.declare();
    let mut labels = HashMap::default();
    for (item, label) in protocol.items.iter().zip(protocol.labels()) {
        if let Some(earlier) = labels.insert(label.clone(), item.name()) {
            let error =
                Diagnostic::error("duplicate-name", format!("two messages would be known as `{label}`"));
            let hint = "the second message of a name is numbered 2, the third 3: rename one";
            scope
                .diagnostics
                .push(error.at(item.name().span).label(earlier.span, "this is the other").hint(hint));
        }
        match item {
            Item::Message(message) => scope.message(message),
            Item::Reference(reference) => scope.reference(reference, catalogue),
        }
    }
    scope.report_unused();
}

/// Each declaration comes with whether it has been used.
struct Scope<'s, 'd> {
    protocol: &'s Protocol,
    roles: HashMap<&'s str, (&'s Name, bool)>,
    parameters: HashMap<&'s str, (&'s Parameter, bool)>,
    diagnostics: &'d mut Diagnostics,
}

impl<'s> Scope<'s, '_> {
    fn warn(&mut self, code: &'static str, name: &Name, message: String) {
        self.diagnostics.push(Diagnostic::warning(code, message).at(name.span));
    }

    fn declare(&mut self) {
        let protocol = self.protocol;
        for role in &protocol.roles {
            if self.roles.insert(&role.name.text, (&role.name, false)).is_some() {
                self.warn(
                    "duplicate-name",
                    &role.name,
                    format!("the role `{}` occurs twice", role.name.text),
                );
            }
        }
        for (index, parameter) in protocol.declarations().enumerate() {
            let name = &parameter.name;
            let Some(&(earlier, _)) = self.parameters.get(name.text.as_str()) else {
                self.parameters.insert(&name.text, (parameter, false));
                continue;
            };
            let is_private = index >= protocol.public.len();
            if protocol.dialect != Dialect::Python || !is_private {
                self.diagnostics.push(duplicate("parameter", name, &earlier.name));
            } else if protocol.public.iter().any(|public| public.name.text == name.text) {
                self.warn("duplicate-name", name, format!("`{}` is also public, and stays so", name.text));
            } else {
                self.warn("duplicate-name", name, format!("the parameter `{}` occurs twice", name.text));
            }
        }
    }

    fn role(&mut self, name: &Name) {
        match self.roles.get_mut(name.text.as_str()) {
            Some((_, is_used)) => *is_used = true,
            None if self.diagnostics.is_full() => {}
            None => self.diagnostics.push(self.unknown("role", name).suggest(&name.text, self.roles.keys())),
        }
    }

    fn parameter(&mut self, name: &Name) -> Option<&'s Parameter> {
        if let Some((declaration, is_used)) = self.parameters.get_mut(name.text.as_str()) {
            *is_used = true;
            return Some(declaration);
        }
        if !self.diagnostics.is_full() {
            self.diagnostics
                .push(self.unknown("parameter", name).suggest(&name.text, self.parameters.keys()));
        }
        None
    }

    fn unknown(&self, what: &str, name: &Name) -> Diagnostic {
        let message = format!("`{}` declares no {what} `{}`", self.protocol.name.text, name.text);
        Diagnostic::error("unknown-name", message).at(name.span)
    }

    fn message(&mut self, message: &Message) {
        message.recipients.iter().chain([&message.sender]).for_each(|role| self.role(role));
        let mut seen = HashMap::default();
        for Parameter { name, adornment, is_key, .. } in &message.arguments {
            if let Some(earlier) = seen.insert(&name.text, name) {
                self.diagnostics.push(duplicate("argument", name, earlier));
            }
            let Some(declaration) = self.parameter(name) else { continue };
            if adornment.is_none() {
                let message =
                    format!("`{}` has no `in`, `out` or `nil`: it is neither sent nor tested", name.text);
                self.warn("adornment", name, message);
            }
            if self.protocol.dialect == Dialect::Sarl && *is_key && !declaration.is_key {
                let error = Diagnostic::error("key", format!("`{}` is not declared as a key", name.text));
                self.diagnostics.push(error.at(name.span).label(declaration.name.span, "declared here"));
            }
        }
    }

    fn reference(&mut self, Reference { name, arguments }: &Reference, catalogue: &Catalogue) {
        let Some(callee) = catalogue.get(name.text.as_str()) else {
            let error =
                Diagnostic::error("unknown-name", format!("the file has no protocol `{}`", name.text));
            return self.diagnostics.push(error.at(name.span).suggest(&name.text, catalogue.keys()));
        };
        let (roles, parameters) = (callee.roles.len(), callee.public.len());
        if arguments.len() != roles + parameters {
            let message = format!(
                "`{}` takes {roles} roles and then {parameters} parameters, but is given {} arguments",
                name.text,
                arguments.len()
            );
            let error = Diagnostic::error("arity", message).at(name.span);
            return self.diagnostics.push(error.label(callee.name.span, "declared here"));
        }
        arguments[..roles].iter().for_each(|role| self.role(&role.name));
        for (actual, formal) in arguments[roles..].iter().zip(&callee.public) {
            self.parameter(&actual.name);
            if let (Some(given), Some(declared)) = (actual.adornment, formal.adornment)
                && given != declared
            {
                let (given, declared) = (given.word(), declared.word());
                let message = format!("this is `{given}`, but `{}` declares it `{declared}`", name.text);
                let warning = Diagnostic::warning("adornment", message).at(actual.name.span);
                self.diagnostics.push(warning.label(formal.name.span, "declared here"));
            }
        }
    }

    fn report_unused(&mut self) {
        if self.diagnostics.has_errors() {
            return;
        }
        let protocol = self.protocol;
        for name in protocol.roles.iter().map(|role| &role.name) {
            if !self.roles[name.text.as_str()].1 {
                self.warn("unused", name, format!("the role `{}` sends and receives nothing", name.text));
            }
        }
        let public: HashSet<_> = protocol.public.iter().map(|parameter| &parameter.name.text).collect();
        for Parameter { name, adornment, .. } in protocol.declarations() {
            let is_due = protocol.dialect == Dialect::Sarl
                && public.contains(&name.text)
                && matches!(adornment, Some(Adornment::Out | Adornment::Any));
            if !self.parameters[name.text.as_str()].1 {
                let report = if is_due { Diagnostic::error } else { Diagnostic::warning };
                let message: String = format!("the parameter `{}` is in no message", name.text);
                self.diagnostics.push(report("unused", message).at(name.span));
            }
        }
    }
}
