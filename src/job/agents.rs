//! Agents outside a run: asked for their version, or for a second look at a bundle.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::interrupt::{interruptible, release};
use crate::bundle::Opened;
use crate::config::{HarnessConfig, ImageName, Step};
use crate::git::{FileChange, FileMode, FileVersion};
use crate::harness::{self, Harness, prompt};
use crate::investigate::agent::{Agent, Ask, missing, of_sandbox};
use crate::prepare::{Configured, Gates, Home, project_folder};
use crate::report::{Problem, one_line};
use crate::request::RunError;
use crate::sandbox::{Growth, Job, Layer, Limits, NamedBy, Sandbox};
use crate::workspace::Tree;

const DETECT_SECONDS: u64 = 120;
const MAX_VERSION_CHARS: usize = 100;
/// A bundle's larger files are not shown.
const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_TOTAL_BYTES: usize = 64 << 20;

#[derive(Serialize)]
pub struct Detected {
    pub image: String,
    /// What the binary printed.
    pub version: String,
}

/// Nothing reads it but a person.
#[derive(Serialize)]
pub struct Review {
    pub harness: &'static str,
    pub answer: Option<String>,
    /// Why there is no answer.
    pub problem: Option<Problem>,
}

/// The `harness` section of the current folder's configuration, with the image that is given or else the project's.
fn configured(image: Option<ImageName>) -> Result<HarnessConfig, RunError> {
    let config = Configured::of_folder(&project_folder(Path::new("."))?)?.map(|found| found.config).unwrap_or_default();
    Ok(HarnessConfig { image: image.or(config.harness.image.clone()).or(config.sandbox.image), ..config.harness })
}

/// Opens a sandbox on the image for `work`, and removes all that it leaves.
async fn in_image<T>(
    home: &Home,
    name: &ImageName,
    work: impl AsyncFnOnce(&Sandbox, Layer) -> Result<T, Problem>,
) -> Result<Result<T, Problem>, RunError> {
    let engine = match home.engine().await {
        Ok(engine) => engine,
        Err(error) => return Ok(Err(of_sandbox(error))),
    };
    let done = interruptible(async {
        let image =
            engine.image(&name.0, NamedBy::Operator, &|text| tracing::info!("{text}")).await.map_err(of_sandbox)?;
        work(&Sandbox::open(engine.clone(), &image.id).await.map_err(of_sandbox)?, Layer::of_image(&image.id)).await
    });
    let done = done.await;
    release(&engine, done.is_err()).await?;
    done
}

/// Asks the binary for its version, with no network and no key.
pub async fn detect(harness: &Harness, image: Option<ImageName>) -> Result<Result<Detected, Problem>, RunError> {
    let adapter = harness.usable()?;
    let image = configured(image)?.image.ok_or(RunError::NoHarnessImage)?;
    let limits = Limits { timeout_seconds: DETECT_SECONDS, ..Limits::default() };
    let job = Job { steps: vec![Step::new(format!("{} --version", adapter.binary))], limits, ..Job::default() };
    in_image(&Home::open()?, &image, async |sandbox, layer| {
        let ran = sandbox.run(&layer, &job).await.map_err(of_sandbox)?;
        let printed = ran.steps.first().filter(|step| step.ending.is_success()).map(|step| step.stdout.trim());
        let version = printed.and_then(|text| text.lines().last()).ok_or_else(|| missing(harness.name, adapter))?;
        Ok(Detected { image: image.0.clone(), version: one_line(version, MAX_VERSION_CHARS) })
    })
    .await
}

/// The agent's workspace holds the bundle and nothing else.
pub async fn review(id: &str, image: Option<ImageName>, bundle: &Opened) -> Result<Review, RunError> {
    let (harness, home, config) = (harness::find(id)?, Home::open()?, configured(image)?);
    let asked = Agent::new(harness, &config, &home.grants, Limits::default().timeout_seconds).and_then(|agent| {
        let image = agent.image.clone().ok_or_else(|| Problem::of_error(&RunError::NoHarnessImage))?;
        Ok((agent, image))
    });
    let (agent, image) = match asked {
        Ok(asked) => asked,
        Err(problem) => return Ok(Review { harness: harness.id, answer: None, problem: Some(problem) }),
    };
    let scratch = home.archive.scratch()?;
    let upload = pack(bundle, scratch.path())?;
    let logs = ["before.log", "after.log"].map(String::from);
    let prompt = &prompt::review(logs.iter().all(|name| bundle.has(name)));
    let kit = ["repro_kit.sh", "repro_kit.expect"].map(|name| bundle.in_kit(name));
    let shown: Vec<String> = logs.into_iter().chain(kit).filter(|name| bundle.has(name)).collect();
    let gates = &Gates::default();
    let ask = Ask { prompt, gates, shown: &shown, answer_file: None, turns_spent: 0, usd_spent: 0.0 };
    let answered = in_image(&home, &image, async |sandbox, layer| {
        let unpack = Job { steps: vec![Step::new("true")], ..Job::default() };
        let growth = Growth { upload: Some(&upload), on_step: &|_| {} };
        let (filled, _) = sandbox.grow(&layer, &unpack, growth).await.map_err(of_sandbox)?;
        let layer =
            filled.ok_or_else(|| Problem::new("The bundle could not be unpacked.", "Run `reproforge doctor`."))?;
        let session = agent.ask(sandbox, &layer, &Job::default(), ask).await?;
        session.problem.map_or(Ok(home.grants.redactor.text(session.summary.said.trim())), Err)
    });
    let answered = answered.await?;
    Ok(Review { harness: harness.id, answer: answered.clone().ok(), problem: answered.err() })
}

fn pack(bundle: &Opened, scratch: &Path) -> Result<PathBuf, RunError> {
    let mut names: Vec<&str> = bundle.names().collect();
    // The top of a bundle and its kit come before its many logs.
    names.sort_by_key(|name| name.matches('/').count());
    let (mut files, mut room) = (Vec::new(), MAX_TOTAL_BYTES);
    for name in names {
        if let Some(content) = bundle.read(name)?.filter(|content| content.len() <= MAX_FILE_BYTES.min(room)) {
            room -= content.len();
            let after = Some(FileVersion { mode: FileMode::Plain, content });
            files.push(FileChange { path: name.into(), before: None, after });
        }
    }
    let archive = scratch.join("bundle.tar.gz");
    Tree::of_folder(scratch, None)?.edited(&files)?.pack(&archive, scratch)?;
    Ok(archive)
}
