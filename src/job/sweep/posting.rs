//! Puts a sweep's results on their issues, each result once.

use super::memory::Remembered;
use super::{SweepError, Swept};
use crate::github::{GitHub, GitHubError};
use crate::job::converse::{Ticket, publish};
use crate::job::interrupt::interruptible;
use crate::request::{Progress, RunError, RunOptions};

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
        for answer in self.answers.iter_mut().filter(|answer| answer.is_due(posting)) {
            let id = answer.ticket.at.number.to_string();
            progress.stage(&format!("Answering #{id}"));
            let posted = answer.post(posting).await;
            if let Some(row) = self.table.reports.iter_mut().find(|row| row.id == id) {
                row.comment_url.clone_from(&answer.result.comment_url);
            }
            // If this fails, the next sweep only updates the comment.
            self.memory.iter().for_each(|memory| drop(memory.keep(&id, &answer.result)));
            match posted {
                Ok(()) => {}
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
    fn is_due(&self, posting: &Posting<'_>) -> bool {
        let Remembered { report, comment_url, is_labelled, .. } = &self.result;
        let is_wanted = (posting.comment && comment_url.is_none()) || (posting.label_prefix.is_some() && !is_labelled);
        is_wanted && publish::concerns_reporter(report.status) && !report.confidential
    }

    async fn post(&mut self, posting: &Posting<'_>) -> Result<(), GitHubError> {
        let (github, at, result) = (self.github, &self.ticket.at, &mut self.result);
        if posting.comment && result.comment_url.is_none() {
            let url = publish::comment(github, at, &result.report, posting.options, posting.artifact).await?;
            result.comment_url = Some(url);
        }
        if let Some(prefix) = posting.label_prefix.filter(|_| !result.is_labelled) {
            publish::status_label(github, at, prefix, result.report.status).await?;
            result.is_labelled = true;
        }
        Ok(())
    }
}
