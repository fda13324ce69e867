//! `--report` for the commands on a model.

use std::path::{Path, PathBuf};

use folkmoot::languages::{Questions, Settings, Subject};
use folkmoot::model::Failure;
use folkmoot::report::html::Page;
use folkmoot_source::Severity;

use super::Status;
use super::operands::shape;
use super::session::Session;
use crate::cli::files::{are_one_file, new_page, page_path};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Write a page on which to step through traces and play against strategies
    #[arg(long, value_name = "FILE.html", value_parser = page_path)]
    report: Option<PathBuf>,
}

impl Args {
    pub fn is_wanted(&self) -> bool {
        self.report.is_some()
    }

    pub fn goes_to(&self, path: &Path) -> bool {
        self.report.as_deref().is_some_and(|page| are_one_file(page, path))
    }

    /// Does the work, which fills the page if one is wanted. A page that has nothing to show is not written.
    pub fn around(
        &self,
        session: &mut Session,
        model: &Path,
        (settings, questions): (&Settings, &Questions),
        work: impl FnOnce(&mut Session, Option<&mut Page>) -> Result<Status, Status>,
    ) -> Result<Status, Status> {
        let Some(path) = &self.report else { return work(session, None) };
        let mut page = new_page(&[model]);
        let bound = questions.steps.map(|steps| format!("--steps {steps}"));
        shape(settings, questions).into_iter().chain(bound).for_each(|setting| page.add_setting(setting));
        let status = work(session, Some(&mut page));
        if !page.is_empty() {
            session.show_diagnostics();
            for warning in session.shown.iter().filter(|shown| shown.severity == Severity::Warning) {
                let place = warning.span.map(|span| session.sources.cite(span) + ": ");
                page.add_warning(place.unwrap_or_default() + &warning.message);
            }
            session.write_output(path, |out| page.write(out))?;
        }
        status
    }
}

/// Reports a fault of the model, on the page too.
pub fn fault(session: &mut Session, page: Option<&mut Page>, subject: &Subject, failure: &Failure) -> Status {
    page.into_iter().for_each(|page| page.add_failure(subject.topic(&session.sources), failure));
    session.fault(subject, failure)
}
