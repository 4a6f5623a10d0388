//! Reads a work tree as it is. Links are kept as links and never followed.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use rustix::fs::OFlags;

use super::tree::{Content, Entry, content_id, is_left_out};
use super::{MAX_BYTES, MAX_FILES, Tree, WorkspaceError, unreadable};
use crate::git::{FileMode, Repo};

impl Tree {
    /// The files of `folder`, a canonical path, without those that git ignores. `repo` is its repository, if any.
    pub fn of_folder(folder: &Path, repo: Option<&Repo>) -> Result<Self, WorkspaceError> {
        let in_git = repo.is_some();
        let mut walk = WalkBuilder::new(folder);
        walk.standard_filters(false).git_ignore(true).require_git(in_git);
        walk.parents(in_git).git_exclude(in_git).git_global(in_git);
        let mut paths = walked(folder, &mut walk)?;
        // A tracked file counts even where a pattern ignores it.
        for path in repo.map(Repo::tracked_paths).transpose()?.unwrap_or_default() {
            let parent = folder.join(&path).with_file_name("");
            if !paths.contains(&path) && parent.canonicalize().is_ok_and(|real| real == parent) {
                paths.insert(path);
            }
        }
        Self::of_paths(folder, paths)
    }

    pub(super) fn of_whole_folder(folder: &Path) -> Result<Self, WorkspaceError> {
        Self::of_paths(folder, walked(folder, WalkBuilder::new(folder).standard_filters(false))?)
    }

    fn of_paths(folder: &Path, paths: BTreeSet<PathBuf>) -> Result<Self, WorkspaceError> {
        let found: Vec<(PathBuf, fs::Metadata)> = paths
            .into_iter()
            .filter_map(|path| folder.join(&path).symlink_metadata().ok().map(|metadata| (path, metadata)))
            .filter(|(_, metadata)| metadata.is_file() || metadata.is_symlink())
            .collect();
        if found.iter().map(|(_, metadata)| metadata.len()).sum::<u64>() > MAX_BYTES {
            return Err(WorkspaceError::TooLarge);
        }
        let entries = found.into_iter().map(|(path, metadata)| entry(folder, path, &metadata));
        Self::new(entries.collect::<Result<Vec<_>, _>>()?)
    }
}

fn walked(folder: &Path, walk: &mut WalkBuilder) -> Result<BTreeSet<PathBuf>, WorkspaceError> {
    let mut paths = BTreeSet::new();
    for found in walk.filter_entry(|entry| !is_left_out(entry.file_name())).build() {
        let found = found.map_err(io::Error::other).map_err(unreadable(folder))?;
        if found.file_type().is_some_and(|kind| !kind.is_dir()) {
            paths.extend(found.path().strip_prefix(folder).map(PathBuf::from));
        }
        if paths.len() > MAX_FILES {
            return Err(WorkspaceError::TooLarge);
        }
    }
    Ok(paths)
}

fn entry(folder: &Path, path: PathBuf, metadata: &fs::Metadata) -> Result<Entry, WorkspaceError> {
    let on_disk = folder.join(&path);
    if metadata.is_symlink() {
        let target = fs::read_link(&on_disk).map_err(unreadable(&on_disk))?;
        return Ok(Entry::in_memory(path, FileMode::Link, target.into_os_string().into_vec()));
    }
    let mode = if metadata.permissions().mode() & 0o100 == 0 { FileMode::Plain } else { FileMode::Executable };
    let bytes = read_file(&on_disk)?;
    Ok(Entry { path, mode, size: bytes.len() as u64, id: content_id(&bytes), content: Content::Disk(on_disk) })
}

/// Fails on a file that has become a link since it was listed.
pub(super) fn read_file(path: &Path) -> Result<Vec<u8>, WorkspaceError> {
    let mut bytes = Vec::new();
    let file = fs::OpenOptions::new().read(true).custom_flags(OFlags::NOFOLLOW.bits().cast_signed()).open(path);
    file.and_then(|mut file| file.read_to_end(&mut bytes)).map_err(unreadable(path))?;
    Ok(bytes)
}

/// The first of `names` that is in `folder`, a canonical path, and where it really lies.
pub fn config_of_folder<'a>(folder: &Path, names: &[&'a str]) -> Result<Option<(&'a str, PathBuf)>, WorkspaceError> {
    let Some(&name) = names.iter().find(|name| folder.join(name).symlink_metadata().is_ok()) else { return Ok(None) };
    let real = folder.join(name).canonicalize().ok().filter(|real| real.starts_with(folder));
    real.map(|real| Some((name, real))).ok_or_else(|| WorkspaceError::LinkOut(name.into()))
}
