//! Brings the report in line with all attempts at the files under test, since later ones may overturn the first few.

use crate::investigate::Attempt;
use crate::report::Report;
use crate::verdict::{Judgement, Outcome, Status, rate_ruled_out};

pub fn revise(report: &mut Report, status: Status, attempts: &[&Attempt]) {
    let judgements: Vec<Judgement> = attempts.iter().map(|attempt| attempt.judgement.clone()).collect();
    report.conclude(status, attempts.iter().map(|attempt| attempt.facts.clone()).collect());
    if status == Status::AlreadyFixed {
        report.rate_ruled_out = Some(rate_ruled_out(attempts.len()));
    } else if let Some(version) = &mut report.reported_version {
        version.confidence = None;
    }
    let first = |outcome| judgements.iter().find(|judged| judged.outcome == outcome);
    if let Some(telling) = first(Outcome::Matched).or(first(Outcome::Different)) {
        (report.failure, report.rule) = (telling.failure.clone().map(Into::into), Some(telling.rule.clone()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::AttemptFacts;
    use crate::report::history::ReportedVersion;
    use crate::verdict::{Claim, Ending, Failure, FailureKind, Observation, Witness, reconsider};

    fn attempt(outcome: Outcome) -> Attempt {
        let failure = (outcome != Outcome::Absent).then(|| Failure::new(FailureKind::Exception, Some("KeyError"), ""));
        let (fingerprint, rule, logs) = (failure.as_ref().map(Failure::fingerprint), String::new(), String::new());
        Attempt {
            sample: Default::default(),
            seen: Observation::new(Witness::Shell, Ending::Exited(0)),
            judgement: Judgement::new(outcome, failure, ""),
            facts: AttemptFacts {
                outcome,
                exit_code: 0,
                fingerprint,
                rule,
                duration_ms: 0,
                logs,
                patch: None,
                seeds: Default::default(),
            },
            partial_patch: false,
        }
    }

    #[test]
    fn one_late_attempt_that_is_not_clean_takes_already_fixed_back() {
        for (last, status, rate) in [
            (Outcome::Absent, Status::AlreadyFixed, 0.0),
            (Outcome::Matched, Status::Flaky, 0.1),
            (Outcome::Different, Status::Inconclusive, 0.0),
        ] {
            let mut report = Report::new(String::new(), String::new());
            report.status = Status::AlreadyFixed;
            report.reported_version = Some(ReportedVersion { confidence: Some(0.999), ..ReportedVersion::default() });
            let (clean, last) = (attempt(Outcome::Absent), attempt(last));
            let attempts = [vec![&clean; 9], vec![&last]].concat();
            let judgements: Vec<Judgement> = attempts.iter().map(|attempt| attempt.judgement.clone()).collect();
            revise(&mut report, reconsider(Status::AlreadyFixed, &Claim::CommandFails, &judgements), &attempts);
            assert_eq!((report.status, report.reproduction_rate, report.attempts.len()), (status, rate, 10));
            let confidence = report.reported_version.unwrap().confidence;
            let says_fixed = [report.failure.is_none(), report.rate_ruled_out.is_some(), confidence.is_some()];
            assert_eq!(says_fixed, [status == Status::AlreadyFixed; 3]);
        }
    }
}
