//! `resume`: a stored run's job again, on its workspace. With `--revision`, the files come from its repository.

use super::links::with_links_of_file;
use super::run::{Earlier, Finished, Start};
use super::{replay, reproduce};
use crate::prepare::Home;
use crate::request::{ConfigSource, Progress, Request, RunError, RunOptions, StoredRequest};

pub async fn resume(run_id: &str, options: RunOptions, progress: &dyn Progress) -> Result<Finished, RunError> {
    if options.dry_run {
        return Err(RunError::NotForJob { flag: "--dry-run", job: "a resumed run" });
    }
    let home = Home::open()?;
    resume_from(Earlier::find(&home, run_id, &options)?, options, home, progress).await
}

pub async fn resume_from(
    earlier: Earlier,
    options: RunOptions,
    home: Home,
    progress: &dyn Progress,
) -> Result<Finished, RunError> {
    let StoredRequest { source, issue, stranger, options: stored, .. } = earlier.stored.clone();
    let options = options.over(stored.given);
    let issue = options.annotate(issue)?;
    let request = Request { source, issue, config: ConfigSource::Tree, options, stranger, deepen: None };
    let request = with_links_of_file(request).await?;
    let start = Start::Earlier(Box::new(earlier));
    match stored.replay {
        Some(replayed) => replay::from(start, request, &replayed, home, progress).await,
        None => reproduce::from(start, request, home, progress).await,
    }
}
