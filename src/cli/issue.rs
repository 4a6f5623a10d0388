//! `issue`: runs a GitHub issue against its repository.

use std::process::ExitCode;

use clap::Args;

use super::progress::TerminalProgress;
use super::running::{conclude, show};
use super::{CliError, terminal};
use crate::github::{AddressError, GitHub, IssueRef, Server};
use crate::issue::IssueText;
use crate::job::converse::publish::{self, Dispatch};
use crate::job::converse::{HostedError, Order, Ticket};
use crate::job::interruptible;
use crate::report::next_step::Standing;
use crate::request::RunOptions;

pub const NO_TOKEN: &str = "--comment or --close needs a token for the issue's server. Set GITHUB_TOKEN and, for any server but \
                        github.com, GITHUB_SERVER_URL.";
const SECURITY_ISSUE: &str =
    "The issue has a security label, and such an issue is never commented on. Leave out --comment.";

#[derive(Args)]
#[command(after_help = "GITHUB_TOKEN or GH_TOKEN opens private repositories. GITHUB_SERVER_URL names its server.")]
pub struct IssueCommand {
    /// The issue's URL, or OWNER/REPO#NUMBER
    issue: String,
    /// Post the result on the issue, or update the comment that is there
    #[arg(long, conflicts_with = "dry_run")]
    comment: bool,
    #[command(flatten)]
    options: RunOptions,
}

impl IssueCommand {
    pub async fn run(self) -> Result<ExitCode, CliError> {
        let (github, at) = connect(&self.issue)?;
        if self.comment && github.server.token.is_none() {
            return Ok(fail(&NO_TOKEN, 2));
        }

        match self.answer(&github, &at).await {
            Err(CliError::Hosted(error)) if !self.options.dry_run => {
                let failed = error.bundle(&at.repo.to_string(), &self.options, &TerminalProgress::new()).await;
                conclude(&failed.ok_or(error)?, &self.options);
                Ok(ExitCode::FAILURE)
            }
            ended => ended,
        }
    }

    async fn answer(&self, github: &GitHub, at: &IssueRef) -> Result<ExitCode, CliError> {
        let ticket = Ticket::read(github, at, None).await?;
        if self.comment && ticket.issue.has_security_label() {
            return Ok(fail(&SECURITY_ISSUE, 2));
        }
        let comments = github.comments(&ticket.at).await.map_err(HostedError::from)?;
        let (issue, repository) = (Some(ticket.text(&comments, None)), ticket.repository.clone());
        let known = ticket.known(github, &comments).await.map_err(HostedError::from)?;
        let order = Order { repository, revision: None, config_revision: None, issue, known, stranger: true };
        if self.options.dry_run {
            let preview = order.dry_run(github, self.options.clone(), &TerminalProgress::new()).await?;
            return Ok(show(&preview, &self.options));
        }
        let finished = order.run(github, self.options.clone(), &TerminalProgress::new()).await?;
        let code = conclude(&finished, &self.options);
        if !self.comment {
            return Ok(code);
        }

        if !publish::concerns_reporter(finished.report.status) {
            terminal::complain(&"No comment was posted, since the run says nothing about the report.");
            return Ok(code);
        }
        let (report, known) = (&finished.report, finished.known.as_ref());
        let dispatch = Dispatch { github, at: &ticket.at, report, known, options: &self.options, artifact: None };
        let is_closed = ticket.issue.is_closed() && !ticket.issue.is_dismissed();
        match interruptible(dispatch.post(if is_closed { Standing::Closed } else { Standing::Open })).await? {
            Ok(url) if !self.options.json => terminal::print(&format!("Commented at {url}\n")),
            Ok(_) => {}
            Err(error) => return Ok(fail(&error, 1)),
        }
        Ok(code)
    }
}

/// An issue with its reporter's replies, and the name of its repository.
pub async fn fetch_text(address: &str) -> Result<(IssueText, String), HostedError> {
    let (github, at) = connect(address)?;
    let ticket = Ticket::read(&github, &at, None).await?;
    let name = ticket.at.repo.to_string().rsplit('/').next().unwrap_or_default().to_owned();
    Ok((ticket.text(&github.comments(&ticket.at).await?, None), name))
}

/// The server that the environment names, with its token.
pub fn server() -> Result<Server, AddressError> {
    let variable = |name: &str| std::env::var(name).ok().map(|v| v.trim().to_owned()).filter(|v| !v.is_empty());
    let token = variable("GITHUB_TOKEN").or_else(|| variable("GH_TOKEN")).map(Into::into);
    Server::configured(variable, token)
}

fn connect(address: &str) -> Result<(GitHub, IssueRef), HostedError> {
    let (at, web) = IssueRef::parse(address, None)?;
    Ok((GitHub::new(server()?.or_anonymous(web))?, at))
}

fn fail(reason: &impl std::fmt::Display, code: u8) -> ExitCode {
    terminal::complain(reason);
    ExitCode::from(code)
}
