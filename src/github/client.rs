//! Issues, permissions, comments, reactions and labels.

use backon::BackoffBuilder;
use http::{Method, StatusCode};
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::sync::OnceCell;

use super::http::{Call, Connection, PAUSES};
use super::{Comment, GitHubError, Issue, IssueRef, Label, RepoName, Repository, Server, User};

const MAX_PAGES: usize = 100;
const WORKFLOWS_LOGIN: &str = "github-actions[bot]";

#[derive(Deserialize)]
struct Event {
    event: String,
    actor: Option<User>,
    label: Option<Label>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reactable {
    Issue(u64),
    Comment(u64),
}

pub struct GitHub {
    pub server: Server,
    connection: Connection,
    login: OnceCell<Option<String>>,
}

impl GitHub {
    pub fn new(server: Server) -> Result<Self, GitHubError> {
        Ok(Self {
            connection: Connection::new(server.api.as_str(), server.token.as_ref())?,
            server,
            login: OnceCell::new(),
        })
    }

    /// For work that is left alone: spaces out the writes, and waits for a spent rate limit to be renewed. `sharers`
    /// processes use the token at once.
    pub fn take_time(&self, sharers: u32) {
        // Without a token, the limit is so low that waiting would take days.
        if self.server.token.is_some() {
            self.connection.take_time(sharers);
        }
    }

    pub async fn repository(&self, repo: &RepoName) -> Result<Repository, GitHubError> {
        self.get(format!("read {repo}"), format!("/repos/{repo}")).await
    }

    /// The issue and where it is now, which for a transferred one is not where it was asked for.
    pub async fn issue(&self, at: &IssueRef) -> Result<(IssueRef, Issue), GitHubError> {
        let issue: Issue = self.get(format!("read {at}"), route(at, "")).await?;
        let now_at = IssueRef::parse(&issue.html_url, None).map_or_else(|_| at.clone(), |(now_at, _)| now_at);
        Ok((now_at, issue))
    }

    /// The open issues that have `label`, without pull requests.
    pub async fn open_issues(&self, repo: &RepoName, label: &str) -> Result<Vec<Issue>, GitHubError> {
        let route = format!("/repos/{repo}/issues?state=open&sort=created&direction=asc{}", label_filter(label));
        Ok(labelled(self.get_all(format!("list the issues of {repo}"), route).await?, label))
    }

    /// Of the closed issues that have `label`, the hundred that changed last.
    pub async fn closed_issues(&self, repo: &RepoName, label: &str) -> Result<Vec<Issue>, GitHubError> {
        let route = format!("/repos/{repo}/issues?state=closed&sort=updated&per_page=100{}", label_filter(label));
        Ok(labelled(self.get(format!("list the closed issues of {repo}"), route).await?, label))
    }

    /// Oldest first.
    pub async fn comments(&self, at: &IssueRef) -> Result<Vec<Comment>, GitHubError> {
        self.get_all(format!("read the comments of {at}"), route(at, "/comments")).await
    }

    /// The ids of a commit's parents.
    pub async fn parents(&self, repo: &RepoName, commit: &str) -> Result<Vec<String>, GitHubError> {
        #[derive(Deserialize)]
        struct Commit {
            sha: String,
            #[serde(default)]
            parents: Vec<Commit>,
        }
        let route = format!("/repos/{repo}/git/commits/{}", segment(commit));
        let commit: Commit = self.get(format!("read the commit {commit}"), route).await?;
        Ok(commit.parents.into_iter().map(|parent| parent.sha).collect())
    }

