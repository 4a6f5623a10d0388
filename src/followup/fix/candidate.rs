//! From what `--fix` names to the files with the fix.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::followup::case::Case;
use crate::followup::history::FETCH_HISTORY;
use crate::git::apply::apply;
use crate::git::merge::{Merged, fork_of, merge};
use crate::git::{FileChange, Repo, patch};
use crate::prepare::Checkout;
use crate::report::fix::{Fix, listed};
use crate::report::{Problem, one_line};
use crate::request::{Halt, RunError};
use crate::workspace::Tree;

const MAX_PATCH_BYTES: usize = 16 << 20;

/// Also writes `fix.diff`, which leads from the tested files to those.
pub(super) async fn fix_candidate(case: &Case<'_>, given: &str) -> Result<(Checkout, Fix), Halt> {
    let (checkout, mut fix) = match names_patch(given) {
        _ if case.options.fix_is_work_tree => {
            let subject = case.lab.subject;
            let now = Tree::of_folder(&subject.request.source.path, subject.repo.as_ref())?;
            // Files that are still being edited must not change under the check.
            let (base, changes) = (&case.bench.checkout, changes(&case.bench.checkout.tree, &now)?);
            (base.with_tree(base.tree.edited(&changes)?), Fix::new(given.into(), None))
        }
        true => {
            let (path, base, repo) = (given.to_owned(), case.bench.checkout.clone(), case.lab.subject.repo.clone());
            aside(move || of_patch(Path::new(&path), &base, repo.as_ref())).await?
        }
        false => of_revision(case, given).await?,
    };
    let (before, after) = (case.bench.checkout.tree.clone(), checkout.tree.clone());
    let text;
    (fix.changed, text) = aside(move || {
        let changes = changes(&before, &after)?;
        Ok((changes.iter().map(|change| change.path.clone()).collect(), patch(&changes)?))
    })
    .await?;
    case.lab.recorder.draft.put("fix.diff", text)?;
    Ok((checkout, fix))
}

/// On a thread of its own, so that a signal is heard while a pipe is silent or a large patch is at work.
async fn aside<T: Send + 'static>(work: impl FnOnce() -> Result<T, Halt> + Send + 'static) -> Result<T, Halt> {
    tokio::task::spawn_blocking(work).await.expect("reading a fix does not panic")
}

fn changes(before: &Tree, after: &Tree) -> Result<Vec<FileChange>, Halt> {
    let change = |path: String| Ok(FileChange { before: before.version(&path)?, after: after.version(&path)?, path });
    before.differing_paths(after)?.into_iter().map(change).collect()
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

fn of_patch(path: &Path, base: &Checkout, repo: Option<&Repo>) -> Result<(Checkout, Fix), Halt> {
    let mut text = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_PATCH_BYTES as u64 + 1).read_to_end(&mut text));
    if read.map_err(|source| RunError::Unreadable { path: path.into(), flag: "--fix", source })? > MAX_PATCH_BYTES {
        return Err(oversized(path).into());
    }
    let applied = apply(&text, repo, &|path| base.tree.version(path).ok().flatten());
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
    let tested = &case.bench.checkout;
    let checkout = match &tested.revision {
        Some(base) if tested.dirty => {
            let merged = merged(case, repo, base, &commit).await?;
            on_work_tree(tested, changes(&Tree::of_commit(repo, base)?, &merged.tree)?)?
        }
        Some(base) => merged(case, repo, base, &commit).await?,
        None => tested.sibling(repo, &commit)?,
    };
    Ok((checkout, Fix::new(name, Some(commit))))
}

/// What merging `commit` would give. By itself it may be free of the bug only because it forked before that came.
async fn merged(case: &Case<'_>, repo: &Repo, base: &str, commit: &str) -> Result<Checkout, Halt> {
    let tested = &case.bench.checkout;
    if fork_of(repo, base, commit)?.as_deref() != Some(base) {
        case.lab.subject.history().await?;
    }
    let Some(fork) = fork_of(repo, base, commit)? else {
        let next_step = if repo.is_shallow() { FETCH_HISTORY } else { "Give its changes as a patch." };
        let message = "The fix shares no history with the revision under test, so it cannot be merged.";
        return Err(Halt::BadInput(Problem::new(message, next_step)));
    };
    if fork == base {
        return tested.sibling(repo, commit);
    }
    match merge(repo, [&fork, base, commit])? {
        Merged::Clean(view, merge) => tested.sibling(&view, &merge),
        Merged::Conflicts(paths) => {
            let message = format!("The fix conflicts with the revision under test, in {}.", listed(&paths));
            Err(Halt::BadInput(Problem::new(message, "Merge or rebase it first.")))
        }
    }
}

/// The uncommitted changes stay, since the bug may be among them.
fn on_work_tree(tested: &Checkout, changes: Vec<FileChange>) -> Result<Checkout, Halt> {
    let mut edits = Vec::new();
    for change in changes {
        let now = tested.tree.version(&change.path)?;
        if now == change.before || now == change.after {
            edits.push(change);
            continue;
        }
        let message = format!("The fix conflicts with the uncommitted changes to {}.", one_line(&change.path, 120));
        let applied = apply(&patch(&[change])?, None, &|path| tested.tree.version(path).ok().flatten());
        let conflict = |_| Halt::BadInput(Problem::new(message, "Commit or stash them, or pass --revision HEAD."));
        edits.extend(applied.map_err(conflict)?.changes);
    }
    Ok(tested.with_tree(tested.tree.edited(&edits)?))
}
