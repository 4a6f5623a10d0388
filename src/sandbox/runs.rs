//! Runs a job in a container of its own, and keeps what it wrote where that is to be a layer.

use std::path::Path;

use bollard::models::ContainerConfig;
use bollard::query_parameters::CommitContainerOptionsBuilder;

use super::berth::{Berth, Fittings, Harbour, Purpose, Workspaces};
use super::container::HOSTNAME;
use super::crowd::CROWD;
use super::disk::{Survey, Written, added_bytes};
use super::engine::unique_name;
use super::session::{OnStep, Waiting};
use super::spares::Spares;
use super::{Engine, Job, Layer, Ran, SandboxError, cached_layer};
use crate::config::Step;

/// Set to `copy`, it turns overlays off.
const MODE_VARIABLE: &str = "REPROFORGE_WORKSPACE";

/// How a job makes a new layer.
#[derive(Clone, Copy)]
pub struct Growth<'a> {
    /// A `.tar.gz` to unpack into the workspace first.
    pub upload: Option<&'a Path>,
    pub on_step: OnStep<'a>,
}

pub struct Sandbox {
    harbour: Harbour,
    spares: Spares,
}

/// What a job that makes a layer has added.
struct Grown {
    /// Its id and size, if the root file system changed.
    image: Option<(String, u64)>,
    /// Of the top volume of each stack.
    bytes: Vec<u64>,
}

impl Grown {
    fn layer(self, base: &Layer, fittings: &Fittings) -> Layer {
        let (mut workspace, mut cache) = (fittings.workspace.stack.clone(), fittings.cache.stack.clone());
        for (volume, bytes) in workspace.first_mut().into_iter().chain(cache.first_mut()).zip(self.bytes) {
            volume.bytes = bytes;
        }
        let (image, image_bytes) = self.image.unwrap_or_else(|| (base.image.clone(), base.image_bytes));
        Layer { image, image_bytes, workspace, cache, amendment: String::new() }
    }
}

impl Sandbox {
    /// Finds out whether the engine can mount overlays, by writing the hosts file through one.
    pub async fn open(engine: Engine, image_id: &str) -> Result<Self, SandboxError> {
        let mut sandbox =
            Self { harbour: Harbour { engine, workspaces: Workspaces::Copied }, spares: Spares::default() };
        if std::env::var(MODE_VARIABLE).is_ok_and(|mode| mode.eq_ignore_ascii_case("copy")) {
            return Ok(sandbox);
        }
        let key = super::Cache::key(&"hosts");
        let _turn = sandbox.engine().cache.take_turn(&key).await?;
        let mut probed = cached_layer(sandbox.engine(), &key).await?;
        if probed.is_none() {
            sandbox.harbour.workspaces = Workspaces::OnTrial;
            let empty = Layer { workspace: vec![sandbox.engine().new_volume().await?], ..Layer::of_image(image_id) };
            let write = format!(r"printf '127.0.0.1 localhost {HOSTNAME}\n::1 ip6-localhost\n' >hosts");
            let job = Job { steps: vec![Step::new(write)], ..Job::default() };
            match sandbox.work(&empty, &job, Some(Growth { upload: None, on_step: &|_| {} })).await {
                // The file serves every image, and must neither keep this one nor go with it.
                Ok((Some(layer), _)) => {
                    probed = Some(Layer { workspace: layer.workspace[..1].into(), ..Layer::of_image("") })
                }
                Ok((None, _)) | Err(SandboxError::Start(_)) => tracing::info!("no overlay mounts; copying workspaces"),
                Err(error) => return Err(error),
            }
            probed.iter().try_for_each(|layer| sandbox.engine().cache.keep_layer(&key, layer))?;
        }
        let hosts = probed.and_then(|layer| layer.workspace.into_iter().next());
        sandbox.harbour.workspaces = hosts.map_or(Workspaces::Copied, |hosts| Workspaces::Overlaid { hosts });
        Ok(sandbox)
    }

    pub fn engine(&self) -> &Engine {
        &self.harbour.engine
    }

