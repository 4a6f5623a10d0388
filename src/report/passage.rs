//! The answers to follow-ups, in one shape that the report, the terminal and the comment each lay out.

use super::markdown::{fence, text};
use super::{Report, Unanswered};

/// All its texts are plain, and may hold a stranger's words.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ReportPassage {
    /// A word or two, such as `Bisect`.
    pub title: &'static str,
    /// The answer, in a sentence or two.
    pub summary: String,
    /// For the longer forms.
    pub details: Vec<String>,
    /// A language and code in it.
    pub code: Option<(String, String)>,
}

impl ReportPassage {
    pub fn new(title: &'static str, summary: impl Into<String>) -> Self {
        Self { title, summary: summary.into(), details: Vec::new(), code: None }
    }

    /// All but the title and the summary, with at most about `most` characters of code.
    pub fn body_in_markdown(&self, most: usize) -> Vec<String> {
        let details: Vec<String> = self.details.iter().map(|detail| format!("- {}", text(detail))).collect();
        let details = (!details.is_empty()).then(|| details.join("\n"));
        details.into_iter().chain(self.code.iter().map(|(language, code)| fence(language, code, most))).collect()
    }
}

impl Unanswered {
    fn passage(&self) -> ReportPassage {
        let passage = ReportPassage::new("No answer", format!("{} {}", self.problem.message, self.problem.next_step));
        ReportPassage { code: self.problem.output.clone().map(|output| ("text".into(), output)), ..passage }
    }
}

impl Report {
    pub fn passages(&self) -> Vec<ReportPassage> {
        let answers = [
            self.interpretation.as_ref().map(|answer| answer.passage()),
            self.reported_version.as_ref().map(|answer| answer.passage()),
            self.drift.as_ref().map(|answer| answer.passage()),
            self.bisect.as_ref().map(|answer| answer.passage()),
            self.bisect.as_ref().and_then(|answer| answer.shipping()),
            self.fix.as_ref().map(|answer| answer.passage()),
            self.minimized.as_ref().map(|answer| answer.passage()),
            self.regression_test.as_ref().map(|answer| answer.passage()),
        ];
        self.replay
            .iter()
            .flat_map(|replayed| replayed.passages())
            .chain(answers.into_iter().flatten())
            .chain(self.unanswered.iter().map(Unanswered::passage))
            .collect()
    }
}
