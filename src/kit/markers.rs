//! Turns what the predicate understood into literal text that a shell script can look for.

use super::{Exit, Expect, Matching};
use crate::language::Execution;
use crate::verdict::{Claim, Failure, FailureKind, Observation, WrongOutput};

const MAX_SAMPLE_BYTES: usize = 32 << 10;
const MAX_MARKERS: usize = 3;
const MAX_MARKER_CHARS: usize = 200;
/// A shorter piece of a message turns up by chance.
const MIN_MARKER_CHARS: usize = 4;

/// What an attempt printed.
#[derive(Debug, Clone, Default)]
pub struct Sample {
    pub exit_code: i32,
    pub stdout: String,
    pub stderr: String,
    /// What the cell printed that the claim is about.
    pub echo: Option<String>,
    /// The file that holds the claimed result, and its text.
    pub file: Option<(String, String)>,
    /// The snippet's build failed, and the output is the compiler's.
    pub failed_to_build: bool,
    pub ran_tests: bool,
}

impl Sample {
    pub fn of(claim: &Claim, execution: &Execution, seen: &Observation) -> Self {
        let tail = |text: &str| text[text.ceil_char_boundary(text.len().saturating_sub(MAX_SAMPLE_BYTES))..].to_owned();
        let build = execution.build.last().filter(|_| execution.run.is_empty());
        let (stdout, stderr) = build.map_or((&seen.stdout, &seen.stderr), |build| (&build.stdout, &build.stderr));
        let output = if let Claim::WrongOutput(output) = claim { Some(output) } else { None };
        let file = output.and_then(|output| output.file.as_ref()).and_then(|file| {
            let text = seen.written.get(&file.path).or(stdout.trim().is_empty().then_some(&file.before))?;
            Some((file.path.clone(), tail(text)))
        });
        Self {
            exit_code: seen.ending.exit_code(),
            stdout: tail(stdout) + file.as_ref().map_or("", |(_, text)| text),
            stderr: tail(stderr),
            echo: output.and_then(|output| seen.echoes.get(&output.cell?)).map(|text| tail(text)),
            file,
            failed_to_build: build.is_some(),
            ran_tests: seen.tests_run.is_some(),
        }
    }
}

/// The exit code and the markers. `matched` are the attempts that showed `failure`; with none, the claim alone speaks.
pub fn markers(claim: &Claim, failure: Option<&Failure>, matched: &[&Sample]) -> Expect {
    let code = matched.first().filter(|first| matched.iter().all(|other| other.exit_code == first.exit_code));
    let exit = code.and_then(|sample| u8::try_from(sample.exit_code).ok()).map(Exit::Code);
    let mut expect = Expect::default();
    let mut usual_exit = Exit::NonZero;
    match (claim, failure) {
        (Claim::Expect(given), _) => {
            let lines = |text: &Option<String>| {
                text.iter().flat_map(|text| lines(text)).filter(|line| !line.is_empty()).collect()
            };
            expect.expected_stdout_contains = lines(&given.stdout_contains);
            expect.expected_stderr_contains = lines(&given.stderr_contains);
            expect.forbidden_stderr = lines(&given.forbidden_stderr);
            usual_exit = given.exit.or(given.stdout_contains.as_ref().map(|_| 0)).map_or(Exit::NonZero, Exit::Code);
            if let Some(failure) = failure.filter(|_| !expect.has_markers()) {
                of_failure(&mut expect, failure, matched);
            }
        }
        (Claim::WrongOutput(output), _) => {
            of_output(&mut expect, output, matched);
            usual_exit = Exit::Code(0);
        }
        (Claim::Hang, _) => return Expect { expected_exit: Some(Exit::Code(124)), ..expect },
        (_, Some(failure)) => of_failure(&mut expect, failure, matched),
        (Claim::Failure(claimed), None) => {
            let message = claimed.message.iter().flat_map(|message| pieces(message)).take(1);
            expect.expected_stderr_contains = claimed.type_name.iter().cloned().chain(message).collect();
        }
        (Claim::Unstated | Claim::CommandFails, None) => {}
    }
    Expect { expected_exit: exit.or(Some(usual_exit)), ..expect }
}

