//! The smallest case.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ReportPassage;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Minimized {
    /// The shell lines that run it.
    pub commands: Vec<String>,
    /// The completed snippet, or the commands where there is none.
    pub source: String,
    /// How many candidates were run.
    pub trials: usize,
    /// Null for shell commands.
    pub language: Option<String>,
    /// Its files in the bundle.
    pub files: Vec<String>,
    pub before: Size,
    pub after: Size,
    pub stop: Stop,
    /// How many `attempts` of its full run had the first fingerprint.
    pub matched: usize,
    pub attempts: usize,
    /// Whether it was seen to run clean on the fix or at a good revision.
    pub absent_at_good: bool,
    /// Whether only parts with no bearing on the result were cut.
    pub cautious: bool,
}

/// Of the source and the input files together. Blank lines do not count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Size {
    pub lines: usize,
    pub bytes: usize,
}

/// Why the result is no smaller.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    Minimal,
    MaxTrials,
    Time,
    NotConfirmed,
}

impl Size {
    pub fn of<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let lines = texts.flat_map(str::lines).filter(|line| !line.trim().is_empty());
        lines.fold(Self { lines: 0, bytes: 0 }, |size, line| Self {
            lines: size.lines + 1,
            bytes: size.bytes + line.len() + 1,
        })
    }

    fn in_words(self) -> String {
        format!("{} ({})", counted(self.lines, "line"), counted(self.bytes, "byte"))
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Minimized {
    pub fn passage(&self) -> ReportPassage {
        let (before, after, trials) = (self.before.in_words(), self.after.in_words(), counted(self.trials, "trial"));
        let (is_smaller, attempts) = (self.after != self.before, counted(self.attempts, "attempt"));
        let summary = match is_smaller {
            true => format!(
                "From {before} to {after} in {trials}. It failed the same way in {} of {attempts}.",
                self.matched
            ),
            false => format!("Nothing was cut from its {before} in {trials}."),
        };
        let stop = match self.stop {
            Stop::Minimal => None,
            Stop::MaxTrials => Some("The search used all its trials. Raise `minimization.max_trials` to go on."),
            Stop::Time => Some("The search ran out of time, so a smaller case may exist."),
            Stop::NotConfirmed => Some("A smaller case was found, but it did not hold in a full run."),
        };
        let cautious = "Only parts with no bearing on the result were tried. With --fix or --good, any part can be.";
        let details = [
            stop,
            self.absent_at_good.then_some("It runs clean where the bug is absent."),
            self.cautious.then_some(cautious),
        ];
        ReportPassage {
            details: details.into_iter().flatten().map(Into::into).collect(),
            code: is_smaller.then(|| (self.language.clone().unwrap_or_else(|| "sh".into()), self.source.clone())),
            ..ReportPassage::new("Minimised", summary)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_finding_says_what_was_cut_and_why_no_more() {
        let before = Size::of(["ls\n\nmake check", "a = 1\n"].into_iter());
        let cut = Minimized {
            commands: vec!["make check".into()],
            source: "make check".into(),
            trials: 5,
            language: None,
            files: Vec::new(),
            before,
            after: Size::of(["make check"].into_iter()),
            stop: Stop::MaxTrials,
            matched: 3,
            attempts: 3,
            absent_at_good: true,
            cautious: false,
        };
        let uncut =
            Minimized { after: before, stop: Stop::NotConfirmed, absent_at_good: false, cautious: true, ..cut.clone() };
        let shown = [cut, uncut]
            .map(|one| one.passage())
            .map(|one| [vec![one.summary.clone()], one.body_in_markdown(99)].concat());
        insta::assert_snapshot!(shown.concat().join("\n"));
    }
}
