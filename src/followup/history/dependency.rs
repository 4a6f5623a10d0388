//! Finds the release of a dependency that brought the bug, where no commit did.
//!
//! One commit is set up as of different days. Each function returns whether a release was proven.

use std::collections::BTreeMap;

use jiff::ToSpan;
use jiff::civil::Date;

use super::survey::{CommitSurvey, no_answer};
use crate::investigate::run_attempts;
use crate::prepare::{Bench, Checkout, Environment, Vintage, commit_day, takes_date, today};
use crate::report::history::{Bisect, BisectEnding, BrokenBy, Sought, short};
use crate::request::Halt;
use crate::search::bisect::{CONFIDENCE, Tally, confidence, confirmation};
use crate::verdict::{Outcome, Status};

/// Of the packages that changed on one day.
const MAX_SUSPECTS: usize = 8;

/// Before any commit is searched: at the good version that somebody named if it has the bug too, else at the tested one.
pub async fn at_the_start(survey: &mut CommitSurvey<'_>) -> Result<bool, Halt> {
    let (case, versions) = (survey.case, &survey.versions);
    if !takes_date(case.lab, &case.bench.checkout) {
        return Ok(false);
    }
    let given = case.options.good.as_ref();
    let named = given.or(case.lab.subject.ledger().and_then(|ledger| ledger.last_known_good.as_ref()));
    let commit = given.and_then(|given| versions.repo.resolve(given).ok());
    let commit = commit.or_else(|| Some(versions.resolve(named?)?.0)).unwrap_or_else(|| survey.head.clone());
    let is_behind = commit == survey.head || versions.repo.is_ancestor(&commit, &survey.head)?;
    Ok(is_behind && survey.prove(&commit).await? == Outcome::Matched && since_its_day(survey, &commit).await?)
}

/// When no commit is free of the bug: at the oldest that showed it.
pub async fn at_the_oldest(survey: &mut CommitSurvey<'_>) -> Result<bool, Halt> {
    let buggy = survey.tried().filter(|tried| tried.outcome == Outcome::Matched).map(|tried| tried.commit);
    match buggy.min_by_key(|commit| commit_day(survey.versions.repo, commit)) {
        Some(oldest) if oldest != survey.head => since_its_day(survey, &oldest).await,
        _ => Ok(false),
    }
}

/// A commit is not the cause for being the first that works with later dependencies than its parent got.
pub async fn in_place_of_the_commit(survey: &mut CommitSurvey<'_>) -> Result<(), Halt> {
    let (lab, repo) = (survey.case.lab, survey.versions.repo);
    let named = survey.found.bisect.as_ref().and_then(|bisect| bisect.first_bad.clone());
    let Some(commit) = named.filter(|_| lab.vintages.note().is_some()) else { return Ok(()) };
    let vintage_of =
        |commit: &String| lab.vintages.of_commit(commit).map_or_else(|| lab.vintages.tested(), |own| own.vintage);
    let Some(earlier) = repo.ancestors(&commit, true)?.first().map(vintage_of) else { return Ok(()) };
    let Some(day) = earlier.day.filter(|_| earlier.day != vintage_of(&commit).day) else { return Ok(()) };
    let trials = Trials::of(survey, &commit)?;
    if trials.look(earlier.clone()).await?.tally.outcome() != Some(Outcome::Absent)
        || trials.look(vintage_of(&commit)).await?.tally.outcome() != Some(Outcome::Matched)
    {
        return Ok(());
    }
    survey.found.bisect = None;
    if blame(survey, &commit, day).await? {
        return Ok(());
    }
    let message = format!(
        "The bug first shows at {}, but not with {}, which its parent needs.",
        short(&commit),
        earlier.in_words()
    );
    Err(no_answer(message, "Pass --as-of with a day whose dependencies suit both."))
}

async fn since_its_day(survey: &mut CommitSurvey<'_>, commit: &str) -> Result<bool, Halt> {
    match commit_day(survey.versions.repo, commit) {
        Some(day) => blame(survey, commit, day).await,
        None => Ok(false),
    }
}

