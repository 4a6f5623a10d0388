//! Remembers the hashes of a work tree's files, so that a run reads only those that have changed.
//!
//! A stale hash would run old code. So a file is known by its change time too, which no program can set, and one that
//! changed just now is not remembered: a second change within the same tick of the clock would leave no trace.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

/// Longer than a tick of any file system that keeps fractions of a second.
const FINE_TICK: SignedDuration = SignedDuration::from_millis(500);
/// The same for those that keep whole seconds, or only even ones.
const COARSE_TICK: SignedDuration = SignedDuration::from_secs(3);

/// A file's inode and size, and the seconds and nanoseconds of its modification and change times.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Stamp(u64, u64, [(i64, i64); 2]);

impl Stamp {
    pub fn of(file: &Metadata) -> Self {
        Self(file.ino(), file.len(), [(file.mtime(), file.mtime_nsec()), (file.ctime(), file.ctime_nsec())])
    }

    /// Whether any change after `moment` must give another stamp.
    pub fn is_settled(&self, moment: Timestamp) -> bool {
        let Self(_, _, times) = self;
        let tick = if times.iter().all(|&(_, nanoseconds)| nanoseconds == 0) { COARSE_TICK } else { FINE_TICK };
        let is_old = |time: Timestamp| moment.duration_since(time) > tick;
        times.iter().all(|&(seconds, nanoseconds)| Timestamp::new(seconds, nanoseconds as i32).is_ok_and(is_old))
    }
}

/// Each file's stamp and hash, by its path.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Hashes(pub HashMap<String, (Stamp, String)>);

impl Hashes {
    /// A missing or damaged file only means that everything is read.
    pub fn load(file: &Path) -> Self {
        fs::read_to_string(file).ok().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
    }

    pub fn get(&self, path: &Path, stamp: Stamp) -> Option<&String> {
        self.0.get(path.to_str()?).filter(|(known, _)| *known == stamp).map(|(_, id)| id)
    }

    pub fn store(&self, file: &Path) -> io::Result<()> {
        let folder = file.with_file_name("");
        fs::create_dir_all(&folder)?;
        let mut new = tempfile::NamedTempFile::new_in(folder)?;
        new.write_all(&serde_json::to_vec(self)?)?;
        new.persist(file)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::testing::Scratch;
    use crate::workspace::Tree;

    #[test]
    fn a_stamp_is_settled_one_tick_after_its_last_time() {
        let settled = |modified, changed, now: i64| {
            Stamp(1, 1, [modified, changed]).is_settled(Timestamp::from_millisecond(now).unwrap())
        };
        assert!(!settled((1, 0), (100, 1), 100_400) && settled((1, 0), (100, 1), 100_600));
        assert!(!settled((100, 0), (100, 0), 102_900) && settled((100, 0), (100, 0), 103_100));
        assert!(!settled((900, 1), (100, 1), 200_000));
    }

    #[test]
    fn a_remembered_hash_serves_until_the_file_changes_however_slyly() {
        let (scratch, store) = (Scratch::new(), tempfile::tempdir().unwrap());
        let (file, memory) = (scratch.path().join("a.py"), store.path().join("hashes"));
        let key = || Tree::of_known_folder(&scratch.path(), None, Some(&memory)).unwrap().key();
        scratch.write("a.py", "1");
        while !Stamp::of(&file.metadata().unwrap()).is_settled(Timestamp::now()) {
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        let first = key();
        assert_eq!(key(), first);

        // A forged hash shows that the file is not read.
        let mut forged = Hashes::load(&memory);
        forged.0.get_mut("a.py").unwrap().1 = "forged".into();
        forged.store(&memory).unwrap();
        assert_ne!(key(), first);

        let modified = file.metadata().unwrap().modified().unwrap();
        scratch.write("a.py", "2");
        fs::File::open(&file).unwrap().set_modified(modified).unwrap();
        let second = Tree::of_folder(&scratch.path(), None).unwrap().key();
        assert_eq!(key(), second);
        fs::write(&memory, "{\"a.py\": [").unwrap();
        assert_eq!(key(), second);
    }
}
