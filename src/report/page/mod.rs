//! `report.html`: the outline and the bundle's diffs and logs, on one page that runs and loads nothing.

mod excerpts;
#[cfg(test)]
mod tests;

use askama::Template;

use super::fix::tally;
use super::history::TriedCommit;
use super::outline::{Element, Section, Span, outline};
use super::{AttemptFacts, Report, one_line};
use crate::verdict::{Outcome, Status};
use excerpts::{Excerpts, shortened};

const MAX_BLOCK: usize = 20_000;
const MAX_INLINE: usize = 1000;
const MAX_STRIP: usize = 100;

#[derive(Template)]
#[template(path = "page.html", config = "src/report/page/askama.toml")]
struct Page<'a> {
    report: &'a Report,
    sections: Vec<Section<'a>>,
    excerpts: Excerpts,
}

/// `read` gives the text of a file of the bundle.
pub fn page(report: &Report, read: &dyn Fn(&str) -> Option<String>) -> String {
    let page = Page { report, sections: outline(report), excerpts: Excerpts::of(report, read) };
    // Askama escapes markup. These would reorder or hide the text around them.
    let is_hidden = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    page.render().expect("every value can be displayed").replace(is_hidden, "\u{fffd}") + "\n"
}

impl Page<'_> {
    /// The outcome whose colour the verdict has.
    fn tone(&self) -> &'static str {
        match self.report.status {
            Status::Reproduced | Status::Flaky | Status::ProbablyReproduced => Outcome::Matched.name(),
            Status::NotReproduced | Status::AlreadyFixed => Outcome::Absent.name(),
            _ => Outcome::Different.name(),
        }
    }

    fn inline(&self, text: &str) -> String {
        one_line(text, MAX_INLINE)
    }

    fn code(&self, text: &str) -> String {
        shortened(text, MAX_BLOCK)
    }

    fn shown<'b>(&self, attempts: &'b [AttemptFacts]) -> &'b [AttemptFacts] {
        &attempts[..attempts.len().min(MAX_STRIP)]
    }

    fn caption(&self, label: &str, attempts: &[AttemptFacts]) -> String {
        let caption = if label.is_empty() { tally(attempts) } else { label.into() };
        if attempts.len() > MAX_STRIP { format!("{caption}; the first {MAX_STRIP} are shown") } else { caption }
    }

    /// So that no outcome is told by its colour alone.
    fn mark(&self, attempt: &AttemptFacts) -> char {
        match attempt.outcome {
            Outcome::Matched => '●',
            Outcome::Absent => '○',
            Outcome::Different => '?',
        }
    }

    fn result(&self, tried: &TriedCommit) -> String {
        match tried.outcome {
            Outcome::Matched => format!("matched in {} of {}", tried.matched, tried.attempts),
            Outcome::Absent => format!("absent in {}", tried.attempts),
            Outcome::Different => "skipped".into(),
        }
    }

    fn is_found(&self, tried: &TriedCommit, found: &Option<&str>) -> bool {
        *found == Some(tried.commit.as_str())
    }
}
