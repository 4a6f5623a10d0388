//! Whether a revision or a patch cures the bug.

mod candidate;
mod pin;
mod side;
mod suite;

use super::checkout::Checkout;
use super::error::Halt;
use super::follow_up::Case;
use super::lab::Lab;
use super::setup::Prepared;
use crate::report::fix::{Fix, FixStatus, listed};
use crate::report::{Problem, Report};
use crate::verdict::{Failure, Outcome, Status};
pub(super) use candidate::{names_patch, refuse_oversized_patch};
use pin::Pinned;
use side::{Side, Trials};

const BEFORE_LOG: &str = "before.log";
const AFTER_LOG: &str = "after.log";

type Conclusion = (FixStatus, String);

impl Lab<'_> {
    /// Returns the fixed checkout, if the bug was absent there.
    pub async fn check_fix(&self, case: &Case<'_>, report: &mut Report) -> Result<Option<Prepared>, Halt> {
        let Some(given) = &case.options.fix else { return Ok(None) };
        self.progress.stage("Reading the fix");
        let (checkout, mut fix) = self.fix_candidate(case, given).await?;
        for log in [BEFORE_LOG, AFTER_LOG] {
            self.recorder.draft.put(log, "The reproducer was not run on this side. report.md says why.\n")?;
        }
        let cured;
        ((fix.status, fix.reason), cured) = self.try_fix(case, checkout, &mut fix).await?;
        report.fix = Some(fix);
        Ok(cured)
    }

    async fn try_fix(
        &self,
        case: &Case<'_>,
        checkout: Checkout,
        fix: &mut Fix,
    ) -> Result<(Conclusion, Option<Prepared>), Halt> {
        let Case { prepared: base, verdict, .. } = *case;
        let was_seen = verdict.status.shows_bug();
        let observed = verdict.telling().and_then(|telling| telling.failure.as_ref()).filter(|_| was_seen);
        let Some(fingerprint) = observed.map(Failure::fingerprint) else {
            let reason = "The bug was not seen without the fix, so a clean run with it would prove nothing.";
            return Ok(((FixStatus::NotReproducedBefore, reason.into()), None));
        };
        let frozen = self.frozen(base, &verdict.reproducer)?;
        let pinned = Pinned::new(&base.checkout, &checkout, &verdict.reproducer, &frozen, &fix.changed)?;
        (fix.frozen, fix.set_aside) = (frozen.paths, pinned.set_aside);
        if !pinned.named_source.is_empty() {
            let names = listed(&pinned.named_source);
            fix.notes.push(format!(
                "The command names {names}, which the fix changes. That is the project's own, so it was not frozen."
            ));
        }
        let trials = Trials { lab: self, reproducer: &frozen.reproducer, fingerprint };

        self.progress.stage("Running the reproducer without the fix");
        let before = trials.before(base).await?;
        fix.before = before.facts();
        self.recorder
            .draft
            .put(BEFORE_LOG, before.log(&format!("Without the fix, at {}", base.checkout.in_words())))?;
        let Some(needed) = before.clean_attempts_needed() else {
            let reason = format!(
                "Without the fix the same failure came again in {}: too rarely to tell a cure from luck.",
                before.share(Outcome::Matched)
            );
            return Ok(((FixStatus::NotReproducedBefore, reason), None));
        };

        let changes_nothing = base.checkout.tree.differing_paths(&pinned.checkout.tree)?.is_empty();
        let fixed = match self.prepare_fix(pinned.checkout).await? {
            Ok(fixed) => fixed,
            Err(problem) => {
                let output = problem.output.as_deref().unwrap_or_default();
                self.recorder
                    .draft
                    .put(AFTER_LOG, format!("With the fix {}\n{}\n\n{output}\n", fix.source, problem.message))?;
                let reason = format!("With the fix the project does not build. {}", problem.message);
                fix.problem = Some(problem);
                return Ok(((FixStatus::FailsDifferently, reason), None));
            }
        };
        self.progress.stage("Running the reproducer with the fix");
        let after = trials.after(&fixed, needed).await?;
        fix.after = after.facts();
        fix.failure = after.first(Outcome::Different).and_then(|other| other.failure.clone()).map(Into::into);
        self.recorder.draft.put(AFTER_LOG, after.log(&format!("With the fix {}", fix.source)))?;
        if let Some((status, mut reason)) = objection(&before, &after, needed, changes_nothing) {
            if !fix.set_aside.is_empty() {
                reason += &format!(" The fix's changes to the reproducer were set aside: {}.", listed(&fix.set_aside));
            }
            return Ok(((status, reason), None));
        }

        let cure = format!(
            "The bug showed in {} without the fix, and in none of {} with it.",
            before.share(Outcome::Matched),
            fix.after.len()
        );
        let (status, of_tests) = self.try_tests(base, &fixed, checkout, fix).await?;
        Ok(((status, format!("{cure} {of_tests}")), Some(fixed)))
    }

    /// The inner error is a set-up that the fix broke, which is an answer.
    async fn prepare_fix(&self, checkout: Checkout) -> Result<Result<Prepared, Problem>, Halt> {
        match self.prepare(checkout).await {
            Err(Halt::Status(Status::SetupFailure, problem)) => Ok(Err(problem)),
            other => other.map(Ok),
        }
    }
}

/// Why the attempts with the fix do not show a cure, unless they do.
fn objection(before: &Side, after: &Side, needed: usize, changes_nothing: bool) -> Option<Conclusion> {
    if after.first(Outcome::Matched).is_some() {
        let reason = format!("With the fix the bug still showed in {}.", after.share(Outcome::Matched));
        return Some((FixStatus::NotFixed, reason));
    }
    if let Some(other) = after.first(Outcome::Different) {
        let share = after.share(Outcome::Different);
        return Some((
            FixStatus::FailsDifferently,
            format!("With the fix, {share} showed neither the bug nor its absence. {}", other.rule),
        ));
    }
    let (tests_before, tests_after) = (before.tests_run.unwrap_or(0), after.tests_run.unwrap_or(0));
    let clean = after.attempts.len();
    let reason = if changes_nothing {
        "The bug did not show, but only by chance: the project's own files are the same on both sides.".into()
    } else if tests_after < tests_before {
        format!(
            "The reproducer ran {tests_before} tests without the fix and {tests_after} with it. A test that does not run proves nothing."
        )
    } else if clean < needed {
        format!("The time ran out after {clean} clean attempts with the fix, and it takes {needed} to show a cure.")
    } else {
        return None;
    };
    Some((FixStatus::NotFixed, reason))
}

impl Checkout {
    fn in_words(&self) -> String {
        match (&self.revision, self.dirty) {
            (Some(commit), false) => commit.clone(),
            _ => "the work tree".into(),
        }
    }
}
