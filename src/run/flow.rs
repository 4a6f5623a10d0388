//! A run's life: how it starts, and the bundle that it ends with however its stages end.

mod questions;
mod stages;

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::checkout::{self, Checkout, Configured, Opened};
use super::error::Halt;
use super::fix::refuse_oversized_patch;
use super::gates::record_traffic;
use super::interrupt::release;
use super::request::StoredRequest;
use super::{ConfigSource, Home, Progress, Request, RunError, RunOptions, interruptible};
use crate::bundle::{BundleError, Destination, Draft};
use crate::git::Repo;
use crate::report::{Problem, Report};
use crate::sandbox::{Engine, Traffic};
use crate::workspace::Tree;

const DEFAULT_OUTPUT: &str = ".reproforge";

pub struct Finished {
    pub report: Report,
    /// Where the user finds the bundle: in the archive, if it was not to be written elsewhere or could not be.
    pub bundle: PathBuf,
    /// Why it could not be.
    pub not_placed: Option<BundleError>,
}

/// A run's state, which outlives the stages however they end.
struct Run<'a> {
    home: Home,
    request: Request,
    progress: &'a dyn Progress,
    report: Report,
    draft: Draft,
    started: Instant,
    destination: Option<Destination>,
    stored: Option<StoredRequest>,
    engine: Option<Engine>,
    traffic: Traffic,
}

pub async fn execute(request: Request, progress: &dyn Progress) -> Result<Finished, RunError> {
    let folder = checkout::project_folder(&request.source.path)?;
    let mut run = Run::new(Home::open()?, request, progress)?;
    run.request.source.path = folder;
    let ended = interruptible(run.start_from_source(None)).await;
    run.finish(ended).await
}

/// One of many runs on a project that was read once. Its bundle stays in the archive.
pub(super) async fn execute_on(
    request: Request,
    project: Opened,
    home: Home,
    progress: &dyn Progress,
) -> Result<Finished, RunError> {
    let mut run = Run::new(home, request, progress)?;
    let ended = interruptible(run.stages(project.checkout, project.configured, project.repo)).await;
    run.finish(ended).await
}

/// A run that ends in an infrastructure failure before it has the project that `name` names.
pub(super) async fn give_up(
    name: &str,
    problem: Problem,
    options: RunOptions,
    progress: &dyn Progress,
) -> Result<Finished, RunError> {
    let home = Home::open()?;
    let source = super::Source { path: home.path.clone(), remote: None };
    let request = Request { source, issue: None, config: ConfigSource::Tree, options, stranger: true, deepen: None };
    let mut run = Run::new(home, request, progress)?;
    run.report.project.name = name.into();
    run.choose_destination(&run.home.path.clone())?;
    run.finish(Ok(Err(Halt::infrastructure(problem)))).await
}

/// A new run from a stored run's workspace and request. With `--revision`, the files come from its repository.
pub async fn resume(run_id: &str, options: RunOptions, progress: &dyn Progress) -> Result<Finished, RunError> {
    let home = Home::open()?;
    let earlier = home.archive.find(run_id)?;
    let stored =
        earlier.request::<StoredRequest>()?.filter(|stored| home.archive.workspace(&stored.workspace).exists());
    let stored = stored.ok_or_else(|| RunError::NotResumable(earlier.id.clone()))?;
    let configured = match &options.config {
        Some(path) => Configured::of_file(path)?,
        None => Configured::parse(stored.config.clone(), "the stored configuration")?,
    };
    let request = Request {
        stranger: stored.stranger || options.replay.is_some(),
        issue: stored.issue.clone().filter(|_| options.replay.is_none()),
        source: stored.source.clone(),
        config: ConfigSource::Tree,
        options: options.over(stored.options.clone()),
        deepen: None,
    };
    let mut run = Run::new(home, request, progress)?;
    run.report.resumed_from = Some(earlier.id);
    let ended = match run.request.options.revision {
        Some(_) => interruptible(run.start_from_source(Some(configured))).await,
        None => interruptible(run.start_from_archive(stored, configured)).await,
    };
    run.finish(ended).await
}

