//! Whether the bug is already fixed, and which commit caused or fixed it.

mod bisect;
mod dependency;
mod earlier;
mod good_end;
mod landmarks;
mod relapse;
mod survey;
mod version;

use good_end::End;
use survey::{CommitSurvey, no_answer};
pub use survey::{FETCH_HISTORY, History, Reconsidered};

use super::case::Case;
use crate::prepare::Bench;
use crate::report::Problem;
use crate::report::fix::listed;
use crate::report::history::{BisectEnding, ReportedVersion, Sought, VersionSource, short};
use crate::request::{Halt, Partly};
use crate::verdict::{Claim, Outcome, Status};

/// Ends with a bench on which the bug was shown to be absent, if one was found.
pub async fn ask<'a>(case: &'a Case<'a>) -> Partly<History, Option<Bench<'a>>> {
    let (subject, status) = (case.lab.subject, case.finding.status);
    let is_absent = case.finding.attempts.iter().all(|attempt| attempt.judgement.outcome == Outcome::Absent);
    let known = case.options.known.as_ref();
    let version = subject.ledger().and_then(|ledger| ledger.version.clone()).filter(|_| is_absent);
    let may_be_fixed = version.is_some() || (status == Status::NotReproduced && subject.ledger().is_some());
    let looks_back = may_be_fixed && !known.is_some_and(|known| known.is_only_watched);
    let wants_good =
        status.shows_bug() && (wants_good_end(case) || known.is_some_and(|known| known.fixed_by.is_some()));
    if !looks_back && !wants_good {
        return (History::default(), if case.options.bisect { Err(nothing_to_bisect(status)) } else { Ok(None) });
    }
    match CommitSurvey::begin(case).await {
        Ok(Some(mut survey)) => {
            let good = search_either_way(&mut survey, looks_back).await;
            if let Err(error) = landmarks::mark(&mut survey) {
                tracing::warn!(%error, "the releases and the pull request are left out");
            }
            (survey.end(), good)
        }
        Ok(None) => without_history(case, version),
        Err(halt) => (History::default(), Err(halt)),
    }
}

fn without_history<T>(case: &Case, version: Option<String>) -> Partly<History, Option<T>> {
    let remark = Some("The folder has no git history.".into());
    let reported_version = version.map(|version| ReportedVersion { version, remark, ..Default::default() });
    let message = "The folder has no git history, so there is no other commit to try.";
    let problem = Problem::new(message, "Run ReproForge on a clone of the project.");
    let ended = if is_asked(case) { Err(Halt::BadInput(problem)) } else { Ok(None) };
    (History { reported_version, ..History::default() }, ended)
}

/// Each commit runs with the project's scripts and data as it had them, so the one that changed those can be named.
/// Today's are laid over it only where that leaves no answer.
async fn search_either_way<'a>(survey: &mut CommitSurvey<'a>, looks_back: bool) -> Result<Option<Bench<'a>>, Halt> {
    let first = Box::pin(search(survey, looks_back)).await;
    let in_the_way = survey.older_files_at(Outcome::Different);
    let is_open = match (&first, &survey.found.bisect) {
        (Err(Halt::BadInput(_) | Halt::Status(Status::Inconclusive, _)), _) => true,
        (Err(_), _) => return first,
        (_, Some(bisect)) => bisect.ending == BisectEnding::Range,
        (_, None) => {
            looks_back && survey.found.reported_version.as_ref().is_none_or(|version| version.failure.is_none())
        }
    };
    if !is_open || in_the_way.is_empty() {
        return match first {
            Ok(good) => Box::pin(look_behind_a_new_test(survey)).await.map(|()| good),
            failed => failed,
        };
    }
    let as_they_were = survey.start_carrying_files();
    let second = Box::pin(search(survey, looks_back)).await;
    let named = survey.found.bisect.as_ref().and_then(|bisect| bisect.first_bad.as_ref().or(bisect.fixed_by.as_ref()));
    if as_they_were.bisect.as_ref().is_some_and(|range| named.is_none_or(|commit| !range.candidates.contains(commit))) {
        survey.found = as_they_were;
        return first;
    }
    survey.found.notes.push(format!(
        "Other commits got {} as it is today, since some lack it or cannot be judged with their own. \
         So the answer is not confirmed with the files as they were.",
        listed(&in_the_way)
    ));
    second
}

