//! A fixed set of files.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::large_files::with_large_files;
use super::{MAX_BYTES, MAX_FILES, WorkspaceError, decode, folder};
use crate::git::{Blob, FileMode, FileVersion, Listing, Repo};
use crate::language::Files;

/// Larger files are data, and no language needs to read them.
const MAX_TEXT_BYTES: u64 = 8 << 20;
const MAX_LINK_HOPS: usize = 8;

#[derive(Clone)]
pub(super) enum EntryContent {
    Disk(PathBuf),
    Git(Blob),
    Memory(Arc<[u8]>),
}

#[derive(Clone)]
pub(super) struct Entry {
    /// As the file system has it, which need not be UTF-8.
    pub path: PathBuf,
    pub mode: FileMode,
    pub size: u64,
    /// A hash of the content.
    pub id: String,
    pub content: EntryContent,
}

#[derive(Clone)]
pub struct Tree {
    pub(super) entries: BTreeMap<String, Entry>,
    paths: Vec<String>,
    /// The submodules of a commit that are missing from it.
    pub unfetched: Vec<PathBuf>,
    /// The files of Git LFS that are missing from it, since only their pointers are on this machine.
    pub lacking_large_files: Vec<String>,
}

/// Git's own files and our bundle never reach the sandbox.
pub(super) fn is_left_out(name: &std::ffi::OsStr) -> bool {
    name == ".git" || name == ".reproforge"
}

pub(super) fn content_id(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

impl Entry {
    pub fn in_memory(path: PathBuf, mode: FileMode, bytes: Vec<u8>) -> Self {
        Self {
            path,
            mode,
            size: bytes.len() as u64,
            id: content_id(&bytes),
            content: EntryContent::Memory(bytes.into()),
        }
    }

    pub fn read(&self) -> Result<Vec<u8>, WorkspaceError> {
        match &self.content {
            EntryContent::Git(blob) => Ok(blob.read()?),
            EntryContent::Memory(bytes) => Ok(bytes.to_vec()),
            // Other content under the same key would poison the cache.
            EntryContent::Disk(path) => Some(folder::read_file(path)?)
                .filter(|bytes| content_id(bytes) == self.id)
                .ok_or_else(|| WorkspaceError::Changed(path.clone())),
        }
    }
}

impl Tree {
    pub(super) fn new(entries: impl IntoIterator<Item = Entry>) -> Result<Self, WorkspaceError> {
        let kept = entries.into_iter().filter(|entry| !entry.path.iter().any(is_left_out));
        let entries: BTreeMap<String, Entry> =
            kept.map(|entry| (entry.path.to_string_lossy().into_owned(), entry)).collect();
        if entries.len() > MAX_FILES || entries.values().map(|entry| entry.size).sum::<u64>() > MAX_BYTES {
            return Err(WorkspaceError::TooLarge);
        }
        Ok(Self {
            paths: entries.keys().cloned().collect(),
            entries,
            unfetched: Vec::new(),
            lacking_large_files: Vec::new(),
        })
    }

    pub fn of_commit(repo: &Repo, commit: &str) -> Result<Self, WorkspaceError> {
        with_large_files(Self::of_blobs(repo.files_at(commit, MAX_FILES, true)?)?, Some(repo))
    }

    pub fn of_commit_without_submodules(repo: &Repo, commit: &str) -> Result<Self, WorkspaceError> {
        Self::of_blobs(repo.files_at(commit, MAX_FILES, false)?)
    }

    pub(super) fn of_blobs(Listing { files, unfetched }: Listing) -> Result<Self, WorkspaceError> {
        let entries = files.into_iter().map(|(path, mode, blob)| {
            Ok(Entry { path, mode, size: blob.size()?, id: blob.id(), content: EntryContent::Git(blob) })
        });
        Ok(Self { unfetched, ..Self::new(entries.collect::<Result<Vec<_>, WorkspaceError>>()?)? })
    }

    /// Changes whenever a path, a mode or any content does.
    pub fn key(&self) -> String {
        self.key_of(&self.paths)
    }

    /// The same for some of its files. A link counts with the file that it leads to.
    pub fn key_of(&self, paths: &[String]) -> String {
        let mut hash = Sha256::new();
        for path in paths {
            let found = self.entries.get(path);
            let entry = found.map(|entry| (entry.mode as u32, &entry.id));
            let file = found.filter(|entry| entry.mode != FileMode::Link);
            let target = file.or_else(|| self.follow(path).ok()?).map(|target| &target.id);
            hash.update(format!("{path:?} {entry:?} {target:?}\n"));
        }
        hex::encode(hash.finalize())
    }

    /// A file or link as it is.
    pub fn version(&self, path: &str) -> Result<Option<FileVersion>, WorkspaceError> {
        self.entries.get(path).map(|entry| Ok(FileVersion { mode: entry.mode, content: entry.read()? })).transpose()
    }

    /// A file's text, through links that stay in the tree.
    pub fn text(&self, path: &str) -> Result<Option<String>, WorkspaceError> {
        self.follow(path)?.map(|entry| Ok(decode(&entry.read()?))).transpose()
    }

    fn follow(&self, path: &str) -> Result<Option<&Entry>, WorkspaceError> {
        let link_out = || WorkspaceError::LinkOut(path.into());
        let mut at = inside(Path::new(path)).ok_or_else(link_out)?;
        for _ in 0..MAX_LINK_HOPS {
            let Some(entry) = at.ancestors().find_map(|part| self.entries.get(part.to_string_lossy().as_ref())) else {
                return Ok(None);
            };
            let rest = at.strip_prefix(&entry.path).unwrap_or(Path::new(""));
            if entry.mode != FileMode::Link {
                return Ok(rest.as_os_str().is_empty().then_some(entry));
            }
            let target = entry.path.with_file_name("").join(decode(&entry.read()?)).join(rest);
            at = inside(&target).ok_or_else(link_out)?;
        }
        Ok(None)
    }
}

/// The path without `.` and `..`, unless it is absolute or climbs out.
fn inside(path: &Path) -> Option<PathBuf> {
    path.components().try_fold(PathBuf::new(), |mut plain, part| match part {
        Component::Normal(name) => Some(plain.join(name)),
        Component::CurDir => Some(plain),
        Component::ParentDir => plain.pop().then_some(plain),
        Component::RootDir | Component::Prefix(_) => None,
    })
}

impl Files for Tree {
    fn paths(&self) -> &[String] {
        &self.paths
    }

    fn read(&self, path: &str) -> Option<String> {
        let entry = self.follow(path).ok()?.filter(|entry| entry.size <= MAX_TEXT_BYTES)?;
        entry.read().ok().map(|bytes| decode(&bytes))
    }
}
