//! Timing whole processes.

use std::fmt;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

#[derive(Clone)]
pub struct Measurement {
    pub seconds: f64,
    pub megabytes: f64,
    pub output: String,
    pub timed_out: bool,
}

/// Runs a command in a folder for at most `limit` seconds, and a quick one three times for the median.
/// `None` if the program is not installed. The limit is kept by coreutils' `timeout`.
pub fn measure(folder: &Path, command: &[&str], limit: f64) -> Option<Measurement> {
    const TIMED_OUT: i32 = 124;
    const NOT_FOUND: i32 = 127;
    let once = || {
        let start = Instant::now();
        let mut timeout = Command::new("timeout");
        timeout
            .current_dir(folder)
            .arg(limit.to_string())
            .args(command)
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        #[expect(clippy::zombie_processes, reason = "`wait4` reaps it")]
        let mut child = timeout.spawn().expect("`timeout` is installed");
        let mut output = String::new();
        child.stdout.take()?.read_to_string(&mut output).ok()?;
        let usage = child.wait4().ok().filter(|usage| usage.status.code() != Some(NOT_FOUND))?;
        let (seconds, megabytes) =
            (start.elapsed().as_secs_f64(), usage.rusage.maxrss as f64 / f64::from(1 << 20));
        Some(Measurement { seconds, megabytes, output, timed_out: usage.status.code() == Some(TIMED_OUT) })
    };
    let mut runs = vec![once()?];
    if runs[0].seconds < 0.5 {
        runs.extend([once()?, once()?]);
    }
    runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    Some(runs.swap_remove(runs.len() / 2))
}

impl Measurement {
    /// The verdict, in any of the tools' words.
    pub fn verdict(&self) -> Option<bool> {
        let says = |words: [&str; 3]| words.iter().any(|word| self.output.contains(word));
        let holds = says(["\"verdict\":\"holds\"", "satisfies formula: true", "is TRUE"]);
        let is_violated = says(["\"verdict\":\"violated\"", "satisfies formula: false", "is FALSE"]);
        (holds || is_violated).then_some(!is_violated)
    }
}

impl fmt::Display for Measurement {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.seconds {
            seconds if self.timed_out => write!(out, ">{seconds:.0}"),
            seconds @ ..1.0 => write!(out, "{seconds:.3}"),
            seconds => write!(out, "{seconds:.1}"),
        }
    }
}
