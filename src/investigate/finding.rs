//! Gives a reproducer its attempts.

use super::attempt::{Attempt, complete, run_attempts};
use super::reproducer::Reproducer;
use super::withheld::allow_for_secrets;
use crate::prepare::Bench;
use crate::request::Halt;
use crate::verdict::{Failure, Judgement, Outcome, Status, conclude};

/// A mixed result is a rate, and fewer attempts say too little about one.
const FLAKY_ATTEMPTS: usize = 10;
const MOST_TRIES: usize = 30;

/// A reproducer with its attempts, and what they come to.
pub struct Finding {
    pub reproducer: Reproducer,
    pub attempts: Vec<Attempt>,
    pub status: Status,
}

impl Finding {
    /// The attempt that says most: one that matched, else one that was different.
    pub fn telling(&self) -> Option<&Judgement> {
        let first =
            |outcome| self.attempts.iter().map(|attempt| &attempt.judgement).find(|judged| judged.outcome == outcome);
        first(Outcome::Matched).or(first(Outcome::Different)).or(first(Outcome::Absent))
    }

    /// The failure, if the bug was seen.
    pub fn seen_failure(&self) -> Option<&Failure> {
        let is_seen = self.status.shows_bug();
        self.telling().filter(|_| is_seen)?.failure.as_ref()
    }

    /// How many runs show the bug at least once, nineteen times in twenty.
    pub fn tries_to_see(&self) -> usize {
        let missed = self.attempts.iter().filter(|attempt| attempt.judgement.outcome != Outcome::Matched).count();
        let miss_rate = missed as f64 / self.attempts.len() as f64;
        (1..MOST_TRIES).find(|&tries| miss_rate.powi(tries as i32) <= 0.05).unwrap_or(MOST_TRIES)
    }

    pub fn judgements(&self) -> Vec<Judgement> {
        self.attempts.iter().map(|attempt| attempt.judgement.clone()).collect()
    }
}

/// `was_seen` says that a probe showed the failure, so that clean attempts cannot mean that it is absent.
pub async fn try_candidate(bench: &Bench<'_>, mut reproducer: Reproducer, was_seen: bool) -> Result<Finding, Halt> {
    let mut attempts = Vec::new();
    // A test suite that was not written for the report gets its other attempts only if the first matches.
    if reproducer.snippet().is_some() || !reproducer.is_aimed {
        (reproducer, attempts) = complete(bench, reproducer).await?;
    }
    let mut wanted = bench.lab.settings.attempts;
    if !reproducer.is_aimed && attempts.iter().all(|attempt| attempt.judgement.outcome != Outcome::Matched) {
        wanted = attempts.len();
    }
    loop {
        attempts.extend(run_attempts(bench, &reproducer, wanted - attempts.len(), "attempt").await?);
        let judgements: Vec<Judgement> = attempts.iter().map(|attempt| attempt.judgement.clone()).collect();
        let status = conclude(&reproducer.claim, &judgements);
        let is_elusive = was_seen && status == Status::NotReproduced;
        if !(status == Status::Flaky || is_elusive) || wanted >= FLAKY_ATTEMPTS {
            let status = if is_elusive { Status::Inconclusive } else { status };
            let (attempts, status) = allow_for_secrets(bench, &reproducer, attempts, status).await?;
            return Ok(Finding { reproducer, attempts, status });
        }
        bench.lab.progress.stage("Measuring the rate of a mixed result");
        wanted = FLAKY_ATTEMPTS;
    }
}
