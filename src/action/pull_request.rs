//! The fix check of a pull request: each issue that it closes, on its base and on its merge commit.

use super::event::PullRequest;
use super::log::{self, Annotation};
use super::order::Reception;
use super::results::Results;
use super::{LogProgress, Stop, closing, slash};
use crate::github::{Comment, GitHubError, IssueRef};
use crate::issue::IssueText;
use crate::job::converse::{HostedError, Order, Ticket, publish};
use crate::job::{Finished, interruptible};
use crate::report::comment::{self, CheckedIssue};
use crate::report::fix::{FIX_STATUSES, FixStatus};
use crate::report::{Report, markdown};
use crate::request::RunOptions;
use crate::verdict::Status;

const MAX_ISSUES: usize = 10;
const CLOSES_NOTHING: &str =
    "The pull request closes no issue with words such as \"Fixes #12\", so there is no fix to check.";

pub struct FixCheck<'a> {
    reception: &'a Reception<'a>,
    pull: &'a PullRequest,
    issues: Vec<IssueRef>,
    merge: &'a str,
}

/// One issue's run.
struct Checked {
    number: u64,
    finished: Finished,
    options: RunOptions,
    was_edited: bool,
    artifact: Option<String>,
}

impl<'a> FixCheck<'a> {
    /// `None` when the event is no such pull request, or the workflow names what is to be tested.
    pub fn of(reception: &'a Reception<'a>, options: &RunOptions) -> Result<Option<Self>, Stop> {
        let Reception { github, runner, inputs, payload } = reception;
        let is_named = inputs.issue_url.is_some() || options.fix.is_some() || options.revision.is_some();
        if runner.event_name != "pull_request" || is_named {
            return Ok(None);
        }
        if let Some((pull, merge)) = payload.pull_request.as_ref().zip(runner.sha.as_deref()) {
            let description = format!("{}\n\n{}", pull.title, pull.body.as_deref().unwrap_or_default());
            let issues = closing::find(&description, &runner.repository, &github.server);
            if !issues.is_empty() {
                return Ok(Some(Self { reception, pull, issues, merge }));
            }
        }
        // Only a workflow that is not there for the fix check goes on to run its own reproducer.
        if options.fail_on.iter().any(|name| FIX_STATUSES.contains(&name.as_str())) {
            return Err(Stop::Skipped(CLOSES_NOTHING.into()));
        }
        reception.runner.tell(Annotation::Notice, CLOSES_NOTHING);
        Ok(None)
    }

    pub async fn run(&self, options: &RunOptions) -> Result<u8, Stop> {
        let runner = self.reception.runner;
        let base = interruptible(self.base()).await?;
        let mut all = Vec::new();
        for (at, issue) in self.issues.iter().enumerate() {
            let checked = match at < MAX_ISSUES {
                true => self.check(issue, &base, options).await,
                false => Err(Stop::Skipped(format!("A run checks at most {MAX_ISSUES} issues."))),
            };
            match checked {
                Ok(checked) => all.push(checked),
                Err(Stop::Skipped(reason)) => {
                    runner.tell(Annotation::Notice, &format!("{issue} was not checked. {reason}"))
                }
                Err(stop) => return Err(stop),
            }
        }
        let Some(worst) = all.iter().rev().max_by_key(|checked| checked.severity()) else { return Ok(0) };
        self.results(worst).set_outputs();
        runner.set_outputs(&[("artifact-url", worst.artifact.as_deref().unwrap_or_default())]);
        interruptible(self.comment(&all, worst)).await?;
        Ok(worst.exit_code())
    }

    /// What would be run on the base, by the name of each issue.
    pub async fn orders(&self) -> Result<Vec<(String, Order)>, Stop> {
        let (base, mut orders) = (self.base().await, Vec::new());
        for issue in self.issues.iter().take(MAX_ISSUES) {
            match self.read(issue).await {
                Ok((ticket, _, text)) => orders.push((issue.to_string(), on_base(&ticket, text, &base))),
                Err(Stop::Skipped(reason)) => {
                    self.reception.runner.tell(Annotation::Notice, &format!("{issue} would not be checked. {reason}"));
                }
                Err(stop) => return Err(stop),
            }
        }
        Ok(orders)
    }

    /// The event's base can be older than what was merged into, and would credit this fix with the commits between.
    async fn base(&self) -> String {
        let Reception { github, runner, .. } = self.reception;
        match github.parents(&runner.repository, self.merge).await.as_deref() {
            Ok([base, _]) => base.clone(),
            _ => self.pull.base.sha.clone(),
        }
    }

