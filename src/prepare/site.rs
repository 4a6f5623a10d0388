//! Where one run takes place. It outlives the steps however they end.

use tokio::sync::OnceCell;

use super::home::Home;
use crate::bundle::{BundleError, Draft};
use crate::request::Progress;
use crate::sandbox::{Engine, SandboxError};

pub struct Site<'a> {
    pub home: Home,
    pub draft: Draft,
    pub progress: &'a dyn Progress,
    engine: OnceCell<Engine>,
}

impl<'a> Site<'a> {
    pub fn new(home: Home, progress: &'a dyn Progress) -> Result<Self, BundleError> {
        Ok(Self { draft: home.archive.draft()?, home, progress, engine: OnceCell::new() })
    }

    /// Connects at the first call, since a run with nothing to run needs no Docker.
    pub async fn engine(&self) -> Result<&Engine, SandboxError> {
        self.engine.get_or_try_init(|| self.home.engine()).await
    }

    /// The engine, if the run has used one.
    pub fn used_engine(&self) -> Option<&Engine> {
        self.engine.get()
    }
}
