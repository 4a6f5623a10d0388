//! The one predicate.

use super::same_output::{self, Shown};
use super::{
    Claim, ClaimedFailure, Expectation, Failure, FailureKind, Held, Judgement, Observation, Obstacle, Origin, Outcome,
    Tampering, Witness, WrongOutput, messages, same_failure,
};

pub fn judge(claim: &Claim, seen: &Observation) -> Judgement {
    judge_held(claim, &Held::default(), seen)
}

/// The same, for an attempt that is held to more than its claim.
pub fn judge_held(claim: &Claim, held: &Held, seen: &Observation) -> Judgement {
    let judgement = held.narrow(judge_claim(claim, seen), seen);
    let rule = match &seen.tampering {
        Some(Tampering::Source(path)) => {
            format!("It changes the project's source ({path}), so what it shows is not the project's.")
        }
        Some(Tampering::Unchecked) => "It changes more files than can be checked for the project's source.".into(),
        None => return judgement,
    };
    Judgement { obstacle: None, ..judgement.overruled(rule) }
}

fn judge_claim(claim: &Claim, seen: &Observation) -> Judgement {
    let judgement = match claim {
        Claim::Failure(claimed) if claimed.is_type_error() => judge_type_error(claimed, seen),
        Claim::Failure(claimed) => judge_failure(claimed, seen),
        Claim::WrongOutput(claimed) => judge_output(claimed, seen),
        Claim::Hang => judge_hang(seen),
        Claim::Unstated => judge_unstated(seen),
        Claim::Expect(expectation) => judge_command(expectation, seen),
        Claim::CommandFails => judge_command(&Expectation::default(), seen),
    };
    let from_report = !matches!(claim, Claim::Expect(_) | Claim::CommandFails);
    if seen.witness == Witness::ProjectTests && from_report && judgement.outcome != Outcome::Matched {
        // Tests that cannot start are no failure of set-up, since the report never asked for them.
        let obstacle = judgement.obstacle.map(|_| format!(" {}", judgement.rule)).unwrap_or_default();
        let rule = format!("{TESTS_SAY_NOTHING}{obstacle}");
        return Judgement { is_beside_the_point: true, ..different(seen.failures.first().cloned(), rule) };
    }
    judgement
}

const TESTS_SAY_NOTHING: &str =
    "No test of the project fails as reported, and its tests cannot show that the bug is absent.";

fn judge_failure(claimed: &ClaimedFailure, seen: &Observation) -> Judgement {
    let mut nearest_miss = None;
    for failure in fatal_failures(seen) {
        match same_failure::compare(claimed, failure, seen) {
            Ok(rule) => return matched(failure.clone(), rule),
            Err(reason) => nearest_miss = nearest_miss.or(Some(different(Some(failure.clone()), reason))),
        }
    }
    let is_a_tests_own = |failure: &Failure| failure.test.is_some() && failure.project_frames().next().is_none();
    let has_run_tests = seen.obstacle.is_none() && seen.tests_run.is_some_and(|count| count > 0);
    if claimed.tests_may_fail && has_run_tests && seen.failures.iter().all(is_a_tests_own) {
        return Judgement {
            rule: "The runner gave its account of the reporter's tests, and did not crash.".into(),
            ..absent(seen)
        };
    }
    if claimed.wanted_refusal.as_ref().is_some_and(|message| messages::refuses_with(message, seen)) {
        let rule = "The command refuses its input with the message that the reporter asked for, and no trace.".into();
        return Judgement { rule, ..absent(seen) };
    }
    if let Some(judgement) = obstructed(seen).or(nearest_miss) {
        return judgement;
    }
    if same_failure::is_printed(claimed, seen) {
        return different(None, "The reported error is printed, but nothing failed with it.");
    }
    unproven(seen).unwrap_or_else(|| match claimed.may_be_control {
        true => different(None, "It ran to its end, but the report does not say that this is the code that fails."),
        false => absent(seen),
    })
}

/// Running code says nothing of its types, and its types say nothing of any other claim.
fn judge_type_error(claimed: &ClaimedFailure, seen: &Observation) -> Judgement {
    let failures = [seen.type_errors.as_slice(), &seen.failures].concat();
    let judgement = judge_failure(claimed, &Observation { failures, ..seen.clone() });
    let only_snippet_checked = matches!(seen.witness, Witness::Driver { .. });
    let in_declarations =
        claimed.frames.iter().any(|frame| frame.origin == Origin::Project || frame.file.ends_with(".d.ts"));
    match judgement.outcome {
        Outcome::Absent if !seen.is_type_checked || (only_snippet_checked && in_declarations) => {
            different(None, "It ran to its end, but no TypeScript compiler checked the types that are reported.")
        }
        _ => judgement,
    }
}

