//! A repository on this machine, seen from the folder of the project in it.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use git2::{DescribeFormatOptions, DescribeOptions, ErrorCode, Oid, Repository};
use tempfile::TempDir;

use super::{index, program};

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("the revision `{0}` is not in the repository; check its spelling, or fetch it first")]
    UnknownRevision(String),
    #[error("the commit {commit} has no folder `{folder}`; choose a revision that has it")]
    NoSuchFolder { commit: String, folder: String },
    #[error(
        "the submodule `{0}` has a local path for its URL, which could expose this machine's files; give it an https URL"
    )]
    LocalSubmodule(String),
    #[error("the submodule `{0}` is not fetched at this revision; run `git submodule update --init --recursive` there")]
    MissingSubmodule(String),
    #[error(
        "this repository is in a format that libgit2 cannot read ({0}); use an ordinary clone, or a copy without .git"
    )]
    Unsupported(String),
    #[error("libgit2 cannot read the index ({cause}), and {why}; install git, or use an ordinary clone")]
    UnreadableIndex { cause: String, why: String },
    #[error("this partial clone lacks files that could not be fetched ({0}); use a clone without --filter")]
    Unfetchable(String),
    #[error("git failed: {}; check the repository with `git fsck`", .0.message())]
    Failed(#[from] git2::Error),
}

#[derive(Clone)]
pub struct Repo {
    inner: Arc<Mutex<Repository>>,
    /// Holds what was fetched for a partial clone, which is itself never written to.
    fetched: Arc<OnceLock<TempDir>>,
    /// From the root of the work tree to the project. Empty for most.
    pub(super) prefix: PathBuf,
}

impl Repo {
    /// The repository that `folder`, a canonical path, is or is tracked in. A folder that merely lies inside
    /// another project's work tree, as an unpacked download may, has none.
    pub fn of_folder(folder: &Path) -> Result<Option<Self>, GitError> {
        let repository = match Repository::discover(folder) {
            Ok(repository) => repository,
            Err(error) if error.code() == ErrorCode::NotFound => return Ok(None),
            Err(error) if pattern!("^un(?:supported|known) ").is_match(error.message()) => {
                return Err(GitError::Unsupported(error.message().into()));
            }
            Err(error) => return Err(error.into()),
        };
        let root = repository.workdir().unwrap_or(repository.path()).canonicalize().unwrap_or_default();
        let Ok(prefix) = folder.strip_prefix(root) else { return Ok(None) };
        let inside_bare = repository.is_bare() && prefix != Path::new("");
        let repo = Self::new(repository, prefix.into());
        Ok((!inside_bare && (prefix == Path::new("") || !repo.tracked_paths()?.is_empty())).then_some(repo))
    }

