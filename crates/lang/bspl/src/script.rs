//! A protocol as running agents see it. Generated agents and the runtime both take their names from here.

use foldhash::HashSet;

use crate::{Adornment, Argument, Duty, Message, Parameter, Protocol};

/// Words that mean something else to an AgentSpeak agent.
const RESERVED: [&str; 14] = [
    "complete",
    "div",
    "elif",
    "else",
    "enabled",
    "false",
    "for",
    "if",
    "inputs",
    "mod",
    "not",
    "protocol_error",
    "true",
    "while",
];

/// A protocol in which all that the verifier leaves implicit is a parameter or a message.
#[derive(Clone, Debug)]
pub struct Script {
    /// Its written messages keep their indices. After them come `inputs`, if any, and `completion`.
    pub protocol: Protocol,
    /// For each message, its name in lower case with underscores.
    pub atoms: Vec<String>,
    /// If some message has no key: an input that is a key of all, so that many enactments can run at once.
    pub space: Option<usize>,
    /// The environment's message, which binds the inputs and goes to every role. Anyone may send it.
    pub inputs: Option<usize>,
    /// A message that is never sent. It is enabled for a role that knows every output.
    pub completion: usize,
}

impl Script {
    pub fn new(protocol: &Protocol) -> Self {
        let mut protocol = protocol.clone();
        let mut atoms = unique(protocol.messages.iter().map(|message| atom(&message.name)));
        let is_keyless = protocol.messages.iter().any(|message| message.keys.is_empty());
        let space = is_keyless.then(|| add_space(&mut protocol));
        let keys = protocol.keys();
        let given: Vec<_> = space.into_iter().chain(inputs_but(&protocol, space)).collect();
        let inputs = (!given.is_empty()).then_some(protocol.messages.len());
        if inputs.is_some() {
            let message = implicit(&protocol, "inputs", &given, Adornment::Out, &keys);
            protocol.messages.push(message);
            atoms.push("inputs".into());
        }
        let is_shared = |key: &usize| protocol.messages.iter().all(|message| message.keys.contains(key));
        let mut shown: Vec<_> =
            keys.iter().copied().filter(|key| given.contains(key) || is_shared(key)).collect();
        shown.extend(
            protocol.with_duty(Duty::Output).filter(|output| !shown.contains(output)).collect::<Vec<_>>(),
        );
        let completion = implicit(&protocol, &protocol.name, &shown, Adornment::In, &keys);
        protocol.messages.push(completion);
        atoms.push(atom(&protocol.name));
        Self { completion: protocol.messages.len() - 1, protocol, atoms, space, inputs }
    }

    /// The written messages that a role sends.
    pub fn sent_by(&self, role: usize) -> impl Iterator<Item = usize> {
        (0..self.inputs.unwrap_or(self.completion))
            .filter(move |&message| self.protocol.messages[message].sender == role)
    }

    /// The messages that a role receives, `inputs` among them.
    pub fn received_by(&self, role: usize) -> impl Iterator<Item = usize> {
        (0..self.completion)
            .filter(move |&message| self.protocol.messages[message].recipients.contains(&role))
    }

    /// For each role, a name that an agent can bear.
    pub fn role_atoms(&self) -> Vec<String> {
        let name = |role: &str| match atom(role) {
            name if matches!(&*name, "self" | "all" | "ams" | "df" | "percept") => name + "_agent",
            name => name,
        };
        unique(self.protocol.roles.iter().map(|role| name(&role.name)))
    }
}

fn inputs_but(protocol: &Protocol, space: Option<usize>) -> impl Iterator<Item = usize> {
    protocol.with_duty(Duty::Input).filter(move |&input| Some(input) != space)
}

fn add_space(protocol: &mut Protocol) -> usize {
    let (space, mut name) = (protocol.parameters.len(), String::from("space"));
    while protocol.parameters.iter().any(|parameter| parameter.name == name) {
        name.push('_');
    }
    protocol.parameters.push(Parameter { name, span: protocol.span, type_name: None, duty: Duty::Input });
    for message in &mut protocol.messages {
        message.arguments.insert(0, Argument { parameter: space, adornment: Adornment::In });
        message.keys.push(space);
    }
    space
}

fn implicit(
    protocol: &Protocol,
    name: &str,
    carried: &[usize],
    adornment: Adornment,
    keys: &[usize],
) -> Message {
    Message {
        name: name.into(),
        family: name.into(),
        schema: String::new(),
        span: protocol.span,
        sender: 0,
        recipients: (0..protocol.roles.len()).collect(),
        arguments: carried.iter().map(|&parameter| Argument { parameter, adornment }).collect(),
        keys: keys.iter().copied().filter(|key| carried.contains(key)).collect(),
    }
}

/// `RequestLabel` and `Request-label` both give `request_label`, and `Käufer` gives `kaufer`.
fn atom(name: &str) -> String {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for letter in deunicode::deunicode(name).chars() {
        if letter.is_ascii_uppercase() && (previous.is_ascii_lowercase() || previous.is_ascii_digit()) {
            spaced.push(' ');
        }
        spaced.push(if letter.is_ascii_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
        previous = letter;
    }
    let atom = spaced.split_whitespace().collect::<Vec<_>>().join("_");
    match atom.starts_with(|first: char| first.is_ascii_lowercase()) {
        true if RESERVED.contains(&&*atom) => atom + "_",
        true => atom,
        false => format!("m{atom}"),
    }
}

/// The second `name` becomes `name_2`.
pub fn unique(names: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut taken = HashSet::default();
    let claim = |name: String| {
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        let mut candidates = std::iter::once(name.clone()).chain(numbered);
        candidates.find(|candidate| taken.insert(candidate.clone())).unwrap_or_default()
    };
    names.into_iter().map(claim).collect()
}
