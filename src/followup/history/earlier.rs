//! Looks for a commit that has the bug, when the revision under test does not.

use super::survey::CommitSurvey;
use crate::report::history::{ReportedVersion, VersionSource, short};
use crate::request::Halt;
use crate::search::bisect::versions::{Tag, is_below, newest_first};
use crate::verdict::{Outcome, Status};

const EARLIER_RELEASES: usize = 3;

/// Where an earlier run saw it, else the reporter's version, else what they are likely to have had.
pub async fn look_back(survey: &mut CommitSurvey<'_>) -> Result<Option<ReportedVersion>, Halt> {
    let stated = survey.case.lab.subject.ledger().and_then(|ledger| ledger.version.clone());
    let floor = Floor { commit: stated.as_ref().and_then(|one| Some(survey.versions.resolve(one)?.0)), stated };
    if let Some(commit) = remembered(survey, &floor) {
        let seen = survey.try_commit(candidate(&commit, None, VersionSource::Remembered)).await?;
        if seen.failure.is_some() {
            return Ok(Some(seen));
        }
        let commit = short(&commit);
        survey
            .found
            .notes
            .push(format!("An earlier run saw the bug, but it does not show at that run's commit, {commit}."));
    }
    let reported = match floor.stated.clone() {
        Some(version) => Some(survey.try_version(version).await?),
        None => None,
    };
    let was_judged =
        |version: &ReportedVersion| version.tried.as_ref().is_some_and(|at| at.outcome != Outcome::Different);
    if reported.as_ref().is_some_and(was_judged) || survey.status != Status::NotReproduced {
        return Ok(reported);
    }
    Ok(guess(survey, &floor).await?.or(reported))
}

/// The reporter's version. A fix that it may have had is not the fix of their bug, so nothing below it is tried.
struct Floor {
    stated: Option<String>,
    commit: Option<String>,
}

impl Floor {
    fn admits(&self, survey: &CommitSurvey, commit: &str, tag: Option<&str>) -> bool {
        let leads_to = |older: &str, newer: &str| {
            older != newer && survey.versions.repo.is_ancestor(older, newer).unwrap_or(false)
        };
        leads_to(commit, &survey.head)
            && !self.commit.as_ref().is_some_and(|theirs| leads_to(commit, theirs))
            && !tag.zip(self.stated.as_deref()).is_some_and(|(tag, stated)| is_below(tag, stated))
    }
}

fn remembered(survey: &CommitSurvey, floor: &Floor) -> Option<String> {
    let known = survey.case.options.known.as_ref()?;
    known.commits.iter().find(|commit| floor.admits(survey, commit, None)).cloned()
}

async fn guess(survey: &mut CommitSurvey<'_>, floor: &Floor) -> Result<Option<ReportedVersion>, Halt> {
    let subject = survey.case.lab.subject;
    let tags: Vec<Tag> = survey.versions.releases().into_iter().cloned().collect();
    let releases = newest_first(&tags, &subject.name);
    let date = subject.request.issue.as_ref().and_then(|text| text.reported_at.as_ref()?.parse().ok());
    let day = date.map(|date| survey.versions.on_day(&survey.head, date)).transpose()?.unwrap_or_default();
    let days_release = releases.iter().find(|tag| Some(&tag.commit) == day.release.as_ref());

    let of_tag = |tag: &&Tag, source| candidate(&tag.commit, Some(&tag.name), source);
    let of_the_day = days_release.map(|tag| of_tag(tag, VersionSource::ReportsDay));
    let branch = day.branch.as_ref().map(|commit| candidate(commit, None, VersionSource::ReportsDay));
    let earlier = releases.iter().map(|tag| of_tag(tag, VersionSource::EarlierRelease));

    let (mut clean, mut left) = (Vec::new(), EARLIER_RELEASES);
    for guess in of_the_day.into_iter().chain(branch).chain(earlier) {
        let (commit, is_earlier) =
            (guess.commit.clone().unwrap_or_default(), guess.source != VersionSource::ReportsDay);
        // The reporter is likely to have had whatever fix the release of their day had.
        let day_was_clean =
            days_release.is_some_and(|tag| survey.tally(&tag.commit).outcome() == Some(Outcome::Absent));
        if survey.is_out_of_time() || (is_earlier && (left == 0 || day_was_clean)) {
            break;
        }
        if survey.tally(&commit).attempts() > 0 || !floor.admits(survey, &commit, guess.tag.as_deref()) {
            continue;
        }
        left -= usize::from(is_earlier);
        let tried = survey.try_commit(guess).await?;
        if tried.failure.is_some() {
            return Ok(Some(tried));
        }
        clean.extend((survey.tally(&commit).outcome() == Some(Outcome::Absent)).then_some(tried.version));
    }
    survey.found.notes.extend((!clean.is_empty()).then(|| format!("The bug was absent at {} too.", clean.join(", "))));
    Ok(None)
}

fn candidate(commit: &str, tag: Option<&str>, source: VersionSource) -> ReportedVersion {
    let (version, tag) = (tag.unwrap_or(short(commit)).into(), tag.map(Into::into));
    ReportedVersion { version, tag, commit: Some(commit.into()), source, ..ReportedVersion::default() }
}
