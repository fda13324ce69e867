//! The files in which a run is recorded.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use folkmoot::agents::{JsonlTracer, Outcome, Tracer};

use super::{Status, failure};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Log every message and event, one JSON object a line
    #[arg(long, value_name = "FILE.jsonl", value_parser = trace_path)]
    trace: Option<PathBuf>,
}

fn trace_path(text: &str) -> Result<PathBuf, String> {
    let is_source =
        [".asl", ".mas2j", ".jcm"].iter().any(|extension| text.to_lowercase().ends_with(extension));
    if is_source { Err("the trace would overwrite a source file".into()) } else { Ok(text.into()) }
}

pub struct Records {
    trace: Option<(PathBuf, Arc<JsonlTracer>)>,
}

impl Records {
    pub fn open(args: &Args) -> Result<Self, Status> {
        let open = |path: &PathBuf| {
            let file = TraceFile::open(path).map_err(|error| unwritable(path, &error))?;
            Ok((path.clone(), Arc::new(JsonlTracer::new(file))))
        };
        Ok(Self { trace: args.trace.as_ref().map(open).transpose()? })
    }

    pub fn tracer(&self) -> Option<Arc<dyn Tracer>> {
        self.trace.as_ref().map(|(_, tracer)| tracer.clone() as _)
    }

    pub fn finish(self, _outcome: &Outcome) -> Result<(), Status> {
        self.trace.map_or(Ok(()), |(path, tracer)| tracer.finish().map_err(|error| unwritable(&path, &error)))
    }
}

/// A trace file, which keeps the last run's trace until this run has started and has something to write.
struct TraceFile {
    file: File,
    is_stale: bool,
}

impl TraceFile {
    fn open(path: &Path) -> io::Result<Self> {
        let file = File::options().write(true).create(true).truncate(false).open(path)?;
        Ok(Self { is_stale: file.metadata()?.is_file(), file })
    }
}

impl Write for TraceFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if std::mem::take(&mut self.is_stale) {
            self.file.set_len(0)?;
        }
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Status {
    failure(&format!("cannot write {}: {error}", path.display()))
}
