//! `folkmoot gen asl` on a game: agents that play a winning strategy.

use std::path::Path;

use folkmoot::agents::enact::game::{MAX_PLANS, Match, checksum};
use folkmoot::check::{self, Extent};
use folkmoot::languages::{Questions, Settings};
use folkmoot::model::{Evidence, Verdict};
use folkmoot_emit::File;
use folkmoot_emit::asl::game::Contest;

use super::asl::path_from;
use crate::cli::models::limits::Supervisor;
use crate::cli::models::session::Session;
use crate::cli::{Status, console};

#[derive(clap::Args)]
#[command(next_help_heading = "Games")]
#[group(skip)]
pub struct Args {
    /// The formula to play for, if no file gives it
    #[arg(short = 'e', long = "formula", value_name = "FORMULA", allow_hyphen_values = true)]
    formulas: Vec<String>,
    /// Play for the formula with each operator looking only so many rounds ahead; 0 is no bound
    #[arg(long, value_name = "B", default_value_t = 0)]
    steps: u32,
    /// How often a run plays the game
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    plays: u32,
    /// After how many rounds a play for `G` is left off
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
}

impl Args {
    pub fn asks_anything(&self) -> bool {
        !self.formulas.is_empty() || self.steps > 0
    }

    pub fn project(
        &self,
        session: &mut Session,
        mut supervisor: Supervisor,
        (game, folder): (&Path, &Path),
        (settings, formula_files): (Settings, Vec<std::path::PathBuf>),
    ) -> Result<Vec<File>, Status> {
        let steps = Some(self.steps).filter(|&steps| steps > 0);
        let questions =
            Questions { formula_files, formula_texts: self.formulas.clone(), steps, ..Questions::default() };
        let subject = session.load_one(game, &settings, &questions)?;
        let file = session.sources.load(game).map_err(|error| session.refuse(error))?;
        let checksum = checksum(session.sources.text(file));
        let rules = Match::new(subject.model.clone()).map_err(|error| session.refuse(error))?;
        let formula = &subject.model.properties[0].text;
        supervisor.options.evidence = Extent::Whole;
        let Supervisor { options, control, .. } = &supervisor;
        let outcomes = supervisor
            .watch(true, || check::check(&subject.model, options, control, &mut session.diagnostics, drop));
        let outcome = outcomes.map_err(|failure| session.fault(&subject, &failure))?.remove(0);
        let give_up = |status, why: &str| {
            console::remark(&format!("{why}, so nothing is written\n"));
            status
        };
        let stopped = || control.stopped().unwrap_or_else(|| "the memory limit was reached".into());
        let evidence: Evidence = match (outcome.verdict, outcome.evidence) {
            (Verdict::Holds, Some(evidence)) => evidence,
            (Verdict::Holds, None) => {
                return Err(give_up(
                    Status::Undecided,
                    &format!("{formula} holds, but {} before the strategy was worked out", stopped()),
                ));
            }
            (Verdict::Violated, _) => {
                return Err(give_up(
                    Status::Violated,
                    &format!("there is no winning strategy for {formula}"),
                ));
            }
            (Verdict::Unknown(reason), _) => {
                return Err(give_up(Status::Undecided, &format!("{formula} is undecided: {reason}")));
            }
        };
        let cast = supervisor
            .watch(false, || rules.cast(&evidence, &|| control.stopped().is_none()))
            .ok_or_else(|| {
                let reason = control
                    .stopped()
                    .unwrap_or_else(|| format!("a player needs more than {MAX_PLANS} plans"));
                give_up(Status::Undecided, &format!("{formula} holds, but {reason}"))
            })?;
        let path = path_from(session, folder, game)?;
        for player in &cast.players {
            let plans = |count| {
                format!("{count} plan{} for {} positions", if count == 1 { "" } else { "s" }, cast.positions)
            };
            session.say(|| {
                format!("{}: {}\n", player.name, player.plans.map_or("plays at random".into(), plans))
            });
        }
        let name = game.file_stem().unwrap_or_default().to_string_lossy();
        let rounds = if rules.has_deadline() {
            cast.positions.try_into().unwrap_or(u32::MAX).max(1)
        } else {
            self.rounds
        };
        let contest = Contest {
            name: &name,
            path: &path,
            checksum: &checksum,
            formula,
            values: &settings.values,
            steps,
            plays: self.plays,
            rounds,
        };
        Ok(contest.project(
            cast.players.iter().map(|player| (&*player.name, &*player.text, player.plans.is_none())),
        ))
    }
}
