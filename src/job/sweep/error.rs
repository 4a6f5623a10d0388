//! What stops a whole sweep. What goes wrong with one report is a row of the table.

use std::io;
use std::path::PathBuf;

use crate::bundle::BundleError;
use crate::github::{AddressError, GitHubError};
use crate::job::converse::HostedError;
use crate::report::Problem;
use crate::report::sweep::MergeError;
use crate::request::{Halt, RunError};

pub(super) const MAX_REPORTS: usize = 10_000;

#[derive(Debug, thiserror::Error)]
pub enum SweepError {
    #[error("cannot read {}: {source}; check the path given to {flag}", .path.display())]
    Unreadable { path: PathBuf, flag: &'static str, source: io::Error },
    #[error("{} has no report; a report is a file that ends in .md, .markdown or .txt", .0.display())]
    NoReports(PathBuf),
    #[error("{} has more than {MAX_REPORTS} files; name a folder that holds the reports alone", .0.display())]
    TooManyFiles(PathBuf),
    #[error("{} {problem}, and a sweep replaces only an earlier sweep; choose another folder with --output", .path.display())]
    Occupied { path: PathBuf, problem: &'static str },
    #[error("{name} is not a shard's result: {reason}; run that shard again with this version of ReproForge")]
    NotAShard { name: String, reason: String },
    #[error("{} {}", .0.message, .0.next_step)]
    Project(Problem),
    #[error(transparent)]
    Merge(#[from] MergeError),
    #[error(transparent)]
    Hosted(#[from] HostedError),
}

impl SweepError {
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Hosted(error) => error.exit_code(),
            Self::Project(_) => 1,
            _ => 2,
        }
    }
}

impl From<Halt> for SweepError {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Status(_, problem) | Halt::BadInput(problem) => Self::Project(problem),
            Halt::Error(error) => error.into(),
        }
    }
}

impl From<RunError> for SweepError {
    fn from(error: RunError) -> Self {
        Self::Hosted(error.into())
    }
}

impl From<BundleError> for SweepError {
    fn from(error: BundleError) -> Self {
        RunError::from(error).into()
    }
}

impl From<GitHubError> for SweepError {
    fn from(error: GitHubError) -> Self {
        Self::Hosted(error.into())
    }
}

impl From<AddressError> for SweepError {
    fn from(error: AddressError) -> Self {
        Self::Hosted(error.into())
    }
}
