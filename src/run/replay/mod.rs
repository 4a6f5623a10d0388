//! `replay`: runs a bundle or a kit again. Its sender is a stranger, who chooses code to run and nothing else.

mod held;
mod load;
mod source;
mod stages;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::interrupt::release;
use super::{ConfigSource, Finished, Home, Progress, Request, RunError, RunOptions, execute, interruptible, resume};
use crate::bundle::BundleError;
use crate::config::ImageName;
use crate::git::remote::FetchError;
use crate::kit::{ExpectError, Recipe};
pub(super) use held::Held;
pub use source::{Located, enclosing_repository};

const BESIDE_THE_BUNDLE: &str = ".reproforge-replay";

#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    #[error("{}: {source}", .path.display())]
    Expect { path: PathBuf, source: ExpectError },
    #[error("{} cannot be replayed: {problem}", .path.display())]
    Unusable { path: PathBuf, problem: String },
    #[error("{0}; clone the repository yourself, and pass --repo PATH")]
    NoRepository(String),
    #[error("{0} Or clone the repository yourself, and pass --repo PATH.")]
    Fetch(#[from] FetchError),
    #[error(transparent)]
    Run(#[from] RunError),
}

impl From<BundleError> for ReplayError {
    fn from(error: BundleError) -> Self {
        Self::Run(error.into())
    }
}

impl ReplayError {
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Run(error) => error.exit_code(),
            Self::Fetch(FetchError::Transfer { .. } | FetchError::Cache { .. }) => 1,
            _ => 2,
        }
    }
}

/// A bundle or a kit, ready to run. It travels in [`RunOptions`], so that a replay can be resumed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Replay {
    /// Its `expect` is the kit's as it is now.
    recipe: Recipe,
    held: Held,
    notes: Vec<String>,
}

impl Replay {
    /// The commit that it is pinned to, as its sender wrote it.
    pub fn pin(&self) -> Option<&str> {
        self.recipe.expect.sha.as_deref()
    }

    /// The project's folder in its repository.
    pub(super) fn folder(&self) -> Option<&str> {
        self.recipe.expect.folder.as_deref()
    }

    /// Runs it in `repo`, else in a repository at hand that has the commit, else in a clone of its remote.
    pub async fn command(
        path: &Path,
        repo: Option<&Path>,
        mut options: RunOptions,
        progress: &dyn Progress,
    ) -> Result<Finished, ReplayError> {
        let (mut replay, opened) = Self::open(path)?;
        let is_the_source = |output: &Path| {
            output.canonicalize().is_ok_and(|output| path.canonicalize().is_ok_and(|path| path.starts_with(output)))
        };
        match &options.output {
            Some(output) if is_the_source(output) => {
                return Err(load::unusable(path, "the new bundle would replace it; choose another --output"));
            }
            Some(_) => {}
            None if is_the_source(Path::new(".reproforge")) => options.output = Some(BESIDE_THE_BUNDLE.into()),
            None => options.output = Some(".reproforge".into()),
        }

        // No commit has the files of a dirty tree, but the archive has those of a run that was made here.
        let is_dirty = replay.recipe.recorded.as_ref().is_some_and(|recorded| recorded.dirty);
        if let Some(report) = opened.report()?.filter(|_| is_dirty || replay.pin().is_none())
            && (repo.is_none() && options.revision.is_none())
            && Home::open()?.archive.find(&report.run_id).and_then(|run| run.report()).is_ok_and(|own| own == report)
        {
            let options = interruptible(replay.clone().into_options(options.clone(), progress)).await??;
            match resume(&report.run_id, options, progress).await {
                Err(RunError::NotResumable(_)) => {}
                finished => return Ok(finished?),
            }
        }
        if is_dirty {
            replay.notes.push("The recorded run had uncommitted changes, which are not in this one.".into());
        }
        let located = interruptible(replay.locate(&opened.path, repo, &options, progress)).await??;
        Ok(replay.run(located, options, progress).await?)
    }

    pub async fn run(self, at: Located, options: RunOptions, progress: &dyn Progress) -> Result<Finished, RunError> {
        let Located { source, revision, deepen } = at;
        let config = revision.clone().map_or(ConfigSource::Tree, ConfigSource::Revision);
        let options = interruptible(self.into_options(RunOptions { revision, ..options }, progress)).await??;
        execute(Request { source, issue: None, config, options, stranger: true, deepen }, progress).await
    }

    async fn into_options(self, mut options: RunOptions, progress: &dyn Progress) -> Result<RunOptions, RunError> {
        // An engine that does not answer is for the run to report.
        if let (None, Some(pin)) = (&options.image, self.recipe.expect.image.as_deref())
            && let Ok(engine) = Home::open()?.engine().await
        {
            let recorded = self.recipe.recorded.as_ref().and_then(|recorded| recorded.image.as_ref());
            let dockerfile = self.recipe.preparation.as_ref().and_then(|preparation| preparation.dockerfile.as_deref());
            let name = recorded.map_or(pin.split('@').next(), |image| Some(image.name.as_str()));
            let name = name.filter(|name| !name.starts_with("sha256:") && Some(*name) != dockerfile);
            let id = recorded.filter(|image| image.digest.as_deref() == Some(pin)).map_or(pin, |image| &image.id);

            let mut candidates = name.into_iter().chain([pin, id]).filter_map(|name| name.parse::<ImageName>().ok());
            while let (None, Some(candidate)) = (&options.image, candidates.next()) {
                let local = engine.local_image(&candidate.0).await.ok().flatten();
                options.image =
                    local.filter(|image| self.is_recorded(&image.id, image.digest.as_deref())).map(|_| candidate);
            }
            if let Some(digest) = pin.parse::<ImageName>().ok().filter(|_| options.image.is_none() && pin.contains('@'))
            {
                options.image = engine.image(pin, &|text| progress.detail(text)).await.ok().map(|_| digest);
            }
            options.image = options.image.or_else(|| name?.parse().ok());
            release(&engine, false).await?;
        }
        Ok(RunOptions { seed: options.seed.or(self.recipe.seed), replay: Some(Box::new(self)), ..options })
    }

    /// Whether an image is the one that the kit pins. A name alone pins none.
    fn is_recorded(&self, id: &str, digest: Option<&str>) -> bool {
        let hash = |text: &str| text.split_once("sha256:").map(|(_, hash)| hash.to_owned());
        let pin = self.recipe.expect.image.as_deref().and_then(hash);
        // An image that was saved and loaded keeps its id, and loses its digest.
        let recorded = self.recipe.recorded.iter().flat_map(|recorded| &recorded.image);
        let mut ids = recorded.filter(|image| image.digest.as_deref().and_then(hash) == pin).map(|image| &image.id);
        pin.is_some() && (hash(id) == pin || digest.and_then(hash) == pin || ids.any(|recorded| recorded == id))
    }
}
