//! The files in which a run is recorded.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use folkmoot::agents::enact::COURIER;
use folkmoot::agents::{JsonlTracer, Outcome, TraceEvent, Tracer};
use folkmoot::report::html::Recorder;
use tempfile::TempPath;

use super::{Status, failure};
use crate::cli::files::{new_page, page_path, write_file};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Log every message and event, one JSON object a line
    #[arg(long, value_name = "FILE.jsonl", value_parser = trace_path)]
    trace: Option<PathBuf>,
    /// Write a page with a sequence chart of the run
    #[arg(long, value_name = "FILE.html", value_parser = page_path)]
    report: Option<PathBuf>,
}

fn trace_path(text: &str) -> Result<PathBuf, String> {
    let is_source =
        [".asl", ".mas2j", ".jcm"].iter().any(|extension| text.to_lowercase().ends_with(extension));
    if is_source { Err("the trace would overwrite a source file".into()) } else { Ok(text.into()) }
}

pub struct Records {
    trace: Option<TraceFile>,
    report: Option<(PathBuf, Arc<Recorder>)>,
}

impl Records {
    pub fn open(args: &Args) -> Result<Self, Status> {
        let open = |path: &PathBuf| TraceFile::open(path).map_err(|error| unwritable(path, &error));
        let report = args.report.clone().map(|path| (path, Arc::new(Recorder::with_carrier(COURIER))));
        Ok(Self { trace: args.trace.as_ref().map(open).transpose()?, report })
    }

    pub fn tracer(&self) -> Option<Arc<dyn Tracer>> {
        let trace = self.trace.iter().map(|file| file.tracer.clone() as Arc<dyn Tracer>);
        let report = self.report.iter().map(|(_, recorder)| recorder.clone() as _);
        trace.chain(report).reduce(|first, second| Arc::new(Both([first, second])))
    }

    pub fn finish(self, outcome: &Outcome, run: &super::Args, seed: u64) -> Result<(), Status> {
        let report = |(path, recorder): (PathBuf, Arc<Recorder>)| {
            let mut page = new_page(&run.files);
            page.add_setting(if run.virtual_time { "virtual time" } else { "real time" });
            page.add_setting(format!("seed {seed}"));
            page.add_recording(&recorder, outcome);
            write_file(&path, |out| page.write(out)).map_err(|error| failure(&error.message))
        };
        self.trace.map_or(Ok(()), TraceFile::finish).and(self.report.map_or(Ok(()), report))
    }
}

struct Both([Arc<dyn Tracer>; 2]);

impl Tracer for Both {
    fn record(&self, time: Duration, event: &TraceEvent) {
        self.0.iter().for_each(|tracer| tracer.record(time, event));
    }
}

/// A trace, which grows in `FILE.part` and takes the place of `FILE` once the run has ended.
struct TraceFile {
    path: PathBuf,
    tracer: Arc<JsonlTracer>,
    /// It is removed when dropped. A device or a pipe has none.
    draft: Option<TempPath>,
}

impl TraceFile {
    fn open(path: &Path) -> io::Result<Self> {
        let (path, draft) = match path.exists() && !path.is_file() {
            true => (path.to_owned(), None),
            false => {
                // A link is written through.
                let target = path.canonicalize().unwrap_or_else(|_| path.into());
                let draft = target.with_added_extension("part");
                (target, Some(draft))
            }
        };
        let tracer = Arc::new(JsonlTracer::new(File::create(draft.as_ref().unwrap_or(&path))?));
        Ok(Self { path, tracer, draft: draft.map(TempPath::try_from_path).transpose()? })
    }

    fn finish(self) -> Result<(), Status> {
        let keep = |draft: TempPath| draft.persist(&self.path).map_err(|failure| failure.error);
        let written = self.tracer.finish().and_then(|()| self.draft.map_or(Ok(()), keep));
        written.map_err(|error| unwritable(&self.path, &error))
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Status {
    failure(&format!("cannot write {}: {error}", path.display()))
}
