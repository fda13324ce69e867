//! `folkmoot stats`: exact numbers of states.

use folkmoot::check::{self, Unanswered};
use folkmoot::languages::Questions;
use folkmoot::report::json;

use super::Status;
use super::limits::Limits;
use super::operands::Operands;
use super::session::{Session, Voice};

#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    operands: Operands,
    #[command(flatten)]
    limits: Limits,
}

pub fn run(args: Args) -> Status {
    let (settings, supervisor) = (args.operands.settings(), args.limits.supervisor());
    Session::run(if args.json { Voice::Json } else { Voice::Text }, |session| {
        let subject = session.load_one(&args.operands.model, &settings, &Questions::default())?;
        let count = || {
            check::count(&subject.model, &supervisor.options, &supervisor.control, &mut session.diagnostics)
        };
        match supervisor.watch(true, count) {
            Ok(counts) => {
                json::counts(&counts).into_iter().for_each(|(name, count)| session.set(&name, count));
                session.say(|| {
                    format!(
                        "states          {}\ninitial states  {}\ndata states     {}\n",
                        counts.states, counts.initial_states, counts.data_states
                    )
                });
                Ok(Status::Done)
            }
            Err(Unanswered::Faulty(failure)) => Err(session.fault(&subject, &failure)),
            Err(Unanswered::Unknown(reason)) => {
                session.say(|| format!("unknown: {reason}\n"));
                session.set("unknown", reason);
                Ok(Status::Undecided)
            }
        }
    })
}
