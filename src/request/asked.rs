//! What a run is asked to do.

use std::io::Read;
use std::path::{Path, PathBuf};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use serde::{Deserialize, Serialize};

use super::error::RunError;
use super::options::RunOptions;
use crate::git::remote::{self, Depth, Remote};
use crate::issue::IssueText;
use crate::report::Problem;
use crate::sandbox::NamedBy;
use crate::workspace::decode;

#[derive(Clone)]
pub struct Request {
    pub source: Source,
    pub issue: Option<IssueText>,
    /// Where the configuration is, unless `options.config` names a file.
    pub config: ConfigSource,
    /// `options.revision` chooses the commit; without it, the work tree is tested as it is.
    pub options: RunOptions,
    /// Whether the repository is somebody else's, so that its configuration cannot open the network by itself.
    pub stranger: bool,
    /// For a shallow clone of ours.
    pub deepen: Option<Deepen>,
}

impl Request {
    /// Who wrote the configuration. A pull request runs under its base's.
    pub fn configured_by(&self) -> NamedBy {
        let is_own = match (&self.options.config, &self.config) {
            (Some(_), _) => !self.options.foreign_code,
            (None, ConfigSource::Tree) => !self.stranger && !self.options.foreign_code,
            (None, ConfigSource::Revision(_)) => !self.stranger,
        };
        if is_own { NamedBy::Operator } else { NamedBy::Stranger }
    }

    /// Whether it has no report, no fix and no repository that somebody else may have written.
    pub fn is_all_own_code(&self) -> bool {
        !self.stranger && !self.options.foreign_code && self.issue.is_none() && self.options.fix.is_none()
    }
}

/// Fetches all history and tags into the source's repository. Only a follow-up that needs them calls it.
#[derive(Clone)]
pub struct Deepen(Shared<BoxFuture<'static, Result<(), Problem>>>);

impl Deepen {
    /// For the clone of `remote` in `cache`, which has `commit` alone so far.
    pub fn new(cache: PathBuf, remote: Remote, commit: String) -> Self {
        let fetch = async move {
            let fetched = remote::fetch(&cache, &remote, Some(&commit), Depth::Full).await;
            fetched.map(drop).map_err(|error| Problem::new(error, "The history is needed for this; run it again."))
        };
        Self(fetch.boxed().shared())
    }

    pub async fn fetch(&self) -> Result<(), Problem> {
        self.0.clone().await
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Source {
    /// The project's folder, or a bare repository.
    pub path: PathBuf,
    /// The repository's URL, where `origin` does not tell it.
    pub remote: Option<String>,
}

impl Source {
    /// That of the repository, else of the folder.
    pub fn name(&self) -> String {
        let path = self.remote.as_ref().map_or_else(|| self.path.canonicalize().unwrap_or_default(), PathBuf::from);
        path.file_name().unwrap_or_default().to_string_lossy().trim_end_matches(".git").into()
    }
}

#[derive(Debug, Clone, Default)]
pub enum ConfigSource {
    /// The files under test.
    #[default]
    Tree,
    /// Another commit of the repository, such as the base of a pull request.
    Revision(String),
}

/// The text of a file that `flag` names. A file past `limit` is refused without being read to its end.
pub fn read_text(path: &Path, flag: &'static str, limit: usize) -> Result<String, RunError> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes));
    match read.map_err(|source| RunError::Unreadable { path: path.into(), flag, source })? {
        length if length > limit => Err(RunError::Oversized { path: path.into(), flag, limit }),
        _ => Ok(decode(&bytes)),
    }
}
