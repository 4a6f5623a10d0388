//! Talks to the script in a container: sends it, follows its sections, and holds them to their time limits.

use std::time::Duration;

use bollard::container::{AttachContainerResults, LogOutput};
use bollard::errors::Error;
use futures_util::StreamExt;
use jiff::Timestamp;
use tokio::io::AsyncWriteExt;
use tokio::time::{Instant, timeout_at};

use super::capture::{Clipped, Splitter};
use super::changes::MAX_TOTAL_BYTES;
use super::engine::{cause, failed_to, unique_name};
use super::script::{COLLECTED_SECTIONS, SKIPPED, Workspace, script};
use super::{Changes, Engine, Job, Ran, SandboxError, StepResult};
use crate::config::Step;
use crate::verdict::Ending;

/// For the script's own sections, which copy the workspace where there is no overlay.
const HOUSEKEEPING_LIMIT: Duration = Duration::from_secs(900);
/// How long a killed command may take to be gone.
const KILL_GRACE: Duration = Duration::from_secs(20);
/// What shells exit with when they cannot fork, as after a fork bomb.
const CANNOT_FORK: [i32; 2] = [2, 254];

/// Called as each step begins.
pub type OnStep<'a> = &'a (dyn Fn(&Step) + Sync);

struct Transcript {
    stdout: Splitter,
    stderr: Splitter,
    began: Instant,
    began_at: Timestamp,
    /// When each section ended.
    ends: Vec<Instant>,
    timed_out: Vec<usize>,
    overflowed: bool,
}

/// A container that has started, and has been sent nothing yet.
pub(super) struct Waiting {
    pub id: String,
    streams: AttachContainerResults,
}

impl Waiting {
    pub async fn start(engine: &Engine, id: String) -> Result<Self, SandboxError> {
        let streams = engine.attach(&id).await.map_err(failed_to("attach to a container"))?;
        engine.docker.start_container(&id, None).await.map_err(|error| match error {
            Error::DockerResponseServerError { message, .. } => SandboxError::Start(message),
            other => failed_to("start a container")(other),
        })?;
        Ok(Self { id, streams })
    }
}

/// Sends a job, and returns once its container has stopped or has nothing left to tell. That is killed when `overflow` ends.
pub(super) async fn converse(
    engine: &Engine,
    container: Waiting,
    job: &Job,
    workspace: Workspace<'_>,
    on_step: OnStep<'_>,
    overflow: impl Future<Output = Result<(), SandboxError>>,
) -> Result<Ran, SandboxError> {
    let Waiting { ref id, streams: AttachContainerResults { mut output, mut input } } = container;
    let marker = format!("reproforge{}", unique_name());
    let lost = |error: std::io::Error| SandboxError::Lost(error.to_string());
    input.write_all(script(job, &marker, workspace).as_bytes()).await.map_err(lost)?;
    input.flush().await.map_err(lost)?;

    let mut heard = Transcript::new(job, &marker);
    heard.stdout.tap.clone_from(&job.tap);
    let mut deadline = heard.deadline(job);
    let mut overflow = std::pin::pin!(overflow);
    loop {
        let next = tokio::select! {
            next = timeout_at(deadline, output.next()) => next,
            overflowed = &mut overflow, if !heard.ends.is_empty() && !heard.overflowed => {
                overflowed?;
                heard.overflowed = true;
                // It may have just ended by itself.
                let _ = engine.docker.kill_container(id, None).await;
                continue;
            }
        };
        match next {
            Ok(None) => break,
            Ok(Some(Err(error))) => return Err(SandboxError::Lost(cause(error))),
            Ok(Some(Ok(LogOutput::StdErr { message }))) => heard.stderr.push(&message),
            Ok(Some(Ok(chunk))) => heard.stdout.push(&chunk.into_bytes()),
            Err(_) => {}
        }
        let section = heard.stdout.codes.len();
        let is_unwanted = !heard.timed_out.contains(&section) && job.tap.as_ref().is_some_and(|tap| tap.ends(section));
        if section > heard.ends.len() {
            heard.ends.resize(section, Instant::now());
            deadline = heard.deadline(job);
            job.steps.get(section - 1).filter(|_| heard.stdout.codes.last() == Some(&0)).map(on_step);
        } else if is_unwanted || Instant::now() >= deadline {
            // Checked here, since a flood of output never lets the wait itself time out.
            if heard.timed_out.contains(&section) {
                engine.docker.kill_container(id, None).await.map_err(failed_to("kill a container"))?;
                break;
            }
            heard.timed_out.push(section);
            deadline = Instant::now() + KILL_GRACE;
            input.write_all(b"\n").await.map_err(lost)?;
            input.flush().await.map_err(lost)?;
        }
        if heard.is_all_there_is(job) {
            return heard.into_ran(job, false, 0);
        }
    }
    drop(input);
    let exit_code = match engine.docker.wait_container(id, None).next().await {
        Some(Err(Error::DockerContainerWaitError { code, .. })) => code as i32,
        Some(Err(error)) => return Err(SandboxError::Lost(cause(error))),
        _ => 0,
    };
    let out_of_memory = !heard.all_succeeded() && was_out_of_memory(engine, id).await?;
    let gave_up = Some(exit_code).filter(|code| CANNOT_FORK.contains(code));
    if !heard.ends.is_empty() && heard.was_cut_short(job) && !out_of_memory && gave_up.is_none() {
        // Someone stopped the container or cut the connection. What is missing could change the verdict.
        let step = job.steps.get(heard.ends.len() - 1);
        let when = step.map_or("before all its output came".into(), |step| format!("during `{}`", step.title()));
        return Err(SandboxError::Lost(format!("it ended {when}")));
    }
    heard.into_ran(job, out_of_memory, exit_code)
}

