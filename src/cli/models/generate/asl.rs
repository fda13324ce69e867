//! `folkmoot gen asl`: a project of AgentSpeak agents that runs as generated.

use std::path::{Path, PathBuf};

use folkmoot::languages::extension;
use folkmoot_emit::{File, asl};
use folkmoot_source::Diagnostic;

use super::project::{save, verify};
use super::strategy;
use crate::cli::Status;
use crate::cli::models::limits::Limits;
use crate::cli::models::operands::{Operands, wrong_usage};
use crate::cli::models::session::{Session, Voice};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  folkmoot gen asl purchase.bspl -o purchase
  folkmoot gen asl standoff.lcgs survive.atl -o standoff --plays 1000")]
pub struct Args {
    /// The project's folder. Agents that you have edited there are kept
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
    #[command(flatten)]
    operands: Operands,
    #[command(flatten)]
    strategy: strategy::Args,
    #[command(flatten)]
    limits: Limits,
}

pub fn run(args: Args) -> Status {
    let (model, (settings, formula_files)) = (&args.operands.model, args.operands.split());
    Session::run(Voice::Text, |session| {
        let files = match &*extension(model) {
            "bspl"
                if args.strategy.asks_anything()
                    || !formula_files.is_empty()
                    || !settings.values.is_empty() =>
            {
                wrong_usage("agents for a protocol take no formula and no values")
            }
            "bspl" => for_protocol(session, &args, settings.bspl.protocol.as_deref())?,
            "lcgs" | "json" => args.strategy.project(
                session,
                args.limits.supervisor(),
                (model, &args.output),
                (settings, formula_files),
            )?,
            _ => {
                let message = format!(
                    "agents are generated from a protocol or a game, which {} is not",
                    model.display()
                );
                return Err(session.refuse(Diagnostic::error("unknown-format", message)));
            }
        };
        session.show_diagnostics();
        save(session, &args.output, &files)
    })
}

fn for_protocol(session: &mut Session, args: &Args, name: Option<&str>) -> Result<Vec<File>, Status> {
    let file = session.sources.load(&args.operands.model).map_err(|error| session.refuse(error))?;
    let protocols =
        folkmoot_bspl::read(&session.sources, file, &mut session.diagnostics).ok_or(Status::BadInput)?;
    let protocol = folkmoot_bspl::choose(&protocols, name)
        .map_err(|error| session.refuse(error.hint("choose one with --protocol NAME")))?;
    verify(session, &args.limits.supervisor(), protocol);
    let path = path_from(session, &args.output, &args.operands.model)?;
    Ok(asl::protocol::project(protocol, &path, protocols.len() > 1))
}

/// How a project in `folder` refers to a model. It gets no copy, so that what is checked is what runs.
pub fn path_from(session: &mut Session, folder: &Path, model: &Path) -> Result<String, Status> {
    let real =
        std::fs::create_dir_all(folder).and_then(|()| Ok((folder.canonicalize()?, model.canonicalize()?)));
    let (folder, model) = real.map_err(|error| {
        session
            .diagnostics
            .push(Diagnostic::error("unwritable-file", format!("cannot use {}: {error}", folder.display())));
        Status::Failed
    })?;
    let shared = folder.iter().zip(&model).take_while(|(a, b)| a == b).count();
    let up = folder.iter().skip(shared).map(|_| Some(".."));
    let parts: Option<Vec<_>> = up.chain(model.iter().skip(shared).map(|part| part.to_str())).collect();
    parts.map(|parts| parts.join("/")).filter(|path| asl::can_name(path)).ok_or_else(|| {
        let error = Diagnostic::error("bad-path", format!("a project file cannot name {}", model.display()));
        session.refuse(error.hint("give it a path in UTF-8, with no backslash or carriage return"))
    })
}
