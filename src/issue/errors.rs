//! Errors as reports show them: whole or cut traces, and names in a sentence.

use super::codebase::Codebase;
use crate::language;
use crate::verdict::{ClaimedFailure, FailureKind, Frame};

const ERROR_TYPE: &str =
    r"(?:[a-z_]\w*\.)*(?:[A-Z]\w*(?:Error|Exception|Warning)|StopIteration|KeyboardInterrupt|InvalidOperation)";

/// Where a trace begins in a text that may start with code.
pub fn trace_start(text: &str) -> Option<usize> {
    let start = pattern!(
        r#"(?m)^(?:\s*Traceback \(most|\s*File ".*", line \d|-{20,}\n.*Traceback|panic: |fatal error: |thread '.*' .*(?:panicked|overflowed)"#,
        r"|error(?:\[E\d+\])?: |(?:Uncaught )?(?:Error|",
        ERROR_TYPE,
        r")(?: \[\w+\])?: |\S+\.[cm]?[jt]s:\d+$|--- FAIL|=+ (?:test session|FAILURES)|",
        &language::any_of(|one| one.trace_starts),
        ")"
    );
    start.find(text).map(|found| found.start())
}

/// The failure in pasted output.
pub fn in_output(text: &str, codebase: &Codebase) -> Option<ClaimedFailure> {
    if !text.contains(char::is_alphabetic) {
        return None;
    }
    let failures = language::read_output(text).unwrapped(|frames| codebase.locate(frames));
    let parsed = failures.into_iter().next().map(|failure| ClaimedFailure {
        kind: Some(failure.kind),
        type_name: failure.type_name.filter(|name| name != "panic"),
        message: Some(failure.message),
        frames: failure.frames,
        ..ClaimedFailure::default()
    });
    let mut failure = parsed.or_else(|| in_cut_trace(text)).or_else(|| of_project(text, codebase))?;
    if failure.frames.is_empty() {
        failure.frames = loose_frames(text);
    }
    codebase.locate(&mut failure.frames);
    // pytest writes such a message in place of none.
    failure.message = failure.message.filter(|message| !message.trim().is_empty() && !message.starts_with("assert "));
    Some(failure)
}

fn in_cut_trace(text: &str) -> Option<ClaimedFailure> {
    let error_line = pattern!(
        r"(?m)^[ \t]*(?:E +|Uncaught |Thrown: |\S+:\d+:? (?:Uncaught )?)?(Error|",
        ERROR_TYPE,
        r")(?: \[\w+\])?(?:: +(.*))?$"
    );
    if let Some(found) = error_line.captures_iter(text).last() {
        return Some(named(Some(&found[1]), found.get(2).map(|message| message.as_str())));
    }
    // As an editor shows an error of TypeScript.
    if text.contains("ts(")
        && let Some(found) = pattern!(r"(?s)^([^\n]+?) *(?:\n.*)?\bts\((\d{4,5})\)").captures(text)
    {
        let kind = Some(FailureKind::CompilerError);
        return Some(ClaimedFailure { kind, ..named(Some(&format!("TS{}", &found[2])), Some(&found[1])) });
    }
    let panic = pattern!(r"(?m)^panic: (.+)|panicked at '(.+)', \S+:\d+|panicked at \S+:\d+:\n(.+)");
    let panic = text.contains("panic").then(|| panic.captures(text)).flatten();
    match panic.and_then(|found| found.iter().skip(1).flatten().next()) {
        Some(message) => Some(ClaimedFailure { kind: Some(FailureKind::Panic), ..named(None, Some(message.as_str())) }),
        None => crash(text),
    }
}

/// An exception whose name does not say that it is one is known by its module: `shop.SoldOut: no stock`.
fn of_project(text: &str, codebase: &Codebase) -> Option<ClaimedFailure> {
    let found = pattern!(r"^((\w+)(?:\.[a-z_]\w*)*\.[A-Z]\w+): (.+)$").captures(text.lines().next_back()?.trim())?;
    codebase.is_named(&found[2]).then(|| named(Some(&found[1]), Some(&found[3])))
}