fn of_failure(expect: &mut Expect, failure: &Failure, matched: &[&Sample]) {
    let on_stderr = |text: &str| matched.iter().all(|sample| sample.stderr.contains(text));
    let on_stdout = |text: &str| matched.iter().all(|sample| sample.stdout.contains(text));
    let is_printed = |text: &String| on_stderr(text) || on_stdout(text);
    let mut found: Vec<String> = pieces(&failure.message).filter(is_printed).take(MAX_MARKERS).collect();
    if let Some(name) = failure.type_name.as_ref().filter(|_| failure.kind != FailureKind::NonZeroExit) {
        // However short the message is, it tells much behind its type.
        let first = failure.message.lines().next().and_then(|line| steady_parts(line).next()).unwrap_or_default();
        let first: String = first.chars().take(MAX_MARKER_CHARS).collect();
        let heading = [format!("{name}: {first}").trim_end().to_owned(), name.clone()].into_iter().find(is_printed);
        found.retain(|piece| heading.as_ref().is_none_or(|heading| !heading.contains(piece)));
        found.splice(0..0, heading);
    }
    // A type error is in the driver's record alone, which the script then prints.
    if found.is_empty() && failure.kind == FailureKind::CompilerError {
        expect.expected_stderr_contains.extend(failure.type_name.clone());
    }
    for marker in found {
        let stream = if on_stderr(&marker) {
            &mut expect.expected_stderr_contains
        } else {
            &mut expect.expected_stdout_contains
        };
        stream.push(marker);
    }
    let file = failure.project_frames().next().and_then(|frame| frame.file.rsplit('/').next());
    expect.expected_frame = file.map(String::from).filter(is_printed);
}

fn of_output(expect: &mut Expect, claimed: &WrongOutput, matched: &[&Sample]) {
    let quoted = |text: &Option<String>| lines(text.as_deref().unwrap_or_default()).join("\n");
    let (actual, expected) = (quoted(&claimed.actual), quoted(&claimed.expected));
    let on_stderr = matched.first().is_some_and(|sample| {
        !sample.stdout.contains(&actual) && (sample.stderr.contains(&actual) || sample.stdout.trim().is_empty())
    });
    let outputs: Vec<String> = matched
        .iter()
        .map(|sample| lines(if on_stderr { &sample.stderr } else { &sample.stdout }).join("\n"))
        .collect();
    let output = outputs.first().unwrap_or(&actual);
    let echo = matched.first().and_then(|sample| sample.echo.as_deref()).map(|echo| lines(echo).join("\n"));

    // The reporter may have quoted a part of a line, or spelt the value otherwise than it is printed.
    let wrong = echo.filter(|echo| holds_lines(output, echo)).unwrap_or_else(|| lines_around(output, &actual).into());
    let (mut wrong, mut right) = match wrong.contains(&actual) && !expected.is_empty() {
        true => (wrong.clone(), wrong.replacen(&actual, &expected, 1)),
        false => (wrong, expected.clone()),
    };
    expect.matching = Matching::Lines;
    let is_ambiguous = holds_lines(output, &right) || holds_lines(&right, &wrong);
    if let Some(at) = format!("\n{output}\n").rfind(&format!("\n{wrong}\n")).filter(|_| is_ambiguous) {
        right = format!("{}{right}{}", &output[..at], &output[at + wrong.len()..]);
        (wrong, expect.matching) = (output.clone(), Matching::Whole);
    }
    let (mut wrong_lines, mut right_lines) = (lines(&wrong), lines(&right));
    if steady_parts(&wrong).count() > 1 || !outputs.iter().all(|output| holds_lines(output, &wrong)) {
        let is_everywhere = |piece: &String| outputs.iter().all(|output| output.contains(piece));
        wrong_lines = pieces(&actual).filter(|piece| is_everywhere(piece) && !expected.contains(piece)).collect();
        right_lines = pieces(&expected).filter(|piece| !output.contains(piece)).collect();
        expect.matching = Matching::Parts;
    }
    *(if on_stderr { &mut expect.expected_stderr_contains } else { &mut expect.expected_stdout_contains }) =
        wrong_lines;
    expect.fixed_output = right_lines;
}

