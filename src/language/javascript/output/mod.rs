//! Reads what Node, its test runners and the TypeScript compiler print.

mod json;
mod runners;
mod trace;

use super::package::package_of;
use crate::language::Printed;
use crate::verdict::{Failure, FailureKind, Frame, Obstacle};
pub use trace::{failure, frame};

pub fn read(text: &str) -> Printed {
    let lines: Vec<&str> = text.lines().collect();
    let reports = json::reports(&lines);
    let (mut failures, tests_run) = match reports.iter().map(json::JsonReport::tests_run).reduce(u32::saturating_add) {
        None => (runners::failures(&lines), runners::tests_run(&lines)),
        counted => (reports.iter().flat_map(json::JsonReport::failures).collect(), counted),
    };
    // A runner's report holds the same traces, without the names of their tests.
    if failures.is_empty() {
        failures = trace::errors(&lines);
    }
    failures.extend(lines.iter().filter_map(|line| diagnostic(line)));
    let obstacle = failures.iter().find_map(missing_module);
    Printed { failures, tests_run, obstacle, ..Printed::default() }
}

/// A line of `tsc`, plain or pretty.
fn diagnostic(line: &str) -> Option<Failure> {
    let diagnostic_form = pattern!(r"^\s*(?:(\S+?)[(:]([0-9]+)[,:][0-9]+(?:\):| -) )?(?:error )?(TS[0-9]{4,5}): (.+)");
    let found = line.contains("TS").then(|| diagnostic_form.captures(line))??;
    let mut failure = Failure::new(FailureKind::CompilerError, Some(&found[3]), found[4].trim());
    let place =
        |file: regex::Match| Frame { file: file.as_str().into(), line: found[2].parse().ok(), ..Frame::default() };
    failure.frames.extend(found.get(1).map(place));
    Some(failure)
}

/// What an error says could not be imported.
pub fn unresolved(failure: &Failure) -> Option<&str> {
    let unresolved_form =
        pattern!(r#"^(?:Cannot find (?:module|package) '|Failed to (?:resolve import "|load url ))([^'" ]+)"#);
    Some(unresolved_form.captures(&failure.message)?.get(1)?.as_str())
}

pub fn missing_module(failure: &Failure) -> Option<Obstacle> {
    let specifier = unresolved(failure)?;
    let name = if specifier.starts_with(['.', '/']) { specifier } else { package_of(specifier) };
    Some(Obstacle::MissingDependency(name.into()))
}
