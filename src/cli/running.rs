//! `local` and `resume`, and how any run ends.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;

use super::progress::TerminalProgress;
use super::{CliError, terminal};
use crate::issue::{IssueText, MAX_REPORT_BYTES};
use crate::job::{Finished, dry_run, reproduce, resume, with_links_of_file};
use crate::report::preview::Preview;
use crate::request::{ConfigSource, Request, RunError, RunOptions, Source, read_text};

#[derive(Args)]
pub struct Local {
    /// The project's folder
    path: PathBuf,
    /// A bug report in Markdown or plain text, or - for stdin
    #[arg(long, value_name = "FILE")]
    issue: Option<PathBuf>,
    #[command(flatten)]
    options: RunOptions,
}

#[derive(Args)]
#[command(mut_arg("dry_run", |arg| arg.hide(true)))]
pub struct Resume {
    /// The run's id, the start of it, or `latest`
    run_id: String,
    #[command(flatten)]
    options: RunOptions,
}

impl Local {
    pub async fn run(self) -> Result<ExitCode, CliError> {
        let request = Request {
            source: Source { path: self.path, remote: None },
            issue: self.options.annotate(self.issue.map(|path| read_report(&path, "--issue")).transpose()?)?,
            config: ConfigSource::Tree,
            options: self.options.clone(),
            stranger: false,
            deepen: None,
        };
        let request = with_links_of_file(request).await?;
        if self.options.dry_run {
            return Ok(show(&dry_run(request)?, &self.options));
        }
        let finished = reproduce(request, &TerminalProgress::new()).await?;
        Ok(conclude(&finished, &self.options))
    }
}

impl Resume {
    pub async fn run(self) -> Result<ExitCode, CliError> {
        let finished = resume(&self.run_id, self.options.clone(), &TerminalProgress::new()).await?;
        Ok(conclude(&finished, &self.options))
    }
}

pub fn read_report(path: &Path, flag: &'static str) -> Result<IssueText, RunError> {
    let path = if path == Path::new("-") { Path::new("/dev/stdin") } else { path };
    Ok(IssueText { body: read_text(path, flag, MAX_REPORT_BYTES)?, ..IssueText::default() })
}

pub fn show(preview: &Preview, options: &RunOptions) -> ExitCode {
    if options.json {
        terminal::print_json(preview);
    } else {
        terminal::print(&preview.in_text());
    }
    ExitCode::SUCCESS
}

/// Prints the result and gives the exit code.
pub fn conclude(finished: &Finished, options: &RunOptions) -> ExitCode {
    let Finished { report, bundle, not_placed, .. } = finished;
    if options.json {
        terminal::print_json(report);
        report
            .problem
            .iter()
            .chain(report.unanswered.iter().map(|unanswered| &unanswered.problem))
            .for_each(|problem| terminal::complain(&format!("{} {}", problem.message, problem.next_step)));
    } else {
        let here = std::env::current_dir().unwrap_or_default();
        terminal::print(&terminal::verdict(report, bundle.strip_prefix(here).unwrap_or(bundle)));
    }
    not_placed.iter().for_each(|error| terminal::complain(&format!("{error}. The bundle is in {}", bundle.display())));
    ExitCode::from(options.exit_code(report).max(u8::from(not_placed.is_some())))
}
