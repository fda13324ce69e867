//! The operands that every command on a model takes: the model, further files and `name=value` pairs.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{CommandFactory, ValueEnum};
use folkmoot::languages::{Questions, Settings, bspl, labs};

#[derive(clap::Args, Clone, Debug)]
pub struct Operands {
    /// A .lcgs or .json game, a .labs swarm or a .bspl protocol
    pub model: PathBuf,
    /// Values for LAbS externs or LCGS constants, and any files that the command takes
    #[arg(value_name = "NAME=VALUE|FILE")]
    rest: Vec<PathBuf>,
    #[command(flatten, next_help_heading = "LAbS")]
    labs: labs::Options,
    #[command(flatten, next_help_heading = "BSPL")]
    bspl: bspl::Options,
}

/// The properties that a command is asked about, besides those in formula files.
#[derive(clap::Args, Clone, Debug)]
pub struct Asked {
    /// A formula in ATL or, for a LAbS model, a LAbS property (repeatable)
    #[arg(short = 'e', long = "formula", value_name = "FORMULA", allow_hyphen_values = true)]
    formulas: Vec<String>,
    /// One of the model's own properties (repeatable) [default: all, if no formula is given]
    #[arg(long = "property", value_name = "NAME")]
    properties: Vec<String>,
    /// Leave out the model's own properties
    #[arg(long, conflicts_with = "properties")]
    no_properties: bool,
    /// In LAbS properties, excuse a run that gets stuck short of its goal
    #[arg(long)]
    excuse_dead_ends: bool,
    /// Ask whether the BSPL protocol refines the one in this file
    #[arg(long, value_name = "FILE")]
    refines: Option<PathBuf>,
}

impl Asked {
    pub fn questions(&self, formula_files: Vec<PathBuf>) -> Questions {
        Questions {
            own_by_default: !self.no_properties,
            named: self.properties.clone(),
            formula_files,
            formula_texts: self.formulas.clone(),
            steps: None,
            simulated: false,
            excuse_dead_ends: self.excuse_dead_ends,
            refines: self.refines.clone(),
        }
    }
}

impl Operands {
    /// The settings, and the files after the model.
    pub fn split(&self) -> (Settings, Vec<PathBuf>) {
        let mut settings = Settings { values: Vec::new(), labs: self.labs.clone(), bspl: self.bspl.clone() };
        let mut files = Vec::new();
        for operand in &self.rest {
            let pair = operand.to_str().and_then(|text| text.split_once('='));
            let is_name = |name: &str| name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
            match pair.filter(|(name, _)| is_name(name) && !operand.is_file()) {
                None => files.push(operand.clone()),
                Some((name, _)) if settings.values.iter().any(|(earlier, _)| earlier == name) => {
                    wrong_usage(&format!("`{name}` is given two values"))
                }
                Some((name, value)) => settings.values.push((name.into(), number(name, value))),
            }
        }
        (settings, files)
    }

    /// The settings, for a command that takes no further file.
    pub fn settings(&self) -> Settings {
        let (settings, files) = self.split();
        if let Some(file) = files.first() {
            wrong_usage(&format!("unexpected operand `{}`; a value is given as NAME=VALUE", file.display()));
        }
        settings
    }
}

/// What shapes the model and its properties, as it is typed on the command line.
pub fn shape(settings: &Settings, questions: &Questions) -> Vec<String> {
    let clock = settings.labs.clock.to_possible_value().filter(|_| settings.labs.clock != Default::default());
    let flags = [
        ("--fair", settings.labs.fair),
        ("--sync", settings.labs.sync),
        ("--excuse-dead-ends", questions.excuse_dead_ends),
    ];
    let flags = flags
        .into_iter()
        .filter(|flag| flag.1)
        .map(|flag| flag.0.into())
        .chain(clock.map(|clock| format!("--clock {}", clock.get_name())));
    settings.values.iter().map(|(name, value)| format!("{name}={value}")).chain(flags).collect()
}

fn number(name: &str, value: &str) -> i32 {
    let number = value.parse::<bool>().map(i32::from).or_else(|_| value.parse());
    number.unwrap_or_else(|_| wrong_usage(&format!("`{name}` needs a 32-bit whole number, not `{value}`")))
}

pub fn wrong_usage(message: &str) -> ! {
    crate::cli::refuse(&crate::cli::Command::command().error(ErrorKind::InvalidValue, message))
}
