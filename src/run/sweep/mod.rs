//! A whole backlog against one checkout. Each report gets a run of its own, and they share the set-up's cache.

mod backlog;
mod error;
mod memory;
mod output;
mod posting;

use std::future::pending;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::time::{Duration, Instant};

use futures_util::FutureExt;

pub use backlog::Backlog;
use backlog::{Entry, Listing, Origin};
pub use error::SweepError;
use memory::{Memory, Remembered};
pub use output::{DEFAULT_OUTPUT, Output, read_shard};
use posting::Answer;
pub use posting::Posting;

use super::checkout::{self, Opened};
use super::flow::execute_on;
use super::hosted::Order;
use super::lab::Settings;
use super::{ConfigSource, Home, Progress, Request, RunError, RunOptions, Source, interruptible};
use crate::github::{GitHub, Repository};
use crate::issue::IssueText;
use crate::report::sweep::{Row, SWEEP_SCHEMA_VERSION, Shard, Sweep};
use crate::report::{Problem, Report};
use crate::sandbox::Cache;
use crate::verdict::Status;

/// The table is written whole, so not after every report that was skipped.
const WRITE_EVERY: Duration = Duration::from_secs(1);

pub enum Project<'a> {
    Folder(PathBuf),
    Hosted(&'a GitHub, Repository),
}

pub struct Campaign<'a> {
    pub project: Project<'a>,
    pub backlog: Backlog<'a>,
    pub shard: Option<Shard>,
    pub options: RunOptions,
    pub stranger: bool,
    /// Also run the reports that have not changed.
    pub rerun: bool,
    /// Whether anyone can read the log, so that a security report must not even be run.
    pub in_public: bool,
}

pub struct Swept<'a> {
    pub table: Sweep,
    pub output: Output,
    /// The signal that stopped the sweep.
    pub interrupted: Option<u8>,
    memory: Option<Memory>,
    answers: Vec<Answer<'a>>,
}

/// All that the reports of one sweep share.
struct Bench<'a> {
    campaign: &'a Campaign<'a>,
    request: Request,
    project: Opened,
    conditions: String,
    home: Home,
    memory: Memory,
    output: Output,
    progress: &'a dyn Progress,
}

impl<'a> Campaign<'a> {
    pub async fn run(&self, progress: &dyn Progress) -> Result<Swept<'a>, SweepError> {
        // Each run listens for itself. This hears what comes between them.
        let mut signalled = pin!(interruptible(pending::<()>()));
        let mut check_signals = || signalled.as_mut().now_or_never().unwrap_or(Ok(()));
        check_signals()?;

        let started_at = format!("{:.3}", jiff::Timestamp::now());
        let output = Output::open(self.options.output.as_deref())?;
        progress.stage("Listing the reports");
        let Listing { source, mut entries, notes } = interruptible(self.backlog.list(&output.path)).await??;
        let bench = interruptible(Bench::set_out(self, source, &entries, output, progress)).await??;
        entries.retain(|entry| self.shard.is_none_or(|shard| shard.holds(&entry.id)));

        let mut table = Sweep {
            schema_version: SWEEP_SCHEMA_VERSION,
            project: bench.project_name(),
            label: if let Backlog::Issues { label, .. } = &self.backlog { Some(label.clone()) } else { None },
            revision: bench.project.checkout.revision.clone(),
            shard: self.shard,
            started_at,
            pending: entries.iter().map(|entry| entry.id.clone()).collect(),
            notes,
            ..Sweep::default()
        };
        let public = entries.iter().filter(|entry| !entry.is_secret());
        bench.output.clear(self.shard, &public.map(|entry| entry.id.as_str()).collect());
        bench.output.write(&table)?;

        let (total, mut written, mut answers, mut interrupted) = (entries.len(), Instant::now(), Vec::new(), None);
        for (number, entry) in (1..).zip(entries) {
            let name = format!("[{number}/{total}] {}", entry.row(None).name());
            let done = match check_signals() {
                Ok(()) => bench.take(&entry, &name).await,
                Err(error) => Err(error),
            };
            let (row, result) = match done {
                Ok(done) => done,
                Err(RunError::Interrupted { signal }) => {
                    interrupted = Some(signal);
                    break;
                }
                Err(error) => return Err(error.into()),
            };
            progress.stage(&format!("{name}: {}{}", row.status_name(), if row.skipped { " (unchanged)" } else { "" }));
            if let (Origin::Issue(github, subject), Some(result)) = (entry.origin, result) {
                answers.push(Answer { github, subject, result });
            }
            table.pending.remove(0);
            table.reports.push(row);
            if written.elapsed() > WRITE_EVERY {
                table.arrange();
                bench.output.write(&table)?;
                written = Instant::now();
            }
        }
        if interrupted.is_none()
            && let Err(RunError::Interrupted { signal }) = check_signals()
        {
            interrupted = Some(signal);
        }
        table.arrange();
        bench.output.write(&table)?;
        Ok(Swept { table, output: bench.output, interrupted, memory: Some(bench.memory), answers })
    }
}

