//! Lets a search through commits do without a set-up for each.
//!
//! Where a build reads no file, a tree that is set up serves those near it that have the same build. Each of their
//! containers first writes the files that differ into its own workspace.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::delta::{Delta, Marks};
use crate::request::Halt;
use crate::sandbox::Layer;
use crate::workspace::Tree;

/// Each attempt pays for these anew, and compiles those that it imports.
const MOST_BYTES: u64 = 128 << 10;
const MOST_FILES: usize = 100;
const MOST_FOOTINGS: usize = 8;

/// A tree that is set up.
struct Footing {
    /// Stands for all that went into its layer but the tree.
    build: String,
    layer: Layer,
    files: Marks,
}

/// Newest first. There are none until one is offered.
#[derive(Default)]
pub struct Footings(Mutex<Vec<Footing>>);

impl Footings {
    pub(super) fn offer(&self, build: &str, layer: &Layer, tree: &Tree) {
        let mut all = self.lock();
        all.retain(|known| known.layer != *layer);
        all.insert(0, Footing { build: build.into(), layer: layer.clone(), files: tree.marks() });
        all.truncate(MOST_FOOTINGS);
    }

    pub fn withdraw(&self) {
        self.lock().clear();
    }

    /// The layer of the newest that is near enough, amended to hold `tree`.
    pub(super) fn for_tree(&self, build: &str, tree: &Tree, precompile: Option<&str>) -> Result<Option<Layer>, Halt> {
        for Footing { layer, files, .. } in self.lock().iter().filter(|known| known.build == build) {
            let is_near = |delta: &Delta| delta.sent_bytes <= MOST_BYTES && delta.sent.len() <= MOST_FILES;
            let Some(delta) = Delta::between(files, &tree.marks()).filter(is_near) else { continue };
            let files = delta.sent.iter().filter_map(|path| tree.version(path).transpose());
            if let Some(script) = delta.script(files.collect::<Result<_, _>>()?, precompile) {
                return Ok(Some(layer.amended(script)));
            }
        }
        Ok(None)
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Footing>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
