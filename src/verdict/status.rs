//! From the judgements of all attempts to one status.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Claim, Judgement};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Reproduced,
    Flaky,
    ProbablyReproduced,
    NotReproduced,
    AlreadyFixed,
    Inconclusive,
    InsufficientInformation,
    InvalidReport,
    SetupFailure,
    InfrastructureFailure,
}

impl Status {
    pub const ALL: [Self; 10] = [
        Self::Reproduced,
        Self::Flaky,
        Self::ProbablyReproduced,
        Self::NotReproduced,
        Self::AlreadyFixed,
        Self::Inconclusive,
        Self::InsufficientInformation,
        Self::InvalidReport,
        Self::SetupFailure,
        Self::InfrastructureFailure,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Reproduced => "reproduced",
            Self::Flaky => "flaky",
            Self::ProbablyReproduced => "probably-reproduced",
            Self::NotReproduced => "not-reproduced",
            Self::AlreadyFixed => "already-fixed",
            Self::Inconclusive => "inconclusive",
            Self::InsufficientInformation => "insufficient-information",
            Self::InvalidReport => "invalid-report",
            Self::SetupFailure => "setup-failure",
            Self::InfrastructureFailure => "infrastructure-failure",
        }
    }
}

/// The status of a reproducer whose attempts were judged so.
pub fn conclude(_claim: &Claim, _attempts: &[Judgement]) -> Status {
    Status::Inconclusive
}
