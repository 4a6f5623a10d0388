//! `replay`: runs a bundle or a kit again.

mod image;
mod source;
pub(super) mod terms;

use std::path::Path;

use image::as_recorded;
pub use source::{Located, remote_of};

use super::interrupt::interruptible;
use super::run::{Earlier, Finished, Run, Start};
use super::steps::{conclude, find, open_lab, set_up, with_environment};
use crate::investigate::Plan;
use crate::prepare::{Home, project_folder};
use crate::request::{ConfigSource, Halt, Progress, Replay, ReplayError, Request, RunError, RunOptions};

const BESIDE_THE_BUNDLE: &str = ".reproforge-replay";

/// Runs it in `repo`, else in a repository at hand that has the commit, else in a clone of its remote.
pub async fn of_path(
    path: &Path,
    repo: Option<&Path>,
    options: RunOptions,
    progress: &dyn Progress,
) -> Result<Finished, ReplayError> {
    let (mut replay, opened) = Replay::open(path)?;
    let options = with_output(options, path)?;
    // No commit has the files of a dirty tree, but the archive has those of a run that was made here.
    let is_dirty = replay.recipe.recorded.as_ref().is_some_and(|recorded| recorded.dirty);
    if let Some(report) = opened.report()?.filter(|_| is_dirty || replay.pin().is_none())
        && (repo.is_none() && options.revision.is_none())
        && Home::open()?.archive.find(&report.run_id).and_then(|run| run.report()).is_ok_and(|own| own == report)
    {
        match on_stored_files(&replay, &report.run_id, options.clone(), progress).await {
            Err(RunError::NotResumable(_)) => {}
            finished => return Ok(finished?),
        }
    }
    if is_dirty {
        replay.notes.push("The recorded run had uncommitted changes, which are not in this one.".into());
    }
    let located = interruptible(source::locate(&mut replay, &opened.path, repo, &options, progress)).await??;
    Ok(at(located, &replay, options, progress).await?)
}

pub async fn at(
    located: Located,
    replay: &Replay,
    options: RunOptions,
    progress: &dyn Progress,
) -> Result<Finished, RunError> {
    let Located { mut source, revision, deepen } = located;
    let config = revision.clone().map_or(ConfigSource::Tree, ConfigSource::Revision);
    let options = interruptible(as_recorded(replay, RunOptions { revision, ..options }, progress)).await??;
    source.path = project_folder(&source.path)?;
    let request = Request { source, issue: None, config, options, stranger: true, deepen };
    from(Start::Source, request, replay, Home::open()?, progress).await
}

/// A replay takes nothing from a stored run but its files.
async fn on_stored_files(
    replay: &Replay,
    run_id: &str,
    options: RunOptions,
    progress: &dyn Progress,
) -> Result<Finished, RunError> {
    let (options, home) = (interruptible(as_recorded(replay, options, progress)).await??, Home::open()?);
    let earlier = Earlier::find(&home, run_id, &options)?;
    let source = earlier.stored.source.clone();
    let request = Request { source, issue: None, config: ConfigSource::Tree, options, stranger: true, deepen: None };
    from(Start::Earlier(Box::new(earlier)), request, replay, home, progress).await
}

pub(super) async fn from(
    start: Start,
    request: Request,
    replay: &Replay,
    home: Home,
    progress: &dyn Progress,
) -> Result<Finished, RunError> {
    let mut run = Run::begin(home, &request, progress)?;
    let ended = interruptible(steps(&mut run, start, request, replay)).await;
    run.wind_up(ended).await?;
    run.account.replayed(replay);
    run.seal()
}

async fn steps(run: &mut Run<'_>, start: Start, request: Request, replay: &Replay) -> Result<(), Halt> {
    let mut contents = run.read(start, &request, replay.folder())?;
    let (config, notes) = terms::confine(replay, contents.configured.config, &request.options);
    contents.configured.config = config;
    run.account.notes(notes);
    let subject = run.subject(request, contents, Some(replay))?;
    let Run { site, account, .. } = run;

    let reproducer = terms::reproducer(replay, &subject.request.options);
    let plan = Plan::given(&subject, reproducer, terms::languages(replay, &subject.projects), &site.home.grants)?;
    let needs = terms::needs(replay, &subject)?;
    account.plan(&plan);

    let Some(lab) = open_lab(site, &subject, &needs, account).await? else { return Ok(()) };
    let bench = set_up(&lab, account).await?;
    if let (environment, Some(finding)) = with_environment(&bench, Box::pin(find(&bench, plan, account))).await? {
        conclude(&bench, &finding, &environment, account).await?;
    }
    Ok(())
}

/// The new bundle must not replace the one at `path`.
fn with_output(mut options: RunOptions, path: &Path) -> Result<RunOptions, ReplayError> {
    let is_the_source = |output: &Path| {
        output.canonicalize().is_ok_and(|output| path.canonicalize().is_ok_and(|path| path.starts_with(output)))
    };
    match &options.output {
        Some(output) if is_the_source(output) => {
            return Err(ReplayError::unusable(path, "the new bundle would replace it; choose another --output"));
        }
        Some(_) => {}
        None if is_the_source(Path::new(".reproforge")) => options.output = Some(BESIDE_THE_BUNDLE.into()),
        None => options.output = Some(".reproforge".into()),
    }
    Ok(options)
}
