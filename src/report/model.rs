//! `report.json`. Fields may be added within a schema version, but never removed or given another meaning.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::drift::Drift;
use super::fix::Fix;
use super::grounding::GroundingFacts;
use super::history::{Bisect, ReportedVersion, Waypoint};
use super::interpretation::Interpretation;
use super::issue::{IssueFacts, ReportedResults};
use super::minimized::Minimized;
use super::regression::RegressionTest;
use super::replay::{Host, Replayed};
use crate::issue::Ledger;
use crate::language::Project;
use crate::verdict::{Failure, Outcome, Status, rate_interval, rate_ruled_out};

pub const SCHEMA_VERSION: u32 = 1;

/// What one run of ReproForge found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(title = "report.json")]
pub struct Report {
    pub schema_version: u32,
    pub run_id: String,
    pub status: Status,
    /// The full id of the commit under test. Null outside git.
    pub revision: Option<String>,
    /// Whether the tested files differed from that commit.
    pub dirty: bool,
    pub project: ProjectFacts,
    /// Null for a run with no report.
    #[serde(default)]
    pub issue: Option<IssueFacts>,
    pub image: Option<ImageFacts>,
    /// Null unless the image was built from `sandbox.dockerfile`.
    pub dockerfile: Option<DockerfileFacts>,
    /// What is said to go wrong, in words.
    pub claim: Option<String>,
    /// The texts of that claim, where it has any.
    #[serde(default)]
    pub reported: Option<ReportedResults>,
    /// What went wrong, as observed.
    pub failure: Option<ObservedFailure>,
    /// The rule of the predicate that decided the most telling attempt.
    pub rule: Option<String>,
    /// How the complaint was found among the results of the report's code. Null when none of that code ran.
    #[serde(default)]
    pub grounding: Option<GroundingFacts>,
    pub reproducer: Option<ReproducerFacts>,
    pub attempts: Vec<AttemptFacts>,
    /// The share of attempts that matched.
    #[schemars(range(min = 0, max = 1))]
    pub reproduction_rate: f64,
    /// The rate's 95% interval, for a flaky bug.
    pub rate_interval: Option<[f64; 2]>,
    /// For a bug that was absent: the rate from which it would have shown, with 95% confidence.
    pub rate_ruled_out: Option<f64>,
    /// Whether all attempts ended alike.
    pub deterministic: bool,
    /// What to ask the reporter.
    pub questions: Vec<String>,
    /// Why the run reached no verdict on the bug.
    pub problem: Option<Problem>,
    /// Whatever else a reader should know.
    pub notes: Vec<String>,
    #[serde(default)]
    pub granted: GrantedFacts,
    pub setup: Option<SetupFacts>,
    pub baseline: Option<Baseline>,
    /// The reporter's facts. Null for a run with no report.
    pub ledger: Option<Ledger>,
    /// How the sandbox differs from those facts, when the bug did not reproduce.
    pub drift: Option<Drift>,
    pub reported_version: Option<ReportedVersion>,
    pub bisect: Option<Bisect>,
    /// The commits that were tried and the releases among them, oldest first.
    #[serde(default)]
    pub history: Vec<Waypoint>,
    /// For a bug that is back: the commit that had fixed it.
    #[serde(default)]
    pub came_back_after: Option<String>,
    pub fix: Option<Fix>,
    pub minimized: Option<Minimized>,
    pub regression_test: Option<RegressionTest>,
    /// The follow-ups that could not be carried out.
    pub unanswered: Vec<Unanswered>,
    /// What an agent said. Null when none ran.
    pub interpretation: Option<Interpretation>,
    /// The run whose workspace and request this one started from.
    pub resumed_from: Option<String>,
    /// What `replay` says of the run that it repeats.
    #[serde(default)]
    pub replay: Option<Replayed>,
    #[serde(default)]
    pub host: Option<Host>,
    /// Whether the report has a security label. Then no comment is posted, and no kit exported.
    #[serde(default)]
    pub confidential: bool,
    /// RFC 3339, in UTC.
    pub started_at: String,
    pub duration_ms: u64,
    pub reproforge_version: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProjectFacts {
    /// As its manifest has it, else its folder's name.
    pub name: String,
    /// The URL of the repository, without credentials.
    pub remote: Option<String>,
    /// Its folder in the repository, unless that is the root.
    #[serde(default)]
    pub folder: Option<String>,
    pub languages: Vec<String>,
    pub tools: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ImageFacts {
    pub name: String,
    pub id: String,
    /// Null for an image that came from no registry.
    pub digest: Option<String>,
    /// Why this image was used.
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DockerfileFacts {
    /// The reporter's facts that the build got.
    pub arguments: BTreeMap<String, String>,
    /// The digests of the images that it starts from. One that came from no registry has none.
    pub bases: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ObservedFailure {
    #[serde(flatten)]
    pub failure: Failure,
    pub fingerprint: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ReproducerOrigin {
    Report,
    CommandLine,
    Configuration,
    ProjectTests,
    Agent,
    Entrypoint,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ReproducerFacts {
    pub origin: ReproducerOrigin,
    /// Where it stands, in words.
    pub place: String,
    /// For a snippet, which runs under a driver. Null for shell commands, which are judged on exit code and text.
    pub language: Option<String>,
    /// The completed snippet, or the shell lines.
    pub source: String,
    /// The lines of the snippet that the reporter did not write.
    pub added_lines: Vec<String>,
    /// What each attempt ran.
    pub commands: Vec<String>,
    /// Its files in the bundle.
    pub files: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AttemptFacts {
    pub outcome: Outcome,
    /// Of its last command. A time-out is 124.
    pub exit_code: i32,
    pub fingerprint: Option<String>,
    /// The rule of the predicate that gave the outcome.
    pub rule: String,
    pub duration_ms: u64,
    /// The folder of its logs in the bundle.
    pub logs: String,
    /// Its changes to the workspace in the bundle, if it made any.
    pub patch: Option<String>,
    /// The variables that seeded it, such as `PYTHONHASHSEED`.
    #[serde(default)]
    pub seeds: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    pub message: String,
    pub next_step: String,
    /// The end of the output of the command that failed.
    pub output: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    Ran,
    Cached,
    NotNeeded,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Unanswered {
    /// `agent`, `history`, `fix`, `minimize` or `regression-test`.
    pub follow_up: String,
    pub problem: Problem,
    /// What it makes the command's exit code: 2 for bad input, 1 for a failure of Docker or git, else 0.
    pub exit_code: u8,
}

/// The names of the operator's variables that the configuration asks for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct GrantedFacts {
    pub environment: Vec<String>,
    /// Those that the maintainer's own commands got.
    pub secrets: Vec<String>,
    /// The secrets that no command got, since somebody else's code could have read them.
    pub withheld: Vec<String>,
}

/// What each level of set-up cost this run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SetupFacts {
    pub dependencies: Level,
    pub checkout: Level,
    /// The day whose dependencies were installed. Null for today's.
    #[serde(default)]
    #[schemars(with = "Option<String>")]
    pub as_of: Option<jiff::civil::Date>,
}

/// The project's own tests, before any attempt.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Baseline {
    pub passed: bool,
    pub exit_code: i32,
    pub timed_out: bool,
    pub tests_run: Option<u32>,
    pub failing_tests: Vec<String>,
    /// Whether the result is from an earlier run on the same tree.
    pub cached: bool,
}

impl Report {
    /// A report of a run that has concluded nothing yet.
    pub fn new(run_id: String, started_at: String) -> Self {
        Self {
            schema_version: SCHEMA_VERSION,
            run_id,
            status: Status::InfrastructureFailure,
            revision: None,
            dirty: false,
            project: ProjectFacts::default(),
            issue: None,
            image: None,
            dockerfile: None,
            claim: None,
            reported: None,
            failure: None,
            rule: None,
            grounding: None,
            reproducer: None,
            attempts: Vec::new(),
            reproduction_rate: 0.0,
            rate_interval: None,
            rate_ruled_out: None,
            deterministic: false,
            questions: Vec::new(),
            problem: None,
            notes: Vec::new(),
            granted: GrantedFacts::default(),
            setup: None,
            baseline: None,
            ledger: None,
            drift: None,
            reported_version: None,
            bisect: None,
            history: Vec::new(),
            came_back_after: None,
            fix: None,
            minimized: None,
            regression_test: None,
            unanswered: Vec::new(),
            interpretation: None,
            resumed_from: None,
            replay: None,
            host: None,
            confidential: false,
            started_at,
            duration_ms: 0,
            reproforge_version: env!("CARGO_PKG_VERSION").into(),
        }
    }

    /// Sets the status, the attempts and all that follows from them.
    pub fn conclude(&mut self, status: Status, attempts: Vec<AttemptFacts>) {
        (self.status, self.attempts) = (status, attempts);
        let (matched, total) = (self.count(Outcome::Matched), self.attempts.len());
        self.reproduction_rate = matched as f64 / total.max(1) as f64;
        self.rate_interval = (status == Status::Flaky).then(|| rate_interval(matched, total).into());
        self.rate_ruled_out = (status == Status::NotReproduced).then(|| rate_ruled_out(total));
        let alike =
            |pair: &[AttemptFacts]| pair[0].outcome == pair[1].outcome && pair[0].fingerprint == pair[1].fingerprint;
        self.deterministic = total > 0 && self.attempts.windows(2).all(alike);
    }

    /// The names of the secrets that the reproducer was given.
    pub fn secrets_used(&self) -> &[String] {
        let is_own = self.reproducer.as_ref().is_some_and(|ran| ran.origin.is_maintainers());
        if is_own { &self.granted.secrets } else { &[] }
    }

    pub fn count(&self, outcome: Outcome) -> usize {
        self.attempts.iter().filter(|attempt| attempt.outcome == outcome).count()
    }
}

impl ImageFacts {
    /// Its digest, or its id if it came from no registry.
    pub fn pin(&self) -> &str {
        self.digest.as_ref().unwrap_or(&self.id)
    }
}

impl ReproducerOrigin {
    /// Whether the maintainer wrote it, so that it may be given secrets.
    pub fn is_maintainers(self) -> bool {
        matches!(self, Self::CommandLine | Self::Configuration | Self::ProjectTests)
    }
}

impl ProjectFacts {
    pub fn describe(&mut self, projects: &[Project]) {
        self.languages = projects.iter().map(|project| project.language.to_string()).collect();
        self.tools = projects.iter().flat_map(|project| project.tools.clone()).collect();
        if let Some(name) = projects.iter().find_map(|project| project.name.clone()) {
            self.name = name;
        }
    }
}

impl From<Failure> for ObservedFailure {
    fn from(failure: Failure) -> Self {
        Self { fingerprint: failure.fingerprint(), failure }
    }
}

impl Problem {
    /// From one of our errors, which read "what is wrong; what to do".
    pub fn of_error(error: &impl std::error::Error) -> Self {
        let sentence = |text: &str| {
            let mut letters = text.chars();
            letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect::<String>()
        };
        let text = error.to_string();
        let (what, next_step) = text.rsplit_once("; ").unwrap_or((&text, "try again"));
        Self::new(sentence(what), sentence(next_step))
    }

    pub fn new(message: impl ToString, next_step: impl Into<String>) -> Self {
        Self { message: message.to_string(), next_step: next_step.into(), output: None }
    }
}
