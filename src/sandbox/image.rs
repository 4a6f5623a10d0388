//! Finds, pulls or builds the image that a run starts from.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use bollard::errors::Error;
use bollard::query_parameters::{BuildImageOptions, CreateImageOptionsBuilder};
use futures_util::{StreamExt, TryStreamExt};
use serde::{Deserialize, Serialize};

use super::capture::Clipped;
use super::container::network_mode;
use super::engine::{cause, failed_to, is_missing, unique_name};
use super::upload::plain_tar;
use super::{Engine, Job, SandboxError};
use crate::proxy::Decision;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    pub name: String,
    pub id: String,
    /// `name@sha256:…`. Only an image that came from a registry has one.
    pub digest: Option<String>,
    #[serde(skip)]
    pub defaults: ImageDefaults,
}

/// What `docker run` would start, and with what.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ImageDefaults {
    pub entrypoint: Vec<String>,
    pub command: Vec<String>,
    pub folder: String,
    pub variables: Vec<(String, String)>,
}

pub struct Built {
    /// The image's id, or why a step of the Dockerfile failed.
    pub image: Result<String, String>,
    pub log: String,
}

impl Engine {
    pub async fn local_image(&self, name: &str) -> Result<Option<Image>, SandboxError> {
        match self.docker.inspect_image(name).await {
            Ok(found) => {
                let digests = found.repo_digests.unwrap_or_default();
                let is_named = |repository| {
                    name.strip_prefix(repository)
                        .is_some_and(|rest: &str| rest.is_empty() || rest.starts_with([':', '@']))
                };
                let own = digests.iter().find(|digest| *digest == name);
                let own = own.or_else(|| digests.iter().find(|digest| digest.split('@').next().is_some_and(is_named)));
                let config = found.config.unwrap_or_default();
                let variables = config.env.iter().flatten().filter_map(|pair| pair.split_once('='));
                Ok(Some(Image {
                    name: name.into(),
                    id: found.id.unwrap_or_default(),
                    digest: own.or(digests.first()).cloned(),
                    defaults: ImageDefaults {
                        variables: variables.map(|(name, value)| (name.into(), value.into())).collect(),
                        entrypoint: config.entrypoint.unwrap_or_default(),
                        command: config.cmd.unwrap_or_default(),
                        folder: config.working_dir.unwrap_or_default(),
                    },
                }))
            }
            Err(error) if is_missing(&error) => Ok(None),
            Err(error) => Err(SandboxError::Pull { name: name.into(), cause: cause(error) }),
        }
    }

    /// Pulls the image if the engine lacks it, and tells `on_progress` how far that is.
    pub async fn image(&self, name: &str, on_progress: &(dyn Fn(&str) + Sync)) -> Result<Image, SandboxError> {
        if let Some(image) = self.local_image(name).await? {
            return Ok(image);
        }
        on_progress(&format!("pulling {name}"));
        let failed = |cause: String| SandboxError::Pull { name: name.into(), cause };
        // With no tag, the engine would pull every tag.
        let tagged = name.rsplit('/').next().is_some_and(|last| last.contains([':', '@']));
        let options = CreateImageOptionsBuilder::new().from_image(name).tag(if tagged { "" } else { "latest" }).build();
        let mut events = std::pin::pin!(self.docker.create_image(Some(options), None, None));
        let mut downloaded = HashMap::new();
        while let Some(event) = events.try_next().await.map_err(|error| failed(cause(error)))? {
            if let (Some("Downloading"), Some(detail)) = (event.status.as_deref(), event.progress_detail) {
                downloaded.insert(event.id, (detail.current.unwrap_or(0), detail.total.unwrap_or(0)));
                let (done, all) = downloaded.values().fold((0, 0), |sum, part| (sum.0 + part.0, sum.1 + part.1));
                on_progress(&format!("pulling {name}: {} of {} MB", done / 1_000_000, all / 1_000_000));
            }
        }
        self.local_image(name).await?.ok_or_else(|| failed("the pull ended without it".into()))
    }

    /// Builds a Dockerfile of the packed workspace, under the job's network and limits. The job's environment is its
    /// build arguments.
    pub async fn build_image(
        &self,
        workspace: &Path,
        dockerfile: &str,
        job: &Job,
        no_cache: bool,
        on_progress: &(dyn Fn(&str) + Sync),
    ) -> Result<(Built, Vec<Decision>), SandboxError> {
        let mut passage = self.passage(job).await?;
        let network = passage.for_build(self).await?.unwrap_or_else(|| network_mode(job.network).into());
        let memory = i32::try_from(job.limits.memory_mb << 20).unwrap_or(i32::MAX);
        let arguments = job.build_arguments().into_iter().chain(job.environment.clone()).collect();
        let options = BuildImageOptions {
            dockerfile: dockerfile.into(),
            t: Some(format!("reproforge-cache:{}", unique_name())),
            networkmode: Some(network),
            buildargs: Some(arguments),
            nocache: no_cache,
            forcerm: true,
            memory: Some(memory),
            memswap: Some(memory),
            cpuperiod: Some(100_000),
            cpuquota: Some((job.limits.cpus * 100_000.0) as i32),
            labels: Some(self.labels()),
            ..Default::default()
        };
        let built = passage.watch(self.follow_build(workspace, options, job, on_progress)).await;
        let traffic = passage.close(self).await;
        Ok((built?, traffic))
    }

    async fn follow_build(
        &self,
        workspace: &Path,
        options: BuildImageOptions,
        job: &Job,
        on_progress: &(dyn Fn(&str) + Sync),
    ) -> Result<Built, SandboxError> {
        let context = bollard::body_try_stream(plain_tar(workspace)?);
        let mut events = std::pin::pin!(self.docker.build_image(options, None, Some(context)));
        let (mut log, mut image) = (Clipped::default(), Err("it made no image".to_owned()));
        let deadline = tokio::time::Instant::now() + Duration::from_secs(job.limits.timeout_seconds);
        loop {
            match tokio::time::timeout_at(deadline, events.next()).await {
                Ok(None) => break,
                Ok(Some(Ok(event))) if tokio::time::Instant::now() < deadline => {
                    let text = event.stream.unwrap_or_default();
                    text.starts_with("Step ").then(|| on_progress(text.trim()));
                    log.push(text.as_bytes());
                    image = event.aux.and_then(|built| built.id).map_or(image, Ok);
                }
                Ok(Some(Err(error @ (Error::DockerStreamError { .. } | Error::DockerResponseServerError { .. })))) => {
                    return Ok(Built { image: Err(cause(error)), log: log.into_text(&job.secrets.redactor) });
                }
                Ok(Some(Err(error))) => return Err(failed_to("build the image")(error)),
                Ok(Some(Ok(_))) | Err(_) => {
                    return Ok(Built {
                        image: Err("it ran out of time".into()),
                        log: log.into_text(&job.secrets.redactor),
                    });
                }
            }
        }
        Ok(Built { image, log: log.into_text(&job.secrets.redactor) })
    }
}
