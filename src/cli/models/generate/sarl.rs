//! `folkmoot gen sarl`: a Maven project for a file's protocols.

use std::path::PathBuf;

use folkmoot::languages::{bspl, extension};
use folkmoot_bspl::Protocol;
use folkmoot_emit::sarl;
use folkmoot_source::Diagnostic;

use super::project::{save, verify};
use crate::cli::Status;
use crate::cli::models::limits::Limits;
use crate::cli::models::session::{Session, Voice};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  folkmoot gen sarl purchase.bspl -o purchase")]
pub struct Args {
    /// A .bspl file
    model: PathBuf,
    /// The project's folder. Agents that you have edited there are kept
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
    /// Take only this protocol of the file
    #[arg(long, value_name = "NAME")]
    protocol: Option<String>,
    #[command(flatten)]
    limits: Limits,
}

pub fn run(args: Args) -> Status {
    let supervisor = args.limits.supervisor();
    Session::run(Voice::Text, |session| {
        if extension(&args.model) != "bspl" {
            let message =
                format!("SARL is generated from a .bspl file, which {} is not", args.model.display());
            return Err(session.refuse(Diagnostic::error("unknown-format", message)));
        }
        let file = session.sources.load(&args.model).map_err(|error| session.refuse(error))?;
        let protocols =
            folkmoot_bspl::read(&session.sources, file, &mut session.diagnostics).ok_or(Status::BadInput)?;
        let wanted = bspl::named(&protocols, args.protocol.as_deref(), session.sources.name(file));
        let wanted = wanted.map_err(|error| session.refuse(error))?;
        wanted.iter().for_each(|protocol| verify(session, &supervisor, protocol));
        let is_wanted = |protocol: &Protocol| wanted.iter().any(|wanted| wanted.name == protocol.name);
        let files = sarl::project(&protocols, is_wanted, &mut session.diagnostics);
        session.show_diagnostics();
        save(session, &args.output, &files)
    })
}