/// As the script sees them: without spaces at their ends, or empty lines around them.
fn lines(text: &str) -> Vec<String> {
    text.trim_end().lines().map(|line| line.trim_end().to_owned()).skip_while(String::is_empty).collect()
}

fn holds_lines(text: &str, block: &str) -> bool {
    !block.is_empty() && format!("\n{text}\n").contains(&format!("\n{block}\n"))
}

/// The whole lines in which `part` stands, or all of the text.
fn lines_around<'a>(text: &'a str, part: &'a str) -> &'a str {
    match text.rfind(part) {
        _ if holds_lines(text, part) => part,
        Some(at) => {
            let end = text[at + part.len()..].find('\n').map_or(text.len(), |more| at + part.len() + more);
            &text[text[..at].rfind('\n').map_or(0, |before| before + 1)..end]
        }
        None => text,
    }
}

/// What lies between the paths, addresses, times and ids of a text.
fn steady_parts(text: &str) -> impl Iterator<Item = &str> {
    let volatile: &regex::Regex = pattern!(
        r#"(?:file://)?/(?:workspace|tmp|cache|home|usr|root|Users|var|opt)\b[^ \t\n'":,)]*(?::\d+)*|\b0x[0-9a-fA-F]{5,}"#,
        r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\b\d\d:\d\d:\d\d\S*",
        r"|\b\d+\.\d+ ?m?s\b|(?:localhost|127\.0\.0\.1):\d+|\w{3}, \d\d \w{3} \d{4}",
    );
    volatile.split(text)
}

/// The longest steady piece of each line.
fn pieces(text: &str) -> impl Iterator<Item = String> {
    let longest = text.lines().filter_map(|line| steady_parts(line).map(str::trim).max_by_key(|part| part.len()));
    let telling = longest.filter(|piece| piece.len() >= MIN_MARKER_CHARS && piece.contains(char::is_alphanumeric));
    telling.map(|piece| piece.chars().take(MAX_MARKER_CHARS).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wrong_output(printed: &str, actual: &str, expected: &str) -> String {
        let claim =
            WrongOutput { actual: Some(actual.into()), expected: Some(expected.into()), ..WrongOutput::default() };
        let sample = Sample { stdout: printed.into(), ..Sample::default() };
        let expect = markers(&Claim::WrongOutput(claim), None, &[&sample]);
        format!("{:?} {:?} {:?}", expect.matching, expect.expected_stdout_contains, expect.fixed_output)
    }

    #[test]
    fn wrong_output_is_told_from_the_right_one() {
        assert_eq!(wrong_output("start\ntotal: 1\n", "1", "10"), r#"Lines ["total: 1"] ["total: 10"]"#);
        assert_eq!(wrong_output("[1,2]\n", "[1, 2]", "[1]"), r#"Lines ["[1,2]"] ["[1]"]"#);
        assert_eq!(wrong_output("go\na\n", "a", "a\nb"), r#"Whole ["go", "a"] ["go", "a", "b"]"#);
        assert_eq!(wrong_output("True\nFalse\n", "False", "True"), r#"Whole ["True", "False"] ["True", "True"]"#);
        assert_eq!(
            wrong_output("<Cart object at 0x7f0011223344>\n", "<Cart object at 0x7f99887766>", "Cart(2)"),
            r#"Parts ["<Cart object at"] ["Cart(2)"]"#
        );
    }

    #[test]
    fn a_failure_keeps_only_what_every_machine_prints() {
        let of = |name: &str, message: &str| {
            let sample = Sample { exit_code: 1, stderr: format!("{name}: {message}\n"), ..Sample::default() };
            let failure = Failure::new(FailureKind::Exception, Some(name), message);
            markers(&Claim::CommandFails, Some(&failure), &[&sample]).expected_stderr_contains
        };
        assert_eq!(of("KeyError", "'a'"), ["KeyError: 'a'"]);
        assert_eq!(of("OSError", "/tmp/x1/a is no socket"), ["OSError:", "is no socket"]);
        assert_eq!(of("AssertionError", "not equal:\n\n199 !== 200"), ["AssertionError: not equal:", "199 !== 200"]);
    }
}
