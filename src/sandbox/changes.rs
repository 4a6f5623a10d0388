//! What a container changed in its workspace. All of it is untrusted, and none of it is unpacked to disk here.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use tar::EntryType;

use crate::config::Redactor;
use crate::git::{FileMode, FileVersion};

pub(super) const MAX_FILE_KIB: usize = 1024;
pub(super) const MAX_TOTAL_BYTES: usize = 4 << 20;

#[derive(Debug, Clone, Default)]
pub struct Changes {
    /// Files and links that were written or touched.
    pub written: BTreeMap<String, FileVersion>,
    /// Some changes were past the limits, or could not be read.
    pub partial: bool,
    /// The folders whose entries may have changed, with `""` for the top.
    listed: BTreeSet<String>,
    /// All that those folders hold now.
    present: BTreeSet<String>,
}

impl Changes {
    pub(super) fn parse(listing: Option<&[u8]>, archive: &[u8], whole: bool) -> Self {
        let mut changes = Self { partial: !whole || listing.is_none(), ..Self::default() };
        for item in String::from_utf8_lossy(listing.unwrap_or_default()).split('\0') {
            match item.split_at_checked(1) {
                Some(("d", ".")) => changes.listed.extend([String::new()]),
                Some(("d", folder)) => changes.listed.extend(plain_path(folder)),
                Some(("x", _)) => changes.partial = true,
                _ => changes.present.extend(plain_path(item)),
            }
        }
        changes.partial |= changes.read_archive(archive).is_err();
        changes
    }

    /// Before they become a patch, in which a binary file is compressed and a name is quoted.
    pub(super) fn redacted(self, redactor: &Redactor) -> Self {
        let clean = |(path, version): (String, FileVersion)| {
            (redactor.text(&path), FileVersion { content: redactor.bytes(&version.content).into(), ..version })
        };
        Self { written: self.written.into_iter().map(clean).collect(), ..self }
    }

    fn read_archive(&mut self, bytes: &[u8]) -> std::io::Result<()> {
        let mut archive = tar::Archive::new(bytes);
        archive.set_ignore_zeros(true);
        for entry in archive.entries()? {
            let mut entry = entry?;
            let target = entry.link_name_bytes().unwrap_or_default().into_owned();
            let version = match entry.header().entry_type() {
                EntryType::Symlink => Some(FileVersion { mode: FileMode::Link, content: target }),
                EntryType::Regular if entry.size() <= (MAX_FILE_KIB as u64) << 10 => {
                    let mode = if entry.header().mode()? & 0o100 == 0 { FileMode::Plain } else { FileMode::Executable };
                    let mut content = vec![0; entry.size() as usize];
                    entry.read_exact(&mut content)?;
                    Some(FileVersion { mode, content })
                }
                _ => None,
            };
            match plain_path(&String::from_utf8_lossy(&entry.path_bytes())).zip(version) {
                Some((path, version)) => drop(self.written.insert(path, version)),
                None => self.partial = true,
            }
        }
        Ok(())
    }

    /// Those of the workspace's earlier `paths` that are gone.
    pub fn deleted<'a>(&self, paths: &'a [String]) -> Vec<&'a String> {
        let is_gone = |path: &str| {
            let mut steps = path.match_indices('/').map(|(at, _)| &path[..at]).chain([path]);
            steps.any(|step| {
                let folder = step.rsplit_once('/').map_or("", |(folder, _)| folder);
                let now_a_file = step != path && self.written.contains_key(step);
                now_a_file || (self.listed.contains(folder) && !self.present.contains(step))
            })
        };
        if self.listed.is_empty() { Vec::new() } else { paths.iter().filter(|path| is_gone(path)).collect() }
    }
}

fn plain_path(path: &str) -> Option<String> {
    let path = path.strip_prefix("./")?;
    let odd = |part: &str| ["", ".", ".."].contains(&part) || part.eq_ignore_ascii_case(".git");
    (!path.split('/').any(odd)).then(|| path.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_deleted_when_a_listed_folder_lacks_it_or_its_parent() {
        let changes = Changes::parse(Some(b"d.\0d./src\0./src\0./docs\0./src/kept.py\0"), b"", true);
        let before = ["docs/a.md", "gone/deep/b.txt", "src/kept.py", "src/lost.py"].map(String::from);
        assert_eq!(changes.deleted(&before), ["gone/deep/b.txt", "src/lost.py"]);
        assert!(!changes.partial);
    }

    #[test]
    fn paths_that_climb_are_dropped() {
        assert_eq!(plain_path("./a/b").as_deref(), Some("a/b"));
        for path in ["./../a", "/etc/a", "./a//b", "./.GIT/config", "a"] {
            assert_eq!(plain_path(path), None, "{path}");
        }
    }
}
