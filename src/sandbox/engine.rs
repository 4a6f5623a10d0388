//! The connection to Docker, and the labels that say whose each container, volume and image is.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bollard::Docker;
use bollard::errors::Error;
use bollard::models::VolumeCreateRequest;
use serde::{Deserialize, Serialize};
use tokio::sync::RwLock;

use super::policy::{LIMITS, Policy};
use super::pull::with_readable_credentials;
use super::{Cache, PullFault};

pub(super) const STORE_LABEL: &str = "reproforge.store";
pub(super) const OWNER_LABEL: &str = "reproforge.owner";
/// On what no later run can use, since its cache goes with the container that made it.
pub(super) const TRANSIENT_LABEL: &str = "reproforge.transient";
pub(super) const CREATED_LABEL: &str = "reproforge.created";

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// Uploading a large workspace, or committing a large set-up, is one request.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(1800);

#[derive(Debug, thiserror::Error)]
pub enum SandboxError {
    #[error("No Docker engine answers at {host} ({cause}).")]
    NoEngine { host: String, cause: String },
    #[error("The image {name} is not on this engine, and pulling it failed ({cause}).")]
    Pull { name: String, cause: String, fault: PullFault },
    #[error(
        "This engine drops some of a container's limits, so no stranger's code was run. \
         REPROFORGE_ACCEPT_MISSING_LIMITS={0} would run it without them."
    )]
    MissingLimits(String),
    #[error("{0}.")]
    Setting(String),
    #[error("Docker could not start a container ({0}).")]
    Start(String),
    #[error("The service {name} did not start ({cause}).")]
    Service { name: String, cause: String },
    #[error("The container stopped answering ({0}).")]
    Lost(String),
    #[error("Docker could not {action} ({cause}).")]
    Request { action: &'static str, cause: String },
    #[error("The engine's disk has less than {0} MiB free.")]
    DiskFull(u64),
    #[error("This engine cannot enforce `allowlist` ({0}), so nothing was given a network.")]
    NotIsolated(String),
    #[error("The proxy for `allowlist` could not start ({0}), so nothing was given a network.")]
    NoProxy(String),
    #[error("The proxy for `allowlist` stopped during the run ({0}), so what ran behind it does not count.")]
    Proxy(String),
    #[error("The cache cannot be used ({0}).")]
    Cache(#[from] std::io::Error),
}

impl SandboxError {
    pub fn next_step(&self) -> &'static str {
        match self {
            Self::NoEngine { .. } => {
                "Start Docker and check that `docker info` works for this user, or set DOCKER_HOST."
            }
            Self::Pull { fault, .. } => fault.next_step(),
            Self::MissingLimits(_) => {
                "Turn on the kernel's cgroup controllers (for a rootless engine, delegate them); `docker info` names what is missing."
            }
            Self::Setting(_) => "Correct it, or unset it.",
            Self::Start(_) => "Check that the image has /bin/sh, and run `reproforge doctor`.",
            Self::Service { .. } => {
                "Check its `port`, `command`, `env` and `user` under `services` in the configuration."
            }
            Self::NotIsolated(_) => "Use Docker 20.10 or later, or an image that has the dependencies and no network.",
            Self::NoProxy(_) => {
                "Set REPROFORGE_PROXY_IMAGE to the Action's image of this version, and run `reproforge doctor`."
            }
            Self::Proxy(_) | Self::Lost(_) | Self::Request { .. } => "Run `reproforge doctor`, then try again.",
            Self::DiskFull(_) => "Free some space there; `reproforge clean` removes the set-up cache.",
            Self::Cache(_) => "Free some space, or set REPROFORGE_HOME to a folder that you can write.",
        }
    }
}

pub(super) fn cause(error: Error) -> String {
    match error {
        Error::DockerResponseServerError { message, .. } | Error::DockerStreamError { error: message } => message,
        other => std::iter::successors(Some(&other as &dyn std::error::Error), |error| error.source())
            .last()
            .map(ToString::to_string)
            .unwrap_or_default(),
    }
}

pub(super) fn failed_to(action: &'static str) -> impl FnOnce(Error) -> SandboxError {
    move |error| SandboxError::Request { action, cause: cause(error) }
}

