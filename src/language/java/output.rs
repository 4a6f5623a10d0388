//! Reads the JVM's traces, the accounts of JUnit, Surefire and Gradle, and the errors of `javac`.

use crate::language::Printed;
use crate::verdict::{Failure, FailureKind, Frame, Obstacle};

/// How far a stack may stand from the line that names its error.
const MESSAGE_LINES: usize = 20;
/// A stack that overflowed has a thousand.
const MOST_FRAMES: usize = 200;

pub fn read(text: &str) -> Printed {
    let may_be_ours =
        [".java", "Exception in thread \"", "Tests run: ", "OK (", "BUILD FAIL", "Error: Could not", "at java."];
    if !may_be_ours.iter().any(|sign| text.contains(sign)) {
        return Printed::default();
    }
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let mut chains = chains(&lines).into_iter().map(without_wrappers).filter(|chain| !chain.is_empty());
    let mut causes = chains.next().unwrap_or_default();
    let mut failures: Vec<Failure> = (!causes.is_empty()).then(|| causes.remove(0)).into_iter().collect();
    failures.extend(chains.filter_map(|chain| chain.into_iter().next()));
    failures.extend((0..lines.len()).filter_map(|at| compiler_error(&lines[at..]).or_else(|| of_gradle(&lines[at..]))));
    Printed { failures, causes, tests_run: tests_run(&lines), obstacle: lines.iter().find_map(|line| lack(line)) }
}

/// Its file is given the folder of its package.
fn frame(line: &str) -> Option<Frame> {
    let form = pattern!(
        r"(?:^|\s)at (?:[\w.@-]*/)*([\w.$]+)\.([\w$<>-]+) ?\(",
        r"(?:([\w$]+\.(?:java|kt|scala|groovy|clj))|Native Method|Unknown Source|SourceFile)(?::(-?\d+))?\)"
    );
    let found = line.contains("at ").then(|| form.captures(line))??;
    let (package, class) = found[1].rsplit_once('.').unwrap_or(("", &found[1]));
    let outer = format!("{}.java", class.split('$').next().unwrap_or_default());
    let file = format!("{}/{}", package.replace('.', "/"), found.get(3).map_or(outer.as_str(), |file| file.as_str()));
    // A lambda's number changes with the code above it.
    let method = found[2].strip_prefix("lambda$").and_then(|rest| rest.split('$').next()).unwrap_or(&found[2]);
    Some(Frame {
        file: file.trim_start_matches('/').into(),
        line: found.get(4).and_then(|line| line.as_str().parse().ok()),
        function: Some(format!("{class}.{method}")),
        ..Frame::default()
    })
}

/// The type and the start of the message. A name that does not say that it is an error's counts only at a trace's start.
fn heading(line: &str) -> Option<(&str, &str)> {
    let form = pattern!(
        r#"^(?:Exception in thread "[^"]*" |Caused by: |Suppressed: )([\w.$]+)(?:: ?(.*))?$"#,
        r"|(?:^|[\s:\]])((?:[a-z]\w*\.)+[\w$]*(?:Exception|Error|Throwable|Failure))(?:: ?(.*))?$",
        r"|^((?:(?:[a-z]\w*\.)+[A-Z][\w$]*|[A-Z][\w$]*(?:Exception|Error)))(?:: ?(.*))?$"
    );
    let found = form.captures(line)?;
    let mut parts = found.iter().skip(1).flatten().map(|part| part.as_str());
    Some((parts.next()?, parts.next().unwrap_or_default()))
}

fn failure(type_name: &str, message: &str) -> Failure {
    let message = match type_name.rsplit('.').next().unwrap_or_default() {
        "StackOverflowError" => "stack overflow".into(),
        // What follows names a variable, if the class was compiled with the names.
        "NullPointerException" => message.split(" because ").next().unwrap_or_default().into(),
        // Java 8 gives the index alone.
        "ArrayIndexOutOfBoundsException" if message.parse::<i64>().is_ok() => String::new(),
        "ComparisonFailure" => pattern!(r"<([^\[<]*)\[(.*?)\]([^\]>]*)>").replace_all(message, "<$1$2$3>").into_owned(),
        _ => message.to_owned(),
    };
    // Each version of JUnit has classes of its own for the same thing.
    match pattern!(r"\.(?:Assertion(?:Failed)?Error|ComparisonFailure)$").is_match(type_name) {
        true => Failure::new(FailureKind::AssertionMismatch, Some("java.lang.AssertionError"), message.trim()),
        false => Failure::new(FailureKind::Exception, Some(type_name), message.trim()),
    }
}

