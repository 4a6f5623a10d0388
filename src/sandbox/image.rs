//! Finds, pulls or builds the image that a run starts from.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use bollard::auth::DockerCredentials;
use bollard::errors::Error;
use bollard::models::ImageInspect;
use bollard::query_parameters::BuildImageOptions;
use futures_util::StreamExt;
use serde::{Deserialize, Serialize};

use super::capture::Clipped;
use super::container::network_mode;
use super::engine::{cause, failed_to, is_missing, unique_name};
use super::gateway::passage;
use super::policy::check_limits_for_build;
use super::pull::{OnProgress, credentials_for_bases, mirrored, pull};
use super::reference::Reference;
use super::upload::plain_tar;
use super::{Cache, Engine, Job, NamedBy, PullFault, SandboxError};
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
    pub user: String,
    pub volumes: Vec<String>,
    pub variables: Vec<(String, String)>,
}

pub struct Built {
    /// The image's id, or why a step of the Dockerfile failed.
    pub image: Result<String, String>,
    pub log: String,
}

#[derive(Clone, Copy)]
pub struct BuildFile<'a> {
    pub path: &'a str,
    pub text: &'a str,
    pub named_by: NamedBy,
}

impl Engine {
    /// The image of this name, or the one that was pulled for it from the mirror.
    pub async fn local_image(&self, name: &str) -> Result<Option<Image>, SandboxError> {
        Ok(self.inspect(name).await?.map(|found| self.described(name, found)))
    }

    /// Pulls the image if the engine lacks it, and tells `on_progress` how far that is.
    pub async fn image(&self, name: &str, by: NamedBy, on_progress: OnProgress<'_>) -> Result<Image, SandboxError> {
        if let Some(image) = self.local_image(name).await? {
            return Ok(image);
        }
        pull(self, name, by, on_progress).await?;
        let found = self.inspect(name).await?.ok_or_else(|| unusable(name, "the pull ended without it".into()))?;
        self.cache.keep_result(&pulled_key(&found), &())?;
        Ok(self.described(name, found))
    }

    async fn inspect(&self, name: &str) -> Result<Option<ImageInspect>, SandboxError> {
        for known_as in std::iter::once(name.to_owned()).chain(mirrored(self, name)) {
            match self.docker.inspect_image(&known_as).await {
                Ok(found) => return Ok(Some(found)),
                Err(error) if is_missing(&error) => {}
                Err(error) => return Err(unusable(name, cause(error))),
            }
        }
        Ok(None)
    }

    fn described(&self, name: &str, found: ImageInspect) -> Image {
        let digest = self.pullable_digest(name, &found);
        let config = found.config.unwrap_or_default();
        let variables = config.env.iter().flatten().filter_map(|pair| pair.split_once('='));
        let defaults = ImageDefaults {
            variables: variables.map(|(name, value)| (name.into(), value.into())).collect(),
            entrypoint: config.entrypoint.unwrap_or_default(),
            command: config.cmd.unwrap_or_default(),
            folder: config.working_dir.unwrap_or_default(),
            user: config.user.unwrap_or_default(),
            volumes: config.volumes.unwrap_or_default(),
        };
        Image { name: name.into(), id: found.id.unwrap_or_default(), digest, defaults }
    }

    fn pullable_digest(&self, name: &str, found: &ImageInspect) -> Option<String> {
        let (asked, mirrored) = (Reference::of(name), mirrored(self, name));
        let is_asked = |digest: &&Reference| {
            digest.is_same_repository(&asked)
                || mirrored.as_deref().is_some_and(|mirrored| digest.is_same_repository(&Reference::of(mirrored)))
        };
        // The containerd store gives every tag a digest, which is the image's id, whether or not a registry has it.
        let is_id = |digest: &Reference| digest.version.get(1..) == found.id.as_deref();
        let origins = found.identity.iter().flat_map(|identity| identity.pull.iter().flatten());
        let origins: Vec<_> = origins.filter_map(|origin| origin.repository.as_deref()).map(Reference::of).collect();
        let is_in_registry = |digest: &Reference| {
            !is_id(digest)
                || origins.iter().any(|origin| origin.is_same_repository(digest))
                || (is_asked(&digest) && self.cache.result::<()>(&pulled_key(found)).is_some())
        };
        let all = found.repo_digests.iter().flatten().map(|digest| Reference::of(digest));
        let digests: Vec<Reference> = all.filter(is_in_registry).collect();
        // A mirror has the same digests, and others can reach only the name that was asked for.
        let own = digests.iter().filter(is_asked).min_by_key(|digest| !name.ends_with(digest.version));
        let own = own.map(|digest| format!("{}{}", asked.written, digest.version));
        own.or_else(|| digests.first().map(|digest| format!("{}{}", digest.written, digest.version)))
    }

    /// Builds a Dockerfile of the packed workspace, under the job's network and limits. The job's environment is its
    /// build arguments.
    pub async fn build_image(
        &self,
        workspace: &Path,
        dockerfile: BuildFile<'_>,
        job: &Job,
        no_cache: bool,
        on_progress: OnProgress<'_>,
    ) -> Result<(Built, Vec<Decision>), SandboxError> {
        check_limits_for_build(self).await?;
        let logins = match dockerfile.named_by {
            NamedBy::Operator => Some(credentials_for_bases(dockerfile.text).await),
            NamedBy::Stranger => None,
        };
        let mut passage = passage(self, job).await?;
        let network = passage.for_build(self).await?.unwrap_or_else(|| network_mode(job.network).into());
        let memory = i32::try_from(job.limits.memory_mb << 20).unwrap_or(i32::MAX);
        let arguments = job.build_arguments().into_iter().chain(job.environment.clone()).collect();
        let options = BuildImageOptions {
            dockerfile: dockerfile.path.into(),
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
        let built = passage.watch(self.follow_build(workspace, options, logins, job, on_progress)).await;
        let traffic = passage.take_decisions();
        passage.close(self).await;
        Ok((built?, traffic))
    }

    async fn follow_build(
        &self,
        workspace: &Path,
        options: BuildImageOptions,
        logins: Option<HashMap<String, DockerCredentials>>,
        job: &Job,
        on_progress: OnProgress<'_>,
    ) -> Result<Built, SandboxError> {
        let context = bollard::body_try_stream(plain_tar(workspace)?);
        let mut events = std::pin::pin!(self.docker.build_image(options, logins, Some(context)));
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

fn unusable(name: &str, cause: String) -> SandboxError {
    SandboxError::Pull { name: name.into(), cause, fault: PullFault::Other }
}

/// Notes that we pulled it, for an engine that does not say so.
fn pulled_key(image: &ImageInspect) -> String {
    Cache::key(&("pulled", &image.id))
}
