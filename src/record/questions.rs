//! What a run asks of the reporter.

use std::collections::HashSet;

use crate::issue::{Ledger, Reading};
use crate::report::{Problem, Report};
use crate::verdict::Status;

/// Ends a run that has nothing to run.
pub fn decline(report: &mut Report, reading: Option<&Reading>) {
    report.status = Status::InsufficientInformation;
    match reading.map(|reading| &reading.invalid) {
        Some(Some(reason)) => {
            report.status = Status::InvalidReport;
            report.notes.push(reason.clone());
        }
        Some(None) => ask(report, reading),
        None => {
            report.questions.push("Which command shows the bug?".into());
            let next_step =
                "Pass a report with --issue or a reproducer with --command, or set `reproduction` in .reproforge.yml.";
            report.problem = Some(Problem::new("There is no report, no reproducer and no test to run.", next_step));
        }
    }
}

/// Asks the reporter for what is missing, unless the bug was seen all the same.
pub fn ask(report: &mut Report, reading: Option<&Reading>) {
    let Some(reading) = reading else { return };
    if !reading.ledger.missing.is_empty() {
        report.notes.push(format!("The report does not give: {}.", reading.ledger.missing.join(", ")));
    }
    if !matches!(report.status, Status::Reproduced | Status::Flaky | Status::AlreadyFixed | Status::SetupFailure) {
        // The steps are what the other questions ask for, and what a report with code has given.
        let has_steps = !reading.hypotheses.is_empty() || !reading.questions.is_empty() || report.reproducer.is_some();
        let facts = reading.ledger.missing.iter().filter(|fact| !has_steps || *fact != "repro_steps");
        report
            .questions
            .extend(reading.questions.iter().cloned().chain(facts.map(|fact| Ledger::question(fact).into())));
    }
    let mut asked = HashSet::new();
    report.questions.retain(|question| asked.insert(question.clone()));
    if report.status == Status::InsufficientInformation && report.questions.is_empty() {
        report
            .questions
            .push("Could you post a short, complete example that shows the problem, with its output?".into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::issue::{self, IssueText};
    use crate::language::MemoryFiles;

    fn asked(status: Status, body: &str, before: &[&str]) -> Vec<String> {
        let mut report = Report::new(String::new(), String::new());
        (report.status, report.questions) = (status, before.iter().map(ToString::to_string).collect());
        let text = IssueText { body: body.into(), ..IssueText::default() };
        ask(&mut report, Some(&issue::read(&text, &MemoryFiles::default(), &[])));
        report.questions
    }

    #[test]
    fn nothing_is_asked_twice_and_a_failed_set_up_asks_nothing() {
        let (vague, os) = ("It crashes with an error whenever I format a span.", Ledger::question("os"));
        let questions = asked(Status::InsufficientInformation, vague, &[os, os]);
        let count = |part: &str| questions.iter().filter(|question| question.contains(part)).count();
        assert_eq!(
            [count("operating system"), count("code"), count("version of the project")],
            [1, 1, 1],
            "{questions:?}"
        );
        assert_eq!(asked(Status::SetupFailure, vague, &[]), [""; 0]);
    }
}
