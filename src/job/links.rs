//! Gives a report what it links to, before anything reads it.

use super::interrupt::interruptible;
use crate::git::Repo;
use crate::github::{RepoName, Repository, Server};
use crate::issue::{IssueText, Linked, mentions};
use crate::links::{self, Tracker};
use crate::request::{Request, RunError, RunOptions};

/// For an issue of this repository, whose links are followed unless the operator says otherwise.
pub async fn with_links_of_issue(
    text: IssueText,
    options: &RunOptions,
    server: &Server,
    repository: &Repository,
) -> Result<IssueText, RunError> {
    let tracker = Tracker { server, repository: Some(&repository.full_name), is_private: repository.private };
    with_links(text, options, Some(&tracker).filter(|_| options.follow_links != Some(false))).await
}

/// For a report file, which belongs to no repository, so that no link gets a token.
pub async fn with_links_of_file(mut request: Request) -> Result<Request, RunError> {
    let Some(text) = request.issue.take() else { return Ok(request) };
    let server = (request.options.follow_links == Some(true))
        .then(|| Server::configured(|name| std::env::var(name).ok(), None))
        .transpose()
        .map_err(|error| RunError::Operator(error.to_string()))?;
    let origin = Repo::of_folder(&request.source.path).ok().flatten().and_then(|repo| repo.origin());
    let own =
        request.source.remote.clone().or(origin).and_then(|url| RepoName::locate(&url).ok()).map(|(name, _)| name);
    let tracker = server.as_ref().map(|server| Tracker { server, repository: own.as_ref(), is_private: false });
    Ok(Request { issue: Some(with_links(text, &request.options, tracker.as_ref()).await?), ..request })
}

/// What a stored run has opened stays as it was then.
async fn with_links(
    text: IssueText,
    options: &RunOptions,
    tracker: Option<&Tracker<'_>>,
) -> Result<IssueText, RunError> {
    let mut linked = text.linked.clone();
    for path in &options.attach {
        linked.push(links::attach(path).map_err(|cause| RunError::Attachment { path: path.clone(), cause })?);
    }
    if let Some(tracker) = tracker {
        let mut all = mentions(&text);
        linked.retain(|known| known.problem.is_none());
        let is_it = |address: &str, known: &Linked| format!("/{address}").ends_with(&format!("/{}", known.address));
        all.retain(|mention| !linked.iter().any(|known| is_it(&mention.address, known)));
        linked.extend(interruptible(links::follow(&all, tracker)).await?);
    }
    Ok(IssueText { linked, ..text })
}
