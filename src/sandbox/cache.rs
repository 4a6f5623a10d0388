//! The index of the set-up cache: small files on this machine that name layers on the engine.
//!
//! An entry is written only after its layer is complete, so a run that dies leaves leftovers but never a bad entry.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use super::Layer;

const LAYERS: &str = "layers";
const RESULTS: &str = "results";
const LOCKS: &str = "locks";

pub struct Cache {
    folder: PathBuf,
    /// Labels all that this cache and its runs make on the engine.
    pub(super) id: String,
    /// Every run shares this lock. The engine does not know that a volume is the lower part of an overlay, so only a
    /// process that holds it alone may remove layers.
    in_use: File,
}

impl Cache {
    pub fn open(folder: &Path) -> io::Result<Self> {
        [LAYERS, RESULTS, LOCKS].iter().try_for_each(|part| fs::create_dir_all(folder.join(part)))?;
        let in_use = File::create(folder.join("in-use.lock"))?;
        in_use.lock_shared()?;
        let folder = folder.canonicalize()?;
        let machine = rustix::system::uname().nodename().to_string_lossy().into_owned();
        let id = Self::key(&(machine, folder.to_string_lossy()))[..16].to_owned();
        Ok(Self { folder, id, in_use })
    }

    /// The key for all that decides an entry's content.
    pub fn key(inputs: &impl Serialize) -> String {
        let inputs = serde_json::to_vec(&(env!("CARGO_PKG_VERSION"), inputs)).expect("cache keys are plain data");
        hex::encode(Sha256::digest(inputs))
    }

    /// Waits while another run makes the same entry.
    pub async fn take_turn(&self, key: &str) -> io::Result<File> {
        let lock = File::create(self.folder.join(LOCKS).join(key))?;
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(lock),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(50)).await,
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
    }

    pub(super) fn layer(&self, key: &str) -> Option<Layer> {
        self.used(LAYERS, key)
    }

    pub fn keep_layer(&self, key: &str, layer: &Layer) -> io::Result<()> {
        self.keep(LAYERS, key, layer)
    }

    /// What a job on a layer gave when it last ran.
    pub fn result<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        self.used(RESULTS, key)
    }

    pub fn keep_result(&self, key: &str, result: &impl Serialize) -> io::Result<()> {
        self.keep(RESULTS, key, result)
    }

    fn used<T: DeserializeOwned>(&self, part: &str, key: &str) -> Option<T> {
        let path = self.folder.join(part).join(key);
        File::open(&path).and_then(|file| file.set_modified(SystemTime::now())).ok()?;
        read(&path)
    }

    fn keep(&self, part: &str, key: &str, value: &impl Serialize) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&serde_json::to_vec(value)?)?;
        file.persist(self.folder.join(part).join(key))?;
        Ok(())
    }

    pub(super) fn layers(&self) -> io::Result<Vec<Layer>> {
        Ok(self.newest_first(LAYERS)?.iter().filter_map(|path| read(path)).collect())
    }

    /// Forgets all but the `most` entries that were used last. Returns false, and does nothing, while another run is
    /// using the cache. The caller's own layers must no longer be in use.
    pub(super) fn shrink_to(&self, most: usize) -> io::Result<bool> {
        let alone = self.in_use.try_lock().is_ok();
        if alone {
            for (part, most) in [(LAYERS, most), (RESULTS, most), (LOCKS, 0)] {
                self.newest_first(part)?.iter().skip(most).try_for_each(fs::remove_file)?;
            }
        }
        self.in_use.lock_shared()?;
        Ok(alone)
    }

    fn newest_first(&self, part: &str) -> io::Result<Vec<PathBuf>> {
        let entries = fs::read_dir(self.folder.join(part))?;
        let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.sort_by_cached_key(|path| std::cmp::Reverse(path.metadata().and_then(|file| file.modified()).ok()));
        Ok(paths)
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}
