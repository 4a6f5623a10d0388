//! A bundle or a kit that is to be run again. Its sender is a stranger, who chooses code to run and nothing else.

mod load;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::error::RunError;
use crate::bundle::BundleError;
use crate::git::remote::FetchError;
use crate::kit::{ExpectError, Recipe};
use crate::language::{Program, Snippet};
use crate::verdict::Held;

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
    pub fn unusable(path: &Path, problem: impl Into<String>) -> Self {
        Self::Unusable { path: path.into(), problem: problem.into() }
    }

    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Run(error) => error.exit_code(),
            Self::Fetch(FetchError::Transfer { .. } | FetchError::Cache { .. }) => 1,
            _ => 2,
        }
    }
}

/// It is stored with its run, so that a replay can be resumed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Replay {
    /// Its `expect` is the kit's as it is now.
    pub recipe: Recipe,
    #[serde(rename = "held")]
    pub kept: Kept,
    pub notes: Vec<String>,
}

/// What a replay keeps to, beyond its recipe.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Kept {
    #[serde(flatten)]
    pub held: Held,
    /// A bundle without a recipe has only the program that its snippet became.
    pub program: Option<(Snippet, Program)>,
}

impl Replay {
    /// The commit that it is pinned to, as its sender wrote it.
    pub fn pin(&self) -> Option<&str> {
        self.recipe.expect.sha.as_deref()
    }

    /// The project's folder in its repository.
    pub fn folder(&self) -> Option<&str> {
        self.recipe.expect.folder.as_deref()
    }

    /// Whether an image is the one that the kit pins. A name alone pins none.
    pub fn is_recorded(&self, id: &str, digest: Option<&str>) -> bool {
        let hash = |text: &str| text.split_once("sha256:").map(|(_, hash)| hash.to_owned());
        let pin = self.recipe.expect.image.as_deref().and_then(hash);
        // An image that was saved and loaded keeps its id, and loses its digest.
        let recorded = self.recipe.recorded.iter().flat_map(|recorded| &recorded.image);
        let mut ids = recorded.filter(|image| image.digest.as_deref().and_then(hash) == pin).map(|image| &image.id);
        pin.is_some() && (hash(id) == pin || digest.and_then(hash) == pin || ids.any(|recorded| recorded == id))
    }
}

/// The root of the work tree that `path` lies in.
pub fn enclosing_repository(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok()?.ancestors().find(|folder| folder.join(".git").exists()).map(Into::into)
}
