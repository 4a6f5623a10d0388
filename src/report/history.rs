//! What the history said: the reporter's version, and bisection.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ObservedFailure, ReportPassage, one_line};
use crate::verdict::Outcome;

const MAX_LISTED: usize = 10;
pub(super) const SHIPPING: &str = "Release";

/// What the reproducer did at one commit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TriedCommit {
    pub commit: String,
    /// `different` means that it was skipped.
    pub outcome: Outcome,
    pub matched: usize,
    /// 0 if it could not be set up.
    pub attempts: usize,
    /// Why it was skipped.
    pub reason: Option<String>,
}

/// How an older commit was chosen.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum VersionSource {
    #[default]
    Reported,
    /// An earlier run saw the bug there.
    Remembered,
    /// The newest release, or the default branch, when the report was written.
    ReportsDay,
    EarlierRelease,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Release {
    /// Its tag.
    pub name: String,
    /// RFC 3339, in UTC.
    pub released_at: String,
}

/// A commit on the way to the revision under test.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Waypoint {
    pub commit: String,
    /// Its tag, if it is a release.
    pub release: Option<String>,
    pub day: String,
    pub subject: String,
    /// Null if nothing was run there.
    pub tried: Option<TriedCommit>,
}

/// The reproducer at the version that the report names, or at its stand-in. It is run when the bug is absent at the revision under test.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ReportedVersion {
    /// As the report has it, or the name of what stands in for it.
    pub version: String,
    #[serde(default)]
    pub source: VersionSource,
    pub tag: Option<String>,
    /// Null if the version is no tag or commit of the repository.
    pub commit: Option<String>,
    /// Null if nothing was run there.
    pub tried: Option<TriedCommit>,
    /// The failure that matched there.
    pub failure: Option<ObservedFailure>,
    /// For `already-fixed`: the chance that the revision under test would have shown the bug, if it still had it.
    pub confidence: Option<f64>,
    /// Why nothing was run, or what limits the result.
    pub remark: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Sought {
    Cause,
    Fix,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum BisectEnding {
    /// One commit is proven.
    Found,
    /// The commits in `candidates` cannot be told apart.
    Range,
    /// The bug is too rare to reach the confidence.
    TooFlaky,
    OutOfTime,
    /// Docker or git failed.
    Interrupted,
    /// The change is in the work tree, and in no commit.
    Uncommitted,
    /// A release of a dependency is proven, and no commit.
    Dependency,
}

/// The release that brings the bug when it alone is changed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BrokenBy {
    pub name: String,
    pub last_good: String,
    pub first_bad: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Bisect {
    /// The commit that caused the bug, if one is proven.
    pub first_bad: Option<String>,
    /// The commit that fixed it, if one is proven.
    pub fixed_by: Option<String>,
    /// The release of a dependency that caused it, if one is proven.
    #[serde(default)]
    pub dependency: Option<BrokenBy>,
    /// When no commit is proven, those among which it is, oldest first.
    pub candidates: Vec<String>,
    /// The chance that the clean commits beside the result would have shown the bug, if they had it.
    #[schemars(range(min = 0, max = 1))]
    pub confidence: f64,
    pub sought: Sought,
    pub ending: BisectEnding,
    /// The first line of the proven commit's message.
    pub subject: Option<String>,
    /// The number of the pull request that brought it, where a commit's message tells.
    #[serde(default)]
    pub pull_request: Option<u64>,
    /// The first release that has it.
    #[serde(default)]
    pub first_release: Option<Release>,
    /// The older end of the search, in words.
    pub from: Option<String>,
    /// In the order of their first attempts.
    pub tried: Vec<TriedCommit>,
}

pub fn short(commit: &str) -> &str {
    commit.get(..12).unwrap_or(commit)
}

/// Rounded down, so that nothing reads as certain.
fn percent(confidence: f64) -> String {
    format!("{:.1}%", ((confidence * 1000.0).floor() / 10.0).min(99.9))
}

impl TriedCommit {
    fn in_words(&self) -> String {
        let attempts = if self.attempts == 1 { "1 attempt".into() } else { format!("{} attempts", self.attempts) };
        match self.outcome {
            Outcome::Matched => format!("the failure happened in {} of {attempts}.", self.matched),
            Outcome::Absent => format!("the failure was absent in {attempts}."),
            Outcome::Different => {
                format!("the bug could not be judged. {}", self.reason.as_deref().unwrap_or_default())
            }
        }
    }
}

impl VersionSource {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Reported => "the reporter's version",
            Self::Remembered => "where an earlier run saw it",
            Self::ReportsDay => "the project on the day of the report",
            Self::EarlierRelease => "an earlier release",
        }
    }
}

