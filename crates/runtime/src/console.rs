//! A console for programs that print much.

use std::io::{self, BufWriter, Write};

use parking_lot::Mutex;

use crate::Console;

type Stream = Box<dyn Write + Send>;

/// Writes `[agent] text` to one stream, through a buffer, and warnings to another.
pub struct BufferedConsole(Mutex<Streams>);

struct Streams {
    output: BufWriter<Stream>,
    warnings: Stream,
    error: Option<io::Error>,
}

impl BufferedConsole {
    pub fn new(output: impl Write + Send + 'static, warnings: impl Write + Send + 'static) -> Self {
        let output = BufWriter::with_capacity(1 << 15, Box::new(output) as Stream);
        Self(Mutex::new(Streams { output, warnings: Box::new(warnings), error: None }))
    }

    /// Flushes, and returns the first error that any write met.
    pub fn finish(&self) -> io::Result<()> {
        self.flush();
        self.0.lock().error.take().map_or(Ok(()), Err)
    }

    fn attempt(&self, write: impl FnOnce(&mut Streams) -> io::Result<()>) {
        let mut streams = self.0.lock();
        if let Err(error) = write(&mut streams) {
            streams.error.get_or_insert(error);
        }
    }
}

impl Console for BufferedConsole {
    fn print(&self, agent: &str, line: &str) {
        self.attempt(|streams| writeln!(streams.output, "[{agent}] {line}"));
    }

    fn write(&self, text: &str) {
        self.attempt(|streams| streams.output.write_all(text.as_bytes()));
    }

    fn warn(&self, agent: &str, warning: &str) {
        // Both streams may be one terminal, where the order should be kept.
        self.flush();
        self.attempt(|streams| {
            streams.warnings.write_all(format!("[{agent}] warning: {warning}\n").as_bytes())
        });
    }

    fn flush(&self) {
        self.attempt(|streams| streams.output.flush());
    }
}
