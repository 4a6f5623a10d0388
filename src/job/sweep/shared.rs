//! What the reports of a sweep share, and the way of one report through it.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;

use super::backlog::{BacklogEntry, EntryOrigin};
use super::memory::{self, Memory, Remembered};
use super::{Backlog, Campaign, Output, SweepError, SweptProject};
use crate::issue::IssueText;
use crate::job::converse::closing::Mandate;
use crate::job::converse::{HostedError, Order, is_newest};
use crate::job::interrupt::interruptible;
use crate::job::links::{with_links_of_file, with_links_of_issue};
use crate::job::reproduce;
use crate::job::run::{Finished, Start};
use crate::prepare::{Contents, Home, Settings, admit, project_folder};
use crate::report::Problem;
use crate::report::sweep::Row;
use crate::request::{ConfigSource, KnownBug, Progress, Request, RunError, RunOptions, Source};
use crate::sandbox::Cache;
use crate::verdict::Status;

pub(super) struct Shared<'a> {
    campaign: &'a Campaign<'a>,
    request: Request,
    pub project: Contents,
    conditions: String,
    home: Home,
    pub memory: Memory,
    pub output: Output,
    progress: &'a dyn Progress,
}

impl<'a> Shared<'a> {
    /// Fails on what would fail every report alike.
    pub async fn set_out(
        campaign: &'a Campaign<'a>,
        source: String,
        entries: &[BacklogEntry<'_>],
        output: Output,
        progress: &'a dyn Progress,
    ) -> Result<Self, SweepError> {
        let (options, stranger) = (RunOptions { find_fix: true, ..campaign.options.clone() }, campaign.stranger);
        let mut request = match &campaign.project {
            SweptProject::Folder(path) => {
                let source = Source { path: project_folder(path)?, remote: None };
                Request { source, issue: None, config: ConfigSource::Tree, options, stranger, deepen: None }
            }
            SweptProject::Hosted(github, repository) => {
                progress.stage(&format!("Fetching {}", repository.full_name));
                let repository = repository.clone();
                let order =
                    Order { repository, revision: None, config_revision: None, issue: None, known: None, stranger };
                order.fetch(github, options).await?
            }
        };
        // Tags that came later would change what the checkout calls its version, and so call for a second set-up.
        if let Some(deepen) = request.deepen.as_ref().filter(|_| !entries.is_empty()) {
            deepen.fetch().await.map_err(SweepError::Project)?;
        }

        progress.stage("Reading the project");
        let early = admit(&request, None)?;
        let home = Home::open()?;
        let project = Contents::read(&request, &home, early, None)?;
        request.source.remote = request.source.remote.or(project.origin.clone());
        let config = &project.configured.config;
        Settings::new(config.clone(), &request.options, stranger)?;
        let granted = home.grants.environment_for(&config.security.allowed_environment).map_err(RunError::from)?;
        let files = entries.iter().filter_map(|entry| match &entry.origin {
            EntryOrigin::File(path) => Some(path.as_path()),
            EntryOrigin::Issue(..) => None,
        });
        let conditions = memory::conditions(&request, &project, &granted, &files.collect());
        let memory = Memory::of(&home, source);
        Ok(Self { campaign, request, project, conditions, home, memory, output, progress })
    }

    pub fn project_name(&self) -> String {
        match (&self.campaign.project, &self.campaign.backlog) {
            (SweptProject::Hosted(_, repository), _) | (_, Backlog::Issues { repository, .. }) => {
                repository.full_name.to_string()
            }
            _ => self.request.source.name(),
        }
    }

    /// One report's row, and the result if it may be published. Only a signal is an error.
    pub async fn take(&self, entry: &BacklogEntry<'_>, name: &str) -> Result<(Row, Option<Remembered>), RunError> {
        let text = interruptible(entry.read()).await?;
        let is_secret = entry.is_secret(text.as_ref().ok().map(|(text, _)| text));
        let (mut row, result) = match text {
            _ if is_secret && self.campaign.in_public => (entry.row(None), None),
            Ok((text, known)) => self.judge(entry, text, known, name).await?,
            Err((status, problem)) => (entry.row(None).with_problem(status, &problem), None),
        };
        row.title = self.home.grants.redactor.text(&row.title);
        if is_secret {
            self.output.remove(&entry.id);
            return Ok((row.withheld(), None));
        }
        // The memory can outlast the archive, as it does in a workflow's cache.
        if let Some(stored) = row.run_id.as_deref().and_then(|id| self.home.archive.run(id)) {
            match self.output.place(&entry.id, &stored.bundle()) {
                Ok(path) => row.bundle = Some(path),
                Err(error) => tracing::warn!("{error}. The bundle is in {}", stored.bundle().display()),
            }
        }
        if row.bundle.is_none() {
            self.output.remove(&entry.id);
        }
        Ok((row, result))
    }

    async fn judge(
        &self,
        entry: &BacklogEntry<'_>,
        text: IssueText,
        known: Option<KnownBug>,
        name: &str,
    ) -> Result<(Row, Option<Remembered>), RunError> {
        let (row, key) = (entry.row(Some(&text)), Cache::key(&(&self.conditions, &text, entry.is_closed())));
        let may_skip = !self.campaign.rerun && !self.campaign.options.no_cache;
        if let Some(earlier) = self.memory.recall(&entry.id, &key).filter(|_| may_skip) {
            let row = Row { skipped: true, comment_url: earlier.comment_url.clone(), ..row };
            return Ok((row.with_result(&earlier.report), Some(earlier)));
        }

        self.progress.stage(name);
        let Finished { report, known, .. } = match AssertUnwindSafe(self.run(text, known)).catch_unwind().await {
            Ok(Ok(finished)) => finished,
            Ok(Err(error @ RunError::Interrupted { .. })) => return Err(error),
            Ok(Err(error)) => {
                let status = if error.exit_code() == 2 { Status::SetupFailure } else { Status::InfrastructureFailure };
                let Problem { message, next_step, .. } = Problem::of_error(&error);
                return Ok((row.with_problem(status, &format!("{message} {next_step}")), None));
            }
            Err(_) => {
                let problem = "ReproForge failed on this report. Please report that, with the report's text.";
                return Ok((row.with_problem(Status::InfrastructureFailure, problem), None));
            }
        };
        let result = Remembered { key, report, known, comment_url: None, is_labelled: false };
        if let Err(error) = self.memory.keep(&entry.id, &result) {
            tracing::warn!("{error}. The next sweep runs this report again.");
        }
        Ok((row.with_result(&result.report), Some(result)))
    }

    async fn run(&self, text: IssueText, known: Option<KnownBug>) -> Result<Finished, RunError> {
        let mut request = Request { issue: self.request.options.annotate(Some(text))?, ..self.request.clone() };
        request.options.known = known;
        let request = match (&self.campaign.backlog, request.issue.clone()) {
            (Backlog::Issues { github, repository, .. }, Some(text)) => {
                let issue = Some(with_links_of_issue(text, &request.options, &github.server, repository).await?);
                Request { issue, ..request }
            }
            _ => with_links_of_file(request).await?,
        };
        let start = Start::Read(Box::new(self.project.clone()));
        reproduce::from(start, request, self.home.clone(), &Within(self.progress)).await
    }

    /// The leave to close, if the sweep has it.
    pub async fn mandate(&self) -> Result<Option<Mandate>, HostedError> {
        let Campaign { backlog: Backlog::Issues { github, repository, .. }, close: true, project, options, .. } =
            self.campaign
        else {
            return Ok(None);
        };
        let was_just_fetched = matches!(project, SweptProject::Hosted(..)) && options.revision.is_none();
        let revision = self.project.checkout.revision.as_deref();
        Ok(Some(Mandate { is_newest: was_just_fetched || is_newest(github, repository, revision).await? }))
    }
}

/// The stages of one run are details of the sweep.
struct Within<'a>(&'a dyn Progress);

impl Progress for Within<'_> {
    fn stage(&self, title: &str) {
        self.0.detail(title);
    }

    fn detail(&self, text: &str) {
        self.0.detail(text);
    }
}
