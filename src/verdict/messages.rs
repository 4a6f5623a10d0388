//! A tool's messages on its input: the warnings and errors of a linter, a compiler or a builder.

use super::same_output::{holds_part, is_gap, lines};
use super::wording::message_words;
use super::{FailureKind, Observation, WrongOutput};

const MOST_MESSAGES: usize = 50;

/// Whether a text begins with such a message: it has a place in a file, or a severity.
pub fn is_diagnostic(text: &str) -> bool {
    let sign = pattern!(
        r"^\s*(?:[\w./\\ -]*\w\.\w+|TEMPORARY):\d+(?::\d+)?(?::| +-) *\S|^\s*\d+:\d+ +(?:warning|error)\b",
        r"|(?:^|: )(?i:warning|error|fatal|critical)(?:\[\w+\]|, treated as error)?:"
    );
    text.lines().find(|line| !line.trim().is_empty()).is_some_and(|line| sign.is_match(line))
}

/// A message without its place and its severity, which depend on the reporter's files and options.
pub fn gist(line: &str) -> &str {
    let start = pattern!(
        r"^(?:.*?: ?)?\b(?:WARNING|ERROR|CRITICAL|[Ww]arning|[Ee]rror)(?:, treated as error)?: ?",
        r"|^\s*(?:[A-Za-z]:)?[^\s:]*(?:\w\.\w+|TEMPORARY)(?::[a-z]+ of \S+)?:\d+(?::\d+)?:"
    );
    start.find(line).map_or(line, |found| &line[found.end()..]).trim()
}

/// What each of the messages in an output says.
pub fn messages_in(output: &str) -> Vec<String> {
    let all = lines(output).into_iter().filter(|line| is_diagnostic(line));
    all.map(|line| gist(&line).to_owned()).take(MOST_MESSAGES).collect()
}

/// Whether the claimed message comes, wherever it points.
pub(super) fn is_there(claimed: &WrongOutput, seen: &Observation) -> bool {
    let actual = claimed.actual.as_deref().filter(|_| claimed.other_messages.is_some());
    let is_printed = |line: &str| [&seen.stdout, &seen.stderr].iter().any(|text| holds_part(text, gist(line)));
    actual.is_some_and(|actual| actual.lines().filter(|line| !is_gap(line)).all(is_printed))
}

/// Whether the claimed message has gone and none has come in its place, from a tool that did its work.
pub(super) fn has_gone(claimed: &WrongOutput, seen: &Observation) -> bool {
    let (Some(actual), Some(others)) = (&claimed.actual, &claimed.other_messages) else { return false };
    let output = format!("{}\n{}", seen.stdout, seen.stderr);
    let now = messages_in(&output);
    let is_known = |message: &String| others.iter().any(|other| message_words(other) == message_words(message));
    // A linter exits with an error for as long as it has any message.
    let has_ended_well = seen.ending.is_success() || !now.is_empty();
    has_ended_well
        && seen.failures.iter().all(|failure| failure.kind == FailureKind::NonZeroExit)
        && now.iter().all(is_known)
        && !actual.lines().filter(|line| !is_gap(line)).any(|line| holds_part(&output, gist(line)))
}

/// Whether a command chose to end with this message, and nothing else went wrong.
pub(super) fn refuses_with(message: &str, seen: &Observation) -> bool {
    seen.obstacle.is_none()
        && !seen.ending.is_success()
        && seen.failures.iter().all(|failure| failure.kind == FailureKind::NonZeroExit)
        && [&seen.stdout, &seen.stderr].iter().any(|text| messages_in(text).iter().any(|one| one == message))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::{Claim, Ending, Failure, Outcome, Witness, judge};

    fn outcome(code: i32, stdout: &str) -> Outcome {
        let claim = Claim::WrongOutput(WrongOutput {
            actual: Some("a.py:1:0: W7 unused name 'b'".into()),
            other_messages: Some(vec!["C1 no docstring".into()]),
            ..WrongOutput::default()
        });
        let mut seen = Observation::new(Witness::Shell, Ending::Exited(code));
        seen.stdout = stdout.into();
        seen.failures.extend((code != 0).then(|| Failure::new(FailureKind::NonZeroExit, None, "")));
        judge(&claim, &seen).outcome
    }

    #[test]
    fn a_message_is_absent_only_when_the_tool_did_its_work_and_has_nothing_new_to_say() {
        assert_eq!(outcome(1, "a.py:1:0: C1 no docstring\na.py:1:0: W7 unused name 'b'"), Outcome::Matched);
        assert_eq!(outcome(1, "a.py:1:4: W7 unused name 'b'"), Outcome::Matched);
        assert_eq!(outcome(0, "All is well."), Outcome::Absent);
        assert_eq!(outcome(1, "a.py:1:0: C1 no docstring"), Outcome::Absent);
        assert_eq!(outcome(1, "a.py:1:0: W7 the name 'b' is never used"), Outcome::Different);
        assert_eq!(outcome(0, "a.py:1: WARNING: the name 'b' is never used"), Outcome::Different);
        assert_eq!(outcome(2, "usage: tidy FILE"), Outcome::Different);
    }
}
