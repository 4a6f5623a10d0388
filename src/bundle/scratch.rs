//! Folders for work in progress. Each is locked while its process lives, so a later run knows which were abandoned.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::TempDir;

/// A folder that only this user can read, and that is removed when it is dropped.
pub struct Scratch {
    folder: TempDir,
    _lock: File,
}

impl Scratch {
    pub(super) fn new(parent: &Path) -> io::Result<Self> {
        // Keeps a sweep away from a folder that is made but not yet locked.
        let making = File::open(parent)?;
        making.lock_shared()?;
        let folder = tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir_in(parent)?;
        let lock = File::open(folder.path())?;
        lock.lock_shared()?;
        Ok(Self { folder, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Removes the folders of processes that were killed.
    pub(super) fn sweep(parent: &Path) -> io::Result<()> {
        let sweeping = File::open(parent)?;
        if sweeping.try_lock().is_err() {
            return Ok(());
        }
        let folders = fs::read_dir(parent)?.flatten().map(|entry| entry.path());
        let is_abandoned = |folder: &Path| File::open(folder).is_ok_and(|lock| lock.try_lock().is_ok());
        let abandoned: Vec<_> = folders.filter(|folder| is_abandoned(folder)).collect();
        drop(sweeping);
        abandoned.iter().for_each(|folder| drop(fs::remove_dir_all(folder)));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_takes_abandoned_folders_and_leaves_those_in_use() {
        let parent = tempfile::tempdir().unwrap();
        let live = Scratch::new(parent.path()).unwrap();
        fs::create_dir_all(parent.path().join("dead/bundle")).unwrap();
        // A child that another test is starting holds this process's locks for a moment.
        while parent.path().join("dead").exists() {
            Scratch::sweep(parent.path()).unwrap();
        }
        assert!(live.path().exists());
    }
}
