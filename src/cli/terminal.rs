//! What a person reads in the terminal. A stranger's text gets there only as plain, single lines.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::sync::OnceLock;

use console::{Color, style};

use crate::report::{Report, one_line};
use crate::verdict::Status;

const MAX_LINE: usize = 400;

static UNWRITTEN: OnceLock<std::io::Error> = OnceLock::new();

/// A reader that went away, as `head` does, is no error.
pub fn print(text: &str) {
    let mut stdout = std::io::stdout();
    let written = writeln!(stdout, "{}", text.trim_end()).and_then(|()| stdout.flush());
    if let Some(error) = written.err().filter(|error| error.kind() != ErrorKind::BrokenPipe) {
        UNWRITTEN.get_or_init(|| error);
    }
}

/// Why some output was lost, if any was.
pub fn unwritten() -> Option<String> {
    UNWRITTEN.get().map(|error| format!("cannot write to standard output: {error}; send it somewhere with room"))
}

pub fn print_json(value: &impl serde::Serialize) {
    print(&serde_json::to_string_pretty(value).expect("reports are plain data"));
}

pub fn complain(error: &impl Display) {
    let text: String = error.to_string().chars().filter(|&c| !c.is_control() || c == '\n').collect();
    let _ = writeln!(std::io::stderr(), "{} {text}", style("error:").for_stderr().red().bold());
}

/// The short verdict, with the next useful command.
pub fn verdict(report: &Report, bundle: &Path) -> String {
    let colour = match report.status {
        Status::Reproduced | Status::Flaky | Status::ProbablyReproduced => Color::Magenta,
        Status::NotReproduced | Status::AlreadyFixed => Color::Green,
        Status::SetupFailure | Status::InfrastructureFailure => Color::Red,
        _ => Color::Yellow,
    };
    let mut rows: Vec<(&str, String)> = Vec::new();
    if !report.attempts.is_empty() && report.problem.is_none() {
        rows.extend(report.claim.clone().map(|claim| ("Claimed", claim)));
        rows.extend(report.failure.iter().map(|failure| ("Observed", failure.headline())));
        rows.extend(report.failure.iter().filter_map(|failure| Some(("At", failure.location()?))));
        rows.extend(report.rule.clone().map(|rule| ("Rule", rule)));
    }
    if let Some(grounding) = &report.grounding {
        rows.extend(grounding.headline().map(|(label, sentence)| (label, sentence.into())));
        rows.extend(grounding.repairs.iter().map(|repair| ("Repair", repair.clone())));
    }
    for statement in report.probed_to_show() {
        rows.push(("Ran", statement.code.clone()));
        rows.extend((!statement.result.trim().is_empty()).then(|| ("Gave", statement.result.clone())));
    }
    let output = report.problem.iter().filter_map(|problem| problem.output.as_deref());
    rows.extend(output.flat_map(str::lines).map(|line| ("", format!("| {line}"))));
    for passage in report.passages() {
        // Each warning gets a line of its own, so that none is cut off.
        let mut parts = passage.summary.split(" Warning: ").map(String::from);
        rows.extend(parts.next().map(|summary| (passage.title, summary)));
        rows.extend(parts.map(|warning| ("Warning", warning)));
    }
    rows.extend(report.baseline.iter().map(|baseline| ("Baseline", baseline.in_words())));
    rows.extend(report.questions.iter().map(|question| ("Ask", question.clone())));
    rows.extend(report.notes.iter().map(|note| ("Note", note.clone())));
    rows.extend(report.revision.iter().map(|_| ("Revision", report.revision_in_words())));
    rows.extend(report.image.iter().map(|image| ("Image", format!("{} ({})", image.name, image.reason))));
    rows.push(("Run", report.run_id.clone()));
    rows.push(("Evidence", bundle.join("report.md").display().to_string()));
    rows.push(("Next", next_step(report)));

    let headline =
        format!("{}: {}\n", style(report.status.name()).fg(colour).bold(), one_line(&report.summary(), MAX_LINE));
    let rows = rows.iter().map(|(name, text)| format!("\n  {:9} {}", style(name).dim(), one_line(text, MAX_LINE)));
    headline + &rows.collect::<String>()
}

fn next_step(report: &Report) -> String {
    let id = &report.run_id;
    match (&report.problem, report.status) {
        (Some(problem), _) => problem.next_step.clone(),
        (_, Status::Flaky) if let Some(command) = report.seeded_rerun() => command,
        (_, Status::NotReproduced) => format!("reproforge resume {id} --attempts 30"),
        (_, Status::Inconclusive) if report.attempts.is_empty() && !report.probed_to_show().is_empty() => {
            format!("reproforge resume {id} --actual 'THE WRONG RESULT'")
        }
        (_, Status::InsufficientInformation | Status::InvalidReport | Status::Inconclusive) => {
            format!("reproforge resume {id} --command 'A LINE THAT SHOWS THE BUG'")
        }
        (_, Status::Reproduced) if report.fix.is_none() && report.ledger.is_some() => {
            format!("reproforge shell {id}, or reproforge export {id}")
        }
        _ => format!("reproforge export {id}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::samples;
    use crate::verdict::Outcome;

    #[test]
    fn what_ran_is_shown_only_where_there_is_no_verdict() {
        let both = [samples::undecided(), samples::grounded()].map(|report| verdict(&report, Path::new(".reproforge")));
        insta::assert_snapshot!(console::strip_ansi_codes(&both.join("\n\n")));
    }

    #[test]
    fn the_verdict_is_short_and_obeys_no_escape_codes() {
        let mut report = samples::report(Status::Reproduced, &[Outcome::Matched; 3]);
        report.notes.push("a title\u{1b}]0;x\u{7}\nwith two lines".into());
        insta::assert_snapshot!(console::strip_ansi_codes(&verdict(&report, Path::new(".reproforge"))));
    }
}