impl<'a> Bench<'a> {
    /// Fails on what would fail every report alike.
    async fn set_out(
        campaign: &'a Campaign<'a>,
        source: String,
        entries: &[Entry<'_>],
        output: Output,
        progress: &'a dyn Progress,
    ) -> Result<Self, SweepError> {
        let (options, stranger) = (RunOptions { find_fix: true, ..campaign.options.clone() }, campaign.stranger);
        let mut request = match &campaign.project {
            Project::Folder(path) => {
                let source = Source { path: checkout::project_folder(path)?, remote: None };
                Request { source, issue: None, config: ConfigSource::Tree, options, stranger, deepen: None }
            }
            Project::Hosted(github, repository) => {
                progress.stage(&format!("Fetching {}", repository.full_name));
                let repository = repository.clone();
                let order = Order { repository, revision: None, config_revision: None, issue: None, stranger };
                order.fetch(github, options).await?
            }
        };
        // Tags that came later would change what the checkout calls its version, and so call for a second set-up.
        if let Some(deepen) = request.deepen.as_ref().filter(|_| !entries.is_empty()) {
            deepen.fetch().await.map_err(SweepError::Project)?;
        }

        progress.stage("Reading the project");
        let early = checkout::admit(&request, None)?;
        let home = Home::open()?;
        let project = checkout::read(&mut request, &home, early)?;
        let config = &project.configured.config;
        Settings::new(config.clone(), &request.options, stranger)?;
        let granted = home.grants.environment_for(&config.security.allowed_environment).map_err(RunError::from)?;
        let files = entries.iter().filter_map(|entry| match &entry.origin {
            Origin::File(path) => Some(path.as_path()),
            Origin::Issue(..) => None,
        });
        let conditions = memory::conditions(&request, &project, &granted, &files.collect());
        let memory = Memory::of(&home, source);
        Ok(Self { campaign, request, project, conditions, home, memory, output, progress })
    }

    fn project_name(&self) -> String {
        match (&self.campaign.project, &self.campaign.backlog) {
            (Project::Hosted(_, repository), _) | (_, Backlog::Issues { repository, .. }) => {
                repository.full_name.to_string()
            }
            _ => self.request.source.name(),
        }
    }

    /// One report's row, and the result if it may be published. Only a signal is an error.
    async fn take(&self, entry: &Entry<'_>, name: &str) -> Result<(Row, Option<Remembered>), RunError> {
        if entry.is_secret() && self.campaign.in_public {
            return Ok((entry.row(None).withheld(), None));
        }
        let (mut row, result) = match interruptible(entry.read()).await? {
            Ok(text) => self.judge(entry, text, name).await?,
            Err((status, problem)) => (entry.row(None).with_problem(status, &problem), None),
        };
        row.title = self.home.grants.redactor.text(&row.title);
        if entry.is_secret() {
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
        entry: &Entry<'_>,
        text: IssueText,
        name: &str,
    ) -> Result<(Row, Option<Remembered>), RunError> {
        let (row, key) = (entry.row(Some(&text)), Cache::key(&(&self.conditions, &text)));
        let may_skip = !self.campaign.rerun && !self.campaign.options.no_cache;
        if let Some(earlier) = self.memory.recall(&entry.id, &key).filter(|_| may_skip) {
            let row = Row { skipped: true, comment_url: earlier.comment_url.clone(), ..row };
            return Ok((row.with_result(&earlier.report), Some(earlier)));
        }

        self.progress.stage(name);
        let report = match AssertUnwindSafe(self.run(text)).catch_unwind().await {
            Ok(Ok(report)) => report,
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
        let result = Remembered { key, report, comment_url: None, is_labelled: false };
        if let Err(error) = self.memory.keep(&entry.id, &result) {
            tracing::warn!("{error}. The next sweep runs this report again.");
        }
        Ok((row.with_result(&result.report), Some(result)))
    }

    async fn run(&self, text: IssueText) -> Result<Report, RunError> {
        let request = Request { issue: Some(text), ..self.request.clone() };
        Ok(execute_on(request, self.project.clone(), &Within(self.progress)).await?.report)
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

impl Swept<'_> {
    /// Joins the shards' tables that lie in `folder`.
    pub fn merge_folder(folder: &Path, output: Option<&Path>) -> Result<Self, SweepError> {
        let output = Output::open_beside(output, folder)?;
        Self::merged(output.gather(folder)?, output)
    }

    pub fn merge(parts: Vec<Sweep>, output: Option<&Path>) -> Result<Self, SweepError> {
        Self::merged(parts, Output::open(output)?)
    }

    fn merged(parts: Vec<Sweep>, output: Output) -> Result<Self, SweepError> {
        let table = Sweep::merge(parts)?;
        output.write(&table)?;
        Ok(Self { table, output, interrupted: None, memory: None, answers: Vec::new() })
    }

    pub fn exit_code(&self, options: &RunOptions) -> u8 {
        if let Some(signal) = self.interrupted {
            return 128 + signal;
        }
        let fails = |row: &Row| {
            row.status.is_some_and(|status| options.fails_on(status, row.fix_status.as_deref()))
                || row.unanswered.iter().any(|unanswered| unanswered.exit_code != 0)
        };
        u8::from(!self.table.is_complete() || self.table.reports.iter().any(fails))
    }
}
