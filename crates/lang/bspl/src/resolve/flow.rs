//! The checks on keys, and on who binds what. Each dialect has its own.

use foldhash::HashMap;
use folkmoot_source::{Diagnostic, Diagnostics};

use super::Catalogue;
use crate::syntax::{self, Name};
use crate::{Adornment, Dialect, Duty, Protocol};

pub fn check(
    written: &syntax::Protocol,
    protocol: &Protocol,
    catalogue: &Catalogue,
    diagnostics: &mut Diagnostics,
) {
    match written.dialect {
        Dialect::Python => python(written, protocol, catalogue, diagnostics),
        Dialect::Sarl => sarl(written, protocol, diagnostics),
        Dialect::Notation if protocol.messages.is_empty() => diagnostics.push(lacks(protocol, "message")),
        Dialect::Notation => {}
    }
    for input in protocol.with_duty(Duty::Input) {
        if let Some(binder) = protocol.binders(input).next() {
            let (input, binder) = (&protocol.parameters[input], &protocol.messages[binder]);
            let message = format!(
                "`{}` is an input of `{}`, but `{}` binds it",
                input.name, protocol.name, binder.name
            );
            let report =
                if written.dialect == Dialect::Python { Diagnostic::error } else { Diagnostic::warning };
            diagnostics
                .push(report("bound-input", message).at(binder.span).label(input.span, "declared here"));
        }
    }
    let keys = protocol.keys();
    if let Some(input) = protocol.with_duty(Duty::Input).next()
        && !keys.is_empty()
        && protocol.with_duty(Duty::Input).all(|input| !keys.contains(&input))
    {
        let warning = Diagnostic::warning("key", "no input is a key, so the inputs belong to no enactment");
        diagnostics.push(warning.at(protocol.parameters[input].span).hint("declare an `in` key beside them"));
    }
}

fn lacks(protocol: &Protocol, what: &str) -> Diagnostic {
    Diagnostic::error("incomplete", format!("`{}` has no {what}", protocol.name)).at(protocol.span)
}

fn python(
    written: &syntax::Protocol,
    protocol: &Protocol,
    catalogue: &Catalogue,
    diagnostics: &mut Diagnostics,
) {
    if written.public.iter().all(|declaration| !declaration.is_key) {
        let error = Diagnostic { code: "key", ..lacks(protocol, "public key") };
        diagnostics.push(error.hint("mark the parameter that tells enactments apart, as in `out ID key`"));
    } else {
        for message in protocol.messages.iter().filter(|message| message.keys.is_empty()) {
            let error = Diagnostic::error("key", format!("the message `{}` has no key", message.name));
            diagnostics.push(error.at(message.span));
        }
    }
    for output in protocol.with_duty(Duty::Output).filter(|&output| protocol.binders(output).next().is_none())
    {
        let output = &protocol.parameters[output];
        let message =
            format!("`{}` is an output of `{}`, but no message binds it", output.name, protocol.name);
        let mut offered = written.references().flat_map(|reference| &catalogue[&*reference.name.text].public);
        let is_misplaced =
            offered.any(|formal| formal.name.text == output.name && formal.adornment == Some(Adornment::Out));
        let report =
            if is_misplaced || written.items.is_empty() { Diagnostic::warning } else { Diagnostic::error };
        let hint = is_misplaced.then(|| "a reference's arguments go by position, not by name".into());
        diagnostics.push(Diagnostic { hint, ..report("unbound-output", message).at(output.span) });
    }
}

fn sarl(written: &syntax::Protocol, protocol: &Protocol, diagnostics: &mut Diagnostics) {
    let can_bind = |adornment| matches!(adornment, None | Some(Adornment::Out | Adornment::Any));
    let mut arguments = written.messages().flat_map(|message| &message.arguments);
    let missing = [
        ("role", protocol.roles.is_empty()),
        ("message", protocol.messages.is_empty()),
        ("parameter that can be `out`", !written.declarations().any(|declared| can_bind(declared.adornment))),
        ("message with an `out` parameter", !arguments.any(|argument| can_bind(argument.adornment))),
    ];
    diagnostics
        .extend(missing.iter().filter(|(_, is_missing)| *is_missing).map(|(what, _)| lacks(protocol, what)));
    if written.declarations().all(|declaration| !declaration.is_key) {
        let message = format!("`{}` has no key, so each space holds one enactment", protocol.name);
        diagnostics.push(Diagnostic::warning("key", message).at(protocol.span));
    }
    for Name { text, span } in
        written.declarations().filter(|found| found.type_name.is_none()).map(|found| &found.name)
    {
        diagnostics.push(
            Diagnostic::warning("no-type", format!("`{text}` has no type, so it is an `Object`")).at(*span),
        );
    }
    for (private, declaration) in protocol.with_duty(Duty::Private).zip(&written.private) {
        let Name { text, span } = &declaration.name;
        let modifier = |word| format!("the private parameter `{text}` cannot be declared `{word}`");
        match declaration.adornment {
            Some(Adornment::Out) => {
                diagnostics.push(Diagnostic::error("modifier", modifier("out")).at(*span))
            }
            Some(Adornment::Any) => {
                diagnostics.push(Diagnostic::warning("modifier", modifier("any")).at(*span))
            }
            _ => {}
        }
        if can_bind(declaration.adornment) && protocol.binders(private).next().is_none() {
            let message = format!("no message binds the private parameter `{text}`");
            diagnostics.push(Diagnostic::error("unbound-output", message).at(*span));
        }
    }
    variants(written, diagnostics);
}

fn variants(written: &syntax::Protocol, diagnostics: &mut Diagnostics) {
    fn names(message: &syntax::Message) -> std::collections::BTreeSet<&str> {
        message.arguments.iter().map(|argument| argument.name.text.as_str()).collect()
    }
    let (mut routes, mut firsts) = (HashMap::default(), HashMap::default());
    for message in written.messages() {
        let Name { text, span } = &message.name;
        if let Some(earlier) = routes.insert((text, &message.sender.text, &message.recipients[0].text), *span)
        {
            let warning =
                Diagnostic::warning("variant", format!("`{text}` goes between the same roles twice"));
            diagnostics.push(warning.at(*span).label(earlier, "also here"));
        }
        let first = *firsts.entry(text).or_insert(message);
        if names(first) != names(message) {
            let warning =
                Diagnostic::warning("variant", format!("the variants of `{text}` differ in their arguments"));
            diagnostics.push(warning.at(*span).label(first.name.span, "the first is here"));
        }
    }
}
