//! Prepared states of the sandbox, and the throwaway view of one that each container gets.

use std::collections::HashMap;
use std::path::Path;

use bollard::models::{ContainerConfig, Mount, MountType, MountVolumeOptions, MountVolumeOptionsDriverConfig};
use bollard::query_parameters::CommitContainerOptionsBuilder;
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};

use super::container::{HOSTNAME, hardened};
use super::crowd::CROWD;
use super::disk::{Survey, Written, added_bytes};
use super::engine::{Volume, failed_to, is_missing, unique_name};
use super::gateway::passage;
use super::script::{ORIGINALS, UPPER};
use super::services::Companions;
use super::session::OnStep;
use super::upload::new_container_holding;
use super::{Engine, Job, Ran, SandboxError};
use crate::config::{Network, Step};
use crate::language::{CACHE, WORKSPACE};

/// Set to `copy`, it turns overlays off.
const MODE_VARIABLE: &str = "REPROFORGE_WORKSPACE";

/// An image with the volumes that make up the workspace and the cache, topmost first. Nothing ever changes one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layer {
    pub(super) image: String,
    /// What the image adds to the one below it, if we made it.
    #[serde(default)]
    image_bytes: u64,
    workspace: Vec<Volume>,
    cache: Vec<Volume>,
}

impl Layer {
    pub fn of_image(id: &str) -> Self {
        Self { image: id.into(), image_bytes: 0, workspace: Vec::new(), cache: Vec::new() }
    }

    pub fn image(&self) -> &str {
        &self.image
    }

    /// This image and cache, with the workspace of `other`.
    pub fn with_workspace_of(&self, other: &Self) -> Self {
        Self { workspace: other.workspace.clone(), ..self.clone() }
    }

    pub(super) fn volumes(&self) -> impl Iterator<Item = &Volume> {
        self.workspace.iter().chain(&self.cache)
    }

    /// The name and size of each.
    pub(super) fn parts(&self) -> Vec<(String, u64)> {
        let volumes = self.volumes().map(|volume| (volume.name.clone(), volume.bytes));
        volumes.chain([(self.image.clone(), self.image_bytes)]).collect()
    }
}

/// How a job makes a new layer.
#[derive(Clone, Copy)]
pub struct Growth<'a> {
    /// A `.tar.gz` to unpack into the workspace first.
    pub upload: Option<&'a Path>,
    pub on_step: OnStep<'a>,
}

pub struct Sandbox {
    pub engine: Engine,
    /// Holds our `/etc/hosts`. It is there when the engine can mount overlays.
    hosts: Option<Volume>,
}

/// One container's writable view of a stack of volumes.
#[derive(Default)]
struct Fork {
    mounts: Vec<Mount>,
    /// The stack with the container's writes on top.
    stack: Vec<Volume>,
    /// The overlay's own scratch space.
    work: Option<Volume>,
}

/// What a job that makes a layer has added.
struct Grown {
    /// Its id and size, if the root file system changed.
    image: Option<(String, u64)>,
    /// Of the top volume of each stack.
    bytes: Vec<u64>,
}

impl Grown {
    fn layer(self, base: &Layer, mut workspace: Vec<Volume>, mut cache: Vec<Volume>) -> Layer {
        for (volume, bytes) in workspace.first_mut().into_iter().chain(cache.first_mut()).zip(self.bytes) {
            volume.bytes = bytes;
        }
        let (image, image_bytes) = self.image.unwrap_or_else(|| (base.image.clone(), base.image_bytes));
        Layer { image, image_bytes, workspace, cache }
    }
}

/// Keeps an image that we built under a key.
pub async fn keep_image(engine: &Engine, key: &str, id: &str) -> Result<(), SandboxError> {
    Ok(engine.cache.keep_layer(key, &Layer { image_bytes: added_bytes(engine, id).await?, ..Layer::of_image(id) })?)
}

