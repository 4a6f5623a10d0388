//! What is asked of an attempt with a fix, beyond its claim: the error is gone, and not only hidden.

use super::same_output::{holds_part, mentions, same_value};
use super::wording::{contains_run, last_name, message_words};
use super::{Claim, Failure, FailureKind, Judgement, Observation, Outcome, Witness, blind_spots};

const TELLING_WORDS: usize = 3;
/// A shorter result is found inside too many others.
const TELLING_CHARS: usize = 6;
const LONGEST_COMPARED: usize = 2000;

pub struct Cure<'a> {
    pub claim: &'a Claim,
    /// The failure that was seen without the fix.
    pub bug: &'a Failure,
    /// The standard output that came with it, which says nothing when it comes again.
    pub printed_before: &'a str,
    /// The types of error that the report asks for in its place.
    pub wanted_errors: &'a [String],
}

impl Cure<'_> {
    pub fn examine(&self, judgement: Judgement, seen: &Observation) -> Judgement {
        // Passing tests may log the errors that they provoke.
        let ran_tests = seen.tests_run.is_some_and(|count| count > 0);
        match judgement.outcome {
            Outcome::Different if judgement.obstacle.is_none() && self.is_wanted(seen) => {
                Judgement::new(Outcome::Absent, None, "It fails with the error that the reporter asked for.")
            }
            Outcome::Different if judgement.obstacle.is_none() && self.is_another_result(&judgement, seen) => {
                Judgement::new(Outcome::Absent, None, "The wrong result is gone, and the report shows no right one.")
            }
            Outcome::Absent if ran_tests || self.bug.kind.is_wrong_output() => judgement,
            Outcome::Absent if self.is_printed(seen) => {
                judgement.overruled("The error is still there: it is caught and printed.")
            }
            Outcome::Absent if blind_spots::is_cut(seen) => judgement.overruled(blind_spots::CUT),
            _ => judgement,
        }
    }

    pub fn is_wanted(&self, seen: &Observation) -> bool {
        let name = |failure: &Failure| failure.type_name.as_deref().map(last_name).map(String::from);
        let is_asked = |name: String| self.wanted_errors.iter().any(|wanted| last_name(wanted) == name);
        seen.tampering.is_none()
            && seen.failures.first().is_some_and(|failure| {
                failure.arose_in_project() && name(failure) != name(self.bug) && name(failure).is_some_and(is_asked)
            })
    }

    /// Whether the report shows one wrong result and nothing to hold a new one to, which a reviewer must then judge.
    pub fn has_no_measure(&self) -> bool {
        let Claim::WrongOutput(claimed) = self.claim else { return false };
        claimed.expected.is_none() && claimed.wanted_errors.is_none() && claimed.other_cells.is_empty()
    }

    fn is_another_result(&self, judgement: &Judgement, seen: &Observation) -> bool {
        let has_ended = seen.ending.is_success() && seen.witness != Witness::Driver { reached_end: false };
        let is_whole = seen.failures.is_empty() && seen.tampering.is_none() && !blind_spots::is_cut(seen);
        let is_new = |result: &Failure| {
            result.kind.is_wrong_output()
                && !is_nothing(&result.message)
                && !mentions(&result.message, &self.bug.message)
        };
        self.has_no_measure() && has_ended && is_whole && judgement.failure.as_ref().is_some_and(is_new)
    }

    fn is_printed(&self, seen: &Observation) -> bool {
        let old: std::collections::HashSet<&str> = self.printed_before.lines().collect();
        let new = seen.stdout.lines().filter(|line| !old.contains(line));
        let lines: Vec<&str> = new.chain(seen.stderr.lines()).collect();
        let message = self.bug.message.lines().next().unwrap_or_default();
        let words = message_words(message);
        // A bare exit's message is only the last line that was printed, which may be any news.
        let is_an_error = self.bug.kind != FailureKind::NonZeroExit
            || pattern!(r"(?i)error|fail|fatal|cannot|can't|could not|invalid").is_match(message);
        let class =
            self.bug.type_name.as_deref().map(last_name).filter(|name| pattern!("^[A-Z][a-z]+[A-Z]").is_match(name));
        let holds_it = |line: &&str| {
            class.is_some_and(|class| line.contains(class))
                || (is_an_error && words.len() >= TELLING_WORDS && contains_run(&message_words(line), &words))
        };
        lines.iter().any(holds_it)
    }
}

