//! Benches for other trees than the subject's: a release, an earlier commit, a fix.

use super::bench::Bench;
use super::checkout::Checkout;
use super::dating::past_bench;
use super::lab::Lab;
use super::subject::Subject;
use crate::git::{GitError, Repo};
use crate::report::Problem;
use crate::request::{Halt, RunError};
use crate::search::bisect::versions::{Tag, commit_in, newest_first, releases, tag_of};
use crate::verdict::Status;
use crate::workspace::WorkspaceError;

const SECONDS_IN_A_DAY: i64 = 24 * 60 * 60;

/// The commits that a reporter may have had at some time.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Day {
    /// The tip of the branch.
    pub branch: Option<String>,
    /// The newest release.
    pub release: Option<String>,
}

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

    /// The project as it stood `at` that time. `tested` is a full id. Where it is the older of the two, the default
    /// branch takes its place, unless that had moved on by no more than a day.
    pub fn on_day(&self, tested: &str, at: jiff::Timestamp) -> Result<Day, GitError> {
        let (repo, second) = (self.repo, at.as_second());
        let mut branch = repo.last_by(tested, second)?;
        if let Some(own) = branch.as_ref().filter(|own| own.commit == tested)
            && let Ok(head) = repo.resolve("HEAD")
            && let Some(later) = repo.last_by(&head, second)?
            && later.second - own.second > SECONDS_IN_A_DAY
        {
            branch = Some(later);
        }
        let was_made = |tag: &&Tag| repo.tagged_at(&tag.name).is_some_and(|made| made <= second);
        let release = newest_first(&self.tags, self.project_name).into_iter().find(was_made);
        Ok(Day { branch: branch.map(|dated| dated.commit), release: release.map(|tag| tag.commit.clone()) })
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
        match async {
            Box::pin(past_bench(self, repo, tested.sibling(repo, commit)?.with_files_of(tested, kept)?)).await
        }
        .await
        {
            Err(Halt::Error(
                error @ (RunError::Git(GitError::NoSuchFolder { .. } | GitError::MissingSubmodule(_))
                | RunError::Workspace(WorkspaceError::TooLarge)),
            )) => Ok(Err(Problem::of_error(&error))),
            other => other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::testing::Scratch;

    fn noon(day: u8) -> String {
        format!("2024-03-{day:02}T12:00:00Z")
    }

    fn commit(scratch: &Scratch, day: u8) -> String {
        scratch.git_on(&noon(day), &["commit", "-q", "--allow-empty", "-m", "A change"]);
        scratch.git(&["rev-parse", "HEAD"])
    }

    fn on_day(scratch: &Scratch, tested: &str, day: u8) -> Day {
        let repo = scratch.repo();
        let versions = Versions { tags: repo.tags().unwrap(), repo: &repo, project_name: "shop" };
        versions.on_day(tested, noon(day).parse().unwrap()).unwrap()
    }

    #[test]
    fn the_branch_of_a_day_lacks_what_was_merged_later() {
        let scratch = Scratch::new();
        let [first, second] = [2, 4].map(|day| commit(&scratch, day));
        scratch.git(&["checkout", "-q", "-b", "side"]);
        commit(&scratch, 6);
        scratch.git(&["checkout", "-q", "main"]);
        scratch.git_on(&noon(9), &["merge", "-q", "--no-ff", "-m", "Join", "side"]);
        let merge = scratch.git(&["rev-parse", "HEAD"]);
        let branches = [1, 3, 4, 8, 20].map(|day| on_day(&scratch, &merge, day).branch);
        assert_eq!(branches, [None, Some(first), Some(second.clone()), Some(second), Some(merge)]);
    }

    #[test]
    fn an_old_revision_gives_way_to_a_default_branch_that_is_more_than_a_day_newer() {
        let scratch = Scratch::new();
        let [tested, _, later, _] = [2, 3, 5, 9].map(|day| commit(&scratch, day));
        assert_eq!([4, 8].map(|day| on_day(&scratch, &tested, day).branch), [Some(tested), Some(later)]);
    }

    #[test]
    fn the_release_of_a_day_is_the_highest_that_was_tagged_by_then() {
        let scratch = Scratch::new();
        let [old, new, backport, candidate] = [2, 4, 8, 9].map(|day| commit(&scratch, day));
        scratch.git(&["tag", "v1.9.0", &old]);
        scratch.git_on(&noon(6), &["tag", "-a", "-m", "A release", "v1.10.0", &new]);
        scratch.git(&["tag", "v1.9.1", &backport]);
        scratch.git(&["tag", "v2.0.0rc1", &candidate]);
        let releases = [1, 5, 6, 20].map(|day| on_day(&scratch, &candidate, day).release);
        assert_eq!(releases, [None, Some(old), Some(new.clone()), Some(new)]);
    }
}
