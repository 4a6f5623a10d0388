//! From the judgements of all attempts to one status.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Claim, Failure, Judgement, Obstacle, Outcome};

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

    /// Whether the bug was seen at the revision under test.
    pub fn shows_bug(self) -> bool {
        matches!(self, Self::Reproduced | Self::Flaky | Self::ProbablyReproduced)
    }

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
pub fn conclude(claim: &Claim, attempts: &[Judgement]) -> Status {
    let all = |test: &dyn Fn(&Judgement) -> bool| !attempts.is_empty() && attempts.iter().all(test);
    let matched: Vec<&Judgement> = attempts.iter().filter(|attempt| attempt.outcome == Outcome::Matched).collect();
    let unstated = *claim == Claim::Unstated;
    if !matched.is_empty() {
        let fingerprints: BTreeSet<_> = matched.iter().flat_map(|one| &one.failure).map(Failure::fingerprint).collect();
        return match (unstated, matched.len() == attempts.len()) {
            (true, _) if fingerprints.len() > 1 => Status::Inconclusive,
            (true, true) => Status::ProbablyReproduced,
            (false, true) => Status::Reproduced,
            (_, false) => Status::Flaky,
        };
    }
    if all(&|attempt| attempt.outcome == Outcome::Absent) {
        if unstated { Status::InsufficientInformation } else { Status::NotReproduced }
    } else if all(&|one| matches!(one.obstacle, Some(Obstacle::MissingCommand(_) | Obstacle::MissingDependency(_)))) {
        Status::SetupFailure
    } else if all(&|attempt| attempt.obstacle.is_some() || attempt.is_beside_the_point) {
        Status::InsufficientInformation
    } else {
        Status::Inconclusive
    }
}

/// The status after further attempts, which may overturn the `earlier` one.
pub fn reconsider(earlier: Status, claim: &Claim, attempts: &[Judgement]) -> Status {
    match conclude(claim, attempts) {
        Status::NotReproduced if earlier == Status::AlreadyFixed => Status::AlreadyFixed,
        // The doubt was about the reproducer, and more runs of it do not lift that.
        Status::Reproduced if earlier == Status::ProbablyReproduced => Status::ProbablyReproduced,
        // Only an agent's wrong output is probable, and `Scrutiny` takes none that comes only at times.
        Status::Flaky if earlier == Status::ProbablyReproduced && matches!(claim, Claim::WrongOutput(_)) => {
            Status::Inconclusive
        }
        status => status,
    }
}