async fn blame(survey: &mut CommitSurvey<'_>, commit: &str, first: Date) -> Result<bool, Halt> {
    let lab = survey.case.lab;
    let buggy = lab.vintages.of_commit(commit).map_or_else(|| lab.vintages.tested(), |own| own.vintage);
    let (trials, last) = (Trials::of(survey, commit)?, buggy.day.unwrap_or_else(today));
    if first >= last || !takes_date(lab, &trials.checkout) {
        return Ok(false);
    }
    // The runtime stays, so that only packages differ.
    let on = |day| Vintage { day: Some(day), ..buggy.clone() };
    let mut good = trials.look(on(first)).await?;
    if good.tally.outcome() != Some(Outcome::Absent) {
        return Ok(false);
    }
    let mut bad = trials.look(buggy.clone()).await?;
    if bad.tally.outcome() != Some(Outcome::Matched) {
        return Ok(false);
    }
    // A day that cannot be judged counts as one before the bug. Confirming starts from the last that was clean.
    let (mut before, mut since) = (first, last);
    while (since - before).get_days() > 1 && !survey.is_out_of_time() {
        let middle = before + ((since - before).get_days() / 2).days();
        let seen = trials.look(on(middle)).await?;
        match seen.tally.outcome() {
            Some(Outcome::Matched) => (since, bad) = (middle, seen),
            Some(Outcome::Absent) => (before, good) = (middle, seen),
            _ => before = middle,
        }
    }
    let changed =
        bad.packages.iter().filter(|(name, version)| good.packages.get(*name).is_some_and(|old| old != *version));
    let suspects: Vec<(String, String)> = changed.map(|(name, version)| (name.clone(), version.clone())).collect();
    for suspect in suspects.iter().take(MAX_SUSPECTS) {
        let Some(confidence) = trials.confirm(&mut good, suspect).await? else { continue };
        let (name, first_bad) = suspect.clone();
        let dependency = Some(BrokenBy { last_good: good.packages[&name].clone(), name, first_bad });
        let from = Some(format!("the dependencies of {first}, at commit {}", short(commit)));
        let unnamed = survey.unnamed(Sought::Cause, BisectEnding::Dependency, confidence);
        survey.found.bisect = Some(Bisect { dependency, from, ..unnamed });
        return Ok(true);
    }
    let names: Vec<&str> = suspects.iter().map(|(name, _)| name.as_str()).collect();
    survey.found.notes.push(format!(
        "At {}, the bug is absent with {} and there with those of {since}. No single package was proven to be the cause. Changed: {}.",
        short(commit),
        good.vintage.in_words(),
        if names.is_empty() { "none that is listed".into() } else { names.join(", ") },
    ));
    Ok(false)
}

/// Runs the reproducer on one commit.
struct Trials<'s, 'a> {
    survey: &'s CommitSurvey<'a>,
    checkout: Checkout,
}

/// What one set of dependencies showed.
struct Look<'a> {
    vintage: Vintage,
    /// `None` if it cannot be set up.
    bench: Option<Bench<'a>>,
    packages: BTreeMap<String, String>,
    tally: Tally,
}

impl<'s, 'a> Trials<'s, 'a> {
    fn of(survey: &'s CommitSurvey<'a>, commit: &str) -> Result<Self, Halt> {
        let tested = &survey.case.bench.checkout;
        let checkout = tested.sibling(survey.versions.repo, commit)?.with_files_of(tested, &survey.frozen.paths)?;
        Ok(Self { survey, checkout })
    }

    async fn look(&self, vintage: Vintage) -> Result<Look<'a>, Halt> {
        let case = self.survey.case;
        case.lab.progress.stage(&format!("Trying {}", vintage.in_words()));
        let bench = match Box::pin(case.lab.bench_of(self.checkout.clone(), &vintage)).await {
            Err(Halt::Status(Status::SetupFailure, _)) => None,
            other => Some(other?),
        };
        let packages = match &bench {
            Some(bench) => Environment::of(bench).await?.packages.into_values().flatten().collect(),
            None => BTreeMap::new(),
        };
        let mut bug = Tally::default();
        case.finding.attempts.iter().for_each(|attempt| bug.add(attempt.judgement.outcome));
        let mut look = Look { vintage, bench, packages, tally: Tally::default() };
        self.run(&mut look, bug.attempts_to_look()).await?;
        Ok(look)
    }

    async fn run(&self, look: &mut Look<'a>, count: usize) -> Result<(), Halt> {
        let Some(bench) = &look.bench else {
            look.tally.add(Outcome::Different);
            return Ok(());
        };
        let fingerprint = self.survey.failure.as_ref().map_or("", |failure| &failure.fingerprint);
        for attempt in run_attempts(bench, &self.survey.frozen.reproducer, count, "dependency").await? {
            look.tally.add(attempt.judgement.held_to(fingerprint).outcome);
        }
        Ok(())
    }

    /// The confidence that this release brings the bug, when it alone is put among packages that are free of it.
    async fn confirm(&self, good: &mut Look<'a>, (name, version): &(String, String)) -> Result<Option<f64>, Halt> {
        let mut bad =
            self.look(Vintage { forced: Some((name.clone(), version.clone())), ..good.vintage.clone() }).await?;
        let mut expected = good.packages.iter().map(|(other, old)| (other, if other == name { version } else { old }));
        let is_alone = expected.all(|(package, version)| bad.packages.get(package) == Some(version));
        while is_alone && (bad.tally.outcome(), good.tally.outcome()) == (Some(Outcome::Matched), Some(Outcome::Absent))
        {
            let sides = [bad.tally, good.tally];
            match confirmation(&sides) {
                None => return Ok(Some(confidence(&sides)).filter(|&sure| sure >= CONFIDENCE)),
                Some(_) if self.survey.is_out_of_time() => break,
                Some((side, count)) => self.run(if side == 0 { &mut bad } else { good }, count).await?,
            }
        }
        Ok(None)
    }
}
