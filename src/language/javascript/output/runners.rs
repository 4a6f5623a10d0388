//! The reports of `node --test` (TAP and spec), Jest, Vitest and Mocha.

use std::collections::HashSet;

use super::trace::{failure, frame, heading, message_and_stack};
use crate::verdict::Failure;

pub fn failures(lines: &[&str]) -> Vec<Failure> {
    // The line that opens the account of one failed test. Each runner has its group.
    let failed = pattern!(
        r"^(?:not ok [0-9]+ (?:- )?(?<tap>.+)",
        r"|✖ (?<spec>.+) \([0-9.]+ms\)",
        r"|● (?<jest>.+)",
        r"|FAIL +(?:\S+ +){0,2}?\S+\.[cm]?[jt]sx? (?:> |\[ )(?<vitest>.+?)(?: \])?",
        r"|[0-9]+\) (?<mocha>.+))$"
    );
    let is_mocha_summary = |line: &&str| line.trim().strip_suffix(" failing").is_some_and(|n| n.parse::<u32>().is_ok());
    let mocha_from = lines.iter().position(is_mocha_summary).unwrap_or(lines.len());
    let starts: Vec<_> = (lines.iter().enumerate())
        .filter(|(_, line)| line.trim_start().starts_with(|c: char| "n✖●F".contains(c) || c.is_ascii_digit()))
        .filter_map(|(at, line)| Some((at, failed.captures(line.trim())?)))
        .filter(|(at, found)| found.name("mocha").is_none() || *at > mocha_from)
        .collect();
    let mut listed = HashSet::new();
    let (mut failures, mut last) = (Vec::new(), 0);
    for (index, (at, found)) in starts.iter().enumerate() {
        // Vitest lists the tests that have the same error together, above it.
        let is_merged = |pair: &&[(usize, regex::Captures)]| {
            pair[1].0 == pair[0].0 + 1 && pair.iter().all(|(_, found)| found.name("vitest").is_some())
        };
        last = last.max(index);
        last += starts[last..].windows(2).take_while(is_merged).count();
        let body = &lines[starts[last].0 + 1..starts.get(last + 1).map_or(lines.len(), |next| next.0)];
        let name = found.iter().skip(1).flatten().next().map_or("", |name| name.as_str());
        let read = if found.name("tap").is_some() {
            tap(name, body)
        } else if found.name("mocha").is_some() {
            mocha(name, body)
        } else {
            account(
                name,
                indented_under(lines[*at], body, found.name("vitest").is_none()),
                found.name("jest").is_some(),
            )
        };
        // The spec reporter and Jest repeat their failures at the end.
        failures.extend(read.filter(|failure| listed.insert((failure.test.clone(), failure.message.clone()))));
    }
    failures
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn indented_under<'a>(title: &str, body: &'a [&'a str], applies: bool) -> &'a [&'a str] {
    let ends = |line: &&str| applies && !line.trim().is_empty() && indentation(line) <= indentation(title);
    &body[..body.iter().position(ends).unwrap_or(body.len())]
}

/// An error with its stack. Jest leaves out the type of a plain `Error` and of a failed expectation.
pub fn account(test: &str, body: &[&str], may_lack_type: bool) -> Option<Failure> {
    let at = body.iter().position(|line| !line.trim().is_empty())?;
    let named = heading(body[at]);
    let (message, frames) = message_and_stack(named.map_or(body[at].trim(), |named| named.1), &body[at + 1..]);
    if named.is_none() && (!may_lack_type || frames.is_empty() || test == "Console") {
        return None;
    }
    let message = if frames.is_empty() { message.lines().next().unwrap_or_default() } else { &message };
    Some(Failure { test: Some(test.into()), ..failure(named.map(|named| named.0), message, frames) })
}

/// Mocha spreads a test's name over one line for each suite, and ends it with a colon.
fn mocha(first: &str, body: &[&str]) -> Option<Failure> {
    let more = if first.ends_with(':') { 0 } else { body.iter().position(|line| line.ends_with(':'))? + 1 };
    let name: Vec<&str> = std::iter::once(first).chain(body[..more].iter().map(|line| line.trim())).collect();
    account(name.join(" ").trim_end_matches(':'), &body[more..], false)
}

/// A test point whose YAML block has the fields of `node --test`.
fn tap(test: &str, body: &[&str]) -> Option<Failure> {
    let opening = body.first().filter(|line| line.trim() == "---")?;
    let block = &body[..body.iter().position(|line| *line == opening.replace("---", "...")).unwrap_or(body.len())];
    let field = |key: &str| {
        let at =
            block.iter().position(|line| line.get(indentation(opening)..).is_some_and(|line| line.starts_with(key)))?;
        let value = block[at].trim().strip_prefix(key)?.trim();
        Some(if value.starts_with('|') {
            indented_under(block[at], &block[at + 1..], true)
                .iter()
                .map(|line| line.trim())
                .collect::<Vec<_>>()
                .join("\n")
        } else {
            value.get(1..value.len().saturating_sub(1)).unwrap_or(value).replace(r"\\", r"\")
        })
    };
    if field("failureType:")? == "subtestsFailed" || test.contains("# TODO") {
        return None;
    }
    let frames: Vec<_> =
        field("stack:").unwrap_or_default().lines().filter_map(|line| frame(&format!("at {line}"))).collect();
    let unnamed = match field("code:").as_deref() {
        Some("ERR_ASSERTION") => Some("AssertionError"),
        _ if frames.is_empty() => None,
        _ => Some("Error"),
    };
    let read = failure(field("name:").as_deref().or(unnamed), &field("error:")?, frames);
    Some(Failure { test: Some(test.into()), ..read })
}

pub fn tests_run(lines: &[&str]) -> Option<u32> {
    let summary = pattern!(
        r"^(?:[#ℹ] (?:pass|fail) +[0-9]+",
        r"|Tests:? +(?:[0-9]+ (?:expected )?[a-z]+(?:, | \| )?)+(?: \([0-9]+\))?",
        r"|[0-9]+ passing \([0-9]+m?s?\)|[0-9]+ failing)$"
    );
    let count = |found: regex::Captures| found.get(1).or(found.get(2))?.as_str().parse::<u32>().ok();
    let summaries = lines
        .iter()
        .map(|line| line.trim())
        .filter(|line| ["pass", "fail", "Tests"].iter().any(|word| line.contains(word)) && summary.is_match(line));
    summaries
        .map(|line| {
            pattern!(r"([0-9]+) (?:pass|fail|expected fail)|^[#ℹ] (?:pass|fail) +([0-9]+)")
                .captures_iter(line)
                .filter_map(count)
                .fold(0, u32::saturating_add)
        })
        .reduce(u32::saturating_add)
}
