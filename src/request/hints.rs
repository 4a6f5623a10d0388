//! What a maintainer adds to a report: its date, and which result is the wrong one.

use jiff::Timestamp;

use super::error::RunError;
use super::options::RunOptions;
use crate::issue::IssueText;

const DAY_LENGTH: usize = "2024-03-01".len();

impl RunOptions {
    /// The report with `--reported-at`, `--actual` and `--expected` in it, where they win over what it had.
    pub fn annotate(&self, report: Option<IssueText>) -> Result<Option<IssueText>, RunError> {
        let Some(report) = report else {
            return self.result_flag().map_or(Ok(None), |flag| Err(RunError::NoReportFor(flag)));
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
        let flag = self.dry_run.then_some("--dry-run").or(self.result_flag());
        flag.map_or(Ok(()), |flag| Err(RunError::NotForJob { flag, job }))
    }

    fn result_flag(&self) -> Option<&'static str> {
        self.actual.as_ref().map(|_| "--actual").or(self.expected.as_ref().map(|_| "--expected"))
    }
}

/// A day stands for its last second, in UTC.
pub(super) fn moment(text: &str) -> Result<Timestamp, &'static str> {
    let text = text.trim();
    let read = if text.len() == DAY_LENGTH { format!("{text}T23:59:59Z").parse() } else { text.parse() };
    read.map_err(|_| "give a day such as 2024-03-01, or a time with its offset such as 2024-03-01T14:30:00Z")
}

pub(super) fn result(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("give the result as it is printed") } else { Ok(text.into()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_a_day_or_a_time_with_its_offset() {
        for (text, meant) in [
            (" 2024-02-29\r\n", "2024-02-29T23:59:59Z"),
            ("2024-03-01T01:30:00+02:00", "2024-02-29T23:30:00Z"),
            ("2024-03-01 14:30:00z", "2024-03-01T14:30:00Z"),
        ] {
            assert_eq!(moment(text).unwrap().to_string(), meant);
        }
        for text in ["", "yesterday", "2023-02-29", "01/03/2024", "24-03-01", "2024-03-01T14:30:00"] {
            assert!(moment(text).is_err(), "{text}");
        }
    }
}