fn judge_output(claimed: &WrongOutput, seen: &Observation) -> Judgement {
    if let Some(judgement) = obstructed(seen) {
        return judgement;
    }
    let has_reached = claimed.cell.is_some_and(|cell| seen.echoes.contains_key(&cell));
    if has_reached
        && seen.failures.first().is_some_and(|failure| claimed.asks_for(failure))
        && same_output::compare(claimed, seen) != Shown::Actual
    {
        return Judgement { rule: "It fails with the error that the reporter asked for.".into(), ..absent(seen) };
    }
    // A linter or a server's client may exit with 1 on its wrong output, and a later cell cannot undo an earlier one.
    let output_counts = match seen.witness {
        Witness::Driver { reached_end } => claimed.cell.is_some() || (reached_end && seen.failures.is_empty()),
        Witness::Shell => fatal_failures(seen).all(|failure| {
            failure.kind == FailureKind::NonZeroExit || claimed.tests_may_fail && failure.test.is_some()
        }),
        Witness::ProjectTests => false,
    };
    let is_long = claimed.expected.as_ref().is_some_and(|expected| expected.split_whitespace().count() > 3);
    let is_wanted_message = seen.witness == Witness::Shell
        && output_counts
        && (is_long || claimed.tests_may_fail)
        && claimed.actual.is_some();
    let mismatch = |text: &str| Failure::new(mismatch_kind(claimed, seen), None, text.trim_end());
    let shown = match same_output::compare(claimed, seen) {
        Shown::Neither if messages::is_there(claimed, seen) => Shown::Actual,
        shown => shown,
    };
    match (shown, &claimed.actual) {
        (Shown::Neither, _) if messages::has_gone(claimed, seen) => Judgement {
            rule: "The reported message no longer comes, and no other has come in its place.".into(),
            ..absent(seen)
        },
        (Shown::Actual, Some(actual)) if output_counts => {
            matched(mismatch(actual), "The result is the wrong one that the report shows.")
        }
        // A linter's right answer is a message and an exit code other than 0.
        (Shown::Expected, _) => unproven(seen).filter(|_| !is_wanted_message).unwrap_or_else(|| {
            let rule = "It ran to its end, and the result is the one that the reporter expected.".into();
            Judgement { rule, ..absent(seen) }
        }),
        (shown, actual) => unproven(seen).unwrap_or_else(|| {
            let rule = match (shown, actual, &claimed.expected) {
                (Shown::Both, ..) => "The output holds both the reported result and the expected one.",
                (_, None, _) => "The result is not the expected one, but the report does not show the wrong one.",
                (.., None) => "The result is not the reported one, but the report does not show the right one.",
                _ => "The result is neither the reported one nor the expected one.",
            };
            different(Some(mismatch(&same_output::excerpt(claimed, seen))), rule)
        }),
    }
}

fn mismatch_kind(claimed: &WrongOutput, seen: &Observation) -> FailureKind {
    if same_output::is_http(claimed, seen) { FailureKind::HttpResponseMismatch } else { FailureKind::OutputMismatch }
}

fn judge_hang(seen: &Observation) -> Judgement {
    if let Some(judgement) = obstructed(seen) {
        return judgement;
    }
    let is_endless = |failure: &&Failure| {
        matches!(failure.kind, FailureKind::Timeout | FailureKind::ResourceFailure)
            || failure.type_name.as_deref() == Some("MemoryError")
    };
    let signs: Vec<&Failure> = fatal_failures(seen).filter(is_endless).collect();
    let dump = signs.iter().find(|sign| !sign.frames.is_empty());
    match (signs.first(), dump) {
        _ if seen.witness == Witness::ProjectTests => different(None, TESTS_SAY_NOTHING),
        (None, _) => unproven(seen).unwrap_or_else(|| absent(seen)),
        (_, Some(&dump)) if dump.project_frames().next().is_none() => {
            different(Some(dump.clone()), "It did not end, but it was not in the project's code.")
        }
        (Some(sign), _) => {
            // Whether time or memory runs out first is chance, and must not change the fingerprint.
            let mut hang = Failure::new(FailureKind::Timeout, None, "did not end within its limits");
            hang.frames = dump.map(|dump| dump.frames.clone()).unwrap_or_default();
            let rule = match (sign.kind, dump) {
                (FailureKind::Timeout, Some(_)) => "It did not end in time, and its stack is in the project's code.",
                (FailureKind::Timeout, None) => "It did not end in time.",
                _ => "It ran until its memory was used up.",
            };
            matched(hang, rule)
        }
    }
}

fn judge_unstated(seen: &Observation) -> Judgement {
    let limits = [FailureKind::Timeout, FailureKind::ResourceFailure, FailureKind::CompilerError];
    let in_project = fatal_failures(seen).next().filter(|failure| {
        seen.witness != Witness::ProjectTests
            && !same_failure::is_the_sandboxes(failure, seen)
            && failure.arose_in_project()
            && !limits.contains(&failure.kind)
            && !failure.is_exit()
    });
    obstructed(seen)
        .or_else(|| Some(matched(in_project?.clone(), "It fails in the project's code; the report names no failure.")))
        .or_else(|| unproven(seen))
        .unwrap_or_else(|| Judgement {
            rule: "It ran to its end, but the report names nothing to compare its result with.".into(),
            ..absent(seen)
        })
}

