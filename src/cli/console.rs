//! What all commands share of the outside world: the two streams.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::time::Duration;

use folkmoot_source::{Diagnostics, Sources};

use super::Status;

/// Writes to standard output. A reader that has gone away ends the process quietly.
pub fn print(text: &str) {
    let mut out = io::stdout().lock();
    if let Err(error) = out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        if error.kind() != ErrorKind::BrokenPipe {
            failure(&format!("cannot write the output: {error}"));
        }
        std::process::exit(Status::Failed as i32);
    }
}

/// Writes to standard error, if that is still open.
pub fn remark(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Reports a failure outside the input.
pub fn failure(problem: &str) -> Status {
    remark(&format!("error: {problem}\n"));
    Status::Failed
}

/// Whether standard error may be coloured.
pub fn is_coloured() -> bool {
    io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none()
}

pub fn show_diagnostics(diagnostics: &Diagnostics, sources: &Sources) {
    remark(&diagnostics.render(sources, is_coloured()));
}

/// A value parser for an option that takes seconds.
pub fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or_else(|| "expected a number of seconds, such as 30 or 0.5".into())
}
