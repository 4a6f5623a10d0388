//! Reads tracebacks as the interpreter, IPython and faulthandler print them, whole or cut.

use super::runners;
use crate::language::Printed;
use crate::verdict::{Failure, FailureKind, Frame, Obstacle, Origin};

/// How many lines of an error's message are kept.
const MESSAGE_LINES: usize = 12;
/// How far below its frame, without a heading above, an error's line may stand.
const CONTEXT_LINES: usize = 25;

pub fn read(text: &str) -> Printed {
    let lines: Vec<&str> = text.lines().map(str::trim_end).collect();
    let mut failures = runners::pytest_failures(&lines);
    if failures.is_empty() {
        failures = tracebacks(&lines);
    }
    failures.extend(dumps(&lines));
    let obstacle =
        failures.iter().find_map(missing_module).or_else(|| lines.iter().find_map(|line| missing_tool(line)));
    let obstacle = obstacle.map(|module| Obstacle::MissingDependency(module.into()));
    Printed { tests_run: runners::tests_run(&lines), obstacle, failures, ..Printed::default() }
}

pub fn exception(name: &str, message: &str) -> Failure {
    let kind = match name {
        "AssertionError" => FailureKind::AssertionMismatch,
        "MemoryError" => FailureKind::ResourceFailure,
        "Failed" | "builtins.Failed" => FailureKind::FailingTest,
        _ => FailureKind::Exception,
    };
    Failure::new(kind, Some(name), message.trim())
}

pub fn missing_module(failure: &Failure) -> Option<&str> {
    let is_import = matches!(failure.type_name.as_deref(), Some("ModuleNotFoundError" | "ImportError"));
    let named = failure.message.strip_prefix("No module named ").filter(|_| is_import)?;
    named.trim_start_matches('\'').split(['\'', ';', ' ', '\n']).next()
}

/// For `python -m tool` without the tool, and pytest without a plug-in that its configuration needs.
fn missing_tool(line: &str) -> Option<&str> {
    let missing = pattern!(
        r"^\S*python[\d.]*: No module named '?([\w.]+)|^\S*(?:pytest|__main__\.py): error: unrecognized arguments: --(cov)\b"
    );
    let found = (line.contains("No module") || line.contains("--cov")).then(|| missing.captures(line))??;
    Some(found.get(1).map_or("pytest-cov", |module| module.as_str()))
}

/// `Type: message`, or a bare type. With `strict`, only a name that is shaped like an exception's will do.
pub fn error_line(line: &str, strict: bool) -> Option<Failure> {
    let error_form = pattern!(r"^((?:[A-Za-z_]\w*\.|<locals>\.)*[A-Za-z_][\w[:^ascii:]]*)(?::(?: (.*))?)?$");
    let shaped = pattern!(r"(?:Error|Exception|Warning|Exit|Interrupt|Iteration|Group|\.error)$|\.[A-Z]\w+$");
    let found = error_form.captures(line)?;
    let is_word = !found[1].contains(|c: char| c.is_uppercase() || c == '.');
    (shaped.is_match(&found[1]) || (!strict && !is_word))
        .then(|| exception(&found[1], found.get(2).map_or("", |message| message.as_str())))
}

pub fn frame(file: &str, line: Option<&str>, function: Option<&str>) -> Frame {
    let line = line.and_then(|line| line.parse().ok());
    Frame { file: file.into(), line, function: function.map(Into::into), origin: Origin::Elsewhere }
}

