//! The files in which a run is recorded.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use folkmoot::agents::enact::COURIER;
use folkmoot::agents::{JsonlTracer, Outcome, Started, TraceEvent, Tracer};
use folkmoot::report::html::Recorder;
use tempfile::TempPath;

use super::{Status, failure};
use crate::cli::files::{
    are_one_file, inherit_permissions, new_page, open_stream, page_path, protect, replaceable, write_file,
};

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

impl Args {
    /// Refuses a record that would replace a source, or the other record.
    pub fn protect(&self, started: &Started) -> Result<(), String> {
        if self.trace.iter().zip(&self.report).any(|(trace, report)| are_one_file(trace, report)) {
            return Err("the trace and the report need a file each".into());
        }
        let mut outputs = self.trace.iter().chain(&self.report);
        outputs.try_for_each(|output| {
            protect(output, |path| started.has_read(path)).map_err(|error| error.message)
        })
    }
}

fn trace_path(text: &str) -> Result<PathBuf, String> {
    protect(text.as_ref(), |_| false).map(|()| text.into()).map_err(|error| error.message)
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
        let Some(path) = replaceable(path) else {
            return Ok(Self {
                path: path.into(),
                tracer: Arc::new(JsonlTracer::new(open_stream(path)?)),
                draft: None,
            });
        };
        // The draft of a run that was killed is all that there is of it.
        let mut drafts = (1..).map(|count| path.with_added_extension(["part"].repeat(count).join(".")));
        let draft = drafts.find(|draft| draft.symlink_metadata().is_err()).expect("some name is free");
        let (file, draft) = (File::create_new(&draft)?, TempPath::try_from_path(draft)?);
        inherit_permissions(&file, &path)?;
        Ok(Self { path, tracer: Arc::new(JsonlTracer::new(file)), draft: Some(draft) })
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