impl ReportedVersion {
    pub fn passage(&self) -> ReportPassage {
        let name = one_line(self.tag.as_ref().unwrap_or(&self.version), 80);
        let place = match self.commit.as_deref().map(short).filter(|id| *id != name) {
            Some(id) => format!("{name} ({id})"),
            None => name,
        };
        let mut sentences = vec![match &self.tried {
            Some(tried) => format!("At {place}, {}", tried.in_words()),
            None => format!("{place} was not run."),
        }];
        sentences.extend(self.confidence.map(|sure| format!("It is gone here, with {} confidence.", percent(sure))));
        sentences.extend(self.remark.clone());
        let seen = |seen: &ObservedFailure| format!("{} ({})", one_line(&seen.headline(), 300), seen.fingerprint);
        let details = self.failure.iter().map(seen).collect();
        let title = match self.source {
            VersionSource::Reported => "Reporter's version",
            VersionSource::Remembered => "Seen before",
            VersionSource::ReportsDay => "Report's day",
            VersionSource::EarlierRelease => "Earlier release",
        };
        ReportPassage { details, ..ReportPassage::new(title, sentences.join(" ")) }
    }
}

impl Bisect {
    pub fn passage(&self) -> ReportPassage {
        let mut details: Vec<String> = self.from.iter().map(|from| format!("Searched from {from}.")).collect();
        if (2..=MAX_LISTED).contains(&self.candidates.len()) {
            let ids: Vec<&str> = self.candidates.iter().map(|commit| short(commit)).collect();
            details.push(format!("Candidates: {}.", ids.join(", ")));
        }
        let skipped: Vec<_> = self.tried.iter().filter(|tried| tried.outcome == Outcome::Different).collect();
        let attempts: usize = self.tried.iter().map(|tried| tried.attempts).sum();
        details.push(format!("Commits tried: {}. Skipped: {}. Attempts: {attempts}.", self.tried.len(), skipped.len()));
        let in_the_way = skipped.into_iter().filter(|tried| self.candidates.contains(&tried.commit));
        details.extend(in_the_way.take(3).map(|tried| format!("At {}, {}", short(&tried.commit), tried.in_words())));
        ReportPassage { details, ..ReportPassage::new("Bisect", self.summary()) }
    }

    pub fn proven(&self) -> Option<&str> {
        self.first_bad.as_deref().or(self.fixed_by.as_deref())
    }

    /// How the proven commit got to users.
    pub fn shipping(&self) -> Option<ReportPassage> {
        let pull = self.pull_request.map(|number| format!("It came with pull request #{number}."));
        let release = match &self.first_release {
            Some(release) => Some(format!("The first release that has it is {}.", one_line(&release.name, 80))),
            None => self.fixed_by.as_ref().map(|_| "No release has it yet.".into()),
        };
        let summary = pull.into_iter().chain(release).reduce(|first, second| format!("{first} {second}"))?;
        Some(ReportPassage::new(SHIPPING, summary))
    }

