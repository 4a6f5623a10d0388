//! Says where the commits of a search lie: in which pull request, in which release, and in which order.

use std::collections::HashMap;

use jiff::Timestamp;

use super::survey::CommitSurvey;
use crate::git::{GitError, Repo};
use crate::report::history::{Release, Waypoint};
use crate::search::bisect::versions::{Tag, is_final, newest_first, thinned};

/// Clocks differ, so a tag may seem a little older than a commit that it has.
const SLACK_SECONDS: i64 = 24 * 60 * 60;
const MOST_UNTRIED_RELEASES: usize = 8;

pub fn mark(survey: &mut CommitSurvey) -> Result<(), GitError> {
    let (repo, name) = (survey.versions.repo, &survey.case.lab.subject.name);
    let tags: Vec<Tag> = survey.versions.releases().into_iter().cloned().collect();
    let releases = newest_first(&tags, name);
    if let Some(bisect) = &mut survey.found.bisect
        && let Some(commit) = bisect.first_bad.clone().or(bisect.fixed_by.clone())
    {
        bisect.pull_request = pull_request(repo, &commit, &survey.head)?;
        bisect.first_release = first_release(repo, &commit, &releases)?;
    }
    survey.found.line = line(survey, &releases)?;
    Ok(())
}

/// By the words that GitHub gives to a merge or a squashed commit.
fn pull_request(repo: &Repo, commit: &str, head: &str) -> Result<Option<u64>, GitError> {
    let branch = [vec![head.to_owned()], repo.ancestors(head, true)?].concat();
    let having = branch.partition_point(|later| repo.is_ancestor(commit, later).unwrap_or(false));
    let number = |commit: &str| {
        let subject = repo.subject(commit).ok()?;
        let found = pattern!(r"^Merge pull request #(\d+) |\(#(\d+)\)$").captures(&subject)?;
        found.get(1).or(found.get(2))?.as_str().parse().ok()
    };
    Ok(branch[..having].last().and_then(|merge| number(merge)).or_else(|| number(commit)))
}

/// A pre-release counts only while no other has the commit.
fn first_release(repo: &Repo, commit: &str, newest_first: &[&Tag]) -> Result<Option<Release>, GitError> {
    let made = committed(repo, commit)?;
    let dated = newest_first.iter().rev().filter_map(|tag| Some((*tag, repo.tagged_at(&tag.name)?)));
    let mut dated: Vec<(&Tag, i64)> = dated.filter(|(_, at)| at.saturating_add(SLACK_SECONDS) >= made).collect();
    dated.sort_by_key(|(tag, at)| (!is_final(&tag.name), *at));
    let first = dated.into_iter().find(|(tag, _)| repo.is_ancestor(commit, &tag.commit).unwrap_or(false));
    Ok(first.map(|(tag, at)| Release { name: tag.name.clone(), released_at: moment(at).to_string() }))
}

/// The commits that were tried and the releases among them, oldest first.
fn line(survey: &CommitSurvey, newest_first: &[&Tag]) -> Result<Vec<Waypoint>, GitError> {
    let (repo, head) = (survey.versions.repo, &survey.head);
    let mut tried: HashMap<String, _> = survey.tried().map(|tried| (tried.commit.clone(), tried)).collect();
    if tried.keys().all(|commit| commit == head) {
        return Ok(Vec::new());
    }
    let names: HashMap<&String, &String> = newest_first.iter().rev().map(|tag| (&tag.commit, &tag.name)).collect();
    let mut commits = [vec![head.clone()], repo.ancestors(head, false)?].concat();
    commits.truncate(commits.iter().rposition(|commit| tried.contains_key(commit)).map_or(0, |oldest| oldest + 1));
    let first = survey.found.bisect.as_ref().and_then(|bisect| Some(&bisect.first_release.as_ref()?.name));
    let mut shown = thinned(commits.iter().filter(|commit| names.contains_key(commit)).cloned().collect());
    shown.truncate(MOST_UNTRIED_RELEASES);
    let is_first = |commit: &String| first.is_some() && names.get(commit).copied() == first;
    commits.retain(|commit| commit == head || tried.contains_key(commit) || shown.contains(commit) || is_first(commit));
    let stop = |commit: String| {
        Ok(Waypoint {
            release: names.get(&commit).map(ToString::to_string),
            day: moment(committed(repo, &commit)?).strftime("%Y-%m-%d").to_string(),
            subject: repo.subject(&commit)?,
            tried: tried.remove(&commit),
            commit,
        })
    };
    commits.into_iter().rev().map(stop).collect()
}

fn committed(repo: &Repo, commit: &str) -> Result<i64, GitError> {
    Ok(repo.last_by(commit, i64::MAX)?.map_or(0, |dated| dated.second))
}

fn moment(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::testing::Scratch;

    #[test]
    fn a_commit_has_the_pull_request_that_merged_it_and_the_first_full_release_after_that() {
        let scratch = Scratch::new();
        let direct = scratch.commit(&[]);
        scratch.git(&["checkout", "-q", "-b", "side"]);
        let merged = scratch.commit(&[("a", "1")]);
        scratch.git(&["checkout", "-q", "main"]);
        scratch.git(&["tag", "v1.0.0"]);
        scratch.git(&["merge", "-q", "--no-ff", "-m", "Merge pull request #7 from a/side", "side"]);
        scratch.git(&["tag", "v1.1.0rc1"]);
        scratch.git(&["commit", "-q", "--allow-empty", "-m", "Mend #3 again (#8)"]);
        let squashed = scratch.git(&["rev-parse", "HEAD"]);
        scratch.git(&["tag", "v1.1.0"]);
        scratch.commit(&[]);
        scratch.git(&["tag", "v1.2.0"]);
        let (head, repo) = (scratch.commit(&[]), scratch.repo());

        let tags = repo.tags().unwrap();
        let place = |commit: &String| {
            let release = first_release(&repo, commit, &newest_first(&tags, "shop")).unwrap();
            (pull_request(&repo, commit, &head).unwrap(), release.map(|release| release.name).unwrap_or_default())
        };
        let wanted = [(None, "v1.0.0"), (Some(7), "v1.1.0"), (Some(8), "v1.1.0"), (None, "")];
        assert_eq!([&direct, &merged, &squashed, &head].map(place), wanted.map(|(pull, name)| (pull, name.into())));
    }
}
