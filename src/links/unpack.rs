//! Reads archives in memory.

use std::io::{self, Cursor, Read};

use flate2::read::GzDecoder;
use tar::EntryType;

use super::LinkError;
use super::collect::Collected;

/// With those that are left out.
const MAX_ENTRIES: usize = 100_000;
const ENTRIES_LIMIT: &str = "100,000 entries";
const MAX_RATIO: u64 = 200;
const RATIO_LIMIT: &str = "200 times its packed size";
/// So much may always come out, since a tar of small files is nearly all zeros.
const GRACE_BYTES: u64 = 1 << 20;
const MAX_UNPACKED_BYTES: u64 = 512 << 20;

/// By its name: a document such as a spreadsheet is a zip too, and must stay whole.
pub fn any(name: &str, bytes: &[u8]) -> Result<Collected, LinkError> {
    let lower = name.to_lowercase();
    let (mut files, room) = (Collected::default(), room(bytes));
    if lower.ends_with(".zip") {
        zip(bytes, &mut files)?;
    } else if lower.ends_with(".tar.gz") || lower.ends_with(".tgz") {
        tar(GzDecoder::new(bytes), room, &mut files, &|path| Some(path))?;
    } else if lower.ends_with(".tar") {
        tar(bytes, room, &mut files, &|path| Some(path))?;
    } else if lower.ends_with(".gz") {
        files.add(&name[..name.len() - 3], GzDecoder::new(bytes))?;
    } else if pattern!(r"\.(?:7z|rar|tar\.\w+)$").is_match(&lower) {
        return Err(LinkError::Unsupported("of archives, only zip, tar and tar.gz are read"));
    } else {
        // GitHub takes few kinds of file, so people add a suffix that it does take.
        files.add(
            pattern!(r"^(.+\.[a-z]{1,5})\.txt$")
                .captures(name)
                .and_then(|found| found.get(1))
                .map_or(name, |real| real.as_str()),
            bytes,
        )?;
    }
    Ok(files)
}

/// One folder or file of the archive that GitHub makes of a commit.
pub fn snapshot(bytes: &[u8], inner: &str) -> Result<Collected, LinkError> {
    let mut files = Collected::default();
    let (above, name) = inner.rsplit_once('/').map_or(("", inner), |(above, name)| (&inner[..=above.len()], name));
    tar(GzDecoder::new(bytes), room(bytes), &mut files, &|path| {
        let path = path.split_once('/')?.1.strip_prefix(above)?;
        (name.is_empty() || path.split('/').next() == Some(name)).then_some(path)
    })?;
    Ok(files)
}

fn room(packed: &[u8]) -> u64 {
    (packed.len() as u64 * MAX_RATIO + GRACE_BYTES).min(MAX_UNPACKED_BYTES)
}

fn zip(bytes: &[u8], files: &mut Collected) -> Result<(), LinkError> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(io::Error::from)?;
    if archive.len() > MAX_ENTRIES {
        return Err(LinkError::TooMuch(ENTRIES_LIMIT));
    }
    if archive.decompressed_size().is_some_and(|size| size > room(bytes).into()) {
        return Err(LinkError::TooMuch(RATIO_LIMIT));
    }
    for at in 0..archive.len() {
        let entry = archive.by_index(at).map_err(io::Error::from)?;
        let path = String::from_utf8_lossy(entry.name_raw()).into_owned();
        if entry.is_symlink() {
            files.add_link(&path, &io::read_to_string(entry.take(4096))?)?;
        } else if !entry.is_dir() {
            files.add(&path, entry)?;
        }
    }
    Ok(())
}

/// `chosen` gives the path by which an entry is kept.
fn tar(
    stream: impl Read,
    room: u64,
    files: &mut Collected,
    chosen: &dyn Fn(&str) -> Option<&str>,
) -> Result<(), LinkError> {
    let mut archive = tar::Archive::new(stream.take(room));
    let read = archive.entries()?.enumerate().try_for_each(|(at, entry)| {
        let entry = Some(entry?).filter(|_| at < MAX_ENTRIES).ok_or(LinkError::TooMuch(ENTRIES_LIMIT))?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let target = String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into_owned();
        match (entry.header().entry_type(), chosen(&path)) {
            (EntryType::XGlobalHeader, _) => {
                let header = io::read_to_string(entry.take(4096))?;
                files.commit = pattern!("comment=([0-9a-f]{40})\n").captures(&header).map(|found| found[1].into());
                Ok(())
            }
            (EntryType::Regular, Some(path)) => files.add(path, entry),
            (EntryType::Symlink, Some(path)) => files.add_link(path, &target),
            // Its target is named from the top of the archive.
            (EntryType::Link, Some(path)) if !target.starts_with('/') => files.add_link(
                path,
                &format!("{}{target}", "../".repeat(path.trim_start_matches("./").matches('/').count())),
            ),
            (EntryType::Link, Some(path)) => files.add_link(path, &target),
            _ => Ok(()),
        }
    });
    if archive.into_inner().limit() == 0 { Err(LinkError::TooMuch(RATIO_LIMIT)) } else { read }
}