pub(super) fn is_missing(error: &Error) -> bool {
    matches!(error, Error::DockerResponseServerError { status_code: 404, .. })
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Volume {
    pub name: String,
    /// On the engine's disk, which we never touch.
    pub mountpoint: String,
    /// Known once it is part of a layer.
    #[serde(default)]
    pub bytes: u64,
}

#[derive(Clone)]
pub struct Engine {
    pub(super) docker: Docker,
    pub cache: Arc<Cache>,
    /// Such as `Docker 27.1.1`.
    pub version: String,
    pub kernel: String,
    pub architecture: String,
    /// The name and version of each, such as `runc`.
    pub(super) parts: Vec<(String, String)>,
    pub(super) policy: Policy,
    /// Set for each limit that a container went without.
    pub(super) lacked: Arc<[OnceLock<()>; 4]>,
    /// Where this process runs, its id, and a name for this connection.
    pub(super) owner: String,
    /// Shared while something is being created or removed, so that a sweep sees all of it.
    pub(super) creating: Arc<RwLock<()>>,
}

impl Engine {
    pub async fn connect(cache: Cache) -> Result<Self, SandboxError> {
        let host = std::env::var("DOCKER_HOST").ok().filter(|host| !host.is_empty());
        let host = host.unwrap_or_else(|| "unix:///var/run/docker.sock".into());
        Self::connect_to(host, cache, Policy::read(|name| std::env::var(name).ok())?).await
    }

    pub(super) async fn connect_to(host: String, cache: Cache, policy: Policy) -> Result<Self, SandboxError> {
        let connecting = async {
            // The engine starts processes to answer either, so they are asked at once.
            let (asking, docker) = (Docker::connect_with_host(&host)?, Docker::connect_with_host(&host)?);
            tokio::try_join!(asking.version(), docker.negotiate_version())
        };
        let answer = tokio::time::timeout(CONNECT_TIMEOUT, connecting).await.unwrap_or(Err(Error::RequestTimeoutError));
        let (about, docker) = answer.map_err(|error| SandboxError::NoEngine { host, cause: cause(error) })?;
        Ok(Self {
            docker: docker.with_timeout(REQUEST_TIMEOUT).with_request_modifier(with_readable_credentials),
            policy,
            lacked: Arc::default(),
            cache: Arc::new(cache),
            version: format!("Docker {}", about.version.unwrap_or_default()),
            kernel: about.kernel_version.unwrap_or_default(),
            architecture: about.arch.unwrap_or_default(),
            parts: about.components.into_iter().flatten().map(|part| (part.name, part.version)).collect(),
            owner: format!("{} {} {}", super::sweep::process_space(), std::process::id(), unique_name()),
            creating: Arc::default(),
        })
    }

    /// For a run of the operator's own code alone, which goes on without the limits that the engine lacks.
    pub fn accepting_missing_limits(mut self) -> Self {
        self.policy.accepted = LIMITS.map(|(name, _)| name).into();
        self
    }

    /// Those that containers have run without so far.
    pub fn missing_limits(&self) -> Vec<&'static str> {
        LIMITS
            .iter()
            .zip(self.lacked.iter())
            .filter(|(_, lacked)| lacked.get().is_some())
            .map(|(one, _)| one.0)
            .collect()
    }

    pub(super) fn labels(&self) -> HashMap<String, String> {
        let now = jiff::Timestamp::now().as_second().to_string();
        [(STORE_LABEL, self.cache.id.clone()), (OWNER_LABEL, self.owner.clone()), (CREATED_LABEL, now)]
            .into_iter()
            .chain(self.cache.is_transient.then(|| (TRANSIENT_LABEL, "true".into())))
            .map(|(label, value)| (label.to_owned(), value))
            .collect()
    }

    /// Finishes the request even when the caller is cancelled. Otherwise the engine could make the thing after the
    /// sweep that should remove it.
    pub(super) async fn create<T, F>(
        &self,
        action: &'static str,
        request: impl FnOnce(Docker) -> F,
    ) -> Result<T, SandboxError>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Error>> + Send + 'static,
    {
        let (held, request) = (self.creating.clone().read_owned().await, request(self.docker.clone()));
        let task = tokio::spawn(async move {
            let _held = held;
            request.await
        });
        task.await
            .map_err(|error| SandboxError::Request { action, cause: error.to_string() })?
            .map_err(failed_to(action))
    }

    /// Clears something away while the run goes on. A sweep waits for it.
    pub(super) async fn meanwhile(&self, clearing: impl Future<Output = ()> + Send + 'static) {
        let held = self.creating.clone().read_owned().await;
        tokio::spawn(async move {
            let _held = held;
            clearing.await;
        });
    }

    pub(super) async fn new_volume(&self) -> Result<Volume, SandboxError> {
        let name = Some(format!("reproforge-{}", unique_name()));
        let request = VolumeCreateRequest { name, labels: Some(self.labels()), ..Default::default() };
        let volume =
            self.create("create a volume", |docker| async move { docker.create_volume(request).await }).await?;
        Ok(Volume { name: volume.name, mountpoint: volume.mountpoint, bytes: 0 })
    }
}

pub(super) fn unique_name() -> String {
    format!("{:016x}", fastrand::u64(..))
}
