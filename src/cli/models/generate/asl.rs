//! `folkmoot gen asl`: a project of AgentSpeak agents that runs as generated.

use std::path::PathBuf;

use folkmoot::languages::extension;
use folkmoot_emit::{File, asl};
use folkmoot_source::Diagnostic;

use super::project::{save, verify};
use crate::cli::Status;
use crate::cli::models::limits::Limits;
use crate::cli::models::session::{Session, Voice};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  folkmoot gen asl purchase.bspl -o purchase")]
pub struct Args {
    /// A .bspl file
    model: PathBuf,
    /// The project's folder. Agents that you have edited there are kept
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
    /// The protocol to enact [default: the one that no other refers to]
    #[arg(long, value_name = "NAME")]
    protocol: Option<String>,
    #[command(flatten)]
    limits: Limits,
}

pub fn run(args: Args) -> Status {
    Session::run(Voice::Text, |session| {
        let files = match &*extension(&args.model) {
            "bspl" => for_protocol(session, &args)?,
            _ => {
                let message =
                    format!("agents are generated from a .bspl file, which {} is not", args.model.display());
                return Err(session.refuse(Diagnostic::error("unknown-format", message)));
            }
        };
        session.show_diagnostics();
        save(session, &args.output, &files)
    })
}

fn for_protocol(session: &mut Session, args: &Args) -> Result<Vec<File>, Status> {
    let file = session.sources.load(&args.model).map_err(|error| session.refuse(error))?;
    let protocols =
        folkmoot_bspl::read(&session.sources, file, &mut session.diagnostics).ok_or(Status::BadInput)?;
    let protocol = folkmoot_bspl::choose(&protocols, args.protocol.as_deref())
        .map_err(|error| session.refuse(error.hint("choose one with --protocol NAME")))?;
    verify(session, &args.limits.supervisor(), protocol);
    let path = path_from(&args.output, &args.model).map_err(|error| {
        session.refuse(Diagnostic::error(
            "unwritable-file",
            format!("cannot use {}: {error}", args.output.display()),
        ))
    })?;
    Ok(asl::protocol::project(protocol, &path, protocols.len() > 1))
}

/// How a project in `folder` refers to a model. It gets no copy, so that what is checked is what runs.
pub fn path_from(folder: &std::path::Path, model: &std::path::Path) -> std::io::Result<String> {
    std::fs::create_dir_all(folder)?;
    let (folder, model) = (folder.canonicalize()?, model.canonicalize()?);
    let shared = folder.iter().zip(&model).take_while(|(a, b)| a == b).count();
    let up = folder.iter().skip(shared).map(|_| "..".into());
    Ok(up.chain(model.iter().skip(shared).map(|part| part.to_string_lossy())).collect::<Vec<_>>().join("/"))
}
