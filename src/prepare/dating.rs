//! Falls back to the dependencies of a commit's own day, when it cannot be installed or imported with later ones.

use jiff::civil::Date;

use super::bench::{Bench, plain_output};
use super::checkout::Checkout;
use super::image::image_of_day;
use super::lab::Lab;
use super::setup::language_setup;
use super::vintage::{Backdated, Vintage, day_of, today};
use crate::config::{Network, Step};
use crate::git::Repo;
use crate::language::{Execution, Setup, observe_shell};
use crate::report::{Problem, one_line};
use crate::request::Halt;
use crate::sandbox::{Job, Limits};
use crate::verdict::{Claim, Outcome, Status, Witness, judge};

const IMPORT_SECONDS: u64 = 120;
/// A shorter line of an error could stand in any report.
const TELLING_LENGTH: usize = 25;
const NOT_DATED: &str = "--as-of had no effect. It needs a network at set-up and dependencies that ReproForge itself \
                         installs with pip, uv, npm or Cargo, and the lock files of npm and Cargo come before it.";

/// A set-up, and what is wrong with it.
struct Tasted<'a> {
    bench: Result<Bench<'a>, Problem>,
    /// The last line of each import that failed.
    failed_imports: Vec<String>,
    /// What is wrong is what the report is about.
    is_the_bug: bool,
}

impl Tasted<'_> {
    fn faults(&self) -> usize {
        if self.bench.is_ok() { self.failed_imports.len() } else { usize::MAX }
    }

    fn stands(&self) -> bool {
        self.faults() == 0 || self.is_the_bug
    }

    fn fault(&self) -> String {
        match &self.bench {
            Ok(_) => format!("It cannot be imported: {}", one_line(&self.failed_imports[0], 200)),
            Err(problem) => problem.message.clone(),
        }
    }
}

/// The bench of the tree under test, and a note on its dependencies. Other trees then start from the same day.
pub async fn tested_bench<'a>(lab: &'a Lab<'a>) -> Result<(Bench<'a>, Option<String>), Halt> {
    let checkout = &lab.subject.checkout;
    if let Some(day) = lab.needs.as_of {
        let takes_date = takes_date(lab, checkout);
        lab.vintages
            .settle(Vintage { day: Some(day).filter(|&day| takes_date && day < today()), ..Vintage::default() });
        return Ok((lab.bench(checkout.clone()).await?, (!takes_date).then(|| NOT_DATED.into())));
    }
    let Some((day, checks)) = earlier_day(lab, lab.subject.repo.as_ref(), checkout) else {
        return Ok((lab.bench(checkout.clone()).await?, None));
    };
    let first = taste(lab, checkout, &Vintage::default(), &checks).await?;
    let wants_full_image = first.bench.is_err() && lab.may_upgrade();
    if !first.stands() && !wants_full_image {
        let vintage = of_day(lab, checkout, day).await;
        let second = taste(lab, checkout, &vintage, &checks).await?;
        if second.faults() < first.faults() {
            let note = format!(
                "The project got {}, its commit's day, since it does not work with today's. {}",
                vintage.in_words(),
                first.fault()
            );
            lab.vintages.settle(vintage);
            return Ok((second.bench.map_err(Halt::setup)?, Some(note)));
        }
    }
    Ok((first.bench.map_err(Halt::setup)?, None))
}

/// For another commit: the tested tree's dependencies, else those that served a commit near it, else its own day's.
pub(super) async fn past_bench<'a>(
    lab: &'a Lab<'a>,
    repo: &Repo,
    checkout: Checkout,
) -> Result<Result<Bench<'a>, Problem>, Halt> {
    let (tested, commit) = (lab.vintages.tested(), checkout.revision.clone().unwrap_or_default());
    let dated = earlier_day(lab, Some(repo), &checkout).filter(|(day, _)| Some(*day) != tested.day);
    let Some((committed, checks)) = dated.filter(|_| lab.needs.as_of.is_none()) else {
        return Ok(taste(lab, &checkout, &tested, &[]).await?.bench);
    };
    if let Some(known) = lab.vintages.of_commit(&commit) {
        return Ok(taste(lab, &checkout, &known.vintage, &[]).await?.bench);
    }
    let mut best = taste(lab, &checkout, &tested, &checks).await?;
    let near = lab.vintages.near(committed).filter(|near| near.day != Some(committed));
    for offered in near.map(Some).into_iter().chain([None]) {
        if best.stands() {
            break;
        }
        let vintage = match offered {
            Some(vintage) => vintage,
            None => of_day(lab, &checkout, committed).await,
        };
        let other = taste(lab, &checkout, &vintage, &checks).await?;
        if other.faults() < best.faults() {
            lab.vintages.remember(Backdated { commit: commit.clone(), committed, vintage });
            best = other;
        }
    }
    Ok(best.bench)
}

