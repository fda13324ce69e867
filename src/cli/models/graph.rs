//! `folkmoot graph`: a picture of a small model.

use std::path::PathBuf;

use folkmoot::check::{self, Control, Options, Unanswered};
use folkmoot::languages::{Questions, Subject, extension};
use folkmoot::model::{Reference, ReferenceError};
use folkmoot::report::Diagram;
use folkmoot_source::Diagnostic;

use super::Status;
use super::operands::{Operands, wrong_usage};
use super::session::{Session, Voice};

const MOST_STATES: usize = 2000;

#[derive(clap::Args)]
pub struct Args {
    /// The file to write, ending in .dot or .svg [default: DOT on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    operands: Operands,
}

pub fn run(args: Args) -> Status {
    let (settings, format) = (args.operands.settings(), args.output.as_deref().map(extension));
    if !matches!(format.as_deref(), None | Some("dot" | "gv" | "svg")) {
        wrong_usage("the output must end in .dot or .svg");
    }
    Session::run(Voice::Text, |session| {
        let subject = session.load_one(&args.operands.model, &settings, &Questions::default())?;
        let diagram = subject.narrator.diagram().map_or_else(|| states(session, &subject), Ok)?;
        let Some(text) =
            (if format.as_deref() == Some("svg") { diagram.to_svg() } else { Some(diagram.to_dot()) })
        else {
            let message = format!("a picture can have at most {} boxes and arrows", Diagram::MOST_DRAWN);
            return Err(session.refuse(
                Diagnostic::error("limit", message).hint("write a .dot file, and lay it out with Graphviz"),
            ));
        };
        match &args.output {
            Some(path) => session.write_output(path, |out| out.write_all(text.as_bytes()))?,
            None => session.say(|| text),
        }
        Ok(Status::Done)
    })
}

fn states(session: &mut Session, subject: &Subject) -> Result<Diagram, Status> {
    let fault = match Reference::explore(&subject.model, MOST_STATES) {
        Ok(reference) if reference.initial_count > 0 => {
            return Ok(Diagram::of_states(&subject.model, &reference));
        }
        Ok(_) => None,
        Err(ReferenceError::Fault(fault)) => Some(fault.diagnostic),
        Err(ReferenceError::TooLarge) => {
            let message = format!(
                "a graph can have at most {MOST_STATES} states, with {} moves each",
                Reference::MOST_MOVES
            );
            return Err(session.refuse(
                Diagnostic::error("limit", message).hint("choose smaller constants with NAME=VALUE"),
            ));
        }
    };
    // The engines find the path to the fault.
    Err(
        match check::count(&subject.model, &Options::default(), &Control::default(), &mut session.diagnostics)
        {
            Err(Unanswered::Faulty(failure)) => session.fault(subject, &failure),
            _ => {
                session.diagnostics.extend(fault);
                Status::Undecided
            }
        },
    )
}
