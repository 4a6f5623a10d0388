//! Reads a bundle or a kit that anyone may have made, as a folder or a zip. Nothing is ever unpacked to the disk.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::{BundleError, REPORT_FILE, SUMS_FILE, files_in, report_of};
use crate::git::FileMode;
use crate::kit::{EXPECT_FILE, KIT_FOLDER};
use crate::language::Files;
use crate::report::Report;
use crate::workspace::{Tree, decode};

/// The most that a zip may inflate to, and the largest file that is read from a folder.
const MAX_MIB: u64 = 256;
const MAX_FILES: usize = 100_000;
/// One of these lies at the top of every bundle and kit.
const LANDMARKS: [&str; 3] = [REPORT_FILE, SUMS_FILE, EXPECT_FILE];

pub struct Opened {
    pub path: PathBuf,
    /// A zip's files have their content here. A folder's are read when they are asked for.
    files: BTreeMap<String, Option<Vec<u8>>>,
}

impl Opened {
    /// Whether `path` is a folder or a zip, and so for [`Opened::open`] to judge.
    pub fn is_container(path: &Path) -> bool {
        let mut start = [0; 4];
        let is_zip = path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && matches!(&start, b"PK\x03\x04" | b"PK\x05\x06");
        is_zip || path.is_dir()
    }

    /// Refuses links, names that leave the folder and anything past the limits.
    pub fn open(path: &Path) -> Result<Self, BundleError> {
        let found = fs::metadata(path).map_err(|source| BundleError::Missing { path: path.into(), source })?;
        let files = match Self::is_container(path) {
            false => BTreeMap::new(),
            true if found.is_dir() => list(path)?,
            true => without_wrapper(inflate(path)?),
        };
        match LANDMARKS.iter().any(|name| files.contains_key(*name)) {
            true => Ok(Self { path: path.into(), files }),
            false => Err(BundleError::NotABundle(path.into())),
        }
    }

    /// A folder of a commit.
    pub fn in_tree(tree: &Tree, folder: &str) -> Result<Self, BundleError> {
        let (mut files, mut room) = (BTreeMap::new(), MAX_MIB << 20);
        let refusal = |problem| refused(Path::new(folder), problem);
        for (path, name) in
            tree.paths().iter().filter_map(|path| Some((path, path.strip_prefix(folder)?.strip_prefix('/')?)))
        {
            let file = tree.version(path).map_err(|error| refusal(error.to_string()))?;
            let file = file
                .filter(|file| file.mode != FileMode::Link)
                .ok_or_else(|| refusal(format!("`{name}` is a link")))?;
            room = room
                .checked_sub(file.content.len() as u64)
                .ok_or_else(|| refusal(format!("it is larger than {MAX_MIB} MiB")))?;
            files.insert(name.into(), Some(file.content));
        }
        Ok(Self { path: folder.into(), files })
    }

    /// Every file's path from the top, sorted.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    pub fn has(&self, name: &str) -> bool {
        self.files.contains_key(name)
    }

    /// `None` for a name that is not among [`Opened::names`].
    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>, BundleError> {
        match self.files.get(name) {
            Some(None) => {
                let content = File::open(self.path.join(name)).and_then(|file| read_within(file, MAX_MIB << 20));
                let content = content.map_err(|source| BundleError::Missing { path: self.path.join(name), source })?;
                content.map(Some).ok_or_else(|| refused(&self.path, format!("`{name}` is larger than {MAX_MIB} MiB")))
            }
            inflated => Ok(inflated.cloned().flatten()),
        }
    }

    pub fn text(&self, name: &str) -> Result<Option<String>, BundleError> {
        Ok(self.read(name)?.map(|bytes| decode(&bytes)))
    }

    pub fn json<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, BundleError> {
        let damaged = |error| refused(&self.path, format!("`{name}` is damaged ({error})"));
        self.text(name)?.map(|text| serde_json::from_str(&text).map_err(damaged)).transpose()
    }

    /// `None` for a kit. A report of a newer format is an error that names the version that reads it.
    pub fn report(&self) -> Result<Option<Report>, BundleError> {
        self.json(REPORT_FILE)?.map(|report| report_of(report, self.path.join(REPORT_FILE))).transpose()
    }

    /// The path from the top of one of the kit's files. A bundle has its kit in a folder.
    pub fn in_kit(&self, name: &str) -> String {
        if self.has(EXPECT_FILE) { name.into() } else { format!("{KIT_FOLDER}/{name}") }
    }
}

fn refused(path: &Path, problem: String) -> BundleError {
    BundleError::Refused { path: path.into(), problem }
}

/// `None` when there is more than `limit`.
fn read_within(source: impl Read, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let mut content = Vec::new();
    let length = source.take(limit + 1).read_to_end(&mut content)?;
    Ok((length as u64 <= limit).then_some(content))
}

fn list(folder: &Path) -> Result<BTreeMap<String, Option<Vec<u8>>>, BundleError> {
    // Any other folder may be huge, and is not walked.
    if LANDMARKS.iter().all(|name| folder.join(name).symlink_metadata().is_err()) {
        return Ok(BTreeMap::new());
    }
    let names = files_in(folder)?;
    let is_special = |name: &&String| folder.join(name).symlink_metadata().is_ok_and(|file| !file.is_file());
    match names.iter().find(is_special) {
        Some(name) => Err(refused(folder, format!("`{name}` is a link or a special file"))),
        None => Ok(names.into_iter().map(|name| (name, None)).collect()),
    }
}

