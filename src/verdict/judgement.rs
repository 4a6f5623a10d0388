//! The predicate's answer for one attempt.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Failure, Obstacle};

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
    /// Set when it is `Different` because the project's tests ran, which were not written for the claim.
    pub is_beside_the_point: bool,
}

impl Judgement {
    pub fn new(outcome: Outcome, failure: Option<Failure>, rule: impl Into<String>) -> Self {
        Self { outcome, failure, rule: rule.into(), obstacle: None, is_beside_the_point: false }
    }

    /// For follow-ups: a match with another fingerprint than the one first observed is `Different`.
    pub fn held_to(self, fingerprint: &str) -> Self {
        if self.outcome == Outcome::Matched && self.failure.as_ref().is_none_or(|f| f.fingerprint() != fingerprint) {
            return self.overruled("It fails, but not in the way that was first observed.");
        }
        self
    }

    /// The only way in which an answer is amended.
    pub(super) fn overruled(self, rule: impl Into<String>) -> Self {
        Self { outcome: Outcome::Different, rule: rule.into(), is_beside_the_point: false, ..self }
    }
}
