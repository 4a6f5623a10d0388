//! Sentences that every form of the report shares. They are plain text, which each form escapes in its own way.

use super::history::{VersionSource, short};
use super::{Baseline, ObservedFailure, Report};
use crate::verdict::{Outcome, Status};

/// Anyone's text as one line of at most `most` characters, with nothing in it that a terminal would obey.
pub fn one_line(text: &str, most: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let line = words.collect::<Vec<_>>().join(" ");
    if line.chars().count() <= most { line } else { line.chars().take(most.saturating_sub(1)).chain(['…']).collect() }
}

fn percent(rate: f64) -> String {
    format!("{:.0}%", rate * 100.0)
}

impl Report {
    /// What the status means for this run.
    pub fn summary(&self) -> String {
        match &self.came_back_after {
            Some(fix) => format!("The bug came back after {} had fixed it. {}", short(fix), self.verdict_in_words()),
            None => self.verdict_in_words(),
        }
    }

    fn verdict_in_words(&self) -> String {
        let (matched, total) = (self.count(Outcome::Matched), self.attempts.len());
        let attempts = if total == 1 { "1 attempt".into() } else { format!("{total} attempts") };
        let failure = if self.ledger.is_some() { "The reported failure" } else { "The failure" };
        match (self.status, &self.problem) {
            (_, Some(problem)) => problem.message.clone(),
            (Status::Reproduced, _) => format!("{failure} happened in {matched} of {attempts}."),
            (Status::Flaky, _) => {
                let [rate, low, high] =
                    self.rate_interval.map_or([0.0; 3], |[low, high]| [self.reproduction_rate, low, high]).map(percent);
                format!(
                    "{failure} happened in {matched} of {attempts}: a rate of {rate} (95% interval {low} to {high})."
                )
            }
            (Status::ProbablyReproduced, _)
                if self.failure.as_ref().is_some_and(|seen| seen.failure.kind.is_wrong_output()) =>
            {
                "Every attempt gave the reported result, but an agent chose the input, for which it may be right."
                    .into()
            }
            (Status::ProbablyReproduced, _) => {
                "Every attempt failed the same way inside the project, but the report names no failure to compare with."
                    .into()
            }
            (Status::NotReproduced, _) => {
                let rate = percent(self.rate_ruled_out.unwrap_or(1.0));
                format!(
                    "{failure} was absent in {attempts}, which rules out a rate of {rate} or more (95% confidence)."
                )
            }
            (Status::AlreadyFixed, _) => {
                let stand_in = self.reported_version.as_ref().filter(|older| older.source != VersionSource::Reported);
                let place = stand_in.map_or("the reporter's version".into(), |older| {
                    format!("{} ({})", one_line(&older.version, 80), older.source.in_words())
                });
                format!("{failure} happens at {place}, but no longer here.")
            }
            (Status::Inconclusive, _) if total == 0 => {
                "The report's code ran, but what came out does not settle whether the bug is present.".into()
            }
            (Status::Inconclusive, _) => format!("{failure} was neither seen nor shown to be absent in {attempts}."),
            (Status::InsufficientInformation, _) => "There is not enough to tell whether the bug is present.".into(),
            (Status::InvalidReport, _) => "This does not read as a bug report.".into(),
            (Status::SetupFailure | Status::InfrastructureFailure, _) => "The reproducer could not be run.".into(),
        }
    }

    /// The command that runs one attempt again with its seed, where the attempts did not all end alike.
    pub fn seeded_rerun(&self) -> Option<String> {
        let first = |outcome| self.attempts.iter().find(|attempt| attempt.outcome == outcome);
        let telling = first(Outcome::Matched).or(first(Outcome::Different)).filter(|_| !self.deterministic)?;
        let seed: u32 = telling.seeds.values().next()?.parse().ok()?;
        Some(format!("reproforge resume {} --seed {seed}", self.run_id))
    }

    pub fn revision_in_words(&self) -> String {
        match (&self.revision, self.dirty) {
            (Some(commit), true) => format!("{commit} with uncommitted changes"),
            (Some(commit), false) => commit.clone(),
            (None, _) => "none (no commit)".into(),
        }
    }
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Matched => "matched",
            Self::Absent => "absent",
            Self::Different => "different",
        }
    }
}

impl ObservedFailure {
    /// Such as `KeyError: 'a'`.
    pub fn headline(&self) -> String {
        let failure = &self.failure;
        let name = failure.type_name.as_deref().unwrap_or(failure.kind.name());
        if failure.message.is_empty() { name.into() } else { format!("{name}: {}", failure.message) }
    }

    /// The innermost place in the project's own code, such as `src/cart.py:12`.
    pub fn location(&self) -> Option<String> {
        let frame = self.failure.project_frames().next()?;
        Some(frame.line.map_or_else(|| frame.file.clone(), |line| format!("{}:{line}", frame.file)))
    }
}

impl Baseline {
    pub fn in_words(&self) -> String {
        let count = self.tests_run.map(|count| format!(" ({count} ran)")).unwrap_or_default();
        match (self.passed, self.timed_out) {
            (true, _) => format!("the project's tests pass{count}"),
            (_, true) => "the project's tests ran out of time".into(),
            _ if self.failing_tests.is_empty() => format!("the project's tests exit {}{count}", self.exit_code),
            _ => format!("the project's tests fail{count}: {}", one_line(&self.failing_tests.join(", "), 300)),
        }
    }
}
