//! A bundle while its run is going on. It lies in the archive's scratch space, and vanishes unless it is finished.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{BundleError, REPORT_FILE, SUMS_FILE, Scratch, files_in, unreadable, unwritable};
use crate::config::Redactor;
use crate::report::{Report, document, page};

pub(super) const BUNDLE_FOLDER: &str = "bundle";

pub struct Draft {
    /// Becomes the run's folder in the archive.
    pub(super) run: Scratch,
    folder: PathBuf,
    redactor: Redactor,
}

impl Draft {
    pub(super) fn new(run: Scratch, redactor: Redactor) -> Result<Self, BundleError> {
        let draft = Self { folder: run.path().join(BUNDLE_FOLDER), run, redactor };
        draft.put(".gitignore", "*\n")?;
        draft.put("attempts.jsonl", "")?;
        draft.put("commands.jsonl", "")?;
        Ok(draft)
    }

    /// Writes a file without its secrets, and returns the path that it got: a name from a sandbox or a report is made
    /// harmless first.
    pub fn put(&self, path: &str, content: impl AsRef<[u8]>) -> Result<String, BundleError> {
        self.write(&self.redactor.text(path), self.redactor.bytes(content.as_ref()))
    }

    pub fn put_script(&self, path: &str, text: &str) -> Result<(), BundleError> {
        let file = self.folder.join(self.put(path, text)?);
        fs::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(0o755)).map_err(unwritable(&file))
    }

    /// The report without its secrets. Every form of it is made from this.
    pub fn redacted(&self, report: &Report) -> Result<Report, BundleError> {
        let clean = self.redactor.json(report).and_then(serde_json::from_value);
        clean.map_err(io::Error::from).map_err(unwritable(Path::new(REPORT_FILE)))
    }

    pub(super) fn pretty(&self, value: &impl Serialize) -> io::Result<String> {
        Ok(format!("{:#}\n", self.redactor.json(value)?))
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) -> Result<String, BundleError> {
        let path = portable(path);
        let file = self.folder.join(&path);
        fs::create_dir_all(file.with_file_name(""))
            // A caller may go on without the file, but never with half of it.
            .and_then(|()| fs::write(&file, content).inspect_err(|_| drop(fs::remove_file(&file))))
            .map_err(unwritable(&file))?;
        Ok(path)
    }

    pub fn put_json(&self, path: &str, value: &impl Serialize) -> Result<(), BundleError> {
        self.write(path, self.pretty(value).map_err(unwritable(Path::new(path)))?).map(drop)
    }

    /// Adds a line to one of the JSON Lines files.
    pub fn append(&self, path: &str, value: &impl Serialize) -> Result<(), BundleError> {
        let file = self.folder.join(path);
        let append = || {
            fs::File::options()
                .append(true)
                .open(&file)?
                .write_all(format!("{}\n", self.redactor.json(value)?).as_bytes())
        };
        append().map_err(unwritable(&file))
    }

    /// Adds the report in each of its forms, and then the hashes of all files.
    pub(super) fn seal(&self, report: &Report) -> Result<(), BundleError> {
        self.put_json(REPORT_FILE, report)?;
        self.put("report.md", document(report))?;
        let read = |path: &str| Some(String::from_utf8_lossy(&fs::read(self.folder.join(path)).ok()?).into_owned());
        self.put("report.html", page(report, &read))?;
        let mut sums = String::new();
        for path in files_in(&self.folder)? {
            let content = fs::read(self.folder.join(&path)).map_err(unreadable(&self.folder))?;
            sums += &format!("{}  {path}\n", hex::encode(Sha256::digest(content)));
        }
        self.write(SUMS_FILE, sums).map(drop)
    }
}

/// A path that stays in the bundle, and that `sha256sum`, Windows and GitHub's artifacts all take.
fn portable(path: &str) -> String {
    let part = |part: &str| -> String {
        let name: String =
            part.chars().map(|c| if c.is_control() || r#"\":<>|*?"#.contains(c) { '_' } else { c }).collect();
        if ["", ".", "..", ".git"].contains(&name.as_str()) { format!("_{name}") } else { name }
    };
    path.split('/').map(part).collect::<Vec<_>>().join("/")
}
