//! Benches for other trees than the subject's: a release, an earlier commit, a fix.

use super::bench::Bench;
use super::checkout::Checkout;
use super::lab::Lab;
use super::subject::Subject;
use crate::git::{GitError, Repo};
use crate::report::Problem;
use crate::request::{Halt, RunError};
use crate::search::bisect::versions::{Tag, commit_in, releases, tag_of};
use crate::verdict::Status;
use crate::workspace::WorkspaceError;

/// The subject's history, by the names that people give to its commits.
pub struct Versions<'a> {
    pub repo: &'a Repo,
    tags: Vec<Tag>,
    project_name: &'a str,
}

impl<'a> Versions<'a> {
    /// `None` for a folder with no history.
    pub async fn of(subject: &'a Subject) -> Result<Option<Self>, Halt> {
        let Some(repo) = subject.history().await? else { return Ok(None) };
        Ok(Some(Self { repo, tags: repo.tags()?, project_name: &subject.name }))
    }

    /// The commit of a version, and its tag. The text is a stranger's, so git gets no more of it than hex digits.
    pub fn resolve(&self, version: &str) -> Option<(String, Option<String>)> {
        let tagged = tag_of(version, &self.tags, self.project_name);
        tagged.map(|tag| (tag.commit.clone(), Some(tag.name.clone()))).or_else(|| {
            let start = commit_in(version)?;
            Some((self.repo.resolve(&start).ok().filter(|commit| commit.starts_with(&start))?, None))
        })
    }

    pub fn releases(&self) -> Vec<&Tag> {
        releases(&self.tags, self.project_name)
    }
}

impl Lab<'_> {
    /// The inner error is a set-up that failed, which says something of the tree. The outer one does not.
    pub async fn try_bench(&self, checkout: Checkout) -> Result<Result<Bench<'_>, Problem>, Halt> {
        match self.bench(checkout).await {
            Err(Halt::Status(Status::SetupFailure, problem)) => Ok(Err(problem)),
            other => other.map(Ok),
        }
    }

    /// For another commit, with the files at `kept` as the subject has them. The inner error says why that commit must
    /// be skipped. A failure of Docker or git is no reason to skip.
    pub async fn bench_at(
        &self,
        repo: &Repo,
        commit: &str,
        kept: &[String],
    ) -> Result<Result<Bench<'_>, Problem>, Halt> {
        let tested = &self.subject.checkout;
        match async { self.try_bench(tested.sibling(repo, commit)?.with_files_of(tested, kept)?).await }.await {
            Err(Halt::Error(
                error @ (RunError::Git(GitError::NoSuchFolder { .. } | GitError::MissingSubmodule(_))
                | RunError::Workspace(WorkspaceError::TooLarge)),
            )) => Ok(Err(Problem::of_error(&error))),
            other => other,
        }
    }
}
