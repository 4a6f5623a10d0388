//! How the report's complaint was found among the results of its code, or why it was not.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Report;
use crate::verdict::{Basis, Status};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct GroundingFacts {
    /// Why a result was taken for the complaint. Null when none was.
    pub basis: Option<Basis>,
    /// One sentence on that choice, or on why there was none.
    pub reason: String,
    /// What was changed or added so that the reporter's code runs.
    pub repairs: Vec<String>,
    /// The statements that ran, in order.
    pub probed: Vec<ProbedStatement>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ProbedStatement {
    pub code: String,
    /// Its value, output or error. Empty when it showed nothing.
    pub result: String,
}

impl GroundingFacts {
    /// A label and its sentence: the basis, or else the reason for none.
    pub fn headline(&self) -> Option<(&'static str, &str)> {
        let reason = (!self.reason.trim().is_empty()).then_some(("Reason", self.reason.as_str()));
        self.basis.map(|basis| ("Basis", basis.describe())).or(reason)
    }
}

impl Report {
    /// What ran and what came out, where there is no verdict and a person has to judge.
    pub fn probed_to_show(&self) -> &[ProbedStatement] {
        match (&self.grounding, self.status) {
            (Some(grounding), Status::Inconclusive | Status::InsufficientInformation) => &grounding.probed,
            _ => &[],
        }
    }

    /// The same as at a prompt: each statement behind `>>>`, and its result below.
    pub fn transcript(&self) -> Option<String> {
        let mut lines = Vec::new();
        for ProbedStatement { code, result } in self.probed_to_show() {
            let prompts = std::iter::once(">>>").chain(std::iter::repeat("..."));
            lines.extend(prompts.zip(code.trim_end().lines()).map(|(prompt, line)| format!("{prompt} {line}")));
            lines.extend(result.trim_end().lines().map(str::to_owned));
        }
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::super::next_step::Standing;
    use super::super::{comment, document, page, samples};

    #[test]
    fn with_no_verdict_every_form_shows_what_ran() {
        let report = samples::undecided();
        let page = page(&report, &|_| None);
        let main = &page[page.find("<main>").unwrap()..];
        let forms =
            [&document(&report), &comment::result(&report, Standing::Open, "reproforge issue o/r#1", None), main];
        insta::assert_snapshot!(forms.join("\n=====\n"));
    }

    #[test]
    fn with_a_verdict_every_form_shows_the_basis_and_the_repairs_alone() {
        let report = samples::grounded();
        let checked = comment::CheckedIssue { number: 1, report: &report, was_edited: false, artifact: None };
        let comments = [comment::result(&report, Standing::Open, "", None), comment::fix_check(&[checked])];
        for form in comments.into_iter().chain([document(&report), page(&report, &|_| None)]) {
            assert!(form.contains("does not ask for it") && form.contains("Imported Cart"), "{form}");
            assert!(!form.contains("cart.label") && !form.contains("which of the two"), "{form}");
        }
    }
}
