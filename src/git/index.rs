//! The index, as git itself reads it.

use std::collections::HashSet;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use git2::{
    Index, IndexEntry, IndexEntryExtendedFlag, IndexEntryFlag, IndexTime, Oid, Repository, Status, StatusOptions,
};

use super::program::list_index;
use super::repository::{GitError, blob_id, path_of};

/// An entry that matches no file's times, so that its content is compared.
pub(super) fn entry(path: Vec<u8>, mode: u32, id: Oid) -> IndexEntry {
    let never = IndexTime::new(0, 0);
    let (dev, ino, uid, gid, file_size, flags, flags_extended) = Default::default();
    IndexEntry { ctime: never, mtime: never, dev, ino, mode, uid, gid, file_size, id, flags, flags_extended, path }
}

/// A split or a sparse one is read by the git program, and kept in memory from then on.
pub(super) fn read(repository: &Repository) -> Result<Index, GitError> {
    let error = match repository.index() {
        Ok(index) => return Ok(index),
        Err(error) => error,
    };
    let listed = list_index(repository.workdir().unwrap_or(repository.path()));
    let listed = listed.map_err(|why| GitError::UnreadableIndex { cause: error.message().into(), why })?;
    let mut index = Index::new()?;
    for line in listed.split(|&byte| byte == 0) {
        let Some(tab) = line.iter().position(|&byte| byte == b'\t') else { continue };
        let facts = String::from_utf8_lossy(&line[..tab]);
        let [tag, mode, id, _] = facts.split(' ').collect::<Vec<_>>()[..] else { continue };
        let mut entry = entry(line[tab + 1..].into(), u32::from_str_radix(mode, 8).unwrap_or_default(), id.parse()?);
        entry.flags_extended = if tag == "S" { IndexEntryExtendedFlag::SKIP_WORKTREE.bits() } else { 0 };
        index.add(&entry)?;
    }
    repository.set_index(&mut index)?;
    Ok(index)
}

/// Whether a sparse checkout may leave it out of the work tree.
pub(super) fn is_sparse(entry: &IndexEntry) -> bool {
    IndexEntryExtendedFlag::from_bits_truncate(entry.flags_extended).is_skip_worktree()
}

/// Whether the files below `prefix` differ from `HEAD`, new files included.
pub(super) fn is_dirty(repository: &Repository, prefix: &Path) -> Result<bool, GitError> {
    let (root, mut left_out) = (repository.workdir().unwrap_or(repository.path()), HashSet::new());
    // Git takes these on trust, but it is the files on disk that get tested.
    let is_trusted =
        |entry: &IndexEntry| is_sparse(entry) || IndexEntryFlag::from_bits_truncate(entry.flags).is_valid();
    for entry in read(repository)?.iter().filter(|entry| is_trusted(entry) && path_of(&entry.path).starts_with(prefix))
    {
        let path = root.join(path_of(&entry.path));
        let content = match path.symlink_metadata() {
            Ok(found) if found.is_symlink() => path.read_link().map(|target| target.into_os_string().into_vec()),
            Ok(found) if found.is_file() => std::fs::read(path),
            Ok(_) => continue,
            Err(_) if is_sparse(&entry) => {
                left_out.insert(entry.path);
                continue;
            }
            Err(error) => Err(error),
        };
        if !content.is_ok_and(|content| blob_id(&content) == entry.id.to_string()) {
            return Ok(true);
        }
    }
    let mut options = StatusOptions::new();
    options.include_untracked(true).recurse_untracked_dirs(true);
    let statuses = repository.statuses(Some(&mut options))?;
    Ok(statuses.iter().any(|entry| {
        let is_left_out = entry.status() == Status::WT_DELETED && left_out.contains(entry.path_bytes());
        !is_left_out && path_of(entry.path_bytes()).starts_with(prefix)
    }))
}

#[cfg(test)]
mod tests {
    use crate::git::testing::Scratch;
    use crate::git::{GitError, Repo};
    use crate::language::Files;
    use crate::workspace::Tree;

    #[test]
    fn each_form_of_a_checkout_is_clean_and_whole_until_a_file_is_edited() {
        let forms: [&[&str]; 5] = [
            &["update-index", "--split-index"],
            &["sparse-checkout", "set", "app"],
            &["sparse-checkout", "set", "--sparse-index", "app"],
            &["update-index", "--assume-unchanged", "app/a"],
            &["update-index", "--skip-worktree", "app/a"],
        ];
        for form in forms {
            let scratch = Scratch::new();
            scratch.commit(&[("app/a", "1"), ("lib/b", "2")]);
            scratch.git(form);
            assert!(!scratch.repo().is_dirty().unwrap(), "{form:?}");
            let tree = Tree::of_folder(&scratch.path(), Some(&scratch.repo())).unwrap();
            assert_eq!((tree.paths().len(), tree.read("lib/b").as_deref()), (2, Some("2")), "{form:?}");
            scratch.write("app/a", "3");
            assert!(scratch.repo().is_dirty().unwrap(), "{form:?}");
        }
    }

    #[test]
    fn a_format_that_libgit2_lacks_is_refused_by_its_name() {
        let scratch = Scratch::new();
        scratch.git(&["init", "-q", "--object-format=sha256", "other"]);
        let Err(error @ GitError::Unsupported(_)) = Repo::of_folder(&scratch.path().join("other")) else {
            panic!("it was not refused")
        };
        assert!(error.to_string().contains("sha256"), "{error}");
    }
}
