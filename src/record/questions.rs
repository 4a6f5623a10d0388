//! What a run asks of the reporter.

use crate::issue::Reading;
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
    if !matches!(report.status, Status::Reproduced | Status::Flaky | Status::AlreadyFixed) {
        let more = reading.questions.iter().cloned().chain(reading.ledger.questions());
        let more: Vec<String> = more.filter(|question| !report.questions.contains(question)).collect();
        report.questions.extend(more);
    }
    if report.status == Status::InsufficientInformation && report.questions.is_empty() {
        report
            .questions
            .push("Could you post a short, complete example that shows the problem, with its output?".into());
    }
}
