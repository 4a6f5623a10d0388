//! The reports of a sweep: open issues with a label, or the files of a folder.

use std::io;
use std::path::{Path, PathBuf};

use super::error::{MAX_REPORTS, SweepError};
use crate::github::{GitHub, GitHubError, IssueRef, Repository};
use crate::issue::{IssueText, MAX_REPORT_BYTES};
use crate::job::converse::Ticket;
use crate::report::sweep::{Row, order_of};
use crate::request::read_text;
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
}

async fn list_issues<'a>(github: &'a GitHub, repository: &Repository, label: &str) -> Result<Listed<'a>, GitHubError> {
    let repo = &repository.full_name;
    let entries = github.open_issues(repo, label).await?.into_iter().map(|issue| {
        let at = IssueRef { repo: repo.clone(), number: issue.number };
        let ticket = Box::new(Ticket { at, issue, repository: repository.clone() });
        BacklogEntry { id: ticket.at.number.to_string(), origin: EntryOrigin::Issue(github, ticket) }
    });
    let source = github.server.page(&repo.to_string()).as_str().to_lowercase();
    Ok(Listed { source, entries: entries.collect(), notes: Vec::new() })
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
            EntryOrigin::File(_) => Row::new(&self.id, None, text.map_or("", |text| title_of(&text.body))),
        }
    }

    /// Whether its result must stay out of a table that anyone may get to read.
    pub fn is_secret(&self, text: Option<&IssueText>) -> bool {
        match &self.origin {
            EntryOrigin::Issue(_, ticket) => !ticket.repository.private && ticket.issue.has_security_label(),
            EntryOrigin::File(_) => text.is_some_and(IssueText::has_security_label),
        }
    }

    pub async fn read(&self) -> Result<IssueText, (Status, String)> {
        match &self.origin {
            EntryOrigin::Issue(_, ticket) if ticket.issue.comments == Some(0) => Ok(ticket.text(&[], None)),
            EntryOrigin::Issue(github, ticket) => match github.comments(&ticket.at).await {
                Ok(comments) => Ok(ticket.text(&comments, None)),
                Err(error @ GitHubError::Gone { .. }) => Err((Status::InvalidReport, error.to_string())),
                Err(error) => Err((Status::InfrastructureFailure, error.to_string())),
            },
            EntryOrigin::File(path) => match read_text(path, "--reports", MAX_REPORT_BYTES) {
                Ok(body) => Ok(IssueText { body, ..IssueText::default() }),
                // The folders of this machine are nobody's business.
                Err(error) => {
                    Err((Status::InvalidReport, error.to_string().replace(&*path.to_string_lossy(), &self.id)))
                }
            },
        }
    }
}

/// That of the front matter, else the first line after it.
fn title_of(text: &str) -> &str {
    let text = text.trim_start();
    let (front_matter, rest) = text.strip_prefix("---").and_then(|text| text.split_once("\n---")).unwrap_or(("", text));
    let stated =
        front_matter.lines().find_map(|line| Some(line.strip_prefix("title:")?.trim().trim_matches(['"', '\''])));
    let mut lines = rest.split(['\n', '\r']).map(|line| line.trim_start_matches('#').trim());
    stated.or_else(|| lines.find(|line| !line.is_empty())).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::title_of;

    #[test]
    fn a_file_has_its_title_where_people_put_it() {
        for text in
            ["\r\n# Crash\r\nText", "Crash\rText", "---\r\ntitle: 'Crash'\r\n---\r\n# Bug", "---\na: b\n---\n\nCrash"]
        {
            assert_eq!(title_of(text), "Crash", "{text}");
        }
    }
}
