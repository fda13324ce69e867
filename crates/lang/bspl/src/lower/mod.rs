//! From a protocol to the model that suits each kind of question.

mod atoms;
mod flaws;
mod forget;
mod net;
mod order;
mod plain;
mod reduced;
mod refinement;
mod sample;

use folkmoot_model::{Expr, Formula, Model, Move, Path, Property, atl};
use folkmoot_source::{Diagnostic, Diagnostics, FileId, Sources};
use net::Net;
use reduced::Signs;
pub use sample::rarely_sent;

use crate::story::{Question, Storyteller, listed};
use crate::{Dialect, Event, Protocol};

/// The properties that every protocol has or lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quality {
    Enactable,
    Live,
    Safe,
    Atomic,
}

impl Quality {
    pub const ALL: [Self; 4] = [Self::Enactable, Self::Live, Self::Safe, Self::Atomic];
    pub const USUAL: [Self; 3] = [Self::Enactable, Self::Live, Self::Safe];

    pub fn name(self) -> &'static str {
        match self {
            Self::Enactable => "enactable",
            Self::Live => "live",
            Self::Safe => "safe",
            Self::Atomic => "atomic",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Search {
    /// Fewer states, with the same verdicts. Its steps are not the protocol's, so they cannot be counted.
    Reduced,
    /// Every order of events.
    Full,
}

/// A protocol as a model with its properties, and how to tell its traces.
pub struct Lowered {
    pub model: Model,
    pub storyteller: Storyteller,
}

/// Something that happens in a step.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Act {
    Event(Event),
    Wait(usize),
}

/// What the model's moves stand for.
pub(crate) enum Script {
    /// By group and command.
    Commands(Vec<Vec<Vec<Act>>>),
    /// By the value of the one choice.
    Choice(Vec<Event>),
}

impl Script {
    pub fn acts(&self, by: &Move) -> Vec<Act> {
        match self {
            Self::Commands(acts) => acts[by.group][by.command].clone(),
            Self::Choice(events) => vec![Act::Event(events[by.choices[0] as usize])],
        }
    }
}

impl Lowered {
    /// A state for each set of events, and no property.
    pub fn as_written(protocol: &Protocol) -> Self {
        Self::qualities(protocol, &[], Search::Full)
    }

    pub fn qualities(protocol: &Protocol, qualities: &[Quality], search: Search) -> Self {
        let mut net = Net::new(protocol);
        let flaw = |quality: &Quality| match quality {
            Quality::Enactable | Quality::Live => flaws::incomplete(&mut net),
            Quality::Safe => flaws::clashes(&mut net),
            Quality::Atomic => flaws::unfinished_parts(&mut net),
        };
        let flaws: Vec<_> = qualities.iter().map(flaw).collect();
        let (script, signs, is_final) = search.lower(&mut net, &flaws);
        for (quality, signs) in qualities.iter().zip(signs) {
            let (model, name) = (&mut net.model, quality.name().to_owned());
            let is_flawed = model.atom(if *quality == Quality::Safe { signs.so_far } else { signs.at_end });
            let path = match quality {
                Quality::Enactable if search == Search::Full => Path::Eventually(!is_flawed),
                Quality::Enactable => Path::Eventually(model.conjunction([is_final, !is_flawed])),
                Quality::Live | Quality::Atomic => Path::Always(!model.conjunction([is_final, is_flawed])),
                Quality::Safe => Path::Always(!is_flawed),
            };
            let formula = match quality {
                Quality::Enactable => model.on_some_path(path, name.clone()),
                _ => model.on_all_paths(path, name.clone()),
            };
            model.properties.push(Property::new(name, formula));
        }
        Self::new(net, script, Question::Qualities)
    }

    /// For each of these messages a property that holds if it is dead, and that has the message's name.
    pub fn dead_messages(protocol: &Protocol, messages: &[usize], search: Search) -> Self {
        let mut net = Net::new(protocol);
        let script = search.lower(&mut net, &[]).0;
        for &message in messages {
            let (is_sent, name) =
                (script.can_send(&mut net.model, message), &protocol.messages[message].name);
            let is_sent = net.model.atom(is_sent);
            let formula = net.model.on_all_paths(Path::Always(!is_sent), name.clone());
            net.model.properties.push(Property::new(name.clone(), formula));
        }
        Self::new(net, script, Question::Formulas)
    }

