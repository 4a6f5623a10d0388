//! How much disk the cache may take, and which of its entries fit.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::SystemTime;

#[derive(Debug, Clone, Copy)]
pub struct Space {
    /// For the layers and the stored workspaces together.
    pub cache_mb: u64,
    /// With less than this free on the engine's disk, a run stops.
    pub keep_free_mb: u64,
}

impl Default for Space {
    fn default() -> Self {
        Self { cache_mb: 20_480, keep_free_mb: 256 }
    }
}

/// A file on this machine, and the things that take space for as long as it is there.
pub(super) struct Holding {
    pub file: PathBuf,
    pub used: SystemTime,
    /// Their names and sizes. Layers share the parts that they were built on.
    pub parts: Vec<(String, u64)>,
}

/// The files that must go for the rest to fit, and the bytes that this frees. What was used last is kept first.
pub(super) fn excess(mut holdings: Vec<Holding>, most_bytes: u64) -> (Vec<PathBuf>, u64) {
    holdings.sort_by_key(|holding| std::cmp::Reverse(holding.used));
    let bytes = |parts: &HashSet<&(String, u64)>| parts.iter().map(|(_, bytes)| bytes).sum::<u64>();
    let (mut kept, mut room, mut evicted) = (HashSet::new(), most_bytes, Vec::new());
    for holding in &holdings {
        let new = holding.parts.iter().filter(|part| !kept.contains(part)).collect();
        match room.checked_sub(bytes(&new)).filter(|_| most_bytes > 0) {
            Some(left) => {
                room = left;
                kept.extend(new);
            }
            None => evicted.push(holding.file.clone()),
        }
    }
    (evicted, bytes(&holdings.iter().flat_map(|holding| &holding.parts).collect()) - bytes(&kept))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_oldest_go_and_a_shared_part_counts_once() {
        let excess = |most| {
            let all = [
                ("old", vec![("base", 50), ("a", 20)]),
                ("huge", vec![("b", 500)]),
                ("new", vec![("base", 50), ("c", 10)]),
            ];
            let holdings = (0..).zip(all).map(|(at, (file, parts))| Holding {
                file: file.into(),
                used: SystemTime::UNIX_EPOCH + Duration::from_secs(at),
                parts: parts.into_iter().map(|(name, bytes)| (name.into(), bytes)).collect(),
            });
            let (files, freed) = excess(holdings.collect(), most);
            (files.iter().map(|file| file.display().to_string()).collect::<Vec<_>>().join(" "), freed)
        };
        assert_eq!(excess(580), (String::new(), 0));
        assert_eq!(excess(579), ("old".into(), 20));
        assert_eq!(excess(80), ("huge".into(), 500));
        assert_eq!(excess(0), ("new huge old".into(), 580));
    }
}