    fn summary(&self) -> String {
        let verb = if self.sought == Sought::Cause { "caused" } else { "fixed" };
        let confidence = percent(self.confidence);
        if let Some(commit) = self.proven() {
            let subject = one_line(self.subject.as_deref().unwrap_or_default(), 100);
            return format!("Commit {} {verb} the bug, with {confidence} confidence: {subject}", short(commit));
        }
        if let Some(BrokenBy { name, last_good, first_bad }) = &self.dependency {
            let blame = one_line(&format!("{name} {first_bad} broke this; {last_good} works."), 200);
            return format!("{blame} That release is the cause, with {confidence} confidence, and no commit is.");
        }
        let range = match self.candidates.as_slice() {
            [] => return format!("Uncommitted changes {verb} the bug, with {confidence} confidence."),
            [only] => format!("The one candidate left is {}, which is not confirmed.", short(only)),
            all @ [first, .., last] => {
                let (count, first, last) = (all.len(), short(first), short(last));
                format!("One of {count} commits from {first} to {last} {verb} the bug, with {confidence} confidence.")
            }
        };
        let why = match self.ending {
            BisectEnding::TooFlaky => "The bug is too rare to prove a single commit.",
            BisectEnding::OutOfTime => "The search ran out of time.",
            BisectEnding::Interrupted => "The search broke off.",
            _ => "Running the reproducer cannot tell them apart.",
        };
        format!("{range} {why}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tried(digit: &str, outcome: Outcome, matched: usize, attempts: usize) -> TriedCommit {
        let reason = (outcome == Outcome::Different).then(|| "Set-up failed: `make` exited 2.".into());
        TriedCommit { commit: digit.repeat(40), outcome, matched, attempts, reason }
    }

    #[test]
    fn each_answer_reads_as_a_sentence() {
        let found = Bisect {
            first_bad: Some("b".repeat(40)),
            fixed_by: None,
            dependency: None,
            candidates: Vec::new(),
            confidence: 0.999_997,
            sought: Sought::Cause,
            ending: BisectEnding::Found,
            pull_request: None,
            first_release: None,
            subject: Some("Cache\u{1b} totals".into()),
            from: Some("v1.0.0 (an earlier release)".into()),
            tried: vec![tried("a", Outcome::Different, 0, 0), tried("b", Outcome::Matched, 10, 10)],
        };
        let open = |ending, digits: &[&str]| Bisect {
            first_bad: None,
            candidates: digits.iter().map(|digit| digit.repeat(40)).collect(),
            sought: Sought::Fix,
            ending,
            ..found.clone()
        };
        let fixed = ReportedVersion {
            version: "1.2.0".into(),
            tag: Some("v1.2.0".into()),
            commit: Some("c".repeat(40)),
            tried: Some(tried("c", Outcome::Matched, 7, 20)),
            confidence: Some(0.9961),
            ..ReportedVersion::default()
        };
        let unknown = ReportedVersion { version: "9".into(), remark: Some("Why.".into()), ..Default::default() };
        let passages = [
            found.passage(),
            open(BisectEnding::Range, &["a", "b"]).passage(),
            open(BisectEnding::OutOfTime, &["b"]).passage(),
            open(BisectEnding::Uncommitted, &[]).passage(),
            fixed.passage(),
            unknown.passage(),
        ];
        let lines = passages.map(|passage| [vec![passage.summary], passage.details].concat().join("\n- "));
        insta::assert_snapshot!(lines.join("\n"), @r"
        Commit bbbbbbbbbbbb caused the bug, with 99.9% confidence: Cache totals
        - Searched from v1.0.0 (an earlier release).
        - Commits tried: 2. Skipped: 1. Attempts: 10.
        One of 2 commits from aaaaaaaaaaaa to bbbbbbbbbbbb fixed the bug, with 99.9% confidence. Running the reproducer cannot tell them apart.
        - Searched from v1.0.0 (an earlier release).
        - Candidates: aaaaaaaaaaaa, bbbbbbbbbbbb.
        - Commits tried: 2. Skipped: 1. Attempts: 10.
        - At aaaaaaaaaaaa, the bug could not be judged. Set-up failed: `make` exited 2.
        The one candidate left is bbbbbbbbbbbb, which is not confirmed. The search ran out of time.
        - Searched from v1.0.0 (an earlier release).
        - Commits tried: 2. Skipped: 1. Attempts: 10.
        Uncommitted changes fixed the bug, with 99.9% confidence.
        - Searched from v1.0.0 (an earlier release).
        - Commits tried: 2. Skipped: 1. Attempts: 10.
        At v1.2.0 (cccccccccccc), the failure happened in 7 of 20 attempts. It is gone here, with 99.6% confidence.
        9 was not run. Why.
        ");
    }
}
