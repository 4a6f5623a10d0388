//! The folder that gets a sweep's table and bundles, and the reading of such folders for a merge.

use std::collections::HashSet;
use std::fs::{self, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::SweepError;
use crate::bundle::{BundleError, Destination, SUMS_FILE};
use crate::report::sweep::{SWEEP_SCHEMA_VERSION, Shard, Sweep};
use crate::report::sweep_page;

/// Not in `.reproforge`, which the next single run replaces whole.
pub const DEFAULT_OUTPUT: &str = ".reproforge-sweep";
const BUNDLES: &str = "bundles";
const IGNORE_FILE: &str = ".gitignore";
/// Also marks the folder as a sweep's.
const IGNORE_ALL: &str = "# Written by reproforge sweep.\n*\n";
const MAX_TABLE_BYTES: u64 = 64 << 20;

pub struct Output {
    pub path: PathBuf,
}

impl Output {
    /// Checks at once, so that a sweep does not find out at its end.
    pub(super) fn open(given: Option<&Path>) -> Result<Self, SweepError> {
        // Collecting drops a trailing slash, which would make the system follow a link.
        let path: PathBuf = given.unwrap_or(Path::new(DEFAULT_OUTPUT)).components().collect();
        let occupied = |problem| Err(SweepError::Occupied { path: path.clone(), problem });
        if path.is_symlink() || path.join(BUNDLES).is_symlink() {
            return occupied("is or holds a link");
        }
        if path.exists() && !path.is_dir() {
            return occupied("is a file");
        }
        // Artifacts come without their hidden files.
        let is_table = |name: &str| name == "sweep.json" || names_shard(name);
        let names: Vec<_> = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name()).collect();
        let is_ours = names.iter().any(|name| is_table(&name.to_string_lossy()))
            || fs::read_to_string(path.join(IGNORE_FILE)).is_ok_and(|text| text == IGNORE_ALL);
        if !is_ours && !names.is_empty() {
            return occupied("is not empty");
        }
        let make = || {
            fs::create_dir_all(&path)?;
            if names.is_empty() {
                fs::write(path.join(IGNORE_FILE), IGNORE_ALL)?;
            }
            path.canonicalize()
        };
        Ok(Self { path: make().map_err(|source| BundleError::Write { path: path.clone(), source })? })
    }

    /// A merge may write among its shards.
    pub(super) fn open_beside(given: Option<&Path>, shards: &Path) -> Result<Self, SweepError> {
        match given.and_then(|given| given.canonicalize().ok()) {
            Some(path) if shards.canonicalize().is_ok_and(|shards| shards == path) => Ok(Self { path }),
            _ => Self::open(given),
        }
    }

    pub fn file(&self, shard: Option<Shard>, suffix: &str) -> PathBuf {
        self.path.join(format!("{}.{suffix}", Sweep::file_stem(shard)))
    }

    pub fn write(&self, sweep: &Sweep) -> Result<(), BundleError> {
        let json = serde_json::to_string_pretty(sweep).expect("a sweep is plain data");
        replace_file(&self.file(sweep.shard, "json"), &(json + "\n"))?;
        replace_file(&self.file(sweep.shard, "html"), &sweep_page(sweep))?;
        replace_file(&self.file(sweep.shard, "md"), &sweep.markdown(true))
    }

    /// Removes the bundles that the last sweep of this shard put here, but for those of the reports that `stay`.
    pub(super) fn clear(&self, shard: Option<Shard>, stay: &HashSet<&str>) {
        let Ok(earlier) = fs::File::open(self.file(shard, "json")).and_then(parse) else { return };
        let ids = earlier.reports.iter().map(|row| &row.id).chain(&earlier.pending);
        ids.filter(|id| !stay.contains(id.as_str())).for_each(|id| self.remove(id));
    }

    /// Removes a report's folder, if that is a bundle and nothing more.
    pub(super) fn remove(&self, id: &str) {
        if let Ok(destination) = Destination::new(&self.path.join(bundle_of(id)), &self.path) {
            let _ = fs::remove_dir_all(destination.path);
        }
    }

    /// Copies a report's bundle here, unless it is here, and returns its path from here.
    pub(super) fn place(&self, id: &str, bundle: &Path) -> Result<String, BundleError> {
        let path = bundle_of(id);
        let destination = Destination::new(&self.path.join(&path), &self.path)?;
        let sums = |folder: &Path| fs::read(folder.join(SUMS_FILE)).ok();
        if sums(&destination.path).is_none_or(|here| Some(here) != sums(bundle)) {
            destination.place(bundle)?;
        }
        Ok(path)
    }

    /// The shards' tables at any depth of `folder`, with their bundles' paths as they are from here.
    pub(super) fn gather(&self, folder: &Path) -> Result<Vec<Sweep>, SweepError> {
        let unreadable = |source| SweepError::Unreadable { path: folder.into(), flag: "--merge", source };
        let mut walk = ignore::WalkBuilder::new(folder.canonicalize().map_err(unreadable)?);
        // A reproducer can make a file of any name, and it lands in its bundle.
        walk.standard_filters(false).filter_entry(|found| !found.path().join(SUMS_FILE).exists());
        let mut parts = Vec::new();
        for found in walk.build() {
            let path = found.map_err(io::Error::other).map_err(unreadable)?.into_path();
            if !path.is_file() || !names_shard(&path.file_name().unwrap_or_default().to_string_lossy()) {
                continue;
            }
            let mut part = read_shard(&path.to_string_lossy(), fs::File::open(&path).map_err(unreadable)?)?;
            for row in &mut part.reports {
                let bundle = path.with_file_name(bundle_of(&row.id));
                row.bundle = (row.bundle.is_some() && bundle.is_dir()).then(|| self.way_to(&bundle));
            }
            parts.push(part);
        }
        Ok(parts)
    }

    fn way_to(&self, target: &Path) -> String {
        let shared = self.path.iter().zip(target).take_while(|(here, there)| here == there).count();
        let up = self.path.iter().skip(shared).map(|_| "..".as_ref());
        up.chain(target.iter().skip(shared)).collect::<PathBuf>().to_string_lossy().into()
    }
}

