//! Reads what Rust programs, `cargo test` and rustc print.

use crate::language::Printed;
use crate::verdict::{Failure, FailureKind, Frame, Obstacle};

const MESSAGE_LINES: usize = 40;

pub fn read(text: &str) -> Printed {
    let summary = pattern!(r"test result: (?:ok|FAILED)\. ([0-9]+) passed; ([0-9]+) failed");
    let lines: Vec<&str> = text.lines().collect();
    let summaries =
        lines.iter().filter(|line| line.contains("test result: ")).flat_map(|line| summary.captures_iter(line));
    let counts = summaries.flat_map(|found| [found[1].parse().ok(), found[2].parse().ok()]);
    let mut failures = aborts(text);
    failures.extend(panics(&lines));
    failures.extend(compiler_errors(&lines));
    let obstacle = missing_crate(text, &failures);
    Printed { failures, tests_run: counts.flatten().reduce(u32::saturating_add), obstacle, ..Printed::default() }
}

/// Ends that unwind nothing.
pub fn aborts(text: &str) -> Vec<Failure> {
    let abort_form = pattern!(
        r"thread '[^'\n]*'(?: \([0-9]+\))? has overflowed its stack|(memory allocation of [0-9]+ bytes failed)"
    );
    let abort = |found: regex::Captures| match found.get(1) {
        Some(message) => Failure::new(FailureKind::ResourceFailure, None, message.as_str()),
        None => Failure::new(FailureKind::Crash, Some("stack overflow"), "thread has overflowed its stack"),
    };
    let may_abort = text.contains("overflowed") || text.contains("allocation");
    may_abort.then(|| abort_form.captures(text)).flatten().map(abort).into_iter().collect()
}

pub fn panic(message: &str, frames: Vec<Frame>) -> Failure {
    let is_assertion = message.starts_with("assertion failed") || message.starts_with("assertion `");
    Failure {
        frames,
        ..Failure::new(FailureKind::Panic, Some(if is_assertion { "assertion" } else { "panic" }), message.trim())
    }
}

/// `src/lib.rs:3:5`, with or without its column.
pub fn place(text: &str) -> Option<Frame> {
    let found = pattern!(r"^(.+?):([0-9]+)(?::[0-9]+)?:?$").captures(text.trim())?;
    Some(Frame { file: found[1].into(), line: found[2].parse().ok(), ..Frame::default() })
}

/// Panics in the order of printing, since later ones follow from the first, and tests that failed without one.
pub fn panics(lines: &[&str]) -> Vec<Failure> {
    let panicked_form = pattern!(r"(?:thread '[^']*'(?: \([0-9]+\))? |^\s*)panicked at (.*)");
    let is_start =
        |line: &str| (line.contains("panicked at") && panicked_form.is_match(line)) || line.starts_with("---- ");
    let starts: Vec<usize> = (0..lines.len()).filter(|&at| is_start(lines[at])).collect();
    let mut failures = Vec::new();
    let mut test = None;
    for (index, &at) in starts.iter().enumerate() {
        let body = &lines[at + 1..starts.get(index + 1).copied().unwrap_or(lines.len())];
        let failure = if let Some(found) = panicked_form.captures(lines[at]) {
            one_panic(found[1].trim_end(), body)
        } else {
            test = pattern!(r"^---- (.+) stdout ----$").captures(lines[at]).map(|found| found[1].to_owned());
            let reason =
                body.iter().find(|line| line.starts_with("Error: ") || line.starts_with("note: test did not panic"));
            test.as_ref().and(reason).map(|line| Failure::new(FailureKind::FailingTest, None, *line))
        };
        failures.extend(failure.map(|failure| Failure { test: test.clone(), ..failure }));
        test = test.filter(|_| !body.iter().any(|line| line.starts_with("test result:")));
    }
    failures
}

