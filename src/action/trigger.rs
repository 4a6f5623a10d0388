//! Decides, from the event alone, what is to be run and on whose word.

#[cfg(test)]
mod tests;

use super::event::Payload;
use super::slash;
use crate::github::{Comment, Issue, Reactable};

pub struct TriggerRules<'a> {
    pub label: &'a str,
    pub rerun_on_reply: bool,
    /// The `issue-url` input.
    pub issue: Option<&'a str>,
}

#[derive(Debug)]
pub enum Trigger {
    /// Nothing is run, for this reason.
    Skip(String),
    /// The issue that the workflow names.
    Named(String),
    /// The issue of the event, as it stood then.
    Issue(Box<IssueEvent>),
    /// The commit that the workflow runs for.
    Commit,
    PullRequest,
}

#[derive(Debug)]
pub struct IssueEvent {
    pub issue: Issue,
    pub authority: Authority,
    /// The maintainer's `/repro` or the reporter's reply.
    pub comment: Option<Comment>,
    pub revision: Option<String>,
}

/// Who must be allowed to triage.
#[derive(Debug, PartialEq, Eq)]
pub enum Authority {
    Sender(String),
    /// Whoever put the label on. That it is there proves nothing, since an issue form can add it for anyone.
    Labeller,
}

impl IssueEvent {
    pub fn reactable(&self) -> Reactable {
        self.comment.as_ref().map_or(Reactable::Issue(self.issue.number), |comment| Reactable::Comment(comment.id))
    }
}

pub fn decide(event_name: &str, payload: &Payload, rules: &TriggerRules) -> Trigger {
    match (event_name, rules.issue) {
        // Anyone can cause these two, so no input can take the place of the checks.
        ("issues" | "issue_comment", _) => match on_issue(payload, rules) {
            Ok(event) => Trigger::Issue(Box::new(event)),
            Err(reason) => Trigger::Skip(reason),
        },
        ("push", _) if payload.deleted => Trigger::Skip("The push deleted its branch.".into()),
        ("pull_request_target", _) => Trigger::Skip(
            "pull_request_target would put a stranger's code beside a token that can write. Use pull_request.".into(),
        ),
        (_, Some(issue)) => Trigger::Named(issue.into()),
        ("pull_request", None) => Trigger::PullRequest,
        (_, None) => Trigger::Commit,
    }
}

fn on_issue(payload: &Payload, rules: &TriggerRules) -> Result<IssueEvent, String> {
    let (issue, sender) = payload.issue.as_ref().zip(payload.sender.as_ref()).ok_or("The event holds no issue.")?;
    if sender.is_bot() {
        return Err("A bot caused the event.".into());
    }
    if issue.is_pull_request() {
        return Err("The comment is on a pull request, which is tested on the pull_request event.".into());
    }

    let label = rules.label;
    let run = |authority, revision| {
        Ok(IssueEvent { issue: issue.clone(), authority, comment: payload.comment.clone(), revision })
    };
    let on_senders_word = |revision| run(Authority::Sender(sender.login.clone()), revision);
    let rerun = |what: &str| {
        if !rules.rerun_on_reply {
            Err(format!("{what}, and rerun-on-reply is off."))
        } else if !issue.is_by(Some(sender)) {
            Err(format!("{what}, and its sender is not the reporter."))
        } else if !issue.labels.iter().any(|present| present.is(label)) {
            Err(format!("{what}, and the issue does not have the label {label:?}."))
        } else {
            run(Authority::Labeller, None)
        }
    };

    match (payload.action.as_str(), &payload.comment) {
        ("labeled", None) if payload.label.as_ref().is_some_and(|added| added.is(label)) => on_senders_word(None),
        ("labeled", None) => Err(format!("The label that was added is not {label:?}.")),
        ("edited", None) if payload.changes.body.is_some() => rerun("The event is an edit"),
        ("created", Some(comment)) => match slash::find(comment.text()) {
            Some(slash) => on_senders_word(slash.revision),
            None => rerun("The comment has no line that is /repro or /repro REVISION"),
        },
        (action, _) => Err(format!("The event {action:?} starts no run. The label {label:?} or /repro does.")),
    }
}
