//! `folkmoot simulate`: random runs, as text, JSON or CSV.

use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use folkmoot::check::{self, Control, Simulator, Unanswered};
use folkmoot::languages::{Questions, Settings};
use folkmoot::model::simplify::narrow;
use folkmoot::model::{Failure, Gravity};
use folkmoot::report::{Sighting, Story, csv, json};

use super::operands::{Asked, Operands};
use super::session::{Session, Voice};
use super::{Status, console};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    plan: Plan,
    /// Print one JSON object
    #[arg(long, conflicts_with = "csv")]
    json: bool,
    #[command(flatten)]
    asked: Asked,
    #[command(flatten)]
    operands: Operands,
}

#[derive(clap::Args)]
pub struct Plan {
    /// How many steps a run takes, unless it meets a dead end
    #[arg(long, value_name = "B")]
    pub steps: u32,
    /// How many runs to make
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub runs: u64,
    /// The same seed gives the same runs [default: a random one, which is printed]
    #[arg(long, visible_alias = "rnd-seed", value_name = "S")]
    pub seed: Option<u64>,
    /// Print a table with a row for each state
    #[arg(long)]
    pub csv: bool,
}

pub fn run(args: Args) -> Status {
    let (settings, files) = args.operands.split();
    let questions =
        Questions { steps: Some(args.plan.steps).filter(|&steps| steps > 0), ..args.asked.questions(files) };
    let voice = if args.json { Voice::Json } else { Voice::Text };
    Session::run(voice, |session| args.plan.carry_out(session, &args.operands.model, &settings, &questions))
}

impl Plan {
    pub fn carry_out(
        &self,
        session: &mut Session,
        path: &Path,
        settings: &Settings,
        questions: &Questions,
    ) -> Result<Status, Status> {
        let subject =
            session.load_one(path, settings, &Questions { simulated: true, ..questions.clone() })?;
        if let Err(Unanswered::Faulty(failure)) =
            check::some_initial_state(&subject.model, &Control::default())
        {
            return Err(session.fault(&subject, &failure));
        }
        let seed = self.seed.unwrap_or_else(|| {
            let seed = RandomState::new().hash_one(()) % 1_000_000_000;
            console::remark(&format!("--seed {seed} repeats these runs\n"));
            seed
        });
        session
            .fields
            .extend([("seed".into(), seed.to_string().into()), ("runs".into(), Vec::<()>::new().into())]);
        let (model, narrowed) = (&subject.model, narrow(&subject.model));
        if self.csv {
            session.say(|| csv::header(model));
        }
        let mut simulator = Simulator::new(&narrowed);
        for number in 1..=self.runs {
            let run = simulator.run(seed, number, self.steps as usize);
            let sighting = |seen: &check::Settlement| Sighting {
                property: &model.properties[seen.property],
                satisfied: seen.satisfied,
                after_steps: seen.after_steps,
            };
            let sightings: Vec<_> = run.settlements.iter().map(sighting).collect();
            for fault in run.faults {
                if fault.gravity == Gravity::Error {
                    session.voice = if self.csv { Voice::Quiet } else { session.voice };
                    return Err(session.fault(
                        &subject,
                        &Failure { diagnostic: fault.diagnostic, trace: Some(run.trace), attempt: None },
                    ));
                }
                session.diagnostics.push(fault.diagnostic);
            }
            session.say(|| match self.csv {
                true => csv::rows(model, number as usize, &run.trace, &sightings),
                false => subject.narrator.tell(
                    model,
                    &session.sources,
                    &run.trace,
                    Story::Run { number: number as usize, sightings: &sightings },
                ),
            });
            session.append("runs", || json::run(model, &run.trace, &sightings));
        }
        Ok(Status::Done)
    }
}
