//! One agent for each role of a protocol. Each sends whatever it may, with placeholders for values.

use folkmoot_bspl::{Adornment, Demand, Protocol, Script, unique};

use super::quoted;
use crate::File;

/// The longest pause, in milliseconds, before a message that another could forestall.
const HESITATION: u32 = 20;

/// The project file and the agents. `path` leads from the project's folder to the protocol's file, in which
/// the protocol must be named if it `has_neighbours`.
pub fn project(protocol: &Protocol, path: &str, has_neighbours: bool) -> Vec<File> {
    let script = Script::new(protocol);
    let variables = unique(script.protocol.parameters.iter().map(|parameter| variable(&parameter.name)));
    let writer = Writer { written: protocol, script, variables };
    let (name, agents) = (&writer.script.atoms[writer.script.completion], writer.script.role_atoms());
    let mut text = format!("\nmas {name} {{\n");
    text.extend(agents.iter().map(|agent| format!("    agent {agent}\n")));
    text += &format!("\n    protocol {name}: {} {{\n", quoted(path));
    if has_neighbours {
        text += &format!("        name: {}\n", word(&protocol.name));
    }
    let roles =
        protocol.roles.iter().zip(&agents).map(|(role, agent)| format!("{} = {agent}", word(&role.name)));
    text += &format!("        roles: {}\n    }}\n}}\n", roles.collect::<Vec<_>>().join(", "));
    let file = |path: String, text: &str| File::new(path, text, &protocol.name, true);
    let sources =
        agents.iter().enumerate().map(|(role, agent)| file(format!("{agent}.asl"), &writer.agent(role)));
    [file(format!("{name}.jcm"), &text)].into_iter().chain(sources).collect()
}

struct Writer<'p> {
    written: &'p Protocol,
    script: Script,
    /// By parameter.
    variables: Vec<String>,
}

impl Writer<'_> {
    fn agent(&self, role: usize) -> String {
        let mut text = format!("// This agent plays {}.\n", self.written.roles[role].name);
        if let Some(inputs) = self.script.inputs.filter(|_| role == 0) {
            text += "\n// The inputs start an enactment. They go to every role.\n!supply.\n+!supply\n";
            text += &body(self.bindings(inputs).chain([format!(".emit({})", self.literal(inputs))]));
        }
        text.extend(self.script.sent_by(role).map(|message| self.plan(role, message)));
        text + "\n// Once this agent knows every output.\n+complete(Result) <- .print(\"complete: \", Result).\n"
    }

    fn plan(&self, role: usize, message: usize) -> String {
        let (literal, is_contested) = (self.literal(message), self.is_contested(message));
        let guards: Vec<_> = self.openers(role, message).map(|opener| format!("not {opener}")).collect();
        let context = if guards.is_empty() { String::new() } else { format!(" : {}", guards.join(" & ")) };
        let pause = is_contested.then(|| format!(".wait(math.random({HESITATION}))"));
        let emit = format!("{}({literal})", if is_contested { ".try_emit" } else { ".emit" });
        let (route, signature) = (self.written.route(message), self.written.signature(message));
        let remark =
            if is_contested { "// Another message may come first, and rule this one out.\n" } else { "" };
        format!("\n// {route}: {signature}\n{remark}+enabled({literal}){context}\n")
            + &body(pause.into_iter().chain(self.bindings(message)).chain([emit]))
    }

    /// Gives each `out` its own name as a value. The runtime makes up the keys.
    fn bindings(&self, message: usize) -> impl Iterator<Item = String> {
        let message = &self.script.protocol.messages[message];
        message.adorned(Adornment::Out).filter(|out| !message.keys.contains(out)).map(|out| {
            format!("{} = {}", self.variables[out], quoted(&self.script.protocol.parameters[out].name))
        })
    }

    fn literal(&self, message: usize) -> String {
        self.pattern(message, |_| true)
    }

    fn pattern(&self, message: usize, is_named: impl Fn(usize) -> bool) -> String {
        let argument = |parameter| if is_named(parameter) { self.variables[parameter].as_str() } else { "_" };
        let arguments: Vec<_> = self.script.protocol.messages[message].carried().map(argument).collect();
        let atom = &self.script.atoms[message];
        if arguments.is_empty() { atom.clone() } else { format!("{atom}({})", arguments.join(", ")) }
    }

    /// Whether another message can bind what this one needs unknown.
    fn is_contested(&self, message: usize) -> bool {
        let protocol = &self.script.protocol;
        let has_rival = |parameter| protocol.binders(parameter).any(|rival| rival != message);
        let demands = || protocol.messages[message].demands();
        demands().any(Demand::wants_known)
            && demands().any(|demand| matches!(demand, Demand::Unknown(parameter) if has_rival(parameter)))
    }

    /// If a message adds a key to an enactment: patterns for the other messages by which its sender learns
    /// that this key has a value already. Without them, two messages could go on opening keys for each other.
    fn openers(&self, role: usize, message: usize) -> impl Iterator<Item = String> {
        let (script, protocol) = (&self.script, &self.script.protocol);
        let own = &protocol.messages[message];
        let is_given = move |key: usize| own.keys.contains(&key) && !own.binds(key);
        let is_rivalled =
            move |key: usize| own.keys.contains(&key) && own.binds(key) && protocol.binders(key).count() > 1;
        let tells = move |&other: &usize| {
            let other_message = &protocol.messages[other];
            let is_news = |key| other_message.sender != role || other_message.binds(key);
            other != message
                && other_message.carried().any(is_given)
                && other_message.carried().any(|key| is_rivalled(key) && is_news(key))
        };
        let seen = script.sent_by(role).chain(script.received_by(role));
        seen.filter(tells).map(move |other| self.pattern(other, is_given))
    }
}

fn body(steps: impl Iterator<Item = String>) -> String {
    format!("   <- {}.\n", steps.collect::<Vec<_>>().join(";\n      "))
}

/// `item-id` gives `ItemId`.
fn variable(parameter: &str) -> String {
    let parameter = deunicode::deunicode(parameter);
    let words =
        parameter.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name: String = words.map(|word| word[..1].to_uppercase() + &word[1..]).collect();
    if name.starts_with(|first: char| first.is_ascii_uppercase()) { name } else { format!("V{name}") }
}

/// A name as a project file takes it.
fn word(name: &str) -> String {
    let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    if is_plain { name.into() } else { quoted(name) }
}
