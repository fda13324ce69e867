//! `folkmoot check`: verdicts, and the evidence for them.

use std::path::{Path, PathBuf};
use std::time::Instant;

use folkmoot::check::{self, Extent};
use folkmoot::languages::{Questions, Settings, Subject};
use folkmoot::model::{Outcome, Verdict};
use folkmoot::report::html::{Page, RULES_PLAYED};
use folkmoot::report::{evidence_file, json, text};
use folkmoot_source::Diagnostic;

use super::generate::CDialect;
use super::limits::{Limits, Supervisor};
use super::operands::{Asked, Operands};
use super::replay::Question;
use super::session::{Session, Voice};
use super::{Status, console, report, simulate};
use crate::cli::files;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  folkmoot check game.lcgs survive.atl\n  \
    folkmoot check game.lcgs lives=3 -e '<<billy>> G billy.alive' -g strategy.json\n  \
    folkmoot check flock.labs birds=3 --fair")]
pub struct Args {
    #[command(flatten)]
    asked: Asked,
    /// Judge only runs of up to this many steps; 0 is no bound
    #[arg(long, value_name = "B", default_value_t = 0)]
    steps: u32,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Print no results: the exit status tells
    #[arg(short, long)]
    quiet: bool,
    /// Save the whole evidence, strategies included, for `replay`
    #[arg(short = 'g', long, visible_alias = "find-strategy", value_name = "FILE", value_parser = files::output_path)]
    evidence: Option<PathBuf>,
    #[command(flatten)]
    report: report::Args,
    #[command(flatten)]
    operands: Operands,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    others: OtherTools,
}

/// Options that other tools' users are used to.
#[derive(clap::Args)]
#[command(next_help_heading = "For users of CGAAL and SLiVER")]
struct OtherTools {
    /// Only a hint: the searches that suit the model race anyway
    #[arg(short, long, value_name = "NAME")]
    search_strategy: Option<String>,
    /// Only a hint, likewise
    #[arg(long, value_name = "NAME")]
    backend: Option<String>,
    #[arg(long, hide = true)]
    no_prioritised_back_propagation: bool,
    #[arg(short, long, hide = true)]
    log_filter: Option<String>,
    /// Print so many random runs of --steps steps instead of checking
    #[arg(long, value_name = "N", default_value_t = 0)]
    simulate: u64,
    /// The seed of those runs
    #[arg(long, value_name = "S")]
    rnd_seed: Option<u64>,
    /// Print the C program that `gen c` writes instead of checking
    #[arg(long, conflicts_with = "report")]
    show: bool,
    #[command(flatten)]
    dialect: CDialect,
    #[arg(long, hide = true)]
    concretization: Option<String>,
    #[arg(long, hide = true, aliases = ["debug", "keep-files"], overrides_with = "verbose")]
    verbose: bool,
}

