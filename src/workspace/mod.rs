//! The files under test: read from a folder or a commit, named by their content, and packed for the sandbox.

mod edit;
mod folder;
mod guard;
mod hashes;
mod large_files;
mod pack;
#[cfg(test)]
mod tests;
mod tree;

use std::io;
use std::path::{Path, PathBuf};

pub use edit::{Mark, Marks};
pub use folder::config_of_folder;
pub use guard::{Forbidden, check_allowed};
pub use tree::Tree;

use crate::git::GitError;

pub const MAX_FILES: usize = 500_000;
pub const MAX_BYTES: u64 = 4 << 30;

#[derive(Debug, thiserror::Error)]
pub enum WorkspaceError {
    #[error("cannot read {}: {source}; make it readable, or list it in .gitignore", .path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("cannot store the workspace as {}: {source}; free some space, or set REPROFORGE_HOME", .path.display())]
    NotStored { path: PathBuf, source: io::Error },
    #[error("{} changed while it was being read; run again once it is still", .0.display())]
    Changed(PathBuf),
    #[error("the project has more than {MAX_FILES} files or {} GiB; list what it does not need in .gitignore", MAX_BYTES >> 30)]
    TooLarge,
    #[error("{0} is a link that leads out of the project; replace it with a file")]
    LinkOut(String),
    #[error(transparent)]
    Git(#[from] GitError),
}

fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> WorkspaceError {
    move |source| WorkspaceError::Unreadable { path: path.into(), source }
}

/// Bytes as text, whatever byte-order mark they start with.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}
