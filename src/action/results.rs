//! Hands a run's result to the runner and to GitHub. A failure here is a warning, and never hides the verdict.

use std::error::Error;
use std::fmt::Display;
use std::io::Seek;
use std::path::Path;

use super::inputs::ActionInputs;
use super::log::{self, Annotation};
use super::order::Thread;
use super::runner::Runner;
use crate::bundle;
use crate::github::{ArtifactService, GitHub, IssueRef, Repository};
use crate::job::Finished;
use crate::job::converse::closing::Mandate;
use crate::job::converse::publish::{self, Dispatch};
use crate::job::converse::{HostedError, is_newest};
use crate::report::fix::FixStatus;
use crate::report::next_step::Standing;
use crate::report::{self, Unanswered, markdown};
use crate::request::RunOptions;
use crate::verdict::Status;

/// Above 1 MiB the runner drops the whole summary. The rest is room for the warnings.
pub const MAX_SUMMARY_BYTES: usize = 900_000;

pub type Failure = Box<dyn Error + Send + Sync>;

pub struct Results<'a> {
    pub github: &'a GitHub,
    pub runner: &'a Runner,
    pub inputs: &'a ActionInputs,
    pub options: &'a RunOptions,
    pub finished: &'a Finished,
}

impl Results<'_> {
    pub fn set_outputs(&self) {
        let Finished { report, bundle, not_placed, .. } = self.finished;
        let in_workspace = bundle.strip_prefix(&self.runner.workspace).ok().filter(|_| not_placed.is_none());
        self.runner.set_outputs(&[
            ("status", report.status.name()),
            ("fix-status", report.fix.as_ref().map_or("", |fix| fix.status_name())),
            ("fingerprint", report.failure.as_ref().map_or("", |failure| &failure.fingerprint)),
            ("reproduction-rate", &report.reproduction_rate.to_string()),
            ("run-id", &report.run_id),
            ("bundle-path", &in_workspace.map(|path| path.to_string_lossy()).unwrap_or_default()),
        ]);
    }

    /// All that needs no network, so that it is there whatever happens next.
    pub fn record(&self) {
        let Finished { report, bundle, not_placed, .. } = self.finished;
        let document = Some(report::document(report)).filter(|document| document.len() <= MAX_SUMMARY_BYTES);
        let too_long = || format!("# ReproForge: {}\n\nThe report is `report.md` in the bundle.", report.status.name());
        self.runner.add_summary(&document.unwrap_or_else(too_long));
        log::say(&format!("{}: {}", report.status.name(), report.summary()));
        report.passages().iter().for_each(|passage| log::say(&format!("{}: {}", passage.title, passage.summary)));
        self.annotate();

        not_placed.iter().for_each(|error| self.warn("The bundle is not in the workspace", error));
        if let Err(error) = self.runner.hand_over(bundle) {
            self.warn("The bundle still belongs to root", &error);
        }
    }

    /// Uploads the bundle, and returns its page.
    pub async fn artifact(&self) -> Option<String> {
        let name = format!("reproforge-{}", self.finished.report.run_id);
        let artifact = upload(self.github, self.runner, &name, &self.finished.bundle).await.unwrap_or_else(|error| {
            self.warn("The bundle was not uploaded as an artifact", &error);
            None
        });
        artifact.iter().for_each(|url| self.runner.add_summary(&format!("[Download the bundle]({url})")));
        artifact
    }

    pub async fn publish(&self, thread: Thread, repository: &Repository) {
        let (report, artifact) = (&self.finished.report, self.artifact().await);
        self.runner.set_outputs(&[("artifact-url", artifact.as_deref().unwrap_or_default())]);

        let thread = thread.and_then(|at| {
            publish::concerns_reporter(report.status).then_some(at).ok_or("the run says nothing about the report")
        });
        let thread = thread.and_then(|at| (!report.confidential).then_some(at).ok_or("the issue has a security label"));
        let mut comment = String::new();
        match &thread {
            _ if !self.inputs.post_comment && !self.inputs.close_fixed => {}
            Ok(at) => match self.answer(at, repository, artifact.as_deref()).await {
                Ok(url) => comment = url.unwrap_or_default(),
                Err(error) => self.warn("The comment is missing or incomplete", &error),
            },
            Err(reason) => self.runner.tell(Annotation::Notice, &format!("No comment was posted: {reason}.")),
        }
        self.runner.set_outputs(&[("comment-url", &comment)]);

        if let Some(at) = thread.ok().filter(|_| self.inputs.status_labels)
            && let Err(error) = publish::status_label(self.github, &at, &self.inputs.label, report.status).await
        {
            self.warn("The status label was not set", &error);
        }
    }

    /// Gives the comment's URL, if one was called for.
    async fn answer(
        &self,
        at: &IssueRef,
        repository: &Repository,
        artifact: Option<&str>,
    ) -> Result<Option<String>, HostedError> {
        let (github, Finished { report, known, .. }) = (self.github, self.finished);
        let answer = Dispatch { github, at, report, known: known.as_ref(), options: self.options, artifact };
        let mandate = match self.inputs.close_fixed && report.status == Status::AlreadyFixed {
            true => Some(Mandate { is_newest: is_newest(github, repository, report.revision.as_deref()).await? }),
            false => None,
        };
        let standing = answer.standing(mandate).await?;
        let is_wanted = self.inputs.post_comment || standing == Standing::Closing;
        let url = if is_wanted { Some(answer.post(standing).await?) } else { None };
        standing.in_words().iter().for_each(|words| self.runner.tell(Annotation::Notice, words));
        Ok(url)
    }

    fn annotate(&self) {
        let report = &self.finished.report;
        let level = if self.options.exit_code(report) != 0 { Annotation::Error } else { Annotation::Warning };
        for Unanswered { problem, exit_code, .. } in &report.unanswered {
            let level = if *exit_code == 0 { Annotation::Warning } else { Annotation::Error };
            log::annotate(level, &[], &format!("{} {}", problem.message, problem.next_step));
        }
        // The failing line is then the base's, and not the news.
        if let Some(fix) = &report.fix {
            let is_good_news =
                fix.status == FixStatus::Fixed && fix.notes.is_empty() && matches!(level, Annotation::Warning);
            let title = format!("ReproForge: {}", fix.status_name());
            return log::annotate(
                if is_good_news { Annotation::Notice } else { level },
                &[("title", &title)],
                &fix.summary(),
            );
        }
        let title = format!("ReproForge: {}", report.status.name());
        let mut properties = Vec::new();
        let text = match (&report.problem, &report.failure) {
            (Some(problem), _) => format!("{} {}", problem.message, problem.next_step),
            (None, Some(failure)) => failure.headline(),
            (None, None) if matches!(level, Annotation::Error) => report.summary(),
            (None, None) => return,
        };
        let frame = report.failure.as_ref().and_then(|observed| observed.failure.project_frames().next());
        let line = frame.and_then(|frame| frame.line).unwrap_or(1).to_string();
        if let Some(frame) = frame.filter(|_| report.status != Status::SetupFailure) {
            properties.extend([("file", frame.file.as_str()), ("line", &line)]);
        }
        properties.push(("title", &title));
        log::annotate(level, &properties, &text);
    }

    pub fn warn(&self, what: &str, cause: &dyn Display) {
        let message = format!("{what}: {cause}");
        log::annotate(Annotation::Warning, &[], &message);
        self.runner.add_summary(&format!("**Warning:** {}", markdown::text(&message)));
    }
}

/// Stores a folder as an artifact, and returns its page, on a server that has artifacts.
pub async fn upload(github: &GitHub, runner: &Runner, name: &str, folder: &Path) -> Result<Option<String>, Failure> {
    let Some((url, token)) = runner.artifact_service() else { return Ok(None) };
    let service = ArtifactService::new(url, &token)?;
    let folder = folder.to_owned();
    let zip = tokio::task::spawn_blocking(move || -> Result<_, Failure> {
        let mut file = tempfile::tempfile()?;
        bundle::zip(&folder, &mut file)?;
        file.rewind()?;
        Ok(file)
    });
    let id = service.upload(name, zip.await??, log::mask).await?;
    let run = runner.run_id.as_deref().unwrap_or_default();
    Ok(Some(github.server.page(&format!("{}/actions/runs/{run}/artifacts/{id}", runner.repository)).into()))
}