fn loose_frames(text: &str) -> Vec<Frame> {
    let frame = pattern!(r#"([\w./\\-]+\.py)"?(?:, line |:)(\d+),? in ([\w.<>]+)"#);
    let frame_of = |found: regex::Captures| Frame {
        file: found[1].into(),
        line: found[2].parse().ok(),
        function: Some(found[3].into()),
        ..Frame::default()
    };
    let mut frames: Vec<Frame> = frame.captures_iter(text).map(frame_of).collect();
    frames.reverse();
    frames
}

fn named(type_name: Option<&str>, message: Option<&str>) -> ClaimedFailure {
    let message = message.map(str::trim).filter(|message| !message.is_empty());
    ClaimedFailure {
        type_name: type_name.map(Into::into),
        message: message.map(Into::into),
        ..ClaimedFailure::default()
    }
}

fn crash(text: &str) -> Option<ClaimedFailure> {
    let is_crash = pattern!(r"(?i)\bseg(?:mentation )?fault|\bSIGSEGV\b").is_match(text);
    is_crash.then(|| ClaimedFailure { kind: Some(FailureKind::Crash), ..named(Some("SIGSEGV"), None) })
}

/// The line of a command's output that tells of an error.
pub fn in_command_output(text: &str) -> Option<ClaimedFailure> {
    let line = text.lines().find(|line| pattern!(r"(?i)^(?:[\w.-]+: )?(?:error|fatal)\b.{8}").is_match(line))?;
    Some(named(None, Some(line)))
}

/// Whether the clause that ends in `before` tells what happens, not what should or what does not.
fn is_asserted(before: &str) -> bool {
    let clause = pattern!(r"(?i)\b(?:but|however|yet|now)\b|;|, ").split(before).last().unwrap_or_default();
    let is_denied = pattern!(r"(?i)(?:\b(?:not|no|never|without)|n't)\b(?: \w+){0,3} *`?$").is_match(clause);
    let is_wished = pattern!(r"(?i)\b(?:should|expect(?:ed|ing|s)?|ought|supposed|instead of|rather than|would|could|used to|catch\w*|except|prefer)")
        .is_match(clause);
    let is_unwanted = pattern!(r"(?i)\bshould(?: not|n't| never)\b").is_match(clause);
    is_unwanted || !(is_denied || is_wished)
}

/// The error that a sentence or a comment names.
pub fn in_words(words: &str) -> Option<ClaimedFailure> {
    let may_name_code = words.contains("TS") || words.contains("ts(");
    let code = may_name_code.then(|| pattern!(r"\b(?:TS|ts\()(\d{4,5})\b").captures(words)).flatten();
    if let Some(code) = code.filter(|code| is_asserted(&words[..code.get_match().start()])) {
        let kind = Some(FailureKind::CompilerError);
        return Some(ClaimedFailure { kind, ..named(Some(&format!("TS{}", &code[1])), None) });
    }
    let error = pattern!(r"([`\x22']?)\b(", ERROR_TYPE, r"|Error:|panic:)(?::? *(?:\([\x22']|: *))?");
    let found = error.captures_iter(words).take(5).find(|found| is_asserted(&words[..found.get_match().start()]))?;
    let rest = &words[found.get_match().end()..];
    if pattern!(r"^`? (?:should|would|is (?:expected|not)|isn't|class|object|message)\b|^::").is_match(rest) {
        return None;
    }
    let opener = found[0].trim_end().chars().last().filter(|last| ":\"'".contains(*last));
    let closer = opener.filter(|&mark| mark != ':').or(found[1].chars().next());
    let message = opener.map(|_| match closer {
        Some(mark) => rest.split(mark).next().unwrap_or(rest),
        None => pattern!(r" (?:when|if|while|after|since|because|instead)\b|\n").split(rest).next().unwrap_or(rest),
    });
    let mut failure = named(Some(found[2].trim_end_matches(':')).filter(|&name| name != "panic"), message);
    failure.kind = (&found[2] == "panic:").then_some(FailureKind::Panic);
    Some(failure)
}

/// A message that is quoted with no type: "fails with `bad input`".
pub fn quoted_in_words(words: &str) -> Option<ClaimedFailure> {
    let quoted = pattern!(
        r#"(?i)\b(?:(?:fail|panic|crash|error)\w* with|throws|raises|the error)(?: \w+){0,2}:? (?:`([^`]+)`|"([^"]+)")"#
    );
    let found = words
        .contains(['`', '"'])
        .then(|| quoted.captures(words))?
        .filter(|found| is_asserted(&words[..found.get_match().start()]))?;
    let message = found.get(1).or(found.get(2))?.as_str();
    pattern!(r"^\w+:? \w+:? \S").is_match(message).then(|| named(None, Some(message)))
}

fn says(words: &str, symptom: &regex::Regex) -> bool {
    symptom.find(words).is_some_and(|found| is_asserted(&words[..found.start()]))
}

/// "It panics", "it triggers an assertion" or "it segfaults".
pub fn symptom_in_words(words: &str) -> Option<ClaimedFailure> {
    let symptoms = [
        (FailureKind::Panic, pattern!(r"(?i)\bpanic(?:s|ked|king)?(?:[^\w(!]|$)")),
        (FailureKind::AssertionMismatch, pattern!(r"(?i)\b(?:trigger|trip|hit)\w* (?:an |the )?assert(?:ion)?\b")),
    ];
    let kind = symptoms.into_iter().find(|(_, symptom)| says(words, symptom)).map(|(kind, _)| kind);
    kind.map(|_| ClaimedFailure { kind, ..ClaimedFailure::default() }).or_else(|| crash(words))
}

pub fn tells_of_hang(words: &str) -> bool {
    let hang = pattern!(
        r"(?i)\b(?:hangs?|hanging|hung|freezes?|deadlocks?|(?:infinite|endless)(?:ly)? loop\w*|(?:loops?|runs?|blocks?|spins?|takes) (?:forever|indefinitely|infinitely)",
        r"|(?:gets?|is) stuck|never (?:returns|ends|finishes|terminates|completes)(?:[.,]|$| (?:when|if|on|for|with))|does(?: not|n't) terminate)(?:[^\w(]|$)"
    );
    says(words, hang) && !pattern!(r"(?i)hanging (?:indent|comma|paren)").is_match(words)
}

/// Whether a sentence says that something fails, with or without the error's name.
pub fn tells_of_failure(words: &str) -> bool {
    says(
        words,
        pattern!(
            r"(?i)\b(?:fail\w*|crash\w*|rais(?:es|ed|ing)|throws?|\w*errors?|\w*exceptions?|traceback|panics?|blows? up|breaks|broken?)\b"
        ),
    )
}

/// Whether a sentence asks for an error that does not come.
pub fn is_wanted_in(words: &str) -> bool {
    let demand = pattern!(
        r"(?i)\b(?:should|expect\w*|ought to|must|fails? to) (?:[\w`]+ ){0,4}`?(?:raise|throw|reject|fail|\w*error|\w*exception)",
        r"|silently accept"
    );
    demand.is_match(words) && !pattern!(r"(?i)should(?: not|n't)|\b(?:no|not to|to not|without)\b").is_match(words)
}

/// In a title this is the complaint. Elsewhere it may as well describe a control.
pub fn is_missed_in(words: &str) -> bool {
    pattern!(r"(?i)\bno \w*(?:error|exception)\b|(?:\bnot|n't) (?:raise|throw|reject)").is_match(words)
}

/// The error types that a text names.
pub fn types_in(words: &str) -> impl Iterator<Item = &str> {
    pattern!(ERROR_TYPE).find_iter(words).map(|name| name.as_str())
}

/// Whether the code makes the error up: it raises that type, or holds the message as a literal.
pub fn is_raised_by(failure: &ClaimedFailure, source: &str) -> bool {
    let raising = pattern!(
        r"\b(?:raise |throw |panic!?\(|log\.(?:Fatal|Panic)|errors\.New|unreachable!|assert(?: |!?\()(?:False|false|0)\b).*"
    );
    let type_name = failure.type_name.as_deref().and_then(|name| name.rsplit('.').next());
    let is_message =
        |literal: &str| literal.len() >= 4 && failure.message.as_ref().is_some_and(|text| text.contains(literal));
    raising.find_iter(source).map(|statement| statement.as_str()).any(|statement| {
        let mut literals = statement.split(['"', '\'', '`']).skip(1).step_by(2);
        has_assertion(statement)
            || type_name.is_some_and(|name| name != "panic" && statement.contains(name))
            || literals.any(|literal| is_message(literal.split(['{', '%']).next().unwrap_or(literal).trim()))
    }) || failure.message.as_ref().is_some_and(|text| !has_assertion(source) && source.contains(&format!("\"{text}\"")))
}

pub fn has_assertion(code: &str) -> bool {
    pattern!(r"(?m)^\s*(?:assert\b|(?:self\.)?assert\w+!?\(|expect\(.*\)\.|(?:deep)?[sS]trictEqual\(|require\.\w+\(t|t\.(?:Error|Fatal|is|equal)|", &language::any_of(|one| one.assertions), ")")
        .is_match(code)
}