impl<'a> Run<'a> {
    fn new(home: Home, request: Request, progress: &'a dyn Progress) -> Result<Self, RunError> {
        request.options.fix.as_deref().map(refuse_oversized_patch).transpose()?;
        let now = jiff::Timestamp::now();
        // Ids sort by time.
        let id =
            format!("{}-{:03}{:03x}", now.strftime("%Y%m%d-%H%M%S"), now.subsec_millisecond(), fastrand::u16(..0x1000));
        let (mut report, draft) = (Report::new(id, format!("{now:.0}")), home.archive.draft()?);
        report.host = Some(super::host());
        report.confidential = request.issue.as_ref().is_some_and(|text| text.has_security_label());
        report.project.name = request.source.name();
        Ok(Self {
            home,
            request,
            progress,
            report,
            draft,
            started: Instant::now(),
            destination: None,
            stored: None,
            engine: None,
            traffic: Traffic::default(),
        })
    }

    async fn start_from_source(&mut self, configured: Option<Configured>) -> Result<(), Halt> {
        let early = checkout::admit(&self.request, configured)?;
        self.choose_destination(&self.request.source.path.clone())?;
        self.progress.stage("Reading the project");
        let Opened { checkout, configured, repo } = checkout::read(&mut self.request, &self.home, early)?;
        self.stages(checkout, configured, repo).await
    }

    async fn start_from_archive(&mut self, stored: StoredRequest, configured: Configured) -> Result<(), Halt> {
        self.choose_destination(&stored.source.path)?;
        self.progress.stage("Unpacking the stored workspace");
        let unpacked = self.home.archive.scratch()?;
        let tree = Tree::unpack(&self.home.archive.workspace(&stored.workspace), unpacked.path())?;
        let repo = Repo::of_folder(&stored.source.path).ok().flatten();
        let StoredRequest { workspace, revision, dirty, describe, .. } = stored;
        self.stages(Checkout { tree, key: workspace, revision, dirty, describe }, configured, repo).await
    }

    fn choose_destination(&mut self, project: &Path) -> Result<(), BundleError> {
        let in_project = !self.request.stranger && project.is_dir();
        let default = if in_project { project.join(DEFAULT_OUTPUT) } else { DEFAULT_OUTPUT.into() };
        self.destination = Some(Destination::new(self.request.options.output.as_ref().unwrap_or(&default), project)?);
        Ok(())
    }

    async fn finish(mut self, ended: Result<Result<(), Halt>, RunError>) -> Result<Finished, RunError> {
        if let Some(engine) = &self.engine {
            release(engine, ended.is_err()).await?;
        }
        match ended? {
            Ok(()) => {}
            Err(Halt::Error(error)) => return Err(error),
            Err(Halt::BadInput(problem)) => self.report.problem = Some(problem),
            Err(Halt::Status(status, problem)) => (self.report.status, self.report.problem) = (status, Some(problem)),
        }
        record_traffic(&self.traffic, &self.draft, &mut self.report)?;
        if let Some(replay) = &self.request.options.replay {
            replay.conclude(&mut self.report);
        }
        self.report.duration_ms = self.started.elapsed().as_millis() as u64;
        self.report = self.draft.redacted(&self.report)?;
        let archived = self.home.archive.keep(self.draft, &self.report, self.stored.as_ref())?.bundle();
        let (bundle, not_placed) =
            match self.destination.map(|destination| (destination.place(&archived), destination.path)) {
                Some((Ok(()), path)) => (path, None),
                Some((Err(error), _)) => (archived, Some(error)),
                None => (archived, None),
            };
        Ok(Finished { report: self.report, bundle, not_placed })
    }
}
