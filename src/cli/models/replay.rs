//! `folkmoot replay`: saved evidence, checked again on the reference interpreter.

use std::path::Path;

use folkmoot::check::{MOST_REPLAYED_MOVES, Objection, replay};
use folkmoot::languages::{Questions, Settings};
use folkmoot::report::{evidence_file, json, text};
use folkmoot_source::{Diagnostic, Sources};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Status;
use super::operands::{Operands, shape, wrong_usage};
use super::session::{Session, Voice};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  folkmoot replay game.lcgs strategy.json")]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    operands: Operands,
}

/// What `check` was asked, as an evidence file keeps it.
#[derive(Serialize, Deserialize)]
pub struct Question {
    #[serde(flatten)]
    settings: Settings,
    #[serde(flatten)]
    questions: Questions,
}

#[derive(Deserialize)]
struct Version {
    format: u64,
}

#[derive(Deserialize)]
struct File {
    model: String,
    question: Question,
    evidence: Vec<Value>,
}

impl Question {
    pub fn new(settings: &Settings, questions: &Questions) -> Result<Self, Diagnostic> {
        let mut sources = Sources::new();
        let text = |path: &std::path::PathBuf| sources.load(path).map(|file| sources.text(file).to_owned());
        let mut formula_texts: Vec<_> = questions.formula_files.iter().map(text).collect::<Result<_, _>>()?;
        formula_texts.extend(questions.formula_texts.iter().cloned());
        let refines = questions.refines.as_ref().map(|path| path.canonicalize().unwrap_or(path.clone()));
        Ok(Self {
            settings: settings.clone(),
            questions: Questions { formula_texts, refines, ..questions.clone() },
        })
    }
}

pub fn run(args: Args) -> Status {
    let (given, files) = args.operands.split();
    let [path] = &files[..] else { wrong_usage("give the model, and then one evidence file") };
    Session::run(if args.json { Voice::Json } else { Voice::Text }, |session| {
        let file = read(path, &mut session.sources).map_err(|error| session.refuse(error))?;
        if args.operands.model.file_name().is_none_or(|name| name.to_string_lossy() != file.model) {
            let message = format!("{} was made for a model called {}", path.display(), file.model);
            session.diagnostics.push(Diagnostic::warning("other-model", message));
        }
        // The model is shaped as it was for `check`, except where the command line says otherwise.
        let mut settings = file.question.settings;
        settings.values.retain(|(name, _)| given.values.iter().all(|(other, _)| other != name));
        settings.values.extend(given.values);
        settings.labs.fair = given.labs.fair || settings.labs.fair && !given.labs.no_fair;
        settings.labs.sync = given.labs.sync || settings.labs.sync && !given.labs.no_sync;
        if given.labs.clock != Default::default() {
            settings.labs.clock = given.labs.clock;
        }
        if given.bspl != Default::default() {
            settings.bspl = given.bspl;
        }
        let subjects = session.load(&args.operands.model, &settings, &file.question.questions)?;
        let properties: Vec<_> = subjects
            .iter()
            .flat_map(|subject| subject.model.properties.iter().map(|property| (&subject.model, property)))
            .collect();
        let shape = shape(&settings, &file.question.questions);
        session.set("settings", &shape);
        session.begin("results");
        session.say(|| if shape.is_empty() { String::new() } else { format!("with {}\n", shape.join(" ")) });
        let mut status = Status::Done;
        for entry in &file.evidence {
            let found = entry["number"].as_u64().and_then(|number| properties.get(number as usize));
            let found = found.filter(|(_, property)| entry["property"] == property.name.as_str());
            let found = found.ok_or_else(|| format!("the model has no property {}", entry["property"]));
            let (model, property, evidence) = found
                .and_then(|&(model, property)| {
                    Ok((model, property, evidence_file::read(model, property, entry)?))
                })
                .map_err(|misfit| {
                    session.refuse(Diagnostic::error(
                        "evidence",
                        format!("{} does not fit this model: {misfit}", path.display()),
                    ))
                })?;
            let (word, reason) = match replay(model, property, &evidence, MOST_REPLAYED_MOVES) {
                Ok(()) => ("confirmed", None),
                Err(Objection::Flaw(flaw)) => {
                    status = Status::Violated;
                    ("rejected", Some(flaw))
                }
                Err(Objection::TooLarge) => {
                    status = if status == Status::Done { Status::Undecided } else { status };
                    ("unknown", Some(format!("checking it takes more than {MOST_REPLAYED_MOVES} moves")))
                }
            };
            let claim = if evidence.holds { "holds" } else { "is violated" };
            session.say(|| {
                format!(
                    "{word}: the evidence that {} {claim}{}\n{}",
                    property.name,
                    text::bound(property),
                    reason
                        .iter()
                        .chain(&property.scope)
                        .map(|note| format!("  {note}\n"))
                        .collect::<String>()
                )
            });
            let result = json!({
                "property": property.name,
                "verdict": entry["verdict"],
                "bound": property.bound,
                "replay": word,
                "reason": reason,
            });
            session.append("results", || result);
        }
        Ok(status)
    })
}

fn read(path: &Path, sources: &mut Sources) -> Result<File, Diagnostic> {
    let file = sources.load(path)?;
    let refusal = |why: String| {
        Diagnostic::error(
            "evidence",
            format!("{} is not an evidence file that can be read: {why}", path.display()),
        )
    };
    // The number comes first, since another format may have other fields.
    let Version { format } =
        serde_json::from_str(sources.text(file)).map_err(|error| refusal(error.to_string()))?;
    if format != json::FORMAT {
        return Err(refusal(format!(
            "it has format {format}, and this version of Folkmoot reads {}",
            json::FORMAT
        )));
    }
    match serde_json::from_str::<File>(sources.text(file)).map_err(|error| refusal(error.to_string()))? {
        File { evidence, .. } if evidence.is_empty() => Err(refusal("it holds no evidence".into())),
        file => Ok(file),
    }
}