/// The layer that is kept under a key, unless something has since removed a part of it from the engine.
pub async fn cached_layer(engine: &Engine, key: &str) -> Result<Option<Layer>, SandboxError> {
    let Some(layer) = engine.cache.layer(key) else { return Ok(None) };
    let docker = &engine.docker;
    let volumes = join_all(layer.volumes().map(|volume| async { docker.inspect_volume(&volume.name).await.err() }));
    let image = async { if layer.image.is_empty() { None } else { docker.inspect_image(&layer.image).await.err() } };
    let (volumes, image) = tokio::join!(volumes, image);
    match volumes.into_iter().flatten().chain(image).next() {
        None => Ok(Some(layer)),
        Some(error) if is_missing(&error) => Ok(None),
        Some(error) => Err(failed_to("look up the cache")(error)),
    }
}

impl Sandbox {
    /// Finds out whether the engine can mount overlays, by writing the hosts file through one.
    pub async fn open(engine: Engine, image_id: &str) -> Result<Self, SandboxError> {
        let mut sandbox = Self { engine, hosts: None };
        if std::env::var(MODE_VARIABLE).is_ok_and(|mode| mode.eq_ignore_ascii_case("copy")) {
            return Ok(sandbox);
        }
        let key = super::Cache::key(&"hosts");
        let _turn = sandbox.engine.cache.take_turn(&key).await?;
        let mut probed = cached_layer(&sandbox.engine, &key).await?;
        if probed.is_none() {
            let empty = Layer { workspace: vec![sandbox.engine.new_volume().await?], ..Layer::of_image(image_id) };
            let write = format!(r"printf '127.0.0.1 localhost {HOSTNAME}\n::1 ip6-localhost\n' >hosts");
            let job = Job { steps: vec![Step::new(write)], ..Job::default() };
            match sandbox.work(&empty, &job, Some(Growth { upload: None, on_step: &|_| {} }), true).await {
                // The file serves every image, and must neither keep this one nor go with it.
                Ok((Some(layer), _)) => {
                    probed = Some(Layer { workspace: layer.workspace[..1].into(), ..Layer::of_image("") })
                }
                Ok((None, _)) | Err(SandboxError::Start(_)) => tracing::info!("no overlay mounts; copying workspaces"),
                Err(error) => return Err(error),
            }
            probed.iter().try_for_each(|layer| sandbox.engine.cache.keep_layer(&key, layer))?;
        }
        sandbox.hosts = probed.and_then(|layer| layer.workspace.into_iter().next());
        Ok(sandbox)
    }

    pub fn has_overlay(&self) -> bool {
        self.hosts.is_some()
    }

    /// Runs a job in a new container on a new workspace, and keeps nothing of either.
    pub async fn run(&self, layer: &Layer, job: &Job) -> Result<Ran, SandboxError> {
        let (outcome, crowded) = CROWD.join(Box::pin(self.work(layer, job, None, self.has_overlay()))).await;
        Ok(Ran { crowded, ..outcome?.1 })
    }

    /// The same while no other container of this process runs.
    pub async fn run_alone(&self, layer: &Layer, job: &Job) -> Result<Ran, SandboxError> {
        Ok(CROWD.alone(Box::pin(self.work(layer, job, None, self.has_overlay()))).await?.1)
    }

    /// Runs a job and, if all its steps succeed, keeps what it wrote as a new layer.
    pub async fn grow(
        &self,
        layer: &Layer,
        job: &Job,
        growth: Growth<'_>,
    ) -> Result<(Option<Layer>, Ran), SandboxError> {
        CROWD.join(Box::pin(self.work(layer, job, Some(growth), self.has_overlay()))).await.0
    }

