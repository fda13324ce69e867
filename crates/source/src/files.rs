//! The texts that a command has read, and places in them.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use crate::Diagnostic;

/// The largest file that is read.
pub const MAX_FILE_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u32);

/// A range of bytes in the decoded text of one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(file: FileId, range: Range<usize>) -> Self {
        Self { file, start: range.start as u32, end: range.end as u32 }
    }

    /// The smallest span that covers both.
    pub fn to(self, other: Span) -> Span {
        Span { file: self.file, start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A place as an editor shows it: both count from 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub line: usize,
    pub column: usize,
}

#[derive(Debug)]
struct SourceFile {
    name: String,
    text: Arc<String>,
    line_starts: OnceLock<Vec<u32>>,
}

/// Every text that spans may point into.
#[derive(Debug, Default)]
pub struct Sources {
    files: Vec<SourceFile>,
}

impl Sources {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn add(&mut self, name: impl Into<String>, text: impl Into<String>) -> FileId {
        let text = Arc::new(text.into());
        self.files.push(SourceFile { name: name.into(), text, line_starts: OnceLock::new() });
        FileId(self.files.len() as u32 - 1)
    }

    /// Reads a file as UTF-8, or as the UTF-16 that its byte-order mark announces.
    pub fn load(&mut self, path: &Path) -> Result<FileId, Diagnostic> {
        let name = path.display().to_string();
        let bytes = read_bounded(path)
            .map_err(|error| Diagnostic::error("unreadable-file", format!("cannot read {name}: {error}")))?;
        self.decode(name, &bytes)
    }

    fn decode(&mut self, name: String, bytes: &[u8]) -> Result<FileId, Diagnostic> {
        let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
        let file = self.add(name, text);
        if !malformed {
            return Ok(file);
        }
        let start = self.text(file).find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        let message = match bytes.utf8_chunks().next().and_then(|chunk| chunk.invalid().first()) {
            Some(byte) if encoding == encoding_rs::UTF_8 => format!("the byte 0x{byte:X} is not valid UTF-8"),
            _ => format!("this is not valid {}", encoding.name()),
        };
        Err(Diagnostic::error("encoding", message)
            .at(Span::new(file, start..start + char::REPLACEMENT_CHARACTER.len_utf8()))
            .hint("the file has another encoding; save it as UTF-8"))
    }

    /// Whether one of the texts was read from this file, whose path is canonical.
    pub fn holds(&self, path: &Path) -> bool {
        self.files.iter().any(|file| Path::new(&file.name).canonicalize().is_ok_and(|read| read == path))
    }

    pub fn name(&self, file: FileId) -> &str {
        &self.files[file.0 as usize].name
    }

    pub fn text(&self, file: FileId) -> &str {
        &self.files[file.0 as usize].text
    }

    /// The text, for a reader that loads further files while it reads this one.
    pub fn shared_text(&self, file: FileId) -> Arc<String> {
        Arc::clone(&self.files[file.0 as usize].text)
    }

    pub fn excerpt(&self, span: Span) -> &str {
        &self.text(span.file)[span.range()]
    }

    pub fn location(&self, span: Span) -> Location {
        let (line, start) = self.line_at(span.file, span.start);
        let column = self.text(span.file)[start..span.start as usize].chars().count() + 1;
        Location { line, column }
    }

    /// `file:line`, as traces cite the source of a step.
    pub fn cite(&self, span: Span) -> String {
        format!("{}:{}", self.name(span.file), self.line_at(span.file, span.start).0)
    }

    /// The number and the first byte of the line that holds `offset`.
    pub(crate) fn line_at(&self, file: FileId, offset: u32) -> (usize, usize) {
        let file = &self.files[file.0 as usize];
        let starts = file.line_starts.get_or_init(|| {
            let breaks = file.text.match_indices('\n').map(|(at, _)| at as u32 + 1);
            std::iter::once(0).chain(breaks).collect()
        });
        let line = starts.partition_point(|&start| start <= offset);
        (line, starts[line - 1] as usize)
    }
}

/// A file's extension in lower case, which is what tells its format.
pub fn extension(path: impl AsRef<Path>) -> String {
    path.as_ref().extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn read_bounded(path: &Path) -> std::io::Result<Vec<u8>> {
    let too_large = || std::io::Error::other(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20));
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > MAX_FILE_BYTES {
        return Err(too_large());
    }
    // A pipe or a device has no size to go by.
    let mut bytes = Vec::with_capacity(size as usize + 1);
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES { Err(too_large()) } else { Ok(bytes) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn byte_order_marks_choose_the_encoding() {
        let mut sources = Sources::new();
        let utf16: Vec<u8> = "\u{feff}é = 1".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [&utf16, "\u{feff}é = 1".as_bytes()] {
            let file = sources.decode("a".into(), bytes).unwrap();
            assert_eq!(sources.text(file), "é = 1");
        }
    }

    #[test]
    fn another_encoding_is_refused_at_its_first_byte() {
        let mut sources = Sources::new();
        let error = sources.decode("a".into(), b"one\ncaf\xe9").unwrap_err();
        assert_eq!(sources.location(error.span.unwrap()), Location { line: 2, column: 4 });
    }
}
