//! From the event to what is to be run: asks GitHub for the permissions and the text that the trigger needs.

use super::Stop;
use super::event::{Payload, PullRequest};
use super::inputs::ActionInputs;
use super::log;
use super::runner::Runner;
use super::trigger::{self, Authority, IssueEvent, Trigger, TriggerRules};
use crate::github::{Comment, GitHub, GitHubError, IssueRef, Repository};
use crate::issue::IssueText;
use crate::job::converse::{Order, Ticket};

/// Where the comment goes, or why there is none.
pub type Thread = Result<IssueRef, &'static str>;

const FORK: &str = "the token of a pull request from a fork is read-only";

pub struct Reception<'a> {
    pub github: &'a GitHub,
    pub runner: &'a Runner,
    pub inputs: &'a ActionInputs,
    pub payload: &'a Payload,
}

impl Reception<'_> {
    pub async fn order(&self) -> Result<(Order, Thread), Stop> {
        let ActionInputs { label, rerun_on_reply, issue_url, .. } = self.inputs;
        let rules = TriggerRules { label, rerun_on_reply: *rerun_on_reply, issue: issue_url.as_deref() };
        match trigger::decide(&self.runner.event_name, self.payload, &rules) {
            Trigger::Skip(reason) => Err(Stop::Skipped(reason)),
            Trigger::Named(address) => self.named(&address).await,
            Trigger::Issue(event) => self.on_issue(*event).await,
            Trigger::Commit => {
                let sha = self.runner.sha.clone();
                Ok((self.commit(sha.clone(), sha), Err("the event has no issue")))
            }
            Trigger::PullRequest => Ok(self.pull_request()),
        }
    }

    /// Public, unless the event says otherwise.
    pub fn here(&self) -> Repository {
        let private = self.payload.repository.as_ref().is_some_and(|repository| repository.private);
        Repository { full_name: self.runner.repository.clone(), private }
    }

    fn commit(&self, revision: Option<String>, config_revision: Option<String>) -> Order {
        Order { repository: self.here(), revision, config_revision, issue: None, known: None, stranger: false }
    }

    /// The configuration is the base's, so that a pull request cannot grant itself a network or a secret.
    fn pull_request(&self) -> (Order, Thread) {
        let Some(pull) = &self.payload.pull_request else {
            return (self.commit(self.runner.sha.clone(), self.runner.base_ref.clone()), Err(FORK));
        };
        (self.commit(Some(pull.head.sha.clone()), Some(pull.base.sha.clone())), self.thread_of(pull))
    }

    pub fn thread_of(&self, pull: &PullRequest) -> Thread {
        let at = IssueRef { repo: self.runner.repository.clone(), number: pull.number };
        if pull.is_from_fork() { Err(FORK) } else { Ok(at) }
    }

    async fn named(&self, address: &str) -> Result<(Order, Thread), Stop> {
        let (at, server) = IssueRef::parse(address, Some(&self.runner.repository))?;
        if server.is_some_and(|server| !self.github.server.serves(&server)) {
            return Err(Stop::OtherServer);
        }
        let ticket = Ticket::read(self.github, &at, Some(&self.here())).await?;
        self.keep_secrets(&ticket)?;
        let comments = self.github.comments(&ticket.at).await?;
        let text = ticket.text(&comments, None);
        self.for_issue(ticket, &comments, text, None).await
    }

    async fn on_issue(&self, event: IssueEvent) -> Result<(Order, Thread), Stop> {
        let at = IssueRef { repo: self.runner.repository.clone(), number: event.issue.number };
        let ticket = Ticket { at, issue: event.issue.clone(), repository: self.here() };
        self.keep_secrets(&ticket)?;
        self.authorize(&ticket.at, &event.authority).await?;

        let mut comments = match self.github.comments(&ticket.at).await {
            Err(GitHubError::Gone { .. }) => return Err(Stop::Skipped("The issue has been deleted.".into())),
            comments => comments?,
        };
        if !self.inputs.dry_run
            && let Err(error) = self.github.react(&ticket.at.repo, event.reactable()).await
        {
            log::say(&error.to_string());
        }

        let mut note = None;
        if let Some(comment) = &event.comment {
            comments.retain(|listed| listed.id != comment.id);
            match event.authority {
                Authority::Sender(_) => note = Some(comment.text().to_owned()),
                Authority::Labeller => comments.push(comment.clone()),
            }
        }
        let as_of = event.issue.updated_at.max(event.comment.and_then(|comment| comment.updated_at));
        let text = IssueText { maintainer_note: note, ..ticket.text(&comments, as_of) };
        self.for_issue(ticket, &comments, text, event.revision).await
    }

    async fn for_issue(
        &self,
        ticket: Ticket,
        comments: &[Comment],
        text: IssueText,
        revision: Option<String>,
    ) -> Result<(Order, Thread), Stop> {
        let (stranger, known) = (ticket.at.repo != self.runner.repository, ticket.known(self.github, comments).await?);
        let repository = ticket.repository;
        Ok((Order { repository, revision, config_revision: None, issue: Some(text), known, stranger }, Ok(ticket.at)))
    }

    async fn authorize(&self, at: &IssueRef, authority: &Authority) -> Result<(), Stop> {
        let (login, who) = match authority {
            Authority::Sender(login) => (Some(login.clone()), "The sender"),
            Authority::Labeller => {
                let labeller = self.github.labeller(at, &self.inputs.label).await?;
                (labeller.filter(|user| !user.is_bot()).map(|user| user.login), "Whoever put the label on")
            }
        };
        match login {
            Some(login) if self.github.may_triage(&at.repo, &login).await? => Ok(()),
            _ => Err(Stop::Skipped(format!("{who} may not triage or write in {}.", at.repo))),
        }
    }

    pub fn keep_secrets(&self, ticket: &Ticket) -> Result<(), Stop> {
        let (run_is_public, issue_is_public) = (!self.here().private, !ticket.repository.private);
        let reason = if run_is_public && !issue_is_public {
            "The issue is in a private repository"
        } else if issue_is_public && ticket.issue.has_security_label() {
            "The issue has a security label"
        } else {
            return Ok(());
        };
        Err(Stop::Skipped(format!("{reason}, and the result would be public. Run it with reproforge issue.")))
    }
}
