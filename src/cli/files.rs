//! Output files.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use folkmoot::report::html::Page;
use folkmoot_source::{Diagnostic, extension};

use super::signals;

/// Writes a file whole or not at all.
pub fn write_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Diagnostic> {
    let buffered = |file: &File| {
        let mut writer = io::BufWriter::new(file);
        write(&mut writer).and_then(|()| writer.flush())
    };
    let written = match replaceable(path) {
        None => open_stream(path).and_then(|file| buffered(&file)),
        Some(target) => signals::sheltered(|| {
            let create = |path: &Path| File::create_new(path);
            let draft =
                tempfile::Builder::new().make_in(target.parent().unwrap_or(Path::new(".")), create)?;
            inherit_permissions(draft.as_file(), &target)?;
            buffered(draft.as_file())?;
            draft.persist(&target).map(drop).map_err(|failure| failure.error)
        }),
    };
    written.map_err(|error| {
        Diagnostic::error("unwritable-file", format!("cannot write {}: {error}", path.display()))
    })
}

/// The file that a draft is to replace: a link is written through. `None` for a device, a pipe or an open stream.
pub fn replaceable(path: &Path) -> Option<PathBuf> {
    let is_open_stream =
        ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|start| path.starts_with(start));
    let is_file = !is_open_stream && (path.is_file() || !path.exists());
    is_file
        .then(|| path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.into()))
}

/// Whether one output would replace the other.
pub fn are_one_file(first: &Path, second: &Path) -> bool {
    replaceable(first).is_some_and(|target| Some(target) == replaceable(second))
}

pub fn open_stream(path: &Path) -> io::Result<File> {
    File::options().append(true).open(path)
}

/// A file that was private stays so.
pub fn inherit_permissions(draft: &File, target: &Path) -> io::Result<()> {
    target.metadata().map_or(Ok(()), |old| draft.set_permissions(old.permissions()))
}

/// Refuses an output that would replace a file that has been read, or any model or agent, as when an option has
/// swallowed an operand.
pub fn protect(output: &Path, is_input: impl Fn(&Path) -> bool) -> Result<(), Diagnostic> {
    const SOURCES: [&str; 7] = ["lcgs", "atl", "labs", "bspl", "asl", "jcm", "mas2j"];
    let is_precious =
        |target: PathBuf| target.exists() && (SOURCES.contains(&&*extension(&target)) || is_input(&target));
    match replaceable(output).is_some_and(is_precious) {
        true => Err(Diagnostic::error(
            "option",
            format!("writing to {} would overwrite a source file", output.display()),
        )),
        false => Ok(()),
    }
}

/// A value parser for a file that is written last, when it would be too late to miss its folder.
pub fn output_path(text: &str) -> Result<PathBuf, String> {
    let path = PathBuf::from(text);
    match path.parent().filter(|folder| !folder.as_os_str().is_empty() && !folder.is_dir()) {
        Some(folder) => Err(format!("there is no folder {}", folder.display())),
        None => Ok(path),
    }
}

/// A value parser for `--report`.
pub fn page_path(text: &str) -> Result<PathBuf, String> {
    match &*extension(text) {
        "html" | "htm" => output_path(text),
        _ => Err("expected the name of a file that ends in .html".into()),
    }
}

/// An empty page that is named after the inputs.
pub fn new_page(inputs: &[impl AsRef<Path>]) -> Page {
    let names = inputs.iter().map(|input| input.as_ref().file_name().unwrap_or_default().to_string_lossy());
    Page::new(names.collect::<Vec<_>>().join(", "))
}
