//! Evidence bundles: written whole or not at all, hashed, archived and zipped.

mod archive;
mod destination;
mod draft;
mod kit;
mod opened;
mod scratch;
#[cfg(test)]
mod tests;
mod zipped;

use std::io;
use std::path::{Path, PathBuf};

pub use archive::Archive;
pub use destination::Destination;
pub use draft::Draft;
pub use kit::KitError;
pub use opened::Opened;
pub use scratch::Scratch;
pub use zipped::zip;

use crate::report::{Report, SCHEMA_VERSION};

pub const REPORT_FILE: &str = "report.json";
pub const SUMS_FILE: &str = "SHA256SUMS";

#[derive(Debug, thiserror::Error)]
pub enum BundleError {
    #[error("{} is a link, and a bundle is never written through one; remove it, or choose another folder with --output", .0.display())]
    Link(PathBuf),
    #[error("{} {problem}, and a bundle replaces only an earlier bundle; move it, or choose another folder with --output", .path.display())]
    Occupied { path: PathBuf, problem: String },
    #[error("cannot write {}: {source}; check its permissions and the free space", .path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("cannot read {}: {source}; it may be damaged, so run again", .path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("{} has format {found} and this ReproForge reads up to {SCHEMA_VERSION}; upgrade to {needed} or later", .path.display())]
    Newer { path: PathBuf, found: u64, needed: String },
    #[error("cannot read {}: {source}; check the path", .path.display())]
    Missing { path: PathBuf, source: io::Error },
    #[error("{} is neither a bundle nor a kit; give a folder or a zip that holds report.json or repro_kit.expect", .0.display())]
    NotABundle(PathBuf),
    #[error("{} is refused: {problem}; ask its sender for a new one", .path.display())]
    Refused { path: PathBuf, problem: String },
    #[error("no run `{0}` is in the archive; `reproforge inspect` lists those that are")]
    UnknownRun(String),
    #[error("several runs begin with `{0}`; give more of the id, as `reproforge inspect` lists it")]
    AmbiguousRun(String),
}

fn unwritable(path: &Path) -> impl FnOnce(io::Error) -> BundleError {
    move |source| BundleError::Write { path: path.into(), source }
}

fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> BundleError {
    move |source| BundleError::Read { path: path.into(), source }
}

fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, BundleError> {
    std::fs::read(path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)).map_err(unreadable(path))
}

pub fn read_report(bundle: &Path) -> Result<Report, BundleError> {
    let path = bundle.join(REPORT_FILE);
    report_of(read_json(&path)?, path)
}

fn report_of(report: serde_json::Value, path: PathBuf) -> Result<Report, BundleError> {
    check_format(&report, &path)?;
    serde_json::from_value(report).map_err(io::Error::from).map_err(unreadable(&path))
}

/// Refuses a report or a recipe of a newer format.
pub fn check_format(report: &serde_json::Value, path: &Path) -> Result<(), BundleError> {
    if let Some(found) = report["schema_version"].as_u64().filter(|&found| found > SCHEMA_VERSION.into()) {
        let needed = report["reproforge_version"].as_str().unwrap_or("the latest release").into();
        return Err(BundleError::Newer { path: path.into(), found, needed });
    }
    Ok(())
}

/// All but the folders below `folder`, by their paths from it, sorted. Links are listed, not followed.
fn files_in(folder: &Path) -> Result<Vec<String>, BundleError> {
    let mut files = Vec::new();
    for entry in ignore::WalkBuilder::new(folder).standard_filters(false).build() {
        let entry = entry.map_err(io::Error::other).map_err(unreadable(folder))?;
        if entry.file_type().is_some_and(|kind| !kind.is_dir()) {
            files.extend(entry.path().strip_prefix(folder).map(|path| path.to_string_lossy().into_owned()));
        }
    }
    files.sort();
    Ok(files)
}
