//! The two ways in which a run ends early: with no report, or with a report that holds no verdict on the bug.

use std::io;
use std::path::PathBuf;

use crate::bundle::BundleError;
use crate::config::{ConfigError, GrantError};
use crate::git::GitError;
use crate::report::Problem;
use crate::sandbox::SandboxError;
use crate::verdict::Status;
use crate::workspace::WorkspaceError;

/// Leaves no bundle. Each message names the next step.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("{} is not a folder; give the path of the project's checkout", .0.display())]
    NotAFolder(PathBuf),
    #[error("cannot read {}: {source}; check the path given to {flag}", .path.display())]
    Unreadable { path: PathBuf, flag: &'static str, source: io::Error },
    #[error("{} is larger than {} KiB, the most that {flag} takes; shorten it", .path.display(), .limit >> 10)]
    Oversized { path: PathBuf, flag: &'static str, limit: usize },
    #[error("{} could not be opened: {cause}; give --attach a file, folder or archive within the limits", .path.display())]
    Attachment { path: PathBuf, cause: crate::links::LinkError },
    #[error("{} is not in a git repository, so it has no revision `{revision}`; leave out --revision", .path.display())]
    NoRepository { path: PathBuf, revision: String },
    #[error("{0}; name an image with --image, or with `sandbox.image` in .reproforge.yml")]
    NoImage(String),
    #[error("the Dockerfile `{0}` is not in the project; correct `sandbox.dockerfile`, or pass --image")]
    NoDockerfile(String),
    #[error(
        "the repository's configuration asks for {0}; pass --allow-network if you trust it, or --config with one of your own"
    )]
    NetworkNotAllowed(&'static str),
    /// One of the operator's variables, with what to do about it.
    #[error("{0}")]
    Operator(String),
    #[error(
        "no image is named for the agent; name one with --harness-image, or with `harness.image` in .reproforge.yml"
    )]
    NoHarnessImage,
    #[error(transparent)]
    Harness(#[from] crate::harness::HarnessError),
    #[error("the run {0} has no stored workspace; start a new one with `reproforge local`")]
    NotResumable(String),
    #[error("{0} speaks of a report, and this run has no report; give one, or leave {0} out")]
    NoReportFor(&'static str),
    #[error("{job} does not take {flag}; use it on one report, with `reproforge local` or `reproforge issue`")]
    NotForJob { flag: &'static str, job: &'static str },
    #[error("{} {}", .0.message, .0.next_step)]
    NoPreview(Problem),
    #[error("there is no home folder; set REPROFORGE_HOME to a folder for the archive")]
    NoHome,
    #[error("{name} is `{value}`; set it to a whole number of MiB, such as 2048")]
    NotMegabytes { name: &'static str, value: String },
    #[error("interrupted; nothing was kept of this run")]
    Interrupted { signal: u8 },
    #[error("cannot listen for signals: {0}; try again with fewer files open")]
    Signals(io::Error),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Grant(#[from] GrantError),
    #[error(transparent)]
    Workspace(#[from] WorkspaceError),
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Bundle(#[from] BundleError),
}

impl RunError {
    /// 2 for what the user gave, 1 for what went wrong around it.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Interrupted { signal } => 128 + signal,
            Self::Signals(_)
            | Self::NoPreview(_)
            | Self::Bundle(BundleError::Write { .. })
            | Self::Workspace(WorkspaceError::NotStored { .. } | WorkspaceError::Changed(_)) => 1,
            _ => 2,
        }
    }
}

/// Ends the steps. All but `Error` still give a bundle.
#[derive(Debug)]
pub enum Halt {
    Status(Status, Problem),
    /// For follow-ups: what the user gave cannot be used.
    BadInput(Problem),
    Error(RunError),
}

/// From a step whose `Facts` belong in the report however it ends.
pub type Partly<Facts, T = ()> = (Facts, Result<T, Halt>);

impl Halt {
    pub fn setup(problem: Problem) -> Self {
        Self::Status(Status::SetupFailure, problem)
    }

    pub fn infrastructure(problem: Problem) -> Self {
        Self::Status(Status::InfrastructureFailure, problem)
    }
}

impl From<SandboxError> for Halt {
    fn from(error: SandboxError) -> Self {
        Self::infrastructure(Problem::new(&error, error.next_step()))
    }
}

impl From<GitError> for Halt {
    fn from(error: GitError) -> Self {
        if matches!(error, GitError::UnknownRevision(_) | GitError::NoSuchFolder { .. } | GitError::MissingSubmodule(_))
        {
            return Self::Error(error.into());
        }
        Self::infrastructure(Problem::of_error(&error))
    }
}

impl From<WorkspaceError> for Halt {
    fn from(error: WorkspaceError) -> Self {
        match error {
            WorkspaceError::Git(error) => error.into(),
            other => Self::Error(other.into()),
        }
    }
}

impl From<BundleError> for Halt {
    fn from(error: BundleError) -> Self {
        Self::Error(error.into())
    }
}

impl From<RunError> for Halt {
    fn from(error: RunError) -> Self {
        Self::Error(error)
    }
}
