//! Repositories, through git2.

pub mod apply;
mod dates;
mod export;
pub mod history;
mod index;
pub mod merge;
mod patch;
mod program;
pub mod remote;
mod repository;
#[cfg(test)]
pub mod testing;

pub use export::{Blob, FileMode, Listing};
pub use patch::{FileChange, FileVersion, patch};
pub use repository::{GitError, Repo, blob_id, web_address};
