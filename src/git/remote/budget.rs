//! How much one fetch may download, with its submodules.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::FetchError;

const VARIABLE: &str = "REPROFORGE_FETCH_MB";
const DEFAULT_MB: u64 = 2048;
/// Each takes memory while the pack is indexed. Their number comes first, so too many are refused at once.
const OBJECTS_PER_MB: u64 = 4096;

pub struct Budget {
    megabytes: u64,
    /// What the transfers that have ended took, and what the present one has.
    earlier_bytes: AtomicU64,
    bytes: AtomicU64,
    objects: AtomicU64,
}

impl Budget {
    pub fn new(megabytes: u64) -> Self {
        Self { megabytes, earlier_bytes: 0.into(), bytes: 0.into(), objects: 0.into() }
    }

    pub fn of_operator() -> Result<Self, FetchError> {
        match std::env::var(VARIABLE).unwrap_or_default().trim() {
            "" => Ok(Self::new(DEFAULT_MB)),
            text => text.parse::<u32>().map(|given| Self::new(given.into())).map_err(|_| FetchError::NotMegabytes),
        }
    }

    pub fn begin_transfer(&self) {
        self.earlier_bytes.fetch_add(self.bytes.swap(0, Relaxed), Relaxed);
    }

    /// Takes the present transfer's totals, and says whether it may go on.
    pub fn admits(&self, bytes: usize, objects: usize) -> bool {
        self.bytes.store(bytes as u64, Relaxed);
        self.objects.store(objects as u64, Relaxed);
        self.exceeded().is_none()
    }

    /// The limit that was passed, in words.
    pub fn exceeded(&self) -> Option<String> {
        let most_objects = self.megabytes * OBJECTS_PER_MB;
        if self.earlier_bytes.load(Relaxed) + self.bytes.load(Relaxed) > self.megabytes << 20 {
            return Some(format!("{} MiB", self.megabytes));
        }
        (self.objects.load(Relaxed) > most_objects).then(|| format!("{most_objects} objects"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn transfers_share_the_bytes_and_too_many_objects_are_refused_before_they_come() {
        let budget = Budget::new(1);
        assert!(budget.admits(1 << 19, 4096));
        budget.begin_transfer();
        assert!(budget.admits(1 << 19, 1) && !budget.admits((1 << 19) + 1, 1));
        assert!(!budget.admits(12, 4097));
        assert_eq!(budget.exceeded().unwrap(), "4096 objects");
    }
}
