//! A tree as a `.tar.gz`: what set-up and `resume` start from. The engine is sent it unpacked.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufWriter};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use tar::{EntryType, Header};

use super::{Tree, WorkspaceError, unreadable};
use crate::git::FileMode;

impl Tree {
    /// Writes the archive whole or not at all, by way of the folder `scratch`.
    pub fn pack(&self, archive: &Path, scratch: &Path) -> Result<(), WorkspaceError> {
        let not_stored = |source: io::Error| WorkspaceError::NotStored { path: archive.into(), source };
        let mut file = tempfile::NamedTempFile::new_in(scratch).map_err(not_stored)?;
        let mut builder = tar::Builder::new(GzEncoder::new(BufWriter::new(&mut file), Compression::fast()));
        let now = jiff::Timestamp::now().as_second().unsigned_abs();
        for entry in self.entries.values() {
            let content = entry.read()?;
            let mut header = Header::new_gnu();
            header.set_mode(if entry.mode == FileMode::Plain { 0o644 } else { 0o755 });
            header.set_mtime(now);
            header.set_uid(0);
            header.set_gid(0);
            let appended = if entry.mode == FileMode::Link {
                header.set_entry_type(EntryType::Symlink);
                header.set_size(0);
                builder.append_link(&mut header, &entry.path, OsStr::from_bytes(&content))
            } else {
                header.set_size(content.len() as u64);
                builder.append_data(&mut header, &entry.path, content.as_slice())
            };
            appended.map_err(not_stored)?;
        }
        let written = builder.into_inner().and_then(GzEncoder::finish).map_err(not_stored)?;
        written.into_inner().map_err(|error| not_stored(error.into_error()))?;
        file.persist(archive).map(drop).map_err(|error| not_stored(error.error))
    }

    /// The tree reads its files from `folder`, which must outlive it.
    pub fn unpack(archive: &Path, folder: &Path) -> Result<Self, WorkspaceError> {
        let unpacked = File::open(archive).and_then(|file| tar::Archive::new(GzDecoder::new(file)).unpack(folder));
        unpacked.map_err(unreadable(archive))?;
        Self::of_whole_folder(folder)
    }
}
