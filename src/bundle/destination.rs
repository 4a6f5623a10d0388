//! The folder that the user gets the bundle in.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::{BundleError, REPORT_FILE, SUMS_FILE, files_in, unwritable};

const STAGING: &str = ".reproforge-staging-";

pub struct Destination {
    pub path: PathBuf,
    /// The project's folder, in which any link may be a stranger's.
    untrusted: PathBuf,
}

impl Destination {
    /// Checks at once, so that a run does not find out at its end.
    pub fn new(path: &Path, untrusted: &Path) -> Result<Self, BundleError> {
        // Collecting drops a trailing slash, which would make the system follow a link.
        let path = std::path::absolute(path).map_err(unwritable(path))?.components().collect();
        let destination = Self { path, untrusted: untrusted.into() };
        destination.check()?;
        Ok(destination)
    }

    fn check(&self) -> Result<(), BundleError> {
        let in_project =
            |path: &Path| path.with_file_name("").canonicalize().is_ok_and(|real| real.starts_with(&self.untrusted));
        if let Some(link) =
            self.path.ancestors().find(|path| path.is_symlink() && (*path == self.path || in_project(path)))
        {
            return Err(BundleError::Link(link.into()));
        }
        let occupied = |path: &Path, problem: String| Err(BundleError::Occupied { path: path.into(), problem });
        if let Some(file) = self.path.ancestors().find(|path| path.exists() && !path.is_dir()) {
            return occupied(file, "is a file".into());
        }
        if fs::read_dir(&self.path).map_or(true, |mut entries| entries.next().is_none()) {
            return Ok(());
        }
        let sums = self.path.join(SUMS_FILE);
        let sums =
            sums.symlink_metadata().is_ok_and(|file| file.is_file()).then(|| fs::read_to_string(sums).ok()).flatten();
        let listed: HashSet<&str> =
            sums.iter().flat_map(|sums| sums.lines()).filter_map(|line| line.get(66..)).collect();
        if !listed.contains(REPORT_FILE) || !listed.contains("commands.jsonl") {
            return occupied(&self.path, "is not empty".into());
        }
        let is_foreign =
            |file: &&String| *file != SUMS_FILE && !listed.contains(file.as_str()) && !file.ends_with(".DS_Store");
        match files_in(&self.path)?.iter().find(is_foreign) {
            Some(file) => occupied(&self.path, format!("holds `{file}`, which is not the bundle's")),
            None => Ok(()),
        }
    }

    /// Copies a finished bundle beside the destination, and then swaps the two.
    pub fn place(&self, bundle: &Path) -> Result<(), BundleError> {
        self.check()?;
        let files = files_in(bundle)?;
        let copy = |new: &Path| {
            for file in &files {
                fs::create_dir_all(new.join(file).with_file_name(""))?;
                fs::copy(bundle.join(file), new.join(file))?;
            }
            Ok(())
        };
        replace_folder(&self.path, copy).map_err(unwritable(&self.path))
    }
}

/// Has `fill` make the new folder beside `folder`, and then swaps the two.
pub(super) fn replace_folder(folder: &Path, fill: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    let parent = folder.with_file_name("");
    fs::create_dir_all(&parent)?;
    // Runs that end together take turns.
    let turn = fs::File::open(&parent)?;
    if turn.lock().is_ok() {
        remove_abandoned_staging(&parent);
    }
    let staging = tempfile::Builder::new().prefix(STAGING).tempdir_in(&parent)?;
    let (new, old) = (staging.path().join("new"), staging.path().join("old"));
    fill(&new)?;
    if folder.exists() {
        fs::rename(folder, &old)?;
    }
    fs::rename(&new, folder).inspect_err(|_| drop(fs::rename(&old, folder)))
}

/// What a run left that was killed while it placed its bundle.
fn remove_abandoned_staging(parent: &Path) {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    let abandoned = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(STAGING));
    abandoned.for_each(|entry| drop(fs::remove_dir_all(entry.path())));
}
