//! Loading BSPL protocols.

mod teller;

use folkmoot_bspl::{Lowered, Protocol, Quality, Search};
use folkmoot_check::{Control, Engine};
use folkmoot_model::Verdict;
use folkmoot_source::{Diagnostic, Diagnostics, FileId, Sources};

use self::teller::Teller;
use super::{Input, Subject};

#[derive(clap::Args, Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[group(id = "bspl")]
#[serde(default)]
pub struct Options {
    /// Take only this protocol of the file
    #[arg(long, value_name = "NAME")]
    pub protocol: Option<String>,
    /// The protocol to be refined, if the file of --refines holds several
    #[arg(long, value_name = "NAME")]
    pub refined: Option<String>,
}

/// All the protocols of a file, or the one that is named.
pub fn named<'p>(
    protocols: &'p [Protocol],
    name: Option<&str>,
    file: &str,
) -> Result<&'p [Protocol], Diagnostic> {
    let Some(name) = name else { return Ok(protocols) };
    protocols.iter().find(|protocol| protocol.name == name).map(std::slice::from_ref).ok_or_else(|| {
        Diagnostic::error("unknown-name", format!("{file} has no protocol `{name}`"))
            .hint(format!("it has {}", names(protocols)))
    })
}

fn read(
    sources: &Sources,
    file: FileId,
    name: Option<&str>,
    diagnostics: &mut Diagnostics,
) -> Option<Vec<Protocol>> {
    let protocols = folkmoot_bspl::read(sources, file, diagnostics)?;
    named(&protocols, name, sources.name(file))
        .map(<[_]>::to_vec)
        .map_err(|error| diagnostics.push(error))
        .ok()
}

fn subject(Lowered { model, storyteller }: Lowered) -> Subject {
    Subject { name: Some(storyteller.protocol.name.clone()), model, narrator: Box::new(Teller(storyteller)) }
}

pub(super) fn load(input: &Input, diagnostics: &mut Diagnostics) -> Option<Vec<Subject>> {
    let Input { sources, questions, settings, .. } = input;
    for (name, _) in &settings.values {
        diagnostics.push(Diagnostic::error("unknown-name", format!("a protocol has no constant `{name}`")));
    }
    if settings.bspl.refined.is_some() && input.refines.is_none() {
        diagnostics.push(Diagnostic::error("option", "--refined needs --refines FILE"));
    }
    let protocols = read(sources, input.file, settings.bspl.protocol.as_deref(), diagnostics)?;
    let mut qualities: Vec<_> =
        questions.named.iter().filter_map(|name| quality(name, diagnostics)).collect();
    let asks_more = !input.formulas.is_empty() || input.refines.is_some();
    let is_default = questions.own_by_default && questions.named.is_empty() && !asks_more;
    if is_default {
        qualities = Quality::USUAL.into();
    }
    // The steps of a reduced model are not the protocol's.
    let search =
        if questions.steps.is_some() || questions.simulated { Search::Full } else { Search::Reduced };

    let mut models = Vec::new();
    if asks_more {
        let protocol = the_one(&protocols, sources.name(input.file), "--protocol", diagnostics)?;
        models.extend((!qualities.is_empty()).then(|| Lowered::qualities(protocol, &qualities, search)));
        if !input.formulas.is_empty() {
            models.push(Lowered::formulas(protocol, sources, input.formulas, diagnostics)?);
        }
        if let Some(file) = input.refines {
            models.push(refinement(input, protocol, file, diagnostics)?);
        }
    } else {
        // A command that shows one model takes the protocol that the others are parts of.
        let is_shown = qualities.is_empty() || questions.simulated;
        for protocol in
            protocols.iter().filter(|found| !(is_shown && found.is_referenced && protocols.len() > 1))
        {
            let search = if qualities.is_empty() { Search::Full } else { search };
            models.push(Lowered::qualities(protocol, &qualities, search));
            if is_default && search == Search::Reduced {
                diagnostics.extend(dead_messages(protocol));
            }
        }
    }
    for Lowered { model, .. } in &mut models {
        let count = model.properties.len();
        questions.steps.iter().for_each(|&steps| (0..count).for_each(|at| model.limit_steps(at, steps)));
    }
    (!diagnostics.has_errors()).then(|| models.into_iter().map(subject).collect())
}

fn quality(name: &str, diagnostics: &mut Diagnostics) -> Option<Quality> {
    let found = Quality::ALL.into_iter().find(|quality| quality.name().eq_ignore_ascii_case(name));
    if found.is_none() {
        let error = Diagnostic::error("unknown-name", format!("a protocol has no property `{name}`"));
        diagnostics.push(error.hint(format!("it has {}", Quality::ALL.map(Quality::name).join(", "))));
    }
    found
}

fn names(protocols: &[Protocol]) -> String {
    protocols.iter().map(|protocol| protocol.name.as_str()).collect::<Vec<_>>().join(", ")
}

/// The only protocol, or the only one that no other refers to.
fn the_one<'p>(
    protocols: &'p [Protocol],
    file: &str,
    option: &str,
    diagnostics: &mut Diagnostics,
) -> Option<&'p Protocol> {
    let is_candidate = |protocol: &&Protocol| protocols.len() == 1 || !protocol.is_referenced;
    if let [only] = protocols.iter().filter(is_candidate).collect::<Vec<_>>()[..] {
        return Some(only);
    }
    let error = Diagnostic::error("option", format!("{file} holds several protocols: {}", names(protocols)));
    diagnostics.push(error.hint(format!("choose one with {option} NAME")));
    None
}

fn refinement(
    input: &Input,
    protocol: &Protocol,
    file: FileId,
    diagnostics: &mut Diagnostics,
) -> Option<Lowered> {
    let sources = input.sources;
    let is_same = sources.text(file) == sources.text(input.file);
    let file = if is_same { input.file } else { file };
    let mut others = read(sources, file, input.settings.bspl.refined.as_deref(), diagnostics)?;
    if is_same && others.len() > 1 {
        others.retain(|other| other.name != protocol.name);
    }
    let other = the_one(&others, sources.name(file), "--refined", diagnostics)?;
    Lowered::refinement(protocol, other).map_err(|error| diagnostics.push(error)).ok()
}

/// Warns of messages that no enactment sends. Random runs clear most, and the engine decides the rest.
fn dead_messages(protocol: &Protocol) -> Vec<Diagnostic> {
    const MOST_BYTES: usize = 64 << 20;
    let suspects = folkmoot_bspl::rarely_sent(protocol);
    if suspects.is_empty() {
        return Vec::new();
    }
    let model = Lowered::dead_messages(protocol, &suspects, Search::Reduced).model;
    let options =
        folkmoot_check::Options { engine: Engine::Explicit, memory: MOST_BYTES, ..Default::default() };
    let outcomes =
        folkmoot_check::check(&model, &options, &Control::default(), &mut Diagnostics::new(), |_| {});
    let warning = |(message, outcome): (usize, folkmoot_model::Outcome)| {
        let (message, name) = (&protocol.messages[message], &protocol.name);
        let text = match outcome.verdict {
            Verdict::Violated => return None,
            Verdict::Holds => format!("no enactment of `{name}` can send `{}`", message.name),
            Verdict::Unknown(_) => {
                format!("a short search found no enactment of `{name}` that sends `{}`", message.name)
            }
        };
        Some(Diagnostic::warning("dead-message", text).at(message.span))
    };
    suspects.into_iter().zip(outcomes.unwrap_or_default()).filter_map(warning).collect()
}
