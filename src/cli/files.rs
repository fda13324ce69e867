//! Output files.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use folkmoot::report::html::Page;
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

/// A value parser for `--report`. No input ends in `.html`, so a report overwrites none.
pub fn page_path(text: &str) -> Result<PathBuf, String> {
    let path = PathBuf::from(text);
    if ![".html", ".htm"].iter().any(|extension| text.to_lowercase().ends_with(extension)) {
        return Err("expected the name of a file that ends in .html".into());
    }
    // The page is written last, when it would be too late to find this out.
    match path.parent().filter(|folder| !folder.as_os_str().is_empty() && !folder.is_dir()) {
        Some(folder) => Err(format!("there is no folder {}", folder.display())),
        None => Ok(path),
    }
}

/// An empty page that is named after the inputs.
pub fn new_page(inputs: &[impl AsRef<Path>]) -> Page {
    let names = inputs.iter().map(|input| input.as_ref().file_name().unwrap_or_default().to_string_lossy());
    Page::new(names.collect::<Vec<_>>().join(", "))
}
