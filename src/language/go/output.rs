//! Reads panics and fatal errors with their stacks, the results of `go test`, and the compiler's errors.

use std::collections::BTreeMap;

use crate::language::Printed;
use crate::verdict::{Failure, FailureKind, Frame, Obstacle, Origin};

/// How many lines of a message are kept.
const MESSAGE_LINES: usize = 12;

pub fn read(text: &str) -> Printed {
    let lines: Vec<&str> = text.lines().map(str::trim_end).collect();
    let failures = [crashes(&lines), failed_tests(&lines), compiler_errors(&lines)].concat();
    let obstacle = lines.iter().find_map(|line| missing_package(line));
    Printed { failures, tests_run: tests_run(&lines), obstacle, ..Printed::default() }
}

fn frame(file: &str, line: &str, function: Option<String>) -> Frame {
    Frame { file: file.into(), line: line.parse().ok(), function, origin: Origin::Elsewhere }
}

fn is_goroutine(line: &str) -> bool {
    line.trim_start().starts_with("goroutine ") && line.ends_with("]:")
}

/// The stack of each goroutine in a dump.
pub fn stacks(lines: &[&str]) -> Vec<Vec<Frame>> {
    lines.split(|line| is_goroutine(line)).map(stack).filter(|frames| !frames.is_empty()).collect()
}

fn stack(lines: &[&str]) -> Vec<Frame> {
    let place_form = pattern!(r"^\s*(\S.*?\.(?:go|s)):(\d+)(?: \+0x\w+.*| fp=.*| \(0x\w+\))?$");
    let pairs = lines.windows(2).take_while(|pair| !pair[0].trim_start().starts_with("created by "));
    let mut frames: Vec<Frame> = pairs
        .filter_map(|pair| {
            place_form.captures(pair[1]).map(|place| frame(&place[1], &place[2], Some(function(pair[0]))))
        })
        .collect();
    // What lies above the last call of `panic` only caught it and raised it again.
    let raised = frames.iter().rposition(|frame| matches!(frame.function.as_deref(), Some("panic" | "gopanic")));
    frames.drain(..raised.map_or(0, |at| at + 1));
    frames
}

/// `(*Pager).Page` of `example.com/pager.(*Pager).Page(0xc000010000, {0x1, 0x2})`.
fn function(call: &str) -> String {
    let name = call.trim().rsplit_once('(').filter(|_| call.ends_with(')')).map_or(call.trim(), |(name, _)| name);
    let name = name.replace("[...]", "");
    let name = name.rsplit('/').next().unwrap_or_default();
    name.split_once('.').map_or(name, |(_, inside)| inside).into()
}

fn heading(line: &str) -> Option<Failure> {
    let line = line.trim_start();
    if let Some(message) = line
        .strip_prefix("panic: ")
        .or_else(|| line.split_once("http: panic serving ")?.1.split_once(": ").map(|(_, rest)| rest))
    {
        let kind = if message.starts_with("test timed out") { FailureKind::Timeout } else { FailureKind::Panic };
        return Some(Failure::new(kind, None, message.split(" [recovered").next().unwrap_or_default()));
    }
    // C compilers and others say "fatal error" too, so it counts only in the runtime's own words or above a stack.
    let message = line.strip_prefix("fatal error: ")?;
    let kind = if message.contains("out of memory") { FailureKind::ResourceFailure } else { FailureKind::RuntimeError };
    Some(Failure::new(kind, None, message))
}

/// The last one first.
pub fn crashes(lines: &[&str]) -> Vec<Failure> {
    let mut starts: Vec<(usize, Failure)> =
        lines.iter().enumerate().filter_map(|(at, line)| Some((at, heading(line)?))).collect();
    // A panic that was raised again is printed once more, right below the first.
    let mut previous = None;
    starts.retain(|(at, _)| previous.replace(*at).is_none_or(|previous| previous + 1 != *at));
    let mut found = Vec::new();
    let mut end = lines.len();
    for (start, mut failure) in starts.into_iter().rev() {
        let below = &lines[start + 1..end];
        end = start;
        let mut all = stacks(below);
        if all.len() > 1 && below.contains(&"runtime stack:") {
            all.remove(0);
        }
        let is_runtimes = ["all goroutines", "concurrent map", "stack overflow", "sync: "]
            .iter()
            .any(|words| failure.message.starts_with(words));
        if all.is_empty() && lines[start].contains("fatal error: ") && !is_runtimes {
            continue;
        }
        failure.frames = all.into_iter().next().unwrap_or_default();
        failure.test = start.checked_sub(1).and_then(|above| failed_test(lines[above])).map(Into::into);
        found.push(failure);
    }
    found
}

