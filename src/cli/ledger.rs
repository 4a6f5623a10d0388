//! `ledger`: the facts that a report gives, and the questions for those that it lacks.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::issue::fetch_text;
use super::running::read_report;
use super::{CliError, terminal};
use crate::issue;
use crate::report::one_line;

#[derive(Args)]
pub struct LedgerCommand {
    /// A bug report's file, - for stdin, or a GitHub issue's URL or OWNER/REPO#NUMBER
    report: PathBuf,
    /// Print env-ledger.json
    #[arg(long)]
    json: bool,
}

impl LedgerCommand {
    pub async fn run(self) -> Result<ExitCode, CliError> {
        let given = self.report.to_string_lossy();
        let ledger = if !self.report.exists() && (given.contains("://") || given.contains('#')) {
            let (text, project) = fetch_text(&given).await?;
            issue::ledger(&text, &[project])
        } else {
            issue::ledger(&read_report(&self.report, "`ledger`")?, &[])
        };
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
        ("OS", "os", &ledger.os),
        ("Runtime", "runtime", &ledger.runtime),
        ("Runtime version", "runtime_version", &ledger.runtime_version),
        ("Version", "version", &ledger.version),
        ("Last good", "last_known_good", &ledger.last_known_good),
        ("Steps", "repro_steps", &ledger.repro_steps),
    ];
    let rows = facts.map(|(title, name, value)| {
        let place = ledger.captured_from.get(name).map(|source| match source.reply {
            Some(reply) => format!("reply {reply}, line {}", source.line),
            None => format!("line {}", source.line),
        });
        let value = one_line(value.as_deref().unwrap_or("-"), 60);
        format!("{title:16} {value:24} {}", place.unwrap_or_default()).trim_end().to_owned()
    });
    rows.join("\n")
}
