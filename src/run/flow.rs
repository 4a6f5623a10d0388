//! The stages in their order.

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::agent::Investigation;
use super::checkout::{self, Checkout, Configured, Opened};
use super::drift::Comparison;
use super::environment::Environment;
use super::error::Halt;
use super::follow_up::Case;
use super::gates::record_traffic;
use super::granted::Granted;
use super::image::{self, ImageStage};
use super::interrupt::release;
use super::lab::{Lab, Settings};
use super::plan::{claim, plan};
use super::recorder::Recorder;
use super::request::StoredRequest;
use super::{ConfigSource, Home, Progress, Request, RunError, RunOptions, interruptible};
use crate::bundle::{BundleError, Destination, Draft};
use crate::git::Repo;
use crate::issue::{self, Reading};
use crate::language;
use crate::report::{Problem, Report, ReproducerOrigin};
use crate::sandbox::{Engine, Sandbox, Traffic};
use crate::verdict::Status;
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

    async fn stages(&mut self, checkout: Checkout, configured: Configured, repo: Option<Repo>) -> Result<(), Halt> {
        let replay = self.request.options.replay.clone();
        let config = match &replay {
            Some(replay) => replay.confine(configured.config, &self.request.options, &mut self.report.notes),
            None => configured.config,
        };
        let mut settings = Settings::new(config, &self.request.options, self.request.stranger)?;
        self.traffic = settings.gates.traffic();
        let projects = language::detect(&checkout.tree);
        let reading = self.request.issue.as_ref().map(|text| issue::read(text, &checkout.tree, &projects));
        let asked = &settings.config.security;
        settings.granted = Granted::new(&self.home.grants, asked, &self.request, reading.as_ref(), &mut self.report)?;
        let mut plan = match &replay {
            Some(replay) => replay.plan(&self.request.options, &projects),
            None => plan(&self.request.options, &settings.config, reading.as_ref(), &projects),
        };
        self.report.project.describe(&projects);
        self.record_request(&checkout, configured.text, reading.as_ref())?;
        let ledger = reading.as_ref().map(|reading| &reading.ledger).or_else(|| replay.as_ref()?.ledger());
        let recipe = image::recipe(&self.request.options, &settings, &checkout, ledger)?;
        let is_a_bug = reading.as_ref().is_none_or(|reading| reading.invalid.is_none());
        let entrypoint =
            recipe.as_ref().filter(|recipe| is_a_bug && replay.is_none() && recipe.may_replace(&plan.reproducers));
        let planned = (&plan, reading.as_ref());
        let mut agent = Investigation::of_run(&self.request, &settings, planned, &self.home.grants, &mut self.report)?;
        if plan.reproducers.is_empty() && entrypoint.is_none() && agent.is_none() {
            return self.decline(reading.as_ref());
        }
        if recipe.as_ref().is_some_and(|recipe| !recipe.has_its_facts(&mut self.report)) {
            self.ask(reading.as_ref());
            return Ok(());
        }

        let image =
            image::choose(&self.request.options, &settings, recipe.as_ref(), &plan.languages, &checkout, ledger)?;
        let engine = self.engine.insert(self.home.engine().await?);
        let stage = ImageStage {
            engine,
            languages: &plan.languages,
            home: &self.home,
            settings: &settings,
            draft: &self.draft,
            progress: self.progress,
        };
        let image = stage.obtain(image, &checkout, &mut self.report).await?;
        let claim = claim(&settings.config, reading.as_ref());
        match entrypoint.and_then(|recipe| recipe.entrypoint(&image.defaults, claim, &mut self.report.notes)) {
            Some(reproducer) => (plan.reproducers, agent) = (vec![reproducer], None),
            None if plan.reproducers.is_empty() && agent.is_none() => return self.decline(reading.as_ref()),
            None => {}
        }
        let lab = Lab {
            sandbox: Sandbox::open(engine.clone(), &image.id).await?,
            image,
            settings: &settings,
            languages: &plan.languages,
            installs: reading
                .as_ref()
                .map(|reading| reading.installs.clone())
                .or_else(|| Some(replay.as_ref()?.installs()))
                .unwrap_or_default(),
            repository: self.request.source.path.to_string_lossy().into(),
            home: &self.home,
            recorder: Recorder::new(&self.draft),
            progress: self.progress,
        };
        self.draft.put_json("environment.json", &lab.bare_environment())?;

        let prepared = lab.prepare(checkout).await?;
        self.report.setup = Some(prepared.facts);
        let environment = lab.environment(&prepared).await?;
        self.draft.put_json("environment.json", &environment)?;
        environment.check(&settings.config.runtime_versions).map_err(Halt::setup)?;

        let tests_are_the_reproducer =
            plan.reproducers.iter().any(|reproducer| reproducer.origin == ReproducerOrigin::ProjectTests);
        if let Some(tests) =
            settings.config.tests.as_ref().filter(|tests| !tests.0.is_empty() && !tests_are_the_reproducer)
        {
            self.report.baseline = Some(lab.baseline(&prepared, &tests.0).await?);
        }
        let verdict = match lab.investigate(agent.as_ref(), &prepared, &mut self.report).await? {
            None => lab.decide(&prepared, plan.reproducers, &mut self.report).await?,
            found => found,
        };
        if let Some(verdict) = verdict {
            let Request { options, deepen, .. } = &self.request;
            let case =
                Case { prepared: &prepared, verdict: &verdict, options, repo: repo.as_ref(), deepen: deepen.as_ref() };
            lab.write_kit(&case, &environment, &self.report)?;
            lab.follow_up(&case, &mut self.report).await?;
            self.report.notes.extend(lab.seed_note());
            if let Some((ledger, text)) = ledger.zip(self.request.issue.as_ref()) {
                let (pasted, describe) = (issue::pasted_packages(text), prepared.checkout.describe.as_deref());
                self.report.drift =
                    Comparison { report: &self.report, ledger, pasted, environment: &environment, describe }.drift();
            }
        }
        self.ask(reading.as_ref());
        Ok(())
    }

    /// Writes down all that is known before anything runs.
    fn record_request(&mut self, checkout: &Checkout, config: String, reading: Option<&Reading>) -> Result<(), Halt> {
        let Request { source, issue, options, stranger, .. } = self.request.clone();
        let Checkout { key: workspace, revision, dirty, describe, .. } = checkout.clone();
        checkout.pack(&self.home.archive)?;
        (self.report.revision, self.report.dirty) = (revision.clone(), dirty);
        let left_empty =
            |path: &PathBuf| format!("The submodule {} is not fetched, so it was left empty.", path.display());
        self.report.notes.extend(checkout.tree.unfetched.iter().map(left_empty));
        self.report.project.remote.clone_from(&source.remote);
        self.draft.put_json("environment.json", &Environment::default())?;
        if let Some((text, reading)) = issue.as_ref().zip(reading) {
            let parts: Vec<&str> = [&text.body]
                .into_iter()
                .chain(&text.replies)
                .chain(&text.maintainer_note)
                .map(String::as_str)
                .collect();
            self.draft.put("issue.md", parts.join("\n\n---\n\n"))?;
            self.draft.put_json("env-ledger.json", &reading.ledger)?;
            self.report.ledger = Some(reading.ledger.clone());
            self.report.claim = Some(reading.claim.describe());
        }
        self.stored =
            Some(StoredRequest { source, workspace, revision, dirty, describe, issue, config, options, stranger });
        Ok(())
    }

    /// Ends a run that has nothing to run.
    fn decline(&mut self, reading: Option<&Reading>) -> Result<(), Halt> {
        self.report.status = Status::InsufficientInformation;
        match reading.map(|reading| &reading.invalid) {
            Some(Some(reason)) => {
                self.report.status = Status::InvalidReport;
                self.report.notes.push(reason.clone());
            }
            Some(None) => self.ask(reading),
            None => {
                self.report.questions.push("Which command shows the bug?".into());
                let next_step = "Pass a report with --issue or a reproducer with --command, or set `reproduction` in .reproforge.yml.";
                self.report.problem =
                    Some(Problem::new("There is no report, no reproducer and no test to run.", next_step));
            }
        }
        Ok(())
    }

    /// Asks the reporter for what is missing, unless the bug was seen all the same.
    fn ask(&mut self, reading: Option<&Reading>) {
        let (report, Some(reading)) = (&mut self.report, reading) else { return };
        if !reading.ledger.missing.is_empty() {
            report.notes.push(format!("The report does not give: {}.", reading.ledger.missing.join(", ")));
        }
        if !matches!(report.status, Status::Reproduced | Status::Flaky | Status::AlreadyFixed) {
            let more = reading.questions.iter().cloned().chain(reading.ledger.questions());
            let more: Vec<String> = more.filter(|question| !report.questions.contains(question)).collect();
            report.questions.extend(more);
        }
        if report.status == Status::InsufficientInformation && report.questions.is_empty() {
            report
                .questions
                .push("Could you post a short, complete example that shows the problem, with its output?".into());
        }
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
