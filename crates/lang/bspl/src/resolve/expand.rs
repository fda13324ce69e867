//! Replaces each reference by its protocol's messages, and each `any` or `opt` argument by two variants.

use foldhash::HashMap;
use folkmoot_source::{Diagnostic, Span};

use super::Catalogue;
use crate::syntax::{self, File, Item};
use crate::{Adornment, Argument, Dialect, Duty, Message, Parameter, Part, Protocol, Role};

/// The most messages, and the most references, that a protocol may expand to.
const MOST_ITEMS: usize = 5000;
const MOST_PARAMETERS: usize = 20_000;

/// The names must have passed their checks.
pub fn expand(
    file: &File,
    written: &syntax::Protocol,
    catalogue: &Catalogue,
) -> Result<Protocol, Diagnostic> {
    let mut references = file.protocols.iter().flat_map(syntax::Protocol::references);
    let mut protocol = Protocol {
        name: written.name.text.clone(),
        span: written.name.span,
        dialect: written.dialect,
        package: file.package.clone(),
        imports: file.imports.clone(),
        is_public: written.is_public,
        is_referenced: references.any(|reference| reference.name.text == written.name.text),
        roles: Vec::new(),
        parameters: Vec::new(),
        messages: Vec::new(),
        parts: Vec::new(),
    };
    let mut frame = Frame::default();
    for syntax::Role { name, players } in &written.roles {
        frame.roles.entry(&name.text).or_insert_with(|| {
            protocol.roles.push(Role { name: name.text.clone(), span: name.span, players: *players });
            protocol.roles.len() - 1
        });
    }
    let mut expander = Expander { protocol, catalogue, references: 0 };
    expander.check_size(written.public.len(), MOST_PARAMETERS, "parameters", written.name.span)?;
    for declaration in &written.public {
        expander.declare(&mut frame, declaration, duty(written, declaration));
    }
    expander.body(written, frame)?;
    Ok(expander.protocol)
}

fn duty(protocol: &syntax::Protocol, declaration: &syntax::Parameter) -> Duty {
    let can_bind = |argument: &syntax::Parameter| {
        argument.name.text == declaration.name.text
            && matches!(argument.adornment, Some(Adornment::Out | Adornment::Any))
    };
    match declaration.adornment {
        Some(Adornment::In) => Duty::Input,
        Some(Adornment::Out) => Duty::Output,
        None | Some(Adornment::Any) if protocol.dialect != Dialect::Python => {
            let is_bound = protocol.messages().any(|message| message.arguments.iter().any(can_bind));
            if is_bound { Duty::Output } else { Duty::Input }
        }
        _ => Duty::Optional,
    }
}

/// What the names of one use of a protocol stand for.
#[derive(Default)]
struct Frame<'s> {
    /// The references that lead here, each followed by `/`.
    path: String,
    roles: HashMap<&'s str, usize>,
    parameters: HashMap<&'s str, usize>,
    keys: Vec<usize>,
    inputs: Vec<usize>,
}

struct Expander<'s, 'c> {
    protocol: Protocol,
    catalogue: &'c Catalogue<'s>,
    references: usize,
}

