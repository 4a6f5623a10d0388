//! A name for a failure that stays the same from run to run.

use sha2::{Digest, Sha256};

use super::{Failure, FailureKind, wording};

const TOP_FRAMES: usize = 3;

impl Failure {
    /// A change to what is hashed needs a new version, since stored fingerprints are compared with new ones.
    pub fn fingerprint(&self) -> String {
        let message = match self.kind {
            FailureKind::Timeout | FailureKind::ResourceFailure => String::new(),
            FailureKind::OutputMismatch | FailureKind::HttpResponseMismatch => wording::steady_output(&self.message),
            _ => wording::message_words(self.message.lines().find(|line| !line.trim().is_empty()).unwrap_or_default())
                .join(" "),
        };
        let mut parts = vec![self.kind.name(), self.type_name.as_deref().map_or("", wording::last_name), &message];
        // A dump catches a loop, and a stack overflows, at a random place.
        let is_random = self.kind == FailureKind::Timeout || wording::is_stack_overflow(&self.message);
        for frame in self.project_frames().take(if is_random { 0 } else { TOP_FRAMES }) {
            parts.extend([frame.file.as_str(), frame.function.as_deref().map_or("", wording::last_name)]);
        }
        if self.project_frames().next().is_none() {
            parts.extend(self.test.as_deref());
        }
        format!("v1:{}", hex::encode(&Sha256::digest(parts.join("\0"))[..8]))
    }
}