fn inflate(path: &Path) -> Result<BTreeMap<String, Option<Vec<u8>>>, BundleError> {
    let damaged = |error: &dyn std::fmt::Display| refused(path, format!("the zip is damaged ({error})"));
    let too_large = || refused(path, format!("it inflates past the limit of {MAX_MIB} MiB"));
    let file = File::open(path).map_err(|source| BundleError::Missing { path: path.into(), source })?;
    let mut zip = zip::ZipArchive::new(io::BufReader::new(file)).map_err(|error| damaged(&error))?;
    if zip.len() > MAX_FILES {
        return Err(refused(path, format!("it holds more than the limit of {MAX_FILES} files")));
    }
    let mut room = MAX_MIB << 20;
    if zip.decompressed_size().is_some_and(|stated| stated > room.into()) {
        return Err(too_large());
    }
    let mut files = BTreeMap::new();
    for index in 0..zip.len() {
        let entry = zip.by_index(index).map_err(|error| damaged(&error))?;
        // Windows' own archiver has written backslashes.
        let written = String::from_utf8_lossy(entry.name_raw()).replace('\\', "/");
        let parts: Vec<&str> = written.split('/').filter(|part| !["", "."].contains(part)).collect();
        if written.starts_with('/') || parts.contains(&"..") || written.get(1..3) == Some(":/") {
            return Err(refused(path, format!("`{written}` escapes its folder")));
        }
        if entry.is_symlink() {
            return Err(refused(path, format!("`{written}` is a link")));
        }
        if written.ends_with('/') || parts.first() == Some(&"__MACOSX") {
            continue;
        }
        // The stated sizes may lie.
        let content = read_within(entry, room).map_err(|error| damaged(&error))?.ok_or_else(too_large)?;
        room -= content.len() as u64;
        if files.insert(parts.join("/"), Some(content)).is_some() {
            return Err(refused(path, format!("`{written}` is in it twice")));
        }
    }
    Ok(files)
}

/// People zip the folder itself as often as its files.
fn without_wrapper<T>(files: BTreeMap<String, T>) -> BTreeMap<String, T> {
    let is_landmark = |name: &&String| name.rsplit('/').next().is_some_and(|last| LANDMARKS.contains(&last));
    let highest = files.keys().filter(is_landmark).min_by_key(|name| name.matches('/').count());
    let wrapper = highest.and_then(|name| Some(name[..=name.rfind('/')?].to_owned()));
    match wrapper.filter(|wrapper| files.keys().all(|name| name.starts_with(wrapper))) {
        Some(wrapper) => files.into_iter().map(|(name, content)| (name[wrapper.len()..].into(), content)).collect(),
        None => files,
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use zip::write::SimpleFileOptions;

    use super::*;

    fn opened(fill: impl FnOnce(&mut zip::ZipWriter<&File>)) -> Result<Opened, BundleError> {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut zip = zip::ZipWriter::new(file.as_file());
        fill(&mut zip);
        zip.finish().unwrap();
        Opened::open(file.path())
    }

    fn with_files(names: &[&str]) -> Result<Opened, BundleError> {
        opened(|zip| {
            for name in names {
                zip.start_file(*name, SimpleFileOptions::default()).unwrap();
                zip.write_all(name.as_bytes()).unwrap();
            }
        })
    }

    fn refusal(opened: Result<Opened, BundleError>) -> String {
        opened.err().unwrap().to_string()
    }

    #[test]
    fn a_zipped_folder_reads_as_its_files() {
        let zip = with_files(&["out/report.json", r"out\logs\1.log", "__MACOSX/out/._report.json"]).unwrap();
        assert_eq!(zip.names().collect::<Vec<_>>(), ["logs/1.log", "report.json"]);
        assert_eq!(zip.text("report.json").unwrap().unwrap(), "out/report.json");
        assert!(refusal(with_files(&["notes.txt"])).contains("neither a bundle nor a kit"));
    }

    #[test]
    fn a_zip_that_escapes_or_holds_a_link_is_refused() {
        for name in ["../a", "/etc/a", r"logs\..\..\a", "C:/a"] {
            assert!(refusal(with_files(&["report.json", name])).contains("escapes its folder"), "{name}");
        }
        let linked = opened(|zip| zip.add_symlink("report.json", "other", SimpleFileOptions::default()).unwrap());
        assert!(refusal(linked).contains("is a link"));
    }

    #[test]
    fn a_zip_that_inflates_past_the_limit_is_refused() {
        let bomb = opened(|zip| {
            zip.start_file("report.json", SimpleFileOptions::default()).unwrap();
            zip.write_all(&vec![0; 1 << 20]).unwrap();
            (0..MAX_MIB).for_each(|number| zip.shallow_copy_file("report.json", &number.to_string()).unwrap());
        });
        assert!(refusal(bomb).contains("inflates past the limit of 256 MiB"));
        assert_eq!(read_within(io::repeat(0), 8).unwrap(), None);
    }

    #[test]
    fn a_link_in_a_folder_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("other"), "").unwrap();
        std::os::unix::fs::symlink("other", folder.path().join(EXPECT_FILE)).unwrap();
        assert!(refusal(Opened::open(folder.path())).contains("is a link"));
    }
}
