//! A run's life: where its files come from, and the bundle that it ends with however its steps end.

use std::path::{Path, PathBuf};

use tokio::task::JoinHandle;

use super::interrupt::release;
use super::recall::Recall;
use crate::bundle::{BundleError, Destination, Scratch};
use crate::followup::refuse_oversized_patch;
use crate::git::Repo;
use crate::prepare::{Checkout, Configured, Contents, Description, Home, Site, Subject, admit};
use crate::record::Account;
use crate::report::{Problem, Report};
use crate::request::{Halt, KnownBug, Progress, Replay, Request, RunError, RunOptions, StoredOptions, StoredRequest};
use crate::workspace::Tree;

const DEFAULT_OUTPUT: &str = ".reproforge";

pub struct Finished {
    pub report: Report,
    /// Where the user finds the bundle: in the archive, if it was not to be written elsewhere or could not be.
    pub bundle: PathBuf,
    /// Why it could not be.
    pub not_placed: Option<BundleError>,
    /// What is known of the report's bug after this run.
    pub known: Option<KnownBug>,
}

/// Where a run's files come from.
#[derive(Clone)]
pub enum Start {
    Source,
    Earlier(Box<Earlier>),
    /// A project that was read once for many runs. Their bundles stay in the archive.
    Read(Box<Contents>),
}

/// A stored run that still has its workspace.
#[derive(Clone)]
pub struct Earlier {
    pub id: String,
    pub stored: StoredRequest,
    pub configured: Configured,
}

impl Earlier {
    pub fn find(home: &Home, run_id: &str, options: &RunOptions) -> Result<Self, RunError> {
        let earlier = home.archive.find(run_id)?;
        let stored =
            earlier.request::<StoredRequest>()?.filter(|stored| home.archive.workspace(&stored.workspace).exists());
        let stored = stored.ok_or_else(|| RunError::NotResumable(earlier.id.clone()))?;
        let configured = match &options.config {
            Some(path) => Configured::of_file(path)?,
            None => Configured::parse(stored.config.clone(), "the stored configuration")?,
        };
        Ok(Self { id: earlier.id, stored, configured })
    }
}

pub struct Run<'a> {
    pub site: Site<'a>,
    pub account: Account,
    pub recall: Option<Recall>,
    destination: Option<Destination>,
    /// The checkout's description joins the request at the end.
    stored: Option<(StoredRequest, Checkout)>,
    /// Stores the files for `resume`, while the run goes on.
    packing: Option<JoinHandle<Result<PathBuf, Halt>>>,
    /// Holds the files of a stored workspace.
    unpacked: Option<Scratch>,
}

/// A run that ends in an infrastructure failure before it has the project that `name` names.
pub async fn give_up(
    name: &str,
    problem: Problem,
    options: &RunOptions,
    progress: &dyn Progress,
) -> Result<Finished, RunError> {
    let mut run = Run::new(Home::open()?, Account::open(name.into(), false), options, progress)?;
    run.destination = Some(destination(options, true, &run.site.home.path)?);
    run.wind_up(Ok(Err(Halt::infrastructure(problem)))).await?;
    run.seal()
}

impl<'a> Run<'a> {
    pub fn begin(home: Home, request: &Request, progress: &'a dyn Progress) -> Result<Self, RunError> {
        let is_confidential = request.issue.as_ref().is_some_and(|text| text.has_security_label());
        let mut run =
            Self::new(home, Account::open(request.source.name(), is_confidential), &request.options, progress)?;
        run.site.runs_own_code = request.is_all_own_code();
        Ok(run)
    }

    fn new(home: Home, account: Account, options: &RunOptions, progress: &'a dyn Progress) -> Result<Self, RunError> {
        options.fix.as_deref().map(refuse_oversized_patch).transpose()?;
        Ok(Self {
            site: Site::new(home, progress)?,
            account,
            recall: None,
            destination: None,
            stored: None,
            packing: None,
            unpacked: None,
        })
    }

    /// `within` is the project's folder in its repository, where the request's path does not say.
    pub fn read(&mut self, start: Start, request: &Request, within: Option<&str>) -> Result<Contents, Halt> {
        match start {
            Start::Source => self.read_source(request, None, within),
            Start::Read(contents) => Ok(*contents),
            Start::Earlier(earlier) => {
                self.account.resumed_from(earlier.id);
                match request.options.revision {
                    Some(_) => self.read_source(request, Some(earlier.configured), within),
                    None => {
                        let project = &earlier.stored.source.path;
                        self.destination = Some(destination(&request.options, request.stranger, project)?);
                        self.unpack(earlier.stored, earlier.configured)
                    }
                }
            }
        }
    }

