//! Prepared states of the sandbox.

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};

use super::disk::added_bytes;
use super::engine::{Volume, failed_to, is_missing};
use super::{Engine, SandboxError};

/// An image with the volumes that make up the workspace and the cache, topmost first. Nothing ever changes one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layer {
    pub(super) image: String,
    /// What the image adds to the one below it, if we made it.
    #[serde(default)]
    pub(super) image_bytes: u64,
    pub(super) workspace: Vec<Volume>,
    pub(super) cache: Vec<Volume>,
    /// Shell code that each container runs in its workspace before anything else.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(super) amendment: String,
}

impl Layer {
    pub fn of_image(id: &str) -> Self {
        Self { image: id.into(), image_bytes: 0, workspace: Vec::new(), cache: Vec::new(), amendment: String::new() }
    }

    pub fn image(&self) -> &str {
        &self.image
    }

    /// This image and cache, with the workspace of `other`.
    pub fn with_workspace_of(&self, other: &Self) -> Self {
        Self { workspace: other.workspace.clone(), amendment: other.amendment.clone(), ..self.clone() }
    }

    /// The same workspace and cache on another image, without what set-up installed into the first.
    pub fn on_image(&self, id: &str) -> Self {
        Self { image: id.into(), ..self.clone() }
    }

    /// The same volumes, which each container first changes by this shell code. A job collects those changes too.
    pub fn amended(&self, amendment: String) -> Self {
        Self { amendment, ..self.clone() }
    }

    pub fn is_amended(&self) -> bool {
        !self.amendment.is_empty()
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
