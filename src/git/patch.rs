//! Writes changes to files as a patch that `git apply` takes.

use git2::{DiffFormat, DiffOptions, Index, Odb, Repository};

use super::index::entry;
use super::{FileMode, GitError};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileVersion {
    pub mode: FileMode,
    pub content: Vec<u8>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileChange {
    pub path: String,
    pub before: Option<FileVersion>,
    pub after: Option<FileVersion>,
}

pub fn patch(changes: &[FileChange]) -> Result<Vec<u8>, GitError> {
    let objects = Odb::new()?;
    objects.add_new_mempack_backend(1)?;
    let repository = Repository::from_odb(objects)?;
    let before = tree(&repository, changes.iter().map(|change| (&change.path, &change.before)))?;
    let after = tree(&repository, changes.iter().map(|change| (&change.path, &change.after)))?;
    let diff = repository.diff_tree_to_tree(Some(&before), Some(&after), Some(DiffOptions::new().show_binary(true)))?;
    let mut text = Vec::new();
    diff.print(DiffFormat::Patch, |_, _, line| {
        if let origin @ ('+' | '-' | ' ') = line.origin() {
            text.push(origin as u8);
        }
        text.extend_from_slice(line.content());
        true
    })?;
    Ok(text)
}

fn tree<'repository, 'change>(
    repository: &'repository Repository,
    files: impl Iterator<Item = (&'change String, &'change Option<FileVersion>)>,
) -> Result<git2::Tree<'repository>, git2::Error> {
    let mut index = Index::new()?;
    for (path, version) in files {
        let Some(FileVersion { mode, content }) = version else { continue };
        index.add(&entry(path.clone().into_bytes(), *mode as u32, repository.blob(content)?))?;
    }
    repository.find_tree(index.write_tree_to(repository)?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::testing::Scratch;

    #[test]
    fn git_applies_the_patch() {
        let version = |content: &str| Some(FileVersion { mode: FileMode::Plain, content: content.into() });
        let change = |path: &str, before, after| FileChange { path: path.into(), before, after };
        let changes = [
            change("edited.txt", version("a\nb"), version("a\nc\n")),
            change("gone.txt", version("x\n"), None),
            change("new \"odd\" name/é.bin", None, version("\0\u{1}")),
        ];
        let scratch = Scratch::new();
        scratch.commit(&[("edited.txt", "a\nb"), ("gone.txt", "x\n")]);
        std::fs::write(scratch.path().join(".git/change.patch"), patch(&changes).unwrap()).unwrap();
        scratch.git(&["apply", ".git/change.patch"]);
        for FileChange { path, after, .. } in changes {
            assert_eq!(std::fs::read(scratch.path().join(path)).ok(), after.map(|after| after.content));
        }
    }
}
