//! The few fields that are read of GitHub's objects. octocrab's own models reject valid answers, such as a deleted user.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::RepoName;

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct User {
    pub login: String,
    #[serde(rename = "type", default)]
    kind: String,
}

impl User {
    pub fn is_bot(&self) -> bool {
        self.kind == "Bot" || self.login.ends_with("[bot]")
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Label {
    pub name: String,
}

impl Label {
    /// GitHub ignores the case of a label's name.
    pub fn is(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.to_lowercase()
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Repository {
    pub full_name: RepoName,
    #[serde(default)]
    pub private: bool,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Issue {
    pub number: u64,
    pub html_url: String,
    pub title: String,
    pub body: Option<String>,
    pub user: Option<User>,
    #[serde(default)]
    pub labels: Vec<Label>,
    pub created_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    state: Option<String>,
    state_reason: Option<String>,
    /// How many it has.
    pub comments: Option<u64>,
    pull_request: Option<IgnoredAny>,
}

impl Issue {
    pub fn is_pull_request(&self) -> bool {
        self.pull_request.is_some()
    }

    pub fn is_closed(&self) -> bool {
        self.state.as_deref() == Some("closed")
    }

    /// Closed with no claim that it is fixed.
    pub fn is_dismissed(&self) -> bool {
        self.is_closed() && matches!(self.state_reason.as_deref(), Some("not_planned" | "duplicate"))
    }

    pub fn is_by(&self, user: Option<&User>) -> bool {
        self.user.as_ref().zip(user).is_some_and(|(reporter, user)| reporter.login == user.login)
    }

    pub fn has_security_label(&self) -> bool {
        self.labels.iter().any(|label| crate::issue::is_security_label(&label.name))
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Comment {
    pub id: u64,
    pub html_url: String,
    body: Option<String>,
    pub user: Option<User>,
    pub updated_at: Option<Timestamp>,
}

impl Comment {
    pub fn text(&self) -> &str {
        self.body.as_deref().unwrap_or_default()
    }
}