fn frame_line(line: &str) -> Option<Frame> {
    let forms = [
        pattern!(r#"File ["“](?<file>[^"”]+)["”], line (?<line>\d+)(?:,? in (?<function>\S+))?"#),
        pattern!(r"^(?:File |\.\.\. ?)?(?<file>\S.*?\.pyx?):(?<line>\d+),? in (?<function>[\w.<>[:^ascii:]]+)"),
        pattern!(r"^(?<file>\S.*?\.pyx?|<ipython-input-[\w-]+>) in (?<function>[\w.<>[:^ascii:]]+)(?:\(|$)"),
        pattern!(r"^(?:Cell|Input) (?<file>In ?\[\d+\]),(?: line (?<line>\d+)| in )"),
        pattern!(r#"^(?:(?<file>\S+\.py)"?, )?line (?<line>\d+), in (?<function>[\w<>[:^ascii:]]+)$"#),
    ];
    if !line.contains(" in ") && !line.contains("line ") {
        return None;
    }
    let found = forms.iter().find_map(|form| form.captures(line))?;
    let part = |name: &str| found.name(name).map(|part| part.as_str());
    // IPython names a method with its class, and the interpreter does not.
    let function = part("function").and_then(|name| name.rsplit('.').next());
    Some(frame(part("file").unwrap_or_default(), part("line"), function))
}

/// A line without the bars that an exception group draws.
fn ungrouped(line: &str) -> &str {
    let inner = line.trim_start();
    inner.strip_prefix("| ").or_else(|| inner.strip_prefix("+ ")).unwrap_or(if inner == "|" { "" } else { line })
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

#[derive(Default)]
struct Open {
    frames: Vec<Frame>,
    /// The indentation of its heading, if it has one.
    heading: Option<usize>,
    last_line: usize,
}

/// The last traceback first, since that is the one that ended the program; a group comes before its members.
pub fn tracebacks(lines: &[&str]) -> Vec<Failure> {
    let mut found: Vec<Vec<Failure>> = Vec::new();
    let (mut open, mut test, mut in_group) = (None::<Open>, None, false);
    for (at, raw) in lines.iter().enumerate() {
        let line = ungrouped(raw);
        let bare = line.trim_start();
        in_group &= raw.trim_start().starts_with(['|', '+']);
        open = open.filter(|open| open.heading.is_some() || at - open.last_line <= CONTEXT_LINES);
        if bare.starts_with(['F', 'E'])
            && let Some(names) = pattern!(r"^(?:FAIL|ERROR): ([\w[:^ascii:]]+) \(([\w.[:^ascii:]]+)\)").captures(bare)
        {
            test = Some(format!("{}.{}", names[2].trim_end_matches(&format!(".{}", &names[1])), &names[1]));
        } else if bare.contains("Traceback (most recent call last)") {
            open = Some(Open { heading: Some(indent(line)), last_line: at, ..Open::default() });
        } else if let Some(frame) = frame_line(bare) {
            let open = open.get_or_insert_default();
            open.frames.push(frame);
            open.last_line = at;
        } else if open.is_some() || in_group {
            let aligned =
                open.as_ref().is_none_or(|open| open.heading == Some(indent(line)) && !open.frames.is_empty());
            // Right under a frame stands its source, such as `raise_it` or `errors.Bad`, even where indents were lost.
            let is_source = open.as_ref().is_some_and(|open| at == open.last_line + 1) && !bare.contains(": ");
            let error =
                error_line(bare, !aligned || is_source).filter(|_| !is_source || aligned || bare.ends_with("Error"));
            let Some(mut failure) = error else { continue };
            failure.frames = open.take().unwrap_or_default().frames.into_iter().rev().collect();
            failure.test.clone_from(&test);
            failure.message += &continuation(&lines[at + 1..], &failure.message);
            let is_group = failure.type_name.as_ref().is_some_and(|name| name.ends_with("ExceptionGroup"));
            match found.last_mut().filter(|_| in_group) {
                Some(group) => group.push(failure),
                None => found.push(vec![failure]),
            }
            in_group |= is_group;
        }
    }
    found.into_iter().rev().flatten().collect()
}

/// The lines of a message that starts below its type. Other text after a first line is as likely to be the next output.
fn continuation(rest: &[&str], first: &str) -> String {
    if !first.is_empty() && !first.ends_with(':') {
        return String::new();
    }
    let is_message =
        |line: &&&str| !line.is_empty() && !line.starts_with(['>', '$', '`', '=', '-']) && !line.contains("Traceback");
    let lines: Vec<&str> = rest.iter().take(MESSAGE_LINES).take_while(is_message).copied().collect();
    let joint = if first.is_empty() || lines.is_empty() { "" } else { "\n" };
    format!("{joint}{}", lines.join("\n"))
}

/// faulthandler's dumps: the crashed thread, or each thread of a hang with the main one first.
pub fn dumps(lines: &[&str]) -> Vec<Failure> {
    let (mut found, mut cause, mut collecting) = (Vec::<Failure>::new(), None::<Failure>, false);
    for line in lines.iter().map(|line| line.trim()) {
        if let Some(reason) = line.strip_prefix("Fatal Python error: ") {
            let signals = [
                ("Segm", "SIGSEGV"),
                ("Abort", "SIGABRT"),
                ("Bus", "SIGBUS"),
                ("Float", "SIGFPE"),
                ("Illegal", "SIGILL"),
            ];
            let signal =
                signals.iter().find(|(start, _)| reason.starts_with(start)).map_or("SIGABRT", |(_, name)| name);
            cause = Some(Failure::new(FailureKind::Crash, Some(signal), reason));
            found.extend(cause.clone());
            collecting = false;
        } else if line.starts_with("Timeout (") && line.ends_with(")!") {
            cause = Some(Failure::new(FailureKind::Timeout, None, "did not end within the time limit"));
        } else if let Some(cause) = cause.as_ref().filter(|_| line.ends_with("(most recent call first):")) {
            collecting = cause.kind == FailureKind::Timeout || !line.starts_with("Thread");
            found.extend((cause.kind == FailureKind::Timeout).then(|| cause.clone()));
        } else if let Some(failure) = found.last_mut().filter(|_| collecting) {
            let frame = frame_line(line);
            collecting = frame.is_some() || line == "Garbage-collecting";
            failure.frames.extend(frame);
        }
    }
    found.reverse();
    found
}