    fn read_source(
        &mut self,
        request: &Request,
        given: Option<Configured>,
        within: Option<&str>,
    ) -> Result<Contents, Halt> {
        let early = admit(request, given)?;
        self.destination = Some(destination(&request.options, request.stranger, &request.source.path)?);
        self.site.progress.stage("Reading the project");
        Contents::read(request, &self.site.home, early, within)
    }

    pub fn unpack(&mut self, stored: StoredRequest, configured: Configured) -> Result<Contents, Halt> {
        let StoredRequest { source, workspace, revision, dirty, describe, .. } = stored;
        self.site.progress.stage("Unpacking the stored workspace");
        let archive = &self.site.home.archive;
        let tree = Tree::unpack(&archive.workspace(&workspace), self.unpacked.insert(archive.scratch()?).path())?;
        let repo = Repo::of_folder(&source.path).ok().flatten();
        let describe = describe.map_or_else(|| Description::of(repo.as_ref(), revision.as_ref()), Description::stated);
        let checkout = Checkout { tree, key: workspace, revision, dirty, describe };
        Ok(Contents { checkout, configured, repo, origin: None })
    }

    /// Settles the subject, and keeps what `resume` needs: its files, its request and what it is a replay of.
    pub fn subject(&mut self, request: Request, contents: Contents, replay: Option<&Replay>) -> Result<Subject, Halt> {
        let (Site { home, draft, .. }, config) = (&self.site, contents.configured.text.clone());
        let subject = Subject::new(request, contents, &home.grants)?;
        self.account.subject(&subject, draft)?;
        let (checkout, archive) = (subject.checkout.clone(), home.archive.clone());
        self.packing = Some(tokio::task::spawn_blocking(move || checkout.pack(&archive)));
        let Request { source, issue, options, stranger, .. } = subject.request.clone();
        let Checkout { key, revision, dirty, .. } = &subject.checkout;
        let (workspace, revision, dirty) = (key.clone(), revision.clone(), *dirty);
        let options = StoredOptions { given: options, replay: replay.cloned().map(Box::new) };
        let stored =
            StoredRequest { source, workspace, revision, dirty, describe: None, issue, config, options, stranger };
        self.stored = Some((stored, subject.checkout.clone()));
        Ok(subject)
    }

    /// Clears the engine. The outer error is a signal.
    pub async fn wind_up(&mut self, ended: Result<Result<(), Halt>, RunError>) -> Result<(), RunError> {
        if let Some((stored, checkout)) = &mut self.stored {
            stored.describe = checkout.description_to_keep(self.account.was_set_up());
        }
        let packed = match self.packing.take() {
            Some(packing) => packing.await.expect("packing does not panic").map(drop),
            None => Ok(()),
        };
        self.unpacked = None;
        if let Some(engine) = self.site.used_engine() {
            release(engine, ended.is_err()).await?;
            let missing = Some(engine.missing_limits().join(", ")).filter(|names| !names.is_empty());
            self.account.notes(missing.map(|names| format!("The engine did not enforce these limits: {names}.")));
        }
        self.account.ending(ended?.and(packed), &self.site.draft)
    }

    pub fn seal(self) -> Result<Finished, RunError> {
        let Site { home, draft, .. } = self.site;
        let report = self.account.close(&draft)?;
        let stored = self.stored.as_ref().map(|(stored, _)| stored);
        let archived = home.archive.keep(draft, &report, stored)?.bundle();
        let known = self.recall.and_then(|recall| recall.update(&report, &archived));
        let (bundle, not_placed) =
            match self.destination.map(|destination| (destination.place(&archived), destination.path)) {
                Some((Ok(()), path)) => (path, None),
                Some((Err(error), _)) => (archived, Some(error)),
                None => (archived, None),
            };
        Ok(Finished { report, bundle, not_placed, known })
    }
}

fn destination(options: &RunOptions, stranger: bool, project: &Path) -> Result<Destination, BundleError> {
    let default = if !stranger && project.is_dir() { project.join(DEFAULT_OUTPUT) } else { DEFAULT_OUTPUT.into() };
    Destination::new(options.output.as_ref().unwrap_or(&default), project)
}
