//! Child processes, followed by what they print.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

/// The longest wait for anything. It is only ever used up by a test that fails.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// It is killed when dropped.
pub struct Process {
    child: Child,
    /// Each with whether it is from standard error.
    lines: Receiver<(bool, String)>,
    seen: Ended,
}

#[derive(Debug, Default)]
pub struct Ended {
    pub status: Option<i32>,
    pub out: Vec<String>,
    pub err: String,
}

fn forward(stream: impl Read + Send + 'static, is_err: bool, lines: Sender<(bool, String)>) {
    std::thread::spawn(move || {
        BufReader::new(stream).lines().map_while(Result::ok).try_for_each(|line| lines.send((is_err, line)))
    });
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let spawned = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child =
            spawned.unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program()));
        let (sender, lines) = channel();
        forward(child.stdout.take().unwrap(), false, sender.clone());
        forward(child.stderr.take().unwrap(), true, sender);
        Self { child, lines, seen: Ended::default() }
    }

    #[track_caller]
    fn next_line(&mut self) -> Option<String> {
        match self.lines.recv_timeout(PATIENCE) {
            Ok((is_err, line)) => {
                if is_err {
                    self.seen.err += &format!("{line}\n")
                } else {
                    self.seen.out.push(line.clone())
                }
                Some(line)
            }
            Err(RecvTimeoutError::Disconnected) => None,
            Err(RecvTimeoutError::Timeout) => panic!("the process hangs: {:#?}", self.seen),
        }
    }

    /// Waits for the next line that holds `text`, on either stream.
    #[track_caller]
    pub fn until(&mut self, text: &str) -> String {
        loop {
            match self.next_line() {
                Some(line) if line.contains(text) => return line,
                Some(_) => {}
                None => panic!("the process ended before it said `{text}`: {:#?}", self.seen),
            }
        }
    }

    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    #[track_caller]
    pub fn finish(mut self) -> Ended {
        while self.next_line().is_some() {}
        Ended { status: self.child.wait().unwrap().code(), ..std::mem::take(&mut self.seen) }
    }

    /// What it printed. It must end with status 0.
    #[track_caller]
    pub fn output(self) -> Vec<String> {
        let ended = self.finish();
        assert_eq!(ended.status, Some(0), "{ended:#?}");
        ended.out
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
