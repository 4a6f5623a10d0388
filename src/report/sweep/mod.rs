//! `sweep.json`: a row for each report of a backlog.

mod shard;
mod table;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use shard::{MergeError, Shard};

use super::{ObservedFailure, Problem, Report, Unanswered, one_line};
use crate::verdict::{FailureKind, Status};

pub const SWEEP_SCHEMA_VERSION: u32 = 1;
const MAX_TITLE: usize = 200;
const MAX_DETAIL: usize = 500;

/// What one sweep found.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(title = "sweep.json")]
pub struct Sweep {
    pub schema_version: u32,
    /// `OWNER/REPO`, or the name of the project's folder.
    pub project: String,
    /// Null for a folder of reports.
    pub label: Option<String>,
    /// The full id of the commit under test. Null outside git.
    pub revision: Option<String>,
    /// Null for a whole sweep, and for one that was merged.
    pub shard: Option<Shard>,
    /// RFC 3339, in UTC.
    pub started_at: String,
    pub reports: Vec<Row>,
    /// The ids of reports that showed the same failure, in groups.
    pub duplicates: Vec<Vec<String>>,
    /// The ids of the reports that the sweep did not get to.
    pub pending: Vec<String>,
    /// The shards that a merge did not find.
    pub missing_shards: Vec<u32>,
    /// How many closed issues were run again and did not show their bug. They have no row.
    #[serde(default)]
    pub watched: usize,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Row {
    /// The number, or the file's path in the folder of reports.
    pub id: String,
    /// Null for a file.
    pub url: Option<String>,
    pub title: String,
    /// Null when the result is withheld, as that of a public issue with a security label is.
    pub status: Option<Status>,
    /// The failure, the fix, the questions or the problem, in words.
    pub detail: String,
    /// Of the reported failure, if it was seen at the revision under test or at the reporter's version.
    pub fingerprint: Option<String>,
    /// Whether the fingerprint says enough to tell one bug from another. That of a time-out does not.
    pub distinctive: bool,
    /// The type of that failure and the line of the project at which it arose, such as `KeyError at cart.py:12`.
    #[serde(default)]
    pub site: Option<String>,
    /// The first report with the same failure.
    pub duplicate_of: Option<String>,
    pub reproduction_rate: Option<f64>,
    /// The commit that fixed it, if one is proven.
    pub fixed_by: Option<String>,
    /// The commit that caused it, if one was looked for and is proven.
    pub first_bad: Option<String>,
    /// Of either commit.
    #[serde(default)]
    pub pull_request: Option<u64>,
    #[serde(default)]
    pub first_release: Option<String>,
    /// Whether the bug shows again after a proven fix.
    #[serde(default)]
    pub came_back: bool,
    /// Whether this sweep closed the issue.
    #[serde(default)]
    pub closed: bool,
    /// Why it did not, although the bug is already fixed.
    #[serde(default)]
    pub left_open: Option<String>,
    /// Whether the issue was closed before the sweep.
    #[serde(default)]
    pub was_closed: bool,
    pub fix_status: Option<String>,
    pub questions: Vec<String>,
    pub unanswered: Vec<Unanswered>,
    /// Whether the result is an earlier sweep's, since nothing has changed.
    pub skipped: bool,
    pub run_id: Option<String>,
    /// The bundle's folder, from that of this file.
    pub bundle: Option<String>,
    /// The workflow artifact that holds the bundle.
    pub artifact_url: Option<String>,
    pub comment_url: Option<String>,
}

impl Row {
    pub fn new(id: &str, url: Option<&str>, title: &str) -> Self {
        Self { id: id.into(), url: url.map(Into::into), title: one_line(title, MAX_TITLE), ..Self::default() }
    }

    pub fn with_result(self, report: &Report) -> Self {
        let seen = match report.status {
            Status::Reproduced | Status::Flaky | Status::ProbablyReproduced => report.failure.as_ref(),
            Status::AlreadyFixed => report.reported_version.as_ref().and_then(|version| version.failure.as_ref()),
            _ => None,
        };
        Self {
            status: Some(report.status),
            detail: one_line(&detail(report), MAX_DETAIL),
            fingerprint: seen.map(|seen| seen.fingerprint.clone()),
            distinctive: seen.is_some_and(is_distinctive),
            reproduction_rate: (!report.attempts.is_empty()).then_some(report.reproduction_rate),
            fixed_by: report.bisect.as_ref().and_then(|bisect| bisect.fixed_by.clone()),
            first_bad: report.bisect.as_ref().and_then(|bisect| bisect.first_bad.clone()),
            site: seen.and_then(site_of),
            pull_request: report.bisect.as_ref().and_then(|bisect| bisect.pull_request),
            first_release: report.bisect.as_ref().and_then(|bisect| Some(bisect.first_release.as_ref()?.name.clone())),
            came_back: report.came_back_after.is_some(),
            fix_status: report.fix.as_ref().map(|fix| fix.status_name().into()),
            questions: report.questions.clone(),
            unanswered: report.unanswered.clone(),
            run_id: Some(report.run_id.clone()),
            ..self
        }
    }

    /// For a report that got no run of its own.
    pub fn with_problem(self, status: Status, problem: &str) -> Self {
        Self { status: Some(status), detail: one_line(problem, MAX_DETAIL), ..self }
    }

