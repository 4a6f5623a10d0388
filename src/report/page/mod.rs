//! `report.html`: the outline and the bundle's diffs and logs, on one page that runs and loads nothing.

mod difference;
mod excerpts;
mod sweep;
#[cfg(test)]
mod tests;

use askama::Template;

use super::fix::tally;
use super::history::{Waypoint, short};
use super::issue::IssueFacts;
use super::links::{Pages, web};
use super::outline::{Element, Section, Span, outline};
use super::{AttemptFacts, Report, one_line};
use crate::verdict::{Outcome, Status};
use difference::{Stretch, difference};
use excerpts::{Excerpts, shortened};
pub use sweep::sweep_page;

const MAX_BLOCK: usize = 20_000;
const MAX_INLINE: usize = 1000;
const MAX_STRIP: usize = 100;

#[derive(Template)]
#[template(path = "page.html", config = "src/report/page/askama.toml")]
struct Page<'a> {
    report: &'a Report,
    sections: Vec<Section<'a>>,
    excerpts: Excerpts,
    pages: Pages,
}

/// `read` gives the text of a file of the bundle.
pub fn page(report: &Report, read: &dyn Fn(&str) -> Option<String>) -> String {
    let (excerpts, pages) = (Excerpts::of(report, read), Pages::of(report));
    finished(&Page { report, sections: outline(report), excerpts, pages })
}

fn finished(page: &impl Template) -> String {
    // Askama escapes markup. These would reorder or hide the text around them.
    let is_hidden = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    page.render().expect("every value can be displayed").replace(is_hidden, "\u{fffd}") + "\n"
}

/// The outcome whose colour a verdict has.
fn tone_of(status: Option<Status>) -> &'static str {
    match status {
        Some(Status::Reproduced | Status::Flaky | Status::ProbablyReproduced) => Outcome::Matched.name(),
        Some(Status::NotReproduced | Status::AlreadyFixed) => Outcome::Absent.name(),
        _ => Outcome::Different.name(),
    }
}

impl Page<'_> {
    fn tone(&self) -> &'static str {
        tone_of(Some(self.report.status))
    }

    fn title(&self) -> String {
        let title = self.report.issue.as_ref().map(|issue| &issue.title).filter(|title| !title.is_empty());
        self.inline(title.unwrap_or(&self.report.project.name))
    }

    fn issue_link(&self, issue: &IssueFacts) -> Option<(u64, String)> {
        issue.number.zip(web(issue.url.as_ref()?))
    }

    /// Such as `reported by ada on 2024-03-01`.
    fn byline(&self, issue: &IssueFacts) -> Option<String> {
        let by = issue.author.as_ref().map(|author| format!(" by {}", one_line(author, 80)));
        let on = issue.reported_at.as_ref().and_then(|moment| Some(format!(" on {}", one_line(moment.get(..10)?, 10))));
        Some(format!("reported{}", by.into_iter().chain(on).reduce(|by, on| by + &on)?))
    }

    fn difference(&self, old: &str, new: &str) -> Vec<Stretch> {
        difference(old, new)
    }

    fn is_same(&self, stretches: &[Stretch]) -> bool {
        stretches.iter().all(|stretch| stretch.class == "kept")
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

    fn class(&self, stop: &Waypoint) -> &'static str {
        stop.tried.as_ref().map_or("untried", |tried| tried.outcome.name())
    }

    fn result(&self, stop: &Waypoint) -> String {
        let Some(tried) = &stop.tried else { return "not run".into() };
        match tried.outcome {
            Outcome::Matched => format!("bug in {} of {}", tried.matched, tried.attempts),
            Outcome::Absent => format!("clean in {}", tried.attempts),
            Outcome::Different => "skipped".into(),
        }
    }

    /// What a commit is to this run.
    fn role(&self, stop: &Waypoint) -> Option<&'static str> {
        let (bisect, own) = (self.report.bisect.as_ref(), Some(&stop.commit));
        let roles = [
            (bisect.and_then(|bisect| bisect.first_bad.as_ref()), "first bad commit"),
            (bisect.and_then(|bisect| bisect.fixed_by.as_ref()), "the fix"),
            (self.report.revision.as_ref(), "under test"),
        ];
        roles.into_iter().find_map(|(commit, role)| (commit == own).then_some(role))
    }

    fn is_found(&self, stop: &Waypoint) -> bool {
        self.report.bisect.as_ref().and_then(|bisect| bisect.proven()) == Some(&stop.commit)
    }

    fn id(&self, stop: &Waypoint) -> String {
        self.inline(short(&stop.commit))
    }
}
