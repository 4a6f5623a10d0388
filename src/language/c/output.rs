//! Reads signals, failed assertions, uncaught exceptions, the checkers' reports, compilers' errors and test runners.

use super::{sanitizers, stack};
use crate::language::{Printed, TestState};
use crate::verdict::{Failure, FailureKind, Frame, Obstacle};

const MOST_FAILURES: usize = 20;

pub fn read(text: &str) -> Printed {
    let signs = pattern!(
        r"Sanitizer|==\d+==|SIG[A-Z]|Assertion|terminat|error: |undefined reference|core dumped|#0 |Test +#|[Tt]ests? passed|EXC_BAD|Ok: "
    );
    if !signs.is_match(text) {
        return Printed::default();
    }
    let lines: Vec<&str> = text
        .lines()
        .map(|line| pattern!(r"^\s*(?:==\d+== ?)?\s*").find(line).map_or(line, |mark| &line[mark.end()..]).trim_end())
        .collect();
    let is_valgrinds = text.contains("== ");
    let mut failures: Vec<Failure> = Vec::new();
    for at in 0..lines.len() {
        let (line, below) = (lines[at], &lines[at + 1..]);
        let by_valgrind = || Some(crash(sanitizers::fault_of_valgrind(line, below).filter(|_| is_valgrinds)?));
        let found = by_sanitizer(line)
            .or_else(by_valgrind)
            .or_else(|| assertion(line))
            .or_else(|| exception(line, below))
            .or_else(|| signal(line));
        let Some(mut failure) = found.filter(|_| failures.len() < MOST_FAILURES) else { continue };
        // A summary or a shell's remark repeats what is known.
        let is_echo = line.starts_with("SUMMARY") || line.contains("core dumped");
        if !is_echo || failures.is_empty() {
            let frames = stack::first(below);
            if !frames.is_empty() {
                failure.frames = frames;
            }
            failures.push(failure);
        }
    }
    if failures.is_empty() && pattern!(r"(?i)segmentation fault|segfault|SIGSEGV").is_match(text) {
        let frames = lines.iter().position(|line| line.starts_with("#0 ")).map(|at| stack::first(&lines[at..]));
        failures.extend(frames.map(|frames| Failure { frames, ..crash("SIGSEGV") }));
    }
    failures.extend(lines.iter().filter_map(|line| compiler_error(line)).take(MOST_FAILURES));
    let tests = tests(&lines);
    let failed = tests.iter().filter(|(_, state)| *state == TestState::Failed);
    failures.extend(
        failed
            .map(|(name, _)| Failure { test: Some(name.clone()), ..Failure::new(FailureKind::FailingTest, None, "") }),
    );
    let own = lines.contains(&super::regression::PASSED).then_some(1);
    let ran = tests.iter().filter(|(_, state)| *state != TestState::Skipped).count();
    let obstacle = failures.iter().find_map(|failure| {
        let header =
            pattern!(r"^(\S+): No such file or directory|^'(\S+)' file not found").captures(&failure.message)?;
        Some(Obstacle::MissingDependency(header.iter().skip(1).flatten().next()?.as_str().into()))
    });
    Printed {
        failures,
        tests_run: u32::try_from(ran).ok().filter(|_| !tests.is_empty()).or(own),
        obstacle,
        ..Printed::default()
    }
}

/// It has no message, so that only its kind and its place are compared: sizes and addresses differ with the input.
fn crash(fault: &str) -> Failure {
    Failure::new(FailureKind::Crash, Some(fault), if fault == "stack-overflow" { "stack overflow" } else { "" })
}

fn at(file: &str, line: &str, function: Option<&str>) -> Vec<Frame> {
    vec![Frame {
        file: file.into(),
        line: line.parse().ok(),
        function: function.and_then(stack::function),
        ..Frame::default()
    }]
}

fn by_sanitizer(line: &str) -> Option<Failure> {
    if let Some(found) = line
        .contains("runtime error: ")
        .then(|| pattern!(r"^(\S+\.[chit]\w*):(\d+):\d+: runtime error: (.+)").captures(line))
        .flatten()
    {
        return Some(Failure {
            frames: at(&found[1], &found[2], None),
            ..Failure::new(FailureKind::Crash, Some("undefined-behavior"), &found[3])
        });
    }
    let found = line
        .contains("Sanitizer: ")
        .then(|| pattern!(r"(?:ERROR|WARNING|SUMMARY): \w+Sanitizer: (.+)").captures(line))??;
    let place = pattern!(r" (\S+\.\w+):(\d+)(?::\d+)? in (.+)").captures(&found[1]);
    let frames = place.map(|place| at(&place[1], &place[2], Some(&place[3]))).unwrap_or_default();
    Some(Failure { frames, ..crash(&sanitizers::fault(&found[1])) })
}