    /// Keeps only what finds the issue and its run.
    pub fn withheld(self) -> Self {
        let detail = match &self.run_id {
            Some(run) => format!("It has a security label. The result is in: reproforge inspect {run}"),
            None => "It has a security label. Run it from a terminal.".into(),
        };
        Self { id: self.id, url: self.url, run_id: self.run_id, skipped: self.skipped, detail, ..Self::default() }
    }

    /// Such as `#12` or `crash.md`.
    pub fn name(&self) -> String {
        if self.url.is_some() { format!("#{}", self.id) } else { self.id.clone() }
    }

    /// What became of the issue, in a sentence.
    pub fn standing(&self) -> Option<String> {
        match &self.left_open {
            Some(reason) => Some(format!("Left open, since {}.", one_line(reason, MAX_DETAIL))),
            None if self.closed => Some("Closed as fixed.".into()),
            None => self.was_closed.then(|| "The issue is closed.".into()),
        }
    }

    /// What it would share with another report of its bug. A bug that is gone and one that is here are two, however
    /// alike they fail.
    fn signs(&self) -> Vec<String> {
        let state = format!("{} {:?}", self.status == Some(Status::AlreadyFixed), self.fixed_by);
        // Reports of one bug are tried at different versions, between which the failing line may have moved.
        let error = self.site.as_ref().and_then(|site| site.split(" at ").next()).unwrap_or_default();
        let same_commit = self.fixed_by.as_ref().or(self.first_bad.as_ref()).map(|commit| format!("{commit} {error}"));
        let signs = [self.fingerprint.clone(), self.site.clone(), same_commit].into_iter().flatten();
        signs.filter(|_| self.distinctive).map(|sign| format!("{state} {sign}")).collect()
    }

    pub fn status_name(&self) -> &'static str {
        self.status.map_or("withheld", Status::name)
    }
}

fn detail(report: &Report) -> String {
    let in_words = |problem: &Problem| format!("{} {}", problem.message, problem.next_step);
    let bisect = report.bisect.as_ref().map(|bisect| bisect.passage().summary);
    let main = match (report.status, &report.failure) {
        _ if report.problem.is_some() => report.problem.iter().map(in_words).collect(),
        (Status::Reproduced | Status::ProbablyReproduced, Some(failure)) => failure.headline(),
        (Status::Flaky, Some(failure)) => format!("{} {}", report.summary(), failure.headline()),
        (Status::Inconclusive, Some(failure)) => format!("Seen in its place: {}", failure.headline()),
        (Status::AlreadyFixed, _) if bisect.is_some() => String::new(),
        (Status::InsufficientInformation, _) if !report.questions.is_empty() => report.questions.join(" "),
        _ => report.summary(),
    };
    let shipping = report.bisect.as_ref().and_then(|bisect| Some(bisect.shipping()?.summary));
    let fix = report.fix.as_ref().map(|fix| format!("Fix check: {}.", fix.status_name()));
    let unanswered = report.unanswered.iter().map(|unanswered| unanswered.problem.message.clone());
    let parts =
        [one_line(&main, MAX_DETAIL * 3 / 5)].into_iter().chain(bisect).chain(shipping).chain(fix).chain(unanswered);
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
}

fn site_of(seen: &ObservedFailure) -> Option<String> {
    seen.failure.project_frames().next()?.line?;
    Some(format!("{} at {}", seen.failure.type_name.as_deref().unwrap_or(seen.failure.kind.name()), seen.location()?))
}

fn is_distinctive(seen: &ObservedFailure) -> bool {
    let failure = &seen.failure;
    !matches!(failure.kind, FailureKind::Timeout | FailureKind::ResourceFailure)
        && (failure.project_frames().next().is_some() || failure.test.is_some() || !failure.message.trim().is_empty())
}

/// Numbers in their order, and then names in theirs.
pub fn order_of(id: &str) -> (u64, String) {
    (id.parse().unwrap_or(u64::MAX), id.into())
}

impl Sweep {
    pub fn is_complete(&self) -> bool {
        self.pending.is_empty() && self.missing_shards.is_empty()
    }

    /// The name of its files, without a suffix. Shards can share a folder.
    pub fn file_stem(shard: Option<Shard>) -> String {
        shard.map_or_else(|| "sweep".into(), |Shard { index, count }| format!("sweep-{index}-of-{count}"))
    }

    /// Puts the rows in order, and groups those that showed the same failure.
    pub fn arrange(&mut self) {
        self.reports.sort_by_cached_key(|row| order_of(&row.id));
        let (mut groups, mut group_of) = (Vec::<Vec<String>>::new(), HashMap::new());
        for row in &mut self.reports {
            row.duplicate_of = None;
            let signs = row.signs();
            if signs.is_empty() {
                continue;
            }
            let at = signs.iter().find_map(|sign| group_of.get(sign).copied()).unwrap_or_else(|| {
                groups.push(Vec::new());
                groups.len() - 1
            });
            for sign in signs {
                group_of.entry(sign).or_insert(at);
            }
            row.duplicate_of = groups[at].first().cloned();
            groups[at].push(row.id.clone());
        }
        groups.retain(|group| group.len() > 1);
        self.duplicates = groups;
    }
}
