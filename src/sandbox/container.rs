//! The hardening that every container gets.

use std::collections::HashMap;
use std::time::Duration;

use bollard::container::AttachContainerResults;
use bollard::errors::Error;
use bollard::models::{
    ContainerCreateBody, HealthConfig, HostConfig, HostConfigLogConfig, Mount, MountType, MountVolumeOptions,
    ResourcesUlimits,
};
use bollard::query_parameters::{
    AttachContainerOptionsBuilder, CreateContainerOptionsBuilder, RemoveContainerOptionsBuilder, RemoveVolumeOptions,
    WaitContainerOptionsBuilder,
};
use futures_util::StreamExt;
use tokio::time::timeout;

use super::engine::{Volume, unique_name};
use super::policy::check_warnings;
use super::script::HOME;
use super::{Engine, Job, SandboxError};
use crate::config::Network;
use crate::language::WORKSPACE;

pub(super) const HOSTNAME: &str = "sandbox";
const CPU_PERIOD: f64 = 100_000.0;
/// The kernel stops one runaway file at once, before the watch on the disk could.
const MAX_FILE_MB: u64 = 4096;
const ENDING_LIMIT: Duration = Duration::from_secs(5);
const REMOVAL_LIMIT: Duration = Duration::from_secs(30);

/// `own_hosts` says that `mounts` brings an `/etc/hosts`, so that the engine's slow network set-up can be skipped.
pub(super) fn hardened(image: &str, job: &Job, mounts: Vec<Mount>, own_hosts: bool) -> ContainerCreateBody {
    let memory = (job.limits.memory_mb << 20).cast_signed();
    let file_bytes = (job.limits.disk_mb.min(MAX_FILE_MB) << 20).cast_signed();
    let tmpfs = |mode: &str| format!("rw,exec,nosuid,nodev,mode={mode},size={memory}");
    let ulimit = |name: &str, most| ResourcesUlimits { name: Some(name.into()), soft: Some(most), hard: Some(most) };
    let host_config = HostConfig {
        cap_drop: Some(vec!["ALL".into()]),
        security_opt: Some(vec!["no-new-privileges".into()]),
        readonly_rootfs: Some(!job.writable_root),
        network_mode: Some(network_mode(job.network).into()),
        memory: Some(memory),
        memory_swap: Some(memory),
        cpu_period: Some(CPU_PERIOD as i64),
        cpu_quota: Some((job.limits.cpus * CPU_PERIOD) as i64),
        pids_limit: Some(job.limits.pids.cast_signed()),
        ulimits: Some(vec![ulimit("core", 0), ulimit("fsize", file_bytes)]),
        tmpfs: Some(HashMap::from([("/tmp".into(), tmpfs("1777")), (HOME.into(), tmpfs("700"))])),
        mounts: Some(mounts),
        // The script must be the first process, whatever the engine's default is.
        init: Some(false),
        log_config: Some(HostConfigLogConfig { typ: Some("none".into()), config: None }),
        ..Default::default()
    };
    ContainerCreateBody {
        image: Some(image.into()),
        entrypoint: Some(vec!["/bin/sh".into()]),
        cmd: Some(vec!["-s".into()]),
        user: Some("0:0".into()),
        hostname: Some(HOSTNAME.into()),
        working_dir: Some(WORKSPACE.into()),
        env: Some(vec![format!("HOME={HOME}")]),
        attach_stdin: Some(true),
        open_stdin: Some(true),
        stdin_once: Some(true),
        network_disabled: Some(own_hosts),
        healthcheck: Some(HealthConfig { test: Some(vec!["NONE".into()]), ..Default::default() }),
        host_config: Some(host_config),
        ..Default::default()
    }
}

pub(super) fn network_mode(network: Network) -> &'static str {
    match network {
        // Closed until a gateway admits the container.
        Network::None | Network::Allowlist => "none",
        Network::Bridge => "bridge",
    }
}

pub(super) fn volume_mount(volume: &Volume, target: &str, read_only: bool) -> Mount {
    Mount {
        typ: Some(MountType::VOLUME),
        source: Some(volume.name.clone()),
        target: Some(target.into()),
        read_only: Some(read_only),
        volume_options: Some(MountVolumeOptions { no_copy: Some(true), ..Default::default() }),
        ..Default::default()
    }
}

impl Engine {
    pub(super) async fn new_container(&self, body: ContainerCreateBody) -> Result<String, SandboxError> {
        let options = CreateContainerOptionsBuilder::new().name(&format!("reproforge-{}", unique_name())).build();
        let body = ContainerCreateBody { labels: Some(self.labels()), ..body };
        let request = |docker: bollard::Docker| async move { docker.create_container(Some(options), body).await };
        let created = self.create("create a container", request).await?;
        if let Err(error) = check_warnings(self, &created.warnings) {
            self.remove_container(&created.id).await;
            return Err(error);
        }
        Ok(created.id)
    }

    /// Before it starts, so that none of its output is lost.
    pub(super) async fn attach(&self, id: &str) -> Result<AttachContainerResults, Error> {
        let options = AttachContainerOptionsBuilder::new().stdin(true).stdout(true).stderr(true).stream(true).build();
        self.docker.attach_container(id, Some(options)).await
    }

    /// Killing a container that is ending by itself takes the engine longer than waiting for it.
    pub(super) async fn let_end(&self, id: &str) {
        let _ = timeout(ENDING_LIMIT, self.docker.wait_container(id, None).next()).await;
    }

    /// What cannot be removed now is left to a later sweep.
    pub(super) async fn remove_container(&self, id: &str) -> bool {
        let options = RemoveContainerOptionsBuilder::new().force(true).v(true).build();
        let removed = self.docker.remove_container(id, Some(options)).await;
        // A cancelled request of ours, or another run's sweep, is removing it. Its volumes are free only after that.
        if matches!(removed, Err(Error::DockerResponseServerError { status_code: 409, .. })) {
            let until_removed = WaitContainerOptionsBuilder::new().condition("removed").build();
            let _ = timeout(REMOVAL_LIMIT, self.docker.wait_container(id, Some(until_removed)).next()).await;
        }
        removed.inspect_err(|error| tracing::debug!(id, %error, "container not removed")).is_ok()
    }

    pub(super) async fn remove_volume(&self, name: &str) -> bool {
        let removed = self.docker.remove_volume(name, None::<RemoveVolumeOptions>).await;
        removed.inspect_err(|error| tracing::debug!(name, %error, "volume not removed")).is_ok()
    }
}
