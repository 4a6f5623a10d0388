//! The reports of a sweep: open issues with a label, or the files of a folder.

use std::io;
use std::path::{Path, PathBuf};

use super::error::{MAX_REPORTS, SweepError};
use crate::github::{GitHub, GitHubError, Issue, IssueRef, Repository};
use crate::issue::{IssueText, MAX_REPORT_BYTES};
use crate::job::converse::Ticket;
use crate::report::issue::IssueFacts;
use crate::report::sweep::{Row, Shard, order_of};
use crate::request::{KnownBug, read_text};
use crate::verdict::Status;

const SUFFIXES: [&str; 3] = ["md", "markdown", "txt"];

pub enum Backlog<'a> {
    Issues { github: &'a GitHub, repository: Repository, label: String },
    Folder(PathBuf),
}

pub(super) struct Listed<'a> {
    /// Tells this backlog's ids from those of any other.
    pub source: String,
    pub entries: Vec<BacklogEntry<'a>>,
    pub notes: Vec<String>,
}

pub(super) struct BacklogEntry<'a> {
    pub id: String,
    pub origin: EntryOrigin<'a>,
}

pub(super) enum EntryOrigin<'a> {
    Issue(&'a GitHub, Box<Ticket>),
    File(PathBuf),
}

impl<'a> Backlog<'a> {
    /// `output` holds Markdown too, and may lie among the reports.
    pub(super) async fn list(&self, output: &Path) -> Result<Listed<'a>, SweepError> {
        let mut listing = match self {
            Self::Issues { github, repository, label } => list_issues(github, repository, label).await?,
            Self::Folder(folder) => list_files(folder, output)?,
        };
        listing.entries.sort_by_cached_key(|entry| order_of(&entry.id));
        // An issue that is opened while the pages are read pushes another onto two of them.
        listing.entries.dedup_by(|a, b| a.id == b.id);
        Ok(listing)
    }

    /// The issues of this shard that were closed as done, and whose bug ReproForge has seen.
    pub(super) async fn closed(&self, shard: Option<Shard>) -> Result<Vec<BacklogEntry<'a>>, GitHubError> {
        let Self::Issues { github, repository, label } = self else { return Ok(Vec::new()) };
        let mut watched = Vec::new();
        for issue in github.closed_issues(&repository.full_name, label).await? {
            let is_ours = shard.is_none_or(|shard| shard.holds(&issue.number.to_string()));
            if is_ours && issue.is_closed() && !issue.is_dismissed() && !issue.has_security_label() {
                let entry = issue_entry(github, repository, issue);
                let is_known = entry.read().await.is_ok_and(|(_, known)| known.is_some());
                watched.extend(is_known.then_some(entry));
            }
        }
        Ok(watched)
    }
}

async fn list_issues<'a>(github: &'a GitHub, repository: &Repository, label: &str) -> Result<Listed<'a>, GitHubError> {
    let repo = &repository.full_name;
    let entries =
        github.open_issues(repo, label).await?.into_iter().map(|issue| issue_entry(github, repository, issue));
    let source = github.server.page(&repo.to_string()).as_str().to_lowercase();
    Ok(Listed { source, entries: entries.collect(), notes: Vec::new() })
}

fn issue_entry<'a>(github: &'a GitHub, repository: &Repository, issue: Issue) -> BacklogEntry<'a> {
    let at = IssueRef { repo: repository.full_name.clone(), number: issue.number };
    let ticket = Box::new(Ticket { at, issue, repository: repository.clone() });
    BacklogEntry { id: ticket.at.number.to_string(), origin: EntryOrigin::Issue(github, ticket) }
}

fn list_files(given: &Path, output: &Path) -> Result<Listed<'static>, SweepError> {
    let unreadable = |source| SweepError::Unreadable { path: given.into(), flag: "--reports", source };
    let folder = given.canonicalize().and_then(|real| real.read_dir().map(|_| real)).map_err(unreadable)?;
    let output = output.to_owned();
    let mut walk = ignore::WalkBuilder::new(&folder);
    walk.standard_filters(false).hidden(true).filter_entry(move |found| found.path() != output);

    let (mut entries, mut others) = (Vec::new(), 0);
    for found in walk.build() {
        let found = found.map_err(io::Error::other).map_err(unreadable)?;
        let suffix = found.path().extension().unwrap_or_default();
        match found.file_type() {
            Some(kind) if kind.is_dir() => {}
            // A link could lead to any file of this machine, whose text would end up in a bundle.
            Some(kind) if kind.is_file() && SUFFIXES.iter().any(|known| suffix.eq_ignore_ascii_case(known)) => {
                let id = found.path().strip_prefix(&folder).unwrap_or(found.path()).to_string_lossy().into();
                entries.push(BacklogEntry { id, origin: EntryOrigin::File(found.into_path()) });
            }
            _ => others += 1,
        }
        if entries.len() + others > MAX_REPORTS {
            return Err(SweepError::TooManyFiles(given.into()));
        }
    }
    if entries.is_empty() {
        return Err(SweepError::NoReports(given.into()));
    }
    let left_out = format!("Left out, as links or as files that do not end in .md, .markdown or .txt: {others}.");
    let notes = Vec::from_iter((others > 0).then_some(left_out));
    Ok(Listed { source: folder.to_string_lossy().into(), entries, notes })
}

impl BacklogEntry<'_> {
    /// A row with no result yet.
    pub fn row(&self, text: Option<&IssueText>) -> Row {
        match &self.origin {
            EntryOrigin::Issue(_, ticket) => Row::new(&self.id, Some(&ticket.issue.html_url), &ticket.issue.title),
            EntryOrigin::File(_) => Row::new(&self.id, None, &text.map(IssueFacts::of).unwrap_or_default().title),
        }
    }

    /// Whether its result must stay out of a table that anyone may get to read.
    pub fn is_secret(&self, text: Option<&IssueText>) -> bool {
        match &self.origin {
            EntryOrigin::Issue(_, ticket) => !ticket.repository.private && ticket.issue.has_security_label(),
            EntryOrigin::File(_) => text.is_some_and(IssueText::has_security_label),
        }
    }

    pub fn is_closed(&self) -> bool {
        matches!(&self.origin, EntryOrigin::Issue(_, ticket) if ticket.issue.is_closed())
    }

    /// With what its issue remembers.
    pub async fn read(&self) -> Result<(IssueText, Option<KnownBug>), (Status, String)> {
        match &self.origin {
            EntryOrigin::Issue(github, ticket) => read_issue(github, ticket).await.map_err(|error| match error {
                GitHubError::Gone { .. } => (Status::InvalidReport, error.to_string()),
                _ => (Status::InfrastructureFailure, error.to_string()),
            }),
            EntryOrigin::File(path) => match read_text(path, "--reports", MAX_REPORT_BYTES) {
                Ok(body) => Ok((IssueText { body, ..IssueText::default() }, None)),
                // The folders of this machine are nobody's business.
                Err(error) => {
                    Err((Status::InvalidReport, error.to_string().replace(&*path.to_string_lossy(), &self.id)))
                }
            },
        }
    }
}

async fn read_issue(github: &GitHub, ticket: &Ticket) -> Result<(IssueText, Option<KnownBug>), GitHubError> {
    let comments = if ticket.issue.comments == Some(0) { Vec::new() } else { github.comments(&ticket.at).await? };
    let mut known = ticket.known(github, &comments).await?;
    known.iter_mut().for_each(|known| known.is_only_watched = ticket.issue.is_closed() && known.fixed_by.is_some());
    Ok((ticket.text(&comments, None), known))
}
