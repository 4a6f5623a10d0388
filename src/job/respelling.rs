//! A report whose code misspells the project's own module is read again with the right name.

use crate::investigate::Inquiry;
use crate::issue::{self, IssueText};
use crate::prepare::Subject;
use crate::verdict::{Obstacle, Status};

/// Shorter names are near too many others.
const LEAST_LENGTH: usize = 5;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Respelling {
    written: String,
    meant: String,
}

impl Respelling {
    /// Only once an import has failed: a name that can be imported is another package's, however near it is.
    pub fn of(subject: &Subject, inquiry: &Inquiry) -> Option<Self> {
        let doubt = inquiry.doubt.as_ref().filter(|doubt| doubt.status == Status::SetupFailure)?;
        let Some(Obstacle::MissingDependency(missing)) = &doubt.obstacle else { return None };
        Self::near(missing.split('.').next()?, &own_modules(subject))
    }

    /// For a report whose code was not taken for the project's at all.
    pub fn of_unread(subject: &Subject) -> Option<Self> {
        subject.reading.as_ref().filter(|reading| reading.hypotheses.is_empty())?;
        let (text, own) = (subject.request.issue.as_ref()?.joined(), own_modules(subject));
        let imports = pattern!(r#"(?m)^\W*(?:import|from|use) +(\w+)|(?:require\(|from )["']([\w-]+)"#);
        imports.captures_iter(&text).find_map(|found| Self::near(found.get(1).or(found.get(2))?.as_str(), &own))
    }

    fn near(written: &str, own: &[&String]) -> Option<Self> {
        let is_near = |name: &&&String| {
            let [one, other] = [written, name].map(|name| name.to_lowercase().replace('-', "_"));
            // A number at the end makes a successor, and no slip.
            let is_successor = one.trim_end_matches(char::is_numeric) == other.trim_end_matches(char::is_numeric);
            let is_slip = other.len() >= LEAST_LENGTH && !is_successor && strsim::osa_distance(&one, &other) == 1;
            **name != written && (one == other || is_slip)
        };
        let [meant] = own.iter().filter(is_near).collect::<Vec<_>>()[..] else { return None };
        Some(Self { written: written.into(), meant: meant.to_string() })
    }

    /// Gives the note that says so.
    pub fn apply(&self, subject: &mut Subject) -> Option<String> {
        let word = regex::Regex::new(&format!(r"\b{}\b", regex::escape(&self.written))).ok()?;
        let mended = |text: &String| word.replace_all(text, regex::NoExpand(&self.meant)).into_owned();
        let text = subject.request.issue.as_ref()?;
        let text =
            IssueText { body: mended(&text.body), replies: text.replies.iter().map(mended).collect(), ..text.clone() };
        subject.reading = Some(issue::read(&text, &subject.checkout.tree, &subject.projects));
        let Self { written, meant } = self;
        Some(format!("The report imports `{written}`, which was read as the project's own `{meant}`."))
    }
}

fn own_modules(subject: &Subject) -> Vec<&String> {
    subject.projects.iter().flat_map(|project| &project.packages).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_slip_of_one_letter_or_of_case_is_a_near_miss() {
        let own = ["timespans".to_owned(), "attr".into()];
        let meant = |written| Respelling::near(written, &own.iter().collect::<Vec<_>>()).map(|found| found.meant);
        for written in ["timespan", "TimeSpans", "timepsans", "timespanss"] {
            assert_eq!(meant(written).as_deref(), Some("timespans"), "{written}");
        }
        for written in ["timespans", "timespans2", "timesp", "attrs", "numpy"] {
            assert_eq!(meant(written), None, "{written}");
        }
    }
}
