//! Errors and their stacks, as V8 prints them.

use crate::verdict::{Failure, FailureKind, Frame};

/// How far a stack may stand from the line that names its error.
const MESSAGE_LINES: usize = 60;

/// One line of a stack. Vitest starts it with an arrow, and TAP with nothing.
pub fn frame(line: &str) -> Option<Frame> {
    let place_form = pattern!(
        r"^(.*(?:\.(?:[cm]?[jt]sx?|vue|svelte)|[>\]])|node:\S+|REPL[0-9]*|repl|\S*/[^/.\s]+)(?:\?\S*)?:([0-9]+):[0-9]+$"
    );
    let line = line.trim().trim_end_matches([' ', '{', ',']);
    let (function, place) = match line.strip_prefix("❯ ") {
        Some(rest) => rest.rsplit_once(' ').unwrap_or(("", rest)),
        None => {
            let rest = line.strip_prefix("at ")?;
            let rest = rest.strip_prefix("async ").unwrap_or(rest);
            rest.strip_suffix(')').and_then(|rest| rest.split_once(" (")).unwrap_or(("", rest))
        }
    };
    let function = function.split(" [as ").next().filter(|name| !name.is_empty()).map(Into::into);
    if ["<anonymous>", "native"].contains(&place) {
        return Some(Frame { file: place.into(), function, ..Frame::default() });
    }
    let found = place_form.captures(place)?;
    Some(Frame { file: found[1].into(), line: found[2].parse().ok(), function, ..Frame::default() })
}

/// The type and the start of the message in `TypeError [CODE]: message`.
pub fn heading(line: &str) -> Option<(&str, &str)> {
    let heading_form = pattern!(
        r"^(?:Uncaught:? (?:\(in promise\) )?|\[cause\]: |Caused by: |.*UnhandledPromiseRejectionWarning: )?",
        r"((?:[A-Z][A-Za-z0-9_$]*)?(?:Error|Exception))(?: \[[A-Za-z0-9_]+\])?(?:: ?(.*))?$"
    );
    let found =
        (line.contains("Error") || line.contains("Exception")).then(|| heading_form.captures(line.trim()))??;
    Some((found.get(1)?.as_str(), found.get(2).map_or("", |message| message.as_str())))
}

/// A thrown error, of the kind that its type and message show.
pub fn failure(type_name: Option<&str>, message: &str, frames: Vec<Frame>) -> Failure {
    let first_line = message.trim().lines().next().unwrap_or_default();
    let is_expectation = first_line.starts_with("expect(");
    let kind = if (is_expectation && first_line.contains("Snapshot("))
        || (first_line.starts_with("Snapshot `") && first_line.ends_with("mismatched"))
    {
        FailureKind::SnapshotMismatch
    } else if is_expectation || type_name.is_some_and(|name| name.ends_with("AssertionError")) {
        FailureKind::AssertionMismatch
    } else if type_name.is_some() {
        FailureKind::Exception
    } else {
        FailureKind::FailingTest
    };
    Failure { frames, ..Failure::new(kind, type_name, message.trim()) }
}

/// The message that starts with `first` and goes on in `rest`, and the stack that follows it.
pub fn message_and_stack(first: &str, rest: &[&str]) -> (String, Vec<Frame>) {
    let excerpt = pattern!(r"^>? *[0-9]+ ?\|");
    let stack = rest.iter().take(MESSAGE_LINES).position(|line| frame(line).is_some());
    let more = rest.iter().take(stack.unwrap_or(MESSAGE_LINES)).map(|line| line.trim());
    let more = more.take_while(|line| !excerpt.is_match(line) && !line.starts_with("Require stack:"));
    let message = std::iter::once(first).chain(more).collect::<Vec<_>>().join("\n");
    let is_stack = |line: &&&str| ["at ", "❯ ", "... "].iter().any(|start| line.trim_start().starts_with(start));
    let frames = rest[stack.unwrap_or(rest.len())..].iter().take_while(is_stack).filter_map(|line| frame(line));
    (message, frames.collect())
}

/// Every error that has a V8 stack or Node's own wording. Python and Java name their errors in the same way.
pub fn errors(lines: &[&str]) -> Vec<Failure> {
    let headings: Vec<_> = lines.iter().enumerate().filter_map(|(at, line)| Some((at, heading(line)?))).collect();
    let mut chains: Vec<Vec<Failure>> = Vec::new();
    for (index, &(at, (type_name, first))) in headings.iter().enumerate() {
        let rest = &lines[at + 1..headings.get(index + 1).map_or(lines.len(), |next| next.0)];
        let (message, mut frames) = message_and_stack(first, rest);
        let message = if frames.is_empty() { first } else { &message };
        if frames.is_empty() {
            frames.extend(rest.iter().map_while(|line| bare_frame(line)));
        }
        let line = lines[at].trim_start();
        if frames.is_empty() && !line.starts_with("Uncaught") && !line.contains("UnhandledPromiseRejection") {
            continue;
        }
        if type_name == "SyntaxError" {
            frames.splice(0..0, lines[at.saturating_sub(4)..at].iter().find_map(|line| source_place(line)));
        }
        let error = failure(Some(type_name), message, frames);
        match chains.last_mut().filter(|_| line.starts_with("[cause]") || line.starts_with("Caused by")) {
            Some(chain) => chain.push(error),
            None => chains.push(vec![error]),
        }
    }
    let out_of_memory = lines.iter().any(|line| line.starts_with("FATAL ERROR:") && line.contains("JavaScript heap"));
    let exhausted = || Failure::new(FailureKind::ResourceFailure, None, "JavaScript heap out of memory");
    // The last error ended the program, and its causes are printed after it.
    out_of_memory.then(exhausted).into_iter().chain(chains.into_iter().rev().flatten()).collect()
}

/// A frame that a reporter cut down to its function.
fn bare_frame(line: &str) -> Option<Frame> {
    let name = line.trim().strip_prefix("at ").filter(|_| line.starts_with(char::is_whitespace))?;
    let is_name = name.chars().all(|c| c.is_alphanumeric() || "_$.".contains(c));
    is_name.then(|| Frame { function: Some(name.into()), ..Frame::default() })
}

/// The `file:line` above a syntax error, whose stack is only the loader's.
fn source_place(line: &str) -> Option<Frame> {
    frame(&format!("at {line}:1")).filter(|place| !place.file.starts_with("node:"))
}
