//! Loading LAbS swarms.

use folkmoot_labs::Swarm;
use folkmoot_source::Diagnostics;
use serde::{Deserialize, Serialize};

use super::{Input, Subject};

#[derive(clap::Args, Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[group(id = "labs")]
#[serde(default)]
pub struct Options {
    /// Agents act in strict round robin, from agent 0
    #[arg(long, overrides_with_all = ["fair", "no_fair"])]
    pub fair: bool,
    /// An agent sends its stigmergy messages in the same step as its action
    #[arg(long, overrides_with_all = ["sync", "no_sync"])]
    pub sync: bool,
    /// Where time stamps come from
    #[arg(long, value_enum, default_value_t)]
    pub clock: Clock,
    /// The raw functions that have definitions, when the model is for generated code.
    #[arg(skip)]
    #[serde(skip)]
    pub functions: Option<Vec<String>>,
    /// SLiVER's way to ask for the default. It only cancels an earlier `--fair`.
    #[arg(long, hide = true)]
    #[serde(skip)]
    pub no_fair: bool,
    /// Likewise for `--sync`.
    #[arg(long, hide = true)]
    #[serde(skip)]
    pub no_sync: bool,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Clock {
    /// One clock for all: the later write wins
    #[default]
    Global,
    /// A counter for each agent; a tie goes to the writer with the lowest id
    LamportId,
    /// A counter for each agent; a tie goes to the smaller value
    LamportValue,
}

pub(super) fn load(input: &Input, diagnostics: &mut Diagnostics) -> Option<Vec<Subject>> {
    let Input { file, settings, questions, formulas, sources, .. } = *input;
    let options = folkmoot_labs::Options {
        values: settings.values.clone(),
        fair: settings.labs.fair,
        sync: settings.labs.sync,
        clock: match settings.labs.clock {
            Clock::Global => folkmoot_labs::Clock::Global,
            Clock::LamportId => folkmoot_labs::Clock::LamportId,
            Clock::LamportValue => folkmoot_labs::Clock::LamportValue,
        },
        functions: settings.labs.functions.clone(),
    };
    let questions = folkmoot_labs::Questions {
        own_by_default: questions.own_by_default,
        named: &questions.named,
        formulas,
        steps: questions.steps,
        simulated: questions.simulated,
        excuse_dead_ends: questions.excuse_dead_ends,
    };
    let Swarm { model, narrator } = folkmoot_labs::load(sources, file, &options, &questions, diagnostics)?;
    Some(vec![Subject { name: None, model, narrator: Box::new(narrator) }])
}
