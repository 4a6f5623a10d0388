//! The result of a fix check.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AttemptFacts, Baseline, ObservedFailure, Problem, ReportPassage, one_line};
use crate::verdict::Outcome;

/// The values of `fix.status`, as `--fail-on` takes them, in the order of [`FixStatus`].
pub const FIX_STATUSES: [&str; 5] =
    ["fixed", "not-fixed", "fails-differently", "not-reproduced-before", "breaks-tests"];
const MAX_LISTED: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FixStatus {
    Fixed,
    NotFixed,
    FailsDifferently,
    NotReproducedBefore,
    BreaksTests,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Fix {
    pub status: FixStatus,
    /// Why, in a sentence or two.
    pub reason: String,
    /// The revision as it was given, or the name of the patch file.
    pub source: String,
    /// The full id of the fix's commit. Null for a patch.
    pub revision: Option<String>,
    /// The files that the fix changes.
    pub changed: Vec<String>,
    /// The reproducer's files, which are the same on both sides.
    pub frozen: Vec<String>,
    /// The files whose changes were undone while the reproducer ran, since they are part of it.
    pub set_aside: Vec<String>,
    pub before: Vec<AttemptFacts>,
    pub after: Vec<AttemptFacts>,
    /// What goes wrong with the fix in place of the bug.
    pub failure: Option<ObservedFailure>,
    /// Why the fix could not be set up.
    pub problem: Option<Problem>,
    /// Null when the project has no tests, or when the fix failed before they were needed.
    pub tests: Option<FixTests>,
    /// What the code that failed gives with the fix, or the end of it. Null for a run of tests.
    #[serde(default)]
    pub gives: Option<String>,
    /// The clean attempts with the fix rule out, with 95% confidence, a bug that is left at this rate or more.
    #[serde(default)]
    pub rate_ruled_out: Option<f64>,
    /// Warnings for the reviewer.
    pub notes: Vec<String>,
}

/// The project's tests on both sides. Where a runner names no test, its command stands for it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FixTests {
    pub before: Baseline,
    pub after: Baseline,
    /// They failed in every run with the fix's code and in none without it, or the fix switches them off.
    pub newly_failing: Vec<String>,
    /// They seemed to fail newly, but another run said otherwise.
    pub flaky: Vec<String>,
    /// The commands that fail with the fix, and that did not account for every test before it.
    pub not_compared: Vec<String>,
    /// The fix changes or removes them, and as they were they fail with its code.
    #[serde(default)]
    pub changed: Vec<String>,
    /// They passed without the fix, and are skipped or gone with it.
    #[serde(default)]
    pub not_run: Vec<String>,
    /// How many were seen, by name, to pass with the fix.
    #[serde(default)]
    pub passed: usize,
}

impl FixStatus {
    pub fn name(self) -> &'static str {
        FIX_STATUSES[self as usize]
    }
}

impl Fix {
    pub fn new(source: String, revision: Option<String>) -> Self {
        Self {
            status: FixStatus::NotReproducedBefore,
            reason: String::new(),
            source,
            revision,
            changed: Vec::new(),
            frozen: Vec::new(),
            set_aside: Vec::new(),
            before: Vec::new(),
            after: Vec::new(),
            failure: None,
            problem: None,
            tests: None,
            gives: None,
            rate_ruled_out: None,
            notes: Vec::new(),
        }
    }

    pub fn status_name(&self) -> &'static str {
        self.status.name()
    }

    /// The reason, with all that a reviewer must not miss.
    pub fn summary(&self) -> String {
        let gives = self.gives.as_ref().filter(|_| self.status == FixStatus::Fixed).map(|gives| match gives.as_str() {
            "" => "The code that failed now gives nothing.".into(),
            _ => format!("The code that failed now gives `{}`.", one_line(gives, 300)),
        });
        let warnings = self.notes.iter().map(|note| format!("Warning: {note}"));
        [self.reason.clone()].into_iter().chain(gives).chain(warnings).collect::<Vec<_>>().join(" ")
    }

    pub fn passage(&self) -> ReportPassage {
        let mut details = vec![format!("The fix is {}. It changes {}.", self.source, listed(&self.changed))];
        for (side, attempts) in [("Before", &self.before), ("After", &self.after)] {
            details.extend((!attempts.is_empty()).then(|| format!("{side}: {}.", tally(attempts))));
        }
        let mut list = |title: &str, items: &[String]| {
            details.extend((!items.is_empty()).then(|| format!("{title}: {}.", listed(items))));
        };
        list("Frozen, and the same on both sides", &self.frozen);
        list("Changes to the reproducer that were set aside", &self.set_aside);
        if let Some(tests) = &self.tests {
            list("Flaky tests, which do not count", &tests.flaky);
            let [before, after] = [&tests.before, &tests.after].map(|run| match run.tests_run {
                None | Some(0) if run.passed => "the test command exits with 0".into(),
                _ => run.in_words(),
            });
            details.push(format!("Before, {before}. After, {after}."));
        }
        details.extend(self.failure.iter().map(|failure| format!("Instead: {}", one_line(&failure.headline(), 300))));
        let code = self.problem.as_ref().and_then(|problem| Some(("text".into(), problem.output.clone()?)));
        ReportPassage {
            details,
            code,
            ..ReportPassage::new("Fix", format!("{}: {}", self.status_name(), self.summary()))
        }
    }
}

/// Such as `3 matched and 7 absent in 10 attempts`.
pub fn tally(attempts: &[AttemptFacts]) -> String {
    let outcomes = [(Outcome::Matched, "matched"), (Outcome::Absent, "absent"), (Outcome::Different, "different")];
    let counts = outcomes.map(|(outcome, name)| (attempts.iter().filter(|one| one.outcome == outcome).count(), name));
    let counts: Vec<String> = counts.iter().filter(|(n, _)| *n > 0).map(|(n, name)| format!("{n} {name}")).collect();
    format!("{} in {} attempt{}", counts.join(" and "), attempts.len(), if attempts.len() == 1 { "" } else { "s" })
}

/// The first few names, and how many more there are.
pub fn listed(names: &[String]) -> String {
    let shown: Vec<String> = names.iter().take(MAX_LISTED).map(|name| one_line(name, 120)).collect();
    match names.len() {
        0 => "no file".into(),
        count if count > MAX_LISTED => format!("{} and {} more", shown.join(", "), count - MAX_LISTED),
        _ => shown.join(", "),
    }
}
