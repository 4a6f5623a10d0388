//! Puts a sweep's results on their issues, each result once.

use super::memory::Remembered;
use super::{SweepError, Swept};
use crate::github::{GitHub, GitHubError};
use crate::job::converse::Ticket;
use crate::job::converse::closing::Mandate;
use crate::job::converse::publish::{self, Dispatch};
use crate::job::interrupt::interruptible;
use crate::report::next_step::Standing;
use crate::request::{Progress, RunError, RunOptions};
use crate::verdict::Status;

pub(super) struct Unposted<'a> {
    pub github: &'a GitHub,
    pub ticket: Box<Ticket>,
    pub result: Remembered,
}

pub struct Posting<'a> {
    pub comment: bool,
    /// The start of the status labels' names, if they are wanted.
    pub label_prefix: Option<&'a str>,
    pub options: &'a RunOptions,
    pub artifact: Option<&'a str>,
}

impl Swept<'_> {
    /// Returns what could not be posted, and why. The next sweep tries those again.
    pub async fn post(&mut self, posting: &Posting<'_>, progress: &dyn Progress) -> Result<Vec<String>, SweepError> {
        let mut failures = Vec::new();
        if self.interrupted.is_none() {
            match interruptible(self.post_each(posting, progress, &mut failures)).await {
                Err(RunError::Interrupted { signal }) => self.interrupted = Some(signal),
                ended => ended?,
            }
            self.output.write(&self.table)?;
        }
        Ok(failures)
    }

    async fn post_each(&mut self, posting: &Posting<'_>, progress: &dyn Progress, failures: &mut Vec<String>) {
        for answer in self.answers.iter_mut().filter(|answer| answer.is_due(posting, self.mandate)) {
            let id = answer.ticket.at.number.to_string();
            progress.stage(&format!("Answering #{id}"));
            let posted = answer.post(posting, self.mandate).await;
            if let Some(row) = self.table.reports.iter_mut().find(|row| row.id == id) {
                row.comment_url.clone_from(&answer.result.comment_url);
                row.closed = matches!(posted, Ok(Standing::Closing));
                row.left_open = if let Ok(Standing::LeftOpen(reason)) = posted { Some(reason.into()) } else { None };
            }
            // If this fails, the next sweep only updates the comment.
            self.memory.iter().for_each(|memory| drop(memory.keep(&id, &answer.result)));
            match posted {
                Ok(_) => {}
                // To go on past a limit can get the token banned.
                Err(error @ (GitHubError::RateLimited { .. } | GitHubError::BadToken { .. })) => {
                    return failures.push(format!("{error} The remaining issues were not answered."));
                }
                Err(error) => failures.push(error.to_string()),
            }
        }
    }
}

impl Unposted<'_> {
    fn is_due(&self, posting: &Posting<'_>, mandate: Option<Mandate>) -> bool {
        let Remembered { report, comment_url, is_labelled, .. } = &self.result;
        let is_fixed = report.status == Status::AlreadyFixed;
        let is_wanted = match self.ticket.issue.is_closed() {
            true => (is_fixed || report.status.shows_bug()) && comment_url.is_none(),
            false => {
                (posting.comment && comment_url.is_none())
                    || (posting.label_prefix.is_some() && !is_labelled)
                    || (mandate.is_some() && is_fixed)
            }
        };
        is_wanted && publish::concerns_reporter(report.status) && !report.confidential
    }

    async fn post(&mut self, posting: &Posting<'_>, mandate: Option<Mandate>) -> Result<Standing, GitHubError> {
        let (github, at, options, artifact) = (self.github, &self.ticket.at, posting.options, posting.artifact);
        let Remembered { report, known, comment_url, is_labelled, .. } = &mut self.result;
        let answer = Dispatch { github, at, report, known: known.as_ref(), options, artifact };
        let standing = if self.ticket.issue.is_closed() { Standing::Closed } else { answer.standing(mandate).await? };
        let is_wanted = posting.comment || standing == Standing::Closed;
        if standing == Standing::Closing || (is_wanted && comment_url.is_none()) {
            *comment_url = Some(answer.post(standing).await?);
        }
        if let Some(prefix) = posting.label_prefix.filter(|_| !*is_labelled) {
            publish::status_label(github, at, prefix, report.status).await?;
            *is_labelled = true;
        }
        Ok(standing)
    }
}
