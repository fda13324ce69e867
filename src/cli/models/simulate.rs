//! `folkmoot simulate`: random runs, as text, JSON or CSV.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;
use std::path::Path;

use folkmoot::check::{self, Control, Options, Run, Runs, Simulator, Unanswered};
use folkmoot::languages::{Questions, Settings, Subject};
use folkmoot::model::simplify::narrow;
use folkmoot::model::{Failure, Gravity, Model};
use folkmoot::report::html::Page;
use folkmoot::report::{Frequencies, Sighting, Story, csv, json};
use folkmoot_source::Diagnostic;

use super::operands::{Asked, Operands};
use super::session::{Session, Voice};
use super::{Status, console, report};
use crate::cli::signals;

/// More runs than this are only counted, unless their traces are asked for.
const MOST_TRACES: u64 = 10;
/// A page holds at least as many runs as are printed by default, and at most so many.
const MOST_ON_A_PAGE: u64 = 100;
/// How many runs each thread makes before they are looked at.
const RUNS_AT_ONCE: u64 = 512;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    plan: Plan,
    /// Print the first so many runs [default: all of up to 10 runs, or with --csv; else none]
    #[arg(long, value_name = "K")]
    traces: Option<u64>,
    /// How many threads to use [default: one for each core]
    #[arg(short = 'n', long, visible_alias = "cores", value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Print one JSON object
    #[arg(long, conflicts_with = "csv")]
    json: bool,
    #[command(flatten)]
    report: report::Args,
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
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..u64::MAX / 2))]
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
    let Args { plan, traces, threads, operands, .. } = &args;
    let traces = traces.unwrap_or(if plan.runs <= MOST_TRACES || plan.csv { plan.runs } else { 0 });
    Session::run(voice, |session| {
        args.report.around(session, &operands.model, (&settings, &questions), |session, page| {
            plan.carry_out(
                session,
                &operands.model,
                &settings,
                &questions,
                Output { traces, threads: *threads, page },
            )
        })
    })
}

/// How runs are made and shown, which has no bearing on what they are.
pub struct Output<'p> {
    /// How many are printed.
    pub traces: u64,
    pub threads: Option<NonZeroUsize>,
    pub page: Option<&'p mut Page>,
}

impl Plan {
    pub fn carry_out(
        &self,
        session: &mut Session,
        path: &Path,
        settings: &Settings,
        questions: &Questions,
        Output { traces, threads, mut page }: Output,
    ) -> Result<Status, Status> {
        let subject =
            session.load_one(path, settings, &Questions { simulated: true, ..questions.clone() })?;
        let initial =
            check::some_initial_state(&subject.model, &Control::default()).map_err(|why| match why {
                Unanswered::Faulty(failure) => {
                    report::fault(session, page.as_deref_mut(), &subject, &failure)
                }
                Unanswered::Unknown(reason) => session.refuse(Diagnostic::error("no-initial-state", reason)),
            })?;
        let seed = self.seed.unwrap_or_else(|| {
            let seed = RandomState::new().hash_one(()) % 1_000_000_000;
            console::remark(&format!("--seed {seed} repeats these runs\n"));
            seed
        });
        session.set("seed", seed.to_string());
        session.begin("runs");
        page.iter_mut().for_each(|page| page.add_setting(format!("seed {seed}")));
        let (model, narrowed) = (&subject.model, narrow(&subject.model));
        if self.csv {
            session.say(|| csv::header(model));
        }
        let (mut simulator, mut frequencies) =
            (Simulator::new(&narrowed).knowing(initial), Frequencies::new(model, self.steps));
        let threads = threads.map_or(Options::default().threads, usize::from).min(1 << 10);
        let (steps, mut made) = (self.steps as usize, 0);
        let mut first_violations = vec![None; model.properties.len()];
        // The runs that have been made are still summed up.
        signals::on_interrupt(|| {});
        while made < self.runs && (made == 0 || !signals::was_interrupted()) {
            let are_traced = made < traces;
            let (last, each) =
                if are_traced { (traces.min(self.runs), 1) } else { (self.runs, RUNS_AT_ONCE) };
            let numbers = made + 1..last.min(made + each * threads as u64) + 1;
            for mut run in simulator.runs(&Runs { seed, numbers, steps, are_traced, threads }) {
                made += 1;
                for fault in run.faults.drain(..) {
                    let place = (fault.diagnostic.code, fault.diagnostic.span);
                    if fault.gravity == Gravity::Error {
                        let trace = Some(simulator.run(seed, made, steps).trace);
                        session.voice = if self.csv { Voice::Quiet } else { session.voice };
                        let failure = Failure { diagnostic: fault.diagnostic, trace, attempt: None };
                        return Err(report::fault(session, page, &subject, &failure));
                    } else if session.diagnostics.iter().all(|earlier| (earlier.code, earlier.span) != place)
                    {
                        session.diagnostics.push(fault.diagnostic);
                    }
                }
                let settled = run.settlements.iter().map(|seen| (seen.property, seen.satisfied));
                frequencies.add(settled, run.starts_uniformly, run.trace.ends_in_dead_end);
                for seen in run.settlements.iter().filter(|seen| !seen.satisfied) {
                    first_violations[seen.property].get_or_insert(made);
                }
                if are_traced {
                    self.print(session, &subject, made as usize, &run);
                }
            }
        }
        if let Some(page) = page {
            let (topic, first) = (subject.topic(&session.sources), traces.clamp(MOST_TRACES, MOST_ON_A_PAGE));
            if self.runs > 1 {
                page.add_frequencies(topic, &frequencies);
            }
            let violations = first_violations.into_iter().flatten();
            for number in BTreeSet::from_iter((1..=first.min(made)).chain(violations)) {
                let run = simulator.run(seed, number, steps);
                page.add_run(topic, number as usize, &run.trace, &sightings(model, &run));
            }
        }
        session.set("summary", frequencies.json());
        if self.runs > 1 && self.csv {
            console::remark(&frequencies.text());
        } else if self.runs > 1 || traces == 0 {
            session.say(|| frequencies.text());
        }
        Ok(if made < self.runs { Status::Undecided } else { Status::Done })
    }

    fn print(&self, session: &mut Session, subject: &Subject, number: usize, run: &Run) {
        let model = &subject.model;
        let sightings = sightings(model, run);
        let story = Story::Run { number, sightings: &sightings };
        session.say(|| match self.csv {
            true => csv::rows(model, number, &run.trace, &sightings),
            false => subject.narrator.tell(model, &session.sources, &run.trace, story),
        });
        session.append("runs", || json::run(model, &run.trace, &sightings));
    }
}

fn sightings<'m>(model: &'m Model, run: &Run) -> Vec<Sighting<'m>> {
    let sighting = |seen: &check::Settlement| Sighting {
        property: &model.properties[seen.property],
        satisfied: seen.satisfied,
        after_steps: seen.after_steps,
    };
    run.settlements.iter().map(sighting).collect()
}
