//! Output files.

use std::io::{self, Write};
use std::path::Path;

use folkmoot_source::Diagnostic;

/// Writes a file whole or not at all.
pub fn write_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Diagnostic> {
    let buffered = |file: &std::fs::File| {
        let mut writer = io::BufWriter::new(file);
        write(&mut writer).and_then(|()| writer.flush())
    };
    // A link is written through, and a device or a pipe cannot be replaced.
    let target = path.canonicalize().unwrap_or_else(|_| path.into());
    let written = if path.exists() && !path.is_file() {
        std::fs::File::create(path).and_then(|file| buffered(&file))
    } else {
        let create = |path: &Path| std::fs::File::create_new(path);
        tempfile::Builder::new().make_in(target.parent().unwrap_or(Path::new(".")), create).and_then(
            |draft| {
                buffered(draft.as_file())?;
                draft.persist(&target).map(drop).map_err(|failure| failure.error)
            },
        )
    };
    written.map_err(|error| {
        Diagnostic::error("unwritable-file", format!("cannot write {}: {error}", path.display()))
    })
}
