//! Finds the repository to replay in. A kit's own word reaches no folder of this machine, and no token.

use std::path::{Path, PathBuf};

use url::Url;

use crate::git::remote::{self, Depth, Remote};
use crate::git::{Repo, web_address};
use crate::github::Server;
use crate::prepare::Home;
use crate::request::{Deepen, Progress, Replay, ReplayError, RunOptions, Source, enclosing_repository};

#[derive(Clone)]
pub struct Located {
    pub source: Source,
    /// `None` for a folder as it is.
    pub revision: Option<String>,
    pub deepen: Option<Deepen>,
}

impl Located {
    /// In a repository of this machine, if it has the commit.
    pub fn within(root: &Path, revision: &str) -> Option<Self> {
        let commit = Repo::of_folder(&root.canonicalize().ok()?).ok()??.resolve(revision).ok()?;
        Some(Self { source: Source { path: root.into(), remote: None }, revision: Some(commit), deepen: None })
    }

    pub async fn fetched(remote: Remote, revision: &str) -> Result<Self, ReplayError> {
        let cache = Home::open()?.repositories();
        let fetched = remote::fetch(&cache, &remote, Some(revision), Depth::Shallow).await?;
        let (source, commit) = (Source { path: fetched.path, remote: Some(remote.url.to_string()) }, fetched.commit);
        let revision = Some(commit.clone());
        let deepen = Deepen::new(cache, remote, commit);
        Ok(Self { source, revision, deepen: Some(deepen) })
    }
}

pub(super) async fn locate(
    replay: &mut Replay,
    kit: &Path,
    repo: Option<&Path>,
    options: &RunOptions,
    progress: &dyn Progress,
) -> Result<Located, ReplayError> {
    let wanted = options.revision.clone().or(replay.pin().map(Into::into));
    if let Some(path) = repo {
        let is_git = path.canonicalize().is_ok_and(|real| !matches!(Repo::of_folder(&real), Ok(None)));
        let revision = if is_git { wanted } else { options.revision.clone() };
        replay.notes.extend(revision.is_none().then(|| "No commit is pinned here, so the folder ran as it is.".into()));
        return Ok(Located { source: Source { path: path.into(), remote: None }, revision, deepen: None });
    }
    let wanted = wanted.ok_or_else(|| ReplayError::NoRepository("it names no commit".into()))?;
    // Any repository has a `HEAD` or a `main`. Only a commit's id shows that one is the right one.
    let id = replay.pin().filter(|pin| pin.len() >= 7 && pin.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let is_the_one = |root: &PathBuf| match id {
        Some(id) => Located::within(root, id).is_some(),
        None => {
            replay.recipe.expect.remote.is_none() && kit.is_dir() && enclosing_repository(kit).as_ref() == Some(root)
        }
    };
    let near = [kit, Path::new(".")].into_iter().filter_map(enclosing_repository).filter(is_the_one);
    if let Some(located) = near.into_iter().find_map(|root| Located::within(&root, &wanted)) {
        return Ok(located);
    }
    let remote = remote_of(replay, options.allow_network)?;
    progress.stage("Fetching the repository");
    Located::fetched(remote, &wanted).await
}

/// The kit's remote, with no token. Plain HTTP is for the operator to allow.
pub fn remote_of(replay: &Replay, allow_network: bool) -> Result<Remote, ReplayError> {
    let refused = |why: &str| ReplayError::NoRepository(format!("no repository here has its commit, and {why}"));
    let written = replay.recipe.expect.remote.as_deref().ok_or_else(|| refused("it names no remote"))?;
    let url = web_address(written).and_then(|address| Url::parse(&address).ok());
    let url = url.ok_or_else(|| refused("its remote is a local path or no HTTPS address, which is never followed"))?;
    let is_configured =
        Server::configured(|name| std::env::var(name).ok(), None).is_ok_and(|server| server.serves(&url));
    match url.scheme() == "https" || allow_network || is_configured {
        true => Ok(Remote { url, token: None, private: false }),
        false => Err(refused("its remote is plain HTTP, which needs --allow-network")),
    }
}
