//! The files of one link, within the limits. None of them ever touches this machine's disk by its own path.

use std::collections::BTreeMap;
use std::io::Read;

use sha2::{Digest, Sha256};

use super::LinkError;
use crate::issue::Linked;
use crate::language::{ENCODED, TextFile, any_has};

pub const MAX_ARCHIVE_BYTES: u64 = 25 << 20;
pub const ARCHIVE_LIMIT: &str = "25 MiB for a download or an archive";
const MAX_FILES: usize = 500;
const MAX_BYTES: u64 = 8 << 20;
const MAX_PATH_BYTES: usize = 240;

#[derive(Default)]
pub struct Collected {
    files: BTreeMap<String, Vec<u8>>,
    bytes: u64,
    /// Each link's path, and that of its target.
    links: Vec<(String, String)>,
    pub commit: Option<String>,
}

/// What the reporter's machine installed or left behind. It does not count against the limits.
pub fn is_litter(name: &str) -> bool {
    let litter = [".git", ".DS_Store", "__MACOSX", "__pycache__", ".venv", "venv", ".tox", "target", ".reproforge"];
    litter.contains(&name) || name.ends_with("_cache") || any_has(|one| one.dependency_folders, name)
}

/// The parts of a path below `folder`, or `None` if it leads out. An archive from Windows may part them with `\`.
fn resolved<'a>(folder: &[&'a str], path: &'a str) -> Option<Vec<&'a str>> {
    let mut parts = Some(folder.to_vec()).filter(|_| !pattern!(r"^[/\\]|^\w:").is_match(path))?;
    for part in path.split(['/', '\\']).filter(|part| !["", "."].contains(part)) {
        match part {
            ".." => parts.truncate(parts.len().checked_sub(1)?),
            _ => parts.push(part),
        }
    }
    Some(parts)
}

fn leads_out(path: &str) -> LinkError {
    LinkError::LeadsOut(path.chars().take(100).map(|c| if c.is_control() || c == '`' { '?' } else { c }).collect())
}

/// `None` for litter.
fn admitted(path: &str) -> Result<Option<Vec<&str>>, LinkError> {
    let parts = resolved(&[], path).filter(|_| !path.contains(char::is_control)).ok_or_else(|| leads_out(path))?;
    match parts.is_empty() || parts.iter().any(|part| is_litter(part)) || path.ends_with(ENCODED) {
        true => Ok(None),
        false if path.len() > MAX_PATH_BYTES => Err(LinkError::TooMuch("240 bytes for a path")),
        false => Ok(Some(parts)),
    }
}

impl Collected {
    pub fn add(&mut self, path: &str, content: impl Read) -> Result<(), LinkError> {
        let Some(parts) = admitted(path)? else { return Ok(()) };
        let mut bytes = Vec::new();
        self.bytes += content.take(MAX_BYTES - self.bytes + 1).read_to_end(&mut bytes)? as u64;
        self.files.insert(parts.join("/"), bytes);
        self.within_limits()
    }

    /// A link to another of its files becomes a copy of that.
    pub fn add_link(&mut self, path: &str, target: &str) -> Result<(), LinkError> {
        let Some(parts) = admitted(path)? else { return Ok(()) };
        let target = resolved(&parts[..parts.len() - 1], target).ok_or_else(|| leads_out(path))?;
        self.links.push((parts.join("/"), target.join("/")));
        self.within_limits()
    }

    fn within_limits(&self) -> Result<(), LinkError> {
        match () {
            () if self.bytes > MAX_BYTES => Err(LinkError::TooMuch("8 MiB of files")),
            () if self.files.len() + self.links.len() > MAX_FILES => Err(LinkError::TooMuch("500 files")),
            () => Ok(()),
        }
    }

    /// Without the folders that all of its files lie in, which are the archive's wrapping.
    pub fn into_linked(mut self, address: &str) -> Result<Linked, LinkError> {
        for (path, target) in std::mem::take(&mut self.links) {
            self.files.get(&target).cloned().map_or(Ok(()), |bytes| self.add(&path, &bytes[..]))?;
        }
        let first = self.files.keys().next().ok_or(LinkError::Empty)?.clone();
        let folders = first.rmatch_indices('/').map(|(at, _)| &first[..=at]);
        let wrapping =
            folders.into_iter().find(|top| self.files.keys().all(|path| path.starts_with(top))).map_or(0, str::len);
        let is_a_folder_too = |path: &&String| self.files.keys().any(|other| other.starts_with(&format!("{path}/")));
        if let Some(path) = self.files.keys().find(is_a_folder_too) {
            return Err(leads_out(path));
        }
        let mut hash = Sha256::new();
        for (path, bytes) in &self.files {
            hash.update(format!("{}\0{}\0", &path[wrapping..], bytes.len()));
            hash.update(bytes);
        }
        Ok(Linked {
            address: address.into(),
            pin: self.commit.unwrap_or_else(|| hex::encode(hash.finalize())),
            files: self.files.into_iter().map(|(path, bytes)| TextFile::of_bytes(&path[wrapping..], bytes)).collect(),
            problem: None,
        })
    }
}
