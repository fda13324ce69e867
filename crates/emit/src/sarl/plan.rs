//! What is to be generated for one protocol, and what each thing is called.

use std::collections::BTreeSet;

use folkmoot_bspl::{Adornment, Dialect, Duty, Protocol};
use folkmoot_source::{Diagnostic, Diagnostics, Span};

use super::names::{Namer, capitalised, escaped, escaped_path, identifier};
use super::text::Text;
use super::types;

/// Members that skills, events and agents inherit or are given, and which a parameter must not shadow.
const MEMBERS: &str = "ID iD Owner owner Skill skill Class Caller caller Source source Logger logger LogLevel logLevel \
    LoggingName loggingName ParentID parentID RegisteredBehaviors registeredBehaviors SkillIfAbsent skillIfAbsent \
    protocolSpace sent announced announce evt wake debug serialVersionUID Bindings";

pub struct Plan<'p> {
    pub protocol: &'p Protocol,
    pub package: String,
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// One for all the variants of a message.
    pub events: Vec<Event>,
    pub messages: Vec<Message>,
    pub roles: Vec<Role>,
}

pub struct Parameter {
    /// The plain identifier, the field (escaped), and the stem of its accessors.
    pub name: String,
    pub field: String,
    pub accessor: String,
    /// The field for a value that is set but not yet sent.
    pub draft: String,
    pub bound_event: String,
    pub type_name: String,
    pub placeholder: &'static str,
}

pub struct Event {
    pub name: String,
    pub parameters: Vec<usize>,
}

pub struct Message {
    /// What follows `send` in its method's name.
    pub stem: String,
    pub event: usize,
    pub outs: Vec<usize>,
    /// Whether setting its `out`s is enough to say that it is meant: it has some, and shares none with
    /// another message of its sender.
    pub is_sent_by_setters: bool,
}

pub struct Role {
    pub name: String,
    pub players: (u32, u32),
    /// The parameters that it can come to know, ascending.
    pub seen: Vec<usize>,
    pub sends: Vec<usize>,
    /// Events, not messages.
    pub receives: BTreeSet<usize>,
    /// Whether it creates the space.
    pub starts: bool,
    pub can_see_completion: bool,
}

impl<'p> Plan<'p> {
    pub fn new(protocol: &'p Protocol, package: String, diagnostics: &mut Diagnostics) -> Self {
        let type_of = |parameter: &folkmoot_bspl::Parameter| {
            types::of(parameter.type_name.as_deref(), protocol.dialect)
        };
        let type_names: Vec<_> = protocol.parameters.iter().map(type_of).collect();
        let imported = types::KNOWN
            .split(' ')
            .chain(protocol.imports.iter().map(String::as_str))
            .map(types::simple_name);
        let used = type_names.iter().flat_map(|name| types::words(name));
        let mut classes = Namer::reserving(types::IMPLICIT.split(' ').chain(imported).chain(used));
        let mut claim = |namer: &mut Namer, written: &str, span: Span, suffix: &str, endings: &[&str]| {
            let (wanted, name) =
                (identifier(written), namer.claim_with(&identifier(written), suffix, endings));
            if name != wanted && name != wanted + suffix {
                let message = format!("`{written}` is `{name}` in SARL, since its name is taken there");
                diagnostics.push(Diagnostic::warning("renamed", message).at(span));
            }
            name
        };

        let name = claim(
            &mut classes,
            &protocol.name,
            protocol.span,
            "Own",
            &["Role", "SpaceSpecification", "Events"],
        );
        let (mut constants, endings) =
            (Namer::reserving(["values"]), ["ProtocolCapacity", "ProtocolSkill", "Behavior", "Agent"]);
        let mut role_name = |role: &folkmoot_bspl::Role| {
            let constant = claim(&mut constants, &role.name, role.span, "Role", &[""]);
            claim(&mut classes, &constant, role.span, "Role", &endings)
        };
        let role_names: Vec<_> = protocol.roles.iter().map(&mut role_name).collect();

        let (mut events, mut messages, mut stems) = (Vec::<Event>::new(), Vec::new(), Namer::default());
        let mut families = foldhash::HashMap::default();
        for (index, message) in protocol.messages.iter().enumerate() {
            let event = *families.entry(&message.family).or_insert_with(|| {
                let name = claim(&mut classes, &message.family, message.span, "Message", &["", "Enabled"]);
                events.push(Event { name, parameters: Vec::new() });
                events.len() - 1
            });
            let parameters = &mut events[event].parameters;
            message
                .carried()
                .for_each(|carried| parameters.extend((!parameters.contains(&carried)).then_some(carried)));
            let outs: Vec<_> = message.adorned(Adornment::Out).collect();
            let is_rival = |other: usize| other != index && protocol.messages[other].sender == message.sender;
            let is_own = |&out: &usize| {
                protocol.parameters[out].duty != Duty::Input && !protocol.binders(out).any(is_rival)
            };
            let is_sent_by_setters = !outs.is_empty() && outs.iter().all(is_own);
            let stem = stems.claim(&capitalised(&identifier(&message.name)), "");
            messages.push(Message { stem, event, outs, is_sent_by_setters });
        }

        let (mut members, keys, mut parameters) =
            (Namer::reserving(MEMBERS.split(' ')), protocol.keys(), Vec::new());
        for (index, (written, type_name)) in protocol.parameters.iter().zip(type_names).enumerate() {
            let name = claim(&mut members, &written.name, written.span, "Value", &["", "Draft"]);
            parameters.push(Parameter {
                field: escaped(&name),
                accessor: capitalised(&name),
                draft: format!("{name}Draft"),
                bound_event: claim(&mut classes, &written.name, written.span, "Value", &["Bound"]) + "Bound",
                placeholder: types::placeholder(&type_name, keys.contains(&index)),
                type_name,
                name,
            });
        }
        let mut plan = Self { protocol, package, name, parameters, events, messages, roles: Vec::new() };
        plan.roles = role_names.into_iter().enumerate().map(|(index, name)| plan.role(index, name)).collect();
        diagnostics.extend(plan.warnings());
        plan
    }

