//! A name for a failure that stays the same from run to run.

use sha2::{Digest, Sha256};

use super::Failure;

impl Failure {
    pub fn fingerprint(&self) -> String {
        let digest = Sha256::digest(format!("{}\0{:?}\0{}", self.kind.name(), self.type_name, self.message));
        format!("v1:{}", hex::encode(&digest[..8]))
    }
}
