//! GitHub's REST API and its artifact service, through octocrab.

mod artifacts;
mod client;
mod error;
mod http;
mod models;
mod pace;
mod server;
mod transport;

pub use artifacts::ArtifactService;
pub use client::{GitHub, Reactable};
pub use error::GitHubError;
pub use models::{Comment, Issue, Label, Repository, User};
pub use server::{AddressError, IssueRef, RepoName, Server};
