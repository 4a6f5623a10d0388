//! The one predicate.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Claim, Failure, Observation, Obstacle};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Matched,
    Absent,
    Different,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Judgement {
    pub outcome: Outcome,
    /// The failure that matched or, for `Different`, the one that happened instead. Wrong output is one too.
    pub failure: Option<Failure>,
    /// One sentence for a person: the rule that decided.
    pub rule: String,
    /// Set when the outcome is `Different` because the reproducer never got to try the bug.
    pub obstacle: Option<Obstacle>,
}

impl Judgement {
    /// For follow-ups: a match with another fingerprint than the one first observed is `Different`.
    pub fn held_to(mut self, fingerprint: &str) -> Self {
        if self.outcome == Outcome::Matched && self.failure.as_ref().is_none_or(|f| f.fingerprint() != fingerprint) {
            self.outcome = Outcome::Different;
            self.rule = "It fails, but not in the way that was first observed.".into();
        }
        self
    }
}

pub fn judge(_claim: &Claim, seen: &Observation) -> Judgement {
    let (failure, obstacle) = (seen.failures.first().cloned(), seen.obstacle.clone());
    Judgement { outcome: Outcome::Different, failure, rule: "No rule applies.".into(), obstacle }
}
