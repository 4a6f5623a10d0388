//! When commits and tags were made, in seconds since 1970.

use super::{GitError, Repo};

pub struct Dated {
    pub commit: String,
    pub second: i64,
}

impl Repo {
    /// The last of `tip` and its first parents that was committed by `second`. It reads no further back than that.
    pub fn last_by(&self, tip: &str, second: i64) -> Result<Option<Dated>, GitError> {
        let repository = self.lock();
        let mut commit = repository.find_commit(tip.parse()?)?;
        while commit.time().seconds() > second {
            let Some(parent) = commit.parent_ids().next() else { return Ok(None) };
            commit = repository.find_commit(parent)?;
        }
        Ok(Some(Dated { commit: commit.id().to_string(), second: commit.time().seconds() }))
    }

    /// A tag with no date of its own has its commit's.
    pub fn tagged_at(&self, name: &str) -> Option<i64> {
        let repository = self.lock();
        let reference = repository.find_reference(&format!("refs/tags/{name}")).ok()?;
        let own = reference.peel_to_tag().ok().and_then(|tag| Some(tag.tagger()?.when().seconds()));
        own.or_else(|| Some(reference.peel_to_commit().ok()?.time().seconds()))
    }
}
