//! Decides whether an issue is proven fixed, and may be closed.

use jiff::Timestamp;

use super::Ticket;
use crate::github::{GitHub, GitHubError, IssueRef, Repository};
use crate::report::Report;
use crate::report::next_step::Standing;
use crate::request::{KnownBug, gist_of};
use crate::verdict::{Outcome, Status};

/// The leave to close what is proven fixed.
#[derive(Clone, Copy)]
pub struct Mandate {
    /// Whether the run was at the tip of the default branch.
    pub is_newest: bool,
}

impl Mandate {
    /// The issue is read again, since a run can take hours.
    pub async fn standing(
        self,
        github: &GitHub,
        at: &IssueRef,
        report: &Report,
        known: Option<&KnownBug>,
    ) -> Result<Standing, GitHubError> {
        if report.status != Status::AlreadyFixed {
            return Ok(Standing::Open);
        }
        let (at, issue) = github.issue(at).await?;
        if issue.is_closed() {
            return Ok(Standing::Closed);
        } else if let Some(reason) = self.objection(report, known) {
            return Ok(Standing::LeftOpen(reason));
        } else if github.was_reopened(&at).await? {
            return Ok(Standing::LeftOpen("it has been reopened before"));
        }
        let comments = github.comments(&at).await?;
        let ticket = Ticket { repository: Repository { full_name: at.repo.clone(), private: false }, at, issue };
        Ok(match known.is_some_and(|known| known.gist == gist_of(&ticket.text(&comments, None))) {
            true => Standing::Closing,
            false => Standing::LeftOpen("the report has changed since it was run"),
        })
    }

    /// Why a bug that is `already-fixed` is not closed.
    fn objection(self, report: &Report, known: Option<&KnownBug>) -> Option<&'static str> {
        let Some(bisect) = report.bisect.as_ref().filter(|bisect| bisect.fixed_by.is_some()) else {
            return Some("no single commit is proven to be the fix");
        };
        let older = report.reported_version.iter().flat_map(|version| &version.tried);
        let mut with_bug = bisect.tried.iter().chain(older).filter(|tried| tried.outcome == Outcome::Matched);
        let is_flaky =
            with_bug.any(|tried| tried.matched < tried.attempts) || known.is_some_and(|known| known.was_flaky);
        let moment = |text: &String| text.parse::<Timestamp>().ok();
        let written = report.issue.as_ref().and_then(|issue| moment(issue.reported_at.as_ref()?));
        let released = bisect.first_release.as_ref().and_then(|release| moment(&release.released_at));
        let was_out = released.is_some_and(|released| written.is_none_or(|written| released < written));
        let reasons = [
            (is_flaky, "the bug is flaky, and may only have become rarer"),
            (was_out, "the fix was released before the report was written, so the reporter may have had it"),
            (report.dirty || !self.is_newest, "the run was not at the tip of the default branch"),
            (!report.unanswered.is_empty(), "a part of the run could not be carried out"),
        ];
        reasons.into_iter().find_map(|(holds, reason)| holds.then_some(reason))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::samples;

    #[test]
    fn only_a_steady_bug_with_a_later_fix_on_the_default_branch_is_closed() {
        let objection = |change: &dyn Fn(&mut Report, &mut KnownBug, &mut Mandate)| {
            let (mut report, mut known, mut mandate) =
                (samples::fixed(), KnownBug::default(), Mandate { is_newest: true });
            change(&mut report, &mut known, &mut mandate);
            mandate.objection(&report, Some(&known)).unwrap_or("none")
        };
        assert_eq!(objection(&|_, _, _| {}), "none");
        assert_eq!(objection(&|report, _, _| report.bisect.as_mut().unwrap().first_release = None), "none");
        assert!(objection(&|report, _, _| report.bisect.as_mut().unwrap().fixed_by = None).contains("no single"));
        assert!(objection(&|report, _, _| report.bisect.as_mut().unwrap().tried[0].matched = 9).contains("flaky"));
        assert!(objection(&|_, known, _| known.was_flaky = true).contains("flaky"));
        assert!(objection(&|_, _, mandate| mandate.is_newest = false).contains("default branch"));
        assert!(objection(&|report, _, _| report.dirty = true).contains("default branch"));
        let later = Some("2025-12-01T00:00:01Z".to_owned());
        assert!(
            objection(&|report, _, _| report.issue.as_mut().unwrap().reported_at = later.clone()).contains("released")
        );
    }
}