pub fn run(args: Args) -> Status {
    let (settings, files) = args.operands.split();
    let questions =
        Questions { steps: Some(args.steps).filter(|&steps| steps > 0), ..args.asked.questions(files) };
    let voice = if args.json {
        Voice::Json
    } else if args.quiet {
        Voice::Quiet
    } else {
        Voice::Text
    };
    if args.others.simulate > 0 {
        let steps =
            questions.steps.unwrap_or_else(|| super::operands::wrong_usage("--simulate needs --steps"));
        let plan =
            simulate::Plan { steps, runs: args.others.simulate, seed: args.others.rnd_seed, csv: false };
        return Session::run(voice, |session| {
            args.report.around(session, &args.operands.model, (&settings, &questions), |session, page| {
                let output = simulate::Output { traces: plan.runs, threads: None, page };
                plan.carry_out(session, &args.operands.model, &settings, &questions, output)
            })
        });
    }
    if args.others.show {
        return Session::run(Voice::Text, |session| {
            console::print(&args.others.dialect.c_text(
                session,
                &args.operands.model,
                &settings,
                &questions,
            )?);
            Ok(Status::Done)
        });
    }
    let mut supervisor = args.limits.supervisor();
    supervisor.options.evidence = match (&args.evidence, voice) {
        (Some(_), _) => Extent::Whole,
        (None, _) if args.report.is_wanted() => Extent::Preview(RULES_PLAYED),
        (None, Voice::Text) => Extent::Preview(text::RULES_SHOWN),
        (None, Voice::Json) => Extent::Trace,
        (None, Voice::Quiet) => Extent::Verdict,
    };
    if args.evidence.as_deref().is_some_and(|evidence| args.report.goes_to(evidence)) {
        super::operands::wrong_usage("the evidence and the report need a file each");
    }
    let work = |session: &mut Session, mut page: Option<&mut Page>| {
        session.begin("results");
        let model = &args.operands.model;
        // An option that has swallowed an operand leaves the rest making no sense, so this is told first.
        args.evidence.iter().try_for_each(|output| session.protect(output))?;
        let subjects = session.load(model, &settings, &questions)?;
        args.evidence.iter().try_for_each(|output| session.protect(output))?;
        if subjects.iter().all(|subject| subject.model.properties.is_empty()) {
            let error =
                Diagnostic::error("no-property", format!("there is nothing to check in {}", model.display()));
            return Err(session.refuse(error.hint("give a formula file, or -e FORMULA")));
        }
        let mut outcomes = Vec::new();
        for subject in &subjects {
            outcomes.extend(decide(session, &supervisor, subject, page.as_deref_mut())?);
        }
        let is_saved = args.evidence.as_ref().map_or(Ok(true), |path| {
            save(session, path, model, (&settings, &questions), &subjects, &outcomes)
        })?;
        let any = |wanted: fn(&Verdict) -> bool| outcomes.iter().any(|outcome| wanted(&outcome.verdict));
        Ok(
            match (
                any(|verdict| *verdict == Verdict::Violated),
                any(|verdict| matches!(verdict, Verdict::Unknown(_))),
            ) {
                (true, _) => Status::Violated,
                (false, false) if is_saved => Status::Done,
                (false, _) => Status::Undecided,
            },
        )
    };
    Session::run(voice, |session| {
        args.report.around(session, &args.operands.model, (&settings, &questions), work)
    })
}

fn decide(
    session: &mut Session,
    supervisor: &Supervisor,
    subject: &Subject,
    mut page: Option<&mut Page>,
) -> Result<Vec<Outcome>, Status> {
    let Subject { model, narrator, name } = subject;
    let (start, mut seconds) = (Instant::now(), vec![None; model.properties.len()]);
    let outcomes = supervisor.watch(session.voice != Voice::Quiet, || {
        let on_verdict = |property: usize| seconds[property] = Some(start.elapsed().as_secs_f64());
        check::check(model, &supervisor.options, &supervisor.control, &mut session.diagnostics, on_verdict)
    });
    let outcomes =
        outcomes.map_err(|failure| report::fault(session, page.as_deref_mut(), subject, &failure))?;
    session.show_diagnostics();
    for ((property, outcome), seconds) in model.properties.iter().zip(&outcomes).zip(seconds) {
        let seconds = seconds.unwrap_or_else(|| start.elapsed().as_secs_f64());
        session.say(|| {
            let heading = name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
            heading + &text::outcome(model, &**narrator, &session.sources, property, outcome, seconds)
        });
        session.append("results", || {
            let mut result = json::outcome(model, &**narrator, property, outcome, seconds);
            name.iter().for_each(|name| result.entries["protocol"] = name.as_str().into());
            result
        });
        if let Some(page) = &mut page {
            page.add_outcome(subject.topic(&session.sources), property, outcome);
        }
    }
    Ok(outcomes)
}

/// Says whether every verdict has its evidence in the file.
fn save(
    session: &mut Session,
    path: &Path,
    model: &Path,
    (settings, questions): (&Settings, &Questions),
    subjects: &[Subject],
    outcomes: &[Outcome],
) -> Result<bool, Status> {
    let properties = subjects
        .iter()
        .flat_map(|subject| subject.model.properties.iter().map(|property| (&subject.model, property)));
    let entries: Vec<_> = properties
        .zip(outcomes)
        .enumerate()
        .filter_map(|(number, ((model, property), outcome))| {
            Some(evidence_file::Entry { model, property, evidence: outcome.evidence.as_ref()?, number })
        })
        .collect();
    if entries.is_empty() {
        session.diagnostics.push(Diagnostic::warning(
            "no-evidence",
            format!("there is no evidence, so {} is left as it was", path.display()),
        ));
        return Ok(false);
    }
    let question = Question::new(settings, questions).map_err(|error| session.refuse(error))?;
    let name = model.file_name().unwrap_or_default().to_string_lossy();
    session
        .write_file(path, |out| evidence_file::write(out, &name, &serde_json::json!(question), &entries))?;
    session.say(|| format!("the evidence is in {}\n", path.display()));
    Ok(entries.len() == outcomes.len())
}
