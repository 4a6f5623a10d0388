//! Reads pytest's failures, and the number of tests that pytest or unittest ran.

use std::collections::{BTreeMap, BTreeSet};

use super::output::{error_line, exception, frame, tracebacks};
use crate::verdict::{Failure, FailureKind};

pub fn pytest_failures(lines: &[&str]) -> Vec<Failure> {
    let heading = pattern!(r"^_+ (?:ERROR (?:at \w+ of|collecting) )?([^_ ].*?|_\w.*?) _+$");
    let mut starts: Vec<(usize, Option<&str>)> = vec![(0, None)];
    let headings = lines
        .iter()
        .enumerate()
        .filter(|(_, line)| line.starts_with('_'))
        .filter_map(|(at, line)| Some((at, Some(heading.captures(line)?.get(1)?.as_str()))));
    starts.extend(headings);
    let mut failures = Vec::new();
    for (number, &(start, test)) in starts.iter().enumerate() {
        let section = &lines[start..starts.get(number + 1).map_or(lines.len(), |next| next.0)];
        let section = &section[..section.iter().position(|line| line.contains("- Captured ")).unwrap_or(section.len())];
        let mut found = section_failures(section);
        if found.is_empty() && test.is_some() {
            found = tracebacks(section);
        }
        failures.extend(found.into_iter().map(|failure| Failure { test: test.map(Into::into), ..failure }));
    }
    add_summary(&mut failures, lines);
    failures
}

/// Of chained errors, the last comes first.
fn section_failures(section: &[&str]) -> Vec<Failure> {
    let is_link =
        |line: &&str| line.starts_with("During handling of the") || line.starts_with("The above exception was");
    section.split(is_link).rev().filter_map(one_error).collect()
}

fn one_error(lines: &[&str]) -> Option<Failure> {
    lines.iter().find(|line| line.starts_with("E  "))?;
    let (mut frames, mut explained, mut function, mut named) = (Vec::new(), Vec::new(), None, None);
    for line in lines {
        if let Some(text) = line.strip_prefix("E  ") {
            explained.push(text.trim());
        } else if let Some(place) = pattern!(r"^(\S.*?\.pyx?):(\d+):(?: in (\S+)| ([\w.]+))?$").captures(line) {
            let name = place.get(3).map(|name| name.as_str());
            frames.push(frame(&place[1], Some(&place[2]), name.or(function.take())));
            named = place.get(4).map(|name| name.as_str());
        } else if let Some(definition) = pattern!(r"^[> ]   (?:async )?def ([\w[:^ascii:]]+)").captures(line) {
            function = function.or(definition.get(1).map(|name| name.as_str()));
        }
    }
    let first = *explained.first()?;
    let mut failure = if first.starts_with("assert ") {
        exception("AssertionError", first)
    } else {
        let typed =
            error_line(first, frames.is_empty()).or_else(|| explained.iter().find_map(|line| error_line(line, true)));
        let untyped = || Failure::new(FailureKind::FailingTest, named, first);
        typed.or_else(|| (!frames.is_empty() || first.starts_with("fixture ")).then(untyped))?
    };
    failure.frames = frames.into_iter().rev().collect();
    Some(failure)
}

/// A line of the short summary.
struct Listed<'a> {
    /// In full, and as the heading of its section has it.
    test: String,
    heading: String,
    said: &'a str,
}

fn listed(line: &str) -> Option<Listed<'_>> {
    // A subtest's description comes before its test here, and after it in a heading.
    let summary_form = pattern!(r"^(?:FAILED|ERROR|SUBFAILED([(\[].*?[)\]])) (\S+\.py(?:::(.+?))?)(?: - (.*))?$");
    let is_listed = ["FAILED ", "ERROR ", "SUBFAILED"].iter().any(|start| line.starts_with(start));
    let found = is_listed.then(|| summary_form.captures(line))??;
    let subtest = found.get(1).map(|description| format!(" {}", description.as_str())).unwrap_or_default();
    let short = found.get(3).map_or(&found[2], |name| name.as_str()).replace("::", ".");
    let said = found.get(4).map_or("", |said| said.as_str());
    Some(Listed { test: format!("{}{subtest}", &found[2]), heading: short + &subtest, said })
}

