//! What an attempt could not see, or did not have. It only ever turns an outcome into `Different`.

use super::{Claim, Judgement, Observation, Outcome};

pub(super) const CUT: &str = "Its output was too long to keep whole, and the error may be in the part that was cut.";

/// `lacking` names the variables and files that the project has elsewhere, and did not have in the sandbox.
pub fn within_sight(judgement: Judgement, claim: &Claim, seen: &Observation, lacking: &[&str]) -> Judgement {
    match judgement.outcome {
        Outcome::Absent if is_cut(seen) && looks_at_text(claim) && seen.tests_run.is_none() => judgement.overruled(CUT),
        Outcome::Matched if !judgement.failure.as_ref().is_some_and(|failure| failure.kind.is_wrong_output()) => {
            let said = judgement.failure.as_ref().map_or("", |failure| &failure.message);
            // Beside a failure that is the reported one in every part, the rest of the output is only talk.
            let stderr = if matches!(claim, Claim::Failure(_)) { "" } else { &seen.stderr };
            let is_blamed =
                |name: &&&str| (said.contains(**name) || stderr.contains(**name)) && !claim.describe().contains(**name);
            match lacking.iter().find(is_blamed) {
                Some(name) => {
                    judgement.overruled(format!("It fails for lack of {name}, which the sandbox did not get."))
                }
                None => judgement,
            }
        }
        _ => judgement,
    }
}

/// For a failure that went away, or changed, when the secrets that were withheld got a made-up value.
pub fn for_lack_of_secrets(judgement: Judgement, names: &[String]) -> Judgement {
    judgement.overruled(format!("It fails in this way only for lack of {}, which was withheld.", names.join(", ")))
}

/// Whether the sandbox left out the middle of its output.
pub(super) fn is_cut(seen: &Observation) -> bool {
    let has_gap =
        |text: &&String| text.contains(" left out]") && pattern!(r"\n\[\d+ bytes left out\]\n").is_match(text);
    [&seen.stdout, &seen.stderr].iter().any(has_gap)
}

fn looks_at_text(claim: &Claim) -> bool {
    match claim {
        Claim::Failure(_) => true,
        Claim::WrongOutput(output) => output.cell.is_none() && output.file.is_none(),
        Claim::Expect(expect) => expect.stdout_contains.is_some() || expect.stderr_contains.is_some(),
        Claim::Hang | Claim::Unstated | Claim::CommandFails => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::{ClaimedFailure, Ending, Failure, FailureKind, Witness};

    fn outcome(outcome: Outcome, claim: &Claim, stderr: &str) -> Outcome {
        let seen = Observation { stderr: stderr.into(), ..Observation::new(Witness::Shell, Ending::Exited(0)) };
        let failure = Failure::new(FailureKind::Exception, None, "");
        within_sight(Judgement::new(outcome, Some(failure), ""), claim, &seen, &["API_KEY"]).outcome
    }

    fn reported(message: &str) -> Claim {
        Claim::Failure(ClaimedFailure { message: Some(message.into()), ..ClaimedFailure::default() })
    }

    #[test]
    fn a_cut_log_shows_no_absence_of_a_text() {
        let cut = "head\n[1200 bytes left out]\ntail";
        assert_eq!(outcome(Outcome::Absent, &reported("boom"), cut), Outcome::Different);
        assert_eq!(outcome(Outcome::Absent, &reported("boom"), "whole"), Outcome::Absent);
        assert_eq!(outcome(Outcome::Absent, &Claim::CommandFails, cut), Outcome::Absent);
    }

    #[test]
    fn a_failure_that_names_what_the_sandbox_lacked_is_the_bug_only_if_the_report_names_it_too() {
        let stderr = "KeyError: 'API_KEY'";
        assert_eq!(outcome(Outcome::Matched, &Claim::CommandFails, stderr), Outcome::Different);
        assert_eq!(outcome(Outcome::Matched, &reported("'API_KEY'"), stderr), Outcome::Matched);
        assert_eq!(outcome(Outcome::Matched, &Claim::CommandFails, "KeyError: 'a'"), Outcome::Matched);
    }
}
