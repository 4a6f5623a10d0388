//! Reads a work tree as it is. Links are kept as links and never followed.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::thread;

use ignore::WalkBuilder;
use rustix::fs::OFlags;
use sha2::{Digest, Sha256};

use super::hashes::{Hashes, Stamp};
use super::large_files::with_large_files;
use super::tree::{Entry, EntryContent, is_left_out};
use super::{MAX_BYTES, MAX_FILES, Tree, WorkspaceError, unreadable};
use crate::git::{FileMode, Repo};

/// Fewer files are not worth a thread.
const FILES_PER_THREAD: usize = 500;

impl Tree {
    /// The files of `folder`, a canonical path, without those that git ignores. `repo` is its repository, if any.
    pub fn of_folder(folder: &Path, repo: Option<&Repo>) -> Result<Self, WorkspaceError> {
        Self::of_known_folder(folder, repo, None)
    }

    /// The same, but it reads only the files that have changed since it last wrote the file `memory`.
    pub fn of_known_folder(folder: &Path, repo: Option<&Repo>, memory: Option<&Path>) -> Result<Self, WorkspaceError> {
        let in_git = repo.is_some();
        let mut walk = WalkBuilder::new(folder);
        walk.standard_filters(false).git_ignore(true).require_git(in_git);
        walk.parents(in_git).git_exclude(in_git).git_global(in_git);
        let mut paths = walked(folder, &mut walk)?;
        // A tracked file counts even where a pattern ignores it.
        for path in repo.map(Repo::tracked_paths).transpose()?.unwrap_or_default() {
            if !paths.contains(path.as_os_str()) {
                let parent = folder.join(&path).with_file_name("");
                paths.extend(parent.canonicalize().is_ok_and(|real| real == parent).then(|| path.into()));
            }
        }
        let mut tree = Self::of_paths(folder, paths, memory)?;
        // To git, a file that a sparse checkout leaves out is there and unchanged.
        if let Some(sparse) = repo.map(Repo::sparse_files).transpose()?.filter(|sparse| !sparse.files.is_empty()) {
            tree = Self::new(Self::of_blobs(sparse)?.entries.into_values().chain(tree.entries.into_values()))?;
        }
        with_large_files(tree, repo)
    }

    pub(super) fn of_whole_folder(folder: &Path) -> Result<Self, WorkspaceError> {
        Self::of_paths(folder, walked(folder, WalkBuilder::new(folder).standard_filters(false))?, None)
    }

    fn of_paths(folder: &Path, paths: HashSet<OsString>, memory: Option<&Path>) -> Result<Self, WorkspaceError> {
        let mut paths: Vec<OsString> = paths.into_iter().collect();
        paths.sort_unstable();
        let began = jiff::Timestamp::now();
        let found = in_parallel(&paths, |path| Some((PathBuf::from(path), folder.join(path).symlink_metadata().ok()?)));
        let found: Vec<_> =
            found.into_iter().flatten().filter(|(_, file)| file.is_file() || file.is_symlink()).collect();
        if found.iter().map(|(_, file)| file.len()).sum::<u64>() > MAX_BYTES {
            return Err(WorkspaceError::TooLarge);
        }
        let known = memory.map(Hashes::load).unwrap_or_default();
        let entries = in_parallel(&found, |(path, file)| entry(folder, path.clone(), file, &known));
        let entries = entries.into_iter().collect::<Result<Vec<_>, _>>()?;

        let files = entries.iter().zip(&found).filter(|(entry, _)| entry.mode != FileMode::Link);
        let stamped = files.filter_map(|(entry, (path, file))| Some((path.to_str()?, Stamp::of(file), &entry.id)));
        let settled = stamped.filter(|(_, stamp, _)| stamp.is_settled(began));
        if let Some(memory) = memory
            && settled.clone().any(|(path, stamp, _)| known.get(Path::new(path), stamp).is_none())
        {
            let hashes = Hashes(settled.map(|(path, stamp, id)| (path.into(), (stamp, id.clone()))).collect());
            hashes.store(memory).unwrap_or_else(|error| tracing::debug!(%error, "the hashes were not kept"));
        }
        Self::new(entries)
    }
}

fn in_parallel<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let share = items.len().div_ceil(thread::available_parallelism().map_or(1, usize::from)).max(FILES_PER_THREAD);
    thread::scope(|scope| {
        let threads: Vec<_> =
            items.chunks(share).map(|part| scope.spawn(|| part.iter().map(&work).collect::<Vec<_>>())).collect();
        threads.into_iter().flat_map(|thread| thread.join().expect("reading a file does not panic")).collect()
    })
}

fn walked(folder: &Path, walk: &mut WalkBuilder) -> Result<HashSet<OsString>, WorkspaceError> {
    let mut paths = HashSet::new();
    for found in walk.filter_entry(|entry| !is_left_out(entry.file_name())).build() {
        let found = found.map_err(io::Error::other).map_err(unreadable(folder))?;
        if found.file_type().is_some_and(|kind| !kind.is_dir()) {
            paths.extend(found.path().strip_prefix(folder).map(OsString::from));
        }
        if paths.len() > MAX_FILES {
            return Err(WorkspaceError::TooLarge);
        }
    }
    Ok(paths)
}

fn entry(folder: &Path, path: PathBuf, file: &Metadata, known: &Hashes) -> Result<Entry, WorkspaceError> {
    let on_disk = folder.join(&path);
    if file.is_symlink() {
        let target = fs::read_link(&on_disk).map_err(unreadable(&on_disk))?;
        return Ok(Entry::in_memory(path, FileMode::Link, target.into_os_string().into_vec()));
    }
    let mode = if file.permissions().mode() & 0o100 == 0 { FileMode::Plain } else { FileMode::Executable };
    let id = known.get(&path, Stamp::of(file)).cloned().map_or_else(|| hash_of(&on_disk), Ok);
    Ok(Entry {
        path,
        mode,
        size: file.len(),
        id: id.map_err(unreadable(&on_disk))?,
        content: EntryContent::Disk(on_disk),
    })
}

pub(super) fn hash_of(path: &Path) -> io::Result<String> {
    let (mut file, mut hash, mut buffer) = (open(path)?, Sha256::new(), [0; 1 << 15]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex::encode(hash.finalize())),
            length => hash.update(&buffer[..length]),
        }
    }
}

/// Fails on a file that has become a link since it was listed.
fn open(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(OFlags::NOFOLLOW.bits().cast_signed()).open(path)
}

pub(super) fn read_file(path: &Path) -> Result<Vec<u8>, WorkspaceError> {
    let mut bytes = Vec::new();
    open(path).and_then(|mut file| file.read_to_end(&mut bytes)).map_err(unreadable(path))?;
    Ok(bytes)
}

/// The first of `names` that is in `folder`, a canonical path, and where it really lies.
pub fn config_of_folder<'a>(folder: &Path, names: &[&'a str]) -> Result<Option<(&'a str, PathBuf)>, WorkspaceError> {
    let Some(&name) = names.iter().find(|name| folder.join(name).symlink_metadata().is_ok()) else { return Ok(None) };
    let real = folder.join(name).canonicalize().ok().filter(|real| real.starts_with(folder));
    real.map(|real| Some((name, real))).ok_or_else(|| WorkspaceError::LinkOut(name.into()))
}