/// The short summary has each test's full name, and with `--tb=no` all that there is of its error.
fn add_summary(failures: &mut Vec<Failure>, lines: &[&str]) {
    let mut detailed: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (at, failure) in failures.iter().enumerate() {
        detailed.entry(failure.test.clone().unwrap_or_default()).or_default().push(at);
    }
    let mut seen = BTreeSet::new();
    let only_holds_others = |said: &str| said.starts_with("contains ") && said.contains(" failed sub");
    let all = lines.iter().filter_map(|line| listed(line)).filter(|one| !only_holds_others(one.said));
    for Listed { test, heading, said } in all.filter(|one| seen.insert(one.test.clone())) {
        let test = Some(test);
        if let Some(places) = detailed.remove(&heading) {
            places.into_iter().for_each(|at| failures[at].test.clone_from(&test));
            continue;
        }
        let asserted = said.starts_with("assert ").then(|| exception("AssertionError", said));
        let failure = asserted.or_else(|| error_line(said, true));
        failures
            .push(Failure { test, ..failure.unwrap_or_else(|| Failure::new(FailureKind::FailingTest, None, said)) });
    }
}

pub fn tests_run(lines: &[&str]) -> Option<u32> {
    let pytest = pattern!(
        r"^(?:=+ )?(no tests ran|\d+ [a-z ]+(?:, \d+ [a-z ]+)*) in [\d.]+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$"
    );
    let unittest = pattern!(r"^Ran (\d+) tests? in [\d.]+s$");
    let number = |form: &regex::Regex, line: &str| form.captures(line)?[1].parse::<u32>().ok();
    let is_timed = |line: &str| line.contains(" in ") && line.ends_with(['s', ')', '=']);
    let counts = lines.iter().enumerate().filter(|(_, line)| is_timed(line)).filter_map(|(at, line)| {
        if let Some(ran) = number(unittest, line) {
            let skipped = lines
                .iter()
                .skip(at)
                .take(3)
                .find_map(|line| number(pattern!(r"^(?:OK|FAILED) \(.*skipped=(\d+)"), line));
            return Some(ran.saturating_sub(skipped.unwrap_or(0)));
        }
        let summary = pytest.captures(line)?;
        let outcomes: Vec<(&str, &str)> = summary[1].split(", ").filter_map(|part| part.split_once(' ')).collect();
        let known = ["passed", "failed", "tests ran", "skipped", "deselected", "xfailed", "xpassed", "error", "errors"];
        let ran = outcomes.iter().filter(|(_, outcome)| known[..2].contains(outcome));
        let ran: u32 = ran.filter_map(|(count, _)| count.parse().ok()).fold(0, u32::saturating_add);
        // pytest counts each failed subtest besides its test, so mending one would look like losing a test.
        let above = lines[..at].iter().rev().take_while(|line| !line.starts_with("====") && !pytest.is_match(line));
        let ran = ran.saturating_sub(above.filter(|line| line.starts_with("SUBFAILED")).count() as u32);
        outcomes.iter().any(|(_, outcome)| known.contains(outcome)).then_some(ran)
    });
    counts.reduce(u32::saturating_add)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As pytest 9.2 prints them.
    const SECTIONS: &str = "\
_________________________ T.test_u [a - b] (i=1) __________________________
test_s.py:6: in test_u
    self.assertEqual(i, 0)
E   AssertionError: 1 != 0
_________________________________ test_p [msg] _________________________________
test_s.py:17: in test_p
    int(text)
E   ValueError: invalid literal
____________________________________ test_p ____________________________________
contains 1 failed subtest
";
    const SUMMARY: &str = "\
=========================== short test summary info ============================
SUBFAILED[a - b] (i=1) test_s.py::T::test_u - AssertionError: 1 != 0
SUBFAILED[msg] test_s.py::test_p - ValueError: invalid literal
FAILED test_s.py::test_p - contains 1 failed subtest
3 failed, 1 passed, 3 subtests passed in 0.05s
";

    #[test]
    fn a_failed_subtest_has_its_file_and_its_error_with_or_without_a_traceback() {
        for text in [format!("{SECTIONS}{SUMMARY}"), SUMMARY.into()] {
            let lines: Vec<&str> = text.lines().collect();
            let line = |one: Failure| format!("{}: {} {}", one.test.unwrap(), one.type_name.unwrap(), one.message);
            assert_eq!(
                pytest_failures(&lines).into_iter().map(line).collect::<Vec<_>>(),
                [
                    "test_s.py::T::test_u [a - b] (i=1): AssertionError 1 != 0",
                    "test_s.py::test_p [msg]: ValueError invalid literal"
                ]
            );
            assert_eq!(tests_run(&lines), Some(2));
        }
    }
}
