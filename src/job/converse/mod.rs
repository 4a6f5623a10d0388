//! What the `issue` command and the Action share: reading the issue, fetching the revision and publishing the result.

pub mod closing;
mod marker;
pub mod publish;

use jiff::Timestamp;

use super::dry_run::dry_run;
use super::interrupt::interruptible;
use super::links::with_links_of_issue;
use super::reproduce::reproduce;
use super::run::{Finished, give_up};
use crate::followup::names_patch;
use crate::git::remote::{self, Depth, FetchError, Remote};
use crate::github::{AddressError, Comment, GitHub, GitHubError, Issue, IssueRef, Repository};
use crate::issue::{IssueText, MAX_REPORT_BYTES};
use crate::prepare::Home;
use crate::report::Problem;
use crate::report::preview::Preview;
use crate::request::{ConfigSource, Deepen, KnownBug, Progress, Request, RunError, RunOptions, Source};
use marker::Marker;

#[derive(Debug, thiserror::Error)]
pub enum HostedError {
    #[error(transparent)]
    Address(#[from] AddressError),
    #[error(transparent)]
    GitHub(#[from] GitHubError),
    #[error(transparent)]
    Fetch(#[from] FetchError),
    #[error("{0} is a pull request. Name the issue that reports the bug.")]
    PullRequest(IssueRef),
    #[error(transparent)]
    Run(#[from] RunError),
}

impl HostedError {
    /// Whether GitHub or git failed, and not the request.
    pub fn is_infrastructure(&self) -> bool {
        use GitHubError::{BadToken, Gone, NotFound, Setup};
        match self {
            Self::GitHub(error) => !matches!(error, BadToken { .. } | Gone { .. } | NotFound { .. } | Setup(_)),
            Self::Fetch(error) => !matches!(error, FetchError::UnknownRevision { .. } | FetchError::Empty { .. }),
            Self::Address(_) | Self::PullRequest(_) | Self::Run(_) => false,
        }
    }

    /// The bundle that says so, if GitHub or git failed and a bundle can be written.
    pub async fn bundle(&self, name: &str, options: &RunOptions, progress: &dyn Progress) -> Option<Finished> {
        if !self.is_infrastructure() {
            return None;
        }
        let text = self.to_string();
        let (what, next_step) = text.rsplit_once(". ").unwrap_or((text.trim_end_matches('.'), "Try again."));
        let problem = Problem::new(format!("{what}."), next_step);
        give_up(name, problem, options, progress).await.inspect_err(|error| tracing::warn!("{error}")).ok()
    }

    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Run(error) => error.exit_code(),
            _ if self.is_infrastructure() => 1,
            _ => 2,
        }
    }
}

/// An issue, and the repository that it is about.
pub struct Ticket {
    pub at: IssueRef,
    pub issue: Issue,
    pub repository: Repository,
}

impl Ticket {
    /// Follows a transfer. A repository that is `known` is not asked for again.
    pub async fn read(github: &GitHub, at: &IssueRef, known: Option<&Repository>) -> Result<Self, HostedError> {
        let (at, issue) = github.issue(at).await?;
        if issue.is_pull_request() {
            return Err(HostedError::PullRequest(at));
        }
        let repository = match known.filter(|known| known.full_name == at.repo) {
            Some(known) => known.clone(),
            None => github.repository(&at.repo).await?,
        };
        Ok(Self { at, issue, repository })
    }

    /// The issue with its reporter's replies. With `as_of`, only those that have not changed since: the reporter must
    /// not be able to swap the code once a maintainer has approved it.
    pub fn text(&self, comments: &[Comment], as_of: Option<Timestamp>) -> IssueText {
        let title = self.issue.title.split_whitespace().collect::<Vec<_>>().join(" ");
        let body = format!("# {title}\n\n{}", self.issue.body.as_deref().unwrap_or_default());
        let stood = |comment: &Comment| as_of.is_none_or(|then| comment.updated_at.is_some_and(|at| at <= then));
        // With a personal token, the reporter may be the author of ReproForge's own comments.
        let is_reply = |comment: &Comment| self.issue.is_by(comment.user.as_ref()) && Marker::of(comment).is_none();

        let mut size = body.len();
        let newest_first = comments.iter().rev().filter(|comment| is_reply(comment) && stood(comment));
        let fitting = newest_first.map(Comment::text).take_while(|reply| {
            size += reply.len();
            size <= MAX_REPORT_BYTES
        });
        let mut replies: Vec<_> = fitting.map(str::to_owned).collect();
        replies.reverse();
        let reported_at = self.issue.created_at.map(|at| at.to_string());
        IssueText {
            body,
            replies,
            reported_at,
            url: Some(self.issue.html_url.clone()),
            author: self.issue.user.as_ref().map(|user| user.login.clone()),
            security_label: self.issue.has_security_label(),
            ..IssueText::default()
        }
    }

    /// What ReproForge's own comment remembers of this issue. Anyone can paste a marker, even one of another issue.
    pub async fn known(&self, github: &GitHub, comments: &[Comment]) -> Result<Option<KnownBug>, GitHubError> {
        let is_this =
            |known: &KnownBug| known.issue.as_ref().is_some_and(|url| url.eq_ignore_ascii_case(&self.issue.html_url));
        let mut all = Vec::new();
        for comment in comments.iter().rev() {
            let known = Marker::of(comment).and_then(|marker| KnownBug::of_word(&marker.memory?)).filter(is_this);
            if known.is_some() && github.is_by_us(comment).await? {
                all.extend(known);
            }
        }
        Ok(all.into_iter().reduce(KnownBug::joined))
    }
}

/// What is to be run.
pub struct Order {
    pub repository: Repository,
    /// `options.revision` comes before it, and the default branch after.
    pub revision: Option<String>,
    /// Where the configuration is read, if not on the default branch. An old tag has none, and a pull request's own is
    /// not to be trusted.
    pub config_revision: Option<String>,
    pub issue: Option<IssueText>,
    /// What that issue remembers.
    pub known: Option<KnownBug>,
    pub stranger: bool,
}

impl Order {
    pub async fn run(
        self,
        github: &GitHub,
        options: RunOptions,
        progress: &dyn Progress,
    ) -> Result<Finished, HostedError> {
        progress.stage(&format!("Fetching {}", self.repository.full_name));
        let request = interruptible(self.fetch(github, options)).await??;
        Ok(reproduce(request, progress).await?)
    }

    pub async fn dry_run(
        self,
        github: &GitHub,
        options: RunOptions,
        progress: &dyn Progress,
    ) -> Result<Preview, HostedError> {
        progress.stage(&format!("Fetching {}", self.repository.full_name));
        Ok(dry_run(interruptible(self.fetch(github, options)).await??)?)
    }

    pub async fn fetch(mut self, github: &GitHub, mut options: RunOptions) -> Result<Request, HostedError> {
        if let Some(text) = options.annotate(self.issue.take())? {
            self.issue = Some(with_links_of_issue(text, &options, &github.server, &self.repository).await?);
        }
        let cache = Home::open()?.repositories();
        let remote = remote_of(github, &self.repository);
        options.known = self.known;

        // GitHub serves the commits of every fork under the repository's own address.
        options.foreign_code |= options.revision.is_some() || (self.issue.is_some() && self.revision.is_some());
        let revision = options.revision.take().or(self.revision);
        let tested = remote::fetch(&cache, &remote, revision.as_deref(), Depth::Shallow).await?;
        let config = if revision == self.config_revision || options.config.is_some() {
            ConfigSource::Tree
        } else {
            let fetched = remote::fetch(&cache, &remote, self.config_revision.as_deref(), Depth::Shallow).await?;
            ConfigSource::Revision(fetched.commit)
        };
        // A name in the cache may be out of date, and a pull request's commits are on no branch.
        if let Some(fix) = options.fix.as_mut().filter(|fix| !names_patch(fix)) {
            match remote::fetch(&cache, &remote, Some(fix), Depth::Shallow).await {
                Ok(fetched) => *fix = fetched.commit,
                // The fix check says so, and the verdict stays.
                Err(FetchError::UnknownRevision { .. }) => {}
                Err(error) => return Err(error.into()),
            }
        }
        options.revision = Some(tested.commit.clone());
        options.output.get_or_insert_with(|| ".reproforge".into());
        let source = Source { path: tested.path, remote: Some(remote.url.to_string()) };
        let deepen = Some(Deepen::new(cache, remote, tested.commit));
        Ok(Request { source, issue: self.issue, config, options, stranger: self.stranger, deepen })
    }
}

fn remote_of(github: &GitHub, repository: &Repository) -> Remote {
    let url = github.server.page(&format!("{}.git", repository.full_name));
    Remote { url, token: github.server.token.clone(), private: repository.private }
}

/// Whether `revision` is the tip of the default branch.
pub async fn is_newest(github: &GitHub, repository: &Repository, revision: Option<&str>) -> Result<bool, HostedError> {
    let tip =
        remote::fetch(&Home::open()?.repositories(), &remote_of(github, repository), None, Depth::Shallow).await?;
    Ok(revision == Some(&tip.commit))
}