/// In the words of glibc, of macOS and Windows, and of musl.
fn assertion(line: &str) -> Option<Failure> {
    let form = pattern!(
        r"(?<file>[^\s:]+\.\w+):(?<line>\d+): (?:(?<function>.*): )?Assertion [`'‘](?<what>.*)['’] failed",
        r"|Assertion failed: (?:\((?<what2>.*)\), function (?<function2>.*)|(?<what3>.*)), file (?<file2>.*), line (?<line2>\d+)",
        r"|Assertion failed: (?<what4>.*) \((?<file4>\S+): (?<function4>\S+): (?<line4>\d+)\)"
    );
    let found = line.contains("Assertion").then(|| form.captures(line))??;
    let part = |name: &str| {
        ["", "2", "3", "4"].iter().find_map(|form| found.name(&format!("{name}{form}"))).map(|part| part.as_str())
    };
    let failure = Failure::new(FailureKind::AssertionMismatch, None, format!("Assertion `{}' failed", part("what")?));
    Some(Failure { frames: at(part("file")?, part("line")?, part("function")), ..failure })
}

fn exception(line: &str, below: &[&str]) -> Option<Failure> {
    let form = pattern!(
        r"terminate called after throwing an instance of '(.+)'|terminating (?:due to|with) uncaught exception of type (.+?)(?:: (.*))?$"
    );
    let found = line.contains("terminat").then(|| form.captures(line))??;
    let said = below.first().and_then(|next| next.strip_prefix("what():")).or(found.get(3).map(|said| said.as_str()));
    let name = found.get(1).or(found.get(2))?.as_str();
    let name = if name.contains('<') { stack::function(name)? } else { name.into() };
    Some(Failure::new(FailureKind::Exception, Some(&name), said.unwrap_or_default().trim()))
}

fn signal(line: &str) -> Option<Failure> {
    let told = pattern!(
        r"(?:received signal|terminated with signal|stop reason = signal|default action of signal \d+ \(|^Stack at) ?(SIG(?:SEGV|ABRT|FPE|BUS|ILL|ALRM))"
    );
    let name = match line {
        _ if line.contains("SIG") => told.captures(line)?.get(1)?.as_str(),
        _ if line.contains("stop reason = EXC_BAD_ACCESS") => "SIGSEGV",
        _ if !line.contains("(core dumped)") => return None,
        _ => {
            let words = [
                ("Segmentation", "SIGSEGV"),
                ("Aborted", "SIGABRT"),
                ("Floating", "SIGFPE"),
                ("Bus error", "SIGBUS"),
                ("Illegal", "SIGILL"),
            ];
            words.into_iter().find(|(word, _)| line.contains(word))?.1
        }
    };
    Some(crash(name))
}

fn compiler_error(line: &str) -> Option<Failure> {
    let form = pattern!(
        r"^(\S+\.(?:c|h|cc|cpp|cxx|hh|hpp|hxx|ipp|tcc)):(\d+):(?:\d+:)? (?:fatal )?error: (.+)|(undefined reference to .+|multiple definition of \S+')"
    );
    let found = (line.contains("error: ") || line.contains(" `")).then(|| form.captures(line))??;
    let message = found.get(3).or(found.get(4))?.as_str().replace(['‘', '’'], "'");
    let frames = found.get(1).map(|file| at(file.as_str(), &found[2], None)).unwrap_or_default();
    Some(Failure { frames, ..Failure::new(FailureKind::CompilerError, None, message) })
}

/// Those of CTest and of Meson.
pub fn tests(lines: &[&str]) -> Vec<(String, TestState)> {
    let form = pattern!(
        r"^ *\d+/\d+ (?:Test +#\d+: (.+?) \.+ *(?:\*\*\*)?(Passed|Skipped|Not Run \(Disabled\)|\w+)",
        r"|(.+?) +(OK|FAIL|SKIP|TIMEOUT|ERROR|EXPECTEDFAIL|UNEXPECTEDPASS) +[\d.]+s)"
    );
    let test = |line: &&str| {
        let found = line.contains('/').then(|| form.captures(line))??;
        let mut parts = found.iter().skip(1).flatten().map(|part| part.as_str());
        let name = parts.next()?.to_owned();
        Some(match parts.next()? {
            "Passed" | "OK" => (name, TestState::Passed),
            "Skipped" | "Not Run (Disabled)" | "SKIP" | "EXPECTEDFAIL" => (name, TestState::Skipped),
            _ => (name, TestState::Failed),
        })
    };
    let mut all: Vec<(String, TestState)> = lines.iter().filter_map(test).collect();
    // Meson lists each failure again.
    let mut seen = std::collections::BTreeSet::new();
    all.retain(|(name, _)| seen.insert(name.clone()));
    all
}
