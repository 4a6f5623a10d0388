//! Keeps containers from filling the engine's disk, and finds out how much of it a new layer takes.
//!
//! Volumes have no quota. So a container that runs for long is watched from a second one, out of its reach.

use std::sync::Arc;
use std::time::Duration;

use bollard::models::Mount;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};

use super::container::{hardened, volume_mount};
use super::engine::{Volume, failed_to};
use super::script::{HOME, Workspace};
use super::session::{OnStep, Waiting, converse};
use super::{Engine, Job, Layer, Limits, Ran, SandboxError};
use crate::config::Step;
use crate::language::{CACHE, ROOT_UNTOUCHED, WORKSPACE};
use crate::verdict::Ending;

/// Holds a read-only view of each volume that a container writes to, by its number.
const VIEWS: &str = "/.reproforge/written";
const STAMP: &str = "/tmp/.reproforge-root";
/// A fast disk's speed. Nothing is watched until it could have written its limit, so most attempts never are.
const MB_PER_SECOND: u64 = 1024;
const MAX_UNWATCHED_SECONDS: u64 = 10;
const OVER_LIMIT: i32 = 70;
const DISK_FULL: i32 = 71;

/// The volumes that one container writes to.
pub(super) struct Written<'a> {
    pub engine: &'a Engine,
    /// What it starts from.
    pub layer: &'a Layer,
    pub volumes: Vec<&'a Volume>,
    /// Without one, they are filled with copies before its commands begin.
    pub overlay: bool,
}

/// What the steps that make a layer have left.
pub(super) struct Survey {
    /// For each of the volumes.
    pub bytes: Vec<u64>,
    pub root_changed: bool,
}

/// The second container's id, which may still be on its way when the first container ends.
type Created = Shared<BoxFuture<'static, Result<String, Arc<SandboxError>>>>;

#[derive(Default)]
struct Watcher(Option<Created>);

impl Watcher {
    async fn dismiss(self, engine: &Engine) {
        if let Some(created) = self.0
            && let Ok(id) = created.await
        {
            engine.remove_container(&id).await;
        }
    }
}

