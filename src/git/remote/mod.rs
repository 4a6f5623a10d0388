//! Fetches a revision of a remote repository, with its submodules, into a cache of bare repositories.

mod budget;
mod mirror;
mod submodules;
#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use secrecy::SecretString;
use sha2::{Digest, Sha256};
use tokio::sync::{Notify, oneshot};
use url::Url;

use budget::Budget;
use mirror::Mirror;

/// How long a server may send nothing.
const STALL_LIMIT: Duration = Duration::from_secs(300);

#[derive(Debug, Clone)]
pub struct Remote {
    pub url: Url,
    /// Offered when this server asks for it, and never written down.
    pub token: Option<SecretString>,
    /// A public repository's submodules get the token only if they have the same owner. Otherwise anyone could have
    /// the token's private repositories copied into a run of their own code.
    pub private: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// The one commit. A cache that has the history keeps it.
    Shallow,
    /// Every branch and tag, with all their history.
    Full,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fetched {
    /// A bare repository. Its submodules are in `modules/<name>`.
    pub path: PathBuf,
    pub commit: String,
}

#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    #[error("{url} has no revision {revision:?}. Name a branch, a tag or a commit that was pushed.")]
    UnknownRevision { url: String, revision: String },
    #[error("{url} has no commits on its default branch. Push one, or name a revision.")]
    Empty { url: String },
    #[error("{url} does not exist, or refused access. A private repository needs a token that may read its contents.")]
    Denied { url: String },
    #[error("{url} could not be fetched: {reason}. Check the network and the server, then try again.")]
    Transfer { url: String, reason: String },
    #[error(
        "{url} is too large: one fetch may take {limit}, with its submodules. Raise REPROFORGE_FETCH_MB to allow it."
    )]
    TooLarge { url: String, limit: String },
    #[error("REPROFORGE_FETCH_MB is no whole number of MiB. Write it as 4096, or unset it.")]
    NotMegabytes,
    #[error("The submodule {name:?} is refused: {reason}. Mend its entry in .gitmodules.")]
    RefusedSubmodule { name: String, reason: &'static str },
    #[error("The submodule {name:?} could not be fetched. {cause}")]
    Submodule { name: String, cause: Box<FetchError> },
    #[error("The cached clone {} cannot be used: {reason}. Delete it, then try again.", path.display())]
    Cache { path: PathBuf, reason: String },
}

impl FetchError {
    fn cache(path: &Path, reason: impl ToString) -> Self {
        Self::Cache { path: path.into(), reason: reason.to_string() }
    }
}

/// The fetching thread's line to the task that waits for it.
#[derive(Clone)]
struct Pulse {
    waiter: Weak<Notify>,
    budget: Arc<Budget>,
}

impl Pulse {
    /// Reports progress. False once nobody waits any more.
    fn beat(&self) -> bool {
        self.waiter.upgrade().map(|waiter| waiter.notify_one()).is_some()
    }
}

/// Fetches `revision`, or the default branch, into a folder of `cache`. Dropping the future abandons the transfer.
pub async fn fetch(cache: &Path, remote: &Remote, revision: Option<&str>, depth: Depth) -> Result<Fetched, FetchError> {
    fetch_within(Budget::of_operator()?, cache, remote, revision, depth).await
}

async fn fetch_within(
    budget: Budget,
    cache: &Path,
    remote: &Remote,
    revision: Option<&str>,
    depth: Depth,
) -> Result<Fetched, FetchError> {
    let progress = Arc::new(Notify::new());
    let (sender, mut outcome) = oneshot::channel();
    let pulse = Pulse { waiter: Arc::downgrade(&progress), budget: budget.into() };
    let (path, source, revision) = (cache.join(folder_name(&remote.url)), remote.clone(), revision.map(str::to_owned));
    // libgit2 blocks with no time limit, and a runtime waits for its own blocking threads before the process can end.
    std::thread::spawn(move || sender.send(fetch_blocking(path, &source, revision.as_deref(), depth, pulse)).is_ok());

    let failed = |reason: String| FetchError::Transfer { url: remote.url.to_string(), reason };
    loop {
        tokio::select! {
            result = &mut outcome => return result.map_err(|_| failed("the transfer broke off".into()))?,
            () = progress.notified() => {}
            () = tokio::time::sleep(STALL_LIMIT) => {
                return Err(failed(format!("nothing arrived for {} seconds", STALL_LIMIT.as_secs())));
            }
        }
    }
}

fn fetch_blocking(
    path: PathBuf,
    remote: &Remote,
    revision: Option<&str>,
    depth: Depth,
    pulse: Pulse,
) -> Result<Fetched, FetchError> {
    let _lock = lock(&path).map_err(|error| FetchError::cache(&path, error))?;
    let commit = Mirror::open(&path, remote, &pulse)?.fetch(revision, depth)?;
    submodules::fetch_all(&path, commit, depth, remote, &pulse)?;
    Ok(Fetched { path, commit: commit.to_string() })
}

/// Two runs may share a cache, but not write to it at once.
fn lock(path: &Path) -> std::io::Result<File> {
    fs::create_dir_all(path)?;
    let file = File::create(path.join("reproforge.lock"))?;
    file.lock()?;
    Ok(file)
}

fn folder_name(url: &Url) -> String {
    let name = url.path().trim_end_matches(".git").rsplit('/').next().unwrap_or_default();
    format!("{name}-{}.git", hex::encode(&Sha256::digest(url.as_str())[..8]))
}
