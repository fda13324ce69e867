//! What is worked out once for a protocol: where its messages carry what, and how they group into enactments.

use foldhash::HashMap;
use folkmoot_agentspeak::{Symbol, Term};
use folkmoot_bspl::{Message, Protocol, Script};

pub struct Layout {
    pub script: Script,
    /// One for each of the script's messages.
    pub schemas: Vec<Schema>,
    /// The keys that all messages have.
    pub shared_keys: Vec<usize>,
    /// Whether those alone tie all of an enactment together, as in most protocols.
    pub is_rooted: bool,
    /// Whether there are no other keys, so that a parameter has one value in an enactment.
    pub is_flat: bool,
    /// The sets of keys that name an enactment: the shared keys, or if there are none, each smallest set.
    pub roots: Vec<Vec<usize>>,
    /// For each parameter, whether it is carried under several roots, and so ties enactments to each other.
    pub is_bridge: Vec<bool>,
    /// For each parameter, the messages that bind it.
    pub binders: Vec<Vec<usize>>,
    by_atom: HashMap<Symbol, usize>,
}

pub struct Schema {
    pub atom: Symbol,
    /// The parameter of each argument of an instance.
    pub carried: Vec<usize>,
    /// The keys among those.
    pub keys: Vec<usize>,
    /// Those of them that not all messages have.
    pub own_keys: Vec<usize>,
    pub root: usize,
    /// For each argument, the parameters that determine its value, if the message carries them all.
    pub determinants: Vec<Option<Vec<usize>>>,
}

impl Schema {
    #[inline]
    pub fn position(&self, parameter: usize) -> Option<usize> {
        self.carried.iter().position(|&carried| carried == parameter)
    }

    #[inline]
    pub fn value<'t>(&self, instance: &'t Term, parameter: usize) -> Option<&'t Term> {
        self.position(parameter).map(|at| &instance.arguments()[at])
    }
}

pub fn includes(all: &[usize], part: &[usize]) -> bool {
    part.iter().all(|parameter| all.contains(parameter))
}

impl Layout {
    pub fn new(protocol: &Protocol) -> Self {
        let script = Script::new(protocol);
        let (messages, parameters) = (&script.protocol.messages, script.protocol.parameters.len());
        let carried_keys = |message: &Message| -> Vec<usize> {
            message.keys.iter().copied().filter(|&key| message.carried().any(|own| own == key)).collect()
        };
        let keys: Vec<_> = messages.iter().map(carried_keys).collect();
        let sent = &keys[..script.completion];
        let mut shared_keys = script.protocol.keys();
        shared_keys.retain(|key| sent.iter().all(|keys| keys.contains(key)));
        let is_flat = sent.iter().all(|keys| *keys == shared_keys);
        let is_rooted = is_flat || shared_keys.iter().any(|&key| Some(key) != script.space);
        let roots = if shared_keys.is_empty() { smallest(sent) } else { vec![shared_keys.clone()] };
        let mut binders = vec![Vec::new(); parameters];
        for (index, message) in messages.iter().enumerate() {
            message.carried().filter(|&own| message.binds(own)).for_each(|bound| binders[bound].push(index));
        }
        let schema = |(index, message): (usize, &Message)| {
            let carried: Vec<_> = message.carried().collect();
            let determinants = |&parameter: &usize| {
                let sources = if message.binds(parameter) { &[index][..] } else { &binders[parameter] };
                let mut all: Vec<_> = sources.iter().flat_map(|&source| &keys[source]).copied().collect();
                all.sort_unstable();
                all.dedup();
                (!sources.is_empty() && includes(&carried, &all)).then_some(all)
            };
            Schema {
                atom: script.atoms[index].as_str().into(),
                root: roots.iter().position(|root| includes(&keys[index], root)).unwrap_or(0),
                determinants: carried.iter().map(determinants).collect(),
                keys: keys[index].clone(),
                own_keys: keys[index].iter().copied().filter(|key| !shared_keys.contains(key)).collect(),
                carried,
            }
        };
        let schemas: Vec<_> = messages.iter().enumerate().map(schema).collect();
        let (mut first_root, mut is_bridge) = (vec![None; parameters], vec![false; parameters]);
        for schema in &schemas[..script.completion] {
            for &parameter in &schema.carried {
                is_bridge[parameter] |= *first_root[parameter].get_or_insert(schema.root) != schema.root;
            }
        }
        let by_atom = schemas[..script.completion].iter().map(|schema| schema.atom).zip(0..).collect();
        Self { script, schemas, shared_keys, is_rooted, is_flat, roots, is_bridge, binders, by_atom }
    }

    #[inline]
    pub fn message(&self, message: usize) -> &Message {
        &self.script.protocol.messages[message]
    }

    pub fn parameter(&self, parameter: usize) -> &str {
        &self.script.protocol.parameters[parameter].name
    }

    pub fn role(&self, role: usize) -> &str {
        &self.script.protocol.roles[role].name
    }

    pub fn with_atom(&self, atom: Symbol) -> Option<usize> {
        self.by_atom.get(&atom).copied()
    }

    /// The message with this name, as the protocol or as AgentSpeak writes it.
    pub fn named(&self, name: &str) -> Option<usize> {
        let mut messages = 0..self.script.completion;
        let exact = messages.clone().find(|&message| self.message(message).name == name);
        exact.or_else(|| messages.find(|&message| self.script.atoms[message] == name))
    }

    /// An instance with no values yet.
    pub fn blank(&self, message: usize) -> Term {
        let schema = &self.schemas[message];
        Term::literal(schema.atom, (0..schema.carried.len() as u32).map(Term::variable))
    }
}

/// The sets that include no other.
fn smallest(sets: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut sorted = sets.to_vec();
    sorted.sort_by_key(Vec::len);
    let mut found: Vec<Vec<usize>> = Vec::new();
    for set in sorted {
        if !found.iter().any(|smaller| includes(&set, smaller)) {
            found.push(set);
        }
    }
    found
}
