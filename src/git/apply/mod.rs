//! Applies a patch to a set of files, in memory.
//!
//! libgit2 reads only git's own format, and only at the exact lines. diffy compares lines with their endings, so a patch
//! that was saved with CRLF fits nowhere, and it passes over lines that a header does not count, which would check half
//! a fix.

mod binary;
mod hunks;
mod parse;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use super::{FileChange, FileMode, FileVersion, Repo};
use parse::{Edit, FilePatch};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PatchError {
    #[error("the file holds no patch; make one with `git diff` or `diff -u`")]
    Empty,
    #[error("the patch is cut short or damaged at its line {0}; make it again with `git diff`")]
    Damaged(usize),
    #[error("the patch lacks the content of a binary file, at its line {0}; make it with `git diff --binary`")]
    NoBinaryContent(usize),
    #[error("the patch moves a submodule, at its line {0}; commit it, and give that revision")]
    Submodule(usize),
    #[error("the patch names `{0}`, which is not a path in the project; make it from the project's folder")]
    Outside(String),
    #[error("the patch does not apply: `{0}` is not among the tested files; make it against the tested revision")]
    Missing(String),
    #[error("the patch does not apply: it adds `{0}`, which exists; make it against the tested revision")]
    Exists(String),
    #[error("the patch does not apply: change {1} of `{0}` does not fit; make it against the tested revision")]
    Mismatch(String, usize),
    #[error(
        "the patch does not apply: `{0}` has its changes already; test the files as they were before it, with --revision"
    )]
    AlreadyApplied(String),
}

#[derive(Debug, Default)]
pub struct Applied {
    pub changes: Vec<FileChange>,
    /// Files that the patch changes elsewhere in the repository than in the project's folder.
    pub elsewhere: Vec<String>,
}

/// Applies `patch` to the files that `read` gives. Its paths may start at the root of `repo` or at the project.
pub fn apply(
    patch: &[u8],
    repo: Option<&Repo>,
    read: &dyn Fn(&str) -> Option<FileVersion>,
) -> Result<Applied, PatchError> {
    let files = parse::parse(patch)?;
    let names: Vec<&String> = files.iter().flat_map(|file| file.new.as_ref().or(file.old.as_ref())).collect();
    let first = names.first().ok_or(PatchError::Empty)?;
    let prefix = repo.map(|repo| format!("{}/", repo.prefix.display())).unwrap_or_default();
    let in_prefix = names.iter().any(|name| name.starts_with(&prefix));

    let mut result = apply_below(if in_prefix { &prefix } else { "" }, &files, read);
    // Folders before the project's own paths, as `patch -p` drops them. Only a file that fits can confirm that guess.
    let leads = [""].into_iter().chain(first.match_indices('/').map(|(at, _)| &first[..=at]));
    for lead in leads.filter(|lead| names.iter().all(|name| name.starts_with(lead))) {
        if !matches!(result, Err(PatchError::Missing(_) | PatchError::Outside(_))) {
            break;
        }
        match apply_below(lead, &files, read) {
            Ok(applied) if applied.changes.iter().any(|change| change.before.is_some()) => result = Ok(applied),
            Err(error @ (PatchError::Mismatch(..) | PatchError::AlreadyApplied(_))) => result = Err(error),
            _ => {}
        }
    }
    result
}

fn apply_below(
    lead: &str,
    files: &[FilePatch],
    read: &dyn Fn(&str) -> Option<FileVersion>,
) -> Result<Applied, PatchError> {
    let mut applied = Applied::default();
    // A series of mails may change one file many times.
    let mut written: BTreeMap<&str, Option<FileVersion>> = BTreeMap::new();
    for file in files {
        let [old, new] = [&file.old, &file.new].map(|name| name.as_deref().and_then(|name| name.strip_prefix(lead)));
        let Some(target) = new.or(old) else {
            applied.elsewhere.extend(file.new.clone().or(file.old.clone()));
            continue;
        };
        let current = |path: &str| written.get(path).cloned().unwrap_or_else(|| read(path));
        // `diff -u a.py.orig a.py` and `diff -u a.py a.py.new` both mean `a.py`.
        let (old, new) = match (old, new) {
            (Some(_), Some(new)) if !file.is_git && current(new).is_some() => (Some(new), Some(new)),
            (Some(old), Some(_)) if !file.is_git && current(old).is_some() => (Some(old), Some(old)),
            (Some(_), Some(new)) if !file.is_git => ((!file.starts_empty()).then_some(new), Some(new)),
            names => names,
        };
        if let Some(path) = old.into_iter().chain(new).find(|path| !is_plain(path)) {
            return Err(PatchError::Outside(path.into()));
        }
        let before = old.map(|old| current(old).ok_or_else(|| PatchError::Missing(old.into()))).transpose()?;
        if new.is_some_and(|new| Some(new) != old && current(new).is_some()) {
            return Err(PatchError::Exists(target.into()));
        }
        let after = patched(file, new.unwrap_or(target), before)?;
        if new.is_none() && !after.content.is_empty() && !matches!(file.edit, Edit::None) {
            return Err(PatchError::Mismatch(target.into(), 1));
        }
        written.extend(old.filter(|_| !file.is_copy).map(|old| (old, None)));
        written.extend(new.map(|new| (new, Some(after))));
    }
    let changes = written.into_iter().map(|(path, after)| FileChange { path: path.into(), before: read(path), after });
    applied.changes = changes.filter(|change| change.before != change.after).collect();
    Ok(applied)
}

fn patched(file: &FilePatch, path: &str, before: Option<FileVersion>) -> Result<FileVersion, PatchError> {
    let FileVersion { mode, content } = before.unwrap_or(FileVersion { mode: FileMode::Plain, content: Vec::new() });
    let content = match &file.edit {
        Edit::None => content,
        Edit::Text(hunks) => hunks::apply(hunks, &content, path)?,
        Edit::Binary(data) => binary::apply(data, &content).map_err(|_| PatchError::Mismatch(path.into(), 1))?,
    };
    Ok(FileVersion { mode: file.mode.unwrap_or(mode), content })
}

fn is_plain(path: &str) -> bool {
    !path.contains('\0') && path.split('/').all(|part| !["", ".", "..", ".git", ".reproforge"].contains(&part))
}