/// Whether a result is the `expected` one, as a person would type it who has never seen it.
pub fn is_expected(result: &str, expected: &str) -> bool {
    let (result, expected) = (result.trim(), expected.trim());
    let number = |text: &str| text.rsplit([' ', '=']).next()?.parse::<f64>().ok();
    let is_one = |text: &str| {
        same_value(text, expected)
            || same_value(expected, text)
            || (!expected.contains('\n') && number(text).is_some() && number(text) == number(expected))
    };
    let is_close = || {
        result.len().max(expected.len()) <= LONGEST_COMPARED && strsim::normalized_levenshtein(result, expected) >= 0.95
    };
    !result.is_empty()
        && (is_one(result)
            || result.lines().last().is_some_and(is_one)
            || (expected.len() >= TELLING_CHARS && holds_part(result, expected))
            || is_close())
}

/// Whether a result is what a call gives that returns nothing.
pub fn is_nothing(result: &str) -> bool {
    ["", "None", "undefined", "null", "nil", "<nil>", "()"].contains(&result.trim())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::{Ending, Frame, Origin, WrongOutput, judge};

    fn error(name: &str, message: &str) -> Failure {
        let frames = vec![Frame { origin: Origin::Project, ..Frame::default() }];
        Failure { frames, ..Failure::new(FailureKind::Exception, Some(name), message) }
    }

    fn outcome(bug: &Failure, stdout: &str, failure: Option<Failure>) -> Outcome {
        let outcome = if failure.is_some() { Outcome::Different } else { Outcome::Absent };
        let clean = Observation::new(Witness::Shell, Ending::Exited(0));
        let seen = Observation { stdout: stdout.into(), failures: failure.into_iter().collect(), ..clean };
        let wanted_errors = &["ValueError".into(), "IndexError".into()];
        let cure =
            Cure { claim: &Claim::CommandFails, bug, printed_before: "trying for an IndexError\n", wanted_errors };
        cure.examine(Judgement::new(outcome, None, ""), &seen).outcome
    }

    #[test]
    fn an_error_that_is_printed_or_may_be_is_not_cured() {
        let bug = error("IndexError", "list index out of range");
        for printed in ["oops: IndexError()", "List index out of range.", "a\n[9 bytes left out]\nb"] {
            assert_eq!(outcome(&bug, printed, None), Outcome::Different, "{printed}");
        }
        assert_eq!(outcome(&bug, "trying for an IndexError\n3\n", None), Outcome::Absent);

        let exit = |last_line| Failure::new(FailureKind::NonZeroExit, Some("exit 1"), last_line);
        assert_eq!(outcome(&exit("error: no such row"), "error: no such row", None), Outcome::Different);
        assert_eq!(outcome(&exit("reading all the rows"), "reading all the rows", None), Outcome::Absent);
    }

    #[test]
    fn the_error_that_the_report_asks_for_is_a_cure_unless_it_is_the_bugs_own_type() {
        let bug = error("IndexError", "list index out of range");
        let outcomes = ["ValueError", "TypeError", "IndexError"].map(|name| outcome(&bug, "", Some(error(name, "no"))));
        assert_eq!(outcomes, [Outcome::Absent, Outcome::Different, Outcome::Different]);
    }

    #[test]
    fn a_wrong_result_with_no_right_one_is_gone_once_there_is_another() {
        let outcome = |expected: Option<&str>, stdout: &str| {
            let wrong = WrongOutput { actual: Some("[3, 1]".into()), ..WrongOutput::default() };
            let claim = &Claim::WrongOutput(WrongOutput { expected: expected.map(Into::into), ..wrong });
            let bug = &Failure::new(FailureKind::OutputMismatch, None, "[3, 1]");
            let seen = Observation { stdout: stdout.into(), ..Observation::new(Witness::Shell, Ending::Exited(0)) };
            Cure { claim, bug, printed_before: "", wanted_errors: &[] }.examine(judge(claim, &seen), &seen).outcome
        };
        assert_eq!(outcome(None, "[1, 3]"), Outcome::Absent);
        for (expected, stdout) in [(None, "None"), (None, ""), (None, "([3, 1],)"), (Some("[1, 3]"), "[1]")] {
            assert_eq!(outcome(expected, stdout), Outcome::Different, "{stdout}");
        }
    }

    #[test]
    fn an_expected_result_may_be_typed_loosely_but_not_be_another() {
        for (result, expected) in [("0.0", "0"), ("'tea'", "tea"), ("0", "mean: 0"), ("go\n[1, 2]", "[1,2]")] {
            assert!(is_expected(result, expected), "{result} is {expected}");
        }
        for (result, expected) in [("None", "0"), ("", "0"), ("[0, 1]", "0"), ("0\nNone", "0"), ("[1, 2]", "[2, 1]")] {
            assert!(!is_expected(result, expected), "{result} is not {expected}");
        }
    }
}