impl<'s> Expander<'s, '_> {
    fn declare(&mut self, frame: &mut Frame<'s>, declaration: &'s syntax::Parameter, duty: Duty) {
        let syntax::Parameter { name, type_name, .. } = declaration;
        frame.parameters.entry(&name.text).or_insert_with(|| {
            let (name, span) = (format!("{}{}", frame.path, name.text), name.span);
            self.protocol.parameters.push(Parameter { name, span, type_name: type_name.clone(), duty });
            self.protocol.parameters.len() - 1
        });
    }

    fn body(&mut self, written: &'s syntax::Protocol, mut frame: Frame<'s>) -> Result<(), Diagnostic> {
        written.private.iter().for_each(|declaration| self.declare(&mut frame, declaration, Duty::Private));
        self.check_size(self.protocol.parameters.len(), MOST_PARAMETERS, "parameters", written.name.span)?;
        let actual = |declaration: &syntax::Parameter| frame.parameters[declaration.name.text.as_str()];
        for declaration in written.declarations() {
            let type_name = &mut self.protocol.parameters[actual(declaration)].type_name;
            *type_name = type_name.take().or_else(|| declaration.type_name.clone());
        }
        let with_duty = |wanted| -> Vec<usize> {
            written
                .public
                .iter()
                .filter(|declaration| duty(written, declaration) == wanted)
                .map(actual)
                .collect()
        };
        let (inputs, whole_outputs) = (with_duty(Duty::Input), with_duty(Duty::Output));
        frame.keys.extend(written.declarations().filter(|declaration| declaration.is_key).map(actual));
        frame.inputs = inputs;

        let (first, mut parts) = (self.protocol.messages.len(), Vec::new());
        for (item, label) in written.items.iter().zip(written.labels()) {
            let start = self.protocol.messages.len();
            match item {
                Item::Message(message) => {
                    self.message(message, &frame, &label, &written.name.text)?;
                    for (at, message) in self.protocol.messages.iter().enumerate().skip(start) {
                        if message.adorned(Adornment::In).all(|needed| frame.inputs.contains(&needed)) {
                            parts.push((message.name.clone(), at..at + 1, Vec::new()));
                        }
                    }
                }
                Item::Reference(reference) => {
                    let parameters = self.reference(reference, &frame, &label)?;
                    parts.push((
                        format!("{}{label}", frame.path),
                        start..self.protocol.messages.len(),
                        parameters,
                    ));
                }
            }
        }
        let whole_messages = first..self.protocol.messages.len();
        self.protocol.parts.extend(parts.into_iter().map(|(name, messages, parameters)| Part {
            name,
            messages,
            parameters,
            whole: written.name.text.clone(),
            whole_messages: whole_messages.clone(),
            whole_outputs: whole_outputs.clone(),
        }));
        Ok(())
    }

    /// Gives the actual parameters.
    fn reference(
        &mut self,
        reference: &syntax::Reference,
        caller: &Frame,
        label: &str,
    ) -> Result<Vec<usize>, Diagnostic> {
        self.references += 1;
        self.check_size(self.references, MOST_ITEMS, "references", reference.name.span)?;
        let callee = self.catalogue[reference.name.text.as_str()];
        let (roles, arguments) = reference.arguments.split_at(callee.roles.len());
        let mut frame =
            Frame { path: format!("{}{label}/", caller.path), keys: caller.keys.clone(), ..Frame::default() };
        for (formal, actual) in callee.roles.iter().zip(roles) {
            frame.roles.insert(&formal.name.text, caller.roles[actual.name.text.as_str()]);
        }
        let actuals: Vec<_> =
            arguments.iter().map(|actual| caller.parameters[actual.name.text.as_str()]).collect();
        for ((formal, argument), &actual) in callee.public.iter().zip(arguments).zip(&actuals) {
            frame.parameters.insert(&formal.name.text, actual);
            frame.keys.extend(argument.is_key.then_some(actual));
        }
        self.body(callee, frame).map(|()| actuals)
    }

    fn message(
        &mut self,
        written: &syntax::Message,
        frame: &Frame,
        label: &str,
        holder: &str,
    ) -> Result<(), Diagnostic> {
        let (span, mut keys) = (written.name.span, Vec::new());
        // Each variant's arguments, and the adornments chosen for it.
        let mut variants = vec![(Vec::new(), Vec::new())];
        for argument in &written.arguments {
            let parameter = frame.parameters[argument.name.text.as_str()];
            keys.extend((argument.is_key || frame.keys.contains(&parameter)).then_some(parameter));
            let options = match argument.adornment {
                None => continue,
                Some(Adornment::Any) if frame.inputs.contains(&parameter) => vec![Adornment::In],
                Some(Adornment::Any) => vec![Adornment::Out, Adornment::In],
                Some(Adornment::Opt) => vec![Adornment::In, Adornment::Nil],
                Some(plain) => vec![plain],
            };
            let extended = |(arguments, chosen): &(Vec<Argument>, Vec<String>), adornment: Adornment| {
                let choice =
                    (options.len() > 1).then(|| format!("{} {}", adornment.word(), argument.name.text));
                let (mut arguments, mut chosen) = (arguments.clone(), chosen.clone());
                arguments.push(Argument { parameter, adornment });
                chosen.extend(choice);
                (arguments, chosen)
            };
            variants =
                variants.iter().flat_map(|old| options.iter().map(|&option| extended(old, option))).collect();
            self.check_size(variants.len(), MOST_ITEMS, "messages", span)?;
        }
        keys.sort_unstable();
        keys.dedup();
        let mut recipients = Vec::new();
        for role in written.recipients.iter().map(|name| frame.roles[name.text.as_str()]) {
            recipients.extend((!recipients.contains(&role)).then_some(role));
        }
        for (arguments, chosen) in variants {
            let choices = if chosen.is_empty() { String::new() } else { format!("({})", chosen.join(", ")) };
            self.protocol.messages.push(Message {
                name: format!("{}{label}{choices}", frame.path),
                family: format!("{}{}", frame.path, written.name.text),
                schema: format!("{}/{label}", frame.path.rsplit('/').nth(1).unwrap_or(holder)),
                span,
                sender: frame.roles[written.sender.text.as_str()],
                recipients: recipients.clone(),
                arguments,
                keys: keys.clone(),
            });
        }
        self.check_size(self.protocol.messages.len(), MOST_ITEMS, "messages", span)
    }

    fn check_size(&self, count: usize, most: usize, what: &str, span: Span) -> Result<(), Diagnostic> {
        if count <= most {
            return Ok(());
        }
        let message = format!("`{}` expands to more than {most} {what}", self.protocol.name);
        Err(Diagnostic::error("limit", message).at(span))
    }
}
