//! `ledger`: the facts that a report gives, and the questions for those that it lacks.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::running::read_report;
use super::{CliError, terminal};
use crate::issue;
use crate::report::one_line;

#[derive(Args)]
pub struct Ledger {
    /// A bug report's file, or - for stdin
    report: PathBuf,
    /// Print env-ledger.json
    #[arg(long)]
    json: bool,
}

impl Ledger {
    pub fn run(self) -> Result<ExitCode, CliError> {
        let ledger = issue::ledger(&read_report(&self.report, "`ledger`")?, &[]);
        let questions: String = ledger.questions().iter().map(|question| format!("\n- {question}")).collect();
        let questions =
            (!ledger.missing.is_empty()).then(|| format!("The report is incomplete. Ask the reporter:{questions}"));
        if self.json {
            terminal::print_json(&ledger);
            questions.iter().for_each(terminal::complain);
        } else {
            terminal::print(&[table(&ledger), questions.clone().unwrap_or_default()].join("\n\n"));
        }
        Ok(ExitCode::from(if questions.is_some() { 2 } else { 0 }))
    }
}

fn table(ledger: &issue::Ledger) -> String {
    let facts = [
        ("OS", &ledger.os),
        ("Runtime", &ledger.runtime),
        ("Runtime version", &ledger.runtime_version),
        ("Version", &ledger.version),
        ("Last good", &ledger.last_known_good),
        ("Steps", &ledger.repro_steps),
    ];
    facts.map(|(name, value)| format!("{name:16} {}", one_line(value.as_deref().unwrap_or("-"), 100))).join("\n")
}