/// A commit that adds a test may only have brought an older bug to light.
async fn look_behind_a_new_test(survey: &mut CommitSurvey<'_>) -> Result<(), Halt> {
    let finding = survey.case.finding;
    let runs_tests = finding.seen_failure().is_some_and(|failure| finding.reproducer.is_a_test_run(failure));
    let Some(named) = survey.found.bisect.as_ref().and_then(|bisect| bisect.first_bad.clone()) else { return Ok(()) };
    let (repo, parent) = (survey.versions.repo, survey.versions.repo.resolve(&format!("{named}^"))?);
    let changed = repo.differing_paths(&parent, &named)?;
    let tests: Vec<String> =
        survey.files_unlike_todays(&parent).into_iter().filter(|one| changed.contains(one)).collect();
    if !runs_tests || tests.is_empty() {
        return Ok(());
    }
    let found = survey.start_carrying_files();
    let is_older = survey.prove(&parent).await.map(|outcome| outcome == Outcome::Matched);
    if matches!(is_older, Ok(true)) {
        // The answer stands however this ends.
        search(survey, false).await.ok();
    }
    let earlier = std::mem::replace(&mut survey.found, found).bisect.and_then(|bisect| bisect.first_bad);
    let since = earlier.map_or("before it too".into(), |commit| format!("from {} on", short(&commit)));
    let note = format!(
        "Commit {} changed {}. With today's tests the failure is there {since}.",
        short(&named),
        listed(&tests)
    );
    survey.found.notes.extend(is_older?.then_some(note));
    Ok(())
}

async fn search<'a>(survey: &mut CommitSurvey<'a>, looks_back: bool) -> Result<Option<Bench<'a>>, Halt> {
    let options = survey.case.options;
    if looks_back {
        survey.found.reported_version = Box::pin(earlier::look_back(survey)).await?;
    }
    if !survey.status.shows_bug() {
        let buggy = survey.found.reported_version.clone().filter(|_| survey.status == Status::AlreadyFixed);
        match buggy {
            Some(ReportedVersion { commit: Some(commit), version, source, .. })
                if options.bisect || options.find_fix || source == VersionSource::Remembered =>
            {
                survey.find_fix(&End::new(&commit, &version, source.in_words())).await?;
            }
            None if options.bisect => return Err(nothing_to_bisect(survey.status)),
            _ => {}
        }
        return Ok(None);
    }
    if let Some(fix) = undone_fix(survey).await? {
        survey.found.came_back_after = Some(fix.clone());
        if options.good.is_none() {
            survey.bisect(Sought::Cause, &End::new(&fix, short(&fix), "the commit that had fixed it")).await?;
            return survey.take_good(&fix).await;
        }
    }
    if !wants_good_end(survey.case) && !looks_back {
        return Ok(None);
    }
    if !survey.case.finding.reproducer.is_aimed {
        let message = "Only the project's tests show the bug, and they cannot show that a commit is free of it.";
        return Err(no_answer(message, "Name the failing test with --command."));
    }
    if options.bisect && survey.is_uncommitted(Sought::Cause).await? {
        return survey.take_good(&survey.head.clone()).await;
    }
    if !wants_good_end(survey.case) {
        return Ok(None);
    }
    if options.bisect && Box::pin(dependency::at_the_start(survey)).await? {
        return Ok(None);
    }
    let good = survey.good_end().await;
    let is_nowhere_absent = matches!(good, Err(Halt::Status(Status::Inconclusive, _)));
    if is_nowhere_absent && Box::pin(dependency::at_the_oldest(survey)).await? {
        return Ok(None);
    }
    let Some(good) = good? else { return Ok(None) };
    if options.bisect {
        survey.bisect(Sought::Cause, &good).await?;
        Box::pin(dependency::in_place_of_the_commit(survey)).await?;
    }
    survey.take_good(&good.commit).await
}

/// The remembered fix of a bug that shows here, if this revision has that fix and it still works by itself.
async fn undone_fix(survey: &mut CommitSurvey<'_>) -> Result<Option<String>, Halt> {
    let Some(fix) = survey.case.options.known.as_ref().and_then(|known| known.fixed_by.clone()) else {
        return Ok(None);
    };
    let head = survey.head.clone();
    let is_undone = survey.versions.repo.is_ancestor(&fix, &head).unwrap_or(false)
        && survey.prove(&head).await? == Outcome::Matched
        && survey.prove(&fix).await? == Outcome::Absent;
    Ok(is_undone.then_some(fix))
}

/// Minimising wrong output needs a revision that gives the right one.
fn wants_good_end(case: &Case) -> bool {
    let subject = case.lab.subject;
    let is_known = subject.ledger().is_some_and(|ledger| ledger.last_known_good.is_some());
    is_asked(case)
        || (subject.minimizes() && is_known && matches!(case.finding.reproducer.claim, Claim::WrongOutput(_)))
}

fn is_asked(case: &Case) -> bool {
    case.options.bisect || case.options.good.is_some()
}

fn nothing_to_bisect(status: Status) -> Halt {
    let message = format!("There is nothing to bisect, as the verdict is {}.", status.name());
    no_answer(message, "Pass a revision that shows the bug with --revision.")
}
