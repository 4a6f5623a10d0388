//! Whether the bug is already fixed, and which commit caused or fixed it.

mod bisect;
mod good_end;
mod probes;
mod revise;
mod version;

use probes::Probes;

use super::error::Halt;
use super::follow_up::Case;
use super::lab::Lab;
use super::setup::Prepared;
use crate::report::history::{ReportedVersion, Sought};
use crate::report::{Problem, Report};
use crate::verdict::{Claim, Outcome, Status};

const FETCH_HISTORY: &str = "Run `git fetch --unshallow --tags`, or give actions/checkout `fetch-depth: 0`.";

impl Lab<'_> {
    /// Returns a revision at which the bug was shown to be absent, if one was found.
    pub async fn ask_history(&self, case: &Case<'_>, report: &mut Report) -> Result<Option<Prepared>, Halt> {
        let is_absent = case.verdict.attempts.iter().all(|attempt| attempt.judgement.outcome == Outcome::Absent);
        let version = report.ledger.as_ref().and_then(|ledger| ledger.version.clone()).filter(|_| is_absent);
        let wants_good = is_present(report) && self.wants_good_end(case, report);
        if version.is_none() && !wants_good {
            return if case.options.bisect { Err(nothing_to_bisect(report)) } else { Ok(None) };
        }

        let Some((repo, head)) = case.history().await?.zip(case.prepared.checkout.revision.clone()) else {
            let remark = Some("The folder has no git history.".into());
            report.reported_version = version.map(|version| ReportedVersion { version, remark, ..Default::default() });
            let message = "The folder has no git history, so there is no other commit to try.";
            let problem = Problem::new(message, "Run ReproForge on a clone of the project.");
            return if is_asked(case) { Err(Halt::BadInput(problem)) } else { Ok(None) };
        };
        let mut probes = Probes::new(self, case, repo.clone(), head, &report.project.name)?;
        let good = probes.ask(version, report).await;
        probes.update_verdict(report)?;
        good
    }

    /// Minimising wrong output needs a revision that gives the right one.
    fn wants_good_end(&self, case: &Case<'_>, report: &Report) -> bool {
        let minimizes = case.options.minimize || self.settings.config.minimization.enabled == Some(true);
        let is_known = report.ledger.as_ref().is_some_and(|ledger| ledger.last_known_good.is_some());
        is_asked(case) || (minimizes && is_known && matches!(case.verdict.reproducer.claim, Claim::WrongOutput(_)))
    }
}

impl Probes<'_> {
    async fn ask(&mut self, version: Option<String>, report: &mut Report) -> Result<Option<Prepared>, Halt> {
        let options = self.case.options;
        if let Some(version) = version {
            report.reported_version = Some(self.try_version(version, report).await?);
        }
        if !is_present(report) {
            let buggy = report.reported_version.as_ref().filter(|_| report.status == Status::AlreadyFixed);
            match buggy.and_then(|buggy| Some((buggy.commit.clone()?, buggy.version.clone()))) {
                Some((commit, version)) if options.bisect || options.find_fix => {
                    self.find_fix(&commit, &version, report).await?;
                }
                None if options.bisect => return Err(nothing_to_bisect(report)),
                _ => {}
            }
            return Ok(None);
        }
        if !self.case.verdict.reproducer.is_aimed {
            let message = "Only the project's tests show the bug, and they cannot show that a commit is free of it.";
            return Err(no_answer(message, "Name the failing test with --command."));
        }
        if options.bisect && self.is_uncommitted(Sought::Cause, report).await? {
            return self.take_good(&self.head.clone()).await;
        }
        if !self.lab.wants_good_end(self.case, report) {
            return Ok(None);
        }
        let Some(good) = self.good_end(report).await? else { return Ok(None) };
        if options.bisect {
            self.bisect(Sought::Cause, &good, report).await?;
        }
        self.take_good(&good.commit).await
    }
}

fn is_asked(case: &Case<'_>) -> bool {
    case.options.bisect || case.options.good.is_some()
}

fn is_present(report: &Report) -> bool {
    report.status.shows_bug()
}

/// A question that has no answer, through nobody's fault.
fn no_answer(message: impl ToString, next_step: &str) -> Halt {
    Halt::Status(Status::Inconclusive, Problem::new(message, next_step))
}

fn nothing_to_bisect(report: &Report) -> Halt {
    let message = format!("There is nothing to bisect, as the verdict is {}.", report.status.name());
    no_answer(message, "Pass a revision that shows the bug with --revision.")
}
