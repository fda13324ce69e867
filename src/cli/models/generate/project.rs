//! What generated projects have in common: a look at the model first, and care for the user's edits.

use std::path::{Path, PathBuf};

use folkmoot::check;
use folkmoot::languages::extension;
use folkmoot::model::Verdict;
use folkmoot_bspl::{Lowered, Protocol, Quality, Search};
use folkmoot_emit::{File, Standing};
use folkmoot_source::Diagnostic;

use crate::cli::models::limits::Supervisor;
use crate::cli::models::session::Session;
use crate::cli::{Status, console, signals};

/// Warns if a protocol is not live or not safe.
pub fn verify(session: &mut Session, supervisor: &Supervisor, protocol: &Protocol) {
    let Lowered { model, storyteller } =
        Lowered::qualities(protocol, &[Quality::Live, Quality::Safe], Search::Reduced);
    let check =
        || check::check(&model, &supervisor.options, &supervisor.control, &mut session.diagnostics, |_| {});
    for (property, outcome) in model.properties.iter().zip(supervisor.watch(true, check).unwrap_or_default())
    {
        let trace = outcome.evidence.as_ref().and_then(|evidence| evidence.trace.as_ref());
        let (verb, reason) = match outcome.verdict {
            Verdict::Holds => continue,
            Verdict::Violated => ("is not", storyteller.summary(&model, property, trace)),
            Verdict::Unknown(reason) => ("may not be", Some(reason)),
        };
        let reason = reason.map(|reason| format!(": {reason}")).unwrap_or_default();
        let warning = Diagnostic::warning(
            "unverified",
            format!("`{}` {verb} {}{reason}", protocol.name, property.name),
        );
        session.diagnostics.push(warning.at(protocol.span).hint("`folkmoot check` shows how"));
    }
}

/// Replaces only what was generated and has not been edited. If anything else is in the way of a file that
/// is not a template, nothing is written.
pub fn save(session: &mut Session, folder: &Path, files: &[File]) -> Result<Status, Status> {
    if signals::was_interrupted() {
        console::remark("it was interrupted, so nothing is written\n");
        return Err(Status::Undecided);
    }
    let (mut due, mut kept) = (Vec::new(), Vec::new());
    for file in files {
        let path = folder.join(&file.path);
        let existing =
            path.symlink_metadata().is_ok().then(|| std::fs::read_to_string(&path).unwrap_or_default());
        match existing.as_ref().map(|text| file.standing_of(text)) {
            _ if existing.as_ref() == Some(&file.text) => {}
            None | Some(Standing::Untouched) => due.push((path, file)),
            Some(standing) if file.is_template => {
                let caveat = match standing {
                    Standing::Foreign => ", which was not generated from this model",
                    _ if existing.is_some_and(|text| file.is_basis_of(&text)) => "",
                    _ => ", which is out of date: generate into an empty folder, and compare",
                };
                kept.push(format!("kept your {}{caveat}\n", path.display()));
            }
            Some(standing) => {
                let what = if standing == Standing::Edited {
                    "has been edited"
                } else {
                    "was not generated from this model"
                };
                let error = Diagnostic::error(
                    "in-the-way",
                    format!("{} {what}, so nothing is written", path.display()),
                );
                session.diagnostics.push(error.hint("move it away, or choose another folder"));
            }
        }
    }
    if session.diagnostics.has_errors() {
        return Err(Status::BadInput);
    }
    signals::sheltered(|| {
        due.iter().try_for_each(|(path, file)| {
            // If this fails, so does the writing, with the reason.
            let _ = std::fs::create_dir_all(path.parent().unwrap_or(folder));
            session.write_file(path, |out| out.write_all(file.text.as_bytes()))
        })
    })?;
    let removed = outdated(folder, files).into_iter().filter(|path| std::fs::remove_file(path).is_ok());
    removed
        .for_each(|path| session.say(|| format!("removed {}, which is no longer needed\n", path.display())));
    session.say(|| kept.concat());
    session.say(|| format!("wrote {} of {} files in {}\n", due.len(), files.len(), folder.display()));
    Ok(Status::Done)
}

/// Untouched files of the same models that the project no longer has, such as those of a renamed role.
fn outdated(folder: &Path, files: &[File]) -> Vec<PathBuf> {
    let paths: Vec<_> = files.iter().map(|file| folder.join(&file.path)).collect();
    let own = files.iter().zip(&paths).filter(|(file, _)| !file.origin.is_empty());
    let packages: std::collections::BTreeMap<_, _> =
        own.filter_map(|(file, path)| Some((path.parent()?, file))).collect();
    let mut outdated = Vec::new();
    for (package, file) in packages {
        let is_untouched = |text: String| {
            file.standing_of(&text) == Standing::Untouched && files.iter().all(|current| current.text != text)
        };
        let found = package.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let sources = found
            .filter(|path| !paths.contains(path) && matches!(&*extension(path), "sarl" | "java" | "asl"));
        outdated.extend(sources.filter(|path| std::fs::read_to_string(path).is_ok_and(is_untouched)));
    }
    outdated.sort();
    outdated
}
