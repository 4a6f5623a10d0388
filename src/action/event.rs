//! The workflow's event, as far as it is read.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::github::{Comment, Issue, Label, Repository, User};

/// Any part may be missing: each event has its own, and a fork's pull request can come with none.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Payload {
    pub action: String,
    pub sender: Option<User>,
    pub repository: Option<Repository>,
    pub issue: Option<Issue>,
    pub comment: Option<Comment>,
    pub label: Option<Label>,
    pub changes: Edits,
    pub pull_request: Option<PullRequest>,
    /// A push that deleted its branch.
    pub deleted: bool,
}

#[derive(Debug, Clone, Default, Deserialize)]
pub struct Edits {
    pub body: Option<IgnoredAny>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct PullRequest {
    pub number: u64,
    #[serde(default)]
    pub title: String,
    pub body: Option<String>,
    pub head: Branch,
    pub base: Branch,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Branch {
    pub sha: String,
    /// None once a fork is deleted.
    pub repo: Option<Repository>,
}

impl PullRequest {
    pub fn is_from_fork(&self) -> bool {
        self.head.repo.as_ref().zip(self.base.repo.as_ref()).is_none_or(|(head, base)| head.full_name != base.full_name)
    }
}