fn judge_command(expected: &Expectation, seen: &Observation) -> Judgement {
    if let Some(judgement) = obstructed(seen) {
        return judgement;
    }
    let first = seen.failures.first().cloned();
    if expected.forbidden_stderr.as_ref().is_some_and(|text| seen.stderr.contains(text)) {
        return different(first, "The error output holds the text that marks another failure.");
    }
    let code = seen.ending.exit_code();
    let holds = |output: &str, text: &Option<String>| text.as_ref().is_none_or(|text| output.contains(text));
    let text_is_met = holds(&seen.stdout, &expected.stdout_contains) && holds(&seen.stderr, &expected.stderr_contains);
    // Wrong output exits with 0, so a marker in the output needs no exit code beside it.
    let any_code = code != 0 || expected.stdout_contains.is_some();
    let is_met = text_is_met && expected.exit.map_or(any_code, |exit| i32::from(exit) == code);
    let text = expected.stdout_contains.as_ref().or(expected.stderr_contains.as_ref());
    let ran_nothing = seen.tests_run == Some(0) && first.as_ref().is_none_or(|f| f.kind == FailureKind::NonZeroExit);
    if ran_nothing && text.is_none() {
        return different(first, "The test runner ran no test.");
    }
    if !is_met {
        return match code {
            0 if text_is_met && text.is_some() => {
                different(first, "The text of `expect` is there, but it exits with 0.")
            }
            0 => unproven(seen).unwrap_or_else(|| absent(seen)),
            _ => different(first, "The command fails, but not as `expect` says."),
        };
    }
    let named = text.and_then(|text| seen.failures.iter().find(|failure| failure.message.contains(text)));
    let failure = match named.cloned().or(first) {
        Some(failure) if code != 0 => failure,
        None if code != 0 => Failure::new(FailureKind::NonZeroExit, Some(&format!("exit {code}")), ""),
        _ => {
            let marker = WrongOutput { actual: text.cloned(), ..WrongOutput::default() };
            Failure::new(mismatch_kind(&marker, seen), None, marker.actual.unwrap_or_default())
        }
    };
    match *expected == Expectation::default() {
        true => matched(failure, "The command fails, which is all that was claimed."),
        false => matched(failure, "The command's exit code and text are what `expect` says."),
    }
}

/// The failures that count. What a shell command prints before it exits with 0 is only text.
fn fatal_failures(seen: &Observation) -> impl Iterator<Item = &Failure> {
    let counts = matches!(seen.witness, Witness::Driver { .. }) || !seen.ending.is_success();
    seen.failures.iter().filter(move |_| counts)
}

fn obstructed(seen: &Observation) -> Option<Judgement> {
    let rule = match seen.obstacle.as_ref()? {
        Obstacle::MissingCommand(name) => format!("The bug was never tried: a command is missing ({name})."),
        Obstacle::MissingDependency(name) => format!("The bug was never tried: a dependency is missing ({name})."),
        Obstacle::IncompleteSnippet(why) => format!("The bug was never tried: the code is incomplete ({why})."),
    };
    Some(Judgement { obstacle: seen.obstacle.clone(), ..different(seen.failures.first().cloned(), rule) })
}

/// Why the attempt is no proof of absence, unless it is one.
fn unproven(seen: &Observation) -> Option<Judgement> {
    // Passing tests may log the errors that they provoke.
    let passed = seen.witness == Witness::Shell && seen.ending.is_success() && seen.tests_run.is_some_and(|n| n > 0);
    let failure = seen.failures.iter().find(|failure| !passed || failure.test.is_some());
    let rule = match failure {
        Some(_) if fatal_failures(seen).next().is_none() => "The command exits with 0, but it prints a failure.",
        Some(_) => "It fails, but not in a way that the report describes.",
        None if seen.witness == (Witness::Driver { reached_end: false }) => "The code stopped before its end.",
        None if !seen.ending.is_success() => "The command did not exit with 0.",
        None if seen.tests_run == Some(0) => "The test runner ran no test.",
        None => return None,
    };
    Some(different(failure.cloned(), rule))
}

fn matched(failure: Failure, rule: impl Into<String>) -> Judgement {
    Judgement::new(Outcome::Matched, Some(failure), rule)
}

fn different(failure: Option<Failure>, rule: impl Into<String>) -> Judgement {
    Judgement::new(Outcome::Different, failure, rule)
}

fn absent(seen: &Observation) -> Judgement {
    let rule = match seen.witness {
        Witness::Driver { .. } => "The code ran to its end with no failure.",
        _ => "The command exits with 0, and its text shows no failure.",
    };
    Judgement::new(Outcome::Absent, None, rule)
}