pub fn read_shard(name: &str, json: impl Read) -> Result<Sweep, SweepError> {
    let refused = |reason: String| SweepError::NotAShard { name: name.into(), reason };
    let part = parse(json).map_err(|error| refused(error.to_string()))?;
    match part.shard {
        _ if part.schema_version > SWEEP_SCHEMA_VERSION => Err(refused("its format is a newer one".into())),
        Some(shard) if shard.is_valid() => Ok(part),
        _ => Err(refused("it names no shard".into())),
    }
}

fn names_shard(file: &str) -> bool {
    pattern!(r"^sweep-\d+-of-\d+\.json$").is_match(file)
}

fn parse(json: impl Read) -> io::Result<Sweep> {
    Ok(serde_json::from_reader(io::BufReader::new(json.take(MAX_TABLE_BYTES)))?)
}

/// Any file's name gives a folder of its own, which an artifact can hold.
fn bundle_of(id: &str) -> String {
    if id.parse::<u64>().is_ok() {
        return format!("{BUNDLES}/{id}");
    }
    let name: String = id.chars().take(60).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
    format!("{BUNDLES}/{name}-{}", hex::encode(&Sha256::digest(id)[..4]))
}

/// Whole or not at all, and in place of a link, never through it.
pub(super) fn replace_file(path: &Path, text: &str) -> Result<(), BundleError> {
    let write = || -> io::Result<()> {
        let folder = path.with_file_name("");
        fs::create_dir_all(&folder)?;
        let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        file.write_all(text.as_bytes())?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(|source| BundleError::Write { path: path.into(), source })
}
