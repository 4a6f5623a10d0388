//! `mode: sweep`: a whole backlog, one shard of it, or the merge of the shards.

use std::io::{Cursor, Seek};
use std::path::Path;

use super::log::{self, Annotation};
use super::order::Reception;
use super::results::{MAX_SUMMARY_BYTES, upload};
use super::{LogProgress, Stop};
use crate::github::ArtifactService;
use crate::job::interruptible;
use crate::job::sweep::{Backlog, Campaign, Posting, SweepError, Swept, SweptProject, read_shard};
use crate::prepare::Home;
use crate::report::sweep::{Shard, Sweep};
use crate::request::RunOptions;

/// Starts the name of each shard's small artifact, which holds its table alone.
const TABLE_ARTIFACT: &str = "reproforge-table-";
const TABLE_FILE: &str = "sweep.json";
/// Anyone can cause these, and a sweep runs every report with the workflow's own token at hand.
const OPEN_EVENTS: [&str; 5] = ["issues", "issue_comment", "pull_request_target", "discussion", "discussion_comment"];

pub async fn run(reception: &Reception<'_>, options: &RunOptions) -> Result<u8, Stop> {
    let Reception { runner, inputs, .. } = reception;
    if OPEN_EVENTS.contains(&runner.event_name.as_str()) {
        return Err(Stop::Skipped(
            "Anyone can cause this event. Start a sweep by schedule, by hand or by a push.".into(),
        ));
    }
    let output = options.output.as_deref();
    let mut swept = match inputs.merge.as_deref() {
        Some(word) if word.eq_ignore_ascii_case("true") => {
            Swept::merge(interruptible(download_tables(reception)).await??, output)?
        }
        Some(folder) => Swept::merge_folder(&runner.workspace.join(folder), output)?,
        None => campaign(reception, options).run(&LogProgress).await?,
    };
    swept.table.overview().iter().for_each(|line| log::say(line));
    let in_workspace = swept.output.path.strip_prefix(&runner.workspace).unwrap_or(Path::new(""));
    runner.set_outputs(&[("bundle-path", &in_workspace.to_string_lossy())]);

    let published = if swept.interrupted.is_none() { publish(reception, options, &mut swept).await } else { Ok(()) };
    let page = Some(swept.table.markdown(false)).filter(|page| page.len() <= MAX_SUMMARY_BYTES);
    runner.add_summary(&page.unwrap_or_else(|| "# ReproForge sweep\n\nThe table is in the artifact.".into()));
    // A later step may keep the memory in a cache, for the next sweep.
    for folder in [swept.output.path.clone(), Home::open()?.archive.sweeps(), Home::open()?.archive.bugs()] {
        if let Err(error) = runner.hand_over(&folder) {
            runner.tell(Annotation::Warning, &format!("{} still belongs to root: {error}", folder.display()));
        }
    }
    published?;

    let code = swept.exit_code(options);
    if code == 1 {
        log::annotate(
            Annotation::Error,
            &[],
            "The sweep is incomplete, or a report's status is in fail-on. See its table.",
        );
    }
    Ok(code)
}

fn campaign<'a>(reception: &Reception<'a>, options: &RunOptions) -> Campaign<'a> {
    let Reception { github, runner, inputs, .. } = *reception;
    github.take_time(inputs.shard.map_or(1, |shard| shard.count));
    let repository = reception.here();
    let backlog = match &inputs.reports {
        Some(folder) => Backlog::Folder(runner.workspace.join(folder)),
        None => Backlog::Issues { github, repository: repository.clone(), label: inputs.label.clone() },
    };
    Campaign {
        in_public: !repository.private,
        project: SweptProject::Hosted(github, repository),
        backlog,
        shard: inputs.shard,
        options: options.clone(),
        stranger: false,
        rerun: inputs.rerun,
        close: inputs.close_fixed,
    }
}

/// A failure here is a warning, and never hides the table.
async fn publish(reception: &Reception<'_>, options: &RunOptions, swept: &mut Swept<'_>) -> Result<(), Stop> {
    let Reception { github, runner, inputs, .. } = reception;
    let warn = |what: &str, error| {
        runner.tell(Annotation::Warning, &format!("{what} was not uploaded as an artifact: {error}"))
    };
    let name = format!("reproforge-{}", Sweep::file_stem(swept.table.shard));
    let artifact = interruptible(upload(github, runner, &name, &swept.output.path)).await?;
    let artifact = artifact.map_err(|error| warn("The sweep's folder", error)).unwrap_or_default();
    runner.set_outputs(&[("artifact-url", artifact.as_deref().unwrap_or_default())]);
    if inputs.merge.is_none() {
        let with_bundles = swept.table.reports.iter_mut().filter(|row| row.bundle.is_some());
        with_bundles.for_each(|row| row.artifact_url.clone_from(&artifact));
    }

    let label_prefix = inputs.status_labels.then_some(inputs.label.as_str());
    let posting = Posting { comment: inputs.post_comment, label_prefix, options, artifact: artifact.as_deref() };
    for failure in swept.post(&posting, &LogProgress).await? {
        runner.tell(Annotation::Warning, &failure);
    }
    if let Some(shard) = swept.table.shard.filter(|_| swept.interrupted.is_none())
        && let Err(error) = interruptible(upload_table(reception, shard, &swept.table)).await?
    {
        warn("The shard's table", error);
    }
    Ok(())
}

async fn upload_table(reception: &Reception<'_>, shard: Shard, table: &Sweep) -> Result<(), super::results::Failure> {
    let Some((url, token)) = reception.runner.artifact_service() else { return Ok(()) };
    let mut zip = zip::ZipWriter::new(tempfile::tempfile()?);
    zip.start_file(TABLE_FILE, zip::write::SimpleFileOptions::default())?;
    serde_json::to_writer(&mut zip, table)?;
    let mut file = zip.finish()?;
    file.rewind()?;
    let name = format!("{TABLE_ARTIFACT}{}-of-{}", shard.index, shard.count);
    ArtifactService::new(url, &token)?.upload(&name, file, log::mask).await?;
    Ok(())
}

/// The tables that this workflow run's shards have uploaded. Their bundles stay in the shards' own artifacts.
async fn download_tables(reception: &Reception<'_>) -> Result<Vec<Sweep>, Stop> {
    let (url, token) = reception.runner.artifact_service().ok_or(Stop::NoArtifacts)?;
    let mut tables = Vec::new();
    for (name, zip) in ArtifactService::new(url, &token)?.download_all(TABLE_ARTIFACT, log::mask).await? {
        let damaged =
            |error: zip::result::ZipError| SweepError::NotAShard { name: name.clone(), reason: error.to_string() };
        let mut zip = zip::ZipArchive::new(Cursor::new(zip)).map_err(damaged)?;
        let mut table = read_shard(&name, zip.by_name(TABLE_FILE).map_err(damaged)?)?;
        table.reports.iter_mut().for_each(|row| row.bundle = None);
        tables.push(table);
    }
    Ok(tables)
}