async fn was_out_of_memory(engine: &Engine, id: &str) -> Result<bool, SandboxError> {
    let container = engine.docker.inspect_container(id, None).await.map_err(failed_to("inspect a container"))?;
    Ok(container.state.and_then(|state| state.oom_killed).unwrap_or(false))
}

impl Transcript {
    fn new(job: &Job, marker: &str) -> Self {
        let logs = || (0..=job.steps.len()).map(|_| Clipped::default());
        let collected = (0..COLLECTED_SECTIONS).map(|_| Clipped::whole_up_to(MAX_TOTAL_BYTES));
        Self {
            stdout: Splitter::new(marker, logs().chain(collected).collect()),
            stderr: Splitter::new(marker, logs().collect()),
            began: Instant::now(),
            began_at: Timestamp::now(),
            ends: Vec::new(),
            timed_out: Vec::new(),
            overflowed: false,
        }
    }

    /// For the section that has just begun.
    fn deadline(&self, job: &Job) -> Instant {
        let now = Instant::now();
        let step = self.ends.len().checked_sub(1).and_then(|index| job.steps.get(index));
        let (Some(step), Some(&first_began)) = (step, self.ends.first()) else { return now + HOUSEKEEPING_LIMIT };
        let for_all = first_began + Duration::from_secs(job.limits.timeout_seconds);
        step.timeout_seconds.map_or(for_all, |own| for_all.min(now + Duration::from_secs(own)))
    }

    fn all_succeeded(&self) -> bool {
        self.stdout.codes.len() > 1 && self.stdout.codes.iter().all(|&code| code == 0) && self.is_complete()
    }

    fn is_complete(&self) -> bool {
        self.stdout.codes.len() >= self.stderr.sections.len()
    }

    /// Whether the engine could add nothing: every process has ended, and none for lack of memory.
    fn is_all_there_is(&self, job: &Job) -> bool {
        job.collect && !self.lacks_a_marker(job) && self.stdout.codes.last() == Some(&0)
    }

    fn lacks_a_marker(&self, job: &Job) -> bool {
        let sections = 1 + job.steps.len() + if job.collect { COLLECTED_SECTIONS } else { 0 };
        self.stdout.codes.len() < sections || self.stderr.codes.len() < sections
    }

    /// Whether it lacks a marker, though we did not kill the container.
    fn was_cut_short(&self, job: &Job) -> bool {
        self.lacks_a_marker(job) && !self.overflowed && !self.timed_out.contains(&self.ends.len())
    }

    fn into_ran(mut self, job: &Job, out_of_memory: bool, exit_code: i32) -> Result<Ran, SandboxError> {
        self.stdout.finish();
        self.stderr.finish();
        let (codes, redactor) = (self.stdout.codes, &job.secrets.redactor);
        let mut stdout = self.stdout.sections.into_iter();
        let mut logs = self.stderr.sections.into_iter().map(|stderr| (stdout.next().unwrap_or_default(), stderr));
        let (_, complaints) = logs.next().unwrap_or_default();
        if codes.first() != Some(&0) {
            return Err(SandboxError::Start(format!("preparing it failed: {}", complaints.into_text(redactor).trim())));
        }
        let mut ran = Ran::default();
        for ((section, step), (stdout, stderr)) in (1..).zip(&job.steps).zip(logs) {
            let ending = match codes.get(section) {
                Some(&SKIPPED) => continue,
                None if section > codes.len() => continue,
                None | Some(137) if self.timed_out.contains(&section) => Ending::TimedOut,
                Some(0) => Ending::Exited(0),
                _ if out_of_memory => Ending::OutOfMemory,
                Some(&code) => Ending::Exited(code),
                None => Ending::Exited(exit_code),
            };
            let start = self.ends[section - 1];
            let duration = self.ends.get(section).map_or_else(|| start.elapsed(), |end| *end - start);
            let started_at = self.began_at.checked_add(start - self.began).unwrap_or(self.began_at);
            let (stdout, stderr) = (stdout.into_text(redactor), stderr.into_text(redactor));
            ran.steps.push(StepResult { step: step.clone(), ending, started_at, duration, stdout, stderr });
        }
        if let Some(last) = ran.steps.last_mut().filter(|_| self.overflowed) {
            last.ending = Ending::OutOfDisk;
        }
        if job.collect {
            let [record, listing, archive] = std::array::from_fn(|_| stdout.next().unwrap_or_default());
            let is_good =
                |section: usize, data: &Clipped| data.is_whole() && codes.get(job.steps.len() + section) == Some(&0);
            ran.record = String::from_utf8_lossy(&redactor.bytes(record.head())).into_owned();
            let listed = is_good(2, &listing).then(|| listing.head());
            ran.changes = Changes::parse(listed, archive.head(), is_good(3, &archive)).redacted(redactor);
        }
        Ok(ran)
    }
}
