//! What a replay says of the run that it repeats, and where a run was made.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ReportPassage;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Replayed {
    /// The run that was replayed. Null for a hand-written kit.
    pub run_id: Option<String>,
    /// Whether the recorded failure came back. Null when no attempt could tell.
    pub same_failure: Option<bool>,
    /// The digest, id or name of the image that was recorded.
    pub recorded_image: Option<String>,
    /// False when another image had to do. Null when none was recorded, or none was used.
    pub same_image: Option<bool>,
    /// The answer in a sentence.
    pub summary: String,
}

/// By this, `compare` tells a remote machine from the contributor's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Host {
    /// Whether a CI service ran it.
    pub ci: bool,
    /// A short hash of the host's name.
    pub machine: String,
}

impl Replayed {
    pub fn image_warning(&self) -> Option<String> {
        let recorded = self.recorded_image.as_ref().filter(|_| self.same_image == Some(false))?;
        Some(format!("THIS IS NOT THE RECORDED IMAGE ({recorded}), so a different result may be the image's doing."))
    }

    pub(super) fn passages(&self) -> impl Iterator<Item = ReportPassage> {
        let warning = self.image_warning().map(|warning| ReportPassage::new("Warning", warning));
        [ReportPassage::new("Replay", self.summary.clone())].into_iter().chain(warning)
    }
}
