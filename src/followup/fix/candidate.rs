//! From what `--fix` names to the files with the fix.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::followup::case::Case;
use crate::git::apply::apply;
use crate::git::{FileChange, patch};
use crate::prepare::Checkout;
use crate::report::fix::{Fix, listed};
use crate::report::{Problem, one_line};
use crate::request::{Halt, RunError};

const MAX_PATCH_BYTES: usize = 16 << 20;

/// Also writes `fix.diff`, which leads from the tested files to those.
pub(super) async fn fix_candidate(case: &Case<'_>, given: &str) -> Result<(Checkout, Fix), Halt> {
    let (checkout, mut fix) = match names_patch(given) {
        true => of_patch(case, Path::new(given))?,
        false => of_revision(case, given).await?,
    };
    let (before, after) = (&case.bench.checkout.tree, &checkout.tree);
    fix.changed = before.differing_paths(after)?;
    let change = |path: &String| {
        Ok(FileChange { path: path.clone(), before: before.version(path)?, after: after.version(path)? })
    };
    let changes = fix.changed.iter().map(change).collect::<Result<Vec<_>, Halt>>()?;
    case.lab.recorder.draft.put("fix.diff", patch(&changes)?)?;
    Ok((checkout, fix))
}

/// A pipe is a patch too, as in `--fix <(git diff)`. A folder may share its name with a branch.
pub fn names_patch(given: &str) -> bool {
    Path::new(given).metadata().is_ok_and(|found| !found.is_dir())
}

/// Before anything runs. A pipe's size is known only once it is read.
pub fn refuse_oversized_patch(given: &str) -> Result<(), RunError> {
    match Path::new(given).metadata() {
        Ok(file) if file.is_file() && file.len() > MAX_PATCH_BYTES as u64 => Err(oversized(Path::new(given))),
        _ => Ok(()),
    }
}

fn oversized(path: &Path) -> RunError {
    RunError::Oversized { path: path.into(), flag: "--fix", limit: MAX_PATCH_BYTES }
}

fn of_patch(case: &Case<'_>, path: &Path) -> Result<(Checkout, Fix), Halt> {
    let mut text = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_PATCH_BYTES as u64 + 1).read_to_end(&mut text));
    if read.map_err(|source| RunError::Unreadable { path: path.into(), flag: "--fix", source })? > MAX_PATCH_BYTES {
        return Err(oversized(path).into());
    }
    let base = &case.bench.checkout;
    let applied = apply(&text, case.lab.subject.repo.as_ref(), &|path| base.tree.version(path).ok().flatten());
    let applied = applied.map_err(|error| Halt::BadInput(Problem::of_error(&error)))?;
    let mut fix = Fix::new(path.file_name().unwrap_or_default().to_string_lossy().into(), None);
    if !applied.elsewhere.is_empty() {
        fix.notes
            .push(format!("Left out, since they lie outside the project's folder: {}.", listed(&applied.elsewhere)));
    }
    Ok((base.with_tree(base.tree.edited(&applied.changes)?), fix))
}

async fn of_revision(case: &Case<'_>, given: &str) -> Result<(Checkout, Fix), Halt> {
    let name = one_line(given, 200);
    let Some(repo) = case.lab.subject.repo.as_ref() else {
        let message = format!(
            "The fix `{name}` is not a file, and the project has no git history in which it could be a revision."
        );
        return Err(Halt::BadInput(Problem::new(message, "Give --fix the path of a patch file.")));
    };
    if repo.resolve(given).is_err() {
        case.lab.subject.history().await?;
    }
    let commit = repo.resolve(given).map_err(|_| {
        let message = format!("The fix `{name}` is neither a patch file nor a revision of the repository.");
        Halt::BadInput(Problem::new(message, "Check its spelling, or fetch it first."))
    })?;
    let checkout = case.bench.checkout.sibling(repo, &commit)?;
    let mut fix = Fix::new(name, Some(commit));
    if case.bench.checkout.dirty {
        fix.notes.push("The tested files have uncommitted changes, which the fix's revision lacks.".into());
    }
    Ok((checkout, fix))
}
