//! Splits a backlog among machines, and joins what they found.

use std::collections::BTreeMap;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Sweep, order_of};

/// As many jobs as a workflow's matrix can have.
const MAX_SHARDS: u32 = 256;

/// The `index`th of `count` parts, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum MergeError {
    #[error("there is no shard's result to merge; each shard writes one, as sweep-I-of-N.json")]
    Nothing,
    #[error("the shards differ in their {what} ({one} and {other}); merge only those of one sweep")]
    Differ { what: &'static str, one: String, other: String },
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = |text: &str| text.trim().parse().ok();
        let shard = text.split_once('/').and_then(|(i, n)| Some(Self { index: number(i)?, count: number(n)? }));
        shard
            .filter(|shard| shard.is_valid())
            .ok_or_else(|| format!("write I/N, such as 2/4, with I from 1 to N and N at most {MAX_SHARDS}"))
    }
}

impl Shard {
    pub fn is_valid(self) -> bool {
        (1..=self.count).contains(&self.index) && self.count <= MAX_SHARDS
    }

    /// The id alone decides, so that no report is lost or run twice when the backlog changes between the shards' starts.
    pub fn holds(self, id: &str) -> bool {
        let count = u64::from(self.count);
        // 257 is a prime above any count, so names that differ in a running number take turns as numbers do.
        let of_name = || id.bytes().fold(0, |sum, byte| (sum * 257 + u64::from(byte)) % count);
        id.parse().unwrap_or_else(|_| of_name()) % count == u64::from(self.index) % count
    }
}

impl Sweep {
    /// One table from those of shards. Of a shard that ran more than once, the last run counts.
    pub fn merge(mut parts: Vec<Self>) -> Result<Self, MergeError> {
        parts.sort_by(|a, b| a.started_at.cmp(&b.started_at));
        let latest: BTreeMap<(u32, u32), Self> =
            parts.into_iter().filter_map(|part| part.shard.map(|shard| ((shard.count, shard.index), part))).collect();
        let (&(count, _), first) = latest.first_key_value().ok_or(MergeError::Nothing)?;
        for part in latest.values() {
            if let Some(((what, one), (_, other))) = first.traits().into_iter().zip(part.traits()).find(|(a, b)| a != b)
            {
                return Err(MergeError::Differ { what, one, other });
            }
        }

        let missing_shards = (1..=count).filter(|index| !latest.contains_key(&(count, *index))).collect();
        let (reports, pending, watched, notes) = Default::default();
        let mut all = Self { shard: None, missing_shards, reports, pending, watched, notes, ..first.clone() };
        for part in latest.into_values() {
            all.started_at = all.started_at.min(part.started_at);
            all.reports.extend(part.reports);
            all.pending.extend(part.pending);
            all.watched += part.watched;
            all.notes.extend(part.notes);
        }
        all.pending.sort_by_cached_key(|id| order_of(id));
        all.notes.sort();
        all.notes.dedup();
        all.arrange();
        Ok(all)
    }

    /// What all shards of one sweep have in common.
    fn traits(&self) -> [(&'static str, String); 4] {
        let or_none = |text: &Option<String>| text.clone().unwrap_or_else(|| "none".into());
        [
            ("number", self.shard.map_or(1, |shard| shard.count).to_string()),
            ("project", self.project.to_lowercase()),
            ("label", or_none(&self.label).to_lowercase()),
            ("revision", or_none(&self.revision)),
        ]
    }
}
