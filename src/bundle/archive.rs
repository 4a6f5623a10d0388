//! Every run's bundle and request, and the workspaces that they ran on.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::draft::BUNDLE_FOLDER;
use super::{BundleError, Draft, Scratch, files_in, read_json, read_report, unreadable, unwritable};
use crate::config::Redactor;
use crate::report::Report;

const RUNS: &str = "runs";
const WORKSPACES: &str = "workspaces";
const SWEEPS: &str = "sweeps";
const BUGS: &str = "bugs";
const SCRATCH: &str = "scratch";
const REQUEST_FILE: &str = "request.json";

#[derive(Clone)]
pub struct Archive {
    root: PathBuf,
    redactor: Redactor,
}

pub struct StoredRun {
    pub id: String,
    folder: PathBuf,
}

impl Archive {
    pub fn open(root: &Path) -> Result<Self, BundleError> {
        [RUNS, WORKSPACES, SWEEPS, BUGS, SCRATCH]
            .iter()
            .try_for_each(|part| fs::create_dir_all(root.join(part)))
            .map_err(unwritable(root))?;
        Scratch::sweep(&root.join(SCRATCH)).map_err(unreadable(root))?;
        Ok(Self { root: root.into(), redactor: Redactor::default() })
    }

    /// Keeps these secrets out of every run that is written.
    pub fn redacting(self, redactor: Redactor) -> Self {
        Self { redactor, ..self }
    }

    pub fn scratch(&self) -> Result<Scratch, BundleError> {
        Scratch::new(&self.root.join(SCRATCH)).map_err(unwritable(&self.root))
    }

    pub fn draft(&self) -> Result<Draft, BundleError> {
        Draft::new(self.scratch()?, self.redactor.clone())
    }

    pub fn workspaces(&self) -> PathBuf {
        self.root.join(WORKSPACES)
    }

    /// Where the tree with this key is, or is to be, packed. Runs of the same tree share it.
    pub fn workspace(&self, key: &str) -> PathBuf {
        self.workspaces().join(format!("{key}.tar.gz"))
    }

    /// Finishes the bundle and moves it in, in one step. `request` stays beside it, out of what is shared.
    pub fn keep(
        &self,
        draft: Draft,
        report: &Report,
        request: Option<&impl Serialize>,
    ) -> Result<StoredRun, BundleError> {
        draft.seal(report)?;
        let folder = self.root.join(RUNS).join(&report.run_id);
        let keep = || {
            if let Some(request) = request {
                fs::write(draft.run.path().join(REQUEST_FILE), draft.pretty(request)?)?;
            }
            fs::rename(draft.run.path(), &folder)
        };
        keep().map_err(unwritable(&folder))?;
        Ok(StoredRun { id: report.run_id.clone(), folder })
    }

    /// Where sweeps remember each report's last result.
    pub fn sweeps(&self) -> PathBuf {
        self.root.join(SWEEPS)
    }

    /// Where the bugs that were reproduced are remembered.
    pub fn bugs(&self) -> PathBuf {
        self.root.join(BUGS)
    }

    /// By its whole id.
    pub fn run(&self, id: &str) -> Option<StoredRun> {
        let folder = self.root.join(RUNS).join(Path::new(id).file_name()?);
        folder.is_dir().then(|| StoredRun { id: id.into(), folder })
    }

    /// Newest first.
    pub fn runs(&self) -> Result<Vec<StoredRun>, BundleError> {
        let entries = fs::read_dir(self.root.join(RUNS)).map_err(unreadable(&self.root))?.flatten();
        let runs =
            entries.map(|entry| StoredRun { id: entry.file_name().to_string_lossy().into(), folder: entry.path() });
        let mut runs: Vec<StoredRun> = runs.filter(|run| run.folder.is_dir()).collect();
        runs.sort_by(|a, b| b.id.cmp(&a.id));
        Ok(runs)
    }

    /// By its id, the start of its id, or `latest`.
    pub fn find(&self, name: &str) -> Result<StoredRun, BundleError> {
        let is_latest = name.eq_ignore_ascii_case("latest");
        let mut found = self.runs()?.into_iter().filter(|run| is_latest || run.id.starts_with(&name.to_lowercase()));
        match (found.next(), found.next()) {
            (Some(_), Some(_)) if !is_latest => Err(BundleError::AmbiguousRun(name.into())),
            (Some(run), _) => Ok(run),
            (None, _) => Err(BundleError::UnknownRun(name.into())),
        }
    }

    /// Removes every run and stored workspace, and returns how many runs and bytes that was.
    pub fn empty(&self) -> Result<(usize, u64), BundleError> {
        let runs = self.runs()?.len();
        let mut bytes = 0;
        for folder in [RUNS, WORKSPACES].map(|part| self.root.join(part)) {
            let files = files_in(&folder)?.into_iter().filter_map(|file| folder.join(file).symlink_metadata().ok());
            bytes += files.map(|file| file.len()).sum::<u64>();
        }
        let empty = |part: &&str| -> io::Result<()> {
            fs::remove_dir_all(self.root.join(part))?;
            fs::create_dir(self.root.join(part))
        };
        [BUGS, SWEEPS, RUNS, WORKSPACES].iter().try_for_each(empty).map_err(unwritable(&self.root))?;
        Ok((runs, bytes))
    }
}

impl StoredRun {
    pub fn bundle(&self) -> PathBuf {
        self.folder.join(BUNDLE_FOLDER)
    }

    pub fn report(&self) -> Result<Report, BundleError> {
        read_report(&self.bundle())
    }

    /// `None` for a run that never read its workspace.
    pub fn request<T: DeserializeOwned>(&self) -> Result<Option<T>, BundleError> {
        let path = self.folder.join(REQUEST_FILE);
        path.exists().then(|| read_json(&path)).transpose()
    }
}
