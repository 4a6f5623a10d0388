//! The index of the set-up cache: small files on this machine that name layers on the engine.
//!
//! An entry is written only after its layer is complete, so a run that dies leaves leftovers but never a bad entry.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use super::proxy_image::actions_container;
use super::space::{Holding, excess};
use super::{Layer, Space};

const LAYERS: &str = "layers";
const RESULTS: &str = "results";
const LOCKS: &str = "locks";
const HASHES: &str = "hashes";
const UNFINISHED: &str = "unfinished";
/// Small entries take an engine's time, too, and older ones were not measured.
const MAX_ENTRIES: usize = 48;

pub struct Cache {
    folder: PathBuf,
    /// The packed trees, which share the cap with the layers.
    workspaces: PathBuf,
    pub(super) space: Space,
    /// Labels all that this cache and its runs make on the engine.
    pub(super) id: String,
    /// It lies in the Action's container and on no mount, so it ends with this process.
    pub(super) is_transient: bool,
    /// Every run shares this lock. The engine does not know that a volume is the lower part of an overlay, so only a
    /// process that holds it alone may remove layers.
    in_use: File,
}

impl Cache {
    pub fn open(folder: &Path, workspaces: PathBuf, space: Space) -> io::Result<Self> {
        [LAYERS, RESULTS, LOCKS, HASHES, UNFINISHED]
            .iter()
            .try_for_each(|part| fs::create_dir_all(folder.join(part)))?;
        let in_use = File::create(folder.join("in-use.lock"))?;
        in_use.lock_shared()?;
        let folder = folder.canonicalize()?;
        let is_transient = Self::ends_with_this_process(&folder);
        let mut cache = Self { folder, workspaces, space, id: String::new(), is_transient, in_use };
        cache.id = cache.lasting_id();
        Ok(cache)
    }

    pub fn ends_with_this_process(folder: &Path) -> bool {
        let device = |path: &Path| fs::metadata(path).ok().map(|about| about.dev());
        actions_container().is_some() && device(folder) == device(Path::new("/"))
    }

    /// Written down, since a container that mounts the folder has a new host name each time.
    fn lasting_id(&self) -> String {
        let (path, name) = (self.folder.to_string_lossy(), "id.json");
        // A copy in another place is another cache.
        if let Some((_, id)) = read::<(String, String)>(&self.folder.join(name)).filter(|(place, _)| *place == path) {
            return id;
        }
        let machine = rustix::system::uname().nodename().to_string_lossy().into_owned();
        let id = Self::key(&(machine, &path))[..16].to_owned();
        // `clean` must still work on a full disk.
        let _ = self.keep("", name, &(path, &id));
        id
    }

    /// The key for all that decides an entry's content.
    pub fn key(inputs: &impl Serialize) -> String {
        let inputs = serde_json::to_vec(&(env!("CARGO_PKG_VERSION"), inputs)).expect("cache keys are plain data");
        hex::encode(Sha256::digest(inputs))
    }

    /// Where the cache in `folder` keeps the hashes of a project's files.
    pub fn hashes_file(folder: &Path, project: &Path) -> PathBuf {
        folder.join(HASHES).join(Self::key(&project.to_string_lossy()))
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
        let mut file = tempfile::NamedTempFile::new_in(self.folder.join(UNFINISHED))?;
        file.write_all(&serde_json::to_vec(value)?)?;
        file.persist(self.folder.join(part).join(key))?;
        Ok(())
    }

    pub(super) fn layers(&self) -> io::Result<Vec<Layer>> {
        Ok(newest_first(&self.folder.join(LAYERS))?.iter().filter_map(|path| read(path)).collect())
    }

    /// Forgets what was used least lately until the rest fits the cap, or with `empty` all but the workspaces. Returns
    /// the bytes that this frees, or does nothing while another run is using the cache. The caller's own layers must no
    /// longer be in use.
    pub(super) fn shrink(&self, empty: bool) -> io::Result<Option<u64>> {
        let freed = self.in_use.try_lock().is_ok().then(|| self.evict(empty));
        self.in_use.lock_shared()?;
        freed.transpose()
    }

    fn evict(&self, empty: bool) -> io::Result<u64> {
        let mut holdings = Vec::new();
        for file in newest_first(&self.folder.join(LAYERS))? {
            let parts = read::<Layer>(&file).map(|layer| layer.parts()).unwrap_or_default();
            holdings.push(Holding { used: file.metadata()?.modified()?, file, parts });
        }
        for file in newest_first(&self.workspaces)?.into_iter().filter(|_| !empty) {
            let about = file.metadata()?;
            holdings.push(Holding {
                used: about.modified()?,
                parts: vec![(file.display().to_string(), about.len())],
                file,
            });
        }
        let (most_bytes, most) = if empty { (0, 0) } else { (self.space.cache_mb << 20, MAX_ENTRIES) };
        let (evicted, freed) = excess(holdings, most_bytes);
        evicted.iter().try_for_each(fs::remove_file)?;
        for (part, most) in [(LAYERS, most), (RESULTS, most), (HASHES, most), (LOCKS, 0), (UNFINISHED, 0)] {
            newest_first(&self.folder.join(part))?.iter().skip(most).try_for_each(fs::remove_file)?;
        }
        Ok(freed)
    }
}

fn newest_first(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort_by_cached_key(|path| std::cmp::Reverse(path.metadata().and_then(|file| file.modified()).ok()));
    Ok(paths)
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cache_keeps_the_id_that_another_host_name_gave_it_and_a_copy_gets_its_own() {
        let (first, copy) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let id = |folder: &Path| Cache::open(folder, folder.into(), Space::default()).unwrap().id;
        let (own, file) = (id(first.path()), first.path().join("id.json"));
        fs::write(&file, fs::read_to_string(&file).unwrap().replace(&own, "earlier")).unwrap();
        fs::copy(&file, copy.path().join("id.json")).unwrap();
        assert_eq!(id(first.path()), "earlier");
        assert_ne!(id(copy.path()), "earlier");
    }
}
