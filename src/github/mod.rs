//! GitHub's REST API, its artifact service and its cache, through octocrab.

mod artifacts;
mod cache;
mod client;
mod error;
mod http;
mod models;
mod pace;
mod server;
mod transport;

pub use self::http::root_cause;
pub use artifacts::ArtifactService;
pub use cache::CacheService;
pub use client::{GitHub, Reactable};
pub use error::GitHubError;
pub use models::{Comment, Issue, Label, Repository, User};
pub use server::{AddressError, IssueRef, RepoName, Server};
pub use transport::{USER_AGENT, connector};