/// Each error with its causes, the outermost first.
fn chains(lines: &[&str]) -> Vec<Vec<Failure>> {
    let (mut chains, mut at, mut from) = (Vec::<Vec<Failure>>::new(), 0, 0);
    while at < lines.len() {
        let is_bare = lines[at].starts_with("Exception in thread \"")
            && lines[at..].iter().take(MESSAGE_LINES).all(|line| frame(line).is_none());
        if frame(lines[at]).is_none() && !is_bare {
            at += 1;
            continue;
        }
        let is_stack = |line: &&&str| {
            line.is_empty() || line.starts_with("...") || line.starts_with("at ") || frame(line).is_some()
        };
        let (top, end) = (at + usize::from(is_bare), at + 1 + lines[at + 1..].iter().take_while(is_stack).count());
        let above = from.max(top.saturating_sub(MESSAGE_LINES))..top;
        if let Some((start, (type_name, first))) = above.rev().find_map(|start| Some((start, heading(lines[start])?))) {
            let message =
                [first].into_iter().chain(lines[start + 1..top].iter().copied()).collect::<Vec<_>>().join("\n");
            let frames = lines[top..end].iter().filter_map(|line| frame(line)).take(MOST_FRAMES).collect();
            let mut found = Failure { frames, ..failure(type_name, &message) };
            let shared = pattern!(r"^\.\.\. (\d+) (?:more|common frames)");
            let shared = lines[top..end].iter().find_map(|line| shared.captures(line)?[1].parse::<usize>().ok());
            match chains.last_mut().filter(|_| lines[start].contains("Caused by: ")) {
                Some(chain) => {
                    let outer = chain.last().map_or(&[][..], |outer| &outer.frames);
                    found.frames.extend_from_slice(&outer[outer.len().saturating_sub(shared.unwrap_or(0))..]);
                    chain.push(found);
                }
                None if lines[start].starts_with("Suppressed: ") => {}
                None => {
                    found.test = start.checked_sub(1).and_then(|above| failed_test(lines[above]));
                    chains.push(vec![found]);
                }
            }
        }
        (at, from) = (end, end);
    }
    chains
}

/// Leaves out the errors that only carry their cause across a thread or a checked signature.
fn without_wrappers(mut chain: Vec<Failure>) -> Vec<Failure> {
    let test = chain.first().and_then(|first| first.test.clone());
    let wraps = |outer: &Failure, cause: &Failure| {
        let repeats = cause.type_name.as_ref().is_some_and(|name| outer.message.starts_with(name.as_str()));
        outer.type_name.as_ref().is_some_and(|name| name.starts_with("java.")) && (repeats || outer.message.is_empty())
    };
    let count = chain.windows(2).take_while(|pair| wraps(&pair[0], &pair[1])).count();
    chain.drain(..count);
    chain.iter_mut().for_each(|failure| failure.test.clone_from(&test));
    chain
}

/// The test that the line above a trace names.
fn failed_test(line: &str) -> Option<String> {
    let form = pattern!(
        r"^(?:\[ERROR\] |\d+\) )?([\w$]+)(?:\[.*\])?\(([\w.$]+)\)(?:$| +Time elapsed)",
        r"|^(?:\[ERROR\] )?([\w.$]+)\S* +(?:-- )?Time elapsed.*<<<|^(\S+) > (\w+).* FAILED$"
    );
    let found = form.captures(line)?;
    let part = |at: usize| found.get(at).map(|part| part.as_str());
    Some([part(2), part(1), part(3), part(4), part(5)].into_iter().flatten().collect::<Vec<_>>().join("."))
}

/// Gradle's short account of a test names its error and one line.
fn of_gradle(lines: &[&str]) -> Option<Failure> {
    let test = lines[0].ends_with(" FAILED").then(|| failed_test(lines[0]))??;
    let found = pattern!(r"^([\w.$]+) at \w+\.java:\d+$").captures(lines.get(1)?)?;
    Some(Failure { test: Some(test), ..failure(&found[1], "") })
}

fn compiler_error(lines: &[&str]) -> Option<Failure> {
    let form = pattern!(r"^(?:\[ERROR\] )?(\S+\.java):(?:(\d+): error: |\[(\d+),\d+\] (?:error: )?)(.+)");
    let found = lines[0].contains(".java:").then(|| form.captures(lines[0]))??;
    let symbol = lines
        .iter()
        .take(4)
        .find_map(|line| line.strip_prefix("symbol:"))
        .filter(|_| &found[4] == "cannot find symbol");
    let message = symbol.map_or(found[4].to_owned(), |symbol| format!("{}: {}", &found[4], symbol.trim()));
    let line = found.get(2).or(found.get(3)).and_then(|line| line.as_str().parse().ok());
    let frames = vec![Frame { file: found[1].into(), line, ..Frame::default() }];
    Some(Failure { frames, ..Failure::new(FailureKind::CompilerError, None, message) })
}

/// Surefire counts each class, and then each module.
fn tests_run(lines: &[&str]) -> Option<u32> {
    let form = pattern!(
        r"^(?:\[\w+\] )?Tests run: (\d+), +Failures: \d+(?:, Errors: \d+, Skipped: (\d+))?(?:, Flakes: \d+)?$",
        r"|^OK \((\d+) tests?\)$|^(\d+) tests? completed, "
    );
    let count = |line: &&str| {
        let found = form.captures(line)?;
        let mut numbers = found.iter().skip(1).flatten().filter_map(|number| number.as_str().parse::<u32>().ok());
        Some(numbers.next()?.saturating_sub(numbers.next().unwrap_or(0)))
    };
    lines.iter().filter(|line| line.contains("est")).filter_map(count).reduce(u32::saturating_add)
}

fn lack(line: &str) -> Option<Obstacle> {
    if let Some(class) = line.strip_prefix("Error: Could not find or load main class ") {
        return Some(Obstacle::MissingCommand(class.into()));
    }
    let form = pattern!(r"in offline mode and the artifact (\S+)|No cached version of (\S+)");
    let found = line.contains("offline").then(|| form.captures(line))??;
    Some(Obstacle::MissingDependency(found.iter().skip(1).flatten().next()?.as_str().into()))
}
