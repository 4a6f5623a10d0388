//! The options that are about one report.

use super::error::RunError;
use super::options::RunOptions;
use crate::issue::IssueText;

impl RunOptions {
    /// The report with `--reported-at`, `--actual` and `--expected` in it, where they win over what it had.
    pub fn annotate(&self, report: Option<IssueText>) -> Result<Option<IssueText>, RunError> {
        let Some(report) = report else {
            return self.report_flag().map_or(Ok(None), |flag| Err(RunError::NoReportFor(flag)));
        };
        Ok(Some(IssueText {
            reported_at: self.reported_at.map(|at| at.to_string()).or(report.reported_at),
            actual: self.actual.clone().or(report.actual),
            expected: self.expected.clone().or(report.expected),
            ..report
        }))
    }

    /// For a `job` that reads no report, or many.
    pub fn refuse_those_of_one_report(&self, job: &'static str) -> Result<(), RunError> {
        let flag = self.dry_run.then_some("--dry-run").or(self.report_flag());
        flag.map_or(Ok(()), |flag| Err(RunError::NotForJob { flag, job }))
    }

    fn report_flag(&self) -> Option<&'static str> {
        self.actual
            .as_ref()
            .map(|_| "--actual")
            .or(self.expected.as_ref().map(|_| "--expected"))
            .or(self.attach.first().map(|_| "--attach"))
    }
}