/// The day on which a commit was made.
pub fn commit_day(repo: &Repo, commit: &str) -> Option<Date> {
    let second = repo.last_by(commit, i64::MAX).ok()??.second;
    jiff::Timestamp::from_second(second).ok().map(day_of)
}

/// Whether a day changes what is installed for this tree.
pub fn takes_date(lab: &Lab, checkout: &Checkout) -> bool {
    datable(lab, checkout).is_some()
}

fn datable(lab: &Lab, checkout: &Checkout) -> Option<Setup> {
    let is_online = lab.settings.setup_network != Network::None;
    let setup = is_online
        .then(|| language_setup(lab.settings, lab.needs, checkout, &Vintage::default(), lab.languages.len() > 1));
    setup.filter(|setup| setup.takes_date)
}

/// The commit's day if it is worth a try, and the steps that import the project.
fn earlier_day(lab: &Lab, repo: Option<&Repo>, checkout: &Checkout) -> Option<(Date, Vec<Step>)> {
    let day = commit_day(repo?, checkout.revision.as_ref()?).filter(|&day| day < today())?;
    Some((day, datable(lab, checkout)?.imports))
}

async fn of_day(lab: &Lab<'_>, checkout: &Checkout, day: Date) -> Vintage {
    Vintage { day: Some(day), forced: None, image: image_of_day(lab, checkout, day).await }
}

async fn taste<'a>(
    lab: &'a Lab<'a>,
    checkout: &Checkout,
    vintage: &Vintage,
    checks: &[Step],
) -> Result<Tasted<'a>, Halt> {
    let report = lab.subject.request.issue.as_ref().map(|text| text.joined()).unwrap_or_default();
    let bench = match lab.bench_of(checkout.clone(), vintage).await {
        Err(Halt::Status(Status::SetupFailure, problem)) => {
            let is_the_bug = is_quoted(problem.output.as_deref().unwrap_or_default(), &report);
            return Ok(Tasted { bench: Err(problem), failed_imports: Vec::new(), is_the_bug });
        }
        other => other?,
    };
    let limits = Limits { timeout_seconds: IMPORT_SECONDS, ..bench.job.limits };
    let job = Job { steps: checks.into(), keep_going: true, limits, network: Network::None, ..bench.job.clone() };
    let mut results = if checks.is_empty() { Vec::new() } else { bench.run_once(&job).await?.0 };
    results.retain(|result| !result.ending.is_success());
    if !results.is_empty() {
        lab.recorder.commands(&lab.recorder.label("import"), &results)?;
    }
    let outputs: Vec<_> = results.iter().map(plain_output).collect();
    let claim = lab.needs.claim.as_ref().filter(|claim| matches!(claim, Claim::Failure(_) | Claim::Expect(_)));
    let is_the_bug = outputs.iter().any(|output| {
        let execution = Execution { run: vec![output.clone()], ..Execution::default() };
        let seen = observe_shell(&checkout.tree, Witness::Shell, &execution);
        claim.is_some_and(|claim| judge(claim, &seen).outcome == Outcome::Matched) || is_quoted(&output.stderr, &report)
    });
    let failed_imports = outputs.iter().map(|output| errors_in(&output.stderr).last().unwrap_or_default().into());
    Ok(Tasted { failed_imports: failed_imports.collect(), is_the_bug, bench: Ok(bench) })
}

/// The lines that state an error, without the path that may end them.
fn errors_in(output: &str) -> impl Iterator<Item = &str> {
    let errors = output.lines().filter(|line| pattern!(r"^[\w.]*(?i:error|exception)\b[^:]{0,30}: ").is_match(line));
    errors.filter_map(|line| line.split(" (/").next()).map(str::trim)
}

fn is_quoted(output: &str, report: &str) -> bool {
    errors_in(output).any(|line| line.len() >= TELLING_LENGTH && report.contains(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_the_reported_one_whatever_folder_it_names() {
        let output = "Traceback (most recent call last):\n    raise error(text)\nImportError: cannot import name 'a' from 'b' (/usr/b.py)";
        assert!(is_quoted(output, "I get `ImportError: cannot import name 'a' from 'b' (C:\\b.py)`"));
        assert!(!is_quoted(output, "Traceback (most recent call last):\n    raise error(text)\nImportError: no"));
    }
}