    pub fn has_overlay(&self) -> bool {
        self.harbour.has_overlay()
    }

    /// Runs a job in a new container on a new workspace, and keeps nothing of either.
    pub async fn run(&self, layer: &Layer, job: &Job) -> Result<Ran, SandboxError> {
        let (outcome, crowded) = CROWD.join(Box::pin(self.work(layer, job, None))).await;
        Ok(Ran { crowded, ..outcome?.1 })
    }

    /// The same while no other container of this process runs.
    pub async fn run_alone(&self, layer: &Layer, job: &Job) -> Result<Ran, SandboxError> {
        Ok(CROWD.alone(Box::pin(self.work(layer, job, None))).await?.1)
    }

    /// Runs a job and, if all its steps succeed, keeps what it wrote as a new layer.
    pub async fn grow(
        &self,
        layer: &Layer,
        job: &Job,
        growth: Growth<'_>,
    ) -> Result<(Option<Layer>, Ran), SandboxError> {
        CROWD.join(Box::pin(self.work(layer, job, Some(growth)))).await.0
    }

    /// Says that `count` jobs like this one are about to run, so that their containers can start while others work.
    pub fn expect(&self, layer: &Layer, job: &Job, count: usize) {
        self.spares.expect(layer, job, count);
    }

    async fn work(
        &self,
        layer: &Layer,
        job: &Job,
        growth: Option<Growth<'_>>,
    ) -> Result<(Option<Layer>, Ran), SandboxError> {
        let (job, harbour) = (&*job.routed(), &self.harbour);
        let Berth { container, mut passage, fittings } = match growth {
            Some(growth) => Box::pin(harbour.berth(layer, job, Purpose::Grow(growth.upload))).await?,
            None => Box::pin(self.spares.berth(harbour, layer, job)).await?,
        };
        let id = container.id.clone();
        let outcome = passage.watch(self.drive(container, &harbour.written(layer, &fittings), job, growth)).await;
        let outcome = outcome.map(|(grown, ran)| {
            (grown.map(|grown| grown.layer(layer, &fittings)), Ran { traffic: passage.take_decisions(), ..ran })
        });
        let (engine, is_kept) = (self.engine().clone(), matches!(outcome, Ok((Some(_), _))));
        let may_be_ending = job.collect && outcome.is_ok();
        self.engine()
            .meanwhile(async move {
                if may_be_ending {
                    engine.let_end(&id).await;
                }
                fittings.remove(&engine, &id, is_kept).await;
                passage.close(&engine).await;
            })
            .await;
        outcome
    }

    async fn drive(
        &self,
        container: Waiting,
        written: &Written<'_>,
        job: &Job,
        growth: Option<Growth<'_>>,
    ) -> Result<(Option<Grown>, Ran), SandboxError> {
        let id = &container.id.clone();
        if let Some(visit) = &job.visit {
            return Ok((
                None,
                Box::pin(visit.during(self.engine(), id, written.converse(container, job, &|_| {}))).await?,
            ));
        }
        let Some(growth) = growth else { return Ok((None, written.converse(container, job, &|_| {}).await?)) };
        let surveyed = written.surveyed(job);
        let mut ran = written.converse(container, &surveyed, growth.on_step).await?;
        let Some(Survey { bytes, root_changed }) = written.survey(&surveyed, &mut ran)? else { return Ok((None, ran)) };
        // A commit can take longer than all the rest of a set-up.
        if !root_changed {
            return Ok((Some(Grown { image: None, bytes }), ran));
        }
        let options =
            CommitContainerOptionsBuilder::new().container(id).repo("reproforge-cache").tag(&unique_name()).build();
        let commit =
            |docker: bollard::Docker| async move { docker.commit_container(options, ContainerConfig::default()).await };
        let image = self.engine().create("keep the set-up", commit).await?.id;
        let size = added_bytes(self.engine(), &image).await?;
        Ok((Some(Grown { image: Some((image, size)), bytes }), ran))
    }
}
