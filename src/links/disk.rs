//! A file, an archive or a folder that the operator attaches. They got it from a stranger.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use super::collect::{ARCHIVE_LIMIT, Collected, MAX_ARCHIVE_BYTES, is_litter};
use super::{LinkError, unpack};

pub fn read(path: &Path, name: &str) -> Result<Collected, LinkError> {
    if !path.is_dir() {
        let mut bytes = Vec::new();
        return match File::open(path)?.take(MAX_ARCHIVE_BYTES + 1).read_to_end(&mut bytes)? as u64 {
            ..=MAX_ARCHIVE_BYTES => unpack::any(name, &bytes),
            _ => Err(LinkError::TooMuch(ARCHIVE_LIMIT)),
        };
    }
    let mut files = Collected::default();
    let mut walk = ignore::WalkBuilder::new(path);
    walk.standard_filters(false).filter_entry(|entry| !is_litter(&entry.file_name().to_string_lossy()));
    for entry in walk.build().skip(1) {
        let entry = entry.map_err(io::Error::other)?;
        let inner = entry.path().strip_prefix(path).map_err(io::Error::other)?.to_string_lossy();
        if entry.path_is_symlink() {
            files.add_link(&inner, &fs::read_link(entry.path())?.to_string_lossy())?;
        } else if entry.file_type().is_some_and(|kind| kind.is_file()) {
            files.add(&inner, File::open(entry.path())?)?;
        }
    }
    Ok(files)
}