fn failed_test(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix("--- FAIL: ")?.split(' ').next()
}

/// A test's log lines follow its `--- FAIL` line, or with `-v` its `=== RUN` line.
pub fn failed_tests(lines: &[&str]) -> Vec<Failure> {
    let (mut failed, mut logs) = (Vec::new(), BTreeMap::<&str, (Vec<Frame>, Vec<&str>)>::new());
    let (mut current, mut continues) = (None, false);
    for (at, line) in lines.iter().enumerate() {
        if let Some(name) = failed_test(line) {
            let panicked = lines.get(at + 1).is_some_and(|next| next.starts_with("panic: "));
            failed.push((name, panicked));
            (current, continues) = (Some(name), name.starts_with("Example"));
        } else if line.starts_with("=== ") || line.trim_start().starts_with("--- ") || line.starts_with("FAIL") {
            (current, continues) = (line.split_whitespace().nth(2), false);
        } else if let Some(name) = current {
            let (frames, said) = logs.entry(name).or_default();
            if let Some(logged) = pattern!(r"^\s+(\S+\.go):(\d+):(?: (.*))?$").captures(line) {
                frames.push(frame(&logged[1], &logged[2], None));
                said.extend(logged.get(3).map(|text| text.as_str().trim()));
                continues = true;
            } else if continues && (line.starts_with([' ', '\t']) || name.starts_with("Example")) {
                said.push(line.trim());
            }
        }
    }
    let parents: std::collections::BTreeSet<&str> =
        failed.iter().filter_map(|(name, _)| Some(name.rsplit_once('/')?.0)).collect();
    let failure = |&(name, panicked): &(&str, bool)| {
        let (frames, said) = logs.remove(name).unwrap_or_default();
        let message = said.into_iter().take(MESSAGE_LINES).collect::<Vec<_>>().join("\n");
        let speaks_for_itself = !frames.is_empty() || !(panicked || parents.contains(name));
        let failure = Failure::new(FailureKind::FailingTest, None, message.trim());
        speaks_for_itself.then(|| Failure {
            frames: frames.into_iter().take(1).collect(),
            test: Some(name.into()),
            ..failure
        })
    };
    failed.iter().filter_map(failure).collect()
}

fn compiler_errors(lines: &[&str]) -> Vec<Failure> {
    let failure = |found: regex::Captures| Failure {
        frames: vec![frame(&found[1], &found[2], None)],
        ..Failure::new(FailureKind::CompilerError, None, &found[3])
    };
    lines
        .iter()
        .filter(|line| line.contains(".go:"))
        .filter_map(|line| pattern!(r"^(?:vet: )?(\S+\.go):(\d+):\d+: (.+)$").captures(line))
        .map(failure)
        .collect()
}

/// Without `-v` only failed tests are named, so each package that passed counts as one test.
pub fn tests_run(lines: &[&str]) -> Option<u32> {
    let package =
        pattern!(r"^(?:ok  ?\s+\S+\s+(?:[\d.]+s|\(cached\))|\?\s+\S+\s+\[no test files\]|testing: warning: no tests)");
    let count =
        |starts: &[&str]| lines.iter().filter(|line| starts.iter().any(|start| line.starts_with(start))).count();
    let packages: Vec<&&str> =
        lines.iter().filter(|line| line.starts_with(['o', '?', 't']) && package.is_match(line)).collect();
    let (named, is_verbose) = (count(&["--- PASS: ", "--- FAIL: "]), count(&["=== RUN "]) > 0);
    let passed = packages.iter().filter(|line| !is_verbose && !line.contains("no test")).count();
    (named > 0 || is_verbose || !packages.is_empty()).then(|| u32::try_from(named + passed).unwrap_or(u32::MAX))
}

fn missing_package(line: &str) -> Option<Obstacle> {
    let missing = pattern!(
        r"(?:no required module provides|cannot find module providing|missing go\.sum entry for module providing) package ([^\s;:]+)",
        r#"|cannot find package "([^"]+)" in"#,
        r"|^(?:go: |\S+\.go:\d+:\d+: )(\S+@v\S+): (?:Get |module lookup disabled|missing go\.sum|reading file)",
        r"|^\S+\.go:\d+:\d+: (module) lookup disabled by GOPROXY=off",
        r"|package (\S+) is not in (?:GOROOT|std)",
    );
    let may_miss = ["package ", "@v", "GOPROXY"].iter().any(|word| line.contains(word));
    let name = may_miss.then(|| missing.captures(line))??.iter().skip(1).flatten().next()?.as_str();
    Some(Obstacle::MissingDependency(if name == "module" { "a module that go.mod requires" } else { name }.into()))
}