impl Written<'_> {
    pub fn views(&self) -> Vec<Mount> {
        (0..).zip(&self.volumes).map(|(at, volume)| volume_mount(volume, &format!("{VIEWS}/{at}"), true)).collect()
    }

    /// Runs the job's container, and stops it if it writes too much.
    pub async fn converse(&self, container: Waiting, job: &Job, on_step: OnStep<'_>) -> Result<Ran, SandboxError> {
        let mut watcher = Watcher::default();
        let workspace = Workspace { overlay: self.overlay, amendment: &self.layer.amendment };
        let ran =
            converse(self.engine, container, job, workspace, on_step, self.overflow(job.limits, &mut watcher)).await;
        watcher.dismiss(self.engine).await;
        let ran = ran?;
        self.rule_out_full_disk(&ran).await?;
        Ok(ran)
    }

    /// Ends once they hold more than the limit, and fails once the engine's disk is nearly full.
    async fn overflow(&self, limits: Limits, watcher: &mut Watcher) -> Result<(), SandboxError> {
        let unwatched = (limits.disk_mb / MB_PER_SECOND).clamp(1, MAX_UNWATCHED_SECONDS);
        tokio::time::sleep(Duration::from_secs(unwatched)).await;
        let copied_bytes: u64 = self.layer.volumes().filter(|_| !self.overlay).map(|volume| volume.bytes).sum();
        let most_kib = (limits.disk_mb << 10) + (copied_bytes >> 10);
        let used =
            format!(r#"set -- $(du -sk {VIEWS} 2>/dev/null); [ "${{1:-0}}" -le {most_kib} ] || exit {OVER_LIMIT}"#);
        let line = format!("while {used}; {}; sleep 1; do :; done", self.free_space_check());
        match self.look(line, limits.timeout_seconds, watcher).await? {
            Some(Ending::Exited(OVER_LIMIT)) => Ok(()),
            ending => {
                tracing::info!(?ending, "the disk is no longer watched");
                std::future::pending().await
            }
        }
    }

    /// Fails if a command lacked space because the engine does, which says nothing about the bug.
    async fn rule_out_full_disk(&self, ran: &Ran) -> Result<(), SandboxError> {
        let mut texts = ran.steps.iter().flat_map(|step| [&step.stdout, &step.stderr]).chain([&ran.record]);
        if !texts.any(|text| ["o space left on device", "ENOSPC"].iter().any(|sign| text.contains(sign))) {
            return Ok(());
        }
        let mut watcher = Watcher::default();
        let looked = self.look(self.free_space_check(), Limits::default().timeout_seconds, &mut watcher).await;
        watcher.dismiss(self.engine).await;
        looked.map(drop)
    }

    /// The caller dismisses the `watcher`, since this may be cancelled.
    async fn look(
        &self,
        line: String,
        timeout_seconds: u64,
        watcher: &mut Watcher,
    ) -> Result<Option<Ending>, SandboxError> {
        let limits = Limits { timeout_seconds, memory_mb: 256, cpus: 0.5, pids: 16, ..Limits::default() };
        let job = Job { steps: vec![Step::new(line)], limits, ..Job::default() };
        let (engine, body) = (self.engine.clone(), hardened(&self.layer.image, &job, self.views(), true));
        let created = async move { engine.new_container(body).await.map_err(Arc::new) };
        let id = watcher.0.insert(created.boxed().shared()).clone().await;
        let id = id.map_err(|error| SandboxError::Start(error.to_string()))?;
        let (container, workspace) =
            (Waiting::start(self.engine, id).await?, Workspace { overlay: true, amendment: "" });
        let ran = converse(self.engine, container, &job, workspace, &|_| {}, std::future::pending()).await?;
        match ran.steps.first().map(|step| step.ending) {
            Some(Ending::Exited(DISK_FULL)) => Err(self.disk_full()),
            ending => Ok(ending),
        }
    }

    fn free_space_check(&self) -> String {
        let least_kib = self.engine.cache.space.keep_free_mb << 10;
        // The headings are seven words, and the free space is the fourth after them.
        format!(r#"set -- $(LC_ALL=C df -Pk {VIEWS}/0); ! [ "${{11}}" -lt {least_kib} ] || exit {DISK_FULL}"#)
    }

    fn disk_full(&self) -> SandboxError {
        SandboxError::DiskFull(self.engine.cache.space.keep_free_mb)
    }

    /// The job with a step of ours at each end, which [`Self::survey`] takes out of the results again.
    pub fn surveyed(&self, job: &Job) -> Job {
        // File times are as coarse as the kernel's tick, so a change made at once would not be newer.
        let stamp = if job.writable_root { format!(": >{STAMP}; sleep 0.02 || :") } else { ":".into() };
        let mut lines = vec![self.free_space_check(), format!("du -sk {VIEWS}/* 2>/dev/null")];
        if job.writable_root {
            let mounts = ["/proc", "/sys", "/dev", "/tmp", "/.reproforge", HOME, WORKSPACE].into_iter();
            let mounts = mounts.chain(job.uses_cache.then_some(CACHE));
            let pruned: String = mounts.map(|path| format!("-path {path} -prune -o ")).collect();
            let all_steps = ".".repeat(job.steps.len());
            lines.push(format!(
                r#"[ "$(cat {ROOT_UNTOUCHED} 2>/dev/null)" != '{all_steps}' ] || {{ echo {STAMP}-end; exit 0; }}"#
            ));
            // Our own file is the first to be found only if `find` works and nothing else is new.
            lines.push(format!(": >{STAMP}-end; find / {STAMP}-end -xdev {pruned}-cnewer {STAMP} -print -quit"));
        }
        let last = Step::new(lines.join("\n") + "\nexit 0").purpose("measure what was set up");
        let first = Step::new(stamp).purpose("start");
        Job { steps: [&[first], job.steps.as_slice(), &[last]].concat(), ..job.clone() }
    }

    /// `None` if a step failed. A nearly full disk fails it, since an installer may have left something out.
    pub fn survey(&self, surveyed: &Job, ran: &mut Ran) -> Result<Option<Survey>, SandboxError> {
        let last = ran.steps.last().filter(|_| ran.steps.len() == surveyed.steps.len()).cloned();
        if last.as_ref().is_some_and(|last| last.ending == Ending::Exited(DISK_FULL)) {
            return Err(self.disk_full());
        }
        ran.steps.pop_if(|result| last.is_some() && result.ending.is_success());
        if ran.steps.first().is_some_and(|first| first.ending.is_success()) {
            ran.steps.remove(0);
        }
        Ok(last.filter(|_| ran.failed_step().is_none()).map(|last| {
            let kib = last.stdout.lines().map_while(|line| line.split_whitespace().next()?.parse::<u32>().ok());
            let is_unchanged = last.stdout.lines().last() == Some(&format!("{STAMP}-end"));
            Survey {
                bytes: kib.map(|kib| u64::from(kib) << 10).collect(),
                root_changed: surveyed.writable_root && !is_unchanged,
            }
        }))
    }
}

/// What an image of ours adds to the one that it was made from.
pub(super) async fn added_bytes(engine: &Engine, image: &str) -> Result<u64, SandboxError> {
    let history = engine.docker.image_history(image).await.map_err(failed_to("measure an image"))?;
    let own = (0..).zip(history).take_while(|(at, item)| *at == 0 || (item.tags.is_empty() && item.id != "<missing>"));
    Ok(own.map(|(_, item)| item.size.unsigned_abs()).sum())
}
