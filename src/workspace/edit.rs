//! A tree with some files changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::tree::Entry;
use super::{Tree, WorkspaceError};
use crate::git::FileChange;

/// Enough of a file to tell whether another tree has the same.
#[derive(Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Mark {
    pub mode: u32,
    pub id: String,
    pub size: u64,
}

pub type Marks = BTreeMap<String, Mark>;

impl Tree {
    pub fn edited(&self, changes: &[FileChange]) -> Result<Self, WorkspaceError> {
        self.with_entries(changes.iter().map(|FileChange { path, after, .. }| {
            (path, after.clone().map(|after| Entry::in_memory(path.into(), after.mode, after.content)))
        }))
    }

    /// This tree with `paths` as they are in `other`, which takes away those that `other` lacks.
    pub fn with_files_of(&self, other: &Self, paths: &[String]) -> Result<Self, WorkspaceError> {
        self.with_entries(paths.iter().map(|path| (path, other.entries.get(path).cloned())))
    }

    /// The files at `paths`, and no others.
    pub fn only(&self, paths: &[String]) -> Result<Self, WorkspaceError> {
        Self::new(paths.iter().filter_map(|path| self.entries.get(path).cloned()))
    }

    pub fn marks(&self) -> Marks {
        let mark = |entry: &Entry| Mark { mode: entry.mode as u32, id: entry.id.clone(), size: entry.size };
        self.entries.iter().map(|(path, entry)| (path.clone(), mark(entry))).collect()
    }

    pub fn bytes(&self) -> u64 {
        self.entries.values().map(|entry| entry.size).sum()
    }

    /// The paths at which the two trees differ.
    pub fn differing_paths(&self, other: &Self) -> Result<Vec<String>, WorkspaceError> {
        let mut differing = Vec::new();
        for path in self.entries.keys().chain(other.entries.keys()).collect::<BTreeSet<_>>() {
            let is_same = match (self.entries.get(path), other.entries.get(path)) {
                (Some(ours), Some(theirs)) if (ours.mode, ours.size) == (theirs.mode, theirs.size) => {
                    // A commit and a folder hash the same content to different ids.
                    ours.id == theirs.id || ours.read()? == theirs.read()?
                }
                _ => false,
            };
            differing.extend((!is_same).then(|| path.clone()));
        }
        Ok(differing)
    }

    fn with_entries<'a>(
        &self,
        changes: impl Iterator<Item = (&'a String, Option<Entry>)>,
    ) -> Result<Self, WorkspaceError> {
        let mut entries = self.entries.clone();
        for (path, entry) in changes {
            entries.remove(path);
            if let Some(entry) = entry {
                make_room(&mut entries, path);
                entries.insert(path.clone(), entry);
            }
        }
        let mut edited = Self::new(entries.into_values())?;
        edited.lacking_large_files.clone_from(&self.lacking_large_files);
        Ok(edited)
    }
}

/// Takes away a folder of this name, and any file or link that stands where one of its folders must be.
fn make_room(entries: &mut BTreeMap<String, Entry>, path: &str) {
    for folder in Path::new(path).ancestors() {
        entries.remove(folder.to_string_lossy().as_ref());
    }
    // `0` is the character after `/`.
    entries.extract_if(format!("{path}/")..format!("{path}0"), |_, _| true).for_each(drop);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::testing::Scratch;
    use crate::language::Files;

    #[test]
    fn files_come_back_whatever_took_their_place() {
        let scratch = Scratch::new();
        let commit = scratch.commit(&[("same", "1"), ("edited", "1"), ("file", "1"), ("folder/a", "1")]);
        let base = Tree::of_commit(&scratch.repo(), &commit).unwrap();
        scratch.git(&["rm", "-qr", "file", "folder"]);
        for path in ["edited", "file/inside", "new"] {
            scratch.write(path, "2");
        }
        std::os::unix::fs::symlink("file", scratch.path().join("folder")).unwrap();
        let changed = Tree::of_folder(&scratch.path(), Some(&scratch.repo())).unwrap();
        let differing = base.differing_paths(&changed).unwrap();
        assert_eq!(differing, ["edited", "file", "file/inside", "folder", "folder/a", "new"]);

        let restored = changed.with_files_of(&base, &["edited", "file", "folder/a", "new"].map(String::from)).unwrap();
        assert_eq!(restored.paths(), base.paths());
        assert!(restored.differing_paths(&base).unwrap().is_empty());
    }
}