    /// The game in which roles may wait. It gives `None` exactly when it reports an error.
    pub fn formulas(
        protocol: &Protocol,
        sources: &Sources,
        formulas: &[FileId],
        diagnostics: &mut Diagnostics,
    ) -> Option<Self> {
        let mut net = Net::new(protocol);
        let script = plain::lower(&mut net, true);
        let mut atoms =
            atoms::Atoms { protocol, events: net.events.clone(), complete: plain::completion(&mut net) };
        let parse =
            |&file: &FileId| atl::parse(&mut net.model, &mut atoms, file, sources.text(file), diagnostics);
        let properties: Vec<_> = formulas.iter().map(parse).collect();
        net.model.properties = properties.into_iter().collect::<Option<_>>()?;
        for property in &mut net.model.properties {
            property.scope.push(
                "roles may wait, the network delivers everything, and strategies see the whole state".into(),
            );
        }
        Some(Self::new(net, script, Question::Formulas))
    }

    /// The one property that `protocol` refines `other`.
    pub fn refinement(protocol: &Protocol, other: &Protocol) -> Result<Self, Diagnostic> {
        let (mut net, name) = (Net::new(protocol), format!("refines {}", other.name));
        let key_names =
            |of: &Protocol| of.keys().into_iter().map(|key| of.parameters[key].name.clone()).collect();
        let (mut foreign, shared): (Vec<_>, Vec<_>) = (key_names(protocol), key_names(other));
        foreign.retain(|key| !shared.contains(key));
        let (script, formula, question) = if foreign.is_empty() {
            let (script, formula, follows) = refinement::lower(&mut net, other, &name)?;
            (script, formula, Question::Refinement { other: other.name.clone(), follows })
        } else {
            let reason = format!("{} has no such key as {}", other.name, listed(&foreign));
            (plain::lower(&mut net, false), net.model.atom(Expr::FALSE), Question::Settled(reason))
        };
        net.model.properties.push(Property::new(name, formula));
        Ok(Self::new(net, script, question))
    }

    fn new(net: Net, script: Script, question: Question) -> Self {
        let Net { protocol, mut model, .. } = net;
        for property in &mut model.properties {
            property.scope.extend(scope(protocol));
        }
        Self { model, storyteller: Storyteller { protocol: protocol.clone(), script, question } }
    }
}

impl Script {
    /// The condition that a state has a move which sends the message.
    fn can_send(&self, model: &mut Model, message: usize) -> Expr {
        let Self::Commands(acts) = self else { unreachable!("only refinement chooses among events") };
        let mut ways = Vec::new();
        for (group, acts) in model.groups.iter().zip(acts) {
            for (command, acts) in group.commands.iter().zip(acts) {
                if matches!(acts[..], [Act::Event(Event::Send(sent)), ..] if sent == message) {
                    ways.push(model.exprs.and(group.guard, command.guard));
                }
            }
        }
        model.exprs.any(ways)
    }
}

impl Search {
    /// Gives how each flaw shows, and the formula that a state is final.
    fn lower(self, net: &mut Net, flaws: &[Vec<Expr>]) -> (Script, Vec<Signs>, Formula) {
        if self == Self::Reduced {
            let (script, signs, is_final) = reduced::lower(net, flaws);
            return (script, signs, net.model.atom(is_final));
        }
        let script = plain::lower(net, false);
        let signs = flaws.iter().map(|conditions| net.model.exprs.any(conditions.iter().copied()));
        (script, signs.map(|shows| Signs { so_far: shows, at_end: shows }).collect(), net.model.dead_end())
    }
}

/// Says where the protocol allows more than the one enactment that the model follows.
fn scope(protocol: &Protocol) -> Option<String> {
    let is_crowded =
        |players: Option<(u32, u32)>| players.map_or(protocol.dialect == Dialect::Sarl, |(_, most)| most > 1);
    let roles = protocol.roles.iter().filter(|role| is_crowded(role.players));
    let roles: Vec<_> = roles.map(|role| role.name.clone()).collect();
    let keys: Vec<_> = protocol.keys().into_iter().map(|key| protocol.parameters[key].name.clone()).collect();
    let players =
        (!roles.is_empty()).then(|| format!("one player for each role ({} may have more)", listed(&roles)));
    let values = (keys.len() > 1).then(|| format!("one value for each of the keys {}", listed(&keys)));
    let limits: Vec<_> = players.into_iter().chain(values).collect();
    (!limits.is_empty()).then(|| format!("checked with {}", limits.join(", and ")))
}
