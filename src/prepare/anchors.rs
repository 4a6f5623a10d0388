//! Trees that stay on the engine with their bytecode, so that a tree near one is sent only what differs.
//!
//! An anchor serves other trees than its own, so nothing of its tree may run while it is made. Its job has no prelude,
//! no variable and no network, and starts from the bare image. What a tree's own code writes lies in the level above.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::checkout::Checkout;
use super::delta::Delta;
use super::lab::Lab;
use crate::bundle::Scratch;
use crate::config::Step;
use crate::language::WORKSPACE;
use crate::request::Halt;
use crate::sandbox::{Cache, Growth, Image, Job, Layer, SandboxError, cached_layer};
use crate::workspace::Marks;

/// Sending and compiling more than this takes longer than the container that makes an anchor.
const NEAR_BYTES: u64 = 512 << 10;
const MAX_ANCHORS: usize = 8;
/// Each is one more folder in which the overlay looks for a file.
const MAX_STACKED: usize = 6;

#[derive(Serialize, Deserialize)]
struct Anchor {
    /// That of its layer.
    key: String,
    /// How many anchors it is made of.
    stacked: usize,
    files: Marks,
}

/// A way from an anchor to a tree.
pub struct Approach {
    pub layer: Layer,
    pub delta: Delta,
    stacked: usize,
}

/// Those of one repository in one image.
pub struct Anchors<'a> {
    lab: &'a Lab<'a>,
    image: &'a Image,
    pub precompile: &'a str,
    key: String,
}

impl Approach {
    /// Packs the files that the anchor lacks.
    pub fn upload(&self, checkout: &Checkout, scratch: &Scratch) -> Result<PathBuf, Halt> {
        let archive = scratch.path().join("delta.tar.gz");
        checkout.tree.only(&self.delta.sent)?.pack(&archive, scratch.path())?;
        Ok(archive)
    }
}

impl<'a> Anchors<'a> {
    /// `None` where nothing is cached, or the engine cannot stack volumes, or the image looks for programs in the checkout.
    pub fn of(lab: &'a Lab<'a>, image: &'a Image, precompile: &'a str) -> Option<Self> {
        let key = Cache::key(&("anchors", lab.subject.request.source.path.to_string_lossy(), &image.id));
        let leads_into_checkout = |(name, value): &(String, String)| {
            value.contains(WORKSPACE) || (name == "PATH" && value.split(':').any(|folder| !folder.starts_with('/')))
        };
        let is_safe = !image.defaults.variables.iter().any(leads_into_checkout);
        (is_safe && lab.sandbox.has_overlay() && !lab.settings.no_cache).then_some(Self { lab, image, precompile, key })
    }

    /// From an anchor that is near, which is made now if none is. `None` if the tree is best sent whole.
    pub async fn approach(&self, checkout: &Checkout) -> Result<Option<Approach>, Halt> {
        if checkout.tree.bytes() <= NEAR_BYTES {
            return Ok(None);
        }
        let files = checkout.tree.marks();
        let key = Cache::key(&(&self.key, &checkout.key));
        let _turn = self.lab.sandbox.engine().cache.take_turn(&key).await.map_err(SandboxError::from)?;
        let anchors = self.known();
        let nearest = self.nearest(anchors.iter(), &files).await?;
        let is_near = nearest.as_ref().is_some_and(|nearest| nearest.delta.sent_bytes <= NEAR_BYTES);
        if is_near || self.lab.subject.request.options.foreign_code {
            return Ok(nearest);
        }
        let from = self.nearest(anchors.iter().filter(|anchor| anchor.stacked < MAX_STACKED), &files).await?;
        let stacked = from.as_ref().map_or(1, |from| from.stacked + 1);
        let Some(layer) = self.make(checkout, from).await? else { return Ok(None) };
        self.keep(Anchor { key, stacked, files }, &layer).map_err(SandboxError::from)?;
        Ok(Some(Approach { layer, delta: Delta::default(), stacked }))
    }

    /// Newest first.
    fn known(&self) -> Vec<Anchor> {
        self.lab.sandbox.engine().cache.result(&self.key).unwrap_or_default()
    }

    fn keep(&self, anchor: Anchor, layer: &Layer) -> std::io::Result<()> {
        let (cache, mut anchors) = (&self.lab.sandbox.engine().cache, self.known());
        cache.keep_layer(&anchor.key, layer)?;
        anchors.retain(|other| other.key != anchor.key);
        anchors.insert(0, anchor);
        if anchors.len() > MAX_ANCHORS {
            // The shallowest stays, since others can always be stacked on it.
            let shallowest = (0..anchors.len()).min_by_key(|&at| anchors[at].stacked);
            anchors.remove(if shallowest == Some(MAX_ANCHORS) { MAX_ANCHORS - 1 } else { MAX_ANCHORS });
        }
        cache.keep_result(&self.key, &anchors)
    }

    async fn nearest(&self, anchors: impl Iterator<Item = &Anchor>, files: &Marks) -> Result<Option<Approach>, Halt> {
        let mut ways: Vec<_> =
            anchors.filter_map(|anchor| Some((anchor, Delta::between(&anchor.files, files)?))).collect();
        ways.retain(|(_, delta)| delta.sent.len() < files.len());
        ways.sort_by_key(|(_, delta)| delta.sent_bytes);
        for (anchor, delta) in ways {
            if let Some(layer) = cached_layer(self.lab.sandbox.engine(), &anchor.key).await? {
                return Ok(Some(Approach { layer, delta, stacked: anchor.stacked }));
            }
        }
        Ok(None)
    }

    async fn make(&self, checkout: &Checkout, from: Option<Approach>) -> Result<Option<Layer>, Halt> {
        let Lab { home, sandbox, recorder, progress, settings, .. } = self.lab;
        progress.stage("Setting up: files");
        let scratch = home.archive.scratch()?;
        let (upload, steps, base) = match from {
            Some(from) => (from.upload(checkout, &scratch)?, from.delta.steps(self.precompile), from.layer),
            None => {
                (checkout.pack(&home.archive)?, vec![compile_all(self.precompile)], Layer::of_image(&self.image.id))
            }
        };
        let job = Job { steps, limits: settings.limits.for_setup(), ..Job::default() };
        let growth = Growth { upload: Some(&upload), on_step: &|step| progress.detail(step.title()) };
        let (layer, ran) = sandbox.grow(&base, &job, growth).await?;
        recorder.commands(&recorder.label("files"), &ran.steps)?;
        Ok(layer)
    }
}

pub fn compile_all(precompile: &str) -> Step {
    Step::new(format!("{precompile} .")).purpose("compile the project's files")
}