    /// Whether `login` may triage or write. An author's association with the repository does not tell.
    pub async fn may_triage(&self, repo: &RepoName, login: &str) -> Result<bool, GitHubError> {
        #[derive(Deserialize)]
        struct Access {
            permission: String,
            role_name: Option<String>,
            #[serde(default)]
            user: serde_json::Value,
        }
        let route = format!("/repos/{repo}/collaborators/{}/permission", segment(login));
        match self.get::<Access>(format!("read the permission of {login}"), route).await {
            Ok(access) => Ok(matches!(access.permission.as_str(), "admin" | "maintain" | "write")
                || access.role_name.as_deref() == Some("triage")
                // A custom role has a name of its own.
                || access.user["permissions"]["triage"] == true),
            Err(GitHubError::Forbidden { .. } | GitHubError::NotFound { .. }) => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Who last put `label` on the issue.
    pub async fn labeller(&self, at: &IssueRef, label: &str) -> Result<Option<User>, GitHubError> {
        let events = self.events(at).await?;
        let put_on = |event: &Event| event.event == "labeled" && event.label.as_ref().is_some_and(|l| l.is(label));
        Ok(events.into_iter().rfind(put_on).and_then(|event| event.actor))
    }

    pub async fn was_reopened(&self, at: &IssueRef) -> Result<bool, GitHubError> {
        Ok(self.events(at).await?.iter().any(|event| event.event == "reopened"))
    }

    async fn events(&self, at: &IssueRef) -> Result<Vec<Event>, GitHubError> {
        self.get_all(format!("read the events of {at}"), route(at, "/events")).await
    }

    pub async fn close_as_completed(&self, at: &IssueRef) -> Result<(), GitHubError> {
        let state = json!({"state": "closed", "state_reason": "completed"});
        self.connection
            .send(&Call::new(format!("close {at}"), Method::PATCH, route(at, "")).json(&state))
            .await
            .map(drop)
    }

    /// The merged pull request that brought a commit.
    pub async fn pull_request_of(&self, repo: &RepoName, commit: &str) -> Result<Option<u64>, GitHubError> {
        #[derive(Deserialize)]
        struct Pull {
            number: u64,
            merged_at: Option<String>,
        }
        let route = format!("/repos/{repo}/commits/{}/pulls", segment(commit));
        let pulls: Vec<Pull> = self.get(format!("find the pull request of {commit}"), route).await?;
        Ok(pulls.into_iter().find(|pull| pull.merged_at.is_some()).map(|pull| pull.number))
    }

    pub async fn react(&self, repo: &RepoName, to: Reactable) -> Result<(), GitHubError> {
        let route = match to {
            Reactable::Issue(number) => format!("/repos/{repo}/issues/{number}/reactions"),
            Reactable::Comment(id) => format!("/repos/{repo}/issues/comments/{id}/reactions"),
        };
        let call = Call::new("add a reaction", Method::POST, route).json(&json!({"content": "eyes"}));
        self.connection.send_once(&call).await.map(drop)
    }

    /// Those of `comments` that this token wrote. Anyone can paste a marker, so the author decides.
    pub async fn own(&self, mut comments: Vec<Comment>) -> Result<Vec<Comment>, GitHubError> {
        if comments.is_empty() {
            return Ok(comments);
        }
        let login = self.login().await?;
        let is_own = |author: &User| login.as_ref().map_or(author.is_bot(), |login| author.login == *login);
        comments.retain(|comment| comment.user.as_ref().is_some_and(is_own));
        Ok(comments)
    }

    /// Whether this token's user or one of the repository's own workflows wrote it. Another app's bot will not do.
    pub async fn is_by_us(&self, comment: &Comment) -> Result<bool, GitHubError> {
        let Some(author) = &comment.user else { return Ok(false) };
        Ok(author.login == WORKFLOWS_LOGIN || self.login().await?.as_ref() == Some(&author.login))
    }

    async fn login(&self) -> Result<Option<String>, GitHubError> {
        self.login.get_or_try_init(|| self.ask_login()).await.cloned()
    }

    /// None for the token of a workflow or an app, which may not ask.
    async fn ask_login(&self) -> Result<Option<String>, GitHubError> {
        if self.server.token.as_ref().is_none_or(|token| token.expose_secret().starts_with("ghs_")) {
            return Ok(None);
        }
        match self.get::<User>("name the token's user".into(), "/user".into()).await {
            Ok(user) => Ok(Some(user.login)),
            Err(GitHubError::Forbidden { .. } | GitHubError::NotFound { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// A call that failed may have made the comment all the same, so it is looked for before it is sent again.
    pub async fn add_comment(&self, at: &IssueRef, body: &str) -> Result<Comment, GitHubError> {
        let task = format!("comment on {at}");
        let call = Call::new(&task, Method::POST, route(at, "/comments")).json(&json!({"body": body}));
        let mut pauses = PAUSES.build();
        loop {
            let error = match self.connection.send_once(&call).await {
                Ok(reply) if reply.status == StatusCode::CREATED => return reply.json(),
                // A redirect has turned the POST into a GET.
                Ok(_) => return Err(GitHubError::Moved { task }),
                Err(error @ GitHubError::Unavailable { .. }) => error,
                Err(error) => return Err(error),
            };
            let pause = pauses.next();
            tokio::time::sleep(pause.unwrap_or_default()).await;
            let mut same = self.comments(at).await?;
            same.retain(|comment| comment.text().trim() == body.trim());
            match self.own(same).await?.pop() {
                Some(comment) => return Ok(comment),
                None if pause.is_none() => return Err(error),
                None => {}
            }
        }
    }

    pub async fn edit_comment(&self, at: &IssueRef, id: u64, body: &str) -> Result<Comment, GitHubError> {
        let route = format!("/repos/{}/issues/comments/{id}", at.repo);
        let call = Call::new(format!("update the comment on {at}"), Method::PATCH, route).json(&json!({"body": body}));
        self.connection.send(&call).await?.json()
    }

    /// Returns all the labels that the issue then has.
    pub async fn add_label(&self, at: &IssueRef, name: &str) -> Result<Vec<Label>, GitHubError> {
        let call = Call::new(format!("label {at}"), Method::POST, route(at, "/labels"));
        self.connection.send(&call.json(&json!({"labels": [name]}))).await?.json()
    }

    pub async fn remove_label(&self, at: &IssueRef, name: &str) -> Result<(), GitHubError> {
        let route = route(at, &format!("/labels/{}", segment(name)));
        match self.connection.send(&Call::new(format!("take a label off {at}"), Method::DELETE, route)).await {
            Ok(_) | Err(GitHubError::NotFound { .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }

    async fn get<T: DeserializeOwned>(&self, task: String, route: String) -> Result<T, GitHubError> {
        self.connection.send(&Call::new(task, Method::GET, route)).await?.json()
    }

    async fn get_all<T: DeserializeOwned>(&self, task: String, route: String) -> Result<Vec<T>, GitHubError> {
        let joint = if route.contains('?') { '&' } else { '?' };
        let (mut items, mut page) = (Vec::new(), format!("{route}{joint}per_page=100"));
        for _ in 0..MAX_PAGES {
            let reply = self.connection.send(&Call::new(&task, Method::GET, page)).await?;
            items.append(&mut reply.json()?);
            let Some(next) = reply.next_page() else { return Ok(items) };
            if !url::Url::parse(&next).is_ok_and(|next| next.origin() == self.server.api.origin()) {
                return Err(GitHubError::Unreadable { task, reason: "its next page is on another server".into() });
            }
            page = next;
        }
        Err(GitHubError::Unreadable { task, reason: format!("it has more than {MAX_PAGES} pages") })
    }
}

/// GitHub would take a comma for the end of a name.
fn label_filter(label: &str) -> String {
    if label.contains(',') { String::new() } else { format!("&labels={}", segment(label)) }
}

fn labelled(mut issues: Vec<Issue>, label: &str) -> Vec<Issue> {
    issues.retain(|issue| !issue.is_pull_request() && issue.labels.iter().any(|has| has.is(label)));
    issues
}

fn route(issue: &IssueRef, rest: &str) -> String {
    format!("/repos/{}/issues/{}{rest}", issue.repo, issue.number)
}

fn segment(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>().replace('+', "%20")
}
