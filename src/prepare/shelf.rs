//! Keeps the dependency level in the Actions cache, as an archive that only a sandbox packs and unpacks.
//!
//! Only a run that was started to fill the cache writes to it, and such a run has no report. Whatever is wrong with
//! the cache or an entry, the dependencies are then installed as if there were none.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use flate2::Compression;
use flate2::write::GzEncoder;

use super::lab::Lab;
use crate::config::{Network, Step};
use crate::github::CacheService;
use crate::language::{CACHE, WORKSPACE};
use crate::report::Problem;
use crate::request::Halt;
use crate::sandbox::{Growth, Job, Layer, Listener, SandboxError, Tap};

/// Its name in the workspace, until it is unpacked.
const ARCHIVE: &str = ".reproforge-level";
/// The start of the names of the lists that the install leaves for the packing.
const LISTS: &str = "/.reproforge-level";
/// All of the root file system that is no mount of ours.
const FIND: &str = r"find / -xdev -mindepth 1 \( -path /proc -o -path /sys -o -path /dev -o -path /tmp -o -path /home/sandbox -o -path /workspace -o -path /cache -o -path '/.reproforge*' \) -prune -o";

pub struct Shelf<'a> {
    lab: &'a Lab<'a>,
    service: CacheService,
    key: &'a str,
}

/// Takes what the packing prints.
struct Sink(io::Result<File>);

impl Listener for Sink {
    fn hear(&mut self, bytes: &[u8]) {
        if let Ok(Err(error)) = self.0.as_mut().map(|file| file.write_all(bytes)) {
            self.0 = Err(error);
        }
    }

    fn has_had_enough(&self) -> bool {
        self.0.is_err()
    }
}

impl<'a> Shelf<'a> {
    /// `None` outside the Action, and for an install with no network, which is quicker than a download.
    pub fn of(lab: &'a Lab<'a>, key: &'a str, job: &Job) -> Option<Self> {
        let is_wanted = !lab.settings.no_cache && job.network != Network::None;
        let service = CacheService::of_runner(|name| std::env::var(name).ok().filter(|_| is_wanted))?;
        Some(Self { lab, service, key })
    }

    /// For a run that is to fill a cache which it cannot use.
    pub fn missing() -> Halt {
        let message = "Nothing can be cached, since set-up has no network or the runner has no cache.";
        Halt::BadInput(Problem::new(message, "Give the step the `setup-network` of the steps that are to be warm."))
    }

    /// The level that `job` would make on `base`, if the cache has it.
    pub async fn take(&self, base: &Layer, job: &Job) -> Result<Option<Layer>, Halt> {
        let scratch = self.lab.home.archive.scratch()?;
        let upload = scratch.path().join("upload.tar.gz");
        match self.download(&upload).await {
            Ok(true) => self.lab.progress.stage("Setting up: dependencies, from the Actions cache"),
            Ok(false) => return Ok(None),
            Err(error) => {
                tracing::info!("The Actions cache was not used: {error}");
                return Ok(None);
            }
        }
        let line = format!(
            r#"set -e; cd /; tar -xzof {WORKSPACE}/{ARCHIVE}
while IFS= read -r path; do rm -rf "$path"; done <{LISTS}.gone; rm {LISTS}.gone {WORKSPACE}/{ARCHIVE}"#
        );
        let job =
            Job { writable_root: true, ..own_job(job, Step::new(line).purpose("unpack the cached dependencies")) };
        let (layer, ran) =
            self.lab.sandbox.grow(base, &job, Growth { upload: Some(&upload), on_step: &|_| {} }).await?;
        self.lab.recorder.commands(&self.lab.recorder.label("restore"), &ran.steps)?;
        if layer.is_none() {
            tracing::warn!(
                "The entry reproforge-dependencies-{} of the Actions cache is damaged. Delete it.",
                self.key
            );
        }
        Ok(layer)
    }

    /// Writes the entry as the one file of an archive of ours, so that the engine unpacks nothing that it says.
    async fn download(&self, upload: &Path) -> Result<bool, Box<dyn std::error::Error>> {
        let mut entry = tempfile::tempfile_in(upload.with_file_name(""))?;
        if !self.service.download(self.key, &mut entry).await? {
            return Ok(false);
        }
        let mut header = tar::Header::new_gnu();
        header.set_size(entry.stream_position()?);
        header.set_mode(0o600);
        header.set_uid(0);
        header.set_gid(0);
        entry.rewind()?;
        let mut archive = tar::Builder::new(GzEncoder::new(File::create(upload)?, Compression::none()));
        archive.append_data(&mut header, ARCHIVE, entry)?;
        archive.into_inner()?.finish()?;
        Ok(true)
    }

    /// Has an install list what it changes, for [`Shelf::put`].
    pub fn watch(job: &mut Job) {
        // File times are as coarse as the kernel's tick.
        let before = format!("{FIND} -print >/tmp/.reproforge-before; sleep 0.02");
        let after = format!(
            r#"{FIND} -cnewer /tmp/.reproforge-before -print >{LISTS}.changed
while IFS= read -r path; do [ -e "$path" ] || [ -L "$path" ] || printf '%s\n' "$path"; done </tmp/.reproforge-before >{LISTS}.gone"#
        );
        job.steps.insert(0, Step::new(before).purpose("list the image's files"));
        job.steps.push(Step::new(after).purpose("list what the install changed"));
    }

    /// Stores the layer of a job that was watched.
    pub async fn put(&self, layer: &Layer, job: &Job) -> Result<(), Halt> {
        self.lab.progress.stage("Storing the dependencies in the Actions cache");
        let scratch = self.lab.home.archive.scratch()?;
        let path = scratch.path().join("level.tar.gz");
        let folders = if job.uses_cache { format!("{WORKSPACE} {CACHE}") } else { WORKSPACE.into() };
        // Builds compare fractions of a second, which only GNU's tar can keep.
        let line = format!(
            r#"set -e; cd /; {{ cat {LISTS}.changed; echo {LISTS}.gone; find {folders} -mindepth 1; }} | cut -c 2- >/tmp/list
if tar --version | grep -q GNU; then set -- --format=posix --no-unquote; fi; tar "$@" --no-recursion -czf - -T /tmp/list"#
        );
        let sink = Arc::new(Mutex::new(Sink(File::create(&path))));
        let job = Job { tap: Some(Tap(sink.clone())), ..own_job(job, Step::new(line)) };
        let ran = self.lab.sandbox.run(layer, &job).await?;
        let failed = |why: String| {
            let next_step = "Runs work without it, and only take longer. docs/github.md says which events may write.";
            Halt::infrastructure(Problem::new(format!("The dependencies were not stored: {why}"), next_step))
        };
        let unwritten = sink.lock().unwrap_or_else(PoisonError::into_inner).0.as_ref().err().map(ToString::to_string);
        if let Some(why) =
            unwritten.or_else(|| ran.failed_step().map(|step| crate::report::one_line(&step.stderr, 300)))
        {
            return Err(failed(why));
        }
        let file = File::open(&path).map_err(SandboxError::from)?;
        self.service.upload(self.key, file).await.map_err(|error| failed(error.to_string()))
    }
}

/// With the mounts and limits of an install, and nothing else of it.
fn own_job(install: &Job, step: Step) -> Job {
    Job { steps: vec![step], uses_cache: install.uses_cache, limits: install.limits, ..Job::default() }
}