    async fn check(&self, at: &IssueRef, base: &str, options: &RunOptions) -> Result<Checked, Stop> {
        let Reception { github, runner, .. } = self.reception;
        let (ticket, comments, text) = interruptible(self.read(at)).await??;
        let number = ticket.at.number;
        log::say(&format!("Checking the fix of {}", ticket.at));
        let mut options = RunOptions { fix: Some(self.merge.into()), ..options.clone() };
        if self.issues.len() > 1 {
            options.output = options.output.map(|folder| folder.join(format!("issue-{number}")));
        }
        let known = interruptible(ticket.known(github, &comments)).await??;
        let finished =
            Order { known, ..on_base(&ticket, text, base) }.run(github, options.clone(), &LogProgress).await?;

        let report = &finished.report;
        let was_edited = interruptible(publish::reproducer_changed(github, comments, report)).await??;
        // The verdict is the base's, where the bug is meant to be.
        if report.fix.as_ref().is_none_or(|fix| fix.status != FixStatus::NotFixed) {
            let seen = [Status::Reproduced, Status::Flaky, Status::ProbablyReproduced].map(Status::name);
            options.fail_on.retain(|name| !seen.contains(&name.as_str()));
        }
        runner.add_summary(&format!("**Issue {}**", markdown::text(&ticket.at.to_string())));
        if has_no_reproducer(report) {
            options.fail_on.clear();
            runner.tell(
                Annotation::Notice,
                &format!("{} has no reproducer that runs, so there is no fix to check.", ticket.at),
            );
        }
        if was_edited {
            runner.tell(Annotation::Warning, &format!("{}: {}", ticket.at, comment::EDITED));
        }
        let mut checked = Checked { number, finished, options, was_edited, artifact: None };
        self.results(&checked).record();
        checked.artifact = interruptible(self.results(&checked).artifact()).await?;
        Ok(checked)
    }

    async fn read(&self, at: &IssueRef) -> Result<(Ticket, Vec<Comment>, IssueText), Stop> {
        let Reception { github, runner, .. } = self.reception;
        let elsewhere = || Stop::Skipped("It belongs to another repository.".into());
        if at.repo != runner.repository {
            return Err(elsewhere());
        }
        let ticket = match Ticket::read(github, at, Some(&self.reception.here())).await {
            Err(HostedError::PullRequest(_)) => return Err(Stop::Skipped("It is a pull request.".into())),
            Err(HostedError::GitHub(GitHubError::NotFound { .. } | GitHubError::Gone { .. })) => {
                return Err(Stop::Skipped("There is no such issue.".into()));
            }
            ticket => Some(ticket?).filter(|ticket| ticket.at.repo == runner.repository).ok_or_else(elsewhere)?,
        };
        self.reception.keep_secrets(&ticket)?;
        let comments = github.comments(&ticket.at).await?;
        let text =
            IssueText { maintainer_note: self.maintainer_note(&comments).await?, ..ticket.text(&comments, None) };
        Ok((ticket, comments, text))
    }

    /// The last `/repro` of someone who may triage, since its code ran in place of the reporter's.
    async fn maintainer_note(&self, comments: &[Comment]) -> Result<Option<String>, GitHubError> {
        let Reception { github, runner, .. } = self.reception;
        let mut refused = Vec::new();
        for comment in comments.iter().rev().filter(|comment| slash::find(comment.text()).is_some()) {
            let Some(user) = comment.user.as_ref().filter(|user| !user.is_bot() && !refused.contains(user)) else {
                continue;
            };
            if github.may_triage(&runner.repository, &user.login).await? {
                return Ok(Some(comment.text().into()));
            }
            refused.push(user);
        }
        Ok(None)
    }

    /// One comment on the pull request, for all its issues.
    async fn comment(&self, all: &[Checked], worst: &Checked) {
        let Reception { github, runner, inputs, .. } = self.reception;
        let sections: Vec<_> = all.iter().map(Checked::section).collect();
        let mut url = String::new();
        match self.reception.thread_of(self.pull) {
            _ if !inputs.post_comment => {}
            Ok(at) => match publish::fix_comment(github, &at, &sections).await {
                Ok(posted) => url = posted,
                Err(error) => self.results(worst).warn("The comment is missing", &error),
            },
            Err(reason) => runner.tell(Annotation::Notice, &format!("No comment was posted: {reason}.")),
        }
        runner.set_outputs(&[("comment-url", &url)]);
    }

    fn results<'b>(&'b self, checked: &'b Checked) -> Results<'b> {
        let Reception { github, runner, inputs, .. } = self.reception;
        Results { github, runner, inputs, options: &checked.options, finished: &checked.finished }
    }
}

impl Checked {
    fn exit_code(&self) -> u8 {
        self.options.exit_code(&self.finished.report).max(self.finished.not_placed.is_some().into())
    }

    /// The outputs are those of the issue that most needs a look.
    fn severity(&self) -> (u8, bool, bool, bool) {
        let report = &self.finished.report;
        let is_fixed = report.fix.as_ref().is_some_and(|fix| fix.status == FixStatus::Fixed);
        let has_warnings = report.fix.as_ref().is_some_and(|fix| !fix.notes.is_empty());
        (self.exit_code(), !has_no_reproducer(report), !is_fixed, has_warnings)
    }

    fn section(&self) -> CheckedIssue<'_> {
        let (report, artifact) = (&self.finished.report, self.artifact.as_deref());
        CheckedIssue { number: self.number, report, was_edited: self.was_edited, artifact }
    }
}

fn on_base(ticket: &Ticket, text: IssueText, base: &str) -> Order {
    let (repository, revision) = (ticket.repository.clone(), Some(base.to_owned()));
    Order { repository, config_revision: revision.clone(), revision, issue: Some(text), known: None, stranger: false }
}

fn has_no_reproducer(report: &Report) -> bool {
    matches!(report.status, Status::InsufficientInformation | Status::InvalidReport)
}