    async fn work(
        &self,
        layer: &Layer,
        job: &Job,
        growth: Option<Growth<'_>>,
        overlay: bool,
    ) -> Result<(Option<Layer>, Ran), SandboxError> {
        let job = &*job.routed();
        let mut passage = passage(&self.engine, job).await?;
        let cache =
            async { if job.uses_cache { self.fork(&layer.cache, CACHE, overlay).await } else { Ok(Fork::default()) } };
        let (workspace, cache) = tokio::try_join!(self.fork(&layer.workspace, WORKSPACE, overlay), cache)?;
        let mut mounts = [workspace.mounts.clone(), cache.mounts.clone()].concat();
        if job.collect && overlay {
            mounts.extend(workspace.stack.first().map(|upper| volume_mount(upper, UPPER, true)));
        }
        let copied = layer.volumes().filter(|_| !overlay).map(|volume| volume.bytes);
        let volumes = [&workspace, &cache].into_iter().filter_map(|fork| fork.stack.first()).collect();
        let written = Written { engine: &self.engine, image: &layer.image, volumes, copied_bytes: copied.sum() };
        if growth.is_some() {
            mounts.extend(written.views());
        }
        // A committed image would keep the mount point in place of its own hosts file.
        let hosts = self.hosts.as_ref().filter(|_| job.network == Network::None && !job.writable_root);
        let hosts = hosts.map(|volume| Mount {
            typ: Some(MountType::BIND),
            source: Some(format!("{}/hosts", volume.mountpoint)),
            target: Some("/etc/hosts".into()),
            read_only: Some(true),
            ..Default::default()
        });
        mounts.extend(hosts.clone());

        let services = match (growth, job.network) {
            (None, Network::None) => Companions::start(&self.engine, job, hosts.as_ref()).await?,
            _ => Companions::default(),
        };
        let body = services.admit(passage.admit(hardened(&layer.image, job, mounts, hosts.is_some())));
        let id = match growth.and_then(|growth| growth.upload) {
            Some(archive) => new_container_holding(&self.engine, body, archive).await?,
            None => self.engine.new_container(body).await?,
        };
        let outcome = passage.watch(self.drive(&id, &written, job, growth, overlay)).await;
        tokio::join!(self.engine.remove_container(&id), services.stop(&self.engine));
        let traffic = passage.close(&self.engine).await;
        let is_kept = matches!(outcome, Ok((Some(_), _)));
        let spent = [&workspace, &cache].map(|fork| [fork.work.as_ref(), fork.stack.first().filter(|_| !is_kept)]);
        join_all(spent.into_iter().flatten().flatten().map(|volume| self.engine.remove_volume(&volume.name))).await;
        let (grown, ran) = outcome?;
        Ok((grown.map(|grown| grown.layer(layer, workspace.stack, cache.stack)), Ran { traffic, ..ran }))
    }

    async fn drive(
        &self,
        id: &str,
        written: &Written<'_>,
        job: &Job,
        growth: Option<Growth<'_>>,
        overlay: bool,
    ) -> Result<(Option<Grown>, Ran), SandboxError> {
        if let Some(visit) = &job.visit {
            return Ok((
                None,
                Box::pin(visit.during(&self.engine, id, written.converse(id, job, overlay, &|_| {}))).await?,
            ));
        }
        let Some(growth) = growth else { return Ok((None, written.converse(id, job, overlay, &|_| {}).await?)) };
        let surveyed = written.surveyed(job);
        let mut ran = written.converse(id, &surveyed, overlay, growth.on_step).await?;
        let Some(Survey { bytes, root_changed }) = written.survey(&surveyed, &mut ran)? else { return Ok((None, ran)) };
        // A commit can take longer than all the rest of a set-up.
        if !root_changed {
            return Ok((Some(Grown { image: None, bytes }), ran));
        }
        let options =
            CommitContainerOptionsBuilder::new().container(id).repo("reproforge-cache").tag(&unique_name()).build();
        let commit =
            |docker: bollard::Docker| async move { docker.commit_container(options, ContainerConfig::default()).await };
        let image = self.engine.create("keep the set-up", commit).await?.id;
        let size = added_bytes(&self.engine, &image).await?;
        Ok((Some(Grown { image: Some((image, size)), bytes }), ran))
    }

    async fn fork(&self, stack: &[Volume], target: &str, overlay: bool) -> Result<Fork, SandboxError> {
        if !overlay || stack.is_empty() {
            let copy = self.engine.new_volume().await?;
            let original = stack.first().map(|volume| volume_mount(volume, &format!("{ORIGINALS}{target}"), true));
            let mounts = original.into_iter().chain([volume_mount(&copy, target, false)]).collect();
            return Ok(Fork { mounts, stack: vec![copy], work: None });
        }
        let (upper, work) = tokio::try_join!(self.engine.new_volume(), self.engine.new_volume())?;
        let lower = stack.iter().map(|volume| volume.mountpoint.as_str()).collect::<Vec<_>>().join(":");
        let folders = format!("lowerdir={lower},upperdir={},workdir={}", upper.mountpoint, work.mountpoint);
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
