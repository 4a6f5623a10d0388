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
    /// No stranger's code will run, so an engine that lacks a limit will do.
    pub runs_own_code: bool,
    engine: OnceCell<Engine>,
}

impl<'a> Site<'a> {
    pub fn new(home: Home, progress: &'a dyn Progress) -> Result<Self, BundleError> {
        Ok(Self { draft: home.archive.draft()?, home, progress, runs_own_code: false, engine: OnceCell::new() })
    }

    /// Connects at the first call, since a run with nothing to run needs no Docker.
    pub async fn engine(&self) -> Result<&Engine, SandboxError> {
        let settled = |engine: Engine| if self.runs_own_code { engine.accepting_missing_limits() } else { engine };
        self.engine.get_or_try_init(async || self.home.engine().await.map(settled)).await
    }

    /// The engine, if the run has used one.
    pub fn used_engine(&self) -> Option<&Engine> {
        self.engine.get()
    }
}
