//! A container that has started and waits for its script, with its throwaway view of a layer.

use std::collections::HashMap;
use std::path::Path;

use bollard::models::{Mount, MountType, MountVolumeOptions, MountVolumeOptionsDriverConfig};
use futures_util::future::join_all;

use super::container::{hardened, volume_mount};
use super::disk::Written;
use super::engine::Volume;
use super::escapes::number_of;
use super::gateway::{WayOut, passage};
use super::script::{ORIGINALS, UPPER};
use super::services::Companions;
use super::session::Waiting;
use super::upload::new_container_holding;
use super::{Engine, Job, Layer, SandboxError};
use crate::config::Network;
use crate::language::{CACHE, WORKSPACE};

/// Where containers are started.
#[derive(Clone)]
pub(super) struct Harbour {
    pub engine: Engine,
    pub workspaces: Workspaces,
}

#[derive(Clone, PartialEq)]
pub(super) enum Workspaces {
    Copied,
    /// For the job that tries an overlay, by writing our `/etc/hosts`.
    OnTrial,
    Overlaid {
        hosts: Volume,
    },
}

#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    Run,
    /// To make a layer, after a `.tar.gz` is unpacked into the workspace if there is one.
    Grow(Option<&'a Path>),
}

pub(super) struct Berth {
    pub container: Waiting,
    pub passage: WayOut,
    pub fittings: Fittings,
}

/// What is removed with a container.
pub(super) struct Fittings {
    pub workspace: Fork,
    pub cache: Fork,
    services: Companions,
}

/// One container's writable view of a stack of volumes.
#[derive(Default)]
pub(super) struct Fork {
    mounts: Vec<Mount>,
    /// The stack with the container's writes on top.
    pub stack: Vec<Volume>,
    /// The overlay's own scratch space.
    work: Option<Volume>,
}

impl Harbour {
    pub fn has_overlay(&self) -> bool {
        self.workspaces != Workspaces::Copied
    }

    /// What an error leaves behind goes with the run's sweep.
    pub async fn berth(&self, layer: &Layer, job: &Job, purpose: Purpose<'_>) -> Result<Berth, SandboxError> {
        let engine = &self.engine;
        let passage = passage(engine, job).await?;
        let cache =
            async { if job.uses_cache { self.fork(&layer.cache, CACHE, purpose).await } else { Ok(Fork::default()) } };
        let (workspace, cache) = tokio::try_join!(self.fork(&layer.workspace, WORKSPACE, purpose), cache)?;
        // A committed image would keep the mount point in place of its own hosts file.
        let hosts = match &self.workspaces {
            Workspaces::Overlaid { hosts } if job.network == Network::None && !job.writable_root => Some(hosts),
            _ => None,
        };
        let hosts = hosts.map(|volume| Mount {
            typ: Some(MountType::BIND),
            source: Some(format!("{}/hosts", volume.mountpoint)),
            target: Some("/etc/hosts".into()),
            read_only: Some(true),
            ..Default::default()
        });
        let services = match (purpose, job.network) {
            (Purpose::Run, Network::None) => Companions::start(engine, job, hosts.as_ref()).await?,
            _ => Companions::default(),
        };
        let mut fittings = Fittings { workspace, cache, services };

        let mut mounts = [fittings.workspace.mounts.clone(), fittings.cache.mounts.clone()].concat();
        if job.collect && self.has_overlay() {
            mounts.extend(fittings.workspace.stack.first().map(|upper| volume_mount(upper, UPPER, true)));
        }
        if matches!(purpose, Purpose::Grow(_)) {
            mounts.extend(self.written(layer, &fittings).views());
        }
        mounts.extend(hosts.clone());
        let needs_no_network = hosts.is_some() || self.workspaces == Workspaces::OnTrial;
        let body = fittings.services.admit(passage.admit(hardened(&layer.image, job, mounts, needs_no_network)));
        let starting = async {
            let id = match purpose {
                Purpose::Grow(Some(archive)) => new_container_holding(engine, body, archive).await?,
                _ => engine.new_container(body).await?,
            };
            Waiting::start(engine, id).await
        };
        // A service's fault says more than what it does to the container's start.
        let (container, served) = tokio::join!(starting, fittings.services.until_ready(job));
        Ok(Berth { container: served.and(container)?, passage, fittings })
    }

    pub fn written<'a>(&'a self, layer: &'a Layer, fittings: &'a Fittings) -> Written<'a> {
        Written {
            engine: &self.engine,
            layer,
            volumes: [&fittings.workspace, &fittings.cache].into_iter().filter_map(|fork| fork.stack.first()).collect(),
            overlay: self.has_overlay(),
        }
    }

    async fn fork(&self, stack: &[Volume], target: &str, purpose: Purpose<'_>) -> Result<Fork, SandboxError> {
        if !self.has_overlay() || stack.is_empty() {
            let copy = self.engine.new_volume().await?;
            let original = stack.first().map(|volume| volume_mount(volume, &format!("{ORIGINALS}{target}"), true));
            let mounts = original.into_iter().chain([volume_mount(&copy, target, false)]).collect();
            return Ok(Fork { mounts, stack: vec![copy], work: None });
        }
        let (upper, work) = tokio::try_join!(self.engine.new_volume(), self.engine.new_volume())?;
        let lower = stack.iter().map(|volume| volume.mountpoint.as_str()).collect::<Vec<_>>().join(":");
        // Otherwise each unmount waits until all that anybody wrote to the engine's disk is stored.
        let is_volatile = matches!(purpose, Purpose::Run) && knows_volatile(&self.engine.kernel);
        let volatile = if is_volatile { ",volatile" } else { "" };
        let folders = format!("lowerdir={lower},upperdir={},workdir={}{volatile}", upper.mountpoint, work.mountpoint);
        let options = [("type", "overlay"), ("device", "overlay"), ("o", &folders)];
        let options = Some(HashMap::from(options.map(|(name, value)| (name.into(), value.into()))));
        // With no name, this volume goes when its container does.
        let volume_options = MountVolumeOptions {
            no_copy: Some(true),
            labels: Some(self.engine.labels()),
            driver_config: Some(MountVolumeOptionsDriverConfig { name: Some("local".into()), options }),
            ..Default::default()
        };
        let mount = Mount { source: None, volume_options: Some(volume_options), ..volume_mount(&upper, target, false) };
        Ok(Fork { mounts: vec![mount], stack: [&[upper], stack].concat(), work: Some(work) })
    }
}

fn knows_volatile(kernel: &str) -> bool {
    number_of(kernel) >= Some((5, 10, 0))
}

impl Fittings {
    /// Removes them and their container. With `is_kept`, what it wrote is part of a layer and stays.
    pub async fn remove(self, engine: &Engine, container: &str, is_kept: bool) {
        tokio::join!(engine.remove_container(container), self.services.stop(engine));
        let forks = [&self.workspace, &self.cache];
        let spent = forks.map(|fork| [fork.work.as_ref(), fork.stack.first().filter(|_| !is_kept)]);
        join_all(spent.into_iter().flatten().flatten().map(|volume| engine.remove_volume(&volume.name))).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_kernel_that_knows_the_option_is_given_it() {
        let kernels =
            ["5.10.0-8-amd64", "6.1.0", "5.15.167.4-microsoft-standard-WSL2", "5.4.0-150-generic", "4.18.0", ""];
        assert_eq!(kernels.map(knows_volatile), [true, true, true, false, false, false]);
    }
}
