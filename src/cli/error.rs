//! All that can end a command early, and the exit code of each.

use std::io;
use std::path::PathBuf;

use crate::bundle::{BundleError, KitError};
use crate::job::converse::HostedError;
use crate::job::sweep::SweepError;
use crate::request::{ReplayError, RunError};
use crate::sandbox::SandboxError;

#[derive(Debug, thiserror::Error)]
pub enum CliError {
    #[error(transparent)]
    Run(#[from] RunError),
    #[error(transparent)]
    Hosted(#[from] HostedError),
    #[error(transparent)]
    Replay(#[from] ReplayError),
    #[error(transparent)]
    Kit(#[from] KitError),
    #[error("{} holds no result; give a bundle, an exported kit, or all that repro_kit.sh printed", .0.display())]
    NoRun(PathBuf),
    #[error(transparent)]
    Sweep(#[from] SweepError),
    #[error("{0}")]
    Usage(&'static str),
    #[error("{0} {next_step}", next_step = .0.next_step())]
    Sandbox(#[from] SandboxError),
    #[error("{} exists; pass --force to replace it", .0.display())]
    Exists(PathBuf),
    #[error("{0} Run this in a folder that holds the project alone.")]
    Refused(#[from] crate::workspace::Forbidden),
    #[error("cannot write {}: {source}; choose a place that you can write to", .path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("cannot start: {0}; check this user's limits on threads and open files")]
    Start(io::Error),
}

impl From<BundleError> for CliError {
    fn from(error: BundleError) -> Self {
        Self::Run(error.into())
    }
}

impl CliError {
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Run(error) => error.exit_code(),
            Self::Replay(error) => error.exit_code(),
            Self::Kit(_) | Self::NoRun(_) => 2,
            Self::Hosted(error) => error.exit_code(),
            Self::Sweep(error) => error.exit_code(),
            Self::Sandbox(_) | Self::Start(_) => 1,
            Self::Usage(_) | Self::Exists(_) | Self::Refused(_) | Self::Write { .. } => 2,
        }
    }
}
