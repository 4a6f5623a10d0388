//! `check`: whether evidence is whole, and fit to be published. It runs nothing.

mod lint;
mod secrets;
mod sums;
#[cfg(test)]
mod tests;

use serde::Serialize;

use crate::bundle::{BundleError, Opened, REPORT_FILE, SUMS_FILE};
use crate::kit::{EXPECT_FILE, Expect};
use crate::report::Report;

/// Of one rule in one file. More of them would only bury the others.
const MAX_ALIKE: usize = 10;
const COMMIT: &str = r"[0-9a-fA-F]{7,40}";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Inspected {
    Bundle,
    Kit,
    Text,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    ChangedFile,
    MissingFile,
    AddedFile,
    Damaged,
    MissingCommit,
    MissingExitCode,
    Secret,
    UnpinnedInstall,
    UnpinnedImage,
    AbsolutePath,
    HomeFolder,
    DirtyTree,
    NothingToRun,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Remark {
    pub rule: Rule,
    pub file: String,
    /// From 1.
    pub line: Option<usize>,
    /// What is wrong, and what to do. It never holds a secret.
    pub message: String,
}

#[derive(Debug, Serialize)]
pub struct Checked {
    pub subject: Inspected,
    /// Whether there is no fault.
    pub ok: bool,
    /// How many files have the hash that `SHA256SUMS` gives. Null where there is no such list.
    pub verified_files: Option<usize>,
    pub faults: Vec<Remark>,
    pub warnings: Vec<Remark>,
}

impl Rule {
    fn is_fault(self) -> bool {
        use Rule::*;
        matches!(self, ChangedFile | MissingFile | AddedFile | Damaged | MissingCommit | MissingExitCode | Secret)
    }
}

/// A bundle or a kit.
pub fn check(opened: &Opened) -> Result<Checked, BundleError> {
    let mut checked = Checked::new(if opened.has(EXPECT_FILE) { Inspected::Kit } else { Inspected::Bundle });
    let report = match opened.report() {
        Err(newer @ BundleError::Newer { .. }) => return Err(newer),
        Err(_) => {
            checked.add(Rule::Damaged, REPORT_FILE, None, "It cannot be read as a report. Get the bundle again.");
            None
        }
        Ok(report) => report,
    };
    if opened.has(SUMS_FILE) || checked.subject == Inspected::Bundle {
        sums::verify(opened, &mut checked)?;
    }
    if checked.subject == Inspected::Bundle && !opened.has(REPORT_FILE) {
        checked.add(Rule::MissingFile, REPORT_FILE, None, sums::MISSING);
    }
    report.iter().for_each(|report| checked.report(report));
    let kit = opened.in_kit("");
    for name in opened.names().filter(|name| *name != SUMS_FILE) {
        let text = opened.text(name)?.unwrap_or_default();
        if name.strip_prefix(&kit) == Some(EXPECT_FILE) {
            checked.expectation(name, &text);
        }
        // Logs are full of the sandbox's paths and installs, which nobody is asked to repeat.
        checked.lines(name, &text, name.starts_with(&kit) && !name.ends_with(".json"));
    }
    Ok(checked)
}

/// A pull request's text, a kit's log, or a `repro_kit.expect` alone.
pub fn check_text(name: &str, text: &str) -> Checked {
    let mut checked = Checked::new(Inspected::Text);
    if name.ends_with(".expect") {
        checked.expectation(name, text);
    } else {
        let labelled =
            pattern!(r"(?i)\b(?:head|sha|commit|revision|rev|at)\b[^\w\n]{0,6}(?:is |was )?`?", COMMIT, r"\b");
        if !labelled.is_match(text) && !pattern!(r"\b[0-9a-f]{40}\b").is_match(text) {
            let message = "It names no commit. Add the line HEAD=, with what `git rev-parse HEAD` prints.";
            checked.add(Rule::MissingCommit, name, None, message);
        }
        let exit = pattern!(
            r"(?i)(?:\b|_)(?:exit(?:s|ed)?(?: with)?(?:[ _-]?(?:code|status))?|return ?code)[^\w\n]{1,8}(?:is |was |of )?`?\d"
        );
        if !exit.is_match(text) {
            checked.add(Rule::MissingExitCode, name, None, "It gives no exit code. Add the kit's line repro_exit=.");
        }
    }
    checked.lines(name, text, true);
    checked
}

impl Checked {
    fn new(subject: Inspected) -> Self {
        Self { subject, ok: true, verified_files: None, faults: Vec::new(), warnings: Vec::new() }
    }

    fn add(&mut self, rule: Rule, file: &str, line: Option<usize>, message: impl Into<String>) {
        self.ok &= !rule.is_fault();
        let remarks = if rule.is_fault() { &mut self.faults } else { &mut self.warnings };
        let remark = Remark { rule, file: file.into(), line, message: message.into() };
        let recent = remarks.iter().rev().take_while(|other| other.file == file).filter(|other| other.rule == rule);
        let said: Vec<&Remark> = recent.collect();
        if said.len() < MAX_ALIKE && !said.contains(&&remark) {
            remarks.push(remark);
        }
    }

    fn report(&mut self, report: &Report) {
        let mut add = |rule, message: &str| self.add(rule, REPORT_FILE, None, message);
        if report.revision.is_none() {
            add(Rule::MissingCommit, "The run names no commit. Run again in a git repository.");
        } else if report.dirty {
            add(Rule::DirtyTree, "The tested files differ from the commit. Commit them, or run with --revision.");
        }
        if report.attempts.is_empty() {
            add(Rule::NothingToRun, "The run made no attempt, so it shows neither the bug nor its absence.");
        }
        if report.image.as_ref().is_some_and(|image| image.digest.is_none() && report.dockerfile.is_none()) {
            add(Rule::UnpinnedImage, "The image came from no registry, so nobody else can pull it by its digest.");
        }
    }

    fn expectation(&mut self, file: &str, text: &str) {
        let expect = match Expect::parse(text) {
            Ok(expect) => expect,
            Err(error) => {
                let (message, _) = secrets::masked(&format!("This line {}.", error.problem));
                return self.add(Rule::Damaged, file, Some(error.line), message);
            }
        };
        let mut add = |rule, message: &str| self.add(rule, file, None, message);
        match &expect.sha {
            None => add(Rule::MissingCommit, "It has no `sha`. Add the commit, as `git rev-parse HEAD` prints it."),
            Some(sha) if !pattern!("^", COMMIT, "$").is_match(sha) => {
                add(Rule::MissingCommit, "Its `sha` is no commit's id, and a name can move. Use `git rev-parse`.");
            }
            Some(_) => {}
        }
        if expect.expected_exit.is_none() {
            add(Rule::MissingExitCode, "It has no `expected_exit`. Add the exit code that the bug gives.");
        }
        if expect.command.is_empty() {
            add(Rule::NothingToRun, "It has no `command`. Add the line that shows the bug.");
        }
    }

    /// `is_recipe` says that somebody is meant to follow the text.
    fn lines(&mut self, file: &str, text: &str, is_recipe: bool) {
        let lines = (1..).zip(text.lines()).flat_map(|(number, line)| line.split('\r').map(move |part| (number, part)));
        for (number, line) in lines {
            let (line, secrets) = secrets::masked(line);
            for kind in secrets {
                let message = format!("This looks like a secret ({kind}). Remove it, and revoke it if it is real.");
                self.add(Rule::Secret, file, Some(number), message);
            }
            for (rule, message) in lint::remarks(&line, is_recipe) {
                self.add(rule, file, Some(number), message);
            }
        }
    }
}