/// Before Rust 1.73 the message stands in quotes before the place. Since then it has the lines after it.
fn one_panic(heading: &str, body: &[&str]) -> Option<Failure> {
    let ends =
        |line: &str| ["note: ", "stack backtrace:", "error: "].iter().any(|start| line.trim_start().starts_with(start));
    let more = body.iter().copied().take(MESSAGE_LINES).take_while(|line| !ends(line));
    let (message, origin) = if let Some(quoted) = heading.strip_prefix('\'') {
        let mut message = String::new();
        let origin = std::iter::once(quoted).chain(more).find_map(|line| {
            let closed = line.rsplit_once("', ").and_then(|(text, rest)| Some((text, place(rest)?)));
            message += closed.as_ref().map_or(line, |(text, _)| text);
            message += "\n";
            closed.map(|(_, origin)| origin)
        });
        let cut = quoted.rsplit_once('\'').map_or(quoted, |(text, _)| text);
        (if origin.is_some() { message } else { cut.into() }, origin)
    } else {
        (more.take_while(|line| !line.trim().is_empty()).collect::<Vec<_>>().join("\n"), Some(place(heading)?))
    };
    let trace = body.iter().position(|line| line.trim() == "stack backtrace:").map(|at| backtrace(&body[at + 1..]));
    Some(panic(&message, with_origin(trace.unwrap_or_default(), origin)))
}

/// A build without debug information has no places in its backtrace, but the panic has its own.
pub fn with_origin(mut frames: Vec<Frame>, origin: Option<Frame>) -> Vec<Frame> {
    let ends_in = |whole: &Frame, part: &Frame| whole.file.ends_with(part.file.trim_start_matches("./"));
    let is_same = |a: &Frame, b: &Frame| a.line == b.line && (ends_in(a, b) || ends_in(b, a));
    let origin = origin.filter(|origin| !frames.iter().any(|frame| is_same(frame, origin)));
    frames.splice(0..0, origin);
    frames
}

/// The frames at the start of `lines`, without those that only raise or print the panic.
pub fn backtrace(lines: &[&str]) -> Vec<Frame> {
    let function_form = pattern!(r"^\s*[0-9]+: +(?:0x[0-9a-f]+ - )?(.+?)(?:::h[0-9a-f]{16})?$");
    let mut frames: Vec<Frame> = Vec::new();
    for line in lines {
        if let Some(found) = function_form.captures(line) {
            frames.push(Frame { function: Some(found[1].into()), ..Frame::default() });
        } else if let (Some(at), Some(frame)) = (line.trim().strip_prefix("at ").and_then(place), frames.last_mut()) {
            (frame.file, frame.line) = (at.file, at.line);
        } else {
            break;
        }
    }
    let machinery = ["rust_begin_unwind", "::panicking::", "std::backtrace", "std::sys"];
    frames
        .retain(|frame| !machinery.iter().any(|part| frame.function.as_ref().is_some_and(|name| name.contains(part))));
    frames
}

/// Other tools also print `error:` and an arrow, so one of rustc's has a code or points into a Rust file.
fn compiler_errors(lines: &[&str]) -> Vec<Failure> {
    let error = |(at, line): (usize, &&str)| {
        let found = pattern!(r"^\s*error(?:\[(E[0-9]{4})\])?: (.+)").captures(line)?;
        let arrow = lines.get(at + 1).and_then(|next| next.trim().strip_prefix("--> ")).and_then(place);
        let frames: Vec<Frame> = arrow.into_iter().filter(|frame| frame.file.ends_with(".rs")).collect();
        let code = found.get(1).map(|code| code.as_str());
        (code.is_some() || !frames.is_empty())
            .then(|| Failure { frames, ..Failure::new(FailureKind::CompilerError, code, found[2].trim_end()) })
    };
    lines.iter().enumerate().filter(|(_, line)| line.contains("error")).filter_map(error).collect()
}

fn missing_crate(text: &str, failures: &[Failure]) -> Option<Obstacle> {
    let by_cargo = pattern!(
        r"error: (?:no matching package (?:named|found\s+searched package name:)|failed to (?:download|get|select a version for the requirement|load source for dependency)) `([\w-]+)"
    );
    let by_rustc_form = pattern!(
        r"(?:can't find crate for|use of undeclared crate or module|use of unresolved module or unlinked crate) `(\w+)`"
    );
    let by_rustc = || {
        failures
            .iter()
            .any(|failure| failure.kind == FailureKind::CompilerError)
            .then(|| by_rustc_form.captures(text))?
    };
    text.contains("error: ")
        .then(|| by_cargo.captures(text))
        .flatten()
        .or_else(by_rustc)
        .map(|found| Obstacle::MissingDependency(found[1].into()))
}
