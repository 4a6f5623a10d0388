//! The proposed regression test.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ReportPassage;

const MOST_PATHS: usize = 5;

/// One of the two is null.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RegressionTest {
    pub test: Option<ProposedTest>,
    pub why_none: Option<String>,
}

/// A test that was seen to fail for the reported reason.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProposedTest {
    pub framework: String,
    pub language: String,
    /// Where it belongs in the project.
    pub path: String,
    pub source: String,
    /// The shell line that runs it alone.
    pub command: String,
    /// The test and its input files, in the bundle.
    pub files: Vec<String>,
    /// The same as one patch, in the bundle.
    #[serde(default)]
    pub patch: Option<String>,
    /// For wrong output: whether it asserts the right result, or only that the wrong one is gone.
    pub asserts_right_result: Option<bool>,
    /// How many runs it took to fail. More than one means that the bug is flaky.
    pub runs: usize,
    /// The folder of the bundle with the output of the failing run.
    pub logs: String,
    /// True, or null when no fix was known to cure the bug.
    pub passes_with_fix: Option<bool>,
    /// The text files that it wrote into the checkout.
    pub writes: Vec<String>,
}

impl RegressionTest {
    pub fn passage(&self) -> ReportPassage {
        const TITLE: &str = "Regression test";
        let Some(test) = &self.test else {
            return ReportPassage::new(
                TITLE,
                format!("None is proposed. {}", self.why_none.as_deref().unwrap_or_default()),
            );
        };
        let with_fix =
            if test.passes_with_fix.is_some() { "and passed with the fix" } else { "and has not been seen to pass" };
        let summary = format!(
            "A proposal for {} ({}). It failed for the reported reason, {with_fix}.",
            test.path, test.framework
        );
        let asserts = match test.asserts_right_result {
            Some(true) => "It asserts the expected result.",
            Some(false) => "It asserts only that the wrong result is gone. Put the right one in its place.",
            None => "It asserts that the code ends without a failure.",
        };
        let written = test.writes[..test.writes.len().min(MOST_PATHS)].join(", ");
        let details = [
            Some(match &test.patch {
                Some(patch) => format!("Add it with git apply {patch}, from the bundle, and run: {}", test.command),
                None => format!("Copy the contents of regression-test/ into the project, and run: {}", test.command),
            }),
            Some(asserts.into()),
            (test.runs > 1).then(|| format!("It is as flaky as the bug: it failed in 1 of {} runs.", test.runs)),
            (!written.is_empty()).then(|| format!("It writes into the checkout: {written}")),
        ];
        ReportPassage {
            details: details.into_iter().flatten().collect(),
            code: Some((test.language.clone(), test.source.clone())),
            ..ReportPassage::new(TITLE, summary)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_finding_says_what_was_seen_and_what_was_not() {
        let test = ProposedTest {
            framework: "pytest".into(),
            language: "python".into(),
            path: "tests/a.py".into(),
            source: "assert total() != 4\n".into(),
            command: "pytest tests/a.py".into(),
            files: Vec::new(),
            patch: Some("regression-test.patch".into()),
            asserts_right_result: Some(false),
            runs: 3,
            logs: String::new(),
            passes_with_fix: None,
            writes: vec!["out.txt".into()],
        };
        let proven = ProposedTest {
            asserts_right_result: None,
            runs: 1,
            passes_with_fix: Some(true),
            writes: Vec::new(),
            ..test.clone()
        };
        let shown = [Some(test), Some(proven), None].map(|test| {
            let passage = RegressionTest { test, why_none: Some("It hangs.".into()) }.passage();
            [vec![passage.summary.clone()], passage.body_in_markdown(99)].concat().join("\n")
        });
        insta::assert_snapshot!(shown.join("\n\n"));
    }
}