    fn role(&self, index: usize, name: String) -> Role {
        let protocol = self.protocol;
        let involving = |test: &dyn Fn(&folkmoot_bspl::Message) -> bool| -> Vec<usize> {
            (0..self.messages.len()).filter(|&at| test(&protocol.messages[at])).collect()
        };
        let sends = involving(&|message| message.sender == index);
        let received = involving(&|message| message.recipients.contains(&index));
        let mut seen: BTreeSet<_> =
            sends.iter().chain(&received).flat_map(|&at| protocol.messages[at].carried()).collect();
        seen.extend(protocol.with_duty(Duty::Input));
        let opens = |message: &&folkmoot_bspl::Message| {
            message.adorned(Adornment::In).all(|needed| protocol.parameters[needed].duty == Duty::Input)
        };
        Role {
            name,
            players: protocol.roles[index].players.unwrap_or((1, 1)),
            can_see_completion: protocol.with_duty(Duty::Output).all(|output| seen.contains(&output)),
            seen: seen.into_iter().collect(),
            sends,
            receives: received.iter().map(|&at| self.messages[at].event).collect(),
            starts: protocol.messages.iter().find(opens).map_or(0, |message| message.sender) == index,
        }
    }

    fn warnings(&self) -> Vec<Diagnostic> {
        let name = &self.protocol.name;
        let warnings = [
            (
                self.roles.iter().any(|role| role.players.1 > 1 && !role.sends.is_empty()),
                "lets several players send in one role, but a space holds one value of each parameter",
            ),
            (self.protocol.keys().len() > 1, "has several keys, but a space holds one value of each"),
            (
                self.roles.iter().all(|role| !role.can_see_completion),
                "has no role that sees all its outputs, so `ProtocolCompleted` never comes",
            ),
        ];
        let warning =
            |(_, what)| Diagnostic::warning("sarl", format!("`{name}` {what}")).at(self.protocol.span);
        warnings.into_iter().filter(|(applies, _)| *applies).map(warning).collect()
    }

    /// `package ` where the protocol is not public.
    pub fn visibility(&self) -> &'static str {
        if self.protocol.is_public { "" } else { "package " }
    }

    pub fn constant(&self, role: &Role) -> String {
        format!("{}Role.{}", self.name, escaped(&role.name))
    }

    /// `name : Type` for each.
    pub fn typed(&self, parameters: &[usize]) -> Vec<String> {
        let parameters = parameters.iter().map(|&at| &self.parameters[at]);
        parameters.map(|parameter| format!("{} : {}", parameter.field, parameter.type_name)).collect()
    }

    /// The parameters of an event that can reach the role.
    pub fn received(&self, role: &Role, event: usize) -> Vec<usize> {
        self.events[event]
            .parameters
            .iter()
            .copied()
            .filter(|parameter| role.seen.contains(parameter))
            .collect()
    }

    /// The body under its package and the imports that it uses.
    pub fn sarl_file(&self, body: Text) -> String {
        let code = body.source.lines().filter(|line| !line.trim_start().starts_with('/'));
        let used: BTreeSet<_> =
            code.flat_map(|line| line.split('"').step_by(2)).flat_map(types::words).collect();
        let own = self
            .protocol
            .imports
            .iter()
            .map(String::as_str)
            .filter(|_| self.protocol.dialect == Dialect::Sarl);
        let by_name: std::collections::BTreeMap<_, _> =
            types::KNOWN.split(' ').chain(own.clone()).map(|path| (types::simple_name(path), path)).collect();
        let needed = by_name.into_iter().filter(|(name, _)| used.contains(name)).map(|(_, path)| path);
        let imports: BTreeSet<_> = needed.chain(own.filter(|path| path.ends_with('*'))).collect();
        let mut head = Text::default();
        head.line(format!("package {}", escaped_path(&self.package)));
        head.gap();
        head.lines(imports.into_iter().map(|path| format!("import {}", escaped_path(path))));
        head.gap();
        head.source + &body.source
    }
}