    pub(super) fn new(repository: Repository, prefix: PathBuf) -> Self {
        Self { inner: Arc::new(Mutex::new(repository)), fetched: Arc::default(), prefix }
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Repository> {
        self.inner.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Opens the repository anew. An open one goes on seeing the cut of a shallow clone that has been deepened.
    pub fn reopen(&self) -> Result<(), GitError> {
        let reopened = self.opened()?;
        *self.lock() = reopened;
        Ok(())
    }

    /// The same repository, by a handle whose changes in memory this one does not see.
    pub(super) fn apart(&self) -> Result<Self, GitError> {
        Ok(Self { inner: Arc::new(Mutex::new(self.opened()?)), ..self.clone() })
    }

    fn opened(&self) -> Result<Repository, GitError> {
        let repository = Repository::open(self.lock().path())?;
        self.fetched.get().map(|store| borrow_objects(&repository, store)).transpose()?;
        Ok(repository)
    }

    /// Gets those of these objects that a partial clone lacks. `repository` is this one's, locked.
    pub(super) fn fetch_lacking(
        &self,
        repository: &Repository,
        ids: impl Iterator<Item = Oid>,
    ) -> Result<(), GitError> {
        let (config, objects) = (repository.config()?, repository.odb()?);
        if program::promisor(&config).is_none() {
            return Ok(());
        }
        let lacking: Vec<Oid> = ids.filter(|id| !id.is_zero() && !objects.exists(*id)).collect();
        if lacking.is_empty() {
            return Ok(());
        }
        let new = tempfile::tempdir().map_err(|error| GitError::Unfetchable(error.to_string()))?;
        let store = self.fetched.get_or_init(|| new);
        Repository::init_bare(store.path())?;
        let from = repository.workdir().unwrap_or(repository.path());
        program::fetch(store.path(), from, &config, &lacking).map_err(GitError::Unfetchable)?;
        borrow_objects(repository, store)
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.inner, &other.inner)
    }

    pub fn is_bare(&self) -> bool {
        self.lock().is_bare()
    }

    /// The full id of the commit that a branch, tag or abbreviation names.
    pub fn resolve(&self, revision: &str) -> Result<String, GitError> {
        let repository = self.lock();
        let object =
            repository.revparse_single(revision).or_else(|_| repository.revparse_single(&format!("origin/{revision}")));
        let commit = object.and_then(|object| object.peel_to_commit());
        commit.map(|commit| commit.id().to_string()).map_err(|_| GitError::UnknownRevision(revision.into()))
    }

    /// As `git describe --tags --long` has it, when a tag is in reach.
    pub fn describe(&self, commit: &str) -> Option<String> {
        let repository = self.lock();
        let object = repository.revparse_single(commit).ok()?;
        let description = object.describe(DescribeOptions::new().describe_tags()).ok()?;
        description.format(Some(DescribeFormatOptions::new().always_use_long_format(true))).ok()
    }

    /// Whether the project's folder differs from `HEAD`, new files included.
    pub fn is_dirty(&self) -> Result<bool, GitError> {
        index::is_dirty(&self.lock(), &self.prefix)
    }

    /// Whether the attributes at the root of `HEAD` give any files to Git LFS.
    pub fn has_large_files(&self) -> bool {
        let repository = self.lock();
        let attributes = repository.revparse_single("HEAD:.gitattributes").and_then(|found| found.peel_to_blob());
        attributes.is_ok_and(|blob| String::from_utf8_lossy(blob.content()).contains("filter=lfs"))
    }

    /// Where the project's file at `path` may lie, if Git LFS knows it by this SHA-256.
    pub fn places_of_large_file(&self, path: &Path, id: &str) -> Vec<PathBuf> {
        let repository = self.lock();
        let stored = repository.commondir().join(format!("lfs/objects/{}/{}/{id}", &id[..2], &id[2..4]));
        [stored].into_iter().chain(repository.workdir().map(|root| root.join(&self.prefix).join(path))).collect()
    }

    /// The paths in the index, from the project's folder.
    pub fn tracked_paths(&self) -> Result<Vec<PathBuf>, GitError> {
        let repository = self.lock();
        if repository.is_bare() {
            return Ok(Vec::new());
        }
        let index = index::read(&repository)?;
        Ok(index
            .iter()
            .filter_map(|entry| Some(path_of(&entry.path).strip_prefix(&self.prefix).ok()?.into()))
            .collect())
    }

    /// The URL of `origin`, without any user name or password in it. A local path is left out.
    pub fn origin(&self) -> Option<String> {
        web_address(&self.lock().config().ok()?.get_string("remote.origin.url").ok()?)
    }

    /// The project's folder, unless it is the root.
    pub fn folder(&self) -> Option<String> {
        Some(self.prefix.to_string_lossy().into_owned()).filter(|folder| !folder.is_empty())
    }

    /// The same repository, seen from `folder` if it was seen from its root.
    pub fn at(self, folder: Option<&str>) -> Self {
        Self { prefix: self.folder().or(folder.map(Into::into)).unwrap_or_default().into(), ..self }
    }
}

fn borrow_objects(repository: &Repository, store: &TempDir) -> Result<(), GitError> {
    let objects = repository.odb()?;
    objects.add_disk_alternate(&store.path().join("objects").to_string_lossy())?;
    Ok(objects.refresh()?)
}

/// A remote's HTTP address, without any user name or password. An SSH one becomes HTTPS, and a local path has none.
pub fn web_address(remote: &str) -> Option<String> {
    let as_url = match remote.split_once(':') {
        Some((host, path)) if !path.starts_with("//") && host != "file" => format!("ssh://{host}/{path}"),
        _ => remote.into(),
    };
    let url = url::Url::parse(&as_url).ok().filter(|url| url.scheme() != "file")?;
    let host = url.host_str()?;
    Some(match (url.scheme(), url.port()) {
        (scheme @ ("http" | "https"), Some(port)) => format!("{scheme}://{host}:{port}{}", url.path()),
        ("http", None) => format!("http://{host}{}", url.path()),
        _ => format!("https://{host}{}", url.path()),
    })
}

/// What `git hash-object` prints.
pub fn blob_id(content: &[u8]) -> String {
    git2::Oid::hash_object(git2::ObjectType::Blob, content).map(|id| id.to_string()).unwrap_or_default()
}

pub(super) fn path_of(bytes: &[u8]) -> &Path {
    Path::new(std::ffi::OsStr::from_bytes(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::testing::Scratch;

    #[test]
    fn a_folder_belongs_to_a_repository_only_when_it_is_tracked() {
        let scratch = Scratch::new();
        let commit = scratch.commit(&[("app/a.py", "1"), (".gitignore", "downloads\n")]);
        scratch.write("downloads/b.py", "2");
        assert!(Repo::of_folder(&scratch.path().join("downloads")).unwrap().is_none());
        let app = Repo::of_folder(&scratch.path().join("app")).unwrap().unwrap();
        assert_eq!(app.resolve("HEAD").unwrap(), commit);
        assert!(matches!(app.resolve("v9"), Err(GitError::UnknownRevision(_))));
        scratch.write("elsewhere.txt", "");
        assert!(!app.is_dirty().unwrap());
        scratch.write("app/new.py", "");
        assert!(app.is_dirty().unwrap());
    }

    #[test]
    fn the_origin_loses_its_credentials() {
        let scratch = Scratch::new();
        for (url, shown) in [
            ("https://user:secret@example.com/a/b.git", Some("https://example.com/a/b.git")),
            ("git@example.com:a/b.git", Some("https://example.com/a/b.git")),
            ("/home/someone/b", None),
        ] {
            scratch.git(&["config", "remote.origin.url", url]);
            assert_eq!(scratch.repo().origin().as_deref(), shown);
        }
    }
}
